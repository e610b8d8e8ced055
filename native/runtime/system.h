// All that the native code asks of the operating system. `system_posix.cpp` and `system_windows.cpp` answer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace rushlight {

// Memory.

// Fresh pages, all zero, or null if there are none.
void* take_pages(size_t bytes);
void return_pages(void* pages, size_t bytes);
void prefer_huge_pages(void* pages, size_t bytes);
// malloc may keep the pages of what is freed below anything that is still in use. This gives them back.
void trim_heap();

// Threads.

// Kernels keep tiles on the stack, and a thread's own is as small as 128 KB on some systems.
constexpr size_t kLeastThreadStack = size_t{4} << 20;

// Runs `body` on a detached thread, which leaves signals such as Ctrl-C to the host's threads. Returns false if the
// system has no more threads, or no memory for one.
bool start_in_background(std::function<void()> body);
// Gives up the core for some tens of microseconds.
void nap();
[[noreturn]] void sleep_forever();

// Has the handlers, of which any may be null, run around every fork. Returns whether the system can fork.
bool on_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

// The machine.

// The cores that this process may keep busy. Two hardware threads of one core share its arithmetic units, so they
// count once. Apple's efficiency cores, for which the others would wait, do not count.
int64_t usable_cores();
// The second-level cache of one core in bytes, or 0 if the system does not say.
int64_t reported_l2_bytes();

// The C library.

// log |gamma(x)|. `std::lgamma` may also write the sign to a global, which threads would fight over.
double log_gamma(double x);

}  // namespace rushlight
