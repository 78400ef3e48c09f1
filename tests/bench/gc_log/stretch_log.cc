// stretch_log BYTES < LOG: repeats a log with uptime stamps until it is that long, with ids and stamps that go on
// rising. Time runs 100 times slower, which turns a stress test's hundred collections a second into a service's one.
// Prints the number of repeats on standard error.
#include <fmt/format.h>

#include <cstdio>
#include <iostream>
#include <regex>
#include <string>
#include <vector>

namespace {

constexpr std::uint64_t kSlowdown = 100;

// Text, and the number that follows it.
struct Piece {
  enum Kind { kNothing, kMilliseconds, kId };
  std::string text;
  Kind kind = kNothing;
  std::uint64_t number = 0;
};

std::vector<Piece> cut(const std::string& log) {
  const std::regex number(R"((\d+)\.(\d{3})(?=s\]|: )|GC\((\d+))");
  std::vector<Piece> pieces;
  auto rest = log.begin();
  for (std::sregex_iterator match(log.begin(), log.end(), number), end; match != end; ++match) {
    const bool is_id = (*match)[3].matched;
    pieces.push_back({std::string(rest, (*match)[is_id ? 3 : 1].first), is_id ? Piece::kId : Piece::kMilliseconds,
                      std::stoull(is_id ? match->str(3) : match->str(1) + match->str(2))});
    rest = (*match)[0].second;
  }
  pieces.push_back({std::string(rest, log.end())});
  return pieces;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  // The header and the heap at exit are written once in a JVM's life.
  const std::regex first_collection(R"(GC\(|\[GC|Trigger)"), at_exit(R"(exit *\]|^Heap$)");
  std::string header, body;
  for (std::string line; std::getline(std::cin, line) && !std::regex_search(line, at_exit);) {
    (body.empty() && !std::regex_search(line, first_collection) ? header : body) += line + '\n';
  }
  const std::vector<Piece> pieces = cut(body);
  std::uint64_t period[3] = {};
  for (const Piece& piece : pieces) period[piece.kind] = std::max(period[piece.kind], piece.number + 1);

  std::fputs(header.c_str(), stdout);
  std::uint64_t repeats = 0;
  for (std::uint64_t written = header.size(); written < std::stoull(argv[1]); ++repeats) {
    fmt::memory_buffer text;
    for (const Piece& piece : pieces) {
      text.append(piece.text);
      const std::uint64_t number = piece.number + repeats * period[piece.kind];
      if (piece.kind == Piece::kId) text.append(std::to_string(number));
      if (piece.kind == Piece::kMilliseconds) {
        fmt::format_to(std::back_inserter(text), "{}.{:03}", number * kSlowdown / 1000, number * kSlowdown % 1000);
      }
    }
    if (std::fwrite(text.data(), text.size(), 1, stdout) != 1) return 1;
    written += text.size();
  }
  fmt::print(stderr, "{}\n", repeats);
}
