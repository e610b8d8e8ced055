// For kernels that serve real and complex numbers of both precisions through untyped pointers.
#pragma once

#include <complex>
#include <cstdint>

namespace rushlight {

enum class Element { kFloat, kDouble, kComplexFloat, kComplexDouble };

// Calls `body` with a zero of the element's type.
template <class Body>
void with_real_type(Element element, const Body& body) {
  element == Element::kFloat ? body(float{}) : body(double{});
}

template <class Body>
void with_type(Element element, const Body& body) {
  if (element == Element::kComplexFloat) return body(std::complex<float>{});
  if (element == Element::kComplexDouble) return body(std::complex<double>{});
  with_real_type(element, body);
}

}  // namespace rushlight
