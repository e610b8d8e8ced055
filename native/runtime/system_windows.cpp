#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <process.h>
#include <windows.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "runtime/system.h"

namespace rushlight {
namespace {

// The cores and caches of this process's group of processors, which is where its threads start.
std::vector<SYSTEM_LOGICAL_PROCESSOR_INFORMATION> topology() {
  DWORD bytes = 0;
  GetLogicalProcessorInformation(nullptr, &bytes);
  std::vector<SYSTEM_LOGICAL_PROCESSOR_INFORMATION> parts(bytes / sizeof(SYSTEM_LOGICAL_PROCESSOR_INFORMATION));
  if (!GetLogicalProcessorInformation(parts.data(), &bytes)) parts.clear();
  return parts;
}

}  // namespace

void* take_pages(size_t bytes) { return VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE); }

void return_pages(void* pages, size_t) { VirtualFree(pages, 0, MEM_RELEASE); }

// Large pages need a privilege that users do not have.
void prefer_huge_pages(void*, size_t) {}

void trim_heap() { HeapCompact(GetProcessHeap(), 0); }

// Ctrl-C arrives on a thread of its own, so there is nothing to mask.
bool start_in_background(std::function<void()> body) {
  using Body = std::function<void()>;
  Body* const owned = new (std::nothrow) Body(std::move(body));
  if (!owned) return false;
  const auto run = [](void* given) -> unsigned { return (*std::unique_ptr<Body>(static_cast<Body*>(given)))(), 0; };
  const uintptr_t thread =
      _beginthreadex(nullptr, kLeastThreadStack, run, owned, STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr);
  if (!thread) return delete owned, false;
  CloseHandle(reinterpret_cast<HANDLE>(thread));
  return true;
}

// The shortest sleep lasts until the clock's next tick, up to 16 ms away.
void nap() { SwitchToThread(); }

void sleep_forever() {
  while (true) Sleep(INFINITE);
}

bool on_fork(void (*)(), void (*)(), void (*)()) { return false; }

int64_t usable_cores() {
  // The mask is empty for a process that spans groups.
  DWORD_PTR allowed = 0, present = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present);
  return std::ranges::count_if(topology(), [=](const auto& part) {
    return part.Relationship == RelationProcessorCore && (!allowed || part.ProcessorMask & allowed);
  });
}

int64_t reported_l2_bytes() {
  for (const auto& part : topology()) {
    if (part.Relationship == RelationCache && part.Cache.Level == 2) return part.Cache.Size;
  }
  return 0;
}

double log_gamma(double x) { return std::lgamma(x); }

}  // namespace rushlight

#endif
