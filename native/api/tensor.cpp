// The parts of `Tensor` that are no operators, and the way from an operator's C++ form into its table.
#include "api/access.h"
#include "api/generated/definitions.h"
#include "api/host/tape.h"
#include "ops/arguments.h"
#include "ops/random.h"
#include "runtime/pool.h"
#include "rushlight/functions.h"

namespace rushlight {
namespace api {
namespace {

struct TypeNames {
  at::ScalarType type;
  DType dtype;
  const char *name, *in_cpp;
};

// clang-format off
constexpr TypeNames kTypes[] = {
    {at::kFloat, DType::kFloat32, "Float", "float"}, {at::kLong, DType::kInt64, "Long", "long int"},
    {at::kDouble, DType::kFloat64, "Double", "double"}, {at::kBool, DType::kBool, "Bool", "bool"},
    {at::kInt, DType::kInt32, "Int", "int"}, {at::kByte, DType::kUInt8, "Byte", "unsigned char"},
    {at::kChar, DType::kInt8, "Char", "signed char"}, {at::kShort, DType::kInt16, "Short", "short int"},
    {at::kHalf, DType::kFloat16, "Half", "c10::Half"}, {at::kBFloat16, DType::kBFloat16, "BFloat16", "c10::BFloat16"},
};
// clang-format on

const TypeNames& names_of(int64_t number) {
  for (const TypeNames& each : kTypes) {
    if (int(each.type) == number) return each;
  }
  refuse("The C++ API lacks the dtype with the number ", number, ". It has no complex or quantized ones.");
}

struct Strides : Object {
  Dims in_elements;
};

// The owner of memory that `from_blob` was given.
struct Blob : Object {
  void* data;
  at::Deleter deleter;

  ~Blob() {
    if (deleter) deleter(data);
  }
};

constinit Class strides_class = class_for<Strides>(kOther, "strides"), blob_class = class_for<Blob>(kOther, "blob");

Value run(int op, Arguments arguments) {
  Small<Value, 24> values;
  for (const Argument& each : arguments) values.push_back(value_of(each));
  return operators[op].entry(values);
}

Value index_of(at::ArrayRef<at::indexing::TensorIndex> indices) {
  const Value key = py::pack({});
  for (const at::indexing::TensorIndex& each : indices) {
    const auto bound = [&](int k) { return value_of(Argument(each.slice.bounds[k])); };
    // clang-format off
    py::on_append(key, each.sort == each.kTensor   ? &core_of(each.tensor)
                     : each.sort == each.kSlice    ? py::slice({bound(0), bound(1), bound(2)})
                     : each.sort == each.kEllipsis ? py::Ellipsis
                     : each.sort == each.kFlag     ? py::bool_(bound(0)) : bound(0));
    // clang-format on
  }
  return key;
}

size_t checked_dim(const at::Tensor& tensor, int64_t dim) {
  const int64_t count = tensor.dim();
  if (dim < -count || dim >= count)
    refuse("Dimension out of range: there is no dimension ", dim, " in shape ", tensor.sizes(), ".");
  return dim < 0 ? dim + count : dim;
}

// Gives a tensor other elements. A leaf's node must follow its shape; graphs that exist keep the old one.
void move_to(Tensor& tensor, Ref<Array> array) {
  tensor.array = std::move(array);
  const Ref<Node> old = tensor.node;
  if (!old || old->role != Node::kLeaf ||
      (old->kind == &tensor.kind() && same_shape(old->shape, tensor.array->shape())))
    return;
  (tensor.node = new_leaf_node(tensor))->hooks = old->hooks;
}

}  // namespace

Kind& kind_numbered(int64_t number) { return kind_on_cpu(names_of(number).dtype); }

at::ScalarType type_of(const Kind& kind) { return std::ranges::find(kTypes, kind.dtype, &TypeNames::dtype)->type; }

Tensor& core_of(const at::Tensor& tensor) {
  if (!tensor.defined())
    refuse("This Tensor is not defined. A gradient is so until `backward` has reached it; ask `defined()`.");
  return *static_cast<Tensor*>(tensor.object());
}

Value value_of(const Argument& argument) {
  const auto listed = [&]<class T>(const T* items) {
    const Value made = py::pack({});
    for (const T& item : std::span(items, argument.whole)) py::on_append(made, value_of(Argument(item)));
    return made;
  };
  switch (argument.sort) {
      // clang-format off
    case Argument::kObject: return static_cast<Object*>(const_cast<void*>(argument.data));
    case Argument::kFlag: return argument.whole != 0;
    case Argument::kWhole: return argument.whole;
    case Argument::kReal: return argument.real;
    case Argument::kDType: return &kind_numbered(argument.whole);
    case Argument::kCharacters: return py::text({static_cast<const char*>(argument.data), size_t(argument.whole)});
    case Argument::kInts: return host::make_ints({static_cast<const int64_t*>(argument.data), size_t(argument.whole)});
    case Argument::kReals: return listed(static_cast<const double*>(argument.data));
    case Argument::kTensors: return listed(static_cast<const at::Tensor*>(argument.data));
    default: return py::None;
      // clang-format on
  }
}

std::vector<at::Tensor> tensors_of(Value sequence) {
  std::vector<at::Tensor> tensors;
  for (Value each : sequence.sort() == kNone ? List() : sequence.items()) tensors.push_back(tensor_of(each));
  return tensors;
}

at::Scalar number_of(Value value) {
  return value.sort() == kBool ? bool(value) : value.sort() == kInt ? at::Scalar(value.whole()) : value.real();
}

}  // namespace api

using namespace api;

Object* Handle::retain(Object* object) noexcept {
  const Lock lock;
  return ++object->references, object;
}

void Handle::release(Object* object) noexcept {
  const Lock lock;
  Ref<Object>::adopt(object);
}

at::Tensor run_for_tensor(int op, Arguments arguments) {
  return guarded([&] { return tensor_of(api::run(op, arguments)); });
}

std::vector<at::Tensor> run_for_tensors(int op, Arguments arguments) {
  return guarded([&] { return tensors_of(api::run(op, arguments)); });
}

at::Scalar run_for_number(int op, Arguments arguments) {
  return guarded([&] { return number_of(api::run(op, arguments)); });
}

at::Tensor& update(const at::Tensor& target, int op, Arguments arguments) {
  guarded([&] { api::run(op, arguments); });
  return const_cast<at::Tensor&>(target);
}

at::Tensor make(const at::TensorOptions& options, int op, Arguments arguments) {
  at::Tensor made = run_for_tensor(op, arguments);
  if (const auto format = options.memory_format_opt()) made = made.to({}, false, false, format);
  if (options.requires_grad()) made.requires_grad_();
  return made;
}

}  // namespace rushlight

