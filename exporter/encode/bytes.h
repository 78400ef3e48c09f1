#pragma once

#include <memory>
#include <string_view>

namespace gcmeter {

// A reply's bytes. Unlike a string's, they are not zeroed first: for a scrape, that would take as long as writing them.
class Bytes {
 public:
  explicit Bytes(std::size_t room);
  explicit Bytes(std::string_view text) : Bytes(text.size()) { text.copy(data(), size_); }

  [[nodiscard]] char* data() { return data_.get(); }
  [[nodiscard]] std::string_view view() const { return {data_.get(), size_}; }
  void shorten_to(std::size_t size) { size_ = size; }

 private:
  std::unique_ptr<char[]> data_;
  std::size_t size_;
};

}  // namespace gcmeter
