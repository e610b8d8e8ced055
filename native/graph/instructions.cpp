#include "graph/instructions.h"

#include <cstring>
#include <optional>

#include "kernels/elementwise/copy.h"
#include "kernels/products/matmul.h"
#include "kernels/elementwise/pointwise.h"
#include "kernels/reductions/reduce.h"
#include "runtime/buffers.h"

namespace rushlight::replay {
namespace {

constexpr int64_t kBlockBytes = 4096;

void require(bool holds, const char* what) {
  if (!holds) fail("replay: ", what);
}

int find_op(const char* name, size_t inputs) {
  const auto ops = pointwise_ops();
  const auto found = std::ranges::find_if(ops, [=](const PointwiseOp& op) { return !std::strcmp(op.name, name); });
  if (found == ops.end() || found->inputs != static_cast<int>(inputs)) fail("replay: no elementwise kernel ", name);
  return found - ops.begin();
}

bool is_real(const Place& place, int64_t item_size) {
  return PyArray_TYPE(place.layout()) == (item_size == sizeof(float) ? NPY_FLOAT32 : NPY_FLOAT64);
}

// An operand of an elementwise op: a place, a register of a chain, or a number.
struct Source {
  std::optional<Place> place;
  int buffer = -1;
  bool repeats = true;
  alignas(double) char number[sizeof(double)];

  Source(const Memory& memory, nb::handle given, int64_t item_size, bool written) {
    if (nb::isinstance<nb::tuple>(given)) {
      place = memory.place(given, written);
    } else if (nb::isinstance<nb::int_>(given)) {
      buffer = nb::cast<int>(given), repeats = false;
      require(buffer >= 0 && buffer < kChainRegisters, "no such register");
    } else {
      require(!written, "cannot write to a number");
      const double wide = nb::cast<double>(given);
      const float narrow = wide;
      std::memcpy(number, item_size == sizeof(float) ? static_cast<const void*>(&narrow) : &wide, item_size);
    }
  }

  char* data(const Memory& memory) { return place ? memory.data(*place) : number; }
};

// Kernels rearrange the loop that they are given, and most of a `Loop` is unused room.
template <int N>
struct PreparedLoop {
  std::vector<typename Loop<N>::Dim> dims;
  int64_t size;

  explicit PreparedLoop(const Loop<N>& loop) : dims(loop.dims, loop.dims + loop.ndim), size(loop.size()) {}

