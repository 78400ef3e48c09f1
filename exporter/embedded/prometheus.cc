#include "gcmeter/prometheus.hpp"

#include <prometheus/metric_family.h>

#include <limits>
#include <stdexcept>

#include "exporter/embedded/own_process.h"
#include "exporter/encode/classic_buckets.h"

namespace gcmeter {
namespace {

prometheus::MetricType type_of(const MetricSpec& spec) {
  if (spec.is_distribution())
    return spec.is_histogram() ? prometheus::MetricType::Histogram : prometheus::MetricType::Summary;
  return spec.type == MetricType::kCounter ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
}

prometheus::ClientMetric convert(const MetricSpec& spec, const SeriesSet& set, const Sample& sample) {
  prometheus::ClientMetric metric;
  set.visit_labels(sample, [&](std::string_view name, const std::string& value) {
    metric.label.push_back({std::string(name), value});
  });
  // The family's type says which of these is read.
  metric.counter.value = metric.gauge.value = metric.summary.sample_sum = metric.histogram.sample_sum =
      spec.exported(sample.value);
  metric.summary.sample_count = metric.histogram.sample_count = sample.count;
  if (spec.is_histogram()) {
    const auto counts = classic_counts(spec, set.buckets(sample));
    for (std::size_t i = 0; i < counts.size(); ++i)
      metric.histogram.bucket.push_back({counts[i], classic_bound(spec, i)});
    metric.histogram.bucket.push_back({sample.count, std::numeric_limits<double>::infinity()});
  }
  return metric;
}

class OwnStatistics final : public prometheus::Collectable {
 public:
  explicit OwnStatistics(std::unique_ptr<Collector> collector) : collector_(std::move(collector)) {}
  ~OwnStatistics() override {
    // A forked child would wait for ever for a thread that it does not have.
    if (owner_ != ::getpid()) [[maybe_unused]]
      const Collector* const abandoned = collector_.release();
  }

  [[nodiscard]] std::vector<prometheus::MetricFamily> Collect() const override {
    if (owner_ != ::getpid()) return {};
    const auto snapshot = collector_->snapshot();
    std::vector<prometheus::MetricFamily> families;
    for (const MetricSpec& spec : kCatalogue) {
      prometheus::MetricFamily family{std::string(spec.name), std::string(spec.help), type_of(spec), {}};
      for (const SeriesSet& set : snapshot->sets) {
        for (const Sample& sample : set.family(spec.id)) family.metric.push_back(convert(spec, set, sample));
      }
      if (!family.metric.empty()) families.push_back(std::move(family));
    }
    return families;
  }

 private:
  std::unique_ptr<Collector> collector_;
  pid_t owner_ = ::getpid();
};

}  // namespace

std::shared_ptr<prometheus::Collectable> make_prometheus_collectable() {
  auto collector = Collector::start(own_process_options());
  if (!collector.ok()) throw std::runtime_error(std::string(collector.status().message()));
  (*collector)->wait_until_ready();
  return std::make_shared<OwnStatistics>(*std::move(collector));
}

}  // namespace gcmeter
