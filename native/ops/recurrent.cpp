// One recurrent layer in one direction. `_ops/layers/rnn_primitives.py` describes the arguments.
#include "kernels/layers/recurrent.h"

#include <vector>

#include "ops/dense.h"
#include "ops/products.h"

namespace rushlight::core {
namespace {

constexpr const char* kOp = "recurrence";

Cell cell_at(Args args, size_t place) {
  if (is_text_at<"lstm">(args, place)) return Cell::kLstm;
  if (is_text_at<"gru">(args, place)) return Cell::kGru;
  if (is_text_at<"rnn_tanh">(args, place)) return Cell::kTanh;
  if (is_text_at<"rnn_relu">(args, place)) return Cell::kRelu;
  fail(kOp, ": the cell must be 'lstm', 'gru', 'rnn_tanh' or 'rnn_relu'.");
}

struct RecurrentCall {
  const Args args;
  const Ref<Array> weight;
  std::vector<int64_t> starts{0};
  Recurrence shape;
  int64_t rows, gates, memos;

  // The batch sizes are at `steps`, and whether to go in reverse is next.
  RecurrentCall(Args args, size_t mode, size_t weight_place, size_t steps)
      : args(args), weight(dense(array_at(args, weight_place))) {
    if (weight->ndim != 2 || !weight->size) fail(kOp, ": weight has shape ", weight->shape(), ", not two sizes");
    int64_t previous = INT32_MAX;
    for (int64_t size : IntsAt(args, steps)) {
      if (size < 1 || size > previous) fail(kOp, ": batch sizes must be positive and never grow, but one is ", size);
      starts.push_back(starts.back() + size), previous = size;
    }
    if (starts.size() == 1) fail(kOp, ": there are no steps");
    const int64_t count = starts.size() - 1, width = weight->shape()[1];
    shape = {cell_at(args, mode), count, starts[1], width, starts.data(), int_at(args, steps + 1) != 0};
    rows = starts.back(), gates = gate_count(shape.cell) * width, memos = memo_count(shape.cell) * width;
    check_shape(*weight, sizes({gates, width}), kOp, "weight");
  }

  // A copy of a state for the kernel to update, with zeros for None.
  Ref<Array> state_at(size_t place, const char* name) const {
    const Ref<Array> copy = new_floats(sizes({shape.batch, shape.width}));
    const Ref<Array> source = optional_floats_at(args, place, copy->shape(), kOp, name);
    source ? std::copy_n(elements_of(source), copy->size, elements_of(copy))
           : std::fill_n(elements_of(copy), copy->size, 0.0f);
    return copy;
  }

  Recurrence layer() const {
    Recurrence made = shape;
    return made.weight = elements_of(weight), made;
  }

  int64_t work() const { return rows * gates * (1 + shape.width / 16); }
};

}  // namespace

// `(rows, w_ih, b_ih, hidden, cell, w_hh, b_hh, mode, batch_sizes, reverse, remember)`
RUSHLIGHT_OP(recurrence) {
  const RecurrentCall call(args, 7, 5, 8);
  const Ref<Array> gates = linear(dense(array_at(args, 0)), *dense(array_at(args, 1)),
                                  optional_floats_at(args, 2, sizes({call.gates}), kOp, "b_ih"));
  check_shape(*gates, sizes({call.rows, call.gates}), kOp, "gates");
  const Ref<Array> bias = optional_floats_at(args, 6, sizes({call.gates}), kOp, "bias");
  const Ref<Array> hidden = call.state_at(3, "hidden"), cell = call.state_at(4, "cell");
  const Ref<Array> out = new_floats(sizes({call.rows, call.shape.width}));
  const Ref<Array> memo = new_floats(sizes({int_at(args, 10) ? call.rows : 0, call.memos}));
  launch(call.work(), recur, call.layer(),
         RecurrenceForward{elements_of(gates), elements_of(bias), elements_of(hidden), elements_of(cell),
                           elements_of(out), memo->size ? elements_of(memo) : nullptr});
  return give_tuple(results, out, hidden, cell, memo);
}

// `(mode, by_output, by_hidden, by_cell, memo, weight, batch_sizes, reverse)`
RUSHLIGHT_OP(recurrence_backward) {
  const RecurrentCall call(args, 0, 5, 6);
  const Ref<Array> memo = floats_at(args, 4, sizes({call.rows, call.memos}), kOp, "memo");
  const Ref<Array> out = optional_floats_at(args, 1, sizes({call.rows, call.shape.width}), kOp, "out");
  const Ref<Array> hidden = call.state_at(2, "hidden"), cell = call.state_at(3, "cell");
  const Ref<Array> input_gates = new_floats(sizes({call.rows, call.gates}));
  const Ref<Array> hidden_gates = call.shape.cell == Cell::kGru ? new_floats(input_gates->shape()) : input_gates;
  launch(call.work(), recur_backward, call.layer(),
         RecurrenceBackward{elements_of(memo), elements_of(out), elements_of(hidden), elements_of(cell),
                            elements_of(input_gates), elements_of(hidden_gates)});
  return give_tuple(results, input_gates, hidden, cell, hidden_gates);
}

}  // namespace rushlight::core
