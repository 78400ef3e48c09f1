#include "collectors/hotspot/vocabulary.h"

#include "collectors/base/text.h"

namespace gcmeter::hotspot {
namespace {

using enum Generation;

constexpr PhaseName kStopTheWorld[] = {kYoungPause, kFullPause};
constexpr PhaseName kCms[] = {kYoungPause, kInitialMarkPause, kRemarkPause, kFullPause};
constexpr PhaseName kG1[] = {kYoungPause, kMixedPause, kRemarkPause, kCleanupPause, kFullPause};
constexpr PhaseName kZgc[] = {{"mark_start", kAll}, {"mark_end", kAll}, {"relocate_start", kAll}};
constexpr PhaseName kZgcGenerational[] = {{"mark_start", kYoung},
                                          {"mark_end", kYoung},
                                          {"relocate_start", kYoung},
                                          {"mark_end", kOld},
                                          {"relocate_start", kOld}};
constexpr PhaseName kShenandoah[] = {{"init_mark", kAll}, {"final_mark", kAll}, {"degenerated_gc", kAll}, kFullPause};
constexpr PhaseName kShenandoahGenerational[] = {
    {"init_mark", kYoung}, {"final_mark", kYoung}, {"degenerated_gc", kYoung}, kFullPause};

}  // namespace

std::span<const PhaseName> usual_pauses(Collector collector) {
  switch (collector) {
    case Collector::kSerial:
    case Collector::kParallel:
      return kStopTheWorld;
    case Collector::kCms:
      return kCms;
    case Collector::kG1:
      return kG1;
    case Collector::kZgc:
      return kZgc;
    case Collector::kZgcGenerational:
      return kZgcGenerational;
    case Collector::kShenandoah:
      return kShenandoah;
    case Collector::kShenandoahGenerational:
      return kShenandoahGenerational;
    default:
      return {};
  }
}

std::string cause_label(std::string_view cause) {
  std::string label = snake_case(cause.substr(0, kMaxLabelBytes));
  if (label.empty() || label == "no_gc" || label == "unknown_gc_cause") return std::string(kUnknownCause);
  return label;
}

}  // namespace gcmeter::hotspot
