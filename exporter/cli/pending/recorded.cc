#include "collectors/hotspot/recorded/recorded.h"

namespace gcmeter {
absl::StatusOr<std::vector<RecordedRun>> read_recorded(const std::vector<std::string>&, const ModelOptions&,
                                                       const std::function<void(std::uint64_t, std::uint64_t)>&) {
  return absl::UnimplementedError("this build reads no files");
}
}  // namespace gcmeter
