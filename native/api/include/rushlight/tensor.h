// `Tensor`, and how its ops reach the library.
#pragma once

#include <functional>
#include <memory>
#include <tuple>
#include <utility>

#include "rushlight/options.h"

namespace at {
using namespace c10;
class Tensor;
using TensorList = ArrayRef<Tensor>;
namespace indexing {
class TensorIndex;
}
}  // namespace at

namespace torch::autograd {
// All that can be asked of a node of the backward graph is its name.
class Node {
 public:
  explicit Node(std::string name) : name_(std::move(name)) {}
  std::string name() const { return name_; }

 private:
  std::string name_;
};
}  // namespace torch::autograd

namespace rushlight {
namespace core {
struct Object;
}

// Holds one reference to an object of the library's, or none. Any thread may copy or destroy its own.
class RUSHLIGHT_API Handle {
 public:
  Handle() = default;
  Handle(const Handle& other) : object_(other.object_ ? retain(other.object_) : nullptr) {}
  Handle(Handle&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Handle& operator=(Handle other) noexcept { return std::swap(object_, other.object_), *this; }
  ~Handle() {
    if (object_) release(object_);
  }

  core::Object* object() const { return object_; }

 protected:
  friend struct Access;
  static core::Object* retain(core::Object* object) noexcept;
  static void release(core::Object* object) noexcept;

  core::Object* object_ = nullptr;
};

}  // namespace rushlight

namespace at {

// Reads and writes elements as `accessor[i][j]`.
template <class T, size_t N>
class TensorAccessor {
 public:
  TensorAccessor(T* data, const int64_t* sizes, const int64_t* strides)
      : data_(data), sizes_(sizes), strides_(strides) {}
  int64_t size(int64_t dim) const { return sizes_[dim]; }
  int64_t stride(int64_t dim) const { return strides_[dim]; }
  IntArrayRef sizes() const { return {sizes_, N}; }
  T* data() const { return data_; }

  decltype(auto) operator[](int64_t index) const {
    if constexpr (N == 1) {
      return (data_[index * *strides_]);
    } else {
      return TensorAccessor<T, N - 1>(data_ + index * *strides_, sizes_ + 1, strides_ + 1);
    }
  }

 private:
  T* data_;
  const int64_t *sizes_, *strides_;
};

class RUSHLIGHT_API Tensor : public rushlight::Handle {
 public:
  Tensor() = default;
  Tensor(const Tensor&) = default;
  Tensor(Tensor&&) = default;
  // A variable takes another tensor. A temporary, such as `x[0]`, takes its values.
  Tensor& operator=(const Tensor&) & = default;
  Tensor& operator=(Tensor&&) & = default;
  Tensor& operator=(const Tensor& values) && { return copy_(values); }
  Tensor& operator=(const Scalar& value) && { return fill_(value); }

  bool defined() const { return object_; }
  void reset() { *this = Tensor(); }
  bool is_same(const Tensor& other) const { return object_ == other.object_; }
  bool is_alias_of(const Tensor& other) const;
  void* unsafeGetTensorImpl() const { return object_; }

  IntArrayRef sizes() const;
  IntArrayRef strides() const;
  int64_t size(int64_t dim) const;
  int64_t stride(int64_t dim) const;
  int64_t dim() const { return sizes().size(); }
  int64_t ndimension() const { return dim(); }
  int64_t numel() const;
  int64_t storage_offset() const;
  bool is_contiguous(MemoryFormat format = MemoryFormat::Contiguous) const;

  ScalarType scalar_type() const;
  TypeMeta dtype() const { return TypeMeta(scalar_type()); }
  TensorOptions options() const { return scalar_type(); }
  Device device() const { return kCPU; }
  Layout layout() const { return kStrided; }
  bool is_cpu() const { return true; }
  bool is_cuda() const { return false; }
  bool is_sparse() const { return false; }
  bool is_complex() const { return false; }
  bool is_floating_point() const { return isFloatingType(scalar_type()); }
  int64_t element_size() const { return elementSize(scalar_type()); }
  size_t itemsize() const { return element_size(); }
  size_t nbytes() const { return numel() * element_size(); }
  std::string toString() const;

