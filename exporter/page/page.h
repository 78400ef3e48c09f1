#pragma once

#include <string>
#include <string_view>

namespace gcmeter {

// Served at `/`; it reads `api/processes`.
std::string live_page();
// Its content security policy.
std::string page_policy();
// One self-contained file around the JSON report.
std::string report_page(std::string_view json);

}  // namespace gcmeter
