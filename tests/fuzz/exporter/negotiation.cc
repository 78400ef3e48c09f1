// Any bytes as each header and as the query.
#include "exporter/http/negotiation.h"

#include <cstdlib>

#include "collectors/model/process_model.h"
#include "exporter/http/service_discovery.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace gcmeter;
  static const Snapshot snapshot{{ProcessModel("app", "12", {}).snapshot(), SeriesTable("", "").snapshot()}};
  const std::string_view text(reinterpret_cast<const char*>(data), size);

  accepts_gzip(text);
  list_targets(snapshot, text, "/metrics");
  const Nanos patience = patience_for(text, std::chrono::seconds(1));
  if (patience < Nanos{} || patience > std::chrono::seconds(1)) std::abort();
  if (is_authorized(text, "secret") && text.size() < std::string_view("Bearer secret").size()) std::abort();
  const Format format = choose_format(text);
  if (const auto selection = select_series(snapshot, parse_query(text)); selection.ok()) encode(*selection, format);
  return 0;
}
