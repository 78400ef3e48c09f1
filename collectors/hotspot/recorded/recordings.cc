// Reads flight recordings chunk by chunk. Chunks that follow one another are one run, in one file or in several.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "collectors/base/log.h"
#include "collectors/hotspot/jfr/recording.h"
#include "collectors/hotspot/recorded/runs.h"

namespace gcmeter::hotspot {
namespace {

using jfr::ChunkHeader;

// A chunk describes its events at its end, so one from a pipe or from gzip is first copied to a temporary file.
class Chunks {
 public:
  explicit Chunks(Input& input) : input_(input), plain_(input.plain_file()) {}

  // The bytes of the header at `offset`, which is where the last chunk ended. Empty at the end.
  std::string header_at(std::uint64_t offset) {
    std::string header;
    if (plain_ >= 0) {
      header.resize(ChunkHeader::kBytes);
      header.resize(std::max<ssize_t>(::pread(plain_, header.data(), header.size(), offset), 0));
    }
    while (plain_ < 0 && header.size() < ChunkHeader::kBytes && !input_.peek().empty()) {
      header += input_.take(ChunkHeader::kBytes - header.size());
    }
    return header;
  }

  struct Place {
    int fd;
    std::uint64_t position;
  };
  absl::StatusOr<Place> body(std::uint64_t offset, std::uint64_t size) {
    if (plain_ >= 0) return Place{plain_, offset};
    copy_.reset(std::tmpfile());
    bool written = copy_ && std::fseek(copy_.get(), ChunkHeader::kBytes, SEEK_SET) == 0;
    for (std::uint64_t left = size - ChunkHeader::kBytes; written && left > 0 && !input_.peek().empty();) {
      const std::string_view block = input_.take(left);
      written = std::fwrite(block.data(), block.size(), 1, copy_.get()) == 1;
      left -= block.size();
    }
    if (!written || std::fflush(copy_.get()) != 0) return errno_status("cannot copy a chunk to a temporary file");
    return Place{fileno(copy_.get()), 0};
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  Input& input_;
  int plain_;
  std::unique_ptr<std::FILE, Close> copy_;
};

class RecordingsReader {
 public:
  explicit RecordingsReader(Runs& runs) : runs_(runs) {}

  // Damage is an error only if nothing came before it.
  absl::Status read_file(Input& input) {
    input.peek();
    has_run_ = false;
    absl::Status status = read_chunks(input);
    runs_.finish_file(input);
    if (status.ok() && input.status().ok()) return status;
    const std::string message =
        status.ok() ? std::string(message_of(input.status())) : fmt::format("{}: {}", input.name(), message_of(status));
    if (!recording_ || recording_->is_empty()) return absl::DataLossError(message);
    runs_.warn(fmt::format("{}; all that comes before is shown", message));
    return absl::OkStatus();
  }

  void finish_run() {
    if (!recording_) return;
    recording_->finish();
    if (recording_->is_empty()) {
      runs_.warn(fmt::format("{} has no GC or allocation events: record with settings=default or settings=profile",
                             runs_.current().table().process()));
    }
    runs_.current().finish();
    recording_.reset();
  }

 private:
  absl::Status read_chunks(Input& input) {
    Chunks chunks(input);
    for (std::uint64_t offset = 0;;) {
      const std::string bytes = chunks.header_at(offset);
      if (bytes.empty()) return absl::OkStatus();
      const absl::StatusOr<ChunkHeader> header = ChunkHeader::parse(bytes, offset);
      if (!header.ok()) return header.status();
      if (!header->has_been_flushed()) return jfr::damage(offset, "the JVM stopped before it first flushed this chunk");
      const auto place = chunks.body(offset, header->size);
      if (!place.ok()) return place.status();

      if (!recording_ || !recording_->continues_with(*header)) {
        if (has_run_ && !runs_.allow_restart()) {
          return absl::OutOfRangeError(
              fmt::format("too many recordings are joined in one file; the next is at offset {}", offset));
        }
        finish_run();
        recording_.emplace(runs_.start(input.name()), *header);
      }
      has_run_ = true;
      absl::Status read = recording_->read_chunk(place->fd, place->position, offset, *header, [&](std::uint64_t done) {
        runs_.report(input.plain_file() >= 0 ? offset + done : input.read_from_disk());
      });
      // A JVM that was killed leaves bytes after the last flush, which nothing describes.
      if (!read.ok() || !header->finished()) return read;
      offset += header->size;
    }
  }

  Runs& runs_;
  std::optional<jfr::Recording> recording_;
  bool has_run_ = false;  // In the file in hand.
};

}  // namespace

FileStart start_of_recording(std::string_view first_block) {
  const absl::StatusOr<ChunkHeader> header = ChunkHeader::parse(first_block, 0);
  return {.unix_time = header.ok() && header->has_been_flushed() ? header->start : Nanos::max()};
}

absl::Status read_recordings(std::vector<OpenedFile> files, Runs& runs) {
  std::ranges::stable_sort(files, {}, [](const OpenedFile& file) { return file.start.unix_time; });
  RecordingsReader reader(runs);
  for (OpenedFile& file : files) {
    if (absl::Status status = reader.read_file(file.input); !status.ok()) return status;
    file.input.set_aside();
  }
  reader.finish_run();
  return absl::OkStatus();
}

}  // namespace gcmeter::hotspot
