// Prints the float32 GFLOP/s of one core that does nothing but multiply-adds on registers.
#include <chrono>
#include <cstdio>

#if defined(__AVX512F__)
constexpr int kBytes = 64;
#elif defined(__AVX__)
constexpr int kBytes = 32;
#else
constexpr int kBytes = 16;
#endif
using Vector = float __attribute__((vector_size(kBytes)));

int main(int argc, char**) {
  // Enough independent sums to hide the latency of one, and values that the compiler cannot foresee.
  constexpr int kSums = 12;
  constexpr long kRounds = 20'000'000;
  const Vector factor = Vector{} + 0.5f / argc, term = Vector{} + 1.0f * argc;
  Vector sums[kSums];
#pragma GCC unroll 12
  for (int i = 0; i < kSums; ++i) sums[i] = term * float(i);
  const auto start = std::chrono::steady_clock::now();
  for (long round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
    for (int i = 0; i < kSums; ++i) sums[i] = sums[i] * factor + term;
  }
  Vector total{};
#pragma GCC unroll 12
  for (int i = 0; i < kSums; ++i) total += sums[i];
  [[maybe_unused]] volatile Vector kept = total;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("%f\n", 2.0 * kRounds * kSums * (kBytes / 4) / elapsed.count() / 1e9);
}
