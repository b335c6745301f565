#include "dialect/expression/Tree.h"

#include "support/Error.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

#include <mutex>

using namespace mlir;

namespace tac::tfl {

namespace {

using Operators = std::initializer_list<std::pair<StringRef, Term::Kind>>;

bool isWordCharacter(char c) { return llvm::isAlnum(c) || c == '_'; }

/// A recursive-descent parser. After the first error, every step returns a placeholder at once.
class Parser {
public:
  explicit Parser(Expression::Tree &tree) : tree(tree), rest(StringRef(tree.text).ltrim()) {}

  llvm::Error run() {
    tree.root = expression();
    if (!rest.empty())
      fail("expected an operator or the end");
    if (problem.empty())
      bind(*tree.root);
    return problem.empty() ? llvm::Error::success() : llvm::createStringError(problem);
  }

private:
  void failAt(const char *position, const Twine &message) {
    if (problem.empty())
      problem = ("at character " + Twine(position - tree.text.data() + 1) + ": " + message).str();
    rest = rest.drop_front(rest.size());
  }
  void fail(const Twine &message) { failAt(rest.begin(), message); }

  StringRef take(size_t length) {
    StringRef token = rest.take_front(length);
    end = token.end();
    rest = rest.drop_front(length).ltrim();
    return token;
  }
  StringRef nextWord() const { return rest.take_while(isWordCharacter); }

  bool accept(StringRef token) {
    if (isWordCharacter(token.front()) ? nextWord() != token : !rest.starts_with(token))
      return false;
    take(token.size());
    return true;
  }

  void expect(StringRef token) {
    if (!accept(token))
      fail("expected " + quote(token));
  }

  Term *make(Term::Kind kind, const char *start, ArrayRef<const Term *> children = {}) {
    // Limit the number of terms, which bounds the recursion depth of evaluation.
    constexpr size_t kMaxTerms = 2000;
    if (tree.terms.size() == kMaxTerms)
      fail("the expression is too long; split it");
    StringRef source(start, std::max(end, start) - start);
    return tree.terms
        .emplace_back(std::make_unique<Term>(Term{kind, source, llvm::to_vector<3>(children)}))
        .get();
  }

  Term *literal(const char *start, Datum value) {
    Term *term = make(Term::Literal, start);
    term->literal = std::move(value);
    return term;
  }

  template <typename Parse>
  const Term *nested(Parse parse) {
    constexpr int kMaxDepth = 100;
    llvm::SaveAndRestore deeper(depth, depth + 1);
    if (depth <= kMaxDepth)
      return parse();
    fail("the expression is nested too deeply");
    return literal(rest.begin(), {});
  }

  const Term *expression() {
    return nested([&]() -> const Term * {
      const char *start = rest.data();
      const Term *value = disjunction();
      if (!accept("if"))
        return value;
      const Term *condition = disjunction();
      expect("else");
      return make(Term::Conditional, start, {condition, value, expression()});
    });
  }

  std::optional<Term::Kind> acceptAny(Operators operators) {
    for (auto [token, kind] : operators)
      if (accept(token))
        return kind;
    return std::nullopt;
  }

  const Term *chain(Operators operators, const Term *(Parser::*operand)()) {
    const char *start = rest.data();
    const Term *left = (this->*operand)();
    while (std::optional<Term::Kind> kind = acceptAny(operators))
      left = make(*kind, start, {left, (this->*operand)()});
    return left;
  }

  const Term *disjunction() { return chain({{"or", Term::Or}}, &Parser::conjunction); }
  const Term *conjunction() { return chain({{"and", Term::And}}, &Parser::negation); }

  const Term *negation() {
    const char *start = rest.data();
    if (!accept("not"))
      return comparison();
    return make(Term::Not, start, nested([&] { return negation(); }));
  }

  /// `a < b < c` is `a < b and b < c`.
  const Term *comparison() {
    const char *start = rest.data();
    const Term *left = sum();
    const Term *all = nullptr;
    while (std::optional<Term::Kind> kind = acceptAny({{"==", Term::Equal},
                                                       {"!=", Term::NotEqual},
                                                       {"<=", Term::LessOrEqual},
                                                       {">=", Term::GreaterOrEqual},
                                                       {"<", Term::Less},
                                                       {">", Term::Greater},
                                                       {"in", Term::In},
                                                       {"not", Term::NotIn}})) {
      if (*kind == Term::NotIn)
        expect("in");
      const Term *right = sum();
      const Term *one = make(*kind, start, {std::exchange(left, right), right});
      all = all ? make(Term::And, start, {all, one}) : one;
    }
    return all ? all : left;
  }

  const Term *sum() { return chain({{"+", Term::Add}, {"-", Term::Subtract}}, &Parser::product); }

  const Term *product() {
    return chain({{"*", Term::Multiply},
                  {"//", Term::FloorDivide},
                  {"/", Term::Divide},
                  {"%", Term::Remainder}},
                 &Parser::signedPower);
  }

  const Term *signedPower() {
    const char *start = rest.data();
    auto operand = [&] { return nested([&] { return signedPower(); }); };
    if (accept("-"))
      return make(Term::Subtract, start, {literal(start, 0.0), operand()});
    const Term *base = selection();
    return accept("**") ? make(Term::Power, start, {base, operand()}) : base;
  }

  const Term *apply(Term::Kind kind, const char *start, StringRef name, const Term *argument) {
    ArrayRef<Builtin> words = kind == Term::Field ? fields() : functions();
    Term *term = make(kind, start, argument);
    term->word = llvm::find_if(words, [&](const Builtin &word) { return word.name == name; });
    if (term->word == words.end())
      failAt(name.begin(), Twine("unknown ") + (kind == Term::Field ? "field " : "function ") +
                               quote(name) + "; " +
                               suggest(name, llvm::map_to_vector(words, [](const Builtin &word) {
                                         return StringRef(word.name);
                                       })));
    return term;
  }

