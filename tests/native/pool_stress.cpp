// Works the pool and the buffer cache from several threads at once, for ThreadSanitizer: `make sanitize`.
// The data is plain, not atomic, so that any ordering that the pool fails to give is reported as a race.
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <stdexcept>
#include <thread>
#include <vector>

#include "runtime/buffers.h"
#include "runtime/pool.h"

namespace {

using namespace rushlight;

struct Interrupted {};
thread_local bool interrupts_wanted = false;
std::atomic<int64_t> tasks_on_workers{0};

void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "pool_stress: it is not so that %s\n", claim);
  std::abort();
}

void nested_jobs_cover_their_ranges(int64_t n) {
  const auto caller = std::this_thread::get_id();
  std::vector<int64_t> sums(n, -1);
  parallel_for(n, 1, [&](int64_t begin, int64_t end) {
    if (std::this_thread::get_id() != caller) tasks_on_workers.fetch_add(1, std::memory_order_relaxed);
    std::this_thread::yield();  // Lets workers in, even on one core.
    for (int64_t i = begin; i < end; ++i) {
      const Scratch<int64_t> terms(300 + i);
      parallel_for(300 + i, 100, [&](int64_t first, int64_t last) { std::fill(&terms[first], &terms[last], i); });
      sums[i] = std::accumulate(&terms[0], &terms[300 + i], int64_t{0});
    }
  });
  for (int64_t i = 0; i < n; ++i) require(sums[i] == i * (300 + i), "every item is computed");
}

void a_failure_reaches_the_caller(int64_t failing) {
  try {
    parallel_tasks(16, [&](int64_t index) {
      std::this_thread::yield();
      if (index % 8 == failing) Scratch<float>(int64_t{1} << 60);
    });
  } catch (const std::bad_alloc&) {
    return;
  }
  require(false, "bad_alloc is rethrown");
}

// No task ends by itself.
void an_interrupt_ends_every_task() {
  interrupts_wanted = true;
  std::atomic<bool> caller_is_in{false};
  try {
    parallel_tasks(8, [&](int64_t) {
      if (interrupts_wanted) caller_is_in = true;
      while (true) allow_interrupt(1 << 20), std::this_thread::yield();
    });
  } catch (const Interrupted&) {
    interrupts_wanted = false;
  }
  require(caller_is_in && !interrupts_wanted, "the check's exception is rethrown");
}

void use_the_pool(int seed) {
  for (int round = 0; round < 400; ++round) {
    if (round % 10 == seed) set_num_threads(2 + (round + seed) % 5);
    nested_jobs_cover_their_ranges(1 + (round * 7 + seed) % 40);
    a_failure_reaches_the_caller(round % 8);
    if (round % 100 == 50) an_interrupt_ends_every_task(), empty_cache();
    // Long enough for the workers to fall asleep, if the other callers pause too.
    if (round % 25 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(3));
  }
}

}  // namespace

int main() {
  set_interrupt_check([] {
    if (interrupts_wanted) throw Interrupted();
  });
  use_the_pool(0);
  {
    const std::jthread callers[] = {std::jthread(use_the_pool, 1), std::jthread(use_the_pool, 2)};
    use_the_pool(3);
  }
  require(tasks_on_workers > 0, "workers take part");
  std::printf("pool_stress: passed, with %lld tasks on workers\n", static_cast<long long>(tasks_on_workers));
}
