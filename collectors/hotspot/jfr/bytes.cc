#include "collectors/hotspot/jfr/bytes.h"

#include "collectors/base/file.h"

namespace gcmeter::hotspot::jfr {

void ByteReader::string(std::string* text) {
  enum Encoding { kNull, kEmpty, kInPool, kUtf8, kCharacters, kLatin1 };
  constexpr std::size_t kKept = 256;
  if (text != nullptr) text->clear();
  const int encoding = byte();
  if (encoding == kInPool) return skip_integer();  // Only Java code writes these, and no event that is read here.
  if (encoding > kLatin1) return fail();
  if (encoding < kUtf8) return;
  const std::uint64_t length = count();
  if (encoding != kCharacters) {
    if (text != nullptr) text->assign(reinterpret_cast<const char*>(next_), std::min(length, kKept));
    return skip(length);
  }
  for (std::uint64_t i = 0; i < length; ++i) {
    const std::uint64_t character = integer();
    if (text != nullptr && i < kKept) text->push_back(character < 0x80 ? static_cast<char>(character) : '?');
  }
}

ByteReader FileWindow::at(int fd, std::uint64_t offset, std::size_t wanted, std::uint64_t end) {
  if (offset >= end) return {};
  wanted = std::min<std::uint64_t>(wanted, end - offset);
  if (offset < offset_ || offset + wanted > offset_ + size_) {
    const std::size_t length = std::min<std::uint64_t>(std::max(wanted, read_ahead_), end - offset);
    if (length > capacity_) buffer_ = std::make_unique<std::uint8_t[]>((capacity_ = length) + ByteReader::kPadding);
    offset_ = offset;
    for (size_ = 0; size_ < length;) {
      const ssize_t got = TEMP_FAILURE_RETRY(::pread(fd, &buffer_[size_], length - size_, offset + size_));
      if (got < 0) status_ = errno_status("cannot read the flight recording");
      if (got <= 0) break;
      size_ += got;
    }
  }
  return {&buffer_[offset - offset_], static_cast<std::size_t>(std::min(offset_ + size_, end) - offset)};
}

}  // namespace gcmeter::hotspot::jfr
