// Products with weights of integers.
#include "kernels/products/quantized.h"
#include "ops/copies.h"
#include "ops/stored.h"
#include "ops/views.h"

namespace rushlight::core {
namespace {

// An array of floats or bytes as a matrix of contiguous rows, one for each place before its last dimension.
class Rows {
 public:
  Rows(Ref<Array> given, const char* op) {
    if (!given->ndim) fail(op, ": the input has no dimensions, but needs one for its features.");
    const bool is_ready = given->ndim == 2 && given->strides()[1] == given->kind->item_size && given->is_plain();
    array_ = is_ready || (given->contiguous && given->is_plain()) ? given
             : given->negated                                     ? narrowed(dense(given), *given->kind)
                                                                  : dense(given, given->kind->dtype);
    count = product_of(array_->shape().first(array_->ndim - 1)), length = array_->shape().back();
  }

  Stored stored() const {
    const int64_t stride = array_->ndim == 2 ? array_->strides()[0] / array_->kind->item_size : length;
    return {encoding_of(*array_->kind), elements_of<char>(array_), stride, 1};
  }

  // Another array with as many rows.
  Ref<Array> new_rows(int64_t columns) const {
    Dims shape(array_->shape());
    shape[array_->ndim - 1] = columns;
    return new_array(*array_->kind, shape);
  }

  int64_t work(int64_t columns) const { return std::min(double(count + 4) * length * columns / 16, 1e9); }

  int64_t count, length;

 private:
  Ref<Array> array_;
};

Ref<Array> typed_at(Args args, size_t place, std::initializer_list<DType> dtypes, const char* op) {
  Ref<Array> array = array_at(args, place);
  if (std::ranges::find(dtypes, array->kind->dtype) == dtypes.end()) {
    fail(op, ": operand ", place, " has the wrong dtype. Convert it with `.to`.");
  }
  return array;
}

Rows floats_as_rows(Args args, size_t place, const char* op) {
  return {typed_at(args, place, {DType::kFloat32, DType::kBFloat16, DType::kFloat16}, op), op};
}

void check_depth(const Rows& input, int64_t depth, const char* op) {
  if (input.length != depth) {
    fail(op, ": the input has ", input.length, " features in its last dimension, but the weight takes ", depth, ".");
  }
}

StoredResult result_in(const Array& array) { return {encoding_of(*array.kind), array.data(), array.shape().back()}; }

// The bits of bfloat16 numbers, in a dtype that casting a model leaves alone.
Ref<Array> column_scales_at(Args args, size_t place, const char* op) {
  return dense(typed_at(args, place, {DType::kInt16}, op), DType::kInt16);
}

// The arguments `(blocks, column_scales, rows)` from `place` on.
class Blocks {
 public:
  Blocks(Args args, size_t place, const char* op)
      : blocks_(dense(typed_at(args, place, {DType::kUInt8}, op), DType::kUInt8)),
        scales_(column_scales_at(args, place + 1, op)),
        sized{blocks_->ndim && blocks_->shape().back() == block_bytes(4) ? 4 : 8, int_at(args, place + 2),
              scales_->size} {
    if (sized.rows < 0 || sized.rows >> 62) fail(op, ": a weight cannot have ", sized.rows, " rows.");
    check_shape(*blocks_, sizes({sized.blocks_down(), sized.blocks_across(), block_bytes(sized.bits)}), op,
                "weight_blocks");
  }

  Quantized get() const {
    return {sized.bits, sized.rows, sized.columns, elements_of<uint8_t>(blocks_), elements_of<uint16_t>(scales_)};
  }

 private:
  const Ref<Array> blocks_, scales_;

