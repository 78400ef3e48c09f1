#pragma once

#include <string_view>

#include "exporter/encode/bytes.h"
#include "exporter/encode/selection.h"

namespace gcmeter {

enum class Format { kText, kOpenMetrics, kProtobuf };

constexpr std::string_view content_type(Format format) {
  constexpr std::string_view kTypes[] = {
      "text/plain; version=0.0.4; charset=utf-8", "application/openmetrics-text; version=1.0.0; charset=utf-8",
      "application/vnd.google.protobuf; proto=io.prometheus.client.MetricFamily; encoding=delimited"};
  return kTypes[static_cast<int>(format)];
}

// Prometheus text 0.0.4, or OpenMetrics 1.0 with exemplars.
Bytes encode_text(const Selection& selection, bool open_metrics);
// Prometheus's delimited protobuf, with native histograms, exemplars and created timestamps.
Bytes encode_protobuf(const Selection& selection);

inline Bytes encode(const Selection& selection, Format format) {
  return format == Format::kProtobuf ? encode_protobuf(selection)
                                     : encode_text(selection, format == Format::kOpenMetrics);
}

}  // namespace gcmeter
