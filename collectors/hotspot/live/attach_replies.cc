#include "collectors/hotspot/live/attach_replies.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "collectors/base/text.h"
#include "collectors/hotspot/live/perf_counters.h"

namespace gcmeter::hotspot {
namespace {

std::optional<std::uint64_t> leading_number(std::string_view text) {
  return parse_number<std::uint64_t>(text.substr(0, text.find_first_not_of("0123456789")));
}

}  // namespace

absl::StatusOr<std::string> reply_text(std::string_view reply) {
  if (reply.empty()) return absl::PermissionDeniedError("the JVM closed the connection without a reply");
  const std::size_t line_end = reply.find('\n');
  const auto code = line_end == std::string_view::npos ? std::nullopt : parse_number<int>(reply.substr(0, line_end));
  if (!code) return absl::DataLossError("the JVM's reply has no status");
  const std::string_view text = reply.substr(line_end + 1);
  if (*code == 0) return std::string(text);
  return absl::FailedPreconditionError(fmt::format("the JVM refused with status {}: {}", *code, reply_summary(text)));
}

std::string reply_summary(std::string_view text) {
  const std::string_view words = to_std(absl::StripLeadingAsciiWhitespace(to_absl(text)));
  return printable(words.substr(0, words.find('\n')), 200);
}

int release_in_reply(std::string_view text) { return feature_release(keyed_line(text, "JDK ").value_or("")); }

bool lists_log(std::string_view text, std::string_view path) {
  return text.find(fmt::format(": file={} ", path)) != std::string_view::npos;
}

std::optional<std::uint64_t> started_recording(std::string_view text) {
  return leading_number(keyed_line(text, "Started recording ").value_or(""));
}

std::vector<std::uint64_t> recordings_named(std::string_view text, std::string_view name) {
  constexpr std::size_t kMostRecordings = 16;
  std::vector<std::uint64_t> ids;
  for (const absl::string_view line : absl::StrSplit(to_absl(text), '\n')) {
    const auto id = leading_number(keyed_line(to_std(line), "Recording ").value_or(""));
    if (id && to_std(line).starts_with(fmt::format("Recording {}: name={} ", *id, name))) ids.push_back(*id);
    if (ids.size() == kMostRecordings) break;
  }
  return ids;
}

}  // namespace gcmeter::hotspot
