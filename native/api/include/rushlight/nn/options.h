// The options of layers, and of the functions in `nn::functional`, which mostly share them.
#pragma once

#include "rushlight/arg.h"

// A struct of options, whose constructor may take the first of them.
#define RUSHLIGHT_OPTIONS(Name, T, first, usual) \
  Name(T first = usual) : first##_(first) {}     \
  TORCH_ARG(T, first)

namespace torch::nn {

struct NoOptions {};

// Activations.

struct InPlaceOptions {
  RUSHLIGHT_OPTIONS(InPlaceOptions, bool, inplace, false);
};

struct LeakyReLUOptions {
  TORCH_ARG(double, negative_slope) = 1e-2;
  TORCH_ARG(bool, inplace) = false;
};

struct ELUOptions {
  TORCH_ARG(double, alpha) = 1;
  TORCH_ARG(bool, inplace) = false;
};

struct GELUOptions {
  TORCH_ARG(std::string, approximate) = "none";
};

struct SoftplusOptions {
  TORCH_ARG(double, beta) = 1;
  TORCH_ARG(double, threshold) = 20;
};

struct HardtanhOptions {
  TORCH_ARG(double, min_val) = -1;
  TORCH_ARG(double, max_val) = 1;
  TORCH_ARG(bool, inplace) = false;
};

struct ShrinkOptions {
  RUSHLIGHT_OPTIONS(ShrinkOptions, double, lambda, 0.5);
};

struct ThresholdOptions {
  ThresholdOptions(double threshold, double value) : threshold_(threshold), value_(value) {}
  TORCH_ARG(double, threshold);
  TORCH_ARG(double, value);
  TORCH_ARG(bool, inplace) = false;
};

struct GLUOptions {
  RUSHLIGHT_OPTIONS(GLUOptions, int64_t, dim, -1);
};

struct SoftmaxOptions {
  SoftmaxOptions(int64_t dim) : dim_(dim) {}
  TORCH_ARG(int64_t, dim);
  TORCH_ARG(std::optional<ScalarType>, dtype);
};

struct PReLUOptions {
  TORCH_ARG(int64_t, num_parameters) = 1;
  TORCH_ARG(double, init) = 0.25;
};

struct DropoutOptions {
  RUSHLIGHT_OPTIONS(DropoutOptions, double, p, 0.5);
  TORCH_ARG(bool, inplace) = false;
};

using ReLUOptions = InPlaceOptions;
using ReLU6Options = InPlaceOptions;
using SELUOptions = InPlaceOptions;
using CELUOptions = ELUOptions;
using HardshrinkOptions = ShrinkOptions;
using SoftshrinkOptions = ShrinkOptions;
using LogSoftmaxOptions = SoftmaxOptions;
using SoftminOptions = SoftmaxOptions;
using Dropout2dOptions = DropoutOptions;
using Dropout3dOptions = DropoutOptions;
using AlphaDropoutOptions = DropoutOptions;

// Shapes.

struct FlattenOptions {
  TORCH_ARG(int64_t, start_dim) = 1;
  TORCH_ARG(int64_t, end_dim) = -1;
};

struct UnflattenOptions {
  UnflattenOptions(int64_t dim, std::vector<int64_t> sizes) : dim_(dim), sizes_(std::move(sizes)) {}
  TORCH_ARG(int64_t, dim);
  TORCH_ARG(std::vector<int64_t>, sizes);
};

struct UpsampleOptions {
  TORCH_ARG(std::optional<std::vector<int64_t>>, size);
  TORCH_ARG(std::optional<std::vector<double>>, scale_factor);
  TORCH_ARG(Choice, mode) = kNearest;
  TORCH_ARG(std::optional<bool>, align_corners);
  TORCH_ARG(std::optional<bool>, recompute_scale_factor);
  TORCH_ARG(bool, antialias) = false;
};

struct PixelShuffleOptions {
  PixelShuffleOptions(int64_t upscale_factor) : upscale_factor_(upscale_factor) {}
  TORCH_ARG(int64_t, upscale_factor);
};

template <size_t D>
struct PadOptions {
  PadOptions(ExpandingArray<2 * D> padding, double value = 0) : padding_(padding), value_(value) {}
  TORCH_ARG(ExpandingArray<2 * D>, padding);
  TORCH_ARG(double, value);
};

// Pools.

template <size_t D>
struct MaxPoolOptions {
  MaxPoolOptions(ExpandingArray<D> kernel_size) : kernel_size_(kernel_size), stride_(kernel_size) {}
  TORCH_ARG(ExpandingArray<D>, kernel_size);
  TORCH_ARG(ExpandingArray<D>, stride);
  TORCH_ARG(ExpandingArray<D>, padding) = 0;
  TORCH_ARG(ExpandingArray<D>, dilation) = 1;
  TORCH_ARG(bool, ceil_mode) = false;
};

template <size_t D>
struct AvgPoolOptions {
  AvgPoolOptions(ExpandingArray<D> kernel_size) : kernel_size_(kernel_size), stride_(kernel_size) {}
  TORCH_ARG(ExpandingArray<D>, kernel_size);
  TORCH_ARG(ExpandingArray<D>, stride);
  TORCH_ARG(ExpandingArray<D>, padding) = 0;
  TORCH_ARG(bool, ceil_mode) = false;
  TORCH_ARG(bool, count_include_pad) = true;
  TORCH_ARG(std::optional<int64_t>, divisor_override);
};

template <size_t D>
struct AdaptivePoolOptions {
  AdaptivePoolOptions(ExpandingArray<D> output_size) : output_size_(output_size) {}
  TORCH_ARG(ExpandingArray<D>, output_size);
};

// Layers with weights.

struct LinearOptions {
  LinearOptions(int64_t in_features, int64_t out_features) : in_features_(in_features), out_features_(out_features) {}
  TORCH_ARG(int64_t, in_features);
  TORCH_ARG(int64_t, out_features);
  TORCH_ARG(bool, bias) = true;
};

struct BilinearOptions {
  BilinearOptions(int64_t in1, int64_t in2, int64_t out) : in1_features_(in1), in2_features_(in2), out_features_(out) {}
  TORCH_ARG(int64_t, in1_features);
  TORCH_ARG(int64_t, in2_features);
  TORCH_ARG(int64_t, out_features);
  TORCH_ARG(bool, bias) = true;
};

// Amounts, or `kSame` or `kValid`.
template <size_t D>
struct ConvPadding : ExpandingArray<D> {
  using ExpandingArray<D>::ExpandingArray;
  ConvPadding(ExpandingArray<D> amounts) : ExpandingArray<D>(amounts) {}
  ConvPadding(Choice choice) : ExpandingArray<D>(0), is_same(choice == kSame) {
    TORCH_CHECK(is_same || choice == kValid, "A convolution's padding must be kSame, kValid or numbers, not ",
                choice.name, ".");
  }

