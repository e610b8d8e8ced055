// A model that gives one token at a time reads all its weights in the same order for each, at the speed of memory, and
// between two products the workers have nothing to do. So each fetches its part of the weights that came next the last
// time. It only prefetches: a wrong guess, or memory that has been freed since, does no harm. A worker that finds its
// part in the cache is quicker than the calling thread, whose part therefore shrinks until they finish together.
#pragma once

#include <chrono>

#include "runtime/pool.h"

namespace rushlight {

// One product's pass over a contiguous weight.
class WeightPass {
 public:
  WeightPass(const void* start, int64_t bytes, int threads);

  // Whether to prefetch it without locality. It will not last until its next use, and would push out what does.
  bool spares_caches = false;
  // Whether to use `share`. Otherwise even tasks do better, since a thread that falls behind can be helped.
  bool is_uneven = false;

  // Calls `body(begin, end)` on a range of the weight's `units` for each thread. The ranges depend on timing, so no
  // result may depend on them. Workers take longer to reach what `body` holds by reference than what it holds by value.
  template <class Body>
  void share(int64_t units, const Body& body) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    Clock::time_point own_end = start;
    parallel_tasks(threads_, [=, &own_end, threads = threads_, own = own_](int64_t task) {
      const int64_t begin = edge(units, task, threads, own), end = edge(units, task + 1, threads, own);
      if (begin < end) body(begin, end);
      if (task == 0) own_end = Clock::now();
    });
    rebalance(own_end - start, Clock::now() - own_end);
  }

  // The calling thread's part is `own` in `kEven` of an even one.
  static constexpr int kEven = 32;
  static int64_t edge(int64_t units, int64_t task, int threads, int own) {
    const int64_t first = (units * own + kEven * threads / 2) / (kEven * threads);
    return task == 0 ? 0 : first + (units - first) * (task - 1) / (threads - 1);
  }

 private:
  void rebalance(std::chrono::nanoseconds worked, std::chrono::nanoseconds waited);

  int slot_ = 0, threads_, own_ = kEven;
};

// Asks for a few lines, on worker number `self`. It must then pause: a processor drops prefetches that come too fast.
void read_ahead(int self);

}  // namespace rushlight
