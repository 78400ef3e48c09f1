/* Restartable sequences for x86-64. `area` is the thread's struct rseq, as an offset from the thread pointer. */
#ifndef GCMETER_INTERNAL_RSEQ_X86_64_H
#define GCMETER_INTERNAL_RSEQ_X86_64_H

/* Leaves the offset of this CPU's lane in rax for `commit`. The kernel sends a thread that is preempted, migrated or
 * signalled between labels 1 and 2 to label 4, which must follow glibc's signature. The "?" flag lets the linker drop
 * these sections with a duplicate inline function. */
/* clang-format off */
#define GCMETER_RSEQ_(commit)                          \
  ".pushsection __rseq_cs, \"aw?\"\n"                  \
  ".balign 32\n"                                       \
  "3: .long 0, 0\n"                                    \
  ".quad 1f, 2f - 1f, 4f\n"                            \
  ".popsection\n"                                      \
  ".pushsection __rseq_failure, \"ax?\"\n"             \
  ".byte 0x0f, 0xb9, 0x3d\n"                           \
  ".long 0x53053053\n"                                 \
  "4: jmp %l[failed]\n"                                \
  ".popsection\n"                                      \
  "leaq 3b(%%rip), %%rax\n"                            \
  "movq %%rax, %%fs:8(%[area])\n"                      \
  "1: movl %%fs:4(%[area]), %%eax\n"                   \
  "cmpq %[cpus], %%rax\n"                              \
  "jae %l[failed]\n"                                   \
  "shlq %[shift], %%rax\n"                             \
  commit                                               \
  "2:\n"

/* Legacy SSE instructions among a caller's AVX ones can cost tens of cycles each. */
#ifdef __AVX__
#define GCMETER_ADD_PAIR_                              \
  "vpaddq (%[slot],%%rax), %[sample], %%xmm15\n"       \
  "vmovdqa %%xmm15, (%[slot],%%rax)\n"
#else
#define GCMETER_ADD_PAIR_                              \
  "movdqa (%[slot],%%rax), %%xmm15\n"                  \
  "paddq %[sample], %%xmm15\n"                         \
  "movdqa %%xmm15, (%[slot],%%rax)\n"
#endif
/* clang-format on */

/* Requires a value below 2^31. The value is in a vector register for the sample anyway, and a second move from the
 * integer side would be the dearest instruction of all. */
GCMETER_INLINE double gcmeter_small_as_double_(uint64_t value) {
  const uint64_t __attribute__((vector_size(16))) words = {value, 0};
  double __attribute__((vector_size(16))) reals;
#ifdef __AVX__
  __asm__("vcvtdq2pd %1, %0" : "=x"(reals) : "x"(words));
#else
  __asm__("cvtdq2pd %1, %0" : "=x"(reals) : "x"(words));
#endif
  return reals[0];
}

/* Each of these does all of its update in this CPU's lane, or none of it and returns false. `slot` is its address in
 * lane 0. */
GCMETER_INLINE bool gcmeter_rseq_add_(intptr_t area, uint64_t cpus, uintptr_t slot, uint64_t amount) {
  __asm__ goto(
      GCMETER_RSEQ_("addq %[amount], (%[slot],%%rax)\n")
      :
      : [area] "r"(area), [cpus] "r"(cpus), [shift] "i"(GCMETER_LANE_SHIFT_), [slot] "r"(slot), [amount] "er"(amount)
      : "rax", "cc", "memory"
      : failed);
  return true;
failed:
  return false;
}

GCMETER_INLINE bool gcmeter_rseq_add_sample_(intptr_t area, uint64_t cpus, uintptr_t slot, uint64_t value) {
  const uint64_t __attribute__((vector_size(16))) sum = {value, 0}, count = {0, 1};
  __asm__ goto(GCMETER_RSEQ_(GCMETER_ADD_PAIR_)
               :
               : [area] "r"(area), [cpus] "r"(cpus), [shift] "i"(GCMETER_LANE_SHIFT_), [slot] "r"(slot),
                 [sample] "x"(sum | count)
               : "rax", "xmm15", "cc", "memory"
               : failed);
  return true;
failed:
  return false;
}

#endif
