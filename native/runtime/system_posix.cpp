// Linux and macOS.
#ifndef _WIN32

#ifndef _REENTRANT
#define _REENTRANT  // Without it, macOS does not declare lgamma_r.
#endif

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <memory>
#include <thread>

#include "runtime/cgroups.h"
#include "runtime/system.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif
#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

namespace rushlight {

void* take_pages(size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

void return_pages(void* pages, size_t bytes) { munmap(pages, bytes); }

void prefer_huge_pages([[maybe_unused]] void* pages, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  madvise(pages, bytes, MADV_HUGEPAGE);
#endif
}

void trim_heap() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

bool start_in_background(std::function<void()> body) {
  using Body = std::function<void()>;
  Body* const owned = new (std::nothrow) Body(std::move(body));
  if (!owned) return false;
  const auto run = [](void* given) -> void* { return (*std::unique_ptr<Body>(static_cast<Body*>(given)))(), nullptr; };

  pthread_attr_t attributes;
  size_t stack = 0;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_getstacksize(&attributes, &stack);
  pthread_attr_setstacksize(&attributes, std::max(stack, kLeastThreadStack));

  // The thread inherits this mask.
  sigset_t blocked, previous;
  sigfillset(&blocked);
  for (int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &previous);
  pthread_t thread;
  const bool started = pthread_create(&thread, &attributes, run, owned) == 0;
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  pthread_attr_destroy(&attributes);
  if (!started) delete owned;
  return started;
}

void nap() { std::this_thread::sleep_for(std::chrono::microseconds(30)); }

void sleep_forever() {
  while (true) pause();
}

bool on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  return pthread_atfork(before, in_parent, in_child) == 0;
}

double log_gamma(double x) {
  int sign;
  return lgamma_r(x, &sign);
}

#if defined(__linux__)

static int first_sibling_of(int cpu) {
  char path[96];
  std::snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu);
  if (std::FILE* file = std::fopen(path, "r")) {
    [[maybe_unused]] const int found = std::fscanf(file, "%d", &cpu);
    std::fclose(file);
  }
  return cpu;
}

int64_t usable_cores() {
  int64_t count = std::thread::hardware_concurrency();
  cpu_set_t allowed, cores;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    CPU_ZERO(&cores);
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (!CPU_ISSET(cpu, &allowed)) continue;
      const int first = first_sibling_of(cpu);
      CPU_SET(first, &cores);
    }
    count = CPU_COUNT(&cores);
  }
  return std::min(count, cores_in_quota("").value_or(count));
}

#elif defined(__APPLE__)

// A setting of 32 or 64 bits, or 0 if there is none.
static int64_t setting(const char* name) {
  int64_t value = 0;
  size_t size = sizeof value;
  return sysctlbyname(name, &value, &size, nullptr, 0) == 0 ? value : 0;
}

int64_t usable_cores() {
  const int64_t fastest = setting("hw.perflevel0.physicalcpu");
  return fastest ? fastest : setting("hw.physicalcpu");
}

#else

int64_t usable_cores() { return std::thread::hardware_concurrency(); }

#endif

int64_t reported_l2_bytes() {
#if defined(__APPLE__)
  const int64_t sharers = setting("hw.perflevel0.cpusperl2");
  return sharers ? setting("hw.perflevel0.l2cachesize") / sharers : setting("hw.l2cachesize");
#elif defined(_SC_LEVEL2_CACHE_SIZE)
  return std::max<int64_t>(sysconf(_SC_LEVEL2_CACHE_SIZE), 0);
#else
  return 0;
#endif
}

}  // namespace rushlight

#endif
