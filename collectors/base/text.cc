#include "collectors/base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/time/time.h>
#include <utf8.h>

#include <algorithm>

namespace gcmeter {

std::string printable(std::string_view bytes, std::size_t limit) {
  const bool clean = utf8::is_valid(bytes.begin(), bytes.end()) && std::ranges::none_of(bytes, absl::ascii_iscntrl);
  std::string text = clean ? std::string(bytes.substr(0, limit)) : absl::CHexEscape(to_absl(bytes.substr(0, limit)));
  text.resize(std::min(text.size(), limit));
  text.erase(utf8::find_invalid(text.begin(), text.end()), text.end());  // The cut may have split a character.
  return text;
}

std::string escaped(std::string_view text) {
  return absl::StrReplaceAll(to_absl(text), {{"\\", "\\\\"}, {"\"", "\\\""}});
}

std::string snake_case(std::string_view words) {
  std::string result;
  bool word_ended = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const char letter = words[i];
    if (!absl::ascii_isalnum(letter)) {
      word_ended = true;
      continue;
    }
    if (i > 0 && absl::ascii_isupper(letter)) {
      const bool starts_lower_word = i + 1 < words.size() && absl::ascii_islower(words[i + 1]);
      const bool ends_plural_acronym =  // "TLABs" is one word.
          starts_lower_word && words[i + 1] == 's' && (i + 2 == words.size() || !absl::ascii_islower(words[i + 2]));
      word_ended |= absl::ascii_islower(words[i - 1]) || (starts_lower_word && !ends_plural_acronym);
    }
    if (word_ended && !result.empty()) result += '_';
    word_ended = false;
    result += absl::ascii_tolower(letter);
  }
  return result;
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string duration_text(Nanos duration) { return absl::FormatDuration(absl::FromChrono(duration)); }

std::optional<std::string_view> keyed_line(std::string_view text, std::string_view key) {
  for (const absl::string_view line : absl::StrSplit(to_absl(text), '\n')) {
    if (to_std(line).starts_with(key)) return to_std(absl::StripAsciiWhitespace(line.substr(key.size())));
  }
  return std::nullopt;
}

}  // namespace gcmeter