  void fill(Loop<N>& loop) const {
    loop.ndim = dims.size();
    std::ranges::copy(dims, loop.dims);
  }
};

struct Link {
  int op;
  std::vector<Source> operands;  // The result first.
  char* data[kMaxPointwiseOperands];
};

void run_blocks(const std::vector<Link>& links, int64_t item_size, int64_t begin, int64_t end) {
  alignas(64) char buffers[kChainRegisters][kBlockBytes];
  const PointwiseOp* ops = pointwise_ops().data();
  for (const int64_t block = kBlockBytes / item_size; begin < end; begin += block) {
    PointwiseTile tile{1, std::min(block, end - begin)};
    for (const Link& link : links) {
      for (size_t k = 0; k < link.operands.size(); ++k) {
        const Source& source = link.operands[k];
        tile.repeats[k] = source.repeats;
        tile.data[k] =
            source.buffer >= 0 ? buffers[source.buffer] : link.data[k] + (source.repeats ? 0 : begin * item_size);
      }
      (item_size == sizeof(float) ? ops[link.op].on_floats : ops[link.op].on_doubles)(tile);
    }
  }
}

Instruction run_links(Memory& memory, int64_t size, int64_t item_size, std::vector<Link> links) {
  int64_t grain = kStreamingGrain;
  for (const Link& link : links) grain = std::min(grain, pointwise_ops()[link.op].grain);
  return [=, &memory]() mutable {
    for (Link& link : links) {
      for (size_t k = 0; k < link.operands.size(); ++k) link.data[k] = link.operands[k].data(memory);
    }
    if (size < 2 * grain) return run_blocks(links, item_size, 0, size);
    run_kernel(size, [&] {
      parallel_for(size, grain, [&](int64_t begin, int64_t end) { run_blocks(links, item_size, begin, end); });
    });
  };
}

template <class T>
Instruction typed_product(Memory& memory, Place c, Place a, Place b, std::optional<Place> bias, bool accumulate,
                          const PointwiseOp* activation) {
  const auto matrix = [](const Place& place) {
    const int64_t *strides = place.operand().strides, item = sizeof(T);
    return Matrix<T>{nullptr, strides[0] / item, strides[1] / item};
  };
  const int64_t m = c.operand().shape[0], n = c.operand().shape[1], k = a.operand().shape[1];
  Product<T> product{m, n, k, matrix(a), matrix(b), nullptr, n, nullptr, accumulate};
  if (activation) product.activation = std::is_same_v<T, float> ? activation->on_floats : activation->on_doubles;
  return [=, &memory]() mutable {
    const auto address = [&](const Place& place) { return reinterpret_cast<T*>(memory.data(place)); };
    product.a.data = address(a), product.b.data = address(b), product.c = address(c);
    if (bias) product.bias = address(*bias);
    run_kernel(m * n * k / 16, [&] {
      if constexpr (std::is_same_v<T, float>) gemm(product);
      if constexpr (std::is_same_v<T, double>) gemm_double(product);
    });
  };
}

}  // namespace

Instruction elementwise(Memory& memory, const char* name, nb::handle result, nb::list operands) {
  const int op = find_op(name, operands.size());
  const Place out = memory.place(result, true);
  const int64_t item_size = out.operand().item_size;
  require(is_real(out, item_size), "elementwise ops take float32 or float64");
  std::vector<Source> sources;
  std::vector<Operand> layouts;
  for (nb::handle given : operands) {
    const bool condition = sources.empty() && pointwise_ops()[op].has_condition;
    const Source& source = sources.emplace_back(memory, given, item_size, false);
    require(condition ? source.place && PyArray_TYPE(source.place->layout()) == NPY_BOOL
                      : source.buffer < 0 && (!source.place || is_real(*source.place, item_size)),
            "an operand has the wrong dtype");
    layouts.push_back(source.place ? source.place->operand() : Operand(nullptr, item_size));
    check_broadcasts_to(layouts.back(), out.operand().dims(), name);
  }
  PointwiseLoop whole;
  fill_loop(whole, out.operand(), layouts);
  return [=, &memory, prepared = PreparedLoop(whole)]() mutable {
    PointwiseLoop loop;
    prepared.fill(loop);
    std::fill_n(loop.data, kMaxPointwiseOperands, memory.data(out));
    for (size_t k = 0; k < sources.size(); ++k) loop.data[1 + k] = sources[k].data(memory);
    if (prepared.size) run_kernel(prepared.size, [&] { pointwise(op, item_size, NarrowOperands{}, loop); });
  };
}

Instruction chain(Memory& memory, int64_t size, int64_t item_size, nb::list descriptions) {
  require(item_size == sizeof(float) || item_size == sizeof(double), "a chain takes float32 or float64");
  std::vector<Link> links;
  for (nb::handle description : descriptions) {
    const auto operands = nb::cast<nb::list>(description[2]);
    Link& link = links.emplace_back(Link{find_op(nb::cast<const char*>(description[0]), operands.size())});
    require(!pointwise_ops()[link.op].has_condition, "a chain takes no condition");
    link.operands.emplace_back(memory, description[1], item_size, true);
    for (nb::handle given : operands) link.operands.emplace_back(memory, given, item_size, false);
    for (Source& source : link.operands) {
      if (!source.place) continue;
      source.repeats = source.place->size() != size;
      require(is_real(*source.place, item_size) && PyArray_IS_C_CONTIGUOUS(source.place->layout()) &&
                  (!source.repeats || (source.place->size() == 1 && &source != &link.operands[0])),
              "an operand of a chain must be contiguous, or one number");
    }
  }
  return run_links(memory, size, item_size, std::move(links));
}

Instruction copy(Memory& memory, nb::handle result, nb::handle given) {
  const Place out = memory.place(result, true), source = memory.place(given, false);
  const Operand input = source.operand();
  require(PyArray_EquivArrTypes(out.layout(), source.layout()), "a copy keeps the dtype");
  check_broadcasts_to(input, out.operand().dims(), "copy");
  if (out.size() == source.size() && PyArray_IS_C_CONTIGUOUS(out.layout()) &&
      PyArray_IS_C_CONTIGUOUS(source.layout()) && out.size() < kStreamingGrain) {
    return [=, &memory, bytes = out.size() * input.item_size] {
      std::memmove(memory.data(out), memory.data(source), bytes);
    };
  }
  Loop<2> whole;
  fill_loop(whole, out.operand(), {&input, 1});
  return [=, &memory, prepared = PreparedLoop(whole), item_size = input.item_size] {
    Loop<2> loop;
    prepared.fill(loop);
    loop.data[0] = memory.data(out), loop.data[1] = memory.data(source);
    if (prepared.size) run_kernel(prepared.size, [&] { copy_strided(loop, item_size); });
  };
}

Instruction sum(Memory& memory, nb::handle result, nb::handle given) {
  const Place out = memory.place(result, true), source = memory.place(given, false);
  const Operand total = out.operand(), input = source.operand();
  require(is_real(out, input.item_size) && is_real(source, input.item_size) && source.size() > 0 &&
              total.ndim == input.ndim && PyArray_IS_C_CONTIGUOUS(out.layout()),
          "a sum takes a nonempty float32 or float64 array, into a row-major one");
  check_broadcasts_to(total, input.dims(), "sum");
  Loop<2> whole;
  for (int64_t d = input.ndim - 1, bytes = input.item_size; d >= 0; bytes *= total.shape[d--]) {
    whole.dims[whole.ndim++] = {input.shape[d], {total.shape[d] == input.shape[d] ? bytes : 0, input.strides[d]}};
  }
  return [=, &memory, prepared = PreparedLoop(whole), item_size = input.item_size, bytes = extent_of(source.model)] {
    Loop<2> loop;
    prepared.fill(loop);
    loop.data[0] = memory.data(out), loop.data[1] = memory.data(source);
    const bool misaligned = reinterpret_cast<uintptr_t>(loop.data[1]) & (item_size - 1);
    const Scratch<char> aligned(misaligned ? bytes : 0);
    if (misaligned) loop.data[1] = static_cast<char*>(std::memcpy(aligned.data(), loop.data[1], bytes));
    run_kernel(prepared.size, [&] { reduce_strided(Reduction::kSum, item_size, loop); });
  };
}

Instruction product(Memory& memory, nb::handle result, nb::handle left, nb::handle right, nb::handle added,
                    bool accumulate, nb::handle activation) {
  const Place c = memory.place(result, true), a = memory.place(left, false), b = memory.place(right, false);
  const int64_t item_size = c.operand().item_size;
  for (const Place* place : {&a, &b, &c}) {
    require(is_real(*place, item_size) && place->operand().ndim == 2 && place->size() > 0, "a product takes matrices");
  }
  check_shape(a.operand().dims(), {c.operand().shape[0], b.operand().shape[0]}, "product", "a");
  require(c.operand().shape[1] == b.operand().shape[1] && PyArray_IS_C_CONTIGUOUS(c.layout()), "a product's result");
  std::optional<Place> bias;
  if (!added.is_none()) {
    bias = memory.place(added, false);
    require(!accumulate && is_real(*bias, item_size) && PyArray_IS_C_CONTIGUOUS(bias->layout()), "a product's bias");
    check_shape(bias->operand().dims(), {c.operand().shape[1]}, "product", "bias");
  }
  const PointwiseOp* op = nullptr;
  if (!activation.is_none()) op = &pointwise_ops()[find_op(nb::cast<const char*>(activation), 1)];
  const auto make = item_size == sizeof(float) ? typed_product<float> : typed_product<double>;
  return make(memory, c, a, b, bias, accumulate, op);
}

}  // namespace rushlight::replay
