#include "collectors/hotspot/log/log_gaps.h"

#include <algorithm>

namespace gcmeter::hotspot {

std::vector<Gap> log_gaps(const LogFacts& facts, const ProcessModel& model) {
  std::vector<Gap> gaps;
  if (facts.gc_lines == 0) return gaps;
  const auto lacks = [&](Metric metric) {
    return std::ranges::none_of(model.table().family(metric), &Series::present);
  };
  const auto add = [&](const char* what, const char* why, std::string_view selection, std::string_view old_flag) {
    const std::string fix = facts.unified ? "add " + std::string(selection) + " to the JVM's -Xlog option"
                                          : "start the JVM with " + std::string(old_flag);
    gaps.push_back({what, why, (facts.unified ? selection : old_flag).empty() ? "" : fix});
  };
  const bool zgc = is_zgc(facts.collector), shenandoah = is_shenandoah(facts.collector);
  const bool has_collected = !lacks(Metric::kHeapAtPhaseAge) || !lacks(Metric::kCollections) || facts.pauses > 0;

  if (!facts.stamps && (has_collected || facts.covers.safepoints)) {
    add("MMU and the timeline", "the log has no time stamps", "the decorator uptime", "-XX:+PrintGCTimeStamps");
  }
  if (!facts.covers.pauses && (has_collected || facts.covers.safepoints)) {
    add("pauses", zgc ? "ZGC logs its pauses under gc+phases" : "the log has no line for a pause",
        zgc ? "gc+phases" : "gc", "-XX:+PrintGC");
  }
  if (!has_collected) return gaps;  // Until then, nothing shows what else is selected.
  if (!facts.covers.safepoints) {
    add("safepoints, and MMU with basis=\"all\"", "the log has no safepoint lines", "safepoint",
        "-XX:+PrintGCApplicationStoppedTime");
  }
  if (!facts.covers.stalls && (zgc || shenandoah)) {
    add("stalls, and MMU with basis=\"all\"",
        zgc ? "ZGC logs its stalls under gc" : "Shenandoah logs how it paces allocation under gc+stats",
        zgc ? "gc" : "gc+stats", "");
  }
  if (zgc ? lacks(Metric::kMarkStripes) : !shenandoah && lacks(Metric::kCpuTime)) {
    add(zgc ? "the heap at each phase, marking and relocation" : "generations, sub-phases and GC CPU time",
        "the log has only a summary of each collection", "gc*", "-XX:+PrintGCDetails");
  }
  if (lacks(Metric::kTlabThreads)) add("TLABs", "the log has no TLAB totals", "gc+tlab=debug", "-XX:+PrintTLAB");
  if (facts.collector == Collector::kG1 && facts.unified && lacks(Metric::kWorkerCards)) {
    add("workers' times and scanned cards", "G1 logs them at debug level", "gc+phases=debug", "");
  }
  if (!zgc && !shenandoah && lacks(Metric::kReferences)) {
    add("references", "the log has no counts of references", "gc+phases+ref=debug", "-XX:+PrintReferenceGC");
  }
  return gaps;
}

}  // namespace gcmeter::hotspot