  void* data_ptr() const;
  void* mutable_data_ptr() const { return data_ptr(); }
  const void* const_data_ptr() const { return data_ptr(); }
  template <class T>
  T* data_ptr() const {
    return static_cast<T*>(elements(CppTypeToScalarType<std::remove_const_t<T>>::value));
  }
  template <class T>
  T* mutable_data_ptr() const {
    return data_ptr<T>();
  }
  template <class T>
  const T* const_data_ptr() const {
    return data_ptr<T>();
  }
  template <class T, size_t N>
  TensorAccessor<T, N> accessor() const& {
    TORCH_CHECK(dim() == N, "accessor: expected ", N, " dimensions, but the tensor has ", dim(), ".");
    return {data_ptr<T>(), sizes().data(), strides().data()};
  }
  template <class T, size_t N>
  TensorAccessor<T, N> accessor() && = delete;
  Scalar item() const;
  template <class T>
  T item() const {
    return item().to<T>();
  }
  bool is_nonzero() const { return item().toBool(); }

  // Nothing waits on the CPU, so `non_blocking` changes nothing.
  Tensor to(TensorOptions options = {}, bool non_blocking = false, bool copy = false,
            std::optional<MemoryFormat> format = {}) const;
  Tensor to(Device device, ScalarType type, bool non_blocking = false, bool copy = false,
            std::optional<MemoryFormat> format = {}) const {
    return to(TensorOptions(device).dtype(type), non_blocking, copy, format);
  }
  Tensor to(const Tensor& other, bool non_blocking = false, bool copy = false) const {
    return to(other.options(), non_blocking, copy);
  }
  Tensor toType(ScalarType type) const { return to(type); }
  Tensor cpu() const { return *this; }
  Tensor cuda() const { return to(kCUDA); }

  Tensor index(ArrayRef<indexing::TensorIndex> indices) const;
  Tensor index(std::initializer_list<indexing::TensorIndex> indices) const;
  Tensor& index_put_(ArrayRef<indexing::TensorIndex> indices, const Tensor& values) const;
  Tensor& index_put_(ArrayRef<indexing::TensorIndex> indices, const Scalar& value) const;
  Tensor& index_put_(std::initializer_list<Tensor> indices, const Tensor& values, bool accumulate) const;
  Tensor operator[](int64_t place) const { return select(0, place); }
  Tensor operator[](const Tensor& place) const;

  // These change how the tensor looks at its memory.
  Tensor& squeeze_() const { return become(squeeze()); }
  Tensor& squeeze_(int64_t dim) const { return become(squeeze(dim)); }
  Tensor& unsqueeze_(int64_t dim) const { return become(unsqueeze(dim)); }
  Tensor& transpose_(int64_t first, int64_t second) const { return become(transpose(first, second)); }
  Tensor& t_() const { return become(t()); }
  Tensor& resize_(IntArrayRef size) const;
  void set_data(const Tensor& values) const;

  bool requires_grad() const;
  Tensor& requires_grad_(bool wanted = true) const;
  Tensor& set_requires_grad(bool wanted) const { return requires_grad_(wanted); }
  bool is_leaf() const;
  bool is_view() const;
  bool is_inference() const;
  int64_t _version() const;
  const Tensor& grad() const { return mutable_grad(); }
  Tensor& mutable_grad() const;
  std::shared_ptr<torch::autograd::Node> grad_fn() const;
  // The same memory, whose writes go unnoticed by the graph.
  Tensor data() const;
  Tensor& detach_() const;
  void retain_grad() const;
  void backward(const Tensor& gradient = {}, std::optional<bool> retain_graph = {}, bool create_graph = false,
                std::optional<TensorList> inputs = {}) const;
  // The hook gets the gradient, and may return one to take its place.
  template <class Hook>
  unsigned register_hook(Hook hook) const {
    return add_hook([hook = std::move(hook)](const Tensor& grad) mutable -> Tensor {
      if constexpr (std::is_void_v<decltype(hook(grad))>) {
        return hook(grad), Tensor();
      } else {
        return hook(grad);
      }
    });
  }
  void remove_hook(unsigned number) const;

#include "rushlight/generated/methods.h"

  // An int would otherwise be taken for `unbiased`.
  Tensor std(int dim) const { return std(IntArrayRef{dim}); }
  Tensor var(int dim) const { return var(IntArrayRef{dim}); }
  Tensor operator-() const { return neg(); }
  Tensor operator~() const { return bitwise_not(); }

 private:
  void* elements(ScalarType type) const;
  Tensor& become(const Tensor& view) const;
  unsigned add_hook(std::function<Tensor(const Tensor&)> hook) const;
};

RUSHLIGHT_API std::ostream& operator<<(std::ostream& out, const Tensor& tensor);
RUSHLIGHT_API void print(const Tensor& tensor);

namespace indexing {

constexpr std::nullopt_t None = std::nullopt;
constexpr struct EllipsisIndexType {
} Ellipsis;

struct Slice {
  Slice(std::optional<int64_t> start = None, std::optional<int64_t> stop = None, std::optional<int64_t> step = None)
      : bounds{start, stop, step} {}

