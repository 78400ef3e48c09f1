#include "collectors/hotspot/live/work_directory.h"

#include <fmt/core.h>
#include <sys/file.h>
#include <sys/statvfs.h>

#include "collectors/hotspot/live/instrumentation.h"
#include "collectors/hotspot/live/log_files.h"

namespace gcmeter::hotspot {

absl::Status WorkDirectory::ensure(int tmp, const ProcessStatus& jvm) {
  name_ = work_directory_name(jvm.own_pid);
  if (directory_ && file_info(tmp, name_).same_file(file_info(directory_.get()))) return absl::OkStatus();
  locks_.clear();
  directory_ = {};
  if (::mkdirat(tmp, name_.c_str(), 0700) != 0 && errno != EEXIST) {
    return absl::FailedPreconditionError(errno_status("cannot write to the JVM's /tmp").message());
  }
  UniqueFd directory(::openat(tmp, name_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  const FileInfo info = file_info(directory.get());
  if (!directory || info.owner != jvm.user || (info.mode & (S_IWGRP | S_IWOTH)) != 0) {
    return absl::FailedPreconditionError(fmt::format("/tmp/{} is not the JVM's own", name_));
  }
  ::flock(directory.get(), LOCK_SH | LOCK_NB);  // systemd-tmpfiles leaves a locked directory alone.
  directory_ = std::move(directory);
  return absl::OkStatus();
}

absl::StatusOr<bool> WorkDirectory::lock(const std::string& name) {
  if (holds(name)) return true;
  UniqueFd file(
      ::openat(directory_.get(), name.c_str(), O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600));
  if (!file) return absl::FailedPreconditionError(errno_status("cannot write to the JVM's /tmp").message());
  if (::flock(file.get(), LOCK_EX | LOCK_NB) != 0 || file_info(file.get()).deleted) return false;
  locks_[name] = std::move(file);
  return true;
}

bool WorkDirectory::has_log() const { return S_ISREG(file_info(directory_.get(), std::string(kLogName)).mode); }

// A JVM that cannot write its log complains on the application's output.
bool WorkDirectory::has_room_for_log() const {
  constexpr std::uint64_t kRoom = 32 << 20;
  struct statvfs space {};
  return ::fstatvfs(directory_.get(), &space) != 0 || space.f_blocks == 0 || space.f_bavail * space.f_frsize >= kRoom;
}

void WorkDirectory::remove_log() const {
  constexpr int kMostEntries = 64;
  int entries = 0;
  list_directory(directory_.get(), ".", [&](const char* name) {
    if (log_stem(name) == kLogName) ::unlinkat(directory_.get(), name, 0);
    return ++entries < kMostEntries;
  }).IgnoreError();
}

void WorkDirectory::leave(int tmp) {
  if (!directory_) return;
  for (const auto& [name, file] : locks_) ::unlinkat(directory_.get(), name.c_str(), 0);
  locks_.clear();
  ::unlinkat(tmp, name_.c_str(), AT_REMOVEDIR);
}

}  // namespace gcmeter::hotspot
