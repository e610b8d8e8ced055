#pragma once

#include <cstdint>

namespace rushlight {

// The size of the third-level cache that one core can use. Where that is unknown, more than any.
int64_t last_cache_bytes();

}  // namespace rushlight
