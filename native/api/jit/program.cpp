#include "api/jit/program.h"

#include <iostream>

#include "ops/arguments.h"

namespace rushlight::api {

namespace {

// `a.b.c` as text, or nothing if it does not begin with a name.
std::string path_of(const Syntax& node) {
  if (node.sort == Syntax::kName) return node.text;
  const std::string start = node.sort == Syntax::kAttribute ? path_of(node.parts[0]) : "";
  return start.empty() ? "" : start + "." + node.text;
}

void make_constant(Syntax& node, Value value) { node = {Syntax::kConstant, "", {}, value.get()}; }

// Gives the variables of one function their slots, and its calls their callees.
class Linker {
 public:
  // By name, and whether each is sure to be needed.
  using Missing = std::map<std::string, bool>;

  Linker(const Program& program, Missing& missing, Syntax& definition, bool is_method)
      : program_(program), missing_(missing), is_sure_(is_method) {
    Syntax& body = definition.parts.back();
    for (Syntax& parameter : std::span(definition.parts).first(definition.parts.size() - 1)) {
      for (Syntax& usual : parameter.parts) link(usual);
      slot_of(parameter.text);
    }
    declare(body);
    for (; statement_ < body.parts.size(); ++statement_) link(body.parts[statement_]);
    for (const auto& [slot, statement] : last_uses_) body.parts[statement].last_uses.push_back(slot);
    definition.slot = slots_.size();
  }

 private:
  int slot_of(const std::string& name) { return slots_.emplace(name, slots_.size()).first->second; }

  void declare(const Syntax& node, bool is_target = false) {
    if (is_target && node.sort == Syntax::kName) slot_of(node.text);
    const size_t target = node.sort == Syntax::kAssign || node.sort == Syntax::kFor ? 0
                          : node.sort == Syntax::kComprehension                     ? 1
                                                                                    : -1;
    for (size_t k = 0; k < node.parts.size(); ++k)
      declare(node.parts[k], k == target || (is_target && node.sort == Syntax::kTupleOf));
  }

  // Turns `node` into a call of an op with the arguments that are its parts.
  void call_op(Syntax& node, const std::string& name) {
    node.sort = Syntax::kOperator, node.text = name, node.callee = find_callee(name);
    if (!node.callee) missing_[name] |= is_sure_;
  }

  // A path that does not begin with a variable.
  std::string global_path(const Syntax& node) const {
    const std::string path = path_of(node);
    return slots_.contains(path.substr(0, path.find('.'))) ? "" : path;
  }

  void link_call(Syntax& node) {
    Syntax function = std::move(node.parts[0]);
    std::string path = global_path(function);
    const auto is_method = [&](const auto& each) { return each.second.methods.contains(function.text); };
    if (path == "annotate" || path == "unchecked_cast" || path == "uninitialized") {
      node = node.parts.size() > 2 ? Syntax(std::move(node.parts[2])) : Syntax{Syntax::kConstant, "", {}, host::none};
      return link(node);
    }
    if (path == "getattr" && node.parts.size() == 3 && node.parts[2].sort == Syntax::kConstant) {
      node.sort = Syntax::kAttribute, node.text = Value(node.parts[2].constant.get()).text();
      node.parts.pop_back(), node.parts.erase(node.parts.begin());
      return link(node);
    }
    if (path.ends_with(".__new__")) path = "__new__";
    // A lone int is the number of a dtype there.
    if (path == "torch.view" && node.parts.size() == 3 && node.parts[2].sort == Syntax::kConstant) path += ".dtype";
    if (path.empty() && function.sort == Syntax::kAttribute) {
      // A method of a module, or else of a tensor or a container.
      node.parts[0] = std::move(function.parts[0]), node.text = function.text;
      const bool is_cast = node.text == "float" || node.text == "int" || node.text == "bool";
      std::ranges::any_of(program_.classes, is_method) ? void(node.callee = find_callee(node.text))
                                                       : call_op(node, is_cast ? "Tensor." + node.text : node.text);
    } else if (path.empty() || path.starts_with("__torch__.")) {
      node.parts[0] = std::move(function);
    } else {
      for (std::string_view space : {"torch.", "ops.aten.", "ops.prim."})
        path.erase(0, path.starts_with(space) ? space.size() : 0);
      node.parts.erase(node.parts.begin()), call_op(node, path);
    }
    for (Syntax& part : node.parts) link(part);
  }

