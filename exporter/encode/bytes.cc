#include "exporter/encode/bytes.h"

#include <sys/mman.h>

namespace gcmeter {

Bytes::Bytes(std::size_t room) : data_(std::make_unique_for_overwrite<char[]>(room)), size_(room) {
  // A buffer this large comes fresh from the kernel, and a fault for each small page would take longer than filling it.
  constexpr std::size_t kHugePage = 2 << 20, kLeastRoom = 8 * kHugePage;
  void* start = data_.get();
  if (room >= kLeastRoom && std::align(kHugePage, kHugePage, start, room) != nullptr) {
    ::madvise(start, room / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
}

}  // namespace gcmeter
