#include "runtime/caches.h"

#include <cstdio>

namespace rushlight {

int64_t last_cache_bytes() {
  static const int64_t bytes = [] {
    // `sysconf` adds up all the caches of a processor that has several.
    long long kilobytes = 1 << 30;
    if (std::FILE* file = std::fopen("/sys/devices/system/cpu/cpu0/cache/index3/size", "r")) {
      [[maybe_unused]] const int found = std::fscanf(file, "%lldK", &kilobytes);
      std::fclose(file);
    }
    return kilobytes << 10;
  }();
  return bytes;
}

}  // namespace rushlight
