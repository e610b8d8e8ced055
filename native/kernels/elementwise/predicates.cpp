#include "kernels/elementwise/predicates.h"

#include <algorithm>
#include <string_view>

#include "simd/math.h"
#include "simd/widening.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

constexpr int kBlock = 64;

template <Castable kType>
struct Items {
  static constexpr int kSize = kType == Castable::kFloat64 ? 8 : kType == Castable::kFloat32 ? 4 : 2;
  using T = std::conditional_t<kSize == 8, double, float>;

  RUSHLIGHT_INLINE static Vec<T> load(const char* from) {
    if constexpr (kType == Castable::kBFloat16) return load_bfloat16(from);
    if constexpr (kType == Castable::kFloat16) return load_float16(from);
    return Vec<T>::load(reinterpret_cast<const T*>(from));
  }
};

// Makes a whole block of `count` items that are `step` bytes apart.
template <int kSize>
__attribute__((noinline)) const char* staged(char* block, const char* from, int64_t step, int count) {
  for (int i = 0; i < count; ++i) std::memcpy(block + i * kSize, from + i * step, kSize);
  std::memset(block + count * kSize, 0, (kBlock - count) * kSize);
  return block;
}

template <class Function, class Format, int... K>
__attribute__((flatten)) void run_predicate(char** data, const intptr_t* count, const intptr_t* steps, void* options) {
  using T = typename Format::T;
  constexpr int kInputs = sizeof...(K), kSize = Format::kSize;
  const char* const starts[] = {data[K]...};
  const int64_t along[] = {steps[K]...}, length = *count, out_step = steps[kInputs];
  char* const out = data[kInputs];
  const std::array<double, 3> settings = *static_cast<const std::array<double, 3>*>(options);
  char blocks[kInputs][kBlock * kSize];
  for (int64_t first = 0; first < length; first += kBlock) {
    const int size = std::min<int64_t>(kBlock, length - first);
    const auto block = [&](int k) -> const char* {
      if (along[k] == kSize && size == kBlock) return starts[k] + first * kSize;
      return along[k] == 0 && first ? blocks[k]
                                    : staged<kSize>(blocks[k], starts[k] + first * along[k], along[k], size);
    };
    const char* const in[] = {block(K)...};
    typename Vec<T>::Mask::Scalar masks[kBlock];
    _Pragma("GCC unroll 4") for (int i = 0; i < kBlock; i += Vec<T>::kLanes) {
      Function{}(settings, Format::load(in[K] + i * kSize)...).store(masks + i);
    }
    char truths[kBlock];
    for (int i = 0; i < kBlock; ++i) truths[i] = masks[i] & 1;
    if (out_step == 1 && size == kBlock) {
      std::memcpy(out + first, truths, kBlock);
    } else {
      for (int i = 0; i < size; ++i) out[(first + i) * out_step] = truths[i];
    }
  }
}

struct Predicate {
  std::string_view name;
  PredicateLoop loops[4];  // From float16 to float64.
};

template <class Function, Castable kType>
constexpr PredicateLoop loop_of() {
  if constexpr (std::is_invocable_v<Function, int, Floats>) {
    return run_predicate<Function, Items<kType>, 0>;
  } else {
    return run_predicate<Function, Items<kType>, 0, 1>;
  }
}

template <class Function>
constexpr Predicate for_halves(std::string_view name, Function) {
  return {name, {loop_of<Function, Castable::kFloat16>(), loop_of<Function, Castable::kBFloat16>()}};
}

template <class Function>
constexpr Predicate for_all(std::string_view name, Function function) {
  Predicate all = for_halves(name, function);
  all.loops[2] = loop_of<Function, Castable::kFloat32>(), all.loops[3] = loop_of<Function, Castable::kFloat64>();
  return all;
}

// clang-format off
constexpr Predicate kPredicates[] = {
    for_halves("eq", [](auto, auto a, auto b) { return a == b; }),
    for_halves("ne", [](auto, auto a, auto b) { return a != b; }),
    for_halves("lt", [](auto, auto a, auto b) { return a < b; }),
    for_halves("le", [](auto, auto a, auto b) { return a <= b; }),
    for_halves("gt", [](auto, auto a, auto b) { return a > b; }),
    for_halves("ge", [](auto, auto a, auto b) { return a >= b; }),
    for_halves("isnan", [](auto, auto x) { return x != x; }),
    for_halves("isinf", [](auto, auto x) { return abs(x) == INFINITY; }),
    for_halves("isfinite", [](auto, auto x) { return abs(x) < INFINITY; }),
    for_all("isposinf", [](auto, auto x) { return x == INFINITY; }),
    for_all("isneginf", [](auto, auto x) { return x == -INFINITY; }),
    for_all("logical_not", [](auto, auto x) { return x == 0; }),
    for_all("logical_and", [](auto, auto a, auto b) { return (a != 0) & (b != 0); }),
    for_all("logical_or", [](auto, auto a, auto b) { return (a != 0) | (b != 0); }),
    for_all("logical_xor", [](auto, auto a, auto b) { return (a != 0) ^ (b != 0); }),
    for_all("isclose", [](auto settings, auto a, auto b) {
      const auto [relative, absolute, equal_nan] = settings;
      const auto error = abs(a - b);
      const auto is_near = (error < INFINITY) & (error <= abs(b * relative) + absolute);
      return (a == b) | is_near | ((a != a) & (b != b) & -int(equal_nan)); }),
};
// clang-format on

}  // namespace

PredicateLoop find_predicate(const char* name, Castable type) {
  const Predicate* const found = std::ranges::find(kPredicates, name, &Predicate::name);
  return found == std::end(kPredicates) ? nullptr : found->loops[int(type) - int(Castable::kFloat16)];
}

}  // namespace rushlight::RUSHLIGHT_ISA
