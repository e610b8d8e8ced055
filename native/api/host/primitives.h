// The tables that scripts/write_cpp.py fills: dtypes, primitives with their rules, and operators.
#pragma once

#include "api/host/values.h"

namespace rushlight::api {

constexpr int kDTypes = int(DType::kComplex128) + 1;

struct Facts {
  const char* name;
  int category, item_size;
  bool is_signed;
  int wide;
  double min, max, eps;
  int8_t promoted[kDTypes];  // With each other dtype, or -1.
};

extern const Facts dtype_facts[];
inline const Facts& facts_of(const Kind& kind) { return dtype_facts[int(kind.dtype)]; }

// What a rule takes is the place of an argument, that plus `kShapeOf`, or one of the other two.
constexpr int kShapeOf = 100, kResult = 200, kExtras = 201;

struct Rule {
  int operand;  // -1 for one rule that serves all.
  Entry entry;
  std::initializer_list<int> takes;
};

enum Flag : unsigned { kAuxiliary = 1, kHolomorphic = 2, kExact = 4, kToFloat = 8, kNumbers = 16, kVariadic = 32 };

// As `_dispatch/primitive.py` and `pointwise.py` describe these.
struct Declaration {
  const char *name, *node_name;
  Primitive::Family family;
  unsigned flags;
  uint32_t accepted;
  int parameters;
  std::initializer_list<Rule> rules;
  Entry forward;  // For the calls that no kernel takes.
  unsigned promoted;
  Entry returns, check;
};

Value declare(const Declaration& declaration);

// One overload of one of ATen's operators. Its entry takes an argument for every parameter.
struct Operator {
  const char *name, *parameters;
  Entry entry;
};

extern const std::span<const Operator> operators;

void declare_primitives();
void start_primitives();
void start_tape();
void start_random();

// Of loops.cpp. They return false for a primitive or a dtype that they lack.
bool run_plain_loop(const Plan& plan, Args operands, Ref<Array>& out);
Kernel find_own_kernel(std::string_view name);

}  // namespace rushlight::api
