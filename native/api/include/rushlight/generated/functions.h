// Written by scripts/write_cpp.py from the definitions in src/rushlight. Do not edit.
// clang-format off
#pragma once

namespace rushlight {
RUSHLIGHT_API bool rebuild_unless_this_is_defined_2ca72b7a();
inline const bool is_linked = rebuild_unless_this_is_defined_2ca72b7a();
}

namespace at {
inline Tensor add(const Tensor& self, const Tensor& other, const Scalar& alpha = 1) { return rushlight::run<Tensor>(0, {self, other, alpha}); }
inline Tensor Tensor::add(const Tensor& other, const Scalar& alpha) const { return rushlight::run<Tensor>(0, {*this, other, alpha}); }
inline Tensor add(const Tensor& self, const Scalar& other, const Scalar& alpha = 1) { return rushlight::run<Tensor>(1, {self, other, alpha}); }
inline Tensor Tensor::add(const Scalar& other, const Scalar& alpha) const { return rushlight::run<Tensor>(1, {*this, other, alpha}); }
inline Tensor& add_(const Tensor& self, const Tensor& other, const Scalar& alpha = 1) { return rushlight::update(self, 2, {self, other, alpha}); }
inline Tensor& Tensor::add_(const Tensor& other, const Scalar& alpha) const { return rushlight::update(*this, 2, {*this, other, alpha}); }
inline Tensor& add_(const Tensor& self, const Scalar& other, const Scalar& alpha = 1) { return rushlight::update(self, 3, {self, other, alpha}); }
inline Tensor& Tensor::add_(const Scalar& other, const Scalar& alpha) const { return rushlight::update(*this, 3, {*this, other, alpha}); }
inline Tensor sub(const Tensor& self, const Tensor& other, const Scalar& alpha = 1) { return rushlight::run<Tensor>(4, {self, other, alpha}); }
inline Tensor Tensor::sub(const Tensor& other, const Scalar& alpha) const { return rushlight::run<Tensor>(4, {*this, other, alpha}); }
inline Tensor sub(const Tensor& self, const Scalar& other, const Scalar& alpha = 1) { return rushlight::run<Tensor>(5, {self, other, alpha}); }
inline Tensor Tensor::sub(const Scalar& other, const Scalar& alpha) const { return rushlight::run<Tensor>(5, {*this, other, alpha}); }
inline Tensor& sub_(const Tensor& self, const Tensor& other, const Scalar& alpha = 1) { return rushlight::update(self, 6, {self, other, alpha}); }
inline Tensor& Tensor::sub_(const Tensor& other, const Scalar& alpha) const { return rushlight::update(*this, 6, {*this, other, alpha}); }
inline Tensor& sub_(const Tensor& self, const Scalar& other, const Scalar& alpha = 1) { return rushlight::update(self, 7, {self, other, alpha}); }
inline Tensor& Tensor::sub_(const Scalar& other, const Scalar& alpha) const { return rushlight::update(*this, 7, {*this, other, alpha}); }
inline Tensor rsub(const Tensor& self, const Tensor& other, const Scalar& alpha = 1) { return rushlight::run<Tensor>(8, {self, other, alpha}); }
inline Tensor rsub(const Tensor& self, const Scalar& other, const Scalar& alpha = 1) { return rushlight::run<Tensor>(9, {self, other, alpha}); }
inline Tensor mul(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(10, {self, other}); }
inline Tensor Tensor::mul(const Tensor& other) const { return rushlight::run<Tensor>(10, {*this, other}); }
inline Tensor mul(const Tensor& self, const Scalar& other) { return rushlight::run<Tensor>(11, {self, other}); }
inline Tensor Tensor::mul(const Scalar& other) const { return rushlight::run<Tensor>(11, {*this, other}); }
inline Tensor& mul_(const Tensor& self, const Tensor& other) { return rushlight::update(self, 12, {self, other}); }
inline Tensor& Tensor::mul_(const Tensor& other) const { return rushlight::update(*this, 12, {*this, other}); }
inline Tensor& mul_(const Tensor& self, const Scalar& other) { return rushlight::update(self, 13, {self, other}); }
inline Tensor& Tensor::mul_(const Scalar& other) const { return rushlight::update(*this, 13, {*this, other}); }
inline Tensor div(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(14, {self, other}); }
inline Tensor Tensor::div(const Tensor& other) const { return rushlight::run<Tensor>(14, {*this, other}); }
inline Tensor div(const Tensor& self, const Scalar& other) { return rushlight::run<Tensor>(15, {self, other}); }
inline Tensor Tensor::div(const Scalar& other) const { return rushlight::run<Tensor>(15, {*this, other}); }
inline Tensor div(const Tensor& self, const Tensor& other, std::optional<std::string_view> rounding_mode) { return rushlight::run<Tensor>(16, {self, other, rounding_mode}); }
inline Tensor Tensor::div(const Tensor& other, std::optional<std::string_view> rounding_mode) const { return rushlight::run<Tensor>(16, {*this, other, rounding_mode}); }
inline Tensor div(const Tensor& self, const Scalar& other, std::optional<std::string_view> rounding_mode) { return rushlight::run<Tensor>(17, {self, other, rounding_mode}); }
inline Tensor Tensor::div(const Scalar& other, std::optional<std::string_view> rounding_mode) const { return rushlight::run<Tensor>(17, {*this, other, rounding_mode}); }
inline Tensor& div_(const Tensor& self, const Tensor& other) { return rushlight::update(self, 18, {self, other}); }
inline Tensor& Tensor::div_(const Tensor& other) const { return rushlight::update(*this, 18, {*this, other}); }
inline Tensor& div_(const Tensor& self, const Tensor& other, std::optional<std::string_view> rounding_mode) { return rushlight::update(self, 19, {self, other, rounding_mode}); }
inline Tensor& Tensor::div_(const Tensor& other, std::optional<std::string_view> rounding_mode) const { return rushlight::update(*this, 19, {*this, other, rounding_mode}); }
inline Tensor& div_(const Tensor& self, const Scalar& other) { return rushlight::update(self, 20, {self, other}); }
inline Tensor& Tensor::div_(const Scalar& other) const { return rushlight::update(*this, 20, {*this, other}); }
inline Tensor& div_(const Tensor& self, const Scalar& other, std::optional<std::string_view> rounding_mode) { return rushlight::update(self, 21, {self, other, rounding_mode}); }
inline Tensor& Tensor::div_(const Scalar& other, std::optional<std::string_view> rounding_mode) const { return rushlight::update(*this, 21, {*this, other, rounding_mode}); }
inline Tensor true_divide(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(22, {self, other}); }
inline Tensor Tensor::true_divide(const Tensor& other) const { return rushlight::run<Tensor>(22, {*this, other}); }
inline Tensor true_divide(const Tensor& self, const Scalar& other) { return rushlight::run<Tensor>(23, {self, other}); }
inline Tensor Tensor::true_divide(const Scalar& other) const { return rushlight::run<Tensor>(23, {*this, other}); }
inline Tensor floor_divide(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(24, {self, other}); }
inline Tensor Tensor::floor_divide(const Tensor& other) const { return rushlight::run<Tensor>(24, {*this, other}); }
inline Tensor floor_divide(const Tensor& self, const Scalar& other) { return rushlight::run<Tensor>(25, {self, other}); }
inline Tensor Tensor::floor_divide(const Scalar& other) const { return rushlight::run<Tensor>(25, {*this, other}); }
inline Tensor remainder(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(26, {self, other}); }
inline Tensor Tensor::remainder(const Tensor& other) const { return rushlight::run<Tensor>(26, {*this, other}); }
inline Tensor remainder(const Tensor& self, const Scalar& other) { return rushlight::run<Tensor>(27, {self, other}); }
inline Tensor Tensor::remainder(const Scalar& other) const { return rushlight::run<Tensor>(27, {*this, other}); }
inline Tensor remainder(const Scalar& self, const Tensor& other) { return rushlight::run<Tensor>(28, {self, other}); }
inline Tensor& remainder_(const Tensor& self, const Tensor& other) { return rushlight::update(self, 29, {self, other}); }
inline Tensor& Tensor::remainder_(const Tensor& other) const { return rushlight::update(*this, 29, {*this, other}); }
inline Tensor& remainder_(const Tensor& self, const Scalar& other) { return rushlight::update(self, 30, {self, other}); }
inline Tensor& Tensor::remainder_(const Scalar& other) const { return rushlight::update(*this, 30, {*this, other}); }
inline Tensor fmod(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(31, {self, other}); }
inline Tensor Tensor::fmod(const Tensor& other) const { return rushlight::run<Tensor>(31, {*this, other}); }
inline Tensor fmod(const Tensor& self, const Scalar& other) { return rushlight::run<Tensor>(32, {self, other}); }
inline Tensor Tensor::fmod(const Scalar& other) const { return rushlight::run<Tensor>(32, {*this, other}); }
inline Tensor& fmod_(const Tensor& self, const Tensor& other) { return rushlight::update(self, 33, {self, other}); }
inline Tensor& Tensor::fmod_(const Tensor& other) const { return rushlight::update(*this, 33, {*this, other}); }
inline Tensor& fmod_(const Tensor& self, const Scalar& other) { return rushlight::update(self, 34, {self, other}); }
inline Tensor& Tensor::fmod_(const Scalar& other) const { return rushlight::update(*this, 34, {*this, other}); }
inline Tensor neg(const Tensor& self) { return rushlight::run<Tensor>(35, {self}); }
inline Tensor Tensor::neg() const { return rushlight::run<Tensor>(35, {*this}); }
inline Tensor& neg_(const Tensor& self) { return rushlight::update(self, 36, {self}); }
inline Tensor& Tensor::neg_() const { return rushlight::update(*this, 36, {*this}); }
inline Tensor abs(const Tensor& self) { return rushlight::run<Tensor>(37, {self}); }
inline Tensor Tensor::abs() const { return rushlight::run<Tensor>(37, {*this}); }
inline Tensor& abs_(const Tensor& self) { return rushlight::update(self, 38, {self}); }
inline Tensor& Tensor::abs_() const { return rushlight::update(*this, 38, {*this}); }
inline Tensor sign(const Tensor& self) { return rushlight::run<Tensor>(39, {self}); }
inline Tensor Tensor::sign() const { return rushlight::run<Tensor>(39, {*this}); }
inline Tensor& sign_(const Tensor& self) { return rushlight::update(self, 40, {self}); }
inline Tensor& Tensor::sign_() const { return rushlight::update(*this, 40, {*this}); }
inline Tensor sgn(const Tensor& self) { return rushlight::run<Tensor>(41, {self}); }
inline Tensor Tensor::sgn() const { return rushlight::run<Tensor>(41, {*this}); }
inline Tensor pow(const Tensor& self, const Tensor& exponent) { return rushlight::run<Tensor>(42, {self, exponent}); }
inline Tensor Tensor::pow(const Tensor& exponent) const { return rushlight::run<Tensor>(42, {*this, exponent}); }
inline Tensor pow(const Tensor& self, const Scalar& exponent) { return rushlight::run<Tensor>(43, {self, exponent}); }
inline Tensor Tensor::pow(const Scalar& exponent) const { return rushlight::run<Tensor>(43, {*this, exponent}); }
inline Tensor pow(const Scalar& self, const Tensor& exponent) { return rushlight::run<Tensor>(44, {self, exponent}); }
inline Tensor& pow_(const Tensor& self, const Scalar& exponent) { return rushlight::update(self, 45, {self, exponent}); }
inline Tensor& Tensor::pow_(const Scalar& exponent) const { return rushlight::update(*this, 45, {*this, exponent}); }
inline Tensor& pow_(const Tensor& self, const Tensor& exponent) { return rushlight::update(self, 46, {self, exponent}); }
inline Tensor& Tensor::pow_(const Tensor& exponent) const { return rushlight::update(*this, 46, {*this, exponent}); }
inline Tensor square(const Tensor& self) { return rushlight::run<Tensor>(47, {self}); }
inline Tensor Tensor::square() const { return rushlight::run<Tensor>(47, {*this}); }
inline Tensor& square_(const Tensor& self) { return rushlight::update(self, 48, {self}); }
inline Tensor& Tensor::square_() const { return rushlight::update(*this, 48, {*this}); }
inline Tensor sqrt(const Tensor& self) { return rushlight::run<Tensor>(49, {self}); }
inline Tensor Tensor::sqrt() const { return rushlight::run<Tensor>(49, {*this}); }
inline Tensor& sqrt_(const Tensor& self) { return rushlight::update(self, 50, {self}); }
inline Tensor& Tensor::sqrt_() const { return rushlight::update(*this, 50, {*this}); }
inline Tensor rsqrt(const Tensor& self) { return rushlight::run<Tensor>(51, {self}); }
inline Tensor Tensor::rsqrt() const { return rushlight::run<Tensor>(51, {*this}); }
inline Tensor& rsqrt_(const Tensor& self) { return rushlight::update(self, 52, {self}); }
inline Tensor& Tensor::rsqrt_() const { return rushlight::update(*this, 52, {*this}); }
inline Tensor reciprocal(const Tensor& self) { return rushlight::run<Tensor>(53, {self}); }
inline Tensor Tensor::reciprocal() const { return rushlight::run<Tensor>(53, {*this}); }
inline Tensor& reciprocal_(const Tensor& self) { return rushlight::update(self, 54, {self}); }
inline Tensor& Tensor::reciprocal_() const { return rushlight::update(*this, 54, {*this}); }
inline Tensor exp(const Tensor& self) { return rushlight::run<Tensor>(55, {self}); }
inline Tensor Tensor::exp() const { return rushlight::run<Tensor>(55, {*this}); }
inline Tensor& exp_(const Tensor& self) { return rushlight::update(self, 56, {self}); }
inline Tensor& Tensor::exp_() const { return rushlight::update(*this, 56, {*this}); }
inline Tensor exp2(const Tensor& self) { return rushlight::run<Tensor>(57, {self}); }
inline Tensor Tensor::exp2() const { return rushlight::run<Tensor>(57, {*this}); }
inline Tensor expm1(const Tensor& self) { return rushlight::run<Tensor>(58, {self}); }
inline Tensor Tensor::expm1() const { return rushlight::run<Tensor>(58, {*this}); }
inline Tensor log(const Tensor& self) { return rushlight::run<Tensor>(59, {self}); }
inline Tensor Tensor::log() const { return rushlight::run<Tensor>(59, {*this}); }
inline Tensor& log_(const Tensor& self) { return rushlight::update(self, 60, {self}); }
inline Tensor& Tensor::log_() const { return rushlight::update(*this, 60, {*this}); }
inline Tensor log2(const Tensor& self) { return rushlight::run<Tensor>(61, {self}); }
inline Tensor Tensor::log2() const { return rushlight::run<Tensor>(61, {*this}); }
inline Tensor log10(const Tensor& self) { return rushlight::run<Tensor>(62, {self}); }
inline Tensor Tensor::log10() const { return rushlight::run<Tensor>(62, {*this}); }
inline Tensor log1p(const Tensor& self) { return rushlight::run<Tensor>(63, {self}); }
inline Tensor Tensor::log1p() const { return rushlight::run<Tensor>(63, {*this}); }
inline Tensor& log1p_(const Tensor& self) { return rushlight::update(self, 64, {self}); }
inline Tensor& Tensor::log1p_() const { return rushlight::update(*this, 64, {*this}); }
inline Tensor logaddexp(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(65, {self, other}); }
inline Tensor Tensor::logaddexp(const Tensor& other) const { return rushlight::run<Tensor>(65, {*this, other}); }
inline Tensor xlogy(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(66, {self, other}); }
inline Tensor Tensor::xlogy(const Tensor& other) const { return rushlight::run<Tensor>(66, {*this, other}); }
inline Tensor xlogy(const Tensor& self, const Scalar& other) { return rushlight::run<Tensor>(67, {self, other}); }
inline Tensor Tensor::xlogy(const Scalar& other) const { return rushlight::run<Tensor>(67, {*this, other}); }
inline Tensor xlogy(const Scalar& self, const Tensor& other) { return rushlight::run<Tensor>(68, {self, other}); }
inline Tensor logit(const Tensor& self, std::optional<double> eps = std::nullopt) { return rushlight::run<Tensor>(69, {self, eps}); }
inline Tensor Tensor::logit(std::optional<double> eps) const { return rushlight::run<Tensor>(69, {*this, eps}); }
inline Tensor sin(const Tensor& self) { return rushlight::run<Tensor>(70, {self}); }
inline Tensor Tensor::sin() const { return rushlight::run<Tensor>(70, {*this}); }
inline Tensor& sin_(const Tensor& self) { return rushlight::update(self, 71, {self}); }
inline Tensor& Tensor::sin_() const { return rushlight::update(*this, 71, {*this}); }
inline Tensor cos(const Tensor& self) { return rushlight::run<Tensor>(72, {self}); }
inline Tensor Tensor::cos() const { return rushlight::run<Tensor>(72, {*this}); }
inline Tensor& cos_(const Tensor& self) { return rushlight::update(self, 73, {self}); }
inline Tensor& Tensor::cos_() const { return rushlight::update(*this, 73, {*this}); }
inline Tensor tan(const Tensor& self) { return rushlight::run<Tensor>(74, {self}); }
inline Tensor Tensor::tan() const { return rushlight::run<Tensor>(74, {*this}); }
inline Tensor asin(const Tensor& self) { return rushlight::run<Tensor>(75, {self}); }
inline Tensor Tensor::asin() const { return rushlight::run<Tensor>(75, {*this}); }
inline Tensor acos(const Tensor& self) { return rushlight::run<Tensor>(76, {self}); }
inline Tensor Tensor::acos() const { return rushlight::run<Tensor>(76, {*this}); }
inline Tensor atan(const Tensor& self) { return rushlight::run<Tensor>(77, {self}); }
inline Tensor Tensor::atan() const { return rushlight::run<Tensor>(77, {*this}); }
inline Tensor atan2(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(78, {self, other}); }
inline Tensor Tensor::atan2(const Tensor& other) const { return rushlight::run<Tensor>(78, {*this, other}); }
inline Tensor sinh(const Tensor& self) { return rushlight::run<Tensor>(79, {self}); }
inline Tensor Tensor::sinh() const { return rushlight::run<Tensor>(79, {*this}); }
inline Tensor cosh(const Tensor& self) { return rushlight::run<Tensor>(80, {self}); }
inline Tensor Tensor::cosh() const { return rushlight::run<Tensor>(80, {*this}); }
inline Tensor asinh(const Tensor& self) { return rushlight::run<Tensor>(81, {self}); }
inline Tensor Tensor::asinh() const { return rushlight::run<Tensor>(81, {*this}); }
inline Tensor acosh(const Tensor& self) { return rushlight::run<Tensor>(82, {self}); }
inline Tensor Tensor::acosh() const { return rushlight::run<Tensor>(82, {*this}); }
inline Tensor atanh(const Tensor& self) { return rushlight::run<Tensor>(83, {self}); }
inline Tensor Tensor::atanh() const { return rushlight::run<Tensor>(83, {*this}); }
inline Tensor erf(const Tensor& self) { return rushlight::run<Tensor>(84, {self}); }
inline Tensor Tensor::erf() const { return rushlight::run<Tensor>(84, {*this}); }
inline Tensor erfc(const Tensor& self) { return rushlight::run<Tensor>(85, {self}); }
inline Tensor Tensor::erfc() const { return rushlight::run<Tensor>(85, {*this}); }
inline Tensor erfinv(const Tensor& self) { return rushlight::run<Tensor>(86, {self}); }
inline Tensor Tensor::erfinv() const { return rushlight::run<Tensor>(86, {*this}); }
inline Tensor& erfinv_(const Tensor& self) { return rushlight::update(self, 87, {self}); }
inline Tensor& Tensor::erfinv_() const { return rushlight::update(*this, 87, {*this}); }
inline Tensor lgamma(const Tensor& self) { return rushlight::run<Tensor>(88, {self}); }
inline Tensor Tensor::lgamma() const { return rushlight::run<Tensor>(88, {*this}); }
inline Tensor digamma(const Tensor& self) { return rushlight::run<Tensor>(89, {self}); }
inline Tensor Tensor::digamma() const { return rushlight::run<Tensor>(89, {*this}); }
inline Tensor floor(const Tensor& self) { return rushlight::run<Tensor>(90, {self}); }
inline Tensor Tensor::floor() const { return rushlight::run<Tensor>(90, {*this}); }
inline Tensor& floor_(const Tensor& self) { return rushlight::update(self, 91, {self}); }
inline Tensor& Tensor::floor_() const { return rushlight::update(*this, 91, {*this}); }
inline Tensor ceil(const Tensor& self) { return rushlight::run<Tensor>(92, {self}); }
inline Tensor Tensor::ceil() const { return rushlight::run<Tensor>(92, {*this}); }
inline Tensor& ceil_(const Tensor& self) { return rushlight::update(self, 93, {self}); }
inline Tensor& Tensor::ceil_() const { return rushlight::update(*this, 93, {*this}); }
inline Tensor round(const Tensor& self) { return rushlight::run<Tensor>(94, {self}); }
inline Tensor Tensor::round() const { return rushlight::run<Tensor>(94, {*this}); }
inline Tensor round(const Tensor& self, int64_t decimals) { return rushlight::run<Tensor>(95, {self, decimals}); }
inline Tensor Tensor::round(int64_t decimals) const { return rushlight::run<Tensor>(95, {*this, decimals}); }
inline Tensor& round_(const Tensor& self) { return rushlight::update(self, 96, {self}); }
inline Tensor& Tensor::round_() const { return rushlight::update(*this, 96, {*this}); }
inline Tensor& round_(const Tensor& self, int64_t decimals) { return rushlight::update(self, 97, {self, decimals}); }
inline Tensor& Tensor::round_(int64_t decimals) const { return rushlight::update(*this, 97, {*this, decimals}); }
inline Tensor trunc(const Tensor& self) { return rushlight::run<Tensor>(98, {self}); }
inline Tensor Tensor::trunc() const { return rushlight::run<Tensor>(98, {*this}); }
inline Tensor frac(const Tensor& self) { return rushlight::run<Tensor>(99, {self}); }
inline Tensor Tensor::frac() const { return rushlight::run<Tensor>(99, {*this}); }
inline Tensor addcmul(const Tensor& self, const Tensor& tensor1, const Tensor& tensor2, const Scalar& value = 1) { return rushlight::run<Tensor>(100, {self, tensor1, tensor2, value}); }
inline Tensor Tensor::addcmul(const Tensor& tensor1, const Tensor& tensor2, const Scalar& value) const { return rushlight::run<Tensor>(100, {*this, tensor1, tensor2, value}); }
inline Tensor& addcmul_(const Tensor& self, const Tensor& tensor1, const Tensor& tensor2, const Scalar& value = 1) { return rushlight::update(self, 101, {self, tensor1, tensor2, value}); }
inline Tensor& Tensor::addcmul_(const Tensor& tensor1, const Tensor& tensor2, const Scalar& value) const { return rushlight::update(*this, 101, {*this, tensor1, tensor2, value}); }
inline Tensor addcdiv(const Tensor& self, const Tensor& tensor1, const Tensor& tensor2, const Scalar& value = 1) { return rushlight::run<Tensor>(102, {self, tensor1, tensor2, value}); }
inline Tensor Tensor::addcdiv(const Tensor& tensor1, const Tensor& tensor2, const Scalar& value) const { return rushlight::run<Tensor>(102, {*this, tensor1, tensor2, value}); }
inline Tensor& addcdiv_(const Tensor& self, const Tensor& tensor1, const Tensor& tensor2, const Scalar& value = 1) { return rushlight::update(self, 103, {self, tensor1, tensor2, value}); }
inline Tensor& Tensor::addcdiv_(const Tensor& tensor1, const Tensor& tensor2, const Scalar& value) const { return rushlight::update(*this, 103, {*this, tensor1, tensor2, value}); }
inline Tensor lerp(const Tensor& self, const Tensor& end, const Scalar& weight) { return rushlight::run<Tensor>(104, {self, end, weight}); }
inline Tensor Tensor::lerp(const Tensor& end, const Scalar& weight) const { return rushlight::run<Tensor>(104, {*this, end, weight}); }
inline Tensor lerp(const Tensor& self, const Tensor& end, const Tensor& weight) { return rushlight::run<Tensor>(105, {self, end, weight}); }
inline Tensor Tensor::lerp(const Tensor& end, const Tensor& weight) const { return rushlight::run<Tensor>(105, {*this, end, weight}); }
inline Tensor& lerp_(const Tensor& self, const Tensor& end, const Scalar& weight) { return rushlight::update(self, 106, {self, end, weight}); }
inline Tensor& Tensor::lerp_(const Tensor& end, const Scalar& weight) const { return rushlight::update(*this, 106, {*this, end, weight}); }
inline Tensor& lerp_(const Tensor& self, const Tensor& end, const Tensor& weight) { return rushlight::update(self, 107, {self, end, weight}); }
inline Tensor& Tensor::lerp_(const Tensor& end, const Tensor& weight) const { return rushlight::update(*this, 107, {*this, end, weight}); }
inline Tensor clamp(const Tensor& self, const std::optional<Scalar>& min = std::nullopt, const std::optional<Scalar>& max = std::nullopt) { return rushlight::run<Tensor>(108, {self, min, max}); }
inline Tensor Tensor::clamp(const std::optional<Scalar>& min, const std::optional<Scalar>& max) const { return rushlight::run<Tensor>(108, {*this, min, max}); }
inline Tensor clamp(const Tensor& self, const std::optional<Tensor>& min, const std::optional<Tensor>& max = std::nullopt) { return rushlight::run<Tensor>(109, {self, min, max}); }
inline Tensor Tensor::clamp(const std::optional<Tensor>& min, const std::optional<Tensor>& max) const { return rushlight::run<Tensor>(109, {*this, min, max}); }
inline Tensor& clamp_(const Tensor& self, const std::optional<Scalar>& min = std::nullopt, const std::optional<Scalar>& max = std::nullopt) { return rushlight::update(self, 110, {self, min, max}); }
inline Tensor& Tensor::clamp_(const std::optional<Scalar>& min, const std::optional<Scalar>& max) const { return rushlight::update(*this, 110, {*this, min, max}); }
inline Tensor& clamp_(const Tensor& self, const std::optional<Tensor>& min, const std::optional<Tensor>& max = std::nullopt) { return rushlight::update(self, 111, {self, min, max}); }
inline Tensor& Tensor::clamp_(const std::optional<Tensor>& min, const std::optional<Tensor>& max) const { return rushlight::update(*this, 111, {*this, min, max}); }
inline Tensor clip(const Tensor& self, const std::optional<Scalar>& min = std::nullopt, const std::optional<Scalar>& max = std::nullopt) { return rushlight::run<Tensor>(112, {self, min, max}); }
inline Tensor Tensor::clip(const std::optional<Scalar>& min, const std::optional<Scalar>& max) const { return rushlight::run<Tensor>(112, {*this, min, max}); }
inline Tensor clip(const Tensor& self, const std::optional<Tensor>& min, const std::optional<Tensor>& max = std::nullopt) { return rushlight::run<Tensor>(113, {self, min, max}); }
inline Tensor Tensor::clip(const std::optional<Tensor>& min, const std::optional<Tensor>& max) const { return rushlight::run<Tensor>(113, {*this, min, max}); }
inline Tensor& clip_(const Tensor& self, const std::optional<Scalar>& min = std::nullopt, const std::optional<Scalar>& max = std::nullopt) { return rushlight::update(self, 114, {self, min, max}); }
inline Tensor& Tensor::clip_(const std::optional<Scalar>& min, const std::optional<Scalar>& max) const { return rushlight::update(*this, 114, {*this, min, max}); }
inline Tensor& clip_(const Tensor& self, const std::optional<Tensor>& min, const std::optional<Tensor>& max = std::nullopt) { return rushlight::update(self, 115, {self, min, max}); }
inline Tensor& Tensor::clip_(const std::optional<Tensor>& min, const std::optional<Tensor>& max) const { return rushlight::update(*this, 115, {*this, min, max}); }
inline Tensor clamp_min(const Tensor& self, const Scalar& min) { return rushlight::run<Tensor>(116, {self, min}); }
inline Tensor Tensor::clamp_min(const Scalar& min) const { return rushlight::run<Tensor>(116, {*this, min}); }
inline Tensor clamp_min(const Tensor& self, const Tensor& min) { return rushlight::run<Tensor>(117, {self, min}); }
inline Tensor Tensor::clamp_min(const Tensor& min) const { return rushlight::run<Tensor>(117, {*this, min}); }
inline Tensor& clamp_min_(const Tensor& self, const Scalar& min) { return rushlight::update(self, 118, {self, min}); }
inline Tensor& Tensor::clamp_min_(const Scalar& min) const { return rushlight::update(*this, 118, {*this, min}); }
inline Tensor& clamp_min_(const Tensor& self, const Tensor& min) { return rushlight::update(self, 119, {self, min}); }
inline Tensor& Tensor::clamp_min_(const Tensor& min) const { return rushlight::update(*this, 119, {*this, min}); }
inline Tensor clamp_max(const Tensor& self, const Scalar& max) { return rushlight::run<Tensor>(120, {self, max}); }
inline Tensor Tensor::clamp_max(const Scalar& max) const { return rushlight::run<Tensor>(120, {*this, max}); }
inline Tensor clamp_max(const Tensor& self, const Tensor& max) { return rushlight::run<Tensor>(121, {self, max}); }
inline Tensor Tensor::clamp_max(const Tensor& max) const { return rushlight::run<Tensor>(121, {*this, max}); }
inline Tensor& clamp_max_(const Tensor& self, const Scalar& max) { return rushlight::update(self, 122, {self, max}); }
inline Tensor& Tensor::clamp_max_(const Scalar& max) const { return rushlight::update(*this, 122, {*this, max}); }
inline Tensor& clamp_max_(const Tensor& self, const Tensor& max) { return rushlight::update(self, 123, {self, max}); }
inline Tensor& Tensor::clamp_max_(const Tensor& max) const { return rushlight::update(*this, 123, {*this, max}); }
inline Tensor nan_to_num(const Tensor& self, std::optional<double> nan = std::nullopt, std::optional<double> posinf = std::nullopt, std::optional<double> neginf = std::nullopt) { return rushlight::run<Tensor>(124, {self, nan, posinf, neginf}); }
inline Tensor Tensor::nan_to_num(std::optional<double> nan, std::optional<double> posinf, std::optional<double> neginf) const { return rushlight::run<Tensor>(124, {*this, nan, posinf, neginf}); }
inline Tensor& nan_to_num_(const Tensor& self, std::optional<double> nan = std::nullopt, std::optional<double> posinf = std::nullopt, std::optional<double> neginf = std::nullopt) { return rushlight::update(self, 125, {self, nan, posinf, neginf}); }
inline Tensor& Tensor::nan_to_num_(std::optional<double> nan, std::optional<double> posinf, std::optional<double> neginf) const { return rushlight::update(*this, 125, {*this, nan, posinf, neginf}); }
inline Tensor maximum(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(126, {self, other}); }
inline Tensor Tensor::maximum(const Tensor& other) const { return rushlight::run<Tensor>(126, {*this, other}); }
inline Tensor minimum(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(127, {self, other}); }
inline Tensor Tensor::minimum(const Tensor& other) const { return rushlight::run<Tensor>(127, {*this, other}); }
inline Tensor where(const Tensor& condition, const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(128, {condition, self, other}); }
inline Tensor Tensor::where(const Tensor& condition, const Tensor& other) const { return rushlight::run<Tensor>(128, {condition, *this, other}); }
inline Tensor where(const Tensor& condition, const Tensor& self, const Scalar& other) { return rushlight::run<Tensor>(129, {condition, self, other}); }
inline Tensor Tensor::where(const Tensor& condition, const Scalar& other) const { return rushlight::run<Tensor>(129, {condition, *this, other}); }
inline Tensor where(const Tensor& condition, const Scalar& self, const Tensor& other) { return rushlight::run<Tensor>(130, {condition, self, other}); }
inline Tensor where(const Tensor& condition, const Scalar& self, const Scalar& other) { return rushlight::run<Tensor>(131, {condition, self, other}); }
inline std::vector<Tensor> where(const Tensor& condition) { return rushlight::run<std::vector<Tensor>>(132, {condition}); }
inline Tensor masked_fill(const Tensor& self, const Tensor& mask, const Scalar& value) { return rushlight::run<Tensor>(133, {self, mask, value}); }
inline Tensor Tensor::masked_fill(const Tensor& mask, const Scalar& value) const { return rushlight::run<Tensor>(133, {*this, mask, value}); }
inline Tensor masked_fill(const Tensor& self, const Tensor& mask, const Tensor& value) { return rushlight::run<Tensor>(134, {self, mask, value}); }
inline Tensor Tensor::masked_fill(const Tensor& mask, const Tensor& value) const { return rushlight::run<Tensor>(134, {*this, mask, value}); }
inline Tensor& masked_fill_(const Tensor& self, const Tensor& mask, const Scalar& value) { return rushlight::update(self, 135, {self, mask, value}); }
inline Tensor& Tensor::masked_fill_(const Tensor& mask, const Scalar& value) const { return rushlight::update(*this, 135, {*this, mask, value}); }
inline Tensor& masked_fill_(const Tensor& self, const Tensor& mask, const Tensor& value) { return rushlight::update(self, 136, {self, mask, value}); }
inline Tensor& Tensor::masked_fill_(const Tensor& mask, const Tensor& value) const { return rushlight::update(*this, 136, {*this, mask, value}); }
inline Tensor eq(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(137, {self, other}); }
inline Tensor Tensor::eq(const Tensor& other) const { return rushlight::run<Tensor>(137, {*this, other}); }
inline Tensor eq(const Tensor& self, const Scalar& other) { return rushlight::run<Tensor>(138, {self, other}); }
inline Tensor Tensor::eq(const Scalar& other) const { return rushlight::run<Tensor>(138, {*this, other}); }
inline Tensor ne(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(139, {self, other}); }
inline Tensor Tensor::ne(const Tensor& other) const { return rushlight::run<Tensor>(139, {*this, other}); }
inline Tensor ne(const Tensor& self, const Scalar& other) { return rushlight::run<Tensor>(140, {self, other}); }
inline Tensor Tensor::ne(const Scalar& other) const { return rushlight::run<Tensor>(140, {*this, other}); }
inline Tensor lt(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(141, {self, other}); }
inline Tensor Tensor::lt(const Tensor& other) const { return rushlight::run<Tensor>(141, {*this, other}); }
inline Tensor lt(const Tensor& self, const Scalar& other) { return rushlight::run<Tensor>(142, {self, other}); }
inline Tensor Tensor::lt(const Scalar& other) const { return rushlight::run<Tensor>(142, {*this, other}); }
inline Tensor le(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(143, {self, other}); }
inline Tensor Tensor::le(const Tensor& other) const { return rushlight::run<Tensor>(143, {*this, other}); }
inline Tensor le(const Tensor& self, const Scalar& other) { return rushlight::run<Tensor>(144, {self, other}); }
inline Tensor Tensor::le(const Scalar& other) const { return rushlight::run<Tensor>(144, {*this, other}); }
inline Tensor gt(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(145, {self, other}); }
inline Tensor Tensor::gt(const Tensor& other) const { return rushlight::run<Tensor>(145, {*this, other}); }
inline Tensor gt(const Tensor& self, const Scalar& other) { return rushlight::run<Tensor>(146, {self, other}); }
inline Tensor Tensor::gt(const Scalar& other) const { return rushlight::run<Tensor>(146, {*this, other}); }
inline Tensor ge(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(147, {self, other}); }
inline Tensor Tensor::ge(const Tensor& other) const { return rushlight::run<Tensor>(147, {*this, other}); }
inline Tensor ge(const Tensor& self, const Scalar& other) { return rushlight::run<Tensor>(148, {self, other}); }
inline Tensor Tensor::ge(const Scalar& other) const { return rushlight::run<Tensor>(148, {*this, other}); }
inline bool equal(const Tensor& self, const Tensor& other) { return rushlight::run<bool>(149, {self, other}); }
inline bool Tensor::equal(const Tensor& other) const { return rushlight::run<bool>(149, {*this, other}); }
inline bool allclose(const Tensor& self, const Tensor& other, double rtol = 1e-05, double atol = 1e-08, bool equal_nan = false) { return rushlight::run<bool>(150, {self, other, rtol, atol, equal_nan}); }
inline bool Tensor::allclose(const Tensor& other, double rtol, double atol, bool equal_nan) const { return rushlight::run<bool>(150, {*this, other, rtol, atol, equal_nan}); }
inline Tensor isclose(const Tensor& self, const Tensor& other, double rtol = 1e-05, double atol = 1e-08, bool equal_nan = false) { return rushlight::run<Tensor>(151, {self, other, rtol, atol, equal_nan}); }
inline Tensor Tensor::isclose(const Tensor& other, double rtol, double atol, bool equal_nan) const { return rushlight::run<Tensor>(151, {*this, other, rtol, atol, equal_nan}); }
inline Tensor isnan(const Tensor& self) { return rushlight::run<Tensor>(152, {self}); }
inline Tensor Tensor::isnan() const { return rushlight::run<Tensor>(152, {*this}); }
inline Tensor isinf(const Tensor& self) { return rushlight::run<Tensor>(153, {self}); }
inline Tensor Tensor::isinf() const { return rushlight::run<Tensor>(153, {*this}); }
inline Tensor isfinite(const Tensor& self) { return rushlight::run<Tensor>(154, {self}); }
inline Tensor Tensor::isfinite() const { return rushlight::run<Tensor>(154, {*this}); }
inline Tensor isneginf(const Tensor& self) { return rushlight::run<Tensor>(155, {self}); }
inline Tensor Tensor::isneginf() const { return rushlight::run<Tensor>(155, {*this}); }
inline Tensor logical_and(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(156, {self, other}); }
inline Tensor Tensor::logical_and(const Tensor& other) const { return rushlight::run<Tensor>(156, {*this, other}); }
inline Tensor logical_or(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(157, {self, other}); }
inline Tensor Tensor::logical_or(const Tensor& other) const { return rushlight::run<Tensor>(157, {*this, other}); }
inline Tensor logical_xor(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(158, {self, other}); }
inline Tensor Tensor::logical_xor(const Tensor& other) const { return rushlight::run<Tensor>(158, {*this, other}); }
inline Tensor logical_not(const Tensor& self) { return rushlight::run<Tensor>(159, {self}); }
inline Tensor Tensor::logical_not() const { return rushlight::run<Tensor>(159, {*this}); }
inline Tensor bitwise_and(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(160, {self, other}); }
inline Tensor Tensor::bitwise_and(const Tensor& other) const { return rushlight::run<Tensor>(160, {*this, other}); }
inline Tensor bitwise_and(const Tensor& self, const Scalar& other) { return rushlight::run<Tensor>(161, {self, other}); }
inline Tensor Tensor::bitwise_and(const Scalar& other) const { return rushlight::run<Tensor>(161, {*this, other}); }
inline Tensor bitwise_and(const Scalar& self, const Tensor& other) { return rushlight::run<Tensor>(162, {self, other}); }
inline Tensor& bitwise_and_(const Tensor& self, const Tensor& other) { return rushlight::update(self, 163, {self, other}); }
inline Tensor& Tensor::bitwise_and_(const Tensor& other) const { return rushlight::update(*this, 163, {*this, other}); }
inline Tensor& bitwise_and_(const Tensor& self, const Scalar& other) { return rushlight::update(self, 164, {self, other}); }
inline Tensor& Tensor::bitwise_and_(const Scalar& other) const { return rushlight::update(*this, 164, {*this, other}); }
inline Tensor bitwise_or(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(165, {self, other}); }
inline Tensor Tensor::bitwise_or(const Tensor& other) const { return rushlight::run<Tensor>(165, {*this, other}); }
inline Tensor bitwise_or(const Tensor& self, const Scalar& other) { return rushlight::run<Tensor>(166, {self, other}); }
inline Tensor Tensor::bitwise_or(const Scalar& other) const { return rushlight::run<Tensor>(166, {*this, other}); }
inline Tensor bitwise_or(const Scalar& self, const Tensor& other) { return rushlight::run<Tensor>(167, {self, other}); }
inline Tensor& bitwise_or_(const Tensor& self, const Tensor& other) { return rushlight::update(self, 168, {self, other}); }
inline Tensor& Tensor::bitwise_or_(const Tensor& other) const { return rushlight::update(*this, 168, {*this, other}); }
inline Tensor& bitwise_or_(const Tensor& self, const Scalar& other) { return rushlight::update(self, 169, {self, other}); }
inline Tensor& Tensor::bitwise_or_(const Scalar& other) const { return rushlight::update(*this, 169, {*this, other}); }
inline Tensor bitwise_xor(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(170, {self, other}); }
inline Tensor Tensor::bitwise_xor(const Tensor& other) const { return rushlight::run<Tensor>(170, {*this, other}); }
inline Tensor bitwise_xor(const Tensor& self, const Scalar& other) { return rushlight::run<Tensor>(171, {self, other}); }
inline Tensor Tensor::bitwise_xor(const Scalar& other) const { return rushlight::run<Tensor>(171, {*this, other}); }
inline Tensor bitwise_xor(const Scalar& self, const Tensor& other) { return rushlight::run<Tensor>(172, {self, other}); }
inline Tensor bitwise_not(const Tensor& self) { return rushlight::run<Tensor>(173, {self}); }
inline Tensor Tensor::bitwise_not() const { return rushlight::run<Tensor>(173, {*this}); }
inline Tensor empty(IntArrayRef size, TensorOptions options = {}, std::optional<MemoryFormat> memory_format = std::nullopt) { return rushlight::make(options, 174, {size, options, {}, {}, {}, memory_format}); }
inline Tensor zeros(IntArrayRef size, TensorOptions options = {}) { return rushlight::make(options, 175, {size, options, {}, {}, {}}); }
inline Tensor ones(IntArrayRef size, TensorOptions options = {}) { return rushlight::make(options, 176, {size, options, {}, {}, {}}); }
inline Tensor full(IntArrayRef size, const Scalar& fill_value, TensorOptions options = {}) { return rushlight::make(options, 177, {size, fill_value, options, {}, {}, {}}); }
inline Tensor scalar_tensor(const Scalar& s, TensorOptions options = {}) { return rushlight::make(options, 178, {s, options, {}, {}, {}}); }
inline Tensor empty_like(const Tensor& self, TensorOptions options = {}, std::optional<MemoryFormat> memory_format = std::nullopt) { return rushlight::make(options, 179, {self, options, {}, {}, {}, memory_format}); }
inline Tensor zeros_like(const Tensor& self, TensorOptions options = {}, std::optional<MemoryFormat> memory_format = std::nullopt) { return rushlight::make(options, 180, {self, options, {}, {}, {}, memory_format}); }
inline Tensor ones_like(const Tensor& self, TensorOptions options = {}, std::optional<MemoryFormat> memory_format = std::nullopt) { return rushlight::make(options, 181, {self, options, {}, {}, {}, memory_format}); }
inline Tensor full_like(const Tensor& self, const Scalar& fill_value, TensorOptions options = {}, std::optional<MemoryFormat> memory_format = std::nullopt) { return rushlight::make(options, 182, {self, fill_value, options, {}, {}, {}, memory_format}); }
inline Tensor Tensor::new_empty(IntArrayRef size, TensorOptions options) const { return rushlight::make(options, 183, {*this, size, options, {}, {}, {}}); }
inline Tensor Tensor::new_zeros(IntArrayRef size, TensorOptions options) const { return rushlight::make(options, 184, {*this, size, options, {}, {}, {}}); }
inline Tensor Tensor::new_ones(IntArrayRef size, TensorOptions options) const { return rushlight::make(options, 185, {*this, size, options, {}, {}, {}}); }
inline Tensor Tensor::new_full(IntArrayRef size, const Scalar& fill_value, TensorOptions options) const { return rushlight::make(options, 186, {*this, size, fill_value, options, {}, {}, {}}); }
inline Tensor arange(const Scalar& end, TensorOptions options = {}) { return rushlight::make(options, 187, {end, options, {}, {}, {}}); }
inline Tensor arange(const Scalar& start, const Scalar& end, TensorOptions options = {}) { return rushlight::make(options, 188, {start, end, options, {}, {}, {}}); }
inline Tensor arange(const Scalar& start, const Scalar& end, const Scalar& step, TensorOptions options = {}) { return rushlight::make(options, 189, {start, end, step, options, {}, {}, {}}); }
inline Tensor linspace(const Tensor& start, const Tensor& end, int64_t steps, TensorOptions options = {}) { return rushlight::make(options, 190, {start, end, steps, options, {}, {}, {}}); }
inline Tensor linspace(const Tensor& start, const Scalar& end, int64_t steps, TensorOptions options = {}) { return rushlight::make(options, 191, {start, end, steps, options, {}, {}, {}}); }
inline Tensor linspace(const Scalar& start, const Tensor& end, int64_t steps, TensorOptions options = {}) { return rushlight::make(options, 192, {start, end, steps, options, {}, {}, {}}); }
inline Tensor linspace(const Scalar& start, const Scalar& end, int64_t steps, TensorOptions options = {}) { return rushlight::make(options, 193, {start, end, steps, options, {}, {}, {}}); }
inline Tensor logspace(const Tensor& start, const Tensor& end, int64_t steps, double base = 10.0, TensorOptions options = {}) { return rushlight::make(options, 194, {start, end, steps, base, options, {}, {}, {}}); }
inline Tensor logspace(const Tensor& start, const Scalar& end, int64_t steps, double base = 10.0, TensorOptions options = {}) { return rushlight::make(options, 195, {start, end, steps, base, options, {}, {}, {}}); }
inline Tensor logspace(const Scalar& start, const Tensor& end, int64_t steps, double base = 10.0, TensorOptions options = {}) { return rushlight::make(options, 196, {start, end, steps, base, options, {}, {}, {}}); }
inline Tensor logspace(const Scalar& start, const Scalar& end, int64_t steps, double base = 10.0, TensorOptions options = {}) { return rushlight::make(options, 197, {start, end, steps, base, options, {}, {}, {}}); }
inline Tensor eye(int64_t n, TensorOptions options = {}) { return rushlight::make(options, 198, {n, options, {}, {}, {}}); }
inline Tensor eye(int64_t n, int64_t m, TensorOptions options = {}) { return rushlight::make(options, 199, {n, m, options, {}, {}, {}}); }
inline Tensor rand(IntArrayRef size, TensorOptions options = {}) { return rushlight::make(options, 200, {size, options, {}, {}, {}}); }
inline Tensor randn(IntArrayRef size, TensorOptions options = {}) { return rushlight::make(options, 201, {size, options, {}, {}, {}}); }
inline Tensor randint(int64_t high, IntArrayRef size, TensorOptions options = {}) { return rushlight::make(options, 202, {high, size, options, {}, {}, {}}); }
inline Tensor randint(int64_t low, int64_t high, IntArrayRef size, TensorOptions options = {}) { return rushlight::make(options, 203, {low, high, size, options, {}, {}, {}}); }
inline Tensor randperm(int64_t n, TensorOptions options = {}) { return rushlight::make(options, 204, {n, options, {}, {}, {}}); }
inline Tensor rand_like(const Tensor& self, TensorOptions options = {}, std::optional<MemoryFormat> memory_format = std::nullopt) { return rushlight::make(options, 205, {self, options, {}, {}, {}, memory_format}); }
inline Tensor randn_like(const Tensor& self, TensorOptions options = {}, std::optional<MemoryFormat> memory_format = std::nullopt) { return rushlight::make(options, 206, {self, options, {}, {}, {}, memory_format}); }
inline Tensor randint_like(const Tensor& self, int64_t high, TensorOptions options = {}, std::optional<MemoryFormat> memory_format = std::nullopt) { return rushlight::make(options, 207, {self, high, options, {}, {}, {}, memory_format}); }
inline Tensor randint_like(const Tensor& self, const Tensor& high, TensorOptions options = {}, std::optional<MemoryFormat> memory_format = std::nullopt) { return rushlight::make(options, 208, {self, high, options, {}, {}, {}, memory_format}); }
inline Tensor randint_like(const Tensor& self, int64_t low, int64_t high, TensorOptions options = {}, std::optional<MemoryFormat> memory_format = std::nullopt) { return rushlight::make(options, 209, {self, low, high, options, {}, {}, {}, memory_format}); }
inline Tensor normal(const Tensor& mean, double std = 1.0) { return rushlight::run<Tensor>(210, {mean, std, {}}); }
inline Tensor normal(double mean, const Tensor& std) { return rushlight::run<Tensor>(211, {mean, std, {}}); }
inline Tensor normal(const Tensor& mean, const Tensor& std) { return rushlight::run<Tensor>(212, {mean, std, {}}); }
inline Tensor normal(double mean, double std, IntArrayRef size, TensorOptions options = {}) { return rushlight::make(options, 213, {mean, std, size, {}, options, {}, {}, {}}); }
inline Tensor& Tensor::normal_(double mean, double std) const { return rushlight::update(*this, 214, {*this, mean, std, {}}); }
inline Tensor& Tensor::uniform_(double from, double to) const { return rushlight::update(*this, 215, {*this, from, to, {}}); }
inline Tensor bernoulli(const Tensor& self) { return rushlight::run<Tensor>(216, {self, {}}); }
inline Tensor Tensor::bernoulli() const { return rushlight::run<Tensor>(216, {*this, {}}); }
inline Tensor bernoulli(const Tensor& self, double p) { return rushlight::run<Tensor>(217, {self, p, {}}); }
inline Tensor Tensor::bernoulli(double p) const { return rushlight::run<Tensor>(217, {*this, p, {}}); }
inline Tensor bernoulli(const Tensor& self, const Tensor& p) { return rushlight::run<Tensor>(218, {self, p, {}}); }
inline Tensor Tensor::bernoulli(const Tensor& p) const { return rushlight::run<Tensor>(218, {*this, p, {}}); }
inline Tensor& Tensor::bernoulli_(const Tensor& p) const { return rushlight::update(*this, 219, {*this, p, {}}); }
inline Tensor& Tensor::bernoulli_(double p) const { return rushlight::update(*this, 220, {*this, p, {}}); }
inline Tensor& Tensor::exponential_(double lambd) const { return rushlight::update(*this, 221, {*this, lambd, {}}); }
inline Tensor& Tensor::random_(int64_t from, std::optional<int64_t> to) const { return rushlight::update(*this, 222, {*this, from, to, {}}); }
inline Tensor& Tensor::random_(int64_t to) const { return rushlight::update(*this, 223, {*this, to, {}}); }
inline Tensor& Tensor::random_() const { return rushlight::update(*this, 224, {*this, {}}); }
inline Tensor multinomial(const Tensor& self, int64_t num_samples, bool replacement = false) { return rushlight::run<Tensor>(225, {self, num_samples, replacement, {}}); }
inline Tensor Tensor::multinomial(int64_t num_samples, bool replacement) const { return rushlight::run<Tensor>(225, {*this, num_samples, replacement, {}}); }
inline Tensor& fill_(const Tensor& self, const Scalar& value) { return rushlight::update(self, 226, {self, value}); }
inline Tensor& Tensor::fill_(const Scalar& value) const { return rushlight::update(*this, 226, {*this, value}); }
inline Tensor& fill_(const Tensor& self, const Tensor& value) { return rushlight::update(self, 227, {self, value}); }
inline Tensor& Tensor::fill_(const Tensor& value) const { return rushlight::update(*this, 227, {*this, value}); }
inline Tensor& zero_(const Tensor& self) { return rushlight::update(self, 228, {self}); }
inline Tensor& Tensor::zero_() const { return rushlight::update(*this, 228, {*this}); }
inline Tensor& Tensor::copy_(const Tensor& src, bool non_blocking) const { return rushlight::update(*this, 229, {*this, src, non_blocking}); }
inline Tensor clone(const Tensor& self, std::optional<MemoryFormat> memory_format = std::nullopt) { return rushlight::run<Tensor>(230, {self, memory_format}); }
inline Tensor Tensor::clone(std::optional<MemoryFormat> memory_format) const { return rushlight::run<Tensor>(230, {*this, memory_format}); }
inline Tensor Tensor::contiguous(MemoryFormat memory_format) const { return rushlight::run<Tensor>(231, {*this, memory_format}); }
inline Tensor detach(const Tensor& self) { return rushlight::run<Tensor>(232, {self}); }
inline Tensor Tensor::detach() const { return rushlight::run<Tensor>(232, {*this}); }
inline Tensor Tensor::type_as(const Tensor& other) const { return rushlight::run<Tensor>(233, {*this, other}); }
inline Tensor Tensor::view(IntArrayRef size) const { return rushlight::run<Tensor>(234, {*this, size}); }
inline Tensor Tensor::view_as(const Tensor& other) const { return rushlight::run<Tensor>(235, {*this, other}); }
inline Tensor reshape(const Tensor& self, IntArrayRef shape) { return rushlight::run<Tensor>(236, {self, shape}); }
inline Tensor Tensor::reshape(IntArrayRef shape) const { return rushlight::run<Tensor>(236, {*this, shape}); }
inline Tensor Tensor::reshape_as(const Tensor& other) const { return rushlight::run<Tensor>(237, {*this, other}); }
inline Tensor flatten(const Tensor& self, int64_t start_dim = 0, int64_t end_dim = -1) { return rushlight::run<Tensor>(238, {self, start_dim, end_dim}); }
inline Tensor Tensor::flatten(int64_t start_dim, int64_t end_dim) const { return rushlight::run<Tensor>(238, {*this, start_dim, end_dim}); }
inline Tensor unflatten(const Tensor& self, int64_t dim, IntArrayRef sizes) { return rushlight::run<Tensor>(239, {self, dim, sizes}); }
inline Tensor Tensor::unflatten(int64_t dim, IntArrayRef sizes) const { return rushlight::run<Tensor>(239, {*this, dim, sizes}); }
inline Tensor ravel(const Tensor& self) { return rushlight::run<Tensor>(240, {self}); }
inline Tensor Tensor::ravel() const { return rushlight::run<Tensor>(240, {*this}); }
inline Tensor squeeze(const Tensor& self) { return rushlight::run<Tensor>(241, {self}); }
inline Tensor Tensor::squeeze() const { return rushlight::run<Tensor>(241, {*this}); }
inline Tensor squeeze(const Tensor& self, int64_t dim) { return rushlight::run<Tensor>(242, {self, dim}); }
inline Tensor Tensor::squeeze(int64_t dim) const { return rushlight::run<Tensor>(242, {*this, dim}); }
inline Tensor squeeze(const Tensor& self, IntArrayRef dim) { return rushlight::run<Tensor>(243, {self, dim}); }
inline Tensor Tensor::squeeze(IntArrayRef dim) const { return rushlight::run<Tensor>(243, {*this, dim}); }
inline Tensor unsqueeze(const Tensor& self, int64_t dim) { return rushlight::run<Tensor>(244, {self, dim}); }
inline Tensor Tensor::unsqueeze(int64_t dim) const { return rushlight::run<Tensor>(244, {*this, dim}); }
inline Tensor permute(const Tensor& self, IntArrayRef dims) { return rushlight::run<Tensor>(245, {self, dims}); }
inline Tensor Tensor::permute(IntArrayRef dims) const { return rushlight::run<Tensor>(245, {*this, dims}); }
inline Tensor transpose(const Tensor& self, int64_t dim0, int64_t dim1) { return rushlight::run<Tensor>(246, {self, dim0, dim1}); }
inline Tensor Tensor::transpose(int64_t dim0, int64_t dim1) const { return rushlight::run<Tensor>(246, {*this, dim0, dim1}); }
inline Tensor swapaxes(const Tensor& self, int64_t axis0, int64_t axis1) { return rushlight::run<Tensor>(247, {self, axis0, axis1}); }
inline Tensor Tensor::swapaxes(int64_t axis0, int64_t axis1) const { return rushlight::run<Tensor>(247, {*this, axis0, axis1}); }
inline Tensor t(const Tensor& self) { return rushlight::run<Tensor>(248, {self}); }
inline Tensor Tensor::t() const { return rushlight::run<Tensor>(248, {*this}); }
inline Tensor Tensor::mT() const { return rushlight::run<Tensor>(249, {*this}); }
inline Tensor movedim(const Tensor& self, int64_t source, int64_t destination) { return rushlight::run<Tensor>(250, {self, source, destination}); }
inline Tensor Tensor::movedim(int64_t source, int64_t destination) const { return rushlight::run<Tensor>(250, {*this, source, destination}); }
inline Tensor movedim(const Tensor& self, IntArrayRef source, IntArrayRef destination) { return rushlight::run<Tensor>(251, {self, source, destination}); }
inline Tensor Tensor::movedim(IntArrayRef source, IntArrayRef destination) const { return rushlight::run<Tensor>(251, {*this, source, destination}); }
inline Tensor Tensor::expand(IntArrayRef size, bool implicit) const { return rushlight::run<Tensor>(252, {*this, size, implicit}); }
inline Tensor Tensor::expand_as(const Tensor& other) const { return rushlight::run<Tensor>(253, {*this, other}); }
inline Tensor broadcast_to(const Tensor& self, IntArrayRef size) { return rushlight::run<Tensor>(254, {self, size}); }
inline Tensor Tensor::broadcast_to(IntArrayRef size) const { return rushlight::run<Tensor>(254, {*this, size}); }
inline std::vector<Tensor> broadcast_tensors(TensorList tensors) { return rushlight::run<std::vector<Tensor>>(255, {tensors}); }
inline Tensor as_strided(const Tensor& self, IntArrayRef size, IntArrayRef stride, std::optional<int64_t> storage_offset = std::nullopt) { return rushlight::run<Tensor>(256, {self, size, stride, storage_offset}); }
inline Tensor Tensor::as_strided(IntArrayRef size, IntArrayRef stride, std::optional<int64_t> storage_offset) const { return rushlight::run<Tensor>(256, {*this, size, stride, storage_offset}); }
inline Tensor select(const Tensor& self, int64_t dim, int64_t index) { return rushlight::run<Tensor>(257, {self, dim, index}); }
inline Tensor Tensor::select(int64_t dim, int64_t index) const { return rushlight::run<Tensor>(257, {*this, dim, index}); }
inline Tensor slice(const Tensor& self, int64_t dim = 0, std::optional<int64_t> start = std::nullopt, std::optional<int64_t> end = std::nullopt, int64_t step = 1) { return rushlight::run<Tensor>(258, {self, dim, start, end, step}); }
inline Tensor Tensor::slice(int64_t dim, std::optional<int64_t> start, std::optional<int64_t> end, int64_t step) const { return rushlight::run<Tensor>(258, {*this, dim, start, end, step}); }
inline Tensor narrow(const Tensor& self, int64_t dim, int64_t start, int64_t length) { return rushlight::run<Tensor>(259, {self, dim, start, length}); }
inline Tensor Tensor::narrow(int64_t dim, int64_t start, int64_t length) const { return rushlight::run<Tensor>(259, {*this, dim, start, length}); }
inline Tensor narrow(const Tensor& self, int64_t dim, const Tensor& start, int64_t length) { return rushlight::run<Tensor>(260, {self, dim, start, length}); }
inline Tensor Tensor::narrow(int64_t dim, const Tensor& start, int64_t length) const { return rushlight::run<Tensor>(260, {*this, dim, start, length}); }
inline std::vector<Tensor> unbind(const Tensor& self, int64_t dim = 0) { return rushlight::run<std::vector<Tensor>>(261, {self, dim}); }
inline std::vector<Tensor> Tensor::unbind(int64_t dim) const { return rushlight::run<std::vector<Tensor>>(261, {*this, dim}); }
inline std::vector<Tensor> split(const Tensor& self, int64_t split_size, int64_t dim = 0) { return rushlight::run<std::vector<Tensor>>(262, {self, split_size, dim}); }
inline std::vector<Tensor> Tensor::split(int64_t split_size, int64_t dim) const { return rushlight::run<std::vector<Tensor>>(262, {*this, split_size, dim}); }
inline std::vector<Tensor> split(const Tensor& self, IntArrayRef split_size, int64_t dim = 0) { return rushlight::run<std::vector<Tensor>>(263, {self, split_size, dim}); }
inline std::vector<Tensor> Tensor::split(IntArrayRef split_size, int64_t dim) const { return rushlight::run<std::vector<Tensor>>(263, {*this, split_size, dim}); }
inline std::vector<Tensor> split_with_sizes(const Tensor& self, IntArrayRef split_sizes, int64_t dim = 0) { return rushlight::run<std::vector<Tensor>>(264, {self, split_sizes, dim}); }
inline std::vector<Tensor> Tensor::split_with_sizes(IntArrayRef split_sizes, int64_t dim) const { return rushlight::run<std::vector<Tensor>>(264, {*this, split_sizes, dim}); }
inline std::vector<Tensor> chunk(const Tensor& self, int64_t chunks, int64_t dim = 0) { return rushlight::run<std::vector<Tensor>>(265, {self, chunks, dim}); }
inline std::vector<Tensor> Tensor::chunk(int64_t chunks, int64_t dim) const { return rushlight::run<std::vector<Tensor>>(265, {*this, chunks, dim}); }
inline Tensor diagonal(const Tensor& self, int64_t offset = 0, int64_t dim1 = 0, int64_t dim2 = 1) { return rushlight::run<Tensor>(266, {self, offset, dim1, dim2}); }
inline Tensor Tensor::diagonal(int64_t offset, int64_t dim1, int64_t dim2) const { return rushlight::run<Tensor>(266, {*this, offset, dim1, dim2}); }
inline Tensor unfold(const Tensor& self, int64_t dimension, int64_t size, int64_t step) { return rushlight::run<Tensor>(267, {self, dimension, size, step}); }
inline Tensor Tensor::unfold(int64_t dimension, int64_t size, int64_t step) const { return rushlight::run<Tensor>(267, {*this, dimension, size, step}); }
inline Tensor alias(const Tensor& self) { return rushlight::run<Tensor>(268, {self}); }
inline Tensor Tensor::alias() const { return rushlight::run<Tensor>(268, {*this}); }
inline Tensor cat(TensorList tensors, int64_t dim = 0) { return rushlight::run<Tensor>(269, {tensors, dim}); }
inline Tensor concat(TensorList tensors, int64_t dim = 0) { return rushlight::run<Tensor>(270, {tensors, dim}); }
inline Tensor stack(TensorList tensors, int64_t dim = 0) { return rushlight::run<Tensor>(271, {tensors, dim}); }
inline Tensor hstack(TensorList tensors) { return rushlight::run<Tensor>(272, {tensors}); }
inline Tensor vstack(TensorList tensors) { return rushlight::run<Tensor>(273, {tensors}); }
inline Tensor Tensor::repeat(IntArrayRef repeats) const { return rushlight::run<Tensor>(274, {*this, repeats}); }
inline Tensor tile(const Tensor& self, IntArrayRef dims) { return rushlight::run<Tensor>(275, {self, dims}); }
inline Tensor Tensor::tile(IntArrayRef dims) const { return rushlight::run<Tensor>(275, {*this, dims}); }
inline Tensor repeat_interleave(const Tensor& repeats, std::optional<int64_t> output_size = std::nullopt) { return rushlight::run<Tensor>(276, {repeats, output_size}); }
inline Tensor repeat_interleave(const Tensor& self, const Tensor& repeats, std::optional<int64_t> dim = std::nullopt, std::optional<int64_t> output_size = std::nullopt) { return rushlight::run<Tensor>(277, {self, repeats, dim, output_size}); }
inline Tensor Tensor::repeat_interleave(const Tensor& repeats, std::optional<int64_t> dim, std::optional<int64_t> output_size) const { return rushlight::run<Tensor>(277, {*this, repeats, dim, output_size}); }
inline Tensor repeat_interleave(const Tensor& self, int64_t repeats, std::optional<int64_t> dim = std::nullopt, std::optional<int64_t> output_size = std::nullopt) { return rushlight::run<Tensor>(278, {self, repeats, dim, output_size}); }
inline Tensor Tensor::repeat_interleave(int64_t repeats, std::optional<int64_t> dim, std::optional<int64_t> output_size) const { return rushlight::run<Tensor>(278, {*this, repeats, dim, output_size}); }
inline Tensor flip(const Tensor& self, IntArrayRef dims) { return rushlight::run<Tensor>(279, {self, dims}); }
inline Tensor Tensor::flip(IntArrayRef dims) const { return rushlight::run<Tensor>(279, {*this, dims}); }
inline Tensor roll(const Tensor& self, IntArrayRef shifts, IntArrayRef dims = {}) { return rushlight::run<Tensor>(280, {self, shifts, dims}); }
inline Tensor Tensor::roll(IntArrayRef shifts, IntArrayRef dims) const { return rushlight::run<Tensor>(280, {*this, shifts, dims}); }
inline Tensor tril(const Tensor& self, int64_t diagonal = 0) { return rushlight::run<Tensor>(281, {self, diagonal}); }
inline Tensor Tensor::tril(int64_t diagonal) const { return rushlight::run<Tensor>(281, {*this, diagonal}); }
inline Tensor& tril_(const Tensor& self, int64_t diagonal = 0) { return rushlight::update(self, 282, {self, diagonal}); }
inline Tensor& Tensor::tril_(int64_t diagonal) const { return rushlight::update(*this, 282, {*this, diagonal}); }
inline Tensor triu(const Tensor& self, int64_t diagonal = 0) { return rushlight::run<Tensor>(283, {self, diagonal}); }
inline Tensor Tensor::triu(int64_t diagonal) const { return rushlight::run<Tensor>(283, {*this, diagonal}); }
inline Tensor& triu_(const Tensor& self, int64_t diagonal = 0) { return rushlight::update(self, 284, {self, diagonal}); }
inline Tensor& Tensor::triu_(int64_t diagonal) const { return rushlight::update(*this, 284, {*this, diagonal}); }
inline Tensor diag(const Tensor& self, int64_t diagonal = 0) { return rushlight::run<Tensor>(285, {self, diagonal}); }
inline Tensor Tensor::diag(int64_t diagonal) const { return rushlight::run<Tensor>(285, {*this, diagonal}); }
inline Tensor diag_embed(const Tensor& self, int64_t offset = 0, int64_t dim1 = -2, int64_t dim2 = -1) { return rushlight::run<Tensor>(286, {self, offset, dim1, dim2}); }
inline Tensor Tensor::diag_embed(int64_t offset, int64_t dim1, int64_t dim2) const { return rushlight::run<Tensor>(286, {*this, offset, dim1, dim2}); }
inline Tensor trace(const Tensor& self) { return rushlight::run<Tensor>(287, {self}); }
inline Tensor Tensor::trace() const { return rushlight::run<Tensor>(287, {*this}); }
inline std::vector<Tensor> meshgrid(TensorList tensors) { return rushlight::run<std::vector<Tensor>>(288, {tensors}); }
inline std::vector<Tensor> meshgrid(TensorList tensors, std::string_view indexing) { return rushlight::run<std::vector<Tensor>>(289, {tensors, indexing}); }
inline Tensor pad(const Tensor& self, IntArrayRef pad, std::string_view mode = "constant", std::optional<double> value = std::nullopt) { return rushlight::run<Tensor>(290, {self, pad, mode, value}); }
inline Tensor constant_pad_nd(const Tensor& self, IntArrayRef pad, const Scalar& value = 0) { return rushlight::run<Tensor>(291, {self, pad, value}); }
inline Tensor pixel_shuffle(const Tensor& self, int64_t upscale_factor) { return rushlight::run<Tensor>(292, {self, upscale_factor}); }
inline Tensor pixel_unshuffle(const Tensor& self, int64_t downscale_factor) { return rushlight::run<Tensor>(293, {self, downscale_factor}); }
inline Tensor gather(const Tensor& self, int64_t dim, const Tensor& index, bool sparse_grad = false) { return rushlight::run<Tensor>(294, {self, dim, index, sparse_grad}); }
inline Tensor Tensor::gather(int64_t dim, const Tensor& index, bool sparse_grad) const { return rushlight::run<Tensor>(294, {*this, dim, index, sparse_grad}); }
inline Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Scalar& value) { return rushlight::run<Tensor>(295, {self, dim, index, value}); }
inline Tensor Tensor::scatter(int64_t dim, const Tensor& index, const Scalar& value) const { return rushlight::run<Tensor>(295, {*this, dim, index, value}); }
inline Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src) { return rushlight::run<Tensor>(296, {self, dim, index, src}); }
inline Tensor Tensor::scatter(int64_t dim, const Tensor& index, const Tensor& src) const { return rushlight::run<Tensor>(296, {*this, dim, index, src}); }
inline Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src, std::string_view reduce) { return rushlight::run<Tensor>(297, {self, dim, index, src, reduce}); }
inline Tensor Tensor::scatter(int64_t dim, const Tensor& index, const Tensor& src, std::string_view reduce) const { return rushlight::run<Tensor>(297, {*this, dim, index, src, reduce}); }
inline Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Scalar& value, std::string_view reduce) { return rushlight::run<Tensor>(298, {self, dim, index, value, reduce}); }
inline Tensor Tensor::scatter(int64_t dim, const Tensor& index, const Scalar& value, std::string_view reduce) const { return rushlight::run<Tensor>(298, {*this, dim, index, value, reduce}); }
inline Tensor& scatter_(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src) { return rushlight::update(self, 299, {self, dim, index, src}); }
inline Tensor& Tensor::scatter_(int64_t dim, const Tensor& index, const Tensor& src) const { return rushlight::update(*this, 299, {*this, dim, index, src}); }
inline Tensor& scatter_(const Tensor& self, int64_t dim, const Tensor& index, const Scalar& value) { return rushlight::update(self, 300, {self, dim, index, value}); }
inline Tensor& Tensor::scatter_(int64_t dim, const Tensor& index, const Scalar& value) const { return rushlight::update(*this, 300, {*this, dim, index, value}); }
inline Tensor& scatter_(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src, std::string_view reduce) { return rushlight::update(self, 301, {self, dim, index, src, reduce}); }
inline Tensor& Tensor::scatter_(int64_t dim, const Tensor& index, const Tensor& src, std::string_view reduce) const { return rushlight::update(*this, 301, {*this, dim, index, src, reduce}); }
inline Tensor& scatter_(const Tensor& self, int64_t dim, const Tensor& index, const Scalar& value, std::string_view reduce) { return rushlight::update(self, 302, {self, dim, index, value, reduce}); }
inline Tensor& Tensor::scatter_(int64_t dim, const Tensor& index, const Scalar& value, std::string_view reduce) const { return rushlight::update(*this, 302, {*this, dim, index, value, reduce}); }
inline Tensor scatter_add(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src) { return rushlight::run<Tensor>(303, {self, dim, index, src}); }
inline Tensor Tensor::scatter_add(int64_t dim, const Tensor& index, const Tensor& src) const { return rushlight::run<Tensor>(303, {*this, dim, index, src}); }
inline Tensor& scatter_add_(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src) { return rushlight::update(self, 304, {self, dim, index, src}); }
inline Tensor& Tensor::scatter_add_(int64_t dim, const Tensor& index, const Tensor& src) const { return rushlight::update(*this, 304, {*this, dim, index, src}); }
inline Tensor index_select(const Tensor& self, int64_t dim, const Tensor& index) { return rushlight::run<Tensor>(305, {self, dim, index}); }
inline Tensor Tensor::index_select(int64_t dim, const Tensor& index) const { return rushlight::run<Tensor>(305, {*this, dim, index}); }
inline Tensor index_add(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source, const Scalar& alpha = 1) { return rushlight::run<Tensor>(306, {self, dim, index, source, alpha}); }
inline Tensor Tensor::index_add(int64_t dim, const Tensor& index, const Tensor& source, const Scalar& alpha) const { return rushlight::run<Tensor>(306, {*this, dim, index, source, alpha}); }
inline Tensor& index_add_(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source, const Scalar& alpha = 1) { return rushlight::update(self, 307, {self, dim, index, source, alpha}); }
inline Tensor& Tensor::index_add_(int64_t dim, const Tensor& index, const Tensor& source, const Scalar& alpha) const { return rushlight::update(*this, 307, {*this, dim, index, source, alpha}); }
inline Tensor index_fill(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& value) { return rushlight::run<Tensor>(308, {self, dim, index, value}); }
inline Tensor Tensor::index_fill(int64_t dim, const Tensor& index, const Tensor& value) const { return rushlight::run<Tensor>(308, {*this, dim, index, value}); }
inline Tensor index_fill(const Tensor& self, int64_t dim, const Tensor& index, const Scalar& value) { return rushlight::run<Tensor>(309, {self, dim, index, value}); }
inline Tensor Tensor::index_fill(int64_t dim, const Tensor& index, const Scalar& value) const { return rushlight::run<Tensor>(309, {*this, dim, index, value}); }
inline Tensor& Tensor::index_fill_(int64_t dim, const Tensor& index, const Tensor& value) const { return rushlight::update(*this, 310, {*this, dim, index, value}); }
inline Tensor& Tensor::index_fill_(int64_t dim, const Tensor& index, const Scalar& value) const { return rushlight::update(*this, 311, {*this, dim, index, value}); }
inline Tensor index_copy(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source) { return rushlight::run<Tensor>(312, {self, dim, index, source}); }
inline Tensor Tensor::index_copy(int64_t dim, const Tensor& index, const Tensor& source) const { return rushlight::run<Tensor>(312, {*this, dim, index, source}); }
inline Tensor& index_copy_(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source) { return rushlight::update(self, 313, {self, dim, index, source}); }
inline Tensor& Tensor::index_copy_(int64_t dim, const Tensor& index, const Tensor& source) const { return rushlight::update(*this, 313, {*this, dim, index, source}); }
inline Tensor masked_select(const Tensor& self, const Tensor& mask) { return rushlight::run<Tensor>(314, {self, mask}); }
inline Tensor Tensor::masked_select(const Tensor& mask) const { return rushlight::run<Tensor>(314, {*this, mask}); }
inline Tensor nonzero(const Tensor& self) { return rushlight::run<Tensor>(315, {self}); }
inline Tensor Tensor::nonzero() const { return rushlight::run<Tensor>(315, {*this}); }
inline Tensor one_hot(const Tensor& self, int64_t num_classes = -1) { return rushlight::run<Tensor>(316, {self, num_classes}); }
inline Tensor take_along_dim(const Tensor& self, const Tensor& indices, std::optional<int64_t> dim = std::nullopt) { return rushlight::run<Tensor>(317, {self, indices, dim}); }
inline Tensor Tensor::take_along_dim(const Tensor& indices, std::optional<int64_t> dim) const { return rushlight::run<Tensor>(317, {*this, indices, dim}); }
inline Tensor sum(const Tensor& self, OptionalIntArrayRef dim, bool keepdim = false, std::optional<ScalarType> dtype = std::nullopt) { return rushlight::run<Tensor>(318, {self, dim, keepdim, dtype}); }
inline Tensor Tensor::sum(OptionalIntArrayRef dim, bool keepdim, std::optional<ScalarType> dtype) const { return rushlight::run<Tensor>(318, {*this, dim, keepdim, dtype}); }
inline Tensor sum(const Tensor& self, std::optional<ScalarType> dtype = std::nullopt) { return rushlight::run<Tensor>(319, {self, dtype}); }
inline Tensor Tensor::sum(std::optional<ScalarType> dtype) const { return rushlight::run<Tensor>(319, {*this, dtype}); }
inline Tensor mean(const Tensor& self, std::optional<ScalarType> dtype = std::nullopt) { return rushlight::run<Tensor>(320, {self, dtype}); }
inline Tensor Tensor::mean(std::optional<ScalarType> dtype) const { return rushlight::run<Tensor>(320, {*this, dtype}); }
inline Tensor mean(const Tensor& self, OptionalIntArrayRef dim, bool keepdim = false, std::optional<ScalarType> dtype = std::nullopt) { return rushlight::run<Tensor>(321, {self, dim, keepdim, dtype}); }
inline Tensor Tensor::mean(OptionalIntArrayRef dim, bool keepdim, std::optional<ScalarType> dtype) const { return rushlight::run<Tensor>(321, {*this, dim, keepdim, dtype}); }
inline Tensor prod(const Tensor& self, std::optional<ScalarType> dtype = std::nullopt) { return rushlight::run<Tensor>(322, {self, dtype}); }
inline Tensor Tensor::prod(std::optional<ScalarType> dtype) const { return rushlight::run<Tensor>(322, {*this, dtype}); }
inline Tensor prod(const Tensor& self, int64_t dim, bool keepdim = false, std::optional<ScalarType> dtype = std::nullopt) { return rushlight::run<Tensor>(323, {self, dim, keepdim, dtype}); }
inline Tensor Tensor::prod(int64_t dim, bool keepdim, std::optional<ScalarType> dtype) const { return rushlight::run<Tensor>(323, {*this, dim, keepdim, dtype}); }
inline Tensor var(const Tensor& self, bool unbiased = true) { return rushlight::run<Tensor>(324, {self, unbiased}); }
inline Tensor Tensor::var(bool unbiased) const { return rushlight::run<Tensor>(324, {*this, unbiased}); }
inline Tensor var(const Tensor& self, OptionalIntArrayRef dim, bool unbiased = true, bool keepdim = false) { return rushlight::run<Tensor>(325, {self, dim, unbiased, keepdim}); }
inline Tensor Tensor::var(OptionalIntArrayRef dim, bool unbiased, bool keepdim) const { return rushlight::run<Tensor>(325, {*this, dim, unbiased, keepdim}); }
inline Tensor var(const Tensor& self, OptionalIntArrayRef dim, const std::optional<Scalar>& correction, bool keepdim = false) { return rushlight::run<Tensor>(326, {self, dim, correction, keepdim}); }
inline Tensor Tensor::var(OptionalIntArrayRef dim, const std::optional<Scalar>& correction, bool keepdim) const { return rushlight::run<Tensor>(326, {*this, dim, correction, keepdim}); }
inline Tensor std(const Tensor& self, bool unbiased = true) { return rushlight::run<Tensor>(327, {self, unbiased}); }
inline Tensor Tensor::std(bool unbiased) const { return rushlight::run<Tensor>(327, {*this, unbiased}); }
inline Tensor std(const Tensor& self, OptionalIntArrayRef dim, bool unbiased = true, bool keepdim = false) { return rushlight::run<Tensor>(328, {self, dim, unbiased, keepdim}); }
inline Tensor Tensor::std(OptionalIntArrayRef dim, bool unbiased, bool keepdim) const { return rushlight::run<Tensor>(328, {*this, dim, unbiased, keepdim}); }
inline Tensor std(const Tensor& self, OptionalIntArrayRef dim, const std::optional<Scalar>& correction, bool keepdim = false) { return rushlight::run<Tensor>(329, {self, dim, correction, keepdim}); }
inline Tensor Tensor::std(OptionalIntArrayRef dim, const std::optional<Scalar>& correction, bool keepdim) const { return rushlight::run<Tensor>(329, {*this, dim, correction, keepdim}); }
inline std::tuple<Tensor, Tensor> var_mean(const Tensor& self, bool unbiased = true) { return rushlight::run<std::tuple<Tensor, Tensor>>(330, {self, unbiased}); }
inline std::tuple<Tensor, Tensor> var_mean(const Tensor& self, OptionalIntArrayRef dim, bool unbiased = true, bool keepdim = false) { return rushlight::run<std::tuple<Tensor, Tensor>>(331, {self, dim, unbiased, keepdim}); }
inline std::tuple<Tensor, Tensor> var_mean(const Tensor& self, OptionalIntArrayRef dim, const std::optional<Scalar>& correction, bool keepdim = false) { return rushlight::run<std::tuple<Tensor, Tensor>>(332, {self, dim, correction, keepdim}); }
inline std::tuple<Tensor, Tensor> std_mean(const Tensor& self, bool unbiased = true) { return rushlight::run<std::tuple<Tensor, Tensor>>(333, {self, unbiased}); }
inline std::tuple<Tensor, Tensor> std_mean(const Tensor& self, OptionalIntArrayRef dim, bool unbiased = true, bool keepdim = false) { return rushlight::run<std::tuple<Tensor, Tensor>>(334, {self, dim, unbiased, keepdim}); }
inline std::tuple<Tensor, Tensor> std_mean(const Tensor& self, OptionalIntArrayRef dim, const std::optional<Scalar>& correction, bool keepdim = false) { return rushlight::run<std::tuple<Tensor, Tensor>>(335, {self, dim, correction, keepdim}); }
inline Tensor norm(const Tensor& self, const Scalar& p = 2) { return rushlight::run<Tensor>(336, {self, p}); }
inline Tensor Tensor::norm(const Scalar& p) const { return rushlight::run<Tensor>(336, {*this, p}); }
inline Tensor norm(const Tensor& self, const std::optional<Scalar>& p, IntArrayRef dim, bool keepdim = false) { return rushlight::run<Tensor>(337, {self, p, dim, keepdim}); }
inline Tensor Tensor::norm(const std::optional<Scalar>& p, IntArrayRef dim, bool keepdim) const { return rushlight::run<Tensor>(337, {*this, p, dim, keepdim}); }
inline Tensor norm(const Tensor& self, const std::optional<Scalar>& p, IntArrayRef dim, bool keepdim, ScalarType dtype) { return rushlight::run<Tensor>(338, {self, p, dim, keepdim, dtype}); }
inline Tensor Tensor::norm(const std::optional<Scalar>& p, IntArrayRef dim, bool keepdim, ScalarType dtype) const { return rushlight::run<Tensor>(338, {*this, p, dim, keepdim, dtype}); }
inline Tensor norm(const Tensor& self, const std::optional<Scalar>& p, ScalarType dtype) { return rushlight::run<Tensor>(339, {self, p, dtype}); }
inline Tensor Tensor::norm(const std::optional<Scalar>& p, ScalarType dtype) const { return rushlight::run<Tensor>(339, {*this, p, dtype}); }
inline Tensor linalg_vector_norm(const Tensor& self, const Scalar& ord = 2, OptionalIntArrayRef dim = std::nullopt, bool keepdim = false, std::optional<ScalarType> dtype = std::nullopt) { return rushlight::run<Tensor>(340, {self, ord, dim, keepdim, dtype}); }
inline Tensor logsumexp(const Tensor& self, IntArrayRef dim, bool keepdim = false) { return rushlight::run<Tensor>(341, {self, dim, keepdim}); }
inline Tensor Tensor::logsumexp(IntArrayRef dim, bool keepdim) const { return rushlight::run<Tensor>(341, {*this, dim, keepdim}); }
inline Tensor amax(const Tensor& self, IntArrayRef dim = {}, bool keepdim = false) { return rushlight::run<Tensor>(342, {self, dim, keepdim}); }
inline Tensor Tensor::amax(IntArrayRef dim, bool keepdim) const { return rushlight::run<Tensor>(342, {*this, dim, keepdim}); }
inline Tensor amin(const Tensor& self, IntArrayRef dim = {}, bool keepdim = false) { return rushlight::run<Tensor>(343, {self, dim, keepdim}); }
inline Tensor Tensor::amin(IntArrayRef dim, bool keepdim) const { return rushlight::run<Tensor>(343, {*this, dim, keepdim}); }
inline Tensor max(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(344, {self, other}); }
inline Tensor Tensor::max(const Tensor& other) const { return rushlight::run<Tensor>(344, {*this, other}); }
inline Tensor max(const Tensor& self) { return rushlight::run<Tensor>(345, {self}); }
inline Tensor Tensor::max() const { return rushlight::run<Tensor>(345, {*this}); }
inline std::tuple<Tensor, Tensor> max(const Tensor& self, int64_t dim, bool keepdim = false) { return rushlight::run<std::tuple<Tensor, Tensor>>(346, {self, dim, keepdim}); }
inline std::tuple<Tensor, Tensor> Tensor::max(int64_t dim, bool keepdim) const { return rushlight::run<std::tuple<Tensor, Tensor>>(346, {*this, dim, keepdim}); }
inline Tensor min(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(347, {self, other}); }
inline Tensor Tensor::min(const Tensor& other) const { return rushlight::run<Tensor>(347, {*this, other}); }
inline Tensor min(const Tensor& self) { return rushlight::run<Tensor>(348, {self}); }
inline Tensor Tensor::min() const { return rushlight::run<Tensor>(348, {*this}); }
inline std::tuple<Tensor, Tensor> min(const Tensor& self, int64_t dim, bool keepdim = false) { return rushlight::run<std::tuple<Tensor, Tensor>>(349, {self, dim, keepdim}); }
inline std::tuple<Tensor, Tensor> Tensor::min(int64_t dim, bool keepdim) const { return rushlight::run<std::tuple<Tensor, Tensor>>(349, {*this, dim, keepdim}); }
inline Tensor argmax(const Tensor& self, std::optional<int64_t> dim = std::nullopt, bool keepdim = false) { return rushlight::run<Tensor>(350, {self, dim, keepdim}); }
inline Tensor Tensor::argmax(std::optional<int64_t> dim, bool keepdim) const { return rushlight::run<Tensor>(350, {*this, dim, keepdim}); }
inline Tensor argmin(const Tensor& self, std::optional<int64_t> dim = std::nullopt, bool keepdim = false) { return rushlight::run<Tensor>(351, {self, dim, keepdim}); }
inline Tensor Tensor::argmin(std::optional<int64_t> dim, bool keepdim) const { return rushlight::run<Tensor>(351, {*this, dim, keepdim}); }
inline Tensor any(const Tensor& self) { return rushlight::run<Tensor>(352, {self}); }
inline Tensor Tensor::any() const { return rushlight::run<Tensor>(352, {*this}); }
inline Tensor any(const Tensor& self, int64_t dim, bool keepdim = false) { return rushlight::run<Tensor>(353, {self, dim, keepdim}); }
inline Tensor Tensor::any(int64_t dim, bool keepdim) const { return rushlight::run<Tensor>(353, {*this, dim, keepdim}); }
inline Tensor any(const Tensor& self, OptionalIntArrayRef dim, bool keepdim = false) { return rushlight::run<Tensor>(354, {self, dim, keepdim}); }
inline Tensor Tensor::any(OptionalIntArrayRef dim, bool keepdim) const { return rushlight::run<Tensor>(354, {*this, dim, keepdim}); }
inline Tensor all(const Tensor& self) { return rushlight::run<Tensor>(355, {self}); }
inline Tensor Tensor::all() const { return rushlight::run<Tensor>(355, {*this}); }
inline Tensor all(const Tensor& self, int64_t dim, bool keepdim = false) { return rushlight::run<Tensor>(356, {self, dim, keepdim}); }
inline Tensor Tensor::all(int64_t dim, bool keepdim) const { return rushlight::run<Tensor>(356, {*this, dim, keepdim}); }
inline Tensor all(const Tensor& self, OptionalIntArrayRef dim, bool keepdim = false) { return rushlight::run<Tensor>(357, {self, dim, keepdim}); }
inline Tensor Tensor::all(OptionalIntArrayRef dim, bool keepdim) const { return rushlight::run<Tensor>(357, {*this, dim, keepdim}); }
inline Tensor count_nonzero(const Tensor& self, std::optional<int64_t> dim = std::nullopt) { return rushlight::run<Tensor>(358, {self, dim}); }
inline Tensor Tensor::count_nonzero(std::optional<int64_t> dim) const { return rushlight::run<Tensor>(358, {*this, dim}); }
inline Tensor count_nonzero(const Tensor& self, IntArrayRef dim) { return rushlight::run<Tensor>(359, {self, dim}); }
inline Tensor Tensor::count_nonzero(IntArrayRef dim) const { return rushlight::run<Tensor>(359, {*this, dim}); }
inline Tensor cumsum(const Tensor& self, int64_t dim, std::optional<ScalarType> dtype = std::nullopt) { return rushlight::run<Tensor>(360, {self, dim, dtype}); }
inline Tensor Tensor::cumsum(int64_t dim, std::optional<ScalarType> dtype) const { return rushlight::run<Tensor>(360, {*this, dim, dtype}); }
inline Tensor cumprod(const Tensor& self, int64_t dim, std::optional<ScalarType> dtype = std::nullopt) { return rushlight::run<Tensor>(361, {self, dim, dtype}); }
inline Tensor Tensor::cumprod(int64_t dim, std::optional<ScalarType> dtype) const { return rushlight::run<Tensor>(361, {*this, dim, dtype}); }
inline Tensor diff(const Tensor& self, int64_t n = 1, int64_t dim = -1, const std::optional<Tensor>& prepend = std::nullopt, const std::optional<Tensor>& append = std::nullopt) { return rushlight::run<Tensor>(362, {self, n, dim, prepend, append}); }
inline Tensor Tensor::diff(int64_t n, int64_t dim, const std::optional<Tensor>& prepend, const std::optional<Tensor>& append) const { return rushlight::run<Tensor>(362, {*this, n, dim, prepend, append}); }
inline std::tuple<Tensor, Tensor> sort(const Tensor& self, int64_t dim = -1, bool descending = false) { return rushlight::run<std::tuple<Tensor, Tensor>>(363, {self, dim, descending}); }
inline std::tuple<Tensor, Tensor> Tensor::sort(int64_t dim, bool descending) const { return rushlight::run<std::tuple<Tensor, Tensor>>(363, {*this, dim, descending}); }
inline std::tuple<Tensor, Tensor> sort(const Tensor& self, std::optional<bool> stable, int64_t dim = -1, bool descending = false) { return rushlight::run<std::tuple<Tensor, Tensor>>(364, {self, stable, dim, descending}); }
inline std::tuple<Tensor, Tensor> Tensor::sort(std::optional<bool> stable, int64_t dim, bool descending) const { return rushlight::run<std::tuple<Tensor, Tensor>>(364, {*this, stable, dim, descending}); }
inline Tensor argsort(const Tensor& self, int64_t dim = -1, bool descending = false) { return rushlight::run<Tensor>(365, {self, dim, descending}); }
inline Tensor Tensor::argsort(int64_t dim, bool descending) const { return rushlight::run<Tensor>(365, {*this, dim, descending}); }
inline Tensor argsort(const Tensor& self, bool stable, int64_t dim = -1, bool descending = false) { return rushlight::run<Tensor>(366, {self, stable, dim, descending}); }
inline Tensor Tensor::argsort(bool stable, int64_t dim, bool descending) const { return rushlight::run<Tensor>(366, {*this, stable, dim, descending}); }
inline std::tuple<Tensor, Tensor> topk(const Tensor& self, int64_t k, int64_t dim = -1, bool largest = true, bool sorted = true) { return rushlight::run<std::tuple<Tensor, Tensor>>(367, {self, k, dim, largest, sorted}); }
inline std::tuple<Tensor, Tensor> Tensor::topk(int64_t k, int64_t dim, bool largest, bool sorted) const { return rushlight::run<std::tuple<Tensor, Tensor>>(367, {*this, k, dim, largest, sorted}); }
inline Tensor median(const Tensor& self) { return rushlight::run<Tensor>(368, {self}); }
inline Tensor Tensor::median() const { return rushlight::run<Tensor>(368, {*this}); }
inline std::tuple<Tensor, Tensor> median(const Tensor& self, int64_t dim, bool keepdim = false) { return rushlight::run<std::tuple<Tensor, Tensor>>(369, {self, dim, keepdim}); }
inline std::tuple<Tensor, Tensor> Tensor::median(int64_t dim, bool keepdim) const { return rushlight::run<std::tuple<Tensor, Tensor>>(369, {*this, dim, keepdim}); }
inline Tensor searchsorted(const Tensor& sorted_sequence, const Tensor& self, bool out_int32 = false, bool right = false, std::optional<std::string_view> side = std::nullopt, const std::optional<Tensor>& sorter = std::nullopt) { return rushlight::run<Tensor>(370, {sorted_sequence, self, out_int32, right, side, sorter}); }
inline Tensor bucketize(const Tensor& self, const Tensor& boundaries, bool out_int32 = false, bool right = false) { return rushlight::run<Tensor>(371, {self, boundaries, out_int32, right}); }
inline Tensor matmul(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(372, {self, other}); }
inline Tensor Tensor::matmul(const Tensor& other) const { return rushlight::run<Tensor>(372, {*this, other}); }
inline Tensor mm(const Tensor& self, const Tensor& mat2) { return rushlight::run<Tensor>(373, {self, mat2}); }
inline Tensor Tensor::mm(const Tensor& mat2) const { return rushlight::run<Tensor>(373, {*this, mat2}); }
inline Tensor bmm(const Tensor& self, const Tensor& mat2) { return rushlight::run<Tensor>(374, {self, mat2}); }
inline Tensor Tensor::bmm(const Tensor& mat2) const { return rushlight::run<Tensor>(374, {*this, mat2}); }
inline Tensor mv(const Tensor& self, const Tensor& vec) { return rushlight::run<Tensor>(375, {self, vec}); }
inline Tensor Tensor::mv(const Tensor& vec) const { return rushlight::run<Tensor>(375, {*this, vec}); }
inline Tensor dot(const Tensor& self, const Tensor& tensor) { return rushlight::run<Tensor>(376, {self, tensor}); }
inline Tensor Tensor::dot(const Tensor& tensor) const { return rushlight::run<Tensor>(376, {*this, tensor}); }
inline Tensor outer(const Tensor& self, const Tensor& vec2) { return rushlight::run<Tensor>(377, {self, vec2}); }
inline Tensor Tensor::outer(const Tensor& vec2) const { return rushlight::run<Tensor>(377, {*this, vec2}); }
inline Tensor addmm(const Tensor& self, const Tensor& mat1, const Tensor& mat2, const Scalar& beta = 1, const Scalar& alpha = 1) { return rushlight::run<Tensor>(378, {self, mat1, mat2, beta, alpha}); }
inline Tensor Tensor::addmm(const Tensor& mat1, const Tensor& mat2, const Scalar& beta, const Scalar& alpha) const { return rushlight::run<Tensor>(378, {*this, mat1, mat2, beta, alpha}); }
inline Tensor& addmm_(const Tensor& self, const Tensor& mat1, const Tensor& mat2, const Scalar& beta = 1, const Scalar& alpha = 1) { return rushlight::update(self, 379, {self, mat1, mat2, beta, alpha}); }
inline Tensor& Tensor::addmm_(const Tensor& mat1, const Tensor& mat2, const Scalar& beta, const Scalar& alpha) const { return rushlight::update(*this, 379, {*this, mat1, mat2, beta, alpha}); }
inline Tensor addmv(const Tensor& self, const Tensor& mat, const Tensor& vec, const Scalar& beta = 1, const Scalar& alpha = 1) { return rushlight::run<Tensor>(380, {self, mat, vec, beta, alpha}); }
inline Tensor Tensor::addmv(const Tensor& mat, const Tensor& vec, const Scalar& beta, const Scalar& alpha) const { return rushlight::run<Tensor>(380, {*this, mat, vec, beta, alpha}); }
inline Tensor baddbmm(const Tensor& self, const Tensor& batch1, const Tensor& batch2, const Scalar& beta = 1, const Scalar& alpha = 1) { return rushlight::run<Tensor>(381, {self, batch1, batch2, beta, alpha}); }
inline Tensor Tensor::baddbmm(const Tensor& batch1, const Tensor& batch2, const Scalar& beta, const Scalar& alpha) const { return rushlight::run<Tensor>(381, {*this, batch1, batch2, beta, alpha}); }
inline Tensor linear(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias = std::nullopt) { return rushlight::run<Tensor>(382, {input, weight, bias}); }
inline Tensor bilinear(const Tensor& input1, const Tensor& input2, const Tensor& weight, const std::optional<Tensor>& bias = std::nullopt) { return rushlight::run<Tensor>(383, {input1, input2, weight, bias}); }
inline Tensor einsum(std::string_view equation, TensorList tensors, OptionalIntArrayRef path = std::nullopt) { return rushlight::run<Tensor>(384, {equation, tensors, path}); }
inline Tensor cosine_similarity(const Tensor& x1, const Tensor& x2, int64_t dim = 1, double eps = 1e-08) { return rushlight::run<Tensor>(385, {x1, x2, dim, eps}); }
inline Tensor pairwise_distance(const Tensor& x1, const Tensor& x2, double p = 2.0, double eps = 1e-06, bool keepdim = false) { return rushlight::run<Tensor>(386, {x1, x2, p, eps, keepdim}); }
inline Tensor relu(const Tensor& self) { return rushlight::run<Tensor>(387, {self}); }
inline Tensor Tensor::relu() const { return rushlight::run<Tensor>(387, {*this}); }
inline Tensor& relu_(const Tensor& self) { return rushlight::update(self, 388, {self}); }
inline Tensor& Tensor::relu_() const { return rushlight::update(*this, 388, {*this}); }
inline Tensor relu6(const Tensor& self) { return rushlight::run<Tensor>(389, {self}); }
inline Tensor leaky_relu(const Tensor& self, const Scalar& negative_slope = 0.01) { return rushlight::run<Tensor>(390, {self, negative_slope}); }
inline Tensor& leaky_relu_(const Tensor& self, const Scalar& negative_slope = 0.01) { return rushlight::update(self, 391, {self, negative_slope}); }
inline Tensor& Tensor::leaky_relu_(const Scalar& negative_slope) const { return rushlight::update(*this, 391, {*this, negative_slope}); }
inline Tensor prelu(const Tensor& self, const Tensor& weight) { return rushlight::run<Tensor>(392, {self, weight}); }
inline Tensor Tensor::prelu(const Tensor& weight) const { return rushlight::run<Tensor>(392, {*this, weight}); }
inline Tensor elu(const Tensor& self, const Scalar& alpha = 1, const Scalar& scale = 1, const Scalar& input_scale = 1) { return rushlight::run<Tensor>(393, {self, alpha, scale, input_scale}); }
inline Tensor& elu_(const Tensor& self, const Scalar& alpha = 1, const Scalar& scale = 1, const Scalar& input_scale = 1) { return rushlight::update(self, 394, {self, alpha, scale, input_scale}); }
inline Tensor& Tensor::elu_(const Scalar& alpha, const Scalar& scale, const Scalar& input_scale) const { return rushlight::update(*this, 394, {*this, alpha, scale, input_scale}); }
inline Tensor selu(const Tensor& self) { return rushlight::run<Tensor>(395, {self}); }
inline Tensor celu(const Tensor& self, const Scalar& alpha = 1.0) { return rushlight::run<Tensor>(396, {self, alpha}); }
inline Tensor gelu(const Tensor& self, std::string_view approximate = "none") { return rushlight::run<Tensor>(397, {self, approximate}); }
inline Tensor silu(const Tensor& self) { return rushlight::run<Tensor>(398, {self}); }
inline Tensor& silu_(const Tensor& self) { return rushlight::update(self, 399, {self}); }
inline Tensor& Tensor::silu_() const { return rushlight::update(*this, 399, {*this}); }
inline Tensor mish(const Tensor& self) { return rushlight::run<Tensor>(400, {self}); }
inline Tensor softplus(const Tensor& self, const Scalar& beta = 1, const Scalar& threshold = 20) { return rushlight::run<Tensor>(401, {self, beta, threshold}); }
inline Tensor hardtanh(const Tensor& self, const Scalar& min_val = -1, const Scalar& max_val = 1) { return rushlight::run<Tensor>(402, {self, min_val, max_val}); }
inline Tensor& hardtanh_(const Tensor& self, const Scalar& min_val = -1, const Scalar& max_val = 1) { return rushlight::update(self, 403, {self, min_val, max_val}); }
inline Tensor& Tensor::hardtanh_(const Scalar& min_val, const Scalar& max_val) const { return rushlight::update(*this, 403, {*this, min_val, max_val}); }
inline Tensor hardsigmoid(const Tensor& self) { return rushlight::run<Tensor>(404, {self}); }
inline Tensor& hardsigmoid_(const Tensor& self) { return rushlight::update(self, 405, {self}); }
inline Tensor& Tensor::hardsigmoid_() const { return rushlight::update(*this, 405, {*this}); }
inline Tensor hardswish(const Tensor& self) { return rushlight::run<Tensor>(406, {self}); }
inline Tensor& hardswish_(const Tensor& self) { return rushlight::update(self, 407, {self}); }
inline Tensor& Tensor::hardswish_() const { return rushlight::update(*this, 407, {*this}); }
inline Tensor threshold(const Tensor& self, const Scalar& threshold, const Scalar& value) { return rushlight::run<Tensor>(408, {self, threshold, value}); }
inline Tensor& threshold_(const Tensor& self, const Scalar& threshold, const Scalar& value) { return rushlight::update(self, 409, {self, threshold, value}); }
inline Tensor& Tensor::threshold_(const Scalar& threshold, const Scalar& value) const { return rushlight::update(*this, 409, {*this, threshold, value}); }
inline Tensor hardshrink(const Tensor& self, const Scalar& lambd = 0.5) { return rushlight::run<Tensor>(410, {self, lambd}); }
inline Tensor Tensor::hardshrink(const Scalar& lambd) const { return rushlight::run<Tensor>(410, {*this, lambd}); }
inline Tensor softshrink(const Tensor& self, const Scalar& lambd = 0.5) { return rushlight::run<Tensor>(411, {self, lambd}); }
inline Tensor log_sigmoid(const Tensor& self) { return rushlight::run<Tensor>(412, {self}); }
inline Tensor glu(const Tensor& self, int64_t dim = -1) { return rushlight::run<Tensor>(413, {self, dim}); }
inline Tensor tanh(const Tensor& self) { return rushlight::run<Tensor>(414, {self}); }
inline Tensor Tensor::tanh() const { return rushlight::run<Tensor>(414, {*this}); }
inline Tensor& tanh_(const Tensor& self) { return rushlight::update(self, 415, {self}); }
inline Tensor& Tensor::tanh_() const { return rushlight::update(*this, 415, {*this}); }
inline Tensor sigmoid(const Tensor& self) { return rushlight::run<Tensor>(416, {self}); }
inline Tensor Tensor::sigmoid() const { return rushlight::run<Tensor>(416, {*this}); }
inline Tensor& sigmoid_(const Tensor& self) { return rushlight::update(self, 417, {self}); }
inline Tensor& Tensor::sigmoid_() const { return rushlight::update(*this, 417, {*this}); }
inline Tensor softmax(const Tensor& self, int64_t dim, std::optional<ScalarType> dtype = std::nullopt) { return rushlight::run<Tensor>(418, {self, dim, dtype}); }
inline Tensor Tensor::softmax(int64_t dim, std::optional<ScalarType> dtype) const { return rushlight::run<Tensor>(418, {*this, dim, dtype}); }
inline Tensor log_softmax(const Tensor& self, int64_t dim, std::optional<ScalarType> dtype = std::nullopt) { return rushlight::run<Tensor>(419, {self, dim, dtype}); }
inline Tensor Tensor::log_softmax(int64_t dim, std::optional<ScalarType> dtype) const { return rushlight::run<Tensor>(419, {*this, dim, dtype}); }
inline Tensor dropout(const Tensor& input, double p, bool train) { return rushlight::run<Tensor>(420, {input, p, train}); }
inline Tensor& dropout_(const Tensor& self, double p, bool train) { return rushlight::update(self, 421, {self, p, train}); }
inline Tensor& Tensor::dropout_(double p, bool train) const { return rushlight::update(*this, 421, {*this, p, train}); }
inline Tensor feature_dropout(const Tensor& input, double p, bool train) { return rushlight::run<Tensor>(422, {input, p, train}); }
inline Tensor& feature_dropout_(const Tensor& self, double p, bool train) { return rushlight::update(self, 423, {self, p, train}); }
inline Tensor& Tensor::feature_dropout_(double p, bool train) const { return rushlight::update(*this, 423, {*this, p, train}); }
inline Tensor alpha_dropout(const Tensor& input, double p, bool train) { return rushlight::run<Tensor>(424, {input, p, train}); }
inline Tensor conv1d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias = std::nullopt, IntArrayRef stride = 1, IntArrayRef padding = 0, IntArrayRef dilation = 1, int64_t groups = 1) { return rushlight::run<Tensor>(425, {input, weight, bias, stride, padding, dilation, groups}); }
inline Tensor conv1d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias, IntArrayRef stride, std::string_view padding, IntArrayRef dilation = 1, int64_t groups = 1) { return rushlight::run<Tensor>(426, {input, weight, bias, stride, padding, dilation, groups}); }
inline Tensor conv2d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias = std::nullopt, IntArrayRef stride = 1, IntArrayRef padding = 0, IntArrayRef dilation = 1, int64_t groups = 1) { return rushlight::run<Tensor>(427, {input, weight, bias, stride, padding, dilation, groups}); }
inline Tensor conv2d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias, IntArrayRef stride, std::string_view padding, IntArrayRef dilation = 1, int64_t groups = 1) { return rushlight::run<Tensor>(428, {input, weight, bias, stride, padding, dilation, groups}); }
inline Tensor conv3d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias = std::nullopt, IntArrayRef stride = 1, IntArrayRef padding = 0, IntArrayRef dilation = 1, int64_t groups = 1) { return rushlight::run<Tensor>(429, {input, weight, bias, stride, padding, dilation, groups}); }
inline Tensor conv3d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias, IntArrayRef stride, std::string_view padding, IntArrayRef dilation = 1, int64_t groups = 1) { return rushlight::run<Tensor>(430, {input, weight, bias, stride, padding, dilation, groups}); }
inline Tensor conv_transpose1d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias = std::nullopt, IntArrayRef stride = 1, IntArrayRef padding = 0, IntArrayRef output_padding = 0, int64_t groups = 1, IntArrayRef dilation = 1) { return rushlight::run<Tensor>(431, {input, weight, bias, stride, padding, output_padding, groups, dilation}); }
inline Tensor conv_transpose2d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias = std::nullopt, IntArrayRef stride = 1, IntArrayRef padding = 0, IntArrayRef output_padding = 0, int64_t groups = 1, IntArrayRef dilation = 1) { return rushlight::run<Tensor>(432, {input, weight, bias, stride, padding, output_padding, groups, dilation}); }
inline Tensor conv_transpose3d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias = std::nullopt, IntArrayRef stride = 1, IntArrayRef padding = 0, IntArrayRef output_padding = 0, int64_t groups = 1, IntArrayRef dilation = 1) { return rushlight::run<Tensor>(433, {input, weight, bias, stride, padding, output_padding, groups, dilation}); }
inline Tensor convolution(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias, IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation, bool transposed, IntArrayRef output_padding, int64_t groups) { return rushlight::run<Tensor>(434, {input, weight, bias, stride, padding, dilation, transposed, output_padding, groups}); }
inline Tensor max_pool1d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride = {}, IntArrayRef padding = 0, IntArrayRef dilation = 1, bool ceil_mode = false) { return rushlight::run<Tensor>(435, {self, kernel_size, stride, padding, dilation, ceil_mode}); }
inline Tensor max_pool2d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride = {}, IntArrayRef padding = 0, IntArrayRef dilation = 1, bool ceil_mode = false) { return rushlight::run<Tensor>(436, {self, kernel_size, stride, padding, dilation, ceil_mode}); }
inline Tensor max_pool3d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride = {}, IntArrayRef padding = 0, IntArrayRef dilation = 1, bool ceil_mode = false) { return rushlight::run<Tensor>(437, {self, kernel_size, stride, padding, dilation, ceil_mode}); }
inline std::tuple<Tensor, Tensor> max_pool2d_with_indices(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride = {}, IntArrayRef padding = 0, IntArrayRef dilation = 1, bool ceil_mode = false) { return rushlight::run<std::tuple<Tensor, Tensor>>(438, {self, kernel_size, stride, padding, dilation, ceil_mode}); }
inline Tensor avg_pool1d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride = {}, IntArrayRef padding = 0, bool ceil_mode = false, bool count_include_pad = true) { return rushlight::run<Tensor>(439, {self, kernel_size, stride, padding, ceil_mode, count_include_pad}); }
inline Tensor avg_pool2d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride = {}, IntArrayRef padding = 0, bool ceil_mode = false, bool count_include_pad = true, std::optional<int64_t> divisor_override = std::nullopt) { return rushlight::run<Tensor>(440, {self, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override}); }
inline Tensor avg_pool3d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride = {}, IntArrayRef padding = 0, bool ceil_mode = false, bool count_include_pad = true, std::optional<int64_t> divisor_override = std::nullopt) { return rushlight::run<Tensor>(441, {self, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override}); }
inline Tensor adaptive_avg_pool1d(const Tensor& self, IntArrayRef output_size) { return rushlight::run<Tensor>(442, {self, output_size}); }
inline Tensor adaptive_avg_pool2d(const Tensor& self, IntArrayRef output_size) { return rushlight::run<Tensor>(443, {self, output_size}); }
inline Tensor adaptive_avg_pool3d(const Tensor& self, IntArrayRef output_size) { return rushlight::run<Tensor>(444, {self, output_size}); }
inline std::tuple<Tensor, Tensor> adaptive_max_pool1d(const Tensor& self, IntArrayRef output_size) { return rushlight::run<std::tuple<Tensor, Tensor>>(445, {self, output_size}); }
inline std::tuple<Tensor, Tensor> adaptive_max_pool2d(const Tensor& self, IntArrayRef output_size) { return rushlight::run<std::tuple<Tensor, Tensor>>(446, {self, output_size}); }
inline std::tuple<Tensor, Tensor> adaptive_max_pool3d(const Tensor& self, IntArrayRef output_size) { return rushlight::run<std::tuple<Tensor, Tensor>>(447, {self, output_size}); }
inline Tensor batch_norm(const Tensor& input, const std::optional<Tensor>& weight, const std::optional<Tensor>& bias, const std::optional<Tensor>& running_mean, const std::optional<Tensor>& running_var, bool training, double momentum, double eps, bool cudnn_enabled) { return rushlight::run<Tensor>(448, {input, weight, bias, running_mean, running_var, training, momentum, eps, cudnn_enabled}); }
inline Tensor instance_norm(const Tensor& input, const std::optional<Tensor>& weight, const std::optional<Tensor>& bias, const std::optional<Tensor>& running_mean, const std::optional<Tensor>& running_var, bool use_input_stats, double momentum, double eps, bool cudnn_enabled) { return rushlight::run<Tensor>(449, {input, weight, bias, running_mean, running_var, use_input_stats, momentum, eps, cudnn_enabled}); }
inline Tensor layer_norm(const Tensor& input, IntArrayRef normalized_shape, const std::optional<Tensor>& weight = std::nullopt, const std::optional<Tensor>& bias = std::nullopt, double eps = 1e-05, bool cudnn_enable = true) { return rushlight::run<Tensor>(450, {input, normalized_shape, weight, bias, eps, cudnn_enable}); }
inline Tensor group_norm(const Tensor& input, int64_t num_groups, const std::optional<Tensor>& weight = std::nullopt, const std::optional<Tensor>& bias = std::nullopt, double eps = 1e-05, bool cudnn_enabled = true) { return rushlight::run<Tensor>(451, {input, num_groups, weight, bias, eps, cudnn_enabled}); }
inline Tensor rms_norm(const Tensor& input, IntArrayRef normalized_shape, const std::optional<Tensor>& weight = std::nullopt, std::optional<double> eps = std::nullopt) { return rushlight::run<Tensor>(452, {input, normalized_shape, weight, eps}); }
inline Tensor embedding(const Tensor& weight, const Tensor& indices, int64_t padding_idx = -1, bool scale_grad_by_freq = false, bool sparse = false) { return rushlight::run<Tensor>(453, {weight, indices, padding_idx, scale_grad_by_freq, sparse}); }
inline Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value, const std::optional<Tensor>& attn_mask = std::nullopt, double dropout_p = 0.0, bool is_causal = false, std::optional<double> scale = std::nullopt, bool enable_gqa = false) { return rushlight::run<Tensor>(454, {query, key, value, attn_mask, dropout_p, is_causal, scale, enable_gqa}); }
inline std::tuple<Tensor, Tensor, Tensor> lstm(const Tensor& input, TensorList hx, TensorList params, bool has_biases, int64_t num_layers, double dropout, bool train, bool bidirectional, bool batch_first) { return rushlight::run<std::tuple<Tensor, Tensor, Tensor>>(455, {input, hx, params, has_biases, num_layers, dropout, train, bidirectional, batch_first}); }
inline std::tuple<Tensor, Tensor, Tensor> lstm(const Tensor& data, const Tensor& batch_sizes, TensorList hx, TensorList params, bool has_biases, int64_t num_layers, double dropout, bool train, bool bidirectional) { return rushlight::run<std::tuple<Tensor, Tensor, Tensor>>(456, {data, batch_sizes, hx, params, has_biases, num_layers, dropout, train, bidirectional}); }
inline std::tuple<Tensor, Tensor> gru(const Tensor& input, const Tensor& hx, TensorList params, bool has_biases, int64_t num_layers, double dropout, bool train, bool bidirectional, bool batch_first) { return rushlight::run<std::tuple<Tensor, Tensor>>(457, {input, hx, params, has_biases, num_layers, dropout, train, bidirectional, batch_first}); }
inline std::tuple<Tensor, Tensor> gru(const Tensor& data, const Tensor& batch_sizes, const Tensor& hx, TensorList params, bool has_biases, int64_t num_layers, double dropout, bool train, bool bidirectional) { return rushlight::run<std::tuple<Tensor, Tensor>>(458, {data, batch_sizes, hx, params, has_biases, num_layers, dropout, train, bidirectional}); }
inline std::tuple<Tensor, Tensor> rnn_tanh(const Tensor& input, const Tensor& hx, TensorList params, bool has_biases, int64_t num_layers, double dropout, bool train, bool bidirectional, bool batch_first) { return rushlight::run<std::tuple<Tensor, Tensor>>(459, {input, hx, params, has_biases, num_layers, dropout, train, bidirectional, batch_first}); }
inline std::tuple<Tensor, Tensor> rnn_tanh(const Tensor& data, const Tensor& batch_sizes, const Tensor& hx, TensorList params, bool has_biases, int64_t num_layers, double dropout, bool train, bool bidirectional) { return rushlight::run<std::tuple<Tensor, Tensor>>(460, {data, batch_sizes, hx, params, has_biases, num_layers, dropout, train, bidirectional}); }
inline std::tuple<Tensor, Tensor> rnn_relu(const Tensor& input, const Tensor& hx, TensorList params, bool has_biases, int64_t num_layers, double dropout, bool train, bool bidirectional, bool batch_first) { return rushlight::run<std::tuple<Tensor, Tensor>>(461, {input, hx, params, has_biases, num_layers, dropout, train, bidirectional, batch_first}); }
inline std::tuple<Tensor, Tensor> rnn_relu(const Tensor& data, const Tensor& batch_sizes, const Tensor& hx, TensorList params, bool has_biases, int64_t num_layers, double dropout, bool train, bool bidirectional) { return rushlight::run<std::tuple<Tensor, Tensor>>(462, {data, batch_sizes, hx, params, has_biases, num_layers, dropout, train, bidirectional}); }
inline std::tuple<Tensor, Tensor> lstm_cell(const Tensor& input, TensorList hx, const Tensor& w_ih, const Tensor& w_hh, const std::optional<Tensor>& b_ih = std::nullopt, const std::optional<Tensor>& b_hh = std::nullopt) { return rushlight::run<std::tuple<Tensor, Tensor>>(463, {input, hx, w_ih, w_hh, b_ih, b_hh}); }
inline Tensor gru_cell(const Tensor& input, const Tensor& hx, const Tensor& w_ih, const Tensor& w_hh, const std::optional<Tensor>& b_ih = std::nullopt, const std::optional<Tensor>& b_hh = std::nullopt) { return rushlight::run<Tensor>(464, {input, hx, w_ih, w_hh, b_ih, b_hh}); }
inline Tensor rnn_tanh_cell(const Tensor& input, const Tensor& hx, const Tensor& w_ih, const Tensor& w_hh, const std::optional<Tensor>& b_ih = std::nullopt, const std::optional<Tensor>& b_hh = std::nullopt) { return rushlight::run<Tensor>(465, {input, hx, w_ih, w_hh, b_ih, b_hh}); }
inline Tensor rnn_relu_cell(const Tensor& input, const Tensor& hx, const Tensor& w_ih, const Tensor& w_hh, const std::optional<Tensor>& b_ih = std::nullopt, const std::optional<Tensor>& b_hh = std::nullopt) { return rushlight::run<Tensor>(466, {input, hx, w_ih, w_hh, b_ih, b_hh}); }
inline Tensor mse_loss(const Tensor& self, const Tensor& target, int64_t reduction = 1) { return rushlight::run<Tensor>(467, {self, target, reduction}); }
inline Tensor l1_loss(const Tensor& self, const Tensor& target, int64_t reduction = 1) { return rushlight::run<Tensor>(468, {self, target, reduction}); }
inline Tensor smooth_l1_loss(const Tensor& self, const Tensor& target, int64_t reduction = 1, double beta = 1.0) { return rushlight::run<Tensor>(469, {self, target, reduction, beta}); }
inline Tensor huber_loss(const Tensor& self, const Tensor& target, int64_t reduction = 1, double delta = 1.0) { return rushlight::run<Tensor>(470, {self, target, reduction, delta}); }
inline Tensor nll_loss(const Tensor& self, const Tensor& target, const std::optional<Tensor>& weight = std::nullopt, int64_t reduction = 1, int64_t ignore_index = -100) { return rushlight::run<Tensor>(471, {self, target, weight, reduction, ignore_index}); }
inline Tensor cross_entropy_loss(const Tensor& self, const Tensor& target, const std::optional<Tensor>& weight = std::nullopt, int64_t reduction = 1, int64_t ignore_index = -100, double label_smoothing = 0.0) { return rushlight::run<Tensor>(472, {self, target, weight, reduction, ignore_index, label_smoothing}); }
inline Tensor binary_cross_entropy(const Tensor& self, const Tensor& target, const std::optional<Tensor>& weight = std::nullopt, int64_t reduction = 1) { return rushlight::run<Tensor>(473, {self, target, weight, reduction}); }
inline Tensor binary_cross_entropy_with_logits(const Tensor& self, const Tensor& target, const std::optional<Tensor>& weight = std::nullopt, const std::optional<Tensor>& pos_weight = std::nullopt, int64_t reduction = 1) { return rushlight::run<Tensor>(474, {self, target, weight, pos_weight, reduction}); }
inline Tensor kl_div(const Tensor& self, const Tensor& target, int64_t reduction = 1, bool log_target = false) { return rushlight::run<Tensor>(475, {self, target, reduction, log_target}); }
inline Tensor margin_ranking_loss(const Tensor& input1, const Tensor& input2, const Tensor& target, double margin = 0.0, int64_t reduction = 1) { return rushlight::run<Tensor>(476, {input1, input2, target, margin, reduction}); }
inline Tensor cosine_embedding_loss(const Tensor& input1, const Tensor& input2, const Tensor& target, double margin = 0.0, int64_t reduction = 1) { return rushlight::run<Tensor>(477, {input1, input2, target, margin, reduction}); }
inline Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative, double margin = 1.0, double p = 2.0, double eps = 1e-06, bool swap = false, int64_t reduction = 1) { return rushlight::run<Tensor>(478, {anchor, positive, negative, margin, p, eps, swap, reduction}); }
}

