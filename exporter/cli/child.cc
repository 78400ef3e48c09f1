#include "exporter/cli/child.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

namespace gcmeter {

Child::Child() {
  sigfillset(&passed_on_);
  // Faults are our own, and job control has to stop us too.
  for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPIPE, SIGTSTP, SIGTTIN, SIGTTOU}) {
    sigdelset(&passed_on_, own);
  }
  ::pthread_sigmask(SIG_BLOCK, &passed_on_, &original_mask_);
  // Not sigfillset(): it leaves out the C library's own two signals, and posix_spawn() would leave those ignored.
  std::memset(&originally_default_, 0xff, sizeof originally_default_);
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action {};
    if (::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN)
      sigdelset(&originally_default_, signal);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, the exit status would be thrown away.
}

absl::Status Child::start(const std::vector<std::string>& command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigmask(&attributes, &original_mask_);
  ::posix_spawnattr_setsigdefault(&attributes, &originally_default_);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  const int error = ::posix_spawnp(&pid_, words[0], nullptr, &attributes, words.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  return absl::ErrnoToStatus(error, fmt::format("cannot run {}", command[0]));
}

int Child::wait() const {
  while (true) {
    siginfo_t info;
    const int signal = ::sigwaitinfo(&passed_on_, &info);
    if (signal == SIGCHLD) {
      // As a container's first process we inherit orphans, which someone has to reap.
      int status = 0;
      for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG)) > 0;) {
        if (ended == pid_) return status;
      }
    } else if (signal > 0) {
      // A terminal signals the whole group, so the command has it already; but a hang-up goes to the session's leader
      // alone.
      const bool has_it = info.si_code > 0 && !(signal == SIGHUP && ::getsid(0) == ::getpid());
      if (!has_it && info.si_pid != pid_) ::kill(pid_, signal);
    }
  }
}

int Child::end_like(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return WEXITSTATUS(wait_status);
  const int signal = WTERMSIG(wait_status);
  ::prctl(PR_SET_DUMPABLE, 0);  // Our core would replace the command's.
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  ::pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(signal);
  return 128 + signal;  // A container's first process cannot die of its own signal.
}

}  // namespace gcmeter
