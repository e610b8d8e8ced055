// TorchScript's source as a tree. JSON is an expression of it too, with three more names.
#pragma once

#include "api/host/builtins.h"

namespace rushlight::api {

struct Callee;

struct Syntax {
  // With their parts. A part that is left out is a constant None.
  enum Sort {
    kConstant,
    kName,           // `text`
    kAttribute,      // owner; `text`
    kCall,           // function, arguments...
    kKeyword,        // value; `text`. Also a parameter, whose part is its default if it has one.
    kSubscript,      // whole, key
    kBounds,         // start, stop, step
    kTupleOf,        // items...
    kListOf,         // items...
    kDictOf,         // key, value, ...
    kComprehension,  // item, target, source
    kOperator,       // operands...; `text` is ATen's name for it
    kAnd,            // left, right
    kOr,             // left, right
    kChoice,         // test, yes, no. As a statement, those two are blocks.
    kBlock,          // statements...
    kAssign,         // target, value
    kFor,            // target, source, block
    kWhile,          // test, block
    kWith,           // manager, block
    kReturn,         // value
    kBreak,
    kContinue,
    kDefinition,  // parameters..., block; `text`
    kClass,       // block; `text`
  } sort;
  std::string text;
  std::vector<Syntax> parts;
  Ref<Object> constant;

  // Filled in by the linker: a variable's place, or what a call runs.
  int slot = -1;
  const Callee* callee = nullptr;
  // The variables that a statement at the top of a function is the last to use.
  std::vector<int> last_uses;
};

// These throw for text that they cannot read. A file is a block.
Syntax parse_file(std::string_view source);
Syntax parse_expression(std::string_view source);
// The value of an expression that is made of constants alone.
Value literal_of(const Syntax& expression);

}  // namespace rushlight::api
