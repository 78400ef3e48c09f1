// The encodings of a flight recording, read from a file that is not trusted.
#pragma once

#include <absl/status/status.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>

namespace gcmeter::hotspot::jfr {

// Seven bits to a byte, lowest first, while the top bit is set. A ninth byte has all eight. Checks no bound.
[[gnu::always_inline]] inline std::uint64_t read_integer(const std::uint8_t*& next) {
  std::uint64_t value = 0;
#pragma GCC unroll 8
  for (int shift = 0; shift < 56; shift += 7) {
    const std::uint64_t byte = *next++;
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
  return value | std::uint64_t{*next++} << 56;
}

// Reads values from bytes that have kPadding readable bytes after them. A read past the end, or of something
// impossible, makes ok() false for good and reads no further.
class ByteReader {
 public:
  static constexpr std::size_t kPadding = 16;

  ByteReader() = default;
  ByteReader(const std::uint8_t* begin, std::size_t size) : next_(begin), end_(begin + size) {}

  [[nodiscard]] bool ok() const { return ok_; }
  [[nodiscard]] const std::uint8_t* data() const { return next_; }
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

  std::uint64_t integer() {
    const std::uint8_t* end = next_;
    const std::uint64_t value = read_integer(end);
    skip(end - next_);
    return ok_ ? value : 0;
  }
  void skip_integer() { integer(); }

  // A count of things that each take a byte or more, so that no loop outlasts the input.
  std::uint64_t count() {
    const std::uint64_t value = integer();
    if (value > left()) fail();
    return ok_ ? value : 0;
  }

  // Keeps the start of a string in `text`, if that is not null. Names are ASCII; other characters become '?'.
  void string(std::string* text);

 private:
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
