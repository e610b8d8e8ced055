#pragma once

#include "show.h"

inline void factories() {
  SHOW(torch::rand({2, 3}));
  SHOW(torch::randn({5, 7}, torch::kFloat64));
  SHOW(torch::randint(10, {6}));
  SHOW(torch::randint(-3, 4, {2, 2}, torch::dtype(torch::kFloat32)));
  SHOW(torch::randint(0, 200, {4}, torch::kUInt8));
  SHOW(torch::randperm(7, torch::kInt32));
  SHOW(torch::empty({3, 6}).normal_(1, 2));
  SHOW(torch::empty(4).uniform_(-1, 1));
  SHOW(torch::empty(5).exponential_(2));
  SHOW(torch::empty(9).bernoulli_(0.3));
  SHOW(torch::empty(6).random_(5));
  SHOW(torch::bernoulli(torch::full({8}, 0.5)));
  SHOW(torch::rand_like(torch::ones({2, 3}).t()));
  SHOW(at::normal(torch::arange(4.0), torch::ones(4)));
  SHOW(torch::normal(0.0, 0.1, {3}));
  SHOW(torch::tensor({0.1, 0.2, 0.3, 0.4}).multinomial(1));
  SHOW(torch::tensor({0.1, 0.2, 0.3, 0.4}).multinomial(3));
  SHOW(torch::ones({2, 5}).multinomial(6, true));
  SHOW(torch::arange(5));
  SHOW(torch::arange(1, 2.5, 0.5));
  SHOW(torch::arange(3000, torch::kFloat));
  SHOW(torch::linspace(0, 1, 5));
  SHOW(torch::eye(3, torch::kLong));
  SHOW(torch::full({2}, 7));
  SHOW(torch::full({2}, 1.3, torch::kHalf));
  SHOW(torch::ones({}, torch::TensorOptions().dtype(torch::kBool).device(torch::kCPU)));
  SHOW(torch::tensor(3));
  SHOW(torch::tensor({{1.5, 2.0}, {3.0, 4.0}}, torch::requires_grad()));
  SHOW(torch::tensor({true, false}));
  SHOW(torch::tensor(std::vector<float>{1, 2}));
  SHOW(torch::tensor(std::vector<int>{1, 2}, torch::kDouble));
  SHOW(torch::tensor(std::vector<uint8_t>{1, 2}));
  std::vector<int64_t> memory{1, 2, 3, 4, 5, 6};
  SHOW(torch::from_blob(memory.data(), {3, 2}, {1, 3}, torch::kLong));
  bool deleted = false;
  torch::from_blob(memory.data(), {6}, [&](void*) { deleted = true; }, torch::kLong).add_(1);
  SHOW(deleted + memory[5]);
  REFUSES(torch::tensor({{1, 2}, {3}}));
  REFUSES(torch::zeros({-1}));
  REFUSES(torch::ones(2, torch::kLong).set_requires_grad(true));
}

inline void indexing() {
  using namespace torch::indexing;
  Tensor x = torch::arange(24.0).view({2, 3, 4});
  const Tensor rows = torch::tensor({1, 0, 1});
  SHOW(x[1][-1]);
  SHOW(x.index({Slice(), 1, Slice(None, None, 2)}));
  SHOW(x.index({"...", None, 0}));
  SHOW(x.index({Ellipsis, Slice(1, -1)}));
  SHOW(x.index({rows}));
  SHOW(x.index({rows, Slice(), rows}));
  SHOW(x.index({x > 17}));
  SHOW(x.index({x > 99}));
  SHOW(x.index({true, 0}));
  SHOW(x.transpose(0, 2).index({Slice(), rows}));
  SHOW(x[torch::tensor(1)]);
  SHOW(x.clone().index_put_({0, Slice(1)}, -1));
  SHOW(x.clone().index_put_({x < 5}, 0.5));
  SHOW(x.clone().index_put_({x > 99}, torch::ones(0)));
  SHOW(x.clone().index_put_({torch::tensor({1}), Slice(), 2}, torch::tensor({7.0, 8.0, 9.0})));
  SHOW(torch::zeros(2).index_put_({rows}, torch::ones(3), true));
  x[0][0] = 5, x[1] = x[0], x[0][1] += 2;
  SHOW(x);
  auto elements = x.accessor<float, 3>();
  elements[1][2][3] = -elements[0][1][1];
  SHOW(x.slice(2, 1, 4, 2));
  SHOW(x.narrow(1, 1, 2).select(0, 1).is_contiguous());
  SHOW_TEXT(x.permute({2, 0, 1}).strides());
  SHOW(x.sizes() == torch::IntArrayRef({2, 3, 4}));
  SHOW(x.clone().unsqueeze_(0).transpose_(1, 2));
  SHOW(torch::arange(6).resize_({2, 2}));
  REFUSES(x[2]);
  REFUSES(x.index({torch::tensor({2})}));
  REFUSES(x.index({0, 0, 0, 0}));
  REFUSES(x.size(3));
  REFUSES(x.data_ptr<double>());
  REFUSES(x.item<float>());
  REFUSES(x.view({5, -1}));
  REFUSES(Tensor().sum());
}

