#include "runtime/cgroups.h"

#include <algorithm>
#include <cstdio>

namespace rushlight {
namespace {

// Empty if there is no such file.
std::string contents(const std::string& path) {
  std::string text;
  if (std::FILE* file = std::fopen(path.c_str(), "r")) {
    for (int letter; (letter = std::fgetc(file)) != EOF;) text += static_cast<char>(letter);
    std::fclose(file);
  }
  return text;
}

// Version 2 has both numbers in one file. No quota is "max" there, and -1 in version 1.
std::optional<int64_t> quota_of(const std::string& folder) {
  const std::string text = contents(folder + "/cpu.max") + contents(folder + "/cpu.cfs_quota_us") + " " +
                           contents(folder + "/cpu.cfs_period_us");
  long long quota = 0, period = 0;
  if (std::sscanf(text.c_str(), "%lld %lld", &quota, &period) != 2 || quota <= 0 || period <= 0) return std::nullopt;
  return (quota - 1) / period + 1;
}

}  // namespace

std::optional<int64_t> cores_in_quota(const std::string& root) {
  std::optional<int64_t> least;
  const std::string groups = contents(root + "/proc/self/cgroup");
  // A line is "number:controllers:path", with no controllers in version 2.
  for (size_t start = 0, end; (end = groups.find('\n', start)) != groups.npos; start = end + 1) {
    const size_t first = groups.find(':', start), second = groups.find(':', first + 1);
    if (first >= end || second >= end) continue;
    const std::string controllers = groups.substr(first + 1, second - first - 1);
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == groups.npos) continue;
    const std::string mount = root + (controllers.empty() ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    // A container may know its path on the host, and yet have its own group at the top.
    for (std::string path = "/" + groups.substr(second + 1, end - second - 1); !path.empty();
         path.erase(path.rfind('/'))) {
      if (const auto cores = quota_of(mount + path)) least = std::min(*cores, least.value_or(*cores));
    }
  }
  return least;
}

}  // namespace rushlight
