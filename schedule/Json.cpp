#include "schedule/Json.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <rapidjson/encodedstream.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

namespace tac::schedule {

namespace {

constexpr size_t kMaxDepth = 64;
/// It bounds the memory of a tree, to about 300 MB beside its text.
constexpr size_t kMaxValues = 2'000'000;

// NOLINTBEGIN(readability-identifier-naming): RapidJSON names these methods.
class TreeBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TreeBuilder> {
public:
  JsonValue root;

  bool Null() { return add({nullptr}); }
  bool Bool(bool value) { return add({value}); }
  bool RawNumber(const char *text, size_t size, bool /*copy*/) {
    // A number that is out of range stays NaN, which no field accepts.
    double value = NAN;
    std::from_chars(text, text + size, value);
    return add({value});
  }
  bool String(const char *text, size_t size, bool /*copy*/) {
    return add({std::string(text, size)});
  }
  bool Key(const char *text, size_t size, bool /*copy*/) {
    std::get<JsonValue::Object>(open.back().content)
        .emplace_back(std::string(text, size), JsonValue());
    return true;
  }
  bool StartArray() { return enter({JsonValue::List()}); }
  bool StartObject() { return enter({JsonValue::Object()}); }
  bool EndArray(size_t /*count*/) { return leave(); }
  bool EndObject(size_t /*count*/) {
    std::vector<std::string_view> keys;
    for (const auto &member : std::get<JsonValue::Object>(open.back().content))
      keys.emplace_back(member.first);
    std::ranges::sort(keys);
    if (auto repeated = std::ranges::adjacent_find(keys); repeated != keys.end())
      throw Error("an object has the key " + quote(*repeated) + " twice");
    return leave();
  }

private:
  bool add(JsonValue value) {
    if (++values > kMaxValues)
      throw Error("it is over the limit of " + std::to_string(kMaxValues) + " values");
    if (open.empty())
      root = std::move(value);
    else if (auto *list = std::get_if<JsonValue::List>(&open.back().content))
      list->push_back(std::move(value));
    else
      std::get<JsonValue::Object>(open.back().content).back().second = std::move(value);
    return true;
  }

  bool enter(JsonValue empty) {
    if (open.size() == kMaxDepth)
      throw Error("its values are nested more than " + std::to_string(kMaxDepth) + " deep");
    open.push_back(std::move(empty));
    return true;
  }

  bool leave() {
    JsonValue whole = std::move(open.back());
    open.pop_back();
    return add(std::move(whole));
  }

  std::vector<JsonValue> open;
  size_t values = 0;
};
// NOLINTEND(readability-identifier-naming)

/// Returns the text as UTF-8, with a newline for each carriage return that is not before one.
std::string decode(std::string_view bytes) {
  rapidjson::MemoryStream source(bytes.data(), bytes.size());
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> stream(source);
  std::string text;
  if (stream.GetType() == rapidjson::kUTF8) {
    text = bytes.substr(stream.HasBOM() ? 3 : 0);
  } else {
    rapidjson::StringBuffer buffer;
    using Transcoder = rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>;
    while (stream.Peek() != 0)
      if (!Transcoder::Transcode(stream, buffer))
        throw Error("it is not valid Unicode");
    text.assign(buffer.GetString(), buffer.GetSize());
  }
  for (size_t i = 0; i < text.size(); ++i)
    if (text[i] == '\r' && text[i + 1] != '\n')
      text[i] = '\n';
  return text;
}

std::string positionAfter(std::string_view text) {
  std::string_view line = text.substr(text.rfind('\n') + 1);
  auto characters = std::ranges::count_if(line, [](char c) { return (c & 0xc0) != 0x80; });
  return "line " + std::to_string(std::ranges::count(text, '\n') + 1) + ", column " +
         std::to_string(characters + 1);
}

} // namespace

JsonValue parseJson(std::string_view bytes) {
  constexpr unsigned kFlags = rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag |
                              rapidjson::kParseNumbersAsStringsFlag |
                              rapidjson::kParseValidateEncodingFlag;
  std::string text = decode(bytes);
  rapidjson::MemoryStream stream(text.data(), text.size());
  TreeBuilder builder;
  rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream, builder);
  if (!result.IsError())
    return std::move(builder.root);
  std::string reason = rapidjson::GetParseError_En(result.Code());
  throw Error(positionAfter(std::string_view(text).substr(0, result.Offset())) +
              ": it is not JSON: " + reason.substr(0, reason.rfind('.')));
}

