// `IValue`: any value that a saved model takes or gives, or that a file holds.
#pragma once

#include "rushlight/functions.h"

namespace c10 {

class IValue;
template <class Key, class Value>
class Dict;

namespace ivalue {
struct Tuple;
}

template <class T>
struct List : std::vector<T> {
  using std::vector<T>::vector;
  List(std::vector<T> items) : std::vector<T>(std::move(items)) {}
  T get(size_t place) const { return this->at(place); }
  std::vector<T> vec() const { return *this; }
};

class RUSHLIGHT_API IValue : public rushlight::Handle {
 public:
  IValue() = default;
  IValue(std::nullopt_t) {}
  IValue(const at::Tensor& tensor) : Handle(tensor) {}
  IValue(const Scalar& number) : IValue(of(number)) {}
  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  IValue(T number) : IValue(Scalar(number)) {}
  IValue(const char* text) : IValue(of(std::string_view(text))) {}
  IValue(const std::string& text) : IValue(of(std::string_view(text))) {}
  IValue(ScalarType type) : IValue(int64_t(type)) {}
  IValue(const std::shared_ptr<ivalue::Tuple>& tuple);
  template <class T>
  IValue(ArrayRef<T> items) : IValue(collect(kList, std::vector<IValue>(items.begin(), items.end()))) {}
  template <class T>
  IValue(const std::vector<T>& items) : IValue(collect(kList, std::vector<IValue>(items.begin(), items.end()))) {}
  template <class... Items>
  IValue(const std::tuple<Items...>& items)
      : IValue(std::apply([](const auto&... each) { return collect(kTuple, std::vector<IValue>{IValue(each)...}); },
                          items)) {}
  template <class T>
  IValue(const std::optional<T>& maybe) : IValue(maybe ? IValue(*maybe) : IValue()) {}
  template <class Key, class Value>
  IValue(const Dict<Key, Value>& dict) {
    std::vector<IValue> items;
    for (const auto& entry : dict) items.push_back(entry.key()), items.push_back(entry.value());
    *this = collect(kDict, items);
  }

  bool isNone() const { return !object_; }
  bool isTensor() const { return sort() == kTensor; }
  bool isBool() const { return sort() == kBool; }
  bool isInt() const { return sort() == kInt; }
  bool isDouble() const { return sort() == kDouble; }
  bool isString() const { return sort() == kString; }
  bool isTuple() const { return sort() == kTuple; }
  bool isList() const { return sort() == kList; }
  bool isTensorList() const { return isList() && std::ranges::all_of(items(kList), &IValue::isTensor); }
  bool isGenericDict() const { return sort() == kDict; }
  bool isObject() const { return sort() == kObject; }
  std::string tagKind() const;

  at::Tensor toTensor() const;
  Scalar toScalar() const;
  bool toBool() const { return expect(kBool), toScalar().toBool(); }
  int64_t toInt() const { return expect(kInt), toScalar().toLong(); }
  double toDouble() const { return expect(kDouble), toScalar().toDouble(); }
  const std::string& toStringRef() const;
  std::shared_ptr<ivalue::Tuple> toTuple() const;
  ivalue::Tuple toTupleRef() const;
  // These are copies of the containers, which share the tensors.
  List<IValue> toList() const { return items(kList); }
  List<IValue> toListRef() const { return items(kList); }
  std::vector<at::Tensor> toTensorVector() const { return to<std::vector<at::Tensor>>(); }
  List<at::Tensor> toTensorList() const { return toTensorVector(); }
  std::vector<int64_t> toIntVector() const { return to<std::vector<int64_t>>(); }
  std::vector<double> toDoubleVector() const { return to<std::vector<double>>(); }
  Dict<IValue, IValue> toGenericDict() const;

  template <class T>
  T to() const {
    if constexpr (std::is_same_v<T, at::Tensor>) {
      return toTensor();
    } else if constexpr (std::is_arithmetic_v<T>) {
      return toScalar().to<T>();
    } else if constexpr (std::is_same_v<T, std::string>) {
      return toStringRef();
    } else {
      T made;
      for (const IValue& item : items(kList)) made.push_back(item.to<typename T::value_type>());
      return made;
    }
  }

  // Tensors are equal only to themselves.
  bool operator==(const IValue& other) const;

 private:
  enum Sort { kNone, kTensor, kBool, kInt, kDouble, kString, kTuple, kList, kDict, kObject };

  static IValue of(const rushlight::Argument& argument);
  // A dict's items are each key and then its value.
  static IValue collect(Sort sort, const std::vector<IValue>& items);
  std::vector<IValue> items(Sort sort) const;
  Sort sort() const;
  void expect(Sort wanted) const;
};

RUSHLIGHT_API std::ostream& operator<<(std::ostream& out, const IValue& value);

struct ivalue::Tuple {
  std::vector<IValue> items;

  const std::vector<IValue>& elements() const& { return items; }
  std::vector<IValue> elements() && { return std::move(items); }
  size_t size() const { return items.size(); }
  static std::shared_ptr<Tuple> create(std::vector<IValue> items) {
    return std::make_shared<Tuple>(Tuple{std::move(items)});
  }
  template <class... Items, class = std::enable_if_t<(sizeof...(Items) > 1)>>
  static std::shared_ptr<Tuple> create(const Items&... items) {
    return create({IValue(items)...});
  }
};

// It keeps the order in which keys were inserted.
template <class Key, class Value>
class Dict {
 public:
  struct Entry {
    Key first;
    Value second;

    const Key& key() const { return first; }
    const Value& value() const { return second; }
  };

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  auto find(const Key& key) const { return std::ranges::find(entries_, key, &Entry::first); }
  bool contains(const Key& key) const { return find(key) != end(); }

  Value at(const Key& key) const {
    TORCH_CHECK(contains(key), "Dict::at: there is no key ", key, ".");
    return find(key)->second;
  }
  void insert(Key key, Value value) {
    if (!contains(key)) entries_.push_back({std::move(key), std::move(value)});
  }
  void insert_or_assign(Key key, Value value) {
    contains(key) ? void(entries_[find(key) - begin()].second = std::move(value))
                  : insert(std::move(key), std::move(value));
  }

 private:
  std::vector<Entry> entries_;
};

namespace impl {
using GenericList = List<IValue>;
using GenericDict = Dict<IValue, IValue>;
}  // namespace impl

}  // namespace c10
