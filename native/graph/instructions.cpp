#include "graph/instructions.h"

#include "kernels/elementwise/copy.h"
#include "kernels/elementwise/pointwise.h"
#include "kernels/products/matmul.h"
#include "kernels/reductions/reduce.h"
#include "ops/copies.h"

namespace rushlight::graph {
namespace {

Tensor* dressed(Tensor& puppet, const Invocation::Argument& operand, const Frame& frame) {
  const Array& model = *static_cast<Array*>(operand.value.get());
  Array& array = *puppet.array;
  array.kind = model.kind, array.reach = model.reach, array.size = model.size, array.ndim = model.ndim;
  array.contiguous = model.contiguous, array.row_major = model.row_major;
  array.layout.clear(), array.layout.append(model.layout), array.shape_tuple = nullptr;
  array.storage->data = frame.address(operand.place), array.storage->size = model.reach;
  return &puppet;
}

void invoke(const Invocation& call, Frame& frame) {
  Small<Object*, 12> args;
  const Ref<Tensor>* puppet = frame.puppets.data();
  for (const Invocation::Argument& each : call.arguments) {
    args.push_back(each.sort == Operation::Argument::kOperand  ? dressed(**puppet++, each, frame)
                   : each.sort == Operation::Argument::kScalar ? frame.scalars[each.place.slot].get()
                                                               : each.value.get());
  }
  Array* const target = call.target ? dressed(**puppet, *call.target, frame)->array.get() : nullptr;
  Results results;
  bool agrees = KernelCall{*call.primitive, call.plan, args, target}.run(results);
  agrees &= results.arrays.size() == call.results.size();
  for (size_t k = 0; agrees && k < call.results.size(); ++k) {
    const auto& [buffer, model] = call.results[k];
    Ref<Array> made = results.arrays[k];
    if (!(agrees = made->kind == model->kind && same_shape(made->shape(), model->shape()))) break;
    // A call that a pass has made does not know the layout that the kernel will choose.
    if (!same_shape(made->strides(), model->strides())) {
      made = new_array(*model->kind, model->shape(), model->strides().data());
      convert(*made, *results.arrays[k]);
    }
    frame.own(buffer, std::exchange(made->storage->data, nullptr));
  }
  if (!agrees) fail("compile: ", call.primitive->name, " did not do what it had done before. Please report this.");
}

template <class T>
void activate(const void* context, T* part, int64_t rows, int64_t columns, int64_t row_stride) {
  const PointwiseOp& op = *static_cast<const PointwiseOp*>(context);
  char* const data = reinterpret_cast<char*>(part);
  const int64_t stride = row_stride * sizeof(T);
  if (columns == row_stride) columns *= rows, rows = 1;
  (std::is_same_v<T, float> ? op.on_floats : op.on_doubles)({rows, columns, {data, data}, {stride, stride}, {}});
}

template <class T>
Instruction typed_multiplication(const Multiplication& p) {
  const auto matrix = [&](const Strided& x) {
    return Matrix<T>{nullptr, x.strides[0] / p.item_size, x.strides[1] / p.item_size};
  };
  Product<T> prepared{p.m, p.n, p.k, matrix(p.a), matrix(p.b), nullptr, p.n, nullptr, p.accumulate};
  if (p.activation >= 0) prepared.finish = {activate<T>, &pointwise_ops()[p.activation]};
  return [prepared, a = p.a.place, b = p.b.place, c = p.c, bias = p.bias](Frame& frame) {
    const auto address = [&](Place place) { return reinterpret_cast<T*>(frame.address(place)); };
    Product<T> product = prepared;
    product.a.data = address(a), product.b.data = address(b), product.c = address(c);
    if (bias) product.bias = address(*bias);
    run_kernel(product.m * product.n * product.k / 16, [&] {
      if constexpr (std::is_same_v<T, float>) gemm(product);
      if constexpr (std::is_same_v<T, double>) gemm_double(product);
    });
  };
}

// Kernels rearrange the loop that they are given, so each run fills a new one.
template <class Kernel>
Instruction over_loop(Shape shape, const Strided& to, const Strided& from, Kernel kernel) {
  std::vector<Loop<2>::Dim> dims;
  int64_t size = 1;
  for (size_t d = shape.size(); d-- > 0; size *= shape[d]) dims.push_back({shape[d], {to.strides[d], from.strides[d]}});
  return [=, to = to.place, from = from.place](Frame& frame) {
    Loop<2> loop;
    loop.data[0] = frame.address(to), loop.data[1] = frame.address(from), loop.ndim = dims.size();
    std::ranges::copy(dims, loop.dims);
    run_kernel(size, [&] { kernel(loop); });
  };
}

}  // namespace

void add_invocation(Program& program, Invocation invocation) {
  const size_t operands =
      std::ranges::count(invocation.arguments, Operation::Argument::kOperand, &Invocation::Argument::sort);
  program.puppet_count = std::max(program.puppet_count, operands + 1);
  program.instructions.push_back([call = std::move(invocation)](Frame& frame) { invoke(call, frame); });
}

Instruction multiplication(const Multiplication& described) {
  return described.item_size == sizeof(float) ? typed_multiplication<float>(described)
                                              : typed_multiplication<double>(described);
}

Instruction summation(int64_t item_size, Shape shape, const Strided& to, const Strided& from) {
  return over_loop(shape, to, from, [=](Loop<2>& loop) { reduce_strided(Reduction::kSum, item_size, loop); });
}

Instruction copy(int64_t item_size, Shape shape, const Strided& to, const Strided& from) {
  constexpr int64_t kFewBytes = 16384;
  int64_t bytes = item_size;
  bool is_one_run = true;
  for (size_t d = shape.size(); d-- > 0; bytes *= shape[d]) {
    is_one_run &= shape[d] == 1 || (to.strides[d] == bytes && from.strides[d] == bytes);
  }
  if (!is_one_run || bytes > kFewBytes) {
    return over_loop(shape, to, from, [=](Loop<2>& loop) { copy_strided(loop, item_size); });
  }
  return [=, to = to.place, from = from.place](Frame& frame) {
    std::memcpy(frame.address(to), frame.address(from), bytes);
  };
}

std::shared_ptr<Program> plain_program(const Step& end, std::vector<uint8_t> wanted) {
  const std::vector<const Step*> steps = end.trace();
  const auto first_result = [](const Step* step) { return step->slot_count - int(step->operation->results.size()); };
  std::vector<const Step*> last_user(end.slot_count);
  for (const Step* step : steps) {
    for (const Place& place : step->places) last_user[place.slot] = step;
    std::fill(last_user.begin() + first_result(step), last_user.begin() + step->slot_count, step);
  }

  auto program = std::make_shared<Program>();
  int scalar = 0;
  for (const Step* step : steps) {
    const Operation& operation = *step->operation;
    std::vector<int> finished;
    const auto note_use = [&](int slot) {
      if (last_user[slot] == step && !wanted[slot]) finished.push_back(slot);
    };
    Invocation call{operation.primitive, operation.plan};
    const Place* place = step->places.data();
    for (const auto& [sort, value] : operation.arguments) {
      call.arguments.push_back({sort, value});
      if (sort == Operation::Argument::kOperand) call.arguments.back().place = *place++;
      if (sort == Operation::Argument::kScalar) call.arguments.back().place.slot = scalar++;
    }
    if (operation.target) call.target = {Operation::Argument::kOperand, operation.target, *place};
    for (const Place& each : step->places) note_use(each.slot);
    for (int slot = first_result(step); const Ref<Array>& model : operation.results) {
      call.results.emplace_back(slot, model), note_use(slot++);
    }
    if (operation.primitive) add_invocation(*program, std::move(call));
    for (int slot : finished) program->instructions.push_back([slot](Frame& frame) { frame.release(slot); });
  }
  program->buffer_count = end.slot_count + 2, program->wanted = std::move(wanted);
  return program;
}

}  // namespace rushlight::graph