namespace api = rushlight::api;
namespace core = rushlight::core;
namespace py = api::py;
using api::core_of, api::guarded, api::tensor_of, api::value_of;
using rushlight::Argument, rushlight::refuse;

namespace c10 {

const char* toString(ScalarType type) { return api::names_of(int(type)).name; }
size_t elementSize(ScalarType type) { return api::dtype_facts[int(api::names_of(int(type)).dtype)].item_size; }
std::string_view TypeMeta::name() const { return api::names_of(int(type_)).in_cpp; }

TypeMeta get_default_dtype() {
  return guarded([] { return TypeMeta(api::type_of(py::default_dtype().kind())); });
}

void set_default_dtype(ScalarType type) {
  TORCH_CHECK(isFloatingType(type), "set_default_dtype: only a floating point dtype can be the default, not ", type,
              ".");
  guarded([&] { core::default_dtype = api::kind_numbered(int(type)).dtype; });
}

Device::Device(const std::string& name) : Device(kCPU) {
  const std::string type = name.substr(0, name.find(':')), number = name.substr(std::min(type.size() + 1, name.size()));
  const bool is_numbered =
      !number.empty() && number.size() < 4 && number.find_first_not_of("0123456789") == number.npos;
  TORCH_CHECK((type == "cpu" || type == "cuda" || type == "mps") && (type == name || is_numbered), "'", name,
              "' is no device. Use \"cpu\".");
  type_ = type == "cpu" ? kCPU : type == "cuda" ? kCUDA : kMPS, index_ = is_numbered ? std::stoi(number) : -1;
}

std::string Device::str() const {
  return (is_cpu() ? "cpu" : is_cuda() ? "cuda" : "mps") + (has_index() ? ":" + std::to_string(index_) : "");
}

void Device::check_usable() const {
  TORCH_CHECK(is_cpu(), "The C++ API runs on the CPU only, and not on ", *this,
              ". Choose with `torch::cuda::is_available()`.");
}

}  // namespace c10

