// The instructions of a program. Strides are in bytes.
#pragma once

#include "graph/traces.h"

namespace rushlight::graph {

struct Strided {
  Place place;
  std::vector<int64_t> strides;
};

// Any native kernel, called as eager code calls it. Its results become the buffers `results`.
struct Invocation {
  struct Argument {
    Operation::Argument::Sort sort;
    Ref<Object> value;  // A model or an attribute.
    Place place;        // For a scalar, `slot` is its number.
  };

  Primitive* primitive;
  const Plan* plan;
  std::vector<Argument> arguments;
  std::optional<Argument> target;
  std::vector<std::pair<int, Ref<Array>>> results;
};

void add_invocation(Program& program, Invocation invocation);

// Elementwise ops and sums of rows, which run one tile at a time, so that what passes between them stays in cache.
struct Chain {
  static constexpr int kRegisters = 6;
  static constexpr int64_t kRegisterBytes = 8192;
  static constexpr int kRowSum = -1, kRowMean = -2;

  struct Link {
    int op;  // In the vector table, or one of the two above.
    // Its result has one value for each row.
    bool is_per_row;
    // The result, then the operands: each a stream's number, or `~register`.
    std::vector<int> sources;
  };

  int64_t item_size;
  std::vector<int64_t> sizes;  // Innermost first, and at least two.
  // Along the innermost dimension, each is contiguous or repeats.
  std::vector<Strided> streams;
  std::vector<Link> links;
};

Instruction chain(Chain described);

// As `Product` of `kernels/products/matmul.h`, with a contiguous result.
struct Multiplication {
  int64_t item_size, m, n, k;
  Strided a, b;
  Place c;
  std::optional<Place> bias;
  bool accumulate;
  int activation;  // In the vector table, or -1.
};

Instruction multiplication(const Multiplication& described);
// `to` has no stride along the dimensions that are summed, and is otherwise row-major.
Instruction summation(int64_t item_size, Shape shape, const Strided& to, const Strided& from);
// The two do not overlap.
Instruction copy(int64_t item_size, Shape shape, const Strided& to, const Strided& from);

// The calls of a trace, one by one.
std::shared_ptr<Program> plain_program(const Step& end, std::vector<uint8_t> wanted);

}  // namespace rushlight::graph
