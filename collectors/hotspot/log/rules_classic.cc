// Serial, Parallel and CMS; also a log whose collector is not known yet.
#include "collectors/hotspot/log/grammar.h"

namespace gcmeter::hotspot {
namespace {

template <std::optional<HeapChange> PauseFigures::*kGeneration>
bool generation(LogState& state, Scanner rest) {
  if (!is_digit(rest.peek())) return true;  // "CMS: " starts other sentences too.
  const HeapChange change = rest.heap_change();
  if (rest.ok()) state.generational.figures.*kGeneration = change;
  return rest.ok();
}

// The old generation over a whole cycle of CMS.
bool swept(LogState& state, Scanner rest) {
  const HeapChange change = rest.heap_change();
  if (rest.ok()) state.figures.heap(Generation::kOld, change, state.now());
  return rest.ok();
}

bool promotion_failed(LogState& state, Scanner) { return state.generational.figures.failed = true; }

constexpr Rule kRules[] = {
    {"Pause ", read_generational_pause},
    {"Concurrent ", read_generational_concurrent},
    {"Using ", read_workers},
    {"DefNew: ", generation<&PauseFigures::young>},
    {"PSYoungGen: ", generation<&PauseFigures::young>},
    {"ParNew: ", generation<&PauseFigures::young>},
    {"Tenured: ", generation<&PauseFigures::old>},
    {"ParOldGen: ", generation<&PauseFigures::old>},
    {"PSOldGen: ", generation<&PauseFigures::old>},
    {"CMS: ", generation<&PauseFigures::old>},
    {"Old: ", swept},
    {"Promotion failed", promotion_failed, Scope::kAnywhere},
    {"Concurrent mode ", ignore},
};

constexpr Signature kSignatures[] = {
    {"DefNew: ", Collector::kSerial},
    {"Tenured: ", Collector::kSerial},
    {"Safepoint \"Serial", Collector::kSerial},
    {"PSYoungGen: ", Collector::kParallel},
    {"ParOldGen: ", Collector::kParallel},
    {"Pause Full (Ergonomics)", Collector::kParallel},
    {"Safepoint \"Parallel", Collector::kParallel},
    {"Entering safepoint region: Parallel", Collector::kParallel},
    {"ParNew: ", Collector::kCms},
    {"Concurrent Abortable Preclean", Collector::kCms},
    {"Concurrent Sweep", Collector::kCms},
    {"Entering safepoint region: CMS", Collector::kCms},
};

}  // namespace

constinit const Family kClassicFamily{kRules, kSignatures, read_subphase};

}  // namespace gcmeter::hotspot
