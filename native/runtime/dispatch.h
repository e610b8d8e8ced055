// Every file in kernels/ is compiled once per instruction set, each time into a namespace of its own.
// `RUSHLIGHT_KERNEL(name, signature)` declares all those copies, and `rushlight::name`, which calls the active one.
// Inside a kernel the plain name finds the copy of the same set, so kernels call each other directly.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace rushlight {

enum Isa { kBaseline, kNeon, kAvx2, kAvx512, kIsaCount };

extern std::atomic<Isa> active_isa;

const char* isa_name(Isa isa);

// The sets that were compiled and that this processor runs, lowest first.
std::vector<Isa> available_isas();

// Activates the named set, or the best one if the name is empty. Throws std::invalid_argument if it is unavailable.
void select_isa(const std::string& name);

// The size of one core's second-level cache, or a modest guess.
int64_t l2_cache_bytes();

template <class Signature>
struct Dispatcher {
  Signature* copies[kIsaCount];

  template <class... Args>
  decltype(auto) operator()(Args&&... args) const {
    return copies[active_isa.load(std::memory_order_relaxed)](std::forward<Args>(args)...);
  }
};

}  // namespace rushlight

#ifdef RUSHLIGHT_HAS_BASELINE
#define RUSHLIGHT_BASELINE_COPY(name) baseline::name
#else
#define RUSHLIGHT_BASELINE_COPY(name) nullptr
#endif
#ifdef RUSHLIGHT_HAS_NEON
#define RUSHLIGHT_NEON_COPY(name) neon::name
#else
#define RUSHLIGHT_NEON_COPY(name) nullptr
#endif
#ifdef RUSHLIGHT_HAS_AVX2
#define RUSHLIGHT_AVX2_COPY(name) avx2::name
#else
#define RUSHLIGHT_AVX2_COPY(name) nullptr
#endif
#ifdef RUSHLIGHT_HAS_AVX512
#define RUSHLIGHT_AVX512_COPY(name) avx512::name
#else
#define RUSHLIGHT_AVX512_COPY(name) nullptr
#endif

// Hidden, so that a missing or mistyped definition fails at link time rather than at import.
#define RUSHLIGHT_DECLARE_IN(isa, name)                        \
  namespace isa {                                              \
  __attribute__((visibility("hidden"))) name##_signature name; \
  }

#define RUSHLIGHT_KERNEL(name, ...)                                                                                    \
  using name##_signature = __VA_ARGS__;                                                                                \
  RUSHLIGHT_DECLARE_IN(baseline, name)                                                                                 \
  RUSHLIGHT_DECLARE_IN(neon, name)                                                                                     \
  RUSHLIGHT_DECLARE_IN(avx2, name)                                                                                     \
  RUSHLIGHT_DECLARE_IN(avx512, name)                                                                                   \
  inline constexpr Dispatcher<name##_signature> name {                                                                 \
    {                                                                                                                  \
      RUSHLIGHT_BASELINE_COPY(name), RUSHLIGHT_NEON_COPY(name), RUSHLIGHT_AVX2_COPY(name), RUSHLIGHT_AVX512_COPY(name) \
    }                                                                                                                  \
  }
