#include <gtest/gtest.h>

#include <future>
#include <thread>

#include "collectors/collector.h"
#include "exporter/http/negotiation.h"

namespace gcmeter {
namespace {

using namespace std::chrono_literals;

TEST(Negotiation, GivesEachPrometheusItsFirstChoice) {
  const std::string protobuf =
      "application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited";
  const std::string others =
      "application/openmetrics-text;version=1.0.0;escaping=allow-utf-8;q=0.5,text/plain;version=0.0.4;q=0.2,*/*;q=0.1";
  EXPECT_EQ(choose_format(others), Format::kOpenMetrics);
  EXPECT_EQ(choose_format(protobuf + ";q=0.6," + others), Format::kProtobuf);
  EXPECT_EQ(choose_format(others + ", " + protobuf + "; q=0.3"), Format::kOpenMetrics);
  EXPECT_EQ(choose_format("Application/OpenMetrics-Text; version=\"1.0.0\"; charset=utf-8"), Format::kOpenMetrics);
  for (const char* unmet :
       {"", "image/png", "application/openmetrics-text;q=0", "application/openmetrics-text;version=2.0.0",
        "application/vnd.google.protobuf;encoding=text", ";;,=;q=nan"}) {
    EXPECT_EQ(choose_format(unmet), Format::kText) << unmet;
  }
}

TEST(Negotiation, GzipTimeoutAndToken) {
  EXPECT_TRUE(accepts_gzip("br, GZIP;q=0.5") && accepts_gzip("*"));
  EXPECT_FALSE(accepts_gzip("") || accepts_gzip("identity") || accepts_gzip("*, gzip;q=0"));
  EXPECT_EQ(patience_for("0.2", 250ms), 100ms);
  for (const char* timeout : {"10", "", "-1", "nan", "1e999", "soon"}) EXPECT_EQ(patience_for(timeout, 250ms), 250ms);
  EXPECT_TRUE(is_authorized("bearer secret", "secret") && is_authorized("Basic YTpzZWNyZXQ=", "secret"));
  for (const char* wrong : {"", "Bearer", "Bearer secre", "Bearer secretsecret", "secret", "Basic secret"}) {
    EXPECT_FALSE(is_authorized(wrong, "secret")) << wrong;
  }
}

TEST(Encoding, TextKeepsUsersTextAsTextAndNumbersExact) {
  ProcessModel model("a\"b\\c\nd", "7", {});
  model.series(Metric::kLoadAverage, {"1m"}).set(0.1 + 0.2);
  model.series(Metric::kAllocatedBytes).set(9007199254740992.0);
  model.set_unix_origin(1000s);
  model.record(model.phase(PhaseKind::kPause, "full"), {{2s, 2s + 300ms}, 17, "System.gc() \"x\""});
  const Snapshot snapshot{{model.snapshot()}};
  const std::string text(encode(Selection(snapshot), Format::kOpenMetrics).view());
  const std::string labels = R"(process="a\\\"b\\\\c\\nd",pid="7")";
  for (const std::string& line : {"gc_system_load_average{" + labels + ",window=\"1m\"} 0.30000000000000004\n",
                                  "gc_allocated_bytes_total{" + labels + "} 9007199254740992\n",
                                  std::string("# TYPE gc_allocated_bytes counter\n# UNIT gc_allocated_bytes bytes\n"),
                                  std::string(R"(le="0.5"} 1 # {gc_id="17",cause="System.gc() \"x\""} 0.3 1002.3)"
                                              "\n")}) {
    EXPECT_NE(text.find(line), std::string::npos) << line << text;
  }
}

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