void Field::fail(const std::string &problem) const {
  throw Error((path.empty() ? "top level" : path) + ": " + problem);
}

template <typename Kind>
const Kind &Field::as(const char *description) const {
  const auto *content = std::get_if<Kind>(&value->content);
  if (!content)
    fail(std::string("it must be ") + description);
  return *content;
}

void Field::limit(size_t count, size_t most) const {
  if (count > most)
    fail("it has " + std::to_string(count) + " items, over the limit of " + std::to_string(most));
}

Field Field::member(const std::string &key, const JsonValue &own) const {
  constexpr size_t kLongestKey = 200;
  return Field(own, (path.empty() ? "" : path + ".") + printable(key.substr(0, kLongestKey)));
}

std::optional<Field> Field::find(std::string_view key) const {
  for (const auto &[name, own] : as<JsonValue::Object>("an object"))
    if (name == key && !std::holds_alternative<std::nullptr_t>(own.content))
      return member(name, own);
  return std::nullopt;
}

Field Field::operator[](std::string_view key) const {
  std::optional<Field> found = find(key);
  if (!found)
    fail("it lacks the key " + quote(key));
  return *found;
}

void Field::allowKeys(const std::vector<std::string_view> &keys) const {
  for (const auto &[name, own] : as<JsonValue::Object>("an object"))
    if (std::ranges::find(keys, name) == keys.end())
      fail("there is no key " + quote(name) + hint(name, keys));
}

std::vector<std::pair<std::string, Field>> Field::members(size_t most) const {
  const auto &object = as<JsonValue::Object>("an object");
  limit(object.size(), most);
  std::vector<std::pair<std::string, Field>> fields;
  fields.reserve(object.size());
  for (const auto &[name, own] : object)
    fields.emplace_back(name, member(name, own));
  return fields;
}

std::vector<Field> Field::items(size_t most) const {
  const auto &list = as<JsonValue::List>("a list");
  limit(list.size(), most);
  std::vector<Field> fields;
  fields.reserve(list.size());
  for (const JsonValue &own : list)
    fields.emplace_back(own, path + "[" + std::to_string(fields.size()) + "]");
  return fields;
}

const std::string &Field::text() const { return as<std::string>("a string"); }

bool Field::boolean() const { return as<bool>("true or false"); }

const std::string &Field::oneOf(std::string_view what,
                                const std::vector<std::string_view> &choices) const {
  if (std::ranges::find(choices, text()) == choices.end())
    fail("there is no " + std::string(what) + " " + quote(text()) + hint(text(), choices));
  return text();
}

double Field::number(int64_t least, int64_t most) const {
  const auto *own = std::get_if<double>(&value->content);
  if (!own || std::isnan(*own) || *own < static_cast<double>(least) ||
      *own > static_cast<double>(most))
    fail("it must be a number from " + std::to_string(least) + " to " + std::to_string(most));
  return *own;
}

int64_t Field::integer(int64_t least, int64_t most) const {
  double own = number(least, most);
  if (own != std::floor(own))
    fail("it must be a whole number");
  return static_cast<int64_t>(own);
}

void JsonWriter::decimal(std::optional<double> value) {
  std::array<char, 64> digits{};
  auto [end, error] =
      std::to_chars(digits.begin(), digits.end(), value.value_or(0), std::chars_format::fixed, 4);
  if (value && std::isfinite(*value) && error == std::errc())
    writer.RawValue(digits.data(), end - digits.begin(), rapidjson::kNumberType);
  else
    null();
}

} // namespace tac::schedule
