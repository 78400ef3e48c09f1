// A segment with any contents, which changes between readings. No counter may fall.
#include <cstdlib>
#include <map>

#include "collectors/segment/segment_source.h"
#include "exporter/encode/encode.h"
#include "exporter/report/json.h"
#include "exporter/report/text.h"
#include "tests/support/segment_image.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace gcmeter;
  const std::string_view image(reinterpret_cast<const char*>(data), size);
  const std::size_t first_part = std::min(size, size * 3 / 4 / 16 * 16 + 8);
  const UniqueFd file = file_from_image(image.substr(0, first_part));
  SegmentSource source(SegmentFile::open(UniqueFd(dup(file.get()))), {}, {});
  ProcessModel model("fuzz", "1", {});

  std::map<const SeriesKey*, double> totals;
  for (const std::string_view change :
       {std::string_view{}, image.substr(first_part), image.substr(first_part / 32 * 16)}) {
    write_words(file.get(), change);
    const Tick tick{monotonic_now()};
    model.advance(tick.now);
    source.apply(model, tick).IgnoreError();
    for (const Sample& sample : model.snapshot().samples) {
      const MetricSpec& spec = spec_of(sample.key->metric);
      if (spec.type != MetricType::kCounter && !spec.is_distribution()) continue;
      if (!(sample.value >= std::exchange(totals[sample.key], sample.value))) std::abort();
    }
  }
  model.finish();
  const Inspection inspection{{model.detail(true)}};
  const Snapshot snapshot{{inspection.processes[0].series}};
  for (const Format format : {Format::kOpenMetrics, Format::kProtobuf}) encode(Selection(snapshot), format);
  text_report(inspection.processes);
  json_report(inspection);
  return 0;
}
