// Written by scripts/write_cpp.py from the definitions in src/rushlight. Do not edit.
// clang-format off
#include "api/generated/definitions.h"
#include "rushlight/errors.h"

namespace rushlight::api {

static Value dtype_bool;
static Value dtype_uint8;
static Value dtype_uint16;
static Value dtype_uint32;
static Value dtype_uint64;
static Value dtype_int8;
static Value dtype_int16;
static Value dtype_int32;
static Value dtype_int64;
static Value dtype_float8_e4m3fn;
static Value dtype_float8_e4m3fnuz;
static Value dtype_float8_e5m2;
static Value dtype_float8_e5m2fnuz;
static Value dtype_float8_e8m0fnu;
static Value dtype_float16;
static Value dtype_bfloat16;
static Value dtype_float32;
static Value dtype_float64;
static Value dtype_complex32;
static Value dtype_complex64;
static Value dtype_complex128;
static Value p_add;
static Value p_add_scaled;
static Value p_sub;
static Value p_mul;
static Value p_div;
static Value p_floor_divide;
static Value p_trunc_divide;
static Value p_remainder;
static Value p_fmod;
static Value p_neg;
static Value p_abs;
static Value p_sign;
static Value p_sgn;
static Value p_first_power;
static Value p_square;
static Value p_cube;
static Value p_sqrt;
static Value p_rsqrt;
static Value p_reciprocal;
static Value p_inverse_square;
static Value p_pow;
static Value p_exp;
static Value p_exp2;
static Value p_expm1;
static Value p_log;
static Value p_log2;
static Value p_log10;
static Value p_log1p;
static Value p_logaddexp;
static Value p_xlogy;
static Value p_logit;
static Value p_sin;
static Value p_cos;
static Value p_tan;
static Value p_asin;
static Value p_acos;
static Value p_atan;
static Value p_atan2;
static Value p_sinh;
static Value p_cosh;
static Value p_asinh;
static Value p_acosh;
static Value p_atanh;
static Value p_erf;
static Value p_erfc;
static Value p_erfinv;
static Value p_lgamma;
static Value p_digamma;
static Value p_floor;
static Value p_ceil;
static Value p_round;
static Value p_round_to_decimals;
static Value p_trunc;
static Value p_frac;
static Value p_addcmul;
static Value p_addcdiv;
static Value p_lerp;
static Value p_clamp;
static Value p_clamp_min;
static Value p_clamp_max;
static Value p_nan_to_num;
static Value p_maximum;
static Value p_minimum;
static Value p_nonzero_indices;
static Value p_to_copy;
static Value p_where;
static Value p_masked_fill;
static Value p_expand;
static Value p_sum;
static Value p_view;
static Value p_clone;
static Value p_eq;
static Value p_ne;
static Value p_lt;
static Value p_le;
static Value p_gt;
static Value p_ge;
static Value p_all;
static Value p_isclose;
static Value p_isnan;
static Value p_isinf;
static Value p_isfinite;
static Value p_isneginf;
static Value p_logical_and;
static Value p_logical_or;
static Value p_logical_xor;
static Value p_logical_not;
static Value p_bitwise_and;
static Value p_bitwise_or;
static Value p_bitwise_xor;
static Value p_bitwise_not;
static Value p_full;
static Value p_arange;
static Value p_linspace;
static Value p_diagonal;
static Value p_copy_;
static Value p_fill_;
static Value p_uniform;
static Value p_normal;
static Value p_integers;
static Value p_permutation;
static Value p_shift_and_scale;
static Value p_bernoulli;
static Value p_mask;
static Value p_permute;
static Value p_exponential;
static Value p_multinomial;
static Value p_view_dtype;
static Value p_squeeze;
static Value p_unsqueeze;
static Value p_transpose;
static Value p_as_strided;
static Value p_select;
static Value p_slice;
static Value p_unbind;
static Value p_split;
static Value p_unfold;
static Value p_alias;
static Value p_cat;
static Value p_stack;
static Value p_repeat;
static Value p_repeat_interleave;
static Value p_gather;
static Value p_flip;
static Value p_roll;
static Value p_triangle;
static Value p_placed;
static Value p_pad;
static Value p_fused_gather;
static Value p_scatter;
static Value p_scatter_add;
static Value p_scatter_prod;
static Value p_scatter_add_;
static Value p_index_put;
static Value p_index_put_;
static Value p_scatter_;
static Value p_nonzero;
static Value p_amax;
static Value p_max;
static Value p_one_hot;
static Value p_mean;
static Value p_prod;
static Value p_var;
static Value p_std;
static Value p_amin;
static Value p_linalg_vector_norm;
static Value p_logsumexp;
static Value p_min;
static Value p_argmax;
static Value p_argmin;
static Value p_any;
static Value p_count_nonzero;
static Value p_cumsum;
static Value p_cumprod;
static Value p_rank;
static Value p_median;
static Value p_median_index;
static Value p_searchsorted;
static Value p_mm;
static Value p_mv;
static Value p_linear;
static Value p_bmm;
static Value p_floored;
static Value p_relu;
static Value p_hardtanh;
static Value p_leaky_relu;
static Value p_prelu;
static Value p_elu;
static Value p_selu;
static Value p_gelu;
static Value p_gelu_tanh;
static Value p_silu;
static Value p_mish;
static Value p_softplus;
static Value p_hardsigmoid;
static Value p_hardswish;
static Value p_threshold;
static Value p_hardshrink;
static Value p_softshrink;
static Value p_log_sigmoid;
static Value p_glu;
static Value p_gated;
static Value p_tanh;
static Value p_sigmoid;
static Value p_fused_softmax;
static Value p_softmax;
static Value p_fused_log_softmax;
static Value p_log_softmax;
static Value p_convolution;
static Value p_transposed_convolution;
static Value p_max_pool;
static Value p_max_pool_values;
static Value p_avg_pool;
static Value p_native_batch_norm;
static Value p_track_statistic;
static Value p_frozen_batch_norm;
static Value p_native_group_norm;
static Value p_native_layer_norm;
static Value p_embedding;
static Value p_scaled_dot_product_attention;
static Value p_recurrence;
static Value p_fused_mse_loss;
static Value p_mse_loss;
static Value p_fused_l1_loss;
static Value p_l1_loss;
static Value p_fused_smooth_l1_loss;
static Value p_smooth_l1_loss;
static Value p_fused_huber_loss;
static Value p_huber_loss;
static Value p_nll_loss;
static Value p_class_labels;
static Value p_fused_binary_cross_entropy;
static Value p_binary_cross_entropy;
static Value p_fused_binary_cross_entropy_with_logits;
static Value p_binary_cross_entropy_with_logits;
static Value p_fused_kl_div;
static Value p_kl_div;
static Value p_index;
static Value p_resample;
static Value p_trigamma;
static Value p_overlap_add;
static Value p_pad_backward;
static Value p_fused_scatter;
static Value p_scatter_prod_;
static Value p_linear_recurrence;
static Value p_outer_sum;
static Value p_relu_backward;
static Value p_hardtanh_backward;
static Value p_leaky_relu_backward;
static Value p_prelu_backward;
static Value p_elu_backward;
static Value p_selu_backward;
static Value p_gelu_backward;
static Value p_gelu_tanh_backward;
static Value p_silu_backward;
static Value p_mish_backward;
static Value p_softplus_backward;
static Value p_hardsigmoid_backward;
static Value p_hardswish_backward;
static Value p_threshold_backward;
static Value p_hardshrink_backward;
static Value p_softshrink_backward;
static Value p_log_sigmoid_backward;
static Value p_glu_backward;
static Value p_gate_backward;
static Value p_tanh_backward;
static Value p_sigmoid_backward;
static Value p_softmax_backward;
static Value p_convolution_weight_gradient;
static Value p_max_pool_gradient;
static Value p_avg_pool_gradient;
static Value p_native_batch_norm_backward;
static Value p_native_group_norm_backward;
static Value p_native_layer_norm_backward;
static Value p_mix_rows;
static Value p_scaled_dot_product_attention_backward;
static Value p_recurrence_backward;
static Value p_mse_loss_backward;
static Value p_l1_loss_backward;
static Value p_smooth_l1_loss_backward;
static Value p_huber_loss_backward;
static Value p_nll_loss_backward;
static Value p_binary_cross_entropy_backward;
static Value p_binary_cross_entropy_with_logits_backward;
static Value p_kl_div_backward;
static Value p_polygamma;
static Value promotion_dtype_of_number(Value value);
static Value promotion_overrule(Value strong, Value weak);
static Value promotion_common_dtype(Value operands);
static Value arithmetic_checked_alpha(Value op, Value alpha, Value input, Value other);
static Value arithmetic_add(Value input, Value other, Value alpha);
static Value op_add_Tensor(List a);
static Value op_add_Scalar(List a);
static Value arithmetic_add_v2(Value input, Value other, Value alpha);
static Value op_add__Tensor(List a);
static Value op_add__Scalar(List a);
static Value arithmetic_sub(Value input, Value other, Value alpha);
static Value op_sub_Tensor(List a);
static Value op_sub_Scalar(List a);
static Value arithmetic_sub_v2(Value input, Value other, Value alpha);
static Value op_sub__Tensor(List a);
static Value op_sub__Scalar(List a);
static Value arguments_check_tensors(Value op, Value operands);
static Value arithmetic_rsub(Value input, Value other, Value alpha);
static Value op_rsub_Tensor(List a);
static Value op_rsub_Scalar(List a);
static Value op_mul_Tensor(List a);
static Value op_mul_Scalar(List a);
static Value op_mul__Tensor(List a);
static Value op_mul__Scalar(List a);
static Value division_div(Value input, Value other, Value rounding_mode);
static Value op_div_Tensor(List a);
static Value op_div_Scalar(List a);
static Value op_div_Tensor_mode(List a);
static Value op_div_Scalar_mode(List a);
static Value division_div_v2(Value input, Value other, Value rounding_mode);
static Value op_div__Tensor(List a);
static Value op_div__Tensor_mode(List a);
static Value op_div__Scalar(List a);
static Value op_div__Scalar_mode(List a);
static Value op_true_divide_Tensor(List a);
static Value op_true_divide_Scalar(List a);
static Value op_floor_divide(List a);
static Value op_floor_divide_Scalar(List a);
static Value arguments_check_either_tensor(Value op, Value first, Value second);
static Value division_remainder(Value input, Value other);
static Value op_remainder_Tensor(List a);
static Value op_remainder_Scalar(List a);
static Value op_remainder_Scalar_Tensor(List a);
static Value division_remainder_v2(Value input, Value other);
static Value op_remainder__Tensor(List a);
static Value op_remainder__Scalar(List a);
static Value division_fmod(Value input, Value other);
static Value op_fmod_Tensor(List a);
static Value op_fmod_Scalar(List a);
static Value division_fmod_v2(Value input, Value other);
static Value op_fmod__Tensor(List a);
static Value op_fmod__Scalar(List a);
static Value op_neg(List a);
static Value op_neg_(List a);
static Value arithmetic_absolute(Value input);
static Value op_abs(List a);
static Value arithmetic_absolute_v2(Value input);
static Value op_abs_(List a);
static Value op_sign(List a);
static Value op_sign_(List a);
static Value op_sgn(List a);
static Value constant_table();
static Value arguments_fitted_number(Value op, Value value, Value dtype);
static Value arithmetic_power(Value input, Value exponent);
static Value op_pow_Tensor_Tensor(List a);
static Value op_pow_Tensor_Scalar(List a);
static Value op_pow_Scalar(List a);
static Value arithmetic_power_v2(Value input, Value exponent);
static Value op_pow__Scalar(List a);
static Value op_pow__Tensor(List a);
static Value op_square(List a);
static Value op_square_(List a);
static Value op_sqrt(List a);
static Value op_sqrt_(List a);
static Value op_rsqrt(List a);
static Value op_rsqrt_(List a);
static Value op_reciprocal(List a);
static Value op_reciprocal_(List a);
static Value op_exp(List a);
static Value op_exp_(List a);
static Value op_exp2(List a);
static Value op_expm1(List a);
static Value op_log(List a);
static Value op_log_(List a);
static Value op_log2(List a);
static Value op_log10(List a);
static Value op_log1p(List a);
static Value op_log1p_(List a);
static Value exponential_logaddexp(Value input, Value other);
static Value op_logaddexp(List a);
static Value exponential_xlogy(Value input, Value other);
static Value op_xlogy_Tensor(List a);
static Value op_xlogy_Scalar_Other(List a);
static Value op_xlogy_Scalar_Self(List a);
static Value op_logit(List a);
static Value op_sin(List a);
static Value op_sin_(List a);
static Value op_cos(List a);
static Value op_cos_(List a);
static Value op_tan(List a);
static Value op_asin(List a);
static Value op_acos(List a);
static Value op_atan(List a);
static Value trigonometry_atan2(Value input, Value other);
static Value op_atan2(List a);
static Value op_sinh(List a);
static Value op_cosh(List a);
static Value op_asinh(List a);
static Value op_acosh(List a);
static Value op_atanh(List a);
static Value op_erf(List a);
static Value op_erfc(List a);
static Value op_erfinv(List a);
static Value op_erfinv_(List a);
static Value op_lgamma(List a);
static Value op_digamma(List a);
static Value op_floor(List a);
static Value op_floor_(List a);
static Value op_ceil(List a);
static Value op_ceil_(List a);
static Value rounding_round_to_nearest(Value input, Value decimals);
static Value op_round(List a);
static Value op_round_decimals(List a);
static Value rounding_round_to_nearest_v2(Value input, Value decimals);
static Value op_round_(List a);
static Value op_round__decimals(List a);
static Value op_trunc(List a);
static Value op_frac(List a);
static Value addcmul_lerp_scale(Value op, Value value, Value operands);
static Value addcmul_lerp_addcmul(Value input, Value tensor1, Value tensor2, Value value);
static Value op_addcmul(List a);
static Value addcmul_lerp_addcmul_v2(Value input, Value tensor1, Value tensor2, Value value);
static Value op_addcmul_(List a);
static Value addcmul_lerp_addcdiv(Value input, Value tensor1, Value tensor2, Value value);
static Value op_addcdiv(List a);
static Value addcmul_lerp_addcdiv_v2(Value input, Value tensor1, Value tensor2, Value value);
static Value op_addcdiv_(List a);
static Value arguments_check_same_dtype(Value op, Value first, Value others);
static Value addcmul_lerp_lerp(Value input, Value end, Value weight);
static Value op_lerp_Scalar(List a);
static Value op_lerp_Tensor(List a);
static Value addcmul_lerp_lerp_v2(Value input, Value end, Value weight);
static Value op_lerp__Scalar(List a);
static Value op_lerp__Tensor(List a);
static Value clamping_fitted_bound(Value bound, Value input);
static Value clamping_clamp(Value input, Value min, Value max);
static Value op_clamp(List a);
static Value op_clamp_Tensor(List a);
static Value clamping_clamp_v2(Value input, Value min, Value max);
static Value op_clamp_(List a);
static Value op_clamp__Tensor(List a);
static Value op_clip(List a);
static Value op_clip_Tensor(List a);
static Value op_clip_(List a);
static Value op_clip__Tensor(List a);
static Value op_clamp_min(List a);
static Value op_clamp_min_Tensor(List a);
static Value op_clamp_min_(List a);
static Value op_clamp_min__Tensor(List a);
static Value op_clamp_max(List a);
static Value op_clamp_max_Tensor(List a);
static Value op_clamp_max_(List a);
static Value op_clamp_max__Tensor(List a);
static Value constant_table_v2();
static Value clamping_largest(Value dtype);
static Value clamping_nan_to_num(Value input, Value nan, Value posinf, Value neginf);
static Value op_nan_to_num(List a);
static Value clamping_nan_to_num_v2(Value input, Value nan, Value posinf, Value neginf);
static Value op_nan_to_num_(List a);
static Value comparison_maximum(Value input, Value other);
static Value op_maximum(List a);
static Value comparison_minimum(Value input, Value other);
static Value op_minimum(List a);
static Value layout_strides_in_order(Value shape, Value order);
static Value formats_format_strides(Value op, Value shape, Value wanted);
static Value formats_strides_for_copy(Value op, Value tensor, Value wanted);
static Value conversion_cast(Value input, Value dtype);
static Value constant_table_v3();
static Value comparison_check_fits(Value number, Value beside);
static Value comparison_where(Value condition, Value input, Value other);
static Value op_where_self(List a);
static Value op_where_ScalarOther(List a);
static Value op_where_ScalarSelf(List a);
static Value op_where_Scalar(List a);
static Value op_where(List a);
static Value comparison_masked_fill(Value input, Value mask, Value value);
static Value op_masked_fill_Scalar(List a);
static Value op_masked_fill_Tensor(List a);
static Value history_is_expanded(Value tensor);
static Value outputs_unexpanded(Value op, Value target);
static Value reshaping_expand(Value self, Value sizes, Value size, Value implicit);
static Value sums_accumulated(Value op, Value input, Value dtype);
static Value tensor_is_contiguous(Value self, Value memory_format);
static Value conversion_contiguous(Value self, Value memory_format);
static Value reshaping_reshaped(Value input, Value shape);
static Value sums_sum_to_size(Value self, Value sizes, Value size);
static Value comparison_masked_fill_v2(Value input, Value mask, Value value);
static Value op_masked_fill__Scalar(List a);
static Value op_masked_fill__Tensor(List a);
static Value comparison_eq(Value input, Value other);
static Value op_eq_Tensor(List a);
static Value op_eq_Scalar(List a);
static Value comparison_ne(Value input, Value other);
static Value op_ne_Tensor(List a);
static Value op_ne_Scalar(List a);
static Value comparison_lt(Value input, Value other);
static Value op_lt_Tensor(List a);
static Value op_lt_Scalar(List a);
static Value comparison_le(Value input, Value other);
static Value op_le_Tensor(List a);
static Value op_le_Scalar(List a);
static Value comparison_gt(Value input, Value other);
static Value op_gt_Tensor(List a);
static Value op_gt_Scalar(List a);
static Value comparison_ge(Value input, Value other);
static Value op_ge_Tensor(List a);
static Value op_ge_Scalar(List a);
static Value sums_test(Value input, Value dim, Value keepdim);
static Value sums_all(Value input, Value dim, Value keepdim);
static Value op_equal(List a);
static Value predicates_isclose(Value input, Value other, Value rtol, Value atol, Value equal_nan);
static Value op_allclose(List a);
static Value op_isclose(List a);
static Value op_isnan(List a);
static Value op_isinf(List a);
static Value op_isfinite(List a);
static Value op_isneginf(List a);
static Value bitwise_logic(Value input, Value other);
static Value op_logical_and(List a);
static Value bitwise_logic_v2(Value input, Value other);
static Value op_logical_or(List a);
static Value bitwise_logic_v3(Value input, Value other);
static Value op_logical_xor(List a);
static Value op_logical_not(List a);
static Value bitwise_bitwise_and(Value input, Value other);
static Value op_bitwise_and_Tensor(List a);
static Value op_bitwise_and_Scalar(List a);
static Value op_bitwise_and_Scalar_Tensor(List a);
static Value bitwise_bitwise_and_v2(Value input, Value other);
static Value op_bitwise_and__Tensor(List a);
static Value op_bitwise_and__Scalar(List a);
static Value bitwise_bitwise_or(Value input, Value other);
static Value op_bitwise_or_Tensor(List a);
static Value op_bitwise_or_Scalar(List a);
static Value op_bitwise_or_Scalar_Tensor(List a);
static Value bitwise_bitwise_or_v2(Value input, Value other);
static Value op_bitwise_or__Tensor(List a);
static Value op_bitwise_or__Scalar(List a);
static Value bitwise_bitwise_xor(Value input, Value other);
static Value op_bitwise_xor_Tensor(List a);
static Value op_bitwise_xor_Scalar(List a);
static Value op_bitwise_xor_Scalar_Tensor(List a);
static Value op_bitwise_not(List a);
static Value creation_requested_kind(Value op, Value dtype, Value like, Value usual);
static Value creation_filled(Value kind, Value shape, Value value, Value strides, Value like);
static Value creation_deliver(Value op, Value result);
static Value creation_empty(Value sizes, Value size, Value dtype, Value memory_format);
static Value op_empty_memory_format(List a);
static Value creation_zeros(Value sizes, Value size, Value dtype);
static Value op_zeros(List a);
static Value creation_ones(Value sizes, Value size, Value dtype);
static Value op_ones(List a);
static Value creation_full(Value size, Value fill_value, Value dtype);
static Value op_full(List a);
static Value creation_scalar_tensor(Value s, Value dtype);
static Value op_scalar_tensor(List a);
static Value creation_filled_like(Value op, Value input, Value value, Value kind, Value memory_format);
static Value creation_empty_like(Value input, Value dtype, Value memory_format);
static Value op_empty_like(List a);
static Value creation_zeros_like(Value input, Value dtype, Value memory_format);
static Value op_zeros_like(List a);
static Value creation_ones_like(Value input, Value dtype, Value memory_format);
static Value op_ones_like(List a);
static Value creation_full_like(Value input, Value fill_value, Value dtype, Value memory_format);
static Value op_full_like(List a);
static Value creation_new_empty(Value self, Value sizes, Value size, Value dtype);
static Value op_new_empty(List a);
static Value creation_new_zeros(Value self, Value sizes, Value size, Value dtype);
static Value op_new_zeros(List a);
static Value creation_new_ones(Value self, Value sizes, Value size, Value dtype);
static Value op_new_ones(List a);
static Value creation_new_full(Value self, Value size, Value fill_value, Value dtype);
static Value op_new_full(List a);
static Value creation_deliver_range(Value op, Value result);
static Value ranges_number(Value op, Value value);
static Value arguments_check_dtype(Value op, Value dtype, Value accepted);
static Value constant_table_v4();
static Value ranges_check_steps(Value op, Value first, Value last, Value stride);
static Value ranges_arange(Value start, Value end, Value step, Value dtype);
static Value op_arange(List a);
static Value op_arange_start(List a);
static Value op_arange_start_step(List a);
static Value ranges_spaced(Value op, Value start, Value end, Value steps, Value base, Value dtype);
static Value ranges_linspace(Value start, Value end, Value steps, Value dtype);
static Value op_linspace_Tensor_Tensor(List a);
static Value op_linspace_Tensor_Scalar(List a);
static Value op_linspace_Scalar_Tensor(List a);
static Value op_linspace(List a);
static Value ranges_logspace(Value start, Value end, Value steps, Value base, Value dtype);
static Value op_logspace_Tensor_Tensor(List a);
static Value op_logspace_Tensor_Scalar(List a);
static Value op_logspace_Scalar_Tensor(List a);
static Value op_logspace(List a);
static Value writing_copy(Value self, Value other, Value non_blocking);
static Value writing_fill(Value input, Value value);
static Value ranges_eye(Value n, Value m, Value dtype);
static Value op_eye(List a);
static Value op_eye_m(List a);
static Value constant_table_v5();
static Value fills_new(Value op, Value kind, Value shape, Value strides, Value parameters, Value parameters_1);
static Value factories_rand(Value sizes, Value size, Value dtype);
static Value op_rand(List a);
static Value fills_new_v2(Value op, Value kind, Value shape, Value strides, Value parameters, Value parameters_1, Value parameters_2);
static Value factories_randn(Value sizes, Value size, Value dtype);
static Value op_randn(List a);
static Value factories_bounds(Value op, Value low, Value high);
static Value constant_table_v6();
static Value fills_gapless_limit(Value dtype);
static Value fills_safe_from_rounding(Value dtype, Value low, Value high);
static Value fills_integer_parameters(Value op, Value dtype, Value low, Value high);
static Value fills_new_v3(Value op, Value kind, Value shape, Value strides, Value parameters);
static Value factories_randint(Value low, Value high, Value size, Value dtype);
static Value op_randint(List a);
static Value op_randint_low(List a);
static Value constant_table_v7();
static Value fills_new_v4(Value op, Value kind, Value shape, Value strides);
static Value factories_randperm(Value n, Value dtype);
static Value op_randperm(List a);
static Value factories_rand_like(Value input, Value dtype, Value memory_format);
static Value op_rand_like(List a);
static Value factories_randn_like(Value input, Value dtype, Value memory_format);
static Value op_randn_like(List a);
static Value factories_randint_like(Value input, Value low, Value high, Value dtype, Value memory_format);
static Value op_randint_like(List a);
static Value op_randint_like_Tensor(List a);
static Value op_randint_like_low_dtype(List a);
static Value creation_requested_kind_v2(Value op, Value dtype, Value like, Value usual);
static Value fills_as_real(Value op, Value name, Value value);
static Value fills_normal_parameters(Value op, Value mean, Value std);
static Value fills_new_v5(Value op, Value kind, Value shape, Value strides, Value parameters);
static Value constant_table_v8();
static Value sampling_normal(Value mean, Value std, Value size, Value dtype);
static Value op_normal_Tensor_float(List a);
static Value op_normal_float_Tensor(List a);
static Value op_normal_Tensor_Tensor(List a);
static Value sampling_normal_v2(Value mean, Value std, Value size, Value dtype);
static Value op_normal_float_float(List a);
static Value fills_like(Value op, Value model, Value parameters);
static Value fills_normal(Value self, Value mean, Value std);
static Value op_normal_(List a);
static Value fills_lower_bound(Value op, Value by_position);
static Value fills_like_v2(Value op, Value model, Value parameters, Value parameters_1);
static Value fills_uniform(Value self, Value low, Value to);
static Value op_uniform_(List a);
static Value sampling_probability(Value op, Value p);
static Value fills_new_v6(Value op, Value kind, Value shape, Value strides, Value parameters, Value parameters_1);
static Value sampling_bernoulli(Value input, Value p);
static Value op_bernoulli(List a);
static Value op_bernoulli_p(List a);
static Value op_bernoulli_Tensor(List a);
static Value fills_like_v3(Value op, Value model, Value parameters, Value parameters_1);
static Value layout_lambda(Value dim, Value strides, Value shape);
static Value layout_lambda_entry(List a);
static Value layout_memory_order(Value array);
static Value reshaping_permute(Value input, Value order, Value dims);
static Value sampling_bernoulli_v2(Value self, Value p);
static Value op_bernoulli__Tensor(List a);
static Value op_bernoulli__float(List a);
static Value fills_positive(Value op, Value name, Value value);
static Value constant_table_v9();
static Value fills_new_v7(Value op, Value kind, Value shape, Value strides, Value parameters);
static Value fills_like_v4(Value op, Value model, Value parameters);
static Value fills_exponential(Value self, Value lambd);
static Value op_exponential_(List a);
static Value fills_like_v5(Value op, Value model, Value parameters);
static Value fills_random(Value self, Value bounds, Value bounds_1);
static Value op_random__from(List a);
static Value fills_random_v2(Value self, Value bounds);
static Value op_random__to(List a);
static Value fills_new_v8(Value op, Value kind, Value shape, Value strides, Value parameters, Value parameters_1, Value parameters_2);
static Value fills_like_v6(Value op, Value model, Value parameters, Value parameters_1, Value parameters_2);
static Value fills_random_v3(Value self);
static Value op_random_(List a);
static Value sampling_multinomial(Value input, Value num_samples, Value replacement);
static Value op_multinomial(List a);
static Value op_fill__Scalar(List a);
static Value op_fill__Tensor(List a);
static Value op_zero_(List a);
static Value op_copy_(List a);
static Value op_clone(List a);
static Value op_contiguous(List a);
static Value op_detach(List a);
static Value conversion_destination(Value device, Value dtype, Value non_blocking, Value copy);
static Value conversion_parse_destination(Value args_1);
static Value conversion_has_format(Value input, Value wanted);
static Value conversion_to(Value self, Value args_1, Value memory_format);
static Value op_type_as(List a);
static Value reshaping_reinterpreted(Value input, Value dtype);
static Value reshaping_resolved(Value op, Value shape, Value count);
static Value reshaping_view(Value self, Value sizes, Value size, Value dtype);
static Value op_view(List a);
static Value op_view_as(List a);
static Value reshaping_reshape(Value input, Value sizes, Value shape);
static Value op_reshape(List a);
static Value op_reshape_as(List a);
static Value reshaping_flatten(Value input, Value start_dim, Value end_dim);
static Value op_flatten_using_ints(List a);
static Value reshaping_unflatten(Value input, Value dim, Value sizes);
static Value op_unflatten_int(List a);
static Value op_ravel(List a);
static Value reshaping_squeeze(Value input, Value dim);
static Value op_squeeze(List a);
static Value op_squeeze_dim(List a);
static Value op_squeeze_dims(List a);
static Value reshaping_unsqueeze(Value input, Value dim);
static Value op_unsqueeze(List a);
static Value op_permute(List a);
static Value reshaping_transpose(Value input, Value dim0, Value dim1);
static Value op_transpose_int(List a);
static Value op_swapaxes(List a);
static Value reshaping_t(Value input);
static Value op_t(List a);
static Value reshaping_mT(Value self);
static Value op_mT(List a);
static Value reshaping_movedim(Value input, Value source, Value destination);
static Value op_movedim_int(List a);
static Value op_movedim_intlist(List a);
static Value op_expand(List a);
static Value op_expand_as(List a);
static Value op_broadcast_to(List a);
static Value reshaping_broadcast_tensors(Value tensors);
static Value op_broadcast_tensors(List a);
static Value restriding_strided_from(Value self, Value shape, Value strides, Value offset);
static Value restriding_as_strided(Value input, Value size, Value stride, Value storage_offset);
static Value op_as_strided(List a);
static Value slicing_length(Value op, Value input, Value dim);
static Value slicing_select(Value input, Value dim, Value index);
static Value op_select_int(List a);
static Value op_slice_Tensor(List a);
static Value slicing_along(Value dim, Value entry);
static Value slicing_narrow(Value input, Value dim, Value start, Value length);
static Value op_narrow(List a);
static Value op_narrow_Tensor(List a);
static Value op_unbind_int(List a);
static Value slicing_split_with_sizes(Value input, Value split_sizes, Value dim);
static Value slicing_split(Value tensor, Value split_size_or_sections, Value dim);
static Value op_split_Tensor(List a);
static Value op_split_sizes(List a);
static Value op_split_with_sizes(List a);
static Value slicing_chunk(Value input, Value chunks, Value dim);
static Value op_chunk(List a);
static Value slicing_diagonal(Value input, Value offset, Value dim1, Value dim2);
static Value op_diagonal(List a);
static Value slicing_unfold(Value self, Value dimension, Value size, Value step);
static Value op_unfold(List a);
static Value op_alias(List a);
static Value joining_are_alike(Value tensors);
static Value promote_types_entry(List a);
static Value joining_promoted(Value op, Value tensors);
static Value ne_entry(List a);
static Value is_channels_last_entry(List a);
static Value joining_cat(Value tensors, Value dim);
static Value op_cat(List a);
static Value op_concat(List a);
static Value joining_check_same_shape(Value tensors);
static Value joining_stack(Value tensors, Value dim);
static Value op_stack(List a);
static Value stacking_hstack(Value tensors);
static Value op_hstack(List a);
static Value stacking_vstack(Value tensors);
static Value op_vstack(List a);
static Value repeating_tiled(Value op, Value input, Value counts);
static Value repeating_repeat(Value self, Value counts, Value repeats);
static Value op_repeat(List a);
static Value repeating_tile(Value input, Value counts, Value dims);
static Value op_tile(List a);
static Value conversion_convert(Value self, Value memory_format);
static Value repeating_check_output_size(Value total, Value output_size);
static Value repeating_repeat_interleave(Value input, Value repeats, Value dim, Value output_size);
static Value op_repeat_interleave_Tensor(List a);
static Value op_repeat_interleave_self_Tensor(List a);
static Value op_repeat_interleave_self_int(List a);
static Value repeating_flip(Value input, Value spread, Value dims);
static Value op_flip(List a);
static Value repeating_roll(Value input, Value shifts, Value dims);
static Value op_roll(List a);
static Value diagonals_triangle_of(Value op, Value input, Value diagonal, Value upper);
static Value op_tril(List a);
static Value out_forms_any_requires_grad(Value values);
static Value diagonals_tril(Value input, Value diagonal);
static Value promotion_can_cast(Value from, Value to);
static Value out_forms_check_result_fits(Value op, Value result, Value target);
static Value out_forms_write_in_place(Value op, Value target, Value result);
static Value out_forms_run(Value input, Value args_1);
static Value op_tril_(List a);
static Value op_triu(List a);
static Value diagonals_triu(Value input, Value diagonal);
static Value out_forms_run_v2(Value input, Value args_1);
static Value op_triu_(List a);
static Value diagonals_diag_embed(Value input, Value offset, Value dim1, Value dim2);
static Value conversion_clone(Value input, Value memory_format);
static Value diagonals_diag(Value input, Value diagonal);
static Value op_diag(List a);
static Value op_diag_embed(List a);
static Value constant_table_v10();
static Value sums_sum(Value input, Value dim, Value keepdim, Value dtype);
static Value diagonals_trace(Value input);
static Value op_trace(List a);
static Value stacking_listed_tensors(Value op, Value given);
static Value grids_meshgrid(Value tensors, Value indexing);
static Value op_meshgrid(List a);
static Value op_meshgrid_indexing(List a);
static Value padding_uncut(Value size, Value before, Value after);
static Value padding_lambda(Value size, Value pair);
static Value lambda_entry(List a);
static Value padding_lambda_v2(Value size, Value pair);
static Value lambda_entry_v2(List a);
static Value padding_lambda_v3(Value size, Value pair);
static Value lambda_entry_v3(List a);
static Value padding_lambda_v4(Value size, Value pair);
static Value lambda_entry_v4(List a);
static Value constant_table_v11();
static Value constant_table_v12();
static Value padding_padded_shape(Value shape, Value margins);
static Value padding_margins(Value shape, Value amounts, Value mode);
static Value padding_pad_in_format(Value input, Value margins, Value mode, Value value);
static Value padding_constant_pad_nd(Value input, Value pad, Value value);
static Value min_entry(List a);
static Value max_entry(List a);
static Value padding_by_sign(Value margins);
static Value padding_pad(Value input, Value pad, Value mode, Value value);
static Value op_pad(List a);
static Value op_constant_pad_nd(List a);
static Value shuffles_checked_factor(Value op, Value input, Value factor);
static Value spatial_to_channels_last(Value tensor);
static Value shuffles_rearranged(Value input, Value parts, Value order, Value shape);
static Value constant_table_v13();
static Value shuffles_pixel_shuffle(Value input, Value upscale_factor);
static Value op_pixel_shuffle(List a);
static Value constant_table_v14();
static Value shuffles_pixel_unshuffle(Value input, Value downscale_factor);
static Value op_pixel_unshuffle(List a);
static Value fused_fusable(Value tensors, Value doubles);
static Value creation_new_empty_v2(Value self, Value sizes, Value size, Value dtype);
static Value gathering_as_index(Value op, Value index);
static Value gathering_element_index(Value op, Value input, Value dim, Value index);
static Value gathering_gather(Value input, Value dim, Value index, Value sparse_grad);
static Value op_gather(List a);
static Value scattering_chosen_update(Value op, Value choices);
static Value constant_table_v15();
static Value gt_entry(List a);
static Value slice_entry(List a);
static Value scattering_checked_elements(Value op, Value input, Value dim, Value index, Value src);
static Value outputs_stored(Value op, Value result, Value operands, Value casts);
static Value outputs_updated(Value op, Value update, Value input, Value arguments);
static Value scattering_number_for(Value op, Value input, Value value);
static Value outputs_stored_v2(Value op, Value result, Value operands, Value operands_1, Value operands_2, Value operands_3, Value casts);
static Value outputs_updated_v2(Value op, Value update, Value input, Value arguments, Value arguments_1, Value arguments_2, Value arguments_3);
static Value scattering_scatter(Value input, Value dim, Value index, Value src, Value value);
static Value op_scatter_value(List a);
static Value op_scatter_src(List a);
static Value scattering_chosen_update_v2(Value op, Value reduce, Value choices);
static Value scattering_scatter_v2(Value input, Value dim, Value index, Value src, Value value, Value reduce);
static Value op_scatter_reduce(List a);
static Value op_scatter_value_reduce(List a);
static Value outputs_check_apart(Value op, Value target, Value operands, Value resized);
static Value facts_update_in_place(Value update, Value input, Value others);
static Value outputs_updated_v3(Value op, Value update, Value input, Value arguments);
static Value facts_update_in_place_v2(Value update, Value input, Value others, Value others_1, Value others_2, Value others_3);
static Value outputs_updated_v4(Value op, Value update, Value input, Value arguments, Value arguments_1, Value arguments_2, Value arguments_3);
static Value scattering_scatter_v3(Value input, Value dim, Value index, Value src, Value value);
static Value op_scatter__src(List a);
static Value op_scatter__value(List a);
static Value scattering_scatter_v4(Value input, Value dim, Value index, Value src, Value value, Value reduce);
static Value op_scatter__reduce(List a);
static Value op_scatter__value_reduce(List a);
static Value outputs_updated_v5(Value op, Value input, Value arguments);
static Value scattering_scatter_add(Value input, Value dim, Value index, Value src);
static Value op_scatter_add(List a);
static Value facts_update_in_place_v3(Value input, Value others);
static Value outputs_updated_v6(Value op, Value input, Value arguments);
static Value scattering_scatter_add_v2(Value input, Value dim, Value index, Value src);
static Value op_scatter_add_(List a);
static Value gathering_slice_index(Value op, Value index);
static Value gathering_index_select(Value input, Value dim, Value index);
static Value op_index_select(List a);
static Value layout_moved_shape(Value shape, Value dim, Value index_shape);
static Value scattering_checked_slices(Value op, Value input, Value dim, Value index, Value source);
static Value outputs_updated_v7(Value op, Value input, Value arguments, Value arguments_1, Value arguments_2, Value arguments_3);
static Value scattering_index_add(Value input, Value dim, Value index, Value source, Value alpha);
static Value op_index_add(List a);
static Value facts_update_in_place_v4(Value input, Value others, Value others_1, Value others_2, Value others_3);
static Value outputs_updated_v8(Value op, Value input, Value arguments, Value arguments_1, Value arguments_2, Value arguments_3);
static Value scattering_index_add_v2(Value input, Value dim, Value index, Value source, Value alpha);
static Value op_index_add_(List a);
static Value subscripts_writable_copy(Value input, Value sources);
static Value gathering_check_int64(Value op, Value index);
static Value creation_new_zeros_v2(Value self, Value sizes, Value size, Value dtype);
static Value creation_new_ones_v2(Value self, Value sizes, Value size, Value dtype);
static Value facts_update_in_place_v5(Value input, Value others, Value others_1, Value others_2, Value others_3);
static Value scattering_index_fill(Value self, Value dim, Value index, Value value);
static Value op_index_fill_int_Tensor(List a);
static Value op_index_fill_int_Scalar(List a);
static Value op_index_fill__int_Tensor(List a);
static Value op_index_fill__int_Scalar(List a);
static Value outputs_updated_v9(Value op, Value input, Value arguments);
static Value scattering_index_copy(Value input, Value dim, Value index, Value source);
static Value op_index_copy(List a);
static Value facts_update_in_place_v6(Value input, Value others);
static Value outputs_updated_v10(Value op, Value input, Value arguments);
static Value scattering_index_copy_v2(Value input, Value dim, Value index, Value source);
static Value op_index_copy_(List a);
static Value reshaping_broadcast_tensors_v2(Value tensors, Value tensors_1);
static Value masking_with_mask(Value op, Value input, Value mask);
static Value outputs_stored_v3(Value op, Value result, Value operands, Value operands_1, Value casts);
static Value masking_masked_select(Value input, Value mask);
static Value op_masked_select(List a);
static Value op_nonzero(List a);
static Value extrema_nonempty_dims(Value op, Value input, Value dim);
static Value extrema_with_indices(Value input, Value dim, Value keepdim);
static Value extrema_max(Value input, Value dim, Value keepdim, Value other);
static Value counting_one_hot(Value input, Value num_classes);
static Value op_one_hot(List a);
static Value gathering_take_along_dim(Value input, Value indices, Value dim);
static Value op_take_along_dim(List a);
static Value op_sum_dim_IntList(List a);
static Value op_sum(List a);
static Value sums_check_floating(Value op, Value dtype);
static Value sums_mean(Value input, Value dim, Value keepdim, Value dtype);
static Value op_mean(List a);
static Value op_mean_dim(List a);
static Value scans_prod(Value input, Value dim, Value keepdim, Value dtype);
static Value op_prod(List a);
static Value op_prod_dim_int(List a);
static Value sums_count_along(Value shape, Value dims);
static Value moments_spread(Value op, Value input, Value dim, Value unbiased, Value keepdim, Value correction);
static Value op_var(List a);
static Value op_var_dim(List a);
static Value op_var_correction(List a);
static Value moments_spread_v2(Value op, Value input, Value dim, Value unbiased, Value keepdim, Value correction);
static Value op_std(List a);
static Value op_std_dim(List a);
static Value op_std_correction(List a);
static Value moments_var_mean(Value input, Value dim, Value unbiased, Value keepdim, Value correction);
static Value op_var_mean(List a);
static Value op_var_mean_dim(List a);
static Value op_var_mean_correction(List a);
static Value moments_std_mean(Value input, Value dim, Value unbiased, Value keepdim, Value correction);
static Value op_std_mean(List a);
static Value op_std_mean_dim(List a);
static Value op_std_mean_correction(List a);
static Value vector_norms_norm_operand(Value op, Value input, Value dtype);
static Value vector_norms_real_order(Value op, Value order);
static Value extrema_amax(Value input, Value dim, Value keepdim);
static Value amax_entry(List a);
static Value extrema_amin(Value input, Value dim, Value keepdim);
static Value amin_entry(List a);
static Value vector_norms_vector_norm(Value x, Value ord, Value dim, Value keepdim, Value dtype);
static Value matrices_check_rank(Value op, Value matrices);
static Value constant_table_v16();
static Value norms_matrix_order(Value op, Value order);
static Value constant_table_v17();
static Value constant_table_v18();
static Value matrices_check_matrices(Value op, Value matrices);
static Value svd_check_operands(Value op, Value A, Value driver);
static Value svd_svdvals(Value A, Value driver);
static Value reduction_reduced_shape(Value shape, Value dims, Value keepdim);
static Value norms_matrix_norm(Value input, Value ord, Value dim, Value keepdim, Value dtype);
static Value norms_norm_method(Value self, Value p, Value dim, Value keepdim, Value dtype);
static Value norms_older_norm(Value input, Value p, Value dim, Value keepdim, Value dtype);
static Value op_norm_Scalar(List a);
static Value op_norm_ScalarOpt_dim(List a);
static Value op_norm_ScalarOpt_dim_dtype(List a);
static Value op_norm_ScalarOpt_dtype(List a);
static Value op_linalg_vector_norm(List a);
static Value promotion_floating(Value dtype);
static Value log_sums_logsumexp(Value input, Value dim, Value keepdim);
static Value op_logsumexp(List a);
static Value op_amax(List a);
static Value op_amin(List a);
static Value op_max_other(List a);
static Value op_max(List a);
static Value op_max_dim(List a);
static Value extrema_with_indices_v2(Value input, Value dim, Value keepdim);
static Value extrema_min(Value input, Value dim, Value keepdim, Value other);
static Value op_min_other(List a);
static Value op_min(List a);
static Value op_min_dim(List a);
static Value extrema_find(Value input, Value dim, Value keepdim);
static Value op_argmax(List a);
static Value extrema_find_v2(Value input, Value dim, Value keepdim);
static Value op_argmin(List a);
static Value sums_test_v2(Value input, Value dim, Value keepdim);
static Value op_any(List a);
static Value op_any_dim(List a);
static Value op_any_dims(List a);
static Value op_all(List a);
static Value op_all_dim(List a);
static Value op_all_dims(List a);
static Value op_count_nonzero(List a);
static Value op_count_nonzero_dim_IntList(List a);
static Value scans_scan(Value input, Value dim, Value options);
static Value op_cumsum(List a);
static Value scans_scan_v2(Value input, Value dim);
static Value op_cumprod(List a);
static Value calculus_sampled_dim(Value op, Value input, Value dim);
static Value calculus_steps(Value input, Value dim);
static Value calculus_diff(Value input, Value n, Value dim, Value prepend, Value append);
static Value op_diff(List a);
static Value sorting_ordered_along(Value op, Value input, Value dim);
static Value sorting_with_values(Value op, Value input, Value dim, Value indices, Value keepdim);
static Value layout_has_strides(Value array, Value strides);
static Value layout_contiguous_strides(Value shape);
static Value outputs_laid_out_like(Value result, Value model);
static Value sorting_sort(Value input, Value dim, Value descending, Value stable);
static Value op_sort(List a);
static Value op_sort_stable(List a);
static Value sorting_argsort(Value input, Value dim, Value descending, Value stable);
static Value op_argsort(List a);
static Value op_argsort_stable(List a);
static Value sorting_topk(Value input, Value k, Value dim, Value largest, Value sorted);
static Value op_topk(List a);
static Value creation_new_full_v2(Value self, Value size, Value fill_value, Value dtype);
static Value median_entry(List a);
static Value nanmedian_entry(List a);
static Value quantiles_median(Value op, Value input, Value dim, Value keepdim);
static Value op_median(List a);
static Value op_median_dim(List a);
static Value constant_table_v19();
static Value conversion_parse_destination_v2(Value args_1, Value args_2, Value copy);
static Value conversion_to_v2(Value self, Value args_1, Value args_2, Value memory_format, Value copy);
static Value conversion_parse_destination_v3(Value args_1, Value copy);
static Value conversion_to_v3(Value self, Value args_1, Value memory_format, Value copy);
static Value from_data_copy_of_data(Value op, Value data, Value dtype);
static Value from_data_tensor_like(Value self, Value data, Value dtype);
static Value searching_in_common_dtype(Value op, Value first, Value second);
static Value outputs_stored_v4(Value op, Value result, Value casts);
static Value searching_positions(Value op, Value sequence, Value values, Value right, Value out_int32);
static Value searching_searchsorted(Value sorted_sequence, Value input, Value out_int32, Value right, Value side, Value sorter);
static Value op_searchsorted_Tensor(List a);
static Value searching_bucketize(Value input, Value boundaries, Value out_int32, Value right);
static Value op_bucketize_Tensor(List a);
static Value matmul_product(Value op, Value input, Value other);
static Value op_matmul(List a);
static Value matmul_strict_product(Value op, Value input, Value other, Value ranks);
static Value op_mm(List a);
static Value op_bmm(List a);
static Value op_mv(List a);
static Value op_dot(List a);
static Value matmul_outer(Value input, Value vec2);
static Value op_outer(List a);
static Value matmul_matmul(Value input, Value other);
static Value matmul_linear(Value input, Value weight, Value bias);
static Value addmm_lambda(Value a, Value b);
static Value addmm_lambda_entry(List a);
static Value comparison_where_method(Value self, Value condition, Value other);
static Value addmm_scaled(Value term, Value scale);
static Value addmm_scaled_sum(Value op, Value input, Value product, Value beta, Value alpha);
static Value addmm_add_product(Value op, Value multiply, Value operands, Value beta, Value alpha);
static Value addmm_addmm(Value input, Value mat1, Value mat2, Value beta, Value alpha);
static Value op_addmm(List a);
static Value out_forms_run_v3(Value input, Value args_1, Value args_2, Value beta, Value alpha);
static Value op_addmm_(List a);
static Value addmm_lambda_v2(Value a, Value b);
static Value addmm_lambda_entry_v2(List a);
static Value addmm_addmv(Value input, Value mat, Value vec, Value beta, Value alpha);
static Value op_addmv(List a);
static Value addmm_lambda_v3(Value a, Value b);
static Value addmm_lambda_entry_v3(List a);
static Value addmm_baddbmm(Value input, Value batch1, Value batch2, Value beta, Value alpha);
static Value op_baddbmm(List a);
static Value op_linear(List a);
static Value matmul_bilinear(Value input1, Value input2, Value weight, Value bias);
static Value op_bilinear(List a);
static Value op_einsum(List a);
static Value fused_widened(Value tensor);
static Value distances_along_same_length(Value x1, Value x2, Value dim);
static Value distances_cosine_similarity(Value x1, Value x2, Value dim, Value eps);
static Value op_cosine_similarity(List a);
static Value op_pairwise_distance(List a);
static Value op_relu(List a);
static Value op_relu_(List a);
static Value type_entry(List a);
static Value facts_lambda(Value whole, Value items);
static Value activations_run(Value input, Value numbers, Value numbers_1);
static Value op_relu6(List a);
static Value constant_table_v20();
static Value activations_run_v2(Value input, Value numbers);
static Value op_leaky_relu(List a);
static Value activations_run_v3(Value input, Value numbers);
static Value op_leaky_relu_(List a);
static Value activations_prelu(Value input, Value weight);
static Value op_prelu(List a);
static Value activations_run_v4(Value input, Value numbers, Value numbers_1);
static Value exponential_expm1(Value input);
static Value layers_elu(Value input, Value alpha, Value scale, Value rate);
static Value op_elu(List a);
static Value op_elu_(List a);
static Value op_selu(List a);
static Value activations_run_v5(Value input, Value numbers, Value numbers_1, Value out);
static Value activations_celu(Value input, Value alpha, Value inplace);
static Value op_celu(List a);
static Value activations_gelu(Value input, Value approximate);
static Value op_gelu(List a);
static Value op_silu(List a);
static Value activations_silu(Value input, Value inplace);
static Value out_forms_run_v4(Value input);
static Value op_silu_(List a);
static Value op_mish(List a);
static Value activations_run_v6(Value input, Value numbers, Value numbers_1);
static Value op_softplus(List a);
static Value activations_run_v7(Value input, Value numbers, Value numbers_1, Value out);
static Value activations_held(Value input, Value low, Value high, Value inplace);
static Value activations_hardtanh(Value input, Value min_val, Value max_val, Value inplace);
static Value op_hardtanh(List a);
static Value op_hardtanh_(List a);
static Value op_hardsigmoid(List a);
static Value activations_hardsigmoid(Value input, Value inplace);
static Value out_forms_run_v5(Value input);
static Value op_hardsigmoid_(List a);
static Value op_hardswish(List a);
static Value activations_hardswish(Value input, Value inplace);
static Value out_forms_run_v6(Value input);
static Value op_hardswish_(List a);
static Value activations_run_v8(Value input, Value numbers, Value numbers_1);
static Value op_threshold(List a);
static Value activations_run_v9(Value input, Value numbers, Value numbers_1);
static Value op_threshold_(List a);
static Value activations_run_v10(Value input, Value numbers);
static Value op_hardshrink(List a);
static Value activations_run_v11(Value input, Value numbers);
static Value activations_softshrink(Value input, Value lambd);
static Value op_softshrink(List a);
static Value op_log_sigmoid(List a);
static Value activations_glu_twin(Value input, Value dim);
static Value fused_narrowed(Value result, Value like);
static Value activations_glu(Value input, Value dim);
static Value op_glu(List a);
static Value op_tanh(List a);
static Value op_tanh_(List a);
static Value op_sigmoid(List a);
static Value op_sigmoid_(List a);
static Value softmax_along(Value input, Value dim, Value dtype);
static Value op_softmax_int(List a);
static Value softmax_along_v2(Value input, Value dim, Value dtype);
static Value op_log_softmax_int(List a);
static Value dropout_checked(Value op, Value p);
static Value dropout_mask(Value op, Value input, Value p, Value value, Value channel_dims);
static Value dropout_drop(Value op, Value input, Value p, Value train, Value inplace, Value channel_dims);
static Value op_dropout(List a);
static Value op_dropout_(List a);
static Value op_feature_dropout(List a);
static Value op_feature_dropout_(List a);
static Value arithmetic_mul(Value input, Value other);
static Value dropout_drop_alpha(Value op, Value input, Value p, Value train, Value inplace, Value channel_dims);
static Value op_alpha_dropout(List a);
static Value convolution_check_shapes(Value op, Value dims, Value input, Value weight, Value groups, Value transposed);
static Value convolution_sliding(Value op, Value dims, Value stride, Value padding, Value dilation);
static Value convolution_named_padding(Value op, Value name, Value kernel, Value sliding);
static Value windows_positions(Value self, Value size, Value kernel);
static Value convolution_output_size(Value op, Value input, Value weight, Value sliding);
static Value spatial_check_size(Value op, Value leading, Value size);
static Value convolution_geometry(Value op, Value dims, Value shape, Value filters, Value groups, Value options);
static Value convolution_check_dtypes(Value op, Value first, Value second, Value bias);
static Value convolution_check_bias(Value op, Value bias, Value channels);
static Value convolution_in_format_of(Value input, Value weight, Value result);
static Value convolution_convolution(Value op, Value dims, Value input, Value weight, Value bias, Value stride, Value padding, Value dilation, Value groups);
static Value op_conv1d(List a);
static Value op_conv1d_padding(List a);
static Value op_conv2d(List a);
static Value op_conv2d_padding(List a);
static Value op_conv3d(List a);
static Value op_conv3d_padding(List a);
static Value convolution_transposed_size(Value op, Value shape, Value filters, Value groups, Value sliding, Value extra);
static Value convolution_transposed_convolution(Value op, Value dims, Value input, Value weight, Value bias, Value stride, Value padding, Value output_padding, Value groups, Value dilation);
static Value convolution_conv_transpose1d(Value input, Value weight, Value bias, Value stride, Value padding, Value output_padding, Value groups, Value dilation);
static Value op_conv_transpose1d(List a);
static Value convolution_conv_transpose2d(Value input, Value weight, Value bias, Value stride, Value padding, Value output_padding, Value groups, Value dilation);
static Value op_conv_transpose2d_input(List a);
static Value convolution_conv_transpose3d(Value input, Value weight, Value bias, Value stride, Value padding, Value output_padding, Value groups, Value dilation);
static Value op_conv_transpose3d_input(List a);
static Value convolution_convolution_v2(Value input, Value weight, Value bias, Value stride, Value padding, Value dilation, Value transposed, Value output_padding, Value groups);
static Value op_convolution(List a);
static Value pooling_window_options(Value op, Value dims, Value kernel_size, Value stride, Value padding);
static Value pooling_pooled_size(Value op, Value input, Value dims, Value empty_channels);
static Value to_channels_last_entry(List a);
static Value pooling_max_over(Value input, Value plan, Value with_indices, Value keeps_format);
static Value pooling_max_pool(Value dims, Value input, Value kernel_size, Value stride, Value padding, Value dilation, Value ceil_mode, Value with_indices);
static Value pooling_max_pool1d(Value input, Value kernel_size, Value stride, Value padding, Value dilation, Value ceil_mode, Value return_indices);
static Value op_max_pool1d(List a);
static Value pooling_max_pool2d(Value input, Value kernel_size, Value stride, Value padding, Value dilation, Value ceil_mode, Value return_indices);
static Value op_max_pool2d(List a);
static Value pooling_max_pool3d(Value input, Value kernel_size, Value stride, Value padding, Value dilation, Value ceil_mode, Value return_indices);
static Value op_max_pool3d(List a);
static Value pooling_max_pool2d_with_indices(Value input, Value kernel_size, Value stride, Value padding, Value dilation, Value ceil_mode, Value return_indices);
static Value op_max_pool2d_with_indices(List a);
static Value constant_table_v21();
static Value pooling_mean_over(Value input, Value plan);
static Value pooling_avg_pool(Value dims, Value input, Value kernel_size, Value stride, Value padding, Value ceil_mode, Value count_include_pad, Value divisor);
static Value pooling_avg_pool1d(Value input, Value kernel_size, Value stride, Value padding, Value ceil_mode, Value count_include_pad);
static Value op_avg_pool1d(List a);
static Value pooling_avg_pool2d(Value input, Value kernel_size, Value stride, Value padding, Value ceil_mode, Value count_include_pad, Value divisor_override);
static Value op_avg_pool2d(List a);
static Value pooling_avg_pool3d(Value input, Value kernel_size, Value stride, Value padding, Value ceil_mode, Value count_include_pad, Value divisor_override);
static Value op_avg_pool3d(List a);
static Value pooling_adaptive_size(Value op, Value input, Value dims, Value output_size);
static Value pooling_adaptive_avg_pool(Value dims, Value input, Value output_size);
static Value op_adaptive_avg_pool1d(List a);
static Value op_adaptive_avg_pool2d(List a);
static Value op_adaptive_avg_pool3d(List a);
static Value pooling_adaptive_max_pool(Value dims, Value input, Value output_size, Value with_indices);
static Value op_adaptive_max_pool1d(List a);
static Value op_adaptive_max_pool2d(List a);
static Value op_adaptive_max_pool3d(List a);
static Value normalization_check_parameters(Value op, Value input, Value shape, Value running_mean, Value running_var);
static Value primitive_is_recording(Value values);
static Value batch_norm_check_statistics(Value op, Value input, Value means, Value variances, Value needed);
static Value normalization_check_parameters_v2(Value op, Value input, Value shape, Value weight, Value bias);
static Value normalization_scale_and_shift(Value values, Value weight, Value bias, Value trailing);
static Value widened_entry(List a);
static Value arithmetic_square(Value input);
static Value batch_norm_statistics(Value input);
static Value arithmetic_rsqrt(Value input);
static Value batch_norm_frozen_twin(Value input, Value weight, Value bias, Value mean, Value variance, Value eps);
static Value batch_norm_twin(Value input, Value weight, Value bias, Value eps);
static Value twin_entry(List a);
static Value normalization_run_norm(Value input, Value parameters, Value options);
static Value batch_norm_track(Value means, Value variances, Value mean, Value variance, Value momentum, Value count);
static Value frozen_twin_entry(List a);
static Value normalization_run_norm_v2(Value input, Value parameters, Value options);
static Value normalization_in_format_of(Value input, Value result);
static Value batch_norm_batch_norm(Value input, Value weight, Value bias, Value means, Value variances, Value training, Value momentum, Value eps);
static Value op_batch_norm(List a);
static Value normalization_standardized(Value input, Value dims, Value eps, Value centered);
static Value normalization_group_twin(Value input, Value weight, Value bias, Value groups, Value eps);
static Value group_twin_entry(List a);
static Value normalization_run_norm_v3(Value input, Value parameters, Value options, Value options_1);
static Value normalization_normalize_groups(Value op, Value input, Value groups, Value weight, Value bias, Value eps);
static Value batch_norm_instance_norm(Value input, Value weight, Value bias, Value running_mean, Value running_var, Value use_input_stats, Value momentum, Value eps, Value cudnn_enabled);
static Value op_instance_norm(List a);
static Value normalization_trailing_shape(Value op, Value input, Value normalized_shape);
static Value normalization_layer_twin(Value input, Value weight, Value bias, Value rank, Value eps, Value centered);
static Value layer_twin_entry(List a);
static Value normalization_run_norm_v4(Value input, Value parameters, Value options, Value options_1, Value options_2);
static Value normalization_layer_norm(Value input, Value normalized_shape, Value weight, Value bias, Value eps);
static Value op_layer_norm(List a);
static Value normalization_group_norm(Value input, Value num_groups, Value weight, Value bias, Value eps, Value cudnn_enabled);
static Value op_group_norm(List a);
static Value normalization_check_parameters_v3(Value op, Value input, Value shape, Value weight);
static Value normalization_rms_norm(Value input, Value normalized_shape, Value weight, Value eps);
static Value op_rms_norm(List a);
static Value embedding_check_table(Value op, Value weight);
static Value embedding_as_indices(Value op, Value name, Value indices);
static Value embedding_embedding(Value weight, Value indices, Value padding_idx, Value scale_grad_by_freq, Value sparse);
static Value op_embedding(List a);
static Value dot_product_attention_batch_shape(Value query, Value key, Value value, Value enable_gqa);
static Value dot_product_attention_check_mask(Value mask, Value query, Value scores);
static Value dot_product_attention_reads_halves(Value query, Value key, Value value, Value mask);
static Value dot_product_attention_added_mask(Value mask, Value query);
static Value dot_product_attention_for_each_head(Value shared, Value heads);
static Value softmax_softmax(Value input, Value dim, Value dtype);
static Value dot_product_attention_weights(Value query, Value key, Value mask, Value scale, Value first_row);
static Value dot_product_attention_twin(Value query, Value key, Value value, Value mask, Value scale, Value causal, Value dropout_p);
static Value dot_product_attention_as_heads(Value tensor, Value batch);
static Value dot_product_attention_scaled_dot_product_attention(Value query, Value key, Value value, Value attn_mask, Value dropout_p, Value is_causal, Value scale, Value enable_gqa);
static Value op_scaled_dot_product_attention(List a);
static Value recurrent_weights_by_layer(Value mode, Value params, Value has_biases, Value count);
static Value constant_table_v22();
static Value constant_table_v23();
static Value recurrent_check_layer(Value op, Value mode, Value rows, Value batch, Value states, Value weights);
static Value rnn_primitives_lambda(Value state, Value weight, Value bias);
static Value rnn_primitives_lambda_entry(List a);
static Value slicing_unbind(Value input, Value dim);
static Value relu_tanh_sigmoid_sigmoid(Value input);
static Value relu_tanh_sigmoid_tanh(Value input);
static Value rnn_primitives_step(Value mode, Value from_input, Value from_state, Value states);
static Value rnn_primitives_unrolled(Value mode, Value gates, Value states, Value recurrent, Value batch_sizes, Value reverse, Value projection);
static Value rnn_primitives_twin(Value mode, Value gates, Value states, Value weights, Value batch_sizes, Value reverse);
static Value rnn_primitives_recur(Value mode, Value rows, Value states, Value weights, Value batch_sizes, Value reverse);
static Value recurrent_run_layer(Value mode, Value rows, Value states, Value weights, Value batch_sizes, Value reverse);
static Value recurrent_run_stack(Value mode, Value rows, Value batch_sizes, Value hx, Value params, Value has_biases, Value num_layers, Value dropout, Value train, Value bidirectional);
static Value recurrent_packed(Value mode, Value data, Value batch_sizes, Value args_1);
static Value recurrent_padded(Value mode, Value input, Value hx, Value params, Value has_biases, Value num_layers, Value dropout, Value train, Value bidirectional, Value batch_first);
static Value recurrent_over_sequences(Value mode, Value args_1);
static Value op_lstm_input(List a);
static Value op_lstm_data(List a);
static Value op_gru_input(List a);
static Value op_gru_data(List a);
static Value op_rnn_tanh_input(List a);
static Value op_rnn_tanh_data(List a);
static Value op_rnn_relu_input(List a);
static Value op_rnn_relu_data(List a);
static Value recurrent_one_step(Value mode, Value input, Value states, Value weights, Value weights_1, Value weights_2, Value weights_3);
static Value op_lstm_cell(List a);
static Value op_gru_cell(List a);
static Value op_rnn_tanh_cell(List a);
static Value op_rnn_relu_cell(List a);
static Value constant_table_v24();
static Value loss_reduction_chosen_reduction(Value op, Value reduction);
static Value element_losses_warn_of_broadcast(Value op, Value input, Value target);
static Value loss_reduction_reduced(Value losses, Value reduction);
static Value element_losses_call(Value input, Value target, Value reduction);
static Value element_losses_check_same_shape(Value op, Value input, Value name, Value other);
static Value element_losses_weighted_average(Value op, Value input, Value losses, Value weight, Value reduction);
static Value element_losses_mse_loss(Value input, Value target, Value reduction, Value weight);
static Value op_mse_loss(List a);
static Value element_losses_call_v2(Value input, Value target, Value reduction);
static Value element_losses_l1_loss(Value input, Value target, Value reduction, Value weight);
static Value op_l1_loss(List a);
static Value element_losses_call_v3(Value input, Value target, Value reduction, Value options);
static Value element_losses_smooth_l1_loss(Value input, Value target, Value reduction, Value beta);
static Value op_smooth_l1_loss(List a);
static Value element_losses_call_v4(Value input, Value target, Value reduction, Value options);
static Value element_losses_huber_loss(Value input, Value target, Value reduction, Value delta, Value weight);
static Value op_huber_loss(List a);
static Value class_losses_check_label_shape(Value op, Value scores, Value labels);
static Value class_losses_check_class_weight(Value op, Value weight, Value classes);
static Value scatter_touches_little(Value moved, Value whole);
static Value class_losses_twin(Value input, Value target, Value weight, Value from_logits, Value ignore_index, Value smoothing, Value reduction);
static Value class_losses_label_loss(Value op, Value input, Value target, Value weight, Value ignore_index, Value smoothing, Value reduction);
static Value class_losses_nll_loss(Value input, Value target, Value weight, Value ignore_index, Value reduction);
static Value layers_nll_loss(Value input, Value target, Value weight, Value reduction, Value ignore_index);
static Value op_nll_loss(List a);
static Value class_losses_probability_loss(Value input, Value target, Value weight, Value smoothing, Value reduction);
static Value class_losses_cross_entropy(Value input, Value target, Value weight, Value ignore_index, Value reduction, Value label_smoothing);
static Value op_cross_entropy_loss(List a);
static Value facts_check_true(Value holds, Value values, Value complaint);
static Value facts_check_range(Value values, Value low, Value high, Value open_low, Value open_high, Value whole, Value complaint);
static Value constant_table_v25();
static Value constant_table_v26();
static Value element_losses_call_v5(Value input, Value target, Value reduction);
static Value element_losses_check_fits(Value op, Value input, Value name, Value other);
static Value element_losses_binary_cross_entropy(Value input, Value target, Value weight, Value reduction);
static Value op_binary_cross_entropy(List a);
static Value constant_table_v27();
static Value loss_reduction_numbered_reduction(Value op, Value number);
static Value element_losses_call_v6(Value input, Value target, Value reduction);
static Value element_losses_binary_cross_entropy_with_logits(Value input, Value target, Value weight, Value reduction, Value pos_weight);
static Value numbered_losses_binary_cross_entropy_with_logits(Value input, Value target, Value weight, Value pos_weight, Value reduction);
static Value op_binary_cross_entropy_with_logits(List a);
static Value element_losses_call_v7(Value input, Value target, Value reduction);
static Value element_losses_kl_div(Value input, Value target, Value reduction, Value log_target);
static Value numbered_losses_kl_div(Value input, Value target, Value reduction, Value log_target);
static Value op_kl_div(List a);
static Value margin_losses_check_same_rank(Value op, Value input1, Value input2, Value target);
static Value margin_losses_margin_ranking_loss(Value input1, Value input2, Value target, Value margin, Value reduction);
static Value numbered_losses_margin_ranking_loss(Value input1, Value input2, Value target, Value margin, Value reduction);
static Value op_margin_ranking_loss(List a);
static Value arithmetic_sqrt(Value input);
static Value margin_losses_cosine_embedding_loss(Value input1, Value input2, Value target, Value margin, Value reduction);
static Value numbered_losses_cosine_embedding_loss(Value input1, Value input2, Value target, Value margin, Value reduction);
static Value op_cosine_embedding_loss(List a);
static Value margin_losses_lambda(Value a, Value b, Value p, Value eps);
static Value margin_losses_lambda_entry(List a);
static Value margin_losses_check_same_rank_v2(Value op, Value anchor, Value positive, Value negative);
static Value margin_losses_triplet_losses(Value op, Value distance, Value anchor, Value positive, Value negative, Value margin, Value swap);
static Value margin_losses_triplet_margin_loss(Value anchor, Value positive, Value negative, Value margin, Value p, Value eps, Value swap, Value reduction);
static Value numbered_losses_triplet_margin_loss(Value anchor, Value positive, Value negative, Value margin, Value p, Value eps, Value swap, Value reduction);
static Value op_triplet_margin_loss(List a);
static Value conversion_destination_v2(Value dtype, Value non_blocking, Value copy);
static Value conversion_parse_destination_v4(Value dtype, Value copy);
static Value conversion_to_v4(Value self, Value memory_format, Value dtype, Value copy);
static Value op_to_device(List a);
static Value op_to_dtype(List a);
static Value operators_to(Value input, Value dtype, Value copy, Value memory_format);
static Value op_to_other(List a);
static Value op_to_dtype_layout(List a);
static Value op__to_copy(List a);
static Value implementations_key(Value indices);
static Value op_index_Tensor(List a);
static Value subscripts_as_entries(Value index);
static Value subscripts_checked_slice(Value entry);
static Value subscripts_as_entry(Value entry);
static Value as_entry_entry(List a);
static Value subscripts_split_index(Value input, Value index);
static Value subscripts_line_up(Value view, Value pickers);
static Value subscripts_unexpanded_pickers(Value op, Value view, Value pickers);
static Value subscripts_picked_shape(Value shape, Value dim, Value indices);
static Value subscripts_without_leading_ones(Value value, Value ndim);
static Value facts_update_in_place_v7(Value input, Value others);
static Value subscripts_write_picked(Value op, Value view, Value pickers, Value values, Value accumulate);
static Value subscripts_index_put(Value input, Value indices, Value values, Value accumulate);
static Value subscripts_index_put_v2(Value input, Value indices, Value values, Value accumulate);
static Value implementations_index_put(Value input, Value indices, Value values, Value accumulate, Value unsafe);
static Value op_index_put(List a);
static Value op_index_put_(List a);
static Value op__convolution_deprecated(List a);
static Value op__convolution(List a);
static Value op__unsafe_view(List a);
static Value op__softmax(List a);
static Value softmax_log_softmax(Value input, Value dim, Value dtype);
static Value op__log_softmax(List a);
static Value layers_safe_softmax(Value input, Value dim, Value dtype);
static Value op__safe_softmax(List a);
static Value op_nll_loss_nd(List a);
static Value op_lift_fresh_copy(List a);
static Value constant_table_v28();
static Value conversion_convert_v2(Value self, Value memory_format);
static Value inference_attention(Value query, Value key, Value value, Value width, Value heads, Value rest, Value rest_1, Value rest_2, Value rest_3, Value rest_4, Value rest_5, Value rest_6, Value rest_7);
static Value op__native_multi_head_attention(List a);
static Value inference_attention_v2(Value query, Value key, Value value, Value width, Value heads, Value rest);
static Value inference_lambda(Value x, Value width, Value heads, Value projections, Value rest);
static Value inference_lambda_entry(List a);
static Value gelu_entry(List a);
static Value relu_tanh_sigmoid_relu(Value input, Value inplace);
static Value relu_entry(List a);
static Value inference_lambda_v2(Value x, Value uses_gelu, Value dense);
static Value inference_lambda_entry_v2(List a);
static Value normalization_layer_norm_v2(Value input, Value normalized_shape, Value weight, Value bias, Value eps, Value cudnn_enable);
static Value inference_encoder_layer(Value x, Value width, Value heads, Value rest, Value rest_1, Value rest_2, Value rest_3, Value rest_4, Value rest_5, Value rest_6, Value rest_7, Value rest_8, Value rest_9, Value rest_10, Value rest_11, Value rest_12, Value rest_13, Value rest_14, Value rest_15, Value rest_16);
static Value op__transformer_encoder_layer_fwd(List a);
static Value implementations_assert(Value holds, Value message);
static Value op__assert_tensor_metadata(List a);
static Value public_definition(Value self, Value other);
static Value op___and___Scalar(List a);
static Value op___and___Tensor(List a);
static Value public_definition_v2(Value self, Value other);
static Value op___or___Tensor(List a);
static Value op___or___Scalar(List a);
static Value reshaping_T(Value self);
static Value op_numpy_T(List a);
static Value interpolation_for_each_dim(Value name, Value value, Value spatial);
static Value interpolation_sizes_and_factors(Value spatial, Value size, Value scale_factor, Value recompute);
static Value constant_table_v29();
static Value constant_table_v30();
static Value interpolation_check_mode(Value mode, Value dims, Value align_corners, Value antialias);
static Value pooling_adaptive_avg_pool1d(Value input, Value output_size);
static Value adaptive_avg_pool1d_entry(List a);
static Value pooling_adaptive_avg_pool2d(Value input, Value output_size);
static Value adaptive_avg_pool2d_entry(List a);
static Value pooling_adaptive_avg_pool3d(Value input, Value output_size);
static Value adaptive_avg_pool3d_entry(List a);
static Value constant_table_v31();
static Value interpolation_primitive_resampled(Value input, Value plans);
static Value rounding_floor(Value input);
static Value interpolation_resize_bytes(Value input, Value rows, Value columns);
static Value interpolation_interpolate(Value input, Value size, Value scale_factor, Value mode, Value align_corners, Value recompute_scale_factor, Value antialias);
static Value op_upsample_nearest1d_vec(List a);
static Value op_upsample_nearest2d_vec(List a);
static Value op_upsample_linear1d_vec(List a);
static Value op_upsample_bilinear2d_vec(List a);
static Value op_reflection_pad1d(List a);
static Value op_reflection_pad2d(List a);
static Value stacking_disowned(Value pieces);
static Value op_unsafe_chunk(List a);
static Value op_unsafe_split_Tensor(List a);
static Value convolution_conv2d(Value input, Value weight, Value bias, Value stride, Value padding, Value dilation, Value groups);
static Value conv2d_entry(List a);
static Value convolution_conv3d(Value input, Value weight, Value bias, Value stride, Value padding, Value dilation, Value groups);
static Value conv3d_entry(List a);
static Value convolution_conv1d(Value input, Value weight, Value bias, Value stride, Value padding, Value dilation, Value groups);
static Value conv1d_entry(List a);
static Value op__convolution_mode(List a);
static Value op_lift_fresh(List a);
static Value public_definition_v3(Value self, Value other);
static Value op___iand___Tensor(List a);
static Value op___iand___Scalar(List a);
static Value public_definition_v4(Value self, Value other);
static Value op___ior___Tensor(List a);
static Value op___ior___Scalar(List a);
static Value batch_norm_native_batch_norm(Value input, Value weight, Value bias, Value running_mean, Value running_var, Value training, Value momentum, Value eps);
static Value layers_batch_norm(Value input, Value weight, Value bias, Value rest, Value rest_1, Value rest_2, Value rest_3, Value rest_4);
static Value op__native_batch_norm_legit_no_training(List a);
static Value op_functional_interpolate(List a);
static Value op_functional_normalize(List a);
static Value batch_norm_functional_batch_norm(Value input, Value running_mean, Value running_var, Value weight, Value bias, Value training, Value momentum, Value eps);
static Value op_functional_batch_norm(List a);
static Value multi_head_attention_check_inputs(Value query, Value key, Value value, Value embed_dim, Value heads);
static Value constant_table_v32();
static Value constant_table_v33();
static Value multi_head_attention_heads_of(Value input, Value weight, Value bias, Value heads, Value count);
static Value constant_table_v34();
static Value multi_head_attention_project(Value inputs, Value packed, Value separate, Value bias, Value heads);
static Value multi_head_attention_static_heads(Value name, Value static_1, Value query);
static Value multi_head_attention_as_addend(Value name, Value mask, Value like);
static Value multi_head_attention_merged_mask(Value attn_mask, Value padding, Value query, Value keys);
static Value multi_head_attention_extended(Value sequences, Value last);
static Value constant_table_v35();
static Value sums_any(Value input, Value dim, Value keepdim);
static Value multi_head_attention_attention_weights(Value query, Value key, Value mask);
static Value constant_table_v36();
static Value multi_head_attention_multi_head_attention_forward(Value query, Value key, Value value, Value embed_dim_to_check, Value num_heads, Value in_proj_weight, Value in_proj_bias, Value bias_k, Value bias_v, Value add_zero_attn, Value dropout_p, Value out_proj_weight, Value out_proj_bias, Value training, Value key_padding_mask, Value need_weights, Value attn_mask, Value use_separate_proj_weight, Value q_proj_weight, Value k_proj_weight, Value v_proj_weight, Value static_k, Value static_v, Value average_attn_weights, Value is_causal);
static Value op_functional_multi_head_attention_forward(List a);
static Value public_definition_v5(Value self, Value other);
static Value host_tensor_add(List a);
static Value public_definition_v6(Value self, Value other);
static Value host_tensor_radd(List a);
static Value public_definition_v7(Value self, Value other);
static Value host_tensor_sub(List a);
static Value public_definition_v8(Value self, Value other);
static Value host_tensor_rsub(List a);
static Value public_definition_v9(Value self, Value other);
static Value host_tensor_mul(List a);
static Value public_definition_v10(Value self, Value other);
static Value host_tensor_rmul(List a);
static Value public_definition_v11(Value self, Value other);
static Value host_tensor_truediv(List a);
static Value public_definition_v12(Value self, Value other);
static Value host_tensor_rtruediv(List a);
static Value public_definition_v13(Value self, Value other);
static Value host_tensor_floordiv(List a);
static Value public_definition_v14(Value self, Value other);
static Value host_tensor_rfloordiv(List a);
static Value public_definition_v15(Value self, Value other);
static Value host_tensor_mod(List a);
static Value public_definition_v16(Value self, Value other);
static Value host_tensor_rmod(List a);
static Value public_definition_v17(Value self, Value other);
static Value host_tensor_pow(List a);
static Value public_definition_v18(Value self, Value other);
static Value host_tensor_rpow(List a);
static Value public_definition_v19(Value self, Value other);
static Value host_tensor_matmul(List a);
static Value public_definition_v20(Value self, Value other);
static Value host_tensor_rmatmul(List a);
static Value host_tensor_bit_and(List a);
static Value public_definition_v21(Value self, Value other);
static Value host_tensor_rbit_and(List a);
static Value host_tensor_bit_or(List a);
static Value public_definition_v22(Value self, Value other);
static Value host_tensor_rbit_or(List a);
static Value public_definition_v23(Value self, Value other);
static Value host_tensor_bit_xor(List a);
static Value public_definition_v24(Value self, Value other);
static Value host_tensor_rbit_xor(List a);
static Value public_definition_v25(Value self, Value other);
static Value host_tensor_eq(List a);
static Value public_definition_v26(Value self, Value other);
static Value host_tensor_ne(List a);
static Value public_definition_v27(Value self, Value other);
static Value host_tensor_lt(List a);
static Value public_definition_v28(Value self, Value other);
static Value host_tensor_le(List a);
static Value public_definition_v29(Value self, Value other);
static Value host_tensor_gt(List a);
static Value public_definition_v30(Value self, Value other);
static Value host_tensor_ge(List a);
static Value subscripts_getitem(Value self, Value index);
static Value host_tensor_getitem(List a);
static Value host_tensor_neg(List a);
static Value constant_table_v37();
static Value bitwise_invert(Value self);
static Value host_tensor_invert(List a);
static Value host_tensor_abs(List a);
static Value subscripts_setitem(Value self, Value index, Value value);
static Value host_tensor_setitem(List a);
static Value host_is_contiguous(List a);
static Value host_tensor_unbind(List a);
static Value host_common_dtype(List a);
static Value host_check_dtype(List a);
static Value constant_table_v38();
static Value history_check_history_writable(Value op, Value target);
static Value host_check_history_writable(List a);
static Value history_check_inference_writable(Value op, Value target);
static Value history_check_memory_writable(Value op, Value target);
static Value host_check_memory_writable(List a);
static Value host_write_in_place(List a);
static Value host_strided_from(List a);
static Value rule_add_d_input(List a);
static Value rule_add_d_other(List a);
static Value rule_add_scaled_d_input(List a);
static Value rule_add_scaled_d_other(List a);
static Value rule_sub_d_input(List a);
static Value rule_sub_d_other(List a);
static Value arithmetic_refuse_bools(Value operands);
static Value rule_sub_check(List a);
static Value rule_mul_d_input(List a);
static Value rule_mul_d_other(List a);
static Value rule_div_d_input(List a);
static Value rule_div_d_other(List a);
static Value reshaping_expand_as(Value self, Value other);
static Value rule_floor_divide_d_input(List a);
static Value rule_floor_divide_d_other(List a);
static Value rule_trunc_divide_d_input(List a);
static Value rule_trunc_divide_d_other(List a);
static Value rule_remainder_d_input(List a);
static Value rule_remainder_d_other(List a);
static Value rule_fmod_d_input(List a);
static Value rule_fmod_d_other(List a);
static Value rule_neg_d_input(List a);
static Value rule_abs_d_input(List a);
static Value rule_abs_returns(List a);
static Value rule_sign_d_input(List a);
static Value arithmetic_sgn_rule(Value grad, Value input, Value result);
static Value rule_sgn_d_input(List a);
static Value rule_first_power_d_input(List a);
static Value rule_square_d_input(List a);
static Value rule_cube_d_input(List a);
static Value rule_sqrt_d_input(List a);
static Value rule_rsqrt_d_input(List a);
static Value rule_reciprocal_d_input(List a);
static Value rule_inverse_square_d_input(List a);
static Value arithmetic_pow_by_base(Value grad, Value input, Value exponent);
static Value rule_pow_d_input(List a);
static Value arithmetic_pow_by_exponent(Value grad, Value input, Value exponent, Value result);
static Value rule_pow_d_exponent(List a);
static Value rule_exp_d_input(List a);
static Value rule_exp2_d_input(List a);
static Value rule_expm1_d_input(List a);
static Value rule_log_d_input(List a);
static Value rule_log2_d_input(List a);
static Value rule_log10_d_input(List a);
static Value rule_log1p_d_input(List a);
static Value rule_logaddexp_d_input(List a);
static Value rule_logaddexp_d_other(List a);
static Value rule_xlogy_d_input(List a);
static Value rule_xlogy_d_other(List a);
static Value exponential_logit_rule(Value grad, Value input, Value eps);
static Value rule_logit_d_input(List a);
static Value exponential_log(Value input);
static Value forwards_logit(Value input, Value eps);
static Value forward_logit(List a);
static Value rule_sin_d_input(List a);
static Value rule_cos_d_input(List a);
static Value rule_tan_d_input(List a);
static Value rule_asin_d_input(List a);
static Value rule_acos_d_input(List a);
static Value rule_atan_d_input(List a);
static Value trigonometry_over_squared_length(Value value, Value input, Value other);
static Value rule_atan2_d_input(List a);
static Value rule_atan2_d_other(List a);
static Value rule_sinh_d_input(List a);
static Value rule_cosh_d_input(List a);
static Value rule_asinh_d_input(List a);
static Value trigonometry_acosh_rule(Value grad, Value input);
static Value rule_acosh_d_input(List a);
static Value rule_atanh_d_input(List a);
static Value exponential_exp(Value input);
static Value rule_erf_d_input(List a);
static Value rule_erfc_d_input(List a);
static Value rule_erfinv_d_input(List a);
static Value rule_lgamma_d_input(List a);
static Value rule_digamma_d_input(List a);
static Value rule_floor_d_input(List a);
static Value rule_ceil_d_input(List a);
static Value rule_round_d_input(List a);
static Value rule_round_to_decimals_d_input(List a);
static Value forwards_rounded(Value input, Value decimals);
static Value forward_round_to_decimals(List a);
static Value rule_trunc_d_input(List a);
static Value rule_frac_d_input(List a);
static Value rule_addcmul_d_input(List a);
static Value rule_addcmul_d_first(List a);
static Value rule_addcmul_d_second(List a);
static Value rule_addcdiv_d_input(List a);
static Value rule_addcdiv_d_first(List a);
static Value rule_addcdiv_d_second(List a);
static Value rule_lerp_d_start(List a);
static Value rule_lerp_d_end(List a);
static Value rule_lerp_d_weight(List a);
static Value rule_clamp_d_input(List a);
static Value rule_clamp_d_low(List a);
static Value rule_clamp_d_high(List a);
static Value rule_clamp_min_d_input(List a);
static Value rule_clamp_min_d_low(List a);
static Value rule_clamp_max_d_input(List a);
static Value rule_clamp_max_d_high(List a);
static Value rule_nan_to_num_d_input(List a);
static Value forwards_made_finite(Value input, Value nan, Value posinf, Value neginf);
static Value forward_nan_to_num(List a);
static Value comparison_share_of_winner(Value grad, Value loses, Value ties);
static Value rule_maximum_d_input(List a);
static Value rule_maximum_d_other(List a);
static Value rule_minimum_d_input(List a);
static Value rule_minimum_d_other(List a);
static Value nonzero_nonzero(Value input);
static Value creation_empty_v2(Value sizes, Value size, Value dtype, Value memory_format);
static Value forwards_nonzero(Value input);
static Value forwards_lambda(Value input);
static Value forward_nonzero_indices(List a);
static Value rule_to_copy_d_input(List a);
static Value rule_where_d_input(List a);
static Value rule_where_d_other(List a);
static Value rule_masked_fill_d_input(List a);
static Value rule_masked_fill_d_value(List a);
static Value rule_expand_d_input(List a);
static Value sums_with_kept_dims(Value reduced, Value input_shape, Value dims, Value keepdim);
static Value rule_sum_d_input(List a);
static Value forwards_as_lines(Value input, Value dims);
static Value forwards_reduced(Value name, Value input, Value dims, Value keepdim, Value options, Value empty, Value dtype);
static Value forwards_lambda_v2(Value input, Value dims, Value keepdim, Value options);
static Value forward_sum(List a);
static Value rule_view_d_input(List a);
static Value rule_clone_d_input(List a);
static Value rule_eq_returns(List a);
static Value rule_ne_returns(List a);
static Value rule_lt_returns(List a);
static Value rule_le_returns(List a);
static Value rule_gt_returns(List a);
static Value rule_ge_returns(List a);
static Value forwards_lambda_v3(Value input, Value dims, Value keepdim, Value options);
static Value forward_all(List a);
static Value conversion_convert_v3(Value self, Value memory_format);
static Value forwards_isclose(Value input, Value other, Value rtol, Value atol, Value equal_nan);
static Value forward_isclose(List a);
static Value rule_isclose_returns(List a);
static Value rule_isnan_returns(List a);
static Value rule_isinf_returns(List a);
static Value rule_isfinite_returns(List a);
static Value rule_isneginf_returns(List a);
static Value rule_logical_and_returns(List a);
static Value rule_logical_or_returns(List a);
static Value rule_logical_xor_returns(List a);
static Value rule_logical_not_returns(List a);
static Value forwards_lambda_v4(Value like, Value kind, Value shape, Value strides, Value value);
static Value forward_full(List a);
static Value forwards_lambda_v5(Value kind, Value options);
static Value forward_arange(List a);
static Value forwards_lambda_v6(Value kind, Value options);
static Value forward_linspace(List a);
static Value rule_diagonal_d_input(List a);
static Value rule_shift_and_scale_d_mean(List a);
static Value rule_shift_and_scale_d_std(List a);
static Value forwards_shift_and_scale(Value noise, Value mean, Value std);
static Value forward_shift_and_scale(List a);
static Value rule_bernoulli_d_chance(List a);
static Value factories_rand_v2(Value sizes, Value size, Value dtype);
static Value forwards_bernoulli(Value chance, Value generator);
static Value forward_bernoulli(List a);
static Value rule_permute_d_input(List a);
static Value creation_empty_like_v2(Value input, Value dtype, Value memory_format);
static Value forwards_multinomial(Value weights, Value count, Value replacement, Value generator);
static Value forward_multinomial(List a);
static Value rule_squeeze_d_input(List a);
static Value rule_unsqueeze_d_input(List a);
static Value rule_transpose_d_input(List a);
static Value mul_entry(List a);
static Value restriding_gather_back(Value grad, Value input_shape, Value shape, Value strides, Value offset, Value input_strides);
static Value rule_as_strided_d_input(List a);
static Value rule_select_d_input(List a);
static Value rule_slice_d_input(List a);
static Value slicing_or_zeros(Value grads, Value shapes);
static Value rule_unbind_d_input(List a);
static Value slicing_rejoin(Value grad, Value input_shape, Value dim, Value sizes);
static Value rule_split_d_input(List a);
static Value rule_unfold_d_input(List a);
static Value rule_alias_d_input(List a);
static Value slicing_split_method(Value self, Value split_size, Value dim);
static Value joining_lambda(Value grad, Value needs, Value dim, Value tensors_shape);
static Value rule_cat_backward(List a);
static Value rule_stack_backward(List a);
static Value rule_repeat_d_input(List a);
static Value forwards_lambda_v7(Value input, Value single, Value repeated, Value shape);
static Value forward_repeat(List a);
static Value ranges_arange_v2(Value start, Value end, Value step, Value dtype);
static Value forwards_repeat_interleave(Value repeats, Value output_size);
static Value forward_repeat_interleave(List a);
static Value facts_on_fresh(Value input, Value others, Value others_1, Value others_2, Value others_3);
static Value rule_gather_d_input(List a);
static Value forwards_check_bounds(Value op, Value index, Value low, Value size);
static Value forwards_gather(Value input, Value dim, Value index, Value op);
static Value forward_gather(List a);
static Value rule_flip_d_input(List a);
static Value forwards_lambda_v8(Value input, Value options);
static Value forward_flip(List a);
static Value rule_roll_d_input(List a);
static Value forward_roll(List a);
static Value rule_triangle_d_input(List a);
static Value forward_triangle(List a);
static Value rule_placed_d_part(List a);
static Value forwards_lambda_v9(Value part, Value shape, Value view, Value options);
static Value forward_placed(List a);
static Value padding_negated(Value margins);
static Value rule_pad_d_input(List a);
static Value forwards_padding_sources(Value size, Value before, Value after, Value mode);
static Value forwards_pad(Value input, Value margins, Value mode, Value value);
static Value forward_pad(List a);
static Value gathering_one_placed(Value grad, Value shape, Value index);
static Value rule_fused_gather_d_input(List a);
static Value forwards_lambda_v10(Value input, Value index);
static Value forward_fused_gather(List a);
static Value rule_scatter_d_input(List a);
static Value rule_scatter_d_source(List a);
static Value forwards_lambda_v11(Value input, Value dim, Value index, Value rest);
static Value forward_scatter(List a);
static Value rule_scatter_add_d_input(List a);
static Value rule_scatter_add_d_source(List a);
static Value constant_table_v39();
static Value forwards_scatter_add(Value input, Value dim, Value index, Value source, Value rest);
static Value forward_scatter_add(List a);
static Value rule_scatter_prod_d_input(List a);
static Value scattering_total_of_others(Value values, Value dim, Value index, Value op, Value input);
static Value scattering_total_of_others_entry(List a);
static Value scattering_by_other_factors(Value grad, Value input, Value dim, Value index, Value source, Value op);
static Value rule_scatter_prod_d_source(List a);
static Value rule_index_put_d_input(List a);
static Value rule_index_put_d_values(List a);
static Value forwards_index(Value input, Value dim, Value indices);
static Value forwards_index_put(Value input, Value values, Value accumulate, Value dim, Value indices);
static Value forward_index_put(List a);
static Value forward_nonzero(List a);
static Value extrema_share_among_ties(Value grad, Value input, Value dims, Value keepdim, Value result);
static Value rule_amax_d_input(List a);
static Value forwards_lambda_v12(Value input, Value dims, Value keepdim, Value options);
static Value forward_amax(List a);
static Value extrema_send_to_winner(Value grad, Value input_shape, Value dims, Value keepdim, Value extras);
static Value rule_max_d_input(List a);
static Value forwards_lambda_v13(Value input, Value dims, Value keepdim, Value options);
static Value forward_max(List a);
static Value forwards_one_hot(Value labels, Value count);
static Value forward_one_hot(List a);
static Value sums_spread_back(Value grad, Value input_shape, Value dims, Value keepdim);
static Value rule_mean_d_input(List a);
static Value scans_delayed(Value input, Value dim, Value first);
static Value scans_prod_rule(Value grad, Value input, Value dims, Value keepdim);
static Value rule_prod_d_input(List a);
static Value scans_cumprod(Value input, Value dim, Value dtype);
static Value forwards_prod(Value input, Value dims, Value keepdim);
static Value forward_prod(List a);
static Value moments_scaled_deviations(Value scale, Value input, Value dims, Value keepdim, Value freedom);
static Value rule_var_d_input(List a);
static Value forwards_lambda_v14(Value input, Value dims, Value keepdim, Value options);
static Value forward_var(List a);
static Value rule_std_d_input(List a);
static Value forwards_lambda_v15(Value input, Value dims, Value keepdim, Value options);
static Value forward_std(List a);
static Value rule_amin_d_input(List a);
static Value forwards_lambda_v16(Value input, Value dims, Value keepdim, Value options);
static Value forward_amin(List a);
static Value vector_norms_over_nonzero(Value numerator, Value denominator);
static Value vector_norms_norm_rule(Value grad, Value input, Value dims, Value keepdim, Value order, Value result);
static Value rule_linalg_vector_norm_d_input(List a);
static Value conversion_convert_v4(Value self, Value memory_format);
static Value forwards_norm(Value input, Value dims, Value keepdim, Value order);
static Value forward_linalg_vector_norm(List a);
static Value log_sums_logsumexp_rule(Value grad, Value input, Value dims, Value keepdim, Value result);
static Value rule_logsumexp_d_input(List a);
static Value forwards_lambda_v17(Value input, Value dims, Value keepdim, Value options);
static Value forward_logsumexp(List a);
static Value rule_min_d_input(List a);
static Value forwards_lambda_v18(Value input, Value dims, Value keepdim, Value options);
static Value forward_min(List a);
static Value forwards_lambda_v19(Value input, Value dims, Value keepdim, Value options);
static Value forward_argmax(List a);
static Value forwards_lambda_v20(Value input, Value dims, Value keepdim, Value options);
static Value forward_argmin(List a);
static Value forwards_lambda_v21(Value input, Value dims, Value keepdim, Value options);
static Value forward_any(List a);
static Value forwards_lambda_v22(Value input, Value dims, Value keepdim, Value options);
static Value forward_count_nonzero(List a);
static Value rule_cumsum_d_input(List a);
static Value rule_cumprod_d_input(List a);
static Value rule_median_d_input(List a);
static Value rule_mm_d_rows(List a);
static Value rule_mm_d_matrix(List a);
static Value forwards_integer_product(Value left, Value right);
static Value forwards_lambda_v23(Value rows, Value matrix);
static Value forward_mm(List a);
static Value rule_mv_d_rows(List a);
static Value matmul_by_vector(Value grad, Value rows);
static Value rule_mv_d_vector(List a);
static Value rule_linear_d_input(List a);
static Value rule_linear_d_weight(List a);
static Value rule_linear_d_bias(List a);
static Value forwards_lambda_v24(Value input, Value weight, Value bias);
static Value forward_linear(List a);
static Value matmul_product_summed_to(Value shape, Value left, Value right);
static Value rule_bmm_d_input(List a);
static Value rule_bmm_d_other(List a);
static Value forward_bmm(List a);
static Value rule_floored_d_input(List a);
static Value forwards_lambda_v25(Value input, Value least);
static Value forward_floored(List a);
static Value rule_relu_d_input(List a);
static Value expressions_where(Value condition, Value yes, Value no);
static Value activations_lambda(Value grad, Value input, Value low, Value high);
static Value expressions_call(Value grad, Value saved, Value saved_1, Value saved_2);
static Value rule_hardtanh_d_input(List a);
static Value forwards_lambda_v26(Value input, Value low, Value high);
static Value forward_hardtanh(List a);
static Value activations_leaky_gradient(Value grad, Value input, Value slope);
static Value expressions_call_v2(Value grad, Value saved, Value saved_1);
static Value rule_leaky_relu_d_input(List a);
static Value expressions_call_v3(Value grad, Value saved, Value saved_1);
static Value rule_prelu_d_input(List a);
static Value rule_prelu_d_slope(List a);
static Value expressions_lambda(Value x);
static Value activations_lambda_v2(Value grad, Value input, Value alpha, Value rate);
static Value expressions_call_v4(Value grad, Value saved, Value saved_1, Value saved_2);
static Value rule_elu_d_input(List a);
static Value activations_lambda_v3(Value grad, Value input);
static Value expressions_call_v5(Value grad, Value saved);
static Value rule_selu_d_input(List a);
static Value expressions_lambda_v2(Value x);
static Value vocabulary_fma(Value a, Value b, Value c);
static Value activations_lambda_v4(Value grad, Value input);
static Value expressions_call_v6(Value grad, Value saved);
static Value rule_gelu_d_input(List a);
static Value expressions_sigmoid(Value x);
static Value activations_gelu_tanh_gradient(Value grad, Value input);
static Value expressions_call_v7(Value grad, Value saved);
static Value rule_gelu_tanh_d_input(List a);
static Value activations_silu_gradient(Value grad, Value input);
static Value expressions_call_v8(Value grad, Value saved);
static Value rule_silu_d_input(List a);
static Value activations_mish_gate(Value input);
static Value activations_mish_gradient(Value grad, Value input);
static Value expressions_call_v9(Value grad, Value saved);
static Value rule_mish_d_input(List a);
static Value activations_lambda_v5(Value grad, Value input, Value beta, Value limit);
static Value expressions_call_v10(Value grad, Value saved, Value saved_1, Value saved_2);
static Value rule_softplus_d_input(List a);
static Value activations_lambda_v6(Value grad, Value input);
static Value expressions_call_v11(Value grad, Value saved);
static Value rule_hardsigmoid_d_input(List a);
static Value activations_lambda_v7(Value grad, Value input);
static Value expressions_call_v12(Value grad, Value saved);
static Value rule_hardswish_d_input(List a);
static Value activations_lambda_v8(Value grad, Value input, Value limit, Value value);
static Value expressions_call_v13(Value grad, Value saved, Value saved_1, Value saved_2);
static Value rule_threshold_d_input(List a);
static Value forwards_lambda_v27(Value input, Value threshold, Value value);
static Value forward_threshold(List a);
static Value activations_shrink_gradient(Value grad, Value input, Value radius);
static Value expressions_call_v14(Value grad, Value saved, Value saved_1);
static Value rule_hardshrink_d_input(List a);
static Value expressions_call_v15(Value grad, Value saved, Value saved_1);
static Value rule_softshrink_d_input(List a);
static Value activations_lambda_v9(Value grad, Value input);
static Value expressions_call_v16(Value grad, Value saved);
static Value rule_log_sigmoid_d_input(List a);
static Value glu_twin_entry(List a);
static Value activations_glu_backward(Value grad, Value needs, Value input, Value dim);
static Value rule_glu_backward(List a);
static Value forwards_lambda_v28(Value input, Value dim);
static Value forward_glu(List a);
static Value rule_gated_d_value(List a);
static Value activations_lambda_v10(Value grad, Value value, Value gate);
static Value expressions_call_v17(Value grad, Value saved, Value saved_1);
static Value rule_gated_d_gate(List a);
static Value rule_tanh_d_input(List a);
static Value rule_sigmoid_d_input(List a);
static Value fused_serves_backward(Value grad);
static Value softmax_softmax_gradient(Value grad, Value result, Value dim);
static Value rule_fused_softmax_d_input(List a);
static Value rule_softmax_d_input(List a);
static Value softmax_log_softmax_gradient(Value grad, Value result, Value dim);
static Value rule_fused_log_softmax_d_input(List a);
static Value rule_log_softmax_d_input(List a);
static Value rule_convolution_d_input(List a);
static Value rule_convolution_d_weight(List a);
static Value rule_convolution_d_bias(List a);
static Value creation_zeros_v2(Value sizes, Value size, Value dtype);
static Value creation_ones_v2(Value sizes, Value size, Value dtype);
static Value constant_table_v40();
static Value forwards_patches(Value size, Value kernel, Value positions, Value sliding);
static Value forwards_columns(Value input, Value kernel, Value positions, Value sliding, Value groups);
static Value forwards_with_bias(Value images, Value bias, Value size);
static Value forwards_convolution(Value input, Value weight, Value bias, Value size, Value sliding, Value groups);
static Value forward_convolution(List a);
static Value rule_transposed_convolution_d_output(List a);
static Value rule_transposed_convolution_d_weight(List a);
static Value rule_transposed_convolution_d_bias(List a);
static Value forwards_transposed_convolution(Value output, Value weight, Value bias, Value size, Value sliding, Value groups);
static Value forward_transposed_convolution(List a);
static Value rule_max_pool_d_input(List a);
static Value forwards_refuse_windows(Value input, Value plan);
static Value forward_max_pool(List a);
static Value forward_max_pool_values(List a);
static Value rule_avg_pool_d_input(List a);
static Value forward_avg_pool(List a);
static Value fused_serves_backward_v2(Value grad);
static Value batch_norm_lambda(Value args_1);
static Value batch_norm_lambda_entry(List a);
static Value batch_norm_backward(Value grad, Value needs, Value input, Value weight, Value bias, Value eps, Value extras);
static Value rule_native_batch_norm_backward(List a);
static Value batch_norm_frozen_backward(Value grad, Value needs, Value input, Value weight, Value bias, Value mean, Value variance, Value eps);
static Value rule_frozen_batch_norm_backward(List a);
static Value fused_serves_backward_v3(Value grad);
static Value normalization_lambda(Value args_1);
static Value normalization_lambda_entry(List a);
static Value normalization_group_backward(Value grad, Value needs, Value input, Value weight, Value bias, Value groups, Value eps, Value extras);
static Value rule_native_group_norm_backward(List a);
static Value fused_serves_backward_v4(Value grad);
static Value normalization_lambda_v2(Value args_1);
static Value normalization_lambda_entry_v2(List a);
static Value normalization_layer_backward(Value grad, Value needs, Value input, Value weight, Value bias, Value rank, Value eps, Value centered, Value extras);
static Value rule_native_layer_norm_backward(List a);
static Value embedding_tally(Value targets, Value count, Value like);
static Value embedding_table_gradient(Value grad, Value weight_shape, Value indices, Value padding_idx, Value by_frequency);
static Value rule_embedding_d_weight(List a);
static Value forwards_embedding(Value weight, Value indices, Value padding_idx, Value by_frequency);
static Value forward_embedding(List a);
static Value fused_serves_backward_v5(Value grad);
static Value dot_product_attention_grouped_twin(Value query, Value key, Value value, Value mask, Value scale, Value causal);
static Value grouped_twin_entry(List a);
static Value dot_product_attention_backward(Value grad, Value needs, Value query, Value key, Value value, Value mask, Value scale, Value causal, Value extras);
static Value rule_scaled_dot_product_attention_backward(List a);
static Value rnn_primitives_used_results(Value rows, Value w_ih, Value b_ih, Value hidden, Value cell, Value recurrent, Value mode, Value batch_sizes, Value reverse, Value grads);
static Value rnn_primitives_used_results_entry(List a);
static Value rnn_primitives_backward(Value grad, Value needs, Value rows, Value w_ih, Value b_ih, Value hidden, Value cell, Value w_hh, Value b_hh, Value mode, Value batch_sizes, Value reverse, Value result);
static Value rule_recurrence_backward(List a);
static Value element_losses_lambda(Value grad, Value input, Value target);
static Value expressions_call_v18(Value grad, Value saved);
static Value call_entry(List a);
static Value element_losses_lambda_v2(Value grad, Value input, Value target);
static Value lambda_entry_v5(List a);
static Value element_losses_backward(Value grad, Value needs, Value input, Value target, Value reduction, Value options);
static Value rule_fused_mse_loss_backward(List a);
static Value expressions_call_v19(Value grad, Value saved, Value saved_1);
static Value rule_mse_loss_d_input(List a);
static Value rule_mse_loss_d_target(List a);
static Value expressions_lambda_v3(Value x);
static Value element_losses_lambda_v3(Value grad, Value input, Value target);
static Value expressions_call_v20(Value grad, Value saved);
static Value call_entry_v2(List a);
static Value rounding_sign(Value input);
static Value element_losses_lambda_v4(Value grad, Value input, Value target);
static Value lambda_entry_v6(List a);
static Value element_losses_backward_v2(Value grad, Value needs, Value input, Value target, Value reduction, Value options);
static Value rule_fused_l1_loss_backward(List a);
static Value expressions_call_v21(Value grad, Value saved, Value saved_1);
static Value rule_l1_loss_d_input(List a);
static Value rule_l1_loss_d_target(List a);
static Value expressions_lambda_v4(Value x, Value others, Value others_1);
static Value element_losses_lambda_v5(Value grad, Value input, Value target, Value beta);
static Value expressions_call_v22(Value grad, Value saved);
static Value call_entry_v3(List a);
static Value element_losses_lambda_v6(Value grad, Value input, Value target, Value beta);
static Value lambda_entry_v7(List a);
static Value element_losses_backward_v3(Value grad, Value needs, Value input, Value target, Value reduction, Value options);
static Value rule_fused_smooth_l1_loss_backward(List a);
static Value expressions_call_v23(Value grad, Value saved, Value saved_1, Value saved_2);
static Value rule_smooth_l1_loss_d_input(List a);
static Value rule_smooth_l1_loss_d_target(List a);
static Value element_losses_lambda_v7(Value grad, Value input, Value target, Value delta);
static Value expressions_call_v24(Value grad, Value saved);
static Value call_entry_v4(List a);
static Value element_losses_lambda_v8(Value grad, Value input, Value target, Value delta);
static Value lambda_entry_v8(List a);
static Value element_losses_backward_v4(Value grad, Value needs, Value input, Value target, Value reduction, Value options);
static Value rule_fused_huber_loss_backward(List a);
static Value expressions_call_v25(Value grad, Value saved, Value saved_1, Value saved_2);
static Value rule_huber_loss_d_input(List a);
static Value rule_huber_loss_d_target(List a);
static Value fused_serves_backward_v6(Value grad);
static Value twin_entry_v2(List a);
static Value class_losses_backward(Value grad, Value needs, Value input, Value target, Value weight, Value options, Value extras);
static Value rule_nll_loss_backward(List a);
static Value forwards_class_labels(Value target, Value classes, Value ignore_index, Value op);
static Value forward_class_labels(List a);
static Value expressions_maximum(Value x, Value low);
static Value element_losses_lambda_v9(Value grad, Value input, Value target);
static Value expressions_call_v26(Value grad, Value saved);
static Value call_entry_v5(List a);
static Value exponential_log1p(Value input);
static Value element_losses_lambda_v10(Value grad, Value input, Value target);
static Value lambda_entry_v9(List a);
static Value element_losses_backward_v5(Value grad, Value needs, Value input, Value target, Value reduction, Value options);
static Value rule_fused_binary_cross_entropy_backward(List a);
static Value expressions_call_v27(Value grad, Value saved, Value saved_1);
static Value rule_binary_cross_entropy_d_input(List a);
static Value rule_binary_cross_entropy_d_target(List a);
static Value element_losses_lambda_v11(Value grad, Value input, Value target);
static Value expressions_call_v28(Value grad, Value saved);
static Value call_entry_v6(List a);
static Value element_losses_lambda_v12(Value grad, Value input, Value target);
static Value lambda_entry_v10(List a);
static Value element_losses_backward_v6(Value grad, Value needs, Value input, Value target, Value reduction, Value options);
static Value rule_fused_binary_cross_entropy_with_logits_backward(List a);
static Value expressions_call_v29(Value grad, Value saved, Value saved_1);
static Value rule_binary_cross_entropy_with_logits_d_input(List a);
static Value rule_binary_cross_entropy_with_logits_d_target(List a);
static Value element_losses_lambda_v13(Value grad, Value input, Value target);
static Value expressions_call_v30(Value grad, Value saved);
static Value call_entry_v7(List a);
static Value element_losses_lambda_v14(Value grad, Value input, Value target);
static Value lambda_entry_v11(List a);
static Value element_losses_backward_v7(Value grad, Value needs, Value input, Value target, Value reduction, Value options);
static Value rule_fused_kl_div_backward(List a);
static Value expressions_call_v31(Value grad, Value saved, Value saved_1);
static Value rule_kl_div_d_input(List a);
static Value rule_kl_div_d_target(List a);
static Value facts_on_fresh_v2(Value input, Value others);
static Value rule_index_d_input(List a);
static Value forward_index(List a);
static Value rule_resample_d_input(List a);
static Value taps_far_cubic(Value distance, Value sharpness);
static Value taps_near_cubic(Value distance, Value sharpness);
static Value taps_cubic_weights(Value fraction);
static Value forwards_resample(Value input, Value dim, Value plan, Value transposed);
static Value forward_resample(List a);
static Value rule_trigamma_d_input(List a);
static Value rule_overlap_add_d_windows(List a);
static Value forwards_overlap_add(Value windows, Value shape, Value dim, Value step);
static Value forward_overlap_add(List a);
static Value rule_pad_backward_d_padded(List a);
static Value forwards_pad_backward(Value padded, Value margins, Value mode);
static Value forward_pad_backward(List a);
static Value rule_fused_scatter_d_element(List a);
static Value scans_recurrence_rule(Value grad, Value needs, Value factors, Value dim, Value reverse, Value result);
static Value rule_linear_recurrence_backward(List a);
static Value rule_outer_sum_d_left(List a);
static Value rule_outer_sum_d_right(List a);
static Value rule_relu_backward_d_incoming(List a);
static Value creation_zeros_like_v2(Value input, Value dtype, Value memory_format);
static Value rule_relu_backward_d_output(List a);
static Value forwards_glu_backward(Value grad, Value input, Value dim);
static Value forward_glu_backward(List a);
static Value rule_tanh_backward_d_incoming(List a);
static Value rule_tanh_backward_d_output(List a);
static Value rule_sigmoid_backward_d_incoming(List a);
static Value rule_sigmoid_backward_d_output(List a);
static Value rule_convolution_weight_gradient_d_output(List a);
static Value rule_convolution_weight_gradient_d_input(List a);
static Value forwards_weight_gradient(Value output, Value input, Value size, Value sliding, Value groups);
static Value forward_convolution_weight_gradient(List a);
static Value pooling_take_in_planes(Value planes, Value indices, Value dims);
static Value rule_max_pool_gradient_d_values(List a);
static Value rule_avg_pool_gradient_d_output(List a);
static Value rule_mix_rows_d_rows(List a);
static Value weighted_rows_by_weights(Value grad, Value rows, Value sources, Value targets);
static Value rule_mix_rows_d_weights(List a);
static Value rule_polygamma_d_input(List a);

static Value promotion_dtype_of_number(Value value) {
  if (py::is_a(value, kFloat)) {
    return py::default_dtype();
  }
  return (py::is_a(value, kBool) ? Value(dtype_bool) : Value(dtype_int64));
}

static Value promotion_overrule(Value strong, Value weak) {
  if ((py::is(strong, py::None) || py::is(weak, py::None))) {
    return (strong ? strong : weak);
  }
  if ((py::get_category(weak) <= py::get_category(strong))) {
    return strong;
  }
  return (py::get_is_floating_point(strong) ? py::absent("promotion") : weak);
}

static Value promotion_common_dtype(Value operands) {
  Value groups, rank, dtype, operand, next, next_1, next_2, seen, held;
  groups = py::pack({py::None, py::None, py::None});
  for (Value each : py::each(operands)) {
    operand = each;
    if (py::is_a(operand, kTensor)) {
      next = (py::get_ndim(operand) ? Value(0) : Value(1));
      next_1 = py::get_kind(operand);
      rank = next;
      dtype = next_1;
    } else {
      next_2 = promotion_dtype_of_number(operand);
      rank = 2;
      dtype = next_2;
    }
    seen = py::at(groups, rank);
    py::put(groups, rank, ((py::is(seen, py::None) || py::is(seen, dtype)) ? dtype : py::own_promote_types(seen, dtype)));
  }
  return (held = promotion_overrule(py::at(groups, 0), promotion_overrule(py::at(groups, 1), py::at(groups, 2))), held ? held : py::default_dtype());
}

static Value arithmetic_checked_alpha(Value op, Value alpha, Value input, Value other) {
  Value alpha_1, dtype;
  alpha_1 = alpha;
  if (((py::is_a(alpha, kFloat) || py::is_a(alpha, kInt)) && py::is_a(input, kTensor) && py::get_differentiable(py::get_kind(input)))) {
    return alpha;
  }
  alpha_1 = (py::is_a(alpha, kTensor) ? py::on_item(alpha) : alpha);
  dtype = promotion_common_dtype([&] { Value result = py::pack({}); for (Value each : py::each(py::pack({input, other}))) { py::on_append(result, (py::is_a(each, kTensor) ? each : each)); } return result; }());
  if (((py::get_category(promotion_dtype_of_number(alpha_1)) > py::max({py::get_category(dtype), 1})) || (py::is_a(alpha_1, kBool) && !py::is(dtype, dtype_bool)))) {
    py::raise(py::on_format({"{}: alpha must not be a {}, here {}, for operands of {}.", op, py::type_name(alpha_1), alpha_1, dtype}));
  }
  return (py::is(dtype, dtype_bool) ? py::bool_(alpha_1) : alpha_1);
}

static Value arithmetic_add(Value input, Value other, Value alpha) {
  if ((py::is_a(alpha, kInt) && (alpha == 1))) {
    return py::call(p_add, {input, other, py::None});
  }
  return py::call(p_add_scaled, {input, other, arithmetic_checked_alpha("add", alpha, input, other), py::None});
}

static Value op_add_Tensor(List a) { return arithmetic_add(a[0], a[1], a[2]); }

static Value op_add_Scalar(List a) { return py::named_for_number(arithmetic_add(a[0], a[1], a[2])); }

static Value arithmetic_add_v2(Value input, Value other, Value alpha) {
  if ((py::is_a(alpha, kInt) && (alpha == 1))) {
    return py::call(p_add, {input, other, py::InPlace});
  }
  return py::call(p_add_scaled, {input, other, arithmetic_checked_alpha("add", alpha, input, other), py::InPlace});
}

static Value op_add__Tensor(List a) { return arithmetic_add_v2(a[0], a[1], a[2]); }

static Value op_add__Scalar(List a) { return arithmetic_add_v2(a[0], a[1], a[2]); }

static Value arithmetic_sub(Value input, Value other, Value alpha) {
  Value scale;
  if ((py::is_a(alpha, kInt) && (alpha == 1))) {
    return py::call(p_sub, {input, other, py::None});
  }
  scale = arithmetic_checked_alpha("sub", alpha, input, other);
  return (py::is_a(scale, kBool) ? py::call(p_sub, {input, other}) : py::call(p_add_scaled, {input, other, (-scale), py::None}));
}

static Value op_sub_Tensor(List a) { return arithmetic_sub(a[0], a[1], a[2]); }

static Value op_sub_Scalar(List a) { return py::named_for_number(arithmetic_sub(a[0], a[1], a[2])); }

static Value arithmetic_sub_v2(Value input, Value other, Value alpha) {
  Value scale;
  if ((py::is_a(alpha, kInt) && (alpha == 1))) {
    return py::call(p_sub, {input, other, py::InPlace});
  }
  scale = arithmetic_checked_alpha("sub", alpha, input, other);
  return (py::is_a(scale, kBool) ? py::call(p_sub, {input, other}) : py::call(p_add_scaled, {input, other, (-scale), py::InPlace}));
}

static Value op_sub__Tensor(List a) { return arithmetic_sub_v2(a[0], a[1], a[2]); }

static Value op_sub__Scalar(List a) { return arithmetic_sub_v2(a[0], a[1], a[2]); }

static Value arguments_check_tensors(Value op, Value operands) {
  Value operand;
  for (Value each : py::each(operands)) {
    operand = each;
    if (!py::is_a(operand, kTensor)) {
      py::raise(py::on_format({"{}: expected a Tensor, not {}. Use `torch.as_tensor`.", op, py::type_name(operand)}));
    }
  }
  return py::None;
}

static Value arithmetic_rsub(Value input, Value other, Value alpha) {
  arguments_check_tensors("rsub", py::pack({input}));
  return arithmetic_sub(other, input, alpha);
}

static Value op_rsub_Tensor(List a) { return arithmetic_rsub(a[0], a[1], a[2]); }

static Value op_rsub_Scalar(List a) { return arithmetic_rsub(a[0], a[1], a[2]); }

static Value op_mul_Tensor(List a) { return py::call(p_mul, {a[0], a[1], py::None}); }

static Value op_mul_Scalar(List a) { return py::named_for_number(py::call(p_mul, {a[0], a[1], py::None})); }

static Value op_mul__Tensor(List a) { return py::call(p_mul, {a[0], a[1], py::InPlace}); }

static Value op_mul__Scalar(List a) { return py::call(p_mul, {a[0], a[1], py::InPlace}); }

static Value division_div(Value input, Value other, Value rounding_mode) {
  if (py::is(rounding_mode, py::None)) {
    return py::call(p_div, {input, other, py::None});
  }
  if (!py::contains(py::pack({"trunc", "floor"}), rounding_mode)) {
    py::raise(py::on_format({"div: rounding_mode must be None, 'trunc' or 'floor', but got {!r}.", rounding_mode}));
  }
  return py::call(((rounding_mode == "floor") ? Value(p_floor_divide) : Value(p_trunc_divide)), {input, other, py::None});
}

static Value op_div_Tensor(List a) { return division_div(a[0], a[1], py::None); }

static Value op_div_Scalar(List a) { return py::named_for_number(division_div(a[0], a[1], py::None)); }

static Value op_div_Tensor_mode(List a) { return division_div(a[0], a[1], a[2]); }

static Value op_div_Scalar_mode(List a) { return division_div(a[0], a[1], a[2]); }

static Value division_div_v2(Value input, Value other, Value rounding_mode) {
  if (py::is(rounding_mode, py::None)) {
    return py::call(p_div, {input, other, py::InPlace});
  }
  if (!py::contains(py::pack({"trunc", "floor"}), rounding_mode)) {
    py::raise(py::on_format({"div: rounding_mode must be None, 'trunc' or 'floor', but got {!r}.", rounding_mode}));
  }
  return py::call(((rounding_mode == "floor") ? Value(p_floor_divide) : Value(p_trunc_divide)), {input, other, py::InPlace});
}

static Value op_div__Tensor(List a) { return division_div_v2(a[0], a[1], py::None); }

static Value op_div__Tensor_mode(List a) { return division_div_v2(a[0], a[1], a[2]); }

static Value op_div__Scalar(List a) { return division_div_v2(a[0], a[1], py::None); }

static Value op_div__Scalar_mode(List a) { return division_div_v2(a[0], a[1], a[2]); }

static Value op_true_divide_Tensor(List a) { return py::call(p_div, {a[0], a[1], py::None}); }

static Value op_true_divide_Scalar(List a) { return py::call(p_div, {a[0], a[1], py::None}); }

static Value op_floor_divide(List a) { return py::call(p_floor_divide, {a[0], a[1], py::None}); }

static Value op_floor_divide_Scalar(List a) { return py::call(p_floor_divide, {a[0], a[1], py::None}); }

static Value arguments_check_either_tensor(Value op, Value first, Value second) {
  if (!py::is_a(first, kTensor)) {
    arguments_check_tensors(op, py::pack({second}));
  }
  return py::None;
}

static Value division_remainder(Value input, Value other) {
  arguments_check_either_tensor("remainder", input, other);
  return py::call(p_remainder, {input, other, py::None});
}

static Value op_remainder_Tensor(List a) { return division_remainder(a[0], a[1]); }

static Value op_remainder_Scalar(List a) { return division_remainder(a[0], a[1]); }

static Value op_remainder_Scalar_Tensor(List a) { return division_remainder(a[0], a[1]); }

static Value division_remainder_v2(Value input, Value other) {
  arguments_check_either_tensor("remainder", input, other);
  return py::call(p_remainder, {input, other, py::InPlace});
}

static Value op_remainder__Tensor(List a) { return division_remainder_v2(a[0], a[1]); }

static Value op_remainder__Scalar(List a) { return division_remainder_v2(a[0], a[1]); }

static Value division_fmod(Value input, Value other) {
  arguments_check_tensors("fmod", py::pack({input}));
  return py::call(p_fmod, {input, other, py::None});
}

static Value op_fmod_Tensor(List a) { return division_fmod(a[0], a[1]); }

static Value op_fmod_Scalar(List a) { return division_fmod(a[0], a[1]); }

static Value division_fmod_v2(Value input, Value other) {
  arguments_check_tensors("fmod", py::pack({input}));
  return py::call(p_fmod, {input, other, py::InPlace});
}

static Value op_fmod__Tensor(List a) { return division_fmod_v2(a[0], a[1]); }

static Value op_fmod__Scalar(List a) { return division_fmod_v2(a[0], a[1]); }

static Value op_neg(List a) { return py::call(p_neg, {a[0], py::None}); }

static Value op_neg_(List a) { return py::call(p_neg, {a[0], py::InPlace}); }

static Value arithmetic_absolute(Value input) { return py::call(p_abs, {input, py::None}); }

static Value op_abs(List a) { return arithmetic_absolute(a[0]); }

static Value arithmetic_absolute_v2(Value input) { return py::call(p_abs, {input, py::InPlace}); }

static Value op_abs_(List a) { return arithmetic_absolute_v2(a[0]); }

static Value op_sign(List a) { return py::call(p_sign, {a[0], py::None}); }

static Value op_sign_(List a) { return py::call(p_sign, {a[0], py::InPlace}); }

static Value op_sgn(List a) { return py::call(p_sgn, {a[0], py::None}); }

static Value constant_table() {
  static const Value table = py::lasting(py::dict(py::pack({py::pack({1, p_first_power}), py::pack({2, p_square}), py::pack({3, p_cube}), py::pack({0.5, p_sqrt}), py::pack({-0.5, p_rsqrt}), py::pack({-1, p_reciprocal}), py::pack({-2, p_inverse_square})})));
  return table;
}

static Value arguments_fitted_number(Value op, Value value, Value dtype) {
  Value number, fits, held, held_1, high, low;
  if ((py::is_a(value, kInt) || (py::is_a(value, kFloat) && py::get_is_floating_point(dtype)))) {
    if ((((Value(0) <= value) && (value <= 100)) && !py::is(dtype, dtype_bool))) {
      return value;
    }
  }
  number = (py::is_a(value, kTensor) ? py::on_item(value) : value);
  if (py::is(dtype, dtype_bool)) {
    return py::bool_(number);
  }
  fits = true;
  number = number;
  if (py::get_is_floating_point(dtype)) {
    fits = (fits ? (held_1 = (py::abs(number) <= 200), held_1 ? held_1 : (held = !py::isfinite(number), held ? held : (py::abs(number) <= (py::is(dtype, dtype_float32) ? Value(3.4028234663852886e+38) : py::get_max(dtype))))) : fits);
  } else {
    high = ((Value(1) << ((py::get_itemsize(dtype) * 8) - py::get_is_signed(dtype))) - 1);
    low = (py::get_is_signed(dtype) ? ((-high) - 1) : (py::is_a(number, kInt) ? (-high) : Value(0)));
    fits = (fits ? Value(((low <= number) && (number <= high))) : fits);
    number = ((fits && !py::get_is_signed(dtype)) ? (py::int_(number) % (high + 1)) : (fits ? py::int_(number) : number));
  }
  if (!fits) {
    py::raise(py::on_format({"{}: the value {} cannot be converted to {} without overflow. Use a wider dtype.", op, value, dtype}));
  }
  return number;
}

static Value arithmetic_power(Value input, Value exponent) {
  if ((py::is_a(input, kTensor) && (py::is_a(exponent, kInt) || py::is_a(exponent, kFloat)))) {
    if (py::get_differentiable(py::get_kind(input))) {
      if (py::contains(constant_table(), exponent)) {
        return py::call(py::at(constant_table(), exponent), {input, py::None});
      }
    } else {
      if ((py::is_a(exponent, kInt) && (exponent < 0))) {
        py::raise(py::on_format({"pow: integers to negative integer powers, here {}, are not allowed. Use floats.", exponent}));
      } else {
        if ((py::is_a(exponent, kInt) && (exponent > 127))) {
          arguments_fitted_number("pow", exponent, promotion_common_dtype(py::pack({input, exponent})));
        }
      }
    }
  }
  arguments_check_either_tensor("pow", input, exponent);
  return py::call(p_pow, {input, exponent, py::None});
}

static Value op_pow_Tensor_Tensor(List a) { return arithmetic_power(a[0], a[1]); }

static Value op_pow_Tensor_Scalar(List a) { return arithmetic_power(a[0], a[1]); }

static Value op_pow_Scalar(List a) { return arithmetic_power(a[0], a[1]); }

static Value arithmetic_power_v2(Value input, Value exponent) {
  if ((py::is_a(input, kTensor) && (py::is_a(exponent, kInt) || py::is_a(exponent, kFloat)))) {
    if (py::get_differentiable(py::get_kind(input))) {
      if (py::contains(constant_table(), exponent)) {
        return py::call(py::at(constant_table(), exponent), {input, py::InPlace});
      }
    } else {
      if ((py::is_a(exponent, kInt) && (exponent < 0))) {
        py::raise(py::on_format({"pow: integers to negative integer powers, here {}, are not allowed. Use floats.", exponent}));
      } else {
        if ((py::is_a(exponent, kInt) && (exponent > 127))) {
          arguments_fitted_number("pow", exponent, promotion_common_dtype(py::pack({input, exponent})));
        }
      }
    }
  }
  arguments_check_either_tensor("pow", input, exponent);
  return py::call(p_pow, {input, exponent, py::InPlace});
}

static Value op_pow__Scalar(List a) { return arithmetic_power_v2(a[0], a[1]); }

static Value op_pow__Tensor(List a) { return arithmetic_power_v2(a[0], a[1]); }

static Value op_square(List a) { return (py::get_differentiable(py::get_kind(a[0])) ? py::call(p_square, {a[0], py::None}) : arithmetic_power(a[0], 2)); }

static Value op_square_(List a) { return (py::get_differentiable(py::get_kind(a[0])) ? py::call(p_square, {a[0], py::InPlace}) : arithmetic_power_v2(a[0], 2)); }

static Value op_sqrt(List a) { return py::call(p_sqrt, {a[0], py::None}); }

static Value op_sqrt_(List a) { return py::call(p_sqrt, {a[0], py::InPlace}); }

static Value op_rsqrt(List a) { return py::call(p_rsqrt, {a[0], py::None}); }

static Value op_rsqrt_(List a) { return py::call(p_rsqrt, {a[0], py::InPlace}); }

static Value op_reciprocal(List a) { return py::call(p_reciprocal, {a[0], py::None}); }

static Value op_reciprocal_(List a) { return py::call(p_reciprocal, {a[0], py::InPlace}); }

static Value op_exp(List a) { return py::call(p_exp, {a[0], py::None}); }

static Value op_exp_(List a) { return py::call(p_exp, {a[0], py::InPlace}); }

static Value op_exp2(List a) { return py::call(p_exp2, {a[0], py::None}); }

static Value op_expm1(List a) { return py::call(p_expm1, {a[0], py::None}); }

static Value op_log(List a) { return py::call(p_log, {a[0], py::None}); }

static Value op_log_(List a) { return py::call(p_log, {a[0], py::InPlace}); }

static Value op_log2(List a) { return py::call(p_log2, {a[0], py::None}); }

static Value op_log10(List a) { return py::call(p_log10, {a[0], py::None}); }

static Value op_log1p(List a) { return py::call(p_log1p, {a[0], py::None}); }

static Value op_log1p_(List a) { return py::call(p_log1p, {a[0], py::InPlace}); }

static Value exponential_logaddexp(Value input, Value other) {
  arguments_check_tensors("logaddexp", py::pack({input, other}));
  return py::call(p_logaddexp, {input, other, py::None});
}

static Value op_logaddexp(List a) { return exponential_logaddexp(a[0], a[1]); }

static Value exponential_xlogy(Value input, Value other) {
  arguments_check_either_tensor("xlogy", input, other);
  return py::call(p_xlogy, {input, other, py::None});
}

static Value op_xlogy_Tensor(List a) { return exponential_xlogy(a[0], a[1]); }

static Value op_xlogy_Scalar_Other(List a) { return exponential_xlogy(a[0], a[1]); }

static Value op_xlogy_Scalar_Self(List a) { return exponential_xlogy(a[0], a[1]); }

static Value op_logit(List a) { return py::call(p_logit, {a[0], ((py::is(a[1], py::None) || (a[1] < 0)) ? py::None : py::float_(a[1])), py::None}); }

static Value op_sin(List a) { return py::call(p_sin, {a[0], py::None}); }

static Value op_sin_(List a) { return py::call(p_sin, {a[0], py::InPlace}); }

static Value op_cos(List a) { return py::call(p_cos, {a[0], py::None}); }

static Value op_cos_(List a) { return py::call(p_cos, {a[0], py::InPlace}); }

static Value op_tan(List a) { return py::call(p_tan, {a[0], py::None}); }

static Value op_asin(List a) { return py::call(p_asin, {a[0], py::None}); }

static Value op_acos(List a) { return py::call(p_acos, {a[0], py::None}); }

static Value op_atan(List a) { return py::call(p_atan, {a[0], py::None}); }

static Value trigonometry_atan2(Value input, Value other) {
  arguments_check_tensors("atan2", py::pack({input, other}));
  return py::call(p_atan2, {input, other, py::None});
}

static Value op_atan2(List a) { return trigonometry_atan2(a[0], a[1]); }

static Value op_sinh(List a) { return py::call(p_sinh, {a[0], py::None}); }

static Value op_cosh(List a) { return py::call(p_cosh, {a[0], py::None}); }

static Value op_asinh(List a) { return py::call(p_asinh, {a[0], py::None}); }

static Value op_acosh(List a) { return py::call(p_acosh, {a[0], py::None}); }

static Value op_atanh(List a) { return py::call(p_atanh, {a[0], py::None}); }

static Value op_erf(List a) { return py::call(p_erf, {a[0], py::None}); }

static Value op_erfc(List a) { return py::call(p_erfc, {a[0], py::None}); }

static Value op_erfinv(List a) { return py::call(p_erfinv, {a[0], py::None}); }

static Value op_erfinv_(List a) { return py::call(p_erfinv, {a[0], py::InPlace}); }

static Value op_lgamma(List a) { return py::call(p_lgamma, {a[0], py::None}); }

static Value op_digamma(List a) { return py::call(p_digamma, {a[0], py::None}); }

static Value op_floor(List a) { return py::call(p_floor, {a[0], py::None}); }

static Value op_floor_(List a) { return py::call(p_floor, {a[0], py::InPlace}); }

static Value op_ceil(List a) { return py::call(p_ceil, {a[0], py::None}); }

static Value op_ceil_(List a) { return py::call(p_ceil, {a[0], py::InPlace}); }

static Value rounding_round_to_nearest(Value input, Value decimals) {
  if ((py::as_int("round", "decimals", decimals) == 0)) {
    return py::call(p_round, {input, py::None});
  }
  return py::call(p_round_to_decimals, {input, py::int_(decimals), py::None});
}

static Value op_round(List a) { return rounding_round_to_nearest(a[0], 0); }

static Value op_round_decimals(List a) { return rounding_round_to_nearest(a[0], a[1]); }

static Value rounding_round_to_nearest_v2(Value input, Value decimals) {
  if ((py::as_int("round", "decimals", decimals) == 0)) {
    return py::call(p_round, {input, py::InPlace});
  }
  return py::call(p_round_to_decimals, {input, py::int_(decimals), py::InPlace});
}

static Value op_round_(List a) { return rounding_round_to_nearest_v2(a[0], 0); }

static Value op_round__decimals(List a) { return rounding_round_to_nearest_v2(a[0], a[1]); }

static Value op_trunc(List a) { return py::call(p_trunc, {a[0], py::None}); }

static Value op_frac(List a) { return py::call(p_frac, {a[0], py::None}); }

static Value addcmul_lerp_scale(Value op, Value value, Value operands) {
  if (((py::is_a(value, kFloat) || py::is_a(value, kInt)) && py::get_differentiable(py::get_kind(py::at(operands, 0))))) {
    return value;
  }
  return arguments_fitted_number(op, value, promotion_common_dtype(operands));
}

static Value addcmul_lerp_addcmul(Value input, Value tensor1, Value tensor2, Value value) { return py::call(p_addcmul, {input, tensor1, tensor2, addcmul_lerp_scale("addcmul", value, py::pack({input, tensor1, tensor2})), py::None}); }

static Value op_addcmul(List a) { return addcmul_lerp_addcmul(a[0], a[1], a[2], a[3]); }

static Value addcmul_lerp_addcmul_v2(Value input, Value tensor1, Value tensor2, Value value) { return py::call(p_addcmul, {input, tensor1, tensor2, addcmul_lerp_scale("addcmul", value, py::pack({input, tensor1, tensor2})), py::InPlace}); }

static Value op_addcmul_(List a) { return addcmul_lerp_addcmul_v2(a[0], a[1], a[2], a[3]); }

static Value addcmul_lerp_addcdiv(Value input, Value tensor1, Value tensor2, Value value) {
  if (!(py::get_differentiable(py::get_kind(tensor1)) || py::get_differentiable(py::get_kind(tensor2)))) {
    py::raise("addcdiv: integer division is not supported. Convert tensor1 or tensor2 to floats.");
  }
  return py::call(p_addcdiv, {input, tensor1, tensor2, addcmul_lerp_scale("addcdiv", value, py::pack({input, tensor1, tensor2})), py::None});
}

static Value op_addcdiv(List a) { return addcmul_lerp_addcdiv(a[0], a[1], a[2], a[3]); }

static Value addcmul_lerp_addcdiv_v2(Value input, Value tensor1, Value tensor2, Value value) {
  if (!(py::get_differentiable(py::get_kind(tensor1)) || py::get_differentiable(py::get_kind(tensor2)))) {
    py::raise("addcdiv: integer division is not supported. Convert tensor1 or tensor2 to floats.");
  }
  return py::call(p_addcdiv, {input, tensor1, tensor2, addcmul_lerp_scale("addcdiv", value, py::pack({input, tensor1, tensor2})), py::InPlace});
}

static Value op_addcdiv_(List a) { return addcmul_lerp_addcdiv_v2(a[0], a[1], a[2], a[3]); }

static Value arguments_check_same_dtype(Value op, Value first, Value others) {
  Value other;
  for (Value each : py::each(others)) {
    other = each;
    if ((!py::is(other, py::None) && !py::is(py::get_kind(other), py::get_kind(first)))) {
      py::raise(py::on_format({"{}: expected tensors of the same dtype, but got {} and {}. Convert one, as with `.to({})`.", op, py::get_dtype(first), py::get_dtype(other), py::get_dtype(first)}));
    }
  }
  return py::None;
}

static Value addcmul_lerp_lerp(Value input, Value end, Value weight) {
  arguments_check_same_dtype("lerp", input, py::pack({end, ((py::is_a(weight, kTensor) && py::get_ndim(weight)) ? weight : py::None)}));
  return py::call(p_lerp, {input, end, weight, py::None});
}

static Value op_lerp_Scalar(List a) { return addcmul_lerp_lerp(a[0], a[1], a[2]); }

static Value op_lerp_Tensor(List a) { return addcmul_lerp_lerp(a[0], a[1], a[2]); }

static Value addcmul_lerp_lerp_v2(Value input, Value end, Value weight) {
  arguments_check_same_dtype("lerp", input, py::pack({end, ((py::is_a(weight, kTensor) && py::get_ndim(weight)) ? weight : py::None)}));
  return py::call(p_lerp, {input, end, weight, py::InPlace});
}

static Value op_lerp__Scalar(List a) { return addcmul_lerp_lerp_v2(a[0], a[1], a[2]); }

static Value op_lerp__Tensor(List a) { return addcmul_lerp_lerp_v2(a[0], a[1], a[2]); }

static Value clamping_fitted_bound(Value bound, Value input) {
  Value dtype;
  dtype = py::get_kind(input);
  if (py::is_a(bound, kTensor)) {
    return bound;
  }
  if (((py::is_a(bound, kInt) || py::is_a(bound, kFloat)) && ((Value(0) <= bound) && (bound < 128)))) {
    return bound;
  }
  if ((!py::is_a(bound, kInt) && (!py::is_a(bound, kFloat) || !py::get_is_floating_point(dtype)))) {
    dtype = promotion_common_dtype(py::pack({input, bound}));
  }
  if ((!py::get_is_signed(dtype) && (bound < 0))) {
    py::raise(py::on_format({"clamp: {} cannot hold the bound {}. Use one from 0, or a signed dtype.", dtype, bound}));
  }
  return (!py::is(dtype, dtype_bool) ? arguments_fitted_number("clamp", bound, dtype) : bound);
}

static Value clamping_clamp(Value input, Value min, Value max) {
  if ((!py::is(min, py::None) && !py::is(max, py::None))) {
    return py::call(p_clamp, {input, clamping_fitted_bound(min, input), clamping_fitted_bound(max, input), py::None});
  }
  if (!py::is(min, py::None)) {
    return py::call(p_clamp_min, {input, clamping_fitted_bound(min, input), py::None});
  }
  if (!py::is(max, py::None)) {
    return py::call(p_clamp_max, {input, clamping_fitted_bound(max, input), py::None});
  }
  py::raise("clamp: at least one of 'min' and 'max' must not be None.");
}

static Value op_clamp(List a) { return clamping_clamp(a[0], a[1], a[2]); }

static Value op_clamp_Tensor(List a) { return clamping_clamp(a[0], a[1], a[2]); }

static Value clamping_clamp_v2(Value input, Value min, Value max) {
  if ((!py::is(min, py::None) && !py::is(max, py::None))) {
    return py::call(p_clamp, {input, clamping_fitted_bound(min, input), clamping_fitted_bound(max, input), py::InPlace});
  }
  if (!py::is(min, py::None)) {
    return py::call(p_clamp_min, {input, clamping_fitted_bound(min, input), py::InPlace});
  }
  if (!py::is(max, py::None)) {
    return py::call(p_clamp_max, {input, clamping_fitted_bound(max, input), py::InPlace});
  }
  py::raise("clamp: at least one of 'min' and 'max' must not be None.");
}

static Value op_clamp_(List a) { return clamping_clamp_v2(a[0], a[1], a[2]); }

static Value op_clamp__Tensor(List a) { return clamping_clamp_v2(a[0], a[1], a[2]); }

static Value op_clip(List a) { return clamping_clamp(a[0], a[1], a[2]); }

static Value op_clip_Tensor(List a) { return clamping_clamp(a[0], a[1], a[2]); }

static Value op_clip_(List a) { return clamping_clamp_v2(a[0], a[1], a[2]); }

static Value op_clip__Tensor(List a) { return clamping_clamp_v2(a[0], a[1], a[2]); }

static Value op_clamp_min(List a) { return py::call(p_clamp_min, {a[0], clamping_fitted_bound(a[1], a[0]), py::None}); }

static Value op_clamp_min_Tensor(List a) { return py::call(p_clamp_min, {a[0], clamping_fitted_bound(a[1], a[0]), py::None}); }

static Value op_clamp_min_(List a) { return py::call(p_clamp_min, {a[0], clamping_fitted_bound(a[1], a[0]), py::InPlace}); }

static Value op_clamp_min__Tensor(List a) { return py::call(p_clamp_min, {a[0], clamping_fitted_bound(a[1], a[0]), py::InPlace}); }

static Value op_clamp_max(List a) { return py::call(p_clamp_max, {a[0], clamping_fitted_bound(a[1], a[0]), py::None}); }

static Value op_clamp_max_Tensor(List a) { return py::call(p_clamp_max, {a[0], clamping_fitted_bound(a[1], a[0]), py::None}); }

static Value op_clamp_max_(List a) { return py::call(p_clamp_max, {a[0], clamping_fitted_bound(a[1], a[0]), py::InPlace}); }

static Value op_clamp_max__Tensor(List a) { return py::call(p_clamp_max, {a[0], clamping_fitted_bound(a[1], a[0]), py::InPlace}); }

static Value constant_table_v2() {
  static const Value table = py::lasting(py::pack({dtype_bfloat16, dtype_complex128, dtype_complex32, dtype_complex64, dtype_float16, dtype_float32, dtype_float64, dtype_float8_e4m3fn, dtype_float8_e4m3fnuz, dtype_float8_e5m2, dtype_float8_e5m2fnuz, dtype_float8_e8m0fnu}));
  return table;
}

static Value clamping_largest(Value dtype) { return (py::contains(constant_table_v2(), dtype) ? py::get_max(dtype) : Value(0.0)); }

static Value clamping_nan_to_num(Value input, Value nan, Value posinf, Value neginf) {
  Value largest, high, low;
  largest = clamping_largest(py::get_kind(input));
  high = (py::is(posinf, py::None) ? largest : py::float_(posinf));
  low = (py::is(neginf, py::None) ? (-largest) : py::float_(neginf));
  return py::call(p_nan_to_num, {input, (py::is(nan, py::None) ? Value(0.0) : py::float_(nan)), high, low, py::None});
}

static Value op_nan_to_num(List a) { return clamping_nan_to_num(a[0], (py::is(a[1], py::None) ? Value(0.0) : a[1]), a[2], a[3]); }

static Value clamping_nan_to_num_v2(Value input, Value nan, Value posinf, Value neginf) {
  Value largest, high, low;
  if (bool(!py::get_differentiable(py::get_kind(input)))) {
    return input;
  }
  largest = clamping_largest(py::get_kind(input));
  high = (py::is(posinf, py::None) ? largest : py::float_(posinf));
  low = (py::is(neginf, py::None) ? (-largest) : py::float_(neginf));
  return py::call(p_nan_to_num, {input, (py::is(nan, py::None) ? Value(0.0) : py::float_(nan)), high, low, py::InPlace});
}

static Value op_nan_to_num_(List a) { return clamping_nan_to_num_v2(a[0], (py::is(a[1], py::None) ? Value(0.0) : a[1]), a[2], a[3]); }

static Value comparison_maximum(Value input, Value other) {
  arguments_check_tensors("maximum", py::pack({input, other}));
  return py::call(p_maximum, {input, other, py::None});
}

static Value op_maximum(List a) { return comparison_maximum(a[0], a[1]); }

static Value comparison_minimum(Value input, Value other) {
  arguments_check_tensors("minimum", py::pack({input, other}));
  return py::call(p_minimum, {input, other, py::None});
}

static Value op_minimum(List a) { return comparison_minimum(a[0], a[1]); }

static Value layout_strides_in_order(Value shape, Value order) {
  Value next, strides, step, dim, held;
  next = (py::pack({0}) * py::len(shape));
  strides = next;
  step = 1;
  for (Value each : py::each(py::reversed(order))) {
    dim = each;
    py::put(strides, dim, step);
    step = (step * (held = py::at(shape, dim), held ? held : Value(1)));
  }
  return py::tuple(strides);
}

static Value formats_format_strides(Value op, Value shape, Value wanted) {
  if (py::is(wanted, 0)) {
    return layout_strides_in_order(shape, py::range({py::len(shape)}));
  }
  if (!py::is_a(wanted, kInt)) {
    py::raise(py::on_format({"{}: memory_format must be a torch.memory_format, but got {!r}.", op, wanted}));
  }
  if (py::is(wanted, 1)) {
    py::raise(py::on_format({"{}: there is no format to preserve here. Use torch.contiguous_format.", op}));
  }
  if ((py::len(shape) != py::at(py::dict(py::pack({py::pack({2, 4}), py::pack({3, 5})})), wanted))) {
    py::raise(py::on_format({"{}: {} needs a tensor of rank {}, but got shape {}.", op, wanted, py::at(py::dict(py::pack({py::pack({2, 4}), py::pack({3, 5})})), wanted), shape}));
  }
  return layout_strides_in_order(shape, py::chain({py::pack({0}), py::range({2, py::len(shape)}), py::pack({1})}));
}

static Value formats_strides_for_copy(Value op, Value tensor, Value wanted) {
  if ((py::is(wanted, py::None) || py::is(wanted, 1))) {
    return (py::get_contiguous(tensor) ? py::None : py::dense_strides(tensor));
  }
  return (py::is(wanted, 0) ? py::None : formats_format_strides(op, py::get_shape(tensor), wanted));
}

static Value conversion_cast(Value input, Value dtype) {
  Value kind;
  kind = py::get_kind(input);
  if (py::is(kind, dtype)) {
    return input;
  }
  return py::call(p_to_copy, {input, dtype, formats_strides_for_copy("to", input, py::None)});
}

static Value constant_table_v3() {
  static const Value table = py::lasting(py::pack({dtype_int16, dtype_int32, dtype_int64, dtype_int8, dtype_uint16, dtype_uint32, dtype_uint64, dtype_uint8}));
  return table;
}

static Value comparison_check_fits(Value number, Value beside) {
  if ((py::is_a(beside, kTensor) && py::contains(constant_table_v3(), py::get_kind(beside)))) {
    arguments_fitted_number("where", number, py::get_kind(beside));
  }
  return py::None;
}

static Value comparison_where(Value condition, Value input, Value other) {
  Value condition_1;
  condition_1 = condition;
  if ((py::is(input, py::None) && py::is(other, py::None))) {
    return py::call(p_nonzero_indices, {(py::get_ndim(condition) ? condition : py::at(condition, py::None))});
  }
  if (!py::is(py::get_kind(condition), dtype_bool)) {
    if (!py::is(py::get_dtype(condition), dtype_uint8)) {
      py::raise(py::on_format({"where: condition must be a boolean tensor, but has dtype {}.", py::get_dtype(condition)}));
    }
    condition_1 = conversion_cast(condition, dtype_bool);
  }
  if ((py::is_a(other, kInt) && !((Value(-128) <= other) && (other < 128)))) {
    comparison_check_fits(other, input);
  }
  if ((py::is_a(input, kInt) && !((Value(-128) <= input) && (input < 128)))) {
    comparison_check_fits(input, other);
  }
  return py::call(p_where, {condition_1, input, other, py::None});
}

static Value op_where_self(List a) { return comparison_where(a[0], a[1], a[2]); }

static Value op_where_ScalarOther(List a) { return comparison_where(a[0], a[1], a[2]); }

static Value op_where_ScalarSelf(List a) { return comparison_where(a[0], a[1], a[2]); }

static Value op_where_Scalar(List a) { return comparison_where(a[0], a[1], a[2]); }

static Value op_where(List a) { return comparison_where(a[0], py::None, py::None); }

static Value comparison_masked_fill(Value input, Value mask, Value value) {
  Value value_1;
  value_1 = value;
  if (!py::is(py::get_kind(mask), dtype_bool)) {
    py::raise(py::on_format({"masked_fill: the mask must be boolean, but has dtype {}. Use `mask.bool()`.", py::get_dtype(mask)}));
  }
  if (!py::is_a(value, kTensor)) {
    value_1 = arguments_fitted_number("masked_fill", value, py::get_kind(input));
  } else {
    if (py::get_ndim(value_1)) {
      py::raise(py::on_format({"masked_fill: value must be a number or a 0-d tensor, but has shape {}. Use `where`.", py::tuple(py::get_shape(value_1))}));
    } else {
      if (!py::is(py::get_kind(value_1), py::get_kind(input))) {
        value_1 = conversion_cast(value_1, py::get_kind(input));
      }
    }
  }
  return py::call(p_masked_fill, {mask, input, value_1, py::None});
}

static Value op_masked_fill_Scalar(List a) { return comparison_masked_fill(a[0], a[1], a[2]); }

static Value op_masked_fill_Tensor(List a) { return comparison_masked_fill(a[0], a[1], a[2]); }

static Value history_is_expanded(Value tensor) {
  Value size, step, whole, held;
  if (bool(py::get_contiguous(tensor))) {
    return false;
  }
  return py::any([&] { Value result = py::pack({}); for (Value each : py::each(py::zip({py::get_shape(tensor), py::on_stride({tensor})}))) { whole = py::unpacked(each, 2); size = py::at(whole, 0); step = py::at(whole, 1); py::on_append(result, (held = (size > 1), held ? Value(!step) : held)); } return result; }());
}

static Value outputs_unexpanded(Value op, Value target) { return py::at(target, [&] { Value result = py::pack({}); for (Value each : py::each(py::get_strides(target))) { py::on_append(result, py::slice({(each ? py::None : Value(1))})); } return result; }()); }

static Value reshaping_expand(Value self, Value sizes, Value size, Value implicit) {
  Value next, next_1, wanted, shape, added, old, new_1, whole;
  next = py::spread_ints({"expand", "size", sizes, size});
  next_1 = py::get_shape(self);
  wanted = next;
  shape = next_1;
  added = (py::len(wanted) - py::len(shape));
  if ((py::contains(wanted, -1) && (added >= 0))) {
    wanted = py::chain({py::at(wanted, py::slice({py::None, added, py::None})), [&] { Value result = py::pack({}); for (Value each : py::each(py::zip({shape, py::at(wanted, py::slice({added, py::None, py::None}))}))) { whole = py::unpacked(each, 2); old = py::at(whole, 0); new_1 = py::at(whole, 1); py::on_append(result, ((new_1 == -1) ? old : new_1)); } return result; }()});
  }
  if (!py::broadcasts_to(shape, wanted)) {
    py::raise(py::on_format({"expand: the expanded size {} must match the existing size {} from the last dimension on, except where that is 1.", wanted, shape}));
  }
  return py::call(p_expand, {self, py::check_sizes("expand", wanted)});
}

static Value sums_accumulated(Value op, Value input, Value dtype) {
  if (!py::is(dtype, py::None)) {
    return conversion_cast(input, dtype);
  }
  return (py::get_differentiable(py::get_kind(input)) ? input : conversion_cast(input, dtype_int64));
}

static Value tensor_is_contiguous(Value self, Value memory_format) {
  Value wanted, size, a, b, whole, held, held_1;
  if ((py::is(memory_format, 0) || py::is(memory_format, 1))) {
    return py::get_contiguous(self);
  }
  if ((py::on_get({py::dict(py::pack({py::pack({2, 4}), py::pack({3, 5})})), memory_format, py::get_ndim(self)}) != py::get_ndim(self))) {
    return false;
  }
  wanted = formats_format_strides("is_contiguous", py::get_shape(self), memory_format);
  return (held_1 = !py::get_numel(self), held_1 ? held_1 : py::all([&] { Value result = py::pack({}); for (Value each : py::each(py::zip({py::get_shape(self), py::on_stride({self}), wanted}))) { whole = py::unpacked(each, 3); size = py::at(whole, 0); a = py::at(whole, 1); b = py::at(whole, 2); py::on_append(result, (held = (size == 1), held ? held : (a == b))); } return result; }()));
}

static Value conversion_contiguous(Value self, Value memory_format) {
  if (py::is(memory_format, 0)) {
    return (py::get_contiguous(self) ? self : py::call(p_clone, {self, py::get_kind(self), py::None}));
  }
  if (tensor_is_contiguous(self, memory_format)) {
    return self;
  }
  return py::call(p_clone, {self, py::get_kind(self), formats_format_strides("contiguous", py::get_shape(self), memory_format)});
}

static Value reshaping_reshaped(Value input, Value shape) {
  Value copy;
  if ((py::get_contiguous(input) || py::can_view(input, shape))) {
    return py::call(p_view, {input, shape});
  }
  copy = py::call(p_view, {conversion_contiguous(input, 0), shape});
  py::set_base(copy, py::None);
  py::set_restriction(copy, 0);
  return copy;
}

static Value sums_sum_to_size(Value self, Value sizes, Value size) {
  Value wanted, shape, added, dims, total;
  wanted = py::spread_ints({"sum_to_size", "size", sizes, size});
  shape = py::get_shape(self);
  if (!py::broadcasts_to(wanted, shape)) {
    py::raise(py::on_format({"sum_to_size: the size {} is not expandable to the tensor's size {}.", wanted, shape}));
  }
  if (((wanted == shape) && shape)) {
    return self;
  }
  added = (py::len(shape) - py::len(wanted));
  dims = [&] { Value result = py::pack({}); for (Value each : py::each(py::range({py::len(shape)}))) { if (((each < added) || (py::at(wanted, (each - added)) != py::at(shape, each)))) py::on_append(result, each); } return result; }();
  total = py::call(p_sum, {sums_accumulated("sum_to_size", self, py::None), dims, !added});
  return ((py::get_shape(total) == wanted) ? total : reshaping_reshaped(total, wanted));
}

static Value comparison_masked_fill_v2(Value input, Value mask, Value value) {
  Value value_1, once;
  value_1 = value;
  if (!py::is(py::get_kind(mask), dtype_bool)) {
    py::raise(py::on_format({"masked_fill: the mask must be boolean, but has dtype {}. Use `mask.bool()`.", py::get_dtype(mask)}));
  }
  if (!py::is_a(value, kTensor)) {
    value_1 = arguments_fitted_number("masked_fill", value, py::get_kind(input));
  } else {
    if (py::get_ndim(value_1)) {
      py::raise(py::on_format({"masked_fill: value must be a number or a 0-d tensor, but has shape {}. Use `where`.", py::tuple(py::get_shape(value_1))}));
    } else {
      if (!py::is(py::get_kind(value_1), py::get_kind(input))) {
        value_1 = conversion_cast(value_1, py::get_kind(input));
      }
    }
  }
  if (bool(history_is_expanded(input))) {
    once = outputs_unexpanded("masked_fill_", input);
    py::call(p_masked_fill, {(sums_sum_to_size(reshaping_expand(mask, py::pack({py::get_shape(input)}), py::None, false), py::pack({py::get_shape(once)}), py::None) != 0), once, value_1, py::InPlace});
    return input;
  }
  return py::call(p_masked_fill, {mask, input, value_1, py::InPlace});
}

static Value op_masked_fill__Scalar(List a) { return comparison_masked_fill_v2(a[0], a[1], a[2]); }

static Value op_masked_fill__Tensor(List a) { return comparison_masked_fill_v2(a[0], a[1], a[2]); }

static Value comparison_eq(Value input, Value other) {
  arguments_check_tensors("eq", py::pack({input}));
  return py::call(p_eq, {input, other, py::None});
}

static Value op_eq_Tensor(List a) { return comparison_eq(a[0], a[1]); }

static Value op_eq_Scalar(List a) { return comparison_eq(a[0], a[1]); }

static Value comparison_ne(Value input, Value other) {
  arguments_check_tensors("ne", py::pack({input}));
  return py::call(p_ne, {input, other, py::None});
}

static Value op_ne_Tensor(List a) { return comparison_ne(a[0], a[1]); }

static Value op_ne_Scalar(List a) { return comparison_ne(a[0], a[1]); }

static Value comparison_lt(Value input, Value other) {
  arguments_check_tensors("lt", py::pack({input}));
  return py::call(p_lt, {input, other, py::None});
}

static Value op_lt_Tensor(List a) { return comparison_lt(a[0], a[1]); }

static Value op_lt_Scalar(List a) { return comparison_lt(a[0], a[1]); }

static Value comparison_le(Value input, Value other) {
  arguments_check_tensors("le", py::pack({input}));
  return py::call(p_le, {input, other, py::None});
}

static Value op_le_Tensor(List a) { return comparison_le(a[0], a[1]); }

static Value op_le_Scalar(List a) { return comparison_le(a[0], a[1]); }

static Value comparison_gt(Value input, Value other) {
  arguments_check_tensors("gt", py::pack({input}));
  return py::call(p_gt, {input, other, py::None});
}

static Value op_gt_Tensor(List a) { return comparison_gt(a[0], a[1]); }

static Value op_gt_Scalar(List a) { return comparison_gt(a[0], a[1]); }

static Value comparison_ge(Value input, Value other) {
  arguments_check_tensors("ge", py::pack({input}));
  return py::call(p_ge, {input, other, py::None});
}

static Value op_ge_Tensor(List a) { return comparison_ge(a[0], a[1]); }

static Value op_ge_Scalar(List a) { return comparison_ge(a[0], a[1]); }

static Value sums_test(Value input, Value dim, Value keepdim) {
  Value dims, result;
  dims = ((py::is_a(dim, kTuple) && !dim) ? py::pack({}) : py::reduced_dims("all", dim, py::get_ndim(input)));
  result = py::call(p_all, {input, dims, py::bool_(keepdim)});
  return (py::is(py::get_kind(input), dtype_uint8) ? conversion_cast(result, dtype_uint8) : result);
}

static Value sums_all(Value input, Value dim, Value keepdim) { return sums_test(input, dim, keepdim); }

static Value op_equal(List a) {
  Value held;
  return (held = (py::get_shape(a[0]) == py::get_shape(a[1])), held ? py::on_item(sums_all(py::call(p_eq, {a[0], a[1]}), py::None, false)) : held);
}

static Value predicates_isclose(Value input, Value other, Value rtol, Value atol, Value equal_nan) {
  arguments_check_same_dtype("isclose", input, py::pack({other}));
  if (!((rtol >= 0) && (atol >= 0))) {
    py::raise(py::on_format({"isclose: rtol and atol must be greater than or equal to zero, but got {} and {}.", rtol, atol}));
  }
  return py::call(p_isclose, {input, other, py::float_(rtol), py::float_(atol), py::bool_(equal_nan)});
}

static Value op_allclose(List a) { return py::bool_(sums_all(predicates_isclose(a[0], a[1], a[2], a[3], a[4]), py::None, false)); }

static Value op_isclose(List a) { return predicates_isclose(a[0], a[1], a[2], a[3], a[4]); }

static Value op_isnan(List a) { return py::call(p_isnan, {a[0]}); }

static Value op_isinf(List a) { return py::call(p_isinf, {a[0]}); }

static Value op_isfinite(List a) { return py::call(p_isfinite, {a[0]}); }

static Value op_isneginf(List a) { return py::call(p_isneginf, {a[0], py::None}); }

static Value bitwise_logic(Value input, Value other) {
  arguments_check_tensors("logical_and", py::pack({input, other}));
  return py::call(p_logical_and, {input, other, py::None});
}

static Value op_logical_and(List a) { return bitwise_logic(a[0], a[1]); }

static Value bitwise_logic_v2(Value input, Value other) {
  arguments_check_tensors("logical_or", py::pack({input, other}));
  return py::call(p_logical_or, {input, other, py::None});
}

static Value op_logical_or(List a) { return bitwise_logic_v2(a[0], a[1]); }

static Value bitwise_logic_v3(Value input, Value other) {
  arguments_check_tensors("logical_xor", py::pack({input, other}));
  return py::call(p_logical_xor, {input, other, py::None});
}

static Value op_logical_xor(List a) { return bitwise_logic_v3(a[0], a[1]); }

static Value op_logical_not(List a) { return py::call(p_logical_not, {a[0], py::None}); }

static Value bitwise_bitwise_and(Value input, Value other) {
  arguments_check_either_tensor("bitwise_and", input, other);
  return py::call(p_bitwise_and, {input, other, py::None});
}

static Value op_bitwise_and_Tensor(List a) { return bitwise_bitwise_and(a[0], a[1]); }

static Value op_bitwise_and_Scalar(List a) { return bitwise_bitwise_and(a[0], a[1]); }

static Value op_bitwise_and_Scalar_Tensor(List a) { return bitwise_bitwise_and(a[0], a[1]); }

static Value bitwise_bitwise_and_v2(Value input, Value other) {
  arguments_check_either_tensor("bitwise_and", input, other);
  return py::call(p_bitwise_and, {input, other, py::InPlace});
}

static Value op_bitwise_and__Tensor(List a) { return bitwise_bitwise_and_v2(a[0], a[1]); }

static Value op_bitwise_and__Scalar(List a) { return bitwise_bitwise_and_v2(a[0], a[1]); }

static Value bitwise_bitwise_or(Value input, Value other) {
  arguments_check_either_tensor("bitwise_or", input, other);
  return py::call(p_bitwise_or, {input, other, py::None});
}

static Value op_bitwise_or_Tensor(List a) { return bitwise_bitwise_or(a[0], a[1]); }

static Value op_bitwise_or_Scalar(List a) { return bitwise_bitwise_or(a[0], a[1]); }

static Value op_bitwise_or_Scalar_Tensor(List a) { return bitwise_bitwise_or(a[0], a[1]); }

static Value bitwise_bitwise_or_v2(Value input, Value other) {
  arguments_check_either_tensor("bitwise_or", input, other);
  return py::call(p_bitwise_or, {input, other, py::InPlace});
}

static Value op_bitwise_or__Tensor(List a) { return bitwise_bitwise_or_v2(a[0], a[1]); }

static Value op_bitwise_or__Scalar(List a) { return bitwise_bitwise_or_v2(a[0], a[1]); }

static Value bitwise_bitwise_xor(Value input, Value other) {
  arguments_check_either_tensor("bitwise_xor", input, other);
  return py::call(p_bitwise_xor, {input, other, py::None});
}

static Value op_bitwise_xor_Tensor(List a) { return bitwise_bitwise_xor(a[0], a[1]); }

static Value op_bitwise_xor_Scalar(List a) { return bitwise_bitwise_xor(a[0], a[1]); }

static Value op_bitwise_xor_Scalar_Tensor(List a) { return bitwise_bitwise_xor(a[0], a[1]); }

static Value op_bitwise_not(List a) { return py::call(p_bitwise_not, {a[0], py::None}); }

static Value creation_requested_kind(Value op, Value dtype, Value like, Value usual) {
  Value next, usual_1, home, dtype_1;
  usual_1 = usual;
  dtype_1 = dtype;
  if (!py::is(like, py::None)) {
    next = py::get_kind(like);
    usual_1 = next;
    home = "cpu";
  } else {
    home = "cpu";
  }
  dtype_1 = (py::is(dtype, py::None) ? (usual_1 ? usual_1 : py::default_dtype()) : dtype);
  return dtype_1;
}

static Value creation_filled(Value kind, Value shape, Value value, Value strides, Value like) { return py::call(p_full, {py::None, kind, shape, strides, value}); }

static Value creation_deliver(Value op, Value result) { return result; }

static Value creation_empty(Value sizes, Value size, Value dtype, Value memory_format) {
  Value shape, strides, result;
  shape = py::check_sizes("empty", py::spread_ints({"empty", "size", sizes, size}));
  strides = (py::is(memory_format, py::None) ? py::None : formats_format_strides("empty", shape, memory_format));
  result = creation_filled(creation_requested_kind("empty", dtype, py::None, py::None), shape, py::None, strides, py::None);
  return creation_deliver("empty", result);
}

static Value op_empty_memory_format(List a) { return creation_empty(py::pack({a[0]}), py::None, a[1], a[5]); }

static Value creation_zeros(Value sizes, Value size, Value dtype) {
  Value shape, result;
  shape = py::check_sizes("zeros", py::spread_ints({"zeros", "size", sizes, size}));
  result = creation_filled(creation_requested_kind("zeros", dtype, py::None, py::None), shape, 0, py::None, py::None);
  return creation_deliver("zeros", result);
}

static Value op_zeros(List a) { return creation_zeros(py::pack({a[0]}), py::None, a[1]); }

static Value creation_ones(Value sizes, Value size, Value dtype) {
  Value result;
  result = creation_filled(creation_requested_kind("ones", dtype, py::None, py::None), py::check_sizes("ones", py::spread_ints({"ones", "size", sizes, size})), 1, py::None, py::None);
  return creation_deliver("ones", result);
}

static Value op_ones(List a) { return creation_ones(py::pack({a[0]}), py::None, a[1]); }

static Value creation_full(Value size, Value fill_value, Value dtype) {
  Value value, inferred, kind, result;
  value = (py::is_a(fill_value, kTensor) ? py::on_item(fill_value) : fill_value);
  inferred = promotion_dtype_of_number(value);
  inferred = (py::is(inferred, dtype_complex32) ? Value(dtype_complex64) : inferred);
  kind = creation_requested_kind("full", dtype, py::None, inferred);
  result = creation_filled(kind, py::check_sizes("full", py::spread_ints({"full", "size", py::pack({}), size})), arguments_fitted_number("full", value, kind), py::None, py::None);
  return creation_deliver("full", result);
}

static Value op_full(List a) { return creation_full(a[0], a[1], a[2]); }

static Value creation_scalar_tensor(Value s, Value dtype) {
  Value kind;
  kind = creation_requested_kind("scalar_tensor", dtype, py::None, py::None);
  return creation_deliver("scalar_tensor", creation_filled(kind, py::pack({}), arguments_fitted_number("scalar_tensor", s, kind), py::None, py::None));
}

static Value op_scalar_tensor(List a) { return creation_scalar_tensor(a[0], a[1]); }

static Value creation_filled_like(Value op, Value input, Value value, Value kind, Value memory_format) {
  Value strides;
  strides = formats_strides_for_copy(op, input, memory_format);
  return creation_deliver(op, creation_filled(kind, py::get_shape(input), value, strides, input));
}

static Value creation_empty_like(Value input, Value dtype, Value memory_format) {
  Value kind;
  kind = creation_requested_kind("empty_like", dtype, input, py::None);
  return creation_filled_like("empty_like", input, py::None, kind, memory_format);
}

static Value op_empty_like(List a) { return creation_empty_like(a[0], a[1], a[5]); }

static Value creation_zeros_like(Value input, Value dtype, Value memory_format) {
  Value kind;
  kind = creation_requested_kind("zeros_like", dtype, input, py::None);
  return creation_filled_like("zeros_like", input, 0, kind, memory_format);
}

static Value op_zeros_like(List a) { return creation_zeros_like(a[0], a[1], a[5]); }

static Value creation_ones_like(Value input, Value dtype, Value memory_format) {
  Value kind;
  kind = creation_requested_kind("ones_like", dtype, input, py::None);
  return creation_filled_like("ones_like", input, 1, kind, memory_format);
}

static Value op_ones_like(List a) { return creation_ones_like(a[0], a[1], a[5]); }

static Value creation_full_like(Value input, Value fill_value, Value dtype, Value memory_format) {
  Value kind, value;
  kind = creation_requested_kind("full_like", dtype, input, py::None);
  value = arguments_fitted_number("full_like", fill_value, kind);
  return creation_filled_like("full_like", input, value, kind, memory_format);
}

static Value op_full_like(List a) { return creation_full_like(a[0], a[1], a[2], a[6]); }

static Value creation_new_empty(Value self, Value sizes, Value size, Value dtype) {
  Value kind;
  kind = creation_requested_kind("new_empty", dtype, self, py::None);
  return creation_deliver("new_empty", creation_filled(kind, py::check_sizes("new_empty", py::spread_ints({"new_empty", "size", sizes, size})), py::None, py::None, self));
}

static Value op_new_empty(List a) { return creation_new_empty(a[0], py::pack({}), a[1], a[2]); }

static Value creation_new_zeros(Value self, Value sizes, Value size, Value dtype) {
  Value kind;
  kind = creation_requested_kind("new_zeros", dtype, self, py::None);
  return creation_deliver("new_zeros", creation_filled(kind, py::check_sizes("new_zeros", py::spread_ints({"new_zeros", "size", sizes, size})), 0, py::None, self));
}

static Value op_new_zeros(List a) { return creation_new_zeros(a[0], py::pack({}), a[1], a[2]); }

static Value creation_new_ones(Value self, Value sizes, Value size, Value dtype) {
  Value kind;
  kind = creation_requested_kind("new_ones", dtype, self, py::None);
  return creation_deliver("new_ones", creation_filled(kind, py::check_sizes("new_ones", py::spread_ints({"new_ones", "size", sizes, size})), 1, py::None, self));
}

static Value op_new_ones(List a) { return creation_new_ones(a[0], py::pack({}), a[1], a[2]); }

static Value creation_new_full(Value self, Value size, Value fill_value, Value dtype) {
  Value kind, value;
  kind = creation_requested_kind("new_full", dtype, self, py::None);
  value = arguments_fitted_number("new_full", fill_value, kind);
  return creation_deliver("new_full", creation_filled(kind, py::check_sizes("new_full", py::spread_ints({"new_full", "size", py::pack({}), size})), value, py::None, self));
}

static Value op_new_full(List a) { return creation_new_full(a[0], a[1], a[2], a[3]); }

static Value creation_deliver_range(Value op, Value result) { return creation_deliver(op, result); }

static Value ranges_number(Value op, Value value) {
  Value error;
  if ((py::is_a(value, kInt) || py::is_a(value, kFloat))) {
    return value;
  }
  if (py::is_a(value, kTensor)) {
    if (py::get_ndim(value)) {
      error = ((op == "arange") ? py::None : py::None);
      py::raise(py::on_format({"{}: expected a number or a 0-dimensional tensor, but got shape {}.", op, py::tuple(py::get_shape(value))}));
    }
    return py::on_item(value);
  }
  return value;
}

static Value arguments_check_dtype(Value op, Value dtype, Value accepted) {
  Value example;
  if (!py::contains(accepted, dtype)) {
    example = py::next({[&] { Value result = py::pack({}); for (Value each : py::each(py::pack({dtype_float32, dtype_int64}))) { if (py::contains(accepted, each)) py::on_append(result, each); } return result; }(), py::next({py::tuple(accepted)})});
    py::raise(py::on_format({"{}: not implemented for {}. Convert the input, as with `.to({})`.", op, dtype, example}));
  }
  return py::None;
}

static Value constant_table_v4() {
  static const Value table = py::lasting(py::pack({dtype_bfloat16, dtype_float16, dtype_float32, dtype_float64, dtype_float8_e4m3fn, dtype_float8_e4m3fnuz, dtype_float8_e5m2, dtype_float8_e5m2fnuz, dtype_float8_e8m0fnu, dtype_int16, dtype_int32, dtype_int64, dtype_int8, dtype_uint16, dtype_uint32, dtype_uint64, dtype_uint8}));
  return table;
}

static Value ranges_check_steps(Value op, Value first, Value last, Value stride) {
  if ((!stride || !py::isfinite(first) || !py::isfinite(last) || !(((last - first) * stride) >= 0))) {
    py::raise(py::on_format({"{}: cannot step from {} to {} by {}. The bounds must be finite, and the step nonzero with the sign of their difference.", op, first, last, stride}));
  }
  return py::None;
}

static Value ranges_arange(Value start, Value end, Value step, Value dtype) {
  Value next, start_1, end_1, held, held_1, kind, next_1, next_2, next_3, first, last, stride, whole, count, held_2, next_4, next_5;
  start_1 = start;
  end_1 = end;
  if ((py::is(start, py::None) || py::is(end, py::None))) {
    next = (py::is(end, py::None) ? start : end);
    start_1 = 0;
    end_1 = next;
  }
  if (((held = py::type_name(end_1), held_1 = py::type_name(step), py::is(py::type_name(start_1), held) && py::is(held, held_1) && py::is(held_1, "int")) && (step == 1) && ((Value(0) <= start_1) && (start_1 <= end_1) && (end_1 < int64_t(2147483648))))) {
    kind = creation_requested_kind("arange", dtype, py::None, dtype_int64);
    if (py::is(kind, dtype_int64)) {
      return creation_deliver_range("arange", py::call(p_arange, {kind, (end_1 - start_1), start_1, 1}));
    }
  }
  next_1 = ranges_number("arange", start_1);
  next_2 = ranges_number("arange", end_1);
  next_3 = ranges_number("arange", step);
  first = next_1;
  last = next_2;
  stride = next_3;
  whole = py::is_a(((first + last) + stride), kBool | kInt);
  kind = creation_requested_kind("arange", dtype, py::None, (whole ? Value(dtype_int64) : py::None));
  if (bool(py::is(kind, dtype_bool))) {
    arguments_check_dtype("arange", kind, constant_table_v4());
  }
  ranges_check_steps("arange", first, last, stride);
  count = (whole ? (-py::floordiv((first - last), stride)) : py::ceil(((last - first) / stride)));
  if (!py::get_differentiable(kind)) {
    if (py::is(kind, dtype_int64)) {
      if (!py::int_(stride)) {
        py::raise(py::on_format({"arange: the step {} becomes 0 in {}. Use a floating dtype.", stride, kind}));
      }
      count = (-py::floordiv((py::int_(first) - py::int_(last)), py::int_(stride)));
    }
    next_4 = py::int_(first);
    next_5 = (held_2 = py::int_(stride), held_2 ? held_2 : Value(0.0));
    first = next_4;
    stride = next_5;
  }
  py::check_sizes("arange", py::pack({count}));
  return creation_deliver_range("arange", py::call(p_arange, {kind, count, first, stride}));
}

static Value op_arange(List a) { return ranges_arange(a[0], py::None, 1, a[1]); }

static Value op_arange_start(List a) { return ranges_arange(a[0], a[1], 1, a[2]); }

static Value op_arange_start_step(List a) { return ranges_arange(a[0], a[1], a[2], a[3]); }

static Value ranges_spaced(Value op, Value start, Value end, Value steps, Value base, Value dtype) {
  Value next, next_1, next_2, first, last, count, is_complex, kind, next_3, next_4;
  next = ranges_number(op, start);
  next_1 = ranges_number(op, end);
  next_2 = py::as_int(op, "steps", steps);
  first = next;
  last = next_1;
  count = next_2;
  if ((count < 0)) {
    py::raise(py::on_format({"{}: the number of steps must be non-negative, but is {}.", op, count}));
  }
  is_complex = py::contains(py::pack({py::type_name(first), py::type_name(last)}), "complex");
  kind = creation_requested_kind(op, dtype, py::None, (is_complex ? py::absent("ranges") : py::None));
  if (bool(is_complex)) {
    py::raise(py::on_format({"{}: the ends {} and {} are complex, but dtype is {}. Leave it out.", op, first, last, kind}));
  }
  if ((!py::get_differentiable(kind) && (py::is(base, py::None) || (count > 1)))) {
    next_3 = py::int_(first);
    next_4 = py::int_(last);
    first = next_3;
    last = next_4;
  }
  return py::call(p_linspace, {kind, py::at(py::check_sizes(op, py::pack({count})), 0), first, last, base});
}

static Value ranges_linspace(Value start, Value end, Value steps, Value dtype) {
  Value result;
  result = ranges_spaced("linspace", start, end, steps, py::None, dtype);
  return creation_deliver_range("linspace", result);
}

static Value op_linspace_Tensor_Tensor(List a) { return ranges_linspace(a[0], a[1], a[2], a[3]); }

static Value op_linspace_Tensor_Scalar(List a) { return ranges_linspace(a[0], a[1], a[2], a[3]); }

static Value op_linspace_Scalar_Tensor(List a) { return ranges_linspace(a[0], a[1], a[2], a[3]); }

static Value op_linspace(List a) { return ranges_linspace(a[0], a[1], a[2], a[3]); }

static Value ranges_logspace(Value start, Value end, Value steps, Value base, Value dtype) {
  Value result;
  result = ranges_spaced("logspace", start, end, steps, py::float_(base), dtype);
  return creation_deliver_range("logspace", result);
}

static Value op_logspace_Tensor_Tensor(List a) { return ranges_logspace(a[0], a[1], a[2], a[3], a[4]); }

static Value op_logspace_Tensor_Scalar(List a) { return ranges_logspace(a[0], a[1], a[2], a[3], a[4]); }

static Value op_logspace_Scalar_Tensor(List a) { return ranges_logspace(a[0], a[1], a[2], a[3], a[4]); }

static Value op_logspace(List a) { return ranges_logspace(a[0], a[1], a[2], a[3], a[4]); }

static Value writing_copy(Value self, Value other, Value non_blocking) {
  Value shape;
  if (!py::is_a(other, kTensor)) {
    return writing_fill(self, other);
  }
  shape = py::get_shape(self);
  if (((py::get_shape(other) != shape) && !py::broadcasts_to(py::get_shape(other), shape))) {
    py::raise(py::on_format({"copy_: a source of shape {} does not broadcast to the shape {} of the target. Each size must match, or be 1 in the source.", py::tuple(py::get_shape(other)), shape}));
  }
  py::call(p_copy_, {self, other});
  return self;
}

static Value writing_fill(Value input, Value value) {
  Value target, value_1;
  value_1 = value;
  target = (history_is_expanded(input) ? py::at(input, [&] { Value result = py::pack({}); for (Value each : py::each(py::on_stride({input}))) { py::on_append(result, py::slice({(each ? py::None : Value(1))})); } return result; }()) : input);
  if (py::is_a(value, kTensor)) {
    if (py::get_ndim(value)) {
      py::raise(py::on_format({"fill_: value must be a 0-dimensional tensor, but has shape {}.", py::tuple(py::get_shape(value))}));
    }
    writing_copy(target, value, false);
    return input;
  }
  value_1 = arguments_fitted_number("fill_", value, py::get_kind(input));
  py::call(p_fill_, {target, value_1});
  return input;
}

static Value ranges_eye(Value n, Value m, Value dtype) {
  Value shape, result;
  shape = py::check_sizes("eye", py::pack({py::as_int("eye", "n", n), py::as_int("eye", "m", (py::is(m, py::None) ? n : m))}));
  result = creation_filled(creation_requested_kind("eye", dtype, py::None, py::None), shape, 0, py::None, py::None);
  writing_fill(py::call(p_diagonal, {result, 0, 0, 1}), 1);
  return creation_deliver("eye", result);
}

static Value op_eye(List a) { return ranges_eye(a[0], py::None, a[1]); }

static Value op_eye_m(List a) { return ranges_eye(a[0], a[1], a[2]); }

static Value constant_table_v5() {
  static const Value table = py::lasting(py::pack({dtype_bfloat16, dtype_complex128, dtype_complex32, dtype_complex64, dtype_float16, dtype_float32, dtype_float64}));
  return table;
}

static Value fills_new(Value op, Value kind, Value shape, Value strides, Value parameters, Value parameters_1) {
  if (!py::contains(constant_table_v5(), kind)) {
    arguments_check_dtype(op, kind, constant_table_v5());
  }
  return py::call(p_uniform, {kind, shape, strides, py::None, parameters, parameters_1});
}

static Value factories_rand(Value sizes, Value size, Value dtype) {
  Value shape, kind, result;
  shape = py::check_sizes("rand", py::spread_ints({"rand", "size", sizes, size}));
  kind = creation_requested_kind("rand", dtype, py::None, py::None);
  result = fills_new("rand", kind, shape, py::None, 0.0, 1.0);
  return creation_deliver("rand", result);
}

static Value op_rand(List a) { return factories_rand(py::pack({a[0]}), py::None, a[1]); }

static Value fills_new_v2(Value op, Value kind, Value shape, Value strides, Value parameters, Value parameters_1, Value parameters_2) {
  if (!py::contains(constant_table_v5(), kind)) {
    arguments_check_dtype(op, kind, constant_table_v5());
  }
  return py::call(p_normal, {kind, shape, strides, py::None, parameters, parameters_1, parameters_2});
}

static Value factories_randn(Value sizes, Value size, Value dtype) {
  Value shape, kind, result;
  shape = py::check_sizes("randn", py::spread_ints({"randn", "size", sizes, size}));
  kind = creation_requested_kind("randn", dtype, py::None, py::None);
  result = fills_new_v2("randn", kind, shape, py::None, 0.0, 1.0, true);
  return creation_deliver("randn", result);
}

static Value op_randn(List a) { return factories_randn(py::pack({a[0]}), py::None, a[1]); }

static Value factories_bounds(Value op, Value low, Value high) {
  Value next, low_1, high_1;
  low_1 = low;
  high_1 = high;
  if ((py::is(low, py::None) || py::is(high, py::None))) {
    next = (py::is(high, py::None) ? low : high);
    low_1 = 0;
    high_1 = next;
  }
  return py::pack({py::as_int(op, "low", low_1), py::as_int(op, "high", high_1)});
}

static Value constant_table_v6() {
  static const Value table = py::lasting(py::pack({dtype_bfloat16, dtype_bool, dtype_float16, dtype_float32, dtype_float64, dtype_int16, dtype_int32, dtype_int64, dtype_int8, dtype_uint16, dtype_uint32, dtype_uint64, dtype_uint8}));
  return table;
}

static Value fills_gapless_limit(Value dtype) {
  if (py::get_is_floating_point(dtype)) {
    return py::round((Value(2) / py::get_eps(dtype)));
  }
  return (py::is(dtype, dtype_bool) ? Value(1) : py::min({py::get_max(dtype), int64_t(9223372036854775807)}));
}

static Value fills_safe_from_rounding(Value dtype, Value low, Value high) {
  Value whole, first, last, low_1, high_1;
  low_1 = low;
  high_1 = high;
  whole = py::unpacked(py::absent("fills"), 2);
  first = py::at(whole, 0);
  last = py::at(whole, 1);
  if ((py::int_(first) < low)) {
    low_1 = py::int_(py::absent("fills"));
  }
  if ((py::int_(last) >= high)) {
    high_1 = py::int_(py::absent("fills"));
  }
  return py::pack({low_1, high_1});
}

static Value fills_integer_parameters(Value op, Value dtype, Value low, Value high) {
  Value most, least, whole, low_1, high_1;
  low_1 = low;
  high_1 = high;
  if ((low >= high)) {
    py::raise(py::on_format({"{}: expects 'from' to be less than 'to', but got from={} >= to={}.", op, low, high}));
  }
  arguments_check_dtype(op, dtype, constant_table_v6());
  most = (py::get_is_floating_point(dtype) ? py::int_(py::get_max(dtype)) : fills_gapless_limit(dtype));
  least = (!py::get_is_signed(dtype) ? Value(0) : (py::get_is_floating_point(dtype) ? (-most) : ((-most) - 1)));
  if (((low < py::max({least, -9.223372036854776e+18})) || ((high - 1) > py::min({most, int64_t(9223372036854775807)})))) {
    py::raise(py::on_format({"{}: the range [{}, {}) is out of bounds for {}. Use a wider dtype.", op, low, high, dtype}));
  }
  if ((py::get_is_floating_point(dtype) && (py::max({(-low), (high - 1)}) > fills_gapless_limit(dtype)))) {
    whole = py::unpacked(fills_safe_from_rounding(dtype, low, high), 2);
    low_1 = py::at(whole, 0);
    high_1 = py::at(whole, 1);
    if ((low_1 >= high_1)) {
      py::raise(py::on_format({"{}: {} holds too few integers in this range. Use a wider dtype.", op, dtype}));
    }
  }
  return py::pack({(((high_1 - low_1) == 1.8446744073709552e+19) ? Value(0) : low_1), (high_1 - low_1), ((high_1 - low_1) >= 268435456)});
}

static Value fills_new_v3(Value op, Value kind, Value shape, Value strides, Value parameters) {
  if (!py::contains(constant_table_v6(), kind)) {
    arguments_check_dtype(op, kind, constant_table_v6());
  }
  return py::apply(p_integers, py::chain({py::pack({kind, shape, strides, py::None}), parameters}));
}

static Value factories_randint(Value low, Value high, Value size, Value dtype) {
  Value next, high_1, size_1, shape, kind, held, parameters, result;
  high_1 = high;
  size_1 = size;
  if ((py::is(size, py::None) && py::is_a(high, kTuple))) {
    next = high;
    high_1 = py::None;
    size_1 = next;
  }
  if (!py::is_a(size_1, kTuple)) {
    py::raise(py::on_format({"randint: size must be a tuple of ints, as in randint(10, (3,)), but got {!r}.", size_1}));
  }
  shape = py::check_sizes("randint", py::as_ints("randint", "size", size_1));
  kind = creation_requested_kind("randint", dtype, py::None, dtype_int64);
  parameters = (held = py::chain({factories_bounds("randint", low, high_1)}), fills_integer_parameters("randint", kind, py::at(held, 0), py::at(held, 1)));
  result = fills_new_v3("randint", kind, shape, py::None, py::chain({parameters}));
  return creation_deliver("randint", result);
}

static Value op_randint(List a) { return factories_randint(a[0], py::None, a[1], a[2]); }

static Value op_randint_low(List a) { return factories_randint(a[0], a[1], a[2], a[3]); }

static Value constant_table_v7() {
  static const Value table = py::lasting(py::pack({dtype_bfloat16, dtype_float16, dtype_float32, dtype_float64, dtype_int16, dtype_int32, dtype_int64, dtype_int8, dtype_uint16, dtype_uint32, dtype_uint64, dtype_uint8}));
  return table;
}

static Value fills_new_v4(Value op, Value kind, Value shape, Value strides) {
  if (!py::contains(constant_table_v7(), kind)) {
    arguments_check_dtype(op, kind, constant_table_v7());
  }
  return py::call(p_permutation, {kind, shape, strides, py::None});
}

static Value factories_randperm(Value n, Value dtype) {
  Value shape, kind;
  shape = py::check_sizes("randperm", py::pack({py::as_int("randperm", "n", n)}));
  kind = creation_requested_kind("randperm", dtype, py::None, dtype_int64);
  arguments_check_dtype("randperm", kind, constant_table_v7());
  if (((py::at(shape, 0) - 1) > fills_gapless_limit(kind))) {
    py::raise(py::on_format({"randperm: {} cannot hold every integer below {}. Use a wider dtype.", kind, n}));
  }
  return creation_deliver("randperm", fills_new_v4("randperm", kind, shape, py::None));
}

static Value op_randperm(List a) { return factories_randperm(a[0], a[1]); }

static Value factories_rand_like(Value input, Value dtype, Value memory_format) {
  Value kind, strides, result;
  kind = creation_requested_kind("rand_like", dtype, input, py::None);
  strides = formats_strides_for_copy("rand_like", input, memory_format);
  result = fills_new("rand_like", kind, py::get_shape(input), strides, 0.0, 1.0);
  return creation_deliver("rand_like", result);
}

static Value op_rand_like(List a) { return factories_rand_like(a[0], a[1], a[5]); }

static Value factories_randn_like(Value input, Value dtype, Value memory_format) {
  Value kind, shape, strides, held, in_blocks, result;
  kind = creation_requested_kind("randn_like", dtype, input, py::None);
  shape = py::get_shape(input);
  strides = formats_strides_for_copy("randn_like", input, memory_format);
  in_blocks = (held = py::is(strides, py::None), held ? held : (strides == layout_strides_in_order(shape, py::range({py::len(shape)}))));
  result = fills_new_v2("randn_like", kind, shape, strides, 0.0, 1.0, in_blocks);
  return creation_deliver("randn_like", result);
}

static Value op_randn_like(List a) { return factories_randn_like(a[0], a[1], a[5]); }

static Value factories_randint_like(Value input, Value low, Value high, Value dtype, Value memory_format) {
  Value kind, strides, held, parameters, result;
  kind = creation_requested_kind("randint_like", dtype, input, py::None);
  strides = formats_strides_for_copy("randint_like", input, memory_format);
  parameters = (held = py::chain({factories_bounds("randint_like", low, high)}), fills_integer_parameters("randint_like", kind, py::at(held, 0), py::at(held, 1)));
  result = fills_new_v3("randint_like", kind, py::get_shape(input), strides, py::chain({parameters}));
  return creation_deliver("randint_like", result);
}

static Value op_randint_like(List a) { return factories_randint_like(a[0], py::None, a[1], a[2], a[6]); }

static Value op_randint_like_Tensor(List a) { return factories_randint_like(a[0], py::None, a[1], a[2], a[6]); }

static Value op_randint_like_low_dtype(List a) { return factories_randint_like(a[0], a[1], a[2], a[3], a[7]); }

static Value creation_requested_kind_v2(Value op, Value dtype, Value like, Value usual) {
  Value next, usual_1, home, dtype_1;
  usual_1 = usual;
  dtype_1 = dtype;
  if (!py::is(like, py::None)) {
    if (bool(py::is(dtype, py::None))) {
      return py::get_kind(like);
    }
    next = py::get_kind(like);
    usual_1 = next;
    home = "cpu";
  } else {
    home = "cpu";
  }
  dtype_1 = (py::is(dtype, py::None) ? (usual_1 ? usual_1 : py::default_dtype()) : dtype);
  return dtype_1;
}

static Value fills_as_real(Value op, Value name, Value value) {
  Value number;
  if ((py::is_a(value, kFloat) || py::is_a(value, kInt))) {
    return py::float_(value);
  }
  number = ((py::is_a(value, kTensor) && !py::get_ndim(value)) ? py::on_item(value) : value);
  if (bool(py::is_a(number, kTensor))) {
    py::raise(py::on_format({"{}: {} must be a real number, but got {!r}.", op, name, value}));
  }
  return py::float_(number);
}

static Value fills_normal_parameters(Value op, Value mean, Value std) {
  Value deviation;
  deviation = fills_as_real(op, "std", std);
  if (!(deviation >= 0)) {
    py::raise(py::on_format({"{}: expects std >= 0.0, but got {}.", op, std}));
  }
  return py::pack({fills_as_real(op, "mean", mean), deviation});
}

static Value fills_new_v5(Value op, Value kind, Value shape, Value strides, Value parameters) {
  if (!py::contains(constant_table_v5(), kind)) {
    arguments_check_dtype(op, kind, constant_table_v5());
  }
  return py::apply(p_normal, py::chain({py::pack({kind, shape, strides, py::None}), parameters}));
}

static Value constant_table_v8() {
  static const Value table = py::lasting(py::pack({py::None, py::None, py::None}));
  return table;
}

static Value sampling_normal(Value mean, Value std, Value size, Value dtype) {
  Value shape, next, kind, strides, parameters, result, tensors, next_1, deviation, mean_1, next_2, std_1, next_3, noise;
  mean_1 = mean;
  std_1 = std;
  if (!py::is(size, py::None)) {
    shape = py::check_sizes("normal", py::as_ints("normal", "size", size));
    next = creation_requested_kind_v2("normal", dtype, py::None, py::None);
    kind = next;
    strides = py::None;
    parameters = fills_normal_parameters("normal", mean, std);
    result = fills_new_v5("normal", kind, shape, strides, py::chain({parameters, py::pack({py::is(strides, py::None)})}));
    return creation_deliver("normal", result);
  }
  tensors = [&] { Value result_1 = py::pack({}); for (Value each : py::each(py::pack({mean, std}))) { if (py::is_a(each, kTensor)) py::on_append(result_1, each); } return result_1; }();
  if ((!tensors || (py::pack({dtype, py::None, py::None}) != constant_table_v8()))) {
    py::raise("normal: give a tensor as mean or std, or else two numbers, a size and any factory keywords.");
  }
  if (py::is_a(std, kTensor)) {
    next_1 = (py::is_a(mean, kTensor) ? mean : fills_as_real("normal", "mean", mean));
    deviation = 1.0;
    mean_1 = next_1;
  } else {
    next_2 = py::at(fills_normal_parameters("normal", 0.0, std), 1);
    deviation = next_2;
    std_1 = 1.0;
  }
  shape = py::broadcast_shape(py::each(py::chain({py::pack({"normal"}), [&] { Value result_2 = py::pack({}); for (Value each_1 : py::each(tensors)) { py::on_append(result_2, py::get_shape(each_1)); } return result_2; }()})));
  next_3 = py::get_kind(py::at(tensors, 0));
  kind = next_3;
  strides = py::None;
  noise = fills_new_v2("normal", kind, shape, strides, 0.0, deviation, py::is(strides, py::None));
  return creation_deliver("normal", py::call(p_shift_and_scale, {noise, mean_1, std_1}));
}

static Value op_normal_Tensor_float(List a) { return sampling_normal(a[0], a[1], py::None, py::None); }

static Value op_normal_float_Tensor(List a) { return sampling_normal(a[0], a[1], py::None, py::None); }

static Value op_normal_Tensor_Tensor(List a) { return sampling_normal(a[0], a[1], py::None, py::None); }

static Value sampling_normal_v2(Value mean, Value std, Value size, Value dtype) {
  Value shape, next, kind, strides, parameters, result, tensors, next_1, deviation, mean_1, next_2, std_1, next_3, noise;
  mean_1 = mean;
  std_1 = std;
  if (!py::is(size, py::None)) {
    shape = py::check_sizes("normal", py::as_ints("normal", "size", size));
    next = creation_requested_kind("normal", dtype, py::None, py::None);
    kind = next;
    strides = py::None;
    parameters = fills_normal_parameters("normal", mean, std);
    result = fills_new_v5("normal", kind, shape, strides, py::chain({parameters, py::pack({py::is(strides, py::None)})}));
    return creation_deliver("normal", result);
  }
  tensors = [&] { Value result_1 = py::pack({}); for (Value each : py::each(py::pack({mean, std}))) { if (py::is_a(each, kTensor)) py::on_append(result_1, each); } return result_1; }();
  if ((!tensors || (py::pack({dtype, py::None, "cpu"}) != constant_table_v8()))) {
    py::raise("normal: give a tensor as mean or std, or else two numbers, a size and any factory keywords.");
  }
  if (py::is_a(std, kTensor)) {
    next_1 = (py::is_a(mean, kTensor) ? mean : fills_as_real("normal", "mean", mean));
    deviation = 1.0;
    mean_1 = next_1;
  } else {
    next_2 = py::at(fills_normal_parameters("normal", 0.0, std), 1);
    deviation = next_2;
    std_1 = 1.0;
  }
  shape = py::broadcast_shape(py::each(py::chain({py::pack({"normal"}), [&] { Value result_2 = py::pack({}); for (Value each_1 : py::each(tensors)) { py::on_append(result_2, py::get_shape(each_1)); } return result_2; }()})));
  next_3 = py::get_kind(py::at(tensors, 0));
  kind = next_3;
  strides = py::None;
  noise = fills_new_v2("normal", kind, shape, strides, 0.0, deviation, py::is(strides, py::None));
  return creation_deliver("normal", py::call(p_shift_and_scale, {noise, mean_1, std_1}));
}

static Value op_normal_float_float(List a) { return sampling_normal_v2(a[0], a[1], a[2], a[4]); }

static Value fills_like(Value op, Value model, Value parameters) { return fills_new_v5(op, py::get_kind(model), py::get_shape(model), formats_strides_for_copy(op, model, py::None), py::chain({parameters})); }

static Value fills_normal(Value self, Value mean, Value std) {
  Value in_blocks;
  in_blocks = py::get_contiguous(self);
  return writing_copy(self, fills_like("normal_", self, py::chain({py::chain({fills_normal_parameters("normal_", mean, std), py::pack({in_blocks})})})), false);
}

static Value op_normal_(List a) { return fills_normal(a[0], a[1], a[2]); }

static Value fills_lower_bound(Value op, Value by_position) {
  Value given;
  given = by_position;
  return given;
}

static Value fills_like_v2(Value op, Value model, Value parameters, Value parameters_1) { return fills_new(op, py::get_kind(model), py::get_shape(model), formats_strides_for_copy(op, model, py::None), parameters, parameters_1); }

static Value fills_uniform(Value self, Value low, Value to) {
  Value next, next_1, low_1, high, largest;
  low_1 = low;
  next = fills_as_real("uniform_", "from", fills_lower_bound("uniform_", low));
  next_1 = fills_as_real("uniform_", "to", to);
  low_1 = next;
  high = next_1;
  arguments_check_dtype("uniform_", py::get_kind(self), constant_table_v5());
  largest = py::get_max(py::get_kind(self));
  if (!((((-largest) <= low_1) && (low_1 <= high) && (high <= largest)) && ((high - low_1) <= largest))) {
    py::raise(py::on_format({"uniform_: cannot draw from [{}, {}). The bounds must be in order, and they and their distance must be finite in {}.", low_1, high, py::get_dtype(self)}));
  }
  return writing_copy(self, fills_like_v2("uniform_", self, low_1, high), false);
}

static Value op_uniform_(List a) { return fills_uniform(a[0], a[1], a[2]); }

static Value sampling_probability(Value op, Value p) {
  Value chance;
  chance = fills_as_real(op, "p", p);
  if (!((Value(0) <= chance) && (chance <= 1))) {
    py::raise(py::on_format({"{}: expects p to be in [0, 1], but got {}.", op, p}));
  }
  return chance;
}

static Value fills_new_v6(Value op, Value kind, Value shape, Value strides, Value parameters, Value parameters_1) {
  if (!py::contains(constant_table_v6(), kind)) {
    arguments_check_dtype(op, kind, constant_table_v6());
  }
  return py::call(p_mask, {kind, shape, strides, py::None, parameters, parameters_1});
}

static Value sampling_bernoulli(Value input, Value p) {
  if (py::is(p, py::None)) {
    return py::call(p_bernoulli, {input, py::None});
  }
  return fills_new_v6("bernoulli", py::get_kind(input), py::get_shape(input), py::None, sampling_probability("bernoulli", p), 1.0);
}

static Value op_bernoulli(List a) { return sampling_bernoulli(a[0], py::None); }

static Value op_bernoulli_p(List a) { return sampling_bernoulli(a[0], a[1]); }

static Value op_bernoulli_Tensor(List a) { return sampling_bernoulli(a[0], a[1]); }

static Value fills_like_v3(Value op, Value model, Value parameters, Value parameters_1) { return fills_new_v6(op, py::get_kind(model), py::get_shape(model), formats_strides_for_copy(op, model, py::None), parameters, parameters_1); }

static Value layout_lambda(Value dim, Value strides, Value shape) { return py::pack({(-py::at(strides, dim)), (-py::at(shape, dim))}); }

static Value layout_lambda_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a.subspan(2))}), layout_lambda(py::at(held, 0), a[0], a[1]));
}

static Value layout_memory_order(Value array) {
  Value strides, shape, stepped, ranked;
  strides = py::get_strides(array);
  shape = py::get_shape(array);
  stepped = [&] { Value result = py::pack({}); for (Value each : py::each(py::range({py::len(shape)}))) { if (py::at(strides, each)) py::on_append(result, each); } return result; }();
  ranked = py::tuple(py::sorted_with_key(stepped, py::function(layout_lambda_entry, {strides, shape})));
  return [&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(py::range({py::len(shape)}))) { py::on_append(result_1, (py::at(strides, each_1) ? py::next({ranked}) : each_1)); } return result_1; }();
}

static Value reshaping_permute(Value input, Value order, Value dims) {
  Value named, ndim;
  named = py::spread_ints({"permute", "dims", order, dims});
  ndim = py::get_ndim(input);
  if ((py::len(named) != ndim)) {
    py::raise(py::on_format({"permute: got {} dims, {}, for a tensor with {}. Name each once.", py::len(named), named, ndim}));
  }
  return py::call(p_permute, {input, py::normalize_dims("permute", named, ndim)});
}

static Value sampling_bernoulli_v2(Value self, Value p) {
  Value shape, order, draws;
  if (!py::is_a(p, kTensor)) {
    return writing_copy(self, fills_like_v3("bernoulli_", self, sampling_probability("bernoulli_", p), 1.0), false);
  }
  shape = py::get_shape(self);
  if (!py::broadcasts_to(py::get_shape(p), shape)) {
    py::raise(py::on_format({"bernoulli_: p of shape {} does not broadcast to the shape {}.", py::tuple(py::get_shape(p)), shape}));
  }
  order = layout_memory_order(self);
  draws = py::call(p_bernoulli, {reshaping_permute(reshaping_expand(p, py::pack({shape}), py::None, false), py::pack({order}), py::None), py::None});
  return writing_copy(self, reshaping_permute(draws, py::pack({[&] { Value result = py::pack({}); for (Value each : py::each(py::range({py::len(order)}))) { py::on_append(result, py::on_index(order, each)); } return result; }()}), py::None), false);
}

static Value op_bernoulli__Tensor(List a) { return sampling_bernoulli_v2(a[0], a[1]); }

static Value op_bernoulli__float(List a) { return sampling_bernoulli_v2(a[0], a[1]); }

static Value fills_positive(Value op, Value name, Value value) {
  Value number;
  number = fills_as_real(op, name, value);
  if (!(number > 0)) {
    py::raise(py::on_format({"{}: expects {} > 0.0, but got {}.", op, name, value}));
  }
  return number;
}

static Value constant_table_v9() {
  static const Value table = py::lasting(py::pack({dtype_bfloat16, dtype_float16, dtype_float32, dtype_float64}));
  return table;
}

static Value fills_new_v7(Value op, Value kind, Value shape, Value strides, Value parameters) {
  if (!py::contains(constant_table_v9(), kind)) {
    arguments_check_dtype(op, kind, constant_table_v9());
  }
  return py::call(p_exponential, {kind, shape, strides, py::None, parameters});
}

static Value fills_like_v4(Value op, Value model, Value parameters) { return fills_new_v7(op, py::get_kind(model), py::get_shape(model), formats_strides_for_copy(op, model, py::None), parameters); }

static Value fills_exponential(Value self, Value lambd) { return writing_copy(self, fills_like_v4("exponential_", self, fills_positive("exponential_", "lambd", lambd)), false); }

static Value op_exponential_(List a) { return fills_exponential(a[0], a[1]); }

static Value fills_like_v5(Value op, Value model, Value parameters) { return fills_new_v3(op, py::get_kind(model), py::get_shape(model), formats_strides_for_copy(op, model, py::None), py::chain({parameters})); }

static Value fills_random(Value self, Value bounds, Value bounds_1) {
  Value dtype, low, high;
  dtype = py::get_dtype(self);
  arguments_check_dtype("random_", dtype, constant_table_v6());
  low = py::as_int("random_", "from", bounds);
  high = ((py::pack({bounds_1}) == py::pack({py::None})) ? (fills_gapless_limit(dtype) + 1) : py::as_int("random_", "to", bounds_1));
  return writing_copy(self, fills_like_v5("random_", self, py::chain({py::chain({fills_integer_parameters("random_", dtype, low, high)})})), false);
}

static Value op_random__from(List a) { return fills_random(a[0], a[1], a[2]); }

static Value fills_random_v2(Value self, Value bounds) {
  Value dtype, high;
  dtype = py::get_dtype(self);
  arguments_check_dtype("random_", dtype, constant_table_v6());
  high = py::as_int("random_", "to", bounds);
  return writing_copy(self, fills_like_v5("random_", self, py::chain({py::chain({fills_integer_parameters("random_", dtype, 0, high)})})), false);
}

static Value op_random__to(List a) { return fills_random_v2(a[0], a[1]); }

static Value fills_new_v8(Value op, Value kind, Value shape, Value strides, Value parameters, Value parameters_1, Value parameters_2) {
  if (!py::contains(constant_table_v6(), kind)) {
    arguments_check_dtype(op, kind, constant_table_v6());
  }
  return py::call(p_integers, {kind, shape, strides, py::None, parameters, parameters_1, parameters_2});
}

static Value fills_like_v6(Value op, Value model, Value parameters, Value parameters_1, Value parameters_2) { return fills_new_v8(op, py::get_kind(model), py::get_shape(model), formats_strides_for_copy(op, model, py::None), parameters, parameters_1, parameters_2); }

static Value fills_random_v3(Value self) {
  Value dtype;
  dtype = py::get_dtype(self);
  arguments_check_dtype("random_", dtype, constant_table_v6());
  return writing_copy(self, fills_like_v6("random_", self, 0, (fills_gapless_limit(dtype) + 1), (py::get_itemsize(dtype) == 8)), false);
}

static Value op_random_(List a) { return fills_random_v3(a[0]); }

static Value sampling_multinomial(Value input, Value num_samples, Value replacement) {
  Value shape, count, indices;
  shape = py::get_shape(input);
  count = py::as_int("multinomial", "num_samples", num_samples);
  if ((!py::contains(py::pack({1, 2}), py::len(shape)) || !py::at(shape, -1))) {
    py::raise(py::on_format({"multinomial: needs a vector or matrix with at least one category, but got shape {}.", shape}));
  }
  if (((count < 1) || ((count > py::at(shape, -1)) && !replacement))) {
    py::raise(py::on_format({"multinomial: cannot draw {} samples from {} categories. Draw at least one, and pass replacement=True for more than there are categories.", count, py::at(shape, -1)}));
  }
  if ((count > py::at(shape, -1))) {
    py::check_sizes("multinomial", py::chain({py::at(shape, py::slice({py::None, -1, py::None})), py::pack({count})}));
  }
  indices = py::call(p_multinomial, {input, count, py::bool_(replacement), py::None});
  return creation_deliver("multinomial", indices);
}

static Value op_multinomial(List a) { return sampling_multinomial(a[0], a[1], a[2]); }

static Value op_fill__Scalar(List a) { return writing_fill(a[0], a[1]); }

static Value op_fill__Tensor(List a) { return writing_fill(a[0], a[1]); }

static Value op_zero_(List a) { return writing_fill(a[0], 0); }

static Value op_copy_(List a) { return writing_copy(a[0], a[1], a[2]); }

static Value op_clone(List a) { return py::call(p_clone, {a[0], py::get_kind(a[0]), formats_strides_for_copy("clone", a[0], a[1])}); }

static Value op_contiguous(List a) { return conversion_contiguous(a[0], a[1]); }

static Value op_detach(List a) { return py::alias_of(a[0]); }

static Value conversion_destination(Value device, Value dtype, Value non_blocking, Value copy) { return py::pack({(py::is(device, py::None) ? py::None : Value("cpu")), (dtype ? dtype : dtype), non_blocking, copy}); }

static Value conversion_parse_destination(Value args_1) {
  Value first, args_2, held;
  args_2 = py::pack({args_1});
  first = args_1;
  if (py::is_a(first, kTensor)) {
    args_2 = py::pack({"cpu", py::get_dtype(first)});
  } else {
    if (py::is_a(first, kKind)) {
      args_2 = py::chain({py::pack({py::None}), args_2});
    } else {
      if (((py::len(args_2) > 1) && py::is_a(py::at(args_2, 1), kBool))) {
        args_2 = py::chain({py::pack({first, py::None}), py::at(args_2, py::slice({1, py::None, py::None}))});
      }
    }
  }
  return (held = py::chain({args_2}), conversion_destination(py::at_or(held, 0, py::None), py::at_or(held, 1, py::None), py::at_or(held, 2, false), py::at_or(held, 3, false)));
}

static Value conversion_has_format(Value input, Value wanted) {
  if ((py::is(wanted, py::None) || py::is(wanted, 1))) {
    return true;
  }
  if (py::is_channels_last(input)) {
    return (py::on_get({py::dict(py::pack({py::pack({2, 4}), py::pack({3, 5})})), wanted}) == py::get_ndim(input));
  }
  return py::is(wanted, 0);
}

static Value conversion_to(Value self, Value args_1, Value memory_format) {
  Value whole, device, dtype, non_blocking, copy, old, kind, strides;
  if (bool(py::is(memory_format, py::None))) {
    if ((py::is(args_1, "cpu") || bool(py::is_a(args_1, kText)))) {
      return self;
    }
    if (bool(py::is_a(args_1, kKind))) {
      return conversion_cast(self, args_1);
    }
  }
  whole = py::unpacked(conversion_parse_destination(args_1), 4);
  device = py::at(whole, 0);
  dtype = py::at(whole, 1);
  non_blocking = py::at(whole, 2);
  copy = py::at(whole, 3);
  old = py::get_kind(self);
  kind = (dtype ? dtype : py::get_dtype(old));
  if ((py::is(kind, old) && !copy && conversion_has_format(self, memory_format))) {
    return self;
  }
  strides = formats_strides_for_copy("to", self, memory_format);
  return py::call(p_to_copy, {self, kind, strides});
}

static Value op_type_as(List a) { return (py::is(py::get_kind(a[0]), py::get_kind(a[1])) ? a[0] : conversion_to(a[0], a[1], py::None)); }

static Value reshaping_reinterpreted(Value input, Value dtype) {
  Value old, new_1, spans;
  old = py::get_itemsize(input);
  new_1 = py::get_itemsize(dtype);
  if ((old != new_1)) {
    spans = py::chain({py::at(py::get_shape(input), py::slice({-1, py::None, py::None})), py::at(py::on_stride({input}), py::slice({py::None, -1, py::None})), py::pack({py::floordiv(py::get_offset(input), py::get_itemsize(py::get_kind(input)))})});
    if ((!py::get_ndim(input) || (py::on_stride({input, -1}) != 1) || py::any([&] { Value result = py::pack({}); for (Value each : py::each(spans)) { py::on_append(result, ((each * old) % new_1)); } return result; }()))) {
      py::raise(py::on_format({"view: {} of shape {} and stride {} cannot be read as {}. The last dimension must be contiguous, and all rows hold a whole number of the new elements.", py::get_dtype(input), py::tuple(py::get_shape(input)), py::on_stride({input}), dtype}));
    }
  }
  return py::call(p_view_dtype, {input, dtype});
}

static Value reshaping_resolved(Value op, Value shape, Value count) {
  Value known, place;
  known = py::prod(shape);
  if (((known == count) && (!shape || (py::min({shape}) >= 0)))) {
    return ((count && (py::len(shape) <= 64)) ? shape : py::check_sizes(op, shape));
  }
  if (((known < 0) && (py::min({shape}) == -1) && (py::on_count(shape, -1) == 1) && ((count % known) == 0))) {
    place = py::on_index(shape, -1);
    return py::check_sizes(op, py::chain({py::at(shape, py::slice({py::None, place, py::None})), py::pack({py::floordiv(count, (-known))}), py::at(shape, py::slice({(place + 1), py::None, py::None}))}));
  }
  py::raise(py::on_format({"{}: shape '{}' is invalid for input of size {}. The sizes must multiply to that; one of them may be -1, if the others decide it.", op, py::tuple(shape), count}));
}

static Value reshaping_view(Value self, Value sizes, Value size, Value dtype) {
  Value found, shape;
  if ((!py::is(dtype, py::None) || ((py::len(sizes) == 1) && py::is_a(py::at(sizes, 0), kKind)))) {
    return reshaping_reinterpreted(self, (dtype ? dtype : py::at(sizes, 0)));
  }
  if ((py::is(size, py::None) && (found = py::viewable_shape(self, sizes), found))) {
    return py::call(p_view, {self, found});
  }
  shape = reshaping_resolved("view", py::spread_ints({"view", "size", sizes, size}), py::get_numel(self));
  if (!py::can_view(self, shape)) {
    py::raise(py::on_format({"view: the size {} is not compatible with the input's size {} and stride {}. Use `.reshape(...)`, which copies when it must.", shape, py::get_shape(self), py::on_stride({self})}));
  }
  return py::call(p_view, {self, shape});
}

static Value op_view(List a) { return reshaping_view(a[0], py::pack({}), a[1], py::None); }

static Value op_view_as(List a) { return reshaping_view(a[0], py::pack({py::get_shape(a[1])}), py::None, py::None); }

static Value reshaping_reshape(Value input, Value sizes, Value shape) {
  Value found;
  if ((py::is(shape, py::None) && (found = py::viewable_shape(input, sizes), found))) {
    return py::call(p_view, {input, found});
  }
  return reshaping_reshaped(input, reshaping_resolved("reshape", py::spread_ints({"reshape", "shape", sizes, shape}), py::get_numel(input)));
}

static Value op_reshape(List a) { return reshaping_reshape(a[0], py::pack({}), a[1]); }

static Value op_reshape_as(List a) { return reshaping_reshape(a[0], py::pack({py::get_shape(a[1])}), py::None); }

static Value reshaping_flatten(Value input, Value start_dim, Value end_dim) {
  Value shape, first, last;
  shape = py::get_shape(input);
  first = py::normalize_dim("flatten", start_dim, py::len(shape));
  last = py::normalize_dim("flatten", end_dim, py::len(shape));
  if ((first > last)) {
    py::raise(py::on_format({"flatten: start_dim {} cannot come after end_dim {}.", start_dim, end_dim}));
  }
  if (((first == last) && shape)) {
    return input;
  }
  return reshaping_reshaped(input, py::chain({py::at(shape, py::slice({py::None, first, py::None})), py::pack({py::prod(py::at(shape, py::slice({first, (last + 1), py::None})))}), py::at(shape, py::slice({(last + 1), py::None, py::None}))}));
}

static Value op_flatten_using_ints(List a) { return reshaping_flatten(a[0], a[1], a[2]); }

static Value reshaping_unflatten(Value input, Value dim, Value sizes) {
  Value shape, parts, dim_1;
  dim_1 = dim;
  shape = py::get_shape(input);
  parts = py::as_ints("unflatten", "sizes", sizes);
  dim_1 = py::normalize_dim("unflatten", dim, py::len(shape));
  if ((!parts || !shape)) {
    py::raise(py::on_format({"unflatten: needs a dimension to split and some sizes, but got shape {} and {}.", shape, parts}));
  }
  return py::call(p_view, {input, py::chain({py::at(shape, py::slice({py::None, dim_1, py::None})), reshaping_resolved("unflatten", parts, py::at(shape, dim_1)), py::at(shape, py::slice({(dim_1 + 1), py::None, py::None}))})});
}

static Value op_unflatten_int(List a) { return reshaping_unflatten(a[0], a[1], a[2]); }

static Value op_ravel(List a) { return py::call(p_view, {conversion_contiguous(a[0], 0), py::pack({py::get_numel(a[0])})}); }

static Value reshaping_squeeze(Value input, Value dim) {
  Value shape, named, place, size, whole;
  shape = py::get_shape(input);
  named = (py::is(dim, py::None) ? py::range({py::len(shape)}) : py::normalize_dims("squeeze", dim, py::len(shape)));
  return py::call(p_squeeze, {input, [&] { Value result = py::pack({}); for (Value each : py::each(py::enumerate({shape}))) { whole = py::unpacked(each, 2); place = py::at(whole, 0); size = py::at(whole, 1); if (((size != 1) || !py::contains(named, place))) py::on_append(result, size); } return result; }()});
}

static Value op_squeeze(List a) { return reshaping_squeeze(a[0], py::None); }

static Value op_squeeze_dim(List a) { return reshaping_squeeze(a[0], a[1]); }

static Value op_squeeze_dims(List a) { return reshaping_squeeze(a[0], a[1]); }

static Value reshaping_unsqueeze(Value input, Value dim) {
  Value shape, dim_1;
  dim_1 = dim;
  shape = py::get_shape(input);
  dim_1 = py::normalize_dim("unsqueeze", dim, (py::len(shape) + 1));
  return py::call(p_unsqueeze, {input, py::chain({py::at(shape, py::slice({py::None, dim_1, py::None})), py::pack({1}), py::at(shape, py::slice({dim_1, py::None, py::None}))})});
}

static Value op_unsqueeze(List a) { return reshaping_unsqueeze(a[0], a[1]); }

static Value op_permute(List a) { return reshaping_permute(a[0], py::pack({}), a[1]); }

static Value reshaping_transpose(Value input, Value dim0, Value dim1) {
  Value ndim, first, second;
  ndim = py::get_ndim(input);
  first = py::normalize_dim("transpose", dim0, ndim);
  second = py::normalize_dim("transpose", dim1, ndim);
  return (ndim ? py::call(p_transpose, {input, first, second}) : py::call(p_permute, {input, py::pack({})}));
}

static Value op_transpose_int(List a) { return reshaping_transpose(a[0], a[1], a[2]); }

static Value op_swapaxes(List a) { return reshaping_transpose(a[0], a[1], a[2]); }

static Value reshaping_t(Value input) {
  if ((py::get_ndim(input) > 2)) {
    py::raise(py::on_format({"t: expects at most 2 dimensions, but got shape {}. Use `transpose`.", py::tuple(py::get_shape(input))}));
  }
  return reshaping_transpose(input, 0, -1);
}

static Value op_t(List a) { return reshaping_t(a[0]); }

static Value reshaping_mT(Value self) {
  Value ndim;
  ndim = py::get_ndim(self);
  if ((ndim == 1)) {
    py::raise(py::on_format({"mT: needs a matrix or a batch of them, but got shape {}.", py::tuple(py::get_shape(self))}));
  }
  return (ndim ? py::call(p_transpose, {self, (ndim - 2), (ndim - 1)}) : self);
}

static Value op_mT(List a) { return reshaping_mT(a[0]); }

static Value reshaping_movedim(Value input, Value source, Value destination) {
  Value ndim, sources, places, order, whole, place, dim;
  ndim = py::get_ndim(input);
  sources = py::normalize_dims("movedim", source, ndim);
  places = py::normalize_dims("movedim", destination, ndim);
  if ((py::len(sources) != py::len(places))) {
    py::raise(py::on_format({"movedim: source {} and destination {} must name as many dimensions.", source, destination}));
  }
  order = [&] { Value result = py::pack({}); for (Value each : py::each(py::range({ndim}))) { if (!py::contains(sources, each)) py::on_append(result, each); } return result; }();
  for (Value each_1 : py::each(py::sorted(py::zip({places, sources})))) {
    whole = py::unpacked(each_1, 2);
    place = py::at(whole, 0);
    dim = py::at(whole, 1);
    py::on_insert(order, place, dim);
  }
  return py::call(p_permute, {input, py::tuple(py::at(order, py::slice({py::None, ndim, py::None})))});
}

static Value op_movedim_int(List a) { return reshaping_movedim(a[0], a[1], a[2]); }

static Value op_movedim_intlist(List a) { return reshaping_movedim(a[0], a[1], a[2]); }

static Value op_expand(List a) { return reshaping_expand(a[0], py::pack({}), a[1], a[2]); }

static Value op_expand_as(List a) { return reshaping_expand(a[0], py::pack({py::get_shape(a[1])}), py::None, false); }

static Value op_broadcast_to(List a) { return reshaping_expand(a[0], py::pack({a[1]}), py::None, false); }

static Value reshaping_broadcast_tensors(Value tensors) {
  Value tensors_1, shape;
  tensors_1 = tensors;
  if (((py::len(tensors) == 1) && py::is_a(py::at(tensors, 0), kTuple))) {
    tensors_1 = py::tuple(py::at(tensors, 0));
  }
  if (!py::all([&] { Value result = py::pack({}); for (Value each : py::each(tensors_1)) { py::on_append(result, py::is_a(each, kTensor)); } return result; }())) {
    py::raise(py::on_format({"broadcast_tensors: expected tensors, but got {}.", [&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(tensors_1)) { py::on_append(result_1, py::type_name(each_1)); } return result_1; }()}));
  }
  shape = py::broadcast_shape(py::each(py::chain({py::pack({"broadcast_tensors"}), [&] { Value result_2 = py::pack({}); for (Value each_2 : py::each(tensors_1)) { py::on_append(result_2, py::get_shape(each_2)); } return result_2; }()})));
  return [&] { Value result_3 = py::pack({}); for (Value each_3 : py::each(tensors_1)) { py::on_append(result_3, ((py::get_shape(each_3) == shape) ? each_3 : py::call(p_expand, {each_3, shape}))); } return result_3; }();
}

static Value op_broadcast_tensors(List a) { return reshaping_broadcast_tensors(py::chain({a[0]})); }

static Value restriding_strided_from(Value self, Value shape, Value strides, Value offset) { return py::call(p_as_strided, {self, shape, strides, offset, py::on_stride({self})}); }

static Value restriding_as_strided(Value input, Value size, Value stride, Value storage_offset) {
  Value shape, strides, own, offset;
  shape = py::as_ints("as_strided", "size", size);
  strides = py::as_ints("as_strided", "stride", stride);
  if (((py::len(shape) != py::len(strides)) || (strides && (py::min({strides}) < 0)))) {
    py::raise(py::on_format({"as_strided: strides {} do not suit sizes {}. Give one each, none negative.", strides, shape}));
  }
  own = py::floordiv(py::get_offset(input), py::get_itemsize(py::get_kind(input)));
  offset = (py::is(storage_offset, py::None) ? Value(0) : (py::as_int("as_strided", "storage_offset", storage_offset) - own));
  return restriding_strided_from(input, py::check_sizes("as_strided", shape), strides, offset);
}

static Value op_as_strided(List a) { return restriding_as_strided(a[0], a[1], a[2], a[3]); }

static Value slicing_length(Value op, Value input, Value dim) {
  Value shape, dim_1;
  dim_1 = dim;
  shape = py::get_shape(input);
  if (!shape) {
    py::raise(py::on_format({"{}: cannot be applied to a 0-dim tensor. Give it a dimension with `.unsqueeze(0)`.", op}));
  }
  dim_1 = py::normalize_dim(op, dim, py::len(shape));
  return py::pack({dim_1, py::at(shape, dim_1)});
}

static Value slicing_select(Value input, Value dim, Value index) {
  Value whole, dim_1, size, index_1;
  dim_1 = dim;
  index_1 = index;
  whole = py::unpacked(slicing_length("select", input, dim), 2);
  dim_1 = py::at(whole, 0);
  size = py::at(whole, 1);
  index_1 = py::as_int("select", "index", index);
  if (!(((-size) <= index_1) && (index_1 < size))) {
    py::raise(py::on_format({"select: index {} is out of range for dimension {} of shape {}.", index_1, dim_1, py::tuple(py::get_shape(input))}));
  }
  return py::call(p_select, {input, ((py::pack({py::slice({py::None, py::None, py::None})}) * dim_1) + py::pack({index_1, py::Ellipsis}))});
}

static Value op_select_int(List a) { return slicing_select(a[0], a[1], a[2]); }

static Value op_slice_Tensor(List a) { return py::at(a[0], py::chain({(py::pack({py::slice({py::None, py::None, py::None})}) * py::normalize_dim("slice", a[1], py::get_ndim(a[0]))), py::pack({py::slice({a[2], a[3], a[4]})})})); }

static Value slicing_along(Value dim, Value entry) { return ((py::pack({py::slice({py::None, py::None, py::None})}) * dim) + py::pack({entry, py::Ellipsis})); }

static Value slicing_narrow(Value input, Value dim, Value start, Value length) {
  Value whole, dim_1, size, next, next_1, first, length_1;
  dim_1 = dim;
  length_1 = length;
  whole = py::unpacked(slicing_length("narrow", input, dim), 2);
  dim_1 = py::at(whole, 0);
  size = py::at(whole, 1);
  if ((py::is_a(start, kTensor) && (py::get_ndim(start) || !py::contains(constant_table_v3(), py::get_dtype(start))))) {
    py::raise(py::on_format({"narrow: start must be a 0-dim integral tensor, not {} of {}.", py::get_dtype(start), py::get_shape(start)}));
  }
  next = py::as_int("narrow", "start", start);
  next_1 = py::as_int("narrow", "length", length);
  first = next;
  length_1 = next_1;
  if (!(((-size) <= first) && (first <= size))) {
    py::raise(py::on_format({"narrow: start {} is out of range: expected one in [{}, {}].", first, (-size), size}));
  }
  first = (first + (size * (first < 0)));
  if (!((Value(0) <= length_1) && (length_1 <= (size - first)))) {
    py::raise(py::on_format({"narrow: length {} from {} must be non-negative and fit the size {}.", length_1, first, size}));
  }
  return py::call(p_slice, {input, slicing_along(dim_1, py::slice({first, (first + length_1)}))});
}

static Value op_narrow(List a) { return slicing_narrow(a[0], a[1], a[2], a[3]); }

static Value op_narrow_Tensor(List a) { return slicing_narrow(a[0], a[1], a[2], a[3]); }

static Value op_unbind_int(List a) { return py::call(p_unbind, {a[0], py::at(slicing_length("unbind", a[0], a[1]), 0)}); }

static Value slicing_split_with_sizes(Value input, Value split_sizes, Value dim) {
  Value whole, dim_1, size, sizes;
  dim_1 = dim;
  whole = py::unpacked(slicing_length("split", input, dim), 2);
  dim_1 = py::at(whole, 0);
  size = py::at(whole, 1);
  sizes = py::as_ints("split", "split_sizes", split_sizes);
  if (((py::sum({sizes}) != size) || (sizes && (py::min({sizes}) < 0)))) {
    py::raise(py::on_format({"split: the sizes {} must be non-negative and sum exactly to {}.", py::tuple(sizes), size}));
  }
  return py::call(p_split, {input, dim_1, sizes});
}

static Value slicing_split(Value tensor, Value split_size_or_sections, Value dim) {
  Value whole, dim_1, size, length, whole_1, whole_2, rest;
  dim_1 = dim;
  if (py::is_a(split_size_or_sections, kTuple)) {
    return slicing_split_with_sizes(tensor, split_size_or_sections, dim);
  }
  whole = py::unpacked(slicing_length("split", tensor, dim), 2);
  dim_1 = py::at(whole, 0);
  size = py::at(whole, 1);
  length = py::as_int("split", "split_size", split_size_or_sections);
  if (((length < 0) || (size && !length))) {
    py::raise(py::on_format({"split: cannot cut a dimension of size {} into pieces of {}. Use a positive size.", size, length}));
  }
  whole_1 = py::unpacked(py::divmod(size, (length ? length : Value(1))), 2);
  whole_2 = py::at(whole_1, 0);
  rest = py::at(whole_1, 1);
  return py::call(p_split, {tensor, dim_1, ((py::pack({length}) * whole_2) + ((rest || !size) ? py::pack({rest}) : py::pack({})))});
}

static Value op_split_Tensor(List a) { return slicing_split(a[0], a[1], a[2]); }

static Value op_split_sizes(List a) { return slicing_split(a[0], a[1], a[2]); }

static Value op_split_with_sizes(List a) { return slicing_split_with_sizes(a[0], a[1], a[2]); }

static Value slicing_chunk(Value input, Value chunks, Value dim) {
  Value whole, dim_1, size;
  dim_1 = dim;
  whole = py::unpacked(slicing_length("chunk", input, dim), 2);
  dim_1 = py::at(whole, 0);
  size = py::at(whole, 1);
  if ((py::as_int("chunk", "chunks", chunks) <= 0)) {
    py::raise(py::on_format({"chunk: `chunks` must be greater than 0, but is {}.", chunks}));
  }
  return (size ? slicing_split(input, (-py::floordiv((-size), chunks)), dim_1) : py::call(p_split, {input, dim_1, (py::pack({0}) * chunks)}));
}

static Value op_chunk(List a) { return slicing_chunk(a[0], a[1], a[2]); }

static Value slicing_diagonal(Value input, Value offset, Value dim1, Value dim2) {
  Value first, second;
  first = py::normalize_dim("diagonal", dim1, py::get_ndim(input));
  second = py::normalize_dim("diagonal", dim2, py::get_ndim(input));
  if ((first == second)) {
    py::raise(py::on_format({"diagonal: the dimensions {} and {} cannot be identical.", dim1, dim2}));
  }
  return py::call(p_diagonal, {input, py::as_int("diagonal", "offset", offset), first, second});
}

static Value op_diagonal(List a) { return slicing_diagonal(a[0], a[1], a[2], a[3]); }

static Value slicing_unfold(Value self, Value dimension, Value size, Value step) {
  Value dim, held, next, next_1, next_2, size_1, step_1, length;
  size_1 = size;
  step_1 = step;
  dim = py::normalize_dim("unfold", dimension, py::get_ndim(self));
  next = py::as_int("unfold", "size", size);
  next_1 = py::as_int("unfold", "step", step);
  next_2 = py::at((held = py::get_shape(self), held ? held : py::pack({1})), dim);
  size_1 = next;
  step_1 = next_1;
  length = next_2;
  if ((!((Value(0) <= size_1) && (size_1 <= length)) || (step_1 <= 0))) {
    py::raise(py::on_format({"unfold: needs a size from 0 to {} and a positive step, but got {} and {}.", length, size_1, step_1}));
  }
  return (py::get_ndim(self) ? py::call(p_unfold, {self, dim, size_1, py::min({step_1, (length + 1)})}) : py::at(py::at(self, py::None), py::slice({py::None, size_1, py::None})));
}

static Value op_unfold(List a) { return slicing_unfold(a[0], a[1], a[2], a[3]); }

static Value op_alias(List a) { return py::call(p_alias, {a[0]}); }

static Value joining_are_alike(Value tensors) {
  Value kind, shape, each_1;
  if ((!py::is_a(tensors, kTuple) || !tensors)) {
    return false;
  }
  kind = py::get_kind(py::at(tensors, 0));
  shape = py::get_shape(py::at(tensors, 0));
  for (Value each : py::each(tensors)) {
    each_1 = each;
    if ((!py::is(py::get_kind(each_1), kind) || (py::get_shape(each_1) != shape))) {
      return false;
    }
  }
  return true;
}

static Value promote_types_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), py::own_promote_types(py::at(held, 0), py::at(held, 1)));
}

static Value joining_promoted(Value op, Value tensors) {
  Value kinds, dtype;
  if (!py::is_a(tensors, kTuple)) {
    py::raise(py::on_format({"{}: tensors must be a list or a tuple of tensors, not {}.", op, py::type_name(tensors)}));
  }
  if (!tensors) {
    py::raise(py::on_format({"{}: expected a non-empty list of tensors.", op}));
  }
  kinds = py::set([&] { Value result = py::pack({}); for (Value each : py::each(tensors)) { py::on_append(result, py::get_kind(each)); } return result; }());
  if ((py::len(kinds) == 1)) {
    return tensors;
  }
  dtype = py::reduce(py::function(promote_types_entry, {}), [&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(kinds)) { py::on_append(result_1, each_1); } return result_1; }());
  return [&] { Value result_2 = py::pack({}); for (Value each_2 : py::each(tensors)) { py::on_append(result_2, conversion_cast(each_2, dtype)); } return result_2; }();
}

static Value ne_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), (py::pack({0}) != py::at(held, 0)));
}

static Value is_channels_last_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), py::is_channels_last(py::at(held, 0)));
}

static Value joining_cat(Value tensors, Value dim) {
  Value held, next, next_1, given, tensors_1, shapes, first, dim_1, before, after, whole, place, shape;
  tensors_1 = tensors;
  dim_1 = dim;
  if ((joining_are_alike(tensors) && (held = py::get_ndim(py::at(tensors, 0)), (Value(0) < held) && (held < 4)) && py::get_numel(py::at(tensors, 0)))) {
    return py::apply(p_cat, py::chain({py::pack({py::normalize_dim("cat", dim, py::get_ndim(py::at(tensors, 0)))}), tensors}));
  }
  next = tensors;
  next_1 = joining_promoted("cat", tensors);
  given = next;
  tensors_1 = next_1;
  shapes = [&] { Value result = py::pack({}); for (Value each : py::each(tensors_1)) { py::on_append(result, py::get_shape(each)); } return result; }();
  if (py::contains(shapes, py::pack({}))) {
    py::raise(py::on_format({"cat: the zero-dimensional tensor at position {} has no dim. Use `stack`.", py::on_index(shapes, py::pack({}))}));
  }
  first = py::next({py::filter(py::function(ne_entry, {}), shapes), py::None});
  if (py::is(first, py::None)) {
    return py::apply(p_cat, py::chain({py::pack({0}), tensors_1}));
  }
  dim_1 = py::normalize_dim("cat", dim, py::len(first));
  before = py::at(first, py::slice({py::None, dim_1, py::None}));
  after = py::at(first, py::slice({(dim_1 + 1), py::None, py::None}));
  for (Value each_1 : py::each(py::enumerate({shapes}))) {
    whole = py::unpacked(each_1, 2);
    place = py::at(whole, 0);
    shape = py::at(whole, 1);
    if ((!py::is(shape, first) && ((py::len(shape) != py::len(first)) || (py::at(shape, py::slice({py::None, dim_1, py::None})) != before) || (py::at(shape, py::slice({(dim_1 + 1), py::None, py::None})) != after)))) {
      if ((shape != py::pack({0}))) {
        py::raise(py::on_format({"cat: sizes of tensors must match except in dimension {}, but tensor {} has shape {} and an earlier one {}.", dim_1, place, shape, first}));
      }
      tensors_1 = py::chain({py::at(tensors_1, py::slice({py::None, place, py::None})), py::pack({reshaping_view(py::at(tensors_1, place), py::chain({before, py::pack({0}), after}), py::None, py::None)}), py::at(tensors_1, py::slice({(place + 1), py::None, py::None}))});
    }
  }
  if (py::all(py::map({py::function(is_channels_last_entry, {}), given}))) {
    return conversion_contiguous(py::apply(p_cat, py::chain({py::pack({dim_1}), tensors_1})), ((py::len(first) == 4) ? Value(2) : Value(3)));
  }
  return py::apply(p_cat, py::chain({py::pack({dim_1}), tensors_1}));
}

static Value op_cat(List a) { return joining_cat(a[0], a[1]); }

static Value op_concat(List a) { return joining_cat(a[0], a[1]); }

static Value joining_check_same_shape(Value tensors) {
  Value first, whole, place, each_1;
  first = py::get_shape(py::at(tensors, 0));
  for (Value each : py::each(py::enumerate({tensors}))) {
    whole = py::unpacked(each, 2);
    place = py::at(whole, 0);
    each_1 = py::at(whole, 1);
    if ((py::get_shape(each_1) != first)) {
      py::raise(py::on_format({"stack: expects each tensor to be equal size, but got {} at entry 0 and {} at entry {}. Pad them, or use `cat`.", first, py::get_shape(each_1), place}));
    }
  }
  return py::None;
}

static Value joining_stack(Value tensors, Value dim) {
  Value given, tensors_1, shape, dim_1;
  tensors_1 = tensors;
  dim_1 = dim;
  given = tensors;
  if (!joining_are_alike(tensors)) {
    tensors_1 = joining_promoted("stack", tensors);
    joining_check_same_shape(tensors_1);
  }
  shape = py::get_shape(py::at(tensors_1, 0));
  dim_1 = py::normalize_dim("stack", dim, (py::len(shape) + 1));
  if (((py::len(shape) > 3) && (dim_1 < py::len(shape)) && py::all(py::map({py::function(is_channels_last_entry, {}), given})))) {
    return reshaping_view(joining_cat(given, dim_1), py::chain({py::at(shape, py::slice({py::None, dim_1, py::None})), py::pack({py::len(given)}), py::at(shape, py::slice({dim_1, py::None, py::None}))}), py::None, py::None);
  }
  return py::apply(p_stack, py::chain({py::pack({dim_1}), tensors_1}));
}

static Value op_stack(List a) { return joining_stack(a[0], a[1]); }

static Value stacking_hstack(Value tensors) {
  Value parts;
  parts = [&] { Value result = py::pack({}); for (Value each : py::each(joining_promoted("hstack", tensors))) { py::on_append(result, (py::get_ndim(each) ? each : reshaping_view(each, py::pack({1}), py::None, py::None))); } return result; }();
  return joining_cat(parts, ((py::get_ndim(py::at(parts, 0)) == 1) ? Value(0) : Value(1)));
}

static Value op_hstack(List a) { return stacking_hstack(a[0]); }

static Value stacking_vstack(Value tensors) { return joining_cat([&] { Value result = py::pack({}); for (Value each : py::each(joining_promoted("vstack", tensors))) { py::on_append(result, ((py::get_ndim(each) >= 2) ? each : reshaping_reshaped(each, py::pack({1, py::get_numel(each)})))); } return result; }(), 0); }

static Value op_vstack(List a) { return stacking_vstack(a[0]); }

static Value repeating_tiled(Value op, Value input, Value counts) {
  Value sizes, single, repeated, whole, count, size, count_1, size_1, whole_1, shape;
  if ((counts && (py::min({counts}) < 0))) {
    py::raise(py::on_format({"{}: the repeats {} cannot be negative.", op, counts}));
  }
  sizes = ((py::pack({1}) * (py::len(counts) - py::get_ndim(input))) + py::get_shape(input));
  single = py::pack({});
  repeated = py::pack({});
  for (Value each : py::each(py::zip({counts, sizes}))) {
    whole = py::unpacked(each, 2);
    count = py::at(whole, 0);
    size = py::at(whole, 1);
    if ((count != 1)) {
      py::on_append(single, 1);
      py::on_append(repeated, count);
    }
    if ((size != 1)) {
      py::on_append(single, size);
      py::on_append(repeated, size);
    }
  }
  shape = py::check_sizes(op, [&] { Value result = py::pack({}); for (Value each_1 : py::each(py::zip({counts, sizes}))) { whole_1 = py::unpacked(each_1, 2); count_1 = py::at(whole_1, 0); size_1 = py::at(whole_1, 1); py::on_append(result, (count_1 * size_1)); } return result; }());
  return py::call(p_repeat, {input, py::tuple(single), py::tuple(repeated), shape});
}

static Value repeating_repeat(Value self, Value counts, Value repeats) {
  Value times;
  times = py::spread_ints({"repeat", "repeats", counts, repeats});
  if ((py::len(times) < py::get_ndim(self))) {
    py::raise(py::on_format({"repeat: got the repeats {} for shape {}. Give one for each dim.", times, py::tuple(py::get_shape(self))}));
  }
  return repeating_tiled("repeat", self, times);
}

static Value op_repeat(List a) { return repeating_repeat(a[0], py::pack({}), a[1]); }

static Value repeating_tile(Value input, Value counts, Value dims) {
  Value times;
  times = py::spread_ints({"tile", "dims", counts, dims});
  return repeating_tiled("tile", input, ((py::pack({1}) * (py::get_ndim(input) - py::len(times))) + times));
}

static Value op_tile(List a) { return repeating_tile(a[0], py::pack({}), a[1]); }

static Value conversion_convert(Value self, Value memory_format) {
  if (bool(py::is(memory_format, py::None))) {
    return conversion_cast(self, dtype_int64);
  }
  return conversion_to(self, dtype_int64, memory_format);
}

static Value repeating_check_output_size(Value total, Value output_size) {
  if ((!py::is(output_size, py::None) && (output_size != total))) {
    py::raise(py::on_format({"repeat_interleave: the repeats sum to {}, but output_size is {}.", total, output_size}));
  }
  return py::None;
}

static Value repeating_repeat_interleave(Value input, Value repeats, Value dim, Value output_size) {
  Value counts, next, input_1, dim_1, shape, positions, count, slices, length, whole;
  input_1 = input;
  dim_1 = dim;
  if ((py::is(input, py::None) || py::is(repeats, py::None))) {
    counts = (py::is(input, py::None) ? repeats : input);
    if ((!py::is_a(counts, kTensor) || !py::is(dim, py::None))) {
      py::raise("repeat_interleave: give a tensor and its repeats, or a tensor of repeats alone.");
    }
    if ((py::get_ndim(counts) != 1)) {
      py::raise(py::on_format({"repeat_interleave: repeats must be a vector, but has shape {}.", py::tuple(py::get_shape(counts))}));
    }
    arguments_check_dtype("repeat_interleave", py::get_dtype(counts), py::pack({dtype_int32, dtype_int64}));
    return py::call(p_repeat_interleave, {counts, output_size});
  }
  if (py::is(dim, py::None)) {
    next = reshaping_reshape(input, py::pack({-1}), py::None);
    input_1 = next;
    dim_1 = 0;
  }
  shape = py::get_shape(input_1);
  if (!shape) {
    py::raise(py::on_format({"repeat_interleave: got dim={}, but a 0-dim tensor has no dimensions. Leave it out.", dim_1}));
  }
  dim_1 = py::normalize_dim("repeat_interleave", dim_1, py::len(shape));
  if (py::is_a(repeats, kTensor)) {
    if (!py::contains(py::pack({py::pack({}), py::pack({1}), py::pack({py::at(shape, dim_1)})}), py::get_shape(repeats))) {
      py::raise(py::on_format({"repeat_interleave: repeats of shape {} must hold one count, or one for each of the {} slices along dimension {}.", py::tuple(py::get_shape(repeats)), py::at(shape, dim_1), dim_1}));
    }
    positions = repeating_repeat_interleave(reshaping_expand(repeats, py::pack({py::at(shape, dim_1)}), py::None, false), py::None, py::None, output_size);
    return py::call(p_gather, {input_1, dim_1, conversion_convert(positions, py::None), "repeat_interleave"});
  }
  count = py::as_int("repeat_interleave", "repeats", repeats);
  if ((count < 0)) {
    py::raise(py::on_format({"repeat_interleave: repeats cannot be negative, but is {}.", count}));
  }
  repeating_check_output_size((py::at(shape, dim_1) * count), output_size);
  slices = py::prod(py::at(shape, py::slice({py::None, (dim_1 + 1), py::None})));
  length = py::prod(py::at(shape, py::slice({(dim_1 + 1), py::None, py::None})));
  whole = py::check_sizes("repeat_interleave", py::chain({py::at(shape, py::slice({py::None, dim_1, py::None})), py::pack({(py::at(shape, dim_1) * count)}), py::at(shape, py::slice({(dim_1 + 1), py::None, py::None}))}));
  return py::call(p_repeat, {input_1, py::pack({slices, 1, length}), py::pack({slices, count, length}), whole});
}

static Value op_repeat_interleave_Tensor(List a) { return repeating_repeat_interleave(a[0], py::None, py::None, a[1]); }

static Value op_repeat_interleave_self_Tensor(List a) { return repeating_repeat_interleave(a[0], a[1], a[2], a[3]); }

static Value op_repeat_interleave_self_int(List a) { return repeating_repeat_interleave(a[0], a[1], a[2], a[3]); }

static Value repeating_flip(Value input, Value spread, Value dims) { return py::call(p_flip, {input, py::normalize_dims("flip", py::spread_ints({"flip", "dims", spread, dims}), py::get_ndim(input))}); }

static Value op_flip(List a) { return repeating_flip(a[0], py::pack({}), a[1]); }

static Value repeating_roll(Value input, Value shifts, Value dims) {
  Value steps, named, held, input_1, whole, dim, shift;
  input_1 = input;
  steps = py::as_ints("roll", "shifts", shifts);
  named = (py::is(dims, py::None) ? py::pack({}) : py::as_ints("roll", "dims", dims));
  if ((py::len(steps) != (held = py::len(named), held ? held : Value(1)))) {
    py::raise(py::on_format({"roll: got the shifts {} for the dims {}. Give one for each, or one and no dims.", steps, named}));
  }
  if (!named) {
    return reshaping_view(py::call(p_roll, {reshaping_reshape(input, py::pack({-1}), py::None), 0, py::at(steps, 0)}), py::pack({py::get_shape(input)}), py::None, py::None);
  }
  if (!py::get_ndim(input)) {
    py::raise(py::on_format({"roll: got the dims {}, but a 0-dim tensor has none. Leave them out.", named}));
  }
  for (Value each : py::each(py::zip({named, steps}))) {
    whole = py::unpacked(each, 2);
    dim = py::at(whole, 0);
    shift = py::at(whole, 1);
    input_1 = py::call(p_roll, {input_1, py::normalize_dim("roll", dim, py::get_ndim(input_1)), shift});
  }
  return input_1;
}

static Value op_roll(List a) { return repeating_roll(a[0], a[1], (bool(a[2] == py::pack({})) ? py::None : a[2])); }

static Value diagonals_triangle_of(Value op, Value input, Value diagonal, Value upper) {
  if ((py::get_ndim(input) < 2)) {
    py::raise(py::on_format({"{}: the input must have at least 2 dimensions, but has shape {}.", op, py::tuple(py::get_shape(input))}));
  }
  return py::call(p_triangle, {input, py::as_int(op, "diagonal", diagonal), upper});
}

static Value op_tril(List a) { return diagonals_triangle_of("tril", a[0], a[1], false); }

static Value out_forms_any_requires_grad(Value values) {
  Value value;
  for (Value each : py::each(values)) {
    value = each;
    if (py::is_a(value, kTensor)) {
      if (py::get_requires_grad(value)) {
        return true;
      }
    } else {
      if ((py::is_a(value, kTuple) && out_forms_any_requires_grad(value))) {
        return true;
      }
    }
  }
  return false;
}

static Value diagonals_tril(Value input, Value diagonal) { return diagonals_triangle_of("tril", input, diagonal, false); }

static Value promotion_can_cast(Value from, Value to) { return (py::get_category(from) <= py::get_category(to)); }

static Value out_forms_check_result_fits(Value op, Value result, Value target) {
  if (!promotion_can_cast(py::get_dtype(result), py::get_dtype(target))) {
    py::raise(py::on_format({"{}: result type {} can't be cast to the output type {}. Write into a tensor of {}.", op, py::get_dtype(result), py::get_dtype(target), py::get_dtype(result)}));
  }
  return py::None;
}

static Value out_forms_write_in_place(Value op, Value target, Value result) {
  if ((py::get_shape(result) != py::get_shape(target))) {
    py::raise(py::on_format({"{}: the result has shape {}, which doesn't match the shape {} of the tensor written in place. Use the form without the underscore.", op, py::tuple(py::get_shape(result)), py::tuple(py::get_shape(target))}));
  }
  if (!py::is(py::get_kind(target), py::get_kind(result))) {
    out_forms_check_result_fits(op, result, target);
  }
  return writing_copy(target, result, false);
}

static Value out_forms_run(Value input, Value args_1) {
  Value next, source, args_2, held;
  args_2 = py::pack({args_1});
  next = input;
  source = next;
  if (bool((py::grad_enabled() && out_forms_any_requires_grad(py::pack({input, args_1}))))) {
    source = py::call(p_clone, {input, py::get_kind(input), formats_strides_for_copy("clone", input, py::None)});
    args_2 = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({args_1}))) { py::on_append(result, (py::is(each, input) ? source : each)); } return result; }();
  }
  return out_forms_write_in_place("tril_", input, (held = py::chain({args_2}), diagonals_tril(source, py::at_or(held, 0, 0))));
}

static Value op_tril_(List a) { return out_forms_run(a[0], a[1]); }

static Value op_triu(List a) { return diagonals_triangle_of("triu", a[0], a[1], true); }

static Value diagonals_triu(Value input, Value diagonal) { return diagonals_triangle_of("triu", input, diagonal, true); }

static Value out_forms_run_v2(Value input, Value args_1) {
  Value next, source, args_2, held;
  args_2 = py::pack({args_1});
  next = input;
  source = next;
  if (bool((py::grad_enabled() && out_forms_any_requires_grad(py::pack({input, args_1}))))) {
    source = py::call(p_clone, {input, py::get_kind(input), formats_strides_for_copy("clone", input, py::None)});
    args_2 = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({args_1}))) { py::on_append(result, (py::is(each, input) ? source : each)); } return result; }();
  }
  return out_forms_write_in_place("triu_", input, (held = py::chain({args_2}), diagonals_triu(source, py::at_or(held, 0, 0))));
}

static Value op_triu_(List a) { return out_forms_run_v2(a[0], a[1]); }

static Value diagonals_diag_embed(Value input, Value offset, Value dim1, Value dim2) {
  Value next, next_1, offset_1, dims, whole, shape, length, dim;
  offset_1 = offset;
  if (!py::get_ndim(input)) {
    py::raise("diag_embed: a 0-dim tensor has no dimension to embed. Give it one with `.unsqueeze(0)`.");
  }
  next = py::as_int("diag_embed", "offset", offset);
  next_1 = py::normalize_dims("diag_embed", py::pack({dim1, dim2}), (py::get_ndim(input) + 1));
  offset_1 = next;
  dims = next_1;
  whole = py::unpacked(py::get_shape(input), py::None);
  shape = py::at(whole, py::slice({0, -1, py::None}));
  length = py::at(whole, -1);
  for (Value each : py::each(py::sorted(dims))) {
    dim = each;
    py::on_insert(shape, dim, (length + py::abs(offset_1)));
  }
  return py::call(p_placed, {input, py::check_sizes("diag_embed", py::tuple(shape)), "diagonal", py::chain({py::pack({offset_1}), dims})});
}

static Value conversion_clone(Value input, Value memory_format) { return py::call(p_clone, {input, py::get_kind(input), formats_strides_for_copy("clone", input, memory_format)}); }

static Value diagonals_diag(Value input, Value diagonal) {
  if ((py::get_ndim(input) == 1)) {
    return diagonals_diag_embed(input, diagonal, -2, -1);
  }
  if ((py::get_ndim(input) != 2)) {
    py::raise(py::on_format({"diag: needs a vector or a matrix, but got shape {}. For batches use `diag_embed` or `diagonal`.", py::tuple(py::get_shape(input))}));
  }
  return conversion_clone(slicing_diagonal(input, diagonal, 0, 1), 0);
}

static Value op_diag(List a) { return diagonals_diag(a[0], a[1]); }

static Value op_diag_embed(List a) { return diagonals_diag_embed(a[0], a[1], a[2], a[3]); }

static Value constant_table_v10() {
  static const Value table = py::lasting(py::pack({dtype_bfloat16, dtype_complex128, dtype_complex32, dtype_complex64, dtype_float16, dtype_float32, dtype_float64, dtype_float8_e4m3fn, dtype_float8_e4m3fnuz, dtype_float8_e5m2, dtype_float8_e5m2fnuz, dtype_float8_e8m0fnu, dtype_int16, dtype_int32, dtype_int64, dtype_int8, dtype_uint16, dtype_uint32, dtype_uint64, dtype_uint8}));
  return table;
}

static Value sums_sum(Value input, Value dim, Value keepdim, Value dtype) { return py::call(p_sum, {sums_accumulated("sum", input, dtype), py::reduced_dims("sum", dim, py::get_ndim(input)), py::bool_(keepdim)}); }

static Value diagonals_trace(Value input) {
  if ((py::get_ndim(input) != 2)) {
    py::raise(py::on_format({"trace: expected a matrix, but got shape {}.", py::tuple(py::get_shape(input))}));
  }
  arguments_check_dtype("trace", py::get_dtype(input), constant_table_v10());
  return sums_sum(py::call(p_diagonal, {input, 0, 0, 1}), py::None, false, py::None);
}

static Value op_trace(List a) { return diagonals_trace(a[0]); }

static Value stacking_listed_tensors(Value op, Value given) {
  Value tensors;
  tensors = (((py::len(given) == 1) && py::is_a(py::at(given, 0), kTuple)) ? py::at(given, 0) : given);
  if (!py::all([&] { Value result = py::pack({}); for (Value each : py::each(tensors)) { py::on_append(result, py::is_a(each, kTensor)); } return result; }())) {
    py::raise(py::on_format({"{}: expected tensors, but got {}.", op, [&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(tensors)) { py::on_append(result_1, py::type_name(each_1)); } return result_1; }()}));
  }
  return tensors;
}

static Value grids_meshgrid(Value tensors, Value indexing) {
  Value vectors, held, axes, shape, each_6, axis, whole;
  vectors = stacking_listed_tensors("meshgrid", tensors);
  if ((!vectors || py::any([&] { Value result = py::pack({}); for (Value each : py::each(vectors)) { py::on_append(result, (py::get_ndim(each) > 1)); } return result; }()))) {
    py::raise(py::on_format({"meshgrid: needs some vectors, but got shapes {}.", [&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(vectors)) { py::on_append(result_1, py::tuple(py::get_shape(each_1))); } return result_1; }()}));
  }
  (held = py::chain({vectors}), arguments_check_same_dtype("meshgrid", py::at(held, 0), py::at(held, py::slice({1, py::None, py::None}))));
  if ((py::len(py::set([&] { Value result_2 = py::pack({}); for (Value each_2 : py::each(vectors)) { py::on_append(result_2, "cpu"); } return result_2; }())) > 1)) {
    py::raise(py::on_format({"meshgrid: needs one device, but got {}.", [&] { Value result_3 = py::pack({}); for (Value each_3 : py::each(vectors)) { py::on_append(result_3, "cpu"); } return result_3; }()}));
  }
  if (py::is(indexing, py::None)) {
  } else {
    if (!py::contains(py::pack({"ij", "xy"}), indexing)) {
      py::raise(py::on_format({"meshgrid: indexing must be \"ij\" or \"xy\", but got {!r}.", indexing}));
    }
  }
  axes = py::tuple(py::range({py::len(vectors)}));
  if ((indexing == "xy")) {
    py::put(axes, py::slice({py::None, 2, py::None}), py::at(axes, py::slice({1, py::None, -1})));
  }
  shape = [&] { Value result_4 = py::pack({}); for (Value each_4 : py::each(axes)) { py::on_append(result_4, py::get_numel(py::at(vectors, each_4))); } return result_4; }();
  return [&] { Value result_5 = py::pack({}); for (Value each_5 : py::each(py::zip({vectors, axes}))) { whole = py::unpacked(each_5, 2); each_6 = py::at(whole, 0); axis = py::at(whole, 1); py::on_append(result_5, reshaping_expand(reshaping_view(each_6, py::chain({py::pack({py::get_numel(each_6)}), (py::pack({1}) * ((py::len(axes) - axis) - 1))}), py::None, py::None), py::pack({shape}), py::None, false)); } return result_5; }();
}

static Value op_meshgrid(List a) { return grids_meshgrid(py::chain({a[0]}), "ij"); }

static Value op_meshgrid_indexing(List a) { return grids_meshgrid(py::chain({a[0]}), a[1]); }

static Value padding_uncut(Value size, Value before, Value after) { return ((size + py::min({before, 0})) + py::min({after, 0})); }

static Value padding_lambda(Value size, Value pair) {
  Value held;
  return ((held = py::chain({pair}), padding_uncut(size, py::at(held, 0), py::at(held, 1))) >= 0);
}

static Value lambda_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), padding_lambda(py::at(held, 0), py::at(held, py::slice({1, py::None, py::None}))));
}

static Value padding_lambda_v2(Value size, Value pair) { return (py::max(py::each(py::chain({pair, py::pack({0, (-py::sum({pair}))})}))) < size); }

static Value lambda_entry_v2(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), padding_lambda_v2(py::at(held, 0), py::at(held, py::slice({1, py::None, py::None}))));
}

static Value padding_lambda_v3(Value size, Value pair) { return (py::max({0, (-py::sum({pair}))}) < size); }

static Value lambda_entry_v3(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), padding_lambda_v3(py::at(held, 0), py::at(held, py::slice({1, py::None, py::None}))));
}

static Value padding_lambda_v4(Value size, Value pair) {
  Value held;
  return (py::max(py::each(py::chain({pair, py::pack({0})}))) <= (held = py::chain({pair}), padding_uncut(size, py::at(held, 0), py::at(held, 1))));
}

static Value lambda_entry_v4(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), padding_lambda_v4(py::at(held, 0), py::at(held, py::slice({1, py::None, py::None}))));
}

static Value constant_table_v11() {
  static const Value table = py::lasting(py::dict(py::pack({py::pack({"constant", py::pack({"cut off no more than there is", py::function(lambda_entry, {})})}), py::pack({"reflect", py::pack({"be less than the sizes, and leave something", py::function(lambda_entry_v2, {})})}), py::pack({"replicate", py::pack({"have an edge to repeat, and leave something", py::function(lambda_entry_v3, {})})}), py::pack({"circular", py::pack({"wrap around what is left at most once", py::function(lambda_entry_v4, {})})})})));
  return table;
}

static Value constant_table_v12() {
  static const Value table = py::lasting(py::pack({1, 2, 3}));
  return table;
}

static Value padding_padded_shape(Value shape, Value margins) {
  Value kept, size, before, after, whole, whole_1;
  kept = (py::len(shape) - py::len(margins));
  return py::chain({py::at(shape, py::slice({py::None, kept, py::None})), [&] { Value result = py::pack({}); for (Value each : py::each(py::zip({py::at(shape, py::slice({kept, py::None, py::None})), margins}))) { whole = py::unpacked(each, 2); size = py::at(whole, 0); whole_1 = py::unpacked(py::at(whole, 1), 2); before = py::at(whole_1, 0); after = py::at(whole_1, 1); py::on_append(result, ((size + before) + after)); } return result; }()});
}

static Value padding_margins(Value shape, Value amounts, Value mode) {
  Value margins, whole, rule, fits, size, pair, whole_1;
  if (((py::len(amounts) % 2) || (py::len(amounts) > (Value(2) * py::len(shape))))) {
    py::raise(py::on_format({"pad: got {} amounts for a tensor of shape {}. Give a pair for each dimension to pad, starting with the last.", py::len(amounts), shape}));
  }
  margins = py::tuple(py::zip({py::at(amounts, py::slice({-2, py::None, -2})), py::at(amounts, py::slice({py::None, py::None, -2}))}));
  if (!py::contains(constant_table_v11(), mode)) {
    py::raise(py::on_format({"pad: mode must be one of constant, reflect, replicate, circular, not {!r}.", mode}));
  }
  if (((mode != "constant") && (!py::contains(constant_table_v12(), py::len(margins)) || !py::contains(py::pack({1, 2}), (py::len(shape) - py::len(margins)))))) {
    py::raise(py::on_format({"pad: mode {!r} pads 1 to 3 dimensions that follow ([batch,] channels), but got {} pairs of amounts for shape {}. Add or flatten leading dimensions.", mode, py::len(margins), shape}));
  }
  whole = py::unpacked(py::at(constant_table_v11(), mode), 2);
  rule = py::at(whole, 0);
  fits = py::at(whole, 1);
  if (!py::all([&] { Value result = py::pack({}); for (Value each : py::each(py::zip({py::at(shape, py::slice({py::None, py::None, -1})), py::at(margins, py::slice({py::None, py::None, -1}))}))) { whole_1 = py::unpacked(each, 2); size = py::at(whole_1, 0); pair = py::at(whole_1, 1); py::on_append(result, py::apply(fits, py::chain({py::pack({size}), pair}))); } return result; }())) {
    py::raise(py::on_format({"pad: in mode {!r} the amounts must {}, but got {} for shape {}.", mode, rule, amounts, shape}));
  }
  py::check_sizes("pad", padding_padded_shape(shape, margins));
  return margins;
}

static Value padding_pad_in_format(Value input, Value margins, Value mode, Value value) {
  Value whole, batch, channels, spatial;
  if ((!py::contains(py::pack({4, 5}), py::get_ndim(input)) || !py::is_channels_last(input))) {
    return py::call(p_pad, {input, margins, mode, value});
  }
  whole = py::unpacked(((py::pack({py::pack({0, 0})}) * (py::get_ndim(input) - py::len(margins))) + margins), py::None);
  batch = py::at(whole, 0);
  channels = py::at(whole, 1);
  spatial = py::at(whole, py::slice({2, py::None, py::None}));
  return reshaping_movedim(py::call(p_pad, {reshaping_movedim(input, 1, -1), py::chain({py::pack({batch}), spatial, py::pack({channels})}), mode, value}), -1, 1);
}

static Value padding_constant_pad_nd(Value input, Value pad, Value value) {
  Value margins;
  margins = padding_margins(py::get_shape(input), py::as_ints("pad", "pad", pad), "constant");
  return padding_pad_in_format(input, margins, "constant", arguments_fitted_number("pad", value, py::get_dtype(input)));
}

static Value min_entry(List a) { return py::min(py::each(py::chain({py::pack(a)}))); }

static Value max_entry(List a) { return py::max(py::each(py::chain({py::pack(a)}))); }

static Value padding_by_sign(Value margins) {
  Value before, after, whole;
  return [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({py::function(min_entry, {}), py::function(max_entry, {})}))) { py::on_append(result, [&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(margins)) { whole = py::unpacked(each_1, 2); before = py::at(whole, 0); after = py::at(whole, 1); py::on_append(result_1, py::pack({py::call(each, {before, 0}), py::call(each, {after, 0})})); } return result_1; }()); } return result; }();
}

static Value padding_pad(Value input, Value pad, Value mode, Value value) {
  Value amounts, margins, whole, cuts, additions;
  if ((mode == "constant")) {
    return padding_constant_pad_nd(input, pad, (py::is(value, py::None) ? Value(0) : value));
  }
  amounts = py::as_ints("pad", "pad", pad);
  margins = padding_margins(py::get_shape(input), amounts, mode);
  if (value) {
    py::raise(py::on_format({"pad: mode {!r} takes no value, but got {}. Leave it out.", mode, value}));
  }
  if ((py::min({amounts}) >= 0)) {
    return ((mode == "circular") ? py::call(p_pad, {input, margins, mode, 0}) : padding_pad_in_format(input, margins, mode, 0));
  }
  whole = py::unpacked(padding_by_sign(margins), 2);
  cuts = py::at(whole, 0);
  additions = py::at(whole, 1);
  if ((mode == "circular")) {
    return py::call(p_pad, {py::call(p_pad, {input, cuts, "constant", 0}), additions, mode, 0});
  }
  return padding_pad_in_format(padding_pad_in_format(input, additions, mode, 0), cuts, "constant", 0);
}

static Value op_pad(List a) { return padding_pad(a[0], a[1], a[2], a[3]); }

static Value op_constant_pad_nd(List a) { return padding_constant_pad_nd(a[0], a[1], a[2]); }

static Value shuffles_checked_factor(Value op, Value input, Value factor) {
  Value factor_1;
  factor_1 = factor;
  factor_1 = py::as_int(op, "the factor", factor);
  if (((py::get_ndim(input) < 3) || (factor_1 < 1))) {
    py::raise(py::on_format({"{}: needs at least 3 dimensions and a positive factor, but got shape {} and {}.", op, py::tuple(py::get_shape(input)), factor_1}));
  }
  return factor_1;
}

static Value spatial_to_channels_last(Value tensor) {
  Value wanted, is_done;
  wanted = ((py::get_ndim(tensor) == 4) ? Value(2) : Value(3));
  is_done = (py::on_stride({tensor}) == formats_format_strides("to", py::get_shape(tensor), wanted));
  return (is_done ? tensor : py::call(p_clone, {tensor, py::get_kind(tensor), formats_strides_for_copy("clone", tensor, wanted)}));
}

static Value shuffles_rearranged(Value input, Value parts, Value order, Value shape) {
  Value moved, result;
  moved = reshaping_permute(reshaping_reshaped(input, parts), py::pack({py::chain({py::range({(py::len(parts) - py::len(order))}), order})}), py::None);
  result = reshaping_reshaped(py::call(p_clone, {moved, py::get_kind(moved), formats_strides_for_copy("clone", moved, 0)}), shape);
  return ((py::contains(py::pack({4, 5}), py::get_ndim(input)) && py::is_channels_last(input)) ? spatial_to_channels_last(result) : result);
}

static Value constant_table_v13() {
  static const Value table = py::lasting(py::pack({-2, -4, -1, -3}));
  return table;
}

static Value shuffles_pixel_shuffle(Value input, Value upscale_factor) {
  Value r, whole, batch, deep, height, width, channels, parts;
  r = shuffles_checked_factor("pixel_shuffle", input, upscale_factor);
  whole = py::unpacked(py::get_shape(input), py::None);
  batch = py::at(whole, py::slice({0, -3, py::None}));
  deep = py::at(whole, -3);
  height = py::at(whole, -2);
  width = py::at(whole, -1);
  if ((deep % py::pow(r, 2))) {
    py::raise(py::on_format({"pixel_shuffle: the {} channels must be divisible by upscale_factor squared, {}.", deep, py::pow(r, 2)}));
  }
  channels = py::floordiv(deep, py::pow(r, 2));
  parts = py::chain({batch, py::pack({channels, r, r, height, width})});
  return shuffles_rearranged(input, parts, constant_table_v13(), py::chain({batch, py::pack({channels, (height * r), (width * r)})}));
}

static Value op_pixel_shuffle(List a) { return shuffles_pixel_shuffle(a[0], a[1]); }

static Value constant_table_v14() {
  static const Value table = py::lasting(py::pack({-3, -1, -4, -2}));
  return table;
}

static Value shuffles_pixel_unshuffle(Value input, Value downscale_factor) {
  Value r, whole, batch, channels, height, width, parts;
  r = shuffles_checked_factor("pixel_unshuffle", input, downscale_factor);
  whole = py::unpacked(py::get_shape(input), py::None);
  batch = py::at(whole, py::slice({0, -3, py::None}));
  channels = py::at(whole, -3);
  height = py::at(whole, -2);
  width = py::at(whole, -1);
  if (((height % r) || (width % r))) {
    py::raise(py::on_format({"pixel_unshuffle: height {} and width {} must be divisible by the factor, {}.", height, width, r}));
  }
  parts = py::chain({batch, py::pack({channels, py::floordiv(height, r), r, py::floordiv(width, r), r})});
  return shuffles_rearranged(input, parts, constant_table_v14(), py::chain({batch, py::pack({(channels * py::pow(r, 2)), py::floordiv(height, r), py::floordiv(width, r)})}));
}

static Value op_pixel_unshuffle(List a) { return shuffles_pixel_unshuffle(a[0], a[1]); }

static Value fused_fusable(Value tensors, Value doubles) {
  Value kind, tensor;
  kind = ((doubles && !py::is(py::at(tensors, 0), py::None) && py::is(py::get_kind(py::at(tensors, 0)), dtype_float64)) ? Value(dtype_float64) : Value(dtype_float32));
  for (Value each : py::each(tensors)) {
    tensor = each;
    if ((!py::is(tensor, py::None) && !py::is(py::get_kind(tensor), kind))) {
      return false;
    }
  }
  return true;
}

static Value creation_new_empty_v2(Value self, Value sizes, Value size, Value dtype) {
  Value kind;
  kind = creation_requested_kind_v2("new_empty", dtype, self, py::None);
  return creation_deliver("new_empty", creation_filled(kind, py::check_sizes("new_empty", py::spread_ints({"new_empty", "size", sizes, size})), py::None, py::None, self));
}

static Value gathering_as_index(Value op, Value index) {
  Value dtype;
  dtype = py::get_kind(index);
  if (py::is(dtype, dtype_int64)) {
    return index;
  }
  if (!py::is(dtype, dtype_int32)) {
    py::raise(py::on_format({"{}: the index must have dtype int32 or int64, but has {}. Convert it with `.long()`.", op, dtype}));
  }
  return conversion_cast(index, dtype_int64);
}

static Value gathering_element_index(Value op, Value input, Value dim, Value index) {
  Value held, held_1, shape, counts;
  shape = (held = py::get_shape(input), held ? held : py::pack({1}));
  counts = (held_1 = py::get_shape(index), held_1 ? held_1 : py::pack({1}));
  if (py::contains(counts, 0)) {
    return creation_new_empty_v2(index, py::pack({(py::pack({0}) * py::len(shape))}), py::None, dtype_int64);
  }
  if (((counts != shape) && ((py::len(counts) != py::len(shape)) || py::any([&] { Value result = py::pack({}); for (Value each : py::each(py::range({py::len(shape)}))) { if ((each != dim)) py::on_append(result, (py::at(counts, each) > py::at(shape, each))); } return result; }())))) {
    py::raise(py::on_format({"{}: an index of shape {} must have as many dimensions as the input of shape {}, and be no larger except in dimension {}.", op, py::tuple(py::get_shape(index)), py::tuple(py::get_shape(input)), dim}));
  }
  return gathering_as_index(op, (py::get_ndim(index) ? index : py::at(index, py::None)));
}

static Value gathering_gather(Value input, Value dim, Value index, Value sparse_grad) {
  Value ndim, shape, dim_1, result;
  dim_1 = dim;
  ndim = py::get_ndim(input);
  shape = py::get_shape(index);
  dim_1 = py::normalize_dim("gather", dim, ndim);
  if ((sparse_grad && py::get_requires_grad(input))) {
    return py::absent("gathering");
  }
  if (((ndim == 1) && !shape && py::is(py::get_kind(index), dtype_int64) && fused_fusable(py::pack({input}), false))) {
    return py::call(p_fused_gather, {input, index});
  }
  result = py::call(p_gather, {(ndim ? input : py::at(input, py::None)), dim_1, gathering_element_index("gather", input, dim_1, index), "gather"});
  if ((py::get_shape(result) != shape)) {
    result = conversion_clone(reshaping_view(result, py::pack({shape}), py::None, py::None), py::None);
  }
  return result;
}

static Value op_gather(List a) { return gathering_gather(a[0], a[1], a[2], a[3]); }

static Value scattering_chosen_update(Value op, Value choices) {
  if (!py::contains(choices, py::None)) {
    py::raise(py::on_format({"{}: reduce must be one of {}, but got None.", op, py::tuple(choices)}));
  }
  return py::at(choices, py::None);
}

static Value constant_table_v15() {
  static const Value table = py::lasting(py::dict(py::pack({py::pack({py::None, p_scatter}), py::pack({"add", p_scatter_add}), py::pack({"multiply", p_scatter_prod})})));
  return table;
}

static Value gt_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), (py::at(held, 0) > py::at(held, 1)));
}

static Value slice_entry(List a) { return py::slice(py::each(py::chain({py::pack(a)}))); }

static Value scattering_checked_elements(Value op, Value input, Value dim, Value index, Value src) {
  Value dim_1, index_1, held, counts, shape;
  dim_1 = dim;
  index_1 = index;
  dim_1 = py::normalize_dim(op, dim, py::get_ndim(input));
  arguments_check_same_dtype(op, input, py::pack({src}));
  index_1 = gathering_element_index(op, input, dim_1, index);
  counts = py::get_shape(index_1);
  shape = (held = py::get_shape(src), held ? held : py::pack({1}));
  if ((counts == shape)) {
    return py::pack({dim_1, index_1, src});
  }
  if (py::contains(counts, 0)) {
    return py::pack({dim_1, index_1, reshaping_view(py::at(reshaping_reshape(src, py::pack({-1}), py::None), py::slice({py::None, 0, py::None})), py::pack({counts}), py::None, py::None)});
  }
  if (((py::len(counts) != py::len(shape)) || py::any(py::map({py::function(gt_entry, {}), counts, shape})))) {
    py::raise(py::on_format({"{}: an index of shape {} must have as many dimensions as src of shape {}, and be no larger in any.", op, counts, py::tuple(py::get_shape(src))}));
  }
  return py::pack({dim_1, index_1, py::at(src, py::tuple(py::map({py::function(slice_entry, {}), counts})))});
}

static Value outputs_stored(Value op, Value result, Value operands, Value casts) { return result; }

static Value outputs_updated(Value op, Value update, Value input, Value arguments) {
  Value table, result;
  table = (py::get_ndim(input) ? input : py::at(input, py::None));
  result = py::apply(update, py::chain({py::pack({(py::get_contiguous(table) ? table : conversion_contiguous(table, 0))}), arguments}));
  return outputs_stored(op, (py::is(table, input) ? result : conversion_clone(py::at(result, 0), py::None)), py::chain({arguments}), false);
}

static Value scattering_number_for(Value op, Value input, Value value) { return creation_filled(py::get_kind(input), py::pack({}), arguments_fitted_number(op, value, py::get_dtype(input)), py::None, py::None); }

static Value outputs_stored_v2(Value op, Value result, Value operands, Value operands_1, Value operands_2, Value operands_3, Value casts) { return result; }

static Value outputs_updated_v2(Value op, Value update, Value input, Value arguments, Value arguments_1, Value arguments_2, Value arguments_3) {
  Value table, result;
  table = (py::get_ndim(input) ? input : py::at(input, py::None));
  result = py::call(update, {(py::get_contiguous(table) ? table : conversion_contiguous(table, 0)), arguments, arguments_1, arguments_2, arguments_3});
  return outputs_stored_v2(op, (py::is(table, input) ? result : conversion_clone(py::at(result, 0), py::None)), arguments, arguments_1, arguments_2, arguments_3, false);
}

static Value scattering_scatter(Value input, Value dim, Value index, Value src, Value value) {
  Value update, dim_1, number;
  dim_1 = dim;
  if ((Value(py::is(src, py::None)) == py::is(value, py::None))) {
    py::raise("scatter: give either a tensor `src` or a number `value`.");
  }
  update = scattering_chosen_update("scatter", constant_table_v15());
  if (py::is_a(src, kTensor)) {
    return outputs_updated("scatter", update, input, py::chain({scattering_checked_elements("scatter", input, dim, index, src), py::pack({"scatter"})}));
  }
  dim_1 = py::normalize_dim("scatter", dim, py::get_ndim(input));
  number = scattering_number_for("scatter", input, (py::is(src, py::None) ? value : src));
  return outputs_updated_v2("scatter", update, input, dim_1, gathering_element_index("scatter", input, dim_1, index), number, "scatter");
}

static Value op_scatter_value(List a) { return scattering_scatter(a[0], a[1], a[2], py::None, a[3]); }

static Value op_scatter_src(List a) { return scattering_scatter(a[0], a[1], a[2], a[3], py::None); }

static Value scattering_chosen_update_v2(Value op, Value reduce, Value choices) {
  if (!py::contains(choices, reduce)) {
    py::raise(py::on_format({"{}: reduce must be one of {}, but got {!r}.", op, py::tuple(choices), reduce}));
  }
  return py::at(choices, reduce);
}

static Value scattering_scatter_v2(Value input, Value dim, Value index, Value src, Value value, Value reduce) {
  Value update, dim_1, number;
  dim_1 = dim;
  if ((Value(py::is(src, py::None)) == py::is(value, py::None))) {
    py::raise("scatter: give either a tensor `src` or a number `value`.");
  }
  update = scattering_chosen_update_v2("scatter", reduce, constant_table_v15());
  if (py::is_a(src, kTensor)) {
    return outputs_updated("scatter", update, input, py::chain({scattering_checked_elements("scatter", input, dim, index, src), py::pack({"scatter"})}));
  }
  dim_1 = py::normalize_dim("scatter", dim, py::get_ndim(input));
  number = scattering_number_for("scatter", input, (py::is(src, py::None) ? value : src));
  return outputs_updated_v2("scatter", update, input, dim_1, gathering_element_index("scatter", input, dim_1, index), number, "scatter");
}

static Value op_scatter_reduce(List a) { return scattering_scatter_v2(a[0], a[1], a[2], a[3], py::None, a[4]); }

static Value op_scatter_value_reduce(List a) { return scattering_scatter_v2(a[0], a[1], a[2], py::None, a[3], a[4]); }

static Value outputs_check_apart(Value op, Value target, Value operands, Value resized) {
  Value block, operand, written, read, meet;
  block = py::get_storage_block(target);
  for (Value each : py::each(operands)) {
    operand = each;
    if ((py::is_a(operand, kTensor) && py::is(py::get_storage_block(operand), block))) {
      written = target;
      read = operand;
      meet = (py::max({py::get_offset(written), py::get_offset(read)}) < py::min({py::get_reach(written), py::get_reach(read)}));
      if ((resized || (py::get_is_dense(written) && py::get_is_dense(read) && meet))) {
        py::raise(py::on_format({"{}: some elements of an input and of the written tensor refer to a single memory location. Call `.clone()` on the input first.", op}));
      }
    }
  }
  return py::None;
}

static Value facts_update_in_place(Value update, Value input, Value others) {
  Value writer;
  writer = py::get_in_place(update);
  py::apply(writer, py::chain({py::pack({input}), others}));
  return input;
}

static Value outputs_updated_v3(Value op, Value update, Value input, Value arguments) {
  Value table;
  table = (py::get_ndim(input) ? input : py::at(input, py::None));
  outputs_check_apart(op, input, py::chain({arguments}), false);
  facts_update_in_place(update, table, py::chain({arguments}));
  return input;
}

static Value facts_update_in_place_v2(Value update, Value input, Value others, Value others_1, Value others_2, Value others_3) {
  Value writer;
  writer = py::get_in_place(update);
  py::call(writer, {input, others, others_1, others_2, others_3});
  return input;
}

static Value outputs_updated_v4(Value op, Value update, Value input, Value arguments, Value arguments_1, Value arguments_2, Value arguments_3) {
  Value table;
  table = (py::get_ndim(input) ? input : py::at(input, py::None));
  outputs_check_apart(op, input, py::pack({arguments, arguments_1, arguments_2, arguments_3}), false);
  facts_update_in_place_v2(update, table, arguments, arguments_1, arguments_2, arguments_3);
  return input;
}

static Value scattering_scatter_v3(Value input, Value dim, Value index, Value src, Value value) {
  Value update, dim_1, number;
  dim_1 = dim;
  if ((Value(py::is(src, py::None)) == py::is(value, py::None))) {
    py::raise("scatter: give either a tensor `src` or a number `value`.");
  }
  update = scattering_chosen_update("scatter", constant_table_v15());
  if (py::is_a(src, kTensor)) {
    return outputs_updated_v3("scatter", update, input, py::chain({scattering_checked_elements("scatter", input, dim, index, src), py::pack({"scatter"})}));
  }
  dim_1 = py::normalize_dim("scatter", dim, py::get_ndim(input));
  number = scattering_number_for("scatter", input, (py::is(src, py::None) ? value : src));
  return outputs_updated_v4("scatter", update, input, dim_1, gathering_element_index("scatter", input, dim_1, index), number, "scatter");
}

static Value op_scatter__src(List a) { return scattering_scatter_v3(a[0], a[1], a[2], a[3], py::None); }

static Value op_scatter__value(List a) { return scattering_scatter_v3(a[0], a[1], a[2], py::None, a[3]); }

static Value scattering_scatter_v4(Value input, Value dim, Value index, Value src, Value value, Value reduce) {
  Value update, dim_1, number;
  dim_1 = dim;
  if ((Value(py::is(src, py::None)) == py::is(value, py::None))) {
    py::raise("scatter: give either a tensor `src` or a number `value`.");
  }
  update = scattering_chosen_update_v2("scatter", reduce, constant_table_v15());
  if (py::is_a(src, kTensor)) {
    return outputs_updated_v3("scatter", update, input, py::chain({scattering_checked_elements("scatter", input, dim, index, src), py::pack({"scatter"})}));
  }
  dim_1 = py::normalize_dim("scatter", dim, py::get_ndim(input));
  number = scattering_number_for("scatter", input, (py::is(src, py::None) ? value : src));
  return outputs_updated_v4("scatter", update, input, dim_1, gathering_element_index("scatter", input, dim_1, index), number, "scatter");
}

static Value op_scatter__reduce(List a) { return scattering_scatter_v4(a[0], a[1], a[2], a[3], py::None, a[4]); }

static Value op_scatter__value_reduce(List a) { return scattering_scatter_v4(a[0], a[1], a[2], py::None, a[3], a[4]); }

static Value outputs_updated_v5(Value op, Value input, Value arguments) {
  Value table, result;
  table = (py::get_ndim(input) ? input : py::at(input, py::None));
  result = py::apply(p_scatter_add, py::chain({py::pack({(py::get_contiguous(table) ? table : conversion_contiguous(table, 0))}), arguments}));
  return outputs_stored(op, (py::is(table, input) ? result : conversion_clone(py::at(result, 0), py::None)), py::chain({arguments}), false);
}

static Value scattering_scatter_add(Value input, Value dim, Value index, Value src) { return outputs_updated_v5("scatter_add", input, py::chain({scattering_checked_elements("scatter_add", input, dim, index, src), py::pack({"scatter_add"})})); }

static Value op_scatter_add(List a) { return scattering_scatter_add(a[0], a[1], a[2], a[3]); }

static Value facts_update_in_place_v3(Value input, Value others) {
  py::apply(p_scatter_add_, py::chain({py::pack({input}), others}));
  return input;
}

static Value outputs_updated_v6(Value op, Value input, Value arguments) {
  Value table;
  table = (py::get_ndim(input) ? input : py::at(input, py::None));
  outputs_check_apart(op, input, py::chain({arguments}), false);
  facts_update_in_place_v3(table, py::chain({arguments}));
  return input;
}

static Value scattering_scatter_add_v2(Value input, Value dim, Value index, Value src) { return outputs_updated_v6("scatter_add", input, py::chain({scattering_checked_elements("scatter_add", input, dim, index, src), py::pack({"scatter_add"})})); }

static Value op_scatter_add_(List a) { return scattering_scatter_add_v2(a[0], a[1], a[2], a[3]); }

static Value gathering_slice_index(Value op, Value index) {
  Value ndim;
  ndim = py::get_ndim(index);
  if ((ndim > 1)) {
    py::raise(py::on_format({"{}: the index must be a vector, but has shape {}. Use `.flatten()`.", op, py::tuple(py::get_shape(index))}));
  }
  return gathering_as_index(op, (ndim ? index : py::at(index, py::None)));
}

static Value gathering_index_select(Value input, Value dim, Value index) {
  Value ndim, next, next_1, dim_1, vector, result;
  dim_1 = dim;
  ndim = py::get_ndim(input);
  next = py::normalize_dim("index_select", dim, ndim);
  next_1 = gathering_slice_index("index_select", index);
  dim_1 = next;
  vector = next_1;
  if (ndim) {
    result = py::call(p_gather, {input, dim_1, vector, "index_select"});
  } else {
    if ((py::len(vector) == 1)) {
      result = conversion_clone(py::at(py::call(p_gather, {py::at(input, py::None), 0, vector, "index_select"}), 0), py::None);
    } else {
      py::raise(py::on_format({"index_select: a 0-dim tensor takes exactly one index, but got {}.", py::len(vector)}));
    }
  }
  return result;
}

static Value op_index_select(List a) { return gathering_index_select(a[0], a[1], a[2]); }

static Value layout_moved_shape(Value shape, Value dim, Value index_shape) { return ((py::len(index_shape) > 1) ? index_shape : py::chain({py::at(shape, py::slice({py::None, dim, py::None})), index_shape, py::at(shape, py::slice({(dim + 1), py::None, py::None}))})); }

static Value scattering_checked_slices(Value op, Value input, Value dim, Value index, Value source) {
  Value next, next_1, dim_1, index_1, held, held_1, shape, wanted, held_2, held_3, miscounted;
  dim_1 = dim;
  index_1 = index;
  next = py::normalize_dim(op, dim, py::get_ndim(input));
  next_1 = gathering_slice_index(op, index);
  dim_1 = next;
  index_1 = next_1;
  arguments_check_same_dtype(op, input, py::pack({source}));
  shape = (held = py::get_shape(source), held ? held : py::pack({1}));
  wanted = layout_moved_shape((held_1 = py::get_shape(input), held_1 ? held_1 : py::pack({1})), dim_1, py::get_shape(index_1));
  if (((shape != wanted) || ((op != "index_copy") && (py::get_ndim(source) != py::get_ndim(input))))) {
    miscounted = (held_3 = (op == "index_copy"), held_3 ? (held_2 = (py::len(shape) != py::len(wanted)), held_2 ? held_2 : (py::at(shape, dim_1) != py::at(wanted, dim_1))) : held_3);
    py::raise(py::on_format({"{}: {} indices along dimension {} of shape {} need a source of shape {}, but got {}.", op, py::len(index_1), dim_1, py::tuple(py::get_shape(input)), wanted, py::tuple(py::get_shape(source))}));
  }
  return py::pack({dim_1, index_1, source});
}

static Value outputs_updated_v7(Value op, Value input, Value arguments, Value arguments_1, Value arguments_2, Value arguments_3) {
  Value table, result;
  table = (py::get_ndim(input) ? input : py::at(input, py::None));
  result = py::call(p_scatter_add, {(py::get_contiguous(table) ? table : conversion_contiguous(table, 0)), arguments, arguments_1, arguments_2, arguments_3});
  return outputs_stored_v2(op, (py::is(table, input) ? result : conversion_clone(py::at(result, 0), py::None)), arguments, arguments_1, arguments_2, arguments_3, false);
}

static Value scattering_index_add(Value input, Value dim, Value index, Value source, Value alpha) {
  Value whole, dim_1, index_1, source_1;
  dim_1 = dim;
  index_1 = index;
  source_1 = source;
  whole = py::unpacked(scattering_checked_slices("index_add", input, dim, index, source), 3);
  dim_1 = py::at(whole, 0);
  index_1 = py::at(whole, 1);
  source_1 = py::at(whole, 2);
  if ((alpha != 1)) {
    source_1 = (source_1 * arguments_fitted_number("index_add", alpha, py::get_dtype(input)));
  }
  return outputs_updated_v7("index_add", input, dim_1, index_1, source_1, "index_add");
}

static Value op_index_add(List a) { return scattering_index_add(a[0], a[1], a[2], a[3], a[4]); }

static Value facts_update_in_place_v4(Value input, Value others, Value others_1, Value others_2, Value others_3) {
  py::call(p_scatter_add_, {input, others, others_1, others_2, others_3});
  return input;
}

static Value outputs_updated_v8(Value op, Value input, Value arguments, Value arguments_1, Value arguments_2, Value arguments_3) {
  Value table;
  table = (py::get_ndim(input) ? input : py::at(input, py::None));
  outputs_check_apart(op, input, py::pack({arguments, arguments_1, arguments_2, arguments_3}), false);
  facts_update_in_place_v4(table, arguments, arguments_1, arguments_2, arguments_3);
  return input;
}

static Value scattering_index_add_v2(Value input, Value dim, Value index, Value source, Value alpha) {
  Value whole, dim_1, index_1, source_1;
  dim_1 = dim;
  index_1 = index;
  source_1 = source;
  whole = py::unpacked(scattering_checked_slices("index_add", input, dim, index, source), 3);
  dim_1 = py::at(whole, 0);
  index_1 = py::at(whole, 1);
  source_1 = py::at(whole, 2);
  if ((alpha != 1)) {
    source_1 = (source_1 * arguments_fitted_number("index_add", alpha, py::get_dtype(input)));
  }
  return outputs_updated_v8("index_add", input, dim_1, index_1, source_1, "index_add");
}

static Value op_index_add_(List a) { return scattering_index_add_v2(a[0], a[1], a[2], a[3], a[4]); }

static Value subscripts_writable_copy(Value input, Value sources) {
  Value input_1, source;
  input_1 = input;
  for (Value each : py::each(sources)) {
    source = each;
  }
  return py::call(p_clone, {input_1, py::get_kind(input_1), formats_strides_for_copy("clone", input_1, py::None)});
}

static Value gathering_check_int64(Value op, Value index) {
  if (!py::is(py::get_kind(index), dtype_int64)) {
    py::raise(py::on_format({"{}: the index must have dtype int64, but has {}. Convert it with `.long()`.", op, py::get_dtype(index)}));
  }
  return py::None;
}

static Value creation_new_zeros_v2(Value self, Value sizes, Value size, Value dtype) {
  Value kind;
  kind = creation_requested_kind_v2("new_zeros", dtype, self, py::None);
  return creation_deliver("new_zeros", creation_filled(kind, py::check_sizes("new_zeros", py::spread_ints({"new_zeros", "size", sizes, size})), 0, py::None, self));
}

static Value creation_new_ones_v2(Value self, Value sizes, Value size, Value dtype) {
  Value kind;
  kind = creation_requested_kind_v2("new_ones", dtype, self, py::None);
  return creation_deliver("new_ones", creation_filled(kind, py::check_sizes("new_ones", py::spread_ints({"new_ones", "size", sizes, size})), 1, py::None, self));
}

static Value facts_update_in_place_v5(Value input, Value others, Value others_1, Value others_2, Value others_3) {
  py::call(p_index_put_, {input, others, others_1, others_2, others_3});
  return input;
}

static Value scattering_index_fill(Value self, Value dim, Value index, Value value) {
  Value next, next_1, dim_1, index_1, value_1, next_2, next_3, table, named;
  dim_1 = dim;
  index_1 = index;
  value_1 = value;
  gathering_check_int64("index_fill", index);
  next = py::normalize_dim("index_fill", dim, py::get_ndim(self));
  next_1 = gathering_slice_index("index_fill", index);
  dim_1 = next;
  index_1 = next_1;
  if (!py::is_a(value, kTensor)) {
    value_1 = creation_filled(py::get_kind(self), py::pack({}), arguments_fitted_number("index_fill", value, py::get_dtype(self)), py::None, py::None);
  } else {
    if (bool(py::get_ndim(value_1))) {
      py::raise(py::on_format({"index_fill: value must be a 0-dimensional tensor that converts to {}, but is {} of shape {}.", py::get_dtype(self), py::get_dtype(value_1), py::tuple(py::get_shape(value_1))}));
    }
  }
  outputs_check_apart("index_fill", self, py::pack({index_1}), false);
  next_2 = (py::get_ndim(self) ? self : py::at(self, py::None));
  next_3 = conversion_cast(value_1, py::get_dtype(self));
  table = next_2;
  value_1 = next_3;
  if ((py::get_requires_grad(value_1) || history_is_expanded(table))) {
    named = (py::call(p_index_put, {creation_new_zeros_v2(index_1, py::pack({py::at(py::get_shape(table), dim_1)}), py::None, py::None), creation_new_ones_v2(index_1, py::pack({py::pack({})}), py::None, py::None), false, 0, index_1}) != 0);
    comparison_masked_fill_v2(table, reshaping_view(named, py::chain({py::pack({-1}), (py::pack({1}) * ((py::get_ndim(table) - dim_1) - 1))}), py::None, py::None), value_1);
  } else {
    facts_update_in_place_v5(table, value_1, false, dim_1, index_1);
  }
  return self;
}

static Value op_index_fill_int_Tensor(List a) { return scattering_index_fill(subscripts_writable_copy(a[0], py::pack({a[2], a[3]})), a[1], a[2], a[3]); }

static Value op_index_fill_int_Scalar(List a) { return scattering_index_fill(subscripts_writable_copy(a[0], py::pack({a[2], a[3]})), a[1], a[2], a[3]); }

static Value op_index_fill__int_Tensor(List a) { return scattering_index_fill(a[0], a[1], a[2], a[3]); }

static Value op_index_fill__int_Scalar(List a) { return scattering_index_fill(a[0], a[1], a[2], a[3]); }

static Value outputs_updated_v9(Value op, Value input, Value arguments) {
  Value table, result;
  table = (py::get_ndim(input) ? input : py::at(input, py::None));
  result = py::apply(p_scatter, py::chain({py::pack({(py::get_contiguous(table) ? table : conversion_contiguous(table, 0))}), arguments}));
  return outputs_stored(op, (py::is(table, input) ? result : conversion_clone(py::at(result, 0), py::None)), py::chain({arguments}), false);
}

static Value scattering_index_copy(Value input, Value dim, Value index, Value source) {
  gathering_check_int64("index_copy", index);
  return outputs_updated_v9("index_copy", input, py::chain({scattering_checked_slices("index_copy", input, dim, index, source), py::pack({"index_copy"})}));
}

static Value op_index_copy(List a) { return scattering_index_copy(a[0], a[1], a[2], a[3]); }

static Value facts_update_in_place_v6(Value input, Value others) {
  py::apply(p_scatter_, py::chain({py::pack({input}), others}));
  return input;
}

static Value outputs_updated_v10(Value op, Value input, Value arguments) {
  Value table;
  table = (py::get_ndim(input) ? input : py::at(input, py::None));
  outputs_check_apart(op, input, py::chain({arguments}), false);
  facts_update_in_place_v6(table, py::chain({arguments}));
  return input;
}

static Value scattering_index_copy_v2(Value input, Value dim, Value index, Value source) {
  gathering_check_int64("index_copy", index);
  return outputs_updated_v10("index_copy", input, py::chain({scattering_checked_slices("index_copy", input, dim, index, source), py::pack({"index_copy"})}));
}

static Value op_index_copy_(List a) { return scattering_index_copy_v2(a[0], a[1], a[2], a[3]); }

static Value reshaping_broadcast_tensors_v2(Value tensors, Value tensors_1) {
  Value shape;
  if (!py::all([&] { Value result = py::pack({}); for (Value each : py::each(py::pack({tensors, tensors_1}))) { py::on_append(result, py::is_a(each, kTensor)); } return result; }())) {
    py::raise(py::on_format({"broadcast_tensors: expected tensors, but got {}.", [&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(py::pack({tensors, tensors_1}))) { py::on_append(result_1, py::type_name(each_1)); } return result_1; }()}));
  }
  shape = py::broadcast_shape(py::each(py::chain({py::pack({"broadcast_tensors"}), [&] { Value result_2 = py::pack({}); for (Value each_2 : py::each(py::pack({tensors, tensors_1}))) { py::on_append(result_2, py::get_shape(each_2)); } return result_2; }()})));
  return [&] { Value result_3 = py::pack({}); for (Value each_3 : py::each(py::pack({tensors, tensors_1}))) { py::on_append(result_3, ((py::get_shape(each_3) == shape) ? each_3 : py::call(p_expand, {each_3, shape}))); } return result_3; }();
}

static Value masking_with_mask(Value op, Value input, Value mask) {
  if (!py::is(py::get_kind(mask), dtype_bool)) {
    py::raise(py::on_format({"{}: the mask must be bool, but is {}. Convert it with `.bool()`.", op, py::get_dtype(mask)}));
  }
  return ((py::get_shape(input) == py::get_shape(mask)) ? py::pack({input, mask}) : reshaping_broadcast_tensors_v2(input, mask));
}

static Value outputs_stored_v3(Value op, Value result, Value operands, Value operands_1, Value casts) { return result; }

static Value masking_masked_select(Value input, Value mask) {
  Value whole, values, marks, result;
  whole = py::unpacked(masking_with_mask("masked_select", input, mask), 2);
  values = py::at(whole, 0);
  marks = py::at(whole, 1);
  result = py::call(p_gather, {reshaping_reshape(values, py::pack({-1}), py::None), 0, py::at(py::call(p_nonzero_indices, {reshaping_reshape(marks, py::pack({-1}), py::None)}), 0), "masked_select"});
  return outputs_stored_v3("masked_select", result, input, mask, false);
}

static Value op_masked_select(List a) { return masking_masked_select(a[0], a[1]); }

static Value op_nonzero(List a) { return py::call(p_nonzero, {a[0]}); }

static Value extrema_nonempty_dims(Value op, Value input, Value dim) {
  Value shape, dims, error;
  shape = py::get_shape(input);
  dims = py::reduced_dims(op, dim, py::len(shape));
  if ((py::contains(shape, 0) && py::any([&] { Value result = py::pack({}); for (Value each : py::each(dims)) { py::on_append(result, (py::at(shape, each) == 0)); } return result; }()))) {
    error = (py::contains(py::pack({py::None, py::pack({}), py::pack({})}), dim) ? py::None : py::None);
    py::raise(py::on_format({"{}: cannot reduce the empty dimension of shape {}. Name a `dim` of non-zero size.", op, shape}));
  }
  return dims;
}

static Value extrema_with_indices(Value input, Value dim, Value keepdim) {
  Value dims;
  dims = extrema_nonempty_dims("max", input, py::as_int("max", "dim", dim));
  return (dims ? py::call(p_max, {input, dims, py::bool_(keepdim)}) : py::call(p_max, {py::at(input, py::None), py::pack({0}), false}));
}

static Value extrema_max(Value input, Value dim, Value keepdim, Value other) {
  Value result;
  if ((!py::is(other, py::None) || py::is_a(dim, kTensor))) {
    return comparison_maximum(input, (py::is(other, py::None) ? dim : other));
  }
  if (py::is(dim, py::None)) {
    result = py::call(p_amax, {input, extrema_nonempty_dims("max", input, py::None), py::bool_(keepdim)});
  } else {
    result = extrema_with_indices(input, dim, keepdim);
  }
  return result;
}

static Value counting_one_hot(Value input, Value num_classes) {
  Value count;
  if (!py::is(py::get_dtype(input), dtype_int64)) {
    py::raise(py::on_format({"one_hot: class numbers must be int64, but are {}. Convert with `.long()`.", py::get_dtype(input)}));
  }
  count = py::as_int("one_hot", "num_classes", num_classes);
  if (((count <= 0) && !py::get_numel(input))) {
    py::raise("one_hot: cannot infer the number of classes from an empty tensor. Give num_classes.");
  }
  if ((count == -1)) {
    count = py::max({(py::int_(extrema_max(input, py::None, false, py::None)) + 1), 1});
  }
  return py::call(p_one_hot, {input, py::at(py::check_sizes("one_hot", py::chain({py::get_shape(input), py::pack({count})})), -1)});
}

static Value op_one_hot(List a) { return counting_one_hot(a[0], a[1]); }

static Value gathering_take_along_dim(Value input, Value indices, Value dim) {
  Value dim_1, others, size, from_front, whole, table, index;
  dim_1 = dim;
  gathering_check_int64("take_along_dim", indices);
  if (py::is(dim, py::None)) {
    return outputs_stored_v3("take_along_dim", py::call(p_gather, {reshaping_reshape(input, py::pack({-1}), py::None), 0, reshaping_reshape(indices, py::pack({-1}), py::None), "take_along_dim"}), input, indices, false);
  }
  if ((py::get_ndim(input) != py::get_ndim(indices))) {
    py::raise(py::on_format({"take_along_dim: input and indices must have as many dimensions, but have shapes {} and {}.", py::tuple(py::get_shape(input)), py::tuple(py::get_shape(indices))}));
  }
  dim_1 = py::normalize_dim("take_along_dim", dim, py::get_ndim(input));
  if (!py::get_ndim(input)) {
    return gathering_gather(input, 0, indices, false);
  }
  others = py::broadcast_shape(py::each(py::chain({py::pack({"take_along_dim"}), [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({input, indices}))) { py::on_append(result, py::chain({py::at(py::get_shape(each), py::slice({py::None, dim_1, py::None})), py::pack({1}), py::at(py::get_shape(each), py::slice({(dim_1 + 1), py::None, py::None}))})); } return result; }()})));
  size = py::at(py::get_shape(input), dim_1);
  from_front = comparison_where(((indices < 0) & (indices >= (-size))), (indices + size), indices);
  whole = py::unpacked([&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(py::pack({input, from_front}))) { py::on_append(result_1, py::call(p_expand, {each_1, py::chain({py::at(others, py::slice({py::None, dim_1, py::None})), py::pack({py::at(py::get_shape(each_1), dim_1)}), py::at(others, py::slice({(dim_1 + 1), py::None, py::None}))})})); } return result_1; }(), 2);
  table = py::at(whole, 0);
  index = py::at(whole, 1);
  return outputs_stored_v3("take_along_dim", py::call(p_gather, {table, dim_1, index, "take_along_dim"}), input, indices, false);
}

static Value op_take_along_dim(List a) { return gathering_take_along_dim(a[0], a[1], a[2]); }

static Value op_sum_dim_IntList(List a) { return sums_sum(a[0], a[1], a[2], a[3]); }

static Value op_sum(List a) { return sums_sum(a[0], py::None, false, a[1]); }

static Value sums_check_floating(Value op, Value dtype) {
  if (!py::contains(constant_table_v2(), dtype)) {
    py::raise(py::on_format({"{}: the dtype must be floating point or complex, but is {}. Use `.float()`.", op, dtype}));
  }
  return py::None;
}

static Value sums_mean(Value input, Value dim, Value keepdim, Value dtype) {
  Value dtype_1, input_1;
  dtype_1 = dtype;
  input_1 = input;
  if (!py::is(dtype, py::None)) {
    dtype_1 = dtype;
    if ((!py::is(dtype_1, py::get_kind(input)) && py::contains(py::pack({dtype_float16, dtype_bfloat16}), dtype_1))) {
      return conversion_cast(sums_mean(input, dim, keepdim, dtype_float32), dtype_1);
    }
    input_1 = conversion_cast(input, dtype_1);
  }
  if (!py::get_differentiable(py::get_kind(input_1))) {
    sums_check_floating("mean", py::get_dtype(input_1));
  }
  return py::call(p_mean, {input_1, py::reduced_dims("mean", dim, py::get_ndim(input_1)), py::bool_(keepdim)});
}

static Value op_mean(List a) { return sums_mean(a[0], py::None, false, a[1]); }

static Value op_mean_dim(List a) { return sums_mean(a[0], a[1], a[2], a[3]); }

static Value scans_prod(Value input, Value dim, Value keepdim, Value dtype) {
  Value dims;
  dims = py::reduced_dims("prod", (py::is(dim, py::None) ? py::None : py::as_int("prod", "dim", dim)), py::get_ndim(input));
  return py::call(p_prod, {sums_accumulated("prod", input, dtype), dims, py::bool_(keepdim)});
}

static Value op_prod(List a) { return scans_prod(a[0], py::None, false, a[1]); }

static Value op_prod_dim_int(List a) { return scans_prod(a[0], a[1], a[2], a[3]); }

static Value sums_count_along(Value shape, Value dims) { return py::prod([&] { Value result = py::pack({}); for (Value each : py::each(dims)) { py::on_append(result, py::at(shape, each)); } return result; }()); }

static Value moments_spread(Value op, Value input, Value dim, Value unbiased, Value keepdim, Value correction) {
  Value next, dim_1, unbiased_1, correction_1, kind, shape, dims, count, freedom, place, size, whole;
  dim_1 = dim;
  unbiased_1 = unbiased;
  correction_1 = correction;
  if ((py::is_a(dim, kBool) && py::is(unbiased, py::None))) {
    next = dim;
    dim_1 = py::None;
    unbiased_1 = next;
  }
  if (!py::is(unbiased_1, py::None)) {
    if ((!py::is_a(unbiased_1, kBool) || !py::is(correction, py::None))) {
      py::raise(py::on_format({"{}: give either unbiased, a bool, or correction; got {!r} and {!r}.", op, unbiased_1, correction}));
    }
    correction_1 = unbiased_1;
  }
  kind = py::get_kind(input);
  shape = py::get_shape(input);
  if (!py::get_differentiable(kind)) {
    sums_check_floating(op, kind);
  }
  dims = py::reduced_dims(op, dim_1, py::len(shape));
  count = sums_count_along(shape, dims);
  freedom = (count - (py::is(correction_1, py::None) ? Value(1) : correction_1));
  if ((freedom <= 0)) {
    freedom = 0;
  }
  return py::pack({py::call(p_var, {input, dims, py::bool_(keepdim), py::float_(freedom)}), dims});
}

static Value op_var(List a) { return py::at(moments_spread("var", a[0], py::None, a[1], false, py::None), 0); }

static Value op_var_dim(List a) { return py::at(moments_spread("var", a[0], a[1], a[2], a[3], py::None), 0); }

static Value op_var_correction(List a) { return py::at(moments_spread("var", a[0], a[1], py::None, a[3], a[2]), 0); }

static Value moments_spread_v2(Value op, Value input, Value dim, Value unbiased, Value keepdim, Value correction) {
  Value next, dim_1, unbiased_1, correction_1, kind, shape, dims, count, freedom, place, size, whole;
  dim_1 = dim;
  unbiased_1 = unbiased;
  correction_1 = correction;
  if ((py::is_a(dim, kBool) && py::is(unbiased, py::None))) {
    next = dim;
    dim_1 = py::None;
    unbiased_1 = next;
  }
  if (!py::is(unbiased_1, py::None)) {
    if ((!py::is_a(unbiased_1, kBool) || !py::is(correction, py::None))) {
      py::raise(py::on_format({"{}: give either unbiased, a bool, or correction; got {!r} and {!r}.", op, unbiased_1, correction}));
    }
    correction_1 = unbiased_1;
  }
  kind = py::get_kind(input);
  shape = py::get_shape(input);
  if (!py::get_differentiable(kind)) {
    sums_check_floating(op, kind);
  }
  dims = py::reduced_dims(op, dim_1, py::len(shape));
  count = sums_count_along(shape, dims);
  freedom = (count - (py::is(correction_1, py::None) ? Value(1) : correction_1));
  if ((freedom <= 0)) {
    freedom = 0;
  }
  return py::pack({py::call(p_std, {input, dims, py::bool_(keepdim), py::float_(freedom)}), dims});
}

static Value op_std(List a) { return py::at(moments_spread_v2("std", a[0], py::None, a[1], false, py::None), 0); }

static Value op_std_dim(List a) { return py::at(moments_spread_v2("std", a[0], a[1], a[2], a[3], py::None), 0); }

static Value op_std_correction(List a) { return py::at(moments_spread_v2("std", a[0], a[1], py::None, a[3], a[2]), 0); }

static Value moments_var_mean(Value input, Value dim, Value unbiased, Value keepdim, Value correction) {
  Value whole, variance, dims;
  whole = py::unpacked(moments_spread("var_mean", input, dim, unbiased, keepdim, correction), 2);
  variance = py::at(whole, 0);
  dims = py::at(whole, 1);
  return py::pack({variance, py::call(p_mean, {input, dims, py::bool_(keepdim)})});
}

static Value op_var_mean(List a) { return moments_var_mean(a[0], py::None, a[1], false, py::None); }

static Value op_var_mean_dim(List a) { return moments_var_mean(a[0], a[1], a[2], a[3], py::None); }

static Value op_var_mean_correction(List a) { return moments_var_mean(a[0], a[1], py::None, a[3], a[2]); }

static Value moments_std_mean(Value input, Value dim, Value unbiased, Value keepdim, Value correction) {
  Value whole, deviation, dims;
  whole = py::unpacked(moments_spread_v2("std_mean", input, dim, unbiased, keepdim, correction), 2);
  deviation = py::at(whole, 0);
  dims = py::at(whole, 1);
  return py::pack({deviation, py::call(p_mean, {input, dims, py::bool_(keepdim)})});
}

static Value op_std_mean(List a) { return moments_std_mean(a[0], py::None, a[1], false, py::None); }

static Value op_std_mean_dim(List a) { return moments_std_mean(a[0], a[1], a[2], a[3], py::None); }

static Value op_std_mean_correction(List a) { return moments_std_mean(a[0], a[1], py::None, a[3], a[2]); }

static Value vector_norms_norm_operand(Value op, Value input, Value dtype) {
  Value dtype_1;
  dtype_1 = dtype;
  sums_check_floating(op, py::get_dtype(input));
  if (py::is(dtype, py::None)) {
    return input;
  }
  dtype_1 = dtype;
  if (bool(!py::is(py::own_promote_types(py::get_dtype(input), dtype_1), dtype_1))) {
    py::raise(py::on_format({"{}: dtype={} does not suit an input of {}. It must be at least as precise, and complex only if the input is.", op, dtype_1, py::get_dtype(input)}));
  }
  return conversion_cast(input, dtype_1);
}

static Value vector_norms_real_order(Value op, Value order) {
  Value number;
  number = (py::is_a(order, kTensor) ? py::on_item(order) : order);
  return number;
}

static Value extrema_amax(Value input, Value dim, Value keepdim) { return py::call(p_amax, {input, extrema_nonempty_dims("amax", input, dim), py::bool_(keepdim)}); }

static Value amax_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), extrema_amax(py::at(held, 0), py::at_or(held, 1, py::None), py::at_or(held, 2, false)));
}

static Value extrema_amin(Value input, Value dim, Value keepdim) { return py::call(p_amin, {input, extrema_nonempty_dims("amin", input, dim), py::bool_(keepdim)}); }

static Value amin_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), extrema_amin(py::at(held, 0), py::at_or(held, 1, py::None), py::at_or(held, 2, false)));
}

static Value vector_norms_vector_norm(Value x, Value ord, Value dim, Value keepdim, Value dtype) {
  Value shape, x_1, order, next, next_1, dims, keepdim_1;
  x_1 = x;
  keepdim_1 = keepdim;
  shape = py::get_shape(x);
  if ((!py::is(dtype, py::None) || !py::get_differentiable(py::get_kind(x)))) {
    x_1 = vector_norms_norm_operand("linalg.vector_norm", x, dtype);
  }
  order = (py::is_a(ord, kInt) ? ord : vector_norms_real_order("linalg.vector_norm", ord));
  next = py::reduced_dims("linalg.vector_norm", dim, py::len(shape));
  next_1 = py::bool_(keepdim);
  dims = next;
  keepdim_1 = next_1;
  if (!((Value(0) <= order) && (order < kInf))) {
    if (!sums_count_along(shape, dims)) {
      py::raise(py::on_format({"linalg.vector_norm: the norm of order {} has no value for an empty dimension of shape {}. Name a `dim` of non-zero size.", order, shape}));
    }
    if (py::isinf(order)) {
      return py::call(((order > 0) ? py::function(amax_entry, {}) : py::function(amin_entry, {})), {arithmetic_absolute(x_1), dims, keepdim_1});
    }
  }
  return py::call(p_linalg_vector_norm, {x_1, dims, keepdim_1, order});
}

static Value matrices_check_rank(Value op, Value matrices) {
  if ((py::get_ndim(matrices) < 2)) {
    py::raise(py::on_format({"{}: a matrix needs at least 2 dimensions, but got shape {}.", op, py::tuple(py::get_shape(matrices))}));
  }
  return py::None;
}

static Value constant_table_v16() {
  static const Value table = py::lasting(py::pack({"fro", "nuc", 1, -1, 2, -2, kInf, -kInf}));
  return table;
}

static Value norms_matrix_order(Value op, Value order) {
  Value order_1;
  order_1 = order;
  order_1 = (py::is_a(order, kText) ? order : vector_norms_real_order(op, order));
  if (!py::contains(constant_table_v16(), order_1)) {
    py::raise(py::on_format({"{}: a matrix norm has the order 'fro', 'nuc', \u00b11, \u00b12 or \u00b1inf, but got {!r}.", op, order_1}));
  }
  return order_1;
}

static Value constant_table_v17() {
  static const Value table = py::lasting(py::pack({"nuc", 2, -2}));
  return table;
}

static Value constant_table_v18() {
  static const Value table = py::lasting(py::pack({dtype_complex128, dtype_complex64, dtype_float32, dtype_float64}));
  return table;
}

static Value matrices_check_matrices(Value op, Value matrices) {
  matrices_check_rank(op, matrices);
  if (!py::contains(constant_table_v18(), py::get_kind(matrices))) {
    py::raise(py::on_format({"{}: expected a real or complex floating point dtype of single or double precision, but got {}. Use `.float()`.", op, py::get_dtype(matrices)}));
  }
  return py::None;
}

static Value svd_check_operands(Value op, Value A, Value driver) {
  matrices_check_matrices(op, A);
  if (!py::is(driver, py::None)) {
    py::raise(py::on_format({"{}: driver={!r} chooses among CUDA's routines. Leave it out.", op, driver}));
  }
  return py::None;
}

static Value svd_svdvals(Value A, Value driver) {
  svd_check_operands("linalg.svdvals", A, driver);
  return py::absent("svd");
}

static Value reduction_reduced_shape(Value shape, Value dims, Value keepdim) {
  Value dim, size, whole, dim_1, size_1, whole_1;
  if (keepdim) {
    return [&] { Value result = py::pack({}); for (Value each : py::each(py::enumerate({shape}))) { whole = py::unpacked(each, 2); dim = py::at(whole, 0); size = py::at(whole, 1); py::on_append(result, (py::contains(dims, dim) ? Value(1) : size)); } return result; }();
  }
  return [&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(py::enumerate({shape}))) { whole_1 = py::unpacked(each_1, 2); dim_1 = py::at(whole_1, 0); size_1 = py::at(whole_1, 1); if (!py::contains(dims, dim_1)) py::on_append(result_1, size_1); } return result_1; }();
}

static Value norms_matrix_norm(Value input, Value ord, Value dim, Value keepdim, Value dtype) {
  Value next, next_1, next_2, input_1, order, dims, matrices, sizes, norms;
  input_1 = input;
  matrices_check_rank("linalg.matrix_norm", input);
  next = vector_norms_norm_operand("linalg.matrix_norm", input, dtype);
  next_1 = norms_matrix_order("linalg.matrix_norm", ord);
  next_2 = py::normalize_dims("linalg.matrix_norm", dim, py::get_ndim(input));
  input_1 = next;
  order = next_1;
  dims = next_2;
  if ((py::len(dims) != 2)) {
    py::raise(py::on_format({"linalg.matrix_norm: dim must name two dimensions, but is {}.", dim}));
  }
  if ((order == "fro")) {
    return vector_norms_vector_norm(input_1, 2, dims, keepdim, py::None);
  }
  matrices = reshaping_movedim(input_1, dims, py::pack({-2, -1}));
  if (py::contains(constant_table_v17(), order)) {
    matrices_check_matrices("linalg.matrix_norm", input_1);
    sizes = svd_svdvals(matrices, py::None);
  } else {
    sizes = vector_norms_vector_norm(matrices, 1, ((py::abs(order) == 1) ? Value(-2) : Value(-1)), false, py::None);
  }
  if (((order == "nuc") || ((order > 0) && !py::at(py::get_shape(sizes), -1)))) {
    norms = sums_sum(sizes, -1, false, py::None);
  } else {
    norms = ((order > 0) ? py::call(p_amax, {sizes, extrema_nonempty_dims("amax", sizes, -1), false}) : py::call(p_amin, {sizes, extrema_nonempty_dims("amin", sizes, -1), false}));
  }
  return (keepdim ? reshaping_reshape(norms, py::pack({reduction_reduced_shape(py::get_shape(input_1), dims, true)}), py::None) : norms);
}

static Value norms_norm_method(Value self, Value p, Value dim, Value keepdim, Value dtype) {
  if (!py::is_a(p, kText)) {
    return vector_norms_vector_norm(self, (py::is(p, py::None) ? Value(2) : p), dim, keepdim, dtype);
  }
  if (((p == "fro") && (!py::is_a(dim, kTuple) || (py::len(dim) <= 2)))) {
    return vector_norms_vector_norm(self, 2, dim, keepdim, dtype);
  }
  return norms_matrix_norm(self, p, (py::is(dim, py::None) ? py::tuple(py::range({py::get_ndim(self)})) : dim), keepdim, dtype);
}

static Value norms_older_norm(Value input, Value p, Value dim, Value keepdim, Value dtype) {
  Value result;
  result = norms_norm_method(input, p, dim, keepdim, dtype);
  return result;
}

static Value op_norm_Scalar(List a) { return norms_older_norm(a[0], a[1], py::None, false, py::None); }

static Value op_norm_ScalarOpt_dim(List a) { return norms_older_norm(a[0], a[1], a[2], a[3], py::None); }

static Value op_norm_ScalarOpt_dim_dtype(List a) { return norms_older_norm(a[0], a[1], a[2], a[3], a[4]); }

static Value op_norm_ScalarOpt_dtype(List a) { return norms_older_norm(a[0], a[1], py::None, false, a[2]); }

static Value op_linalg_vector_norm(List a) { return vector_norms_vector_norm(a[0], a[1], a[2], a[3], a[4]); }

static Value promotion_floating(Value dtype) { return ((py::get_category(dtype) >= 2) ? dtype : py::default_dtype()); }

static Value log_sums_logsumexp(Value input, Value dim, Value keepdim) {
  Value next, next_1, dims, keepdim_1, input_1;
  keepdim_1 = keepdim;
  input_1 = input;
  next = py::reduced_dims("logsumexp", dim, py::get_ndim(input));
  next_1 = py::bool_(keepdim);
  dims = next;
  keepdim_1 = next_1;
  if (!py::get_differentiable(py::get_kind(input))) {
    input_1 = conversion_cast(input, promotion_floating(py::get_dtype(input)));
  }
  return py::call(p_logsumexp, {input_1, dims, keepdim_1});
}

static Value op_logsumexp(List a) { return log_sums_logsumexp(a[0], a[1], a[2]); }

static Value op_amax(List a) { return extrema_amax(a[0], (bool(a[1] == py::pack({})) ? py::None : a[1]), a[2]); }

static Value op_amin(List a) { return extrema_amin(a[0], (bool(a[1] == py::pack({})) ? py::None : a[1]), a[2]); }

static Value op_max_other(List a) { return extrema_max(a[0], py::None, false, a[1]); }

static Value op_max(List a) { return extrema_max(a[0], py::None, false, py::None); }

static Value op_max_dim(List a) { return extrema_max(a[0], a[1], a[2], py::None); }

static Value extrema_with_indices_v2(Value input, Value dim, Value keepdim) {
  Value dims;
  dims = extrema_nonempty_dims("min", input, py::as_int("min", "dim", dim));
  return (dims ? py::call(p_min, {input, dims, py::bool_(keepdim)}) : py::call(p_min, {py::at(input, py::None), py::pack({0}), false}));
}

static Value extrema_min(Value input, Value dim, Value keepdim, Value other) {
  Value result;
  if ((!py::is(other, py::None) || py::is_a(dim, kTensor))) {
    return comparison_minimum(input, (py::is(other, py::None) ? dim : other));
  }
  if (py::is(dim, py::None)) {
    result = py::call(p_amin, {input, extrema_nonempty_dims("min", input, py::None), py::bool_(keepdim)});
  } else {
    result = extrema_with_indices_v2(input, dim, keepdim);
  }
  return result;
}

static Value op_min_other(List a) { return extrema_min(a[0], py::None, false, a[1]); }

static Value op_min(List a) { return extrema_min(a[0], py::None, false, py::None); }

static Value op_min_dim(List a) { return extrema_min(a[0], a[1], a[2], py::None); }

static Value extrema_find(Value input, Value dim, Value keepdim) {
  Value dim_1;
  dim_1 = dim;
  if (!py::is(dim, py::None)) {
    dim_1 = py::as_int("argmax", "dim", dim);
  }
  return py::call(p_argmax, {input, extrema_nonempty_dims("argmax", input, dim_1), py::bool_(keepdim)});
}

static Value op_argmax(List a) { return extrema_find(a[0], a[1], a[2]); }

static Value extrema_find_v2(Value input, Value dim, Value keepdim) {
  Value dim_1;
  dim_1 = dim;
  if (!py::is(dim, py::None)) {
    dim_1 = py::as_int("argmin", "dim", dim);
  }
  return py::call(p_argmin, {input, extrema_nonempty_dims("argmin", input, dim_1), py::bool_(keepdim)});
}

static Value op_argmin(List a) { return extrema_find_v2(a[0], a[1], a[2]); }

static Value sums_test_v2(Value input, Value dim, Value keepdim) {
  Value dims, result;
  dims = ((py::is_a(dim, kTuple) && !dim) ? py::pack({}) : py::reduced_dims("any", dim, py::get_ndim(input)));
  result = py::call(p_any, {input, dims, py::bool_(keepdim)});
  return (py::is(py::get_kind(input), dtype_uint8) ? conversion_cast(result, dtype_uint8) : result);
}

static Value op_any(List a) { return sums_test_v2(a[0], py::None, false); }

static Value op_any_dim(List a) { return sums_test_v2(a[0], a[1], a[2]); }

static Value op_any_dims(List a) { return sums_test_v2(a[0], a[1], a[2]); }

static Value op_all(List a) { return sums_test(a[0], py::None, false); }

static Value op_all_dim(List a) { return sums_test(a[0], a[1], a[2]); }

static Value op_all_dims(List a) { return sums_test(a[0], a[1], a[2]); }

static Value op_count_nonzero(List a) { return py::call(p_count_nonzero, {a[0], py::reduced_dims("count_nonzero", a[1], py::get_ndim(a[0])), false}); }

static Value op_count_nonzero_dim_IntList(List a) { return py::call(p_count_nonzero, {a[0], py::reduced_dims("count_nonzero", a[1], py::get_ndim(a[0])), false}); }

static Value scans_scan(Value input, Value dim, Value options) {
  Value ndim, dim_1, lines;
  dim_1 = dim;
  ndim = py::get_ndim(input);
  dim_1 = py::normalize_dim("cumsum", dim, ndim);
  if (ndim) {
    return py::call(p_cumsum, {input, dim_1, options});
  }
  lines = py::call(p_cumsum, {py::at(input, py::None), 0, options});
  return (py::is_a(lines, kTuple) ? [&] { Value result = py::pack({}); for (Value each : py::each(lines)) { py::on_append(result, py::at(each, 0)); } return result; }() : py::at(lines, 0));
}

static Value op_cumsum(List a) { return scans_scan(sums_accumulated("cumsum", a[0], a[2]), a[1], false); }

static Value scans_scan_v2(Value input, Value dim) {
  Value ndim, dim_1, lines;
  dim_1 = dim;
  ndim = py::get_ndim(input);
  dim_1 = py::normalize_dim("cumprod", dim, ndim);
  if (ndim) {
    return py::call(p_cumprod, {input, dim_1});
  }
  lines = py::call(p_cumprod, {py::at(input, py::None), 0});
  return (py::is_a(lines, kTuple) ? [&] { Value result = py::pack({}); for (Value each : py::each(lines)) { py::on_append(result, py::at(each, 0)); } return result; }() : py::at(lines, 0));
}

static Value op_cumprod(List a) { return scans_scan_v2(sums_accumulated("cumprod", a[0], a[2]), a[1]); }

static Value calculus_sampled_dim(Value op, Value input, Value dim) {
  if (!py::get_ndim(input)) {
    py::raise(py::on_format({"{}: the input must have at least one dimension, but has none. Use `unsqueeze`.", op}));
  }
  return py::normalize_dim(op, dim, py::get_ndim(input));
}

static Value calculus_steps(Value input, Value dim) {
  Value later, earlier;
  later = py::at(input, ((py::pack({py::slice({py::None, py::None, py::None})}) * dim) + py::pack({py::slice({1, py::None, py::None}), py::Ellipsis})));
  earlier = py::at(input, ((py::pack({py::slice({py::None, py::None, py::None})}) * dim) + py::pack({py::slice({py::None, -1, py::None}), py::Ellipsis})));
  return (py::is(py::get_dtype(input), dtype_bool) ? (later != earlier) : (later - earlier));
}

static Value calculus_diff(Value input, Value n, Value dim, Value prepend, Value append) {
  Value dim_1, input_1, n_1, unused;
  dim_1 = dim;
  input_1 = input;
  n_1 = n;
  dim_1 = calculus_sampled_dim("diff", input, dim);
  if ((py::as_int("diff", "n", n) < 0)) {
    py::raise(py::on_format({"diff: the order n must not be negative, but is {}.", n}));
  }
  if ((n && (!py::is(prepend, py::None) || !py::is(append, py::None)))) {
    input_1 = joining_cat([&] { Value result = py::pack({}); for (Value each : py::each(py::pack({prepend, input, append}))) { if (!py::is(each, py::None)) py::on_append(result, each); } return result; }(), dim_1);
  }
  n_1 = py::min({n, py::at(py::get_shape(input_1), dim_1)});
  for (Value each_1 : py::each(py::range({n_1}))) {
    unused = each_1;
    input_1 = calculus_steps(input_1, dim_1);
  }
  return (n_1 ? input_1 : py::call(p_clone, {input_1, py::get_kind(input_1), formats_strides_for_copy("clone", input_1, py::None)}));
}

static Value op_diff(List a) { return calculus_diff(a[0], a[1], a[2], a[3], a[4]); }

static Value sorting_ordered_along(Value op, Value input, Value dim) {
  Value shape, dim_1;
  dim_1 = dim;
  shape = py::get_shape(input);
  dim_1 = py::normalize_dim(op, dim, py::len(shape));
  return (shape ? py::pack({input, dim_1, py::at(shape, dim_1)}) : py::pack({py::at(input, py::None), 0, 1}));
}

static Value sorting_with_values(Value op, Value input, Value dim, Value indices, Value keepdim) {
  Value values;
  if (!py::get_ndim(input)) {
    return py::pack({py::call(p_clone, {input, py::get_kind(input), formats_strides_for_copy("clone", input, py::None)}), creation_new_zeros_v2(input, py::pack({py::pack({})}), py::None, dtype_int64)});
  }
  values = py::call(p_gather, {input, dim, indices, op});
  return (keepdim ? py::pack({values, indices}) : py::pack({conversion_clone(reshaping_squeeze(values, dim), py::None), reshaping_squeeze(indices, dim)}));
}

static Value layout_has_strides(Value array, Value strides) {
  Value itemsize, size, actual, wanted, whole, held, held_1;
  itemsize = py::get_itemsize(array);
  return (held_1 = (py::get_size(array) == 0), held_1 ? held_1 : py::all([&] { Value result = py::pack({}); for (Value each : py::each(py::zip({py::get_shape(array), py::get_strides(array), strides}))) { whole = py::unpacked(each, 3); size = py::at(whole, 0); actual = py::at(whole, 1); wanted = py::at(whole, 2); py::on_append(result, (held = (size == 1), held ? held : (actual == (wanted * itemsize)))); } return result; }()));
}

static Value layout_contiguous_strides(Value shape) { return layout_strides_in_order(shape, py::range({py::len(shape)})); }

static Value outputs_laid_out_like(Value result, Value model) {
  Value strides;
  if (py::get_contiguous(model)) {
    return result;
  }
  strides = py::dense_strides(model);
  return (layout_has_strides(result, strides) ? result : py::call(p_clone, {result, py::get_kind(result), ((strides == layout_contiguous_strides(py::get_shape(result))) ? py::None : strides)}));
}

static Value sorting_sort(Value input, Value dim, Value descending, Value stable) {
  Value whole, rows, dim_1, size, whole_1, values, indices;
  dim_1 = dim;
  whole = py::unpacked(sorting_ordered_along("sort", input, dim), 3);
  rows = py::at(whole, 0);
  dim_1 = py::at(whole, 1);
  size = py::at(whole, 2);
  whole_1 = py::unpacked(sorting_with_values("sort", input, dim_1, py::call(p_rank, {rows, dim_1, 0, size, py::bool_(descending)}), true), 2);
  values = py::at(whole_1, 0);
  indices = py::at(whole_1, 1);
  return py::pack({outputs_laid_out_like(values, input), outputs_laid_out_like(indices, input)});
}

static Value op_sort(List a) { return sorting_sort(a[0], a[1], a[2], false); }

static Value op_sort_stable(List a) { return sorting_sort(a[0], a[2], a[3], a[1]); }

static Value sorting_argsort(Value input, Value dim, Value descending, Value stable) {
  Value whole, rows, dim_1, size, indices;
  dim_1 = dim;
  whole = py::unpacked(sorting_ordered_along("argsort", input, dim), 3);
  rows = py::at(whole, 0);
  dim_1 = py::at(whole, 1);
  size = py::at(whole, 2);
  indices = py::call(p_rank, {rows, dim_1, 0, size, py::bool_(descending)});
  return (py::is(rows, input) ? outputs_laid_out_like(indices, input) : py::at(indices, 0));
}

static Value op_argsort(List a) { return sorting_argsort(a[0], a[1], a[2], false); }

static Value op_argsort_stable(List a) { return sorting_argsort(a[0], a[2], a[3], a[1]); }

static Value sorting_topk(Value input, Value k, Value dim, Value largest, Value sorted) {
  Value whole, rows, dim_1, size, k_1;
  dim_1 = dim;
  k_1 = k;
  whole = py::unpacked(sorting_ordered_along("topk", input, dim), 3);
  rows = py::at(whole, 0);
  dim_1 = py::at(whole, 1);
  size = py::at(whole, 2);
  arguments_check_dtype("topk", py::get_kind(input), constant_table_v10());
  k_1 = py::as_int("topk", "k", k);
  if (!((Value(0) <= k_1) && (k_1 <= size))) {
    py::raise(py::on_format({"topk: k={} is out of range for dimension {} of size {}. Use 0 to {}.", k_1, dim_1, size, size}));
  }
  return sorting_with_values("topk", input, dim_1, py::call(p_rank, {rows, dim_1, 0, k_1, py::bool_(largest)}), true);
}

static Value op_topk(List a) { return sorting_topk(a[0], a[1], a[2], a[3], a[4]); }

static Value creation_new_full_v2(Value self, Value size, Value fill_value, Value dtype) {
  Value kind, value;
  kind = creation_requested_kind_v2("new_full", dtype, self, py::None);
  value = arguments_fitted_number("new_full", fill_value, kind);
  return creation_deliver("new_full", creation_filled(kind, py::check_sizes("new_full", py::spread_ints({"new_full", "size", py::pack({}), size})), value, py::None, self));
}

static Value median_entry(List a) { return py::at(py::pack(a), 0); }

static Value nanmedian_entry(List a) { return py::at(py::pack(a), 0); }

static Value quantiles_median(Value op, Value input, Value dim, Value keepdim) {
  Value skip_nan, dims, indices, found, found_1;
  arguments_check_dtype(op, py::get_dtype(input), constant_table_v4());
  skip_nan = (op == "nanmedian");
  if (py::is(dim, py::None)) {
    if (keepdim) {
      py::raise(py::on_format({"{}: keepdim needs a dim to keep. Name one.", op}));
    }
    if (!py::get_numel(input)) {
      return creation_new_full_v2(input, py::pack({}), (py::get_is_floating_point(py::get_kind(input)) ? Value(kNan) : py::get_min(py::get_dtype(input))), py::None);
    }
    return py::call(p_median, {input, py::tuple(py::range({py::get_ndim(input)})), false, skip_nan});
  }
  dims = extrema_nonempty_dims(op, input, py::as_int(op, "dim", dim));
  if (!dims) {
    return quantiles_median(op, py::at(input, py::None), 0, false);
  }
  indices = py::call(p_median_index, {input, dims, true, skip_nan});
  found = gathering_gather(input, dim, indices, false);
  found_1 = indices;
  return py::call(py::at(py::dict(py::pack({py::pack({"median", py::function(median_entry, {})}), py::pack({"nanmedian", py::function(nanmedian_entry, {})})})), op), {(keepdim ? py::pack({found, found_1}) : [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({found, found_1}))) { py::on_append(result, reshaping_squeeze(each, dim)); } return result; }())});
}

static Value op_median(List a) { return quantiles_median("median", a[0], py::None, false); }

static Value op_median_dim(List a) { return quantiles_median("median", a[0], a[1], a[2]); }

static Value constant_table_v19() {
  static const Value table = py::lasting(py::pack({py::None, "left", "right"}));
  return table;
}

static Value conversion_parse_destination_v2(Value args_1, Value args_2, Value copy) {
  Value first, args_3, held;
  args_3 = py::pack({args_1, args_2});
  first = args_1;
  if (py::is_a(first, kTensor)) {
    args_3 = py::pack({"cpu", py::get_dtype(first), args_2});
  } else {
    if (py::is_a(first, kKind)) {
      args_3 = py::chain({py::pack({py::None}), args_3});
    } else {
      if (((py::len(args_3) > 1) && py::is_a(py::at(args_3, 1), kBool))) {
        args_3 = py::chain({py::pack({first, py::None}), py::at(args_3, py::slice({1, py::None, py::None}))});
      }
    }
  }
  return (held = py::chain({args_3}), conversion_destination(py::at_or(held, 0, py::None), py::at_or(held, 1, py::None), py::at_or(held, 2, false), copy));
}

static Value conversion_to_v2(Value self, Value args_1, Value args_2, Value memory_format, Value copy) {
  Value whole, device, dtype, non_blocking, copy_1, old, kind, strides;
  whole = py::unpacked(conversion_parse_destination_v2(args_1, args_2, copy), 4);
  device = py::at(whole, 0);
  dtype = py::at(whole, 1);
  non_blocking = py::at(whole, 2);
  copy_1 = py::at(whole, 3);
  old = py::get_kind(self);
  kind = (dtype ? dtype : py::get_dtype(old));
  if ((py::is(kind, old) && !copy_1 && conversion_has_format(self, memory_format))) {
    return self;
  }
  strides = formats_strides_for_copy("to", self, memory_format);
  return py::call(p_to_copy, {self, kind, strides});
}

static Value conversion_parse_destination_v3(Value args_1, Value copy) {
  Value first, args_2, held;
  args_2 = py::pack({args_1});
  first = args_1;
  if (py::is_a(first, kTensor)) {
    args_2 = py::pack({"cpu", py::get_dtype(first)});
  } else {
    if (py::is_a(first, kKind)) {
      args_2 = py::chain({py::pack({py::None}), args_2});
    } else {
      if (((py::len(args_2) > 1) && py::is_a(py::at(args_2, 1), kBool))) {
        args_2 = py::chain({py::pack({first, py::None}), py::at(args_2, py::slice({1, py::None, py::None}))});
      }
    }
  }
  return (held = py::chain({args_2}), conversion_destination(py::at_or(held, 0, py::None), py::at_or(held, 1, py::None), py::at_or(held, 2, false), copy));
}

static Value conversion_to_v3(Value self, Value args_1, Value memory_format, Value copy) {
  Value whole, device, dtype, non_blocking, copy_1, old, kind, strides;
  whole = py::unpacked(conversion_parse_destination_v3(args_1, copy), 4);
  device = py::at(whole, 0);
  dtype = py::at(whole, 1);
  non_blocking = py::at(whole, 2);
  copy_1 = py::at(whole, 3);
  old = py::get_kind(self);
  kind = (dtype ? dtype : py::get_dtype(old));
  if ((py::is(kind, old) && !copy_1 && conversion_has_format(self, memory_format))) {
    return self;
  }
  strides = formats_strides_for_copy("to", self, memory_format);
  return py::call(p_to_copy, {self, kind, strides});
}

static Value from_data_copy_of_data(Value op, Value data, Value dtype) {
  Value next, dtype_1, held, result, array, device;
  dtype_1 = dtype;
  device = "cpu";
  if (py::is_a(data, kTensor)) {
    return conversion_to_v2(py::alias_of(data), "cpu", dtype, py::None, true);
  }
  next = (py::is(dtype, py::None) ? py::None : dtype);
  dtype_1 = next;
  result = py::absent("from_data");
  if (py::is(result, py::None)) {
    array = py::absent("quiet");
    result = py::absent("from_data");
  }
  device = "cpu";
  if (bool((!py::is(device, py::None) && !py::is(device, "cpu")))) {
    return conversion_to_v3(result, device, py::None, false);
  }
  return result;
}

static Value from_data_tensor_like(Value self, Value data, Value dtype) {
  Value kind, result;
  kind = creation_requested_kind_v2("new_tensor", dtype, self, py::None);
  result = from_data_copy_of_data("new_tensor", data, kind);
  return creation_deliver("new_tensor", result);
}

static Value searching_in_common_dtype(Value op, Value first, Value second) {
  Value operands, next, next_1, like, dtype;
  if ((py::is_a(first, kTensor) && py::is_a(second, kTensor) && py::is(py::get_kind(first), py::get_kind(second)))) {
    return py::pack({first, second});
  }
  if ((!py::is_a(first, kTensor) && !py::is_a(second, kTensor))) {
    py::raise(py::on_format({"{}: one operand must be a Tensor, but got {!r} and {!r}.", op, first, second}));
  }
  operands = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({first, second}))) { py::on_append(result, (py::is_a(each, kTensor) ? each : each)); } return result; }();
  next = (py::is_a(first, kTensor) ? first : second);
  next_1 = promotion_common_dtype(operands);
  like = next;
  dtype = next_1;
  if ((py::contains(constant_table_v3(), dtype) && !py::all([&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(operands)) { py::on_append(result_1, py::is_a(each_1, kTensor)); } return result_1; }()))) {
    dtype = (py::is(dtype, dtype_uint64) ? Value(dtype_uint64) : Value(dtype_int64));
  }
  return [&] { Value result_2 = py::pack({}); for (Value each_2 : py::each(operands)) { py::on_append(result_2, (py::is_a(each_2, kTensor) ? conversion_cast(each_2, dtype) : from_data_tensor_like(like, each_2, dtype))); } return result_2; }();
}

static Value outputs_stored_v4(Value op, Value result, Value casts) { return result; }

static Value searching_positions(Value op, Value sequence, Value values, Value right, Value out_int32) {
  Value whole, sequence_1, sought, positions;
  sequence_1 = sequence;
  whole = py::unpacked(searching_in_common_dtype(op, sequence, values), 2);
  sequence_1 = py::at(whole, 0);
  sought = py::at(whole, 1);
  if ((!py::get_ndim(sequence_1) || ((py::get_ndim(sequence_1) > 1) && (py::at(py::get_shape(sequence_1), py::slice({py::None, -1, py::None})) != py::at(py::get_shape(sought), py::slice({py::None, -1, py::None})))))) {
    py::raise(py::on_format({"{}: the sorted sequence of shape {} must be a vector, or match the values of shape {} in all but the last dimension.", op, py::tuple(py::get_shape(sequence_1)), py::tuple(py::get_shape(sought))}));
  }
  positions = py::call(p_searchsorted, {sequence_1, sought, py::bool_(right)});
  return outputs_stored_v4(op, (out_int32 ? conversion_cast(positions, dtype_int32) : positions), false);
}

static Value searching_searchsorted(Value sorted_sequence, Value input, Value out_int32, Value right, Value side, Value sorter) {
  Value sorted_sequence_1;
  sorted_sequence_1 = sorted_sequence;
  if ((!py::contains(constant_table_v19(), side) || (right && (side == "left")))) {
    py::raise(py::on_format({"searchsorted: side must be 'left' or 'right' and agree with right={!r}, but got {!r}.", right, side}));
  }
  if (!py::is(sorter, py::None)) {
    gathering_check_int64("searchsorted", sorter);
    if (((py::get_shape(sorter) != py::get_shape(sorted_sequence)) || !py::get_ndim(sorter))) {
      py::raise(py::on_format({"searchsorted: sorter must have the shape {} of the sequence, with at least one dimension, but has {}.", py::tuple(py::get_shape(sorted_sequence)), py::tuple(py::get_shape(sorter))}));
    }
    sorted_sequence_1 = py::call(p_gather, {sorted_sequence, (py::get_ndim(sorter) - 1), sorter, "searchsorted"});
  }
  return searching_positions("searchsorted", sorted_sequence_1, input, (right ? right : (side == "right")), out_int32);
}

static Value op_searchsorted_Tensor(List a) { return searching_searchsorted(a[0], a[1], a[2], a[3], a[4], a[5]); }

static Value searching_bucketize(Value input, Value boundaries, Value out_int32, Value right) {
  if ((py::get_ndim(boundaries) != 1)) {
    py::raise(py::on_format({"bucketize: boundaries must be a vector, but has shape {}.", py::tuple(py::get_shape(boundaries))}));
  }
  return searching_positions("bucketize", boundaries, input, right, out_int32);
}

static Value op_bucketize_Tensor(List a) { return searching_bucketize(a[0], a[1], a[2], a[3]); }

static Value matmul_product(Value op, Value input, Value other) {
  Value left, right;
  left = py::get_shape(input);
  right = py::get_shape(other);
  if (!py::is(py::get_kind(input), py::get_kind(other))) {
    arguments_check_same_dtype(op, input, py::pack({other}));
  }
  if ((!left || !right || (py::at(left, -1) != py::at(right, ((py::len(right) > 1) ? Value(-2) : Value(0)))))) {
    py::raise(py::on_format({"{}: shapes {} and {} cannot be multiplied. The first needs as many columns as the second has rows.", op, left, right}));
  }
  if ((py::len(right) == 2)) {
    return py::call(p_mm, {input, other});
  }
  if ((py::len(right) == 1)) {
    if (((py::len(left) < 3) && py::contains(py::pack({dtype_float32, dtype_float64}), py::get_kind(input)))) {
      return py::call(p_mv, {input, other});
    }
    return reshaping_reshaped(py::call(p_linear, {input, reshaping_reshaped(other, py::chain({py::pack({1}), right})), py::None}), py::at(left, py::slice({py::None, -1, py::None})));
  }
  if ((py::len(left) == 1)) {
    return reshaping_squeeze(py::call(p_bmm, {reshaping_unsqueeze(input, 0), other}), -2);
  }
  if ((py::at(left, py::slice({py::None, -2, py::None})) != py::at(right, py::slice({py::None, -2, py::None})))) {
    py::broadcast_shape({op, py::at(left, py::slice({py::None, -2, py::None})), py::at(right, py::slice({py::None, -2, py::None}))});
  }
  return py::call(p_bmm, {input, other});
}

static Value op_matmul(List a) { return matmul_product("matmul", a[0], a[1]); }

static Value matmul_strict_product(Value op, Value input, Value other, Value ranks) {
  Value left, right;
  left = py::get_shape(input);
  right = py::get_shape(other);
  if ((py::pack({py::len(left), py::len(right)}) != ranks)) {
    py::raise(py::on_format({"{}: needs operands with {} and {} dimensions, but got shapes {} and {}. `matmul` takes any.", op, py::at(ranks, 0), py::at(ranks, 1), left, right}));
  }
  if ((py::at(left, py::slice({py::None, -2, py::None})) != py::at(right, py::slice({py::None, -2, py::None})))) {
    py::raise(py::on_format({"{}: shapes {} and {} have different batch sizes. `matmul` can broadcast them.", op, left, right}));
  }
  return matmul_product(op, input, other);
}

static Value op_mm(List a) { return matmul_strict_product("mm", a[0], a[1], py::pack({2, 2})); }

static Value op_bmm(List a) { return matmul_strict_product("bmm", a[0], a[1], py::pack({3, 3})); }

static Value op_mv(List a) { return matmul_strict_product("mv", a[0], a[1], py::pack({2, 1})); }

static Value op_dot(List a) { return matmul_strict_product("dot", a[0], a[1], py::pack({1, 1})); }

static Value matmul_outer(Value input, Value vec2) {
  if (((py::get_ndim(input) != 1) || (py::get_ndim(vec2) != 1))) {
    py::raise(py::on_format({"outer: needs two vectors, but got shapes {} and {}. Flatten them.", py::tuple(py::get_shape(input)), py::tuple(py::get_shape(vec2))}));
  }
  return (reshaping_unsqueeze(input, 1) * vec2);
}

static Value op_outer(List a) { return matmul_outer(a[0], a[1]); }

static Value matmul_matmul(Value input, Value other) { return matmul_product("matmul", input, other); }

static Value matmul_linear(Value input, Value weight, Value bias) {
  Value shape, weight_shape, product;
  if (py::fits_linear(input, weight, bias)) {
    return py::call(p_linear, {input, weight, bias});
  }
  shape = py::get_shape(input);
  weight_shape = py::get_shape(weight);
  if ((!shape || !py::contains(py::pack({1, 2}), py::len(weight_shape)) || (py::at(shape, -1) != py::at(weight_shape, -1)))) {
    py::raise(py::on_format({"linear: input of shape {} and weight of shape {} cannot be multiplied. The layer's in_features must be the length of the input's last dimension.", shape, weight_shape}));
  }
  arguments_check_same_dtype("linear", input, py::pack({weight, bias}));
  product = matmul_matmul(input, reshaping_t(weight));
  return (py::is(bias, py::None) ? product : (product + reshaping_expand(bias, py::pack({py::get_shape(product)}), py::None, false)));
}

static Value addmm_lambda(Value a, Value b) { return matmul_strict_product("addmm", a, b, py::pack({2, 2})); }

static Value addmm_lambda_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a.subspan(0))}), addmm_lambda(py::at(held, 0), py::at(held, 1)));
}

static Value comparison_where_method(Value self, Value condition, Value other) { return comparison_where(condition, self, other); }

static Value addmm_scaled(Value term, Value scale) {
  if ((scale == 0)) {
    return comparison_where_method(term, creation_new_zeros_v2(term, py::pack({py::pack({})}), py::None, dtype_bool), creation_new_zeros_v2(term, py::pack({py::pack({})}), py::None, py::None));
  }
  return ((scale == 1) ? term : (term * scale));
}

static Value addmm_scaled_sum(Value op, Value input, Value product, Value beta, Value alpha) {
  Value next, next_1, beta_1, alpha_1;
  beta_1 = beta;
  alpha_1 = alpha;
  if (!py::broadcasts_to(py::get_shape(input), py::get_shape(product))) {
    py::raise(py::on_format({"{}: input of shape {} must broadcast to the product's shape {}.", op, py::tuple(py::get_shape(input)), py::tuple(py::get_shape(product))}));
  }
  next = arguments_fitted_number(op, beta, py::get_dtype(product));
  next_1 = arguments_fitted_number(op, alpha, py::get_dtype(product));
  beta_1 = next;
  alpha_1 = next_1;
  return ((((op == "addr") && (alpha_1 == 0)) ? (product * alpha_1) : addmm_scaled(product, alpha_1)) + addmm_scaled(input, beta_1));
}

static Value addmm_add_product(Value op, Value multiply, Value operands, Value beta, Value alpha) {
  Value held, kind, whole, input, left, right;
  (held = py::chain({operands}), arguments_check_same_dtype(op, py::at(held, 0), py::at(held, py::slice({1, py::None, py::None}))));
  kind = py::get_kind(py::at(operands, 0));
  whole = py::unpacked([&] { Value result = py::pack({}); for (Value each : py::each(operands)) { py::on_append(result, conversion_cast(each, py::get_dtype(py::get_wide(kind)))); } return result; }(), 3);
  input = py::at(whole, 0);
  left = py::at(whole, 1);
  right = py::at(whole, 2);
  return conversion_cast(addmm_scaled_sum(op, input, py::call(multiply, {left, right}), beta, alpha), kind);
}

static Value addmm_addmm(Value input, Value mat1, Value mat2, Value beta, Value alpha) {
  Value left, right, held, held_1, is_layer, held_2;
  left = py::get_shape(mat1);
  right = py::get_shape(mat2);
  is_layer = (held_1 = (py::len(left) == 2), held_1 ? (held = (py::chain({py::pack({py::at(left, 1)}), py::get_shape(input)}) == right), held ? (py::len(right) == 2) : held) : held_1);
  if ((is_layer && (beta == 1) && (alpha == 1) && (held_2 = py::get_kind(mat1), py::is(py::get_kind(input), held_2) && py::is(held_2, py::get_kind(mat2))))) {
    return matmul_linear(mat1, reshaping_t(mat2), input);
  }
  return addmm_add_product("addmm", py::function(addmm_lambda_entry, {}), py::pack({input, mat1, mat2}), beta, alpha);
}

static Value op_addmm(List a) { return addmm_addmm(a[0], a[1], a[2], a[3], a[4]); }

static Value out_forms_run_v3(Value input, Value args_1, Value args_2, Value beta, Value alpha) {
  Value next, source, args_3, held;
  args_3 = py::pack({args_1, args_2});
  next = input;
  source = next;
  if (bool((py::grad_enabled() && out_forms_any_requires_grad(py::pack({input, args_1, args_2, beta, alpha}))))) {
    source = py::call(p_clone, {input, py::get_kind(input), formats_strides_for_copy("clone", input, py::None)});
    args_3 = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({args_1, args_2}))) { py::on_append(result, (py::is(each, input) ? source : each)); } return result; }();
  }
  return out_forms_write_in_place("addmm_", input, (held = py::chain({args_3}), addmm_addmm(source, py::at(held, 0), py::at(held, 1), beta, alpha)));
}

static Value op_addmm_(List a) { return out_forms_run_v3(a[0], a[1], a[2], a[3], a[4]); }

static Value addmm_lambda_v2(Value a, Value b) { return matmul_strict_product("addmv", a, b, py::pack({2, 1})); }

static Value addmm_lambda_entry_v2(List a) {
  Value held;
  return (held = py::chain({py::pack(a.subspan(0))}), addmm_lambda_v2(py::at(held, 0), py::at(held, 1)));
}

static Value addmm_addmv(Value input, Value mat, Value vec, Value beta, Value alpha) {
  Value held, held_1, is_layer, held_2;
  is_layer = (held_1 = (py::get_ndim(mat) == 2), held_1 ? (held = (py::chain({py::get_shape(input), py::get_shape(vec)}) == py::get_shape(mat)), held ? (py::get_ndim(vec) == 1) : held) : held_1);
  if ((is_layer && (beta == 1) && (alpha == 1) && (held_2 = py::get_kind(mat), py::is(py::get_kind(input), held_2) && py::is(held_2, py::get_kind(vec))))) {
    return matmul_linear(vec, mat, input);
  }
  return addmm_add_product("addmv", py::function(addmm_lambda_entry_v2, {}), py::pack({input, mat, vec}), beta, alpha);
}

static Value op_addmv(List a) { return addmm_addmv(a[0], a[1], a[2], a[3], a[4]); }

static Value addmm_lambda_v3(Value a, Value b) { return matmul_strict_product("baddbmm", a, b, py::pack({3, 3})); }

static Value addmm_lambda_entry_v3(List a) {
  Value held;
  return (held = py::chain({py::pack(a.subspan(0))}), addmm_lambda_v3(py::at(held, 0), py::at(held, 1)));
}

static Value addmm_baddbmm(Value input, Value batch1, Value batch2, Value beta, Value alpha) {
  Value operands, operands_1, operands_2;
  operands = input;
  operands_1 = batch1;
  operands_2 = batch2;
  return addmm_add_product("baddbmm", py::function(addmm_lambda_entry_v3, {}), py::pack({operands, operands_1, operands_2}), beta, alpha);
}

static Value op_baddbmm(List a) { return addmm_baddbmm(a[0], a[1], a[2], a[3], a[4]); }

static Value op_linear(List a) { return matmul_linear(a[0], a[1], a[2]); }

static Value matmul_bilinear(Value input1, Value input2, Value weight, Value bias) {
  Value left, right, shape, matrices, result;
  left = py::get_shape(input1);
  right = py::get_shape(input2);
  shape = py::get_shape(weight);
  if (((py::len(shape) != 3) || (py::at(left, py::slice({-1, py::None, py::None})) != py::at(shape, py::slice({1, 2, py::None}))) || (right != py::chain({py::at(left, py::slice({py::None, -1, py::None})), py::pack({py::at(shape, 2)})})))) {
    py::raise(py::on_format({"bilinear: expected inputs of shapes (..., m) and (..., n) and a weight of shape (out, m, n), but got {}, {} and {}.", left, right, shape}));
  }
  if ((!py::is(bias, py::None) && (py::get_shape(bias) != py::at(shape, py::slice({py::None, 1, py::None}))))) {
    py::raise(py::on_format({"bilinear: bias has shape {}, but must have {}.", py::tuple(py::get_shape(bias)), py::at(shape, py::slice({py::None, 1, py::None}))}));
  }
  arguments_check_same_dtype("bilinear", input1, py::pack({input2, weight, bias}));
  matrices = reshaping_reshaped(matmul_linear(input2, reshaping_flatten(weight, 0, 1), py::None), py::chain({py::at(left, py::slice({py::None, -1, py::None})), py::at(shape, py::slice({py::None, 2, py::None}))}));
  result = reshaping_squeeze(matmul_matmul(matrices, reshaping_unsqueeze(input1, -1)), -1);
  return (py::is(bias, py::None) ? result : (result + bias));
}

static Value op_bilinear(List a) { return matmul_bilinear(a[0], a[1], a[2], a[3]); }

static Value op_einsum(List a) { return py::own_einsum(py::each(py::chain({py::pack({a[0]}), a[1]}))); }

static Value fused_widened(Value tensor) {
  if ((py::is(tensor, py::None) || py::is(py::get_wide(py::get_kind(tensor)), py::get_kind(tensor)))) {
    return tensor;
  }
  return conversion_to(tensor, py::get_dtype(py::get_wide(py::get_kind(tensor))), py::None);
}

static Value distances_along_same_length(Value x1, Value x2, Value dim) {
  Value shape, dim_1, sizes, each_2, own, whole;
  dim_1 = dim;
  shape = py::broadcast_shape({"cosine_similarity", py::get_shape(x1), py::get_shape(x2)});
  dim_1 = py::normalize_dim("cosine_similarity", dim, py::len(shape));
  sizes = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({x1, x2}))) { py::on_append(result, py::chain({(py::pack({1}) * (py::len(shape) - py::get_ndim(each))), py::get_shape(each)})); } return result; }();
  return [&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(py::zip({py::pack({x1, x2}), sizes}))) { whole = py::unpacked(each_1, 2); each_2 = py::at(whole, 0); own = py::at(whole, 1); py::on_append(result_1, reshaping_expand(each_2, py::chain({py::at(own, py::slice({py::None, dim_1, py::None})), py::pack({py::at(shape, dim_1)}), py::at(own, py::slice({(dim_1 + 1), py::None, py::None}))}), py::None, false)); } return result_1; }();
}

static Value distances_cosine_similarity(Value x1, Value x2, Value dim, Value eps) {
  Value dtype, whole, first, second, whole_1, lengths;
  dtype = promotion_common_dtype(py::pack({x1, x2}));
  if (!py::get_is_floating_point(dtype)) {
    py::raise(py::on_format({"cosine_similarity: expected floating point inputs, but got {}. Use `.float()`.", dtype}));
  }
  if ((eps < 0)) {
    py::raise(py::on_format({"cosine_similarity: eps must be non-negative, but is {}.", eps}));
  }
  whole = py::unpacked([&] { Value result = py::pack({}); for (Value each : py::each(py::pack({x1, x2}))) { py::on_append(result, fused_widened((py::is(py::get_kind(each), dtype) ? each : conversion_to(each, dtype, py::None)))); } return result; }(), 2);
  first = py::at(whole, 0);
  second = py::at(whole, 1);
  if ((py::get_shape(first) != py::get_shape(second))) {
    whole_1 = py::unpacked(distances_along_same_length(first, second, dim), 2);
    first = py::at(whole_1, 0);
    second = py::at(whole_1, 1);
  }
  lengths = [&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(py::pack({first, second}))) { py::on_append(result_1, py::call(p_floored, {vector_norms_vector_norm(each_1, 2, dim, false, py::None), eps})); } return result_1; }();
  return conversion_to(((sums_sum((first * second), dim, false, py::None) / py::at(lengths, 0)) / py::at(lengths, 1)), dtype, py::None);
}

static Value op_cosine_similarity(List a) { return distances_cosine_similarity(a[0], a[1], a[2], a[3]); }

static Value op_pairwise_distance(List a) { return vector_norms_vector_norm(((a[0] - a[1]) + py::float_(a[3])), a[2], -1, a[4], py::None); }

static Value op_relu(List a) { return py::call(p_relu, {a[0], py::None}); }

static Value op_relu_(List a) { return py::call(p_relu, {a[0], py::InPlace}); }

static Value type_entry(List a) { return py::type_name(py::at(py::pack(a), 0)); }

static Value facts_lambda(Value whole, Value items) { return py::all([&] { Value result = py::pack({}); for (Value each : py::each(items)) { py::on_append(result, py::contains(whole, each)); } return result; }()); }

static Value activations_run(Value input, Value numbers, Value numbers_1) {
  Value kind, numbers_2;
  numbers_2 = py::pack({numbers, numbers_1});
  kind = py::get_kind(input);
  if ((!py::is(kind, dtype_float32) || !facts_lambda(py::pack({"float", "int"}), py::map({py::function(type_entry, {}), py::pack({numbers, numbers_1})})))) {
    arguments_check_dtype("hardtanh", kind, constant_table_v4());
    numbers_2 = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({numbers, numbers_1}))) { py::on_append(result, arguments_fitted_number("hardtanh", each, py::get_dtype(py::get_wide(kind)))); } return result; }();
  }
  return py::apply(p_hardtanh, py::chain({py::pack({input}), numbers_2, py::pack({py::None})}));
}

static Value op_relu6(List a) { return activations_run(a[0], 0, 6); }

static Value constant_table_v20() {
  static const Value table = py::lasting(py::pack({dtype_bfloat16, dtype_float16, dtype_float32, dtype_float64, dtype_float8_e4m3fn, dtype_float8_e4m3fnuz, dtype_float8_e5m2, dtype_float8_e5m2fnuz, dtype_float8_e8m0fnu}));
  return table;
}

static Value activations_run_v2(Value input, Value numbers) {
  Value kind, numbers_1;
  numbers_1 = py::pack({numbers});
  kind = py::get_kind(input);
  if ((!py::is(kind, dtype_float32) || !facts_lambda(py::pack({"float", "int"}), py::map({py::function(type_entry, {}), py::pack({numbers})})))) {
    arguments_check_dtype("leaky_relu", kind, constant_table_v20());
    numbers_1 = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({numbers}))) { py::on_append(result, arguments_fitted_number("leaky_relu", each, py::get_dtype(py::get_wide(kind)))); } return result; }();
  }
  return py::apply(p_leaky_relu, py::chain({py::pack({input}), numbers_1, py::pack({py::None})}));
}

static Value op_leaky_relu(List a) { return activations_run_v2(a[0], a[1]); }

static Value activations_run_v3(Value input, Value numbers) {
  Value kind, numbers_1;
  numbers_1 = py::pack({numbers});
  kind = py::get_kind(input);
  if ((!py::is(kind, dtype_float32) || !facts_lambda(py::pack({"float", "int"}), py::map({py::function(type_entry, {}), py::pack({numbers})})))) {
    arguments_check_dtype("leaky_relu", kind, constant_table_v20());
    numbers_1 = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({numbers}))) { py::on_append(result, arguments_fitted_number("leaky_relu", each, py::get_dtype(py::get_wide(kind)))); } return result; }();
  }
  return py::apply(p_leaky_relu, py::chain({py::pack({input}), numbers_1, py::pack({py::InPlace})}));
}

static Value op_leaky_relu_(List a) { return activations_run_v3(a[0], a[1]); }

static Value activations_prelu(Value input, Value weight) {
  Value shape, count, channels, weight_1;
  weight_1 = weight;
  arguments_check_same_dtype("prelu", input, py::pack({weight}));
  shape = py::get_shape(input);
  count = py::get_numel(weight);
  channels = ((py::len(shape) > 1) ? py::at(shape, 1) : Value(1));
  if (((py::get_ndim(weight) > 1) || !py::contains(py::pack({1, channels}), count))) {
    py::raise(py::on_format({"prelu: weight has shape {}, but input of shape {} takes 1 slope or {}.", py::tuple(py::get_shape(weight)), shape, channels}));
  }
  if (((count != 1) && (py::len(shape) > 2))) {
    weight_1 = reshaping_view(weight, py::chain({py::pack({count}), (py::pack({1}) * (py::len(shape) - 2))}), py::None, py::None);
  }
  return py::call(p_prelu, {input, (shape ? weight_1 : reshaping_view(weight_1, py::pack({py::pack({})}), py::None, py::None))});
}

static Value op_prelu(List a) { return activations_prelu(a[0], a[1]); }

static Value activations_run_v4(Value input, Value numbers, Value numbers_1) {
  Value kind, numbers_2;
  numbers_2 = py::pack({numbers, numbers_1});
  kind = py::get_kind(input);
  if ((!py::is(kind, dtype_float32) || !facts_lambda(py::pack({"float", "int"}), py::map({py::function(type_entry, {}), py::pack({numbers, numbers_1})})))) {
    arguments_check_dtype("elu", kind, constant_table_v20());
    numbers_2 = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({numbers, numbers_1}))) { py::on_append(result, arguments_fitted_number("elu", each, py::get_dtype(py::get_wide(kind)))); } return result; }();
  }
  return py::apply(p_elu, py::chain({py::pack({input}), numbers_2, py::pack({py::None})}));
}

static Value exponential_expm1(Value input) { return py::call(p_expm1, {input, py::None}); }

static Value layers_elu(Value input, Value alpha, Value scale, Value rate) { return (((scale == rate) && (rate == 1)) ? activations_run_v4(input, alpha, 1.0) : (comparison_where((input > 0), input, (alpha * exponential_expm1((clamping_clamp(input, py::None, 0) * rate)))) * scale)); }

static Value op_elu(List a) { return layers_elu(a[0], a[1], a[2], a[3]); }

static Value op_elu_(List a) { return writing_copy(a[0], layers_elu(py::call(p_clone, {a[0], py::get_kind(a[0]), formats_strides_for_copy("clone", a[0], py::None)}), a[1], a[2], a[3]), false); }

static Value op_selu(List a) { return py::call(p_selu, {a[0], py::None}); }

static Value activations_run_v5(Value input, Value numbers, Value numbers_1, Value out) {
  Value kind, numbers_2;
  numbers_2 = py::pack({numbers, numbers_1});
  kind = py::get_kind(input);
  if ((!py::is(kind, dtype_float32) || !facts_lambda(py::pack({"float", "int"}), py::map({py::function(type_entry, {}), py::pack({numbers, numbers_1})})))) {
    arguments_check_dtype("elu", kind, constant_table_v20());
    numbers_2 = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({numbers, numbers_1}))) { py::on_append(result, arguments_fitted_number("elu", each, py::get_dtype(py::get_wide(kind)))); } return result; }();
  }
  return py::apply(p_elu, py::chain({py::pack({input}), numbers_2, py::pack({out})}));
}

static Value activations_celu(Value input, Value alpha, Value inplace) {
  if ((alpha == 0)) {
    py::raise("celu: alpha cannot be 0, since the input is divided by it. Use `relu`.");
  }
  return activations_run_v5(input, alpha, (Value(1) / alpha), (inplace ? py::InPlace : py::None));
}

static Value op_celu(List a) { return activations_celu(a[0], a[1], false); }

static Value activations_gelu(Value input, Value approximate) {
  if (!py::contains(py::pack({"none", "tanh"}), approximate)) {
    py::raise(py::on_format({"gelu: approximate must be either 'none' or 'tanh', not {!r}.", approximate}));
  }
  return ((approximate == "none") ? py::call(p_gelu, {input}) : py::call(p_gelu_tanh, {input}));
}

static Value op_gelu(List a) { return activations_gelu(a[0], a[1]); }

static Value op_silu(List a) { return py::call(p_silu, {a[0], py::None}); }

static Value activations_silu(Value input, Value inplace) { return py::call(p_silu, {input, (inplace ? py::InPlace : py::None)}); }

static Value out_forms_run_v4(Value input) {
  Value next, source, args_1, held;
  args_1 = py::pack({});
  next = input;
  source = next;
  if (bool((py::grad_enabled() && out_forms_any_requires_grad(py::pack({input}))))) {
    source = py::call(p_clone, {input, py::get_kind(input), formats_strides_for_copy("clone", input, py::None)});
    args_1 = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({}))) { py::on_append(result, (py::is(each, input) ? source : each)); } return result; }();
  }
  return out_forms_write_in_place("silu_", input, (held = py::chain({args_1}), activations_silu(source, py::at_or(held, 0, false))));
}

static Value op_silu_(List a) { return out_forms_run_v4(a[0]); }

static Value op_mish(List a) { return py::call(p_mish, {a[0], py::None}); }

static Value activations_run_v6(Value input, Value numbers, Value numbers_1) {
  Value kind, numbers_2;
  numbers_2 = py::pack({numbers, numbers_1});
  kind = py::get_kind(input);
  if ((!py::is(kind, dtype_float32) || !facts_lambda(py::pack({"float", "int"}), py::map({py::function(type_entry, {}), py::pack({numbers, numbers_1})})))) {
    arguments_check_dtype("softplus", kind, constant_table_v20());
    numbers_2 = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({numbers, numbers_1}))) { py::on_append(result, arguments_fitted_number("softplus", each, py::get_dtype(py::get_wide(kind)))); } return result; }();
  }
  return py::apply(p_softplus, py::chain({py::pack({input}), numbers_2, py::pack({py::None})}));
}

static Value op_softplus(List a) { return activations_run_v6(a[0], a[1], a[2]); }

static Value activations_run_v7(Value input, Value numbers, Value numbers_1, Value out) {
  Value kind, numbers_2;
  numbers_2 = py::pack({numbers, numbers_1});
  kind = py::get_kind(input);
  if ((!py::is(kind, dtype_float32) || !facts_lambda(py::pack({"float", "int"}), py::map({py::function(type_entry, {}), py::pack({numbers, numbers_1})})))) {
    arguments_check_dtype("hardtanh", kind, constant_table_v4());
    numbers_2 = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({numbers, numbers_1}))) { py::on_append(result, arguments_fitted_number("hardtanh", each, py::get_dtype(py::get_wide(kind)))); } return result; }();
  }
  return py::apply(p_hardtanh, py::chain({py::pack({input}), numbers_2, py::pack({out})}));
}

static Value activations_held(Value input, Value low, Value high, Value inplace) {
  if ((!py::get_is_signed(py::get_kind(input)) && (py::min({low, high}) < 0))) {
    py::raise(py::on_format({"hardtanh: {} cannot hold the limits {} and {}. Use a signed dtype.", py::get_dtype(input), low, high}));
  }
  return activations_run_v7(input, low, high, (inplace ? py::InPlace : py::None));
}

static Value activations_hardtanh(Value input, Value min_val, Value max_val, Value inplace) {
  if ((min_val > max_val)) {
    py::raise(py::on_format({"hardtanh: min_val {} cannot be greater than max_val {}. Swap them.", min_val, max_val}));
  }
  return activations_held(input, min_val, max_val, inplace);
}

static Value op_hardtanh(List a) { return activations_hardtanh(a[0], a[1], a[2], false); }

static Value op_hardtanh_(List a) { return activations_held(a[0], a[1], a[2], true); }

static Value op_hardsigmoid(List a) { return py::call(p_hardsigmoid, {a[0], py::None}); }

static Value activations_hardsigmoid(Value input, Value inplace) { return py::call(p_hardsigmoid, {input, (inplace ? py::InPlace : py::None)}); }

static Value out_forms_run_v5(Value input) {
  Value next, source, args_1, held;
  args_1 = py::pack({});
  next = input;
  source = next;
  if (bool((py::grad_enabled() && out_forms_any_requires_grad(py::pack({input}))))) {
    source = py::call(p_clone, {input, py::get_kind(input), formats_strides_for_copy("clone", input, py::None)});
    args_1 = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({}))) { py::on_append(result, (py::is(each, input) ? source : each)); } return result; }();
  }
  return out_forms_write_in_place("hardsigmoid_", input, (held = py::chain({args_1}), activations_hardsigmoid(source, py::at_or(held, 0, false))));
}

static Value op_hardsigmoid_(List a) { return out_forms_run_v5(a[0]); }

static Value op_hardswish(List a) { return py::call(p_hardswish, {a[0], py::None}); }

static Value activations_hardswish(Value input, Value inplace) { return py::call(p_hardswish, {input, (inplace ? py::InPlace : py::None)}); }

static Value out_forms_run_v6(Value input) {
  Value next, source, args_1, held;
  args_1 = py::pack({});
  next = input;
  source = next;
  if (bool((py::grad_enabled() && out_forms_any_requires_grad(py::pack({input}))))) {
    source = py::call(p_clone, {input, py::get_kind(input), formats_strides_for_copy("clone", input, py::None)});
    args_1 = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({}))) { py::on_append(result, (py::is(each, input) ? source : each)); } return result; }();
  }
  return out_forms_write_in_place("hardswish_", input, (held = py::chain({args_1}), activations_hardswish(source, py::at_or(held, 0, false))));
}

static Value op_hardswish_(List a) { return out_forms_run_v6(a[0]); }

static Value activations_run_v8(Value input, Value numbers, Value numbers_1) {
  Value kind, numbers_2;
  numbers_2 = py::pack({numbers, numbers_1});
  kind = py::get_kind(input);
  if ((!py::is(kind, dtype_float32) || !facts_lambda(py::pack({"float", "int"}), py::map({py::function(type_entry, {}), py::pack({numbers, numbers_1})})))) {
    arguments_check_dtype("threshold", kind, constant_table_v4());
    numbers_2 = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({numbers, numbers_1}))) { py::on_append(result, arguments_fitted_number("threshold", each, py::get_dtype(py::get_wide(kind)))); } return result; }();
  }
  return py::apply(p_threshold, py::chain({py::pack({input}), numbers_2, py::pack({py::None})}));
}

static Value op_threshold(List a) { return activations_run_v8(a[0], a[1], a[2]); }

static Value activations_run_v9(Value input, Value numbers, Value numbers_1) {
  Value kind, numbers_2;
  numbers_2 = py::pack({numbers, numbers_1});
  kind = py::get_kind(input);
  if ((!py::is(kind, dtype_float32) || !facts_lambda(py::pack({"float", "int"}), py::map({py::function(type_entry, {}), py::pack({numbers, numbers_1})})))) {
    arguments_check_dtype("threshold", kind, constant_table_v4());
    numbers_2 = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({numbers, numbers_1}))) { py::on_append(result, arguments_fitted_number("threshold", each, py::get_dtype(py::get_wide(kind)))); } return result; }();
  }
  return py::apply(p_threshold, py::chain({py::pack({input}), numbers_2, py::pack({py::InPlace})}));
}

static Value op_threshold_(List a) { return activations_run_v9(a[0], a[1], a[2]); }

static Value activations_run_v10(Value input, Value numbers) {
  Value kind, numbers_1;
  numbers_1 = py::pack({numbers});
  kind = py::get_kind(input);
  if ((!py::is(kind, dtype_float32) || !facts_lambda(py::pack({"float", "int"}), py::map({py::function(type_entry, {}), py::pack({numbers})})))) {
    arguments_check_dtype("hardshrink", kind, constant_table_v20());
    numbers_1 = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({numbers}))) { py::on_append(result, arguments_fitted_number("hardshrink", each, py::get_dtype(py::get_wide(kind)))); } return result; }();
  }
  return py::apply(p_hardshrink, py::chain({py::pack({input}), numbers_1, py::pack({py::None})}));
}

static Value op_hardshrink(List a) { return activations_run_v10(a[0], a[1]); }

static Value activations_run_v11(Value input, Value numbers) {
  Value kind, numbers_1;
  numbers_1 = py::pack({numbers});
  kind = py::get_kind(input);
  if ((!py::is(kind, dtype_float32) || !facts_lambda(py::pack({"float", "int"}), py::map({py::function(type_entry, {}), py::pack({numbers})})))) {
    arguments_check_dtype("softshrink", kind, constant_table_v20());
    numbers_1 = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({numbers}))) { py::on_append(result, arguments_fitted_number("softshrink", each, py::get_dtype(py::get_wide(kind)))); } return result; }();
  }
  return py::apply(p_softshrink, py::chain({py::pack({input}), numbers_1, py::pack({py::None})}));
}

static Value activations_softshrink(Value input, Value lambd) {
  if ((!(lambd >= 0) || ((lambd > 1) && py::get_is_floating_point(py::get_kind(input)) && (lambd > py::get_max(py::get_dtype(input)))))) {
    py::raise(py::on_format({"softshrink: lambd must be from 0 to the largest {}, but is {}.", py::get_dtype(input), lambd}));
  }
  return activations_run_v11(input, lambd);
}

static Value op_softshrink(List a) { return activations_softshrink(a[0], a[1]); }

static Value op_log_sigmoid(List a) { return py::call(p_log_sigmoid, {(py::get_contiguous(a[0]) ? a[0] : conversion_contiguous(a[0], 0))}); }

static Value activations_glu_twin(Value input, Value dim) {
  Value half;
  half = py::floordiv(py::at(py::get_shape(input), dim), 2);
  return py::call(p_gated, {slicing_narrow(input, dim, 0, half), slicing_narrow(input, dim, half, half)});
}

static Value fused_narrowed(Value result, Value like) { return (py::is(py::get_kind(result), py::get_kind(like)) ? result : conversion_to(result, py::get_kind(like), py::None)); }

static Value activations_glu(Value input, Value dim) {
  Value shape, dim_1;
  dim_1 = dim;
  shape = py::get_shape(input);
  dim_1 = py::normalize_dim("glu", dim, py::len(shape));
  if ((!shape || (py::at(shape, dim_1) % 2))) {
    py::raise(py::on_format({"glu: cannot halve dimension {} of shape {}. Its size must be even.", dim_1, shape}));
  }
  if (fused_fusable(py::pack({input}), false)) {
    return py::call(p_glu, {input, dim_1});
  }
  arguments_check_dtype("glu", py::get_dtype(input), constant_table_v20());
  return fused_narrowed(activations_glu_twin(fused_widened(input), dim_1), input);
}

static Value op_glu(List a) { return activations_glu(a[0], a[1]); }

static Value op_tanh(List a) { return py::call(p_tanh, {a[0], py::None}); }

static Value op_tanh_(List a) { return py::call(p_tanh, {a[0], py::InPlace}); }

static Value op_sigmoid(List a) { return py::call(p_sigmoid, {a[0], py::None}); }

static Value op_sigmoid_(List a) { return py::call(p_sigmoid, {a[0], py::InPlace}); }

static Value softmax_along(Value input, Value dim, Value dtype) {
  Value input_1, dim_1;
  input_1 = input;
  dim_1 = dim;
  if (!py::is(dtype, py::None)) {
    input_1 = conversion_to(input, dtype, py::None);
  }
  dim_1 = py::normalize_dim("softmax", dim, py::get_ndim(input_1));
  if (fused_fusable(py::pack({input_1}), false)) {
    return py::call(p_fused_softmax, {input_1, dim_1});
  }
  return (py::get_ndim(input_1) ? py::call(p_softmax, {input_1, dim_1}) : conversion_clone(py::at(py::call(p_softmax, {py::at(input_1, py::None), 0}), 0), py::None));
}

static Value op_softmax_int(List a) { return softmax_along(a[0], a[1], a[2]); }

static Value softmax_along_v2(Value input, Value dim, Value dtype) {
  Value input_1, dim_1;
  input_1 = input;
  dim_1 = dim;
  if (!py::is(dtype, py::None)) {
    input_1 = conversion_to(input, dtype, py::None);
  }
  dim_1 = py::normalize_dim("log_softmax", dim, py::get_ndim(input_1));
  if (fused_fusable(py::pack({input_1}), false)) {
    return py::call(p_fused_log_softmax, {input_1, dim_1});
  }
  return (py::get_ndim(input_1) ? py::call(p_log_softmax, {input_1, dim_1}) : conversion_clone(py::at(py::call(p_log_softmax, {py::at(input_1, py::None), 0}), 0), py::None));
}

static Value op_log_softmax_int(List a) { return softmax_along_v2(a[0], a[1], a[2]); }

static Value dropout_checked(Value op, Value p) {
  Value chance;
  chance = fills_as_real(op, "p", p);
  if (!((Value(0) <= chance) && (chance <= 1))) {
    py::raise(py::on_format({"{}: the dropout probability has to be between 0 and 1, but got {}.", op, p}));
  }
  return chance;
}

static Value dropout_mask(Value op, Value input, Value p, Value value, Value channel_dims) {
  Value shape;
  if (!py::get_differentiable(py::get_kind(input))) {
    py::raise(py::on_format({"{}: cannot rescale a tensor of {}. Convert it, as with `.float()`.", op, py::get_dtype(input)}));
  }
  if (py::is(channel_dims, py::None)) {
    return fills_like_v3(op, input, (Value(1) - p), value);
  }
  shape = py::get_shape(input);
  if ((py::len(shape) < channel_dims)) {
    py::raise(py::on_format({"{}: needs at least 2 dimensions, for the batch and the channels, but got shape {}.", op, shape}));
  }
  shape = (py::at(shape, py::slice({py::None, channel_dims, py::None})) + (py::pack({1}) * (py::len(shape) - channel_dims)));
  return fills_new_v6(op, py::get_kind(input), shape, py::None, (Value(1) - p), value);
}

static Value dropout_drop(Value op, Value input, Value p, Value train, Value inplace, Value channel_dims) {
  Value factor, scale;
  if (!(py::get_numel(input) && train && p)) {
    return input;
  }
  if ((p == 1)) {
    factor = creation_new_zeros_v2(input, py::pack({py::pack({})}), py::None, py::None);
  } else {
    scale = (py::is(py::get_wide(py::get_kind(input)), dtype_float32) ? py::float_((Value(1) / py::float32((Value(1) - p)))) : (Value(1) / (Value(1) - p)));
    factor = dropout_mask(op, input, p, scale, channel_dims);
  }
  return (inplace ? py::call(p_mul, {input, factor, py::InPlace}) : (input * factor));
}

static Value op_dropout(List a) { return dropout_drop("dropout", a[0], dropout_checked("dropout", a[1]), a[2], false, py::None); }

static Value op_dropout_(List a) { return dropout_drop("dropout_", a[0], dropout_checked("dropout_", a[1]), a[2], true, py::None); }

static Value op_feature_dropout(List a) { return dropout_drop("feature_dropout", a[0], dropout_checked("feature_dropout", a[1]), a[2], false, 2); }

static Value op_feature_dropout_(List a) { return dropout_drop("feature_dropout_", a[0], dropout_checked("feature_dropout_", a[1]), a[2], true, 2); }

static Value arithmetic_mul(Value input, Value other) { return py::call(p_mul, {input, other, py::InPlace}); }

static Value dropout_drop_alpha(Value op, Value input, Value p, Value train, Value inplace, Value channel_dims) {
  Value scale, kept, shift;
  if (!(py::get_numel(input) && train && ((Value(0) < p) && (p < 1)))) {
    return dropout_drop(op, input, p, train, inplace, py::None);
  }
  scale = py::pow(((Value(1) - p) * (Value(1) + (p * 3.09091329228798))), -0.5);
  kept = dropout_mask(op, input, p, 1.0, channel_dims);
  shift = (((kept - 1) * (scale * 1.7580993408473766)) + ((scale * 1.7580993408473766) * p));
  return (inplace ? arithmetic_add_v2(arithmetic_mul(input, (kept * scale)), shift, 1) : ((input * (kept * scale)) + shift));
}

static Value op_alpha_dropout(List a) { return dropout_drop_alpha("alpha_dropout", a[0], dropout_checked("alpha_dropout", a[1]), a[2], false, py::None); }

static Value convolution_check_shapes(Value op, Value dims, Value input, Value weight, Value groups, Value transposed) {
  Value channels;
  if (((py::len(input) != (dims + 2)) || (py::len(weight) != (dims + 2)))) {
    py::raise(py::on_format({"{}: expected a weight with {} dimensions and an input (batch, channels, ...) with as many, but got weight of shape {} and input of shape {}.", op, (dims + 2), weight, input}));
  }
  if (((groups < 1) || !py::at(weight, 0) || (py::at(weight, 0) % groups))) {
    py::raise(py::on_format({"{}: groups must be positive and divide the first size of the weight, of shape {}, but got groups={}.", op, weight, groups}));
  }
  channels = (transposed ? py::at(weight, 0) : (py::at(weight, 1) * groups));
  if ((py::at(input, 1) != channels)) {
    py::raise(py::on_format({"{}: input of shape {} has {} channels, but weight of shape {} with groups={} takes {}. Build the layer with in_channels={}, or move the channels to dimension 1.", op, input, py::at(input, 1), weight, groups, channels, py::at(input, 1)}));
  }
  if ((py::contains(py::at(weight, py::slice({2, py::None, py::None})), 0) || (py::contains(py::at(input, py::slice({2, py::None, py::None})), 0) && py::at(input, 0) && py::at(input, 1)))) {
    py::raise(py::on_format({"{}: spatial sizes must not be 0, but got input of shape {} and weight {}.", op, input, weight}));
  }
  return py::None;
}

static Value convolution_sliding(Value op, Value dims, Value stride, Value padding, Value dilation) { return py::pack({py::per_dim({op, "stride", stride, dims, 1}), py::per_dim({op, "padding", padding, dims, 0}), py::per_dim({op, "dilation", dilation, dims, 1})}); }

static Value convolution_named_padding(Value op, Value name, Value kernel, Value sliding) {
  Value k, d, whole;
  if ((name == "valid")) {
    return sliding;
  }
  if ((name != "same")) {
    py::raise(py::on_format({"{}: padding must be 'valid', 'same' or ints, but got {!r}.", op, name}));
  }
  if ((py::max({py::at(sliding, 0)}) > 1)) {
    py::raise(py::on_format({"{}: padding='same' needs a stride of 1, but got {}. Give ints instead.", op, py::at(sliding, 0)}));
  }
  return py::replaced(sliding, 1, [&] { Value result = py::pack({}); for (Value each : py::each(py::zip({kernel, py::at(sliding, 2)}))) { whole = py::unpacked(each, 2); k = py::at(whole, 0); d = py::at(whole, 1); py::on_append(result, py::floordiv((d * (k - 1)), 2)); } return result; }());
}

static Value windows_positions(Value self, Value size, Value kernel) {
  Value n, k, s, p, d, whole;
  return [&] { Value result = py::pack({}); for (Value each : py::each(py::zip(py::each(py::chain({py::pack({size, kernel}), self}))))) { whole = py::unpacked(each, 5); n = py::at(whole, 0); k = py::at(whole, 1); s = py::at(whole, 2); p = py::at(whole, 3); d = py::at(whole, 4); py::on_append(result, (py::floordiv((((n + (Value(2) * p)) - (d * (k - 1))) - 1), s) + 1)); } return result; }();
}

static Value convolution_output_size(Value op, Value input, Value weight, Value sliding) {
  Value size;
  size = windows_positions(sliding, py::at(input, py::slice({2, py::None, py::None})), py::at(weight, py::slice({2, py::None, py::None})));
  if ((py::min({size}) < 1)) {
    py::raise(py::on_format({"{}: a kernel of size {} with dilation {} does not fit into an input of size {} with padding {}. Use a larger input or more padding.", op, py::at(weight, py::slice({2, py::None, py::None})), py::at(sliding, 2), py::at(input, py::slice({2, py::None, py::None})), py::at(sliding, 1)}));
  }
  return size;
}

static Value spatial_check_size(Value op, Value leading, Value size) {
  if ((py::prod((leading + size)) > int64_t(17592186044416))) {
    py::raise(py::on_format({"{}: not enough memory. Use smaller tensors, or free some.", op}));
  }
  return py::None;
}

static Value convolution_geometry(Value op, Value dims, Value shape, Value filters, Value groups, Value options) {
  Value whole, stride, padding, dilation, sliding, size;
  whole = py::unpacked(options, 3);
  stride = py::at(whole, 0);
  padding = py::at(whole, 1);
  dilation = py::at(whole, 2);
  convolution_check_shapes(op, dims, shape, filters, groups, false);
  if (py::is_a(padding, kText)) {
    sliding = convolution_named_padding(op, padding, py::at(filters, py::slice({2, py::None, py::None})), convolution_sliding(op, dims, stride, 0, dilation));
  } else {
    sliding = convolution_sliding(op, dims, stride, padding, dilation);
  }
  size = ((padding == "same") ? py::at(shape, py::slice({2, py::None, py::None})) : convolution_output_size(op, shape, filters, sliding));
  spatial_check_size(op, py::pack({py::at(shape, 0), py::at(filters, 0)}), size);
  return py::pack({size, sliding});
}

static Value convolution_check_dtypes(Value op, Value first, Value second, Value bias) {
  arguments_check_same_dtype(op, first, py::pack({second, bias}));
  arguments_check_dtype(op, py::get_kind(first), constant_table_v10());
  return py::None;
}

static Value convolution_check_bias(Value op, Value bias, Value channels) {
  if ((!py::is(bias, py::None) && (py::get_shape(bias) != py::pack({channels})))) {
    py::raise(py::on_format({"{}: bias has shape {}, but needs one value for each of {} channels.", op, py::tuple(py::get_shape(bias)), channels}));
  }
  return py::None;
}

static Value convolution_in_format_of(Value input, Value weight, Value result) { return ((py::is_channels_last(input) || py::is_channels_last(weight)) ? spatial_to_channels_last(result) : result); }

static Value convolution_convolution(Value op, Value dims, Value input, Value weight, Value bias, Value stride, Value padding, Value dilation, Value groups) {
  Value next, next_1, next_2, shape, filters, groups_1, padding_1, next_3, next_4, stride_1, dilation_1, whole, size, sliding, rows;
  groups_1 = groups;
  padding_1 = padding;
  stride_1 = stride;
  dilation_1 = dilation;
  next = py::get_shape(input);
  next_1 = py::get_shape(weight);
  next_2 = py::as_int(op, "groups", groups);
  shape = next;
  filters = next_1;
  groups_1 = next_2;
  if ((py::len(shape) == (dims + 1))) {
    return reshaping_squeeze(convolution_convolution(op, dims, reshaping_unsqueeze(input, 0), weight, bias, stride, padding, dilation, groups_1), 0);
  }
  padding_1 = (py::is_a(padding, kText) ? padding : py::as_ints(op, "padding", padding));
  next_3 = py::as_ints(op, "stride", stride);
  next_4 = py::as_ints(op, "dilation", dilation);
  stride_1 = next_3;
  dilation_1 = next_4;
  whole = py::unpacked(convolution_geometry(op, dims, shape, filters, groups_1, py::pack({stride_1, padding_1, dilation_1})), 2);
  size = py::at(whole, 0);
  sliding = py::at(whole, 1);
  convolution_check_dtypes(op, input, weight, bias);
  convolution_check_bias(op, bias, py::at(filters, 0));
  if ((py::is_channels_last(input) && (groups_1 == 1) && (size == py::at(shape, py::slice({2, py::None, py::None}))) && (py::prod((py::at(filters, py::slice({2, py::None, py::None})) + py::at(sliding, 0))) == 1))) {
    rows = matmul_linear(reshaping_movedim(input, 1, -1), reshaping_flatten(weight, 1, -1), bias);
    return spatial_to_channels_last(reshaping_movedim(rows, -1, 1));
  }
  return convolution_in_format_of(input, weight, py::call(p_convolution, {input, weight, bias, size, sliding, groups_1}));
}

static Value op_conv1d(List a) { return convolution_convolution("conv1d", 1, a[0], a[1], a[2], a[3], a[4], a[5], a[6]); }

static Value op_conv1d_padding(List a) { return convolution_convolution("conv1d", 1, a[0], a[1], a[2], a[3], a[4], a[5], a[6]); }

static Value op_conv2d(List a) { return convolution_convolution("conv2d", 2, a[0], a[1], a[2], a[3], a[4], a[5], a[6]); }

static Value op_conv2d_padding(List a) { return convolution_convolution("conv2d", 2, a[0], a[1], a[2], a[3], a[4], a[5], a[6]); }

static Value op_conv3d(List a) { return convolution_convolution("conv3d", 3, a[0], a[1], a[2], a[3], a[4], a[5], a[6]); }

static Value op_conv3d_padding(List a) { return convolution_convolution("conv3d", 3, a[0], a[1], a[2], a[3], a[4], a[5], a[6]); }

static Value convolution_transposed_size(Value op, Value shape, Value filters, Value groups, Value sliding, Value extra) {
  Value e, s, d, whole, axes, n, k, e_1, s_1, p, d_1, whole_1, size;
  convolution_check_shapes(op, py::len(extra), shape, filters, groups, true);
  if (py::any([&] { Value result = py::pack({}); for (Value each : py::each(py::zip({extra, py::at(sliding, 0), py::at(sliding, 2)}))) { whole = py::unpacked(each, 3); e = py::at(whole, 0); s = py::at(whole, 1); d = py::at(whole, 2); py::on_append(result, (e >= py::max({s, d}))); } return result; }())) {
    py::raise(py::on_format({"{}: output_padding {} must be smaller than stride {} or dilation {}.", op, extra, py::at(sliding, 0), py::at(sliding, 2)}));
  }
  axes = py::zip(py::each(py::chain({py::pack({py::at(shape, py::slice({2, py::None, py::None})), py::at(filters, py::slice({2, py::None, py::None})), extra}), sliding})));
  size = [&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(axes)) { whole_1 = py::unpacked(each_1, 6); n = py::at(whole_1, 0); k = py::at(whole_1, 1); e_1 = py::at(whole_1, 2); s_1 = py::at(whole_1, 3); p = py::at(whole_1, 4); d_1 = py::at(whole_1, 5); py::on_append(result_1, ((((((n - 1) * s_1) + ((k - 1) * d_1)) + 1) + e_1) - (Value(2) * p))); } return result_1; }();
  if ((py::min({size}) < 0)) {
    py::raise(py::on_format({"{}: input of shape {} would give an output of size {}. Use less padding.", op, shape, size}));
  }
  spatial_check_size(op, py::pack({py::at(shape, 0), (py::at(filters, 1) * groups)}), size);
  return size;
}

static Value convolution_transposed_convolution(Value op, Value dims, Value input, Value weight, Value bias, Value stride, Value padding, Value output_padding, Value groups, Value dilation) {
  Value next, next_1, next_2, shape, filters, groups_1, options, options_1, options_2, options_3, options_4, sliding, extra, size;
  groups_1 = groups;
  next = py::get_shape(input);
  next_1 = py::get_shape(weight);
  next_2 = py::as_int(op, "groups", groups);
  shape = next;
  filters = next_1;
  groups_1 = next_2;
  if ((py::len(shape) == (dims + 1))) {
    options = stride;
    options_1 = padding;
    options_2 = output_padding;
    options_3 = groups_1;
    options_4 = dilation;
    return reshaping_squeeze(convolution_transposed_convolution(op, dims, reshaping_unsqueeze(input, 0), weight, bias, options, options_1, options_2, options_3, options_4), 0);
  }
  sliding = convolution_sliding(op, dims, stride, padding, dilation);
  extra = py::per_dim({op, "output_padding", output_padding, dims, 0});
  size = convolution_transposed_size(op, shape, filters, groups_1, sliding, extra);
  convolution_check_dtypes(op, input, weight, bias);
  convolution_check_bias(op, bias, (py::at(filters, 1) * groups_1));
  return convolution_in_format_of(input, weight, py::call(p_transposed_convolution, {input, weight, bias, size, sliding, groups_1}));
}

static Value convolution_conv_transpose1d(Value input, Value weight, Value bias, Value stride, Value padding, Value output_padding, Value groups, Value dilation) {
  Value options, options_1, options_2, options_3, options_4;
  options = stride;
  options_1 = padding;
  options_2 = output_padding;
  options_3 = groups;
  options_4 = dilation;
  return convolution_transposed_convolution("conv_transpose1d", 1, input, weight, bias, options, options_1, options_2, options_3, options_4);
}

static Value op_conv_transpose1d(List a) { return convolution_conv_transpose1d(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]); }

static Value convolution_conv_transpose2d(Value input, Value weight, Value bias, Value stride, Value padding, Value output_padding, Value groups, Value dilation) {
  Value options, options_1, options_2, options_3, options_4;
  options = stride;
  options_1 = padding;
  options_2 = output_padding;
  options_3 = groups;
  options_4 = dilation;
  return convolution_transposed_convolution("conv_transpose2d", 2, input, weight, bias, options, options_1, options_2, options_3, options_4);
}

static Value op_conv_transpose2d_input(List a) { return convolution_conv_transpose2d(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]); }

static Value convolution_conv_transpose3d(Value input, Value weight, Value bias, Value stride, Value padding, Value output_padding, Value groups, Value dilation) {
  Value options, options_1, options_2, options_3, options_4;
  options = stride;
  options_1 = padding;
  options_2 = output_padding;
  options_3 = groups;
  options_4 = dilation;
  return convolution_transposed_convolution("conv_transpose3d", 3, input, weight, bias, options, options_1, options_2, options_3, options_4);
}

static Value op_conv_transpose3d_input(List a) { return convolution_conv_transpose3d(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]); }

static Value convolution_convolution_v2(Value input, Value weight, Value bias, Value stride, Value padding, Value dilation, Value transposed, Value output_padding, Value groups) {
  Value dims;
  dims = (py::get_ndim(weight) - 2);
  if ((!((Value(1) <= dims) && (dims <= 3)) || (py::get_ndim(input) != (dims + 2)))) {
    py::raise(py::on_format({"convolution: input and weight need the same number of dimensions, 3 to 5, but have shapes {} and {}.", py::tuple(py::get_shape(input)), py::tuple(py::get_shape(weight))}));
  }
  if (transposed) {
    return convolution_transposed_convolution("convolution", dims, input, weight, bias, stride, padding, output_padding, groups, dilation);
  }
  return convolution_convolution("convolution", dims, input, weight, bias, stride, padding, dilation, groups);
}

static Value op_convolution(List a) { return convolution_convolution_v2(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]); }

static Value pooling_window_options(Value op, Value dims, Value kernel_size, Value stride, Value padding) {
  Value kernel, held, held_1, is_default;
  kernel = py::per_dim({op, "kernel_size", kernel_size, dims, 1});
  is_default = (held_1 = py::is(stride, py::None), held_1 ? held_1 : (held = py::is_a(stride, kTuple), held ? Value(!stride) : held));
  return py::pack({kernel, (is_default ? kernel : py::per_dim({op, "stride", stride, dims, 1})), py::per_dim({op, "padding", padding, dims, 0})});
}

static Value pooling_pooled_size(Value op, Value input, Value dims, Value empty_channels) {
  Value shape, held;
  shape = py::get_shape(input);
  if ((!(held = py::len(shape), (dims < held) && (held <= (dims + 2))) || py::contains(py::at(shape, py::slice({(empty_channels ? (-dims) : ((-dims) - 1)), py::None, py::None})), 0))) {
    py::raise(py::on_format({"{}: expected an input of shape ([batch,] channels) + {} spatial sizes, in which only the batch may be empty, but got shape {}.", op, dims, shape}));
  }
  return py::at(shape, py::slice({(-dims), py::None, py::None}));
}

static Value to_channels_last_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), spatial_to_channels_last(py::at(held, 0)));
}

static Value pooling_max_over(Value input, Value plan, Value with_indices, Value keeps_format) {
  Value held, reorder, results, result;
  reorder = (keeps_format ? (held = (py::get_ndim(input) == (py::len(py::at(plan, 0)) + 2)), held ? py::is_channels_last(input) : held) : keeps_format);
  if (with_indices) {
    results = py::call(p_max_pool, {input, plan});
    return (reorder ? py::tuple(py::map({py::function(to_channels_last_entry, {}), results})) : results);
  }
  if (bool((py::grad_enabled() && py::get_requires_grad(input)))) {
    result = py::at(py::call(p_max_pool, {input, plan}), 0);
  } else {
    result = py::call(p_max_pool_values, {input, plan});
  }
  return (reorder ? spatial_to_channels_last(result) : result);
}

static Value pooling_max_pool(Value dims, Value input, Value kernel_size, Value stride, Value padding, Value dilation, Value ceil_mode, Value with_indices) {
  Value op, options, plan;
  op = py::on_format({"max_pool{}d", dims});
  options = py::chain({pooling_window_options(op, dims, kernel_size, stride, padding), py::pack({py::per_dim({op, "dilation", dilation, dims, 1})})});
  plan = py::chain({py::pack({pooling_pooled_size(op, input, dims, false), op}), options, py::pack({py::bool_(ceil_mode)})});
  arguments_check_dtype(op, py::get_kind(input), constant_table_v4());
  return pooling_max_over(input, plan, with_indices, true);
}

static Value pooling_max_pool1d(Value input, Value kernel_size, Value stride, Value padding, Value dilation, Value ceil_mode, Value return_indices) { return pooling_max_pool(1, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices); }

static Value op_max_pool1d(List a) { return pooling_max_pool1d(a[0], a[1], (bool(a[2] == py::pack({})) ? py::None : a[2]), a[3], a[4], a[5], false); }

static Value pooling_max_pool2d(Value input, Value kernel_size, Value stride, Value padding, Value dilation, Value ceil_mode, Value return_indices) { return pooling_max_pool(2, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices); }

static Value op_max_pool2d(List a) { return pooling_max_pool2d(a[0], a[1], (bool(a[2] == py::pack({})) ? py::None : a[2]), a[3], a[4], a[5], false); }

static Value pooling_max_pool3d(Value input, Value kernel_size, Value stride, Value padding, Value dilation, Value ceil_mode, Value return_indices) { return pooling_max_pool(3, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices); }

static Value op_max_pool3d(List a) { return pooling_max_pool3d(a[0], a[1], (bool(a[2] == py::pack({})) ? py::None : a[2]), a[3], a[4], a[5], false); }

static Value pooling_max_pool2d_with_indices(Value input, Value kernel_size, Value stride, Value padding, Value dilation, Value ceil_mode, Value return_indices) { return pooling_max_pool(2, input, kernel_size, stride, padding, dilation, ceil_mode, true); }

static Value op_max_pool2d_with_indices(List a) { return pooling_max_pool2d_with_indices(a[0], a[1], (bool(a[2] == py::pack({})) ? py::None : a[2]), a[3], a[4], a[5], false); }

static Value constant_table_v21() {
  static const Value table = py::lasting(py::pack({dtype_bfloat16, dtype_float16, dtype_float32, dtype_float64, dtype_float8_e4m3fn, dtype_float8_e4m3fnuz, dtype_float8_e5m2, dtype_float8_e5m2fnuz, dtype_float8_e8m0fnu, dtype_int64}));
  return table;
}

static Value pooling_mean_over(Value input, Value plan) {
  Value result;
  result = py::call(p_avg_pool, {input, plan});
  return (((py::len(py::at(plan, 0)) == 2) && py::is_channels_last(input)) ? spatial_to_channels_last(result) : result);
}

static Value pooling_avg_pool(Value dims, Value input, Value kernel_size, Value stride, Value padding, Value ceil_mode, Value count_include_pad, Value divisor) {
  Value op, divisor_1, held, options, plan;
  divisor_1 = divisor;
  op = py::on_format({"avg_pool{}d", dims});
  if (!py::is(divisor, py::None)) {
    divisor_1 = py::as_int(op, "divisor_override", divisor);
    if (!(held = py::abs(divisor_1), (Value(0) < held) && (held < 9.223372036854776e+18))) {
      py::raise(py::on_format({"{}: divisor_override must be a nonzero int64, but got {}.", op, divisor_1}));
    }
  }
  options = py::chain({pooling_window_options(op, dims, kernel_size, stride, padding), py::pack({(py::pack({1}) * dims)})});
  plan = py::chain({py::pack({pooling_pooled_size(op, input, dims, false), op}), options, py::pack({py::bool_(ceil_mode), py::bool_(count_include_pad), divisor_1})});
  arguments_check_dtype(op, py::get_kind(input), constant_table_v21());
  return pooling_mean_over(input, plan);
}

static Value pooling_avg_pool1d(Value input, Value kernel_size, Value stride, Value padding, Value ceil_mode, Value count_include_pad) { return pooling_avg_pool(1, input, kernel_size, stride, padding, ceil_mode, count_include_pad, py::None); }

static Value op_avg_pool1d(List a) { return pooling_avg_pool1d(a[0], a[1], (bool(a[2] == py::pack({})) ? py::None : a[2]), a[3], a[4], a[5]); }

static Value pooling_avg_pool2d(Value input, Value kernel_size, Value stride, Value padding, Value ceil_mode, Value count_include_pad, Value divisor_override) { return pooling_avg_pool(2, input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override); }

static Value op_avg_pool2d(List a) { return pooling_avg_pool2d(a[0], a[1], (bool(a[2] == py::pack({})) ? py::None : a[2]), a[3], a[4], a[5], a[6]); }

static Value pooling_avg_pool3d(Value input, Value kernel_size, Value stride, Value padding, Value ceil_mode, Value count_include_pad, Value divisor_override) { return pooling_avg_pool(3, input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override); }

static Value op_avg_pool3d(List a) { return pooling_avg_pool3d(a[0], a[1], (bool(a[2] == py::pack({})) ? py::None : a[2]), a[3], a[4], a[5], a[6]); }

static Value pooling_adaptive_size(Value op, Value input, Value dims, Value output_size) {
  Value wanted, kept, whole, sizes;
  if (!py::is_a(output_size, kTuple)) {
    return py::per_dim({op, "output_size", output_size, dims, 0});
  }
  if ((py::len(output_size) != dims)) {
    py::raise(py::on_format({"{}: output_size must be one int or {} of them, but got {}.", op, dims, output_size}));
  }
  if ((py::get_ndim(input) <= dims)) {
    py::raise(py::on_format({"{}: the input needs at least {} dimensions, but has shape {}.", op, (dims + 1), py::tuple(py::get_shape(input))}));
  }
  sizes = [&] { Value result = py::pack({}); for (Value each : py::each(py::zip({output_size, py::at(py::get_shape(input), py::slice({(-dims), py::None, py::None}))}))) { whole = py::unpacked(each, 2); wanted = py::at(whole, 0); kept = py::at(whole, 1); py::on_append(result, (py::is(wanted, py::None) ? kept : wanted)); } return result; }();
  return py::per_dim({op, "output_size", sizes, dims, 0});
}

static Value pooling_adaptive_avg_pool(Value dims, Value input, Value output_size) {
  Value op, wanted, result, plan, plan_1;
  op = py::on_format({"adaptive_avg_pool{}d", dims});
  wanted = pooling_adaptive_size(op, input, dims, output_size);
  spatial_check_size(op, py::at(py::get_shape(input), py::slice({py::None, (-dims), py::None})), wanted);
  if (((wanted == (py::pack({1}) * dims)) && (py::get_ndim(input) >= py::max({dims, 2})))) {
    result = sums_mean(input, py::tuple(py::range({(-dims), 0})), true, py::None);
    return (((py::get_ndim(input) == (dims + 2)) && py::is_channels_last(input)) ? spatial_to_channels_last(result) : result);
  }
  plan = pooling_pooled_size(op, input, dims, true);
  plan_1 = wanted;
  arguments_check_dtype(op, py::get_kind(input), constant_table_v20());
  return pooling_mean_over(input, py::pack({plan, plan_1}));
}

static Value op_adaptive_avg_pool1d(List a) { return pooling_adaptive_avg_pool(1, a[0], a[1]); }

static Value op_adaptive_avg_pool2d(List a) { return pooling_adaptive_avg_pool(2, a[0], a[1]); }

static Value op_adaptive_avg_pool3d(List a) { return pooling_adaptive_avg_pool(3, a[0], a[1]); }

static Value pooling_adaptive_max_pool(Value dims, Value input, Value output_size, Value with_indices) {
  Value op, wanted, plan, plan_1;
  op = py::on_format({"adaptive_max_pool{}d", dims});
  wanted = pooling_adaptive_size(op, input, dims, output_size);
  spatial_check_size(op, py::at(py::get_shape(input), py::slice({py::None, (-dims), py::None})), wanted);
  plan = pooling_pooled_size(op, input, dims, (py::get_ndim(input) == (dims + 1)));
  plan_1 = wanted;
  arguments_check_dtype(op, py::get_kind(input), constant_table_v20());
  return pooling_max_over(input, py::pack({plan, plan_1}), with_indices, (dims == 2));
}

static Value op_adaptive_max_pool1d(List a) { return pooling_adaptive_max_pool(1, a[0], a[1], true); }

static Value op_adaptive_max_pool2d(List a) { return pooling_adaptive_max_pool(2, a[0], a[1], true); }

static Value op_adaptive_max_pool3d(List a) { return pooling_adaptive_max_pool(3, a[0], a[1], true); }

static Value normalization_check_parameters(Value op, Value input, Value shape, Value running_mean, Value running_var) {
  Value kind, whole, name, parameter;
  kind = py::get_kind(input);
  for (Value each : py::each(py::on_items(py::dict(py::pack({py::pack({"running_mean", running_mean}), py::pack({"running_var", running_var})}))))) {
    whole = py::unpacked(each, 2);
    name = py::at(whole, 0);
    parameter = py::at(whole, 1);
    if (py::is(parameter, py::None)) {
      continue;
    }
    if ((py::get_shape(parameter) != shape)) {
      py::raise(py::on_format({"{}: {} has shape {}, but input of shape {} needs {}. Build the layer for that size.", op, name, py::tuple(py::get_shape(parameter)), py::tuple(py::get_shape(input)), shape}));
    }
    if ((!py::is(py::get_kind(parameter), kind) && !py::contains(py::pack({kind, py::get_dtype(py::get_wide(kind))}), py::get_dtype(parameter)))) {
      arguments_check_dtype(op, kind, constant_table_v20());
      py::raise(py::on_format({"{}: expected {} to have the input's dtype {}, but it has {}. Convert one with `.to`.", op, name, kind, py::get_dtype(parameter)}));
    }
  }
  return py::None;
}

static Value primitive_is_recording(Value values) {
  Value held, held_1;
  return (held_1 = py::grad_enabled(), held_1 ? Value(py::contains([&] { Value result = py::pack({}); for (Value each : py::each(values)) { py::on_append(result, (held = py::is_a(each, kTensor), held ? py::get_requires_grad(each) : held)); } return result; }(), true)) : held_1);
}

static Value batch_norm_check_statistics(Value op, Value input, Value means, Value variances, Value needed) {
  Value held;
  if (((py::get_ndim(input) < 2) && py::get_numel(input))) {
    py::raise(py::on_format({"{}: input of shape {} must be (batch, channels, ...).", op, py::tuple(py::get_shape(input))}));
  }
  if ((py::is(means, py::None) || py::is(variances, py::None))) {
    if (needed) {
      py::raise(py::on_format({"{}: running_mean and running_var must be defined in evaluation mode. Pass both.", op}));
    }
    if (!py::is(means, variances)) {
      py::raise(py::on_format({"{}: got only one of running_mean and running_var. Pass both, or neither.", op}));
    }
    return py::None;
  }
  normalization_check_parameters(op, input, (held = py::at(py::get_shape(input), py::slice({1, 2, py::None})), held ? held : py::pack({0})), means, variances);
  if ((!needed && primitive_is_recording(py::pack({means, variances})))) {
    py::raise(py::on_format({"{}: running statistics are updated in place, so they cannot require grad. Detach them.", op}));
  }
  return py::None;
}

static Value normalization_check_parameters_v2(Value op, Value input, Value shape, Value weight, Value bias) {
  Value kind, whole, name, parameter;
  kind = py::get_kind(input);
  for (Value each : py::each(py::on_items(py::dict(py::pack({py::pack({"weight", weight}), py::pack({"bias", bias})}))))) {
    whole = py::unpacked(each, 2);
    name = py::at(whole, 0);
    parameter = py::at(whole, 1);
    if (py::is(parameter, py::None)) {
      continue;
    }
    if ((py::get_shape(parameter) != shape)) {
      py::raise(py::on_format({"{}: {} has shape {}, but input of shape {} needs {}. Build the layer for that size.", op, name, py::tuple(py::get_shape(parameter)), py::tuple(py::get_shape(input)), shape}));
    }
    if ((!py::is(py::get_kind(parameter), kind) && !py::contains(py::pack({kind, py::get_dtype(py::get_wide(kind))}), py::get_dtype(parameter)))) {
      arguments_check_dtype(op, kind, constant_table_v20());
      py::raise(py::on_format({"{}: expected {} to have the input's dtype {}, but it has {}. Convert one with `.to`.", op, name, kind, py::get_dtype(parameter)}));
    }
  }
  return py::None;
}

static Value normalization_scale_and_shift(Value values, Value weight, Value bias, Value trailing) {
  Value index, values_1;
  values_1 = values;
  index = py::chain({py::pack({py::Ellipsis}), (py::pack({py::None}) * trailing)});
  values_1 = (py::is(weight, py::None) ? values : (values * py::at(weight, index)));
  return (py::is(bias, py::None) ? values_1 : (values_1 + py::at(bias, index)));
}

static Value widened_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), fused_widened(py::at(held, 0)));
}

static Value arithmetic_square(Value input) { return (py::get_differentiable(py::get_kind(input)) ? py::call(p_square, {input, py::None}) : arithmetic_power(input, 2)); }

static Value batch_norm_statistics(Value input) {
  Value dims, mean;
  dims = py::chain({py::pack({0}), py::range({2, py::get_ndim(input)})});
  mean = sums_mean(input, dims, true, py::None);
  return py::pack({reshaping_flatten(mean, 0, -1), sums_mean(arithmetic_square((input - mean)), dims, false, py::None)});
}

static Value arithmetic_rsqrt(Value input) { return py::call(p_rsqrt, {input, py::None}); }

static Value batch_norm_frozen_twin(Value input, Value weight, Value bias, Value mean, Value variance, Value eps) {
  Value trailing, rstd, centered;
  trailing = (py::get_ndim(input) - 2);
  rstd = arithmetic_rsqrt((variance + eps));
  centered = normalization_scale_and_shift(input, py::None, (-mean), trailing);
  return normalization_scale_and_shift(centered, (py::is(weight, py::None) ? rstd : (rstd * weight)), bias, trailing);
}

static Value batch_norm_twin(Value input, Value weight, Value bias, Value eps) {
  Value whole, mean, variance;
  whole = py::unpacked(batch_norm_statistics(input), 2);
  mean = py::at(whole, 0);
  variance = py::at(whole, 1);
  return py::pack({batch_norm_frozen_twin(input, weight, bias, mean, variance, eps), py::alias_of(mean), py::alias_of(variance)});
}

static Value twin_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), batch_norm_twin(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3)));
}

static Value normalization_run_norm(Value input, Value parameters, Value options) {
  Value parameters_1, input_1;
  parameters_1 = parameters;
  input_1 = input;
  parameters_1 = py::chain({py::map({py::function(widened_entry, {}), parameters})});
  input_1 = fused_widened(input);
  return py::apply((fused_fusable(py::chain({py::chain({py::pack({input_1}), parameters_1})}), false) ? Value(p_native_batch_norm) : py::function(twin_entry, {})), py::chain({py::pack({input_1}), parameters_1, py::pack({options})}));
}

static Value batch_norm_track(Value means, Value variances, Value mean, Value variance, Value momentum, Value count) {
  Value kept, unbiased;
  kept = (Value(1) - momentum);
  unbiased = (momentum * ((count > 1) ? (count / (count - 1)) : Value(kNan)));
  if ((fused_fusable(py::pack({means, variances, mean}), false) && !py::is_a(momentum, kTensor))) {
    py::call(p_track_statistic, {means, py::float_(kept), mean, py::float_(momentum)});
    py::call(p_track_statistic, {variances, py::float_(kept), variance, py::float_(unbiased)});
  } else {
    writing_copy(means, ((kept * fused_widened(means)) + (momentum * mean)), false);
    writing_copy(variances, ((kept * fused_widened(variances)) + (unbiased * variance)), false);
  }
  return py::None;
}

static Value frozen_twin_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), batch_norm_frozen_twin(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3), py::at(held, 4), py::at(held, 5)));
}

static Value normalization_run_norm_v2(Value input, Value parameters, Value options) {
  Value parameters_1, input_1;
  parameters_1 = parameters;
  input_1 = input;
  parameters_1 = py::chain({py::map({py::function(widened_entry, {}), parameters})});
  input_1 = fused_widened(input);
  return py::apply((fused_fusable(py::chain({py::chain({py::pack({input_1}), parameters_1})}), false) ? Value(p_frozen_batch_norm) : py::function(frozen_twin_entry, {})), py::chain({py::pack({input_1}), parameters_1, py::pack({options})}));
}

static Value normalization_in_format_of(Value input, Value result) {
  Value memory_format;
  if (!py::get_contiguous(input)) {
    for (Value each : py::each(py::dict(py::pack({py::pack({2, 4}), py::pack({3, 5})})))) {
      memory_format = each;
      if (tensor_is_contiguous(input, memory_format)) {
        return conversion_contiguous(result, memory_format);
      }
    }
  }
  return (py::get_contiguous(result) ? result : conversion_contiguous(result, 0));
}

static Value batch_norm_batch_norm(Value input, Value weight, Value bias, Value means, Value variances, Value training, Value momentum, Value eps) {
  Value fused, mean, variance, result, whole, frozen;
  batch_norm_check_statistics("batch_norm", input, means, variances, !training);
  normalization_check_parameters_v2("batch_norm", input, py::at(py::get_shape(input), py::slice({1, 2, py::None})), weight, bias);
  fused = fused_fusable(py::pack({input, weight, bias, means, variances}), false);
  if (!fused) {
    arguments_check_dtype("batch_norm", py::get_dtype(input), constant_table_v20());
  }
  mean = py::None;
  variance = py::None;
  if (!py::get_numel(input)) {
    result = normalization_scale_and_shift(py::call(p_clone, {input, py::get_kind(input), formats_strides_for_copy("clone", input, py::None)}), weight, bias, (py::get_ndim(input) - 2));
  } else {
    if (training) {
      whole = py::unpacked(normalization_run_norm(input, py::pack({weight, bias}), py::float_(eps)), 3);
      result = py::at(whole, 0);
      mean = py::at(whole, 1);
      variance = py::at(whole, 2);
      if ((!py::is(means, py::None) && !py::is(variances, py::None))) {
        batch_norm_track(means, variances, mean, variance, momentum, py::floordiv(py::get_numel(input), py::at(py::get_shape(input), 1)));
      }
    } else {
      if ((!py::is(means, py::None) && !py::is(variances, py::None))) {
        frozen = py::pack({fused_widened(means), fused_widened(variances)});
        if (primitive_is_recording(py::pack({input, weight, bias}))) {
          frozen = [&] { Value result_1 = py::pack({}); for (Value each : py::each(frozen)) { py::on_append(result_1, py::call(p_clone, {each, py::get_kind(each), formats_strides_for_copy("clone", each, py::None)})); } return result_1; }();
        }
        result = normalization_run_norm_v2(input, py::chain({py::pack({weight, bias}), frozen}), py::float_(eps));
      }
    }
  }
  return py::pack({fused_narrowed((fused ? result : normalization_in_format_of(input, result)), input), mean, variance});
}

static Value op_batch_norm(List a) { return py::at(batch_norm_batch_norm(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]), 0); }

static Value normalization_standardized(Value input, Value dims, Value eps, Value centered) {
  Value mean, deviation, rstd;
  mean = sums_mean(input, dims, true, py::None);
  deviation = (centered ? (input - mean) : input);
  rstd = arithmetic_rsqrt((sums_mean((deviation * deviation), dims, true, py::None) + eps));
  return py::pack({(deviation * rstd), py::alias_of(mean), py::alias_of(rstd)});
}

static Value normalization_group_twin(Value input, Value weight, Value bias, Value groups, Value eps) {
  Value whole, standard, mean, rstd;
  whole = py::unpacked(normalization_standardized(reshaping_reshape(input, py::pack({py::len(input), groups, py::floordiv(py::prod(py::at(py::get_shape(input), py::slice({1, py::None, py::None}))), groups)}), py::None), py::pack({2}), eps, true), 3);
  standard = py::at(whole, 0);
  mean = py::at(whole, 1);
  rstd = py::at(whole, 2);
  return py::pack({normalization_scale_and_shift(reshaping_reshape(standard, py::pack({py::get_shape(input)}), py::None), weight, bias, (py::get_ndim(input) - 2)), py::at(mean, py::pack({py::Ellipsis, 0})), py::at(rstd, py::pack({py::Ellipsis, 0}))});
}

static Value group_twin_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), normalization_group_twin(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3), py::at(held, 4)));
}

static Value normalization_run_norm_v3(Value input, Value parameters, Value options, Value options_1) {
  Value parameters_1, input_1;
  parameters_1 = parameters;
  input_1 = input;
  parameters_1 = py::chain({py::map({py::function(widened_entry, {}), parameters})});
  input_1 = fused_widened(input);
  return py::apply((fused_fusable(py::chain({py::chain({py::pack({input_1}), parameters_1})}), false) ? Value(p_native_group_norm) : py::function(group_twin_entry, {})), py::chain({py::pack({input_1}), parameters_1, py::pack({options, options_1})}));
}

static Value normalization_normalize_groups(Value op, Value input, Value groups, Value weight, Value bias, Value eps) {
  Value next, next_1, shape, groups_1, whole, result, mean, rstd;
  groups_1 = groups;
  next = py::get_shape(input);
  next_1 = py::as_int(op, "num_groups", groups);
  shape = next;
  groups_1 = next_1;
  if (((py::len(shape) < 2) || (groups_1 < 1) || (py::at(shape, 1) % groups_1))) {
    py::raise(py::on_format({"{}: cannot split input of shape {} into {} groups. It must be (batch, channels, ...), with a number of channels that is divisible by num_groups.", op, shape, groups_1}));
  }
  normalization_check_parameters_v2(op, input, py::at(shape, py::slice({1, 2, py::None})), weight, bias);
  if (fused_fusable(py::pack({input, weight, bias}), false)) {
    return py::call(p_native_group_norm, {input, weight, bias, groups_1, py::float_(eps)});
  }
  arguments_check_dtype(op, py::get_dtype(input), constant_table_v20());
  whole = py::unpacked(normalization_run_norm_v3(input, py::pack({weight, bias}), groups_1, py::float_(eps)), 3);
  result = py::at(whole, 0);
  mean = py::at(whole, 1);
  rstd = py::at(whole, 2);
  return py::pack({(py::is(py::get_kind(result), py::get_kind(input)) ? result : conversion_to(result, py::get_kind(input), py::None)), mean, rstd});
}

static Value batch_norm_instance_norm(Value input, Value weight, Value bias, Value running_mean, Value running_var, Value use_input_stats, Value momentum, Value eps, Value cudnn_enabled) {
  Value whole, result, mean, unused, planes, variance;
  batch_norm_check_statistics("instance_norm", input, running_mean, running_var, !use_input_stats);
  if ((!use_input_stats || !py::get_numel(input))) {
    return py::at(batch_norm_batch_norm(input, weight, bias, running_mean, running_var, use_input_stats, momentum, eps), 0);
  }
  whole = py::unpacked(normalization_normalize_groups("instance_norm", input, py::at(py::get_shape(input), 1), weight, bias, eps), 3);
  result = py::at(whole, 0);
  mean = py::at(whole, 1);
  unused = py::at(whole, 2);
  if ((!py::is(running_mean, py::None) && !py::is(running_var, py::None))) {
    planes = reshaping_reshape(fused_widened(py::alias_of(input)), py::chain({py::get_shape(mean), py::pack({-1})}), py::None);
    variance = sums_mean(arithmetic_square((planes - py::at(mean, py::pack({py::Ellipsis, py::None})))), py::pack({0, 2}), false, py::None);
    batch_norm_track(running_mean, running_var, sums_mean(mean, 0, false, py::None), variance, momentum, py::at(py::get_shape(planes), 2));
  }
  return (tensor_is_contiguous(result, 0) ? result : conversion_contiguous(result, 0));
}

static Value op_instance_norm(List a) { return batch_norm_instance_norm(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]); }

static Value normalization_trailing_shape(Value op, Value input, Value normalized_shape) {
  Value shape, error;
  shape = py::as_ints(op, "normalized_shape", normalized_shape);
  if ((!shape || (py::at(py::get_shape(input), py::slice({(-py::len(shape)), py::None, py::None})) != shape))) {
    error = (((op == "rms_norm") && (py::len(shape) > py::get_ndim(input))) ? py::None : py::None);
    py::raise(py::on_format({"{}: normalized_shape {} must be the last one or more sizes of the input, which has shape {}.", op, shape, py::tuple(py::get_shape(input))}));
  }
  return shape;
}

static Value normalization_layer_twin(Value input, Value weight, Value bias, Value rank, Value eps, Value centered) {
  Value whole, standard, mean, rstd;
  whole = py::unpacked(normalization_standardized(input, py::tuple(py::range({(-rank), 0})), eps, centered), 3);
  standard = py::at(whole, 0);
  mean = py::at(whole, 1);
  rstd = py::at(whole, 2);
  return py::pack({normalization_scale_and_shift(standard, weight, bias, 0), mean, rstd});
}

static Value layer_twin_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), normalization_layer_twin(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3), py::at(held, 4), py::at(held, 5)));
}

static Value normalization_run_norm_v4(Value input, Value parameters, Value options, Value options_1, Value options_2) {
  Value parameters_1, input_1;
  parameters_1 = parameters;
  input_1 = input;
  parameters_1 = py::chain({py::map({py::function(widened_entry, {}), parameters})});
  input_1 = fused_widened(input);
  return py::apply((fused_fusable(py::chain({py::chain({py::pack({input_1}), parameters_1})}), false) ? Value(p_native_layer_norm) : py::function(layer_twin_entry, {})), py::chain({py::pack({input_1}), parameters_1, py::pack({options, options_1, options_2})}));
}

static Value normalization_layer_norm(Value input, Value normalized_shape, Value weight, Value bias, Value eps) {
  Value shape, whole, result, mean, rstd;
  shape = normalization_trailing_shape("layer_norm", input, normalized_shape);
  normalization_check_parameters_v2("layer_norm", input, shape, weight, bias);
  if (fused_fusable(py::pack({input, weight, bias}), false)) {
    return py::call(p_native_layer_norm, {input, weight, bias, py::len(shape), py::float_(eps), true});
  }
  arguments_check_dtype("layer_norm", py::get_dtype(input), constant_table_v20());
  whole = py::unpacked(normalization_run_norm_v4(input, py::pack({weight, bias}), py::len(shape), py::float_(eps), true), 3);
  result = py::at(whole, 0);
  mean = py::at(whole, 1);
  rstd = py::at(whole, 2);
  return py::pack({(py::is(py::get_kind(result), py::get_kind(input)) ? result : conversion_to(result, py::get_kind(input), py::None)), mean, rstd});
}

static Value op_layer_norm(List a) { return py::at(normalization_layer_norm(a[0], a[1], a[2], a[3], a[4]), 0); }

static Value normalization_group_norm(Value input, Value num_groups, Value weight, Value bias, Value eps, Value cudnn_enabled) { return normalization_in_format_of(input, py::at(normalization_normalize_groups("group_norm", input, num_groups, weight, bias, eps), 0)); }

static Value op_group_norm(List a) { return normalization_group_norm(a[0], a[1], a[2], a[3], a[4], a[5]); }

static Value normalization_check_parameters_v3(Value op, Value input, Value shape, Value weight) {
  Value kind, whole, name, parameter;
  kind = py::get_kind(input);
  for (Value each : py::each(py::on_items(py::dict(py::pack({py::pack({"weight", weight})}))))) {
    whole = py::unpacked(each, 2);
    name = py::at(whole, 0);
    parameter = py::at(whole, 1);
    if (py::is(parameter, py::None)) {
      continue;
    }
    if ((py::get_shape(parameter) != shape)) {
      py::raise(py::on_format({"{}: {} has shape {}, but input of shape {} needs {}. Build the layer for that size.", op, name, py::tuple(py::get_shape(parameter)), py::tuple(py::get_shape(input)), shape}));
    }
    if ((!py::is(py::get_kind(parameter), kind) && !py::contains(py::pack({kind, py::get_dtype(py::get_wide(kind))}), py::get_dtype(parameter)))) {
      arguments_check_dtype(op, kind, constant_table_v20());
      py::raise(py::on_format({"{}: expected {} to have the input's dtype {}, but it has {}. Convert one with `.to`.", op, name, kind, py::get_dtype(parameter)}));
    }
  }
  return py::None;
}

static Value normalization_rms_norm(Value input, Value normalized_shape, Value weight, Value eps) {
  Value shape, wide, scale, eps_1;
  eps_1 = eps;
  shape = normalization_trailing_shape("rms_norm", input, normalized_shape);
  arguments_check_dtype("rms_norm", py::get_dtype(input), constant_table_v2());
  wide = py::get_dtype(py::get_wide(py::get_kind(input)));
  scale = (py::is(weight, py::None) ? py::None : conversion_cast(weight, wide));
  normalization_check_parameters_v3("rms_norm", input, shape, scale);
  eps_1 = (py::is(eps, py::None) ? py::get_eps(wide) : py::float_(eps));
  return fused_narrowed(py::at(normalization_run_norm_v4(input, py::pack({scale, py::None}), py::len(shape), eps_1, false), 0), input);
}

static Value op_rms_norm(List a) { return normalization_rms_norm(a[0], a[1], a[2], a[3]); }

static Value embedding_check_table(Value op, Value weight) {
  if ((py::get_ndim(weight) != 2)) {
    py::raise(py::on_format({"{}: weight must be 2-D, with a row for each index, but has shape {}.", op, py::tuple(py::get_shape(weight))}));
  }
  return py::None;
}

static Value embedding_as_indices(Value op, Value name, Value indices) {
  if (py::is(py::get_kind(indices), dtype_int64)) {
    return indices;
  }
  if (!py::is(py::get_dtype(indices), dtype_int32)) {
    py::raise(py::on_format({"{}: {} must be Long or Int (int64 or int32), not {}. Use `.long()`.", op, name, py::get_dtype(indices)}));
  }
  return conversion_cast(indices, dtype_int64);
}

static Value embedding_embedding(Value weight, Value indices, Value padding_idx, Value scale_grad_by_freq, Value sparse) {
  Value next, next_1, indices_1, padding_idx_1;
  indices_1 = indices;
  padding_idx_1 = padding_idx;
  embedding_check_table("embedding", weight);
  next = embedding_as_indices("embedding", "indices", indices);
  next_1 = py::as_int("embedding", "padding_idx", padding_idx);
  indices_1 = next;
  padding_idx_1 = next_1;
  if ((sparse && primitive_is_recording(py::pack({weight})))) {
    if (scale_grad_by_freq) {
      py::raise("embedding: scale_grad_by_freq is not supported with sparse gradients. Leave one out.");
    }
    return py::absent("embedding");
  }
  return py::call(p_embedding, {weight, indices_1, padding_idx_1, py::bool_(scale_grad_by_freq)});
}

static Value op_embedding(List a) { return embedding_embedding(a[0], a[1], a[2], a[3], a[4]); }

static Value dot_product_attention_batch_shape(Value query, Value key, Value value, Value enable_gqa) {
  Value held, held_1;
  if (((py::min({py::len(query), py::len(key), py::len(value)}) < 2) || (py::at(query, -1) != py::at(key, -1)) || (py::at(key, -2) != py::at(value, -2)))) {
    py::raise(py::on_format({"scaled_dot_product_attention: got query {}, key {} and value {}, but their shapes must be (..., L, E), (..., S, E) and (..., S, V).", query, key, value}));
  }
  if ((held = py::at(key, py::slice({py::None, -2, py::None})), (py::at(query, py::slice({py::None, -2, py::None})) == held) && (held == py::at(value, py::slice({py::None, -2, py::None}))))) {
    return py::at(query, py::slice({py::None, -2, py::None}));
  }
  if (!enable_gqa) {
    return py::broadcast_shape({"scaled_dot_product_attention", py::at(query, py::slice({py::None, -2, py::None})), py::at(key, py::slice({py::None, -2, py::None})), py::at(value, py::slice({py::None, -2, py::None}))});
  }
  if (((py::min({py::len(query), py::len(key), py::len(value)}) < 3) || py::any([&] { Value result = py::pack({}); for (Value each : py::each(py::pack({key, value}))) { py::on_append(result, (held_1 = !py::at(each, -3), held_1 ? held_1 : (py::at(query, -3) % py::at(each, -3)))); } return result; }()))) {
    py::raise(py::on_format({"scaled_dot_product_attention: got query {}, key {} and value {}. With enable_gqa, the number of heads in key and value (dimension -3) must divide that of the query.", query, key, value}));
  }
  return py::chain({py::broadcast_shape({"scaled_dot_product_attention", py::at(query, py::slice({py::None, -3, py::None})), py::at(key, py::slice({py::None, -3, py::None})), py::at(value, py::slice({py::None, -3, py::None}))}), py::pack({py::at(query, -3)})});
}

static Value dot_product_attention_check_mask(Value mask, Value query, Value scores) {
  if (!py::broadcasts_to(py::get_shape(mask), scores)) {
    py::raise(py::on_format({"scaled_dot_product_attention: attn_mask of shape {} does not broadcast to the scores, {}.", py::tuple(py::get_shape(mask)), scores}));
  }
  if (!py::contains(py::pack({dtype_bool, dtype_float32, py::get_dtype(query)}), py::get_dtype(mask))) {
    py::raise(py::on_format({"scaled_dot_product_attention: attn_mask is {}, but must be bool, float32 or the query's {}.", py::get_dtype(mask), py::get_dtype(query)}));
  }
  return py::None;
}

static Value dot_product_attention_reads_halves(Value query, Value key, Value value, Value mask) {
  Value kind, held;
  kind = py::get_kind(query);
  if ((!py::is(py::get_wide(kind), dtype_float32) || !py::is(py::get_kind(key), kind) || !py::is(py::get_kind(value), kind))) {
    return false;
  }
  return (held = fused_fusable(py::pack({}), false), held ? Value(!primitive_is_recording(py::pack({query, key, value, mask}))) : held);
}

static Value dot_product_attention_added_mask(Value mask, Value query) { return (py::is(py::get_dtype(mask), dtype_bool) ? comparison_where_method(creation_new_zeros_v2(query, py::pack({py::pack({})}), py::None, py::None), mask, -kInf) : fused_widened(mask)); }

static Value dot_product_attention_for_each_head(Value shared, Value heads) {
  Value whole, batch, own, length, depth;
  whole = py::unpacked(py::get_shape(shared), py::None);
  batch = py::at(whole, py::slice({0, -3, py::None}));
  own = py::at(whole, -3);
  length = py::at(whole, -2);
  depth = py::at(whole, -1);
  return ((own == heads) ? shared : reshaping_flatten(reshaping_expand(reshaping_unsqueeze(shared, -3), py::chain({batch, py::pack({own, py::floordiv(heads, own), length, depth})}), py::None, false), -4, -3));
}

static Value softmax_softmax(Value input, Value dim, Value dtype) { return softmax_along(input, dim, dtype); }

static Value dot_product_attention_weights(Value query, Value key, Value mask, Value scale, Value first_row) {
  Value scores, hidden, blind;
  scores = py::matmul((query * scale), reshaping_mT(key));
  if (!py::is(first_row, py::None)) {
    hidden = diagonals_triu(creation_new_ones_v2(query, py::pack({py::at(py::get_shape(scores), py::slice({-2, py::None, py::None}))}), py::None, dtype_bool), (first_row + 1));
    scores = comparison_masked_fill(scores, hidden, -kInf);
  }
  if (py::is(mask, py::None)) {
    return softmax_along(scores, -1, py::None);
  }
  scores = (scores + dot_product_attention_added_mask(mask, query));
  blind = sums_all((scores == -kInf), -1, true);
  return comparison_masked_fill(softmax_softmax(comparison_masked_fill(scores, blind, 0), -1, py::None), blind, 0);
}

static Value dot_product_attention_twin(Value query, Value key, Value value, Value mask, Value scale, Value causal, Value dropout_p) {
  Value first_row, has_many_keys, weights;
  first_row = (causal ? Value(0) : py::None);
  has_many_keys = (py::at(py::get_shape(key), -2) > (Value(2) * (py::at(py::get_shape(key), -1) + py::at(py::get_shape(value), -1))));
  weights = dot_product_attention_weights(query, key, mask, scale, first_row);
  return py::matmul((dropout_p ? dropout_drop("dropout", weights, dropout_checked("dropout", dropout_p), true, false, py::None) : weights), value);
}

static Value dot_product_attention_as_heads(Value tensor, Value batch) {
  Value matrix;
  matrix = py::at(py::get_shape(tensor), py::slice({-2, py::None, py::None}));
  return reshaping_reshape(reshaping_expand(tensor, py::chain({batch, matrix}), py::None, false), py::chain({py::pack({-1, (batch ? py::at(batch, -1) : Value(1))}), matrix}), py::None);
}

static Value dot_product_attention_scaled_dot_product_attention(Value query, Value key, Value value, Value attn_mask, Value dropout_p, Value is_causal, Value scale, Value enable_gqa) {
  Value queries, keys, values, batch, next, next_1, scale_1, causal, mask, held, next_2, next_3, key_1, value_1, held_1, fused, held_2, held_3, held_4, is_plain, next_4, next_5, next_6, next_7, given, query_1, next_8, next_9, result_1;
  scale_1 = scale;
  key_1 = key;
  value_1 = value;
  query_1 = query;
  queries = py::get_shape(query);
  keys = py::get_shape(key);
  values = py::get_shape(value);
  batch = dot_product_attention_batch_shape(queries, keys, values, enable_gqa);
  arguments_check_same_dtype("scaled_dot_product_attention", query, py::pack({key, value}));
  arguments_check_dtype("scaled_dot_product_attention", py::get_kind(query), constant_table_v20());
  next = py::float_((py::is(scale, py::None) ? py::pow(py::max({py::at(queries, -1), 1}), -0.5) : scale));
  next_1 = py::bool_(is_causal);
  scale_1 = next;
  causal = next_1;
  if ((held = (mask = attn_mask, mask), Value(!py::is(held, py::None)))) {
    dot_product_attention_check_mask(mask, query, py::chain({batch, py::pack({py::at(queries, -2), py::at(keys, -2)})}));
  }
  next_2 = key;
  next_3 = value;
  key_1 = next_2;
  value_1 = next_3;
  fused = (held_1 = !dropout_p, held_1 ? Value(!py::contains(py::chain({queries, keys, values}), 0)) : held_1);
  is_plain = (held_4 = (py::at(queries, py::slice({py::None, -2, py::None})) == batch), held_4 ? (held_3 = (py::len(batch) == 2), held_3 ? Value((held_2 = py::at(values, py::slice({py::None, -2, py::None})), (py::at(keys, py::slice({py::None, -2, py::None})) == held_2) && (held_2 == py::pack({py::at(batch, 0), py::at(keys, -3)})))) : held_3) : held_4);
  if ((fused && is_plain && dot_product_attention_reads_halves(query, key_1, value_1, mask))) {
    return py::at(py::call(p_scaled_dot_product_attention, {query, key_1, value_1, (py::is(mask, py::None) ? py::None : dot_product_attention_added_mask(mask, query)), scale_1, causal}), 0);
  }
  next_4 = query;
  next_5 = fused_widened(query);
  next_6 = fused_widened(key_1);
  next_7 = fused_widened(value_1);
  given = next_4;
  query_1 = next_5;
  key_1 = next_6;
  value_1 = next_7;
  fused = (fused ? fused_fusable(py::pack({query_1, key_1, value_1}), false) : fused);
  if ((fused && !py::is(mask, py::None))) {
    mask = dot_product_attention_added_mask(mask, query_1);
    fused = fused_fusable(py::pack({query_1, mask}), false);
  }
  if ((fused && is_plain)) {
    return fused_narrowed(py::at(py::call(p_scaled_dot_product_attention, {query_1, key_1, value_1, mask, scale_1, causal}), 0), given);
  }
  if ((enable_gqa && batch)) {
    next_8 = dot_product_attention_for_each_head(key_1, py::at(batch, -1));
    next_9 = dot_product_attention_for_each_head(value_1, py::at(batch, -1));
    key_1 = next_8;
    value_1 = next_9;
  }
  if (!fused) {
    return fused_narrowed(dot_product_attention_twin(query_1, key_1, value_1, mask, scale_1, causal, dropout_p), given);
  }
  if ((!py::is(mask, py::None) && (py::len(batch) > 2) && (py::get_ndim(mask) > 2))) {
    mask = dot_product_attention_as_heads(mask, batch);
  }
  result_1 = py::at(py::apply(p_scaled_dot_product_attention, py::chain({[&] { Value result = py::pack({}); for (Value each : py::each(py::pack({query_1, key_1, value_1}))) { py::on_append(result, dot_product_attention_as_heads(each, batch)); } return result; }(), py::pack({mask, scale_1, causal})})), 0);
  return fused_narrowed(reshaping_reshape(result_1, py::chain({batch, py::pack({py::at(queries, -2), py::at(values, -1)})}), py::None), given);
}

static Value op_scaled_dot_product_attention(List a) { return dot_product_attention_scaled_dot_product_attention(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]); }

static Value recurrent_weights_by_layer(Value mode, Value params, Value has_biases, Value count) {
  Value plain, each, groups;
  plain = (has_biases ? Value(4) : Value(2));
  each = py::floordiv(py::len(params), py::max({count, 1}));
  if (((count < 1) || ((each * count) != py::len(params)) || !py::contains(py::pack({plain, (plain + (mode == "lstm"))}), each))) {
    py::raise(py::on_format({"{}: {} layers and directions need {} weights each, but got {}.", mode, count, plain, py::len(params)}));
  }
  groups = [&] { Value result = py::pack({}); for (Value each_1 : py::each(py::range({0, py::len(params), each}))) { py::on_append(result, py::chain({py::at(params, py::slice({each_1, (each_1 + each), py::None}))})); } return result; }();
  return [&] { Value result_1 = py::pack({}); for (Value each_2 : py::each(groups)) { py::on_append(result_1, py::chain({py::at(each_2, py::slice({py::None, plain, py::None})), (py::pack({py::None}) * (Value(4) - plain)), py::pack({((each > plain) ? py::at(each_2, -1) : py::None)})})); } return result_1; }();
}

static Value constant_table_v22() {
  static const Value table = py::lasting(py::dict(py::pack({py::pack({"lstm", 4}), py::pack({"gru", 3}), py::pack({"rnn_tanh", 1}), py::pack({"rnn_relu", 1})})));
  return table;
}

static Value constant_table_v23() {
  static const Value table = py::lasting(py::pack({"w_ih", "w_hh", "b_ih", "b_hh", "w_hr", "the hidden state", "the cell state"}));
  return table;
}

static Value recurrent_check_layer(Value op, Value mode, Value rows, Value batch, Value states, Value weights) {
  Value whole, gates, outputs, width, wanted, wanted_1, wanted_2, wanted_3, wanted_4, wanted_5, wanted_6, wanted_7, whole_1, place, whole_2, tensor, shape, name;
  if ((py::len(states) != (Value(1) + (mode == "lstm")))) {
    py::raise(py::on_format({"{}: expects the two states (h, c), but got {}.", op, py::len(states)}));
  }
  if (((py::get_ndim(rows) != 2) || (py::get_ndim(py::at(weights, 1)) != 2))) {
    py::raise(py::on_format({"{}: input {} and weight {} must be matrices.", op, py::tuple(py::get_shape(rows)), py::tuple(py::get_shape(py::at(weights, 1)))}));
  }
  whole = py::unpacked(py::get_shape(py::at(weights, 1)), 2);
  gates = py::at(whole, 0);
  outputs = py::at(whole, 1);
  width = (py::is(py::at(weights, 4), py::None) ? outputs : py::floordiv(gates, py::at(constant_table_v22(), mode)));
  gates = (py::at(constant_table_v22(), mode) * width);
  wanted = gates;
  wanted_1 = py::at(py::get_shape(rows), 1);
  wanted_2 = gates;
  wanted_3 = outputs;
  wanted_4 = gates;
  wanted_5 = gates;
  wanted_6 = outputs;
  wanted_7 = width;
  for (Value each : py::each(py::enumerate({py::zip({py::chain({weights, states}), py::pack({py::pack({wanted, wanted_1}), py::pack({wanted_2, wanted_3}), py::pack({wanted_4}), py::pack({wanted_5}), py::pack({wanted_6, wanted_7}), py::pack({batch, outputs}), py::pack({batch, width})})})}))) {
    whole_1 = py::unpacked(each, 2);
    place = py::at(whole_1, 0);
    whole_2 = py::unpacked(py::at(whole_1, 1), 2);
    tensor = py::at(whole_2, 0);
    shape = py::at(whole_2, 1);
    if ((!py::is(tensor, py::None) && ((py::get_shape(tensor) != shape) || !py::is(py::get_kind(tensor), py::get_kind(rows))))) {
      arguments_check_same_dtype(op, rows, py::pack({tensor}));
      name = py::at(constant_table_v23(), place);
      py::raise(py::on_format({"{}: for a batch of {} inputs of size {} and hidden size {}, {} must have shape {} on cpu, but has {} on cpu.", op, batch, py::at(py::get_shape(rows), 1), width, name, shape, py::tuple(py::get_shape(tensor))}));
    }
  }
  arguments_check_dtype(op, py::get_kind(rows), constant_table_v2());
  return py::None;
}

static Value rnn_primitives_lambda(Value state, Value weight, Value bias) { return matmul_linear(state, weight, bias); }

static Value rnn_primitives_lambda_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a.subspan(2))}), rnn_primitives_lambda(py::at(held, 0), a[0], a[1]));
}

static Value slicing_unbind(Value input, Value dim) { return py::call(p_unbind, {input, py::at(slicing_length("unbind", input, dim), 0)}); }

static Value relu_tanh_sigmoid_sigmoid(Value input) { return py::call(p_sigmoid, {input, py::None}); }

static Value relu_tanh_sigmoid_tanh(Value input) { return py::call(p_tanh, {input, py::None}); }

static Value rnn_primitives_step(Value mode, Value from_input, Value from_state, Value states) {
  Value whole, admit, keep, candidate, emit, cell, split, whole_1, reset, total;
  if ((mode == "lstm")) {
    whole = py::unpacked(slicing_unbind(reshaping_unflatten((from_input + from_state), 1, py::pack({4, py::at(py::get_shape(py::at(states, 1)), 1)})), 1), 4);
    admit = py::at(whole, 0);
    keep = py::at(whole, 1);
    candidate = py::at(whole, 2);
    emit = py::at(whole, 3);
    cell = ((py::call(p_sigmoid, {keep, py::None}) * py::at(states, 1)) + (py::call(p_sigmoid, {admit, py::None}) * py::call(p_tanh, {candidate, py::None})));
    return py::pack({(py::call(p_sigmoid, {emit, py::None}) * py::call(p_tanh, {cell, py::None})), cell});
  }
  if ((mode == "gru")) {
    split = (Value(2) * py::at(py::get_shape(py::at(states, 0)), 1));
    whole_1 = py::unpacked(slicing_chunk(relu_tanh_sigmoid_sigmoid((py::at(from_input, py::pack({py::slice({py::None, py::None, py::None}), py::slice({py::None, split, py::None})})) + py::at(from_state, py::pack({py::slice({py::None, py::None, py::None}), py::slice({py::None, split, py::None})})))), 2, 1), 2);
    reset = py::at(whole_1, 0);
    keep = py::at(whole_1, 1);
    candidate = relu_tanh_sigmoid_tanh((py::at(from_input, py::pack({py::slice({py::None, py::None, py::None}), py::slice({split, py::None, py::None})})) + (reset * py::at(from_state, py::pack({py::slice({py::None, py::None, py::None}), py::slice({split, py::None, py::None})})))));
    return py::pack({(candidate + (keep * (py::at(states, 0) - candidate)))});
  }
  total = (from_input + from_state);
  return py::pack({((mode == "rnn_tanh") ? py::call(p_tanh, {total, py::None}) : py::call(p_relu, {total, py::None}))});
}

static Value rnn_primitives_unrolled(Value mode, Value gates, Value states, Value recurrent, Value batch_sizes, Value reverse, Value projection) {
  Value next, outputs, direction, new_1, states_1, from_input, active, everyone, old, part, state, whole;
  states_1 = states;
  next = (reverse ? Value(-1) : Value(1));
  outputs = py::pack({});
  direction = next;
  for (Value each : py::each(py::at(slicing_split(gates, batch_sizes, 0), py::slice({py::None, py::None, direction})))) {
    from_input = each;
    active = py::len(from_input);
    everyone = (active == py::at(batch_sizes, 0));
    old = (everyone ? states_1 : [&] { Value result = py::pack({}); for (Value each_1 : py::each(states_1)) { py::on_append(result, py::at(each_1, py::slice({py::None, active, py::None}))); } return result; }());
    new_1 = rnn_primitives_step(mode, from_input, py::call(recurrent, {py::at(old, 0)}), old);
    if (!py::is(projection, py::None)) {
      py::put(new_1, 0, matmul_linear(py::at(new_1, 0), projection, py::None));
    }
    py::on_append(outputs, py::at(new_1, 0));
    states_1 = (everyone ? new_1 : [&] { Value result_1 = py::pack({}); for (Value each_2 : py::each(py::zip({new_1, states_1}))) { whole = py::unpacked(each_2, 2); part = py::at(whole, 0); state = py::at(whole, 1); py::on_append(result_1, joining_cat(py::pack({part, py::at(state, py::slice({active, py::None, py::None}))}), 0)); } return result_1; }());
  }
  return py::chain({py::pack({joining_cat(py::at(outputs, py::slice({py::None, py::None, direction})), 0)}), states_1});
}

static Value rnn_primitives_twin(Value mode, Value gates, Value states, Value weights, Value batch_sizes, Value reverse) {
  Value whole, weight, bias, projection;
  whole = py::unpacked(weights, 3);
  weight = py::at(whole, 0);
  bias = py::at(whole, 1);
  projection = py::at(whole, 2);
  return rnn_primitives_unrolled(mode, gates, states, py::function(rnn_primitives_lambda_entry, {weight, bias}), batch_sizes, reverse, projection);
}

static Value rnn_primitives_recur(Value mode, Value rows, Value states, Value weights, Value batch_sizes, Value reverse) {
  Value whole, w_ih, w_hh, b_ih, b_hh, projection, operands, operands_1, operands_2, operands_3, operands_4, operands_5, operands_6;
  whole = py::unpacked(weights, 5);
  w_ih = py::at(whole, 0);
  w_hh = py::at(whole, 1);
  b_ih = py::at(whole, 2);
  b_hh = py::at(whole, 3);
  projection = py::at(whole, 4);
  operands = rows;
  operands_1 = w_ih;
  operands_2 = b_ih;
  operands_3 = py::at(states, 0);
  operands_4 = ((mode == "lstm") ? py::at(states, 1) : py::None);
  operands_5 = w_hh;
  operands_6 = b_hh;
  if ((!py::is(projection, py::None) || !py::get_numel(rows) || !py::get_numel(py::at(states, 0)) || !fused_fusable(py::pack({operands, operands_1, operands_2, operands_3, operands_4, operands_5, operands_6}), false))) {
    return rnn_primitives_twin(mode, matmul_linear(rows, w_ih, b_ih), states, py::pack({w_hh, b_hh, projection}), batch_sizes, reverse);
  }
  return py::at(py::call(p_recurrence, {operands, operands_1, operands_2, operands_3, operands_4, operands_5, operands_6, mode, batch_sizes, reverse, primitive_is_recording(py::pack({operands, operands_1, operands_2, operands_3, operands_4, operands_5, operands_6}))}), py::slice({py::None, (Value(1) + py::len(states)), py::None}));
}

static Value recurrent_run_layer(Value mode, Value rows, Value states, Value weights, Value batch_sizes, Value reverse) {
  Value whole, wide_states, wide_weights, results, whole_1, w_ih, w_hh, b_ih, b_hh, w_hr, next;
  if (!py::is(py::get_wide(py::get_kind(rows)), py::get_kind(rows))) {
    whole = py::unpacked([&] { Value result = py::pack({}); for (Value each : py::each(py::pack({states, weights}))) { py::on_append(result, [&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(each)) { py::on_append(result_1, fused_widened(each_1)); } return result_1; }()); } return result; }(), 2);
    wide_states = py::at(whole, 0);
    wide_weights = py::at(whole, 1);
    results = recurrent_run_layer(mode, fused_widened(rows), wide_states, wide_weights, batch_sizes, reverse);
    return [&] { Value result_2 = py::pack({}); for (Value each_2 : py::each(results)) { py::on_append(result_2, (py::is(py::get_kind(each_2), py::get_kind(rows)) ? each_2 : conversion_to(each_2, py::get_kind(rows), py::None))); } return result_2; }();
  }
  whole_1 = py::unpacked(weights, 5);
  w_ih = py::at(whole_1, 0);
  w_hh = py::at(whole_1, 1);
  b_ih = py::at(whole_1, 2);
  b_hh = py::at(whole_1, 3);
  w_hr = py::at(whole_1, 4);
  if (((mode != "gru") && (py::len(batch_sizes) > 1) && !py::is(b_ih, py::None))) {
    next = (b_ih + b_hh);
    b_ih = next;
    b_hh = py::None;
  }
  return rnn_primitives_recur(mode, rows, states, py::pack({w_ih, w_hh, b_ih, b_hh, w_hr}), batch_sizes, reverse);
}

static Value recurrent_run_stack(Value mode, Value rows, Value batch_sizes, Value hx, Value params, Value has_biases, Value num_layers, Value dropout, Value train, Value bidirectional) {
  Value directions, layers, first_states, held, shapes, outputs, last_states, rows_1, whole, number, weights, states, whole_1, output, last, is_top, next;
  rows_1 = rows;
  directions = (bidirectional ? Value(2) : Value(1));
  layers = recurrent_weights_by_layer(mode, params, has_biases, (py::as_int(mode, "num_layers", num_layers) * directions));
  first_states = ((mode == "lstm") ? hx : py::pack({hx}));
  if (py::any([&] { Value result = py::pack({}); for (Value each : py::each(first_states)) { py::on_append(result, (held = (py::get_ndim(each) != 3), held ? held : (py::len(each) != py::len(layers)))); } return result; }())) {
    shapes = py::on_join(" and ", [&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(first_states)) { py::on_append(result_1, py::str(py::tuple(py::get_shape(each_1)))); } return result_1; }());
    py::raise(py::on_format({"{}: a state must have shape ({}, batch, size), but got {}.", mode, py::len(layers), shapes}));
  }
  outputs = py::pack({});
  last_states = py::pack({});
  for (Value each_2 : py::each(py::enumerate({layers}))) {
    whole = py::unpacked(each_2, 2);
    number = py::at(whole, 0);
    weights = py::at(whole, 1);
    states = [&] { Value result_2 = py::pack({}); for (Value each_3 : py::each(first_states)) { py::on_append(result_2, py::at(each_3, number)); } return result_2; }();
    recurrent_check_layer(mode, mode, rows_1, py::at(batch_sizes, 0), states, weights);
    whole_1 = py::unpacked(recurrent_run_layer(mode, rows_1, states, weights, batch_sizes, py::bool_(outputs)), py::None);
    output = py::at(whole_1, 0);
    last = py::at(whole_1, py::slice({1, py::None, py::None}));
    py::on_append(outputs, output);
    py::on_append(last_states, last);
    if ((py::len(outputs) == directions)) {
      is_top = (number == (py::len(layers) - 1));
      rows_1 = ((bidirectional || (is_top && py::get_requires_grad(output))) ? joining_cat(outputs, 1) : output);
      next = ((dropout && train && !is_top) ? dropout_drop("dropout", rows_1, dropout_checked("dropout", dropout), true, false, py::None) : rows_1);
      rows_1 = next;
      outputs = py::pack({});
    }
  }
  return py::chain({py::pack({rows_1}), [&] { Value result_3 = py::pack({}); for (Value each_4 : py::each(py::zip(py::each(py::chain({last_states}))))) { py::on_append(result_3, joining_stack(each_4, 0)); } return result_3; }()});
}

static Value recurrent_packed(Value mode, Value data, Value batch_sizes, Value args_1) {
  Value sizes, held;
  sizes = py::on_tolist(batch_sizes);
  if ((!sizes || (sizes != py::sorted_with_reverse(sizes, true)) || (py::at(sizes, -1) < 1) || (py::sum({sizes}) != py::len(data)))) {
    py::raise(py::on_format({"{}: batch_sizes must be positive, never grow, and add up to the {} rows of the data, but are {}. Make them with `pack_padded_sequence`.", mode, py::len(data), sizes}));
  }
  return (held = py::chain({args_1}), recurrent_run_stack(mode, data, py::tuple(sizes), py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3), py::at(held, 4), py::at(held, 5), py::at(held, 6)));
}

static Value recurrent_padded(Value mode, Value input, Value hx, Value params, Value has_biases, Value num_layers, Value dropout, Value train, Value bidirectional, Value batch_first) {
  Value by_time, whole, steps, batch, unused, options, options_1, options_2, options_3, options_4, whole_1, rows, states, output;
  if (((py::get_ndim(input) != 3) || !py::at(py::get_shape(input), py::bool_(batch_first)))) {
    py::raise(py::on_format({"{}: input must be 3-D with a sequence length above 0, not {}.", mode, py::tuple(py::get_shape(input))}));
  }
  by_time = (batch_first ? reshaping_transpose(input, 0, 1) : input);
  whole = py::unpacked(py::get_shape(by_time), 3);
  steps = py::at(whole, 0);
  batch = py::at(whole, 1);
  unused = py::at(whole, 2);
  options = has_biases;
  options_1 = num_layers;
  options_2 = dropout;
  options_3 = train;
  options_4 = bidirectional;
  whole_1 = py::unpacked(recurrent_run_stack(mode, reshaping_flatten(by_time, 0, 1), (py::pack({batch}) * steps), hx, params, options, options_1, options_2, options_3, options_4), py::None);
  rows = py::at(whole_1, 0);
  states = py::at(whole_1, py::slice({1, py::None, py::None}));
  output = reshaping_view(rows, py::pack({steps, batch, py::at(py::get_shape(rows), 1)}), py::None, py::None);
  return py::chain({py::pack({(batch_first ? reshaping_transpose(output, 0, 1) : output)}), states});
}

static Value recurrent_over_sequences(Value mode, Value args_1) {
  Value second, held, held_1, is_packed, held_2, held_3;
  second = ((py::len(args_1) > 1) ? py::at(args_1, 1) : py::None);
  is_packed = (held_1 = py::is_a(second, kTensor), held_1 ? (held = py::is(py::get_dtype(second), dtype_int64), held ? (py::get_ndim(second) == 1) : held) : held_1);
  return (is_packed ? (held_2 = py::chain({args_1}), recurrent_packed(mode, py::at(held_2, 0), py::at(held_2, 1), py::at(held_2, py::slice({2, py::None, py::None})))) : (held_3 = py::chain({args_1}), recurrent_padded(mode, py::at(held_3, 0), py::at(held_3, 1), py::at(held_3, 2), py::at(held_3, 3), py::at(held_3, 4), py::at(held_3, 5), py::at(held_3, 6), py::at(held_3, 7), py::at(held_3, 8))));
}

static Value op_lstm_input(List a) { return recurrent_over_sequences("lstm", py::pack({a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]})); }

static Value op_lstm_data(List a) { return recurrent_over_sequences("lstm", py::pack({a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]})); }

static Value op_gru_input(List a) { return recurrent_over_sequences("gru", py::pack({a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]})); }

static Value op_gru_data(List a) { return recurrent_over_sequences("gru", py::pack({a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]})); }

static Value op_rnn_tanh_input(List a) { return recurrent_over_sequences("rnn_tanh", py::pack({a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]})); }

static Value op_rnn_tanh_data(List a) { return recurrent_over_sequences("rnn_tanh", py::pack({a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]})); }

static Value op_rnn_relu_input(List a) { return recurrent_over_sequences("rnn_relu", py::pack({a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]})); }

static Value op_rnn_relu_data(List a) { return recurrent_over_sequences("rnn_relu", py::pack({a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]})); }

static Value recurrent_one_step(Value mode, Value input, Value states, Value weights, Value weights_1, Value weights_2, Value weights_3) {
  Value held, next, next_1, next_2, next_3, next_4, batch_sizes, weights_4, results;
  weights_4 = py::pack({weights, weights_1, weights_2, weights_3});
  next = (held = py::at(py::get_shape(input), py::slice({py::None, 1, py::None})), held ? held : py::pack({1}));
  next_1 = weights;
  next_2 = weights_1;
  next_3 = weights_2;
  next_4 = weights_3;
  batch_sizes = next;
  weights_4 = py::pack({next_1, next_2, next_3, next_4, py::None});
  recurrent_check_layer(py::on_format({"{}_cell", mode}), mode, input, py::at(batch_sizes, 0), states, weights_4);
  results = py::at(recurrent_run_layer(mode, input, states, weights_4, batch_sizes, false), py::slice({1, py::None, py::None}));
  return [&] { Value result = py::pack({}); for (Value each : py::each(results)) { py::on_append(result, (py::get_requires_grad(each) ? py::call(p_clone, {each, py::get_kind(each), formats_strides_for_copy("clone", each, py::None)}) : each)); } return result; }();
}

static Value op_lstm_cell(List a) { return recurrent_one_step("lstm", a[0], a[1], a[2], a[3], a[4], a[5]); }

static Value op_gru_cell(List a) { return py::at(recurrent_one_step("gru", a[0], py::pack({a[1]}), a[2], a[3], a[4], a[5]), 0); }

static Value op_rnn_tanh_cell(List a) { return py::at(recurrent_one_step("rnn_tanh", a[0], py::pack({a[1]}), a[2], a[3], a[4], a[5]), 0); }

static Value op_rnn_relu_cell(List a) { return py::at(recurrent_one_step("rnn_relu", a[0], py::pack({a[1]}), a[2], a[3], a[4], a[5]), 0); }

static Value constant_table_v24() {
  static const Value table = py::lasting(py::pack({"none", "mean", "sum"}));
  return table;
}

static Value loss_reduction_chosen_reduction(Value op, Value reduction) {
  if (py::contains(constant_table_v24(), reduction)) {
    return reduction;
  }
  if ((reduction == "elementwise_mean")) {
    return "mean";
  }
  py::raise(py::on_format({"{}: {!r} is not a valid value for reduction. Use 'mean', 'sum' or 'none'.", op, reduction}));
}

static Value element_losses_warn_of_broadcast(Value op, Value input, Value target) {
  if ((py::get_shape(input) != py::get_shape(target))) {
    py::broadcast_shape({op, py::get_shape(input), py::get_shape(target)});
  }
  return py::None;
}

static Value loss_reduction_reduced(Value losses, Value reduction) { return ((reduction == "mean") ? sums_mean(losses, py::None, false, py::None) : ((reduction == "sum") ? sums_sum(losses, py::None, false, py::None) : losses)); }

static Value element_losses_call(Value input, Value target, Value reduction) {
  Value losses;
  if ((fused_fusable(py::pack({input, target}), false) && (py::get_shape(input) == py::get_shape(target)) && py::get_numel(input))) {
    return py::call(p_fused_mse_loss, {input, target, reduction});
  }
  losses = loss_reduction_reduced(py::call(p_mse_loss, {fused_widened(input), fused_widened(target)}), reduction);
  return conversion_to(losses, promotion_common_dtype(py::pack({input, target})), py::None);
}

static Value element_losses_check_same_shape(Value op, Value input, Value name, Value other) {
  if ((py::get_shape(input) != py::get_shape(other))) {
    py::raise(py::on_format({"{}: the {} size {} must be the same as the input size {}. Reshape one to match the other.", op, name, py::tuple(py::get_shape(other)), py::tuple(py::get_shape(input))}));
  }
  return py::None;
}

static Value element_losses_weighted_average(Value op, Value input, Value losses, Value weight, Value reduction) {
  element_losses_check_same_shape(op, input, "weight", weight);
  return ((reduction == "mean") ? (sums_sum((losses * weight), py::None, false, py::None) / sums_sum(weight, py::None, false, py::None)) : loss_reduction_reduced((losses * weight), reduction));
}

static Value element_losses_mse_loss(Value input, Value target, Value reduction, Value weight) {
  Value reduction_1;
  reduction_1 = reduction;
  reduction_1 = loss_reduction_chosen_reduction("mse_loss", reduction);
  element_losses_warn_of_broadcast("mse_loss", input, target);
  if (py::is(weight, py::None)) {
    return element_losses_call(input, target, reduction_1);
  }
  return element_losses_weighted_average("mse_loss", input, element_losses_call(input, target, "none"), weight, reduction_1);
}

static Value op_mse_loss(List a) { return element_losses_mse_loss(a[0], a[1], py::at(constant_table_v24(), a[2]), py::None); }

static Value element_losses_call_v2(Value input, Value target, Value reduction) {
  Value losses;
  if ((fused_fusable(py::pack({input, target}), false) && (py::get_shape(input) == py::get_shape(target)) && py::get_numel(input))) {
    return py::call(p_fused_l1_loss, {input, target, reduction});
  }
  losses = loss_reduction_reduced(py::call(p_l1_loss, {fused_widened(input), fused_widened(target)}), reduction);
  return conversion_to(losses, promotion_common_dtype(py::pack({input, target})), py::None);
}

static Value element_losses_l1_loss(Value input, Value target, Value reduction, Value weight) {
  Value reduction_1;
  reduction_1 = reduction;
  reduction_1 = loss_reduction_chosen_reduction("l1_loss", reduction);
  element_losses_warn_of_broadcast("l1_loss", input, target);
  if (!py::is(weight, py::None)) {
    return element_losses_weighted_average("l1_loss", input, arithmetic_absolute((input - target)), weight, reduction_1);
  }
  return (fused_fusable(py::pack({input, target}), false) ? element_losses_call_v2(input, target, reduction_1) : loss_reduction_reduced(arithmetic_absolute((input - target)), reduction_1));
}

static Value op_l1_loss(List a) { return element_losses_l1_loss(a[0], a[1], py::at(constant_table_v24(), a[2]), py::None); }

static Value element_losses_call_v3(Value input, Value target, Value reduction, Value options) {
  Value losses;
  if ((fused_fusable(py::pack({input, target}), false) && (py::get_shape(input) == py::get_shape(target)) && py::get_numel(input))) {
    return py::call(p_fused_smooth_l1_loss, {input, target, reduction, options});
  }
  losses = loss_reduction_reduced(py::call(p_smooth_l1_loss, {fused_widened(input), fused_widened(target), options}), reduction);
  return conversion_to(losses, promotion_common_dtype(py::pack({input, target})), py::None);
}

static Value element_losses_smooth_l1_loss(Value input, Value target, Value reduction, Value beta) {
  Value reduction_1;
  reduction_1 = reduction;
  reduction_1 = loss_reduction_chosen_reduction("smooth_l1_loss", reduction);
  element_losses_warn_of_broadcast("smooth_l1_loss", input, target);
  if (!(beta >= 0)) {
    py::raise(py::on_format({"smooth_l1_loss: beta must not be negative, but is {}.", beta}));
  }
  return (beta ? element_losses_call_v3(input, target, reduction_1, py::float_(beta)) : loss_reduction_reduced(arithmetic_absolute((input - target)), reduction_1));
}

static Value op_smooth_l1_loss(List a) { return element_losses_smooth_l1_loss(a[0], a[1], py::at(constant_table_v24(), a[2]), a[3]); }

static Value element_losses_call_v4(Value input, Value target, Value reduction, Value options) {
  Value losses;
  if ((fused_fusable(py::pack({input, target}), false) && (py::get_shape(input) == py::get_shape(target)) && py::get_numel(input))) {
    return py::call(p_fused_huber_loss, {input, target, reduction, options});
  }
  losses = loss_reduction_reduced(py::call(p_huber_loss, {fused_widened(input), fused_widened(target), options}), reduction);
  return conversion_to(losses, promotion_common_dtype(py::pack({input, target})), py::None);
}

static Value element_losses_huber_loss(Value input, Value target, Value reduction, Value delta, Value weight) {
  Value reduction_1;
  reduction_1 = reduction;
  reduction_1 = loss_reduction_chosen_reduction("huber_loss", reduction);
  element_losses_warn_of_broadcast("huber_loss", input, target);
  arguments_check_dtype("huber_loss", py::get_kind(input), constant_table_v20());
  if (!(delta > 0)) {
    py::raise(py::on_format({"huber_loss: delta must be positive, but is {}.", delta}));
  }
  if (py::is(weight, py::None)) {
    return fused_narrowed(element_losses_call_v4(input, target, reduction_1, py::float_(delta)), input);
  }
  element_losses_check_same_shape("huber_loss", input, "weight", weight);
  return loss_reduction_reduced((element_losses_call_v4(input, target, "none", py::float_(delta)) * weight), reduction_1);
}

static Value op_huber_loss(List a) { return element_losses_huber_loss(a[0], a[1], py::at(constant_table_v24(), a[2]), a[3], py::None); }

static Value class_losses_check_label_shape(Value op, Value scores, Value labels) {
  Value wanted, shapes, found, error;
  if (!scores) {
    py::raise(py::on_format({"{}: the input needs 1 or more dimensions, with a score for each class, but is 0-d.", op}));
  }
  wanted = ((py::len(scores) > 1) ? py::chain({py::pack({py::at(scores, 0)}), py::at(scores, py::slice({2, py::None, py::None}))}) : py::pack({}));
  if (((labels == wanted) || (!wanted && (labels == py::pack({1}))))) {
    return py::None;
  }
  shapes = py::on_format({"For input of shape {}, the target must have shape {}, not {}.", scores, wanted, labels});
  if ((wanted && (py::at(labels, py::slice({py::None, 1, py::None})) != py::at(wanted, py::slice({py::None, 1, py::None}))))) {
    found = (labels ? py::at(labels, 0) : Value(0));
    py::raise(py::on_format({"{}: Expected input batch_size ({}) to match target batch_size ({}). {}", op, py::at(wanted, 0), found, shapes}));
  }
  error = ((!wanted && (py::len(labels) == 1)) ? py::None : py::None);
  py::raise(py::on_format({"{}: the target holds one class index for each set of scores. {}", op, shapes}));
}

static Value class_losses_check_class_weight(Value op, Value weight, Value classes) {
  if ((py::get_shape(weight) != py::pack({classes}))) {
    py::raise(py::on_format({"{}: weight must have a value for each of the {} classes, but has shape {}.", op, classes, py::tuple(py::get_shape(weight))}));
  }
  return py::None;
}

static Value scatter_touches_little(Value moved, Value whole) { return (((Value(16) * moved) + 16384) < whole); }

static Value class_losses_twin(Value input, Value target, Value weight, Value from_logits, Value ignore_index, Value smoothing, Value reduction) {
  Value classes, counted, labels, logs, scores, losses;
  classes = py::at(py::get_shape(input), 1);
  counted = (target != ignore_index);
  labels = py::call(p_class_labels, {target, classes, ignore_index, (from_logits ? Value("cross_entropy") : Value("nll_loss"))});
  logs = (from_logits ? softmax_along_v2(input, 1, py::None) : input);
  scores = fused_widened((classes ? py::at(gathering_gather(logs, 1, py::at(labels, py::pack({py::slice({py::None, py::None, py::None}), py::None})), false), py::pack({py::slice({py::None, py::None, py::None}), 0})) : sums_sum(logs, 1, false, py::None)));
  if ((!py::is(weight, py::None) && classes)) {
    scores = (scores * py::at(weight, labels));
  }
  if (smoothing) {
    scores = (((Value(1) - smoothing) * scores) + (smoothing * sums_mean((py::is(weight, py::None) ? logs : (logs * weight)), 1, false, py::None)));
  }
  losses = comparison_where_method((-scores), counted, 0);
  if ((reduction != "mean")) {
    return ((reduction == "mean") ? sums_mean(losses, py::None, false, py::None) : ((reduction == "sum") ? sums_sum(losses, py::None, false, py::None) : losses));
  }
  return (sums_sum(losses, py::None, false, py::None) / sums_sum((py::is(weight, py::None) ? counted : comparison_where_method(py::at(weight, labels), counted, 0)), py::None, false, py::None));
}

static Value class_losses_label_loss(Value op, Value input, Value target, Value weight, Value ignore_index, Value smoothing, Value reduction) {
  Value shape, rows, losses, target_1, options, options_1, options_2, options_3;
  target_1 = target;
  shape = py::get_shape(input);
  if (((py::len(shape) != 2) || (py::get_shape(target) != py::at(shape, py::slice({py::None, 1, py::None}))))) {
    class_losses_check_label_shape(op, shape, py::get_shape(target));
    rows = ((py::len(shape) > 1) ? reshaping_flatten(reshaping_movedim(input, 1, -1), 0, -2) : py::at(input, py::None));
    losses = class_losses_label_loss(op, rows, reshaping_reshape(target, py::pack({-1}), py::None), weight, ignore_index, smoothing, reduction);
    return ((reduction == "none") ? reshaping_view(losses, py::pack({((py::len(shape) > 1) ? py::get_shape(target) : py::pack({}))}), py::None, py::None) : losses);
  }
  if (!py::is(py::get_kind(target), dtype_int64)) {
    if (!py::is(py::get_dtype(target), dtype_uint8)) {
      py::raise(py::on_format({"{}: expected class indices of dtype Long (torch.int64), but the target is {}. Convert it with `.long()`.", op, py::get_dtype(target)}));
    }
    target_1 = conversion_convert(target, py::None);
  }
  if (!py::is(weight, py::None)) {
    class_losses_check_class_weight(op, weight, py::at(shape, 1));
    arguments_check_same_dtype(op, input, py::pack({weight}));
  }
  options = (op == "cross_entropy");
  options_1 = py::as_int(op, "ignore_index", ignore_index);
  options_2 = smoothing;
  options_3 = reduction;
  if (bool(fused_fusable(py::pack({input, weight}), false))) {
    return py::at(py::call(p_nll_loss, {input, target_1, weight, options, options_1, options_2, options_3}), 0);
  }
  arguments_check_dtype(op, py::get_dtype(input), constant_table_v20());
  if (!py::is(py::get_wide(py::get_kind(input)), py::get_kind(input))) {
    if (((op == "nll_loss") && scatter_touches_little(py::at(shape, 0), py::get_numel(input)))) {
      return fused_narrowed(class_losses_twin(input, target_1, fused_widened(weight), options, options_1, options_2, options_3), input);
    }
    losses = class_losses_label_loss(op, fused_widened(input), target_1, fused_widened(weight), ignore_index, smoothing, reduction);
    return (py::is(py::get_kind(losses), py::get_kind(input)) ? losses : conversion_to(losses, py::get_kind(input), py::None));
  }
  return class_losses_twin(input, target_1, weight, options, options_1, options_2, options_3);
}

static Value class_losses_nll_loss(Value input, Value target, Value weight, Value ignore_index, Value reduction) {
  Value reduction_1;
  reduction_1 = reduction;
  reduction_1 = loss_reduction_chosen_reduction("nll_loss", reduction);
  return class_losses_label_loss("nll_loss", input, target, weight, ignore_index, 0.0, reduction_1);
}

static Value layers_nll_loss(Value input, Value target, Value weight, Value reduction, Value ignore_index) { return class_losses_nll_loss(input, target, weight, ignore_index, py::at(constant_table_v24(), reduction)); }

static Value op_nll_loss(List a) { return layers_nll_loss(a[0], a[1], a[2], a[3], a[4]); }

static Value class_losses_probability_loss(Value input, Value target, Value weight, Value smoothing, Value reduction) {
  Value dim, classes, logs, terms, losses;
  dim = py::int_((py::get_ndim(input) > 1));
  classes = py::on_size({input, dim});
  logs = softmax_along_v2(input, dim, py::None);
  terms = (logs * (smoothing ? ((target * (Value(1) - smoothing)) + (smoothing / py::max({classes, 1}))) : target));
  if (!py::is(weight, py::None)) {
    class_losses_check_class_weight("cross_entropy", weight, classes);
    terms = (terms * reshaping_view(weight, py::chain({py::pack({classes}), (py::pack({1}) * (py::get_ndim(input) - 2))}), py::None, py::None));
  }
  losses = (-sums_sum(terms, dim, false, py::None));
  return loss_reduction_reduced(((classes || (reduction != "mean")) ? losses : (losses * kNan)), reduction);
}

static Value class_losses_cross_entropy(Value input, Value target, Value weight, Value ignore_index, Value reduction, Value label_smoothing) {
  Value reduction_1;
  reduction_1 = reduction;
  reduction_1 = loss_reduction_chosen_reduction("cross_entropy", reduction);
  if (!((Value(0) <= label_smoothing) && (label_smoothing <= 1))) {
    py::raise(py::on_format({"cross_entropy: label_smoothing must be between 0.0 and 1.0, but is {}.", label_smoothing}));
  }
  if ((py::get_shape(input) != py::get_shape(target))) {
    return class_losses_label_loss("cross_entropy", input, target, weight, ignore_index, py::float_(label_smoothing), reduction_1);
  }
  if (!py::get_is_floating_point(py::get_kind(target))) {
    py::raise(py::on_format({"cross_entropy: a target with the input's shape {} holds probabilities, so it must be floating point, not {}. Convert it with `.float()`, or pass class indices.", py::tuple(py::get_shape(input)), py::get_dtype(target)}));
  }
  if ((ignore_index >= 0)) {
    py::raise(py::on_format({"cross_entropy: ignore_index={} has no meaning for probabilities. Pass class indices.", ignore_index}));
  }
  return class_losses_probability_loss(input, target, weight, label_smoothing, reduction_1);
}

static Value op_cross_entropy_loss(List a) { return class_losses_cross_entropy(a[0], a[1], a[2], a[4], py::at(constant_table_v24(), a[3]), a[5]); }

static Value facts_check_true(Value holds, Value values, Value complaint) {
  if (!sums_test(holds, py::None, false)) {
    py::raise(py::on_format(py::each(py::chain({py::pack({py::at(complaint, 1)}), py::at(complaint, py::slice({2, py::None, py::None})), py::pack({py::on_format({"the value {}", py::on_item(py::at(reshaping_flatten(py::at(values, (~holds)), 0, -1), 0))})})}))));
  }
  return py::None;
}

static Value facts_check_range(Value values, Value low, Value high, Value open_low, Value open_high, Value whole, Value complaint) {
  Value inside;
  inside = ((open_low ? (values > low) : (values >= low)) & (open_high ? (values < high) : (values <= high)));
  facts_check_true((whole ? (inside & ((values % 1) == 0)) : inside), values, complaint);
  return py::None;
}

static Value constant_table_v25() {
  static const Value table = py::lasting(py::pack({"RuntimeError", "binary_cross_entropy: all elements of {} should be between 0 and 1, but found {found}. For raw scores, use binary_cross_entropy_with_logits.", "input"}));
  return table;
}

static Value constant_table_v26() {
  static const Value table = py::lasting(py::pack({"RuntimeError", "binary_cross_entropy: all elements of {} should be between 0 and 1, but found {found}. For raw scores, use binary_cross_entropy_with_logits.", "target"}));
  return table;
}

static Value element_losses_call_v5(Value input, Value target, Value reduction) {
  Value losses;
  if ((fused_fusable(py::pack({input, target}), false) && (py::get_shape(input) == py::get_shape(target)) && py::get_numel(input))) {
    return py::call(p_fused_binary_cross_entropy, {input, target, reduction});
  }
  losses = loss_reduction_reduced(py::call(p_binary_cross_entropy, {fused_widened(input), fused_widened(target)}), reduction);
  return conversion_to(losses, promotion_common_dtype(py::pack({input, target})), py::None);
}

static Value element_losses_check_fits(Value op, Value input, Value name, Value other) {
  if (!py::broadcasts_to(py::get_shape(other), py::get_shape(input))) {
    py::raise(py::on_format({"{}: {} of shape {} does not broadcast to the input's shape {}.", op, name, py::tuple(py::get_shape(other)), py::tuple(py::get_shape(input))}));
  }
  return py::None;
}

static Value element_losses_binary_cross_entropy(Value input, Value target, Value weight, Value reduction) {
  Value reduction_1;
  reduction_1 = reduction;
  reduction_1 = loss_reduction_chosen_reduction("binary_cross_entropy", reduction);
  element_losses_check_same_shape("binary_cross_entropy", input, "target", target);
  arguments_check_same_dtype("binary_cross_entropy", input, py::pack({target}));
  facts_check_range(input, 0, 1, false, false, false, constant_table_v25());
  facts_check_range(target, 0, 1, false, false, false, constant_table_v26());
  if (py::is(weight, py::None)) {
    return element_losses_call_v5(input, target, reduction_1);
  }
  element_losses_check_fits("binary_cross_entropy", input, "weight", weight);
  return fused_narrowed(loss_reduction_reduced((element_losses_call_v5(fused_widened(input), fused_widened(target), "none") * weight), reduction_1), input);
}

static Value op_binary_cross_entropy(List a) { return element_losses_binary_cross_entropy(a[0], a[1], a[2], py::at(constant_table_v24(), a[3])); }

static Value constant_table_v27() {
  static const Value table = py::lasting(py::pack({0, 1, 2}));
  return table;
}

static Value loss_reduction_numbered_reduction(Value op, Value number) {
  if (!py::contains(constant_table_v27(), number)) {
    py::raise(py::on_format({"{}: {!r} is not a valid reduction. Use 0 for none, 1 for mean or 2 for sum.", op, number}));
  }
  return py::at(constant_table_v24(), number);
}

static Value element_losses_call_v6(Value input, Value target, Value reduction) {
  Value losses;
  if ((fused_fusable(py::pack({input, target}), false) && (py::get_shape(input) == py::get_shape(target)) && py::get_numel(input))) {
    return py::call(p_fused_binary_cross_entropy_with_logits, {input, target, reduction});
  }
  losses = loss_reduction_reduced(py::call(p_binary_cross_entropy_with_logits, {fused_widened(input), fused_widened(target)}), reduction);
  return conversion_to(losses, promotion_common_dtype(py::pack({input, target})), py::None);
}

static Value element_losses_binary_cross_entropy_with_logits(Value input, Value target, Value weight, Value reduction, Value pos_weight) {
  Value reduction_1, logits, wanted, losses;
  reduction_1 = reduction;
  reduction_1 = loss_reduction_chosen_reduction("binary_cross_entropy_with_logits", reduction);
  element_losses_check_same_shape("binary_cross_entropy_with_logits", input, "target", target);
  if (!py::get_is_floating_point(py::get_kind(target))) {
    py::raise(py::on_format({"binary_cross_entropy_with_logits: the target must be floating point, not {}. Convert it with `.float()`.", py::get_dtype(target)}));
  }
  if ((py::is(weight, py::None) && py::is(pos_weight, py::None))) {
    return fused_narrowed(element_losses_call_v6(input, target, reduction_1), target);
  }
  logits = fused_widened(input);
  wanted = fused_widened(target);
  if (py::is(pos_weight, py::None)) {
    losses = element_losses_call_v6(logits, wanted, "none");
  } else {
    element_losses_check_fits("binary_cross_entropy_with_logits", input, "pos_weight", pos_weight);
    losses = (((Value(1) - wanted) * logits) - ((Value(1) + ((fused_widened(pos_weight) - 1) * wanted)) * py::call(p_log_sigmoid, {(py::get_contiguous(logits) ? logits : conversion_contiguous(logits, 0))})));
  }
  if (!py::is(weight, py::None)) {
    element_losses_check_fits("binary_cross_entropy_with_logits", input, "weight", weight);
    losses = (losses * weight);
  }
  return fused_narrowed(((reduction_1 == "mean") ? sums_mean(losses, py::None, false, py::None) : ((reduction_1 == "sum") ? sums_sum(losses, py::None, false, py::None) : losses)), target);
}

static Value numbered_losses_binary_cross_entropy_with_logits(Value input, Value target, Value weight, Value pos_weight, Value reduction) {
  Value named;
  named = loss_reduction_numbered_reduction("binary_cross_entropy_with_logits", reduction);
  return element_losses_binary_cross_entropy_with_logits(input, target, weight, named, pos_weight);
}

static Value op_binary_cross_entropy_with_logits(List a) { return numbered_losses_binary_cross_entropy_with_logits(a[0], a[1], a[2], a[3], a[4]); }

static Value element_losses_call_v7(Value input, Value target, Value reduction) {
  Value losses;
  if ((fused_fusable(py::pack({input, target}), false) && (py::get_shape(input) == py::get_shape(target)) && py::get_numel(input))) {
    return py::call(p_fused_kl_div, {input, target, reduction});
  }
  losses = loss_reduction_reduced(py::call(p_kl_div, {fused_widened(input), fused_widened(target)}), reduction);
  return conversion_to(losses, promotion_common_dtype(py::pack({input, target})), py::None);
}

static Value element_losses_kl_div(Value input, Value target, Value reduction, Value log_target) {
  Value held, by_batch, reduction_1, loss;
  reduction_1 = reduction;
  by_batch = (held = (reduction == "batchmean"), held ? Value(true) : held);
  reduction_1 = (by_batch ? Value("sum") : loss_reduction_chosen_reduction("kl_div", reduction));
  if (!(py::get_is_floating_point(py::get_kind(input)) && py::get_is_floating_point(py::get_kind(target)))) {
    py::raise(py::on_format({"kl_div: got {} and {}, but both must be real floating point.", py::get_dtype(input), py::get_dtype(target)}));
  }
  loss = (log_target ? loss_reduction_reduced((py::call(p_exp, {target, py::None}) * (target - input)), reduction_1) : element_losses_call_v7(input, target, reduction_1));
  return ((by_batch && py::get_ndim(input)) ? (loss / py::len(input)) : loss);
}

static Value numbered_losses_kl_div(Value input, Value target, Value reduction, Value log_target) {
  Value losses;
  losses = element_losses_kl_div(input, target, "none", log_target);
  return loss_reduction_reduced(losses, loss_reduction_numbered_reduction("kl_div", reduction));
}

static Value op_kl_div(List a) { return numbered_losses_kl_div(a[0], a[1], a[2], a[3]); }

static Value margin_losses_check_same_rank(Value op, Value input1, Value input2, Value target) {
  Value name, tensor, whole, shapes;
  if ((py::len(py::set([&] { Value result = py::pack({}); for (Value each : py::each(py::pack({input1, input2, target}))) { py::on_append(result, py::get_ndim(each)); } return result; }())) > 1)) {
    shapes = py::on_join(", ", [&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(py::on_items(py::dict(py::pack({py::pack({"input1", input1}), py::pack({"input2", input2}), py::pack({"target", target})}))))) { whole = py::unpacked(each_1, 2); name = py::at(whole, 0); tensor = py::at(whole, 1); py::on_append(result_1, py::on_format({"{} {}", name, py::tuple(py::get_shape(tensor))})); } return result_1; }());
    py::raise(py::on_format({"{}: got {}, but all must have the same number of dimensions.", op, shapes}));
  }
  return py::None;
}

static Value margin_losses_margin_ranking_loss(Value input1, Value input2, Value target, Value margin, Value reduction) {
  Value reduction_1;
  reduction_1 = reduction;
  reduction_1 = loss_reduction_chosen_reduction("margin_ranking_loss", reduction);
  margin_losses_check_same_rank("margin_ranking_loss", input1, input2, target);
  return loss_reduction_reduced(clamping_clamp(((target * (input2 - input1)) + py::float_(margin)), 0, py::None), reduction_1);
}

static Value numbered_losses_margin_ranking_loss(Value input1, Value input2, Value target, Value margin, Value reduction) {
  Value named;
  named = loss_reduction_numbered_reduction("margin_ranking_loss", reduction);
  return margin_losses_margin_ranking_loss(input1, input2, target, margin, named);
}

static Value op_margin_ranking_loss(List a) { return numbered_losses_margin_ranking_loss(a[0], a[1], a[2], a[3], a[4]); }

static Value arithmetic_sqrt(Value input) { return py::call(p_sqrt, {input, py::None}); }

static Value margin_losses_cosine_embedding_loss(Value input1, Value input2, Value target, Value margin, Value reduction) {
  Value reduction_1, held, whole, first, second, cosine;
  reduction_1 = reduction;
  reduction_1 = loss_reduction_chosen_reduction("cosine_embedding_loss", reduction);
  if (((py::get_ndim(target) > 1) || !(held = py::get_ndim(input2), (py::get_ndim(input1) == held) && (held == (py::get_ndim(target) + 1))))) {
    py::raise(py::on_format({"cosine_embedding_loss: got shapes {} and {} with a target of {}. Pass two matrices with a 1-d target, or two vectors with a 0-d one.", py::tuple(py::get_shape(input1)), py::tuple(py::get_shape(input2)), py::tuple(py::get_shape(target))}));
  }
  whole = py::unpacked([&] { Value result = py::pack({}); for (Value each : py::each(py::pack({input1, input2}))) { py::on_append(result, (sums_sum((each * each), -1, false, py::None) + 1e-12)); } return result; }(), 2);
  first = py::at(whole, 0);
  second = py::at(whole, 1);
  cosine = (sums_sum((input1 * input2), -1, false, py::None) / arithmetic_sqrt((first * second)));
  return loss_reduction_reduced((comparison_where_method((Value(1) - cosine), (target == 1), 0) + comparison_where_method(clamping_clamp((cosine - margin), 0, py::None), (target == -1), 0)), reduction_1);
}

static Value numbered_losses_cosine_embedding_loss(Value input1, Value input2, Value target, Value margin, Value reduction) {
  Value named;
  named = loss_reduction_numbered_reduction("cosine_embedding_loss", reduction);
  return margin_losses_cosine_embedding_loss(input1, input2, target, margin, named);
}

static Value op_cosine_embedding_loss(List a) { return numbered_losses_cosine_embedding_loss(a[0], a[1], a[2], a[3], a[4]); }

static Value margin_losses_lambda(Value a, Value b, Value p, Value eps) { return vector_norms_vector_norm(((a - b) + py::float_(eps)), p, -1, false, py::None); }

static Value margin_losses_lambda_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a.subspan(2))}), margin_losses_lambda(py::at(held, 0), py::at(held, 1), a[0], a[1]));
}

static Value margin_losses_check_same_rank_v2(Value op, Value anchor, Value positive, Value negative) {
  Value name, tensor, whole, shapes;
  if ((py::len(py::set([&] { Value result = py::pack({}); for (Value each : py::each(py::pack({anchor, positive, negative}))) { py::on_append(result, py::get_ndim(each)); } return result; }())) > 1)) {
    shapes = py::on_join(", ", [&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(py::on_items(py::dict(py::pack({py::pack({"anchor", anchor}), py::pack({"positive", positive}), py::pack({"negative", negative})}))))) { whole = py::unpacked(each_1, 2); name = py::at(whole, 0); tensor = py::at(whole, 1); py::on_append(result_1, py::on_format({"{} {}", name, py::tuple(py::get_shape(tensor))})); } return result_1; }());
    py::raise(py::on_format({"{}: got {}, but all must have the same number of dimensions.", op, shapes}));
  }
  return py::None;
}

static Value margin_losses_triplet_losses(Value op, Value distance, Value anchor, Value positive, Value negative, Value margin, Value swap) {
  Value near_1, far_1;
  if ((margin <= 0)) {
    py::raise(py::on_format({"{}: margin must be greater than 0, but is {}.", op, margin}));
  }
  margin_losses_check_same_rank_v2(op, anchor, positive, negative);
  near_1 = py::call(distance, {anchor, positive});
  far_1 = py::call(distance, {anchor, negative});
  return clamping_clamp(((margin + near_1) - (swap ? comparison_minimum(far_1, py::call(distance, {positive, negative})) : far_1)), 0, py::None);
}

static Value margin_losses_triplet_margin_loss(Value anchor, Value positive, Value negative, Value margin, Value p, Value eps, Value swap, Value reduction) {
  Value reduction_1, losses;
  reduction_1 = reduction;
  reduction_1 = loss_reduction_chosen_reduction("triplet_margin_loss", reduction);
  losses = margin_losses_triplet_losses("triplet_margin_loss", py::function(margin_losses_lambda_entry, {p, eps}), anchor, positive, negative, margin, swap);
  return ((reduction_1 == "mean") ? sums_mean(losses, py::None, false, py::None) : ((reduction_1 == "sum") ? sums_sum(losses, py::None, false, py::None) : losses));
}

static Value numbered_losses_triplet_margin_loss(Value anchor, Value positive, Value negative, Value margin, Value p, Value eps, Value swap, Value reduction) {
  Value named;
  named = loss_reduction_numbered_reduction("triplet_margin_loss", reduction);
  return margin_losses_triplet_margin_loss(anchor, positive, negative, margin, p, eps, swap, named);
}

static Value op_triplet_margin_loss(List a) { return numbered_losses_triplet_margin_loss(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]); }

static Value conversion_destination_v2(Value dtype, Value non_blocking, Value copy) { return py::pack({py::None, (dtype ? dtype : dtype), non_blocking, copy}); }

static Value conversion_parse_destination_v4(Value dtype, Value copy) { return conversion_destination_v2(dtype, false, copy); }

static Value conversion_to_v4(Value self, Value memory_format, Value dtype, Value copy) {
  Value whole, device, dtype_1, non_blocking, copy_1, old, kind, strides;
  whole = py::unpacked(conversion_parse_destination_v4(dtype, copy), 4);
  device = py::at(whole, 0);
  dtype_1 = py::at(whole, 1);
  non_blocking = py::at(whole, 2);
  copy_1 = py::at(whole, 3);
  old = py::get_kind(self);
  kind = (dtype_1 ? dtype_1 : py::get_dtype(old));
  if ((py::is(kind, old) && !copy_1 && conversion_has_format(self, memory_format))) {
    return self;
  }
  strides = formats_strides_for_copy("to", self, memory_format);
  return py::call(p_to_copy, {self, kind, strides});
}

static Value op_to_device(List a) { return conversion_to_v4(a[0], a[5], a[2], a[4]); }

static Value op_to_dtype(List a) { return conversion_to_v4(a[0], a[4], a[1], a[3]); }

static Value operators_to(Value input, Value dtype, Value copy, Value memory_format) { return conversion_to_v4(input, memory_format, dtype, copy); }

static Value op_to_other(List a) { return operators_to(a[0], py::get_dtype(a[1]), a[3], a[4]); }

static Value op_to_dtype_layout(List a) { return conversion_to_v4(a[0], a[7], a[1], a[6]); }

static Value op__to_copy(List a) { return conversion_to_v4(a[0], a[6], a[1], true); }

static Value implementations_key(Value indices) { return [&] { Value result = py::pack({}); for (Value each : py::each(indices)) { py::on_append(result, (py::is(each, py::None) ? py::slice({py::None, py::None, py::None}) : each)); } return result; }(); }

static Value op_index_Tensor(List a) { return py::at(a[0], implementations_key(a[1])); }

static Value subscripts_as_entries(Value index) {
  if (py::is_a(index, kTuple)) {
    return index;
  }
  if ((py::is_a(index, kTuple) && (py::len(index) < 32) && py::any([&] { Value result = py::pack({}); for (Value each : py::each(index)) { py::on_append(result, py::is_a(each, kEllipsis | kNone | kSlice | kTensor | kTuple)); } return result; }()))) {
    return index;
  }
  return py::pack({index});
}

static Value subscripts_checked_slice(Value entry) {
  Value whole, start, stop, step;
  try {
    whole = py::unpacked([&] { Value result = py::pack({}); for (Value each : py::each(py::pack({py::get_start(entry), py::get_stop(entry), py::get_step(entry)}))) { py::on_append(result, (py::is(each, py::None) ? py::None : py::index(each))); } return result; }(), 3);
    start = py::at(whole, 0);
    stop = py::at(whole, 1);
    step = py::at(whole, 2);
  } catch (const std::exception& caught) {
    py::raise(py::on_format({"Slice indices must be integers or None, but got {}.", entry}));
  }
  if ((!py::is(step, py::None) && (step <= 0))) {
    py::raise(py::on_format({"A slice's step must be greater than zero, but is {}. Use `flip` to reverse.", step}));
  }
  return py::slice({start, stop, step});
}

static Value subscripts_as_entry(Value entry) {
  Value entry_1, dtype, held, is_mask;
  entry_1 = entry;
  if ((py::is(entry, py::None) || py::is(entry, py::Ellipsis))) {
    return entry;
  }
  if (py::is_a(entry, kSlice)) {
    return subscripts_checked_slice(entry);
  }
  if (py::is_a(entry, kBool)) {
    return py::bool_(entry);
  }
  if (!py::is_a(entry, kTensor)) {
    if (!py::is_a(entry, kTuple)) {
      if (!py::is_a(entry, kBool | kInt)) {
        py::raise(py::on_format({"Only integers, slices, `...`, None, and integer or bool tensors are valid indices: got {!r}.", entry}));
      }
      return py::index(entry);
    }
    entry_1 = from_data_copy_of_data("index", entry, py::None);
    if (py::is(py::get_dtype(entry_1), dtype_uint8)) {
    } else {
      if (!py::is(py::get_dtype(entry_1), dtype_bool)) {
        entry_1 = conversion_cast(entry_1, dtype_int64);
      }
    }
  }
  dtype = py::get_kind(entry_1);
  is_mask = (held = py::is(dtype, dtype_bool), held ? held : Value(py::is(dtype, dtype_uint8)));
  if ((!py::get_ndim(entry_1) && !py::get_differentiable(py::get_kind(entry_1)))) {
    return (is_mask ? py::bool_(entry_1) : py::index(entry_1));
  }
  if ((!is_mask && !py::is(dtype, dtype_int64) && !py::is(dtype, dtype_int32))) {
    py::raise(py::on_format({"Tensors used as indices must be long, int, byte or bool, not {}. Use `.long()`.", dtype}));
  }
  return conversion_cast(entry_1, (is_mask ? Value(dtype_bool) : Value(dtype_int64)));
}

static Value as_entry_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), subscripts_as_entry(py::at(held, 0)));
}

static Value subscripts_split_index(Value input, Value index) {
  Value parts, whole, key, selects, pickers, whole_1, dim, picker;
  parts = py::split_index(input, index, false);
  whole = py::unpacked((parts ? parts : py::split_index(input, py::tuple(py::map({py::function(as_entry_entry, {}), subscripts_as_entries(index)})), true)), 3);
  key = py::at(whole, 0);
  selects = py::at(whole, 1);
  pickers = py::at(whole, 2);
  if (!parts) {
    for (Value each : py::each(py::on_items(pickers))) {
      whole_1 = py::unpacked(each, 2);
      dim = py::at(whole_1, 0);
      picker = py::at(whole_1, 1);
      if (py::is_a(picker, kBool)) {
        py::put(pickers, dim, creation_filled(dtype_int64, py::pack({py::int_(picker)}), 0, py::None, py::None));
      }
    }
  }
  return py::pack({(key ? py::call((selects ? Value(p_select) : Value(p_slice)), {input, key}) : input), pickers});
}

static Value subscripts_line_up(Value view, Value pickers) {
  Value dims, indices, whole, dim, picker, found;
  dims = py::pack({});
  indices = py::pack({});
  for (Value each : py::each(py::on_items(pickers))) {
    whole = py::unpacked(each, 2);
    dim = py::at(whole, 0);
    picker = py::at(whole, 1);
    found = (py::is(py::get_kind(picker), dtype_bool) ? py::call(p_nonzero_indices, {picker}) : py::pack({picker}));
    dims = (dims + py::range({dim, (dim + py::len(found))}));
    indices = (indices + found);
  }
  if ((py::len(indices) > 1)) {
    try {
      py::broadcast_shape(py::each(py::chain({py::pack({"index"}), [&] { Value result = py::pack({}); for (Value each_1 : py::each(indices)) { py::on_append(result, py::get_shape(each_1)); } return result; }()})));
    } catch (const std::exception& caught) {
      py::raise(py::on_format({"Indexing tensors could not be broadcast together: {}", py::text(caught.what())}));
    }
  }
  if (((py::at(dims, -1) - py::at(dims, 0)) == (py::len(dims) - 1))) {
    return py::pack({view, py::at(dims, 0), indices});
  }
  return py::pack({reshaping_movedim(view, dims, py::tuple(py::range({py::len(dims)}))), 0, indices});
}

static Value subscripts_unexpanded_pickers(Value op, Value view, Value pickers) {
  Value next, once, coordinates, along, whole, dim, size, whole_1, first, indices;
  next = outputs_unexpanded(op, view);
  once = next;
  coordinates = py::dict(py::pack({}));
  for (Value each : py::each(py::enumerate({py::get_shape(once)}))) {
    whole = py::unpacked(each, 2);
    dim = py::at(whole, 0);
    size = py::at(whole, 1);
    along = reshaping_expand(reshaping_view(ranges_arange(size, py::None, 1, py::None), py::chain({py::pack({size}), (py::pack({1}) * ((py::get_ndim(once) - dim) - 1))}), py::None, py::None), py::pack({py::get_shape(view)}), py::None, false);
    whole_1 = py::unpacked(subscripts_line_up(along, pickers), 3);
    along = py::at(whole_1, 0);
    first = py::at(whole_1, 1);
    indices = py::at(whole_1, 2);
    py::put(coordinates, dim, py::apply(p_index, py::chain({py::pack({along, first}), indices})));
  }
  return py::pack({once, coordinates});
}

static Value subscripts_picked_shape(Value shape, Value dim, Value indices) {
  Value common;
  common = ((py::len(indices) == 1) ? py::get_shape(py::at(indices, 0)) : py::broadcast_shape(py::each(py::chain({py::pack({"index"}), [&] { Value result = py::pack({}); for (Value each : py::each(indices)) { py::on_append(result, py::get_shape(each)); } return result; }()}))));
  return py::chain({py::at(shape, py::slice({py::None, dim, py::None})), common, py::at(shape, py::slice({(dim + py::len(indices)), py::None, py::None}))});
}

static Value subscripts_without_leading_ones(Value value, Value ndim) {
  Value extra;
  extra = (py::get_ndim(value) - ndim);
  return (((extra > 0) && (py::set(py::at(py::get_shape(value), py::slice({py::None, extra, py::None}))) == py::pack({1}))) ? reshaping_view(value, py::pack({py::at(py::get_shape(value), py::slice({extra, py::None, py::None}))}), py::None, py::None) : value);
}

static Value facts_update_in_place_v7(Value input, Value others) {
  py::apply(p_index_put_, py::chain({py::pack({input}), others}));
  return input;
}

static Value subscripts_write_picked(Value op, Value view, Value pickers, Value values, Value accumulate) {
  Value values_1, whole, view_1, pickers_1, whole_1, whole_2, dim, mask, others, trailing, whole_3, indices, shape;
  values_1 = values;
  view_1 = view;
  pickers_1 = pickers;
  if (!py::is(py::get_dtype(values), py::get_dtype(view))) {
    if ((py::get_numel(values) != 1)) {
      py::raise(py::on_format({"{}: the source and destination dtypes must match, but got {} for {}. Convert the values with `.to({})`.", op, py::get_dtype(values), py::get_dtype(view), py::get_dtype(view)}));
    }
    values_1 = conversion_cast(values, py::get_dtype(view));
  }
  if (history_is_expanded(view)) {
    whole = py::unpacked(subscripts_unexpanded_pickers(op, view, pickers), 2);
    view_1 = py::at(whole, 0);
    pickers_1 = py::at(whole, 1);
  }
  whole_1 = py::unpacked(py::on_items(pickers_1), py::None);
  whole_2 = py::unpacked(py::at(whole_1, 0), 2);
  dim = py::at(whole_2, 0);
  mask = py::at(whole_2, 1);
  others = py::at(whole_1, py::slice({1, py::None, py::None}));
  if ((!others && !accumulate && py::is(py::get_dtype(mask), dtype_bool) && (py::get_numel(values_1) == 1))) {
    if ((trailing = ((py::get_ndim(view_1) - dim) - py::get_ndim(mask)), trailing)) {
      mask = py::at(mask, py::chain({py::pack({py::Ellipsis}), (py::pack({py::None}) * trailing)}));
    }
    mask = mask;
    writing_copy(view_1, comparison_where((py::get_requires_grad(view_1) ? py::call(p_clone, {mask, py::get_kind(mask), formats_strides_for_copy("clone", mask, py::None)}) : mask), reshaping_reshaped(values_1, py::pack({})), view_1), false);
    return py::None;
  }
  whole_3 = py::unpacked(subscripts_line_up(view_1, pickers_1), 3);
  view_1 = py::at(whole_3, 0);
  dim = py::at(whole_3, 1);
  indices = py::at(whole_3, 2);
  shape = subscripts_picked_shape(py::get_shape(view_1), dim, indices);
  values_1 = subscripts_without_leading_ones(values_1, py::len(shape));
  if (!py::broadcasts_to(py::get_shape(values_1), shape)) {
    py::raise(py::on_format({"{}: shape mismatch: values of shape {} cannot be broadcast to the indexing result of shape {}.", op, py::tuple(py::get_shape(values_1)), py::tuple(shape)}));
  }
  facts_update_in_place_v7(view_1, py::chain({py::pack({values_1, accumulate, dim}), indices}));
  return py::None;
}

static Value subscripts_index_put(Value input, Value indices, Value values, Value accumulate) {
  Value held, whole, view, pickers;
  if ((!py::is_a(indices, kTuple) || !py::all([&] { Value result = py::pack({}); for (Value each : py::each(indices)) { py::on_append(result, (held = py::is(each, py::None), held ? held : Value(py::is_a(each, kTensor)))); } return result; }()))) {
    py::raise(py::on_format({"index_put_: indices must be a tuple of tensors, but got {}.", py::type_name(indices)}));
  }
  whole = py::unpacked(subscripts_split_index(input, [&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(indices)) { py::on_append(result_1, (py::is(each_1, py::None) ? py::slice({py::None, py::None, py::None}) : each_1)); } return result_1; }()), 2);
  view = py::at(whole, 0);
  pickers = py::at(whole, 1);
  if (pickers) {
    subscripts_write_picked("index_put_", view, pickers, values, accumulate);
  } else {
    writing_copy(view, (accumulate ? (view + values) : subscripts_without_leading_ones(values, py::get_ndim(view))), false);
  }
  return input;
}

static Value subscripts_index_put_v2(Value input, Value indices, Value values, Value accumulate) { return subscripts_index_put(subscripts_writable_copy(input, py::chain({py::pack({values}), indices})), indices, values, accumulate); }

static Value implementations_index_put(Value input, Value indices, Value values, Value accumulate, Value unsafe) {
  Value places;
  if (!accumulate) {
    py::put(input, implementations_key(indices), values);
  } else {
    if (py::all([&] { Value result = py::pack({}); for (Value each : py::each(indices)) { py::on_append(result, !py::is(each, py::None)); } return result; }())) {
      subscripts_index_put(input, py::tuple(indices), values, true);
    } else {
      places = py::at(reshaping_view(ranges_arange(py::get_numel(input), py::None, 1, py::None), py::pack({py::get_shape(input)}), py::None, py::None), implementations_key(indices));
      writing_copy(input, reshaping_view(subscripts_index_put_v2(reshaping_flatten(input, 0, -1), py::pack({places}), values, true), py::pack({py::get_shape(input)}), py::None, py::None), false);
    }
  }
  return input;
}

static Value op_index_put(List a) { return implementations_index_put(py::call(p_clone, {a[0], py::get_kind(a[0]), formats_strides_for_copy("clone", a[0], py::None)}), a[1], a[2], a[3], false); }

static Value op_index_put_(List a) { return implementations_index_put(a[0], a[1], a[2], a[3], false); }

static Value op__convolution_deprecated(List a) { return convolution_convolution_v2(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]); }

static Value op__convolution(List a) { return convolution_convolution_v2(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]); }

static Value op__unsafe_view(List a) { return reshaping_view(a[0], py::pack({a[1]}), py::None, py::None); }

static Value op__softmax(List a) { return softmax_softmax(a[0], a[1], (a[2] ? Value(dtype_float32) : py::None)); }

static Value softmax_log_softmax(Value input, Value dim, Value dtype) { return softmax_along_v2(input, dim, dtype); }

static Value op__log_softmax(List a) { return softmax_log_softmax(a[0], a[1], (a[2] ? Value(dtype_float32) : py::None)); }

static Value layers_safe_softmax(Value input, Value dim, Value dtype) {
  Value is_masked;
  is_masked = sums_all(py::call(p_isneginf, {input, py::None}), dim, true);
  return comparison_masked_fill(softmax_softmax(comparison_masked_fill(input, is_masked, 0), dim, dtype), is_masked, 0);
}

static Value op__safe_softmax(List a) { return layers_safe_softmax(a[0], a[1], a[2]); }

static Value op_nll_loss_nd(List a) { return layers_nll_loss(a[0], a[1], a[2], a[3], a[4]); }

static Value op_lift_fresh_copy(List a) { return py::call(p_clone, {a[0], py::get_kind(a[0]), formats_strides_for_copy("clone", a[0], py::None)}); }

static Value constant_table_v28() {
  static const Value table = py::lasting(py::pack({py::slice({py::None, py::None, py::None}), py::None, py::None}));
  return table;
}

static Value conversion_convert_v2(Value self, Value memory_format) {
  if (bool(py::is(memory_format, py::None))) {
    return conversion_cast(self, dtype_bool);
  }
  return conversion_to(self, dtype_bool, memory_format);
}

static Value inference_attention(Value query, Value key, Value value, Value width, Value heads, Value rest, Value rest_1, Value rest_2, Value rest_3, Value rest_4, Value rest_5, Value rest_6, Value rest_7) {
  Value weight, bias, out_weight, out_bias, mask, needs_weights, averages, mask_type, parts, held, whole, q, k, v, allowed, scores, shares, next, next_1, mixed, shown, next_2;
  weight = rest;
  bias = rest_1;
  out_weight = rest_2;
  out_bias = rest_3;
  mask = rest_4;
  needs_weights = rest_5;
  averages = rest_6;
  mask_type = rest_7;
  parts = py::zip({py::pack({query, key, value}), slicing_chunk(weight, 3, 0), slicing_chunk(bias, 3, 0)});
  whole = py::unpacked([&] { Value result = py::pack({}); for (Value each : py::each(parts)) { py::on_append(result, reshaping_transpose(reshaping_unflatten((held = py::chain({each}), matmul_linear(py::at(held, 0), py::at(held, 1), py::at_or(held, 2, py::None))), -1, py::pack({heads, py::floordiv(width, heads)})), 1, 2)); } return result; }(), 3);
  q = py::at(whole, 0);
  k = py::at(whole, 1);
  v = py::at(whole, 2);
  allowed = (py::is(mask, py::None) ? py::None : (~conversion_convert_v2(((mask_type == 1) ? py::at(mask, constant_table_v28()) : mask), py::None)));
  if (needs_weights) {
    scores = (py::matmul(q, reshaping_mT(k)) * py::pow(py::floordiv(width, heads), -0.5));
    shares = softmax_softmax((py::is(allowed, py::None) ? scores : comparison_where(allowed, scores, -kInf)), -1, py::None);
    next = py::matmul(shares, v);
    next_1 = (averages ? sums_mean(shares, 1, false, py::None) : shares);
    mixed = next;
    shown = next_1;
  } else {
    next_2 = dot_product_attention_scaled_dot_product_attention(q, k, v, allowed, 0.0, false, py::None, false);
    mixed = next_2;
    shown = py::None;
  }
  return py::pack({matmul_linear(reshaping_flatten(reshaping_transpose(mixed, 1, 2), 2, -1), out_weight, out_bias), shown});
}

static Value op__native_multi_head_attention(List a) { return inference_attention(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12]); }

static Value inference_attention_v2(Value query, Value key, Value value, Value width, Value heads, Value rest) {
  Value whole, weight, bias, out_weight, out_bias, mask, needs_weights, averages, mask_type, parts, held, whole_1, q, k, v, allowed, scores, shares, next, next_1, mixed, shown, next_2;
  whole = py::unpacked(rest, 8);
  weight = py::at(whole, 0);
  bias = py::at(whole, 1);
  out_weight = py::at(whole, 2);
  out_bias = py::at(whole, 3);
  mask = py::at(whole, 4);
  needs_weights = py::at(whole, 5);
  averages = py::at(whole, 6);
  mask_type = py::at(whole, 7);
  parts = py::zip({py::pack({query, key, value}), slicing_chunk(weight, 3, 0), slicing_chunk(bias, 3, 0)});
  whole_1 = py::unpacked([&] { Value result = py::pack({}); for (Value each : py::each(parts)) { py::on_append(result, reshaping_transpose(reshaping_unflatten((held = py::chain({each}), matmul_linear(py::at(held, 0), py::at(held, 1), py::at_or(held, 2, py::None))), -1, py::pack({heads, py::floordiv(width, heads)})), 1, 2)); } return result; }(), 3);
  q = py::at(whole_1, 0);
  k = py::at(whole_1, 1);
  v = py::at(whole_1, 2);
  allowed = (py::is(mask, py::None) ? py::None : (~conversion_convert_v2(((mask_type == 1) ? py::at(mask, constant_table_v28()) : mask), py::None)));
  if (needs_weights) {
    scores = (py::matmul(q, reshaping_mT(k)) * py::pow(py::floordiv(width, heads), -0.5));
    shares = softmax_softmax((py::is(allowed, py::None) ? scores : comparison_where(allowed, scores, -kInf)), -1, py::None);
    next = py::matmul(shares, v);
    next_1 = (averages ? sums_mean(shares, 1, false, py::None) : shares);
    mixed = next;
    shown = next_1;
  } else {
    next_2 = dot_product_attention_scaled_dot_product_attention(q, k, v, allowed, 0.0, false, py::None, false);
    mixed = next_2;
    shown = py::None;
  }
  return py::pack({matmul_linear(reshaping_flatten(reshaping_transpose(mixed, 1, 2), 2, -1), out_weight, out_bias), shown});
}

static Value inference_lambda(Value x, Value width, Value heads, Value projections, Value rest) { return py::at(inference_attention_v2(x, x, x, width, heads, py::chain({projections, py::pack({py::at(rest, 15), false, false, py::at(rest, 16)})})), 0); }

static Value inference_lambda_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a.subspan(4))}), inference_lambda(py::at(held, 0), a[0], a[1], a[2], a[3]));
}

static Value gelu_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), activations_gelu(py::at(held, 0), "none"));
}

static Value relu_tanh_sigmoid_relu(Value input, Value inplace) { return py::call(p_relu, {input, (inplace ? py::InPlace : py::None)}); }

static Value relu_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), relu_tanh_sigmoid_relu(py::at(held, 0), py::at_or(held, 1, false)));
}

static Value inference_lambda_v2(Value x, Value uses_gelu, Value dense) {
  Value held, held_1;
  return (held_1 = py::chain({py::at(dense, py::slice({2, py::None, py::None}))}), matmul_linear(py::call((uses_gelu ? py::function(gelu_entry, {}) : py::function(relu_entry, {})), {(held = py::chain({py::at(dense, py::slice({py::None, 2, py::None}))}), matmul_linear(x, py::at(held, 0), py::at_or(held, 1, py::None)))}), py::at(held_1, 0), py::at_or(held_1, 1, py::None)));
}

static Value inference_lambda_entry_v2(List a) {
  Value held;
  return (held = py::chain({py::pack(a.subspan(2))}), inference_lambda_v2(py::at(held, 0), a[0], a[1]));
}

static Value normalization_layer_norm_v2(Value input, Value normalized_shape, Value weight, Value bias, Value eps, Value cudnn_enable) { return py::at(normalization_layer_norm(input, normalized_shape, weight, bias, eps), 0); }

static Value inference_encoder_layer(Value x, Value width, Value heads, Value rest, Value rest_1, Value rest_2, Value rest_3, Value rest_4, Value rest_5, Value rest_6, Value rest_7, Value rest_8, Value rest_9, Value rest_10, Value rest_11, Value rest_12, Value rest_13, Value rest_14, Value rest_15, Value rest_16) {
  Value projections, projections_1, projections_2, projections_3, uses_gelu, norm_first, eps, norms, norms_1, norms_2, norms_3, dense, dense_1, dense_2, dense_3, blocks, blocks_1, x_1, whole, block, norm, held, held_1;
  x_1 = x;
  projections = rest;
  projections_1 = rest_1;
  projections_2 = rest_2;
  projections_3 = rest_3;
  uses_gelu = rest_4;
  norm_first = rest_5;
  eps = rest_6;
  norms = rest_7;
  norms_1 = rest_8;
  norms_2 = rest_9;
  norms_3 = rest_10;
  dense = rest_11;
  dense_1 = rest_12;
  dense_2 = rest_13;
  dense_3 = rest_14;
  blocks = py::function(inference_lambda_entry, {width, heads, py::pack({projections, projections_1, projections_2, projections_3}), py::pack({rest, rest_1, rest_2, rest_3, rest_4, rest_5, rest_6, rest_7, rest_8, rest_9, rest_10, rest_11, rest_12, rest_13, rest_14, rest_15, rest_16})});
  blocks_1 = py::function(inference_lambda_entry_v2, {uses_gelu, py::pack({dense, dense_1, dense_2, dense_3})});
  for (Value each : py::each(py::pack({py::pack({blocks, py::pack({norms, norms_1})}), py::pack({blocks_1, py::pack({norms_2, norms_3})})}))) {
    whole = py::unpacked(each, 2);
    block = py::at(whole, 0);
    norm = py::at(whole, 1);
    if (norm_first) {
      x_1 = (x_1 + py::call(block, {(held = py::chain({norm, py::pack({eps})}), normalization_layer_norm_v2(x_1, py::pack({width}), py::at_or(held, 0, py::None), py::at_or(held, 1, py::None), py::at_or(held, 2, 1e-05), py::at_or(held, 3, true)))}));
    } else {
      x_1 = (held_1 = py::chain({norm, py::pack({eps})}), normalization_layer_norm_v2((x_1 + py::call(block, {x_1})), py::pack({width}), py::at_or(held_1, 0, py::None), py::at_or(held_1, 1, py::None), py::at_or(held_1, 2, 1e-05), py::at_or(held_1, 3, true)));
    }
  }
  return x_1;
}

static Value op__transformer_encoder_layer_fwd(List a) { return inference_encoder_layer(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14], a[15], a[16], a[17], a[18], a[19]); }

static Value implementations_assert(Value holds, Value message) {
  if (!holds) {
    py::raise(message);
  }
  return py::None;
}

static Value op__assert_tensor_metadata(List a) {
  Value held;
  return implementations_assert((held = py::is(a[3], py::None), held ? held : Value(py::is(py::get_dtype(a[0]), a[3]))), "A tensor has another dtype than when the model was exported.");
}

static Value public_definition(Value self, Value other) {
  Value operands, operands_1;
  operands = self;
  operands_1 = other;
  return py::call(p_bitwise_and, {operands, operands_1});
}

static Value op___and___Scalar(List a) { return public_definition(a[0], a[1]); }

static Value op___and___Tensor(List a) { return public_definition(a[0], a[1]); }

static Value public_definition_v2(Value self, Value other) {
  Value operands, operands_1;
  operands = self;
  operands_1 = other;
  return py::call(p_bitwise_or, {operands, operands_1});
}

static Value op___or___Tensor(List a) { return public_definition_v2(a[0], a[1]); }

static Value op___or___Scalar(List a) { return public_definition_v2(a[0], a[1]); }

static Value reshaping_T(Value self) {
  Value ndim;
  ndim = py::get_ndim(self);
  return ((ndim == 2) ? py::call(p_transpose, {self, 0, 1}) : py::call(p_permute, {self, py::at(py::tuple(py::range({ndim})), py::slice({py::None, py::None, -1}))}));
}

static Value op_numpy_T(List a) { return reshaping_T(a[0]); }

static Value interpolation_for_each_dim(Value name, Value value, Value spatial) {
  if (!py::is_a(value, kTuple)) {
    return (py::pack({value}) * py::len(spatial));
  }
  if ((py::len(value) != py::len(spatial))) {
    py::raise(py::on_format({"interpolate: {}={} does not match the spatial sizes {} of an input of shape (batch, channels, ...). Give one value, or one for each.", name, value, spatial}));
  }
  return value;
}

static Value interpolation_sizes_and_factors(Value spatial, Value size, Value scale_factor, Value recompute) {
  Value unknown, factors, old, factor, whole, sizes;
  if (((Value(py::is(size, py::None)) == py::is(scale_factor, py::None)) || (recompute && !py::is(size, py::None)))) {
    py::raise(py::on_format({"interpolate: give either size, or scale_factor and perhaps recompute_scale_factor, but got size={!r}, scale_factor={!r} and recompute_scale_factor={}.", size, scale_factor, recompute}));
  }
  unknown = (py::pack({py::None}) * py::len(spatial));
  if (!py::is(size, py::None)) {
    return py::pack({[&] { Value result = py::pack({}); for (Value each : py::each(interpolation_for_each_dim("size", size, spatial))) { py::on_append(result, py::as_int("interpolate", "size", each)); } return result; }(), unknown});
  }
  factors = [&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(interpolation_for_each_dim("scale_factor", scale_factor, spatial))) { py::on_append(result_1, py::float_(each_1)); } return result_1; }();
  sizes = [&] { Value result_2 = py::pack({}); for (Value each_2 : py::each(py::zip({spatial, factors}))) { whole = py::unpacked(each_2, 2); old = py::at(whole, 0); factor = py::at(whole, 1); py::on_append(result_2, (py::isfinite(factor) ? py::int_((old * factor)) : Value(0))); } return result_2; }();
  return py::pack({py::tuple(sizes), (recompute ? unknown : factors)});
}

static Value constant_table_v29() {
  static const Value table = py::lasting(py::pack({"nearest", "nearest-exact", "area"}));
  return table;
}

static Value constant_table_v30() {
  static const Value table = py::lasting(py::dict(py::pack({py::pack({"linear", 1}), py::pack({"bilinear", 2}), py::pack({"bicubic", 2}), py::pack({"lanczos", 2}), py::pack({"trilinear", 3})})));
  return table;
}

static Value interpolation_check_mode(Value mode, Value dims, Value align_corners, Value antialias) {
  if ((!py::is(align_corners, py::None) && py::contains(constant_table_v29(), mode))) {
    py::raise(py::on_format({"interpolate: align_corners has no meaning in mode {!r}. Leave it out.", mode}));
  }
  if ((antialias && !((py::on_get({constant_table_v30(), mode}) == dims) && (dims == 2)))) {
    py::raise("interpolate: antialias needs a 4-D input and mode 'bilinear', 'bicubic' or 'lanczos'.");
  }
  if ((!py::contains(constant_table_v12(), dims) || (!py::contains(constant_table_v29(), mode) && (py::on_get({constant_table_v30(), mode}) != dims)))) {
    py::raise(py::on_format({"interpolate: mode {!r} cannot resize a {}-D input. 'linear' takes 3-D; 'bilinear', 'bicubic' and 'lanczos' 4-D; 'trilinear' 5-D; and 'nearest', 'nearest-exact' and 'area' any of these.", mode, (dims + 2)}));
  }
  if (((mode == "lanczos") && (align_corners || !antialias))) {
    py::raise("interpolate: mode 'lanczos' requires antialias=True, and does not take align_corners=True.");
  }
  return py::None;
}

static Value pooling_adaptive_avg_pool1d(Value input, Value output_size) { return pooling_adaptive_avg_pool(1, input, output_size); }

static Value adaptive_avg_pool1d_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), pooling_adaptive_avg_pool1d(py::at(held, 0), py::at(held, 1)));
}

static Value pooling_adaptive_avg_pool2d(Value input, Value output_size) { return pooling_adaptive_avg_pool(2, input, output_size); }

static Value adaptive_avg_pool2d_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), pooling_adaptive_avg_pool2d(py::at(held, 0), py::at(held, 1)));
}

static Value pooling_adaptive_avg_pool3d(Value input, Value output_size) { return pooling_adaptive_avg_pool(3, input, output_size); }

static Value adaptive_avg_pool3d_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), pooling_adaptive_avg_pool3d(py::at(held, 0), py::at(held, 1)));
}

static Value constant_table_v31() {
  static const Value table = py::lasting(py::pack({py::function(adaptive_avg_pool1d_entry, {}), py::function(adaptive_avg_pool2d_entry, {}), py::function(adaptive_avg_pool3d_entry, {})}));
  return table;
}

static Value interpolation_primitive_resampled(Value input, Value plans) {
  Value held, channels_last, input_1, dim, each_1, whole, passes, whole_1, size, count, whole_2, dim_1, each_3;
  input_1 = input;
  channels_last = (held = (py::get_ndim(input) > 3), held ? py::is_channels_last(input) : held);
  if (channels_last) {
    input_1 = reshaping_movedim(input, 1, -1);
  }
  passes = [&] { Value result = py::pack({}); for (Value each : py::each(py::enumerate({plans, (channels_last ? Value(1) : Value(2))}))) { whole = py::unpacked(each, 2); dim = py::at(whole, 0); each_1 = py::at(whole, 1); if (each_1) py::on_append(result, py::pack({dim, each_1})); } return result; }();
  whole_1 = py::unpacked(py::at(py::at(py::at(passes, -1), 1), py::slice({1, 3, py::None})), 2);
  size = py::at(whole_1, 0);
  count = py::at(whole_1, 1);
  for (Value each_2 : py::each(((count > size) ? py::at(passes, py::slice({py::None, py::None, -1})) : passes))) {
    whole_2 = py::unpacked(each_2, 2);
    dim_1 = py::at(whole_2, 0);
    each_3 = py::at(whole_2, 1);
    input_1 = py::call(p_resample, {input_1, dim_1, each_3, false});
  }
  return (channels_last ? reshaping_movedim(input_1, -1, 1) : input_1);
}

static Value rounding_floor(Value input) { return py::call(p_floor, {input, py::None}); }

static Value interpolation_resize_bytes(Value input, Value rows, Value columns) {
  Value image, plans;
  image = conversion_to(input, dtype_float64, py::None);
  for (Value each : py::each(py::pack({py::pack({py::None, columns}), py::pack({rows, py::None})}))) {
    plans = each;
    image = clamping_clamp(rounding_floor((interpolation_primitive_resampled(image, plans) + 0.5)), 0, 255);
  }
  return conversion_to(image, dtype_uint8, py::None);
}

static Value interpolation_interpolate(Value input, Value size, Value scale_factor, Value mode, Value align_corners, Value recompute_scale_factor, Value antialias) {
  Value shape, dtype, spatial, whole, sizes, factors, held, held_1, held_2, old, new_1, factor, whole_1, options, options_1, options_2, plans, held_3;
  shape = py::get_shape(input);
  dtype = py::get_kind(input);
  spatial = py::at(shape, py::slice({2, py::None, py::None}));
  whole = py::unpacked(interpolation_sizes_and_factors(spatial, size, scale_factor, recompute_scale_factor), 2);
  sizes = py::at(whole, 0);
  factors = py::at(whole, 1);
  interpolation_check_mode(mode, (py::len(shape) - 2), align_corners, antialias);
  if ((mode == "area")) {
    return py::call(py::at(constant_table_v31(), (py::len(sizes) - 1)), {input, sizes});
  }
  if ((py::min(py::each(py::chain({py::at(shape, py::slice({1, py::None, py::None})), sizes}))) < 1)) {
    py::raise(py::on_format({"interpolate: sizes must be greater than 0, but for the batch. Got shape {} and {}.", shape, sizes}));
  }
  py::check_sizes("interpolate", py::chain({py::at(shape, py::slice({py::None, 2, py::None})), sizes}));
  if ((!py::is(dtype, dtype_uint8) || (py::on_get({constant_table_v30(), mode, 2}) != 2))) {
    arguments_check_dtype("interpolate", dtype, constant_table_v20());
  }
  if (((mode == "nearest") && (held_2 = (held = (py::len(sizes) == 2), held ? (py::sum({sizes}) <= 128) : held), held_2 ? held_2 : (held_1 = (py::at(py::get_shape(input), 1) > 3), held_1 ? py::is_channels_last(input) : held_1)))) {
    factors = [&] { Value result = py::pack({}); for (Value each : py::each(py::zip({spatial, sizes, factors}))) { whole_1 = py::unpacked(each, 3); old = py::at(whole_1, 0); new_1 = py::at(whole_1, 1); factor = py::at(whole_1, 2); py::on_append(result, (py::contains(py::pack({old, (Value(2) * old)}), new_1) ? py::None : factor)); } return result; }();
  }
  options = py::bool_(align_corners);
  options_1 = py::bool_(antialias);
  options_2 = dtype;
  plans = [&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(py::zip({spatial, sizes, factors}))) { py::on_append(result_1, py::chain({py::pack({mode}), each_1, py::pack({options, options_1, options_2})})); } return result_1; }();
  if ((py::is(dtype, dtype_uint8) && py::contains(constant_table_v30(), mode))) {
    return (held_3 = py::chain({plans}), interpolation_resize_bytes(input, py::at(held_3, 0), py::at(held_3, 1)));
  }
  return fused_narrowed(interpolation_primitive_resampled(fused_widened(input), plans), input);
}

static Value op_upsample_nearest1d_vec(List a) { return interpolation_interpolate(a[0], a[1], a[2], "nearest", py::None, py::None, false); }

static Value op_upsample_nearest2d_vec(List a) { return interpolation_interpolate(a[0], a[1], a[2], "nearest", py::None, py::None, false); }

static Value op_upsample_linear1d_vec(List a) { return interpolation_interpolate(a[0], a[1], a[3], "linear", a[2], py::None, false); }

static Value op_upsample_bilinear2d_vec(List a) { return interpolation_interpolate(a[0], a[1], a[3], "bilinear", a[2], py::None, false); }

static Value op_reflection_pad1d(List a) { return padding_pad(a[0], a[1], "reflect", py::None); }

static Value op_reflection_pad2d(List a) { return padding_pad(a[0], a[1], "reflect", py::None); }

static Value stacking_disowned(Value pieces) {
  Value piece;
  for (Value each : py::each(pieces)) {
    piece = each;
    py::set_base(piece, py::None);
    py::set_counter(piece, py::None);
  }
  return pieces;
}

static Value op_unsafe_chunk(List a) { return stacking_disowned(slicing_chunk(a[0], a[1], a[2])); }

static Value op_unsafe_split_Tensor(List a) { return stacking_disowned(slicing_split(a[0], a[1], a[2])); }

static Value convolution_conv2d(Value input, Value weight, Value bias, Value stride, Value padding, Value dilation, Value groups) { return convolution_convolution("conv2d", 2, input, weight, bias, stride, padding, dilation, groups); }

static Value conv2d_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), convolution_conv2d(py::at(held, 0), py::at(held, 1), py::at_or(held, 2, py::None), py::at_or(held, 3, 1), py::at_or(held, 4, 0), py::at_or(held, 5, 1), py::at_or(held, 6, 1)));
}

static Value convolution_conv3d(Value input, Value weight, Value bias, Value stride, Value padding, Value dilation, Value groups) { return convolution_convolution("conv3d", 3, input, weight, bias, stride, padding, dilation, groups); }

static Value conv3d_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), convolution_conv3d(py::at(held, 0), py::at(held, 1), py::at_or(held, 2, py::None), py::at_or(held, 3, 1), py::at_or(held, 4, 0), py::at_or(held, 5, 1), py::at_or(held, 6, 1)));
}

static Value convolution_conv1d(Value input, Value weight, Value bias, Value stride, Value padding, Value dilation, Value groups) { return convolution_convolution("conv1d", 1, input, weight, bias, stride, padding, dilation, groups); }

static Value conv1d_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), convolution_conv1d(py::at(held, 0), py::at(held, 1), py::at_or(held, 2, py::None), py::at_or(held, 3, 1), py::at_or(held, 4, 0), py::at_or(held, 5, 1), py::at_or(held, 6, 1)));
}

static Value op__convolution_mode(List a) { return py::call(((py::get_ndim(a[1]) == 3) ? py::function(conv1d_entry, {}) : ((py::get_ndim(a[1]) == 4) ? py::function(conv2d_entry, {}) : py::function(conv3d_entry, {}))), {a[0], a[1], a[2], a[3], a[4], a[5], a[6]}); }

static Value op_lift_fresh(List a) { return py::call(p_alias, {a[0]}); }

static Value public_definition_v3(Value self, Value other) {
  Value operands, operands_1;
  operands = self;
  operands_1 = other;
  return py::call(p_bitwise_and, {operands, operands_1, py::InPlace});
}

static Value op___iand___Tensor(List a) { return public_definition_v3(a[0], a[1]); }

static Value op___iand___Scalar(List a) { return public_definition_v3(a[0], a[1]); }

static Value public_definition_v4(Value self, Value other) {
  Value operands, operands_1;
  operands = self;
  operands_1 = other;
  return py::call(p_bitwise_or, {operands, operands_1, py::InPlace});
}

static Value op___ior___Tensor(List a) { return public_definition_v4(a[0], a[1]); }

static Value op___ior___Scalar(List a) { return public_definition_v4(a[0], a[1]); }

static Value batch_norm_native_batch_norm(Value input, Value weight, Value bias, Value running_mean, Value running_var, Value training, Value momentum, Value eps) {
  Value whole, result, mean, variance, like;
  whole = py::unpacked(batch_norm_batch_norm(input, weight, bias, running_mean, running_var, training, momentum, eps), 3);
  result = py::at(whole, 0);
  mean = py::at(whole, 1);
  variance = py::at(whole, 2);
  like = (py::is(weight, py::None) ? input : weight);
  if ((py::is(mean, py::None) || py::is(variance, py::None))) {
    return py::pack({result, creation_new_empty_v2(like, py::pack({0}), py::None, py::None), creation_new_empty_v2(like, py::pack({0}), py::None, py::None)});
  }
  return py::pack({result, (py::is(py::get_kind(mean), py::get_kind(like)) ? mean : conversion_to(mean, py::get_kind(like), py::None)), fused_narrowed(arithmetic_rsqrt((variance + eps)), like)});
}

static Value layers_batch_norm(Value input, Value weight, Value bias, Value rest, Value rest_1, Value rest_2, Value rest_3, Value rest_4) {
  Value mean, variance;
  mean = rest;
  variance = rest_1;
  return batch_norm_native_batch_norm(input, weight, bias, mean, variance, rest_2, rest_3, rest_4);
}

static Value op__native_batch_norm_legit_no_training(List a) { return layers_batch_norm(a[0], a[1], a[2], a[3], a[4], false, a[5], a[6]); }

static Value op_functional_interpolate(List a) { return interpolation_interpolate(a[0], a[1], a[2], a[3], a[4], a[5], a[6]); }

static Value op_functional_normalize(List a) { return (a[0] / clamping_clamp(norms_norm_method(a[0], a[1], a[2], true, py::None), a[3], py::None)); }

static Value batch_norm_functional_batch_norm(Value input, Value running_mean, Value running_var, Value weight, Value bias, Value training, Value momentum, Value eps) {
  Value shape;
  shape = py::get_shape(input);
  if ((training && (py::len(shape) > 1) && (py::at(shape, 0) == 1) && (py::prod(py::at(shape, py::slice({2, py::None, py::None}))) == 1))) {
    py::raise(py::on_format({"batch_norm: Expected more than 1 value per channel when training, got input size {}. Use larger batches, drop a last batch of one, or call `.eval()`.", py::get_shape(input)}));
  }
  if (((eps < 0) || (training && (eps == 0)))) {
    py::raise(py::on_format({"batch_norm: eps must be {}, but is {}.", (training ? Value("positive") : Value("non-negative")), eps}));
  }
  return py::at(batch_norm_batch_norm(input, weight, bias, running_mean, running_var, training, momentum, eps), 0);
}

static Value op_functional_batch_norm(List a) { return batch_norm_functional_batch_norm(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]); }

static Value multi_head_attention_check_inputs(Value query, Value key, Value value, Value embed_dim, Value heads) {
  Value queries, keys, values;
  queries = py::get_shape(query);
  keys = py::get_shape(key);
  values = py::get_shape(value);
  if ((!py::contains(py::pack({2, 3}), py::len(queries)) || (py::len(keys) != py::len(queries)) || (py::at(keys, py::slice({py::None, -1, py::None})) != py::at(values, py::slice({py::None, -1, py::None}))) || (py::at(queries, -1) != embed_dim))) {
    py::raise(py::on_format({"multi_head_attention_forward: got query {}, key {} and value {}, but was expecting an embedding dimension of {}, in the shapes (L, [N,] {}), (S, [N,] kdim) and (S, [N,] vdim).", queries, keys, values, embed_dim, embed_dim}));
  }
  if ((py::at(queries, py::slice({1, -1, py::None})) != py::at(keys, py::slice({1, -1, py::None})))) {
    py::raise(py::on_format({"multi_head_attention_forward: query has a batch of {}, but key one of {}. Check batch_first.", py::at(queries, 1), py::at(keys, 1)}));
  }
  if (((heads < 1) || (embed_dim % heads))) {
    py::raise(py::on_format({"multi_head_attention_forward: embed_dim {} is not divisible by num_heads {}.", embed_dim, heads}));
  }
  return py::None;
}

static Value constant_table_v32() {
  static const Value table = py::lasting(py::pack({2, 0, 3, 1, 4}));
  return table;
}

static Value constant_table_v33() {
  static const Value table = py::lasting(py::pack({2, 1, 3, 0, 4}));
  return table;
}

static Value multi_head_attention_heads_of(Value input, Value weight, Value bias, Value heads, Value count) {
  Value by_batch, parts, parts_1, parts_2, projected;
  by_batch = reshaping_transpose(input, 0, 1);
  parts = count;
  parts_1 = heads;
  parts_2 = py::floordiv(py::at(py::get_shape(weight), 0), (count * heads));
  if (py::get_contiguous(by_batch)) {
    projected = reshaping_permute(reshaping_unflatten(matmul_linear(by_batch, weight, bias), 2, py::pack({parts, parts_1, parts_2})), constant_table_v32(), py::None);
  } else {
    projected = reshaping_permute(reshaping_unflatten(matmul_linear(input, weight, bias), 2, py::pack({parts, parts_1, parts_2})), constant_table_v33(), py::None);
  }
  return ((count > 1) ? py::call(p_unbind, {projected, py::at(slicing_length("unbind", projected, 0), 0)}) : py::pack({reshaping_squeeze(projected, 0)}));
}

static Value constant_table_v34() {
  static const Value table = py::lasting(py::pack({1, 1, 1}));
  return table;
}

static Value multi_head_attention_project(Value inputs, Value packed, Value separate, Value bias, Value heads) {
  Value whole, query, key, value, width, weights, wanted, given, counts, sizes, biases, groups, input, weight, shift, count, whole_1;
  whole = py::unpacked(inputs, 3);
  query = py::at(whole, 0);
  key = py::at(whole, 1);
  value = py::at(whole, 2);
  width = py::at(py::get_shape(query), 2);
  weights = (separate ? separate : py::pack({packed}));
  wanted = [&] { Value result = py::pack({}); for (Value each : py::each(inputs)) { py::on_append(result, py::pack({(separate ? width : (Value(3) * width)), py::at(py::get_shape(each), 2)})); } return result; }();
  given = [&] { Value result_1 = py::pack({}); for (Value each_1 : py::each((separate ? separate : (py::pack({packed}) * 3)))) { py::on_append(result_1, (py::is(each_1, py::None) ? py::None : py::tuple(py::get_shape(each_1)))); } return result_1; }();
  if (((given != wanted) || (!py::is(bias, py::None) && (py::get_shape(bias) != py::pack({(Value(3) * width)}))))) {
    py::raise(py::on_format({"multi_head_attention_forward: these inputs need projection weights of shapes {} and a bias of {}, but got {} and {}. Check kdim and vdim.", wanted, (Value(3) * width), given, (py::is(bias, py::None) ? py::None : py::tuple(py::get_shape(bias)))}));
  }
  if ((!separate && (py::is(query, key) && py::is(key, value)))) {
    return py::chain({multi_head_attention_heads_of(query, packed, bias, heads, 3)});
  }
  counts = ((separate || !py::is(key, value)) ? constant_table_v34() : py::pack({1, 2}));
  sizes = [&] { Value result_2 = py::pack({}); for (Value each_2 : py::each(counts)) { py::on_append(result_2, (each_2 * width)); } return result_2; }();
  biases = (py::is(bias, py::None) ? (py::pack({py::None}) * py::len(counts)) : slicing_split(bias, sizes, 0));
  groups = py::zip({inputs, (separate ? weights : slicing_split(packed, sizes, 0)), biases, counts});
  return [&] { Value result_3 = py::pack({}); for (Value each_3 : py::each(groups)) { whole_1 = py::unpacked(each_3, 4); input = py::at(whole_1, 0); weight = py::at(whole_1, 1); shift = py::at(whole_1, 2); count = py::at(whole_1, 3); for (Value each_4 : py::each(multi_head_attention_heads_of(input, weight, shift, heads, count))) { py::on_append(result_3, each_4); } } return result_3; }();
}

static Value multi_head_attention_static_heads(Value name, Value static_1, Value query) {
  Value whole, batch, heads, unused, depth;
  whole = py::unpacked(py::get_shape(query), 4);
  batch = py::at(whole, 0);
  heads = py::at(whole, 1);
  unused = py::at(whole, 2);
  depth = py::at(whole, 3);
  if (((py::get_ndim(static_1) != 3) || (py::at(py::get_shape(static_1), py::slice({py::None, py::None, 2})) != py::pack({(batch * heads), depth})))) {
    py::raise(py::on_format({"multi_head_attention_forward: {} has shape {}, not ({}, S, {}).", name, py::tuple(py::get_shape(static_1)), (batch * heads), depth}));
  }
  return reshaping_unflatten(static_1, 0, py::pack({batch, heads}));
}

static Value multi_head_attention_as_addend(Value name, Value mask, Value like) {
  if (py::is(py::get_dtype(mask), dtype_bool)) {
    return comparison_where_method(creation_new_full_v2(like, py::pack({}), -kInf, py::None), mask, 0);
  }
  if (!py::get_is_floating_point(py::get_kind(mask))) {
    py::raise(py::on_format({"multi_head_attention_forward: {} must be bool or floating point, not {}. Use `.bool()`.", name, py::get_dtype(mask)}));
  }
  return conversion_to(mask, py::get_dtype(like), py::None);
}

static Value multi_head_attention_merged_mask(Value attn_mask, Value padding, Value query, Value keys) {
  Value whole, batch, heads, queries, unused, shapes, shapes_1, shapes_2, shapes_3, shapes_4, attn_mask_1, padding_1;
  attn_mask_1 = attn_mask;
  padding_1 = padding;
  whole = py::unpacked(py::get_shape(query), 4);
  batch = py::at(whole, 0);
  heads = py::at(whole, 1);
  queries = py::at(whole, 2);
  unused = py::at(whole, 3);
  if (!py::is(attn_mask, py::None)) {
    shapes = queries;
    shapes_1 = keys;
    shapes_2 = (batch * heads);
    shapes_3 = queries;
    shapes_4 = keys;
    if (!py::contains(py::pack({py::pack({shapes, shapes_1}), py::pack({shapes_2, shapes_3, shapes_4})}), py::get_shape(attn_mask))) {
      py::raise(py::on_format({"multi_head_attention_forward: the shape of attn_mask is {}, but should be {} or {}.", py::tuple(py::get_shape(attn_mask)), py::pack({shapes, shapes_1}), py::pack({shapes_2, shapes_3, shapes_4})}));
    }
    attn_mask_1 = multi_head_attention_as_addend("attn_mask", attn_mask, query);
    attn_mask_1 = ((py::get_ndim(attn_mask_1) == 2) ? attn_mask_1 : reshaping_unflatten(attn_mask_1, 0, py::pack({batch, heads})));
  }
  if (py::is(padding, py::None)) {
    return attn_mask_1;
  }
  if ((py::get_shape(padding) != py::pack({batch, keys}))) {
    py::raise(py::on_format({"multi_head_attention_forward: key_padding_mask has shape {}, not {}.", py::tuple(py::get_shape(padding)), py::pack({batch, keys})}));
  }
  padding_1 = py::at(multi_head_attention_as_addend("key_padding_mask", padding, query), constant_table_v28());
  return (py::is(attn_mask_1, py::None) ? padding_1 : (attn_mask_1 + padding_1));
}

static Value multi_head_attention_extended(Value sequences, Value last) {
  Value whole, batch, heads, unused, depth;
  whole = py::unpacked(py::get_shape(sequences), 4);
  batch = py::at(whole, 0);
  heads = py::at(whole, 1);
  unused = py::at(whole, 2);
  depth = py::at(whole, 3);
  return joining_cat(py::pack({sequences, reshaping_expand(conversion_to(reshaping_reshape(last, py::pack({heads, 1, depth}), py::None), py::get_dtype(sequences), py::None), py::pack({batch, heads, 1, depth}), py::None, false)}), 2);
}

static Value constant_table_v35() {
  static const Value table = py::lasting(py::pack({0, 0, 0, 1}));
  return table;
}

static Value sums_any(Value input, Value dim, Value keepdim) { return sums_test_v2(input, dim, keepdim); }

static Value multi_head_attention_attention_weights(Value query, Value key, Value mask) {
  Value scores, sighted;
  scores = py::matmul(fused_widened((query * py::pow(py::at(py::get_shape(query), 3), -0.5))), reshaping_mT(fused_widened(key)));
  if (py::is(mask, py::None)) {
    return softmax_softmax((py::is(py::get_kind(scores), py::get_kind(query)) ? scores : conversion_to(scores, py::get_kind(query), py::None)), -1, py::None);
  }
  sighted = sums_any((mask != -kInf), -1, true);
  return (softmax_softmax(fused_narrowed((scores + comparison_where(sighted, mask, 0)), query), -1, py::None) * sighted);
}

static Value constant_table_v36() {
  static const Value table = py::lasting(py::pack({2, 0, 1, 3}));
  return table;
}

static Value multi_head_attention_multi_head_attention_forward(Value query, Value key, Value value, Value embed_dim_to_check, Value num_heads, Value in_proj_weight, Value in_proj_bias, Value bias_k, Value bias_v, Value add_zero_attn, Value dropout_p, Value out_proj_weight, Value out_proj_bias, Value training, Value key_padding_mask, Value need_weights, Value attn_mask, Value use_separate_proj_weight, Value q_proj_weight, Value k_proj_weight, Value v_proj_weight, Value static_k, Value static_v, Value average_attn_weights, Value is_causal) {
  Value next, next_1, next_2, next_3, inputs, unbatched, with_batch, key_padding_mask_1, separate, whole, query_1, key_1, value_1, held, held_1, causal, mask, next_4, next_5, next_6, next_7, next_8, weights, dropout_p_1, next_9, next_10, attended, output;
  key_padding_mask_1 = key_padding_mask;
  query_1 = query;
  key_1 = key;
  value_1 = value;
  dropout_p_1 = dropout_p;
  multi_head_attention_check_inputs(query, key, value, embed_dim_to_check, num_heads);
  if ((is_causal && py::is(attn_mask, py::None))) {
    py::raise("multi_head_attention_forward: is_causal is only a hint. Need attn_mask too: see generate_square_subsequent_mask.");
  }
  if (((Value(py::is(bias_k, py::None)) != py::is(bias_v, py::None)) || (!py::is(bias_k, py::None) && (!py::is(static_k, py::None) || !py::is(static_v, py::None))))) {
    py::raise("multi_head_attention_forward: bias_k and bias_v go together, and cannot be added to static_k or static_v.");
  }
  next = query;
  next_1 = key;
  next_2 = value;
  next_3 = (py::get_ndim(query) == 2);
  inputs = py::pack({next, next_1, next_2});
  unbatched = next_3;
  if (unbatched) {
    with_batch = py::dict([&] { Value result = py::pack({}); for (Value each : py::each(inputs)) { py::on_append(result, py::pack({each, reshaping_unsqueeze(each, 1)})); } return result; }());
    inputs = [&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(inputs)) { py::on_append(result_1, py::at(with_batch, each_1)); } return result_1; }();
    key_padding_mask_1 = (py::is(key_padding_mask, py::None) ? py::None : reshaping_unsqueeze(key_padding_mask, 0));
  }
  separate = (use_separate_proj_weight ? py::pack({q_proj_weight, k_proj_weight, v_proj_weight}) : py::None);
  whole = py::unpacked(multi_head_attention_project(inputs, in_proj_weight, separate, in_proj_bias, num_heads), 3);
  query_1 = py::at(whole, 0);
  key_1 = py::at(whole, 1);
  value_1 = py::at(whole, 2);
  causal = (held_1 = py::bool_(is_causal), held_1 ? (held = py::is(key_padding_mask_1, py::None), held ? Value(!need_weights) : held) : held_1);
  key_1 = (py::is(static_k, py::None) ? key_1 : multi_head_attention_static_heads("static_k", static_k, query_1));
  value_1 = (py::is(static_v, py::None) ? value_1 : multi_head_attention_static_heads("static_v", static_v, query_1));
  mask = (causal ? py::None : multi_head_attention_merged_mask(attn_mask, key_padding_mask_1, query_1, py::at(py::get_shape(key_1), 2)));
  if ((!py::is(bias_k, py::None) && !py::is(bias_v, py::None))) {
    next_4 = multi_head_attention_extended(key_1, bias_k);
    next_5 = multi_head_attention_extended(value_1, bias_v);
    key_1 = next_4;
    value_1 = next_5;
  }
  if (add_zero_attn) {
    next_6 = padding_constant_pad_nd(key_1, constant_table_v35(), 0);
    next_7 = padding_constant_pad_nd(value_1, constant_table_v35(), 0);
    key_1 = next_6;
    value_1 = next_7;
  }
  if ((!py::is(mask, py::None) && (py::at(py::get_shape(mask), -1) != py::at(py::get_shape(key_1), 2)))) {
    mask = padding_constant_pad_nd(mask, py::pack({0, (py::at(py::get_shape(key_1), 2) - py::at(py::get_shape(mask), -1))}), 0);
  }
  next_8 = (training ? dropout_p : Value(0.0));
  weights = py::None;
  dropout_p_1 = next_8;
  if (need_weights) {
    weights = multi_head_attention_attention_weights(query_1, key_1, mask);
    weights = (dropout_p_1 ? dropout_drop("dropout", weights, dropout_checked("dropout", dropout_p_1), true, false, py::None) : weights);
    next_9 = py::matmul(weights, value_1);
    next_10 = (average_attn_weights ? sums_mean(weights, 1, false, py::None) : weights);
    attended = next_9;
    weights = next_10;
  } else {
    attended = dot_product_attention_scaled_dot_product_attention(query_1, key_1, value_1, mask, dropout_p_1, causal, py::None, false);
  }
  output = matmul_linear(reshaping_flatten(reshaping_permute(attended, constant_table_v36(), py::None), 2, -1), out_proj_weight, out_proj_bias);
  if (unbatched) {
    return py::pack({reshaping_squeeze(output, 1), (py::is(weights, py::None) ? py::None : reshaping_squeeze(weights, 0))});
  }
  return py::pack({output, weights});
}

static Value op_functional_multi_head_attention_forward(List a) { return multi_head_attention_multi_head_attention_forward(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14], a[15], a[16], a[17], a[18], a[19], a[20], a[21], a[22], a[23], false); }

static Value public_definition_v5(Value self, Value other) {
  Value operands, operands_1;
  operands = self;
  operands_1 = other;
  return py::call(p_add, {operands, operands_1});
}

static Value host_tensor_add(List a) { return public_definition_v5(a[0], a[1]); }

static Value public_definition_v6(Value self, Value other) {
  Value operands, operands_1;
  operands = other;
  operands_1 = self;
  return py::call(p_add, {operands, operands_1});
}

static Value host_tensor_radd(List a) { return public_definition_v6(a[0], a[1]); }

static Value public_definition_v7(Value self, Value other) {
  Value operands, operands_1;
  operands = self;
  operands_1 = other;
  return py::call(p_sub, {operands, operands_1});
}

static Value host_tensor_sub(List a) { return public_definition_v7(a[0], a[1]); }

static Value public_definition_v8(Value self, Value other) {
  Value operands, operands_1;
  operands = other;
  operands_1 = self;
  return py::call(p_sub, {operands, operands_1});
}

static Value host_tensor_rsub(List a) { return public_definition_v8(a[0], a[1]); }

static Value public_definition_v9(Value self, Value other) {
  Value operands, operands_1;
  operands = self;
  operands_1 = other;
  return py::call(p_mul, {operands, operands_1});
}

static Value host_tensor_mul(List a) { return public_definition_v9(a[0], a[1]); }

static Value public_definition_v10(Value self, Value other) {
  Value operands, operands_1;
  operands = other;
  operands_1 = self;
  return py::call(p_mul, {operands, operands_1});
}

static Value host_tensor_rmul(List a) { return public_definition_v10(a[0], a[1]); }

static Value public_definition_v11(Value self, Value other) {
  Value operands, operands_1;
  operands = self;
  operands_1 = other;
  return py::call(p_div, {operands, operands_1});
}

static Value host_tensor_truediv(List a) { return public_definition_v11(a[0], a[1]); }

static Value public_definition_v12(Value self, Value other) {
  Value operands, operands_1;
  operands = other;
  operands_1 = self;
  return py::call(p_div, {operands, operands_1});
}

static Value host_tensor_rtruediv(List a) { return public_definition_v12(a[0], a[1]); }

static Value public_definition_v13(Value self, Value other) {
  Value operands, operands_1;
  operands = self;
  operands_1 = other;
  return py::call(p_floor_divide, {operands, operands_1});
}

static Value host_tensor_floordiv(List a) { return public_definition_v13(a[0], a[1]); }

static Value public_definition_v14(Value self, Value other) {
  Value operands, operands_1;
  operands = other;
  operands_1 = self;
  return py::call(p_floor_divide, {operands, operands_1});
}

static Value host_tensor_rfloordiv(List a) { return public_definition_v14(a[0], a[1]); }

static Value public_definition_v15(Value self, Value other) {
  Value operands, operands_1;
  operands = self;
  operands_1 = other;
  return py::call(p_remainder, {operands, operands_1});
}

static Value host_tensor_mod(List a) { return public_definition_v15(a[0], a[1]); }

static Value public_definition_v16(Value self, Value other) {
  Value operands, operands_1;
  operands = other;
  operands_1 = self;
  return py::call(p_remainder, {operands, operands_1});
}

static Value host_tensor_rmod(List a) { return public_definition_v16(a[0], a[1]); }

static Value public_definition_v17(Value self, Value other) {
  Value operands, operands_1;
  operands = self;
  operands_1 = other;
  return arithmetic_power(operands, operands_1);
}

static Value host_tensor_pow(List a) { return public_definition_v17(a[0], a[1]); }

static Value public_definition_v18(Value self, Value other) {
  Value operands, operands_1;
  operands = other;
  operands_1 = self;
  return arithmetic_power(operands, operands_1);
}

static Value host_tensor_rpow(List a) { return public_definition_v18(a[0], a[1]); }

static Value public_definition_v19(Value self, Value other) {
  Value operands, operands_1;
  operands = self;
  operands_1 = other;
  return matmul_product("matmul", operands, operands_1);
}

static Value host_tensor_matmul(List a) { return public_definition_v19(a[0], a[1]); }

static Value public_definition_v20(Value self, Value other) {
  Value operands, operands_1;
  operands = self;
  operands_1 = other;
  return matmul_product("matmul", operands_1, operands);
}

static Value host_tensor_rmatmul(List a) { return public_definition_v20(a[0], a[1]); }

static Value host_tensor_bit_and(List a) { return public_definition(a[0], a[1]); }

static Value public_definition_v21(Value self, Value other) {
  Value operands, operands_1;
  operands = other;
  operands_1 = self;
  return py::call(p_bitwise_and, {operands, operands_1});
}

static Value host_tensor_rbit_and(List a) { return public_definition_v21(a[0], a[1]); }

static Value host_tensor_bit_or(List a) { return public_definition_v2(a[0], a[1]); }

static Value public_definition_v22(Value self, Value other) {
  Value operands, operands_1;
  operands = other;
  operands_1 = self;
  return py::call(p_bitwise_or, {operands, operands_1});
}

static Value host_tensor_rbit_or(List a) { return public_definition_v22(a[0], a[1]); }

static Value public_definition_v23(Value self, Value other) {
  Value operands, operands_1;
  operands = self;
  operands_1 = other;
  return py::call(p_bitwise_xor, {operands, operands_1});
}

static Value host_tensor_bit_xor(List a) { return public_definition_v23(a[0], a[1]); }

static Value public_definition_v24(Value self, Value other) {
  Value operands, operands_1;
  operands = other;
  operands_1 = self;
  return py::call(p_bitwise_xor, {operands, operands_1});
}

static Value host_tensor_rbit_xor(List a) { return public_definition_v24(a[0], a[1]); }

static Value public_definition_v25(Value self, Value other) {
  Value operands, operands_1;
  operands = self;
  operands_1 = other;
  return py::call(p_eq, {operands, operands_1});
}

static Value host_tensor_eq(List a) { return public_definition_v25(a[0], a[1]); }

static Value public_definition_v26(Value self, Value other) {
  Value operands, operands_1;
  operands = self;
  operands_1 = other;
  return py::call(p_ne, {operands, operands_1});
}

static Value host_tensor_ne(List a) { return public_definition_v26(a[0], a[1]); }

static Value public_definition_v27(Value self, Value other) {
  Value operands, operands_1;
  operands = self;
  operands_1 = other;
  return py::call(p_lt, {operands, operands_1});
}

static Value host_tensor_lt(List a) { return public_definition_v27(a[0], a[1]); }

static Value public_definition_v28(Value self, Value other) {
  Value operands, operands_1;
  operands = self;
  operands_1 = other;
  return py::call(p_le, {operands, operands_1});
}

static Value host_tensor_le(List a) { return public_definition_v28(a[0], a[1]); }

static Value public_definition_v29(Value self, Value other) {
  Value operands, operands_1;
  operands = self;
  operands_1 = other;
  return py::call(p_gt, {operands, operands_1});
}

static Value host_tensor_gt(List a) { return public_definition_v29(a[0], a[1]); }

static Value public_definition_v30(Value self, Value other) {
  Value operands, operands_1;
  operands = self;
  operands_1 = other;
  return py::call(p_ge, {operands, operands_1});
}

static Value host_tensor_ge(List a) { return public_definition_v30(a[0], a[1]); }

static Value subscripts_getitem(Value self, Value index) {
  Value shape, whole, view, pickers, whole_1, dim, indices;
  if ((shape = py::get_shape(self), shape)) {
    if ((py::is_a(index, kInt) && (((-py::at(shape, 0)) <= index) && (index < py::at(shape, 0))))) {
      return py::call(p_select, {self, py::pack({index, py::Ellipsis})});
    }
    if ((py::is_a(index, kTensor) && py::get_ndim(index) && py::is(py::get_kind(index), dtype_int64))) {
      return py::call(p_index, {self, 0, index});
    }
  }
  whole = py::unpacked(subscripts_split_index(self, index), 2);
  view = py::at(whole, 0);
  pickers = py::at(whole, 1);
  if (!pickers) {
    return view;
  }
  whole_1 = py::unpacked(subscripts_line_up(view, pickers), 3);
  view = py::at(whole_1, 0);
  dim = py::at(whole_1, 1);
  indices = py::at(whole_1, 2);
  return py::apply(p_index, py::chain({py::pack({view, dim}), indices}));
}

static Value host_tensor_getitem(List a) { return subscripts_getitem(a[0], a[1]); }

static Value host_tensor_neg(List a) { return py::call(p_neg, {a[0]}); }

static Value constant_table_v37() {
  static const Value table = py::lasting(py::pack({dtype_bool, dtype_int16, dtype_int32, dtype_int64, dtype_int8, dtype_uint16, dtype_uint32, dtype_uint64, dtype_uint8}));
  return table;
}

static Value bitwise_invert(Value self) {
  if (!py::contains(constant_table_v37(), py::get_kind(self))) {
    py::raise(py::on_format({"`~` needs integers or bools, but got {}. Use `logical_not`, or compare first.", py::get_dtype(self)}));
  }
  return py::call(p_bitwise_not, {self});
}

static Value host_tensor_invert(List a) { return bitwise_invert(a[0]); }

static Value host_tensor_abs(List a) { return py::call(p_abs, {a[0]}); }

static Value subscripts_setitem(Value self, Value index, Value value) {
  Value whole, view, pickers, value_1;
  value_1 = value;
  if (!py::is_a(value, kBool | kFloat | kInt | kTensor)) {
    py::raise(py::on_format({"Can't assign a {} to a tensor. Convert it with `torch.as_tensor`.", py::type_name(value)}));
  }
  whole = py::unpacked(subscripts_split_index(self, index), 2);
  view = py::at(whole, 0);
  pickers = py::at(whole, 1);
  if (pickers) {
    if (!py::is_a(value, kTensor)) {
      value_1 = creation_filled(py::get_kind(self), py::pack({}), arguments_fitted_number("index_put_", value, py::get_dtype(self)), py::None, py::None);
    }
    subscripts_write_picked("index_put_", view, pickers, value_1, false);
  } else {
    if (py::is_a(value_1, kTensor)) {
      writing_copy(view, subscripts_without_leading_ones(value_1, py::get_ndim(view)), false);
    } else {
      writing_fill(view, value_1);
    }
  }
  return py::None;
}

static Value host_tensor_setitem(List a) { return subscripts_setitem(a[0], a[1], a[2]); }

static Value host_is_contiguous(List a) { return tensor_is_contiguous(a[0], a[1]); }

static Value host_tensor_unbind(List a) { return py::call(p_unbind, {a[0], py::at(slicing_length("unbind", a[0], 0), 0)}); }

static Value host_common_dtype(List a) { return promotion_common_dtype(a[0]); }

static Value host_check_dtype(List a) { return arguments_check_dtype(a[0], a[1], a[2]); }

static Value constant_table_v38() {
  static const Value table = py::lasting(py::pack({py::None, "was created in no_grad mode", "is the output of a function that returns multiple views", "was created inside a custom Function, or from a tensor that is not strided"}));
  return table;
}

static Value history_check_history_writable(Value op, Value target) {
  Value base;
  base = py::get_base(target);
  if (!py::is(base, py::None)) {
    if (py::get_restriction(target)) {
      py::raise(py::on_format({"{}: this view {}, so it cannot be modified inplace while gradients are recorded. Clone it first, or use the op without the underscore.", op, py::at(constant_table_v38(), py::get_restriction(target))}));
    }
    if (py::is_a(py::get_node(base), kLeaf)) {
      py::raise(py::on_format({"{}: a view of a leaf Variable that requires grad is being used in an in-place operation. Write under `torch.no_grad()`, or into a clone.", op}));
    }
  }
  if (py::is_a(py::get_node(target), kLeaf)) {
    py::raise(py::on_format({"{}: a leaf Variable that requires grad is being used in an in-place operation. Write under `torch.no_grad()`, or into a clone.", op}));
  }
  return py::None;
}

static Value host_check_history_writable(List a) { return history_check_history_writable(a[0], a[1]); }

static Value history_check_inference_writable(Value op, Value target) {
  if ((py::get_inference(target) && !py::inference())) {
    py::raise(py::on_format({"{}: inplace update to an inference tensor outside inference mode. Clone it first.", op}));
  }
  return py::None;
}

static Value history_check_memory_writable(Value op, Value target) {
  if ((!py::get_contiguous(target) && history_is_expanded(target))) {
    py::raise(py::on_format({"{}: more than one element of the written tensor (shape {}, strides {}) refers to a single memory location. Call `.clone()` on it first.", op, py::get_shape(target), py::on_stride({target})}));
  }
  if (bool(!py::get_writable(py::get_storage_block(target)))) {
    py::raise(py::on_format({"{}: the tensor's memory is read-only. Call `.clone()` on it first.", op}));
  }
  history_check_inference_writable(op, target);
  return py::None;
}

static Value host_check_memory_writable(List a) { return history_check_memory_writable(a[0], a[1]); }

static Value host_write_in_place(List a) { return out_forms_write_in_place(a[0], a[1], a[2]); }

static Value host_strided_from(List a) { return py::call(p_as_strided, {a[0], a[1], a[2], a[3], py::on_stride({a[0]})}); }

static Value rule_add_d_input(List a) { return a[0]; }

static Value rule_add_d_other(List a) { return a[0]; }

static Value rule_add_scaled_d_input(List a) { return a[0]; }

static Value rule_add_scaled_d_other(List a) { return py::call(p_mul, {a[0], a[1]}); }

static Value rule_sub_d_input(List a) { return a[0]; }

static Value rule_sub_d_other(List a) { return py::call(p_neg, {a[0]}); }

static Value arithmetic_refuse_bools(Value operands) {
  if (py::any([&] { Value result = py::pack({}); for (Value each : py::each(operands)) { py::on_append(result, (py::is_a(each, kTensor) ? Value(py::is(py::get_dtype(each), dtype_bool)) : Value(py::is_a(each, kBool)))); } return result; }())) {
    py::raise("sub: subtraction with a bool is not supported. Use `~` or `^` on masks.");
  }
  return py::None;
}

static Value rule_sub_check(List a) { return arithmetic_refuse_bools(py::pack({a[0], a[1]})); }

static Value rule_mul_d_input(List a) { return py::call(p_mul, {a[0], a[1]}); }

static Value rule_mul_d_other(List a) { return py::call(p_mul, {a[0], a[1]}); }

static Value rule_div_d_input(List a) { return py::call(p_div, {a[0], a[1]}); }

static Value rule_div_d_other(List a) { return py::call(p_mul, {py::call(p_neg, {a[0]}), py::call(p_div, {py::call(p_div, {a[1], a[2]}), a[2]})}); }

static Value reshaping_expand_as(Value self, Value other) { return reshaping_expand(self, py::pack({py::get_shape(other)}), py::None, false); }

static Value rule_floor_divide_d_input(List a) { return reshaping_expand_as(creation_new_zeros_v2(a[0], py::pack({py::pack({})}), py::None, py::None), a[0]); }

static Value rule_floor_divide_d_other(List a) { return reshaping_expand_as(creation_new_zeros_v2(a[0], py::pack({py::pack({})}), py::None, py::None), a[0]); }

static Value rule_trunc_divide_d_input(List a) { return reshaping_expand_as(creation_new_zeros_v2(a[0], py::pack({py::pack({})}), py::None, py::None), a[0]); }

static Value rule_trunc_divide_d_other(List a) { return reshaping_expand_as(creation_new_zeros_v2(a[0], py::pack({py::pack({})}), py::None, py::None), a[0]); }

static Value rule_remainder_d_input(List a) { return a[0]; }

static Value rule_remainder_d_other(List a) { return ((-a[0]) * py::call(p_floor_divide, {a[1], a[2]})); }

static Value rule_fmod_d_input(List a) { return a[0]; }

static Value rule_fmod_d_other(List a) { return ((-a[0]) * py::call(p_trunc_divide, {a[1], a[2]})); }

static Value rule_neg_d_input(List a) { return py::call(p_neg, {a[0]}); }

static Value rule_abs_d_input(List a) { return py::call(p_mul, {a[0], py::call(p_sgn, {a[1]})}); }

static Value rule_abs_returns(List a) { return a[0]; }

static Value rule_sign_d_input(List a) { return reshaping_expand_as(creation_new_zeros_v2(a[0], py::pack({py::pack({})}), py::None, py::None), a[0]); }

static Value arithmetic_sgn_rule(Value grad, Value input, Value result) { return reshaping_expand_as(creation_new_zeros_v2(grad, py::pack({py::pack({})}), py::None, py::None), grad); }

static Value rule_sgn_d_input(List a) { return arithmetic_sgn_rule(a[0], a[1], a[2]); }

static Value rule_first_power_d_input(List a) { return a[0]; }

static Value rule_square_d_input(List a) { return py::call(p_mul, {a[0], py::call(p_mul, {a[1], 2})}); }

static Value rule_cube_d_input(List a) { return py::call(p_mul, {a[0], py::call(p_mul, {py::call(p_square, {a[1]}), 3})}); }

static Value rule_sqrt_d_input(List a) { return py::call(p_div, {a[0], py::call(p_mul, {a[1], 2})}); }

static Value rule_rsqrt_d_input(List a) { return ((a[0] * -0.5) * ((a[1] * a[1]) * a[1])); }

static Value rule_reciprocal_d_input(List a) { return py::call(p_mul, {py::call(p_neg, {a[0]}), py::call(p_square, {a[1]})}); }

static Value rule_inverse_square_d_input(List a) { return py::call(p_mul, {a[0], py::call(p_div, {-2, py::call(p_cube, {a[1]})})}); }

static Value arithmetic_pow_by_base(Value grad, Value input, Value exponent) {
  if (!py::is_a(exponent, kTensor)) {
    return (exponent ? (grad * (exponent * arithmetic_power(input, (exponent - 1)))) : reshaping_expand_as(creation_new_zeros_v2(grad, py::pack({py::pack({})}), py::None, py::None), grad));
  }
  return comparison_where((exponent == 0), 0, (grad * (exponent * py::call(p_pow, {input, (exponent - 1)}))));
}

static Value rule_pow_d_input(List a) { return arithmetic_pow_by_base(a[0], a[1], a[2]); }

static Value arithmetic_pow_by_exponent(Value grad, Value input, Value exponent, Value result) {
  Value base, level;
  base = (py::is_a(input, kTensor) ? input : creation_new_full_v2(result, py::pack({}), input, py::None));
  level = (((base == 0) * (exponent >= 0)) * (exponent == exponent));
  return (grad * comparison_where(level, 0, (result * py::call(p_log, {base, py::None}))));
}

static Value rule_pow_d_exponent(List a) { return arithmetic_pow_by_exponent(a[0], a[1], a[2], a[3]); }

static Value rule_exp_d_input(List a) { return (a[0] * a[1]); }

static Value rule_exp2_d_input(List a) { return ((a[0] * a[1]) * 0.6931471805599453); }

static Value rule_expm1_d_input(List a) { return (a[0] * (a[1] + 1)); }

static Value rule_log_d_input(List a) { return (a[0] / a[1]); }

static Value rule_log2_d_input(List a) { return (a[0] / (a[1] * 0.6931471805599453)); }

static Value rule_log10_d_input(List a) { return (a[0] / (a[1] * 2.302585092994046)); }

static Value rule_log1p_d_input(List a) { return (a[0] / (a[1] + 1)); }

static Value rule_logaddexp_d_input(List a) { return (a[0] / (Value(1) + py::call(p_exp, {(a[2] - a[1])}))); }

static Value rule_logaddexp_d_other(List a) { return (a[0] / (Value(1) + py::call(p_exp, {(a[1] - a[2])}))); }

static Value rule_xlogy_d_input(List a) { return comparison_where(((a[1] == 0) & (a[2] <= 0)), 0, py::call(p_xlogy, {a[0], a[2]})); }

static Value rule_xlogy_d_other(List a) { return ((a[0] * a[1]) / a[2]); }

static Value exponential_logit_rule(Value grad, Value input, Value eps) {
  Value whole, low, outside;
  whole = py::unpacked((py::is(eps, py::None) ? py::pack({0.0, kNan}) : py::pack({eps, 0.0})), 2);
  low = py::at(whole, 0);
  outside = py::at(whole, 1);
  return comparison_where(((input >= low) & (input <= (Value(1) - low))), (grad / (input * (Value(1) - input))), outside);
}

static Value rule_logit_d_input(List a) { return exponential_logit_rule(a[0], a[1], a[2]); }

static Value exponential_log(Value input) { return py::call(p_log, {input, py::None}); }

static Value forwards_logit(Value input, Value eps) {
  Value input_1;
  input_1 = input;
  input_1 = (py::is(eps, py::None) ? input : clamping_clamp(input, eps, (Value(1) - eps)));
  return exponential_log((input_1 / (Value(1) - input_1)));
}

static Value forward_logit(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_logit(py::at(held, 0), py::at(held, 1)));
}

static Value rule_sin_d_input(List a) { return (a[0] * py::call(p_cos, {a[1]})); }

static Value rule_cos_d_input(List a) { return (a[0] * (-py::call(p_sin, {a[1]}))); }

static Value rule_tan_d_input(List a) { return (a[0] * (Value(1) + (a[1] * a[1]))); }

static Value rule_asin_d_input(List a) { return (a[0] * arithmetic_rsqrt((Value(1) - (a[1] * a[1])))); }

static Value rule_acos_d_input(List a) { return (a[0] * (-arithmetic_rsqrt((Value(1) - (a[1] * a[1]))))); }

static Value rule_atan_d_input(List a) { return (a[0] / (Value(1) + (a[1] * a[1]))); }

static Value trigonometry_over_squared_length(Value value, Value input, Value other) {
  Value length;
  length = ((input * input) + (other * other));
  return (value * comparison_where((length == 0), 0, py::call(p_reciprocal, {length, py::None})));
}

static Value rule_atan2_d_input(List a) { return trigonometry_over_squared_length((a[0] * a[2]), a[1], a[2]); }

static Value rule_atan2_d_other(List a) { return trigonometry_over_squared_length(((-a[0]) * a[1]), a[1], a[2]); }

static Value rule_sinh_d_input(List a) { return (a[0] * py::call(p_cosh, {a[1]})); }

static Value rule_cosh_d_input(List a) { return (a[0] * py::call(p_sinh, {a[1]})); }

static Value rule_asinh_d_input(List a) { return (a[0] * arithmetic_rsqrt((Value(1) + (a[1] * a[1])))); }

static Value trigonometry_acosh_rule(Value grad, Value input) { return (grad * arithmetic_rsqrt(((input * input) - 1))); }

static Value rule_acosh_d_input(List a) { return trigonometry_acosh_rule(a[0], a[1]); }

static Value rule_atanh_d_input(List a) { return (a[0] / (Value(1) - (a[1] * a[1]))); }

static Value exponential_exp(Value input) { return py::call(p_exp, {input, py::None}); }

static Value rule_erf_d_input(List a) { return ((a[0] * 1.1283791670955126) * exponential_exp(((-a[1]) * a[1]))); }

static Value rule_erfc_d_input(List a) { return ((a[0] * -1.1283791670955126) * exponential_exp(((-a[1]) * a[1]))); }

static Value rule_erfinv_d_input(List a) { return ((a[0] / 1.1283791670955126) * exponential_exp((a[1] * a[1]))); }

static Value rule_lgamma_d_input(List a) { return (a[0] * py::call(p_digamma, {a[1]})); }

static Value rule_digamma_d_input(List a) { return (a[0] * py::call(p_trigamma, {a[1]})); }

static Value rule_floor_d_input(List a) { return reshaping_expand_as(creation_new_zeros_v2(a[0], py::pack({py::pack({})}), py::None, py::None), a[0]); }

static Value rule_ceil_d_input(List a) { return reshaping_expand_as(creation_new_zeros_v2(a[0], py::pack({py::pack({})}), py::None, py::None), a[0]); }

static Value rule_round_d_input(List a) { return reshaping_expand_as(creation_new_zeros_v2(a[0], py::pack({py::pack({})}), py::None, py::None), a[0]); }

static Value rule_round_to_decimals_d_input(List a) { return reshaping_expand_as(creation_new_zeros_v2(a[0], py::pack({py::pack({})}), py::None, py::None), a[0]); }

static Value forwards_rounded(Value input, Value decimals) {
  Value scale;
  scale = py::pow(Value(10.0), py::abs(decimals));
  return ((decimals < 0) ? (rounding_round_to_nearest((input / scale), 0) * scale) : (rounding_round_to_nearest((input * scale), 0) / scale));
}

static Value forward_round_to_decimals(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_rounded(py::at(held, 0), py::at(held, 1)));
}

static Value rule_trunc_d_input(List a) { return reshaping_expand_as(creation_new_zeros_v2(a[0], py::pack({py::pack({})}), py::None, py::None), a[0]); }

static Value rule_frac_d_input(List a) { return a[0]; }

static Value rule_addcmul_d_input(List a) { return a[0]; }

static Value rule_addcmul_d_first(List a) { return (a[0] * (a[1] * a[2])); }

static Value rule_addcmul_d_second(List a) { return (a[0] * (a[1] * a[2])); }

static Value rule_addcdiv_d_input(List a) { return a[0]; }

static Value rule_addcdiv_d_first(List a) { return (a[0] * (a[2] / a[1])); }

static Value rule_addcdiv_d_second(List a) { return ((-a[0]) * (((a[3] * a[1]) / a[2]) / a[2])); }

static Value rule_lerp_d_start(List a) { return (a[0] * (Value(1) - a[1])); }

static Value rule_lerp_d_end(List a) { return (a[0] * a[1]); }

static Value rule_lerp_d_weight(List a) { return (a[0] * (a[2] - a[1])); }

static Value rule_clamp_d_input(List a) { return comparison_where(((a[1] >= a[2]) & (a[1] <= a[3])), a[0], 0); }

static Value rule_clamp_d_low(List a) { return comparison_where(((a[1] < a[2]) & (a[2] < a[3])), a[0], 0); }

static Value rule_clamp_d_high(List a) { return comparison_where(((a[1] > a[3]) | (a[3] < a[2])), a[0], 0); }

static Value rule_clamp_min_d_input(List a) { return comparison_where((a[1] >= a[2]), a[0], 0); }

static Value rule_clamp_min_d_low(List a) { return comparison_where((a[1] < a[2]), a[0], 0); }

static Value rule_clamp_max_d_input(List a) { return comparison_where((a[1] <= a[2]), a[0], 0); }

static Value rule_clamp_max_d_high(List a) { return comparison_where((a[1] > a[2]), a[0], 0); }

static Value rule_nan_to_num_d_input(List a) { return (a[0] * py::call(p_isfinite, {a[1]})); }

static Value forwards_made_finite(Value input, Value nan, Value posinf, Value neginf) {
  Value finite;
  if (!py::get_differentiable(py::get_kind(input))) {
    return py::call(p_clone, {input, py::get_kind(input), formats_strides_for_copy("clone", input, py::None)});
  }
  finite = comparison_masked_fill(comparison_masked_fill(input, (input == kInf), posinf), (input == -kInf), neginf);
  return comparison_masked_fill(finite, py::call(p_isnan, {input}), nan);
}

static Value forward_nan_to_num(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_made_finite(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3)));
}

static Value comparison_share_of_winner(Value grad, Value loses, Value ties) { return py::call(p_where, {loses, 0, py::call(p_where, {ties, (grad / 2), grad})}); }

static Value rule_maximum_d_input(List a) { return comparison_share_of_winner(a[0], (a[1] < a[2]), (a[1] == a[2])); }

static Value rule_maximum_d_other(List a) { return comparison_share_of_winner(a[0], (a[1] > a[2]), (a[1] == a[2])); }

static Value rule_minimum_d_input(List a) { return comparison_share_of_winner(a[0], (a[1] > a[2]), (a[1] == a[2])); }

static Value rule_minimum_d_other(List a) { return comparison_share_of_winner(a[0], (a[1] < a[2]), (a[1] == a[2])); }

static Value nonzero_nonzero(Value input) { return py::call(p_nonzero, {input}); }

static Value creation_empty_v2(Value sizes, Value size, Value dtype, Value memory_format) {
  Value shape, strides, result;
  shape = py::check_sizes("empty", py::spread_ints({"empty", "size", sizes, size}));
  strides = (py::is(memory_format, py::None) ? py::None : formats_format_strides("empty", shape, memory_format));
  result = creation_filled(creation_requested_kind_v2("empty", dtype, py::None, py::None), shape, py::None, strides, py::None);
  return creation_deliver("empty", result);
}

static Value forwards_nonzero(Value input) {
  Value held;
  if (!py::is(py::get_wide(py::get_kind(input)), py::get_kind(input))) {
    return nonzero_nonzero((input != 0));
  }
  return creation_empty_v2(py::pack({py::int_((held = py::get_numel(input), held ? py::bool_(input) : held)), py::get_ndim(input)}), py::None, dtype_int64, py::None);
}

static Value forwards_lambda(Value input) { return slicing_unbind(forwards_nonzero(input), 1); }

static Value forward_nonzero_indices(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda(py::at(held, 0)));
}

static Value rule_to_copy_d_input(List a) { return a[0]; }

static Value rule_where_d_input(List a) { return py::call(p_where, {a[1], a[0], 0}); }

static Value rule_where_d_other(List a) { return py::call(p_where, {a[1], 0, a[0]}); }

static Value rule_masked_fill_d_input(List a) { return py::call(p_masked_fill, {a[1], a[0], 0}); }

static Value rule_masked_fill_d_value(List a) { return py::call(p_where, {a[1], a[0], 0}); }

static Value rule_expand_d_input(List a) { return a[0]; }

static Value sums_with_kept_dims(Value reduced, Value input_shape, Value dims, Value keepdim) {
  if ((keepdim || !dims || (py::at(dims, -1) == (py::len(dims) - 1)))) {
    return reduced;
  }
  return reshaping_reshaped(reduced, reduction_reduced_shape(input_shape, dims, true));
}

static Value rule_sum_d_input(List a) { return py::call(p_expand, {sums_with_kept_dims(a[0], a[1], a[2], a[3]), a[1]}); }

static Value forwards_as_lines(Value input, Value dims) {
  Value kept, sizes;
  kept = [&] { Value result = py::pack({}); for (Value each : py::each(py::range({py::get_ndim(input)}))) { if (!py::contains(dims, each)) py::on_append(result, each); } return result; }();
  sizes = [&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(py::pack({kept, dims}))) { py::on_append(result_1, py::prod([&] { Value result_2 = py::pack({}); for (Value each_2 : py::each(each_1)) { py::on_append(result_2, py::at(py::get_shape(input), each_2)); } return result_2; }())); } return result_1; }();
  return reshaping_reshape(reshaping_permute(input, py::pack({py::chain({kept, dims})}), py::None), py::pack({sizes}), py::None);
}

static Value forwards_reduced(Value name, Value input, Value dims, Value keepdim, Value options, Value empty, Value dtype) {
  Value shape, found;
  shape = reduction_reduced_shape(py::get_shape(input), dims, keepdim);
  if (py::get_numel(input)) {
    found = py::apply(py::own_primitive_named(name), py::chain({py::pack({forwards_as_lines(input, dims), py::pack({1}), false}), options}));
  } else {
    found = creation_filled((py::is(dtype, py::None) ? py::get_dtype(input) : dtype), shape, empty, py::None, py::None);
    found = (py::contains(py::pack({"max", "min"}), name) ? py::pack({found, conversion_convert(found, py::None)}) : found);
  }
  return (py::is_a(found, kTuple) ? [&] { Value result = py::pack({}); for (Value each : py::each(found)) { py::on_append(result, reshaping_view(each, py::pack({shape}), py::None, py::None)); } return result; }() : reshaping_view(found, py::pack({shape}), py::None, py::None));
}

static Value forwards_lambda_v2(Value input, Value dims, Value keepdim, Value options) { return forwards_reduced("sum", input, dims, keepdim, options, 0, py::None); }

static Value forward_sum(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v2(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, py::slice({3, py::None, py::None}))));
}

static Value rule_view_d_input(List a) { return reshaping_reshaped(a[0], a[1]); }

static Value rule_clone_d_input(List a) { return a[0]; }

static Value rule_eq_returns(List a) { return dtype_bool; }

static Value rule_ne_returns(List a) { return dtype_bool; }

static Value rule_lt_returns(List a) { return dtype_bool; }

static Value rule_le_returns(List a) { return dtype_bool; }

static Value rule_gt_returns(List a) { return dtype_bool; }

static Value rule_ge_returns(List a) { return dtype_bool; }

static Value forwards_lambda_v3(Value input, Value dims, Value keepdim, Value options) { return forwards_reduced("all", input, dims, keepdim, options, 1, dtype_bool); }

static Value forward_all(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v3(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, py::slice({3, py::None, py::None}))));
}

static Value conversion_convert_v3(Value self, Value memory_format) {
  if (bool(py::is(memory_format, py::None))) {
    return conversion_cast(self, dtype_float32);
  }
  return conversion_to(self, dtype_float32, memory_format);
}

static Value forwards_isclose(Value input, Value other, Value rtol, Value atol, Value equal_nan) {
  Value same, error;
  same = (equal_nan ? ((input == other) | (py::call(p_isnan, {input}) & py::call(p_isnan, {other}))) : (input == other));
  error = (py::get_differentiable(py::get_kind(input)) ? arithmetic_absolute((input - other)) : arithmetic_absolute((conversion_convert_v3(input, py::None) - conversion_convert_v3(other, py::None))));
  return ((rtol || atol) ? (same | (py::call(p_isfinite, {error}) & (error <= (atol + arithmetic_absolute((rtol * other)))))) : same);
}

static Value forward_isclose(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_isclose(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3), py::at(held, 4)));
}

static Value rule_isclose_returns(List a) { return dtype_bool; }

static Value rule_isnan_returns(List a) { return dtype_bool; }

static Value rule_isinf_returns(List a) { return dtype_bool; }

static Value rule_isfinite_returns(List a) { return dtype_bool; }

static Value rule_isneginf_returns(List a) { return dtype_bool; }

static Value rule_logical_and_returns(List a) { return dtype_bool; }

static Value rule_logical_or_returns(List a) { return dtype_bool; }

static Value rule_logical_xor_returns(List a) { return dtype_bool; }

static Value rule_logical_not_returns(List a) { return dtype_bool; }

static Value forwards_lambda_v4(Value like, Value kind, Value shape, Value strides, Value value) { return conversion_to(creation_filled(dtype_float64, shape, value, strides, py::None), kind, py::None); }

static Value forward_full(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v4(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3), py::at(held, 4)));
}

static Value forwards_lambda_v5(Value kind, Value options) { return conversion_to(py::apply(p_arange, py::chain({py::pack({dtype_float64}), options})), kind, py::None); }

static Value forward_arange(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v5(py::at(held, 0), py::at(held, py::slice({1, py::None, py::None}))));
}

static Value forwards_lambda_v6(Value kind, Value options) { return conversion_to(py::apply(p_linspace, py::chain({py::pack({dtype_float64}), options})), kind, py::None); }

static Value forward_linspace(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v6(py::at(held, 0), py::at(held, py::slice({1, py::None, py::None}))));
}

static Value rule_diagonal_d_input(List a) { return py::call(p_placed, {a[0], a[1], "diagonal", py::pack({a[2], a[3], a[4]})}); }

static Value rule_shift_and_scale_d_mean(List a) { return creation_new_zeros_v2(a[0], py::pack({py::get_shape(a[0])}), py::None, py::None); }

static Value rule_shift_and_scale_d_std(List a) { return creation_new_zeros_v2(a[0], py::pack({py::get_shape(a[0])}), py::None, py::None); }

static Value forwards_shift_and_scale(Value noise, Value mean, Value std) {
  if ((py::is_a(std, kTensor) && !sums_all((std >= 0), py::None, false))) {
    py::raise(py::on_format({"normal: expects all elements of std >= 0.0, but the least is {}.", py::on_item(extrema_min(std, py::None, false, py::None))}));
  }
  return conversion_to((conversion_to((noise * std), py::get_dtype(noise), py::None) + mean), py::get_dtype(noise), py::None);
}

static Value forward_shift_and_scale(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_shift_and_scale(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
}

static Value rule_bernoulli_d_chance(List a) { return creation_new_zeros_v2(a[0], py::pack({py::get_shape(a[0])}), py::None, py::None); }

static Value factories_rand_v2(Value sizes, Value size, Value dtype) {
  Value shape, kind, result;
  shape = py::check_sizes("rand", py::spread_ints({"rand", "size", sizes, size}));
  kind = creation_requested_kind_v2("rand", dtype, py::None, py::None);
  result = fills_new("rand", kind, shape, py::None, 0.0, 1.0);
  return creation_deliver("rand", result);
}

static Value forwards_bernoulli(Value chance, Value generator) {
  if (!sums_all(((chance >= 0) & (chance <= 1)), py::None, false)) {
    py::raise("bernoulli: every element of p must be in [0, 1].");
  }
  return conversion_to((factories_rand_v2(py::pack({py::get_shape(chance)}), py::None, py::get_dtype(chance)) < chance), py::get_dtype(chance), py::None);
}

static Value forward_bernoulli(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_bernoulli(py::at(held, 0), py::at(held, 1)));
}

static Value rule_permute_d_input(List a) { return py::call(p_permute, {a[0], py::tuple(py::sorted_with_key(py::range({py::len(a[1])}), py::get_getitem(a[1])))}); }

static Value creation_empty_like_v2(Value input, Value dtype, Value memory_format) {
  Value kind;
  kind = creation_requested_kind_v2("empty_like", dtype, input, py::None);
  return creation_filled_like("empty_like", input, py::None, kind, memory_format);
}

static Value forwards_multinomial(Value weights, Value count, Value replacement, Value generator) {
  Value lateness;
  lateness = comparison_masked_fill(((-weights) / fills_exponential(creation_empty_like_v2(weights, py::None, py::None), 1.0)), (weights == 0), 1);
  return conversion_clone(py::at(sorting_argsort(lateness, -1, false, false), slicing_along((py::get_ndim(weights) - 1), py::slice({count}))), py::None);
}

static Value forward_multinomial(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_multinomial(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3)));
}

static Value rule_squeeze_d_input(List a) { return reshaping_reshaped(a[0], a[1]); }

static Value rule_unsqueeze_d_input(List a) { return reshaping_reshaped(a[0], a[1]); }

static Value rule_transpose_d_input(List a) { return py::call(p_transpose, {a[0], a[1], a[2]}); }

static Value mul_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), (py::at(held, 0) * py::at(held, 1)));
}

static Value restriding_gather_back(Value grad, Value input_shape, Value shape, Value strides, Value offset, Value input_strides) {
  Value first, length, totals, written, read, sharers;
  first = py::min({offset, 0});
  length = (py::max({(py::contains(input_shape, 0) ? Value(0) : ((Value(1) + py::sum({py::map({py::function(mul_entry, {}), input_shape, input_strides})})) - py::sum({input_strides}))), (offset + (py::contains(shape, 0) ? Value(0) : ((Value(1) + py::sum({py::map({py::function(mul_entry, {}), shape, strides})})) - py::sum({strides}))))}) - first);
  if (!py::own_may_overlap(shape, strides)) {
    totals = creation_new_zeros_v2(grad, py::pack({length}), py::None, py::None);
    writing_copy(restriding_strided_from(totals, shape, strides, (offset - first)), grad, false);
  } else {
    written = reshaping_reshape(restriding_as_strided(ranges_arange(length, py::None, 1, py::None), shape, strides, (offset - first)), py::pack({-1}), py::None);
    totals = subscripts_index_put_v2(creation_new_zeros_v2(grad, py::pack({length}), py::None, py::None), py::pack({written}), reshaping_reshape(grad, py::pack({-1}), py::None), true);
  }
  if (!py::own_may_overlap(input_shape, input_strides)) {
    return restriding_strided_from(totals, input_shape, input_strides, (-first));
  }
  read = reshaping_reshape(restriding_as_strided(ranges_arange(length, py::None, 1, py::None), input_shape, input_strides, (-first)), py::pack({-1}), py::None);
  sharers = subscripts_index_put_v2(creation_new_zeros_v2(read, py::pack({length}), py::None, py::None), py::pack({read}), creation_new_ones_v2(read, py::pack({py::pack({})}), py::None, py::None), true);
  return reshaping_reshape((py::at(totals, read) / py::at(sharers, read)), py::pack({input_shape}), py::None);
}

static Value rule_as_strided_d_input(List a) { return restriding_gather_back(a[0], a[1], a[2], a[3], a[4], a[5]); }

static Value rule_select_d_input(List a) { return py::call(p_placed, {a[0], a[1], "slice", py::pack({a[2]})}); }

static Value rule_slice_d_input(List a) { return py::call(p_placed, {a[0], a[1], "slice", py::pack({a[2]})}); }

static Value slicing_or_zeros(Value grads, Value shapes) {
  Value present, zero, grad, shape, whole;
  present = py::next({[&] { Value result = py::pack({}); for (Value each : py::each(grads)) { if (!py::is(each, py::None)) py::on_append(result, each); } return result; }()});
  zero = (py::any([&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(grads)) { py::on_append(result_1, py::is(each_1, py::None)); } return result_1; }()) ? creation_new_zeros_v2(present, py::pack({py::pack({})}), py::None, py::None) : present);
  return [&] { Value result_2 = py::pack({}); for (Value each_2 : py::each(py::zip({grads, shapes}))) { whole = py::unpacked(each_2, 2); grad = py::at(whole, 0); shape = py::at(whole, 1); py::on_append(result_2, (py::is(grad, py::None) ? reshaping_expand(zero, py::pack({shape}), py::None, false) : grad)); } return result_2; }();
}

static Value rule_unbind_d_input(List a) { return joining_stack(slicing_or_zeros(a[0], (py::pack({(py::at(a[1], py::slice({py::None, a[2], py::None})) + py::at(a[1], py::slice({(a[2] + 1), py::None, py::None})))}) * py::len(a[0]))), a[2]); }

static Value slicing_rejoin(Value grad, Value input_shape, Value dim, Value sizes) { return joining_cat(slicing_or_zeros(grad, [&] { Value result = py::pack({}); for (Value each : py::each(sizes)) { py::on_append(result, py::chain({py::at(input_shape, py::slice({py::None, dim, py::None})), py::pack({each}), py::at(input_shape, py::slice({(dim + 1), py::None, py::None}))})); } return result; }()), dim); }

static Value rule_split_d_input(List a) { return slicing_rejoin(a[0], a[1], a[2], a[3]); }

static Value rule_unfold_d_input(List a) { return py::call(p_overlap_add, {a[0], a[1], a[2], a[3]}); }

static Value rule_alias_d_input(List a) { return a[0]; }

static Value slicing_split_method(Value self, Value split_size, Value dim) { return slicing_split(self, split_size, dim); }

static Value joining_lambda(Value grad, Value needs, Value dim, Value tensors_shape) { return py::chain({py::pack({py::None}), slicing_split_method(grad, [&] { Value result = py::pack({}); for (Value each : py::each(tensors_shape)) { py::on_append(result, py::at(each, dim)); } return result; }(), dim)}); }

static Value rule_cat_backward(List a) { return joining_lambda(a[0], a[1], a[2], a[3]); }

static Value rule_stack_backward(List a) { return py::chain({py::pack({py::None}), py::call(p_unbind, {a[0], py::at(slicing_length("unbind", a[0], a[2]), 0)})}); }

static Value rule_repeat_d_input(List a) { return reshaping_reshaped(sums_sum_to_size(reshaping_reshaped(a[0], a[3]), py::pack({a[2]}), py::None), a[1]); }

static Value forwards_lambda_v7(Value input, Value single, Value repeated, Value shape) { return creation_new_empty_v2(input, py::pack({shape}), py::None, py::None); }

static Value forward_repeat(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v7(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3)));
}

static Value ranges_arange_v2(Value start, Value end, Value step, Value dtype) {
  Value next, start_1, end_1, held, held_1, kind, next_1, next_2, next_3, first, last, stride, whole, count, held_2, next_4, next_5;
  start_1 = start;
  end_1 = end;
  if ((py::is(start, py::None) || py::is(end, py::None))) {
    next = (py::is(end, py::None) ? start : end);
    start_1 = 0;
    end_1 = next;
  }
  if (((held = py::type_name(end_1), held_1 = py::type_name(step), py::is(py::type_name(start_1), held) && py::is(held, held_1) && py::is(held_1, "int")) && (step == 1) && ((Value(0) <= start_1) && (start_1 <= end_1) && (end_1 < int64_t(2147483648))))) {
    kind = creation_requested_kind_v2("arange", dtype, py::None, dtype_int64);
    if (py::is(kind, dtype_int64)) {
      return creation_deliver_range("arange", py::call(p_arange, {kind, (end_1 - start_1), start_1, 1}));
    }
  }
  next_1 = ranges_number("arange", start_1);
  next_2 = ranges_number("arange", end_1);
  next_3 = ranges_number("arange", step);
  first = next_1;
  last = next_2;
  stride = next_3;
  whole = py::is_a(((first + last) + stride), kBool | kInt);
  kind = creation_requested_kind_v2("arange", dtype, py::None, (whole ? Value(dtype_int64) : py::None));
  if (bool(py::is(kind, dtype_bool))) {
    arguments_check_dtype("arange", kind, constant_table_v4());
  }
  ranges_check_steps("arange", first, last, stride);
  count = (whole ? (-py::floordiv((first - last), stride)) : py::ceil(((last - first) / stride)));
  if (!py::get_differentiable(kind)) {
    if (py::is(kind, dtype_int64)) {
      if (!py::int_(stride)) {
        py::raise(py::on_format({"arange: the step {} becomes 0 in {}. Use a floating dtype.", stride, kind}));
      }
      count = (-py::floordiv((py::int_(first) - py::int_(last)), py::int_(stride)));
    }
    next_4 = py::int_(first);
    next_5 = (held_2 = py::int_(stride), held_2 ? held_2 : Value(0.0));
    first = next_4;
    stride = next_5;
  }
  py::check_sizes("arange", py::pack({count}));
  return creation_deliver_range("arange", py::call(p_arange, {kind, count, first, stride}));
}

static Value forwards_repeat_interleave(Value repeats, Value output_size) {
  Value total;
  total = py::on_item(sums_sum(repeats, py::None, false, py::None));
  if ((sums_any((repeats < 0), py::None, false) || !py::contains(py::pack({py::None, total}), output_size))) {
    py::raise(py::on_format({"repeat_interleave: repeats must not be negative, and add up to any output_size: {}.", total}));
  }
  return conversion_to(searching_searchsorted(scans_scan(sums_accumulated("cumsum", repeats, py::None), 0, false), ranges_arange_v2(total, py::None, 1, py::None), false, true, py::None, py::None), py::get_dtype(repeats), py::None);
}

static Value forward_repeat_interleave(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_repeat_interleave(py::at(held, 0), py::at(held, 1)));
}

static Value facts_on_fresh(Value input, Value others, Value others_1, Value others_2, Value others_3) { return (py::grad_enabled() ? py::call(p_scatter_add, {input, others, others_1, others_2, others_3}) : facts_update_in_place_v4(input, others, others_1, others_2, others_3)); }

static Value rule_gather_d_input(List a) { return facts_on_fresh(creation_new_zeros_v2(a[0], py::pack({a[1]}), py::None, py::None), a[2], a[3], a[0], a[4]); }

static Value forwards_check_bounds(Value op, Value index, Value low, Value size) {
  Value wrong;
  wrong = ((index < low) | (index >= size));
  if (sums_test_v2(wrong, py::None, false)) {
    py::raise(py::on_format({"{}: index {} is out of bounds for a dimension of size {}.", op, py::on_item(py::at(py::at(index, wrong), 0)), size}));
  }
  return py::None;
}

static Value forwards_gather(Value input, Value dim, Value index, Value op) {
  forwards_check_bounds(op, index, 0, py::at(py::get_shape(input), dim));
  py::raise(py::on_format({"{}: an index of shape {} does not suit a tensor of shape {}.", op, py::get_shape(index), py::get_shape(input)}));
}

static Value forward_gather(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_gather(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3)));
}

static Value rule_flip_d_input(List a) { return py::call(p_flip, {a[0], a[1]}); }

static Value forwards_lambda_v8(Value input, Value options) { return py::call(p_clone, {input, py::get_kind(input), formats_strides_for_copy("clone", input, py::None)}); }

static Value forward_flip(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v8(py::at(held, 0), py::at(held, py::slice({1, py::None, py::None}))));
}

static Value rule_roll_d_input(List a) { return py::call(p_roll, {a[0], a[1], (-a[2])}); }

static Value forward_roll(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v8(py::at(held, 0), py::at(held, py::slice({1, py::None, py::None}))));
}

static Value rule_triangle_d_input(List a) { return py::call(p_triangle, {a[0], a[1], a[2]}); }

static Value forward_triangle(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v8(py::at(held, 0), py::at(held, py::slice({1, py::None, py::None}))));
}

static Value rule_placed_d_part(List a) { return py::apply(py::own_primitive_named(a[1]), py::chain({py::pack({a[0]}), a[2]})); }

static Value forwards_lambda_v9(Value part, Value shape, Value view, Value options) { return creation_new_zeros_v2(part, py::pack({shape}), py::None, py::None); }

static Value forward_placed(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v9(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3)));
}

static Value padding_negated(Value margins) {
  Value before, after, whole;
  return [&] { Value result = py::pack({}); for (Value each : py::each(margins)) { whole = py::unpacked(each, 2); before = py::at(whole, 0); after = py::at(whole, 1); py::on_append(result, py::pack({(-before), (-after)})); } return result; }();
}

static Value rule_pad_d_input(List a) { return ((a[2] == "constant") ? py::call(p_pad, {a[0], padding_negated(a[1]), a[2], 0}) : py::call(p_pad_backward, {a[0], a[1], a[2]})); }

static Value forwards_padding_sources(Value size, Value before, Value after, Value mode) {
  Value first, last, places;
  first = py::max({(-before), 0});
  last = ((size + py::min({after, 0})) - 1);
  places = ranges_arange_v2((-before), (size + after), 1, py::None);
  if ((mode == "circular")) {
    return (((places - first) % ((last - first) + 1)) + first);
  }
  return ((mode == "replicate") ? clamping_clamp(places, 0, (size - 1)) : ((size - 1) - arithmetic_absolute(((size - 1) - arithmetic_absolute(places)))));
}

static Value forwards_pad(Value input, Value margins, Value mode, Value value) {
  Value result, next, next_1, inside, source, whole, dim, whole_1, before, after, length, next_2, next_3;
  result = ((mode == "constant") ? creation_new_full_v2(input, padding_padded_shape(py::get_shape(input), margins), value, py::None) : input);
  next = result;
  next_1 = input;
  inside = next;
  source = next_1;
  for (Value each : py::each(py::enumerate({margins, (py::get_ndim(input) - py::len(margins))}))) {
    whole = py::unpacked(each, 2);
    dim = py::at(whole, 0);
    whole_1 = py::unpacked(py::at(whole, 1), 2);
    before = py::at(whole_1, 0);
    after = py::at(whole_1, 1);
    if ((mode == "constant")) {
      length = ((py::at(py::get_shape(input), dim) + py::min({before, 0})) + py::min({after, 0}));
      next_2 = slicing_narrow(inside, dim, py::max({before, 0}), length);
      next_3 = slicing_narrow(source, dim, py::max({(-before), 0}), length);
      inside = next_2;
      source = next_3;
    } else {
      result = gathering_index_select(result, dim, forwards_padding_sources(py::at(py::get_shape(input), dim), before, after, mode));
    }
  }
  if ((mode == "constant")) {
    writing_copy(inside, source, false);
  }
  return (margins ? result : py::call(p_clone, {result, py::get_kind(result), formats_strides_for_copy("clone", result, py::None)}));
}

static Value forward_pad(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_pad(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3)));
}

static Value gathering_one_placed(Value grad, Value shape, Value index) {
  if (fused_fusable(py::pack({grad}), false)) {
    return py::call(p_fused_scatter, {grad, shape, index});
  }
  return facts_on_fresh(creation_new_zeros_v2(grad, py::pack({shape}), py::None, py::None), 0, py::at(index, py::None), py::at(grad, py::None), "gather");
}

static Value rule_fused_gather_d_input(List a) { return gathering_one_placed(a[0], a[1], a[2]); }

static Value forwards_lambda_v10(Value input, Value index) { return forwards_gather(input, 0, index, "gather"); }

static Value forward_fused_gather(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v10(py::at(held, 0), py::at(held, 1)));
}

static Value rule_scatter_d_input(List a) { return py::call(p_scatter, {a[0], a[1], a[2], creation_new_zeros_v2(a[0], py::pack({py::pack({})}), py::None, py::None), a[3]}); }

static Value rule_scatter_d_source(List a) { return py::call(p_gather, {a[0], a[1], a[2], a[3]}); }

static Value forwards_lambda_v11(Value input, Value dim, Value index, Value rest) { return forwards_gather(input, dim, index, "scatter"); }

static Value forward_scatter(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v11(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, py::slice({3, py::None, py::None}))));
}

static Value rule_scatter_add_d_input(List a) { return a[0]; }

static Value rule_scatter_add_d_source(List a) { return py::call(p_gather, {a[0], a[1], a[2], a[3]}); }

static Value constant_table_v39() {
  static const Value table = py::lasting(py::pack({dtype_int64, dtype_int32, dtype_float32, dtype_float64}));
  return table;
}

static Value forwards_scatter_add(Value input, Value dim, Value index, Value source, Value rest) {
  if (py::contains(constant_table_v39(), py::get_dtype(input))) {
    return forwards_gather(input, dim, index, "scatter_add");
  }
  return conversion_to(py::apply(p_scatter_add, py::chain({py::pack({(py::get_differentiable(py::get_kind(input)) ? conversion_convert_v3(input, py::None) : conversion_convert(input, py::None)), dim, index, (py::get_differentiable(py::get_kind(source)) ? conversion_convert_v3(source, py::None) : conversion_convert(source, py::None))}), rest})), py::get_dtype(input), py::None);
}

static Value forward_scatter_add(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_scatter_add(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3), py::at(held, py::slice({4, py::None, py::None}))));
}

static Value rule_scatter_prod_d_input(List a) { return py::call(p_scatter_prod, {a[0], a[1], a[2], a[3], a[4]}); }

static Value scattering_total_of_others(Value values, Value dim, Value index, Value op, Value input) { return (py::call(p_gather, {py::call(p_scatter_add, {creation_new_zeros_v2(values, py::pack({py::get_shape(input)}), py::None, py::None), dim, index, values, op}), dim, index, op}) - values); }

static Value scattering_total_of_others_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a.subspan(4))}), scattering_total_of_others(py::at(held, 0), a[0], a[1], a[2], a[3]));
}

static Value scattering_by_other_factors(Value grad, Value input, Value dim, Value index, Value source, Value op) {
  Value total_of_others, is_zero, nonzero, other_zeros, product, zeros;
  total_of_others = py::function(scattering_total_of_others_entry, {dim, index, op, input});
  is_zero = (source == 0);
  nonzero = comparison_where(is_zero, 1, source);
  other_zeros = py::call(total_of_others, {conversion_cast(is_zero, dtype_int64)});
  product = (py::call(p_gather, {py::call(p_scatter_prod, {input, dim, index, nonzero, op}), dim, index, op}) / nonzero);
  zeros = comparison_where((other_zeros == 0), 1, comparison_where((other_zeros == 1), py::call(total_of_others, {comparison_where(is_zero, source, 0)}), 0));
  return (py::call(p_gather, {grad, dim, index, op}) * (product * zeros));
}

static Value rule_scatter_prod_d_source(List a) { return scattering_by_other_factors(a[0], a[1], a[2], a[3], a[4], a[5]); }

static Value rule_index_put_d_input(List a) { return (a[1] ? a[0] : py::apply(p_index_put, py::chain({py::pack({a[0], creation_new_zeros_v2(a[0], py::pack({py::pack({})}), py::None, py::None), false, a[2]}), a[3]}))); }

static Value rule_index_put_d_values(List a) { return py::apply(p_index, py::chain({py::pack({a[0], a[1]}), a[2]})); }

static Value forwards_index(Value input, Value dim, Value indices) {
  Value whole, size, index, shape;
  for (Value each : py::each(py::zip({py::at(py::get_shape(input), py::slice({dim, py::None, py::None})), indices}))) {
    whole = py::unpacked(each, 2);
    size = py::at(whole, 0);
    index = py::at(whole, 1);
    forwards_check_bounds("index", index, (-size), size);
  }
  shape = subscripts_picked_shape(py::get_shape(input), dim, indices);
  if (py::prod(shape)) {
    py::raise(py::on_format({"index: cannot pick from a tensor of shape {}.", py::get_shape(input)}));
  }
  return creation_new_empty_v2(input, py::pack({shape}), py::None, py::None);
}

static Value forwards_index_put(Value input, Value values, Value accumulate, Value dim, Value indices) {
  if ((accumulate && !py::contains(constant_table_v39(), py::get_dtype(input)))) {
    return conversion_to(py::apply(p_index_put, py::chain({py::pack({(py::get_differentiable(py::get_kind(input)) ? conversion_convert_v3(input, py::None) : conversion_convert(input, py::None)), (py::get_differentiable(py::get_kind(values)) ? conversion_convert_v3(values, py::None) : conversion_convert(values, py::None)), true, dim}), indices})), py::get_dtype(input), py::None);
  }
  forwards_index(input, dim, py::chain({indices}));
  return py::call(p_clone, {input, py::get_kind(input), formats_strides_for_copy("clone", input, py::None)});
}

static Value forward_index_put(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_index_put(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3), py::at(held, py::slice({4, py::None, py::None}))));
}

static Value forward_nonzero(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_nonzero(py::at(held, 0)));
}

static Value extrema_share_among_ties(Value grad, Value input, Value dims, Value keepdim, Value result) {
  Value shape, chosen, winners, count;
  shape = py::get_shape(input);
  chosen = sums_with_kept_dims(result, shape, dims, keepdim);
  winners = ((input == chosen) | ((input != input) & (chosen != chosen)));
  count = py::call(p_sum, {conversion_to(winners, py::get_dtype(py::get_wide(py::get_kind(grad))), py::None), dims, true});
  return comparison_where(winners, (sums_with_kept_dims(grad, shape, dims, keepdim) / count), 0);
}

static Value rule_amax_d_input(List a) { return extrema_share_among_ties(a[0], a[1], a[2], a[3], a[4]); }

static Value forwards_lambda_v12(Value input, Value dims, Value keepdim, Value options) { return forwards_reduced("amax", input, dims, keepdim, options, 0, py::None); }

static Value forward_amax(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v12(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, py::slice({3, py::None, py::None}))));
}

static Value extrema_send_to_winner(Value grad, Value input_shape, Value dims, Value keepdim, Value extras) {
  Value next, next_1, whole, dim, whole_1, indices, next_2, next_3, grad_1;
  grad_1 = grad;
  next = dims;
  next_1 = extras;
  whole = py::unpacked(next, 1);
  dim = py::at(whole, 0);
  whole_1 = py::unpacked(next_1, 1);
  indices = py::at(whole_1, 0);
  if (!keepdim) {
    next_2 = reshaping_unsqueeze(grad, dim);
    next_3 = reshaping_unsqueeze(indices, dim);
    grad_1 = next_2;
    indices = next_3;
  }
  return scattering_scatter(creation_new_zeros_v2(grad_1, py::pack({input_shape}), py::None, py::None), dim, indices, grad_1, py::None);
}

static Value rule_max_d_input(List a) { return extrema_send_to_winner(a[0], a[1], a[2], a[3], a[4]); }

static Value forwards_lambda_v13(Value input, Value dims, Value keepdim, Value options) { return forwards_reduced("max", input, dims, keepdim, options, 0, py::None); }

static Value forward_max(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v13(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, py::slice({3, py::None, py::None}))));
}

static Value forwards_one_hot(Value labels, Value count) {
  forwards_check_bounds("one_hot", labels, 0, count);
  return conversion_convert((py::at(labels, py::pack({py::Ellipsis, py::None})) == ranges_arange_v2(count, py::None, 1, py::None)), py::None);
}

static Value forward_one_hot(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_one_hot(py::at(held, 0), py::at(held, 1)));
}

static Value sums_spread_back(Value grad, Value input_shape, Value dims, Value keepdim) { return py::call(p_expand, {sums_with_kept_dims(grad, input_shape, dims, keepdim), input_shape}); }

static Value rule_mean_d_input(List a) { return sums_spread_back((a[0] / sums_count_along(a[1], a[2])), a[1], a[2], a[3]); }

static Value scans_delayed(Value input, Value dim, Value first) {
  Value start;
  start = py::at(input, ((py::pack({py::slice({py::None, py::None, py::None})}) * dim) + py::pack({py::slice({py::None, 1, py::None}), py::Ellipsis})));
  return joining_cat(py::pack({creation_new_full_v2(start, py::get_shape(start), first, py::None), py::at(input, ((py::pack({py::slice({py::None, py::None, py::None})}) * dim) + py::pack({py::slice({py::None, -1, py::None}), py::Ellipsis})))}), dim);
}

static Value scans_prod_rule(Value grad, Value input, Value dims, Value keepdim) {
  Value ends, moved, lines, last, whole, before, after, others;
  if (!dims) {
    return grad;
  }
  ends = py::tuple(py::range({(-py::len(dims)), 0}));
  moved = reshaping_movedim(input, dims, ends);
  lines = reshaping_flatten(moved, py::at(ends, 0), -1);
  last = (py::get_ndim(lines) - 1);
  whole = py::unpacked([&] { Value result = py::pack({}); for (Value each : py::each(py::pack({lines, repeating_flip(lines, py::pack({last}), py::None)}))) { py::on_append(result, scans_delayed(py::call(p_cumprod, {each, last}), last, 1)); } return result; }(), 2);
  before = py::at(whole, 0);
  after = py::at(whole, 1);
  others = reshaping_movedim(reshaping_reshape((before * repeating_flip(after, py::pack({last}), py::None)), py::pack({py::get_shape(moved)}), py::None), ends, dims);
  return (sums_with_kept_dims(grad, py::get_shape(input), dims, keepdim) * others);
}

static Value rule_prod_d_input(List a) { return scans_prod_rule(a[0], a[1], a[2], a[3]); }

static Value scans_cumprod(Value input, Value dim, Value dtype) { return scans_scan_v2(sums_accumulated("cumprod", input, dtype), dim); }

static Value forwards_prod(Value input, Value dims, Value keepdim) {
  if ((py::get_differentiable(py::get_kind(input)) || !py::get_numel(input))) {
    return forwards_reduced("prod", input, dims, keepdim, py::pack({}), 1, py::None);
  }
  return reshaping_view(conversion_clone(conversion_to(py::at(scans_cumprod(forwards_as_lines(input, dims), 1, py::None), py::pack({py::slice({py::None, py::None, py::None}), -1})), py::get_dtype(input), py::None), py::None), py::pack({reduction_reduced_shape(py::get_shape(input), dims, keepdim)}), py::None, py::None);
}

static Value forward_prod(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_prod(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
}

static Value moments_scaled_deviations(Value scale, Value input, Value dims, Value keepdim, Value freedom) {
  Value scale_1, deviations;
  scale_1 = scale;
  scale_1 = sums_with_kept_dims(scale, py::get_shape(input), dims, keepdim);
  deviations = (input - py::call(p_mean, {input, dims, true}));
  return (freedom ? (deviations * (scale_1 / freedom)) : (arithmetic_absolute(deviations) * (scale_1 * kInf)));
}

static Value rule_var_d_input(List a) { return moments_scaled_deviations(a[0], a[1], a[2], a[3], (a[4] / 2)); }

static Value forwards_lambda_v14(Value input, Value dims, Value keepdim, Value options) { return forwards_reduced("var", input, dims, keepdim, options, kNan, py::None); }

static Value forward_var(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v14(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, py::slice({3, py::None, py::None}))));
}

static Value rule_std_d_input(List a) { return moments_scaled_deviations((a[0] / comparison_masked_fill(a[5], (a[5] == 0), kInf)), a[1], a[2], a[3], a[4]); }

static Value forwards_lambda_v15(Value input, Value dims, Value keepdim, Value options) { return forwards_reduced("std", input, dims, keepdim, options, kNan, py::None); }

static Value forward_std(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v15(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, py::slice({3, py::None, py::None}))));
}

static Value rule_amin_d_input(List a) { return extrema_share_among_ties(a[0], a[1], a[2], a[3], a[4]); }

static Value forwards_lambda_v16(Value input, Value dims, Value keepdim, Value options) { return forwards_reduced("amin", input, dims, keepdim, options, 0, py::None); }

static Value forward_amin(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v16(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, py::slice({3, py::None, py::None}))));
}

static Value vector_norms_over_nonzero(Value numerator, Value denominator) { return (numerator / comparison_masked_fill(denominator, (denominator == 0), kInf)); }

static Value vector_norms_norm_rule(Value grad, Value input, Value dims, Value keepdim, Value order, Value result) {
  Value shape, grad_1, norm, flat, share;
  grad_1 = grad;
  shape = py::get_shape(input);
  if ((order == 2)) {
    return (input * sums_with_kept_dims((grad / comparison_masked_fill(result, (result == 0), kInf)), shape, dims, keepdim));
  }
  if ((order == 0)) {
    return creation_new_zeros_v2(grad, py::pack({shape}), py::None, py::None);
  }
  grad_1 = sums_with_kept_dims(grad, shape, dims, keepdim);
  if ((order == 1)) {
    return (py::call(p_sgn, {input, py::None}) * grad_1);
  }
  norm = sums_with_kept_dims(result, shape, dims, keepdim);
  flat = ((input == 0) | (norm == 0));
  share = comparison_masked_fill(vector_norms_over_nonzero(arithmetic_absolute(input), norm), flat, 1);
  return ((comparison_masked_fill(py::call(p_sgn, {input, py::None}), flat, 0) * py::pow(share, (order - 1))) * grad_1);
}

static Value rule_linalg_vector_norm_d_input(List a) { return vector_norms_norm_rule(a[0], a[1], a[2], a[3], a[4], a[5]); }

static Value conversion_convert_v4(Value self, Value memory_format) {
  if (bool(py::is(memory_format, py::None))) {
    return conversion_cast(self, dtype_float64);
  }
  return conversion_to(self, dtype_float64, memory_format);
}

static Value forwards_norm(Value input, Value dims, Value keepdim, Value order) {
  Value lines, found;
  if ((py::contains(py::pack({1, 2}), order) || !py::get_numel(input))) {
    return forwards_reduced("linalg_vector_norm", input, dims, keepdim, py::pack({order}), 0, py::None);
  }
  lines = conversion_convert_v4(arithmetic_absolute(forwards_as_lines(input, dims)), py::None);
  if (py::isinf(order)) {
    found = ((order > 0) ? py::call(p_amax, {lines, extrema_nonempty_dims("amax", lines, 1), false}) : py::call(p_amin, {lines, extrema_nonempty_dims("amin", lines, 1), false}));
  } else {
    found = (order ? arithmetic_power(sums_sum(arithmetic_power(lines, order), 1, false, py::None), (Value(1) / order)) : sums_sum((lines != 0), 1, false, py::None));
  }
  return reshaping_view(conversion_to(found, py::get_dtype(input), py::None), py::pack({reduction_reduced_shape(py::get_shape(input), dims, keepdim)}), py::None, py::None);
}

static Value forward_linalg_vector_norm(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_norm(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3)));
}

static Value log_sums_logsumexp_rule(Value grad, Value input, Value dims, Value keepdim, Value result) {
  Value shape, shares;
  shape = py::get_shape(input);
  shares = exponential_exp((input - sums_with_kept_dims(comparison_masked_fill(result, (result == -kInf), py::get_min(py::get_dtype(result))), shape, dims, keepdim)));
  return (shares * sums_with_kept_dims(grad, shape, dims, keepdim));
}

static Value rule_logsumexp_d_input(List a) { return log_sums_logsumexp_rule(a[0], a[1], a[2], a[3], a[4]); }

static Value forwards_lambda_v17(Value input, Value dims, Value keepdim, Value options) { return forwards_reduced("logsumexp", input, dims, keepdim, options, -kInf, py::None); }

static Value forward_logsumexp(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v17(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, py::slice({3, py::None, py::None}))));
}

static Value rule_min_d_input(List a) { return extrema_send_to_winner(a[0], a[1], a[2], a[3], a[4]); }

static Value forwards_lambda_v18(Value input, Value dims, Value keepdim, Value options) { return forwards_reduced("min", input, dims, keepdim, options, 0, py::None); }

static Value forward_min(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v18(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, py::slice({3, py::None, py::None}))));
}

static Value forwards_lambda_v19(Value input, Value dims, Value keepdim, Value options) { return forwards_reduced("argmax", input, dims, keepdim, options, 0, dtype_int64); }

static Value forward_argmax(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v19(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, py::slice({3, py::None, py::None}))));
}

static Value forwards_lambda_v20(Value input, Value dims, Value keepdim, Value options) { return forwards_reduced("argmin", input, dims, keepdim, options, 0, dtype_int64); }

static Value forward_argmin(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v20(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, py::slice({3, py::None, py::None}))));
}

static Value forwards_lambda_v21(Value input, Value dims, Value keepdim, Value options) { return forwards_reduced("any", input, dims, keepdim, options, 0, dtype_bool); }

static Value forward_any(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v21(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, py::slice({3, py::None, py::None}))));
}

static Value forwards_lambda_v22(Value input, Value dims, Value keepdim, Value options) { return forwards_reduced("count_nonzero", input, dims, keepdim, options, 0, dtype_int64); }

static Value forward_count_nonzero(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v22(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, py::slice({3, py::None, py::None}))));
}

static Value rule_cumsum_d_input(List a) { return py::call(p_cumsum, {a[0], a[1], !a[2]}); }

static Value rule_cumprod_d_input(List a) { return (scans_delayed(a[3], a[2], 1) * py::call(p_linear_recurrence, {a[1], a[0], a[2], true})); }

static Value rule_median_d_input(List a) { return extrema_share_among_ties(a[0], a[1], a[2], a[3], a[4]); }

static Value rule_mm_d_rows(List a) { return py::call(p_linear, {a[0], a[1], py::None}); }

static Value rule_mm_d_matrix(List a) { return py::call(p_outer_sum, {a[1], a[0]}); }

static Value forwards_integer_product(Value left, Value right) { return conversion_to(sums_sum((reshaping_unsqueeze(left, -1) * reshaping_unsqueeze(right, -3)), -2, false, py::None), py::get_dtype(left), py::None); }

static Value forwards_lambda_v23(Value rows, Value matrix) { return reshaping_squeeze(forwards_integer_product(reshaping_unsqueeze(rows, -2), matrix), -2); }

static Value forward_mm(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v23(py::at(held, 0), py::at(held, 1)));
}

static Value rule_mv_d_rows(List a) { return ((py::get_ndim(a[0]) ? reshaping_unsqueeze(a[0], 1) : a[0]) * a[1]); }

static Value matmul_by_vector(Value grad, Value rows) {
  if ((py::get_ndim(rows) == 2)) {
    return py::call(p_mm, {grad, rows});
  }
  return (grad * rows);
}

static Value rule_mv_d_vector(List a) { return matmul_by_vector(a[0], a[1]); }

static Value rule_linear_d_input(List a) { return py::call(p_mm, {a[0], a[1]}); }

static Value rule_linear_d_weight(List a) { return py::call(p_outer_sum, {a[0], a[1]}); }

static Value rule_linear_d_bias(List a) { return a[0]; }

static Value forwards_lambda_v24(Value input, Value weight, Value bias) { return (py::matmul(input, reshaping_t(weight)) + (py::is(bias, py::None) ? Value(0) : bias)); }

static Value forward_linear(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v24(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
}

static Value matmul_product_summed_to(Value shape, Value left, Value right) {
  Value whole, own, rows, columns, depth, held, batch, dim, size, whole_1, dims, whole_2, left_1, right_1, count;
  left_1 = left;
  right_1 = right;
  whole = py::unpacked(shape, py::None);
  own = py::at(whole, py::slice({0, -2, py::None}));
  rows = py::at(whole, -2);
  columns = py::at(whole, -1);
  depth = py::at(py::get_shape(left), -1);
  if (((held = py::at(py::get_shape(right), py::slice({py::None, -2, py::None})), (py::at(py::get_shape(left), py::slice({py::None, -2, py::None})) == held) && (held == py::at(shape, py::slice({py::None, -2, py::None})))) || ((rows * columns) <= (depth * (rows + columns))))) {
    return py::call(p_bmm, {left, right});
  }
  batch = py::broadcast_shape({"matmul", py::at(py::get_shape(left), py::slice({py::None, -2, py::None})), py::at(py::get_shape(right), py::slice({py::None, -2, py::None}))});
  dims = [&] { Value result = py::pack({}); for (Value each : py::each(py::enumerate({py::chain({(py::pack({1}) * (py::len(batch) - py::len(own))), own})}))) { whole_1 = py::unpacked(each, 2); dim = py::at(whole_1, 0); size = py::at(whole_1, 1); if ((size != py::at(batch, dim))) py::on_append(result, dim); } return result; }();
  if (!dims) {
    return py::call(p_bmm, {left, right});
  }
  whole_2 = py::unpacked([&] { Value result_1 = py::pack({}); for (Value each_1 : py::each(py::pack({left, right}))) { py::on_append(result_1, reshaping_reshaped(each_1, py::chain({(py::pack({1}) * ((py::len(batch) + 2) - py::get_ndim(each_1))), py::get_shape(each_1)}))); } return result_1; }(), 2);
  left_1 = py::at(whole_2, 0);
  right_1 = py::at(whole_2, 1);
  count = py::len(dims);
  left_1 = reshaping_flatten(reshaping_movedim(left_1, dims, py::tuple(py::range({(Value(-1) - count), -1}))), (Value(-1) - count), -1);
  right_1 = reshaping_flatten(reshaping_movedim(right_1, dims, py::tuple(py::range({(Value(-2) - count), -2}))), (Value(-2) - count), -2);
  return reshaping_reshaped(py::call(p_bmm, {left_1, right_1}), shape);
}

static Value rule_bmm_d_input(List a) { return matmul_product_summed_to(a[1], a[0], reshaping_mT(a[2])); }

static Value rule_bmm_d_other(List a) { return matmul_product_summed_to(a[2], reshaping_mT(a[1]), a[0]); }

static Value forward_bmm(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_integer_product(py::at(held, 0), py::at(held, 1)));
}

static Value rule_floored_d_input(List a) { return a[0]; }

static Value forwards_lambda_v25(Value input, Value least) { return clamping_clamp(input, least, py::None); }

static Value forward_floored(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v25(py::at(held, 0), py::at(held, 1)));
}

static Value rule_relu_d_input(List a) { return py::call(p_relu_backward, {a[0], a[1]}); }

static Value expressions_where(Value condition, Value yes, Value no) { return (py::is_a(yes, kTensor) ? comparison_where(condition, yes, no) : comparison_masked_fill(no, condition, yes)); }

static Value activations_lambda(Value grad, Value input, Value low, Value high) { return expressions_where(((input <= low) | (input >= high)), 0, grad); }

static Value expressions_call(Value grad, Value saved, Value saved_1, Value saved_2) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_hardtanh_backward, {grad, saved, saved_1, saved_2});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved, saved_1, saved_2}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), activations_lambda(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_hardtanh_d_input(List a) { return expressions_call(a[0], a[1], a[2], a[3]); }

static Value forwards_lambda_v26(Value input, Value low, Value high) { return conversion_to(clamping_clamp(input, low, high), py::get_dtype(input), py::None); }

static Value forward_hardtanh(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v26(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
}

static Value activations_leaky_gradient(Value grad, Value input, Value slope) { return expressions_where((input > 0), grad, (grad * slope)); }

static Value expressions_call_v2(Value grad, Value saved, Value saved_1) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_leaky_relu_backward, {grad, saved, saved_1});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved, saved_1}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), activations_leaky_gradient(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_leaky_relu_d_input(List a) { return expressions_call_v2(a[0], a[1], a[2]); }

static Value expressions_call_v3(Value grad, Value saved, Value saved_1) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_prelu_backward, {grad, saved, saved_1});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved, saved_1}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), activations_leaky_gradient(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_prelu_d_input(List a) { return expressions_call_v3(a[0], a[1], a[2]); }

static Value rule_prelu_d_slope(List a) { return (a[0] * clamping_clamp(a[1], py::None, 0)); }

static Value expressions_lambda(Value x) { return py::call(p_exp, {x, py::None}); }

static Value activations_lambda_v2(Value grad, Value input, Value alpha, Value rate) { return expressions_where((input > 0), grad, (((grad * alpha) * rate) * expressions_lambda((clamping_clamp(input, py::None, 0) * rate)))); }

static Value expressions_call_v4(Value grad, Value saved, Value saved_1, Value saved_2) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_elu_backward, {grad, saved, saved_1, saved_2});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved, saved_1, saved_2}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), activations_lambda_v2(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_elu_d_input(List a) { return expressions_call_v4(a[0], a[1], a[2], a[3]); }

static Value activations_lambda_v3(Value grad, Value input) { return (grad * expressions_where((input > 0), 1.0507009873554805, (expressions_lambda(clamping_clamp(input, py::None, 0)) * 1.7580993408473766))); }

static Value expressions_call_v5(Value grad, Value saved) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_selu_backward, {grad, saved});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), activations_lambda_v3(py::at(held, 0), py::at(held, 1)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_selu_d_input(List a) { return expressions_call_v5(a[0], a[1]); }

static Value expressions_lambda_v2(Value x) { return py::call(p_erfc, {x, py::None}); }

static Value vocabulary_fma(Value a, Value b, Value c) { return ((a * b) + c); }

static Value activations_lambda_v4(Value grad, Value input) { return (grad * vocabulary_fma(input, (expressions_lambda(((input * input) * -0.5)) / 2.5066282746310002), (expressions_lambda_v2((input * -0.7071067811865476)) / 2))); }

static Value expressions_call_v6(Value grad, Value saved) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_gelu_backward, {grad, saved});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), activations_lambda_v4(py::at(held, 0), py::at(held, 1)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_gelu_d_input(List a) { return expressions_call_v6(a[0], a[1]); }

static Value expressions_sigmoid(Value x) { return py::call(p_sigmoid, {x, py::None}); }

static Value activations_gelu_tanh_gradient(Value grad, Value input) {
  Value square, gate;
  square = (input * input);
  gate = expressions_sigmoid((input * ((square * 0.07135481627260025) + 1.5957691216057308)));
  return (grad * vocabulary_fma(((input * gate) * (Value(1) - gate)), ((square * 0.21406444881780073) + 1.5957691216057308), gate));
}

static Value expressions_call_v7(Value grad, Value saved) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_gelu_tanh_backward, {grad, saved});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), activations_gelu_tanh_gradient(py::at(held, 0), py::at(held, 1)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_gelu_tanh_d_input(List a) { return expressions_call_v7(a[0], a[1]); }

static Value activations_silu_gradient(Value grad, Value input) {
  Value gate;
  gate = py::call(p_sigmoid, {input, py::None});
  return (grad * (gate * vocabulary_fma(input, (Value(1) - gate), 1)));
}

static Value expressions_call_v8(Value grad, Value saved) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_silu_backward, {grad, saved});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), activations_silu_gradient(py::at(held, 0), py::at(held, 1)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_silu_d_input(List a) { return expressions_call_v8(a[0], a[1]); }

static Value activations_mish_gate(Value input) {
  Value power, growth, share;
  power = expressions_lambda(clamping_clamp(input, py::None, 20));
  growth = (power * (power + 2));
  share = (Value(1) / (growth + 2));
  return py::pack({(growth * share), expressions_where((input > 20), 0, ((((Value(4) * power) * (power + 1)) * share) * share))});
}

static Value activations_mish_gradient(Value grad, Value input) {
  Value whole, gate, slope;
  whole = py::unpacked(activations_mish_gate(input), 2);
  gate = py::at(whole, 0);
  slope = py::at(whole, 1);
  return (grad * ((input * slope) + gate));
}

static Value expressions_call_v9(Value grad, Value saved) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_mish_backward, {grad, saved});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), activations_mish_gradient(py::at(held, 0), py::at(held, 1)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_mish_d_input(List a) { return expressions_call_v9(a[0], a[1]); }

static Value activations_lambda_v5(Value grad, Value input, Value beta, Value limit) { return expressions_where(((input * beta) > limit), grad, (grad * expressions_sigmoid((input * beta)))); }

static Value expressions_call_v10(Value grad, Value saved, Value saved_1, Value saved_2) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_softplus_backward, {grad, saved, saved_1, saved_2});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved, saved_1, saved_2}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), activations_lambda_v5(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_softplus_d_input(List a) { return expressions_call_v10(a[0], a[1], a[2], a[3]); }

static Value activations_lambda_v6(Value grad, Value input) { return expressions_where((py::abs(input) < 3), (grad / 6), 0); }

static Value expressions_call_v11(Value grad, Value saved) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_hardsigmoid_backward, {grad, saved});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), activations_lambda_v6(py::at(held, 0), py::at(held, 1)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_hardsigmoid_d_input(List a) { return expressions_call_v11(a[0], a[1]); }

static Value activations_lambda_v7(Value grad, Value input) { return expressions_where((input <= -3), 0, expressions_where((input < 3), (grad * ((input / 3) + 0.5)), grad)); }

static Value expressions_call_v12(Value grad, Value saved) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_hardswish_backward, {grad, saved});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), activations_lambda_v7(py::at(held, 0), py::at(held, 1)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_hardswish_d_input(List a) { return expressions_call_v12(a[0], a[1]); }

static Value activations_lambda_v8(Value grad, Value input, Value limit, Value value) { return expressions_where((input <= limit), 0, grad); }

static Value expressions_call_v13(Value grad, Value saved, Value saved_1, Value saved_2) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_threshold_backward, {grad, saved, saved_1, saved_2});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved, saved_1, saved_2}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), activations_lambda_v8(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_threshold_d_input(List a) { return expressions_call_v13(a[0], a[1], a[2], a[3]); }

static Value forwards_lambda_v27(Value input, Value threshold, Value value) { return comparison_masked_fill(input, (input <= threshold), value); }

static Value forward_threshold(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v27(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
}

static Value activations_shrink_gradient(Value grad, Value input, Value radius) { return expressions_where((py::abs(input) <= radius), 0, grad); }

static Value expressions_call_v14(Value grad, Value saved, Value saved_1) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_hardshrink_backward, {grad, saved, saved_1});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved, saved_1}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), activations_shrink_gradient(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_hardshrink_d_input(List a) { return expressions_call_v14(a[0], a[1], a[2]); }

static Value expressions_call_v15(Value grad, Value saved, Value saved_1) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_softshrink_backward, {grad, saved, saved_1});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved, saved_1}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), activations_shrink_gradient(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_softshrink_d_input(List a) { return expressions_call_v15(a[0], a[1], a[2]); }

static Value activations_lambda_v9(Value grad, Value input) { return (grad * expressions_sigmoid((-input))); }

static Value expressions_call_v16(Value grad, Value saved) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_log_sigmoid_backward, {grad, saved});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), activations_lambda_v9(py::at(held, 0), py::at(held, 1)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_log_sigmoid_d_input(List a) { return expressions_call_v16(a[0], a[1]); }

static Value glu_twin_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), activations_glu_twin(py::at(held, 0), py::at(held, 1)));
}

static Value activations_glu_backward(Value grad, Value needs, Value input, Value dim) {
  Value held;
  if ((held = !py::grad_enabled(), held ? fused_fusable(py::pack({grad}), false) : held)) {
    return py::pack({py::call(p_glu_backward, {grad, input, dim})});
  }
  return py::own_pull_back({py::function(glu_twin_entry, {}), grad, needs, input, dim});
}

static Value rule_glu_backward(List a) { return activations_glu_backward(a[0], a[1], a[2], a[3]); }

static Value forwards_lambda_v28(Value input, Value dim) { return py::apply(p_gated, py::chain({slicing_chunk(input, 2, dim)})); }

static Value forward_glu(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_lambda_v28(py::at(held, 0), py::at(held, 1)));
}

static Value rule_gated_d_value(List a) { return py::call(p_gated, {a[0], a[1]}); }

static Value activations_lambda_v10(Value grad, Value value, Value gate) {
  Value share, held;
  return ((grad * value) * (held = (share = py::call(p_sigmoid, {gate, py::None}), share), (held * (Value(1) - share))));
}

static Value expressions_call_v17(Value grad, Value saved, Value saved_1) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_gate_backward, {grad, saved, saved_1});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved, saved_1}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), activations_lambda_v10(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_gated_d_gate(List a) { return expressions_call_v17(a[0], a[1], a[2]); }

static Value rule_tanh_d_input(List a) { return py::call(p_tanh_backward, {a[0], a[1]}); }

static Value rule_sigmoid_d_input(List a) { return py::call(p_sigmoid_backward, {a[0], a[1]}); }

static Value fused_serves_backward(Value grad) {
  Value held, held_1;
  return (held_1 = !py::grad_enabled(), held_1 ? (held = fused_fusable(py::pack({grad}), false), held ? held : Value(false)) : held_1);
}

static Value softmax_softmax_gradient(Value grad, Value result, Value dim) {
  Value wide, share;
  if (fused_serves_backward(grad)) {
    return py::call(p_softmax_backward, {grad, result, dim, false});
  }
  wide = fused_widened(grad);
  share = fused_widened(result);
  return (share * (wide - sums_sum((wide * share), dim, true, py::None)));
}

static Value rule_fused_softmax_d_input(List a) { return softmax_softmax_gradient(a[0], a[1], a[2]); }

static Value rule_softmax_d_input(List a) { return softmax_softmax_gradient(a[0], a[1], a[2]); }

static Value softmax_log_softmax_gradient(Value grad, Value result, Value dim) {
  if (fused_serves_backward(grad)) {
    return py::call(p_softmax_backward, {grad, result, dim, true});
  }
  return (grad - (exponential_exp(fused_widened(result)) * sums_sum(fused_widened(grad), dim, true, py::None)));
}

static Value rule_fused_log_softmax_d_input(List a) { return softmax_log_softmax_gradient(a[0], a[1], a[2]); }

static Value rule_log_softmax_d_input(List a) { return softmax_log_softmax_gradient(a[0], a[1], a[2]); }

static Value rule_convolution_d_input(List a) { return py::call(p_transposed_convolution, {a[0], a[1], py::None, py::at(a[2], py::slice({2, py::None, py::None})), a[3], a[4]}); }

static Value rule_convolution_d_weight(List a) { return py::call(p_convolution_weight_gradient, {a[0], a[1], py::at(a[2], py::slice({2, py::None, py::None})), a[3], a[4]}); }

static Value rule_convolution_d_bias(List a) { return sums_sum(a[0], py::chain({py::pack({0}), py::range({2, py::get_ndim(a[0])})}), false, py::None); }

static Value creation_zeros_v2(Value sizes, Value size, Value dtype) {
  Value shape, result;
  shape = py::check_sizes("zeros", py::spread_ints({"zeros", "size", sizes, size}));
  result = creation_filled(creation_requested_kind_v2("zeros", dtype, py::None, py::None), shape, 0, py::None, py::None);
  return creation_deliver("zeros", result);
}

static Value creation_ones_v2(Value sizes, Value size, Value dtype) {
  Value result;
  result = creation_filled(creation_requested_kind_v2("ones", dtype, py::None, py::None), py::check_sizes("ones", py::spread_ints({"ones", "size", sizes, size})), 1, py::None, py::None);
  return creation_deliver("ones", result);
}

static Value constant_table_v40() {
  static const Value table = py::lasting(py::pack({py::slice({py::None, py::None, py::None}), py::None, py::slice({py::None, py::None, py::None}), py::None}));
  return table;
}

static Value forwards_patches(Value size, Value kernel, Value positions, Value sliding) {
  Value next, next_1, places, inside, whole, length, taps, count, stride, padding, dilation, read, shape, shape_1;
  next = creation_zeros_v2(py::pack({py::pack({1, 1})}), py::None, dtype_int64);
  next_1 = creation_ones_v2(py::pack({py::pack({1, 1})}), py::None, dtype_bool);
  places = next;
  inside = next_1;
  for (Value each : py::each(py::zip(py::each(py::chain({py::pack({size, kernel, positions}), sliding}))))) {
    whole = py::unpacked(each, 6);
    length = py::at(whole, 0);
    taps = py::at(whole, 1);
    count = py::at(whole, 2);
    stride = py::at(whole, 3);
    padding = py::at(whole, 4);
    dilation = py::at(whole, 5);
    read = py::at((((py::at(ranges_arange_v2(taps, py::None, 1, py::None), py::pack({py::slice({py::None, py::None, py::None}), py::None})) * dilation) + (ranges_arange_v2(count, py::None, 1, py::None) * stride)) - padding), py::pack({py::slice({py::None, py::None, py::None}), py::None}));
    shape = (py::len(places) * taps);
    shape_1 = (py::at(py::get_shape(places), 1) * count);
    places = reshaping_reshape(((py::at(places, constant_table_v40()) * length) + read), py::pack({py::pack({shape, shape_1})}), py::None);
    inside = reshaping_reshape(((py::at(inside, constant_table_v40()) & (read >= 0)) & (read < length)), py::pack({py::pack({shape, shape_1})}), py::None);
  }
  return comparison_where_method(places, inside, py::prod(size));
}

static Value forwards_columns(Value input, Value kernel, Value positions, Value sliding, Value groups) {
  Value flat, picked;
  flat = joining_cat(py::pack({reshaping_flatten(input, 2, -1), creation_new_zeros_v2(input, py::pack({py::chain({py::at(py::get_shape(input), py::slice({py::None, 2, py::None})), py::pack({1})})}), py::None, py::None)}), 2);
  picked = py::at(flat, py::pack({py::slice({py::None, py::None, py::None}), py::slice({py::None, py::None, py::None}), forwards_patches(py::at(py::get_shape(input), py::slice({2, py::None, py::None})), kernel, positions, sliding)}));
  return reshaping_flatten(reshaping_unflatten(picked, 1, py::pack({groups, -1})), 2, 3);
}

static Value forwards_with_bias(Value images, Value bias, Value size) { return conversion_contiguous(reshaping_reshape((py::is(bias, py::None) ? images : (images + py::at(bias, py::pack({py::slice({py::None, py::None, py::None}), py::None})))), py::chain({py::at(py::get_shape(images), py::slice({py::None, 2, py::None})), size}), py::None), 0); }

static Value forwards_convolution(Value input, Value weight, Value bias, Value size, Value sliding, Value groups) {
  Value filters;
  filters = reshaping_reshape(weight, py::pack({groups, py::floordiv(py::len(weight), groups), -1}), py::None);
  return forwards_with_bias(reshaping_flatten(py::matmul(filters, forwards_columns(input, py::at(py::get_shape(weight), py::slice({2, py::None, py::None})), size, sliding, groups)), 1, 2), bias, size);
}

static Value forward_convolution(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_convolution(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3), py::at(held, 4), py::at(held, 5)));
}

static Value rule_transposed_convolution_d_output(List a) { return py::call(p_convolution, {a[0], a[1], py::None, py::at(a[2], py::slice({2, py::None, py::None})), a[3], a[4]}); }

static Value rule_transposed_convolution_d_weight(List a) { return py::call(p_convolution_weight_gradient, {a[1], a[0], py::at(a[2], py::slice({2, py::None, py::None})), a[3], a[4]}); }

static Value rule_transposed_convolution_d_bias(List a) { return sums_sum(a[0], py::chain({py::pack({0}), py::range({2, py::get_ndim(a[0])})}), false, py::None); }

static Value forwards_transposed_convolution(Value output, Value weight, Value bias, Value size, Value sliding, Value groups) {
  Value filters, channels, columns, places, sums;
  filters = reshaping_reshape(weight, py::pack({groups, py::floordiv(py::len(weight), groups), -1}), py::None);
  channels = (groups * py::at(py::get_shape(weight), 1));
  columns = reshaping_unflatten(py::matmul(reshaping_mT(filters), reshaping_unflatten(reshaping_flatten(output, 2, -1), 1, py::pack({groups, -1}))), 2, py::pack({py::at(py::get_shape(weight), 1), -1}));
  columns = reshaping_flatten(reshaping_flatten(columns, 1, 2), 2, -1);
  places = reshaping_flatten(forwards_patches(size, py::at(py::get_shape(weight), py::slice({2, py::None, py::None})), py::at(py::get_shape(output), py::slice({2, py::None, py::None})), sliding), 0, -1);
  sums = scattering_index_add(creation_new_zeros_v2(output, py::pack({py::pack({py::len(output), channels, (py::prod(size) + 1)})}), py::None, py::None), 2, places, columns, 1);
  return forwards_with_bias(py::at(sums, py::pack({py::Ellipsis, py::slice({py::None, -1, py::None})})), bias, size);
}

static Value forward_transposed_convolution(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_transposed_convolution(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3), py::at(held, 4), py::at(held, 5)));
}

static Value rule_max_pool_d_input(List a) { return py::call(p_max_pool_gradient, {a[0], py::at(a[2], 1), py::at(a[1], 0)}); }

static Value forwards_refuse_windows(Value input, Value plan) {
  if (!py::get_differentiable(py::get_kind(input))) {
    py::raise(py::on_format({"{}: pooling {} is not in the C++ API. Convert it to floats.", py::at(plan, 1), py::get_dtype(input)}));
  }
  py::raise(py::on_format({"{}: a kernel of size {} with padding {} does not suit an input of size {}. It must fit into the padded input, and be at least twice the padding.", py::at(plan, 1), py::at(plan, 2), py::at(plan, 4), py::at(plan, 0)}));
}

static Value forward_max_pool(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_refuse_windows(py::at(held, 0), py::at(held, 1)));
}

static Value forward_max_pool_values(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_refuse_windows(py::at(held, 0), py::at(held, 1)));
}

static Value rule_avg_pool_d_input(List a) { return py::call(p_avg_pool_gradient, {a[0], a[1]}); }

static Value forward_avg_pool(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_refuse_windows(py::at(held, 0), py::at(held, 1)));
}

static Value fused_serves_backward_v2(Value grad) {
  Value held, held_1;
  return (held_1 = !py::grad_enabled(), held_1 ? (held = fused_fusable(py::pack({grad}), false), held ? held : Value(false)) : held_1);
}

static Value batch_norm_lambda(Value args_1) {
  Value held;
  return py::at((held = py::chain({args_1}), batch_norm_twin(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3))), 0);
}

static Value batch_norm_lambda_entry(List a) { return (batch_norm_lambda(py::chain({py::pack(a.subspan(0))}))); }

static Value batch_norm_backward(Value grad, Value needs, Value input, Value weight, Value bias, Value eps, Value extras) {
  if (fused_serves_backward_v2(grad)) {
    return py::apply(p_native_batch_norm_backward, py::chain({py::pack({grad, input, weight}), extras, py::pack({py::at(needs, 0), eps, true})}));
  }
  return py::own_pull_back({py::function(batch_norm_lambda_entry, {}), grad, needs, input, weight, bias, eps});
}

static Value rule_native_batch_norm_backward(List a) { return batch_norm_backward(a[0], a[1], a[2], a[3], a[4], a[5], a[6]); }

static Value batch_norm_frozen_backward(Value grad, Value needs, Value input, Value weight, Value bias, Value mean, Value variance, Value eps) {
  if ((fused_serves_backward_v2(grad) && !(py::at(needs, 3) || py::at(needs, 4)))) {
    return py::call(p_native_batch_norm_backward, {grad, input, weight, mean, variance, py::at(needs, 0), eps, false});
  }
  return py::own_pull_back({py::function(frozen_twin_entry, {}), grad, needs, input, weight, bias, mean, variance, eps});
}

static Value rule_frozen_batch_norm_backward(List a) { return batch_norm_frozen_backward(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]); }

static Value fused_serves_backward_v3(Value grad) {
  Value held, held_1;
  return (held_1 = !py::grad_enabled(), held_1 ? (held = fused_fusable(py::pack({grad}), false), held ? held : Value(false)) : held_1);
}

static Value normalization_lambda(Value args_1) {
  Value held;
  return py::at((held = py::chain({args_1}), normalization_group_twin(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3), py::at(held, 4))), 0);
}

static Value normalization_lambda_entry(List a) { return (normalization_lambda(py::chain({py::pack(a.subspan(0))}))); }

static Value normalization_group_backward(Value grad, Value needs, Value input, Value weight, Value bias, Value groups, Value eps, Value extras) {
  if ((fused_serves_backward_v3(grad) && py::get_numel(input))) {
    return py::apply(p_native_group_norm_backward, py::chain({py::pack({grad, input, weight}), extras, py::pack({py::at(needs, 0), groups})}));
  }
  return py::own_pull_back({py::function(normalization_lambda_entry, {}), grad, needs, input, weight, bias, groups, eps});
}

static Value rule_native_group_norm_backward(List a) { return normalization_group_backward(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]); }

static Value fused_serves_backward_v4(Value grad) {
  Value held, held_1;
  return (held_1 = !py::grad_enabled(), held_1 ? (held = fused_fusable(py::pack({grad}), false), held ? held : Value(false)) : held_1);
}

static Value normalization_lambda_v2(Value args_1) {
  Value held;
  return py::at((held = py::chain({args_1}), normalization_layer_twin(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3), py::at(held, 4), py::at(held, 5))), 0);
}

static Value normalization_lambda_entry_v2(List a) { return (normalization_lambda_v2(py::chain({py::pack(a.subspan(0))}))); }

static Value normalization_layer_backward(Value grad, Value needs, Value input, Value weight, Value bias, Value rank, Value eps, Value centered, Value extras) {
  if (fused_serves_backward_v4(grad)) {
    return py::apply(p_native_layer_norm_backward, py::chain({py::pack({grad, input, weight}), extras, py::pack({py::at(needs, 0), rank, centered})}));
  }
  return py::own_pull_back({py::function(normalization_lambda_entry_v2, {}), grad, needs, input, weight, bias, rank, eps, centered});
}

static Value rule_native_layer_norm_backward(List a) { return normalization_layer_backward(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]); }

static Value embedding_tally(Value targets, Value count, Value like) {
  Value ones, tally;
  ones = creation_new_ones_v2(like, py::pack({py::pack({py::len(targets), 1})}), py::None, py::get_dtype(py::get_wide(py::get_kind(like))));
  tally = py::call(p_mix_rows, {ones, py::None, ranges_arange(py::get_numel(targets), py::None, 1, py::None), targets, count});
  return comparison_where_method(tally, (tally > 0), 1);
}

static Value embedding_table_gradient(Value grad, Value weight_shape, Value indices, Value padding_idx, Value by_frequency) {
  Value next, next_1, whole, rows, width, targets, sums;
  next = weight_shape;
  next_1 = reshaping_reshape(indices, py::pack({-1}), py::None);
  whole = py::unpacked(next, 2);
  rows = py::at(whole, 0);
  width = py::at(whole, 1);
  targets = next_1;
  if ((padding_idx >= 0)) {
    targets = comparison_where_method(targets, (targets != padding_idx), -1);
  }
  sums = py::call(p_mix_rows, {reshaping_reshape(grad, py::pack({py::len(targets), width}), py::None), py::None, ranges_arange(py::get_numel(targets), py::None, 1, py::None), targets, rows});
  return (by_frequency ? (sums / embedding_tally(targets, rows, grad)) : sums);
}

static Value rule_embedding_d_weight(List a) { return embedding_table_gradient(a[0], a[1], a[2], a[3], a[4]); }

static Value forwards_embedding(Value weight, Value indices, Value padding_idx, Value by_frequency) {
  forwards_check_bounds("embedding", indices, 0, py::len(weight));
  return creation_new_empty_v2(weight, py::pack({py::chain({py::get_shape(indices), py::pack({py::at(py::get_shape(weight), 1)})})}), py::None, py::None);
}

static Value forward_embedding(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_embedding(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3)));
}

static Value fused_serves_backward_v5(Value grad) {
  Value held, held_1;
  return (held_1 = !py::grad_enabled(), held_1 ? (held = fused_fusable(py::pack({grad}), false), held ? held : Value(false)) : held_1);
}

static Value dot_product_attention_grouped_twin(Value query, Value key, Value value, Value mask, Value scale, Value causal) {
  Value heads;
  heads = py::at(py::get_shape(query), 1);
  return dot_product_attention_twin(query, dot_product_attention_for_each_head(key, heads), dot_product_attention_for_each_head(value, heads), mask, scale, causal, 0.0);
}

static Value grouped_twin_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), dot_product_attention_grouped_twin(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3), py::at(held, 4), py::at(held, 5)));
}

static Value dot_product_attention_backward(Value grad, Value needs, Value query, Value key, Value value, Value mask, Value scale, Value causal, Value extras) {
  if ((!py::at(needs, 3) && fused_serves_backward_v5(grad))) {
    return py::apply(p_scaled_dot_product_attention_backward, py::chain({py::pack({grad}), extras, py::pack({query, key, value, mask, scale, causal})}));
  }
  return py::own_pull_back({py::function(grouped_twin_entry, {}), grad, needs, query, key, value, mask, scale, causal});
}

static Value rule_scaled_dot_product_attention_backward(List a) { return dot_product_attention_backward(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]); }

static Value rnn_primitives_used_results(Value rows, Value w_ih, Value b_ih, Value hidden, Value cell, Value recurrent, Value mode, Value batch_sizes, Value reverse, Value grads) {
  Value states, results, each_1, seed, whole;
  states = (py::is(cell, py::None) ? py::pack({hidden}) : py::pack({hidden, cell}));
  results = rnn_primitives_twin(mode, matmul_linear(rows, w_ih, b_ih), states, py::chain({recurrent, py::pack({py::None})}), batch_sizes, reverse);
  return joining_cat([&] { Value result = py::pack({}); for (Value each : py::each(py::zip({results, grads}))) { whole = py::unpacked(each, 2); each_1 = py::at(whole, 0); seed = py::at(whole, 1); if (!py::is(seed, py::None)) py::on_append(result, each_1); } return result; }(), 0);
}

static Value rnn_primitives_used_results_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a.subspan(4))}), rnn_primitives_used_results(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3), py::at(held, 4), py::at(held, py::slice({5, py::None, py::None})), a[0], a[1], a[2], a[3]));
}

static Value rnn_primitives_backward(Value grad, Value needs, Value rows, Value w_ih, Value b_ih, Value hidden, Value cell, Value w_hh, Value b_hh, Value mode, Value batch_sizes, Value reverse, Value result) {
  Value whole, grads, unused, used_results, seeds, memo, whole_1, by_gates, by_hidden, by_cell, by_state_gates, by_rows, by_w_ih, by_w_hh;
  whole = py::unpacked(grad, py::None);
  grads = py::at(whole, py::slice({0, -1, py::None}));
  unused = py::at(whole, -1);
  if ((py::grad_enabled() || !fused_fusable(py::chain({py::chain({py::pack({py::at(result, 3)}), grads})}), false))) {
    used_results = py::function(rnn_primitives_used_results_entry, {mode, batch_sizes, reverse, grads});
    seeds = joining_cat([&] { Value result_1 = py::pack({}); for (Value each : py::each(grads)) { if (!py::is(each, py::None)) py::on_append(result_1, each); } return result_1; }(), 0);
    return py::own_pull_back({used_results, seeds, py::at(needs, py::slice({py::None, 7, py::None})), rows, w_ih, b_ih, hidden, cell, w_hh, b_hh});
  }
  memo = py::at(result, 3);
  whole_1 = py::unpacked(py::apply(p_recurrence_backward, py::chain({py::pack({mode}), grads, py::pack({memo, w_hh, batch_sizes, reverse})})), 4);
  by_gates = py::at(whole_1, 0);
  by_hidden = py::at(whole_1, 1);
  by_cell = py::at(whole_1, 2);
  by_state_gates = py::at(whole_1, 3);
  by_rows = (py::at(needs, 0) ? py::matmul(by_gates, w_ih) : py::None);
  by_w_ih = (py::at(needs, 1) ? py::matmul(reshaping_t(by_gates), rows) : py::None);
  by_w_hh = (py::at(needs, 5) ? py::matmul(reshaping_t(by_state_gates), py::at(memo, py::pack({py::slice({py::None, py::None, py::None}), py::slice({(-py::at(py::get_shape(w_hh), 1)), py::None, py::None})}))) : py::None);
  return py::pack({by_rows, by_w_ih, by_gates, by_hidden, by_cell, by_w_hh, by_state_gates});
}

static Value rule_recurrence_backward(List a) { return rnn_primitives_backward(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12]); }

static Value element_losses_lambda(Value grad, Value input, Value target) { return ((Value(2) * (input - target)) * grad); }

static Value expressions_call_v18(Value grad, Value saved) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::apply(p_mse_loss_backward, py::chain({py::pack({grad}), saved}));
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::chain({py::pack({grad}), saved}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), element_losses_lambda(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value call_entry(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), expressions_call_v18(py::at(held, 0), py::at(held, py::slice({1, py::None, py::None}))));
}

static Value element_losses_lambda_v2(Value grad, Value input, Value target) { return ((target - input) * (Value(2) * grad)); }

static Value lambda_entry_v5(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), element_losses_lambda_v2(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
}

static Value element_losses_backward(Value grad, Value needs, Value input, Value target, Value reduction, Value options) {
  Value share, rule, need, whole;
  share = ((reduction == "mean") ? (grad / py::get_numel(input)) : grad);
  return [&] { Value result = py::pack({}); for (Value each : py::each(py::zip({py::pack({py::function(call_entry, {}), py::function(lambda_entry_v5, {})}), needs}))) { whole = py::unpacked(each, 2); rule = py::at(whole, 0); need = py::at(whole, 1); py::on_append(result, (need ? py::apply(rule, py::chain({py::pack({share, input, target}), options})) : py::None)); } return result; }();
}

static Value rule_fused_mse_loss_backward(List a) { return element_losses_backward(a[0], a[1], a[2], a[3], a[4], a[5]); }

static Value expressions_call_v19(Value grad, Value saved, Value saved_1) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_mse_loss_backward, {grad, saved, saved_1});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved, saved_1}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), element_losses_lambda(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_mse_loss_d_input(List a) { return expressions_call_v19(a[0], a[1], a[2]); }

static Value rule_mse_loss_d_target(List a) { return ((a[2] - a[1]) * (Value(2) * a[0])); }

static Value expressions_lambda_v3(Value x) { return py::call(p_sign, {x, py::None}); }

static Value element_losses_lambda_v3(Value grad, Value input, Value target) { return (grad * expressions_lambda_v3((input - target))); }

static Value expressions_call_v20(Value grad, Value saved) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::apply(p_l1_loss_backward, py::chain({py::pack({grad}), saved}));
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::chain({py::pack({grad}), saved}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), element_losses_lambda_v3(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value call_entry_v2(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), expressions_call_v20(py::at(held, 0), py::at(held, py::slice({1, py::None, py::None}))));
}

static Value rounding_sign(Value input) { return py::call(p_sign, {input, py::None}); }

static Value element_losses_lambda_v4(Value grad, Value input, Value target) { return (grad * rounding_sign((target - input))); }

static Value lambda_entry_v6(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), element_losses_lambda_v4(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
}

static Value element_losses_backward_v2(Value grad, Value needs, Value input, Value target, Value reduction, Value options) {
  Value share, rule, need, whole;
  share = ((reduction == "mean") ? (grad / py::get_numel(input)) : grad);
  return [&] { Value result = py::pack({}); for (Value each : py::each(py::zip({py::pack({py::function(call_entry_v2, {}), py::function(lambda_entry_v6, {})}), needs}))) { whole = py::unpacked(each, 2); rule = py::at(whole, 0); need = py::at(whole, 1); py::on_append(result, (need ? py::apply(rule, py::chain({py::pack({share, input, target}), options})) : py::None)); } return result; }();
}

static Value rule_fused_l1_loss_backward(List a) { return element_losses_backward_v2(a[0], a[1], a[2], a[3], a[4], a[5]); }

static Value expressions_call_v21(Value grad, Value saved, Value saved_1) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_l1_loss_backward, {grad, saved, saved_1});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved, saved_1}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), element_losses_lambda_v3(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_l1_loss_d_input(List a) { return expressions_call_v21(a[0], a[1], a[2]); }

static Value rule_l1_loss_d_target(List a) { return (a[0] * rounding_sign((a[2] - a[1]))); }

static Value expressions_lambda_v4(Value x, Value others, Value others_1) { return clamping_clamp(x, others, others_1); }

static Value element_losses_lambda_v5(Value grad, Value input, Value target, Value beta) { return (grad * expressions_lambda_v4(((input - target) / beta), -1, 1)); }

static Value expressions_call_v22(Value grad, Value saved) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::apply(p_smooth_l1_loss_backward, py::chain({py::pack({grad}), saved}));
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::chain({py::pack({grad}), saved}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), element_losses_lambda_v5(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value call_entry_v3(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), expressions_call_v22(py::at(held, 0), py::at(held, py::slice({1, py::None, py::None}))));
}

static Value element_losses_lambda_v6(Value grad, Value input, Value target, Value beta) { return (grad * clamping_clamp(((target - input) / beta), -1, 1)); }

static Value lambda_entry_v7(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), element_losses_lambda_v6(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3)));
}

static Value element_losses_backward_v3(Value grad, Value needs, Value input, Value target, Value reduction, Value options) {
  Value share, rule, need, whole;
  share = ((reduction == "mean") ? (grad / py::get_numel(input)) : grad);
  return [&] { Value result = py::pack({}); for (Value each : py::each(py::zip({py::pack({py::function(call_entry_v3, {}), py::function(lambda_entry_v7, {})}), needs}))) { whole = py::unpacked(each, 2); rule = py::at(whole, 0); need = py::at(whole, 1); py::on_append(result, (need ? py::apply(rule, py::chain({py::pack({share, input, target}), options})) : py::None)); } return result; }();
}

static Value rule_fused_smooth_l1_loss_backward(List a) { return element_losses_backward_v3(a[0], a[1], a[2], a[3], a[4], a[5]); }

static Value expressions_call_v23(Value grad, Value saved, Value saved_1, Value saved_2) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_smooth_l1_loss_backward, {grad, saved, saved_1, saved_2});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved, saved_1, saved_2}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), element_losses_lambda_v5(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_smooth_l1_loss_d_input(List a) { return expressions_call_v23(a[0], a[1], a[2], a[3]); }

static Value rule_smooth_l1_loss_d_target(List a) { return (a[0] * clamping_clamp(((a[2] - a[1]) / a[3]), -1, 1)); }

static Value element_losses_lambda_v7(Value grad, Value input, Value target, Value delta) { return (grad * expressions_lambda_v4((input - target), (-delta), delta)); }

static Value expressions_call_v24(Value grad, Value saved) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::apply(p_huber_loss_backward, py::chain({py::pack({grad}), saved}));
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::chain({py::pack({grad}), saved}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), element_losses_lambda_v7(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value call_entry_v4(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), expressions_call_v24(py::at(held, 0), py::at(held, py::slice({1, py::None, py::None}))));
}

static Value element_losses_lambda_v8(Value grad, Value input, Value target, Value delta) { return (grad * clamping_clamp((target - input), (-delta), delta)); }

static Value lambda_entry_v8(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), element_losses_lambda_v8(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3)));
}

static Value element_losses_backward_v4(Value grad, Value needs, Value input, Value target, Value reduction, Value options) {
  Value share, rule, need, whole;
  share = ((reduction == "mean") ? (grad / py::get_numel(input)) : grad);
  return [&] { Value result = py::pack({}); for (Value each : py::each(py::zip({py::pack({py::function(call_entry_v4, {}), py::function(lambda_entry_v8, {})}), needs}))) { whole = py::unpacked(each, 2); rule = py::at(whole, 0); need = py::at(whole, 1); py::on_append(result, (need ? py::apply(rule, py::chain({py::pack({share, input, target}), options})) : py::None)); } return result; }();
}

static Value rule_fused_huber_loss_backward(List a) { return element_losses_backward_v4(a[0], a[1], a[2], a[3], a[4], a[5]); }

static Value expressions_call_v25(Value grad, Value saved, Value saved_1, Value saved_2) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_huber_loss_backward, {grad, saved, saved_1, saved_2});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved, saved_1, saved_2}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), element_losses_lambda_v7(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_huber_loss_d_input(List a) { return expressions_call_v25(a[0], a[1], a[2], a[3]); }

static Value rule_huber_loss_d_target(List a) { return (a[0] * clamping_clamp((a[2] - a[1]), (-a[3]), a[3])); }

static Value fused_serves_backward_v6(Value grad) {
  Value held, held_1;
  return (held_1 = !py::grad_enabled(), held_1 ? (held = fused_fusable(py::pack({grad}), false), held ? held : Value(false)) : held_1);
}

static Value twin_entry_v2(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), class_losses_twin(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3), py::at(held, 4), py::at(held, 5), py::at(held, 6)));
}

static Value class_losses_backward(Value grad, Value needs, Value input, Value target, Value weight, Value options, Value extras) {
  if ((!py::at(needs, 2) && fused_serves_backward_v6(grad))) {
    return py::pack({py::apply(p_nll_loss_backward, py::chain({py::pack({grad}), extras, py::pack({input, target, weight}), options}))});
  }
  return py::own_pull_back(py::each(py::chain({py::pack({py::function(twin_entry_v2, {}), grad, needs, input, target, weight}), options})));
}

static Value rule_nll_loss_backward(List a) { return class_losses_backward(a[0], a[1], a[2], a[3], a[4], a[5], a[6]); }

static Value forwards_class_labels(Value target, Value classes, Value ignore_index, Value op) {
  Value labels;
  labels = comparison_masked_fill(target, (target == ignore_index), 0);
  forwards_check_bounds(op, labels, 0, classes);
  return labels;
}

static Value forward_class_labels(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_class_labels(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3)));
}

static Value expressions_maximum(Value x, Value low) { return clamping_clamp(x, low, py::None); }

static Value element_losses_lambda_v9(Value grad, Value input, Value target) { return ((grad * (input - target)) / expressions_maximum((input * (Value(1) - input)), 1e-12)); }

static Value expressions_call_v26(Value grad, Value saved) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::apply(p_binary_cross_entropy_backward, py::chain({py::pack({grad}), saved}));
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::chain({py::pack({grad}), saved}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), element_losses_lambda_v9(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value call_entry_v5(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), expressions_call_v26(py::at(held, 0), py::at(held, py::slice({1, py::None, py::None}))));
}

static Value exponential_log1p(Value input) { return py::call(p_log1p, {input, py::None}); }

static Value element_losses_lambda_v10(Value grad, Value input, Value target) { return (grad * (exponential_log1p((-input)) - py::call(p_log, {input, py::None}))); }

static Value lambda_entry_v9(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), element_losses_lambda_v10(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
}

static Value element_losses_backward_v5(Value grad, Value needs, Value input, Value target, Value reduction, Value options) {
  Value share, rule, need, whole;
  share = ((reduction == "mean") ? (grad / py::get_numel(input)) : grad);
  return [&] { Value result = py::pack({}); for (Value each : py::each(py::zip({py::pack({py::function(call_entry_v5, {}), py::function(lambda_entry_v9, {})}), needs}))) { whole = py::unpacked(each, 2); rule = py::at(whole, 0); need = py::at(whole, 1); py::on_append(result, (need ? py::apply(rule, py::chain({py::pack({share, input, target}), options})) : py::None)); } return result; }();
}

static Value rule_fused_binary_cross_entropy_backward(List a) { return element_losses_backward_v5(a[0], a[1], a[2], a[3], a[4], a[5]); }

static Value expressions_call_v27(Value grad, Value saved, Value saved_1) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_binary_cross_entropy_backward, {grad, saved, saved_1});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved, saved_1}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), element_losses_lambda_v9(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_binary_cross_entropy_d_input(List a) { return expressions_call_v27(a[0], a[1], a[2]); }

static Value rule_binary_cross_entropy_d_target(List a) { return (a[0] * (exponential_log1p((-a[1])) - py::call(p_log, {a[1], py::None}))); }

static Value element_losses_lambda_v11(Value grad, Value input, Value target) { return (grad * (py::call(p_sigmoid, {input, py::None}) - target)); }

static Value expressions_call_v28(Value grad, Value saved) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::apply(p_binary_cross_entropy_with_logits_backward, py::chain({py::pack({grad}), saved}));
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::chain({py::pack({grad}), saved}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), element_losses_lambda_v11(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value call_entry_v6(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), expressions_call_v28(py::at(held, 0), py::at(held, py::slice({1, py::None, py::None}))));
}

static Value element_losses_lambda_v12(Value grad, Value input, Value target) { return ((-grad) * input); }

static Value lambda_entry_v10(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), element_losses_lambda_v12(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
}

static Value element_losses_backward_v6(Value grad, Value needs, Value input, Value target, Value reduction, Value options) {
  Value share, rule, need, whole;
  share = ((reduction == "mean") ? (grad / py::get_numel(input)) : grad);
  return [&] { Value result = py::pack({}); for (Value each : py::each(py::zip({py::pack({py::function(call_entry_v6, {}), py::function(lambda_entry_v10, {})}), needs}))) { whole = py::unpacked(each, 2); rule = py::at(whole, 0); need = py::at(whole, 1); py::on_append(result, (need ? py::apply(rule, py::chain({py::pack({share, input, target}), options})) : py::None)); } return result; }();
}

static Value rule_fused_binary_cross_entropy_with_logits_backward(List a) { return element_losses_backward_v6(a[0], a[1], a[2], a[3], a[4], a[5]); }

static Value expressions_call_v29(Value grad, Value saved, Value saved_1) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_binary_cross_entropy_with_logits_backward, {grad, saved, saved_1});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved, saved_1}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), element_losses_lambda_v11(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_binary_cross_entropy_with_logits_d_input(List a) { return expressions_call_v29(a[0], a[1], a[2]); }

static Value rule_binary_cross_entropy_with_logits_d_target(List a) { return ((-a[0]) * a[1]); }

static Value element_losses_lambda_v13(Value grad, Value input, Value target) { return ((-grad) * target); }

static Value expressions_call_v30(Value grad, Value saved) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::apply(p_kl_div_backward, py::chain({py::pack({grad}), saved}));
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::chain({py::pack({grad}), saved}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), element_losses_lambda_v13(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value call_entry_v7(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), expressions_call_v30(py::at(held, 0), py::at(held, py::slice({1, py::None, py::None}))));
}

static Value element_losses_lambda_v14(Value grad, Value input, Value target) { return (grad * ((py::call(p_log, {target, py::None}) + 1) - input)); }

static Value lambda_entry_v11(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), element_losses_lambda_v14(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
}

static Value element_losses_backward_v7(Value grad, Value needs, Value input, Value target, Value reduction, Value options) {
  Value share, rule, need, whole;
  share = ((reduction == "mean") ? (grad / py::get_numel(input)) : grad);
  return [&] { Value result = py::pack({}); for (Value each : py::each(py::zip({py::pack({py::function(call_entry_v7, {}), py::function(lambda_entry_v11, {})}), needs}))) { whole = py::unpacked(each, 2); rule = py::at(whole, 0); need = py::at(whole, 1); py::on_append(result, (need ? py::apply(rule, py::chain({py::pack({share, input, target}), options})) : py::None)); } return result; }();
}

static Value rule_fused_kl_div_backward(List a) { return element_losses_backward_v7(a[0], a[1], a[2], a[3], a[4], a[5]); }

static Value expressions_call_v31(Value grad, Value saved, Value saved_1) {
  Value wide, held, result_1;
  if (bool(!py::grad_enabled())) {
    return py::call(p_kl_div_backward, {grad, saved, saved_1});
  }
  wide = [&] { Value result = py::pack({}); for (Value each : py::each(py::pack({grad, saved, saved_1}))) { py::on_append(result, (py::is_a(each, kTensor) ? fused_widened(each) : each)); } return result; }();
  result_1 = (held = py::chain({wide}), element_losses_lambda_v13(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
  return (py::is(py::at(wide, 0), grad) ? result_1 : (py::is(py::get_kind(result_1), py::get_kind(grad)) ? result_1 : conversion_to(result_1, py::get_kind(grad), py::None)));
}

static Value rule_kl_div_d_input(List a) { return expressions_call_v31(a[0], a[1], a[2]); }

static Value rule_kl_div_d_target(List a) { return (a[0] * ((py::call(p_log, {a[2], py::None}) + 1) - a[1])); }

static Value facts_on_fresh_v2(Value input, Value others) { return (py::grad_enabled() ? py::apply(p_index_put, py::chain({py::pack({input}), others})) : facts_update_in_place_v7(input, py::chain({others}))); }

static Value rule_index_d_input(List a) { return facts_on_fresh_v2(creation_new_zeros_v2(a[0], py::pack({a[1]}), py::None, py::None), py::chain({py::pack({a[0], true, a[2]}), a[3]})); }

static Value forward_index(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_index(py::at(held, 0), py::at(held, 1), py::at(held, py::slice({2, py::None, py::None}))));
}

static Value rule_resample_d_input(List a) { return py::call(p_resample, {a[0], a[1], a[2], !a[3]}); }

static Value taps_far_cubic(Value distance, Value sharpness) { return (((sharpness * (distance - 1)) * (distance - 2)) * (distance - 2)); }

static Value taps_near_cubic(Value distance, Value sharpness) { return ((((((sharpness + 2) * distance) - (sharpness + 3)) * distance) * distance) + 1); }

static Value taps_cubic_weights(Value fraction) { return py::pack({taps_far_cubic((fraction + 1), -0.75), (((((Value(1.25) * fraction) - 2.25) * fraction) * fraction) + 1), taps_near_cubic((Value(1) - fraction), -0.75), taps_far_cubic((Value(2) - fraction), -0.75)}); }

static Value forwards_resample(Value input, Value dim, Value plan, Value transposed) {
  Value whole, mode, size, count, factor, align_corners, antialias, dtype, step, next, places, weights, sources, half, positions, before, part, ends, ends_1, rows, length, made;
  whole = py::unpacked(plan, 7);
  mode = py::at(whole, 0);
  size = py::at(whole, 1);
  count = py::at(whole, 2);
  factor = py::at(whole, 3);
  align_corners = py::at(whole, 4);
  antialias = py::at(whole, 5);
  dtype = py::at(whole, 6);
  if ((antialias || !py::get_is_floating_point(dtype))) {
    py::raise("interpolate: the C++ API takes floats only, and has no antialiasing.");
  }
  step = (align_corners ? ((count > 1) ? ((size - 1) / (count - 1)) : Value(0)) : (factor ? (Value(1) / factor) : (size / count)));
  next = ranges_arange_v2(count, py::None, 1, py::get_dtype(input));
  places = next;
  weights = py::None;
  if (py::on_startswith(mode, "nearest")) {
    sources = py::at(clamping_clamp(conversion_convert(conversion_convert_v3(((places + (Value(0.5) * (mode != "nearest"))) * step), py::None), py::None), py::None, (size - 1)), py::None);
  } else {
    if (((size == count) && (mode != "bicubic"))) {
      sources = py::at(conversion_convert(places, py::None), py::None);
    } else {
      half = (Value(0.5) * !align_corners);
      positions = conversion_to((((conversion_convert_v4(places, py::None) + half) * py::on_item(creation_filled(py::get_dtype(input), py::pack({}), step, py::None, py::None))) - half), py::get_dtype(input), py::None);
      positions = ((mode == "bicubic") ? positions : clamping_clamp(positions, 0, py::None));
      before = clamping_clamp(py::call(p_floor, {positions, py::None}), py::None, (size - 1));
      part = clamping_clamp((positions - before), 0, 1);
      weights = reshaping_flatten(joining_stack(((mode == "bicubic") ? taps_cubic_weights(part) : py::pack({(Value(1) - part), part})), 0), 0, -1);
      sources = clamping_clamp((conversion_convert(before, py::None) + py::at(((mode == "bicubic") ? ranges_arange_v2(-1, 3, 1, py::None) : ranges_arange_v2(2, py::None, 1, py::None)), py::pack({py::slice({py::None, py::None, py::None}), py::None}))), 0, (size - 1));
    }
  }
  ends = reshaping_flatten(sources, 0, -1);
  ends_1 = repeating_repeat(ranges_arange_v2(count, py::None, 1, py::None), py::pack({py::len(sources)}), py::None);
  rows = reshaping_movedim(input, dim, 0);
  length = (transposed ? size : count);
  made = py::call(p_mix_rows, {reshaping_flatten(rows, 1, -1), weights, py::at(py::pack({ends, ends_1}), transposed), py::at(py::pack({ends, ends_1}), !transposed), length});
  return conversion_contiguous(reshaping_movedim(reshaping_view(made, py::chain({py::pack({length}), py::at(py::get_shape(rows), py::slice({1, py::None, py::None}))}), py::None, py::None), 0, dim), 0);
}

static Value forward_resample(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_resample(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3)));
}

static Value rule_trigamma_d_input(List a) { return (a[0] * py::call(p_polygamma, {a[1], 2})); }

static Value rule_overlap_add_d_windows(List a) { return py::call(p_unfold, {a[0], a[2], py::at(a[1], -1), a[3]}); }

static Value forwards_overlap_add(Value windows, Value shape, Value dim, Value step) {
  Value total, places, start;
  total = creation_new_zeros_v2(windows, py::pack({shape}), py::None, py::None);
  places = slicing_unfold(total, dim, py::at(py::get_shape(windows), -1), step);
  for (Value each : py::each(py::range({0, py::at(py::get_shape(windows), -1), step}))) {
    start = each;
    arithmetic_add_v2(py::at(places, py::pack({py::Ellipsis, py::slice({start, (start + step), py::None})})), py::at(windows, py::pack({py::Ellipsis, py::slice({start, (start + step), py::None})})), 1);
  }
  return total;
}

static Value forward_overlap_add(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_overlap_add(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3)));
}

static Value rule_pad_backward_d_padded(List a) { return py::call(p_pad, {a[0], a[1], a[2], 0}); }

static Value forwards_pad_backward(Value padded, Value margins, Value mode) {
  Value shape, padded_1, whole, dim, whole_1, before, after, sums;
  padded_1 = padded;
  shape = padding_padded_shape(py::get_shape(padded), padding_negated(margins));
  for (Value each : py::each(py::enumerate({margins, (py::get_ndim(padded) - py::len(margins))}))) {
    whole = py::unpacked(each, 2);
    dim = py::at(whole, 0);
    whole_1 = py::unpacked(py::at(whole, 1), 2);
    before = py::at(whole_1, 0);
    after = py::at(whole_1, 1);
    sums = creation_new_zeros_v2(padded_1, py::pack({py::chain({py::at(shape, py::slice({py::None, (dim + 1), py::None})), py::at(py::get_shape(padded_1), py::slice({(dim + 1), py::None, py::None}))})}), py::None, py::None);
    padded_1 = scattering_index_add(sums, dim, forwards_padding_sources(py::at(shape, dim), before, after, mode), padded_1, 1);
  }
  return padded_1;
}

static Value forward_pad_backward(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_pad_backward(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
}

static Value rule_fused_scatter_d_element(List a) { return gathering_gather(a[0], 0, a[1], false); }

static Value scans_recurrence_rule(Value grad, Value needs, Value factors, Value dim, Value reverse, Value result) {
  Value by_terms, whole, earlier, later;
  by_terms = py::call(p_linear_recurrence, {factors, grad, dim, !reverse});
  if (!py::at(needs, 0)) {
    return py::pack({py::None, by_terms, py::None, py::None});
  }
  whole = py::unpacked((reverse ? py::pack({by_terms, result}) : py::pack({result, by_terms})), 2);
  earlier = py::at(whole, 0);
  later = py::at(whole, 1);
  return py::pack({(scans_delayed(earlier, dim, 0) * later), by_terms, py::None, py::None});
}

static Value rule_linear_recurrence_backward(List a) { return scans_recurrence_rule(a[0], a[1], a[2], a[3], a[4], a[5]); }

static Value rule_outer_sum_d_left(List a) { return py::call(p_linear, {a[1], a[0], py::None}); }

static Value rule_outer_sum_d_right(List a) { return py::call(p_mm, {a[1], a[0]}); }

static Value rule_relu_backward_d_incoming(List a) { return py::call(p_relu_backward, {a[0], a[1]}); }

static Value creation_zeros_like_v2(Value input, Value dtype, Value memory_format) {
  Value kind;
  kind = creation_requested_kind_v2("zeros_like", dtype, input, py::None);
  return creation_filled_like("zeros_like", input, 0, kind, memory_format);
}

static Value rule_relu_backward_d_output(List a) { return creation_zeros_like_v2(a[0], py::None, py::None); }

static Value forwards_glu_backward(Value grad, Value input, Value dim) {
  Value whole, value, gate, gradients, gradients_1;
  whole = py::unpacked(slicing_chunk(input, 2, dim), 2);
  value = py::at(whole, 0);
  gate = py::at(whole, 1);
  gradients = py::call(p_gated, {grad, gate});
  gradients_1 = py::call(p_gate_backward, {grad, value, gate});
  return joining_cat(py::pack({gradients, gradients_1}), dim);
}

static Value forward_glu_backward(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_glu_backward(py::at(held, 0), py::at(held, 1), py::at(held, 2)));
}

static Value rule_tanh_backward_d_incoming(List a) { return py::call(p_tanh_backward, {a[0], a[1]}); }

static Value rule_tanh_backward_d_output(List a) { return (((a[0] * a[1]) * a[2]) * -2); }

static Value rule_sigmoid_backward_d_incoming(List a) { return py::call(p_sigmoid_backward, {a[0], a[1]}); }

static Value rule_sigmoid_backward_d_output(List a) { return ((a[0] * a[1]) * (Value(1) - (Value(2) * a[2]))); }

static Value rule_convolution_weight_gradient_d_output(List a) { return py::call(p_convolution, {a[1], a[0], py::None, py::at(a[2], py::slice({2, py::None, py::None})), a[3], a[4]}); }

static Value rule_convolution_weight_gradient_d_input(List a) { return py::call(p_transposed_convolution, {a[1], a[0], py::None, py::at(a[2], py::slice({2, py::None, py::None})), a[3], a[4]}); }

static Value forwards_weight_gradient(Value output, Value input, Value size, Value sliding, Value groups) {
  Value columns;
  columns = forwards_columns(input, size, py::at(py::get_shape(output), py::slice({2, py::None, py::None})), sliding, groups);
  return reshaping_reshape(sums_sum(py::matmul(reshaping_unflatten(reshaping_flatten(output, 2, -1), 1, py::pack({groups, -1})), reshaping_mT(columns)), 0, false, py::None), py::chain({py::pack({py::at(py::get_shape(output), 1), -1}), size}), py::None);
}

static Value forward_convolution_weight_gradient(List a) {
  Value held;
  return (held = py::chain({py::pack(a)}), forwards_weight_gradient(py::at(held, 0), py::at(held, 1), py::at(held, 2), py::at(held, 3), py::at(held, 4)));
}

static Value pooling_take_in_planes(Value planes, Value indices, Value dims) { return reshaping_view(gathering_gather(reshaping_flatten(planes, (-dims), -1), -1, reshaping_flatten(indices, (-dims), -1), false), py::pack({py::get_shape(indices)}), py::None, py::None); }

static Value rule_max_pool_gradient_d_values(List a) { return pooling_take_in_planes(a[0], a[1], py::len(a[2])); }

static Value rule_avg_pool_gradient_d_output(List a) { return py::call(p_avg_pool, {a[0], a[1]}); }

static Value rule_mix_rows_d_rows(List a) { return py::call(p_mix_rows, {a[0], a[2], a[4], a[3], py::at(a[1], 0)}); }

static Value weighted_rows_by_weights(Value grad, Value rows, Value sources, Value targets) {
  Value each;
  each = ranges_arange(py::get_numel(sources), py::None, 1, py::None);
  each = comparison_where_method(each, ((sources >= 0) & (targets >= 0)), -1);
  return sums_sum((py::call(p_mix_rows, {grad, py::None, targets, each, py::len(each)}) * py::call(p_mix_rows, {rows, py::None, sources, each, py::len(each)})), 1, false, py::None);
}

static Value rule_mix_rows_d_weights(List a) { return weighted_rows_by_weights(a[0], a[1], a[2], a[3]); }

static Value rule_polygamma_d_input(List a) { return (a[0] * py::call(p_polygamma, {a[1], (a[2] + 1)})); }

namespace translated {
const Entry tensor_add = host_tensor_add;
const Entry tensor_radd = host_tensor_radd;
const Entry tensor_sub = host_tensor_sub;
const Entry tensor_rsub = host_tensor_rsub;
const Entry tensor_mul = host_tensor_mul;
const Entry tensor_rmul = host_tensor_rmul;
const Entry tensor_truediv = host_tensor_truediv;
const Entry tensor_rtruediv = host_tensor_rtruediv;
const Entry tensor_floordiv = host_tensor_floordiv;
const Entry tensor_rfloordiv = host_tensor_rfloordiv;
const Entry tensor_mod = host_tensor_mod;
const Entry tensor_rmod = host_tensor_rmod;
const Entry tensor_pow = host_tensor_pow;
const Entry tensor_rpow = host_tensor_rpow;
const Entry tensor_matmul = host_tensor_matmul;
const Entry tensor_rmatmul = host_tensor_rmatmul;
const Entry tensor_bit_and = host_tensor_bit_and;
const Entry tensor_rbit_and = host_tensor_rbit_and;
const Entry tensor_bit_or = host_tensor_bit_or;
const Entry tensor_rbit_or = host_tensor_rbit_or;
const Entry tensor_bit_xor = host_tensor_bit_xor;
const Entry tensor_rbit_xor = host_tensor_rbit_xor;
const Entry tensor_eq = host_tensor_eq;
const Entry tensor_ne = host_tensor_ne;
const Entry tensor_lt = host_tensor_lt;
const Entry tensor_le = host_tensor_le;
const Entry tensor_gt = host_tensor_gt;
const Entry tensor_ge = host_tensor_ge;
const Entry tensor_getitem = host_tensor_getitem;
const Entry tensor_neg = host_tensor_neg;
const Entry tensor_invert = host_tensor_invert;
const Entry tensor_abs = host_tensor_abs;
const Entry tensor_setitem = host_tensor_setitem;
const Entry is_contiguous = host_is_contiguous;
const Entry tensor_unbind = host_tensor_unbind;
const Entry common_dtype = host_common_dtype;
const Entry check_dtype = host_check_dtype;
const Entry check_history_writable = host_check_history_writable;
const Entry check_memory_writable = host_check_memory_writable;
const Entry write_in_place = host_write_in_place;
const Entry strided_from = host_strided_from;
}

const Facts dtype_facts[] = {
  {"bool", 0, 1, false, 0, 0.0, 0.0, 0.0, {0, 1, -1, -1, -1, 5, 6, 7, 8, -1, -1, -1, -1, -1, 14, 15, 16, 17, 18, 19, 20}},
  {"uint8", 1, 1, false, 1, 0.0, 255.0, 0.0, {1, 1, -1, -1, -1, 6, 6, 7, 8, -1, -1, -1, -1, -1, 14, 15, 16, 17, 18, 19, 20}},
  {"uint16", 1, 2, false, 2, 0.0, 65535.0, 0.0, {-1, -1, 2, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, 14, 15, 16, 17, -1, -1, -1}},
  {"uint32", 1, 4, false, 3, 0.0, 4294967295.0, 0.0, {-1, -1, -1, 3, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, 14, 15, 16, 17, -1, -1, -1}},
  {"uint64", 1, 8, false, 4, 0.0, 1.8446744073709552e+19, 0.0, {-1, -1, -1, -1, 4, -1, -1, -1, -1, -1, -1, -1, -1, -1, 14, 15, 16, 17, -1, -1, -1}},
  {"int8", 1, 1, true, 5, -128.0, 127.0, 0.0, {5, 6, -1, -1, -1, 5, 6, 7, 8, -1, -1, -1, -1, -1, 14, 15, 16, 17, 18, 19, 20}},
  {"int16", 1, 2, true, 6, -32768.0, 32767.0, 0.0, {6, 6, -1, -1, -1, 6, 6, 7, 8, -1, -1, -1, -1, -1, 14, 15, 16, 17, 18, 19, 20}},
  {"int32", 1, 4, true, 7, -2147483648.0, 2147483647.0, 0.0, {7, 7, -1, -1, -1, 7, 7, 7, 8, -1, -1, -1, -1, -1, 14, 15, 16, 17, 18, 19, 20}},
  {"int64", 1, 8, true, 8, -9.223372036854776e+18, 9.223372036854776e+18, 0.0, {8, 8, -1, -1, -1, 8, 8, 8, 8, -1, -1, -1, -1, -1, 14, 15, 16, 17, 18, 19, 20}},
  {"float8_e4m3fn", 2, 1, true, 16, 0.0, 0.0, 0.0, {-1, -1, -1, -1, -1, -1, -1, -1, -1, 9, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1}},
  {"float8_e4m3fnuz", 2, 1, true, 16, 0.0, 0.0, 0.0, {-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, 10, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1}},
  {"float8_e5m2", 2, 1, true, 16, 0.0, 0.0, 0.0, {-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, 11, -1, -1, -1, -1, -1, -1, -1, -1, -1}},
  {"float8_e5m2fnuz", 2, 1, true, 16, 0.0, 0.0, 0.0, {-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, 12, -1, -1, -1, -1, -1, -1, -1, -1}},
  {"float8_e8m0fnu", 2, 1, false, 16, 0.0, 0.0, 0.0, {-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, 13, -1, -1, -1, -1, -1, -1, -1}},
  {"float16", 2, 2, true, 16, -65504.0, 65504.0, 0.0009765625, {14, 14, 14, 14, 14, 14, 14, 14, 14, -1, -1, -1, -1, -1, 14, 16, 16, 17, 18, 19, 20}},
  {"bfloat16", 2, 2, true, 16, -3.3895313892515355e+38, 3.3895313892515355e+38, 0.0078125, {15, 15, 15, 15, 15, 15, 15, 15, 15, -1, -1, -1, -1, -1, 16, 15, 16, 17, 19, 19, 20}},
  {"float32", 2, 4, true, 16, -3.4028234663852886e+38, 3.4028234663852886e+38, 1.1920928955078125e-07, {16, 16, 16, 16, 16, 16, 16, 16, 16, -1, -1, -1, -1, -1, 16, 16, 16, 17, 19, 19, 20}},
  {"float64", 2, 8, true, 17, -1.7976931348623157e+308, 1.7976931348623157e+308, 2.220446049250313e-16, {17, 17, 17, 17, 17, 17, 17, 17, 17, -1, -1, -1, -1, -1, 17, 17, 17, 17, 20, 20, 20}},
  {"complex32", 3, 4, true, 19, 0.0, 0.0, 0.0, {18, 18, -1, -1, -1, 18, 18, 18, 18, -1, -1, -1, -1, -1, 18, 19, 19, 20, 18, 19, 20}},
  {"complex64", 3, 8, true, 19, 0.0, 0.0, 0.0, {19, 19, -1, -1, -1, 19, 19, 19, 19, -1, -1, -1, -1, -1, 19, 19, 19, 20, 19, 19, 20}},
  {"complex128", 3, 16, true, 20, 0.0, 0.0, 0.0, {20, 20, -1, -1, -1, 20, 20, 20, 20, -1, -1, -1, -1, -1, 20, 20, 20, 20, 20, 20, 20}},
};

static const Operator rows[] = {
  {"add", "tensor self;tensor other;scalar *alpha=1", op_add_Tensor},
  {"add", "tensor self;scalar other;scalar alpha=1", op_add_Scalar},
  {"add_", "tensor self;tensor other;scalar *alpha=1", op_add__Tensor},
  {"add_", "tensor self;scalar other;scalar alpha=1", op_add__Scalar},
  {"sub", "tensor self;tensor other;scalar *alpha=1", op_sub_Tensor},
  {"sub", "tensor self;scalar other;scalar alpha=1", op_sub_Scalar},
  {"sub_", "tensor self;tensor other;scalar *alpha=1", op_sub__Tensor},
  {"sub_", "tensor self;scalar other;scalar alpha=1", op_sub__Scalar},
  {"rsub", "tensor self;tensor other;scalar *alpha=1", op_rsub_Tensor},
  {"rsub", "tensor self;scalar other;scalar alpha=1", op_rsub_Scalar},
  {"mul", "tensor self;tensor other", op_mul_Tensor},
  {"mul", "tensor self;scalar other", op_mul_Scalar},
  {"mul_", "tensor self;tensor other", op_mul__Tensor},
  {"mul_", "tensor self;scalar other", op_mul__Scalar},
  {"div", "tensor self;tensor other", op_div_Tensor},
  {"div", "tensor self;scalar other", op_div_Scalar},
  {"div", "tensor self;tensor other;str? *rounding_mode", op_div_Tensor_mode},
  {"div", "tensor self;scalar other;str? *rounding_mode", op_div_Scalar_mode},
  {"div_", "tensor self;tensor other", op_div__Tensor},
  {"div_", "tensor self;tensor other;str? *rounding_mode", op_div__Tensor_mode},
  {"div_", "tensor self;scalar other", op_div__Scalar},
  {"div_", "tensor self;scalar other;str? *rounding_mode", op_div__Scalar_mode},
  {"true_divide", "tensor self;tensor other", op_true_divide_Tensor},
  {"true_divide", "tensor self;scalar other", op_true_divide_Scalar},
  {"floor_divide", "tensor self;tensor other", op_floor_divide},
  {"floor_divide", "tensor self;scalar other", op_floor_divide_Scalar},
  {"remainder", "tensor self;tensor other", op_remainder_Tensor},
  {"remainder", "tensor self;scalar other", op_remainder_Scalar},
  {"remainder", "scalar self;tensor other", op_remainder_Scalar_Tensor},
  {"remainder_", "tensor self;tensor other", op_remainder__Tensor},
  {"remainder_", "tensor self;scalar other", op_remainder__Scalar},
  {"fmod", "tensor self;tensor other", op_fmod_Tensor},
  {"fmod", "tensor self;scalar other", op_fmod_Scalar},
  {"fmod_", "tensor self;tensor other", op_fmod__Tensor},
  {"fmod_", "tensor self;scalar other", op_fmod__Scalar},
  {"neg", "tensor self", op_neg},
  {"neg_", "tensor self", op_neg_},
  {"abs", "tensor self", op_abs},
  {"abs_", "tensor self", op_abs_},
  {"sign", "tensor self", op_sign},
  {"sign_", "tensor self", op_sign_},
  {"sgn", "tensor self", op_sgn},
  {"pow", "tensor self;tensor exponent", op_pow_Tensor_Tensor},
  {"pow", "tensor self;scalar exponent", op_pow_Tensor_Scalar},
  {"pow", "scalar self;tensor exponent", op_pow_Scalar},
  {"pow_", "tensor self;scalar exponent", op_pow__Scalar},
  {"pow_", "tensor self;tensor exponent", op_pow__Tensor},
  {"square", "tensor self", op_square},
  {"square_", "tensor self", op_square_},
  {"sqrt", "tensor self", op_sqrt},
  {"sqrt_", "tensor self", op_sqrt_},
  {"rsqrt", "tensor self", op_rsqrt},
  {"rsqrt_", "tensor self", op_rsqrt_},
  {"reciprocal", "tensor self", op_reciprocal},
  {"reciprocal_", "tensor self", op_reciprocal_},
  {"exp", "tensor self", op_exp},
  {"exp_", "tensor self", op_exp_},
  {"exp2", "tensor self", op_exp2},
  {"expm1", "tensor self", op_expm1},
  {"log", "tensor self", op_log},
  {"log_", "tensor self", op_log_},
  {"log2", "tensor self", op_log2},
  {"log10", "tensor self", op_log10},
  {"log1p", "tensor self", op_log1p},
  {"log1p_", "tensor self", op_log1p_},
  {"logaddexp", "tensor self;tensor other", op_logaddexp},
  {"xlogy", "tensor self;tensor other", op_xlogy_Tensor},
  {"xlogy", "tensor self;scalar other", op_xlogy_Scalar_Other},
  {"xlogy", "scalar self;tensor other", op_xlogy_Scalar_Self},
  {"logit", "tensor self;float? eps=None", op_logit},
  {"sin", "tensor self", op_sin},
  {"sin_", "tensor self", op_sin_},
  {"cos", "tensor self", op_cos},
  {"cos_", "tensor self", op_cos_},
  {"tan", "tensor self", op_tan},
  {"asin", "tensor self", op_asin},
  {"acos", "tensor self", op_acos},
  {"atan", "tensor self", op_atan},
  {"atan2", "tensor self;tensor other", op_atan2},
  {"sinh", "tensor self", op_sinh},
  {"cosh", "tensor self", op_cosh},
  {"asinh", "tensor self", op_asinh},
  {"acosh", "tensor self", op_acosh},
  {"atanh", "tensor self", op_atanh},
  {"erf", "tensor self", op_erf},
  {"erfc", "tensor self", op_erfc},
  {"erfinv", "tensor self", op_erfinv},
  {"erfinv_", "tensor self", op_erfinv_},
  {"lgamma", "tensor self", op_lgamma},
  {"digamma", "tensor self", op_digamma},
  {"floor", "tensor self", op_floor},
  {"floor_", "tensor self", op_floor_},
  {"ceil", "tensor self", op_ceil},
  {"ceil_", "tensor self", op_ceil_},
  {"round", "tensor self", op_round},
  {"round", "tensor self;int *decimals", op_round_decimals},
  {"round_", "tensor self", op_round_},
  {"round_", "tensor self;int *decimals", op_round__decimals},
  {"trunc", "tensor self", op_trunc},
  {"frac", "tensor self", op_frac},
  {"addcmul", "tensor self;tensor tensor1;tensor tensor2;scalar *value=1", op_addcmul},
  {"addcmul_", "tensor self;tensor tensor1;tensor tensor2;scalar *value=1", op_addcmul_},
  {"addcdiv", "tensor self;tensor tensor1;tensor tensor2;scalar *value=1", op_addcdiv},
  {"addcdiv_", "tensor self;tensor tensor1;tensor tensor2;scalar *value=1", op_addcdiv_},
  {"lerp", "tensor self;tensor end;scalar weight", op_lerp_Scalar},
  {"lerp", "tensor self;tensor end;tensor weight", op_lerp_Tensor},
  {"lerp_", "tensor self;tensor end;scalar weight", op_lerp__Scalar},
  {"lerp_", "tensor self;tensor end;tensor weight", op_lerp__Tensor},
  {"clamp", "tensor self;scalar? min=None;scalar? max=None", op_clamp},
  {"clamp", "tensor self;tensor? min=None;tensor? max=None", op_clamp_Tensor},
  {"clamp_", "tensor self;scalar? min=None;scalar? max=None", op_clamp_},
  {"clamp_", "tensor self;tensor? min=None;tensor? max=None", op_clamp__Tensor},
  {"clip", "tensor self;scalar? min=None;scalar? max=None", op_clip},
  {"clip", "tensor self;tensor? min=None;tensor? max=None", op_clip_Tensor},
  {"clip_", "tensor self;scalar? min=None;scalar? max=None", op_clip_},
  {"clip_", "tensor self;tensor? min=None;tensor? max=None", op_clip__Tensor},
  {"clamp_min", "tensor self;scalar min", op_clamp_min},
  {"clamp_min", "tensor self;tensor min", op_clamp_min_Tensor},
  {"clamp_min_", "tensor self;scalar min", op_clamp_min_},
  {"clamp_min_", "tensor self;tensor min", op_clamp_min__Tensor},
  {"clamp_max", "tensor self;scalar max", op_clamp_max},
  {"clamp_max", "tensor self;tensor max", op_clamp_max_Tensor},
  {"clamp_max_", "tensor self;scalar max", op_clamp_max_},
  {"clamp_max_", "tensor self;tensor max", op_clamp_max__Tensor},
  {"nan_to_num", "tensor self;float? nan=None;float? posinf=None;float? neginf=None", op_nan_to_num},
  {"nan_to_num_", "tensor self;float? nan=None;float? posinf=None;float? neginf=None", op_nan_to_num_},
  {"maximum", "tensor self;tensor other", op_maximum},
  {"minimum", "tensor self;tensor other", op_minimum},
  {"where", "tensor condition;tensor self;tensor other", op_where_self},
  {"where", "tensor condition;tensor self;scalar other", op_where_ScalarOther},
  {"where", "tensor condition;scalar self;tensor other", op_where_ScalarSelf},
  {"where", "tensor condition;scalar self;scalar other", op_where_Scalar},
  {"where", "tensor condition", op_where},
  {"masked_fill", "tensor self;tensor mask;scalar value", op_masked_fill_Scalar},
  {"masked_fill", "tensor self;tensor mask;tensor value", op_masked_fill_Tensor},
  {"masked_fill_", "tensor self;tensor mask;scalar value", op_masked_fill__Scalar},
  {"masked_fill_", "tensor self;tensor mask;tensor value", op_masked_fill__Tensor},
  {"eq", "tensor self;tensor other", op_eq_Tensor},
  {"eq", "tensor self;scalar other", op_eq_Scalar},
  {"ne", "tensor self;tensor other", op_ne_Tensor},
  {"ne", "tensor self;scalar other", op_ne_Scalar},
  {"lt", "tensor self;tensor other", op_lt_Tensor},
  {"lt", "tensor self;scalar other", op_lt_Scalar},
  {"le", "tensor self;tensor other", op_le_Tensor},
  {"le", "tensor self;scalar other", op_le_Scalar},
  {"gt", "tensor self;tensor other", op_gt_Tensor},
  {"gt", "tensor self;scalar other", op_gt_Scalar},
  {"ge", "tensor self;tensor other", op_ge_Tensor},
  {"ge", "tensor self;scalar other", op_ge_Scalar},
  {"equal", "tensor self;tensor other", op_equal},
  {"allclose", "tensor self;tensor other;float rtol=1e-05;float atol=1e-08;bool equal_nan=False", op_allclose},
  {"isclose", "tensor self;tensor other;float rtol=1e-05;float atol=1e-08;bool equal_nan=False", op_isclose},
  {"isnan", "tensor self", op_isnan},
  {"isinf", "tensor self", op_isinf},
  {"isfinite", "tensor self", op_isfinite},
  {"isneginf", "tensor self", op_isneginf},
  {"logical_and", "tensor self;tensor other", op_logical_and},
  {"logical_or", "tensor self;tensor other", op_logical_or},
  {"logical_xor", "tensor self;tensor other", op_logical_xor},
  {"logical_not", "tensor self", op_logical_not},
  {"bitwise_and", "tensor self;tensor other", op_bitwise_and_Tensor},
  {"bitwise_and", "tensor self;scalar other", op_bitwise_and_Scalar},
  {"bitwise_and", "scalar self;tensor other", op_bitwise_and_Scalar_Tensor},
  {"bitwise_and_", "tensor self;tensor other", op_bitwise_and__Tensor},
  {"bitwise_and_", "tensor self;scalar other", op_bitwise_and__Scalar},
  {"bitwise_or", "tensor self;tensor other", op_bitwise_or_Tensor},
  {"bitwise_or", "tensor self;scalar other", op_bitwise_or_Scalar},
  {"bitwise_or", "scalar self;tensor other", op_bitwise_or_Scalar_Tensor},
  {"bitwise_or_", "tensor self;tensor other", op_bitwise_or__Tensor},
  {"bitwise_or_", "tensor self;scalar other", op_bitwise_or__Scalar},
  {"bitwise_xor", "tensor self;tensor other", op_bitwise_xor_Tensor},
  {"bitwise_xor", "tensor self;scalar other", op_bitwise_xor_Scalar},
  {"bitwise_xor", "scalar self;tensor other", op_bitwise_xor_Scalar_Tensor},
  {"bitwise_not", "tensor self", op_bitwise_not},
  {"empty", "int[] size;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None;memoryformat? *memory_format=None", op_empty_memory_format},
  {"zeros", "int[] size;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_zeros},
  {"ones", "int[] size;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_ones},
  {"full", "int[] size;scalar fill_value;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_full},
  {"scalar_tensor", "scalar s;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_scalar_tensor},
  {"empty_like", "tensor self;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None;memoryformat? *memory_format=None", op_empty_like},
  {"zeros_like", "tensor self;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None;memoryformat? *memory_format=None", op_zeros_like},
  {"ones_like", "tensor self;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None;memoryformat? *memory_format=None", op_ones_like},
  {"full_like", "tensor self;scalar fill_value;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None;memoryformat? *memory_format=None", op_full_like},
  {"new_empty", "tensor self;int[] size;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_new_empty},
  {"new_zeros", "tensor self;int[] size;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_new_zeros},
  {"new_ones", "tensor self;int[] size;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_new_ones},
  {"new_full", "tensor self;int[] size;scalar fill_value;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_new_full},
  {"arange", "scalar end;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_arange},
  {"arange", "scalar start;scalar end;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_arange_start},
  {"arange", "scalar start;scalar end;scalar step=1;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_arange_start_step},
  {"linspace", "tensor start;tensor end;int steps;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_linspace_Tensor_Tensor},
  {"linspace", "tensor start;scalar end;int steps;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_linspace_Tensor_Scalar},
  {"linspace", "scalar start;tensor end;int steps;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_linspace_Scalar_Tensor},
  {"linspace", "scalar start;scalar end;int steps;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_linspace},
  {"logspace", "tensor start;tensor end;int steps;float base=10.0;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_logspace_Tensor_Tensor},
  {"logspace", "tensor start;scalar end;int steps;float base=10.0;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_logspace_Tensor_Scalar},
  {"logspace", "scalar start;tensor end;int steps;float base=10.0;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_logspace_Scalar_Tensor},
  {"logspace", "scalar start;scalar end;int steps;float base=10.0;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_logspace},
  {"eye", "int n;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_eye},
  {"eye", "int n;int m;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_eye_m},
  {"rand", "int[] size;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_rand},
  {"randn", "int[] size;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_randn},
  {"randint", "int high;int[] size;scalartype? *dtype=4;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_randint},
  {"randint", "int low;int high;int[] size;scalartype? *dtype=4;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_randint_low},
  {"randperm", "int n;scalartype? *dtype=4;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_randperm},
  {"rand_like", "tensor self;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None;memoryformat? *memory_format=None", op_rand_like},
  {"randn_like", "tensor self;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None;memoryformat? *memory_format=None", op_randn_like},
  {"randint_like", "tensor self;int high;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None;memoryformat? *memory_format=None", op_randint_like},
  {"randint_like", "tensor self;tensor high;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None;memoryformat? *memory_format=None", op_randint_like_Tensor},
  {"randint_like", "tensor self;int low;int high;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None;memoryformat? *memory_format=None", op_randint_like_low_dtype},
  {"normal", "tensor mean;float std=1.0;generator? *generator=None", op_normal_Tensor_float},
  {"normal", "float mean;tensor std;generator? *generator=None", op_normal_float_Tensor},
  {"normal", "tensor mean;tensor std;generator? *generator=None", op_normal_Tensor_Tensor},
  {"normal", "float mean;float std;int[] size;generator? *generator=None;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None", op_normal_float_float},
  {"normal_", "tensor self;float mean=0.0;float std=1.0;generator? *generator=None", op_normal_},
  {"uniform_", "tensor self;float from=0.0;float to=1.0;generator? *generator=None", op_uniform_},
  {"bernoulli", "tensor self;generator? *generator=None", op_bernoulli},
  {"bernoulli", "tensor self;float p;generator? *generator=None", op_bernoulli_p},
  {"bernoulli", "tensor self;tensor p;generator? *generator=None", op_bernoulli_Tensor},
  {"bernoulli_", "tensor self;tensor p;generator? *generator=None", op_bernoulli__Tensor},
  {"bernoulli_", "tensor self;float p=0.5;generator? *generator=None", op_bernoulli__float},
  {"exponential_", "tensor self;float lambd=1.0;generator? *generator=None", op_exponential_},
  {"random_", "tensor self;int from;int? to;generator? *generator=None", op_random__from},
  {"random_", "tensor self;int to;generator? *generator=None", op_random__to},
  {"random_", "tensor self;generator? *generator=None", op_random_},
  {"multinomial", "tensor self;int num_samples;bool replacement=False;generator? *generator=None", op_multinomial},
  {"fill_", "tensor self;scalar value", op_fill__Scalar},
  {"fill_", "tensor self;tensor value", op_fill__Tensor},
  {"zero_", "tensor self", op_zero_},
  {"copy_", "tensor self;tensor src;bool non_blocking=False", op_copy_},
  {"clone", "tensor self;memoryformat? *memory_format=None", op_clone},
  {"contiguous", "tensor self;memoryformat *memory_format=0", op_contiguous},
  {"detach", "tensor self", op_detach},
  {"type_as", "tensor self;tensor other", op_type_as},
  {"view", "tensor self;int[] size", op_view},
  {"view_as", "tensor self;tensor other", op_view_as},
  {"reshape", "tensor self;int[] shape", op_reshape},
  {"reshape_as", "tensor self;tensor other", op_reshape_as},
  {"flatten", "tensor self;int start_dim=0;int end_dim=-1", op_flatten_using_ints},
  {"unflatten", "tensor self;int dim;int[] sizes", op_unflatten_int},
  {"ravel", "tensor self", op_ravel},
  {"squeeze", "tensor self", op_squeeze},
  {"squeeze", "tensor self;int dim", op_squeeze_dim},
  {"squeeze", "tensor self;int[] dim", op_squeeze_dims},
  {"unsqueeze", "tensor self;int dim", op_unsqueeze},
  {"permute", "tensor self;int[] dims", op_permute},
  {"transpose", "tensor self;int dim0;int dim1", op_transpose_int},
  {"swapaxes", "tensor self;int axis0;int axis1", op_swapaxes},
  {"t", "tensor self", op_t},
  {"mT", "tensor self", op_mT},
  {"movedim", "tensor self;int source;int destination", op_movedim_int},
  {"movedim", "tensor self;int[] source;int[] destination", op_movedim_intlist},
  {"expand", "tensor self;int[] size;bool *implicit=False", op_expand},
  {"expand_as", "tensor self;tensor other", op_expand_as},
  {"broadcast_to", "tensor self;int[] size", op_broadcast_to},
  {"broadcast_tensors", "tensor[] tensors", op_broadcast_tensors},
  {"as_strided", "tensor self;int[] size;int[] stride;int? storage_offset=None", op_as_strided},
  {"select", "tensor self;int dim;int index", op_select_int},
  {"slice", "tensor self;int dim=0;int? start=None;int? end=None;int step=1", op_slice_Tensor},
  {"narrow", "tensor self;int dim;int start;int length", op_narrow},
  {"narrow", "tensor self;int dim;tensor start;int length", op_narrow_Tensor},
  {"unbind", "tensor self;int dim=0", op_unbind_int},
  {"split", "tensor self;int split_size;int dim=0", op_split_Tensor},
  {"split", "tensor self;int[] split_size;int dim=0", op_split_sizes},
  {"split_with_sizes", "tensor self;int[] split_sizes;int dim=0", op_split_with_sizes},
  {"chunk", "tensor self;int chunks;int dim=0", op_chunk},
  {"diagonal", "tensor self;int offset=0;int dim1=0;int dim2=1", op_diagonal},
  {"unfold", "tensor self;int dimension;int size;int step", op_unfold},
  {"alias", "tensor self", op_alias},
  {"cat", "tensor[] tensors;int dim=0", op_cat},
  {"concat", "tensor[] tensors;int dim=0", op_concat},
  {"stack", "tensor[] tensors;int dim=0", op_stack},
  {"hstack", "tensor[] tensors", op_hstack},
  {"vstack", "tensor[] tensors", op_vstack},
  {"repeat", "tensor self;int[] repeats", op_repeat},
  {"tile", "tensor self;int[] dims", op_tile},
  {"repeat_interleave", "tensor repeats;int? *output_size=None", op_repeat_interleave_Tensor},
  {"repeat_interleave", "tensor self;tensor repeats;int? dim=None;int? *output_size=None", op_repeat_interleave_self_Tensor},
  {"repeat_interleave", "tensor self;int repeats;int? dim=None;int? *output_size=None", op_repeat_interleave_self_int},
  {"flip", "tensor self;int[] dims", op_flip},
  {"roll", "tensor self;int[1] shifts;int[1] dims=[]", op_roll},
  {"tril", "tensor self;int diagonal=0", op_tril},
  {"tril_", "tensor self;int diagonal=0", op_tril_},
  {"triu", "tensor self;int diagonal=0", op_triu},
  {"triu_", "tensor self;int diagonal=0", op_triu_},
  {"diag", "tensor self;int diagonal=0", op_diag},
  {"diag_embed", "tensor self;int offset=0;int dim1=-2;int dim2=-1", op_diag_embed},
  {"trace", "tensor self", op_trace},
  {"meshgrid", "tensor[] tensors", op_meshgrid},
  {"meshgrid", "tensor[] tensors;str *indexing", op_meshgrid_indexing},
  {"pad", "tensor self;int[] pad;str mode='constant';float? value=None", op_pad},
  {"constant_pad_nd", "tensor self;int[] pad;scalar value=0", op_constant_pad_nd},
  {"pixel_shuffle", "tensor self;int upscale_factor", op_pixel_shuffle},
  {"pixel_unshuffle", "tensor self;int downscale_factor", op_pixel_unshuffle},
  {"gather", "tensor self;int dim;tensor index;bool *sparse_grad=False", op_gather},
  {"scatter", "tensor self;int dim;tensor index;scalar value", op_scatter_value},
  {"scatter", "tensor self;int dim;tensor index;tensor src", op_scatter_src},
  {"scatter", "tensor self;int dim;tensor index;tensor src;str *reduce", op_scatter_reduce},
  {"scatter", "tensor self;int dim;tensor index;scalar value;str *reduce", op_scatter_value_reduce},
  {"scatter_", "tensor self;int dim;tensor index;tensor src", op_scatter__src},
  {"scatter_", "tensor self;int dim;tensor index;scalar value", op_scatter__value},
  {"scatter_", "tensor self;int dim;tensor index;tensor src;str *reduce", op_scatter__reduce},
  {"scatter_", "tensor self;int dim;tensor index;scalar value;str *reduce", op_scatter__value_reduce},
  {"scatter_add", "tensor self;int dim;tensor index;tensor src", op_scatter_add},
  {"scatter_add_", "tensor self;int dim;tensor index;tensor src", op_scatter_add_},
  {"index_select", "tensor self;int dim;tensor index", op_index_select},
  {"index_add", "tensor self;int dim;tensor index;tensor source;scalar *alpha=1", op_index_add},
  {"index_add_", "tensor self;int dim;tensor index;tensor source;scalar *alpha=1", op_index_add_},
  {"index_fill", "tensor self;int dim;tensor index;tensor value", op_index_fill_int_Tensor},
  {"index_fill", "tensor self;int dim;tensor index;scalar value", op_index_fill_int_Scalar},
  {"index_fill_", "tensor self;int dim;tensor index;tensor value", op_index_fill__int_Tensor},
  {"index_fill_", "tensor self;int dim;tensor index;scalar value", op_index_fill__int_Scalar},
  {"index_copy", "tensor self;int dim;tensor index;tensor source", op_index_copy},
  {"index_copy_", "tensor self;int dim;tensor index;tensor source", op_index_copy_},
  {"masked_select", "tensor self;tensor mask", op_masked_select},
  {"nonzero", "tensor self", op_nonzero},
  {"one_hot", "tensor self;int num_classes=-1", op_one_hot},
  {"take_along_dim", "tensor self;tensor indices;int? dim=None", op_take_along_dim},
  {"sum", "tensor self;int[1]? dim;bool keepdim=False;scalartype? *dtype=None", op_sum_dim_IntList},
  {"sum", "tensor self;scalartype? *dtype=None", op_sum},
  {"mean", "tensor self;scalartype? *dtype=None", op_mean},
  {"mean", "tensor self;int[1]? dim;bool keepdim=False;scalartype? *dtype=None", op_mean_dim},
  {"prod", "tensor self;scalartype? *dtype=None", op_prod},
  {"prod", "tensor self;int dim;bool keepdim=False;scalartype? *dtype=None", op_prod_dim_int},
  {"var", "tensor self;bool unbiased=True", op_var},
  {"var", "tensor self;int[1]? dim;bool unbiased=True;bool keepdim=False", op_var_dim},
  {"var", "tensor self;int[1]? dim=None;scalar? *correction=None;bool *keepdim=False", op_var_correction},
  {"std", "tensor self;bool unbiased=True", op_std},
  {"std", "tensor self;int[1]? dim;bool unbiased=True;bool keepdim=False", op_std_dim},
  {"std", "tensor self;int[1]? dim=None;scalar? *correction=None;bool *keepdim=False", op_std_correction},
  {"var_mean", "tensor self;bool unbiased=True", op_var_mean},
  {"var_mean", "tensor self;int[1]? dim;bool unbiased=True;bool keepdim=False", op_var_mean_dim},
  {"var_mean", "tensor self;int[1]? dim=None;scalar? *correction=None;bool *keepdim=False", op_var_mean_correction},
  {"std_mean", "tensor self;bool unbiased=True", op_std_mean},
  {"std_mean", "tensor self;int[1]? dim;bool unbiased=True;bool keepdim=False", op_std_mean_dim},
  {"std_mean", "tensor self;int[1]? dim=None;scalar? *correction=None;bool *keepdim=False", op_std_mean_correction},
  {"norm", "tensor self;scalar p=2", op_norm_Scalar},
  {"norm", "tensor self;scalar? p;int[1] dim;bool keepdim=False", op_norm_ScalarOpt_dim},
  {"norm", "tensor self;scalar? p;int[1] dim;bool keepdim;scalartype *dtype", op_norm_ScalarOpt_dim_dtype},
  {"norm", "tensor self;scalar? p;scalartype *dtype", op_norm_ScalarOpt_dtype},
  {"linalg_vector_norm", "tensor self;scalar ord=2;int[1]? dim=None;bool keepdim=False;scalartype? *dtype=None", op_linalg_vector_norm},
  {"logsumexp", "tensor self;int[1] dim;bool keepdim=False", op_logsumexp},
  {"amax", "tensor self;int[1] dim=[];bool keepdim=False", op_amax},
  {"amin", "tensor self;int[1] dim=[];bool keepdim=False", op_amin},
  {"max", "tensor self;tensor other", op_max_other},
  {"max", "tensor self", op_max},
  {"max", "tensor self;int dim;bool keepdim=False", op_max_dim},
  {"min", "tensor self;tensor other", op_min_other},
  {"min", "tensor self", op_min},
  {"min", "tensor self;int dim;bool keepdim=False", op_min_dim},
  {"argmax", "tensor self;int? dim=None;bool keepdim=False", op_argmax},
  {"argmin", "tensor self;int? dim=None;bool keepdim=False", op_argmin},
  {"any", "tensor self", op_any},
  {"any", "tensor self;int dim;bool keepdim=False", op_any_dim},
  {"any", "tensor self;int[]? dim=None;bool keepdim=False", op_any_dims},
  {"all", "tensor self", op_all},
  {"all", "tensor self;int dim;bool keepdim=False", op_all_dim},
  {"all", "tensor self;int[]? dim=None;bool keepdim=False", op_all_dims},
  {"count_nonzero", "tensor self;int? dim=None", op_count_nonzero},
  {"count_nonzero", "tensor self;int[] dim", op_count_nonzero_dim_IntList},
  {"cumsum", "tensor self;int dim;scalartype? *dtype=None", op_cumsum},
  {"cumprod", "tensor self;int dim;scalartype? *dtype=None", op_cumprod},
  {"diff", "tensor self;int n=1;int dim=-1;tensor? prepend=None;tensor? append=None", op_diff},
  {"sort", "tensor self;int dim=-1;bool descending=False", op_sort},
  {"sort", "tensor self;bool? *stable;int *dim=-1;bool *descending=False", op_sort_stable},
  {"argsort", "tensor self;int dim=-1;bool descending=False", op_argsort},
  {"argsort", "tensor self;bool *stable;int *dim=-1;bool *descending=False", op_argsort_stable},
  {"topk", "tensor self;int k;int dim=-1;bool largest=True;bool sorted=True", op_topk},
  {"median", "tensor self", op_median},
  {"median", "tensor self;int dim;bool keepdim=False", op_median_dim},
  {"searchsorted", "tensor sorted_sequence;tensor self;bool *out_int32=False;bool *right=False;str? *side=None;tensor? *sorter=None", op_searchsorted_Tensor},
  {"bucketize", "tensor self;tensor boundaries;bool *out_int32=False;bool *right=False", op_bucketize_Tensor},
  {"matmul", "tensor self;tensor other", op_matmul},
  {"mm", "tensor self;tensor mat2", op_mm},
  {"bmm", "tensor self;tensor mat2", op_bmm},
  {"mv", "tensor self;tensor vec", op_mv},
  {"dot", "tensor self;tensor tensor", op_dot},
  {"outer", "tensor self;tensor vec2", op_outer},
  {"addmm", "tensor self;tensor mat1;tensor mat2;scalar *beta=1;scalar *alpha=1", op_addmm},
  {"addmm_", "tensor self;tensor mat1;tensor mat2;scalar *beta=1;scalar *alpha=1", op_addmm_},
  {"addmv", "tensor self;tensor mat;tensor vec;scalar *beta=1;scalar *alpha=1", op_addmv},
  {"baddbmm", "tensor self;tensor batch1;tensor batch2;scalar *beta=1;scalar *alpha=1", op_baddbmm},
  {"linear", "tensor input;tensor weight;tensor? bias=None", op_linear},
  {"bilinear", "tensor input1;tensor input2;tensor weight;tensor? bias=None", op_bilinear},
  {"einsum", "str equation;tensor[] tensors;int[]? *path=None", op_einsum},
  {"cosine_similarity", "tensor x1;tensor x2;int dim=1;float eps=1e-08", op_cosine_similarity},
  {"pairwise_distance", "tensor x1;tensor x2;float p=2.0;float eps=1e-06;bool keepdim=False", op_pairwise_distance},
  {"relu", "tensor self", op_relu},
  {"relu_", "tensor self", op_relu_},
  {"relu6", "tensor self", op_relu6},
  {"leaky_relu", "tensor self;scalar negative_slope=0.01", op_leaky_relu},
  {"leaky_relu_", "tensor self;scalar negative_slope=0.01", op_leaky_relu_},
  {"prelu", "tensor self;tensor weight", op_prelu},
  {"elu", "tensor self;scalar alpha=1;scalar scale=1;scalar input_scale=1", op_elu},
  {"elu_", "tensor self;scalar alpha=1;scalar scale=1;scalar input_scale=1", op_elu_},
  {"selu", "tensor self", op_selu},
  {"celu", "tensor self;scalar alpha=1.0", op_celu},
  {"gelu", "tensor self;str *approximate='none'", op_gelu},
  {"silu", "tensor self", op_silu},
  {"silu_", "tensor self", op_silu_},
  {"mish", "tensor self", op_mish},
  {"softplus", "tensor self;scalar beta=1;scalar threshold=20", op_softplus},
  {"hardtanh", "tensor self;scalar min_val=-1;scalar max_val=1", op_hardtanh},
  {"hardtanh_", "tensor self;scalar min_val=-1;scalar max_val=1", op_hardtanh_},
  {"hardsigmoid", "tensor self", op_hardsigmoid},
  {"hardsigmoid_", "tensor self", op_hardsigmoid_},
  {"hardswish", "tensor self", op_hardswish},
  {"hardswish_", "tensor self", op_hardswish_},
  {"threshold", "tensor self;scalar threshold;scalar value", op_threshold},
  {"threshold_", "tensor self;scalar threshold;scalar value", op_threshold_},
  {"hardshrink", "tensor self;scalar lambd=0.5", op_hardshrink},
  {"softshrink", "tensor self;scalar lambd=0.5", op_softshrink},
  {"log_sigmoid", "tensor self", op_log_sigmoid},
  {"glu", "tensor self;int dim=-1", op_glu},
  {"tanh", "tensor self", op_tanh},
  {"tanh_", "tensor self", op_tanh_},
  {"sigmoid", "tensor self", op_sigmoid},
  {"sigmoid_", "tensor self", op_sigmoid_},
  {"softmax", "tensor self;int dim;scalartype? dtype=None", op_softmax_int},
  {"log_softmax", "tensor self;int dim;scalartype? dtype=None", op_log_softmax_int},
  {"dropout", "tensor input;float p;bool train", op_dropout},
  {"dropout_", "tensor self;float p;bool train", op_dropout_},
  {"feature_dropout", "tensor input;float p;bool train", op_feature_dropout},
  {"feature_dropout_", "tensor self;float p;bool train", op_feature_dropout_},
  {"alpha_dropout", "tensor input;float p;bool train", op_alpha_dropout},
  {"conv1d", "tensor input;tensor weight;tensor? bias=None;int[1] stride=[1];int[1] padding=[0];int[1] dilation=[1];int groups=1", op_conv1d},
  {"conv1d", "tensor input;tensor weight;tensor? bias=None;int[1] stride=[1];str padding='valid';int[1] dilation=[1];int groups=1", op_conv1d_padding},
  {"conv2d", "tensor input;tensor weight;tensor? bias=None;int[2] stride=[1, 1];int[2] padding=[0, 0];int[2] dilation=[1, 1];int groups=1", op_conv2d},
  {"conv2d", "tensor input;tensor weight;tensor? bias=None;int[2] stride=[1, 1];str padding='valid';int[2] dilation=[1, 1];int groups=1", op_conv2d_padding},
  {"conv3d", "tensor input;tensor weight;tensor? bias=None;int[3] stride=[1, 1, 1];int[3] padding=[0, 0, 0];int[3] dilation=[1, 1, 1];int groups=1", op_conv3d},
  {"conv3d", "tensor input;tensor weight;tensor? bias=None;int[3] stride=[1, 1, 1];str padding='valid';int[3] dilation=[1, 1, 1];int groups=1", op_conv3d_padding},
  {"conv_transpose1d", "tensor input;tensor weight;tensor? bias=None;int[1] stride=[1];int[1] padding=[0];int[1] output_padding=[0];int groups=1;int[1] dilation=[1]", op_conv_transpose1d},
  {"conv_transpose2d", "tensor input;tensor weight;tensor? bias=None;int[2] stride=[1, 1];int[2] padding=[0, 0];int[2] output_padding=[0, 0];int groups=1;int[2] dilation=[1, 1]", op_conv_transpose2d_input},
  {"conv_transpose3d", "tensor input;tensor weight;tensor? bias=None;int[3] stride=[1, 1, 1];int[3] padding=[0, 0, 0];int[3] output_padding=[0, 0, 0];int groups=1;int[3] dilation=[1, 1, 1]", op_conv_transpose3d_input},
  {"convolution", "tensor input;tensor weight;tensor? bias;int[] stride;int[] padding;int[] dilation;bool transposed;int[] output_padding;int groups", op_convolution},
  {"max_pool1d", "tensor self;int[1] kernel_size;int[1] stride=[];int[1] padding=[0];int[1] dilation=[1];bool ceil_mode=False", op_max_pool1d},
  {"max_pool2d", "tensor self;int[2] kernel_size;int[2] stride=[];int[2] padding=[0, 0];int[2] dilation=[1, 1];bool ceil_mode=False", op_max_pool2d},
  {"max_pool3d", "tensor self;int[3] kernel_size;int[3] stride=[];int[3] padding=[0, 0, 0];int[3] dilation=[1, 1, 1];bool ceil_mode=False", op_max_pool3d},
  {"max_pool2d_with_indices", "tensor self;int[2] kernel_size;int[2] stride=[];int[2] padding=[0, 0];int[2] dilation=[1, 1];bool ceil_mode=False", op_max_pool2d_with_indices},
  {"avg_pool1d", "tensor self;int[1] kernel_size;int[1] stride=[];int[1] padding=[0];bool ceil_mode=False;bool count_include_pad=True", op_avg_pool1d},
  {"avg_pool2d", "tensor self;int[2] kernel_size;int[2] stride=[];int[2] padding=[0, 0];bool ceil_mode=False;bool count_include_pad=True;int? divisor_override=None", op_avg_pool2d},
  {"avg_pool3d", "tensor self;int[3] kernel_size;int[3] stride=[];int[3] padding=[0, 0, 0];bool ceil_mode=False;bool count_include_pad=True;int? divisor_override=None", op_avg_pool3d},
  {"adaptive_avg_pool1d", "tensor self;int[1] output_size", op_adaptive_avg_pool1d},
  {"adaptive_avg_pool2d", "tensor self;int[2] output_size", op_adaptive_avg_pool2d},
  {"adaptive_avg_pool3d", "tensor self;int[3] output_size", op_adaptive_avg_pool3d},
  {"adaptive_max_pool1d", "tensor self;int[1] output_size", op_adaptive_max_pool1d},
  {"adaptive_max_pool2d", "tensor self;int[2] output_size", op_adaptive_max_pool2d},
  {"adaptive_max_pool3d", "tensor self;int[3] output_size", op_adaptive_max_pool3d},
  {"batch_norm", "tensor input;tensor? weight;tensor? bias;tensor? running_mean;tensor? running_var;bool training;float momentum;float eps;bool cudnn_enabled", op_batch_norm},
  {"instance_norm", "tensor input;tensor? weight;tensor? bias;tensor? running_mean;tensor? running_var;bool use_input_stats;float momentum;float eps;bool cudnn_enabled", op_instance_norm},
  {"layer_norm", "tensor input;int[] normalized_shape;tensor? weight=None;tensor? bias=None;float eps=1e-05;bool cudnn_enable=True", op_layer_norm},
  {"group_norm", "tensor input;int num_groups;tensor? weight=None;tensor? bias=None;float eps=1e-05;bool cudnn_enabled=True", op_group_norm},
  {"rms_norm", "tensor input;int[] normalized_shape;tensor? weight=None;float? eps=None", op_rms_norm},
  {"embedding", "tensor weight;tensor indices;int padding_idx=-1;bool scale_grad_by_freq=False;bool sparse=False", op_embedding},
  {"scaled_dot_product_attention", "tensor query;tensor key;tensor value;tensor? attn_mask=None;float dropout_p=0.0;bool is_causal=False;float? *scale=None;bool *enable_gqa=False", op_scaled_dot_product_attention},
  {"lstm", "tensor input;tensor[] hx;tensor[] params;bool has_biases;int num_layers;float dropout;bool train;bool bidirectional;bool batch_first", op_lstm_input},
  {"lstm", "tensor data;tensor batch_sizes;tensor[] hx;tensor[] params;bool has_biases;int num_layers;float dropout;bool train;bool bidirectional", op_lstm_data},
  {"gru", "tensor input;tensor hx;tensor[] params;bool has_biases;int num_layers;float dropout;bool train;bool bidirectional;bool batch_first", op_gru_input},
  {"gru", "tensor data;tensor batch_sizes;tensor hx;tensor[] params;bool has_biases;int num_layers;float dropout;bool train;bool bidirectional", op_gru_data},
  {"rnn_tanh", "tensor input;tensor hx;tensor[] params;bool has_biases;int num_layers;float dropout;bool train;bool bidirectional;bool batch_first", op_rnn_tanh_input},
  {"rnn_tanh", "tensor data;tensor batch_sizes;tensor hx;tensor[] params;bool has_biases;int num_layers;float dropout;bool train;bool bidirectional", op_rnn_tanh_data},
  {"rnn_relu", "tensor input;tensor hx;tensor[] params;bool has_biases;int num_layers;float dropout;bool train;bool bidirectional;bool batch_first", op_rnn_relu_input},
  {"rnn_relu", "tensor data;tensor batch_sizes;tensor hx;tensor[] params;bool has_biases;int num_layers;float dropout;bool train;bool bidirectional", op_rnn_relu_data},
  {"lstm_cell", "tensor input;tensor[] hx;tensor w_ih;tensor w_hh;tensor? b_ih=None;tensor? b_hh=None", op_lstm_cell},
  {"gru_cell", "tensor input;tensor hx;tensor w_ih;tensor w_hh;tensor? b_ih=None;tensor? b_hh=None", op_gru_cell},
  {"rnn_tanh_cell", "tensor input;tensor hx;tensor w_ih;tensor w_hh;tensor? b_ih=None;tensor? b_hh=None", op_rnn_tanh_cell},
  {"rnn_relu_cell", "tensor input;tensor hx;tensor w_ih;tensor w_hh;tensor? b_ih=None;tensor? b_hh=None", op_rnn_relu_cell},
  {"mse_loss", "tensor self;tensor target;int reduction=1", op_mse_loss},
  {"l1_loss", "tensor self;tensor target;int reduction=1", op_l1_loss},
  {"smooth_l1_loss", "tensor self;tensor target;int reduction=1;float beta=1.0", op_smooth_l1_loss},
  {"huber_loss", "tensor self;tensor target;int reduction=1;float delta=1.0", op_huber_loss},
  {"nll_loss", "tensor self;tensor target;tensor? weight=None;int reduction=1;int ignore_index=-100", op_nll_loss},
  {"cross_entropy_loss", "tensor self;tensor target;tensor? weight=None;int reduction=1;int ignore_index=-100;float label_smoothing=0.0", op_cross_entropy_loss},
  {"binary_cross_entropy", "tensor self;tensor target;tensor? weight=None;int reduction=1", op_binary_cross_entropy},
  {"binary_cross_entropy_with_logits", "tensor self;tensor target;tensor? weight=None;tensor? pos_weight=None;int reduction=1", op_binary_cross_entropy_with_logits},
  {"kl_div", "tensor self;tensor target;int reduction=1;bool *log_target=False", op_kl_div},
  {"margin_ranking_loss", "tensor input1;tensor input2;tensor target;float margin=0.0;int reduction=1", op_margin_ranking_loss},
  {"cosine_embedding_loss", "tensor input1;tensor input2;tensor target;float margin=0.0;int reduction=1", op_cosine_embedding_loss},
  {"triplet_margin_loss", "tensor anchor;tensor positive;tensor negative;float margin=1.0;float p=2.0;float eps=1e-06;bool swap=False;int reduction=1", op_triplet_margin_loss},
  {"to", "tensor self;device device;scalartype dtype;bool non_blocking=False;bool copy=False;memoryformat? memory_format=None", op_to_device},
  {"to", "tensor self;scalartype dtype;bool non_blocking=False;bool copy=False;memoryformat? memory_format=None", op_to_dtype},
  {"to", "tensor self;tensor other;bool non_blocking=False;bool copy=False;memoryformat? memory_format=None", op_to_other},
  {"to", "tensor self;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None;bool *non_blocking=False;bool *copy=False;memoryformat? *memory_format=None", op_to_dtype_layout},
  {"_to_copy", "tensor self;scalartype? *dtype=None;layout? *layout=None;device? *device=None;bool? *pin_memory=None;bool *non_blocking=False;memoryformat? *memory_format=None", op__to_copy},
  {"index", "tensor self;tensor[] indices", op_index_Tensor},
  {"index_put", "tensor self;tensor[] indices;tensor values;bool accumulate=False", op_index_put},
  {"index_put_", "tensor self;tensor[] indices;tensor values;bool accumulate=False", op_index_put_},
  {"_convolution", "tensor input;tensor weight;tensor? bias;int[] stride;int[] padding;int[] dilation;bool transposed;int[] output_padding;int groups;bool benchmark;bool deterministic;bool cudnn_enabled", op__convolution_deprecated},
  {"_convolution", "tensor input;tensor weight;tensor? bias;int[] stride;int[] padding;int[] dilation;bool transposed;int[] output_padding;int groups;bool benchmark;bool deterministic;bool cudnn_enabled;bool allow_tf32", op__convolution},
  {"_unsafe_view", "tensor self;int[] size", op__unsafe_view},
  {"_softmax", "tensor self;int dim;bool half_to_float", op__softmax},
  {"_log_softmax", "tensor self;int dim;bool half_to_float", op__log_softmax},
  {"_safe_softmax", "tensor self;int dim;scalartype? dtype=None", op__safe_softmax},
  {"nll_loss_nd", "tensor self;tensor target;tensor? weight=None;int reduction=1;int ignore_index=-100", op_nll_loss_nd},
  {"lift_fresh_copy", "tensor self", op_lift_fresh_copy},
  {"_native_multi_head_attention", "tensor query;tensor key;tensor value;int embed_dim;int num_head;tensor qkv_weight;tensor qkv_bias;tensor proj_weight;tensor proj_bias;tensor? mask=None;bool need_weights=True;bool average_attn_weights=True;int? mask_type=None", op__native_multi_head_attention},
  {"_transformer_encoder_layer_fwd", "tensor src;int embed_dim;int num_heads;tensor qkv_weight;tensor qkv_bias;tensor proj_weight;tensor proj_bias;bool use_gelu;bool norm_first;float eps;tensor norm_weight_1;tensor norm_bias_1;tensor norm_weight_2;tensor norm_bias_2;tensor ffn_weight_1;tensor ffn_bias_1;tensor ffn_weight_2;tensor ffn_bias_2;tensor? mask=None;int? mask_type=None", op__transformer_encoder_layer_fwd},
  {"_assert_tensor_metadata", "tensor a;int[]? size=None;int[]? stride=None;scalartype? dtype=None;device? *device=None;layout? *layout=None", op__assert_tensor_metadata},
  {"__and__", "tensor self;scalar other", op___and___Scalar},
  {"__and__", "tensor self;tensor other", op___and___Tensor},
  {"__or__", "tensor self;tensor other", op___or___Tensor},
  {"__or__", "tensor self;scalar other", op___or___Scalar},
  {"numpy_T", "tensor self", op_numpy_T},
  {"upsample_nearest1d", "tensor input;int[]? output_size;float[]? scale_factors", op_upsample_nearest1d_vec},
  {"upsample_nearest2d", "tensor input;int[]? output_size;float[]? scale_factors", op_upsample_nearest2d_vec},
  {"upsample_linear1d", "tensor input;int[]? output_size;bool align_corners;float[]? scale_factors", op_upsample_linear1d_vec},
  {"upsample_bilinear2d", "tensor input;int[]? output_size;bool align_corners;float[]? scale_factors", op_upsample_bilinear2d_vec},
  {"reflection_pad1d", "tensor self;int[2] padding", op_reflection_pad1d},
  {"reflection_pad2d", "tensor self;int[4] padding", op_reflection_pad2d},
  {"unsafe_chunk", "tensor self;int chunks;int dim=0", op_unsafe_chunk},
  {"unsafe_split", "tensor self;int split_size;int dim=0", op_unsafe_split_Tensor},
  {"_convolution_mode", "tensor input;tensor weight;tensor? bias;int[] stride;str padding;int[] dilation;int groups", op__convolution_mode},
  {"lift_fresh", "tensor self", op_lift_fresh},
  {"__iand__", "tensor self;tensor other", op___iand___Tensor},
  {"__iand__", "tensor self;scalar other", op___iand___Scalar},
  {"__ior__", "tensor self;tensor other", op___ior___Tensor},
  {"__ior__", "tensor self;scalar other", op___ior___Scalar},
  {"_native_batch_norm_legit_no_training", "tensor input;tensor? weight;tensor? bias;tensor running_mean;tensor running_var;float momentum;float eps", op__native_batch_norm_legit_no_training},
  {"functional_interpolate", "tensor input;int[]? size;float[]? scale_factor;str mode;bool? align_corners;bool? recompute_scale_factor;bool antialias", op_functional_interpolate},
  {"functional_normalize", "tensor input;float p;int dim;float eps", op_functional_normalize},
  {"functional_batch_norm", "tensor input;tensor? running_mean;tensor? running_var;tensor? weight;tensor? bias;bool training;float momentum;float eps", op_functional_batch_norm},
  {"functional_multi_head_attention_forward", "tensor query;tensor key;tensor value;int embed_dim_to_check;int num_heads;tensor? in_proj_weight;tensor? in_proj_bias;tensor? bias_k;tensor? bias_v;bool add_zero_attn;float dropout_p;tensor out_proj_weight;tensor? out_proj_bias;bool training;tensor? key_padding_mask;bool need_weights;tensor? attn_mask;bool use_separate_proj_weight;tensor? q_proj_weight;tensor? k_proj_weight;tensor? v_proj_weight;tensor? static_k;tensor? static_v;bool average_attn_weights", op_functional_multi_head_attention_forward},
};
const std::span<const Operator> operators = rows;

void declare_primitives() {
  dtype_bool = &kind_on_cpu(DType(0));
  dtype_uint8 = &kind_on_cpu(DType(1));
  dtype_uint16 = &kind_on_cpu(DType(2));
  dtype_uint32 = &kind_on_cpu(DType(3));
  dtype_uint64 = &kind_on_cpu(DType(4));
  dtype_int8 = &kind_on_cpu(DType(5));
  dtype_int16 = &kind_on_cpu(DType(6));
  dtype_int32 = &kind_on_cpu(DType(7));
  dtype_int64 = &kind_on_cpu(DType(8));
  dtype_float8_e4m3fn = &kind_on_cpu(DType(9));
  dtype_float8_e4m3fnuz = &kind_on_cpu(DType(10));
  dtype_float8_e5m2 = &kind_on_cpu(DType(11));
  dtype_float8_e5m2fnuz = &kind_on_cpu(DType(12));
  dtype_float8_e8m0fnu = &kind_on_cpu(DType(13));
  dtype_float16 = &kind_on_cpu(DType(14));
  dtype_bfloat16 = &kind_on_cpu(DType(15));
  dtype_float32 = &kind_on_cpu(DType(16));
  dtype_float64 = &kind_on_cpu(DType(17));
  dtype_complex32 = &kind_on_cpu(DType(18));
  dtype_complex64 = &kind_on_cpu(DType(19));
  dtype_complex128 = &kind_on_cpu(DType(20));
  p_add = declare({"add", "AddBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 2, {{0, rule_add_d_input, {}}, {1, rule_add_d_other, {}}}, nullptr, 0x3, nullptr, nullptr});
  p_add_scaled = declare({"add_scaled", "AddBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 3, {{0, rule_add_scaled_d_input, {}}, {1, rule_add_scaled_d_other, {2}}}, nullptr, 0x7, nullptr, nullptr});
  p_sub = declare({"sub", "SubBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1ffffe, 2, {{0, rule_sub_d_input, {}}, {1, rule_sub_d_other, {}}}, nullptr, 0x3, nullptr, rule_sub_check});
  p_mul = declare({"mul", "MulBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 2, {{0, rule_mul_d_input, {1}}, {1, rule_mul_d_other, {0}}}, nullptr, 0x3, nullptr, nullptr});
  p_div = declare({"div", "DivBackward0", Primitive::kPointwise, kHolomorphic | kToFloat | kNumbers, 0x1fffff, 2, {{0, rule_div_d_input, {1}}, {1, rule_div_d_other, {0, 1}}}, nullptr, 0x3, nullptr, nullptr});
  p_floor_divide = declare({"floor_divide", "DivBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x3fffe, 2, {{0, rule_floor_divide_d_input, {}}, {1, rule_floor_divide_d_other, {}}}, nullptr, 0x3, nullptr, nullptr});
  p_trunc_divide = declare({"trunc_divide", "DivBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x3fffe, 2, {{0, rule_trunc_divide_d_input, {}}, {1, rule_trunc_divide_d_other, {}}}, nullptr, 0x3, nullptr, nullptr});
  p_remainder = declare({"remainder", "RemainderBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x3fffe, 2, {{0, rule_remainder_d_input, {}}, {1, rule_remainder_d_other, {0, 1}}}, nullptr, 0x3, nullptr, nullptr});
  p_fmod = declare({"fmod", "FmodBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x3fffe, 2, {{0, rule_fmod_d_input, {}}, {1, rule_fmod_d_other, {0, 1}}}, nullptr, 0x3, nullptr, nullptr});
  p_neg = declare({"neg", "NegBackward0", Primitive::kPointwise, kHolomorphic, 0x1ffffe, 1, {{0, rule_neg_d_input, {}}}, nullptr, 0x1, nullptr, nullptr});
  p_abs = declare({"abs", "AbsBackward0", Primitive::kPointwise, 0, 0x1ffffe, 1, {{0, rule_abs_d_input, {0}}}, nullptr, 0x1, rule_abs_returns, nullptr});
  p_sign = declare({"sign", "SignBackward0", Primitive::kPointwise, kHolomorphic, 0x3ffff, 1, {{0, rule_sign_d_input, {}}}, nullptr, 0x1, nullptr, nullptr});
  p_sgn = declare({"sgn", "SgnBackward0", Primitive::kPointwise, 0, 0x1fffff, 1, {{0, rule_sgn_d_input, {0, kResult}}}, nullptr, 0x1, nullptr, nullptr});
  p_first_power = declare({"first_power", "PowBackward0", Primitive::kPointwise, kHolomorphic, 0x1fffff, 1, {{0, rule_first_power_d_input, {}}}, nullptr, 0x1, nullptr, nullptr});
  p_square = declare({"square", "PowBackward0", Primitive::kPointwise, kHolomorphic, 0x1fffff, 1, {{0, rule_square_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_cube = declare({"cube", "PowBackward0", Primitive::kPointwise, kHolomorphic, 0x1fffff, 1, {{0, rule_cube_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_sqrt = declare({"sqrt", "SqrtBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_sqrt_d_input, {kResult}}}, nullptr, 0x1, nullptr, nullptr});
  p_rsqrt = declare({"rsqrt", "RsqrtBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_rsqrt_d_input, {kResult}}}, nullptr, 0x1, nullptr, nullptr});
  p_reciprocal = declare({"reciprocal", "ReciprocalBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_reciprocal_d_input, {kResult}}}, nullptr, 0x1, nullptr, nullptr});
  p_inverse_square = declare({"inverse_square", "PowBackward0", Primitive::kPointwise, kHolomorphic, 0x1fffff, 1, {{0, rule_inverse_square_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_pow = declare({"pow", "PowBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 2, {{0, rule_pow_d_input, {0, 1}}, {1, rule_pow_d_exponent, {0, 1, kResult}}}, nullptr, 0x3, nullptr, nullptr});
  p_exp = declare({"exp", "ExpBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_exp_d_input, {kResult}}}, nullptr, 0x1, nullptr, nullptr});
  p_exp2 = declare({"exp2", "Exp2Backward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_exp2_d_input, {kResult}}}, nullptr, 0x1, nullptr, nullptr});
  p_expm1 = declare({"expm1", "Expm1Backward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_expm1_d_input, {kResult}}}, nullptr, 0x1, nullptr, nullptr});
  p_log = declare({"log", "LogBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_log_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_log2 = declare({"log2", "Log2Backward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_log2_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_log10 = declare({"log10", "Log10Backward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_log10_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_log1p = declare({"log1p", "Log1PBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_log1p_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_logaddexp = declare({"logaddexp", "LogaddexpBackward0", Primitive::kPointwise, kHolomorphic, 0x1ffe00, 2, {{0, rule_logaddexp_d_input, {0, 1}}, {1, rule_logaddexp_d_other, {0, 1}}}, nullptr, 0x3, nullptr, nullptr});
  p_xlogy = declare({"xlogy", "XlogyBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x3fe00, 2, {{0, rule_xlogy_d_input, {0, 1}}, {1, rule_xlogy_d_other, {0, 1}}}, nullptr, 0x3, nullptr, nullptr});
  p_logit = declare({"logit", "LogitBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x3fe00, 2, {{0, rule_logit_d_input, {0, 1}}}, forward_logit, 0x1, nullptr, nullptr});
  p_sin = declare({"sin", "SinBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_sin_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_cos = declare({"cos", "CosBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_cos_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_tan = declare({"tan", "TanBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_tan_d_input, {kResult}}}, nullptr, 0x1, nullptr, nullptr});
  p_asin = declare({"asin", "AsinBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_asin_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_acos = declare({"acos", "AcosBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_acos_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_atan = declare({"atan", "AtanBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_atan_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_atan2 = declare({"atan2", "Atan2Backward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x3fe00, 2, {{0, rule_atan2_d_input, {0, 1}}, {1, rule_atan2_d_other, {0, 1}}}, nullptr, 0x3, nullptr, nullptr});
  p_sinh = declare({"sinh", "SinhBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_sinh_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_cosh = declare({"cosh", "CoshBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_cosh_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_asinh = declare({"asinh", "AsinhBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_asinh_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_acosh = declare({"acosh", "AcoshBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_acosh_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_atanh = declare({"atanh", "AtanhBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_atanh_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_erf = declare({"erf", "ErfBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x3fe00, 1, {{0, rule_erf_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_erfc = declare({"erfc", "ErfcBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x3fe00, 1, {{0, rule_erfc_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_erfinv = declare({"erfinv", "ErfinvBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x3fe00, 1, {{0, rule_erfinv_d_input, {kResult}}}, nullptr, 0x1, nullptr, nullptr});
  p_lgamma = declare({"lgamma", "LgammaBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x3fe00, 1, {{0, rule_lgamma_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_digamma = declare({"digamma", "DigammaBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x3fe00, 1, {{0, rule_digamma_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_floor = declare({"floor", "FloorBackward0", Primitive::kPointwise, kHolomorphic, 0x3fffe, 1, {{0, rule_floor_d_input, {}}}, nullptr, 0x1, nullptr, nullptr});
  p_ceil = declare({"ceil", "CeilBackward0", Primitive::kPointwise, kHolomorphic, 0x3fffe, 1, {{0, rule_ceil_d_input, {}}}, nullptr, 0x1, nullptr, nullptr});
  p_round = declare({"round", "RoundBackward0", Primitive::kPointwise, kHolomorphic, 0x3fffe, 1, {{0, rule_round_d_input, {}}}, nullptr, 0x1, nullptr, nullptr});
  p_round_to_decimals = declare({"round_to_decimals", "RoundBackward0", Primitive::kPointwise, kHolomorphic, 0x3fe00, 2, {{0, rule_round_to_decimals_d_input, {}}}, forward_round_to_decimals, 0x1, nullptr, nullptr});
  p_trunc = declare({"trunc", "TruncBackward0", Primitive::kPointwise, kHolomorphic, 0x3fffe, 1, {{0, rule_trunc_d_input, {}}}, nullptr, 0x1, nullptr, nullptr});
  p_frac = declare({"frac", "FracBackward0", Primitive::kPointwise, kHolomorphic, 0x3fe00, 1, {{0, rule_frac_d_input, {}}}, nullptr, 0x1, nullptr, nullptr});
  p_addcmul = declare({"addcmul", "AddcmulBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1ffffe, 4, {{0, rule_addcmul_d_input, {}}, {1, rule_addcmul_d_first, {2, 3}}, {2, rule_addcmul_d_second, {1, 3}}}, nullptr, 0xf, nullptr, nullptr});
  p_addcdiv = declare({"addcdiv", "AddcdivBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1ffe00, 4, {{0, rule_addcdiv_d_input, {}}, {1, rule_addcdiv_d_first, {2, 3}}, {2, rule_addcdiv_d_second, {1, 2, 3}}}, nullptr, 0xf, nullptr, nullptr});
  p_lerp = declare({"lerp", "LerpBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1ffe00, 3, {{0, rule_lerp_d_start, {2}}, {1, rule_lerp_d_end, {2}}, {2, rule_lerp_d_weight, {0, 1}}}, nullptr, 0x7, nullptr, nullptr});
  p_clamp = declare({"clamp", "ClampBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x3fffe, 3, {{0, rule_clamp_d_input, {0, 1, 2}}, {1, rule_clamp_d_low, {0, 1, 2}}, {2, rule_clamp_d_high, {0, 1, 2}}}, nullptr, 0x7, nullptr, nullptr});
  p_clamp_min = declare({"clamp_min", "ClampMinBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x3ffff, 2, {{0, rule_clamp_min_d_input, {0, 1}}, {1, rule_clamp_min_d_low, {0, 1}}}, nullptr, 0x3, nullptr, nullptr});
  p_clamp_max = declare({"clamp_max", "ClampMaxBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x3ffff, 2, {{0, rule_clamp_max_d_input, {0, 1}}, {1, rule_clamp_max_d_high, {0, 1}}}, nullptr, 0x3, nullptr, nullptr});
  p_nan_to_num = declare({"nan_to_num", "NanToNumBackward0", Primitive::kPointwise, kHolomorphic, 0x1fffff, 4, {{0, rule_nan_to_num_d_input, {0}}}, forward_nan_to_num, 0x1, nullptr, nullptr});
  p_maximum = declare({"maximum", "MaximumBackward0", Primitive::kPointwise, kHolomorphic, 0x3ffff, 2, {{0, rule_maximum_d_input, {0, 1}}, {1, rule_maximum_d_other, {0, 1}}}, nullptr, 0x3, nullptr, nullptr});
  p_minimum = declare({"minimum", "MinimumBackward0", Primitive::kPointwise, kHolomorphic, 0x3ffff, 2, {{0, rule_minimum_d_input, {0, 1}}, {1, rule_minimum_d_other, {0, 1}}}, nullptr, 0x3, nullptr, nullptr});
  p_nonzero_indices = declare({"nonzero_indices", "NonzeroIndicesBackward0", Primitive::kGeneral, 0, 0x1fffff, 1, {}, forward_nonzero_indices});
  p_to_copy = declare({"to_copy", "ToCopyBackward0", Primitive::kGeneral, kExact, 0x1fffff, 3, {{0, rule_to_copy_d_input, {}}}, nullptr});
  p_where = declare({"where", "WhereBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 3, {{1, rule_where_d_input, {0}}, {2, rule_where_d_other, {0}}}, nullptr, 0x6, nullptr, nullptr});
  p_masked_fill = declare({"masked_fill", "MaskedFillBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 3, {{1, rule_masked_fill_d_input, {0}}, {2, rule_masked_fill_d_value, {0}}}, nullptr, 0x6, nullptr, nullptr});
  p_expand = declare({"expand", "ExpandBackward0", Primitive::kView, 0, 0x1fffff, 2, {{0, rule_expand_d_input, {}}}, nullptr});
  p_sum = declare({"sum", "SumBackward0", Primitive::kGeneral, 0, 0x1fffff, 3, {{0, rule_sum_d_input, {kShapeOf + 0, 1, 2}}}, forward_sum});
  p_view = declare({"view", "ViewBackward0", Primitive::kView, 0, 0x1fffff, 2, {{0, rule_view_d_input, {kShapeOf + 0}}}, nullptr});
  p_clone = declare({"clone", "CloneBackward0", Primitive::kGeneral, kExact, 0x1fffff, 3, {{0, rule_clone_d_input, {}}}, nullptr});
  p_eq = declare({"eq", "EqBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 2, {}, nullptr, 0x3, rule_eq_returns, nullptr});
  p_ne = declare({"ne", "NeBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 2, {}, nullptr, 0x3, rule_ne_returns, nullptr});
  p_lt = declare({"lt", "LtBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x3ffff, 2, {}, nullptr, 0x3, rule_lt_returns, nullptr});
  p_le = declare({"le", "LeBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x3ffff, 2, {}, nullptr, 0x3, rule_le_returns, nullptr});
  p_gt = declare({"gt", "GtBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x3ffff, 2, {}, nullptr, 0x3, rule_gt_returns, nullptr});
  p_ge = declare({"ge", "GeBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x3ffff, 2, {}, nullptr, 0x3, rule_ge_returns, nullptr});
  p_all = declare({"all", "AllBackward0", Primitive::kGeneral, 0, 0x1fffff, 3, {}, forward_all});
  p_isclose = declare({"isclose", "IscloseBackward0", Primitive::kPointwise, kHolomorphic, 0x1fffff, 5, {}, forward_isclose, 0x3, rule_isclose_returns, nullptr});
  p_isnan = declare({"isnan", "IsnanBackward0", Primitive::kPointwise, kHolomorphic, 0x1fffff, 1, {}, nullptr, 0x1, rule_isnan_returns, nullptr});
  p_isinf = declare({"isinf", "IsinfBackward0", Primitive::kPointwise, kHolomorphic, 0x1fffff, 1, {}, nullptr, 0x1, rule_isinf_returns, nullptr});
  p_isfinite = declare({"isfinite", "IsfiniteBackward0", Primitive::kPointwise, kHolomorphic, 0x1fffff, 1, {}, nullptr, 0x1, rule_isfinite_returns, nullptr});
  p_isneginf = declare({"isneginf", "IsneginfBackward0", Primitive::kPointwise, kHolomorphic, 0x3ffff, 1, {}, nullptr, 0x1, rule_isneginf_returns, nullptr});
  p_logical_and = declare({"logical_and", "LogicalAndBackward0", Primitive::kPointwise, kHolomorphic, 0x1fffff, 2, {}, nullptr, 0x3, rule_logical_and_returns, nullptr});
  p_logical_or = declare({"logical_or", "LogicalOrBackward0", Primitive::kPointwise, kHolomorphic, 0x1fffff, 2, {}, nullptr, 0x3, rule_logical_or_returns, nullptr});
  p_logical_xor = declare({"logical_xor", "LogicalXorBackward0", Primitive::kPointwise, kHolomorphic, 0x1fffff, 2, {}, nullptr, 0x3, rule_logical_xor_returns, nullptr});
  p_logical_not = declare({"logical_not", "LogicalNotBackward0", Primitive::kPointwise, kHolomorphic, 0x1fffff, 1, {}, nullptr, 0x1, rule_logical_not_returns, nullptr});
  p_bitwise_and = declare({"bitwise_and", "BitwiseAndBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1ff, 2, {}, nullptr, 0x3, nullptr, nullptr});
  p_bitwise_or = declare({"bitwise_or", "BitwiseOrBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1ff, 2, {}, nullptr, 0x3, nullptr, nullptr});
  p_bitwise_xor = declare({"bitwise_xor", "BitwiseXorBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1ff, 2, {}, nullptr, 0x3, nullptr, nullptr});
  p_bitwise_not = declare({"bitwise_not", "BitwiseNotBackward0", Primitive::kPointwise, kHolomorphic, 0x1ff, 1, {}, nullptr, 0x1, nullptr, nullptr});
  p_full = declare({"full", "FullBackward0", Primitive::kGeneral, kExact, 0x1fffff, 5, {}, forward_full});
  p_arange = declare({"arange", "ArangeBackward0", Primitive::kGeneral, kExact, 0x1fffff, 4, {}, forward_arange});
  p_linspace = declare({"linspace", "LinspaceBackward0", Primitive::kGeneral, kExact, 0x1fffff, 5, {}, forward_linspace});
  p_diagonal = declare({"diagonal", "DiagonalBackward0", Primitive::kView, 0, 0x1fffff, 4, {{0, rule_diagonal_d_input, {kShapeOf + 0, 1, 2, 3}}}, nullptr});
  p_copy_ = declare({"copy_", "CopyBackward0", Primitive::kWrite, 0, 0x1fffff, 2, {}, nullptr});
  p_fill_ = declare({"fill_", "FillBackward0", Primitive::kWrite, 0, 0x1fffff, 2, {}, nullptr});
  p_uniform = declare({"uniform", "UniformBackward0", Primitive::kGeneral, kExact | kVariadic, 0x1fffff, 5, {}, nullptr});
  p_normal = declare({"normal", "NormalBackward0", Primitive::kGeneral, kExact | kVariadic, 0x1fffff, 5, {}, nullptr});
  p_integers = declare({"integers", "IntegersBackward0", Primitive::kGeneral, kExact | kVariadic, 0x1fffff, 5, {}, nullptr});
  p_permutation = declare({"permutation", "PermutationBackward0", Primitive::kGeneral, kExact | kVariadic, 0x1fffff, 5, {}, nullptr});
  p_shift_and_scale = declare({"shift_and_scale", "NormalBackward0", Primitive::kGeneral, 0, 0x1fffff, 3, {{1, rule_shift_and_scale_d_mean, {}}, {2, rule_shift_and_scale_d_std, {}}}, forward_shift_and_scale});
  p_bernoulli = declare({"bernoulli", "BernoulliBackward0", Primitive::kGeneral, 0, 0x3c000, 2, {{0, rule_bernoulli_d_chance, {}}}, forward_bernoulli});
  p_mask = declare({"mask", "MaskBackward0", Primitive::kGeneral, kExact | kVariadic, 0x1fffff, 5, {}, nullptr});
  p_permute = declare({"permute", "PermuteBackward0", Primitive::kView, 0, 0x1fffff, 2, {{0, rule_permute_d_input, {1}}}, nullptr});
  p_exponential = declare({"exponential", "ExponentialBackward0", Primitive::kGeneral, kExact | kVariadic, 0x1fffff, 5, {}, nullptr});
  p_multinomial = declare({"multinomial", "MultinomialBackward0", Primitive::kGeneral, 0, 0x3c000, 4, {}, forward_multinomial});
  p_view_dtype = declare({"view_dtype", "ViewDtypeBackward0", Primitive::kView, 0, 0x1fffff, 2, {}, nullptr});
  p_squeeze = declare({"squeeze", "SqueezeBackward0", Primitive::kView, 0, 0x1fffff, 2, {{0, rule_squeeze_d_input, {kShapeOf + 0}}}, nullptr});
  p_unsqueeze = declare({"unsqueeze", "UnsqueezeBackward0", Primitive::kView, 0, 0x1fffff, 2, {{0, rule_unsqueeze_d_input, {kShapeOf + 0}}}, nullptr});
  p_transpose = declare({"transpose", "TransposeBackward0", Primitive::kView, 0, 0x1fffff, 3, {{0, rule_transpose_d_input, {1, 2}}}, nullptr});
  p_as_strided = declare({"as_strided", "AsStridedBackward0", Primitive::kView, 0, 0x1fffff, 5, {{0, rule_as_strided_d_input, {kShapeOf + 0, 1, 2, 3, 4}}}, nullptr});
  p_select = declare({"select", "SelectBackward0", Primitive::kView, 0, 0x1fffff, 2, {{0, rule_select_d_input, {kShapeOf + 0, 1}}}, nullptr});
  p_slice = declare({"slice", "SliceBackward0", Primitive::kView, 0, 0x1fffff, 2, {{0, rule_slice_d_input, {kShapeOf + 0, 1}}}, nullptr});
  p_unbind = declare({"unbind", "UnbindBackward0", Primitive::kView, 0, 0x1fffff, 2, {{0, rule_unbind_d_input, {kShapeOf + 0, 1}}}, nullptr});
  p_split = declare({"split", "SplitBackward0", Primitive::kView, 0, 0x1fffff, 3, {{0, rule_split_d_input, {kShapeOf + 0, 1, 2}}}, nullptr});
  p_unfold = declare({"unfold", "UnfoldBackward0", Primitive::kView, 0, 0x1fffff, 4, {{0, rule_unfold_d_input, {kShapeOf + 0, 1, 3}}}, nullptr});
  p_alias = declare({"alias", "AliasBackward0", Primitive::kView, 0, 0x1fffff, 1, {{0, rule_alias_d_input, {}}}, nullptr});
  p_cat = declare({"cat", "CatBackward0", Primitive::kGeneral, kExact | kVariadic, 0x1fffff, 2, {{-1, rule_cat_backward, {0, kShapeOf + 1}}}, nullptr});
  p_stack = declare({"stack", "StackBackward0", Primitive::kGeneral, kExact | kVariadic, 0x1fffff, 2, {{-1, rule_stack_backward, {0}}}, nullptr});
  p_repeat = declare({"repeat", "RepeatBackward0", Primitive::kGeneral, kExact, 0x1fffff, 4, {{0, rule_repeat_d_input, {kShapeOf + 0, 1, 2}}}, forward_repeat});
  p_repeat_interleave = declare({"repeat_interleave", "RepeatInterleaveBackward0", Primitive::kGeneral, 0, 0x1fffff, 2, {}, forward_repeat_interleave});
  p_gather = declare({"gather", "GatherBackward0", Primitive::kGeneral, kExact, 0x1fffff, 4, {{0, rule_gather_d_input, {kShapeOf + 0, 1, 2, 3}}}, forward_gather});
  p_flip = declare({"flip", "FlipBackward0", Primitive::kGeneral, kExact, 0x1fffff, 2, {{0, rule_flip_d_input, {1}}}, forward_flip});
  p_roll = declare({"roll", "RollBackward0", Primitive::kGeneral, kExact, 0x1fffff, 3, {{0, rule_roll_d_input, {1, 2}}}, forward_roll});
  p_triangle = declare({"triangle", "TriangleBackward0", Primitive::kGeneral, kExact, 0x1fffff, 3, {{0, rule_triangle_d_input, {1, 2}}}, forward_triangle});
  p_placed = declare({"placed", "PlacedBackward0", Primitive::kGeneral, kExact, 0x1fffff, 4, {{0, rule_placed_d_part, {2, 3}}}, forward_placed});
  p_pad = declare({"pad", "PadBackward0", Primitive::kGeneral, kExact, 0x1fffff, 4, {{0, rule_pad_d_input, {1, 2}}}, forward_pad});
  p_fused_gather = declare({"fused_gather", "GatherBackward0", Primitive::kGeneral, kExact, 0x1fffff, 2, {{0, rule_fused_gather_d_input, {kShapeOf + 0, 1}}}, forward_fused_gather});
  p_scatter = declare({"scatter", "ScatterBackward0", Primitive::kGeneral, kExact, 0x1fffff, 5, {{0, rule_scatter_d_input, {1, 2, 4}}, {3, rule_scatter_d_source, {1, 2, 4}}}, forward_scatter});
  p_scatter_add = declare({"scatter_add", "ScatterAddBackward0", Primitive::kGeneral, kExact, 0x1fffff, 5, {{0, rule_scatter_add_d_input, {}}, {3, rule_scatter_add_d_source, {1, 2, 4}}}, forward_scatter_add});
  p_scatter_prod = declare({"scatter_prod", "ScatterProdBackward0", Primitive::kGeneral, kExact, 0x1fffff, 5, {{0, rule_scatter_prod_d_input, {1, 2, 3, 4}}, {3, rule_scatter_prod_d_source, {0, 1, 2, 3, 4}}}, nullptr});
  p_scatter_add_ = declare({"scatter_add_", "ScatterAddBackward0", Primitive::kWrite, 0, 0x1fffff, 5, {}, nullptr});
  p_index_put = declare({"index_put", "IndexPutBackward0", Primitive::kGeneral, kExact | kVariadic, 0x1fffff, 5, {{0, rule_index_put_d_input, {2, 3, 4}}, {1, rule_index_put_d_values, {3, 4}}}, forward_index_put});
  p_index_put_ = declare({"index_put_", "IndexPutBackward0", Primitive::kWrite, kVariadic, 0x1fffff, 5, {}, nullptr});
  p_scatter_ = declare({"scatter_", "ScatterBackward0", Primitive::kWrite, 0, 0x1fffff, 5, {}, nullptr});
  p_nonzero = declare({"nonzero", "NonzeroBackward0", Primitive::kGeneral, 0, 0x1fffff, 1, {}, forward_nonzero});
  p_amax = declare({"amax", "AmaxBackward0", Primitive::kGeneral, 0, 0x3ffff, 3, {{0, rule_amax_d_input, {0, 1, 2, kResult}}}, forward_amax});
  p_max = declare({"max", "MaxBackward0", Primitive::kGeneral, kAuxiliary, 0x3ffff, 3, {{0, rule_max_d_input, {kShapeOf + 0, 1, 2, kExtras}}}, forward_max});
  p_one_hot = declare({"one_hot", "OneHotBackward0", Primitive::kGeneral, 0, 0x1fffff, 2, {}, forward_one_hot});
  p_mean = declare({"mean", "MeanBackward0", Primitive::kGeneral, 0, 0x1fffff, 3, {{0, rule_mean_d_input, {kShapeOf + 0, 1, 2}}}, nullptr});
  p_prod = declare({"prod", "ProdBackward0", Primitive::kGeneral, 0, 0x1fffff, 3, {{0, rule_prod_d_input, {0, 1, 2}}}, forward_prod});
  p_var = declare({"var", "VarBackward0", Primitive::kGeneral, 0, 0x1fffff, 4, {{0, rule_var_d_input, {0, 1, 2, 3}}}, forward_var});
  p_std = declare({"std", "StdBackward0", Primitive::kGeneral, 0, 0x1fffff, 4, {{0, rule_std_d_input, {0, 1, 2, 3, kResult}}}, forward_std});
  p_amin = declare({"amin", "AminBackward0", Primitive::kGeneral, 0, 0x3ffff, 3, {{0, rule_amin_d_input, {0, 1, 2, kResult}}}, forward_amin});
  p_linalg_vector_norm = declare({"linalg_vector_norm", "LinalgVectorNormBackward0", Primitive::kGeneral, 0, 0x1fffff, 4, {{0, rule_linalg_vector_norm_d_input, {0, 1, 2, 3, kResult}}}, forward_linalg_vector_norm});
  p_logsumexp = declare({"logsumexp", "LogsumexpBackward0", Primitive::kGeneral, 0, 0x1fffff, 3, {{0, rule_logsumexp_d_input, {0, 1, 2, kResult}}}, forward_logsumexp});
  p_min = declare({"min", "MinBackward0", Primitive::kGeneral, kAuxiliary, 0x3ffff, 3, {{0, rule_min_d_input, {kShapeOf + 0, 1, 2, kExtras}}}, forward_min});
  p_argmax = declare({"argmax", "ArgmaxBackward0", Primitive::kGeneral, 0, 0x3fffe, 3, {}, forward_argmax});
  p_argmin = declare({"argmin", "ArgminBackward0", Primitive::kGeneral, 0, 0x3fffe, 3, {}, forward_argmin});
  p_any = declare({"any", "AnyBackward0", Primitive::kGeneral, 0, 0x1fffff, 3, {}, forward_any});
  p_count_nonzero = declare({"count_nonzero", "CountNonzeroBackward0", Primitive::kGeneral, 0, 0x1fffff, 3, {}, forward_count_nonzero});
  p_cumsum = declare({"cumsum", "CumsumBackward0", Primitive::kGeneral, 0, 0x1ffffe, 3, {{0, rule_cumsum_d_input, {1, 2}}}, nullptr});
  p_cumprod = declare({"cumprod", "CumprodBackward0", Primitive::kGeneral, 0, 0x1ffffe, 2, {{0, rule_cumprod_d_input, {0, 1, kResult}}}, nullptr});
  p_rank = declare({"rank", "RankBackward0", Primitive::kGeneral, kExact, 0x1fffff, 5, {}, nullptr});
  p_median = declare({"median", "MedianBackward0", Primitive::kGeneral, 0, 0x1fffff, 4, {{0, rule_median_d_input, {0, 1, 2, kResult}}}, nullptr});
  p_median_index = declare({"median_index", "MedianIndexBackward0", Primitive::kGeneral, 0, 0x1fffff, 4, {}, nullptr});
  p_searchsorted = declare({"searchsorted", "SearchsortedBackward0", Primitive::kGeneral, kExact, 0x3fffe, 3, {}, nullptr});
  p_mm = declare({"mm", "MmBackward0", Primitive::kGeneral, kExact, 0x1ffffe, 2, {{0, rule_mm_d_rows, {1}}, {1, rule_mm_d_matrix, {0}}}, forward_mm});
  p_mv = declare({"mv", "MvBackward0", Primitive::kGeneral, 0, 0x1fffff, 2, {{0, rule_mv_d_rows, {1}}, {1, rule_mv_d_vector, {0}}}, nullptr});
  p_linear = declare({"linear", "AddmmBackward0", Primitive::kGeneral, kExact, 0x1ffffe, 3, {{0, rule_linear_d_input, {1}}, {1, rule_linear_d_weight, {0}}, {2, rule_linear_d_bias, {}}}, forward_linear});
  p_bmm = declare({"bmm", "BmmBackward0", Primitive::kGeneral, kExact, 0x1ffffe, 2, {{0, rule_bmm_d_input, {kShapeOf + 0, 1}}, {1, rule_bmm_d_other, {0, kShapeOf + 1}}}, forward_bmm});
  p_floored = declare({"floored", "FlooredBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 2, {{0, rule_floored_d_input, {}}}, forward_floored, 0x3, nullptr, nullptr});
  p_relu = declare({"relu", "ReluBackward0", Primitive::kPointwise, kHolomorphic, 0x3fffe, 1, {{0, rule_relu_d_input, {kResult}}}, nullptr, 0x1, nullptr, nullptr});
  p_hardtanh = declare({"hardtanh", "HardtanhBackward0", Primitive::kPointwise, kHolomorphic, 0x3fffe, 3, {{0, rule_hardtanh_d_input, {0, 1, 2}}}, forward_hardtanh, 0x1, nullptr, nullptr});
  p_leaky_relu = declare({"leaky_relu", "LeakyReluBackward0", Primitive::kPointwise, kHolomorphic, 0x3fe00, 2, {{0, rule_leaky_relu_d_input, {0, 1}}}, nullptr, 0x1, nullptr, nullptr});
  p_prelu = declare({"prelu", "PreluBackward0", Primitive::kPointwise, kHolomorphic, 0x3fe00, 2, {{0, rule_prelu_d_input, {0, 1}}, {1, rule_prelu_d_slope, {0}}}, nullptr, 0x3, nullptr, nullptr});
  p_elu = declare({"elu", "EluBackward0", Primitive::kPointwise, kHolomorphic, 0x3fe00, 3, {{0, rule_elu_d_input, {0, 1, 2}}}, nullptr, 0x1, nullptr, nullptr});
  p_selu = declare({"selu", "SeluBackward0", Primitive::kPointwise, kHolomorphic, 0x3fe00, 1, {{0, rule_selu_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_gelu = declare({"gelu", "GeluBackward0", Primitive::kPointwise, kHolomorphic, 0x3fe00, 1, {{0, rule_gelu_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_gelu_tanh = declare({"gelu_tanh", "GeluTanhBackward0", Primitive::kPointwise, kHolomorphic, 0x3fe00, 1, {{0, rule_gelu_tanh_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_silu = declare({"silu", "SiluBackward0", Primitive::kPointwise, kHolomorphic, 0x1ffe00, 1, {{0, rule_silu_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_mish = declare({"mish", "MishBackward0", Primitive::kPointwise, kHolomorphic, 0x3fe00, 1, {{0, rule_mish_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_softplus = declare({"softplus", "SoftplusBackward0", Primitive::kPointwise, kHolomorphic, 0x3fe00, 3, {{0, rule_softplus_d_input, {0, 1, 2}}}, nullptr, 0x1, nullptr, nullptr});
  p_hardsigmoid = declare({"hardsigmoid", "HardsigmoidBackward0", Primitive::kPointwise, kHolomorphic, 0x3fe00, 1, {{0, rule_hardsigmoid_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_hardswish = declare({"hardswish", "HardswishBackward0", Primitive::kPointwise, kHolomorphic, 0x3fe00, 1, {{0, rule_hardswish_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_threshold = declare({"threshold", "ThresholdBackward0", Primitive::kPointwise, kHolomorphic, 0x3fffe, 3, {{0, rule_threshold_d_input, {0, 1, 2}}}, forward_threshold, 0x1, nullptr, nullptr});
  p_hardshrink = declare({"hardshrink", "HardshrinkBackward0", Primitive::kPointwise, kHolomorphic, 0x3fe00, 2, {{0, rule_hardshrink_d_input, {0, 1}}}, nullptr, 0x1, nullptr, nullptr});
  p_softshrink = declare({"softshrink", "SoftshrinkBackward0", Primitive::kPointwise, kHolomorphic, 0x3fe00, 2, {{0, rule_softshrink_d_input, {0, 1}}}, nullptr, 0x1, nullptr, nullptr});
  p_log_sigmoid = declare({"log_sigmoid", "LogSigmoidBackward0", Primitive::kPointwise, kHolomorphic, 0x3fe00, 1, {{0, rule_log_sigmoid_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_glu = declare({"glu", "GluBackward0", Primitive::kGeneral, kExact, 0x1fffff, 2, {{-1, rule_glu_backward, {0, 1}}}, forward_glu});
  p_gated = declare({"gated", "GatedBackward0", Primitive::kPointwise, kHolomorphic, 0x1fffff, 2, {{0, rule_gated_d_value, {1}}, {1, rule_gated_d_gate, {0, 1}}}, nullptr, 0x3, nullptr, nullptr});
  p_tanh = declare({"tanh", "TanhBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_tanh_d_input, {kResult}}}, nullptr, 0x1, nullptr, nullptr});
  p_sigmoid = declare({"sigmoid", "SigmoidBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x1fffff, 1, {{0, rule_sigmoid_d_input, {kResult}}}, nullptr, 0x1, nullptr, nullptr});
  p_fused_softmax = declare({"fused_softmax", "SoftmaxBackward0", Primitive::kGeneral, kExact, 0x1fffff, 2, {{0, rule_fused_softmax_d_input, {kResult, 1}}}, nullptr});
  p_softmax = declare({"softmax", "SoftmaxBackward0", Primitive::kGeneral, 0, 0x3fe00, 2, {{0, rule_softmax_d_input, {kResult, 1}}}, nullptr});
  p_fused_log_softmax = declare({"fused_log_softmax", "LogSoftmaxBackward0", Primitive::kGeneral, kExact, 0x1fffff, 2, {{0, rule_fused_log_softmax_d_input, {kResult, 1}}}, nullptr});
  p_log_softmax = declare({"log_softmax", "LogSoftmaxBackward0", Primitive::kGeneral, 0, 0x3fe00, 2, {{0, rule_log_softmax_d_input, {kResult, 1}}}, nullptr});
  p_convolution = declare({"convolution", "ConvolutionBackward0", Primitive::kGeneral, 0, 0x1fffff, 6, {{0, rule_convolution_d_input, {1, kShapeOf + 0, 4, 5}}, {1, rule_convolution_d_weight, {0, kShapeOf + 1, 4, 5}}, {2, rule_convolution_d_bias, {}}}, forward_convolution});
  p_transposed_convolution = declare({"transposed_convolution", "TransposedConvolutionBackward0", Primitive::kGeneral, 0, 0x1fffff, 6, {{0, rule_transposed_convolution_d_output, {1, kShapeOf + 0, 4, 5}}, {1, rule_transposed_convolution_d_weight, {0, kShapeOf + 1, 4, 5}}, {2, rule_transposed_convolution_d_bias, {}}}, forward_transposed_convolution});
  p_max_pool = declare({"max_pool", "MaxPoolBackward0", Primitive::kGeneral, kAuxiliary, 0x1fffff, 2, {{0, rule_max_pool_d_input, {1, kResult}}}, forward_max_pool});
  p_max_pool_values = declare({"max_pool_values", "MaxPoolValuesBackward0", Primitive::kGeneral, 0, 0x1fffff, 2, {}, forward_max_pool_values});
  p_avg_pool = declare({"avg_pool", "AvgPoolBackward0", Primitive::kGeneral, 0, 0x1fffff, 2, {{0, rule_avg_pool_d_input, {1}}}, forward_avg_pool});
  p_native_batch_norm = declare({"native_batch_norm", "NativeBatchNormBackward0", Primitive::kGeneral, kAuxiliary | kExact, 0x1fffff, 4, {{-1, rule_native_batch_norm_backward, {0, 1, 2, 3, kExtras}}}, nullptr});
  p_track_statistic = declare({"track_statistic", "TrackStatisticBackward0", Primitive::kWrite, 0, 0x1fffff, 4, {}, nullptr});
  p_frozen_batch_norm = declare({"frozen_batch_norm", "FrozenBatchNormBackward0", Primitive::kGeneral, kExact, 0x1fffff, 6, {{-1, rule_frozen_batch_norm_backward, {0, 1, 2, 3, 4, 5}}}, nullptr});
  p_native_group_norm = declare({"native_group_norm", "NativeGroupNormBackward0", Primitive::kGeneral, kAuxiliary | kExact, 0x1fffff, 5, {{-1, rule_native_group_norm_backward, {0, 1, 2, 3, 4, kExtras}}}, nullptr});
  p_native_layer_norm = declare({"native_layer_norm", "NativeLayerNormBackward0", Primitive::kGeneral, kAuxiliary | kExact, 0x1fffff, 6, {{-1, rule_native_layer_norm_backward, {0, 1, 2, 3, 4, 5, kExtras}}}, nullptr});
  p_embedding = declare({"embedding", "EmbeddingBackward0", Primitive::kGeneral, kExact, 0x1fffff, 4, {{0, rule_embedding_d_weight, {kShapeOf + 0, 1, 2, 3}}}, forward_embedding});
  p_scaled_dot_product_attention = declare({"scaled_dot_product_attention", "ScaledDotProductAttentionBackward0", Primitive::kGeneral, kAuxiliary | kExact, 0x1fffff, 6, {{-1, rule_scaled_dot_product_attention_backward, {0, 1, 2, 3, 4, 5, kExtras}}}, nullptr});
  p_recurrence = declare({"recurrence", "RecurrenceBackward0", Primitive::kGeneral, kExact, 0x1fffff, 11, {{-1, rule_recurrence_backward, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, kResult}}}, nullptr});
  p_fused_mse_loss = declare({"fused_mse_loss", "MseLossBackward0", Primitive::kGeneral, kExact | kVariadic, 0x1fffff, 4, {{-1, rule_fused_mse_loss_backward, {0, 1, 2, 3}}}, nullptr});
  p_mse_loss = declare({"mse_loss", "MseLossBackward0", Primitive::kPointwise, kHolomorphic, 0x3fe00, 2, {{0, rule_mse_loss_d_input, {0, 1}}, {1, rule_mse_loss_d_target, {0, 1}}}, nullptr, 0x3, nullptr, nullptr});
  p_fused_l1_loss = declare({"fused_l1_loss", "L1LossBackward0", Primitive::kGeneral, kExact | kVariadic, 0x1fffff, 4, {{-1, rule_fused_l1_loss_backward, {0, 1, 2, 3}}}, nullptr});
  p_l1_loss = declare({"l1_loss", "L1LossBackward0", Primitive::kPointwise, kHolomorphic, 0x3fe00, 2, {{0, rule_l1_loss_d_input, {0, 1}}, {1, rule_l1_loss_d_target, {0, 1}}}, nullptr, 0x3, nullptr, nullptr});
  p_fused_smooth_l1_loss = declare({"fused_smooth_l1_loss", "SmoothL1LossBackward0", Primitive::kGeneral, kExact | kVariadic, 0x1fffff, 4, {{-1, rule_fused_smooth_l1_loss_backward, {0, 1, 2, 3}}}, nullptr});
  p_smooth_l1_loss = declare({"smooth_l1_loss", "SmoothL1LossBackward0", Primitive::kPointwise, kHolomorphic, 0x3fe00, 3, {{0, rule_smooth_l1_loss_d_input, {0, 1, 2}}, {1, rule_smooth_l1_loss_d_target, {0, 1, 2}}}, nullptr, 0x3, nullptr, nullptr});
  p_fused_huber_loss = declare({"fused_huber_loss", "HuberLossBackward0", Primitive::kGeneral, kExact | kVariadic, 0x1fffff, 4, {{-1, rule_fused_huber_loss_backward, {0, 1, 2, 3}}}, nullptr});
  p_huber_loss = declare({"huber_loss", "HuberLossBackward0", Primitive::kPointwise, kHolomorphic, 0x3fe00, 3, {{0, rule_huber_loss_d_input, {0, 1, 2}}, {1, rule_huber_loss_d_target, {0, 1, 2}}}, nullptr, 0x3, nullptr, nullptr});
  p_nll_loss = declare({"nll_loss", "NllLossBackward0", Primitive::kGeneral, kAuxiliary | kExact | kVariadic, 0x1fffff, 4, {{-1, rule_nll_loss_backward, {0, 1, 2, 3, kExtras}}}, nullptr});
  p_class_labels = declare({"class_labels", "ClassLabelsBackward0", Primitive::kGeneral, kExact, 0x1fffff, 4, {}, forward_class_labels});
  p_fused_binary_cross_entropy = declare({"fused_binary_cross_entropy", "BinaryCrossEntropyBackward0", Primitive::kGeneral, kExact | kVariadic, 0x1fffff, 4, {{-1, rule_fused_binary_cross_entropy_backward, {0, 1, 2, 3}}}, nullptr});
  p_binary_cross_entropy = declare({"binary_cross_entropy", "BinaryCrossEntropyBackward0", Primitive::kPointwise, kHolomorphic, 0x3fe00, 2, {{0, rule_binary_cross_entropy_d_input, {0, 1}}, {1, rule_binary_cross_entropy_d_target, {0, 1}}}, nullptr, 0x3, nullptr, nullptr});
  p_fused_binary_cross_entropy_with_logits = declare({"fused_binary_cross_entropy_with_logits", "BinaryCrossEntropyWithLogitsBackward0", Primitive::kGeneral, kExact | kVariadic, 0x1fffff, 4, {{-1, rule_fused_binary_cross_entropy_with_logits_backward, {0, 1, 2, 3}}}, nullptr});
  p_binary_cross_entropy_with_logits = declare({"binary_cross_entropy_with_logits", "BinaryCrossEntropyWithLogitsBackward0", Primitive::kPointwise, kHolomorphic, 0x3fe00, 2, {{0, rule_binary_cross_entropy_with_logits_d_input, {0, 1}}, {1, rule_binary_cross_entropy_with_logits_d_target, {0, 1}}}, nullptr, 0x3, nullptr, nullptr});
  p_fused_kl_div = declare({"fused_kl_div", "KlDivBackward0", Primitive::kGeneral, kExact | kVariadic, 0x1fffff, 4, {{-1, rule_fused_kl_div_backward, {0, 1, 2, 3}}}, nullptr});
  p_kl_div = declare({"kl_div", "KlDivBackward0", Primitive::kPointwise, kHolomorphic, 0x3fe00, 2, {{0, rule_kl_div_d_input, {0, 1}}, {1, rule_kl_div_d_target, {0, 1}}}, nullptr, 0x3, nullptr, nullptr});
  p_index = declare({"index", "IndexBackward0", Primitive::kGeneral, kExact | kVariadic, 0x1fffff, 3, {{0, rule_index_d_input, {kShapeOf + 0, 1, 2}}}, forward_index});
  p_resample = declare({"resample", "ResampleBackward0", Primitive::kGeneral, 0, 0x1fffff, 4, {{0, rule_resample_d_input, {1, 2, 3}}}, forward_resample});
  p_trigamma = declare({"trigamma", "TrigammaBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x3fe00, 1, {{0, rule_trigamma_d_input, {0}}}, nullptr, 0x1, nullptr, nullptr});
  p_overlap_add = declare({"overlap_add", "OverlapAddBackward0", Primitive::kGeneral, 0, 0x1fffff, 4, {{0, rule_overlap_add_d_windows, {kShapeOf + 0, 2, 3}}}, forward_overlap_add});
  p_pad_backward = declare({"pad_backward", "PadBackwardBackward0", Primitive::kGeneral, 0, 0x1fffff, 3, {{0, rule_pad_backward_d_padded, {1, 2}}}, forward_pad_backward});
  p_fused_scatter = declare({"fused_scatter", "ScatterBackward0", Primitive::kGeneral, kExact, 0x1fffff, 3, {{0, rule_fused_scatter_d_element, {2}}}, nullptr});
  p_scatter_prod_ = declare({"scatter_prod_", "ScatterProdBackward0", Primitive::kWrite, 0, 0x1fffff, 5, {}, nullptr});
  p_linear_recurrence = declare({"linear_recurrence", "LinearRecurrenceBackward0", Primitive::kGeneral, 0, 0x1fffff, 4, {{-1, rule_linear_recurrence_backward, {0, 2, 3, kResult}}}, nullptr});
  p_outer_sum = declare({"outer_sum", "MmBackward0", Primitive::kGeneral, kExact, 0x1fffff, 2, {{0, rule_outer_sum_d_left, {1}}, {1, rule_outer_sum_d_right, {0}}}, nullptr});
  p_relu_backward = declare({"relu_backward", "ReluBackwardBackward0", Primitive::kPointwise, kHolomorphic, 0x1fffff, 2, {{0, rule_relu_backward_d_incoming, {1}}, {1, rule_relu_backward_d_output, {}}}, nullptr, 0x3, nullptr, nullptr});
  p_hardtanh_backward = declare({"hardtanh_backward", "HardtanhBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 4, {}, nullptr, 0xf, nullptr, nullptr});
  p_leaky_relu_backward = declare({"leaky_relu_backward", "LeakyReluBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 3, {}, nullptr, 0x7, nullptr, nullptr});
  p_prelu_backward = declare({"prelu_backward", "PreluBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 3, {}, nullptr, 0x7, nullptr, nullptr});
  p_elu_backward = declare({"elu_backward", "EluBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 4, {}, nullptr, 0xf, nullptr, nullptr});
  p_selu_backward = declare({"selu_backward", "SeluBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 2, {}, nullptr, 0x3, nullptr, nullptr});
  p_gelu_backward = declare({"gelu_backward", "GeluBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 2, {}, nullptr, 0x3, nullptr, nullptr});
  p_gelu_tanh_backward = declare({"gelu_tanh_backward", "GeluTanhBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 2, {}, nullptr, 0x3, nullptr, nullptr});
  p_silu_backward = declare({"silu_backward", "SiluBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 2, {}, nullptr, 0x3, nullptr, nullptr});
  p_mish_backward = declare({"mish_backward", "MishBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 2, {}, nullptr, 0x3, nullptr, nullptr});
  p_softplus_backward = declare({"softplus_backward", "SoftplusBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 4, {}, nullptr, 0xf, nullptr, nullptr});
  p_hardsigmoid_backward = declare({"hardsigmoid_backward", "HardsigmoidBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 2, {}, nullptr, 0x3, nullptr, nullptr});
  p_hardswish_backward = declare({"hardswish_backward", "HardswishBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 2, {}, nullptr, 0x3, nullptr, nullptr});
  p_threshold_backward = declare({"threshold_backward", "ThresholdBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 4, {}, nullptr, 0xf, nullptr, nullptr});
  p_hardshrink_backward = declare({"hardshrink_backward", "HardshrinkBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 3, {}, nullptr, 0x7, nullptr, nullptr});
  p_softshrink_backward = declare({"softshrink_backward", "SoftshrinkBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 3, {}, nullptr, 0x7, nullptr, nullptr});
  p_log_sigmoid_backward = declare({"log_sigmoid_backward", "LogSigmoidBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 2, {}, nullptr, 0x3, nullptr, nullptr});
  p_glu_backward = declare({"glu_backward", "GluBackwardBackward0", Primitive::kGeneral, kExact, 0x1fffff, 3, {}, forward_glu_backward});
  p_gate_backward = declare({"gate_backward", "GateBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 3, {}, nullptr, 0x7, nullptr, nullptr});
  p_tanh_backward = declare({"tanh_backward", "TanhBackwardBackward0", Primitive::kPointwise, kHolomorphic, 0x1fffff, 2, {{0, rule_tanh_backward_d_incoming, {1}}, {1, rule_tanh_backward_d_output, {0, 1}}}, nullptr, 0x3, nullptr, nullptr});
  p_sigmoid_backward = declare({"sigmoid_backward", "SigmoidBackwardBackward0", Primitive::kPointwise, kHolomorphic, 0x1fffff, 2, {{0, rule_sigmoid_backward_d_incoming, {1}}, {1, rule_sigmoid_backward_d_output, {0, 1}}}, nullptr, 0x3, nullptr, nullptr});
  p_softmax_backward = declare({"softmax_backward", "SoftmaxBackwardBackward0", Primitive::kGeneral, kExact, 0x1fffff, 4, {}, nullptr});
  p_convolution_weight_gradient = declare({"convolution_weight_gradient", "ConvolutionWeightGradientBackward0", Primitive::kGeneral, 0, 0x1fffff, 5, {{0, rule_convolution_weight_gradient_d_output, {1, kShapeOf + 0, 3, 4}}, {1, rule_convolution_weight_gradient_d_input, {0, kShapeOf + 1, 3, 4}}}, forward_convolution_weight_gradient});
  p_max_pool_gradient = declare({"max_pool_gradient", "MaxPoolGradientBackward0", Primitive::kGeneral, 0, 0x1fffff, 3, {{0, rule_max_pool_gradient_d_values, {1, 2}}}, nullptr});
  p_avg_pool_gradient = declare({"avg_pool_gradient", "AvgPoolGradientBackward0", Primitive::kGeneral, 0, 0x1fffff, 2, {{0, rule_avg_pool_gradient_d_output, {1}}}, nullptr});
  p_native_batch_norm_backward = declare({"native_batch_norm_backward", "NativeBatchNormBackwardBackward0", Primitive::kGeneral, kExact, 0x1fffff, 8, {}, nullptr});
  p_native_group_norm_backward = declare({"native_group_norm_backward", "NativeGroupNormBackwardBackward0", Primitive::kGeneral, kExact, 0x1fffff, 7, {}, nullptr});
  p_native_layer_norm_backward = declare({"native_layer_norm_backward", "NativeLayerNormBackwardBackward0", Primitive::kGeneral, kExact, 0x1fffff, 8, {}, nullptr});
  p_mix_rows = declare({"mix_rows", "MixRowsBackward0", Primitive::kGeneral, 0, 0x1fffff, 5, {{0, rule_mix_rows_d_rows, {kShapeOf + 0, 1, 2, 3}}, {1, rule_mix_rows_d_weights, {0, 2, 3}}}, nullptr});
  p_scaled_dot_product_attention_backward = declare({"scaled_dot_product_attention_backward", "ScaledDotProductAttentionBackwardBackward0", Primitive::kGeneral, kExact, 0x1fffff, 8, {}, nullptr});
  p_recurrence_backward = declare({"recurrence_backward", "RecurrenceBackwardBackward0", Primitive::kGeneral, kExact | kVariadic, 0x1fffff, 2, {}, nullptr});
  p_mse_loss_backward = declare({"mse_loss_backward", "MseLossBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 3, {}, nullptr, 0x7, nullptr, nullptr});
  p_l1_loss_backward = declare({"l1_loss_backward", "L1LossBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 3, {}, nullptr, 0x7, nullptr, nullptr});
  p_smooth_l1_loss_backward = declare({"smooth_l1_loss_backward", "SmoothL1LossBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 4, {}, nullptr, 0xf, nullptr, nullptr});
  p_huber_loss_backward = declare({"huber_loss_backward", "HuberLossBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 4, {}, nullptr, 0xf, nullptr, nullptr});
  p_nll_loss_backward = declare({"nll_loss_backward", "NllLossBackwardBackward0", Primitive::kGeneral, kExact | kVariadic, 0x1fffff, 6, {}, nullptr});
  p_binary_cross_entropy_backward = declare({"binary_cross_entropy_backward", "BinaryCrossEntropyBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 3, {}, nullptr, 0x7, nullptr, nullptr});
  p_binary_cross_entropy_with_logits_backward = declare({"binary_cross_entropy_with_logits_backward", "BinaryCrossEntropyWithLogitsBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 3, {}, nullptr, 0x7, nullptr, nullptr});
  p_kl_div_backward = declare({"kl_div_backward", "KlDivBackwardBackward0", Primitive::kPointwise, kHolomorphic | kNumbers, 0x1fffff, 3, {}, nullptr, 0x7, nullptr, nullptr});
  p_polygamma = declare({"polygamma", "PolygammaBackward0", Primitive::kPointwise, kHolomorphic | kToFloat, 0x3fe00, 2, {{0, rule_polygamma_d_input, {0, 1}}}, nullptr, 0x1, nullptr, nullptr});
}

}

namespace rushlight { RUSHLIGHT_API bool rebuild_unless_this_is_defined_2ca72b7a() { return true; } }
