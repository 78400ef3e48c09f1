// What a JVM's command line says. It holds secrets, so only these two facts leave it.
#pragma once

#include <string>
#include <string_view>

namespace gcmeter::hotspot {

// The main class, or the jar's base name, in the NUL-separated words of a `java` command. Empty if that is not certain.
std::string program_name(std::string_view command_line);

// Whether any of these options turns GC logging on.
bool asks_for_gc_log(std::string_view options);

}  // namespace gcmeter::hotspot
