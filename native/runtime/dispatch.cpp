#include "runtime/dispatch.h"

#include <algorithm>
#include <stdexcept>

#include "runtime/processor.h"
#include "runtime/system.h"

namespace rushlight {

std::atomic<Isa> active_isa{kBaseline};

const char* isa_name(Isa isa) {
  static constexpr const char* kNames[kIsaCount] = {"baseline", "neon", "avx2", "avx512"};
  return kNames[isa];
}

std::vector<Isa> available_isas() {
  std::vector<Isa> isas;
#ifdef RUSHLIGHT_HAS_BASELINE
  isas.push_back(kBaseline);
#endif
#ifdef RUSHLIGHT_HAS_NEON
  isas.push_back(kNeon);
#endif
#ifdef RUSHLIGHT_HAS_AVX2
  if (this_processor().avx2) isas.push_back(kAvx2);
#endif
#ifdef RUSHLIGHT_HAS_AVX512
  if (this_processor().avx512) isas.push_back(kAvx512);
#endif
  return isas;
}

void select_isa(const std::string& name) {
  const std::vector<Isa> isas = available_isas();
  if (isas.empty()) throw std::invalid_argument("this build has no kernels for this processor: build with 'baseline'");
  std::string choices;
  for (Isa isa : isas) {
    if (name == isa_name(isa) || (name.empty() && isa == isas.back())) return active_isa.store(isa);
    choices += std::string(choices.empty() ? "" : ", ") + isa_name(isa);
  }
  throw std::invalid_argument("the instruction set '" + name +
                              "' is not available on this machine. Unset RUSHLIGHT_ISA, or choose one of: " + choices);
}

int64_t l2_cache_bytes() {
  static const int64_t bytes = [] {
    const int64_t reported = reported_l2_bytes();
    return reported > 0 ? std::clamp<int64_t>(reported, 256 << 10, 2 << 20) : 512 << 10;
  }();
  return bytes;
}

}  // namespace rushlight
