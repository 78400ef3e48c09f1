#include "tests/fuzz/hotspot_formats/log_checks.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // The banner settles the format.
  gcmeter::testing::check_log("OpenJDK 64-Bit Server VM (25) for linux JRE (1.8.0)\n",
                              {reinterpret_cast<const char*>(data), size});
  return 0;
}