  void link_global(Syntax& node, const std::string& path) {
    if (path == "inf" || path == "nan") return make_constant(node, literal_of(node));
    if (path.starts_with("CONSTANTS.c"))
      return make_constant(node, py::at(program_.constants.get(), int64_t(std::atoll(path.c_str() + 11))));
    // A function is known by its name. So is a named tuple's class.
    if (program_.functions.contains(path) || program_.classes.contains(path))
      return make_constant(node, py::text(path));
    node.parts.clear(), call_op(node, path);
  }

  void link(Syntax& node) {
    if (node.sort == Syntax::kCall) return link_call(node);
    if (const std::string path = global_path(node); !path.empty()) return link_global(node, path);
    if (node.sort == Syntax::kName) last_uses_[node.slot = slot_of(node.text)] = statement_;
    if (node.sort == Syntax::kOperator) call_op(node, node.text);
    if (node.sort == Syntax::kAttribute)
      node.constant = py::text(node.text).get(), node.callee = find_callee(node.text == "T" ? "numpy_T" : node.text);
    const Switched perhaps(is_sure_, is_sure_ && node.sort != Syntax::kChoice);
    for (Syntax& part : node.parts) link(part);
  }

  const Program& program_;
  Missing& missing_;
  bool is_sure_;
  std::map<std::string, int> slots_;
  std::map<int, size_t> last_uses_;
  size_t statement_ = 0;
};

// One call of a function.
class Frame {
 public:
  Frame(const Program& program, const Syntax& definition, Given given) : program_(program), slots_(definition.slot) {
    const size_t count = definition.parts.size() - 1;
    size_t named = 0;
    for (size_t k = 0; k < count; ++k) {
      const Syntax& parameter = definition.parts[k];
      const size_t keyword = std::ranges::find(given.keywords, parameter.text) - given.keywords.begin();
      if (k < given.positional() || keyword < given.keywords.size()) {
        named += k >= given.positional(),
            slots_.at(k) = given.values[k < given.positional() ? k : given.positional() + keyword].get();
      } else {
        if (parameter.parts.empty())
          fail(definition.text, "() is missing a value for its argument '", parameter.text, "'.");
        slots_.at(k) = value(parameter.parts[0]).get();
      }
    }
    if (given.positional() > count || named < given.keywords.size())
      fail(definition.text, "() was given more arguments than it takes, or one by a wrong name.");
    execute(definition.parts.back());
  }

  Ref<Object> result = host::none;

 private:
  enum Flow { kGoesOn, kBreaks, kContinues, kReturns };

  Flow execute(const Syntax& node) {
    const Scope scope;
    const std::vector<Syntax>& parts = node.parts;
    switch (node.sort) {
      case Syntax::kBlock:
        for (const Syntax& statement : parts) {
          if (const Flow flow = execute(statement); flow != kGoesOn) return flow;
          for (int slot : statement.last_uses) slots_[slot] = nullptr;
        }
        return kGoesOn;
      case Syntax::kFor:
      case Syntax::kWhile: {
        const List items = node.sort == Syntax::kFor ? py::each(py::tuple(value(parts[1]))) : List();
        for (size_t k = 0; node.sort == Syntax::kFor ? k < items.size() && (assign(parts[0], items[k]), true)
                                                     : (Scope(), bool(value(parts[0])));
             ++k) {
          if (const Flow flow = execute(parts.back()); flow == kBreaks || flow == kReturns)
            return flow == kBreaks ? kGoesOn : flow;
        }
        return kGoesOn;
      }
      case Syntax::kWith:
        return managed(value(parts[0]), parts[1]);
        // clang-format off
      case Syntax::kChoice: return execute(parts[value(parts[0]) ? 1 : 2]);
      case Syntax::kAssign: return assign(parts[0], value(parts[1])), kGoesOn;
      case Syntax::kReturn: return result = value(parts[0]).get(), kReturns;
      case Syntax::kBreak: return kBreaks;
      case Syntax::kContinue: return kContinues;
      default: return value(node), kGoesOn;
        // clang-format on
    }
  }

