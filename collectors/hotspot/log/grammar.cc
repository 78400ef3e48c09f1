#include "collectors/hotspot/log/grammar.h"

#include <algorithm>

namespace gcmeter::hotspot {
namespace {

// Requires two bytes.
std::uint8_t start_hash(std::string_view text) { return static_cast<std::uint8_t>(text[0] * 37 + text[1]); }

}  // namespace

Grammar::Grammar(const Family& family) : family_(family) {
  for (const std::span<const Rule> table : {family.rules, kCommonRules}) {
    for (const Rule& rule : table) rules_[start_hash(rule.prefix)].push_back(rule);
  }
  for (std::vector<Rule>& rules : rules_) {
    std::ranges::stable_sort(rules, std::greater<>(), [](const Rule& rule) { return rule.prefix.size(); });
  }
}

const Grammar& Grammar::of(Collector collector) {
  static const std::array kGrammars = {Grammar(kClassicFamily), Grammar(kG1Family), Grammar(kZgcFamily),
                                       Grammar(kShenandoahFamily)};
  return kGrammars[collector == Collector::kG1 ? 1 : is_zgc(collector) ? 2 : is_shenandoah(collector) ? 3 : 0];
}

Collector Grammar::signed_by(std::string_view message) {
  for (const Family* family : {&kClassicFamily, &kG1Family, &kZgcFamily, &kShenandoahFamily}) {
    for (const Signature& signature : family->signatures) {
      if (message.starts_with(signature.prefix[0]) && message.starts_with(signature.prefix)) return signature.collector;
    }
  }
  return Collector::kUnknown;
}

const Rule* Grammar::find(std::string_view message, bool in_collection) const {
  if (message.size() < 2) return nullptr;
  for (const Rule& rule : rules_[start_hash(message)]) {
    const std::size_t length = rule.prefix.size();
    // The last byte tells most rules apart without a call.
    if (message.size() < length || message[length - 1] != rule.prefix.back()) continue;
    if (message.starts_with(rule.prefix) && (in_collection || rule.scope != Scope::kCollection)) return &rule;
  }
  return nullptr;
}

bool Grammar::read(LogState& state, const Rule* rule) const {
  const Line& line = state.line;
  if (rule == nullptr) {
    if (family_.read_other(state)) return true;
    // The tag "gc" alone marks the lines that matter most. The other tags have much that no statistic needs.
    if (line.gc_id && line.has_tags("gc") && !line.has_level("debug") && !line.has_level("trace")) {
      state.count_unparsed();
    }
    return false;
  }
  if (rule->read(state, Scanner(line.message.substr(rule->prefix.size())))) return true;
  if ((line.gc_id || !line.decorations.empty()) && rule->scope != Scope::kStartup && !line.has_level("debug") &&
      !line.has_level("trace")) {
    state.count_unparsed();
  }
  return false;
}

}  // namespace gcmeter::hotspot
