#include "runtime/buffers.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <thread>

#include "runtime/system.h"

#ifdef RUSHLIGHT_SANITIZED
#include <sanitizer/asan_interface.h>
#endif

namespace rushlight {
namespace {

constexpr size_t kAlignment = 64;
constexpr size_t kLargestRequest = size_t{1} << 47;
constexpr size_t kLargestCached = size_t{256} << 20;
constexpr size_t kCacheLimit = size_t{1} << 30;
// The cache may always hold this much. It holds more only for work that has shown that it repeats, and only until
// the sizes of that work have gone unused for a whole sweep.
constexpr size_t kAllowance = size_t{64} << 20;
constexpr std::chrono::seconds kSweepInterval{4};
// The cache may raise the process's peak by this much, or by a sixth, whichever is more.
constexpr size_t kPeakAllowance = size_t{28} << 20;
// malloc would keep what the cache gives up, so large buffers come straight from the system.
constexpr size_t kMappingThreshold = size_t{1} << 20;
constexpr size_t kHugePageThreshold = size_t{4} << 20;

// Sizes are rounded up to classes: multiples of 64 bytes up to 1 KB, then eight steps to each doubling.
constexpr int class_of(size_t bytes) {
  const size_t lines = (std::max<size_t>(bytes, 1) - 1) / kAlignment;
  const int shift = std::max(static_cast<int>(std::bit_width(lines)), 4) - 4;
  return 8 * shift + static_cast<int>(lines >> shift);
}

constexpr size_t capacity_of(int size_class) {
  const int shift = std::max(size_class / 8, 1) - 1;
  return (static_cast<size_t>(size_class - 8 * shift + 1) << shift) * kAlignment;
}

static_assert(capacity_of(class_of(1)) == 64 && capacity_of(class_of(1024)) == 1024);
static_assert(capacity_of(class_of(1025)) == 1152 && capacity_of(class_of(1 << 20)) == 1 << 20);

constexpr int kCachedClasses = class_of(kLargestCached) + 1;

// Sits just before the buffer that it describes.
struct Header {
  void* allocation;
  Header* next_free;
  int size_class;

  void* buffer() { return this + 1; }
  size_t capacity() const { return capacity_of(size_class); }
};

Header* header_of(void* buffer) { return static_cast<Header*>(buffer) - 1; }

// Tells AddressSanitizer how much of a buffer may be used. It cannot see the cache, or the rounding of sizes.
void* with_usable(void* buffer, [[maybe_unused]] size_t bytes) {
#ifdef RUSHLIGHT_SANITIZED
  __asan_poison_memory_region(buffer, header_of(buffer)->capacity());
  __asan_unpoison_memory_region(buffer, bytes);
#endif
  return buffer;
}

size_t bytes_around(size_t capacity) { return capacity + sizeof(Header) + kAlignment; }

void* take_from_system(size_t capacity, bool zeroed) {
  const size_t bytes = bytes_around(capacity);
  if (capacity < kMappingThreshold) return zeroed ? std::calloc(bytes, 1) : std::malloc(bytes);
  return take_pages(bytes);
}

void give_to_system(Header* header) {
  with_usable(header->buffer(), header->capacity());
  if (header->capacity() < kMappingThreshold) return std::free(header->allocation);
  return_pages(header->allocation, bytes_around(header->capacity()));
}

class Cache {
 public:
  std::mutex mutex;
  size_t live = 0, cached = 0;
  bool sweeping = false;

  // Returns a cached buffer that is large enough, or else makes room for a new one and returns null.
  Header* take(int size_class) {
    // A somewhat larger buffer will do, which keeps the cache small when sizes vary from step to step.
    const int last = std::min(size_class + (capacity_of(size_class) >= 65536 ? 4 : 0), kCachedClasses - 1);
    for (int candidate = size_class; candidate <= last; ++candidate) {
      if (free_[candidate]) {
        last_used_[candidate] = ++clock_;
        add_live(capacity_of(candidate));
        return pop(candidate);
      }
    }
    // Asking again for what was given back shows that the work repeats.
    for (int candidate = size_class; candidate <= last; ++candidate) {
      if (given_back_[candidate] == 0) continue;
      --given_back_[candidate];
      limit_ = std::min(limit_ + capacity_of(candidate), kCacheLimit);
      break;
    }
    add_live(capacity_of(size_class));
    shrink_to(peak_ + std::max(kPeakAllowance, peak_ / 6) - live);
    return nullptr;
  }

  void put(Header* header) {
    live -= header->capacity();
    if (header->size_class >= kCachedClasses) return give_to_system(header);
    header->next_free = free_[header->size_class];
    free_[header->size_class] = header;
    last_used_[header->size_class] = ++clock_;
    cached += header->capacity();
    if (cached > limit_) give_back(limit_);
    if (cached > kAllowance && !sweeping) sweeping = start_in_background([this] { sweep(); });
  }

  void shrink_to(size_t limit) {
    evict(limit, clock_, [](int) {});
  }

