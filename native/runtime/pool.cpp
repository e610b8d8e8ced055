#include "runtime/pool.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "runtime/denormal_mode.h"
#include "runtime/read_ahead.h"
#include "runtime/system.h"

namespace rushlight {
namespace {

using Task = void (*)(const void*, int64_t);

// Long enough to bridge the Python between two kernels of a training step, since waking a thread costs more than a
// small kernel does. A spinning worker yields, so it takes little from a process that shares its core.
constexpr std::chrono::microseconds kSpinTime{500};

// The check may have to wait 5 ms for the GIL.
constexpr std::chrono::milliseconds kCheckInterval{200};
constexpr int64_t kWorkBetweenLooks = 1 << 22;

void (*interrupt_check)() = nullptr;

struct ThreadState {
  bool is_worker = false;
  // Set while the thread runs tasks for the pool. The flag says that one of them has thrown.
  const std::atomic<bool>* job_failed = nullptr;
  int64_t work_since_look = 0;
  std::chrono::steady_clock::time_point next_check;
};

constinit thread_local ThreadState this_thread;

// Ends a task whose job has failed. The pool rethrows only the first exception, so nobody sees this one.
struct Abandoned {};

__attribute__((noinline)) void look_for_interrupt() {
  ThreadState& thread = this_thread;
  thread.work_since_look = 0;
  if (thread.job_failed && *thread.job_failed) throw Abandoned();
  if (thread.is_worker || !interrupt_check) return;
  if (const auto now = std::chrono::steady_clock::now(); now >= thread.next_check) {
    thread.next_check = now + kCheckInterval;
    interrupt_check();
  }
}

void relax() {
  for (int i = 0; i < 4; ++i) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("isb");
#endif
  }
}

// Spins until `done()`, giving the core away now and then. Returns false once `kSpinTime` has passed. A worker gives
// its number, and reads ahead meanwhile.
template <class Done>
bool spin_until(const Done& done, int worker = 0) {
  if (done()) return true;
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int i = 0; i < 64; ++i) {
      if (done()) return true;
      if (worker) read_ahead(worker);
      relax();
    }
    std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < deadline);
  return done();
}

class Pool {
 public:
  // Returns false, having done nothing, if another thread is using the pool.
  bool try_run(int threads, int64_t count, Task task, const void* context) {
    std::unique_lock owner(owner_, std::try_to_lock);
    if (!owner) return false;
    start_workers(threads - 1);
    threads_ = std::min(threads, workers_ + 1);
    task_ = task;
    context_ = context;
    flush_denormals_ = flushes_denormals();
    for (int i = 0; i < threads_; ++i) {
      shares_[i].next.store(count * i / threads_, std::memory_order_relaxed);
      shares_[i].end = count * (i + 1) / threads_;
    }
    open_.store(true, std::memory_order_release);
    for (int i = 1; i < threads_; ++i) doorbells_[i].ring();

    // The caller takes whatever nobody has claimed, so it never waits for a worker that is asleep or has no core.
    work(0);
    open_ = false;
    while (!spin_until([this] { return inside_ == 0; })) {
      if (!failed_) as_part_of_job(look_for_interrupt);
      nap();
    }
    if (failed_.load(std::memory_order_relaxed)) {
      failed_ = false;
      std::rethrow_exception(std::exchange(error_, nullptr));
    }
    return true;
  }

 private:
  struct alignas(128) Share {
    std::atomic<int64_t> next;
    int64_t end;
  };

  struct alignas(128) Doorbell {
    std::atomic<bool> rung{false}, asleep{false};
    std::mutex mutex;
    std::condition_variable wake;

    void ring() {
      rung = true;
      if (asleep) {
        {
          std::lock_guard until_waiting(mutex);
        }
        wake.notify_one();
      }
    }

    void wait(int worker) {
      const auto was_rung = [this] { return rung.load(); };
      if (!spin_until(was_rung, worker)) {
        std::unique_lock lock(mutex);
        asleep = true;
        wake.wait(lock, was_rung);
        asleep = false;
      }
      rung.store(false, std::memory_order_relaxed);
    }
  };

  void start_workers(int wanted) {
    // If the system gives fewer, those that we have will run every task.
    while (workers_ < wanted && start_in_background([this, self = workers_ + 1] { serve(self); })) ++workers_;
  }

