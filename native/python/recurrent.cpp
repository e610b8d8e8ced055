#include "kernels/layers/recurrent.h"

#include <string_view>
#include <vector>

#include "python/binding.h"

namespace rushlight {
namespace {

constexpr const char* kOp = "recur";

Cell cell_named(std::string_view name) {
  if (name == "lstm") return Cell::kLstm;
  if (name == "gru") return Cell::kGru;
  if (name != "rnn_tanh" && name != "rnn_relu") fail(kOp, ": there is no cell called ", std::string(name));
  return name == "rnn_tanh" ? Cell::kTanh : Cell::kRelu;
}

struct RecurrentCall {
  Array<const float> weight;
  std::vector<int64_t> starts{0};
  Recurrence layer;
  int64_t rows, gates, memos;

  RecurrentCall(const char* name, nb::handle weight_object, const nb::tuple& batch_sizes, bool reverse)
      : weight(read_contiguous<float>(weight_object, kOp, "weight")) {
    if (weight.ndim != 2 || weight.size() == 0) fail(kOp, ": weight has shape ", weight.dims(), ", not two sizes");
    int64_t previous = INT32_MAX;
    for (nb::handle item : batch_sizes) {
      const auto size = nb::cast<int64_t>(item);
      if (size < 1 || size > previous) fail(kOp, ": batch sizes must be positive and never grow, but one is ", size);
      starts.push_back(starts.back() + size), previous = size;
    }
    if (starts.size() == 1) fail(kOp, ": there are no steps");
    layer = {cell_named(name), int64_t(starts.size()) - 1, starts[1], weight.shape[1], starts.data(), reverse,
             weight.data};
    rows = starts.back(), gates = gate_count(layer.cell) * layer.width, memos = memo_count(layer.cell) * layer.width;
    check_shape(weight.dims(), {gates, layer.width}, kOp, "weight");
  }

  // A copy of a state for the kernel to update, with zeros for None.
  Array<float> state(nb::handle given, const char* name) const {
    const auto copy = new_array<float>({layer.batch, layer.width});
    const OptionalFloats source(given, copy.dims(), kOp, name);
    source.data ? std::copy_n(source.data, copy.size(), copy.data) : std::fill_n(copy.data, copy.size(), 0.0f);
    return copy;
  }

  int64_t work() const { return rows * gates * (1 + layer.width / 16); }
};

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  module.def(
      "recur",
      [](const char* name, nb::handle gate_object, nb::handle first_hidden, nb::handle first_cell, nb::handle weight,
         nb::handle bias_object, const nb::tuple& batch_sizes, bool reverse, bool remember) {
        const RecurrentCall call(name, weight, batch_sizes, reverse);
        const auto gates = read_contiguous<float>(gate_object, kOp, "gates");
        check_shape(gates.dims(), {call.rows, call.gates}, kOp, "gates");
        const OptionalFloats bias(bias_object, gates.dims().subspan(1), kOp, "bias");
        const auto hidden = call.state(first_hidden, "hidden"), cell = call.state(first_cell, "cell");
        const auto out = new_array<float>({call.rows, call.layer.width});
        const auto memo = new_array<float>({remember ? call.rows : 0, call.memos});
        run_kernel(call.work(), [&] {
          recur(call.layer, RecurrenceForward{gates.data, bias.data, hidden.data, cell.data, out.data,
                                              remember ? memo.data : nullptr});
        });
        return nb::make_tuple(out.object, hidden.object, cell.object, memo.object);
      },
      "name"_a, "gates"_a, "hidden"_a, "cell"_a.none(), "weight"_a, "bias"_a.none(), "batch_sizes"_a, "reverse"_a,
      "remember"_a);

  module.def(
      "recur_backward",
      [](const char* name, nb::handle out_object, nb::handle last_hidden, nb::handle last_cell, nb::handle memo_object,
         nb::handle weight, const nb::tuple& batch_sizes, bool reverse) {
        const RecurrentCall call(name, weight, batch_sizes, reverse);
        const auto memo = read_contiguous<float>(memo_object, kOp, "memo");
        check_shape(memo.dims(), {call.rows, call.memos}, kOp, "memo");
        const int64_t out_shape[] = {call.rows, call.layer.width};
        const OptionalFloats out(out_object, out_shape, kOp, "out");
        const auto hidden = call.state(last_hidden, "hidden"), cell = call.state(last_cell, "cell");
        const auto input_gates = new_array<float>({call.rows, call.gates});
        const auto hidden_gates = call.layer.cell == Cell::kGru ? new_array<float>(input_gates.dims()) : input_gates;
        run_kernel(call.work(), [&] {
          recur_backward(call.layer, RecurrenceBackward{memo.data, out.data, hidden.data, cell.data, input_gates.data,
                                                        hidden_gates.data});
        });
        return nb::make_tuple(input_gates.object, hidden.object, cell.object, hidden_gates.object);
      },
      "name"_a, "out"_a.none(), "hidden"_a.none(), "cell"_a.none(), "memo"_a, "weight"_a, "batch_sizes"_a, "reverse"_a);
}

}  // namespace rushlight
