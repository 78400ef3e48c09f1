// bench_exporter WORK SIZE: does the work, checks its result, and prints nanoseconds for each unit of it and peak MiB.
#include <fmt/core.h>
#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <cmath>
#include <random>

#include "collectors/base/text.h"
#include "collectors/segment/segment_source.h"
#include "exporter/encode/classic_buckets.h"
#include "exporter/encode/encode.h"
#include "instrumentation/src/library.h"

namespace gcmeter {
namespace {

using namespace std::chrono_literals;

void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(what);
}

// The mean of as many runs as fit in a tenth of a second, after one to warm up.
template <typename Work>
double nanoseconds_for(Work work) {
  work();
  const Nanos began = monotonic_now();
  int runs = 0;
  for (; runs == 0 || monotonic_now() - began < 100ms; ++runs) work();
  return static_cast<double>((monotonic_now() - began).count()) / runs;
}

// Each process is like a JVM: 12 histograms, 60 gauges and 30 counters, which are 318 series in text form.
constexpr int kHistograms = 12, kGauges = 60, kCounters = 30;
constexpr int kSeriesInProcess = kHistograms * (kClassicBounds + 3) + kGauges + kCounters;

template <typename Observe, typename Set, typename Add>
void fill_process(std::mt19937& random, Observe observe, Set set, Add add) {
  std::lognormal_distribution<double> nanoseconds(14, 1);
  for (int i = 0; i < kHistograms * 500; ++i)
    observe(fmt::format("phase_{}", i % kHistograms), Nanos(std::llround(nanoseconds(random))));
  for (int i = 0; i < kGauges; ++i)
    set(fmt::format("space_{}", i), static_cast<double>(random()) / (i % 3 == 0 ? 7 : 1));
  for (int i = 0; i < kCounters; ++i) add(fmt::format("cause_{}", i), static_cast<double>(random() % 10000));
}

std::ptrdiff_t series_in(std::string_view text) {
  std::ptrdiff_t count = 0;
  for (std::size_t at = 0; (at = text.find("pid=", at)) != std::string_view::npos; ++at) ++count;
  return count;
}

double encode_ours(int processes, Format format) {
  std::mt19937 random(std::random_device{}());
  std::deque<SeriesTable> tables;
  for (int pid = 0; pid < processes; ++pid) {
    SeriesTable& table = tables.emplace_back("service", std::to_string(10000 + pid));
    fill_process(
        random,
        [&](const std::string& name, Nanos value) {
          table.get(Metric::kPauseDuration, {name, "young"}).observe(value, {});
        },
        [&](const std::string& name, double value) {
          table.get(Metric::kSpaceUsed, {name, "young"}).set(value);
        },
        [&](const std::string& name, double value) {
          table.get(Metric::kCollections, {"young", name}).add(value);
        });
  }
  const auto scrape = [&](Format wanted) {
    Snapshot snapshot;
    snapshot.sets.reserve(tables.size());
    for (const SeriesTable& table : tables) snapshot.sets.push_back(table.snapshot());
    return encode(Selection(snapshot), wanted);
  };
  require(series_in(scrape(Format::kText).view()) == processes * kSeriesInProcess, "series are missing");
  return nanoseconds_for([&] { scrape(format); }) / (processes * kSeriesInProcess);
}

double encode_theirs(int processes) {
  std::mt19937 random(std::random_device{}());
  const auto name_of = [](Metric metric) { return std::string(spec_of(metric).name); };
  prometheus::Registry registry;
  auto& histograms = prometheus::BuildHistogram().Name(name_of(Metric::kPauseDuration)).Register(registry);
  auto& gauges = prometheus::BuildGauge().Name(name_of(Metric::kSpaceUsed)).Register(registry);
  auto& counters = prometheus::BuildCounter().Name(name_of(Metric::kCollections)).Register(registry);
  std::vector<double> bounds(kClassicBounds);
  for (std::size_t i = 0; i < bounds.size(); ++i) bounds[i] = classic_bound(spec_of(Metric::kPauseDuration), i);
  for (int pid = 0; pid < processes; ++pid) {
    const auto labels = [&](const char* label, const std::string& value) {
      return prometheus::Labels{
          {"process", "service"}, {"pid", std::to_string(10000 + pid)}, {"generation", "young"}, {label, value}};
    };
    fill_process(
        random,
        [&](const std::string& name, Nanos value) {
          histograms.Add(labels("phase", name), bounds).Observe(to_seconds(value));
        },
        [&](const std::string& name, double value) { gauges.Add(labels("space", name)).Set(value); },
        [&](const std::string& name, double value) { counters.Add(labels("cause", name)).Increment(value); });
  }
  const auto scrape = [&] { return prometheus::TextSerializer().Serialize(registry.Collect()); };
  require(series_in(scrape()) == processes * kSeriesInProcess, "series are missing");
  return nanoseconds_for(scrape) / (processes * kSeriesInProcess);
}

// Pauses of up to 40 us, with one of 2 ms, and a snapshot each 15 s of the model's clock.
double pauses(int count, Nanos period) {
  std::minstd_rand random(std::random_device{}());
  ProcessModel model("service", "1", {});
  model.advance({});
  for (const Basis basis : kBases) model.blocking().cover(basis, {});
  const Phase phase = model.phase(PhaseKind::kPause, "young");
  const Nanos began = monotonic_now();
  for (int i = 0, until_scrape = 0; i < count; ++i) {
    const Nanos start = period * i, length = i == count / 2 ? Nanos(2ms) : Nanos(random() % 40'000);
    model.record(phase, {{start, start + length}, i, "cause"});
    model.advance(start + length);
    if (until_scrape-- > 0) continue;
    until_scrape = static_cast<int>(15s / period);
    require(model.snapshot().find(Metric::kPauseDuration)->count == i + 1U, "pauses are missing");
  }
  require(model.snapshot().find(Metric::kMmuLifetime, {"2ms", "pauses"})->value == 0, "the long pause is missing");
  return static_cast<double>((monotonic_now() - began).count()) / count;
}

// 20 histograms, written across their whole range on each CPU.
double read_segment(int cpus) {
  library::start_segment(segment::kMaxStatistics, cpus);
  for (int i = 0; i < 20; ++i) {
    const auto sampler = gcmeter_sampler_register("bench", fmt::format("sampler_{}", i).c_str(), GCMETER_UNIT_BYTES, 0);
    for (int cpu = 0; cpu < cpus; ++cpu) {
      auto* const lane =
          reinterpret_cast<segment::Word*>(gcmeter_hot_.slots + sampler.slots_ + cpu * segment::kLaneBytes);
      for (int power = 0; power < 50; ++power) lane[2 * slot_of(Scale::kCount, 1ULL << power) + segment::kCount] = 1;
    }
  }
  const auto process = Process::open(getpid()).value();
  const auto files =
      process->open_files([](std::string_view target) { return target.starts_with("/memfd:gcmeter"); }).value();
  SegmentSource source(SegmentFile::open(open_regular(process->directory(), files.at(0).entry).value()), {}, {});
  ProcessModel model("service", "1", {});
  const double taken =
      nanoseconds_for([&] { require(source.apply(model, {monotonic_now()}).ok(), "the segment is unreadable"); });
  require(model.snapshot().find(Metric::kSampledBytes)->count == 50U * cpus, "samples are missing");
  return taken / cpus;
}

}  // namespace
}  // namespace gcmeter

int main(int, char** argv) {
  using namespace gcmeter;
  const int size = std::stoi(argv[2]);
  const std::map<std::string, std::function<double()>> works = {
      {"text", [=] { return encode_ours(size, Format::kText); }},
      {"openmetrics", [=] { return encode_ours(size, Format::kOpenMetrics); }},
      {"protobuf", [=] { return encode_ours(size, Format::kProtobuf); }},
      {"prometheus-cpp", [=] { return encode_theirs(size); }},
      {"dense", [=] { return pauses(size, 100us); }},
      {"sparse", [=] { return pauses(size, 100ms); }},
      {"segment", [=] { return read_segment(size); }}};
  const double nanoseconds = works.at(argv[1])();
  // Not getrusage(), whose peak includes that of the program that started this one.
  const std::string status = read_file(AT_FDCWD, "/proc/self/status").value();
  fmt::print("{} {}\n", nanoseconds, std::stod(std::string(keyed_line(status, "VmHWM:").value())) / 1024);
}
