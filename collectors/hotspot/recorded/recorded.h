// GC logs and flight recordings that are already written.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "collectors/model/process_model.h"

namespace gcmeter {

// One run of one JVM. The model is finished, and no two have the same name.
struct RecordedRun {
  std::unique_ptr<ProcessModel> model;
  std::vector<std::string> warnings;
};

// Reads logs and recordings, plain or gzip, told apart by content; "-" is standard input. The files of a rotated set
// may come in any order. Fails if a file cannot be read or is neither kind; damage part-way is a warning.
// `progress`, if set, gets bytes of the files as they are on disk; `total` is 0 where a pipe makes it unknown.
absl::StatusOr<std::vector<RecordedRun>> read_recorded(
    const std::vector<std::string>& paths, const ModelOptions& options,
    const std::function<void(std::uint64_t done, std::uint64_t total)>& progress);

}  // namespace gcmeter
