#include "collectors/hotspot/live/java_command.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <vector>

#include "collectors/base/text.h"

namespace gcmeter::hotspot {
namespace {

// The launcher's options whose value is the next word.
constexpr std::string_view kOptionsWithValue[] = {"-cp",
                                                  "-classpath",
                                                  "--class-path",
                                                  "-p",
                                                  "--module-path",
                                                  "--upgrade-module-path",
                                                  "--add-reads",
                                                  "--add-exports",
                                                  "--add-modules",
                                                  "--add-opens",
                                                  "--source",
                                                  "--enable-native-access",
                                                  "-d",
                                                  "--patch-module",
                                                  "--limit-modules",
                                                  "--describe-module"};

}  // namespace

std::string program_name(std::string_view command_line) {
  // Without its NUL the last word may have been cut, or the process has rewritten its arguments as one.
  const std::string_view whole_words = command_line.substr(0, command_line.rfind('\0') + 1);
  const std::vector<absl::string_view> words = absl::StrSplit(to_absl(whole_words), '\0');
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string_view word = to_std(words[i]);
    if (word.starts_with('@')) break;  // The file may name the program, and what follows would be its arguments.
    if (word.starts_with("--module=")) return std::string(base_name(word.substr(word.find('=') + 1)));
    // After -jar or -m too, the first word that is no option is the program.
    if (!word.starts_with('-')) return std::string(base_name(word));
    if (std::ranges::count(kOptionsWithValue, word) > 0) ++i;
  }
  return "";
}

bool asks_for_gc_log(std::string_view options) {
  constexpr std::string_view kMarks[] = {"-Xlog:", "-verbose:gc", "-verbosegc", "-XX:+PrintGC"};
  return std::ranges::any_of(kMarks, [&](std::string_view mark) { return options.find(mark) != options.npos; });
}

}  // namespace gcmeter::hotspot
