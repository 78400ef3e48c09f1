// The encodings of a flight recording, read from a file that is not trusted.
#pragma once

#include <absl/status/status.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>

namespace gcmeter::hotspot::jfr {

// Reads values from bytes that have kPadding readable bytes after them. A read past the end, or of something
// impossible, makes ok() false for good and reads no further.
class ByteReader {
 public:
  static constexpr std::size_t kShortBytes = 32, kPadding = kShortBytes + 8;

  ByteReader() = default;
  ByteReader(const std::uint8_t* begin, std::size_t size) : next_(begin), end_(begin + size) {}

  [[nodiscard]] bool ok() const { return ok_; }
  [[nodiscard]] std::size_t left() const { return end_ - next_; }
  void fail() {
    ok_ = false;
    next_ = end_;
  }

  void skip(std::uint64_t count) { count <= left() ? void(next_ += count) : fail(); }
  // The next `count` bytes, or as many as there are.
  [[nodiscard]] ByteReader first(std::size_t count) const { return {next_, std::min(count, left())}; }

  std::uint8_t byte() {
    const std::uint8_t value = *next_;
    skip(1);
    return ok_ ? value : 0;
  }

  // Seven bits to a byte, lowest first, while the top bit is set. A ninth byte has all eight.
  [[gnu::always_inline]] std::uint64_t integer() {
    if (*next_ < 0x80) return byte();
    const std::size_t length = integer_length();
    const std::uint64_t value =
        integer_at(0, std::min<std::size_t>(length, 8)) | (length > 8 ? std::uint64_t{next_[8]} << 56 : 0);
    skip(length);
    return ok_ ? value : 0;
  }
  [[gnu::always_inline]] void skip_integer() { skip(integer_length()); }

  // A bit for each of the next kShortBytes that ends an integer; 0 if one of them has nine bytes. Finding them all at
  // once spares each field of an event the wait for the length of the one before.
  [[nodiscard]] std::uint32_t integer_ends() const {
    std::uint32_t ends = 0;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kShortBytes; i += 8) ends |= ((~word(i) & kTopBits) * 0x0002040810204081 >> 56) << i;
    std::uint32_t unbroken = ~ends & ~ends >> 1;
    unbroken &= unbroken >> 2;
    return (unbroken & unbroken >> 4) == 0 ? ends : 0;
  }
  // Requires a place among the next kShortBytes, and a length from 1 to 8.
  [[nodiscard]] std::uint64_t integer_at(std::size_t place, std::size_t length) const {
    std::uint64_t bits = word(place) & ~kTopBits >> (64 - 8 * length);
    bits = (bits & 0x007f007f007f007f) | (bits & 0x7f007f007f007f00) >> 1;
    bits = (bits & 0x00003fff00003fff) | (bits & 0x3fff00003fff0000) >> 2;
    return (bits & 0x000000000fffffff) | (bits & 0x0fffffff00000000) >> 4;
  }

  // A count of things that each take a byte or more, so that no loop outlasts the input.
  std::uint64_t count() {
    const std::uint64_t value = integer();
    if (value > left()) fail();
    return ok_ ? value : 0;
  }

  // Keeps the start of a string in `text`, if that is not null. Names are ASCII; other characters become '?'.
  void string(std::string* text);

 private:
  static_assert(std::endian::native == std::endian::little);
  static constexpr std::uint64_t kTopBits = 0x8080808080808080;

  [[nodiscard]] std::size_t integer_length() const { return std::countr_zero(~word(0) & kTopBits) / 8 + 1; }
  [[nodiscard]] std::uint64_t word(std::size_t place) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, next_ + place, sizeof bits);
    return bits;
  }

  static constexpr std::uint8_t kNothing[kPadding] = {};
  const std::uint8_t* next_ = kNothing;
  const std::uint8_t* end_ = kNothing;
  bool ok_ = true;
};

// A part of a file, in memory. It never maps the file, whose owner could truncate it.
class FileWindow {
 public:
  explicit FileWindow(std::size_t read_ahead) : read_ahead_(read_ahead) {}

  // The bytes from `offset` on: at least `wanted`, unless the file or `end` comes first. Lasts until the next call.
  ByteReader at(int fd, std::uint64_t offset, std::size_t wanted, std::uint64_t end);
  void forget() { size_ = 0; }

  // Why a read came up short, if it was not the end of the file.
  [[nodiscard]] const absl::Status& status() const { return status_; }

 private:
  std::size_t read_ahead_;
  std::unique_ptr<std::uint8_t[]> buffer_;
  std::size_t capacity_ = 0, size_ = 0;
  std::uint64_t offset_ = 0;
  absl::Status status_;
};

}  // namespace gcmeter::hotspot::jfr
