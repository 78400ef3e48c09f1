#include "tests/fuzz/hotspot_formats/log_checks.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  gcmeter::testing::check_log("", {reinterpret_cast<const char*>(data), size});
  return 0;
}
