// A segment as a small file: its size in bytes, then each word that is not zero after its index. All are 64-bit and
// little-endian. The stored fixture and the fuzzer's inputs have this form.
#pragma once

#include <sys/mman.h>

#include <cstring>
#include <string>
#include <vector>

#include "collectors/base/file.h"
#include "instrumentation/shared/segment.h"

namespace gcmeter {

inline std::string image_of(const void* segment, std::size_t bytes) {
  std::vector<std::uint64_t> image = {bytes};
  for (std::size_t index = 0; index < bytes / 8; ++index) {
    if (const std::uint64_t word = static_cast<const std::uint64_t*>(segment)[index])
      image.insert(image.end(), {index, word});
  }
  return {reinterpret_cast<const char*>(image.data()), image.size() * 8};
}

inline std::uint64_t word_at(std::string_view bytes, std::size_t offset) {
  std::uint64_t word = 0;
  if (offset + 8 <= bytes.size()) std::memcpy(&word, bytes.data() + offset, 8);
  return word;
}

inline void write_word(int file, std::size_t offset, std::uint64_t word) {
  [[maybe_unused]] const ssize_t written = ::pwrite(file, &word, 8, static_cast<off_t>(offset));
}

// `pairs` is an image without its first word.
inline void write_words(int file, std::string_view pairs) {
  for (; pairs.size() >= 16; pairs.remove_prefix(16)) write_word(file, word_at(pairs, 0) * 8, word_at(pairs, 8));
}

inline UniqueFd file_from_image(std::string_view image) {
  UniqueFd file(::memfd_create("image", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (::ftruncate(file.get(), static_cast<off_t>(word_at(image, 0))) != 0) return {};
  ::fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW);
  write_words(file.get(), image.substr(std::min<std::size_t>(8, image.size())));
  return file;
}

}  // namespace gcmeter
