#include "exporter/page/page.h"

#include <absl/strings/str_replace.h>

#include "collectors/base/text.h"

namespace gcmeter {

std::string live_page() { return "<!doctype html><title>gcmeter</title><a href=report>Report</a>\n"; }

std::string page_policy() { return "default-src 'none'"; }

std::string report_page(std::string_view json) {
  return "<!doctype html><meta charset=utf-8><title>gcmeter</title><pre>" +
         absl::StrReplaceAll(to_absl(json), {{"&", "&amp;"}, {"<", "&lt;"}}) + "</pre>\n";
}

}  // namespace gcmeter
