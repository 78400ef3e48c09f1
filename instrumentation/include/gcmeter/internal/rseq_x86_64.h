/* Restartable sequences for x86-64. `area` is the thread's struct rseq, as an offset from the thread pointer. */
#ifndef GCMETER_INTERNAL_RSEQ_X86_64_H
#define GCMETER_INTERNAL_RSEQ_X86_64_H

/* The kernel sends a thread that is preempted, migrated or signalled between labels 1 and 2 to label 4, which must
 * follow glibc's signature. The "?" flag lets the linker drop these sections with a duplicate inline function. */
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
  "4: jmp %l[interrupted]\n"                           \
  ".popsection\n"                                      \
  "leaq 3b(%%rip), %%rax\n"                            \
  "movq %%rax, %%fs:8(%[area])\n"                      \
  "1: cmpl %k[cpu], %%fs:4(%[area])\n"                 \
  "jne %l[interrupted]\n"                              \
  commit                                               \
  "2:\n"
/* clang-format on */

/* Legacy SSE instructions among a caller's AVX ones can cost tens of cycles each. */
#ifdef __AVX__
#define GCMETER_ADD_PAIR_ "vpaddq %[bucket], %[sample], %%xmm15\n vmovdqa %%xmm15, %[bucket]\n"
#else
#define GCMETER_ADD_PAIR_ "movdqa %[bucket], %%xmm15\n paddq %[sample], %%xmm15\n movdqa %%xmm15, %[bucket]\n"
#endif

GCMETER_INLINE uint64_t gcmeter_rseq_cpu_(intptr_t area) {
  uint64_t cpu;
  __asm__ volatile("movl %%fs:4(%1), %k0" : "=r"(cpu) : "r"(area));
  return cpu;
}

/* Each of these does all of its update while on `cpu`, or none of it and returns false. */
GCMETER_INLINE bool gcmeter_rseq_add_(intptr_t area, uint64_t cpu, uint64_t* word, uint64_t amount) {
  __asm__ goto(GCMETER_RSEQ_("addq %[amount], %[word]\n")
               :
               : [area] "r"(area), [cpu] "r"(cpu), [word] "m"(*word), [amount] "er"(amount)
               : "rax", "cc", "memory"
               : interrupted);
  return true;
interrupted:
  return false;
}

GCMETER_INLINE bool gcmeter_rseq_add_sample_(intptr_t area, uint64_t cpu, uint64_t* count_and_sum, uint64_t value) {
  const uint64_t __attribute__((vector_size(16))) sample = {1, value};
  __asm__ goto(GCMETER_RSEQ_(GCMETER_ADD_PAIR_)
               :
               : [area] "r"(area), [cpu] "r"(cpu), [bucket] "m"(*count_and_sum), [sample] "x"(sample)
               : "rax", "xmm15", "cc", "memory"
               : interrupted);
  return true;
interrupted:
  return false;
}

#endif