namespace at {

IntArrayRef Tensor::sizes() const {
  const rushlight::Shape shape = core_of(*this).array->shape();
  return {shape.data(), shape.size()};
}

IntArrayRef Tensor::strides() const {
  return guarded([&] {
    core::Array& array = *core_of(*this).array;
    // The array keeps them, as it keeps its sizes.
    if (!array.shown_shape) {
      array.shown_shape = api::make<api::Strides>(api::strides_class);
      shown_strides(array, api::as<api::Strides>(array.shown_shape.get()).in_elements);
    }
    return IntArrayRef(api::as<api::Strides>(array.shown_shape.get()).in_elements.data(), array.ndim);
  });
}

int64_t Tensor::size(int64_t dim) const { return sizes()[api::checked_dim(*this, dim)]; }
int64_t Tensor::stride(int64_t dim) const { return strides()[api::checked_dim(*this, dim)]; }
int64_t Tensor::numel() const { return defined() ? core_of(*this).array->size : 0; }
int64_t Tensor::storage_offset() const { return core_of(*this).array->offset / element_size(); }
ScalarType Tensor::scalar_type() const { return api::type_of(core_of(*this).kind()); }
std::string Tensor::toString() const { return defined() ? c10::str("CPU", scalar_type(), "Type") : "UndefinedType"; }
bool Tensor::is_alias_of(const Tensor& other) const {
  return core_of(*this).array->storage == core_of(other).array->storage;
}

bool Tensor::is_contiguous(MemoryFormat format) const {
  if (format == MemoryFormat::Contiguous) return core_of(*this).array->contiguous;
  return guarded([&] { return bool(api::translated::is_contiguous({&core_of(*this), int(format)})); });
}

void* Tensor::data_ptr() const {
  const api::Lock lock;
  const core::Array& array = *core_of(*this).array;
  return array.storage->exposed = true, array.data();
}

void* Tensor::elements(ScalarType type) const {
  TORCH_CHECK(type == scalar_type(), "data_ptr: expected scalar type ", type, " but found ", scalar_type(),
              ". Convert with `.to`.");
  return data_ptr();
}

Scalar Tensor::item() const {
  return guarded([&] { return api::number_of(py::on_item(&core_of(*this))); });
}

Tensor Tensor::to(TensorOptions options, bool non_blocking, bool copy, std::optional<MemoryFormat> format) const {
  options.device().check_usable();
  TORCH_CHECK(!options.requires_grad(),
              "to: options cannot ask for a gradient. Call `requires_grad_()` on the result.");
  return rushlight::hidden::to(*this, options.dtype_opt().value_or(scalar_type()), non_blocking, copy,
                               format ? format : options.memory_format_opt());
}

Tensor Tensor::index(ArrayRef<indexing::TensorIndex> indices) const {
  return guarded([&] { return tensor_of(py::at(&core_of(*this), api::index_of(indices))); });
}

Tensor& Tensor::index_put_(ArrayRef<indexing::TensorIndex> indices, const Tensor& values) const {
  guarded([&] { py::put(&core_of(*this), api::index_of(indices), &core_of(values)); });
  return const_cast<Tensor&>(*this);
}

Tensor& Tensor::index_put_(ArrayRef<indexing::TensorIndex> indices, const Scalar& value) const {
  guarded([&] { py::put(&core_of(*this), api::index_of(indices), value_of(Argument(value))); });
  return const_cast<Tensor&>(*this);
}

Tensor& Tensor::index_put_(std::initializer_list<Tensor> indices, const Tensor& values, bool accumulate) const {
  return rushlight::hidden::index_put_(*this, indices, values, accumulate);
}

Tensor Tensor::operator[](const Tensor& place) const {
  TORCH_CHECK(!place.dim() && !place.is_floating_point(),
              "A tensor in `[]` must be one integer, with no dimensions. Use `index`.");
  return select(0, place.item<int64_t>());
}

Tensor& Tensor::become(const Tensor& view) const {
  guarded([&] {
    core::Tensor& self = core_of(*this);
    if (self.requires_grad() && core::thread_state().grad_enabled) {
      api::translated::check_history_writable({"A change of shape", &self});
      self.node = core_of(view).node;
    }
    api::move_to(self, core_of(view).array);
  });
  return const_cast<Tensor&>(*this);
}

Tensor& Tensor::resize_(IntArrayRef size) const {
  if (size == sizes()) return const_cast<Tensor&>(*this);
  TORCH_CHECK(!requires_grad(), "resize_: cannot resize a tensor that requires grad. Use `reshape`.");
  Tensor larger = empty(size, options());
  const int64_t room = (core_of(*this).array->storage->size - core_of(*this).array->offset) / element_size();
  if (larger.numel() <= room) return become(as_strided(size, larger.strides()));
  larger.view(-1).narrow(0, 0, room).copy_(as_strided(room, 1));
  return set_data(larger), const_cast<Tensor&>(*this);
}

void Tensor::set_data(const Tensor& values) const {
  TORCH_CHECK(!requires_grad() || values.is_floating_point(),
              "set_data: a tensor that requires grad needs floats, not ", values.scalar_type(), ".");
  guarded([&] { api::move_to(core_of(*this), core_of(values).array), core_of(*this).base = nullptr; });
}

Tensor Tensor::data() const {
  return guarded([&] { return tensor_of(new_tensor(core_of(*this).array, core_of(*this).inference)); });
}

Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, const Deleter& deleter,
                 const TensorOptions& options) {
  options.device().check_usable();
  TORCH_CHECK(strides.empty() || strides.size() == sizes.size(), "from_blob: the strides ", strides,
              " do not suit the sizes ", sizes, ".");
  Tensor made = guarded([&] {
    core::Kind& kind = api::kind_numbered(int(options.dtype().toScalarType()));
    const api::Value given[] = {strides.empty() ? py::None : value_of(Argument(strides))};
    const core::StridesAt steps(api::List(given).args(), 0, sizes.size(), kind);
    const auto storage = core::host::create<core::Storage>();
    const auto array = array_over(storage, kind, 0, {sizes.data(), sizes.size()}, steps.in_bytes());
    TORCH_CHECK(data || !array->size, "from_blob: the address is null.");
    const auto blob = api::make<api::Blob>(api::blob_class);
    blob->data = data, blob->deleter = deleter;
    storage->data = static_cast<char*>(data), storage->size = array->reach, storage->owner = blob,
    storage->exposed = true;
    return tensor_of(new_tensor(array, core::thread_state().inference));
  });
  return made.requires_grad_(options.requires_grad());
}

