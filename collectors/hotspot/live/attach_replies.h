// What a JVM answers on its attach socket. All of it is untrusted.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

namespace gcmeter::hotspot {

inline constexpr std::size_t kMaxReplyBytes = 1 << 20;

// The text after a status line of 0. Many commands that fail give that status too.
absl::StatusOr<std::string> reply_text(std::string_view reply);

// The first line that says anything, fit for a message.
std::string reply_summary(std::string_view text);

// From VM.version; zero if it does not say.
int release_in_reply(std::string_view text);

// From VM.log list.
bool lists_log(std::string_view text, std::string_view path);

// From JFR.start.
std::optional<std::uint64_t> started_recording(std::string_view text);

// From JFR.check: at most a few.
std::vector<std::uint64_t> recordings_named(std::string_view text, std::string_view name);

}  // namespace gcmeter::hotspot