inline void operators() {
  const Tensor x = torch::randn({3, 4}), n = torch::arange(-3, 3), mask = n > 0;
  SHOW(2 - x / 3 + 1 / x * -x);
  SHOW(n * 2 + 1);
  SHOW(n / 2);
  SHOW(n % 4);
  SHOW(n * 0.5);
  SHOW(torch::div(n, 2, "floor"));
  SHOW(n.pow(2).abs().clamp(1, 5));
  SHOW((mask & (n < 2)) | ~(n != -3));
  SHOW(mask.sum());
  SHOW(n.to(torch::kUInt8) + 250);
  SHOW(x.to(torch::kBFloat16).exp().sum(1));
  SHOW(x.to(torch::kDouble) + x);
  SHOW(x.sum({0, 1}, true));
  SHOW(x.mean(0));
  SHOW(x.std(0));
  SHOW(x.std());
  SHOW(x.var({1}, false));
  SHOW(x.norm());
  SHOW(x.norm(1, {1}));
  SHOW(x.norm(3));
  SHOW(std::get<1>(x.max(1)));
  SHOW(std::get<0>(torch::topk(x, 2)));
  SHOW(std::get<1>(x.sort(-1, true)));
  SHOW(x.argmax(1).eq(torch::tensor({0, 1, 2})).sum().item<int64_t>());
  SHOW(torch::max(x, x.flip({0})));
  SHOW(torch::where(x > 0, x, torch::zeros_like(x)));
  SHOW(torch::cat({x, x}, 1).chunk(3, 1)[2]);
  SHOW(torch::stack({n, n}).cumsum(1));
  SHOW(torch::einsum("ij,kj->ik", {x, x}));
  SHOW(torch::einsum("...ii", {x.mm(x.t()).unsqueeze(0)}));
  SHOW(torch::einsum("bi,bj,j->bi", {x, x, x[0]}));
  SHOW(torch::one_hot(n + 3, 7));
  SHOW(torch::allclose(x, x + 1e-9));
  SHOW(torch::equal(n, n.flip(0)));
  SHOW(n.view({2, 3}).mm(n.view({3, 2})));
  SHOW(torch::softmax(x, 1).log().masked_fill(x < 0, -9));
  SHOW(F::interpolate(x.view({1, 1, 3, 4}), F::InterpolateFuncOptions()
                                                .scale_factor(std::vector<double>{2, 1.5})
                                                .mode(torch::kBilinear)
                                                .align_corners(false)));
  SHOW(F::pad(x.unsqueeze(0), F::PadFuncOptions({2, 1}).mode(torch::kReflect)));
  SHOW(F::normalize(x, F::NormalizeFuncOptions().dim(0)));
  REFUSES(x + n);
  REFUSES(n.mean());
  REFUSES(n.clone().add_(0.5));
  REFUSES(x.mm(x));
  REFUSES(x.gather(1, torch::full({1, 1}, 4)));
  REFUSES(torch::div(n, 0, "trunc"));
  REFUSES(torch::embedding(x, n));
  REFUSES(torch::max_pool2d(x.view({1, 1, 3, 4}), 5));
  REFUSES(torch::nll_loss(x, torch::full({3}, 4)));
}

// Sizes and layouts that Python leaves to NumPy.
inline void odd_operands() {
  const Tensor big = torch::randn({30, 40, 20}), none = torch::zeros({0, 3});
  SHOW(big.argmax());
  SHOW(big.var({0, 2}));
  SHOW(big.permute({2, 0, 1}).logsumexp({0, 2}));
  SHOW((big > 0).sum({0, 2}));
  SHOW((big > 3.5).any(1).nonzero());
  SHOW(big.masked_select(big > 3));
  SHOW(big.tril().roll(3, 1));
  SHOW(big.index_select(1, torch::randint(40, {50})));
  SHOW(big.to(torch::kLong).clamp(-1, 1).remainder(2).prod(0));
  SHOW(big.flatten().repeat_interleave(2));
  SHOW(none.sum(0));
  SHOW(none.all());
  SHOW(none.to(torch::kLong).sum());
  SHOW(none.nonzero());
  SHOW(none.flip({0}).tril().repeat({2, 1}));
  SHOW(none.mm(torch::ones({3, 2})));
  SHOW(none == 1);
  SHOW(none.index_select(0, torch::zeros(0, torch::kLong)));
  SHOW(torch::zeros({2, 3}).index_add(0, torch::zeros(0, torch::kLong), none));
  REFUSES(none.max());
}

inline void printing() {
  SHOW_TEXT(torch::ones({}));
  SHOW_TEXT(torch::arange(3.0) / 7 - 0.2);
  SHOW_TEXT(torch::arange(6.0).view({2, 3}) * 1e-5);
  SHOW_TEXT(torch::arange(6.0).view({2, 3}) * 1e6 + 0.5);
  SHOW_TEXT(torch::arange(8).view({2, 2, 1, 2}));
  SHOW_TEXT(torch::arange(30.0).view({2, 15}) / 7);
  SHOW_TEXT(torch::zeros({0, 3}));
  SHOW_TEXT(Tensor());
  SHOW_TEXT(torch::ones({2, 3}).sizes());
  SHOW_TEXT(torch::ones(1).dtype());
  SHOW_TEXT(torch::ones(1).scalar_type());
  SHOW_TEXT(torch::ones(1).device());
  SHOW_TEXT(torch::Device("cuda:1"));
  SHOW_TEXT(torch::tensor(2.5).item());
}
