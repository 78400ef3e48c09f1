#include "collectors/load/load_source.h"

#include <cstdlib>
#include <map>
#include <mutex>

#include "collectors/load/cgroup.h"

namespace gcmeter {
namespace {

constexpr Nanos kFreshFor = std::chrono::seconds(1);
constexpr Nanos kMembershipFreshFor = std::chrono::seconds(30);  // A process is seldom moved.

struct Load {
  Nanos at{};
  std::array<double, 3> averages{};
  bool has_averages = false;
  CgroupFigures cgroup;
};

}  // namespace

class LoadSources::Cache {
 public:
  explicit Cache(std::string mount) : mount_(std::move(mount)) {}

  Load get(const std::string& membership, Nanos now) {
    const std::lock_guard lock(mutex_);
    if (now - cleared_ >= kFreshFor) {
      loads_.clear();
      cleared_ = now;
    }
    const auto [entry, is_new] = loads_.try_emplace(membership);
    Load& load = entry->second;
    if (is_new) {
      load.at = now;
      load.has_averages = ::getloadavg(load.averages.data(), 3) == 3;
      load.cgroup = read_cgroup(membership, mount_);
    }
    return load;
  }

 private:
  const std::string mount_;
  std::mutex mutex_;
  Nanos cleared_{};
  std::map<std::string, Load> loads_;
};

class LoadSources::LoadSource final : public Source {
 public:
  LoadSource(std::shared_ptr<const Process> process, std::shared_ptr<Cache> cache)
      : process_(std::move(process)), cache_(std::move(cache)) {}

  [[nodiscard]] std::string_view name() const override { return {}; }

  [[nodiscard]] bool needs_fetch(const Tick& tick) const override {
    return membership_.empty() ? tick.now - membership_at_ >= kMembershipFreshFor
                               : tick.depth == Tick::kEverything && !tick.exited && tick.now - load_.at >= kFreshFor;
  }

  void fetch(const Tick& tick) override {
    if (tick.now - membership_at_ >= kMembershipFreshFor) {
      membership_ = process_->read("cgroup").value_or(membership_);
      membership_at_ = tick.now;
      container_ = container_of(membership_);
    }
    load_ = cache_->get(membership_, tick.now);
    fetched_ = true;
  }

  absl::Status apply(ProcessModel& model, const Tick&) override {
    if (!std::exchange(fetched_, false)) return absl::OkStatus();
    model.info().container_id = container_.id;
    model.info().pod_uid = container_.pod_uid;
    constexpr std::string_view kWindows[] = {"1m", "5m", "15m"};
    for (std::size_t i = 0; load_.has_averages && i < std::size(kWindows); ++i) {
      model.series(Metric::kLoadAverage, {kWindows[i]}).set(load_.averages[i]);
    }
    // Set, not raised: in another cgroup they start again, which is a reset like any other.
    model.series(Metric::kCgroupPeriods).set(load_.cgroup.periods);
    model.series(Metric::kCgroupThrottledPeriods).set(load_.cgroup.throttled_periods);
    model.series(Metric::kCgroupThrottledTime).set(load_.cgroup.throttled_ns);
    model.series(Metric::kCgroupCpuLimit).set(load_.cgroup.cpu_limit_cores);
    model.series(Metric::kCgroupMemoryLimit).set(load_.cgroup.memory_limit);
    model.series(Metric::kCgroupMemoryUsed).set(load_.cgroup.memory_used);
    return absl::OkStatus();
  }

 private:
  std::shared_ptr<const Process> process_;
  std::shared_ptr<Cache> cache_;
  std::string membership_;
  Nanos membership_at_ = -kTimeLimit;
  Container container_;
  Load load_;
  bool fetched_ = false;
};

LoadSources::LoadSources(std::string cgroup_mount) : cache_(std::make_shared<Cache>(std::move(cgroup_mount))) {}

std::unique_ptr<Source> LoadSources::make(std::shared_ptr<const Process> process) const {
  return std::make_unique<LoadSource>(std::move(process), cache_);
}

}  // namespace gcmeter
