#include "api/jit/syntax.h"

#include <cmath>
#include <sstream>

namespace rushlight::api {
namespace {

// Each level binds more tightly than the one before. ATen's name follows each sign.
// clang-format off
const std::vector<std::vector<std::pair<std::string_view, const char*>>> kLevels = {
    {{"==", "eq"}, {"!=", "ne"}, {"<=", "le"}, {">=", "ge"}, {"<", "lt"}, {">", "gt"}, {"is", "__is__"}, {"in", "in"}},
    {{"|", "__or__"}}, {{"^", "bitwise_xor"}}, {{"&", "__and__"}}, {{"+", "add"}, {"-", "sub"}},
    {{"*", "mul"}, {"/", "div"}, {"//", "floordiv"}, {"%", "remainder"}, {"@", "matmul"}},
};
// clang-format on

template <class... Parts>
Syntax node(Syntax::Sort sort, std::string text, Parts... parts) {
  Syntax made{sort, std::move(text)};
  (made.parts.push_back(std::move(parts)), ...);
  return made;
}

Syntax constant(Value value) { return {Syntax::kConstant, "", {}, value.get()}; }
bool is_in_word(char letter) { return std::isalnum(uint8_t(letter)) || letter == '_' || letter < 0; }

class Parser {
 public:
  // Lines end statements only outside brackets.
  Parser(std::string_view source, int brackets) : rest_(source), brackets_(brackets) { advance(); }

  Syntax block(int outer) {
    const Deeper deeper(depth_);
    Syntax made{Syntax::kBlock};
    accept("\n");
    for (const int own = indent_; !token_.empty() && indent_ > outer;) {
      if (indent_ != own) refuse("the same indentation as before");
      made.parts.push_back(statement(own));
      accept("\n");
    }
    return made;
  }

  Syntax expression() {
    const Deeper deeper(depth_);
    Syntax yes = either();
    if (!accept("if")) return yes;
    Syntax test = either();
    return expect("else"), node(Syntax::kChoice, "", std::move(test), std::move(yes), expression());
  }

 private:
  struct Deeper : Switched<int> {
    explicit Deeper(int& depth) : Switched(depth, depth + 1) {
      if (depth > 200) fail("its code is nested more than 200 deep");
    }
  };

  [[noreturn]] void refuse(const std::string& wanted) const {
    fail("its code has `", std::string(token_), std::string(rest_.substr(0, std::min<size_t>(rest_.find('\n'), 60))),
         "` where the C++ API expects ", wanted);
  }

  size_t token_length() const {
    size_t length = 1;
    const char first = rest_[0];
    const auto at = [&](size_t place) { return place < rest_.size() ? rest_[place] : '\0'; };
    if (first == '"' || first == '\'') {
      for (; at(length) != first; length += 1 + (at(length) == '\\')) {
        if (length >= rest_.size()) fail("a string in its code does not end");
      }
      return length + 1;
    }
    const bool is_number = std::isdigit(uint8_t(first));
    const auto continues_number = [&] {
      return at(length) == '.' || ((at(length) == '-' || at(length) == '+') && std::tolower(at(length - 1)) == 'e');
    };
    while (is_in_word(first) && (is_in_word(at(length)) || (is_number && continues_number()))) ++length;
    for (std::string_view sign : {"...", "->", "**", "//", "==", "!=", "<=", ">=", "+=", "-=", "*=", "/="}) {
      if (rest_.starts_with(sign)) return sign.size();
    }
    return length;
  }

  // Blank lines and comments are skipped. The token "\n" stands before each new line, whose indentation is known then.
  void advance() {
    bool ends_line = false;
    int column = 0;
    for (; !rest_.empty() && (std::isspace(uint8_t(rest_[0])) || rest_[0] == '#'); ++column) {
      if (rest_[0] == '\n') ends_line = !brackets_, column = -1;
      rest_.remove_prefix(rest_[0] == '#' ? std::min(rest_.find('\n'), rest_.size()) : 1);
    }
    if (ends_line) return void((token_ = "\n", indent_ = column));
    token_ = rest_.substr(0, rest_.empty() ? 0 : token_length());
    rest_.remove_prefix(token_.size());
    brackets_ += (token_ == "(" || token_ == "[" || token_ == "{") - (token_ == ")" || token_ == "]" || token_ == "}");
  }

