// Runs a grid on one CPU thread. Blocks and threads go from the last to the first, which exposes a kernel that counts
// on their order. Where a kernel has barriers, the threads of a block are fibers that take turns between them.
#include <ucontext.h>

#include <cmath>
#include <cstdlib>

struct Index {
  unsigned x;
};

namespace {

constexpr int kMostThreads = 1024, kStackBytes = 1 << 15;

struct Fiber {
  ucontext_t context;
  bool finished;
  unsigned exchanges;
  double offered[2];
  char stack[kStackBytes];
};

Fiber fibers[kMostThreads];
ucontext_t scheduler;
void (*kernel)(char**);
char** arguments;
bool in_fiber;

}  // namespace

extern "C" {

Index threadIdx, blockIdx, blockDim, gridDim;

void __syncthreads() {
  if (!in_fiber) abort();  // Some threads of a block met a barrier, and others did not.
  swapcontext(&fibers[threadIdx.x].context, &scheduler);
}

double exchange(double value, unsigned lane_mask) {
  const unsigned slot = fibers[threadIdx.x].exchanges++ % 2;
  fibers[threadIdx.x].offered[slot] = value;
  __syncthreads();
  return fibers[threadIdx.x ^ lane_mask].offered[slot];
}

static void run_fiber() {
  kernel(arguments);
  fibers[threadIdx.x].finished = true;
}

static void resume(unsigned thread) {
  threadIdx.x = thread, in_fiber = true;
  swapcontext(&scheduler, &fibers[thread].context);
  in_fiber = false;
}

static void start(unsigned thread) {
  Fiber& fiber = fibers[thread];
  getcontext(&fiber.context);
  fiber.context.uc_stack = {fiber.stack, 0, kStackBytes};
  fiber.context.uc_link = &scheduler, fiber.finished = false, fiber.exchanges = 0;
  makecontext(&fiber.context, run_fiber, 0);
  resume(thread);
}

// False if the threads of a block did not all meet the same number of barriers.
bool launch(void (*function)(char**), char** given, unsigned blocks, unsigned threads) {
  kernel = function, arguments = given, gridDim.x = blocks, blockDim.x = threads;
  for (blockIdx.x = blocks; blockIdx.x--;) {
    start(threads - 1);
    if (fibers[threads - 1].finished) {
      for (threadIdx.x = threads - 1; threadIdx.x--;) kernel(arguments);
      continue;
    }
    for (unsigned thread = threads - 1; thread--;) start(thread);
    for (;;) {
      unsigned finished = 0;
      for (unsigned thread = 0; thread < threads; ++thread) finished += fibers[thread].finished;
      if (finished == threads) break;
      if (finished) return false;
      for (unsigned thread = threads; thread--;) resume(thread);
    }
  }
  return true;
}

double shim_erfcx(double x) {
  if (x > 100) return (1 - 0.5 / (x * x) + 0.75 / (x * x * x * x)) / (x * sqrt(M_PI));
  return expl((long double)x * x) * erfcl(x);
}

double shim_normcdfinv(double p) {
  if (!(p > 0 && p < 1)) return p == 0 ? -INFINITY : p == 1 ? INFINITY : NAN;
  if (p >= 0.5) return p == 0.5 ? 0 : -shim_normcdfinv(1 - p);
  long double low = -40, high = 0;
  for (int step = 0; step < 100; ++step) (erfcl((low + high) / -sqrtl(8)) / 2 < p ? low : high) = (low + high) / 2;
  return low;
}

double shim_erfinv(double y) { return copysign(shim_normcdfinv((1 - fabs(y)) / 2) / sqrt(2), y); }
}
