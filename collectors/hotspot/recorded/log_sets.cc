// Puts the files of a rotated set in order, and reads them as one log for each run of the JVM.
#include <fmt/core.h>

#include <algorithm>

#include "collectors/base/log.h"
#include "collectors/hotspot/log/log_parser.h"
#include "collectors/hotspot/log/scanner.h"
#include "collectors/hotspot/recorded/runs.h"

namespace gcmeter::hotspot {
namespace {

using namespace std::chrono_literals;
using Files = std::vector<OpenedFile>;

struct OtherFormat {
  std::string_view magic, advice;
};

constexpr OtherFormat kOtherFormats[] = {
    {"\xFF\xFE", "it is UTF-16; convert it with iconv -f UTF-16 -t UTF-8"},
    {"\xFE\xFF", "it is UTF-16; convert it with iconv -f UTF-16 -t UTF-8"},
    {"PK\x03\x04", "it is a zip archive; unpack it first"},
    {"\x28\xB5\x2F\xFD", "it is compressed with zstd; pipe it through zstd -dc"},
    {"\xFD"
     "7zXZ",
     "it is compressed with xz; pipe it through xz -dc"},
    {"BZh", "it is compressed with bzip2; pipe it through bzip2 -dc"},
    {"<?xml", "it is XML, as OpenJ9 writes; only HotSpot's logs can be read"},
};

// Empty if the file may be a log.
std::string_view other_format(std::string_view start) {
  if (start.empty()) return "it is empty";
  for (const auto& [magic, advice] : kOtherFormats) {
    if (start.starts_with(magic)) return advice;
  }
  const bool has_old_line_ends = start.find('\n') == std::string_view::npos && std::ranges::count(start, '\r') > 1;
  return has_old_line_ends ? "its lines end in CR alone; convert it with tr '\\r' '\\n'" : "";
}

std::optional<std::uint64_t> gc_id_at(std::string_view text, std::size_t place) {
  if (place == std::string_view::npos) return std::nullopt;
  Scanner id(text.substr(place));
  const std::uint64_t value = id.expect("GC(").integer();
  return id.expect(")").ok() ? std::optional(value) : std::nullopt;
}

// The file that goes on from `end`. `files` are in order of their starts.
Files::iterator successor(Files& files, const FileStart& end) {
  const auto follows = [&](const OpenedFile& file) {
    const FileStart& start = file.start;
    constexpr Nanos kStampOrder = 100ms;  // A set's last and first lines may be from threads that raced.
    if (start.uptime && end.uptime && *start.uptime < *end.uptime - kStampOrder) return false;
    if (!start.unix_time || !end.unix_time) return true;
    if (!start.uptime || !end.uptime) return *start.unix_time >= *end.unix_time - kStampOrder;
    return std::chrono::abs((*start.unix_time - *end.unix_time) - (*start.uptime - *end.uptime)) < 1min;
  };
  const auto next = std::ranges::find_if(files, follows);
  if (next == files.begin() || (next != files.end() && next->start.unix_time)) return next;
  // Files of another run are left, and with uptime alone, only the ids of collections tell whose a later one is.
  return std::find_if(next, files.end(), [&](const OpenedFile& file) {
    constexpr std::uint64_t kOverlappingIds = 64;
    const auto id = file.start.gc_id;
    return follows(file) && id && end.gc_id && *id + kOverlappingIds >= *end.gc_id && *id <= *end.gc_id + 2;
  });
}

class SetReader {
 public:
  SetReader(std::string_view name, Runs& runs) : name_(name), runs_(runs) {}

  // Reads the earliest of `files` and all that follow on from it, and takes them out.
  void read_run(Files& files) {
    LogParser parser(runs_.start(name_));
    parser.on_restart([&]() -> ProcessModel& {
      has_gc_lines_ = true;
      earlier_lines_ += parser.facts().gc_lines;
      if (runs_.allow_restart()) {
        finish_run(parser);
        return runs_.start(name_);
      }
      if (!std::exchange(merged_runs_, true)) {
        runs_.warn(fmt::format("{}: the JVM restarted more than {} times; the later runs are shown as one", name_,
                               Runs::kMaxRestarts));
      }
      return runs_.current();
    });
    for (auto file = files.begin(); file != files.end(); file = successor(files, end_)) {
      read_file(file->input, parser);
      files.erase(file);
    }
    parser.finish();
    finish_run(parser);
  }