  bool is_same = false;
};

// Only a transposed convolution takes `output_padding`.
template <size_t D>
struct ConvOptions {
  ConvOptions(int64_t in_channels, int64_t out_channels, ExpandingArray<D> kernel_size)
      : in_channels_(in_channels), out_channels_(out_channels), kernel_size_(kernel_size) {}
  TORCH_ARG(int64_t, in_channels);
  TORCH_ARG(int64_t, out_channels);
  TORCH_ARG(ExpandingArray<D>, kernel_size);
  TORCH_ARG(ExpandingArray<D>, stride) = 1;
  TORCH_ARG(ConvPadding<D>, padding) = 0;
  TORCH_ARG(ExpandingArray<D>, output_padding) = 0;
  TORCH_ARG(ExpandingArray<D>, dilation) = 1;
  TORCH_ARG(int64_t, groups) = 1;
  TORCH_ARG(bool, bias) = true;
  TORCH_ARG(Choice, padding_mode) = kZeros;
};

// A batch norm has both of these unless it is told otherwise, and an instance norm neither.
template <bool kUsually>
struct NormOptions {
  NormOptions(int64_t num_features) : num_features_(num_features) {}
  TORCH_ARG(int64_t, num_features);
  TORCH_ARG(double, eps) = 1e-5;
  TORCH_ARG(std::optional<double>, momentum) = 0.1;
  TORCH_ARG(bool, affine) = kUsually;
  TORCH_ARG(bool, track_running_stats) = kUsually;
};

using BatchNormOptions = NormOptions<true>;
using InstanceNormOptions = NormOptions<false>;

struct LayerNormOptions {
  LayerNormOptions(std::vector<int64_t> normalized_shape) : normalized_shape_(std::move(normalized_shape)) {}
  LayerNormOptions(std::initializer_list<int64_t> normalized_shape) : normalized_shape_(normalized_shape) {}
  TORCH_ARG(std::vector<int64_t>, normalized_shape);
  TORCH_ARG(double, eps) = 1e-5;
  TORCH_ARG(bool, elementwise_affine) = true;
};

struct GroupNormOptions {
  GroupNormOptions(int64_t num_groups, int64_t num_channels) : num_groups_(num_groups), num_channels_(num_channels) {}
  TORCH_ARG(int64_t, num_groups);
  TORCH_ARG(int64_t, num_channels);
  TORCH_ARG(double, eps) = 1e-5;
  TORCH_ARG(bool, affine) = true;
};

struct EmbeddingOptions {
  EmbeddingOptions(int64_t num_embeddings, int64_t embedding_dim)
      : num_embeddings_(num_embeddings), embedding_dim_(embedding_dim) {}
  TORCH_ARG(int64_t, num_embeddings);
  TORCH_ARG(int64_t, embedding_dim);
  TORCH_ARG(std::optional<int64_t>, padding_idx);
  TORCH_ARG(bool, scale_grad_by_freq) = false;
  TORCH_ARG(Tensor, _weight);
};

struct EmbeddingFromPretrainedOptions {
  TORCH_ARG(bool, freeze) = true;
  TORCH_ARG(std::optional<int64_t>, padding_idx);
  TORCH_ARG(bool, scale_grad_by_freq) = false;
};

// Losses and distances.

struct LossOptions {
  RUSHLIGHT_OPTIONS(LossOptions, Choice, reduction, kMean);
};

struct SmoothL1LossOptions {
  RUSHLIGHT_OPTIONS(SmoothL1LossOptions, Choice, reduction, kMean);
  TORCH_ARG(std::optional<double>, beta);
};

struct HuberLossOptions {
  RUSHLIGHT_OPTIONS(HuberLossOptions, Choice, reduction, kMean);
  TORCH_ARG(double, delta) = 1;
};

struct KLDivLossOptions {
  RUSHLIGHT_OPTIONS(KLDivLossOptions, Choice, reduction, kMean);
  TORCH_ARG(bool, log_target) = false;
};

struct BCELossOptions {
  TORCH_ARG(Tensor, weight);
  TORCH_ARG(Choice, reduction) = kMean;
};

struct BCEWithLogitsLossOptions {
  TORCH_ARG(Tensor, weight);
  TORCH_ARG(Tensor, pos_weight);
  TORCH_ARG(Choice, reduction) = kMean;
};

struct NLLLossOptions {
  TORCH_ARG(Tensor, weight);
  TORCH_ARG(int64_t, ignore_index) = -100;
  TORCH_ARG(Choice, reduction) = kMean;
};

struct CrossEntropyLossOptions {
  TORCH_ARG(Tensor, weight);
  TORCH_ARG(int64_t, ignore_index) = -100;
  TORCH_ARG(Choice, reduction) = kMean;
  TORCH_ARG(double, label_smoothing) = 0;
};

struct MarginLossOptions {
  TORCH_ARG(double, margin) = 0;
  TORCH_ARG(Choice, reduction) = kMean;
};

struct TripletMarginLossOptions {
  TORCH_ARG(double, margin) = 1;
  TORCH_ARG(double, p) = 2;
  TORCH_ARG(double, eps) = 1e-6;
  TORCH_ARG(bool, swap) = false;
  TORCH_ARG(Choice, reduction) = kMean;
};

struct CosineSimilarityOptions {
  TORCH_ARG(int64_t, dim) = 1;
  TORCH_ARG(double, eps) = 1e-8;
};

struct PairwiseDistanceOptions {
  TORCH_ARG(double, p) = 2;
  TORCH_ARG(double, eps) = 1e-6;
  TORCH_ARG(bool, keepdim) = false;
};

using MSELossOptions = LossOptions;
using L1LossOptions = LossOptions;
using MarginRankingLossOptions = MarginLossOptions;
using CosineEmbeddingLossOptions = MarginLossOptions;

namespace functional {

template <bool kUsuallyTraining>
struct DropOptions {
  TORCH_ARG(double, p) = 0.5;
  TORCH_ARG(bool, training) = kUsuallyTraining;
  TORCH_ARG(bool, inplace) = false;
};

template <size_t D>
struct ConvFuncOptions {
  TORCH_ARG(Tensor, bias);
  TORCH_ARG(ExpandingArray<D>, stride) = 1;
  TORCH_ARG(ConvPadding<D>, padding) = 0;
  TORCH_ARG(ExpandingArray<D>, output_padding) = 0;
  TORCH_ARG(ExpandingArray<D>, dilation) = 1;
  TORCH_ARG(int64_t, groups) = 1;
};

struct BatchNormFuncOptions {
  TORCH_ARG(Tensor, weight);
  TORCH_ARG(Tensor, bias);
  TORCH_ARG(bool, training) = false;
  TORCH_ARG(double, momentum) = 0.1;
  TORCH_ARG(double, eps) = 1e-5;
};

struct InstanceNormFuncOptions {
  TORCH_ARG(Tensor, running_mean);
  TORCH_ARG(Tensor, running_var);
  TORCH_ARG(Tensor, weight);
  TORCH_ARG(Tensor, bias);
  TORCH_ARG(bool, use_input_stats) = true;
  TORCH_ARG(double, momentum) = 0.1;
  TORCH_ARG(double, eps) = 1e-5;
};

struct LayerNormFuncOptions {
  LayerNormFuncOptions(std::vector<int64_t> normalized_shape) : normalized_shape_(std::move(normalized_shape)) {}
  LayerNormFuncOptions(std::initializer_list<int64_t> normalized_shape) : normalized_shape_(normalized_shape) {}
  TORCH_ARG(std::vector<int64_t>, normalized_shape);
  TORCH_ARG(Tensor, weight);
  TORCH_ARG(Tensor, bias);
  TORCH_ARG(double, eps) = 1e-5;
};

struct GroupNormFuncOptions {
  GroupNormFuncOptions(int64_t num_groups) : num_groups_(num_groups) {}
  TORCH_ARG(int64_t, num_groups);
  TORCH_ARG(Tensor, weight);
  TORCH_ARG(Tensor, bias);
  TORCH_ARG(double, eps) = 1e-5;
};

struct NormalizeFuncOptions {
  TORCH_ARG(double, p) = 2;
  TORCH_ARG(int64_t, dim) = 1;
  TORCH_ARG(double, eps) = 1e-12;
};

struct EmbeddingFuncOptions {
  TORCH_ARG(std::optional<int64_t>, padding_idx);
  TORCH_ARG(bool, scale_grad_by_freq) = false;
};

struct PadFuncOptions {
  PadFuncOptions(std::vector<int64_t> pad) : pad_(std::move(pad)) {}
  PadFuncOptions(std::initializer_list<int64_t> pad) : pad_(pad) {}
  TORCH_ARG(std::vector<int64_t>, pad);
  TORCH_ARG(Choice, mode) = kConstant;
  TORCH_ARG(double, value) = 0;
};

using DropoutFuncOptions = DropOptions<true>;
using Dropout2dFuncOptions = DropOptions<true>;
using Dropout3dFuncOptions = DropOptions<true>;
using AlphaDropoutFuncOptions = DropOptions<false>;
using InterpolateFuncOptions = UpsampleOptions;
using BinaryCrossEntropyFuncOptions = BCELossOptions;
using BinaryCrossEntropyWithLogitsFuncOptions = BCEWithLogitsLossOptions;
using CrossEntropyFuncOptions = CrossEntropyLossOptions;
using KLDivFuncOptions = KLDivLossOptions;

}  // namespace functional
}  // namespace torch::nn

#undef RUSHLIGHT_OPTIONS
