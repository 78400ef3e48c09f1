#include "collectors/collector.h"

#include <fmt/core.h>
#include <malloc.h>

#include <atomic>
#include <future>
#include <thread>

#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mailbox.h"
#include "collectors/base/signals.h"
#include "collectors/base/text.h"
#include "collectors/base/worker_pool.h"
#include "collectors/watched_process.h"

namespace gcmeter {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kTickPeriod = 100ms;
constexpr int kTicksInSecond = 10;
constexpr Nanos kReleaseTimeout = 10s;  // A saturated JVM can take seconds to answer.

std::optional<double> resident_bytes(const UniqueFd& statm) {
  const std::string text = read_start(statm.get(), 128).value_or("");
  const std::size_t start = text.find(' ') + 1;
  const auto pages = parse_number<double>(std::string_view(text).substr(start, text.find(' ', start) - start));
  if (!pages) return std::nullopt;
  return *pages * static_cast<double>(::sysconf(_SC_PAGESIZE));
}

}  // namespace

class Collector::Loop {
 public:
  // What requests that are answered together share.
  struct Round {
    Nanos began{};
    std::shared_ptr<const Snapshot> snapshot;
  };

  Loop(CollectorOptions options, std::shared_ptr<Mailbox> mailbox)
      : model_options_(std::move(options.model)),
        scan_period_(options.discovery.period),
        max_processes_(options.discovery.max_processes),
        discovery_(std::make_shared<Discovery>(std::move(options.discovery))),
        mailbox_(std::move(mailbox)) {
    own_.get(Metric::kBuildInfo, {GCMETER_VERSION}).set(1);
    own_.get(Metric::kSnapshotDuration).show();
    const SignalsBlocked blocked;
    thread_ = std::thread([this] { run(); });
  }

  ~Loop() {
    release_sources();
    mailbox_->post([this] { ending_ = true; });
    thread_.join();
  }

  void release_sources() {
    mailbox_->post([this] {
      if (std::exchange(stopping_, true)) return;
      release_deadline_ = monotonic_now() + kReleaseTimeout;
      for (const auto& [id, process] : processes_) process->release();
    });
    std::shared_future(released_).wait();
  }

  // Runs `answer` on the collector thread, once the sources have caught up or `patience` is out.
  template <typename Answer>
  auto ask(Nanos patience, Answer answer) {
    auto task = std::make_shared<std::packaged_task<std::invoke_result_t<Answer, Round&>(Round&)>>(answer);
    auto result = task->get_future();
    const Nanos deadline = monotonic_now() + patience;
    mailbox_->post([=, this] {
      new_requests_.push_back({deadline, patience, [task](Round& round) { (*task)(round); }});
    });
    return result.get();
  }

  std::shared_ptr<const Snapshot> snapshot(Round& round);
  Inspection inspect(const Round& round, const std::optional<std::string>& only, bool with_timelines);
  [[nodiscard]] const std::shared_future<void>& first_scan() const { return first_scan_; }

 private:
  struct Request {
    Nanos deadline, patience;
    std::function<void(Round&)> answer;
    Nanos began{};
  };

  void run();
  void wait(Nanos until);
  void dispatch(std::function<void()> work, std::function<void()> done);
  void start_scan(Nanos now);
  void take(Scan scan);
  void drop_exited(Nanos now);
  void serve_requests();
  void publish_own_metrics();

  const ModelOptions model_options_;
  const Nanos scan_period_;
  const std::size_t max_processes_;
  std::shared_ptr<Discovery> discovery_;
  std::shared_ptr<Mailbox> mailbox_;
  WorkerPool workers_;
  std::size_t jobs_out_ = 0;
  std::shared_ptr<std::atomic<std::size_t>> jobs_submitted_ = std::make_shared<std::atomic<std::size_t>>(0);

  std::map<std::uint64_t, std::shared_ptr<WatchedProcess>> processes_;
  std::vector<Unwatched> unwatched_;
  SeriesTable own_{"", ""};
  std::uint64_t merged_in_dropped_ = 0;
  UniqueFd statm_{::open("/proc/self/statm", O_RDONLY | O_CLOEXEC)};

  std::vector<Request> requests_, new_requests_;
  bool scanning_ = false, scanned_ = false, stopping_ = false, ending_ = false;
  std::optional<Nanos> release_deadline_;
  std::promise<void> released_promise_;
  std::shared_future<void> released_ = released_promise_.get_future().share();
  std::promise<void> first_scan_done_;
  std::shared_future<void> first_scan_ = first_scan_done_.get_future().share();
  std::thread thread_;
};

