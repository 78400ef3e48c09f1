#include "collectors/model/blocking.h"

#include <fmt/core.h>

#include "collectors/base/text.h"

namespace gcmeter {
namespace {

std::optional<double> utilization(const std::optional<WorstWindow>& worst) {
  if (!worst) return std::nullopt;
  return worst->utilization();
}

}  // namespace

Blocking::Blocking(SeriesTable& table, const ModelOptions& options) : table_(table), horizon_(options.horizon) {
  std::vector<Nanos> lengths;
  lengths.reserve(kMmuWindows.size());
  for (const MmuWindow& window : kMmuWindows) lengths.push_back(window.length);

  for (const std::string_view basis : kBasisNames) {
    BasisState& state = bases_.emplace_back(BasisState{.tracker = MmuTracker(lengths, options.objectives, horizon_)});
    for (std::size_t i = 0; i < kMmuWindows.size(); ++i) {
      if (!kMmuWindows[i].exported) continue;
      const std::string window = duration_text(kMmuWindows[i].length);
      state.recent[i] = &table.get(Metric::kMmu, {window, basis});
      state.lifetime[i] = &table.get(Metric::kMmuLifetime, {window, basis});
    }
    for (const MmuObjective& objective : options.objectives) {
      state.violations.push_back(&table.get(
          Metric::kMmuViolation, {duration_text(objective.window), fmt::format("{}", objective.utilization), basis}));
    }
  }
}

void Blocking::cover(Basis basis, Nanos since) {
  if (std::exchange(state(basis).covered, true)) return;
  state(basis).tracker.settle(since);  // What came before a gap belongs to the earlier observation.
  state(basis).tracker.observe_from(since);
  table_.get(Metric::kPausesEstimated).show();
}

void Blocking::add(Basis basis, Interval blocked) {
  if (basis == Basis::kPauses) {
    longest_pause_.add(blocked.end, blocked.length());
    if (covered(basis)) state(basis).tracker.add(blocked);
  }
  if (covered(Basis::kAll)) state(Basis::kAll).tracker.add(blocked);
  ++unsettled_;
}

void Blocking::estimate(Basis basis, Interval range, Nanos total, std::uint64_t count) {
  if (basis == Basis::kPauses) {
    if (count > 0) longest_pause_.add(range.end, total / count);  // The longest was at least the mean.
    if (covered(basis)) state(basis).tracker.add_estimate(range, total);
  }
  if (covered(Basis::kAll)) state(Basis::kAll).tracker.add_estimate(range, total);
  table_.get(Metric::kPausesEstimated).add(static_cast<double>(count));
  ++unsettled_;
}

void Blocking::set_open(Basis basis, std::optional<Interval> open) {
  state(basis).open = open;
  open_pause_known_ |= basis == Basis::kPauses;
}

void Blocking::forget_open() {
  for (BasisState& basis : bases_) basis.open.reset();
  open_pause_known_ = false;
}

void Blocking::settle(Nanos now, bool final) {
  std::optional<Interval> open;
  for (BasisState& basis : bases_) {
    if (basis.open && (!open || basis.open->begin < open->begin)) open = basis.open;
    if (!basis.covered) continue;
    basis.tracker.set_open(open);
    basis.tracker.settle(now, final);
  }
  longest_pause_.forget_before(now - horizon_);
  unsettled_ = 0;
}

void Blocking::finish(Nanos now) {
  for (const Basis basis : kBases) {
    if (const auto open = std::exchange(state(basis).open, std::nullopt)) add(basis, {std::min(open->begin, now), now});
  }
  settle(now, true);
}

void Blocking::publish(Nanos now) {
  settle(now, false);
  for (const BasisState& basis : bases_) {
    for (std::size_t i = 0; i < kMmuWindows.size(); ++i) {
      if (!kMmuWindows[i].exported) continue;
      basis.recent[i]->set(basis.covered ? utilization(basis.tracker.recent(i)) : std::nullopt);
      basis.lifetime[i]->set(basis.covered ? utilization(basis.tracker.lifetime(i)) : std::nullopt);
    }
    for (std::size_t i = 0; i < basis.violations.size(); ++i) {
      basis.violations[i]->set(basis.covered ? std::optional(basis.tracker.violation(i)) : std::nullopt);
    }
  }

  const std::optional<Interval> open = open_pause();
  const Nanos in_progress = open ? std::max(now - open->begin, Nanos{}) : Nanos{};
  table_.get(Metric::kPauseInProgress).set(open_pause_known_ ? std::optional(in_progress) : std::nullopt);
  const auto longest = longest_pause_.since(now - horizon_);
  const Nanos pause_max = std::max(in_progress, longest ? longest->value : Nanos{});
  table_.get(Metric::kPauseMax).set(covered(Basis::kPauses) ? std::optional(pause_max) : std::nullopt);
}

}  // namespace gcmeter
