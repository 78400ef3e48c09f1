#include "collectors/model/history.h"

#include <algorithm>

namespace gcmeter {
namespace {

using std::chrono::floor;
using std::chrono::seconds;

constexpr std::array<std::int64_t, 3> kStepsInWindow = {10, 60, 60};
constexpr std::array<std::size_t, 3> kStepsKept = {16, 64, 64};  // A few more, so that old ones go several at a time.

std::array<std::int64_t, 3> step_numbers(Nanos at) {
  return {floor<seconds>(at).count(), floor<std::chrono::duration<std::int64_t, std::deca>>(at).count(),
          floor<std::chrono::duration<std::int64_t, std::ratio<600>>>(at).count()};
}

}  // namespace

void History::start_second(Nanos at) {
  file(in_second_, second_.begin);
  in_second_ = {};
  second_ = {floor<seconds>(at), floor<seconds>(at) + seconds(1)};
}

void History::file(const Tally& values, Nanos at) {
  if (values.count == 0) return;
  const auto numbers = step_numbers(at);
  for (std::size_t window = 0; window < steps_.size(); ++window) {
    std::vector<Step>& steps = steps_[window];
    const std::int64_t number = numbers[window];
    if (!steps.empty() && number == steps.back().number) {
      steps.back().values.merge(values);
      continue;
    }
    const std::int64_t expired =
        std::max(number, steps.empty() ? number : steps.back().number) - kStepsInWindow[window];
    if (steps.size() == kStepsKept[window]) {
      steps.erase(steps.begin(), std::ranges::upper_bound(steps, expired, {}, &Step::number));
    }
    if (steps.empty() || number > steps.back().number) {
      steps.push_back({number, values});
    } else if (number > expired) {
      auto step = std::ranges::lower_bound(steps, number, {}, &Step::number);
      if (step->number != number) step = steps.insert(step, {number, {}});
      step->values.merge(values);
    }
  }
}

Tally History::last(std::size_t window, Nanos now) const {
  const std::int64_t expired = step_numbers(now)[window] - kStepsInWindow[window];
  Tally total;
  for (const Step& step : steps_[window]) {
    if (step.number > expired) total.merge(step.values);
  }
  if (step_numbers(second_.begin)[window] > expired) total.merge(in_second_);
  return total;
}

std::size_t History::memory_bytes() const {
  std::size_t bytes = sizeof *this;
  for (const auto& steps : steps_) bytes += steps.capacity() * sizeof(Step);
  return bytes;
}

}  // namespace gcmeter
