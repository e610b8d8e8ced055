// What is known of a call before it runs: a call with the same primitive, layouts and attributes has been seen to give
// results of these layouts, and whether it succeeds does not depend on floating values.
#pragma once

#include <optional>

#include "core/deferral.h"

namespace rushlight::graph {

using namespace core;

// Where an operand starts: in bytes from the address of a slot, which stands for a storage.
struct Place {
  int64_t slot, offset;

  bool operator==(const Place&) const = default;
};

// The one way in which a deferred call can fail on data, which is why it is checked at once.
struct IndexBounds {
  int operand;  // Contiguous int64.
  int64_t count, low, high;
  std::optional<int64_t> ignored;

  bool hold(const char* indices) const;
};

struct Operation {
  struct Argument {
    enum Sort : uint8_t { kOperand, kScalar, kAttribute } sort;
    // An operand's model, an attribute, or the number that a scalar was at first.
    Ref<Object> value;
  };

  std::vector<int64_t> key;
  Primitive* primitive = nullptr;  // Null for the mark that a backward pass leaves in a trace.
  const Plan* plan = nullptr;
  std::vector<Argument> arguments;
  // The model of what it writes into. That is then the last of its operands.
  Ref<Array> target;
  std::vector<Ref<Array>> results;
  bool gives_tuple = false, can_wait = true;
  // Integers and bools are soon needed as indices or in a branch.
  bool gives_floats = true;
  std::optional<IndexBounds> bounds;
  int scalar_count = 0;
  int64_t elements = 0, work = 0;
};

// An array of the same layout, from the start of a storage that has no memory.
Ref<Array> model_of(const Array& array);

bool may_wait(const KernelCall& call);
// Attention of one small query in a half type. It ends every trace of a decoder after a few ops, and those have no
// chains to gain from.
bool decodes_in_half_type(const KernelCall& call);
// Whether a number is an input of the program, so that another value needs no other program.
bool is_scalar(const KernelCall& call, Object* number);
// Everything but the results. It cannot wait if its indices cannot be checked beforehand.
std::unique_ptr<Operation> describe(const KernelCall& call, Shape key);

}  // namespace rushlight::graph
