// Tensors as text, in LibTorch's format.
#include <cmath>
#include <iomanip>
#include <iostream>

#include "rushlight/autograd.h"

namespace at {
namespace {

constexpr int kLineWidth = 80;

// How the numbers of one vector or matrix are written.
struct Format {
  int width = 11;
  double scale = 1;
  const char* pattern = "%*.4e";

  explicit Format(ArrayRef<double> numbers) {
    double least = INFINITY, most = 0;
    bool are_whole = true;
    for (double number : numbers) {
      if (!std::isfinite(number)) continue;
      least = std::min(least, std::abs(number)), most = std::max(most, std::abs(number));
      are_whole &= number == std::ceil(number);
    }
    const auto digits = [](double size) {
      return size && std::isfinite(size) ? int(std::floor(std::log10(size))) + 1 : 1;
    };
    const int low = digits(least), high = digits(most);
    if (are_whole ? high > 9 : high - low > 4) {
      width += !are_whole && std::max(high, -low) > 99;
    } else if (are_whole) {
      width = high + 1, pattern = "%*g";
    } else {
      const bool is_scaled = high > 5 || high < 0;
      width = is_scaled ? 7 : std::max(high, 1) + 6, scale = is_scaled ? std::pow(10, high - 1) : 1, pattern = "%*.4f";
    }
  }

  std::string operator()(double number) const {
    char text[40];
    return std::snprintf(text, sizeof text, pattern, width, number / scale), text;
  }
};

void write_matrix(std::ostream& out, const double* numbers, int64_t rows, int64_t columns, const std::string& indent,
                  bool is_vector) {
  const Format format({numbers, rows * columns});
  const int64_t most = (kLineWidth - indent.size()) / (format.width + 1);
  for (int64_t first = 0; first < columns; first += most) {
    const int64_t end = std::min(first + most, columns);
    if (most < columns) out << (first ? "\n" : "") << "Columns " << first + 1 << " to " << end << indent;
    if (format.scale != 1) out << format.scale << " *\n" << indent;
    for (int64_t row = 0; row < rows; ++row) {
      if (row) out << indent << (format.scale != 1 && !is_vector ? " " : "");
      for (int64_t column = first; column < end; ++column)
        out << format(numbers[row * columns + column]) << (column + 1 < end ? " " : "\n");
    }
  }
}

// With the fewest digits that give the number back.
std::string shortest(double number) {
  char text[40];
  for (int digits = 15; digits <= 17; ++digits) {
    if (std::snprintf(text, sizeof text, "%.*g", digits, number), std::strtod(text, nullptr) == number) break;
  }
  return text;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) {
  if (!tensor.defined()) return stream << "[ Tensor (undefined) ]";
  const Tensor values = tensor.detach().to(kDouble).contiguous();
  const double* const numbers = values.data_ptr<double>();
  const IntArrayRef sizes = values.sizes();
  std::ostringstream out;
  if (sizes.empty()) {
    out << shortest(*numbers) << "\n";
  } else if (values.numel() && sizes.size() <= 2) {
    write_matrix(out, numbers, sizes[0], values.numel() / sizes[0], "", sizes.size() == 1);
  } else if (values.numel()) {
    const int64_t rows = values.size(-2), columns = values.size(-1);
    // The first dimension changes fastest.
    for (int64_t number = 0; number < values.numel() / (rows * columns); ++number) {
      int64_t rest = number, matrix = 0;
      out << (number ? "\n(" : "(");
      for (int64_t size : sizes.slice(0, sizes.size() - 2)) {
        out << rest % size + 1 << ",";
        matrix = matrix * size + rest % size, rest /= size;
      }
      write_matrix(out << ".,.) = \n", numbers + matrix * rows * columns, rows, columns, " ", false);
    }
  }
  out << "[ " << tensor.toString() << "{";
  for (const int64_t& size : sizes) out << (&size == sizes.data() ? "" : ",") << size;
  return stream << out.str() << "} ]";
}

void print(const Tensor& tensor) { std::cout << tensor; }

}  // namespace at
