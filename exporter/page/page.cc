#include "exporter/page/page.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "collectors/base/text.h"

namespace gcmeter {
namespace {

#include "assets.inc"

std::string hash_source(const char* sha256) {
  return absl::StrCat("'sha256-", absl::Base64Escape(absl::HexStringToBytes(sha256)), "'");
}

// Our one script and one style sheet, and nothing else.
std::string own_code_only() {
  return absl::StrCat("default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; script-src ",
                      hash_source(kScriptSha256), "; style-src ", hash_source(kStyleSha256));
}

std::string page(const std::string& more_head, const std::string& json) {
  return absl::StrCat("<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n", more_head,
                      "<meta name=viewport content='width=device-width, initial-scale=1'>\n<title>gcmeter</title>\n"
                      "<link rel=icon href='data:,'>\n<style>",
                      kStyle, "</style>\n", kBody,
                      "<footer><details><summary>gcmeter " GCMETER_VERSION ", with charts by dygraphs</summary><pre>",
                      absl::StrReplaceAll(kDygraphsLicence, {{"&", "&amp;"}, {"<", "&lt;"}}),
                      "</pre></details></footer>\n", "<script id=report type=application/json>", json,
                      "</script>\n<script>", kScript, "</script>\n");
}

}  // namespace

std::string live_page() { return page("", ""); }

std::string page_policy() { return own_code_only() + "; connect-src 'self'; frame-ancestors 'none'"; }

std::string report_page(std::string_view json) {
  // In JSON, < occurs only within strings. Without it no name can end the script element or open a comment.
  return page(absl::StrCat("<meta http-equiv=Content-Security-Policy content=\"", own_code_only(), "\">\n"),
              absl::StrReplaceAll(to_absl(json), {{"<", "\\u003c"}}));
}

}  // namespace gcmeter
