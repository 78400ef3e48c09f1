#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <protozero/pbf_reader.hpp>
#include <random>

#include "collectors/model/process_model.h"
#include "tests/unit/exporter/scrape.h"

namespace gcmeter {
namespace {

using namespace std::chrono_literals;
using protozero::pbf_reader;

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

// Any protobuf message, by field number. The numbers below are those of Prometheus's metrics.proto.
class Message {
 public:
  explicit Message(const std::string& bytes) {
    for (pbf_reader reader(bytes); reader.next();) {
      if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
        const int field = reader.tag();
        strings_[field].push_back(reader.get_string());
      } else {
        double& number = numbers_[reader.tag()];
        number = reader.wire_type() == protozero::pbf_wire_type::fixed64 ? reader.get_double()
                                                                         : static_cast<double>(reader.get_uint64());
      }
    }
  }
  double number(int field) { return numbers_.at(field); }
  int signed_number(int field) { return protozero::decode_zigzag32(static_cast<std::uint32_t>(number(field))); }
  std::string text(int field) { return strings_[field].empty() ? "" : strings_[field][0]; }
  std::vector<Message> all(int field) { return std::vector<Message>(strings_[field].begin(), strings_[field].end()); }
  Message one(int field) { return all(field).at(0); }

 private:
  std::map<int, double> numbers_;
  std::map<int, std::vector<std::string>> strings_;
};

std::vector<Message> families_of(const Snapshot& snapshot) {
  const Bytes stream = encode(Selection(snapshot), Format::kProtobuf);
  std::vector<Message> families;
  for (const char *at = stream.view().begin(), *end = stream.view().end(); at != end;) {
    const std::size_t size = protozero::decode_varint(&at, end);
    families.emplace_back(std::string(at, size));
    at += size;
  }
  return families;
}

// As Prometheus spells a bound that it got by protobuf: Go's shortest %g, with ".0" after an integer.
std::string as_prometheus_spells(double bound) {
  if (std::isinf(bound)) return "+Inf";
  if (bound < 1) return fmt::format("{}", bound);
  if (bound < 1e6) return fmt::format("{:.1f}", bound);
  return fmt::format("{:.{}e}", bound, static_cast<int>(std::log10(bound)));  // No power of two ends in 0.
}

// The count up to `bound` by the native buckets.
double native_count(Message& histogram, double bound) {
  const std::string deltas = histogram.text(13);
  const char* at = deltas.data();
  double total = histogram.number(7), count = 0;
  int index = 0;
  for (Message& span : histogram.all(12)) {
    index += span.signed_number(1);
    for (int left = static_cast<int>(span.number(2)); left > 0; --left, ++index) {
      count +=
          static_cast<double>(protozero::decode_zigzag64(protozero::decode_varint(&at, deltas.data() + deltas.size())));
      if (index <= std::log2(bound) * (1 << histogram.signed_number(5))) total += count;
    }
  }
  return total;
}

Scrape protobuf_as_text(const Snapshot& snapshot) {
  std::string text;
  for (Message& family : families_of(snapshot)) {
    for (Message& metric : family.all(4)) {
      std::vector<std::string> labels;
      for (Message& label : metric.all(1)) labels.push_back(label.text(1) + "=" + label.text(2));
      const auto add = [&](const char* suffix, double value, const std::string& more = "") {
        text += fmt::format("{}{}{{{}{}}} {}\n", family.text(1), suffix, fmt::join(labels, ","), more, value);
      };
      const int type = static_cast<int>(family.number(3));  // Counter, gauge, summary, untyped, histogram.
      Message values = metric.one(std::array{3, 2, 4, 5, 7}.at(type));
      add(type < 2 ? "" : "_count", values.number(1));
      if (type >= 2) add("_sum", values.number(2));
      if (type != 4) continue;
      for (Message& bucket : values.all(3)) {
        add("_bucket", bucket.number(1), ",le=" + as_prometheus_spells(bucket.number(2)));
        EXPECT_EQ(native_count(values, bucket.number(2)), bucket.number(1));
      }
      add("_bucket", native_count(values, INFINITY), ",le=+Inf");
    }
  }
  return Scrape(text);
}

TEST(Encoding, TheThreeFormatsAgreeOnRandomValuesOfEveryMetric) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937_64 random(seed);
    const auto any_size = [&] { return random() >> (12 + random() % 52); };
    SeriesTable table("app", "7");
    for (const MetricSpec& spec : kCatalogue) {
      Series& series = table.get(spec.id, {std::string(1 + random() % 128, 'x'), "", "third"});
      series.set(static_cast<double>(any_size()) / (seed % 2 == 0 ? 1 : 7));
      for (int left = spec.is_distribution() ? random() % 5 * 300 : 0; left > 0; --left) series.observe(any_size(), {});
    }
    const Snapshot snapshot{{table.snapshot()}};
    const Scrape text(snapshot);
    EXPECT_GT(text.values.size(), kMetricCount + 10 * kClassicBounds);
    for (const Scrape& other :
         {Scrape(encode(Selection(snapshot), Format::kOpenMetrics).view()), protobuf_as_text(snapshot)}) {
      EXPECT_EQ(other.values.size(), text.values.size());
      for (const auto& [series, value] : text.values) ASSERT_EQ(other[series], value) << series;
    }
  }
}

TEST(Encoding, ProtobufCarriesCreatedTimestampsAndExemplars) {
  ProcessModel model("app", "7", {});
  model.set_unix_origin(1000s);
  model.set_counting_since(1500ms);
  model.record(model.phase(PhaseKind::kStall, "allocation"), {{2s, 102s}, 17, "full"});
  std::vector<Message> families = families_of(Snapshot{{model.snapshot()}});
  ASSERT_EQ(families.back().text(1), "gc_stall_duration_seconds");
  Message histogram = families.back().one(4).one(7);
  EXPECT_EQ(histogram.one(15).number(1), 1001);
  EXPECT_EQ(histogram.one(15).number(2), 5e8);
  for (Message exemplar : {histogram.one(16), histogram.all(3).back().one(3)}) {  // Native, and in the +Inf bucket.
    EXPECT_EQ(exemplar.all(1).at(0).text(2), "17");
    EXPECT_EQ(exemplar.all(1).at(1).text(2), "full");
    EXPECT_EQ(exemplar.number(2), 100);
    EXPECT_EQ(exemplar.one(3).number(1), 1102);
  }
}

}  // namespace
}  // namespace gcmeter
