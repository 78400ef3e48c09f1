#pragma once

#include <absl/strings/str_split.h>

#include <map>
#include <string>

#include "collectors/base/text.h"
#include "exporter/encode/encode.h"

namespace gcmeter {

// The samples of a text scrape, by name and labels without `process`, `pid` and quotes:
// "gc_heap_limit_bytes{limit=max}".
class Scrape {
 public:
  explicit Scrape(std::string_view text) {
    for (const absl::string_view line : absl::StrSplit(to_absl(text), '\n', absl::SkipEmpty())) {
      if (line[0] == '#') continue;
      std::string series(line.substr(0, line.rfind(' ')));
      std::erase(series, '"');
      if (const std::size_t own = series.find("process="); own != std::string::npos) {
        const std::size_t end = series.find_first_of(",}", series.find("pid="));
        series[end] == ',' ? series.erase(own, end + 1 - own) : series.erase(own - 1);
      }
      values[series] = std::stod(std::string(line.substr(line.rfind(' '))));
    }
  }
  explicit Scrape(const Snapshot& snapshot) : Scrape(encode(Selection(snapshot), Format::kText).view()) {}

  // -1 if it is absent.
  double operator[](const std::string& series) const { return values.contains(series) ? values.at(series) : -1; }

  std::map<std::string, double> values;
};

}  // namespace gcmeter
