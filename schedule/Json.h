// JSON for the code that runs without LLVM, over RapidJSON. Reading throws `Error`.
#pragma once

#include "schedule/Error.h"

#include <cstdint>
#include <optional>
#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>
#include <variant>

namespace tac::schedule {

struct JsonValue {
  using List = std::vector<JsonValue>;
  using Object = std::vector<std::pair<std::string, JsonValue>>;

  std::variant<std::nullptr_t, bool, double, std::string, List, Object> content;
};

/// Accepts comments, trailing commas, and UTF-8, UTF-16 or UTF-32. A repeated key is an error.
JsonValue parseJson(std::string_view bytes);

/// A value with the keys that lead to it. Its type and range are checked as it is read.
class Field {
public:
  explicit Field(const JsonValue &value, std::string path = "")
      : value(&value), path(std::move(path)) {}

  [[noreturn]] void fail(const std::string &problem) const;

  Field operator[](std::string_view key) const;
  /// Returns nullopt if the key is absent or null.
  std::optional<Field> find(std::string_view key) const;
  void allowKeys(const std::vector<std::string_view> &keys) const;
  std::vector<std::pair<std::string, Field>> members(size_t most) const;
  std::vector<Field> items(size_t most) const;

  const std::string &text() const;
  const std::string &oneOf(std::string_view what,
                           const std::vector<std::string_view> &choices) const;
  bool boolean() const;
  double number(int64_t least, int64_t most) const;
  int64_t integer(int64_t least, int64_t most) const;

private:
  template <typename Kind>
  const Kind &as(const char *description) const;
  void limit(size_t count, size_t most) const;
  Field member(const std::string &key, const JsonValue &own) const;

  const JsonValue *value;
  std::string path;
};

/// Writes indented JSON. In an object, a value follows each `key`.
class JsonWriter {
public:
  JsonWriter() { writer.SetIndent(' ', 2); }

  JsonWriter &key(std::string_view name) {
    text(name);
    return *this;
  }
  void text(std::string_view value) { writer.String(value.data(), value.size()); }
  void integer(int64_t value) { writer.Int64(value); }
  void boolean(bool value) { writer.Bool(value); }
  void null() { writer.Null(); }
  /// Writes four decimals, or null.
  void decimal(std::optional<double> value);

  template <typename Write>
  void object(Write writeMembers) {
    writer.StartObject();
    writeMembers();
    writer.EndObject();
  }
  template <typename Write>
  void list(Write writeItems) {
    writer.StartArray();
    writeItems();
    writer.EndArray();
  }

  std::string finish() const { return std::string(buffer.GetString(), buffer.GetSize()) + '\n'; }

private:
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> writer{buffer};
};

} // namespace tac::schedule