  [[nodiscard]] absl::Status status() const {
    return has_gc_lines_ ? absl::OkStatus() : absl::InvalidArgumentError(refusal_);
  }

 private:
  void read_file(Input& input, LogParser& parser) {
    constexpr std::size_t kTailBytes = 16 << 10;
    const auto gc_lines = [&] { return earlier_lines_ + parser.facts().gc_lines; };
    const std::uint64_t lines_before = gc_lines();
    const bool is_empty = input.peek().empty();
    const std::string_view other = other_format(input.peek());
    std::string refusal =
        fmt::format("{} is not a GC log or a flight recording: {}", input.name(),
                    other.empty() ? "no line of it is one that -Xlog:gc or -XX:+PrintGC writes" : other);
    std::string tail;
    for (std::string_view block; other.empty() && !(block = input.take()).empty();
         runs_.report(input.read_from_disk())) {
      parser.feed(block);
      if (block.size() >= kTailBytes) tail.clear();
      tail.append(block.substr(block.size() - std::min(block.size(), kTailBytes)));
    }
    parser.flush();
    runs_.finish_file(input);
    if (!input.status().ok()) runs_.warn(refusal = message_of(input.status()));

    if (gc_lines() > lines_before) {
      has_gc_lines_ = true;
      const LogStamp last = last_stamp(tail);
      end_ = {last.unix_time, last.uptime, gc_id_at(tail, tail.rfind("GC("))};
    } else {
      if (!is_empty && input.status().ok()) runs_.warn(refusal);
      if (!is_empty || refusal_.empty()) refusal_ = std::move(refusal);
    }
  }

  void finish_run(const LogParser& parser) {
    const LogFacts& facts = parser.facts();
    ProcessModel& model = runs_.current();
    const std::vector<Gap> gaps = parser.gaps();
    if (facts.stamps) {
      model.set_counting_since(facts.stamps->begin);
    } else if (!gaps.empty()) {
      runs_.warn(fmt::format("{} has no time stamps, so there are totals but no MMU: {}", name_, gaps[0].fix));
    }
    if (facts.unparsed_lines > 0) {
      runs_.warn(fmt::format("{}: {} lines look like GC lines and were not understood", name_, facts.unparsed_lines));
    }
    model.set_gaps("gc_log", gaps);
    model.finish();
  }

  std::string name_, refusal_;
  Runs& runs_;
  FileStart end_;
  std::uint64_t earlier_lines_ = 0;
  bool has_gc_lines_ = false, merged_runs_ = false;
};

}  // namespace

FileStart start_of_log(std::string_view first_block) {
  const LogStamp first = first_stamp(first_block);
  FileStart start{first.unix_time, first.uptime, gc_id_at(first_block, first_block.find("GC("))};
  if (first.uptime || first.unix_time) return start;
  for (std::size_t place = 0; (place = first_block.find("GC(", place)) != std::string_view::npos; ++place) {
    start.highest_gc_id = std::max(start.highest_gc_id, gc_id_at(first_block, place));
  }
  return start;
}

std::string_view name_of_set(std::string_view path) {
  while (true) {
    const std::size_t last = path.find_last_of(".-/");
    if (last == std::string_view::npos || last == 0 || path[last] == '/' || path[last - 1] == '/') return path;
    const std::string_view suffix = path.substr(last + 1);
    if (suffix != "gz" && suffix != "current" && !std::ranges::all_of(suffix, is_digit)) return path;
    path = path.substr(0, last);
  }
}

absl::Status read_log_set(Files files, Runs& runs) {
  // A file with no stamp and no collection has at most a header, and goes last.
  const bool by_date =
      std::ranges::all_of(files, [](const OpenedFile& file) { return file.start.unix_time || !file.start.uptime; });
  std::ranges::stable_sort(files, {}, [&](const OpenedFile& file) {
    const FileStart& start = file.start;
    return std::tuple{by_date ? start.unix_time.value_or(Nanos::max()) : Nanos{}, start.uptime.value_or(Nanos::max()),
                      start.highest_gc_id.value_or(UINT64_MAX)};
  });
  const std::string name = files[0].input.name();
  SetReader reader(files.size() == 1 ? name : name_of_set(name), runs);
  while (!files.empty()) reader.read_run(files);
  return reader.status();
}

}  // namespace gcmeter::hotspot
