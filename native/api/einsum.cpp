// `einsum`, from left to right: each pair of operands is one batch of matrix products. Python's also chooses the order.
#include "api/access.h"
#include "rushlight/functions.h"

namespace rushlight::api {
namespace {

// A tensor with a label for each dimension. The dimensions of an ellipsis have the labels 1, 2, ... from the last.
struct Labelled {
  at::Tensor tensor;
  std::string labels;
};

bool has(const std::string& labels, char label) { return labels.find(label) != labels.npos; }

std::string spelled_out(std::string labels, int64_t hidden) {
  const size_t dots = labels.find("...");
  if (dots == labels.npos) return labels;
  labels.erase(dots, 3);
  for (char label = 1; label <= hidden; ++label) labels.insert(dots, 1, label);
  return labels;
}

// Takes the diagonal where a label repeats, and sums over the labels that are not `needed`.
Labelled reduced(Labelled each, const std::string& needed) {
  for (size_t dim = 0; dim < each.labels.size();) {
    const char label = each.labels[dim];
    const size_t again = each.labels.find(label, dim + 1);
    if (again != each.labels.npos) {
      TORCH_CHECK(each.tensor.size(dim) == each.tensor.size(again),
                  "einsum: a label repeats for dimensions of different sizes.");
      each.tensor = each.tensor.diagonal(0, dim, again).movedim(-1, dim), each.labels.erase(again, 1);
    } else if (!has(needed, label)) {
      each.tensor = each.tensor.sum(dim), each.labels.erase(dim, 1);
    } else {
      ++dim;
    }
  }
  return each;
}

at::Tensor arranged(const Labelled& each, const std::string& order) {
  std::vector<int64_t> dims;
  for (char label : order) dims.push_back(each.labels.find(label));
  return each.tensor.permute(dims);
}

Labelled contracted(const Labelled& a, const Labelled& b, const std::string& needed) {
  std::string batch, rows, columns, summed;
  for (char label : a.labels) (!has(b.labels, label) ? rows : has(needed, label) ? batch : summed) += label;
  for (char label : b.labels) columns.append(!has(a.labels, label), label);
  const auto size_of = [&](char label) {
    const auto in = [&](const Labelled& each) {
      return has(each.labels, label) ? each.tensor.size(each.labels.find(label)) : 1;
    };
    return in(a) == 1 ? in(b) : in(a);
  };
  const auto sizes_of = [&](const std::string& labels) {
    std::vector<int64_t> sizes;
    for (char label : labels) sizes.push_back(size_of(label));
    return sizes;
  };
  const auto as_matrices = [&](const Labelled& each, const std::string& down, const std::string& across) {
    const std::string order = batch + down + across;
    return arranged(each, order)
        .expand(sizes_of(order))
        .reshape({product_of(sizes_of(batch)), product_of(sizes_of(down)), product_of(sizes_of(across))});
  };
  return {as_matrices(a, rows, summed).bmm(as_matrices(b, summed, columns)).view(sizes_of(batch + rows + columns)),
          batch + rows + columns};
}

}  // namespace

Value py::own_einsum(List arguments) {
  std::string equation = arguments[0].text();
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  std::istringstream inputs(equation.substr(0, arrow) + ",");
  std::vector<Labelled> operands;
  std::string all;
  int64_t most_hidden = 0;
  for (std::string labels; std::getline(inputs, labels, ',');) {
    TORCH_CHECK(operands.size() + 1 < arguments.size(), "einsum: '", equation, "' names more operands than there are.");
    const at::Tensor tensor = tensor_of(arguments[operands.size() + 1]);
    const int64_t hidden = has(labels, '.') ? tensor.dim() + 3 - labels.size() : 0;
    operands.push_back({tensor, labels = spelled_out(labels, hidden)});
    const bool are_letters =
        std::ranges::all_of(labels, [&](unsigned char label) { return label <= hidden || std::isalpha(label); });
    TORCH_CHECK(are_letters && int64_t(labels.size()) == tensor.dim(), "einsum: '", equation,
                "' does not give a letter to each dimension of shape ", tensor.sizes(), ".");
    all += labels, most_hidden = std::max(most_hidden, hidden);
  }
  TORCH_CHECK(operands.size() + 1 == arguments.size(), "einsum: '", equation, "' names fewer operands than there are.");
  std::string output = arrow == equation.npos ? "..." : equation.substr(arrow + 2);
  for (char label = 'A'; arrow == equation.npos && label <= 'z'; ++label)
    output.append(std::ranges::count(all, label) == 1, label);
  output = spelled_out(output, most_hidden);
  for (char label : output) {
    TORCH_CHECK(has(all, label) && std::ranges::count(output, label) == 1, "einsum: each label of the result of '",
                equation, "' must be an operand's, and appear once.");
  }

  Labelled total = operands[0];
  for (size_t next = 1; next < operands.size(); ++next) {
    std::string later = output;
    for (size_t k = next + 1; k < operands.size(); ++k) later += operands[k].labels;
    total =
        contracted(reduced(total, later + operands[next].labels), reduced(operands[next], later + total.labels), later);
  }
  return Ref(arranged(reduced(total, output), output).object());
}

}  // namespace rushlight::api
