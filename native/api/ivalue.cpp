#include "rushlight/ivalue.h"

#include "api/access.h"

namespace c10 {

namespace api = rushlight::api;
namespace py = api::py;
using api::bare, api::guarded, api::held, api::Value, api::value_of;

static constexpr const char* kSortNames[] = {"None",   "Tensor", "Bool",        "Int",         "Double",
                                             "String", "Tuple",  "GenericList", "GenericDict", "Object"};

IValue::IValue(const std::shared_ptr<ivalue::Tuple>& tuple) : IValue(collect(kTuple, tuple->items)) {}

IValue IValue::of(const rushlight::Argument& argument) {
  return guarded([&] { return held(value_of(argument)); });
}

IValue IValue::collect(Sort sort, const std::vector<IValue>& items) {
  return guarded([&] {
    const Value made = sort == kDict ? py::dict(py::pack({})) : py::pack({});
    api::as<api::Tuple>(made).is_list = sort == kList;
    for (size_t k = 0; k < items.size(); k += 1 + (sort == kDict)) {
      sort == kDict ? py::put(made, bare(items[k]), bare(items[k + 1])) : py::on_append(made, bare(items[k]));
    }
    return held(made);
  });
}

std::vector<IValue> IValue::items(Sort wanted) const {
  expect(wanted);
  return guarded([&] {
    std::vector<IValue> found;
    for (Value item : py::each(wanted == kDict ? py::chain(py::each(py::on_items(object_))) : object_))
      found.push_back(held(item));
    return found;
  });
}

IValue::Sort IValue::sort() const {
  switch (bare(*this).sort()) {
      // clang-format off
    case api::kNone: return kNone;
    case api::kTensor: return kTensor;
    case api::kBool: return kBool;
    case api::kInt: return kInt;
    case api::kFloat: return kDouble;
    case api::kText: return kString;
    case api::kTuple: return api::as<api::Tuple>(object_).is_list ? kList : kTuple;
    case api::kDict: return kDict;
    default: return kObject;
      // clang-format on
  }
}

void IValue::expect(Sort wanted) const {
  TORCH_CHECK(sort() == wanted, "Expected ", kSortNames[wanted], " but got ", tagKind(), ".");
}
std::string IValue::tagKind() const { return kSortNames[sort()]; }

at::Tensor IValue::toTensor() const {
  return expect(kTensor), guarded([&] { return api::tensor_of(object_); });
}

Scalar IValue::toScalar() const {
  return guarded([&] { return api::number_of(bare(*this)); });
}

const std::string& IValue::toStringRef() const { return expect(kString), bare(*this).text(); }
std::shared_ptr<ivalue::Tuple> IValue::toTuple() const { return ivalue::Tuple::create(items(kTuple)); }
ivalue::Tuple IValue::toTupleRef() const { return {items(kTuple)}; }

Dict<IValue, IValue> IValue::toGenericDict() const {
  const std::vector<IValue> flat = items(kDict);
  Dict<IValue, IValue> dict;
  for (size_t k = 0; k < flat.size(); k += 2) dict.insert(flat[k], flat[k + 1]);
  return dict;
}

bool IValue::operator==(const IValue& other) const {
  return guarded([&] { return py::contains(py::pack({bare(*this)}), bare(other)); });
}

std::ostream& operator<<(std::ostream& out, const IValue& value) {
  if (value.isTensor()) return out << value.toTensor();
  if (value.isString()) return out << value.toStringRef();
  if (value.isBool()) return out << (value.toBool() ? "True" : "False");
  if (value.isInt() || value.isDouble()) return out << value.toScalar();
  if (value.isList()) return out << ArrayRef<IValue>(value.toList());
  if (!value.isTuple() && !value.isGenericDict()) return out << value.tagKind();
  const char* separator = "";
  out << (value.isTuple() ? '(' : '{');
  if (value.isTuple()) {
    for (const IValue& item : value.toTupleRef().elements()) out << std::exchange(separator, ", ") << item;
  } else {
    for (const auto& entry : value.toGenericDict())
      out << std::exchange(separator, ", ") << entry.key() << ": " << entry.value();
  }
  return out << (value.isTuple() ? ')' : '}');
}

}  // namespace c10