  bool accept(std::string_view wanted) { return token_ == wanted && (advance(), true); }
  void expect(const char* wanted) { accept(wanted) ? void() : refuse(std::string("`") + wanted + "`"); }

  std::string name() {
    if (token_.empty() || !is_in_word(token_[0])) refuse("a name");
    const std::string found(token_);
    return advance(), found;
  }

  // Calls `read` for each item up to `closing`.
  template <class Read>
  void listed(const char* closing, const Read& read) {
    while (!accept(closing)) {
      read();
      if (token_ != closing) expect(",");
    }
  }

  std::string unquoted() const {
    std::string made;
    const std::string text(token_.substr(1, token_.size() - 2));
    for (size_t k = 0; k < text.size(); ++k) {
      const char letter = text[k] == '\\' ? text[++k] : 0;
      const int digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter >= '0' && letter <= '7' ? 3 : 0;
      if (!digits) {
        made += letter == 'n' ? '\n' : letter == 't' ? '\t' : letter == 'r' ? '\r' : text[k];
        continue;
      }
      const long code = std::strtol(text.substr(k + (digits != 3), digits).c_str(), nullptr, digits == 3 ? 8 : 16);
      // In UTF-8.
      const int more = letter != 'u' || code < 0x80 ? 0 : code < 0x800 ? 1 : 2;
      for (int part = more; part >= 0; --part)
        made += char(!more          ? code
                     : part == more ? (more == 1 ? 0xc0 : 0xe0) | code >> 6 * part
                                    : 0x80 | (code >> 6 * part & 63));
      k += digits - (digits == 3);
    }
    return made;
  }

  Syntax number() const {
    std::istringstream text{std::string(token_)};
    text.imbue(std::locale::classic());
    int64_t whole;
    double real;
    // What is too large becomes the highest int.
    if (token_.find_first_of(".eE") == token_.npos) return text >> whole, constant(whole);
    return text >> real ? constant(real) : (refuse("a number"), Syntax());
  }

  Syntax atom() {
    if (accept("(")) {
      Syntax made = token_ == ")" ? Syntax{Syntax::kTupleOf} : expressions();
      return expect(")"), made;
    }
    if (accept("[")) {
      Syntax made{Syntax::kListOf};
      listed("]", [&] {
        made.parts.push_back(expression());
        if (made.parts.size() > 1 || !accept("for")) return;
        made.sort = Syntax::kComprehension, made.parts.push_back(targets());
        expect("in"), made.parts.push_back(either());
      });
      return made;
    }
    if (accept("{")) {
      Syntax made{Syntax::kDictOf};
      listed("}", [&] { made.parts.push_back(expression()), expect(":"), made.parts.push_back(expression()); });
      return made;
    }
    if (accept("...")) return constant(py::Ellipsis);
    const char first = token_.empty() ? 0 : token_[0];
    if (first == '"' || first == '\'' || std::isdigit(uint8_t(first))) {
      Syntax made = std::isdigit(uint8_t(first)) ? number() : constant(py::text(unquoted()));
      return advance(), made;
    }
    const std::string word = name();
    return word == "None"                      ? constant(py::None)
           : word == "True" || word == "False" ? constant(word == "True")
                                               : node(Syntax::kName, word);
  }

  Syntax subscript() {
    const auto bound = [&] {
      return token_ == ":" || token_ == "," || token_ == "]" ? constant(py::None) : expression();
    };
    Syntax start = bound();
    if (!accept(":")) return start;
    Syntax stop = bound();
    return node(Syntax::kBounds, "", std::move(start), std::move(stop), accept(":") ? bound() : constant(py::None));
  }

