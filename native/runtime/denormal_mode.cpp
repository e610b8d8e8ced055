#include "runtime/denormal_mode.h"

#include <cstdint>

namespace rushlight {
namespace {

#if defined(__x86_64__)
constexpr uint64_t kFlushBits = 0x8040;  // One for results and one for operands.
uint64_t read_control() { return __builtin_ia32_stmxcsr(); }
void write_control(uint64_t control) { __builtin_ia32_ldmxcsr(control); }
#elif defined(__aarch64__)
constexpr uint64_t kFlushBits = 1 << 24;
uint64_t read_control() {
  uint64_t control;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  return control;
}
void write_control(uint64_t control) { asm volatile("msr fpcr, %0" : : "r"(control)); }
#else
constexpr uint64_t kFlushBits = 0;
uint64_t read_control() { return 0; }
void write_control(uint64_t) {}
#endif

}  // namespace

bool flushes_denormals() { return read_control() & kFlushBits; }

bool set_flush_denormals(bool flush) {
  const uint64_t control = read_control(), wanted = flush ? control | kFlushBits : control & ~kFlushBits;
  if (wanted != control) write_control(wanted);
  return kFlushBits != 0;
}

}  // namespace rushlight
