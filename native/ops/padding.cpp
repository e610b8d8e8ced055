// Padding a contiguous array in one pass, a row at a time.
#include "ops/copies.h"
#include "ops/dense.h"
#include "runtime/buffers.h"
#include "runtime/pool.h"

namespace rushlight::core {
namespace {

enum class Mode { kConstant, kReflect, kReplicate, kCircular };

// The place that `place` repeats, counting from the first of `size` elements, or -1 if it holds the constant.
int64_t source_of(int64_t place, int64_t size, Mode mode) {
  if (place >= 0 && place < size) return place;
  if (mode == Mode::kConstant) return -1;
  if (mode == Mode::kReplicate) return place < 0 ? 0 : size - 1;
  if (mode == Mode::kReflect) return place < 0 ? -place : 2 * (size - 1) - place;
  return place < 0 ? place + size : place - size;
}

// Rows run along the last dimension that is padded, and a cell is all that lies beyond it.
struct Padding {
  Mode mode;
  int inner;
  Shape shape, padded, before, strides;
  int64_t cell_bytes;
  const char *input, *blank;  // The second is a cell of the constant.
  char* out;

  template <int kBytes>
  void fill_rows(int64_t begin, int64_t end) const {
    const Mode how = mode;
    const char* const constant = blank;
    const int64_t bytes = kBytes ? kBytes : cell_bytes, size = shape[inner], width = padded[inner],
                  shift = before[inner];
    const int64_t left = std::clamp<int64_t>(shift, 0, width), right = std::clamp(shift + size, left, width);
    const auto fill_row = [=](char* row, const char* from) {
      const auto border = [=](int64_t i) {
        std::memcpy(row + i * bytes, how == Mode::kConstant ? constant : from + source_of(i - shift, size, how) * bytes,
                    bytes);
      };
      for (int64_t i = 0; i < (from ? left : right); ++i) border(i);
      if (from && left < right) std::memcpy(row + left * bytes, from + (left - shift) * bytes, (right - left) * bytes);
      for (int64_t i = right; i < width; ++i) border(i);
    };
    const int down = inner - 1;
    if (down < 0) return fill_row(out, input);
    const int64_t height = padded[down], rows = shape[down], above = before[down], pitch = strides[down];
    for (char* row = out + begin * width * bytes; begin < end;) {
      const char* plane = input;
      for (int64_t d = down - 1, rest = begin / height; plane && d >= 0; rest /= padded[d--]) {
        const int64_t place = source_of(rest % padded[d] - before[d], shape[d], how);
        plane = place < 0 ? nullptr : plane + place * strides[d];
      }
      for (int64_t y = begin % height; y < height && begin < end; ++y, ++begin, row += width * bytes) {
        const int64_t place = source_of(y - above, rows, how);
        fill_row(row, plane && place >= 0 ? plane + place * pitch : nullptr);
      }
    }
  }
};

}  // namespace

// `(input, margins, mode, value)`
RUSHLIGHT_OP(pad) {
  constexpr int64_t kWidestMargin = 1 << 30;
  const Ref<Array> input = array_at(args, 0);
  Args margins;
  if (!input->is_plain() || !input->contiguous || !input->size || !host::read_items(argument(args, 1), margins))
    return false;
  if (std::ssize(margins) > input->ndim) return false;
  using enum Mode;
  const Mode mode = is_text_at<"constant">(args, 2)    ? kConstant
                    : is_text_at<"reflect">(args, 2)   ? kReflect
                    : is_text_at<"replicate">(args, 2) ? kReplicate
                                                       : kCircular;
  Dims padded(input->shape()), before(input->ndim);
  std::ranges::fill(before, 0);
  int inner = -1;
  for (size_t k = 0, d = input->ndim - margins.size(); k < margins.size(); ++k, ++d) {
    const IntsAt pair(margins, k);
    const int64_t size = padded[d], most = mode == kReflect ? size - 1 : mode == kCircular ? size : kWidestMargin;
    if (pair.size() != 2 || std::ranges::max(pair) > most || std::ranges::min(pair) < (mode == kConstant ? -size : 0))
      return false;
    before[d] = pair[0], padded[d] += pair[0] + pair[1];
    if (padded[d] <= 0) return false;
    if (pair[0] || pair[1]) inner = d;
  }
  const int64_t item = input->kind->item_size;
  alignas(16) char constant[16];
  if (inner < 0) return results.give(contiguous_copy(*input));
  if (!store_number(*input->kind, argument(args, 3), false, constant)) return false;
  const int64_t cell = item * product_of(input->shape().subspan(inner + 1)),
                rows = product_of(Shape(padded).first(inner));
  // A few long rows are better shared among threads by the host's copies. A compiled program needs the same answer
  // for any number of threads.
  if (rows < 8 && input->size > 8 * kStreamingGrain) return false;
  const Ref<Array> result = new_array(*input->kind, padded);
  const Scratch<char> blank(cell);
  for (int64_t at = 0; mode == kConstant && at < cell; at += item) std::memcpy(&blank[at], constant, item);
  const Padding padding{
      mode,         inner,         input->shape(), padded, before, input->strides(), cell, elements_of<char>(input),
      blank.data(), result->data()};
  const auto fill = cell == 2   ? &Padding::fill_rows<2>
                    : cell == 4 ? &Padding::fill_rows<4>
                    : cell == 8 ? &Padding::fill_rows<8>
                                : &Padding::fill_rows<0>;
  run_kernel(result->size, [&] {
    parallel_for(rows, ceil_div(kStreamingGrain, result->size / rows + 16),
                 [&](int64_t begin, int64_t end) { (padding.*fill)(begin, end); });
  });
  return results.give(result);
}

}  // namespace rushlight::core
