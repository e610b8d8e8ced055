// The share of the processors that Linux's control groups allow, as in a container, a systemd unit or a Slurm job.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace rushlight {

// The tightest quota from this process's own group upwards, rounded up to whole cores. `root` is where /proc and /sys
// lie.
std::optional<int64_t> cores_in_quota(const std::string& root);

}  // namespace rushlight
