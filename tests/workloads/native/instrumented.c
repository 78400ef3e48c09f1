/* A C program that records what it is told to. It reads "COMMAND NUMBER" lines, and answers each with a line. */
#define _GNU_SOURCE
#include <errno.h>
#include <gcmeter/gcmeter.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static gcmeter_alloc_type tlab;
static gcmeter_phase pause_phase;
static gcmeter_cause cause;
static gcmeter_span open_cycle, open_pause;

static long allocate(long count) {
  for (long i = 0; i < count; ++i) gcmeter_record_alloc(tlab, 1000, 500);
  return 0;
}

static long allocate_size(long bytes) {
  gcmeter_record_alloc_size(tlab, (uint64_t)bytes);
  return 0;
}

static long begin_pause(long unused) {
  open_cycle = gcmeter_cycle_begin(cause);
  open_pause = gcmeter_phase_begin(pause_phase);
  return unused;
}

static long end_pause(long unused) {
  gcmeter_phase_end(open_pause);
  gcmeter_phase_end(open_cycle);
  return unused;
}

static long pause_for(long microseconds) {
  begin_pause(0);
  usleep(microseconds);
  return end_pause(0);
}

static long pause_often(long count) {
  for (long i = 0; i < count; ++i) gcmeter_phase_end(gcmeter_phase_begin(pause_phase));
  return 0;
}

static void* record_for_ever(void* unused) {
  while (allocate(100) == 0) pause_for(0);
  return unused;
}

static long spin(long unused) {
  pthread_t thread;
  return pthread_create(&thread, NULL, record_for_ever, NULL) + unused;
}

/* Touches every page of each histogram, on one CPU. */
static long fill_histograms(long count) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  for (long i = 0; i < count; ++i) {
    char name[32];
    snprintf(name, sizeof name, "sampler_%ld", i);
    const gcmeter_sampler sampler = gcmeter_sampler_register("test", name, GCMETER_UNIT_BYTES, 0);
    for (int power = 0; power < 53; ++power) gcmeter_sample(sampler, UINT64_C(1) << power);
    if (sampler.status != GCMETER_OK) return sampler.status;
  }
  return 0;
}

static long name_with_every_byte(long unused) {
  for (int byte = 1; byte < 256; ++byte) {
    const char name[] = {'a', (char)byte, 'z', 0};
    gcmeter_counter_add(gcmeter_counter_register("bytes", name, GCMETER_UNIT_OPERATIONS, 0), 1);
  }
  return unused;
}

static long close_descriptors(long unused) { return syscall(SYS_close_range, 3, ~0U, 0) + unused; }
static long become_user(long id) { return setgid(id) || setuid(id); }

static long fork_and_reap(long count) {
  for (long i = 0; i < count; ++i) {
    const pid_t child = fork();
    if (child == 0) _exit((int)allocate(7));
    int status = -1;
    if (waitpid(child, &status, 0) != child || status != 0) return -1;
  }
  return 0;
}

static long fork_and_stay(long count) {
  const pid_t child = fork();
  if (child != 0) return child;
  allocate(count);
  for (;;) pause();
}

static long exec_again(long unused) {
  execl("/proc/self/exe", "instrumented", "after_exec", NULL);
  return unused - 1;
}

static void deny_memfd_create(void) {
  struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_memfd_create, 0, 1),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const struct sock_fprog filter = {sizeof rules / sizeof rules[0], rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)) abort();
}

static const struct {
  const char* name;
  long (*run)(long);
} kCommands[] = {{"allocate", allocate},
                 {"allocate_size", allocate_size},
                 {"begin_pause", begin_pause},
                 {"end_pause", end_pause},
                 {"pause_for", pause_for},
                 {"pause_often", pause_often},
                 {"spin", spin},
                 {"fill_histograms", fill_histograms},
                 {"name_with_every_byte", name_with_every_byte},
                 {"close_descriptors", close_descriptors},
                 {"become_user", become_user},
                 {"fork_and_reap", fork_and_reap},
                 {"fork_and_stay", fork_and_stay},
                 {"exec_again", exec_again}};

int main(int argc, char** argv) {
  if (getenv("DENY_MEMFD_CREATE")) deny_memfd_create();
  const gcmeter_options options = {.size = sizeof options, .process = argc > 1 ? argv[1] : NULL};
  const gcmeter_status status = gcmeter_init(&options);
  tlab = gcmeter_alloc_type_register("tlab", GCMETER_BY_MUTATOR);
  pause_phase = gcmeter_phase_register(GCMETER_PHASE_PAUSE, "full", NULL);
  cause = gcmeter_cause_register(gcmeter_phase_register(GCMETER_PHASE_CYCLE, "cycle", NULL), "asked");
  setvbuf(stdout, NULL, _IOLBF, 0);
  printf("%d\n", status);

  char name[32];
  for (long number = 0; scanf("%31s %ld", name, &number) == 2;) {
    for (size_t i = 0; i < sizeof kCommands / sizeof kCommands[0]; ++i) {
      if (strcmp(name, kCommands[i].name) == 0) printf("%ld\n", kCommands[i].run(number));
    }
  }
  return 0;
}
