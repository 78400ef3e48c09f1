#include <gtest/gtest.h>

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

}  // namespace
}  // namespace gcmeter
