#include "runtime/read_ahead.h"

#include <atomic>

#include "runtime/caches.h"
#include "runtime/residence.h"

namespace rushlight {
namespace {

constexpr int64_t kLeastBytes = 32 << 10, kStepBytes = 2048;
constexpr int kSlots = 4096, kProbes = 8;

// Any thread may pass over a weight. Races between them can only spoil a guess.
template <class T>
class Relaxed {
 public:
  operator T() const { return value_.load(std::memory_order_relaxed); }
  void operator=(T value) { value_.store(value, std::memory_order_relaxed); }

 private:
  std::atomic<T> value_{};
};

struct Weight {
  Relaxed<uintptr_t> start;
  Relaxed<int64_t> bytes;
  Relaxed<int64_t> last_seen;  // On the scale of `streamed`.
  Relaxed<int16_t> next, threads, own;
};

Weight weights[kSlots];

struct alignas(128) {
  Relaxed<int> current;
  Relaxed<int64_t> streamed;  // The bytes of all weights so far, to the end of the current one.
  Relaxed<int64_t> surprise;  // The same, at the last one that was not foreseen, or was still in the cache.
} order;

// What a worker is fetching: addresses from `next` to `end`, in a weight that ends at `passed` bytes of the stream.
struct alignas(128) {
  int slot;
  int64_t passed, surprise;
  uintptr_t next, end;
} cursors[kMaxThreads];

int64_t cache_bytes() { return std::min<int64_t>(last_cache_bytes(), 64 << 20); }

int slot_of(uintptr_t start) {
  const int home = (uint64_t{start} * 0x9e3779b97f4a7c15 >> 40) % kSlots;
  for (int i = 0; i < kProbes; ++i) {
    const uintptr_t held = weights[(home + i) % kSlots].start;
    if (held == start || !held) return (home + i) % kSlots;
  }
  // The table is full of weights that may be long gone. Taking turns lets two that share a home both find a place.
  return (home + uint64_t(order.streamed) / kLeastBytes % kProbes) % kSlots;
}

}  // namespace

WeightPass::WeightPass(const void* start, int64_t bytes, int threads) : threads_(threads) {
  if (bytes < kLeastBytes || in_parallel_region()) return;
  const auto address = reinterpret_cast<uintptr_t>(start);
  const int64_t streamed = order.streamed + bytes;
  Weight &last = weights[order.current], &weight = weights[slot_ = slot_of(address)];
  const bool is_known = weight.start == address && weight.bytes == bytes && weight.threads == threads;
  if (!is_known) weight.start = address, weight.bytes = bytes, weight.threads = threads, weight.own = kEven;
  const bool is_cold = is_known && streamed - weight.last_seen > cache_bytes();
  spares_caches = should_bypass_cache(start, bytes);
  is_uneven = is_cold && threads > 1 && bytes <= threads * (2 << 20);
  own_ = std::clamp<int>(weight.own, 0, kEven * 5 / 4);
  if (!is_cold || last.next != slot_) last.next = slot_, order.surprise = streamed;
  weight.last_seen = streamed, order.current = slot_, order.streamed = streamed;
  __builtin_prefetch(&weights[weight.next], 1);
}

void WeightPass::rebalance(std::chrono::nanoseconds worked, std::chrono::nanoseconds waited) {
  // Even a worker that finishes first takes this long to be heard, if it shares no cache with the caller.
  constexpr std::chrono::nanoseconds kJoin{1000};
  weights[slot_].own = own_ + (waited > kJoin + worked / 16 ? 1 : -1);
}

void read_ahead(int self) {
  const int64_t streamed = order.streamed, surprise = order.surprise;
  if (streamed == surprise) return;
  auto& cursor = cursors[self];
  if (cursor.passed <= streamed || cursor.surprise != surprise) cursor = {order.current, streamed, surprise, 0, 0};
  if (cursor.next >= cursor.end) {
    // What is fetched must stay in the cache until it is used.
    const int64_t most = std::min<int64_t>(cache_bytes() / 2, 8 << 20), room = most - (cursor.passed - streamed);
    const Weight& weight = weights[weights[cursor.slot].next];
    const int64_t bytes = weight.bytes;
    if (room < std::min(bytes, most / 2) || !bytes) return;
    cursor.slot = &weight - weights, cursor.passed += bytes;
    const int threads = weight.threads, own = weight.own;
    if (self >= threads) return;
    const int64_t begin = WeightPass::edge(bytes, self, threads, own),
                  end = WeightPass::edge(bytes, self + 1, threads, own);
    cursor.next = weight.start + begin, cursor.end = cursor.next + std::min(end - begin, room / (threads - 1));
  }
  for (const uintptr_t stop = std::min(cursor.next + kStepBytes, cursor.end); cursor.next < stop; cursor.next += 64) {
    __builtin_prefetch(reinterpret_cast<const void*>(cursor.next), 0, 2);
  }
}

}  // namespace rushlight