  Flow managed(Value manager, const Syntax& block) {
    const Syntax *const enter = program_.method_of(manager, "__enter__"), *const exit =
                                                                              program_.method_of(manager, "__exit__");
    if (!enter || !exit) fail("The model's code uses `with` on what is no context manager.");
    const auto leave = [&] { program_.run(*exit, {{manager, py::None, py::None, py::None}}); };
    program_.run(*enter, {{manager}});
    Flow flow;
    try {
      flow = execute(block);
    } catch (...) {
      leave();
      throw;
    }
    return leave(), flow;
  }

  void assign(const Syntax& target, Value given) {
    if (target.sort == Syntax::kName) return void(slots_[target.slot] = given.get());
    if (target.sort == Syntax::kAttribute) return void(py::put(value(target.parts[0]), target.constant.get(), given));
    if (target.sort == Syntax::kSubscript) return void(py::put(value(target.parts[0]), value(target.parts[1]), given));
    if (target.sort != Syntax::kTupleOf) fail("The model's code assigns to what is no variable.");
    const List items = py::each(py::unpacked(given, int64_t(target.parts.size())));
    for (size_t k = 0; k < items.size(); ++k) assign(target.parts[k], items[k]);
  }

  Value called(const Syntax& node) {
    Small<Value, 16> values;
    Small<std::string_view, 8> keywords;
    for (const Syntax& part : node.parts) {
      if (part.sort == Syntax::kKeyword) keywords.push_back(part.text);
      values.push_back(value(part.sort == Syntax::kKeyword ? part.parts[0] : part));
    }
    const Given given{values, keywords}, rest{given.values.subspan(!values.empty()), keywords};
    if (node.sort == Syntax::kCall && values[0].sort() == kInstance) {
      const Syntax* const method = program_.method_of(values[0], node.text.empty() ? "forward" : node.text);
      if (method) return program_.run(*method, given);
    } else if (node.sort == Syntax::kCall && node.text.empty()) {
      const auto found = program_.functions.find(values[0].text());
      return found == program_.functions.end() ? py::pack(rest.values) : program_.run(*found->second, rest);
    } else if (node.callee) {
      return run_callee(*node.callee, given);
    }
    fail("The model calls '", node.text, "', which the C++ API lacks.");
  }

  Value collected(const Syntax& node) {
    const Value made = py::pack({});
    as<Tuple>(made).is_list = node.sort != Syntax::kTupleOf;
    if (node.sort != Syntax::kComprehension) {
      for (const Syntax& part : node.parts) py::on_append(made, value(part));
    } else {
      for (Value item : py::each(py::tuple(value(node.parts[2]))))
        assign(node.parts[1], item), py::on_append(made, value(node.parts[0]));
    }
    return made;
  }

  Value value(const Syntax& node) {
    const std::vector<Syntax>& parts = node.parts;
    switch (node.sort) {
      case Syntax::kName:
        if (!slots_[node.slot]) fail("The model's code uses '", node.text, "' before it has a value.");
        return slots_[node.slot];
      case Syntax::kAttribute: {
        const Value owner = value(parts[0]);
        return owner.sort() != kInstance && node.callee ? run_callee(*node.callee, {{owner}})
                                                        : program_.attribute_of(owner, node.constant.get());
      }
      case Syntax::kSubscript: {
        const Value whole = value(parts[0]);
        return Ref(py::at(whole, value(parts[1])).get());
      }
      case Syntax::kDictOf: {
        const Value flat = collected(node);
        return py::dict(
            py::zip({py::at(flat, py::slice({0, py::None, 2})), py::at(flat, py::slice({1, py::None, 2}))}));
      }
        // clang-format off
      case Syntax::kConstant: return node.constant.get();
      case Syntax::kCall: case Syntax::kOperator: return called(node);
      case Syntax::kTupleOf: case Syntax::kListOf: case Syntax::kComprehension: return collected(node);
      case Syntax::kBounds: return py::slice(py::each(collected(node)));
      case Syntax::kAnd: return value(parts[0]) && value(parts[1]);
      case Syntax::kOr: return value(parts[0]) || value(parts[1]);
      case Syntax::kChoice: return value(parts[value(parts[0]) ? 1 : 2]);
      default: fail("The model's code has a definition or a keyword in the place of a value.");
        // clang-format on
    }
  }

