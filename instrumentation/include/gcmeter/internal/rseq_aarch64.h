/* Restartable sequences for little-endian aarch64. `area` is the thread's struct rseq, as an offset from the thread
 * pointer. */
#ifndef GCMETER_INTERNAL_RSEQ_AARCH64_H
#define GCMETER_INTERNAL_RSEQ_AARCH64_H

/* The kernel sends a thread that is preempted, migrated or signalled between labels 1 and 2 to label 4, which must
 * follow glibc's signature. The "?" flag lets the linker drop the section with a duplicate inline function. */
/* clang-format off */
#define GCMETER_RSEQ_(commit)                          \
  ".pushsection __rseq_cs, \"aw?\"\n"                  \
  ".balign 32\n"                                       \
  "3: .long 0, 0\n"                                    \
  ".quad 1f, 2f - 1f, 4f\n"                            \
  ".popsection\n"                                      \
  "adrp x15, 3b\n"                                     \
  "add x15, x15, :lo12:3b\n"                           \
  "str x15, [%[area], #8]\n"                           \
  "1: ldr w15, [%[area], #4]\n"                        \
  "cmp w15, %w[cpu]\n"                                 \
  "b.ne %l[interrupted]\n"                             \
  commit                                               \
  "2: b 5f\n"                                          \
  ".inst 0xd428bc00\n"                                 \
  "4: b %l[interrupted]\n"                             \
  "5:\n"
/* clang-format on */

GCMETER_INLINE char* gcmeter_rseq_address_(intptr_t area) { return (char*)__builtin_thread_pointer() + area; }

GCMETER_INLINE uint64_t gcmeter_rseq_cpu_(intptr_t area) {
  return *(const volatile uint32_t*)(gcmeter_rseq_address_(area) + 4);
}

/* Each of these does all of its update while on `cpu`, or none of it and returns false. */
GCMETER_INLINE bool gcmeter_rseq_add_(intptr_t area, uint64_t cpu, uint64_t* word, uint64_t amount) {
  __asm__ goto(GCMETER_RSEQ_("ldr x15, [%[word]]\n"
                             "add x15, x15, %[amount]\n"
                             "str x15, [%[word]]\n")
               :
               : [area] "r"(gcmeter_rseq_address_(area)), [cpu] "r"(cpu), [word] "r"(word), [amount] "r"(amount)
               : "x15", "cc", "memory"
               : interrupted);
  return true;
interrupted:
  return false;
}

/* One instruction stores the pair, and a thread is interrupted only between instructions. */
GCMETER_INLINE bool gcmeter_rseq_add_sample_(intptr_t area, uint64_t cpu, uint64_t* count_and_sum, uint64_t value) {
  __asm__ goto(
      GCMETER_RSEQ_("ldp x14, x15, [%[bucket]]\n"
                    "add x14, x14, #1\n"
                    "add x15, x15, %[value]\n"
                    "stp x14, x15, [%[bucket]]\n")
      :
      : [area] "r"(gcmeter_rseq_address_(area)), [cpu] "r"(cpu), [bucket] "r"(count_and_sum), [value] "r"(value)
      : "x14", "x15", "cc", "memory"
      : interrupted);
  return true;
interrupted:
  return false;
}

#endif
