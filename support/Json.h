// A strict JSON reader whose errors name the file and the key path.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <string>
#include <vector>

namespace tac {

/// A position in a JSON document, which may hold no value.
///
/// Accessors never fail immediately. A wrong or missing value reads as empty and records an error
/// in the document, which keeps the first one. So a reader can parse the whole format without
/// checks, and call `takeError` at the end.
class Json {
public:
  /// Accepts comments, trailing commas and byte order marks. `origin` names the document in
  /// messages, and is usually its path.
  static llvm::Expected<Json> parse(llvm::StringRef text, llvm::StringRef origin);

  explicit operator bool() const { return value != nullptr; }
  bool isString() const;
  bool isNumber() const;
  bool isBool() const;
  bool isArray() const;

  /// Requires an object with no keys but these.
  void expectKeys(llvm::ArrayRef<llvm::StringRef> keys) const;
  Json operator[](llvm::StringRef key) const;
  /// Returns the members in the order written, or none if the value is absent.
  std::vector<std::pair<std::string, Json>> members() const;
  std::vector<Json> elements() const;
  std::vector<double> numbers() const;

  std::string string() const;
  bool boolean() const;
  double number() const;
  double nonNegative() const;
  double positive() const;
  int64_t integer(int64_t least, int64_t most = INT64_MAX) const;
  /// Returns the index of this string in `choices`, ignoring case, or 0 after an error. `what`
  /// describes the choices in the error message.
  size_t oneOf(llvm::ArrayRef<llvm::StringRef> choices, llvm::StringRef what) const;

  void fail(const llvm::Twine &message) const;
  /// Records an error from another document, with its message unchanged.
  void fail(llvm::Error error) const;
  /// Reports an unknown key of this object, with its line and the closest match in `choices`.
  void failUnknown(llvm::StringRef what, llvm::StringRef key,
                   llvm::ArrayRef<llvm::StringRef> choices) const;
  /// Takes over the error and the origins of a document that this one refers to.
  void adopt(const Json &other) const;
  llvm::Error takeError() const;

  /// "file: key.path", for messages.
  std::string place() const;
  llvm::StringRef origin() const;
  /// Returns the origins of this document and of those that it adopted.
  std::vector<std::string> origins() const;

private:
  friend struct JsonTrees;
  struct Document;
  Json(std::shared_ptr<Document> document, const void *value, std::string path)
      : document(std::move(document)), value(value), path(std::move(path)) {}
  bool expect(bool isRightKind, llvm::StringRef kind) const;
  /// Returns the key's position in the text, or an empty string if it came from another document.
  std::string positionOf(llvm::StringRef key) const;

  std::shared_ptr<Document> document;
  /// Type-erased, so that other files need not include the JSON library's slow-to-compile header.
  const void *value;
  std::string path;
};

} // namespace tac
