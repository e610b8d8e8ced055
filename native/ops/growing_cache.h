// A key-value cache grows by `cache = cat([cache, step], 2)`, and is read by attention. The result of that `cat` is
// contiguous and shares no memory, so it cannot lie where the old cache does. But it need not lie anywhere until
// someone looks at it.
//
// Its steps go to a *log*, which has room to spare for each head, and in which nothing is ever overwritten. Its storage
// is claimed, as that of a deferred call is (`core/deferral.h`), and settling it copies its steps out of the log. Only
// attention and the next such `cat` read the log instead.
#pragma once

#include "core/tensor.h"

namespace rushlight::core {

// `cat([cache, step], 2)` of two tensors that suit each other. Null unless attention has read `cache`, and it is long.
Ref<Tensor> grow_cache(Tensor& cache, Tensor& step);

// For the length of one attention, a tensor with the values of `keys`: their view of a log, or else themselves.
Ref<Tensor> read_cache(Tensor& keys);

}  // namespace rushlight::core