  const Term *selection() {
    const char *start = rest.data();
    const Term *owner = atom();
    while (true) {
      if (accept(".")) {
        owner = apply(Term::Field, start, take(nextWord().size()), owner);
      } else if (accept("[")) {
        auto unless = [&](StringRef stop) {
          return rest.starts_with(stop) ? literal(start, {}) : expression();
        };
        SmallVector<const Term *, 3> parts = {owner, unless(":")};
        if (accept(":"))
          parts.push_back(unless("]"));
        expect("]");
        owner = make(parts.size() == 3 ? Term::Slice : Term::Index, start, parts);
      } else {
        return owner;
      }
    }
  }

  /// Parses what follows an opening bracket. A single value in parentheses is that value, not a
  /// list.
  const Term *bracketed(const char *start, StringRef closer) {
    SmallVector<const Term *, 3> items;
    while (!rest.empty() && !rest.starts_with(closer)) {
      items.push_back(expression());
      if (items.size() == 1 && accept("for"))
        return comprehension(start, items.front(), closer);
      if (!accept(","))
        break;
    }
    expect(closer);
    return closer == ")" && items.size() == 1 ? items.front() : make(Term::List, start, items);
  }

  const Term *comprehension(const char *start, const Term *element, StringRef closer) {
    StringRef variable = take(nextWord().size());
    if (variable.empty())
      fail("expected a variable");
    expect("in");
    auto part = [&] { return nested([&] { return disjunction(); }); };
    SmallVector<const Term *, 3> parts = {part(), element};
    if (accept("if"))
      parts.push_back(part());
    expect(closer);
    const Term *term = make(Term::Comprehension, start, parts);
    variableOf[term] = variable;
    return term;
  }

  const Term *number() {
    const char *start = rest.data();
    char *stop = nullptr;
    double value = std::strtod(start, &stop);
    take(stop - start);
    return literal(start, value);
  }

  const Term *atom() {
    const char *start = rest.data();
    if (accept("("))
      return bracketed(start, ")");
    if (accept("["))
      return bracketed(start, "]");
    if (rest.starts_with("'") || rest.starts_with("\"")) {
      size_t closer = rest.find(rest.front(), 1);
      if (closer != StringRef::npos)
        return literal(start, take(closer + 1).drop_front().drop_back());
      fail("the text has no closing quote");
    }
    if (nextWord().empty()) {
      fail("expected a value");
      return literal(start, {});
    }
    if (llvm::isDigit(rest.front()))
      return number();
    StringRef name = take(nextWord().size());
    if (name.equals_insensitive("true") || name.equals_insensitive("false"))
      return literal(start, name.equals_insensitive("true"));
    if (name == "null" || name == "None")
      return literal(start, {});
    if (accept("("))
      return apply(Term::Call, start, name, bracketed(end - 1, ")"));
    return make(Term::OwnName, start);
  }

  /// Resolves names. This runs after parsing, because a comprehension's variable is used before it
  /// is declared.
  void bind(const Term &parsed) {
    auto &term = const_cast<Term &>(parsed);
    if (!isBound.insert(&term).second)
      return;
    if (term.kind == Term::OwnName)
      return bindName(term);
    bool declares = term.kind == Term::Comprehension;
    for (auto [position, child] : llvm::enumerate(term.children)) {
      bind(*child);
      if (declares && position == 0)
        variables.push_back(variableOf.lookup(&term));
    }
    if (declares)
      variables.pop_back();
    auto isLiteral = [](const Term *child) { return child->kind == Term::Literal; };
    if (term.kind == Term::List && llvm::all_of(term.children, isLiteral)) {
      term.kind = Term::Literal;
      term.literal = Datum::listOf(
          llvm::map_range(term.children, [](const Term *child) { return child->literal; }));
    }
  }

  void bindName(Term &term) {
    auto variable = llvm::find(llvm::reverse(variables), term.source);
    const Builtin *word =
        llvm::find_if(commonNames(), [&](const Builtin &w) { return w.name == term.source; });
    if (variable != variables.rend()) {
      term.kind = Term::Variable;
      term.slot = variables.rend() - variable - 1;
    } else if (word != commonNames().end()) {
      term.kind = Term::Name;
      term.word = word;
    } else {
      tree.operandAndOptionNames.push_back(term.source);
    }
  }

  Expression::Tree &tree;
  StringRef rest;
  /// The end of the last token.
  const char *end = tree.text.data();
  int depth = 0;
  std::string problem;
  llvm::SmallDenseMap<const Term *, StringRef> variableOf;
  llvm::SmallPtrSet<const Term *, 32> isBound;
  SmallVector<StringRef> variables;
};

} // namespace

llvm::Expected<Expression> Expression::parse(StringRef text) {
  auto tree = std::make_shared<Tree>();
  tree->text = text.str();
  TAC_TRY(Parser(*tree).run());
  Expression expression;
  expression.tree = std::move(tree);
  return expression;
}

const Expression &Expression::ofOds(StringRef condition) {
  static std::mutex mutex;
  static llvm::StringMap<Expression> parsed;
  std::scoped_lock lock(mutex);
  auto [entry, isNew] = parsed.try_emplace(condition);
  if (isNew)
    entry->second = llvm::cantFail(Expression::parse(condition));
  return entry->second;
}

ArrayRef<StringRef> Expression::operandAndOptionNames() const {
  return tree->operandAndOptionNames;
}

bool Expression::looksAtNeighbours() const {
  return llvm::any_of(tree->terms,
                      [](const auto &term) { return term->word && term->word->looksAtNeighbours; });
}

} // namespace tac::tfl
