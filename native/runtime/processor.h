// The optional instructions that this processor has, and whose registers the system saves.
#pragma once

namespace rushlight {

struct Processor {
  bool avx2;    // With FMA and F16C.
  bool avx512;  // F, DQ, BW and VL.
  bool avx_vnni, avx512_vnni, avx512_bf16;
  bool arm_dot_product;
  // The last-level cache of one core, if what is fetched as non-temporal is known to stay out of it. Otherwise zero.
  long long bypassed_cache_bytes;
};

const Processor& this_processor();

}  // namespace rushlight
