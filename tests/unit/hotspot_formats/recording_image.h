// Writes small flight recordings, with layouts that no JDK has, so that only a reader of metadata gets them right.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

namespace gcmeter::testing {

inline std::string varint(std::uint64_t value) {
  std::string bytes;
  for (int i = 0; i < 8 && value >= 0x80; ++i, value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

inline std::string varints(std::initializer_list<std::uint64_t> values) {
  std::string bytes;
  for (const std::uint64_t value : values) bytes += varint(value);
  return bytes;
}

inline std::string utf8(const std::string& text) { return varints({3, text.size()}) + text; }

class ChunkImage {
 public:
  static constexpr std::uint64_t kTicksPerSecond = 2'000'000'000, kStartTicks = 1000;
  enum TypeId : std::uint64_t {
    kLong = 20,
    kString,
    kDouble,
    kPageType,
    kNode,
    kRefill = 30,
    kOutside,
    kPage = 300,
    kOther
  };

  struct Field {
    std::string name;
    std::uint64_t type = kLong;
    std::string attribute;  // "constantPool" or "dimension".
  };

  explicit ChunkImage(std::uint64_t start_seconds = 1'700'000'000) : start_seconds_(start_seconds) {
    declare(kLong, "long");
    declare(kString, "java.lang.String");
    declare(kDouble, "double");
    declare(kPageType, "jdk.types.ZPageTypeType", {{"type", kString}});
    declare(kNode, "Node", {{"next", kNode}});
    declare(kRefill, "jdk.ObjectAllocationInNewTLAB", {{"startTime"}, {"allocationSize"}, {"tlabSize"}, {"later"}});
    declare(kOutside, "jdk.ObjectAllocationOutsideTLAB",
            {{"startTime"}, {"note", kString}, {"weights", kDouble, "dimension"}, {"allocationSize"}});
    declare(kPage, "jdk.ZPageAllocation",
            {{"nonBlocking"}, {"size"}, {"type", kPageType, "constantPool"}, {"duration"}, {"startTime"}});
  }

  void declare(std::uint64_t id, const std::string& name, const std::vector<Field>& fields = {}) {
    ++types_;
    declarations_ +=
        varints({index("class"), 2, index("name"), index(name), index("id"), index(std::to_string(id)), fields.size()});
    for (const Field& field : fields) {
      declarations_ += varints({index("field"), field.attribute.empty() ? 2U : 3U, index("name"), index(field.name),
                                index("class"), index(std::to_string(field.type))});
      if (!field.attribute.empty()) {
        declarations_ += varints({index(field.attribute), index(field.attribute == "dimension" ? "1" : "true")});
      }
      declarations_ += varint(0);
    }
  }

  // Returns its offset.
  std::size_t event(std::uint64_t type, const std::string& fields) {
    const std::size_t offset = kHeaderBytes + body_.size();
    const std::string rest = varint(type) + fields;
    std::size_t size = rest.size() + 1;
    while (varint(size).size() + rest.size() != size) ++size;
    body_ += varint(size) + rest;
    return offset;
  }

  static std::uint64_t ticks(std::uint64_t milliseconds) { return kStartTicks + milliseconds * kTicksPerSecond / 1000; }
  std::size_t refill(std::uint64_t milliseconds, std::uint64_t bytes) {
    return event(kRefill, varints({ticks(milliseconds), 24, bytes, 0}));
  }
  void page_types() {
    event(1, varints({0, 0, 0, 0, 1, kPageType, 2, 7}) + utf8("Small") + varint(9) + utf8("Medium"));
  }

  // Describes the types, as the JVM does when it flushes.
  void flush() {
    const std::string root = varints({index("root"), 0, 1, index("metadata"), 0, types_});
    std::string table = varints({0, 0, 0, strings_.size()});
    for (const std::string& text : strings_) table += utf8(text);
    metadata_offset_ = event(0, table + root + declarations_);
  }

  // `state` is 0 for a finished chunk, and 255 while the header is being written.
  [[nodiscard]] std::string bytes(std::uint64_t duration_milliseconds, int state = 0) const {
    std::string header("FLR\0\0\2\0\1", 8);
    for (const std::uint64_t value :
         {kHeaderBytes + body_.size(), std::uint64_t{0}, metadata_offset_, start_seconds_ * 1'000'000'000,
          duration_milliseconds * 1'000'000, kStartTicks, kTicksPerSecond}) {
      for (int shift = 56; shift >= 0; shift -= 8) header += static_cast<char>(value >> shift);
    }
    return header + std::string{static_cast<char>(state), 0, 0, 1} + body_;
  }

 private:
  static constexpr std::uint64_t kHeaderBytes = 68;

  std::uint64_t index(const std::string& text) {
    const std::uint64_t place = std::ranges::find(strings_, text) - strings_.begin();
    if (place == strings_.size()) strings_.push_back(text);
    return place;
  }

  std::uint64_t start_seconds_, types_ = 0, metadata_offset_ = 0;
  std::vector<std::string> strings_;
  std::string declarations_, body_;
};

}  // namespace gcmeter::testing
