#pragma once

#include "show.h"

using torch::autograd::AutogradContext;
using torch::autograd::tensor_list;

inline void passes() {
  const Tensor x = torch::randn({2, 2}, torch::requires_grad()), y = x + 2, z = y * y * 3;
  y.retain_grad();
  SHOW_TEXT(y.grad_fn()->name());
  SHOW_TEXT(z.mean().grad_fn()->name());
  SHOW(x.grad_fn() == nullptr);
  SHOW(x.grad());
  z.mean().backward();
  SHOW(x.grad());
  SHOW(y.grad());
  REFUSES(z.mean().backward());

  const Tensor other = torch::ones(2, torch::requires_grad());
  (x * other).sum().backward({}, false, false, {other});
  SHOW(other.grad());
  SHOW(torch::autograd::grad({x.sum()}, {x, other}, {}, false, false, true)[1]);
  REFUSES(torch::autograd::grad({x.sum()}, {other}));
  REFUSES(torch::ones(1).backward());
  REFUSES(x.add_(1));
  x.data().add_(1), x.grad().zero_();

  const unsigned hook = x.register_hook([](Tensor grad) { SHOW(grad); });
  x.pow(3).sum().backward(), x.remove_hook(hook), x.sum().backward();
  SHOW(x.grad());

  // A gradient penalty, through layers whose first derivatives are fused.
  nn::Sequential critic(nn::Conv2d(1, 2, 3), nn::BatchNorm2d(2), nn::GELU(), nn::MaxPool2d(2), nn::Flatten(),
                        nn::LayerNorm(nn::LayerNormOptions({8})), nn::Linear(8, 3), nn::Softmax(1));
  const Tensor images = torch::randn({3, 1, 6, 6}, torch::requires_grad()),
               scores = critic->forward(images).select(1, 0);
  torch::autograd::grad({scores}, {images}, {torch::ones_like(scores)}, true, true)[0].pow(2).sum().backward();
  SHOW(critic->parameters()[0].grad());

  const c10::InferenceMode serving;
  SHOW((x * 2).is_inference() + 2 * (x * 2).requires_grad());
}

struct Affine : torch::autograd::Function<Affine> {
  static Tensor forward(AutogradContext* context, Tensor input, double scale, Tensor weight, Tensor bias = Tensor()) {
    context->save_for_backward({input, weight, bias});
    context->saved_data["scale"] = scale;
    return bias.defined() ? input.mm(weight.t()) * scale + bias : input.mm(weight.t()) * scale;
  }
  static tensor_list backward(AutogradContext* context, tensor_list grads) {
    const tensor_list saved = context->get_saved_variables();
    const Tensor grad = grads[0] * context->saved_data["scale"].toDouble();
    return {context->needs_input_grad(0) ? grad.mm(saved[1]) : Tensor(), Tensor(), grad.t().mm(saved[0]),
            saved[2].defined() ? grads[0].sum(0) : Tensor()};
  }
};

struct ExpAndSign : torch::autograd::Function<ExpAndSign> {
  static tensor_list forward(AutogradContext* context, const Tensor& input) {
    const Tensor power = input.exp(), sign = input.sign();
    context->save_for_backward({power}), context->mark_non_differentiable({sign});
    return {power, sign, input * 2};
  }
  static tensor_list backward(AutogradContext* context, tensor_list grads) {
    return {grads[0] * context->get_saved_variables()[0] + grads[2] * 2};
  }
};

struct Doubled : torch::autograd::Function<Doubled> {
  static Tensor forward(AutogradContext* context, Tensor input) { return context->mark_dirty({input}), input.mul_(2); }
  static tensor_list backward(AutogradContext*, tensor_list grads) { return {grads[0] * 2}; }
};

struct Reversed : torch::autograd::Function<Reversed> {
  static Tensor forward(AutogradContext*, Tensor input) { return input; }
  static tensor_list backward(AutogradContext*, tensor_list grads) { return {-grads[0]}; }
};

inline void custom_functions() {
  const Tensor x = torch::randn({2, 3}, torch::requires_grad()), weight = torch::randn({4, 3}).requires_grad_();
  const Tensor y = Affine::apply(x, 0.5, weight).sum();
  y.backward();
  SHOW(x.grad());
  SHOW(weight.grad());
  REFUSES(y.backward());

  const tensor_list results = ExpAndSign::apply(x);
  SHOW(results[1].requires_grad());
  const Tensor slope = torch::autograd::grad({results[0].sum()}, {x}, {}, true, true)[0];
  SHOW(torch::autograd::grad({slope.sum()}, {x})[0]);
  const Tensor copy = x.clone();
  Doubled::apply(copy[0]);
  SHOW(torch::autograd::grad({(copy * Reversed::apply(x)).sum()}, {x})[0]);
  REFUSES(Reversed::apply(x.clone()).add_(1));
}

inline void views() {
  const Tensor x = torch::randn({3, 4}, torch::requires_grad()), base = x * 1, early = base.t()[1];
  base[0].mul_(x[1]), base.diagonal().fill_(2), base.index_put_({torch::tensor({2})}, x[0].exp());
  SHOW(torch::autograd::grad({(early * early).sum() + base.sum()}, {x})[0]);
  const Tensor blank = torch::zeros({2, 4});
  blank[1] = x[2].sin();
  SHOW(torch::autograd::grad({blank.relu_().pow(2).sum()}, {x})[0]);
  REFUSES(x[0].zero_());
  REFUSES((x * 1).chunk(2)[0].zero_());
  Tensor chain = x;
  for (int k = 0; k < 20000; ++k) chain = chain + 1;
  SHOW(chain);
}
