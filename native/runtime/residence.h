// Guessing whether a weight can stay in the cache from one use to the next. No result depends on the guess.
#pragma once

#include <cstdint>

namespace rushlight {

// Notes that a weight is about to be read once through. True if it should be kept out of the last-level cache: since
// its last turn, so much else has been read that it would only drive out the interpreter and the activations.
bool should_bypass_cache(const void* weight, int64_t bytes);

}  // namespace rushlight
