#pragma once

#include <memory>

#include "collectors/source.h"

namespace gcmeter {

// Makes the source that every process has: was it the collector, or the machine or the container?
// Processes in one cgroup share a reading for a second.
class LoadSources {
 public:
  LoadSources();
  [[nodiscard]] std::unique_ptr<Source> make(std::shared_ptr<const Process> process) const;

 private:
  class Cache;
  class LoadSource;
  std::shared_ptr<Cache> cache_;
};

}  // namespace gcmeter
