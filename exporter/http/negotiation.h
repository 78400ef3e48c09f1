// What a request's headers and query ask for. A missing header is an empty one.
#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <string>
#include <string_view>

#include "exporter/encode/encode.h"

namespace gcmeter {

// The best format that `accept` allows, or text 0.0.4 if it allows none.
Format choose_format(std::string_view accept);

bool accepts_gzip(std::string_view accept_encoding);

// How long to wait for slow sources: `usual`, or less so as to answer within X-Prometheus-Scrape-Timeout-Seconds.
Nanos patience_for(std::string_view scrape_timeout, Nanos usual);

// Bearer, or Basic with the token as its password, which is all that a browser can be asked for.
bool is_authorized(std::string_view authorization, std::string_view token);

using Query = std::multimap<std::string, std::string, std::less<>>;
Query parse_query(std::string_view query);

// Applies `pid`, `process` and `collect[]`. Anything unknown is an error that lists the valid choices.
absl::StatusOr<Selection> select_series(const Snapshot& snapshot, const Query& query);

}  // namespace gcmeter
