// What the readers of logs and of recordings share.
#pragma once

#include <set>

#include "collectors/hotspot/recorded/input.h"
#include "collectors/hotspot/recorded/recorded.h"

namespace gcmeter::hotspot {

// The runs that have been read, and how far reading has got.
class Runs {
 public:
  using Progress = std::function<void(std::uint64_t done, std::uint64_t total)>;

  // Each run has a model of 1 or 2 MB, so a JVM that restarts without end must not make them without end.
  static constexpr std::size_t kMaxRestarts = 10;

  Runs(ModelOptions options, Progress progress, std::uint64_t total_bytes)
      : options_(std::move(options)), progress_(std::move(progress)), total_bytes_(total_bytes) {
    options_.timeline.favour_recent = false;
  }

  // Named after the file, with "#2" and so on after a name that is taken.
  ProcessModel& start(std::string_view path);
  [[nodiscard]] ProcessModel& current() const { return *runs_.back().model; }
  void warn(std::string message) { runs_.back().warnings.push_back(std::move(message)); }
  // Whether there is room for another run from a file that has had one.
  bool allow_restart() { return restarts_++ < kMaxRestarts; }

  void report(std::uint64_t bytes_of_file) const {
    if (progress_) progress_(finished_bytes_ + bytes_of_file, total_bytes_);
  }
  void finish_file(const Input& input) {
    finished_bytes_ += input.size_on_disk().value_or(input.read_from_disk());
    report(0);
  }

  std::vector<RecordedRun> take() { return std::move(runs_); }

 private:
  ModelOptions options_;
  Progress progress_;
  std::uint64_t total_bytes_, finished_bytes_ = 0;
  std::size_t restarts_ = 0;
  std::vector<RecordedRun> runs_;
  std::set<std::string> names_;
};

// Where a file starts, as far as its first block shows.
struct FileStart {
  std::optional<Nanos> unix_time, uptime;
  std::optional<std::uint64_t> gc_id, highest_gc_id;  // The first may be that of a cycle that began long before.
};

struct OpenedFile {
  Input input;
  FileStart start;
};

FileStart start_of_log(std::string_view first_block);
// "gc.log" for "gc.log.3.gz", "gc.log.0.current" and "gc.log-20260131".
std::string_view name_of_set(std::string_view path);
// `files` have the same name_of_set().
absl::Status read_log_set(std::vector<OpenedFile> files, Runs& runs);

FileStart start_of_recording(std::string_view first_block);
absl::Status read_recordings(std::vector<OpenedFile> files, Runs& runs);

}  // namespace gcmeter::hotspot
