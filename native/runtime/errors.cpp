#include "runtime/errors.h"

namespace rushlight {

std::string describe(Shape shape) {
  std::string text = "(";
  for (size_t d = 0; d < shape.size(); ++d) text.append(d ? ", " : "").append(std::to_string(shape[d]));
  return text + (shape.size() == 1 ? ",)" : ")");
}

}  // namespace rushlight
