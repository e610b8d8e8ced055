#include "api/jit/operators.h"

#include <cmath>
#include <iostream>
#include <map>

#include "api/access.h"
#include "api/files/pickle.h"
#include "api/host/primitives.h"
#include "ops/arguments.h"
#include "rushlight/autograd.h"
#include "rushlight/functions.h"

namespace rushlight::api {
namespace {

struct Parameter {
  std::string type, name;
  bool is_list, is_optional, is_keyword;
  bool spreads;  // One number may stand for the list.
  Ref<Object> usual;
};

struct Overload {
  std::vector<Parameter> parameters;
  Entry entry;
};

// Takes at least `count` arguments, by position.
struct Builtin {
  size_t count;
  Entry entry;
};

Value list_of(Value items) {
  const Value made = py::tuple(items);
  return as<Tuple>(made).is_list = true, made;
}

Value kept(const at::Tensor& tensor) { return Ref(tensor.object()); }

template <at::ScalarType kType>
Value cast(List a) {
  return a[0].sort() == kTensor ? kept(tensor_of(a[0]).to(kType)) : py::absent("a cast of no tensor");
}

Value named(const char* name, List a) { return run_callee(*find_callee(name), {a}); }

Value as_number(Value value) {
  if (value.sort() != kText) return py::float_(value);
  return literal_of(parse_expression(value.text())).real();
}

// `torch.tensor(data)`, from a number or nested lists of them.
Value tensor_from(Value data) {
  if (data.sort() != kTuple)
    return kept(
        at::scalar_tensor(number_of(data), data.sort() == kFloat ? at::get_default_dtype() : number_of(data).type()));
  std::vector<at::Tensor> items;
  for (Value item : data.items()) items.push_back(tensor_of(tensor_from(item)));
  return kept(items.empty() ? at::empty(0) : at::stack(items));
}

#define RUSHLIGHT_TAKING(count, ...)                   \
  Builtin {                                            \
    count, [](List a) -> Value { return __VA_ARGS__; } \
  }
// A tensor's own forms are tried before these.
// clang-format off
const std::map<std::string_view, Builtin> kBuiltins = {
    {"add", RUSHLIGHT_TAKING(2, a[0].sort() == kTuple && as<Tuple>(a[0]).is_list ? list_of(a[0] + a[1]) : a[0] + a[1])},
    {"sub", RUSHLIGHT_TAKING(2, a[0] - a[1])}, {"mul", RUSHLIGHT_TAKING(2, a[0] * a[1])},
    {"div", RUSHLIGHT_TAKING(2, a[0] / a[1])}, {"remainder", RUSHLIGHT_TAKING(2, a[0] % a[1])},
    {"floordiv", RUSHLIGHT_TAKING(2, py::floordiv(a[0], a[1]))}, {"pow", RUSHLIGHT_TAKING(2, py::pow(a[0], a[1]))},
    {"neg", RUSHLIGHT_TAKING(1, -a[0])}, {"abs", RUSHLIGHT_TAKING(1, py::abs(a[0]))},
    {"iadd", RUSHLIGHT_TAKING(2, named(a[0].sort() == kTensor ? "add_" : "add", a))},
    {"isub", RUSHLIGHT_TAKING(2, named(a[0].sort() == kTensor ? "sub_" : "sub", a))},
    {"imul", RUSHLIGHT_TAKING(2, named(a[0].sort() == kTensor ? "mul_" : "mul", a))},
    {"idiv", RUSHLIGHT_TAKING(2, named(a[0].sort() == kTensor ? "div_" : "div", a))},
    {"eq", RUSHLIGHT_TAKING(2, a[0] == a[1])}, {"ne", RUSHLIGHT_TAKING(2, a[0] != a[1])},
    {"lt", RUSHLIGHT_TAKING(2, a[0] < a[1])}, {"le", RUSHLIGHT_TAKING(2, a[0] <= a[1])},
    {"gt", RUSHLIGHT_TAKING(2, a[0] > a[1])}, {"ge", RUSHLIGHT_TAKING(2, a[0] >= a[1])},
    {"__and__", RUSHLIGHT_TAKING(2, a[0] & a[1])}, {"__or__", RUSHLIGHT_TAKING(2, a[0] | a[1])},
    {"__not__", RUSHLIGHT_TAKING(1, !a[0])}, {"__is__", RUSHLIGHT_TAKING(2, py::is(a[0], a[1]))},
    {"__isnot__", RUSHLIGHT_TAKING(2, !py::is(a[0], a[1]))}, {"in", RUSHLIGHT_TAKING(2, py::contains(a[1], a[0]))},
    {"__contains__", RUSHLIGHT_TAKING(2, py::contains(a[0], a[1]))}, {"__getitem__", RUSHLIGHT_TAKING(2, py::at(a[0], a[1]))},
    {"_set_item", RUSHLIGHT_TAKING(3, (py::put(a[0], a[1], a[2]), a[0]))},
    {"min", RUSHLIGHT_TAKING(1, py::min(a))}, {"max", RUSHLIGHT_TAKING(1, py::max(a))},
    {"floor", RUSHLIGHT_TAKING(1, py::floor(a[0]))}, {"ceil", RUSHLIGHT_TAKING(1, py::ceil(a[0]))},
    {"sqrt", RUSHLIGHT_TAKING(1, py::sqrt(a[0]))}, {"log", RUSHLIGHT_TAKING(1, std::log(a[0].real()))},
    {"exp", RUSHLIGHT_TAKING(1, std::exp(a[0].real()))},
    {"int", RUSHLIGHT_TAKING(1, py::int_(a[0]))}, {"float", RUSHLIGHT_TAKING(1, as_number(a[0]))},
    {"bool", RUSHLIGHT_TAKING(1, bool(a[0]))}, {"str", RUSHLIGHT_TAKING(1, py::str(a[0]))},
    {"len", RUSHLIGHT_TAKING(1, py::len(a[0]))}, {"list", RUSHLIGHT_TAKING(1, list_of(a[0]))},
    {"range", RUSHLIGHT_TAKING(1, py::range(a))}, {"zip", RUSHLIGHT_TAKING(1, py::zip(a))},
    {"enumerate", RUSHLIGHT_TAKING(1, py::enumerate(a))},
    {"__range_length", RUSHLIGHT_TAKING(3, py::len(py::range(a)))}, {"__derive_index", RUSHLIGHT_TAKING(3, a[1] + a[0] * a[2])},
    {"append", RUSHLIGHT_TAKING(2, (py::on_append(a[0], a[1]), a[0]))},
    {"slice", RUSHLIGHT_TAKING(2, list_of(py::at(py::pack(a[0].items()), py::slice({a[1], a.size() > 2 ? a[2] : py::None, a.size() > 3 ? a[3] : py::None}))))},
    {"keys", RUSHLIGHT_TAKING(1, list_of(a[0]))}, {"items", RUSHLIGHT_TAKING(1, list_of(py::on_items(a[0])))},
    {"get", RUSHLIGHT_TAKING(2, py::on_get(a))}, {"format", RUSHLIGHT_TAKING(1, py::on_format(a))},
    {"size", RUSHLIGHT_TAKING(1, a.size() > 1 ? py::on_size(a) : list_of(py::get_shape(a[0])))},
    {"shape", RUSHLIGHT_TAKING(1, list_of(py::get_shape(a[0])))}, {"stride", RUSHLIGHT_TAKING(1, py::on_stride(a))},
    {"dim", RUSHLIGHT_TAKING(1, py::get_ndim(a[0]))}, {"ndim", RUSHLIGHT_TAKING(1, py::get_ndim(a[0]))},
    {"numel", RUSHLIGHT_TAKING(1, py::get_numel(a[0]))}, {"item", RUSHLIGHT_TAKING(1, py::on_item(a[0]))},
    {"dtype", RUSHLIGHT_TAKING(1, int(type_of(a[0].kind())))}, {"layout", RUSHLIGHT_TAKING(1, 0)},
    {"device", RUSHLIGHT_TAKING(1, a[0].sort() == kText ? a[0] : "cpu")}, {"cpu", RUSHLIGHT_TAKING(1, a[0])},
    {"is_cuda", RUSHLIGHT_TAKING(1, false)}, {"is_nested", RUSHLIGHT_TAKING(1, false)},
    {"requires_grad", RUSHLIGHT_TAKING(1, py::get_requires_grad(a[0]))},
    {"is_floating_point", RUSHLIGHT_TAKING(1, py::get_is_floating_point(a[0]))},
    {"is_grad_enabled", RUSHLIGHT_TAKING(0, py::grad_enabled())}, {"is_autocast_enabled", RUSHLIGHT_TAKING(0, false)},
    {"set_grad_enabled", RUSHLIGHT_TAKING(1, (c10::GradMode::set_enabled(bool(a[0])), py::None))},
    {"__new__", RUSHLIGHT_TAKING(1, new_instance(a[0].text()))},
    {"NumToTensor", RUSHLIGHT_TAKING(1, kept(at::scalar_tensor(number_of(a[0]), number_of(a[0]).type())))},
    {"tensor", RUSHLIGHT_TAKING(1, tensor_from(a[0]))}, {"as_tensor", RUSHLIGHT_TAKING(1, a[0].sort() == kTensor ? a[0] : tensor_from(a[0]))},
    {"Tensor.float", {1, cast<at::kFloat>}}, {"Tensor.int", {1, cast<at::kInt>}}, {"Tensor.bool", {1, cast<at::kBool>}},
    {"double", {1, cast<at::kDouble>}}, {"long", {1, cast<at::kLong>}}, {"half", {1, cast<at::kHalf>}},
    {"RaiseException", RUSHLIGHT_TAKING(1, (py::raise(a[0]), py::None))},
    {"_assert_scalar", RUSHLIGHT_TAKING(2, a[0] ? py::None : (py::raise(a[1]), py::None))},
    {"warn", RUSHLIGHT_TAKING(1, (std::cerr << "Warning: " << host::text(a[0].get()) << "\n", py::None))},
    {"print", RUSHLIGHT_TAKING(1, (std::cout << host::text((a.size() > 1 ? py::pack(a) : a[0]).get()) << "\n", py::None))},
};
// clang-format on

// `type name` or `type name=default`, apart by semicolons, as `for_scripts` in scripts/cpp_api/signatures.py writes
// them.
std::vector<Parameter> parameters_of(const char* description) {
  std::vector<Parameter> parameters;
  std::istringstream items(description);
  for (std::string item; std::getline(items, item, ';');) {
    const size_t space = item.find(' '), equals = item.find('=');
    const std::string type = item.substr(0, space), name = item.substr(space + 1, equals - space - 1);
    const bool is_keyword = name[0] == '*', is_list = type.find('[') != type.npos;
    parameters.push_back({type.substr(0, type.find_first_of("[?")), name.substr(is_keyword), is_list,
                          type.ends_with('?'), is_keyword, is_list && type.find("[]") == type.npos});
    if (equals != item.npos)
      parameters.back().usual = literal_of(parse_expression(std::string_view(item).substr(equals + 1))).get();
  }
  return parameters;
}

// Changes `value` to what the entry takes, or returns false. `loosely`, a tensor of one element may be a number.
bool fit_one(const std::string& type, Value& value, bool loosely) {
  const Type sort = value.sort();
  if (type == "tensor") return sort == kTensor;
  if (type == "str") return sort == kText;
  if (type == "device") return sort == kText && (c10::Device(value.text()).check_usable(), true);
  if (type == "layout") return sort == kInt && !value;
  if (type == "scalartype") return sort == kInt && (value = &kind_numbered(value.whole()), true);
  if (loosely && sort == kTensor && value.tensor().array->size == 1) value = py::on_item(value);
  if (type == "bool") return value.sort() == kBool || (loosely && value.sort() == kInt);
  if (type == "float") return value.sort() & (kFloat | kInt) && (value = py::float_(value), true);
  return value.sort() & (type == "scalar" ? kNumber : kInt);
}

bool fit(const Parameter& wanted, Value& value, bool loosely) {
  if (value.sort() == kNone) return wanted.is_optional;
  if (!wanted.is_list) return fit_one(wanted.type, value, loosely);
  if (value.sort() != kTuple && !(value.sort() == kInt && (wanted.spreads || loosely))) return false;
  const List items = value.sort() == kTuple ? py::each(value) : py::each(py::pack({value}));
  value = py::pack({});
  for (Value item : items) {
    // Among indices, None stands for a whole dimension.
    if (!(item.sort() == kNone && wanted.name == "indices") && !fit_one(wanted.type, item, loosely)) return false;
    py::on_append(value, item);
  }
  return true;
}

bool bind(const Overload& overload, Given given, bool loosely, Small<Value, 24>& bound) {
  size_t next = 0, named = 0;
  for (const Parameter& wanted : overload.parameters) {
    const size_t keyword = std::ranges::find(given.keywords, wanted.name) - given.keywords.begin();
    Value value = wanted.usual.get();
    if (next < given.positional() && !wanted.is_keyword) {
      // Sizes may be listed one by one, at the end.
      const bool is_last = &wanted == &overload.parameters.back() || (&wanted + 1)->is_keyword;
      const bool takes_rest =
          loosely && is_last && wanted.is_list && wanted.type == "int" && given.values[next].sort() == kInt;
      value = takes_rest ? py::pack(given.values.subspan(next, given.positional() - next)) : given.values[next];
      next = takes_rest ? given.positional() : next + 1;
    } else if (keyword < given.keywords.size()) {
      value = given.values[given.positional() + keyword], ++named;
    }
    if (!value.get() || !fit(wanted, value, loosely)) return false;
    bound.push_back(value);
  }
  return next == given.positional() && named == given.keywords.size();
}

}  // namespace

struct Callee {
  std::string name;
  std::vector<Overload> overloads;
  const Builtin* builtin = nullptr;
};

const Callee* find_callee(const std::string& name) {
  static auto& known = *new std::map<std::string, Callee>;
  if (known.contains(name)) return &known[name];
  Callee made{name, {}, kBuiltins.contains(name) ? &kBuiltins.at(name) : nullptr};
  for (const Operator& op : operators) {
    if (op.name == name) made.overloads.push_back({parameters_of(op.parameters), op.entry});
  }
  return made.builtin || !made.overloads.empty() ? &(known[name] = std::move(made)) : nullptr;
}

Value run_callee(const Callee& callee, Given given) {
  for (bool loosely : {false, true}) {
    for (const Overload& overload : callee.overloads) {
      Small<Value, 24> bound;
      if (!bind(overload, given, loosely, bound)) continue;
      const Value result = overload.entry(bound);
      return result.sort() == kTuple && callee.name.find("split") != callee.name.npos ? list_of(result) : result;
    }
    if (!callee.builtin || given.positional() < callee.builtin->count) continue;
    const Value made = callee.builtin->entry(given.values.first(given.positional()));
    // A warning's options only place it. A new tensor's are those of `to`.
    if (given.keywords.empty() || callee.name == "warn") return made;
    if (!callee.name.ends_with("tensor")) break;
    return run_callee(
        *find_callee("to"),
        {py::each(py::chain({py::pack({made}), py::pack(given.values.last(given.keywords.size()))})), given.keywords});
  }
  std::string described;
  for (size_t k = 0; k < given.values.size(); ++k) {
    described += (k ? ", " : "") +
                 (k < given.positional() ? "" : std::string(given.keywords[k - given.positional()]) + "=") +
                 class_of(given.values[k].get()).name;
  }
  fail("The model calls ", callee.name, "(", described, "), a form of that op which the C++ API lacks.");
}

}  // namespace rushlight::api
