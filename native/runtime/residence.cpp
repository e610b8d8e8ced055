#include "runtime/residence.h"

#include <atomic>

#include "runtime/pool.h"
#include "runtime/processor.h"

namespace rushlight {
namespace {

constexpr int kHashBits = 12;

std::atomic<int64_t> bytes_read{0};
// That count when a weight was last read. Two weights that share an entry seem to be read more often than they are.
std::atomic<int64_t> last_turns[1 << kHashBits];

}  // namespace

bool should_bypass_cache(const void* weight, int64_t bytes) {
  // More threads are likely to have more caches.
  const int64_t room = this_processor().bypassed_cache_bytes * std::max(num_threads() / 2, 1);
  if (!room) return false;
  const uint64_t hash = uint64_t{reinterpret_cast<uintptr_t>(weight)} * 0x9e3779b97f4a7c15 >> (64 - kHashBits);
  const int64_t now = bytes_read.fetch_add(bytes, std::memory_order_relaxed) + bytes;
  return now - last_turns[hash].exchange(now, std::memory_order_relaxed) > 2 * room;
}

}  // namespace rushlight