  void clear() {
    shrink_to(0);
    trim_heap();
    std::ranges::fill(given_back_, 0);
    peak_ = live, limit_ = kAllowance, untrimmed_ = 0;
  }

 private:
  // Frees the sizes that have gone unused for longest, but none used after `time`. Calls `note` with each one's class.
  template <class Note>
  void evict(size_t limit, uint64_t time, const Note& note) {
    while (cached > limit) {
      int stalest = -1;
      for (int i = 0; i < kCachedClasses; ++i) {
        if (free_[i] && (stalest < 0 || last_used_[i] < last_used_[stalest])) stalest = i;
      }
      if (last_used_[stalest] > time) return;
      for (; free_[stalest] && cached > limit; note(stalest)) give_to_system(pop(stalest));
    }
  }

  void give_back(size_t limit, uint64_t time = UINT64_MAX) {
    evict(limit, time, [this](int size_class) {
      ++given_back_[size_class];
      if (capacity_of(size_class) < kMappingThreshold) untrimmed_ += capacity_of(size_class);
    });
    if (untrimmed_ >= kAllowance / 4) trim_heap(), untrimmed_ = 0;
  }

  // Runs on a thread of its own for as long as the cache holds more than its allowance.
  void sweep() {
    std::unique_lock lock(mutex);
    while (cached > kAllowance) {
      const uint64_t time = clock_;
      lock.unlock();
      std::this_thread::sleep_for(kSweepInterval);
      lock.lock();
      const size_t before = cached;
      give_back(kAllowance, time);
      limit_ -= std::min(before - cached, limit_ - kAllowance);
    }
    sweeping = false;
  }

  void add_live(size_t bytes) {
    live += bytes;
    peak_ = std::max(peak_, live);
  }

  Header* pop(int size_class) {
    Header* header = free_[size_class];
    free_[size_class] = header->next_free;
    cached -= header->capacity();
    return header;
  }

  Header* free_[kCachedClasses] = {};
  uint64_t last_used_[kCachedClasses] = {};
  uint64_t given_back_[kCachedClasses] = {};
  uint64_t clock_ = 0;
  size_t peak_ = 0, limit_ = kAllowance, untrimmed_ = 0;
};

// Never destroyed, since arrays may be freed after static destructors have run.
Cache& cache = *new Cache;

// Holding the lock across a fork gives the child consistent lists. It has no sweeping thread.
[[maybe_unused]] const bool fork_handlers = on_fork([] { cache.mutex.lock(); }, [] { cache.mutex.unlock(); },
                                                    [] { cache.sweeping = false, cache.mutex.unlock(); });

void* allocate_from_system(int size_class, bool zeroed) {
  const size_t capacity = capacity_of(size_class);
  void* allocation = take_from_system(capacity, zeroed);
  if (!allocation) return nullptr;
  const uintptr_t start = (reinterpret_cast<uintptr_t>(allocation) + sizeof(Header) + kAlignment - 1) & -kAlignment;
  if (capacity >= kHugePageThreshold) prefer_huge_pages(allocation, bytes_around(capacity));
  return (new (header_of(reinterpret_cast<void*>(start))) Header{allocation, nullptr, size_class})->buffer();
}

void* allocate(size_t bytes, bool zeroed) {
  if (bytes > kLargestRequest) return nullptr;
  const int size_class = class_of(bytes);
  std::unique_lock lock(cache.mutex);
  Header* header = cache.take(size_class);
  lock.unlock();
  if (header) {
    void* buffer = with_usable(header->buffer(), bytes);
    return zeroed ? std::memset(buffer, 0, bytes) : buffer;
  }
  if (void* buffer = allocate_from_system(size_class, zeroed)) return with_usable(buffer, bytes);

  lock.lock();
  cache.shrink_to(0);
  if (void* buffer = allocate_from_system(size_class, zeroed)) return with_usable(buffer, bytes);
  cache.live -= capacity_of(size_class);
  cache.clear();
  return nullptr;
}

}  // namespace

void* allocate_buffer(size_t bytes) { return allocate(bytes, false); }

void* allocate_zeroed_buffer(size_t bytes) { return allocate(bytes, true); }

void* resize_buffer(void* buffer, size_t bytes) {
  if (!buffer) return allocate_buffer(bytes);
  const size_t capacity = header_of(buffer)->capacity();
  if (bytes <= capacity && bytes >= capacity / 2) return with_usable(buffer, bytes);
  void* resized = allocate_buffer(bytes);
  if (resized) {
    std::memcpy(resized, with_usable(buffer, capacity), std::min(bytes, capacity));
    release_buffer(buffer);
  }
  return resized;
}

void release_buffer(void* buffer) {
  if (!buffer) return;
  std::lock_guard lock(cache.mutex);
  cache.put(header_of(with_usable(buffer, 0)));
}

void empty_cache() {
  std::lock_guard lock(cache.mutex);
  cache.clear();
}

size_t cached_bytes() {
  std::lock_guard lock(cache.mutex);
  return cache.cached;
}

}  // namespace rushlight