void Collector::Loop::run() {
  Nanos next_tick = monotonic_now(), next_scan = next_tick;
  for (std::uint64_t ticks = 0; !ending_;) {
    if (const Nanos now = monotonic_now(); now >= next_tick) {
      next_tick = std::max(next_tick + kTickPeriod, now + kTickPeriod / 2);
      const bool whole_second = ticks++ % kTicksInSecond == 0;
      for (const auto& [id, process] : processes_) process->poll({now, whole_second ? Tick::kSamplers : Tick::kEvents});
      if (whole_second) drop_exited(now);
      if (now + kTickPeriod / 2 >= next_scan && !scanning_ && !stopping_) {
        next_scan = now + scan_period_;
        start_scan(now);
      }
    }
    if (release_deadline_ && (jobs_out_ == 0 || monotonic_now() >= *release_deadline_)) {
      release_deadline_.reset();
      released_promise_.set_value();
    }
    serve_requests();
    Nanos until = next_tick;
    for (const Request& request : requests_) until = std::min(until, request.deadline);
    wait(until);
  }
}

void Collector::Loop::wait(Nanos until) {
  // A job that ends while another is stuck does not wake this thread, so look in on them.
  workers_.tend();
  const Nanos limit = jobs_out_ > 0 ? Nanos(10ms) : kTickPeriod;
  mailbox_->run(std::min(until - monotonic_now(), limit), [this](std::uint64_t id) {
    const auto exited = processes_.find(id);
    if (exited != processes_.end() && !stopping_) exited->second->exit(monotonic_now());
  });
}

void Collector::Loop::dispatch(std::function<void()> work, std::function<void()> done) {
  ++jobs_out_;
  const std::size_t ticket = ++*jobs_submitted_;
  workers_.submit([this, work = std::move(work), done = std::move(done), ticket, submitted = jobs_submitted_,
                   mailbox = std::weak_ptr(mailbox_)]() mutable {
    work();
    const auto alive = mailbox.lock();
    if (alive == nullptr) return;
    // Only the last job of a batch wakes the collector.
    alive->post(
        [this, done = std::move(done)] {
          --jobs_out_;
          done();
        },
        ticket == *submitted);
  });
}

void Collector::Loop::start_scan(Nanos now) {
  scanning_ = true;
  auto scan = std::make_shared<Scan>();
  dispatch([scan, discovery = discovery_, now] { *scan = discovery->scan(now); },
           [this, scan, now] {
             scanning_ = false;
             own_.get(Metric::kDiscoveryDuration).observe(monotonic_now() - now, std::nullopt);
             if (!stopping_) take(std::move(*scan));
             if (!std::exchange(scanned_, true)) first_scan_done_.set_value();
           });
}

void Collector::Loop::take(Scan scan) {
  const Nanos now = monotonic_now();
  for (const std::uint64_t id : scan.gone) {
    if (const auto gone = processes_.find(id); gone != processes_.end()) gone->second->exit(now);
  }
  for (Found& found : scan.found) {
    const std::uint64_t id = found.id;
    if (found.exit_signal) mailbox_->watch(found.exit_signal.get(), id);
    const auto process =
        std::make_shared<WatchedProcess>(std::move(found), model_options_, std::bind_front(&Loop::dispatch, this));
    // After an exec or a reused pid, two sets of series would have the same labels.
    std::erase_if(processes_, [&](const auto& entry) {
      WatchedProcess& old = *entry.second;
      if (old.pid() != process->pid() || old.name() != process->name()) return false;
      old.exit(now);
      merged_in_dropped_ += old.series_merged();
      return true;
    });
    log_message(LogLevel::kDebug, fmt::format("watching {} (pid {})", process->name(), process->pid()));
    processes_[id] = process;
    process->poll({now, Tick::kEverything});
  }
  unwatched_ = std::move(scan.unwatched);
}

// Short-lived processes could otherwise pile up without limit within one horizon.
void Collector::Loop::drop_exited(Nanos now) {
  std::size_t exited =
      std::ranges::count_if(processes_, [](const auto& entry) { return entry.second->exited_at().has_value(); });
  const std::size_t dropped = std::erase_if(processes_, [&](const auto& entry) {
    const std::optional<Nanos> at = entry.second->exited_at();
    if (!at || (now - *at < model_options_.horizon && exited <= max_processes_)) return false;
    --exited;
    merged_in_dropped_ += entry.second->series_merged();
    return true;
  });
  if (dropped > 0) ::malloc_trim(0);  // Or resident memory would stay at its highest ever.
}