  Syntax primary() {
    Syntax made = atom();
    for (int length = 0; length < 200; ++length) {
      if (accept(".")) {
        made = node(Syntax::kAttribute, name(), std::move(made));
      } else if (accept("(")) {
        made = node(Syntax::kCall, "", std::move(made));
        listed(")", [&] {
          Syntax next = expression();
          made.parts.push_back(next.sort == Syntax::kName && accept("=")
                                   ? node(Syntax::kKeyword, next.text, expression())
                                   : std::move(next));
        });
      } else if (accept("[")) {
        Syntax key{Syntax::kTupleOf};
        listed("]", [&] { key.parts.push_back(subscript()); });
        made = node(Syntax::kSubscript, "", std::move(made), std::move(key.parts.size() == 1 ? key.parts[0] : key));
      } else {
        break;
      }
    }
    return made;
  }

  Syntax unary() {
    const Deeper deeper(depth_);
    if (accept("~")) return node(Syntax::kOperator, "bitwise_not", unary());
    if (accept("-")) {
      Syntax operand = unary();
      return operand.sort == Syntax::kConstant ? constant(-Value(operand.constant.get()))
                                               : node(Syntax::kOperator, "neg", std::move(operand));
    }
    Syntax base = primary();
    return accept("**") ? node(Syntax::kOperator, "pow", std::move(base), unary()) : std::move(base);
  }

  Syntax binary(size_t level) {
    if (level == kLevels.size()) return unary();
    Syntax left = binary(level + 1);
    for (int length = 0; length < 200; ++length) {
      bool negates = level == 0 && accept("not");
      const auto found = std::ranges::find(kLevels[level], token_, &std::pair<std::string_view, const char*>::first);
      if (found == kLevels[level].end()) break;
      advance(), negates |= found->first == "is" && accept("not");
      left = node(Syntax::kOperator, found->second, std::move(left), binary(level + 1));
      if (negates) left = node(Syntax::kOperator, "__not__", std::move(left));
      // A chain of comparisons is not read as one, and so is refused by what follows.
      if (level == 0) break;
    }
    return left;
  }

  Syntax both() {
    const Deeper deeper(depth_);
    Syntax left = negated();
    return accept("and") ? node(Syntax::kAnd, "", std::move(left), both()) : std::move(left);
  }

  Syntax negated() {
    const Deeper deeper(depth_);
    return accept("not") ? node(Syntax::kOperator, "__not__", negated()) : binary(0);
  }

  Syntax either() {
    const Deeper deeper(depth_);
    Syntax left = both();
    return accept("or") ? node(Syntax::kOr, "", std::move(left), either()) : std::move(left);
  }

  // One, or a tuple without its brackets.
  template <class Read>
  Syntax several(const Read& read) {
    Syntax made = node(Syntax::kTupleOf, "", read());
    if (token_ != ",") return std::move(made.parts[0]);
    while (accept(",") && token_ != ")" && token_ != "=" && token_ != "\n" && token_ != "in")
      made.parts.push_back(read());
    return made;
  }

  Syntax expressions() {
    return several([&] { return expression(); });
  }
  Syntax targets() {
    return several([&] { return primary(); });
  }
  Syntax body(int indent) { return expect(":"), block(indent); }

  Syntax branches(int indent) {
    const Deeper deeper(depth_);
    Syntax made = node(Syntax::kChoice, "", expression());
    made.parts.push_back(body(indent));
    const bool goes_on = indent_ == indent;
    made.parts.push_back(goes_on && accept("elif")   ? branches(indent)
                         : goes_on && accept("else") ? body(indent)
                                                     : Syntax{Syntax::kBlock});
    return made;
  }

  Syntax definition(int indent) {
    Syntax made = node(Syntax::kDefinition, name());
    expect("(");
    listed(")", [&] {
      if (accept("*")) return;
      made.parts.push_back(node(Syntax::kKeyword, name()));
      if (accept(":")) expression();
      if (accept("=")) made.parts.back().parts.push_back(expression());
    });
    if (accept("->")) expression();
    return made.parts.push_back(body(indent)), made;
  }

