// Reads what `torch.export.save` writes. The graph, which is JSON, becomes the source of one TorchScript method.
#include "api/jit/program.h"
#include "ops/arguments.h"

namespace rushlight::api {

namespace {

Value json_in(ZipReader& zip, const std::string& name) { return literal_of(parse_expression(zip.read(name))); }

template <class... Keys>
Value field(Value object, Keys... keys) {
  return ((object = py::at(object, keys)), ...);
}

// A value that may be of several sorts is an object with one key, which names the sort.
std::pair<std::string, Value> sort_and_value(Value object) {
  const Value pair = py::at(py::on_items(object), 0);
  return {py::at(pair, 0).text(), py::at(pair, 1)};
}

// Exported programs count dtypes from 1, and have bool and bfloat16 next after the complex ones.
int64_t scalar_type(Value number) { return number.whole() == 13 ? 15 : number.whole() - 1; }

std::string variable(Value name) { return "v_" + name.text(); }

std::string spelled(Value argument) {
  const auto [sort, value] = sort_and_value(argument);
  const auto plainly = [](Value item) -> std::string {
    if (item.sort() == kDict) return py::contains(item, "name") ? variable(field(item, "name")) : spelled(item);
    if (item.sort() == kText) return quoted_text(item.text());
    if (item.sort() != kFloat) return item.sort() == kBool ? (item ? "True" : "False") : host::text(item.get());
    std::ostringstream digits;
    digits.imbue(std::locale::classic()), digits.precision(17);
    return digits << std::scientific << item.real(), digits.str();
  };
  if (sort == "as_none") return "None";
  if (sort == "as_name") return variable(value);
  if (sort == "as_scalar_type") return std::to_string(scalar_type(value));
  if (sort == "as_device") return quoted_text(field(value, "type").text());
  if (sort == "as_layout") return value.whole() == 7 ? "0" : "-1";
  if (sort == "as_memory_format") return std::string(1, "00231"[std::clamp<int64_t>(value.whole(), 0, 4)]);
  if (sort == "as_float" && value.sort() == kText) return "float(" + plainly(value) + ")";
  if (sort == "as_graph") fail("it has control flow, which the C++ API runs only in a scripted model");
  if (value.sort() != kTuple) return plainly(value);
  std::string items;
  for (Value item : value.items()) items += plainly(item) + ", ";
  return "[" + items + "]";
}

std::string op_named(std::string target) {
  // `torch.ops.aten.add.Tensor`, `_operator.mul` or `torch.sym_max`.
  const bool is_aten = target.starts_with("torch.ops.aten.");
  if (target.starts_with("torch.ops.") && !is_aten) return target.substr(6, target.rfind('.') - 6);
  target = is_aten ? target.substr(15, target.rfind('.') - 15) : target.substr(target.rfind('.') + 1);
  target.erase(0, target.starts_with("sym_") ? 4 : 0);
  const std::map<std::string, std::string> renamed = {{"truediv", "div"},  {"mod", "remainder"},
                                                      {"and_", "__and__"}, {"or_", "__or__"},
                                                      {"not", "__not__"},  {"trunc", is_aten ? "trunc" : "int"}};
  return "torch." + (renamed.contains(target) ? renamed.at(target) : target);
}

std::string statement_for(Value node) {
  std::string outputs, arguments;
  const List made = py::each(field(node, "outputs"));
  for (Value output : made)
    outputs += (spelled(output) == "None" ? "_" : spelled(output)) + (made.size() > 1 ? ", " : "");
  // A list of results is unpacked.
  if (outputs.starts_with('[')) outputs = outputs.substr(1, outputs.size() - 2);
  const std::string target = field(node, "target").text();
  const bool is_builtin = !target.starts_with("torch.ops.") || target.find(".sym_") != target.npos ||
                          target.find("._assert_scalar") != target.npos;
  for (Value input : py::each(field(node, "inputs"))) {
    const bool is_named = !is_builtin && !(arguments.empty() && py::on_get({input, "kind", 1}) == 1);
    arguments += (is_named ? field(input, "name").text() + "=" : "") + spelled(field(input, "arg")) + ", ";
  }
  return "    " + (outputs.empty() ? "" : outputs + " = ") + op_named(target) + "(" + arguments + ")\n";
}

Value ints_of(Value sizes) {
  return py::map({py::function([](List a) { return field(a[0], "as_int"); }, {}), sizes});
}

// The graph holds for the sizes that it was exported for, and no others.
std::string checks_for(Value model, Value name, std::map<std::string, std::string>& symbols) {
  const List sizes = py::each(field(model, "graph_module", "graph", "tensor_values", name, "sizes"));
  std::string test = c10::str("torch.dim(", variable(name), ") == ", sizes.size()), wanted;
  for (size_t dim = 0; dim < sizes.size(); ++dim) {
    const auto [sort, size] = sort_and_value(sizes[dim]);
    const std::string actual = c10::str("torch.size(", variable(name), ", ", dim, ")");
    const std::string text = sort == "as_int" ? host::text(size.get()) : field(size, "expr_str").text();
    const std::string symbol = text.starts_with("Symbol('") ? text.substr(8, text.find('\'', 8) - 8) : "";
    wanted += (dim ? ", " : "") + (sort == "as_int" ? text : symbol.empty() ? "?" : symbol);
    if (sort == "as_int" || !symbol.empty())
      test += " and " + actual + " == " + (symbol.empty() ? text : symbols.emplace(symbol, actual).first->second);
    const Value range = py::on_get({field(model, "range_constraints"), py::text(symbol)});
    if (range && field(range, "max_val").sort() == kInt)
      test += c10::str(" and ", actual, " <= ", field(range, "max_val").whole());
    // As in PyTorch, a lower bound of 2 is no bound.
    if (range && field(range, "min_val").sort() == kInt && field(range, "min_val") > 2)
      test += c10::str(" and ", actual, " >= ", field(range, "min_val").whole());
  }
  const std::string message = "The input '" + name.text() + "' has shape {}, but the model was exported for (" +
                              wanted + "), within its bounds.";
  return "    assert " + test + ", torch.format(" + quoted_text(message) + ", torch.size(" + variable(name) + "))\n";
}

}  // namespace

Value read_exported(ZipReader& zip, Program& program) {
  const Value model = json_in(zip, "models/model.json"), graph = field(model, "graph_module", "graph"),
              self = new_instance("__torch__.Exported");
  std::string lists[2], parameters, body;
  std::map<std::string, Value> storages;
  for (const std::string folder : {"weights", "constants"}) {
    for (Value pair : py::each(
             py::on_items(field(json_in(zip, "data/" + folder + "/model_" + folder + "_config.json"), "config")))) {
      const Value entry = py::at(pair, 1), meta = field(entry, "tensor_meta");
      if (field(entry, "use_pickle")) fail("'", py::at(pair, 0).text(), "' is no plain tensor");
      const std::string path = "data/" + folder + "/" + field(entry, "path_name").text();
      if (!storages.contains(path)) storages[path] = read_storage(zip, path);
      const Value tensor = tensor_in(zip, storages[path], kind_numbered(scalar_type(field(meta, "dtype"))),
                                     field(meta, "storage_offset", "as_int"), ints_of(field(meta, "sizes")),
                                     ints_of(field(meta, "strides")));
      tensor_of(tensor).requires_grad_(bool(field(meta, "requires_grad")));
      py::put(self, py::at(pair, 0), tensor);
      if (folder == "weights") lists[!field(entry, "is_param")] += quoted_text(py::at(pair, 0).text()) + ", ";
    }
  }
  std::map<std::string, std::string> symbols;
  for (Value specification : py::each(field(model, "graph_module", "signature", "input_specs"))) {
    const auto [role, input] = sort_and_value(specification);
    if (role == "user_input") {
      const auto [sort, value] = sort_and_value(field(input, "arg"));
      parameters += ", " + spelled(field(input, "arg"));
      if (sort == "as_tensor") body += checks_for(model, field(value, "name"), symbols);
    } else if (role == "constant_input") {
      parameters += ", " + variable(field(input, "name"));
      body += "    assert " + variable(field(input, "name")) + " == " + spelled(field(input, "value")) +
              ", \"An input that is no tensor differs from the exported one.\"\n";
    } else {
      body += "    " + variable(field(input, "arg", "name")) + " = getattr(self, " +
              quoted_text(field(input, py::text(role + "_name")).text()) + ")\n";
    }
  }
  for (Value node : py::each(field(graph, "nodes"))) body += statement_for(node);
  std::string results;
  for (Value specification : py::each(field(model, "graph_module", "signature", "output_specs"))) {
    const auto [role, output] = sort_and_value(specification);
    if (role != "user_output") fail("it has a ", role, ". Save it before `run_decompositions`");
    results += (results.empty() ? "" : ", ") + spelled(field(output, "arg"));
  }
  program.sources["code/__torch__.py"] = "class Exported(Module):\n  __parameters__ = [" + lists[0] +
                                         "]\n  __buffers__ = [" + lists[1] + "]\n  def forward(self" + parameters +
                                         "):\n" + body + "    return " + results + "\n";
  return program.version = 0, self;
}

}  // namespace rushlight::api
