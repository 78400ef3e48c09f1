// What has to be sampled from time to time: spaces with callbacks, and the allocation rate that is read back.
#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <ctime>

#include "instrumentation/src/library.h"

namespace gcmeter::library {
namespace {

pthread_mutex_t poll_mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t poller_mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_t poller;
sem_t poller_stop;
bool poller_running = false;

// Reading a hole would commit it, so a lane is left alone until it is seen in memory. It may be swapped out later.
bool lane_is_used(std::size_t lane, const char* histogram) {
  bool& used = private_state->lane_used[lane];
  if (used) return true;
  const std::size_t page = sysconf(_SC_PAGESIZE);
  const std::size_t lead = reinterpret_cast<std::size_t>(histogram) % page;
  unsigned char resident[kHistogramBytes / 4096 + 2] = {};
  if (mincore(const_cast<char*>(histogram - lead), lead + kHistogramBytes, resident) != 0) return used = true;
  for (const unsigned char state : resident) used |= (state & 1) != 0;
  return used;
}

Word allocated_bytes(const Segment& segment, Word statistics) {
  if ((load_acquire(segment.header.stats_given) >> GCMETER_STAT_ALLOCATED_BYTES & 1) != 0) {
    return load(segment.header.stats[GCMETER_STAT_ALLOCATED_BYTES]);
  }
  Word total = 0;
  for (Word id = 1; id <= statistics; ++id) {
    const Definition& type = segment.statistics[id].definition;
    if (type.kind != Kind::kAllocType || type.variant != GCMETER_BY_MUTATOR) continue;
    for (std::size_t lane = 0; lane < 2 * segment.header.cpus; ++lane) {
      const char* const histogram = gcmeter_hot_.slots + type.slots + lane * kLaneBytes;
      if (!lane_is_used(lane, histogram)) continue;
      for (std::size_t sum = kSum; sum < GCMETER_MAX_WORD_; sum += 2)
        total += load(reinterpret_cast<const Word*>(histogram)[sum]);
    }
  }
  return total;
}

void poll(const Segment& segment) {
  const Word statistics = load_acquire(segment.header.statistics);
  for (std::uint16_t id = 1; id <= statistics; ++id) {
    const auto& [sample, context] = private_state->spaces[id];
    if (sample != nullptr) gcmeter_space_set({0, id, 0, 0, GCMETER_OK}, sample(context));
  }
  RateWindow& rate = private_state->allocation_rate;
  const Word total = allocated_bytes(segment, statistics);
  if (rate.observe(total, static_cast<std::int64_t>(gcmeter_now_ns()))) {
    publish_record<MeanAndDeviation>(private_state->allocation_estimate,
                                     [&](MeanAndDeviation& estimate) { estimate = rate.get(); });
  }
}

void* run_poller(void*) {
  const timespec period{0, RateWindow::kPeriodNs};
  while (sem_trywait(&poller_stop) != 0) {
    gcmeter_poll();
    nanosleep(&period, nullptr);
  }
  return nullptr;
}

}  // namespace

// Whichever thread held these is not in the child.
void forget_poller_after_fork() {
  pthread_mutex_init(&poll_mutex, nullptr);
  pthread_mutex_init(&poller_mutex, nullptr);
  poller_running = false;
}

}  // namespace gcmeter::library

using namespace gcmeter::library;

void gcmeter_space_sample_with(gcmeter_space space, gcmeter_space_sampler sample, void* context) {
  if (find_statistic(space.id_, Kind::kSpace) == nullptr) return;
  const Lock lock(poll_mutex);
  private_state->spaces[space.id_] = {sample, context};
}

void gcmeter_poll() {
  const Segment* const segment = live_segment();
  if (segment == nullptr || pthread_mutex_trylock(&poll_mutex) != 0) return;
  poll(*segment);
  pthread_mutex_unlock(&poll_mutex);
}

gcmeter_status gcmeter_poller_start() {
  const Lock lock(poller_mutex);
  if (poller_running) return GCMETER_OK;
  sem_init(&poller_stop, 0, 0);
  // The thread inherits this mask, and so never takes a signal that the host meant for its own threads.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  poller_running = pthread_create(&poller, nullptr, run_poller, nullptr) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return poller_running ? GCMETER_OK : GCMETER_NO_RESOURCES;
}

void gcmeter_poller_stop() {
  const Lock lock(poller_mutex);
  if (!poller_running) return;
  sem_post(&poller_stop);
  pthread_join(poller, nullptr);
  poller_running = false;
}

gcmeter_estimate gcmeter_read_alloc_rate() {
  gcmeter::MeanAndDeviation rate;
  if (live_segment() == nullptr || read_record(private_state->allocation_estimate, rate) == 0) return {};
  return {true, rate.mean, rate.deviation};
}
