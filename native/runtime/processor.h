// The optional instructions that this processor has, and whose registers the system saves.
#pragma once

namespace rushlight {

struct Processor {
  bool avx2;    // With FMA and F16C.
  bool avx512;  // F, DQ, BW and VL.
  bool avx_vnni, avx512_vnni, avx512_bf16;
  bool arm_dot_product;
};

const Processor& this_processor();

}  // namespace rushlight
