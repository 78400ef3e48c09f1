// Reads the numbers of a log line. A JVM may write a comma for the decimal point, and never groups digits.
#pragma once

#include <cstring>
#include <optional>
#include <string_view>

#include "collectors/hotspot/figure_recorder.h"

namespace gcmeter::hotspot {

inline constexpr Nanos kLongestEvent = std::chrono::days(30);

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_decimal_point(char c) { return c == '.' || c == ','; }

constexpr std::string_view without_trailing_blanks(std::string_view text) {
  while (!text.empty() && static_cast<unsigned char>(text.back()) <= ' ') text.remove_suffix(1);
  return text;
}

// Moves forward through a text. A read that fails gives 0 and makes ok() false for good, so a whole line can be read
// before one check. Numbers may have blanks before them.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : next_(text.empty() ? "" : text.data()), end_(next_ + text.size()) {}

  [[nodiscard]] bool ok() const { return next_ != nullptr; }
  [[nodiscard]] bool done() const { return next_ == end_; }
  [[nodiscard]] char peek() const { return done() ? '\0' : *next_; }
  [[nodiscard]] std::string_view rest() const { return {next_, static_cast<std::size_t>(end_ - next_)}; }

  [[gnu::always_inline]] bool skip(std::string_view word) {
    if (rest().size() < word.size() || std::memcmp(next_, word.data(), word.size()) != 0) return false;
    next_ += word.size();
    return true;
  }
  [[gnu::always_inline]] Scanner& expect(std::string_view word) {
    require(skip(word));
    return *this;
  }
  Scanner& past(std::string_view word) {
    const std::size_t place = rest().find(word);
    if (require(place != std::string_view::npos)) next_ += place + word.size();
    return *this;
  }
  Scanner& blanks() {
    while (skip("    ")) continue;
    while (next_ != end_ && *next_ == ' ') ++next_;
    return *this;
  }
  // Skips the words before the next number.
  Scanner& words() {
    while (next_ != end_ && !is_digit(*next_)) ++next_;
    return *this;
  }
  std::string_view until(char end) {
    const std::string_view text = rest().substr(0, rest().find(end));
    next_ += text.size();
    return text;
  }

  [[gnu::always_inline]] std::uint64_t integer() {
    while (next_ != end_ && *next_ == ' ') ++next_;
    const char* const first = next_;
    std::uint64_t value = 0;
    for (; next_ != end_ && is_digit(*next_); ++next_) value = value * 10 + (*next_ - '0');
    return require(next_ != first && next_ - first <= 19) ? value : 0;
  }

  // A decimal number of `unit`s, up to `limit`.
  [[gnu::always_inline]] Nanos time(Nanos unit, Nanos limit = kLongestEvent) {
    const std::uint64_t whole = integer();
    const std::int64_t fraction = billionths();
    if (!require(whole < static_cast<std::uint64_t>(limit / unit))) return {};
    return static_cast<std::int64_t>(whole) * unit + Nanos(fraction / (std::chrono::seconds(1) / unit));
  }
  [[gnu::always_inline]] Nanos seconds() { return time(std::chrono::seconds(1)); }
  [[gnu::always_inline]] Nanos milliseconds() { return time(std::chrono::milliseconds(1)); }
  [[gnu::always_inline]] Nanos nanoseconds() { return time(Nanos(1)); }

  // "12K", "0.0B", "96 MB".
  [[gnu::always_inline]] std::uint64_t size() {
    constexpr std::uint64_t kLargest = std::uint64_t{1} << 56;
    const std::uint64_t whole = integer();
    const std::int64_t fraction = billionths();
    skip(" ");
    const int shift = unit_shift(peek());
    if (!require(shift >= 0 && whole < kLargest >> shift)) return 0;
    ++next_;
    if (fraction == 0) return whole << shift;
    return (whole << shift) + static_cast<std::uint64_t>(static_cast<double>(fraction) / 1e9 * (1ULL << shift));
  }

  // "6M->2M(34M)", "8704K(9792K)->1088K(9792K)", "96M(100%)->50M(52%)".
  [[gnu::always_inline]] HeapChange heap_change() {
    HeapChange change;
    change.before = size();
    if (skip("(")) {
      while (next_ != end_ && *next_ != ')') ++next_;
      expect(")");
    }
    change.after = expect("->").size();
    if (!skip("(")) return change;
    if (Scanner share = *this; share.integer(), share.skip("%)")) {
      *this = share;
    } else {
      change.capacity = size();
      expect(")");
    }
    return change;
  }

 private:
  bool require(bool condition) {
    if (!condition) [[unlikely]]
      next_ = end_ = nullptr;
    return condition;
  }

  static constexpr int unit_shift(char unit) {
    return unit == 'M' ? 20 : unit == 'K' ? 10 : unit == 'B' ? 0 : unit == 'G' ? 30 : unit == 'T' ? 40 : -1;
  }

  [[gnu::always_inline]] std::int64_t billionths() {
    static constexpr std::int64_t kScale[] = {0, 100'000'000, 10'000'000, 1'000'000, 100'000, 10'000, 1000, 100, 10, 1};
    if (end_ - next_ < 2 || !is_decimal_point(*next_) || !is_digit(next_[1])) return 0;
    std::int64_t value = 0;
    int digits = 0;
    for (++next_; next_ != end_ && is_digit(*next_); ++next_) {
      if (digits == 9) continue;
      value = value * 10 + (*next_ - '0');
      ++digits;
    }
    return value * kScale[digits];
  }

  // Both null after a failure. Two words are passed in registers; a third would not be.
  const char* next_;
  const char* end_;
};

// Takes the decimal number off the end of `text`. Empty if there is none.
constexpr std::string_view take_trailing_number(std::string_view& text) {
  std::size_t begin = text.size();
  while (begin > 0 && is_digit(text[begin - 1])) --begin;
  if (begin < text.size() && begin > 1 && is_decimal_point(text[begin - 1]) && is_digit(text[begin - 2])) {
    for (--begin; begin > 0 && is_digit(text[begin - 1]);) --begin;
  }
  const std::string_view number = text.substr(begin);
  text.remove_suffix(number.size());
  return number;
}

// Takes a number and `suffix` off the end of `text`, with the blanks before them, or leaves it alone.
[[gnu::always_inline]] inline std::optional<Nanos> take_duration(std::string_view& text, std::string_view suffix,
                                                                 Nanos unit) {
  if (!text.ends_with(suffix)) return std::nullopt;
  std::string_view before = text.substr(0, text.size() - suffix.size());
  Scanner number(take_trailing_number(before));
  const Nanos duration = number.time(unit);
  if (!number.ok() || (!before.empty() && before.back() != ' ')) return std::nullopt;
  text = without_trailing_blanks(before);
  return duration;
}

}  // namespace gcmeter::hotspot