  Syntax raised(Syntax message) { return node(Syntax::kOperator, "RaiseException", std::move(message)); }

  Syntax statement(int indent) {
    if (accept("def")) return definition(indent);
    if (accept("if")) return branches(indent);
    if (accept("pass")) return {Syntax::kBlock};
    if (accept("break")) return {Syntax::kBreak};
    if (accept("continue")) return {Syntax::kContinue};
    if (accept("return")) return node(Syntax::kReturn, "", token_ == "\n" ? constant(py::None) : expressions());
    if (accept("raise")) {
      Syntax error = expression();
      return raised(error.sort == Syntax::kCall && error.parts.size() > 1 ? std::move(error.parts[1])
                                                                          : constant("The model raised an error."));
    }
    if (accept("assert")) {
      Syntax test = expression();
      return node(Syntax::kChoice, "", std::move(test), Syntax{Syntax::kBlock},
                  raised(accept(",") ? expression() : constant("An assertion failed.")));
    }
    if (accept("class")) {
      Syntax made = node(Syntax::kClass, name());
      if (accept("(")) listed(")", [&] { expression(); });
      return made.parts.push_back(body(indent)), made;
    }
    if (accept("for")) {
      Syntax made = node(Syntax::kFor, "", targets());
      return expect("in"), made.parts.push_back(expressions()), made.parts.push_back(body(indent)), made;
    }
    if (const bool is_loop = accept("while"); is_loop || accept("with")) {
      Syntax made = node(is_loop ? Syntax::kWhile : Syntax::kWith, "", expression());
      return made.parts.push_back(body(indent)), made;
    }
    Syntax left = expressions();
    const bool is_declared = accept(":") && (expression(), true);
    for (const auto& [sign, operation] : {std::pair("+=", "iadd"), {"-=", "isub"}, {"*=", "imul"}, {"/=", "idiv"}}) {
      if (accept(sign)) return node(Syntax::kAssign, "", left, node(Syntax::kOperator, operation, left, expression()));
    }
    Syntax made = accept("=")   ? node(Syntax::kAssign, "", std::move(left), expressions())
                  : is_declared ? Syntax{Syntax::kBlock}
                                : std::move(left);
    return token_.empty() || token_ == "\n" ? std::move(made) : (refuse("the end of the line"), Syntax());
  }

  std::string_view rest_, token_;
  int brackets_, indent_ = 0, depth_ = 0;
};

}  // namespace

Syntax parse_file(std::string_view source) { return Parser(source, 0).block(-1); }
Syntax parse_expression(std::string_view source) { return Parser(source, 1).expression(); }

Value literal_of(const Syntax& expression) {
  const std::string& word = expression.text;
  if (expression.sort == Syntax::kConstant) return expression.constant;
  if (expression.sort == Syntax::kName && (word == "true" || word == "false")) return word == "true";
  if (expression.sort == Syntax::kName && (word == "inf" || word == "Infinity")) return kInf;
  if (expression.sort == Syntax::kName && (word == "nan" || word == "NaN")) return kNan;
  if (expression.sort == Syntax::kName && word == "null") return py::None;
  if (expression.sort == Syntax::kOperator && word == "neg") return -literal_of(expression.parts[0]);
  const bool is_dict = expression.sort == Syntax::kDictOf;
  if (!is_dict && expression.sort != Syntax::kListOf && expression.sort != Syntax::kTupleOf)
    fail("it has `", word, "` in place of a constant");
  const Value made = is_dict ? py::dict(py::pack({})) : py::pack({});
  as<Tuple>(made).is_list = expression.sort == Syntax::kListOf;
  for (size_t k = 0; k < expression.parts.size(); ++k) {
    const Value item = literal_of(expression.parts[k]);
    is_dict&& k % 2 ? as<Dict>(made).values.push_back(item.get()) : as<Tuple>(made).items.push_back(item.get());
  }
  return made;
}

}  // namespace rushlight::api
