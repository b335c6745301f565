#include "support/JsonDocument.h"

#include "support/Error.h"
#include "support/Limits.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using llvm::StringRef;

namespace tac {

namespace {

/// Builds the tree, and finds what the library's builder would hide: repeated keys, excess, and
/// where a syntax error is.
class TreeBuilder final : public nlohmann::json_sax<JsonTree> {
public:
  explicit TreeBuilder(JsonTree &root) : root(root) {}

  std::string problem;

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t &) override { return add(value); }
  bool string(string_t &value) override { return add(value); }
  bool binary(binary_t &) override { return false; }
  bool start_object(size_t) override { return enter(JsonTree::object()); }
  bool start_array(size_t) override { return enter(JsonTree::array()); }
  bool end_array() override { return leave(); }

  /// The keys of a tree are constant, so a growing object would copy all its values.
  bool end_object() override {
    Level &level = open.back();
    auto &members = level.tree.get_ref<JsonTree::object_t &>();
    members.reserve(level.members.size());
    for (auto &[name, value] : level.members)
      members.emplace_back(std::move(name), std::move(value));
    return leave();
  }

  bool key(string_t &name) override {
    if (isRepeated(name))
      problem = "the key " + quote(name) + " appears twice in one object; remove one";
    else if (open.back().members.size() == limits::kJsonKeys)
      problem = llvm::formatv("an object has more than {0} keys", limits::kJsonKeys);
    open.back().members.emplace_back(name, nullptr);
    return problem.empty();
  }

  bool parse_error(size_t, const std::string &, const JsonTree::exception &error) override {
    StringRef message = StringRef(error.what()).split("] ").second;
    message.consume_front("parse error at ");
    problem = "not valid JSON: " + printable(message.take_front(300));
    return false;
  }

private:
  struct Level {
    JsonTree tree;
    llvm::SmallVector<std::pair<std::string, JsonTree>, 4> members;
    /// Filled only once there are too many members to search.
    llvm::StringSet<> keys;
  };

  bool isRepeated(StringRef name) {
    constexpr size_t kMaxSearched = 16;
    Level &level = open.back();
    auto names = llvm::make_first_range(level.members);
    if (level.members.size() < kMaxSearched)
      return llvm::is_contained(names, name);
    if (level.keys.empty())
      level.keys.insert_range(names);
    return !level.keys.insert(name).second;
  }

  bool add(JsonTree value) {
    if (open.empty())
      root = std::move(value);
    else if (open.back().tree.is_array())
      open.back().tree.push_back(std::move(value));
    else
      open.back().members.back().second = std::move(value);
    return true;
  }

  bool enter(JsonTree empty) {
    open.emplace_back().tree = std::move(empty);
    if (open.size() > limits::kJsonDepth)
      problem = llvm::formatv("values are nested more than {0} deep", limits::kJsonDepth);
    return problem.empty();
  }

  bool leave() {
    JsonTree whole = std::move(open.back().tree);
    open.pop_back();
    return add(std::move(whole));
  }

  JsonTree &root;
  llvm::SmallVector<Level, 0> open;
};

using Lexer = nlohmann::detail::lexer<JsonTree, nlohmann::detail::contiguous_bytes_input_adapter>;
using Token = Lexer::token_type;

/// Runs the library's lexer, for the two things that its parser cannot do: allow trailing commas,
/// and say where a key is. `visit` gets each token with the offset of its last character.
void forEachToken(StringRef text, llvm::function_ref<void(Token, size_t, Lexer &)> visit) {
  Lexer lexer(nlohmann::detail::input_adapter(text.begin(), text.end()), /*ignore_comments_=*/true);
  for (Token token = lexer.scan(); token != Token::end_of_input && token != Token::parse_error;
       token = lexer.scan())
    visit(token, lexer.get_position().chars_read_total - 1, lexer);
}

bool opens(Token token) { return token == Token::begin_array || token == Token::begin_object; }
bool closes(Token token) { return token == Token::end_array || token == Token::end_object; }

/// Replaces trailing commas by spaces, so that positions stay valid. True if there were any.
bool blankTrailingCommas(std::string &text) {
  bool hasAny = false;
  bool isAfterValue = false;
  std::optional<size_t> comma;
  forEachToken(text, [&](Token token, size_t offset, Lexer &) {
    if (comma && closes(token)) {
      text[*comma] = ' ';
      hasAny = true;
    }
    comma = token == Token::value_separator && isAfterValue ? std::optional(offset) : std::nullopt;
    isAfterValue = !opens(token) && token != Token::value_separator;
  });
  return hasAny;
}

/// Returns the problem, if there is one.
std::string build(const std::string &text, JsonTree &tree) {
  TreeBuilder builder(tree);
  JsonTree::sax_parse(text.data(), text.data() + text.size(), &builder,
                      JsonTree::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return builder.problem;
}

/// A value takes up to about 80 bytes in the tree, however short its text is. So their number is
/// checked before any is built, by the commas and opening brackets that go before them.
llvm::Error checkValueCount(StringRef text, StringRef origin) {
  constexpr size_t kMostValues = 32'000'000;
  auto startsValue = [](char c) { return c == ',' || c == '[' || c == '{'; };
  if (text.size() > kMostValues && text.size() <= limits::kTextBytes &&
      std::cmp_greater(llvm::count_if(text, startsValue), kMostValues))
    return makeError("{0}: it is over the limit of {1} values for JSON; check the path",
                     printable(origin), kMostValues);
  return llvm::Error::success();
}

} // namespace

llvm::Expected<Json> Json::parse(StringRef text, StringRef origin) {
  TAC_TRY(checkValueCount(text, origin));
  auto document = std::make_shared<Document>();
  document->origin = origin.str();
  TAC_ASSIGN(document->text, decodeText(text, origin));
  std::string problem = build(document->text, document->tree);
  if (!problem.empty() && blankTrailingCommas(document->text))
    problem = build(document->text, document->tree);
  if (!problem.empty())
    return makeError("{0}: {1}", printable(origin), problem);
  return Json(document, &document->tree, "");
}

std::string Json::positionOf(StringRef key) const {
  struct Level {
    std::string path;
    /// Of the next element, in a list.
    std::optional<size_t> index;
  };
  std::vector<Level> open;
  StringRef text = document->text;
  std::string name;
  size_t nameStart = 0;
  std::string member;
  std::string position;
  auto isKey = [&](StringRef part) {
    part = part.trim();
    return part.consume_back_insensitive(key) && (part.empty() || part.ends_with("."));
  };
  forEachToken(text, [&](Token token, size_t offset, Lexer &lexer) {
    if (opens(token)) {
      bool isElement = !open.empty() && open.back().index;
      // A longer path cannot match, and would be copied for each key under it.
      open.push_back({isElement ? llvm::formatv("{0}[{1}]", open.back().path, *open.back().index)
                                : member.substr(0, path.size() + 1),
                      token == Token::begin_array ? std::optional<size_t>(0) : std::nullopt});
    } else if (open.empty()) {
      return;
    } else if (closes(token)) {
      open.pop_back();
    } else if (token == Token::value_separator && open.back().index) {
      ++*open.back().index;
    } else if (token == Token::value_string) {
      name = lexer.get_string();
      nameStart = text.rfind('"', offset);
    } else if (token == Token::name_separator) {
      member = (open.back().path.empty() ? "" : open.back().path + ".") + name;
      // One key may list several ops, in other spellings.
      if (position.empty() && open.back().path == path &&
          llvm::any_of(llvm::split(name, ','), isKey))
        position = positionIn(text, nameStart);
    }
  });
  return position;
}

} // namespace tac