// New requests start a reading, so each sees all that was recorded before it was made.
void Collector::Loop::serve_requests() {
  if (!new_requests_.empty()) {
    const Nanos began = monotonic_now();
    for (const auto& [id, process] : processes_) process->poll({began, Tick::kEverything});
    for (Request& request : std::exchange(new_requests_, {})) requests_.emplace_back(std::move(request)).began = began;
  }
  Round round;
  const Nanos now = monotonic_now();
  std::erase_if(requests_, [&](const Request& request) {
    const auto awaited = [&](const auto& entry) { return entry.second->awaits(request.began, now - request.patience); };
    if (now < request.deadline && std::ranges::any_of(processes_, awaited)) return false;
    if (round.began != request.began) round = {request.began, nullptr};
    request.answer(round);
    return true;
  });
}

void Collector::Loop::publish_own_metrics() {
  std::size_t exited = 0;
  std::uint64_t merged = merged_in_dropped_;
  for (const auto& [id, process] : processes_) {
    exited += process->exited_at() ? 1 : 0;
    merged += process->series_merged();
  }
  const auto denied = std::ranges::count_if(unwatched_, &Unwatched::denied);
  own_.get(Metric::kProcesses, {"watched"}).set(processes_.size() - exited);
  own_.get(Metric::kProcesses, {"exited"}).set(exited);
  own_.get(Metric::kProcesses, {"denied"}).set(denied);
  own_.get(Metric::kProcesses, {"over_limit"}).set(unwatched_.size() - denied);
  own_.get(Metric::kSeriesMerged).raise_to(merged);
  own_.get(Metric::kOwnMemory).set(resident_bytes(statm_));
  if (const auto cpu = read_clock(CLOCK_PROCESS_CPUTIME_ID)) own_.get(Metric::kOwnCpuTime).raise_to(*cpu);
}

std::shared_ptr<const Snapshot> Collector::Loop::snapshot(Round& round) {
  if (round.snapshot != nullptr) return round.snapshot;
  auto snapshot = std::make_shared<Snapshot>();
  snapshot->sets.reserve(processes_.size() + 1);
  for (const auto& [id, process] : processes_) snapshot->sets.push_back(process->model_as_of(round.began).snapshot());
  publish_own_metrics();
  own_.get(Metric::kSnapshotDuration).observe(monotonic_now() - round.began, std::nullopt);
  snapshot->sets.push_back(own_.snapshot());
  return round.snapshot = std::move(snapshot);
}

Inspection Collector::Loop::inspect(const Round& round, const std::optional<std::string>& only, bool with_timelines) {
  Inspection inspection{.unwatched = unwatched_};
  for (const auto& [id, process] : processes_) {
    if (only && *only != (process->pid().empty() ? process->name() : process->pid())) continue;
    inspection.processes.push_back(process->model_as_of(round.began).detail(with_timelines));
  }
  return inspection;
}

absl::StatusOr<std::unique_ptr<Collector>> Collector::start(CollectorOptions options) {
  auto mailbox = Mailbox::create();
  if (!mailbox.ok()) return mailbox.status();
  try {
    return std::unique_ptr<Collector>(new Collector(std::make_unique<Loop>(std::move(options), *std::move(mailbox))));
  } catch (const std::system_error& error) {
    return absl::ResourceExhaustedError(fmt::format("cannot start the collector: {}", error.what()));
  }
}

Collector::Collector(std::unique_ptr<Loop> loop) : loop_(std::move(loop)) {}
Collector::~Collector() = default;

void Collector::release_sources() { loop_->release_sources(); }
void Collector::wait_until_ready() const { std::shared_future(loop_->first_scan()).wait(); }

std::shared_ptr<const Snapshot> Collector::snapshot(Nanos patience) {
  return loop_->ask(patience, [this](Loop::Round& round) { return loop_->snapshot(round); });
}

Inspection Collector::inspect(const std::optional<std::string>& only, bool with_timelines, Nanos patience) {
  return loop_->ask(patience, [&](Loop::Round& round) { return loop_->inspect(round, only, with_timelines); });
}

}  // namespace gcmeter
