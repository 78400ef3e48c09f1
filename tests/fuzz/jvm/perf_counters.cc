// The two halves of the input are two readings of one file, which are then taken in turn.
#include <cstdlib>

#include "collectors/hotspot/live/jvm.h"
#include "collectors/hotspot/live/perf_gauges.h"

using namespace gcmeter;
using namespace gcmeter::hotspot;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const std::string_view first = input.substr(0, size / 2), second = input.substr(size / 2);
  const auto layout = PerfLayout::parse(first);
  if (!layout.ok()) return 0;

  ProcessModel model("", "", {});
  PausePoller poller(layout->identity(), true);
  PauseLedger ledger;
  ledger.set_polled_since(Nanos{});
  Nanos now{};
  std::uint64_t counted = 0;
  for (const std::string_view reading : {first, second, first}) {
    PerfValues values;
    if (!layout->decode(reading, values).ok()) continue;
    for (PolledPauses& pauses : poller.poll(values, now)) {
      if (pauses.count == 0 || pauses.total < Nanos{} || pauses.range.length() < pauses.total) std::abort();
      ledger.hold(std::move(pauses), now);
    }
    poller.unexplained_safepoints(values);
    ledger.count(model, now);
    publish_perf_values(layout->identity(), values, model);
    model.advance(now += std::chrono::milliseconds(100));

    const SeriesSet snapshot = model.snapshot();
    std::uint64_t count = 0;
    for (const Sample& sample : snapshot.family(Metric::kPauseDuration)) count += sample.count;
    if (count < std::exchange(counted, count)) std::abort();
  }
  return 0;
}
