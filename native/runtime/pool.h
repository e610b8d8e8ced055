// The thread pool. How work is split depends only on its size and on `num_threads()`; which thread runs a piece
// depends on timing. So a body may write only what belongs to its piece, and then results never vary between runs.
// A call made from inside a body, or while another thread has the pool, runs the same pieces on the calling thread.
// Workers treat denormals as the calling thread does.
#pragma once

#include <algorithm>
#include <cstdint>

namespace rushlight {

constexpr int kMaxThreads = 256;

// Elements of a memory-bound loop that are worth handing to another thread.
constexpr int64_t kStreamingGrain = 16384;

int num_threads();
void set_num_threads(int count);

// True inside a body that the pool is running, where splitting further gains nothing.
bool in_parallel_region();

void run_tasks(int64_t count, void (*task)(const void* context, int64_t index), const void* context);

// A loop whose time can far exceed one pass over its memory calls this as it goes, with the multiply-adds that it is
// about to do. It throws if another task of the same job has, or if the check below does.
void allow_interrupt(int64_t work);

// The same for a tight loop, or one that writes in place: `add` costs next to nothing, and throws only once the loop
// has run for a noticeable time.
class Progress {
 public:
  static constexpr int64_t kStretch = 1 << 20;

  __attribute__((always_inline)) void add(int64_t work) {
    if ((pending_ += work) >= kStretch) [[unlikely]]
      pending_ = 0, started_ = look(started_);
  }

 private:
  __attribute__((cold)) static int64_t look(int64_t started);

  int64_t pending_ = 0, started_ = 0;
};

// `check` runs a few times a second on a thread that has called a long kernel, and throws to end that kernel.
void set_interrupt_check(void (*check)());

constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t round_up(int64_t a, int64_t multiple) { return ceil_div(a, multiple) * multiple; }

// Calls `body(index)` for every index below `count`, and rethrows the first exception. Each thread starts on its own
// run of neighbouring indices, the same from call to call, and then helps the others.
template <class Body>
void parallel_tasks(int64_t count, const Body& body) {
  run_tasks(count, [](const void* context, int64_t index) { (*static_cast<const Body*>(context))(index); }, &body);
}

// How many pieces `parallel_for` makes of n items: at most one per thread, each of at least `grain` items.
inline int64_t piece_count(int64_t n, int64_t grain) {
  return n < 2 * grain ? 1 : std::clamp<int64_t>(n / std::max<int64_t>(grain, 1), 1, num_threads());
}

// Calls `body(begin, end)` on nonempty ranges that together cover [0, n), at most one for each thread.
template <class Body>
void parallel_pieces(int64_t n, int64_t grain, const Body& body) {
  if (n <= 0) return;
  const int64_t pieces = piece_count(n, grain);
  // Long ranges meet at multiples of 64 items, so that two threads do not write to one cache line.
  const int64_t mask = n >= 1024 * pieces ? ~int64_t{63} : ~int64_t{0};
  const auto edge = [=](int64_t piece) { return piece == pieces ? n : (n * piece / pieces) & mask; };
  parallel_tasks(pieces, [&](int64_t piece) { body(edge(piece), edge(piece + 1)); });
}

// The same, but long ranges come a slice at a time, and Ctrl-C can end the loop between two slices.
template <class Body>
void parallel_for(int64_t n, int64_t grain, const Body& body) {
  const int64_t slice = 64 * std::max<int64_t>(grain, 1);
  parallel_pieces(n, grain, [&](int64_t begin, int64_t end) {
    for (Progress progress;; begin += slice, progress.add(Progress::kStretch)) {
      body(begin, std::min(begin + slice, end));
      if (begin + slice >= end) return;
    }
  });
}

}  // namespace rushlight