 public:
  const Quantized sized;
};

}  // namespace

// `(input, weight)`, as for `linear`.
RUSHLIGHT_OP(int_linear) {
  constexpr const char* kOp = "_int_mm";
  const Rows input(typed_at(args, 0, {DType::kInt8, DType::kUInt8}, kOp), kOp);
  const Rows weight(typed_at(args, 1, {DType::kInt8}, kOp), kOp);
  check_depth(input, weight.length, kOp);
  const Ref<Array> out = new_array(kind_on_cpu(DType::kInt32), sizes({input.count, weight.count}));
  launch(input.work(weight.count), multiply_bytes, input.count, weight.count, input.length, input.stored(),
         weight.stored(), elements_of<int32_t>(out));
  return results.give(out);
}

// `(input, weight, scales)`
RUSHLIGHT_OP(weight_int8pack_mm) {
  constexpr const char* kOp = "_weight_int8pack_mm";
  const Rows input = floats_as_rows(args, 0, kOp), weight(typed_at(args, 1, {DType::kInt8}, kOp), kOp);
  check_depth(input, weight.length, kOp);
  const Ref<Array> scales = floats_at(args, 2, sizes({weight.count}), kOp, "scales"),
                   out = input.new_rows(weight.count);
  StoredProduct product{input.count, weight.count, input.length, input.stored(), weight.stored(), result_in(*out)};
  product.c.scales = elements_of(scales);
  launch(input.work(weight.count), multiply_stored, product);
  return results.give(out);
}

// `(input, weight, scales_and_zeros, group_size)`
RUSHLIGHT_OP(weight_int4pack_mm) {
  constexpr const char* kOp = "_weight_int4pack_mm_for_cpu";
  const Rows input = floats_as_rows(args, 0, kOp), weight(typed_at(args, 1, {DType::kUInt8}, kOp), kOp);
  const int64_t group = int_at(args, 3), n = weight.count, k = input.length;
  check_depth(input, 2 * weight.length, kOp);
  if (group < 32 || group > 256 || !std::has_single_bit(uint64_t(group)) || k % group) {
    fail(kOp, ": qGroupSize is ", group, ", but must be 32, 64, 128 or 256, and divide the ", k, " features.");
  }
  const Ref<Array> groups = floats_at(args, 2, sizes({k / group, n, 2}), kOp, "qScaleAndZeros"),
                   out = input.new_rows(n);
  const Stored bytes = weight.stored();
  const Stored codes{Encoding::kGroupedInt4,           bytes.data, 2 * bytes.row_stride, 1, elements_of(groups), 2 * n,
                     std::countr_zero(uint64_t(group))};
  launch(input.work(n), multiply_stored, StoredProduct{input.count, n, k, input.stored(), codes, result_in(*out)});
  return results.give(out);
}

// `(weight, column_scales, bits)`
RUSHLIGHT_OP(quantize_blocks) {
  const Rows source = floats_as_rows(args, 0, "quantize");
  const int64_t bits = int_at(args, 2);
  const Ref<Array> scales = column_scales_at(args, 1, "quantize");
  check_depth(source, scales->size, "quantize");
  if (bits != 4 && bits != 8) fail<std::invalid_argument>("quantize: bits must be 8 or 4, not ", bits, ".");
  Quantized weight{int(bits), source.count, source.length};
  const Ref<Array> out =
      new_array(kind_on_cpu(DType::kUInt8), sizes({weight.blocks_down(), weight.blocks_across(), block_bytes(bits)}));
  weight.blocks = elements_of<uint8_t>(out), weight.column_scales = elements_of<uint16_t>(scales);
  bool finite;
  launch(out->size, [&](Stored from) { finite = quantize_blocks(from, weight); }, source.stored());
  if (!finite) fail<std::invalid_argument>("quantize: a weight holds NaN or infinity, which blocks cannot store.");
  return results.give(out);
}

// `(input, bias, blocks, column_scales, rows)`
RUSHLIGHT_OP(block_linear) {
  const Rows input = floats_as_rows(args, 0, "linear");
  const Blocks weight(args, 2, "linear");
  check_depth(input, weight.sized.columns, "linear");
  const Ref<Array> bias = optional_floats_at(args, 1, sizes({weight.sized.rows}), "linear", "bias");
  const Ref<Array> out = input.new_rows(weight.sized.rows);
  StoredResult result = result_in(*out);
  result.bias = elements_of(bias);
  launch(input.work(weight.sized.rows), multiply_quantized, input.count, input.stored(), weight.get(), result);
  return results.give(out);
}

// `(indices, blocks, column_scales, rows, kind)`
RUSHLIGHT_OP(block_embedding) {
  const Ref<Array> indices = dense(array_at(args, 0), DType::kInt64);
  const Blocks weight(args, 1, "embedding");
  Kind& kind = kind_at(args, 4);
  if (!is_computed_in_float(kind)) fail("embedding: a quantized table gives float32, bfloat16 or float16 only.");
  Dims shape(indices->shape());
  shape.push_back(weight.sized.columns);
  const Ref<Array> out = new_array(kind, shape);
  const std::span<const int64_t> wanted(elements_of<int64_t>(indices), indices->size);
  bool in_range;
  launch(out->size, [&](Quantized table) { in_range = dequantize_rows(table, wanted, result_in(*out)); }, weight.get());
  if (!in_range) {
    fail<std::out_of_range>("embedding: an index is out of range for a table of ", weight.sized.rows,
                            " rows. Valid ones are 0 to ", weight.sized.rows - 1, ".");
  }
  return results.give(out);
}

}  // namespace rushlight::core
