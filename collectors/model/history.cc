#include "collectors/model/history.h"

#include <algorithm>

namespace gcmeter {
namespace {

using std::chrono::floor;
using std::chrono::seconds;

constexpr std::array<std::int64_t, 3> kStepSeconds = {1, 10, 600};
constexpr std::array<std::int64_t, 3> kStepsInWindow = {10, 60, 60};

std::int64_t step_number(std::size_t window, Nanos at) {
  const std::int64_t second = floor<seconds>(at).count();
  return second / kStepSeconds[window] - (second % kStepSeconds[window] < 0 ? 1 : 0);
}

}  // namespace

void History::start_second(Nanos at) {
  file(in_second_, second_.begin);
  in_second_ = {};
  second_ = {floor<seconds>(at), floor<seconds>(at) + seconds(1)};
}

void History::file(const Tally& values, Nanos at) {
  if (values.count == 0) return;
  for (std::size_t window = 0; window < steps_.size(); ++window) {
    std::vector<Step>& steps = steps_[window];
    const std::int64_t number = step_number(window, at);
    if (steps.empty() || number > steps.back().number) {
      const auto kept = std::ranges::upper_bound(steps, number - kStepsInWindow[window], {}, &Step::number);
      steps.erase(steps.begin(), kept);
      steps.push_back({number, values});
    } else if (number == steps.back().number) {
      steps.back().values.merge(values);
    } else if (number > steps.back().number - kStepsInWindow[window]) {
      auto step = std::ranges::lower_bound(steps, number, {}, &Step::number);
      if (step->number != number) step = steps.insert(step, {number, {}});
      step->values.merge(values);
    }
  }
}

Tally History::last(std::size_t window, Nanos now) const {
  const std::int64_t expired = step_number(window, now) - kStepsInWindow[window];
  Tally total;
  for (const Step& step : steps_[window]) {
    if (step.number > expired) total.merge(step.values);
  }
  if (step_number(window, second_.begin) > expired) total.merge(in_second_);
  return total;
}

std::size_t History::memory_bytes() const {
  std::size_t bytes = sizeof *this;
  for (const auto& steps : steps_) bytes += steps.capacity() * sizeof(Step);
  return bytes;
}

}  // namespace gcmeter
