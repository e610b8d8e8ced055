// What a saved model can call: ATen's operators, and TorchScript's own on numbers, lists and dicts.
#pragma once

#include "api/jit/syntax.h"

namespace rushlight::api {

// The arguments of a call. Those at the end have names.
struct Given {
  List values;
  std::span<const std::string_view> keywords;

  size_t positional() const { return values.size() - keywords.size(); }
};

// Null if there is nothing of that name.
const Callee* find_callee(const std::string& name);
Value run_callee(const Callee& callee, Given given);

}  // namespace rushlight::api
