// Statistics and scans of the lines that run along one dimension of a row-major array.
#pragma once

#include "kernels/elements.h"
#include "runtime/dispatch.h"

namespace rushlight {

// An array seen as [outer, length, inner]. It has `outer * inner` lines.
struct Lines {
  int64_t outer, length, inner;

  int64_t size() const { return outer * length * inner; }
};

// These three take real elements only, and give one result for each line.

// The sum of squared deviations from the mean over `divisor`, or the square root of that.
RUSHLIGHT_KERNEL(line_variances,
                 void(Element element, Lines lines, double divisor, bool root, const void* input, void* out));

enum class Statistic { kNorm1, kNorm2, kNanSum, kProduct, kLogSumExp };
RUSHLIGHT_KERNEL(line_statistics,
                 void(Element element, Lines lines, Statistic statistic, const void* input, void* out));

// The first NaN, or else the first extreme. Lines have between 1 and `kLongestIndexedLine` elements.
constexpr int64_t kLongestIndexedLine = INT32_MAX - 64;
RUSHLIGHT_KERNEL(line_extremes,
                 void(Element element, Lines lines, bool largest, const void* input, void* values, int64_t* indices));

// The extreme so far, and its index: the latest of equal ones, or the latest NaN. For real elements only.
RUSHLIGHT_KERNEL(running_extremes,
                 void(Element element, Lines lines, bool largest, const void* input, void* values, int64_t* indices));

// Running totals, kept in double precision.
enum class Scan { kSum, kProduct, kLogSumExp };
RUSHLIGHT_KERNEL(scan_lines, void(Element element, Lines lines, Scan scan, bool reverse, const void* input, void* out));

// out[i] = terms[i] + factors[i] * out[i - 1]. In reverse it is the transpose of that:
// out[i] = terms[i] + factors[i + 1] * out[i + 1].
RUSHLIGHT_KERNEL(linear_recurrence,
                 void(Element element, Lines lines, bool reverse, const void* factors, const void* terms, void* out));

}  // namespace rushlight
