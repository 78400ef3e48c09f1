#pragma once

#include <absl/strings/string_view.h>

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "collectors/base/time.h"

namespace gcmeter {

// Debian builds abseil with a string_view of its own.
inline absl::string_view to_absl(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view to_std(absl::string_view text) { return {text.data(), text.size()}; }

inline constexpr std::size_t kMaxLabelBytes = 128;

// Valid UTF-8 of at most `limit` bytes with no control character. Other text is hex-escaped, so that names stay apart.
std::string printable(std::string_view bytes, std::size_t limit = kMaxLabelBytes);

// Printable text as it stands between double quotes, in a label or a log line.
std::string escaped(std::string_view text);

// "G1 Evacuation Pause" gives "g1_evacuation_pause", "CleanClassLoaderData" "clean_class_loader_data".
std::string snake_case(std::string_view words);

std::string_view base_name(std::string_view path);

// "2ms", "10s", "1m30s": the spelling of flags and of the `window` label.
std::string duration_text(Nanos duration);

// The whole of `text` as a number.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// The rest of the first line that starts with `key`, without blanks around it: the form of most files under /proc.
std::optional<std::string_view> keyed_line(std::string_view text, std::string_view key);

}  // namespace gcmeter
