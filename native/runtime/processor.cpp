#include "runtime/processor.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace rushlight {
namespace {

#if defined(__x86_64__)

// `__builtin_cpu_supports` would need a part of the compiler's library that not every toolchain links.
Processor detect() {
  struct Leaf {
    unsigned a = 0, b = 0, c = 0, d = 0;
    Leaf(unsigned number, unsigned part) { __get_cpuid_count(number, part, &a, &b, &c, &d); }
  };
  const auto has = [](unsigned word, auto... bits) { return ((word >> bits & 1) && ...); };
  const Leaf basic(1, 0), extended(7, 0);
  const unsigned newer = extended.a >= 1 ? Leaf(7, 1).a : 0;
  unsigned saved_registers = 0;
  if (has(basic.c, 27)) asm volatile("xgetbv" : "=a"(saved_registers) : "c"(0) : "edx");

  Processor found{};
  found.avx2 = has(saved_registers, 1, 2) && has(basic.c, 12, 28, 29) && has(extended.b, 5);
  found.avx512 = found.avx2 && has(saved_registers, 5, 6, 7) && has(extended.b, 16, 17, 30, 31);
  found.avx_vnni = found.avx2 && has(newer, 4);
  found.avx512_vnni = found.avx512 && has(extended.c, 11);
  found.avx512_bf16 = found.avx512 && has(newer, 5);
  // AMD describes its caches in this leaf. Intel's non-temporal fetches skip the second level too, which would not do.
  if (const Leaf third(0x8000001d, 3); Leaf(0, 0).b == signature_AMD_ebx && (third.a >> 5 & 7) == 3) {
    found.bypassed_cache_bytes = ((third.b >> 22) + 1LL) * ((third.b & 0xfff) + 1) * (third.c + 1LL);
  }
  return found;
}

#else

Processor detect() {
  Processor found{};
#if defined(__ARM_FEATURE_DOTPROD)
  found.arm_dot_product = true;
#elif defined(__aarch64__) && defined(__linux__)
  found.arm_dot_product = getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
#endif
  return found;
}

#endif

}  // namespace

const Processor& this_processor() {
  static const Processor found = detect();
  return found;
}

}  // namespace rushlight
