#include "collectors/hotspot/jfr/allocations.h"

#include "collectors/base/file.h"
#include "collectors/hotspot/jfr/allocation_events.h"

namespace gcmeter::hotspot {
namespace {

constexpr Nanos kStep{RateWindow::kPeriodNs};
constexpr std::size_t kMaxSteps = 100'000;
constexpr std::int64_t kLateSteps = 20;
constexpr std::uint8_t kHeaderBeingWritten = 255;

std::int64_t step_of(Nanos at) { return at / kStep - (at % kStep < Nanos{} ? 1 : 0); }

}  // namespace

struct ChunkFollower::State {
  jfr::ChunkReader chunk{jfr::kAllocationSpecs};
  jfr::ChunkHeader header;
  bool finished = false;
};

ChunkFollower::ChunkFollower() : state_(std::make_unique<State>()) { state_->chunk.start(0, 0); }
ChunkFollower::~ChunkFollower() = default;
ChunkFollower::ChunkFollower(ChunkFollower&&) noexcept = default;
ChunkFollower& ChunkFollower::operator=(ChunkFollower&&) noexcept = default;

absl::Status ChunkFollower::fetch(int fd, AllocationBatch& batch) {
  State& state = *state_;
  if (state.finished) return absl::OkStatus();
  const auto give_up = [&](const absl::Status& status) {
    state.finished = true;
    return status;
  };

  if (!has_backlog()) {
    // The JVM marks the header while it rewrites it, so two readings that agree and have no mark are whole.
    const auto bytes = read_start(fd, jfr::ChunkHeader::kBytes);
    if (!bytes.ok()) return bytes.status();
    if (bytes->size() < jfr::ChunkHeader::kBytes || static_cast<std::uint8_t>((*bytes)[64]) == kHeaderBeingWritten ||
        bytes != read_start(fd, jfr::ChunkHeader::kBytes)) {
      return absl::OkStatus();
    }
    const auto header = jfr::ChunkHeader::parse(*bytes, 0);
    if (!header.ok()) return give_up(header.status());
    if (!header->has_been_flushed()) return absl::OkStatus();
    state.header = *header;
    if (const absl::Status loaded = state.chunk.load(fd, *header); !loaded.ok()) return give_up(loaded);
  }

  const absl::Status read = state.chunk.read(fd, kBytesPerFetch, [&](const jfr::RawEvent& event) {
    batch.requests.push_back(jfr::allocation_of(event, state.chunk));
  });
  if (!read.ok()) return give_up(read);
  if (state.chunk.at_end()) {
    batch.complete_until = state.header.end();
    state.finished = state.header.finished();
  }
  return absl::OkStatus();
}

bool ChunkFollower::has_backlog() const { return !state_->finished && !state_->chunk.at_end(); }
bool ChunkFollower::finished() const { return state_->finished; }

void AllocationRecorder::declare(Collector collector) {
  using enum RequestType;
  for (const RequestType type : {kTlab, kShared}) size_series(type).show();
  if (collector == Collector::kG1 || collector == Collector::kParallel) {
    for (const RequestType type : {kGclab, kSharedGc}) size_series(type).show();
  }
  if (is_zgc(collector)) {
    for (const RequestType type : {kPageSmall, kPageMedium, kPageLarge, kPageSmallGc}) {
      size_series(type).show();
      latency_series(type).show();
    }
  }
  total_series().show();
}

Series& AllocationRecorder::look_up(Series*& series, Metric metric, RequestType type) {
  return *(series = &model_.series(metric, {kRequestTypeNames[static_cast<std::size_t>(type)]}));
}

Series& AllocationRecorder::total_series() {
  if (total_ == nullptr) {
    total_ = &model_.series(Metric::kAllocatedBytes);
    sampled_total_ = static_cast<std::uint64_t>(std::min(total_->value(), 0x1p62));
  }
  return *total_;
}

void AllocationRecorder::apply(const AllocationBatch& batch, Nanos unix_origin) {
  const auto on_model_clock = [&](Nanos at) { return std::clamp(at - unix_origin, -kTimeLimit, kTimeLimit); };
  for (const Allocation& request : batch.requests) add(request, on_model_clock(request.unix_time));
  if (batch.complete_until) complete_until(on_model_clock(*batch.complete_until));
}

void AllocationRecorder::enter_step(Nanos at) {
  if (steps_.size() >= kMaxSteps) complete_until((steps_.begin()->first + 1) * kStep);
  const std::int64_t step = step_of(at);
  current_step_ = {step * kStep, (step + 1) * kStep};
  // What just missed its step goes in the next. Anything later would make a false peak, and is in the total only.
  const bool too_late = next_step_ && step < *next_step_ - kLateSteps;
  current_bytes_ = too_late ? &unsampled_ : &steps_[std::max(step, next_step_.value_or(step))];
}

void AllocationRecorder::complete_until(Nanos at) {
  if (!next_step_ && steps_.empty()) return;
  current_step_ = {};
  if (!next_step_) {
    next_step_ = steps_.begin()->first;
    model_.sample_allocated(sampled_total_, *next_step_ * kStep);
  }
  for (const std::int64_t end = step_of(at); *next_step_ < end;) {
    const std::int64_t busy = steps_.empty() ? end : std::min(steps_.begin()->first, end);
    if (busy == *next_step_) {
      sampled_total_ += steps_.begin()->second;
      steps_.erase(steps_.begin());
    }
    // Of a long idle stretch, only the last second can still show.
    next_step_ = std::max(*next_step_ + 1, busy - RateWindow::kSamples);
    model_.sample_allocated(sampled_total_, *next_step_ * kStep);
  }
}

}  // namespace gcmeter::hotspot
