#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace gcmeter {

struct CgroupFigures {
  std::optional<double> periods, throttled_periods, throttled_ns, cpu_limit_cores;
  std::optional<double> memory_limit, memory_used;
};

// The text of a file, by its path from where the hierarchies are mounted; empty if there is none.
using CgroupFiles = std::function<std::string(const std::string& path)>;

// `membership` is the text of /proc/PID/cgroup. Reads version 1 and 2.
// A limit may be set on any ancestor, so the figures are those of the cgroup whose limit is tightest.
CgroupFigures read_cgroup(std::string_view membership, const CgroupFiles& text_of);

struct Container {
  std::string id, pod_uid;
};

// From the names that Docker, containerd, CRI-O, Podman and the kubelet give their cgroups.
Container container_of(std::string_view membership);

}  // namespace gcmeter
