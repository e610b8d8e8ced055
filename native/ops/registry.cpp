#include "ops/registry.h"

#include <map>

namespace rushlight::core {
namespace {

std::map<std::string_view, Kernel>& kernels() {
  static std::map<std::string_view, Kernel> by_name;
  return by_name;
}

[[noreturn]] void refuse(size_t place, const char* wanted) {
  fail<WrongType>("Argument ", place, " of an op must be ", wanted, ".");
}

}  // namespace

bool register_kernel(const char* name, Kernel kernel) { return kernels().emplace(name, kernel).second; }

Kernel find_kernel(std::string_view name) {
  const auto found = kernels().find(name);
  return found == kernels().end() ? nullptr : found->second;
}

Object* argument(Args args, size_t place) {
  if (place >= args.size()) refuse(place, "given");
  return args[place];
}

Ref<Array> array_at(Args args, size_t place) {
  const Tensor* tensor = as_tensor(argument(args, place));
  if (!tensor) refuse(place, "a Tensor");
  return tensor->array;
}

int64_t int_at(Args args, size_t place) {
  const Sort sort = host::sort_of(argument(args, place));
  if (sort != Sort::kInt && sort != Sort::kBool) refuse(place, "an int");
  return host::read_number(args[place]).whole;
}

int dim_at(Args args, size_t place, int ndim) {
  const int64_t dim = int_at(args, place);
  if (dim < -ndim || dim >= ndim) fail<std::out_of_range>("There is no dimension ", dim, " among ", ndim, ".");
  return dim < 0 ? dim + ndim : dim;
}

Kind& kind_at(Args args, size_t place) {
  Kind* kind = host::as_kind(argument(args, place));
  if (!kind) refuse(place, "a kind");
  return *kind;
}

IntsAt::IntsAt(Args args, size_t place) {
  if (!host::read_ints(argument(args, place), *this)) refuse(place, "a tuple of ints");
}

StridesAt::StridesAt(Args args, size_t place, size_t ndim, const Kind& kind) {
  if (argument(args, place) == host::none) return;
  if (!host::read_ints(args[place], strides_) || strides_.size() != ndim) refuse(place, "a stride for each dimension");
  for (int64_t& stride : strides_) {
    if (stride < 0 || __builtin_mul_overflow(stride, kind.item_size, &stride)) {
      fail("A stride is negative, or would overflow the storage size.");
    }
  }
}

}  // namespace rushlight::core