  std::optional<int64_t> bounds[3];
};

class TensorIndex {
 public:
  TensorIndex(std::nullopt_t) : sort(kNone) {}
  TensorIndex(EllipsisIndexType) : sort(kEllipsis) {}
  TensorIndex(const char* dots) : sort(kEllipsis) {
    TORCH_CHECK(std::string_view(dots) == "...", "The only text that is an index is \"...\", but got \"", dots, "\".");
  }
  template <class T, class = std::enable_if_t<std::is_integral_v<T>>>
  TensorIndex(T place) : sort(std::is_same_v<T, bool> ? kFlag : kPlace), slice(place) {}
  TensorIndex(Slice slice) : sort(kSlice), slice(slice) {}
  TensorIndex(Tensor tensor) : sort(kTensor), tensor(std::move(tensor)) {}

  enum { kNone, kEllipsis, kFlag, kPlace, kSlice, kTensor } sort;
  Slice slice;  // A place is its start.
  Tensor tensor;
};

}  // namespace indexing

inline Tensor Tensor::index(std::initializer_list<indexing::TensorIndex> indices) const {
  return index(ArrayRef<indexing::TensorIndex>(indices));
}

}  // namespace at

namespace rushlight {

// Borrows one argument of an op.
struct Argument {
  enum Sort { kNothing, kObject, kFlag, kWhole, kReal, kDType, kCharacters, kInts, kReals, kTensors } sort = kNothing;
  union {
    int64_t whole;  // Or the number of items.
    double real;
  };
  const void* data;

  Argument() : whole(0), data(nullptr) {}
  Argument(Sort sort, int64_t whole, const void* data = nullptr) : sort(sort), whole(whole), data(data) {}
  Argument(const at::Tensor& tensor) : Argument(tensor.defined() ? kObject : kNothing, 0, tensor.object()) {}
  Argument(bool flag) : Argument(kFlag, flag) {}
  Argument(int64_t number) : Argument(kWhole, number) {}
  Argument(double number) : sort(kReal), real(number), data(nullptr) {}
  Argument(const at::Scalar& number)
      : Argument(number.isFloatingPoint() ? Argument(number.toDouble())
                                          : Argument(number.isBoolean() ? kFlag : kWhole, number.toLong())) {}
  Argument(at::ScalarType type) : Argument(kDType, int64_t(type)) {}
  Argument(at::MemoryFormat format) : Argument(kWhole, int64_t(format)) {}
  Argument(std::string_view text) : Argument(kCharacters, text.size(), text.data()) {}
  Argument(at::IntArrayRef items) : Argument(kInts, items.size(), items.data()) {}
  Argument(at::ArrayRef<double> items) : Argument(kReals, items.size(), items.data()) {}
  Argument(at::TensorList items) : Argument(kTensors, items.size(), items.data()) {}
  Argument(const at::TensorOptions& options) : Argument((options.device().check_usable(), options.dtype_opt())) {}
  template <class T>
  Argument(const std::optional<T>& maybe) : Argument(maybe ? Argument(*maybe) : Argument()) {}
};

using Arguments = std::initializer_list<Argument>;

// Each runs the operator with this number in the library's table.
RUSHLIGHT_API at::Tensor run_for_tensor(int op, Arguments arguments);
RUSHLIGHT_API std::vector<at::Tensor> run_for_tensors(int op, Arguments arguments);
RUSHLIGHT_API at::Scalar run_for_number(int op, Arguments arguments);
RUSHLIGHT_API at::Tensor& update(const at::Tensor& target, int op, Arguments arguments);
RUSHLIGHT_API at::Tensor make(const at::TensorOptions& options, int op, Arguments arguments);

template <class Result>
Result run(int op, Arguments arguments) {
  if constexpr (std::is_same_v<Result, at::Tensor>) {
    return run_for_tensor(op, arguments);
  } else if constexpr (std::is_arithmetic_v<Result>) {
    return run_for_number(op, arguments).to<Result>();
  } else if constexpr (std::is_void_v<Result> || std::is_same_v<Result, std::vector<at::Tensor>>) {
    return Result(run_for_tensors(op, arguments));
  } else {
    std::vector<at::Tensor> made = run_for_tensors(op, arguments);
    Result results;
    std::apply([next = made.begin()](auto&... each) mutable { ((each = std::move(*next++)), ...); }, results);
    return results;
  }
}

}  // namespace rushlight