TensorData::TensorData(std::initializer_list<TensorData> items)
    : TensorData(items.size() ? *items.begin() : TensorData()) {
  if (!items.size()) return;
  for (const TensorData& item : ArrayRef(items).slice(1)) {
    TORCH_CHECK(item.sizes_ == sizes_, "tensor: expected lists of sizes ", IntArrayRef(sizes_), ", but one has ",
                IntArrayRef(item.sizes_), ".");
    TORCH_CHECK(item.type_ == type_,
                "tensor: the numbers are of different types. Write them all as floats or all as integers.");
    numbers_.insert(numbers_.end(), item.numbers_.begin(), item.numbers_.end());
  }
  sizes_.insert(sizes_.begin(), items.size());
}

Tensor TensorData::to_tensor(const TensorOptions& options) const {
  const Tensor wide = empty(sizes_, options.dtype(type_ ? kLong : kDouble).requires_grad(false));
  void* const data = core_of(wide).array->data();
  for (size_t k = 0; k < numbers_.size(); ++k) {
    type_ ? void(static_cast<int64_t*>(data)[k] = numbers_[k].toLong())
          : void(static_cast<double*>(data)[k] = numbers_[k].toDouble());
  }
  return wide.to(options.has_dtype() || !type_ ? options.dtype().toScalarType() : *type_)
      .requires_grad_(options.requires_grad());
}

void manual_seed(uint64_t seed) {
  guarded([&] { core::seed_stream(core::host::random_state(nullptr), seed); });
}

int get_num_threads() { return rushlight::num_threads(); }

void set_num_threads(int count) {
  TORCH_CHECK(count > 0, "set_num_threads: expected a positive number, but got ", count, ".");
  rushlight::set_num_threads(count);
}

}  // namespace at
