// Whether this thread's arithmetic treats denormal numbers as zero.
#pragma once

namespace rushlight {

bool flushes_denormals();

// Returns false if the processor has no such mode.
bool set_flush_denormals(bool flush);

}  // namespace rushlight
