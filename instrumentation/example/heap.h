// Objects, and the memory that they are bumped out of.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

namespace example {

struct Object {
  Object* forwarded;  // Its copy, during a collection.
  std::uint32_t bytes, age;
  Object *left, *right;
  std::uint64_t value;
};

// A private piece of a space, which one thread fills without any synchronisation.
struct Buffer {
  std::byte *top = nullptr, *end = nullptr;

  [[nodiscard]] std::size_t left() const { return end - top; }
  std::byte* take(std::size_t bytes) { return left() < bytes ? nullptr : (top += bytes) - bytes; }
};

inline constexpr std::size_t kBufferBytes = 32 << 10;
inline constexpr std::size_t kLargeObjectBytes = 2 << 10;  // From here on, an object is not worth a buffer's waste.

class Semispace {
 public:
  explicit Semispace(std::size_t bytes) : memory_(new std::byte[bytes]), capacity_(bytes) {}

  // Null if it is full.
  std::byte* take(std::size_t bytes) {
    std::size_t used = used_.load();
    while (used + bytes <= capacity_) {
      if (used_.compare_exchange_weak(used, used + bytes)) return memory_.get() + used;
    }
    return nullptr;
  }
  void clear() { used_ = 0; }

  [[nodiscard]] std::size_t used() const { return used_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] bool holds(const void* address) const {
    return address >= memory_.get() && address < memory_.get() + used_;
  }

 private:
  std::unique_ptr<std::byte[]> memory_;
  std::size_t capacity_;
  std::atomic<std::size_t> used_ = 0;
};

}  // namespace example
