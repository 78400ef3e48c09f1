// The OpenTelemetry C++ SDK as a contender, with no attributes, which is its fastest path.
#include <opentelemetry/context/context.h>
#include <opentelemetry/metrics/meter.h>
#include <opentelemetry/metrics/sync_instruments.h>
#include <opentelemetry/sdk/metrics/meter_provider.h>
#include <opentelemetry/sdk/metrics/metric_reader.h>
#include <opentelemetry/sdk/metrics/view/view.h>

#include "tests/bench/record/contender.h"

namespace sdk = opentelemetry::sdk::metrics;

class Reader : public sdk::MetricReader {
 public:
  [[nodiscard]] sdk::AggregationTemporality GetAggregationTemporality(sdk::InstrumentType) const noexcept override {
    return sdk::AggregationTemporality::kCumulative;
  }

  std::uint64_t count(const std::string& name) {
    std::uint64_t found = 0;
    Collect([&](sdk::ResourceMetrics& all) {
      for (const auto& scope : all.scope_metric_data_) {
        for (const auto& metric : scope.metric_data_) {
          if (metric.instrument_descriptor.name_ != name) continue;
          const auto& point = metric.point_data_attr_.at(0).point_data;
          using opentelemetry::nostd::get;
          found = name == "histogram" ? get<sdk::HistogramPointData>(point).count_
                                      : get<std::int64_t>(get<sdk::SumPointData>(point).value_);
        }
      }
      return true;
    });
    return found;
  }

 private:
  bool OnForceFlush(std::chrono::microseconds) noexcept override { return true; }
  bool OnShutDown(std::chrono::microseconds) noexcept override { return true; }
};

int main(int, char** argv) {
  sdk::MeterProvider provider;
  const auto reader = std::make_shared<Reader>();
  provider.AddMetricReader(reader);
  const auto buckets = std::make_shared<sdk::HistogramAggregationConfig>();
  buckets->boundaries_ = kBounds;
  buckets->record_min_max_ = false;
  provider.AddView(std::make_unique<sdk::InstrumentSelector>(sdk::InstrumentType::kHistogram, "histogram", ""),
                   std::make_unique<sdk::MeterSelector>("bench", "", ""),
                   std::make_unique<sdk::View>("histogram", "", "", sdk::AggregationType::kHistogram, buckets));
  const auto meter = provider.GetMeter("bench");
  const auto histogram = meter->CreateUInt64Histogram("histogram");
  const auto counter = meter->CreateUInt64Counter("counter");
  const opentelemetry::context::Context context;
  return serve(
      argv[1],
      {{"histogram", each_value([&](std::uint64_t value) { histogram->Record(value, context); },
                                [&] { return reader->count("histogram"); })},
       {"counter", each_value([&](std::uint64_t) { counter->Add(1); }, [&] { return reader->count("counter"); })}});
}
