#include "collectors/base/mailbox.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>

namespace gcmeter {

absl::StatusOr<std::shared_ptr<Mailbox>> Mailbox::create() {
  UniqueFd poller(::epoll_create1(EPOLL_CLOEXEC)), bell(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  // Edge-triggered, so the bell need never be read.
  epoll_event event{.events = EPOLLIN | EPOLLET, .data = {.u64 = 0}};
  if (!poller || !bell || ::epoll_ctl(poller.get(), EPOLL_CTL_ADD, bell.get(), &event) != 0) {
    return errno_status("cannot start the collector");
  }
  return std::shared_ptr<Mailbox>(new Mailbox(std::move(poller), std::move(bell)));
}

void Mailbox::post(std::function<void()> job, bool wake) {
  {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
  }
  if (wake) ::eventfd_write(bell_.get(), 1);
}

void Mailbox::watch(int descriptor, std::uint64_t id) {
  epoll_event event{.events = EPOLLIN | EPOLLONESHOT, .data = {.u64 = id}};
  ::epoll_ctl(poller_.get(), EPOLL_CTL_ADD, descriptor, &event);
}

void Mailbox::run(Nanos timeout, absl::FunctionRef<void(std::uint64_t)> readable) {
  epoll_event events[64];
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(std::max(timeout, Nanos{})).count();
  const int count = ::epoll_wait(poller_.get(), events, std::size(events), static_cast<int>(milliseconds));
  for (int i = 0; i < count; ++i) {
    if (events[i].data.u64 != 0) readable(events[i].data.u64);
  }
  std::vector<std::function<void()>> jobs;
  {
    const std::lock_guard lock(mutex_);
    jobs.swap(jobs_);
  }
  for (const auto& job : jobs) job();
}

}  // namespace gcmeter