namespace rushlight::hidden {
using namespace at;
inline Tensor to(const Tensor& self, ScalarType dtype, bool non_blocking = false, bool copy = false, std::optional<MemoryFormat> memory_format = std::nullopt) { return rushlight::run<Tensor>(479, {self, {}, dtype, non_blocking, copy, memory_format}); }
inline Tensor to(const Tensor& self, const Tensor& other, bool non_blocking = false, bool copy = false, std::optional<MemoryFormat> memory_format = std::nullopt) { return rushlight::run<Tensor>(481, {self, other, non_blocking, copy, memory_format}); }
inline Tensor to(const Tensor& self, TensorOptions options = {}, bool non_blocking = false, bool copy = false, std::optional<MemoryFormat> memory_format = std::nullopt) { return rushlight::make(options, 482, {self, options, {}, {}, {}, non_blocking, copy, memory_format}); }
inline Tensor _to_copy(const Tensor& self, TensorOptions options = {}, bool non_blocking = false, std::optional<MemoryFormat> memory_format = std::nullopt) { return rushlight::make(options, 483, {self, options, {}, {}, {}, non_blocking, memory_format}); }
inline Tensor index(const Tensor& self, TensorList indices) { return rushlight::run<Tensor>(484, {self, indices}); }
inline Tensor index_put(const Tensor& self, TensorList indices, const Tensor& values, bool accumulate = false) { return rushlight::run<Tensor>(485, {self, indices, values, accumulate}); }
inline Tensor& index_put_(const Tensor& self, TensorList indices, const Tensor& values, bool accumulate = false) { return rushlight::update(self, 486, {self, indices, values, accumulate}); }
inline Tensor _convolution(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias, IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation, bool transposed, IntArrayRef output_padding, int64_t groups, bool benchmark, bool deterministic, bool cudnn_enabled) { return rushlight::run<Tensor>(487, {input, weight, bias, stride, padding, dilation, transposed, output_padding, groups, benchmark, deterministic, cudnn_enabled}); }
inline Tensor _convolution(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias, IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation, bool transposed, IntArrayRef output_padding, int64_t groups, bool benchmark, bool deterministic, bool cudnn_enabled, bool allow_tf32) { return rushlight::run<Tensor>(488, {input, weight, bias, stride, padding, dilation, transposed, output_padding, groups, benchmark, deterministic, cudnn_enabled, allow_tf32}); }
inline Tensor _unsafe_view(const Tensor& self, IntArrayRef size) { return rushlight::run<Tensor>(489, {self, size}); }
inline Tensor _softmax(const Tensor& self, int64_t dim, bool half_to_float) { return rushlight::run<Tensor>(490, {self, dim, half_to_float}); }
inline Tensor _log_softmax(const Tensor& self, int64_t dim, bool half_to_float) { return rushlight::run<Tensor>(491, {self, dim, half_to_float}); }
inline Tensor _safe_softmax(const Tensor& self, int64_t dim, std::optional<ScalarType> dtype = std::nullopt) { return rushlight::run<Tensor>(492, {self, dim, dtype}); }
inline Tensor nll_loss_nd(const Tensor& self, const Tensor& target, const std::optional<Tensor>& weight = std::nullopt, int64_t reduction = 1, int64_t ignore_index = -100) { return rushlight::run<Tensor>(493, {self, target, weight, reduction, ignore_index}); }
inline Tensor lift_fresh_copy(const Tensor& self) { return rushlight::run<Tensor>(494, {self}); }
inline std::tuple<Tensor, Tensor> _native_multi_head_attention(const Tensor& query, const Tensor& key, const Tensor& value, int64_t embed_dim, int64_t num_head, const Tensor& qkv_weight, const Tensor& qkv_bias, const Tensor& proj_weight, const Tensor& proj_bias, const std::optional<Tensor>& mask = std::nullopt, bool need_weights = true, bool average_attn_weights = true, std::optional<int64_t> mask_type = std::nullopt) { return rushlight::run<std::tuple<Tensor, Tensor>>(495, {query, key, value, embed_dim, num_head, qkv_weight, qkv_bias, proj_weight, proj_bias, mask, need_weights, average_attn_weights, mask_type}); }
inline Tensor _transformer_encoder_layer_fwd(const Tensor& src, int64_t embed_dim, int64_t num_heads, const Tensor& qkv_weight, const Tensor& qkv_bias, const Tensor& proj_weight, const Tensor& proj_bias, bool use_gelu, bool norm_first, double eps, const Tensor& norm_weight_1, const Tensor& norm_bias_1, const Tensor& norm_weight_2, const Tensor& norm_bias_2, const Tensor& ffn_weight_1, const Tensor& ffn_bias_1, const Tensor& ffn_weight_2, const Tensor& ffn_bias_2, const std::optional<Tensor>& mask = std::nullopt, std::optional<int64_t> mask_type = std::nullopt) { return rushlight::run<Tensor>(496, {src, embed_dim, num_heads, qkv_weight, qkv_bias, proj_weight, proj_bias, use_gelu, norm_first, eps, norm_weight_1, norm_bias_1, norm_weight_2, norm_bias_2, ffn_weight_1, ffn_bias_1, ffn_weight_2, ffn_bias_2, mask, mask_type}); }
inline void _assert_tensor_metadata(const Tensor& a, OptionalIntArrayRef size = std::nullopt, OptionalIntArrayRef stride = std::nullopt, TensorOptions options = {}) { return rushlight::run<void>(497, {a, size, stride, options, {}, {}}); }
inline Tensor __and__(const Tensor& self, const Scalar& other) { return rushlight::run<Tensor>(498, {self, other}); }
inline Tensor __and__(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(499, {self, other}); }
inline Tensor __or__(const Tensor& self, const Tensor& other) { return rushlight::run<Tensor>(500, {self, other}); }
inline Tensor __or__(const Tensor& self, const Scalar& other) { return rushlight::run<Tensor>(501, {self, other}); }
inline Tensor numpy_T(const Tensor& self) { return rushlight::run<Tensor>(502, {self}); }
inline Tensor upsample_nearest1d(const Tensor& input, OptionalIntArrayRef output_size, std::optional<ArrayRef<double>> scale_factors) { return rushlight::run<Tensor>(503, {input, output_size, scale_factors}); }
inline Tensor upsample_nearest2d(const Tensor& input, OptionalIntArrayRef output_size, std::optional<ArrayRef<double>> scale_factors) { return rushlight::run<Tensor>(504, {input, output_size, scale_factors}); }
inline Tensor upsample_linear1d(const Tensor& input, OptionalIntArrayRef output_size, bool align_corners, std::optional<ArrayRef<double>> scale_factors) { return rushlight::run<Tensor>(505, {input, output_size, align_corners, scale_factors}); }
inline Tensor upsample_bilinear2d(const Tensor& input, OptionalIntArrayRef output_size, bool align_corners, std::optional<ArrayRef<double>> scale_factors) { return rushlight::run<Tensor>(506, {input, output_size, align_corners, scale_factors}); }
inline Tensor reflection_pad1d(const Tensor& self, IntArrayRef padding) { return rushlight::run<Tensor>(507, {self, padding}); }
inline Tensor reflection_pad2d(const Tensor& self, IntArrayRef padding) { return rushlight::run<Tensor>(508, {self, padding}); }
inline std::vector<Tensor> unsafe_chunk(const Tensor& self, int64_t chunks, int64_t dim = 0) { return rushlight::run<std::vector<Tensor>>(509, {self, chunks, dim}); }
inline std::vector<Tensor> unsafe_split(const Tensor& self, int64_t split_size, int64_t dim = 0) { return rushlight::run<std::vector<Tensor>>(510, {self, split_size, dim}); }
inline Tensor _convolution_mode(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias, IntArrayRef stride, std::string_view padding, IntArrayRef dilation, int64_t groups) { return rushlight::run<Tensor>(511, {input, weight, bias, stride, padding, dilation, groups}); }
inline Tensor lift_fresh(const Tensor& self) { return rushlight::run<Tensor>(512, {self}); }
inline Tensor& __iand__(const Tensor& self, const Tensor& other) { return rushlight::update(self, 513, {self, other}); }
inline Tensor& __iand__(const Tensor& self, const Scalar& other) { return rushlight::update(self, 514, {self, other}); }
inline Tensor& __ior__(const Tensor& self, const Tensor& other) { return rushlight::update(self, 515, {self, other}); }
inline Tensor& __ior__(const Tensor& self, const Scalar& other) { return rushlight::update(self, 516, {self, other}); }
inline std::tuple<Tensor, Tensor, Tensor> _native_batch_norm_legit_no_training(const Tensor& input, const std::optional<Tensor>& weight, const std::optional<Tensor>& bias, const Tensor& running_mean, const Tensor& running_var, double momentum, double eps) { return rushlight::run<std::tuple<Tensor, Tensor, Tensor>>(517, {input, weight, bias, running_mean, running_var, momentum, eps}); }
inline Tensor functional_interpolate(const Tensor& input, OptionalIntArrayRef size, std::optional<ArrayRef<double>> scale_factor, std::string_view mode, std::optional<bool> align_corners, std::optional<bool> recompute_scale_factor, bool antialias) { return rushlight::run<Tensor>(518, {input, size, scale_factor, mode, align_corners, recompute_scale_factor, antialias}); }
inline Tensor functional_normalize(const Tensor& input, double p, int64_t dim, double eps) { return rushlight::run<Tensor>(519, {input, p, dim, eps}); }
inline Tensor functional_batch_norm(const Tensor& input, const std::optional<Tensor>& running_mean, const std::optional<Tensor>& running_var, const std::optional<Tensor>& weight, const std::optional<Tensor>& bias, bool training, double momentum, double eps) { return rushlight::run<Tensor>(520, {input, running_mean, running_var, weight, bias, training, momentum, eps}); }
inline std::tuple<Tensor, Tensor> functional_multi_head_attention_forward(const Tensor& query, const Tensor& key, const Tensor& value, int64_t embed_dim_to_check, int64_t num_heads, const std::optional<Tensor>& in_proj_weight, const std::optional<Tensor>& in_proj_bias, const std::optional<Tensor>& bias_k, const std::optional<Tensor>& bias_v, bool add_zero_attn, double dropout_p, const Tensor& out_proj_weight, const std::optional<Tensor>& out_proj_bias, bool training, const std::optional<Tensor>& key_padding_mask, bool need_weights, const std::optional<Tensor>& attn_mask, bool use_separate_proj_weight, const std::optional<Tensor>& q_proj_weight, const std::optional<Tensor>& k_proj_weight, const std::optional<Tensor>& v_proj_weight, const std::optional<Tensor>& static_k, const std::optional<Tensor>& static_v, bool average_attn_weights) { return rushlight::run<std::tuple<Tensor, Tensor>>(521, {query, key, value, embed_dim_to_check, num_heads, in_proj_weight, in_proj_bias, bias_k, bias_v, add_zero_attn, dropout_p, out_proj_weight, out_proj_bias, training, key_padding_mask, need_weights, attn_mask, use_separate_proj_weight, q_proj_weight, k_proj_weight, v_proj_weight, static_k, static_v, average_attn_weights}); }
}
