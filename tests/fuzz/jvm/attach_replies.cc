// What a JVM answers, and its command line.
#include "collectors/hotspot/live/attach_replies.h"

#include <cstdlib>

#include "collectors/base/text.h"
#include "collectors/hotspot/live/java_command.h"

using namespace gcmeter;
using namespace gcmeter::hotspot;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  if (program_name(input).find('\0') != std::string::npos) std::abort();  // One word at most.
  const auto text = reply_text(input);
  if (text.status().message().size() > 300) std::abort();
  if (!text.ok()) return 0;
  const std::string summary = reply_summary(*text);
  if (summary.find_first_of("\n\r\033") != std::string::npos) std::abort();
  if (release_in_reply(*text) < 0 || recordings_named(*text, "gcmeter").size() > 16) std::abort();
  started_recording(*text);
  lists_log(*text, "/tmp/gc.log");
  return 0;
}
