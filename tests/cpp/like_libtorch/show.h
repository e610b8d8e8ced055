#pragma once

#include <torch/torch.h>

#include <cstdio>
#include <sstream>

namespace nn = torch::nn;
namespace F = torch::nn::functional;
using torch::Tensor;

// Its dtype, sizes and up to 24 evenly spread elements, then its sum.
inline void show(const std::string& name, const Tensor& tensor) {
  std::printf("%s: ", name.c_str());
  if (!tensor.defined()) return void(std::puts("undefined"));
  std::printf("%s", c10::toString(tensor.scalar_type()));
  for (int64_t size : tensor.sizes()) std::printf(" %d", int(size));
  const Tensor values = tensor.detach().to(torch::kFloat64).contiguous();
  for (int64_t k = 0; k < values.numel(); k += 1 + values.numel() / 24)
    std::printf(" %.9g", values.data_ptr<double>()[k]);
  std::printf(" %.9g\n", values.sum().item<double>());
}

inline void show(const std::string& name, double value) { std::printf("%s: %.9g\n", name.c_str(), value); }

template <class T>
void show_text(const std::string& name, const T& value) {
  std::ostringstream text;
  text << value;
  std::printf("%s: ", name.c_str());
  for (char letter : text.str()) std::putchar(letter == '\n' ? '|' : letter == ' ' ? '_' : letter);
  std::puts("");
}

template <class Action>
void show_refusal(const std::string& name, const Action& action) {
  try {
    action(), show(name, 0);
  } catch (const c10::Error&) {
    show(name, 1);
  }
}

#define SHOW(...) show(#__VA_ARGS__, __VA_ARGS__)
#define SHOW_TEXT(...) show_text(#__VA_ARGS__, __VA_ARGS__)
#define REFUSES(...) show_refusal("refuses " #__VA_ARGS__, [&] { __VA_ARGS__; })
