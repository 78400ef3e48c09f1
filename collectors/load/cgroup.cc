#include "collectors/load/cgroup.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "collectors/base/text.h"

namespace gcmeter {
namespace {

// Version 1 has no word for "unlimited", and shows a number near 2^63.
constexpr double kUnlimited = 0x1p62;

struct Hierarchy {
  bool unified = true;
  std::vector<std::string> folders;  // The cgroup, then each ancestor.
};

Hierarchy hierarchy_of(std::string_view controller, std::string_view membership) {
  Hierarchy hierarchy;
  std::optional<std::string> path;
  for (const absl::string_view line : absl::StrSplit(to_absl(membership), '\n')) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const std::vector<std::string> controllers = absl::StrSplit(fields[1], ',');
    const bool version_1 = std::ranges::count(controllers, controller) > 0;
    if (version_1 || (fields[1].empty() && hierarchy.unified)) path = fields[2];
    hierarchy.unified &= !version_1;
  }
  // From inside another cgroup namespace the path leads out of the mount, where nothing can be read.
  if (!path || !path->starts_with('/') || path->starts_with("/..")) return hierarchy;
  const std::string root = hierarchy.unified ? "." : std::string(controller);
  for (; path->size() > 1; path->erase(path->rfind('/'))) hierarchy.folders.push_back(root + *path + "/");
  hierarchy.folders.push_back(root + "/");
  return hierarchy;
}

std::optional<double> number_in(std::optional<std::string_view> text) {
  if (!text) return std::nullopt;
  const auto number = parse_number<double>(to_std(absl::StripAsciiWhitespace(to_absl(*text))));
  return number && *number >= 0 && *number < kUnlimited ? number : std::nullopt;
}

std::optional<double> cpu_quota(const CgroupFiles& text_of, const std::string& folder, bool unified) {
  std::pair<std::string, std::string> texts = absl::StrSplit(unified ? text_of(folder + "cpu.max") : "", ' ');
  if (!unified) texts = {text_of(folder + "cpu.cfs_quota_us"), text_of(folder + "cpu.cfs_period_us")};
  const auto quota = number_in(texts.first), period = number_in(texts.second);
  if (!quota || !period || *period == 0) return std::nullopt;
  return *quota / *period;
}

// The least limit, and the folder that sets it.
template <typename ReadLimit>
std::pair<std::optional<double>, std::string> tightest(const Hierarchy& hierarchy, ReadLimit read_limit) {
  std::pair<std::optional<double>, std::string> least;
  for (const std::string& folder : hierarchy.folders) {
    const std::optional<double> limit = read_limit(folder);
    if (limit && limit < least.first.value_or(kUnlimited)) least = {limit, folder};
  }
  return least;
}

}  // namespace

CgroupFigures read_cgroup(std::string_view membership, const CgroupFiles& text_of) {
  CgroupFigures figures;
  const Hierarchy cpu = hierarchy_of("cpu", membership);
  const auto [cores, cpu_folder] =
      tightest(cpu, [&](const std::string& folder) { return cpu_quota(text_of, folder, cpu.unified); });
  figures.cpu_limit_cores = cores;
  if (!cpu.folders.empty()) {
    const std::string stat = text_of((cores ? cpu_folder : cpu.folders.front()) + "cpu.stat");
    figures.periods = number_in(keyed_line(stat, "nr_periods "));
    figures.throttled_periods = number_in(keyed_line(stat, "nr_throttled "));
    figures.throttled_ns = number_in(keyed_line(stat, cpu.unified ? "throttled_usec " : "throttled_time "));
    if (figures.throttled_ns && cpu.unified) *figures.throttled_ns *= 1000;
  }

  const Hierarchy memory = hierarchy_of("memory", membership);
  const auto [bytes, memory_folder] = tightest(memory, [&](const std::string& folder) {
    return number_in(text_of(folder + (memory.unified ? "memory.max" : "memory.limit_in_bytes")));
  });
  figures.memory_limit = bytes;
  if (bytes) {
    figures.memory_used =
        number_in(text_of(memory_folder + (memory.unified ? "memory.current" : "memory.usage_in_bytes")));
  }
  return figures;
}

Container container_of(std::string_view membership) {
  // The last id on a line is the innermost container's.
  static const LazyRE2 kContainer = {R"(.*[/:-]([0-9a-f]{64})(?:\.scope)?(?:/|\n|$))"};
  static const LazyRE2 kPod = {R"(pod([0-9a-f]{8}(?:[-_]?[0-9a-f]{4}){3}[-_]?[0-9a-f]{12}))"};
  Container container;
  RE2::PartialMatch(membership, *kContainer, &container.id);
  RE2::PartialMatch(membership, *kPod, &container.pod_uid);
  std::ranges::replace(container.pod_uid, '_', '-');  // systemd's names cannot hold the dashes.
  return container;
}

}  // namespace gcmeter