  const Program& program_;
  std::vector<Ref<Object>> slots_;
};

}  // namespace

void Program::link() {
  std::vector<std::pair<Syntax*, bool>> definitions;
  std::vector<std::pair<Class*, Syntax*>> settings;
  for (const auto& [path, source] : sources) {
    // Less "code/" and "py".
    std::string prefix = path.substr(5, path.size() - 7);
    std::ranges::replace(prefix, '/', '.');
    for (Syntax& statement : files.emplace_back(parse_file(source)).parts) {
      if (statement.sort == Syntax::kDefinition)
        functions[prefix + statement.text] = &statement, definitions.push_back({&statement, false});
      if (statement.sort != Syntax::kClass) continue;
      Class& made = classes[prefix + statement.text];
      made.constants = py::dict(py::pack({})).get();
      for (Syntax& member : statement.parts[0].parts) {
        if (member.sort == Syntax::kDefinition)
          made.methods[member.text] = &member, definitions.push_back({&member, true});
        if (member.sort == Syntax::kAssign && member.parts[0].sort == Syntax::kName)
          settings.push_back({&made, &member});
      }
    }
  }
  Linker::Missing missing;
  for (const auto& [definition, is_method] : definitions) Linker(*this, missing, *definition, is_method);
  for (const auto& [owner, member] : settings) {
    // A constant of a class may be any expression, so it is run as a function's result.
    Syntax getter{Syntax::kDefinition, "", {{Syntax::kBlock, "", {{Syntax::kReturn, "", {member->parts[1]}}}}}};
    Linker(*this, missing, getter, true);
    py::put(owner->constants.get(), py::text(member->parts[0].text), run(getter, {}));
  }
  std::string names[2];
  for (const auto& [name, is_sure] : missing) names[is_sure] += (names[is_sure].empty() ? "" : ", ") + name;
  if (!names[true].empty())
    fail("it needs ops that the C++ API lacks: ", names[true], ". docs/cpp.md lists those that it has");
  if (!names[false].empty())
    std::cerr << "Warning: the model will fail if it reaches these ops, which the C++ API lacks: " << names[false]
              << ".\n";
}

const Program::Class& Program::class_of(Value object) const {
  const auto found = object.sort() == kInstance ? classes.find(as<Instance>(object).class_name) : classes.end();
  if (found == classes.end()) fail("Expected a module of the model, but got a ", api::class_of(object.get()).name, ".");
  return found->second;
}

const Syntax* Program::method_of(Value object, std::string_view name) const {
  const auto& methods = class_of(object).methods;
  const auto found = methods.find(name);
  return found == methods.end() ? nullptr : found->second;
}

Value Program::attribute_of(Value owner, Value name) const {
  if (owner.sort() != kInstance)
    fail("The model reads '", name.text(), "' of a ", api::class_of(owner.get()).name, ", which the C++ API cannot.");
  if (Object* const found = as<Instance>(owner).find(name)) return Ref(found);
  if (Object* const found = as<Dict>(class_of(owner).constants.get()).find(name)) return found;
  fail(as<Instance>(owner).class_name, " has no attribute '", name.text(), "'.");
}

Value Program::run(const Syntax& definition, Given given) const {
  static thread_local int depth = 0;
  if (depth == 100) fail("The model's calls are nested more than 100 deep.");
  const Switched deeper(depth, depth + 1);
  return Frame(*this, definition, given).result;
}

}  // namespace rushlight::api
