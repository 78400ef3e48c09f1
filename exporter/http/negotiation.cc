#include "exporter/http/negotiation.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <civetweb.h>
#include <fmt/format.h>

#include <set>

#include "collectors/base/text.h"

namespace gcmeter {
namespace {

using Pair = std::pair<absl::string_view, absl::string_view>;

// One element of Accept or Accept-Encoding, in lower case.
struct Choice {
  std::string name;
  std::map<std::string, std::string, std::less<>> parameters;

  [[nodiscard]] std::string_view get(std::string_view parameter, std::string_view otherwise = {}) const {
    const auto found = parameters.find(parameter);
    return found == parameters.end() ? otherwise : found->second;
  }
  [[nodiscard]] double quality() const { return parse_number<double>(get("q", "1")).value_or(0); }
};

std::vector<Choice> parse_choices(std::string_view header) {
  const std::string lower = absl::AsciiStrToLower(to_absl(header));
  std::vector<Choice> choices;
  for (const absl::string_view element : absl::StrSplit(lower, ',')) {
    const Pair parts = absl::StrSplit(element, absl::MaxSplits(';', 1));
    Choice& choice = choices.emplace_back(Choice{std::string(absl::StripAsciiWhitespace(parts.first))});
    for (const absl::string_view parameter : absl::StrSplit(parts.second, ';', absl::SkipEmpty())) {
      const Pair pair = absl::StrSplit(absl::StripAsciiWhitespace(parameter), absl::MaxSplits('=', 1));
      choice.parameters.emplace(pair.first, absl::StripSuffix(absl::StripPrefix(pair.second, "\""), "\""));
    }
  }
  return choices;
}

std::optional<Format> format_of(const Choice& choice) {
  if (choice.name == "application/vnd.google.protobuf" && choice.get("proto") == "io.prometheus.client.metricfamily" &&
      choice.get("encoding") == "delimited") {
    return Format::kProtobuf;
  }
  const std::string_view version = choice.get("version");
  if (choice.name == "application/openmetrics-text" && (version.empty() || version == "1.0.0" || version == "0.0.1")) {
    return Format::kOpenMetrics;
  }
  if (choice.name == "text/plain" || choice.name == "text/*" || choice.name == "*/*") return Format::kText;
  return std::nullopt;
}

// Its time does not depend on where the two differ.
bool same_secret(std::string_view given, std::string_view secret) {
  unsigned difference = given.size() == secret.size() ? 0 : 1;
  for (std::size_t i = 0; i < given.size(); ++i) difference |= given[i] ^ secret[i % secret.size()];
  return difference == 0;
}

std::string url_decoded(absl::string_view text) {
  std::string decoded(text.size() + 1, '\0');
  decoded.resize(std::max(0, mg_url_decode(text.data(), text.size(), decoded.data(), decoded.size(), 1)));
  return decoded;
}

template <typename Choices>
absl::Status unknown(std::string_view what, std::string_view value, const Choices& choices) {
  return absl::InvalidArgumentError(
      fmt::format("unknown {} \"{}\"; the choices are: {}", what, printable(value),
                  std::empty(choices) ? "none" : fmt::format("{}", fmt::join(choices, ", "))));
}

// Keeps the sets whose `label` is any of the parameter's values.
absl::Status filter(const Snapshot& snapshot, const Query& query, std::string_view parameter,
                    std::string SeriesSet::*label, Selection& selection) {
  const auto [first, last] = query.equal_range(parameter);
  if (first == last) return absl::OkStatus();
  std::set<std::string_view> choices, wanted;
  for (const SeriesSet& set : snapshot.sets) {
    if (!(set.*label).empty()) choices.insert(set.*label);
  }
  for (auto entry = first; entry != last; ++entry) {
    if (!choices.contains(entry->second)) return unknown(parameter, entry->second, choices);
    wanted.insert(entry->second);
  }
  std::erase_if(selection.sets, [&](const SeriesSet* set) { return !wanted.contains(set->*label); });
  return absl::OkStatus();
}

}  // namespace

Format choose_format(std::string_view accept) {
  Format best = Format::kText;
  double best_quality = 0;
  for (const Choice& choice : parse_choices(accept)) {
    if (const auto format = format_of(choice); format && choice.quality() > best_quality) {
      best = *format;
      best_quality = choice.quality();
    }
  }
  return best;
}

bool accepts_gzip(std::string_view accept_encoding) {
  bool by_wildcard = false;
  for (const Choice& choice : parse_choices(accept_encoding)) {
    if (choice.name == "gzip") return choice.quality() > 0;
    if (choice.name == "*") by_wildcard = choice.quality() > 0;
  }
  return by_wildcard;
}

Nanos patience_for(std::string_view scrape_timeout, Nanos usual) {
  const double seconds = parse_number<double>(scrape_timeout).value_or(0) / 2;  // The rest is for encoding and sending.
  return seconds > 0 && seconds < to_seconds(usual) ? Nanos(static_cast<std::int64_t>(seconds * 1e9)) : usual;
}

bool is_authorized(std::string_view authorization, std::string_view token) {
  if (token.empty()) return true;
  const Pair parts = absl::StrSplit(to_absl(authorization), absl::MaxSplits(' ', 1));
  const absl::string_view credentials = absl::StripAsciiWhitespace(parts.second);
  if (absl::EqualsIgnoreCase(parts.first, "bearer")) return same_secret(to_std(credentials), token);
  std::string user_and_password;
  return absl::EqualsIgnoreCase(parts.first, "basic") && absl::Base64Unescape(credentials, &user_and_password) &&
         same_secret(std::string_view(user_and_password).substr(user_and_password.find(':') + 1), token);
}

Query parse_query(std::string_view query) {
  Query parameters;
  for (const absl::string_view element : absl::StrSplit(to_absl(query), '&', absl::SkipEmpty())) {
    const Pair pair = absl::StrSplit(element, absl::MaxSplits('=', 1));
    const std::string name = url_decoded(pair.first);
    // A discovered target's parameters come from label names, which cannot hold brackets.
    parameters.emplace(name == "collect" ? "collect[]" : name, url_decoded(pair.second));
  }
  return parameters;
}

absl::StatusOr<Selection> select_series(const Snapshot& snapshot, const Query& query) {
  constexpr std::string_view kCollect = "collect[]";
  constexpr std::string_view kParameters[] = {"pid", "process", kCollect};
  Selection selection(snapshot);
  if (query.contains(kCollect)) selection.groups.reset();
  for (const auto& [name, value] : query) {
    if (std::ranges::count(kParameters, name) == 0) return unknown("parameter", name, kParameters);
    if (name != kCollect) continue;
    const auto* const group = std::ranges::find(kGroupNames, value);
    if (group == std::end(kGroupNames)) return unknown(kCollect, value, kGroupNames);
    selection.groups.set(group - std::begin(kGroupNames));
  }
  if (absl::Status status = filter(snapshot, query, "pid", &SeriesSet::pid, selection); !status.ok()) return status;
  if (absl::Status status = filter(snapshot, query, "process", &SeriesSet::process, selection); !status.ok())
    return status;
  return selection;
}

}  // namespace gcmeter
