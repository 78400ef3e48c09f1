#include "collectors/collector.h"

#include <gtest/gtest.h>

#include <future>
#include <thread>

namespace gcmeter {
namespace {

using namespace std::chrono_literals;

// Its reads hang until it is told otherwise, as on a dead network file system.
class HangingSource final : public Source {
 public:
  explicit HangingSource(std::shared_future<void> go_on) : go_on_(std::move(go_on)) {}
  [[nodiscard]] std::string_view name() const override { return "slow"; }
  void fetch(const Tick&) override { go_on_.wait(); }
  absl::Status apply(ProcessModel& model, const Tick&) override {
    model.series(Metric::kMarkStripes).set(1);
    return absl::OkStatus();
  }

 private:
  std::shared_future<void> go_on_;
};

TEST(Collector, SourcesThatHangAreFlaggedAndHoldUpNoOther) {
  std::promise<void> unhang, at_once;
  at_once.set_value();
  std::vector<Standalone> things;
  const std::shared_future<void> later = unhang.get_future(), now = at_once.get_future();
  for (int i = 0; i <= 8; ++i) {
    things.push_back({std::to_string(i), [=] {
                        Recognized recognized{std::to_string(i)};
                        recognized.sources.push_back(std::make_unique<HangingSource>(i < 8 ? later : now));
                        return recognized;
                      }});
  }
  const auto collector =
      Collector::start({.discovery = {.standalones = [=] { return things; }, .pids = {getpid()}, .descendants = false}})
          .value();
  collector->wait_until_ready();
  const auto late = [&](std::size_t set) {
    return collector->snapshot()->sets.at(set).find(Metric::kSourceLate)->value;
  };

  while (late(8) != 0) std::this_thread::sleep_for(10ms);
  EXPECT_EQ(late(0), 1);
  EXPECT_EQ(collector->snapshot()->sets[0].find(Metric::kMarkStripes), nullptr);
  unhang.set_value();
  while (late(0) != 0) std::this_thread::sleep_for(10ms);
  EXPECT_NE(collector->snapshot()->sets[0].find(Metric::kMarkStripes), nullptr);
}

}  // namespace
}  // namespace gcmeter