  [[noreturn]] void serve(int self) {
    // Thread-local memory is allocated on first use, and failing to get it aborts. So claim ours and the exception
    // runtime's now, not while throwing `bad_alloc`.
    this_thread.is_worker = true;
    [[maybe_unused]] volatile int unwinding = std::uncaught_exceptions();
    while (true) {
      doorbells_[self].wait(self);
      // Between cores that share no cache each line takes a quarter of a microsecond, so they are asked for together.
      __builtin_prefetch(&inside_, 1), __builtin_prefetch(&shares_[self], 1);
      // Announce, then look: either the caller waits for us, or we see that its job is over.
      ++inside_;
      if (open_ && self < threads_) {
        for (int at = 0; at < 256; at += 64) __builtin_prefetch(static_cast<const char*>(context_) + at);
        set_flush_denormals(flush_denormals_);
        work(self);
      }
      --inside_;
    }
  }

  void work(int self) {
    as_part_of_job([&] {
      for (int i = 0; i < threads_; ++i) {
        Share& share = shares_[(self + i) % threads_];
        while (share.next.load(std::memory_order_relaxed) < share.end && !failed_.load(std::memory_order_relaxed)) {
          if (const int64_t index = share.next++; index < share.end) task_(context_, index);
        }
      }
    });
  }

  template <class Action>
  void as_part_of_job(const Action& action) {
    this_thread.job_failed = &failed_;
    try {
      action();
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
    this_thread.job_failed = nullptr;
  }

  std::mutex owner_;
  int workers_ = 0;
  std::atomic<bool> failed_{false};
  std::exception_ptr error_;

  alignas(128) std::atomic<bool> open_{false};
  std::atomic<int> inside_{0};
  int threads_ = 0;
  Task task_ = nullptr;
  const void* context_ = nullptr;
  bool flush_denormals_ = false;

  Share shares_[kMaxThreads];
  Doorbell doorbells_[kMaxThreads];
};

// Never destroyed: workers may outlive static destructors. A forked child has none of them, so it starts afresh.
std::atomic<Pool*> current_pool{nullptr};
[[maybe_unused]] const bool fork_handler = on_fork(nullptr, nullptr, [] { current_pool = nullptr; });

Pool& pool() {
  Pool* existing = current_pool;
  if (existing) return *existing;
  Pool* fresh = new Pool;
  if (current_pool.compare_exchange_strong(existing, fresh)) return *fresh;
  delete fresh;
  return *existing;
}

int default_threads() {
  int64_t count = 0;
  for (const char* name : {"MKL_NUM_THREADS", "OMP_NUM_THREADS"}) {
    if (const char* requested = std::getenv(name); requested && count <= 0)
      count = std::strtoll(requested, nullptr, 10);
  }
  if (count <= 0) count = usable_cores();
  return std::clamp<int64_t>(count, 1, kMaxThreads);
}

std::atomic<int> thread_count{0};

}  // namespace

int num_threads() {
  if (thread_count.load(std::memory_order_relaxed) == 0) {
    int unset = 0;
    thread_count.compare_exchange_strong(unset, default_threads());
  }
  return thread_count.load(std::memory_order_relaxed);
}

void set_num_threads(int count) { thread_count = std::clamp(count, 1, kMaxThreads); }

bool in_parallel_region() { return this_thread.job_failed; }

void allow_interrupt(int64_t work) {
  if ((this_thread.work_since_look += work) >= kWorkBetweenLooks) look_for_interrupt();
}

int64_t Progress::look(int64_t started) {
  using Clock = std::chrono::steady_clock;
  const Clock::duration now = Clock::now().time_since_epoch();
  if (started == 0) return now.count();
  if (now - Clock::duration(started) >= kCheckInterval) look_for_interrupt();
  return started;
}

void set_interrupt_check(void (*check)()) { interrupt_check = check; }

void run_tasks(int64_t count, Task task, const void* context) {
  if (count > 1 && !in_parallel_region()) {
    const int threads = std::min<int64_t>(count, num_threads());
    if (threads > 1 && pool().try_run(threads, count, task, context)) return;
  }
  for (int64_t index = 0; index < count; ++index) task(context, index);
}

}  // namespace rushlight
