#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gcmeter {

struct CgroupFigures {
  std::optional<double> periods, throttled_periods, throttled_ns, cpu_limit_cores;
  std::optional<double> memory_limit, memory_used;
};

// `membership` is the text of /proc/PID/cgroup, and `mount` where the hierarchies are mounted. Reads version 1 and 2.
// A limit may be set on any ancestor, so the figures are those of the cgroup whose limit is tightest.
CgroupFigures read_cgroup(std::string_view membership, const std::string& mount);

struct Container {
  std::string id, pod_uid;
};

// From the names that Docker, containerd, CRI-O, Podman and the kubelet give their cgroups.
Container container_of(std::string_view membership);

}  // namespace gcmeter
