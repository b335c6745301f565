// A strict JSON reader whose errors name the file and the key path.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <string>
#include <vector>

namespace tac {

/// A place in a JSON document, which may hold no value.
///
/// Reading never fails on the spot. A wrong or missing value reads as empty and records an error in
/// the document, where the first one is kept. So a reader states the format once, top to bottom,
/// and ends with `takeError`.
class Json {
public:
  /// Takes comments, trailing commas and byte order marks. `origin` is what messages call the
  /// document, usually its path.
  static llvm::Expected<Json> parse(llvm::StringRef text, llvm::StringRef origin);

  explicit operator bool() const { return value != nullptr; }
  bool isString() const;
  bool isNumber() const;
  bool isBool() const;
  bool isArray() const;

  /// Requires an object with no keys but these.
  void expectKeys(llvm::ArrayRef<llvm::StringRef> keys) const;
  Json operator[](llvm::StringRef key) const;
  /// In the order written. An absent value has none.
  std::vector<std::pair<std::string, Json>> members() const;
  std::vector<Json> elements() const;
  std::vector<double> numbers() const;

  std::string string() const;
  bool boolean() const;
  double number() const;
  double nonNegative() const;
  double positive() const;
  int64_t integer(int64_t least, int64_t most = INT64_MAX) const;
  /// The position of this string in `choices`, in any letter case, or 0 after an error. `what`
  /// names their kind.
  size_t oneOf(llvm::ArrayRef<llvm::StringRef> choices, llvm::StringRef what) const;

  void fail(const llvm::Twine &message) const;
  /// Adopts an error that another document gave, word for word.
  void fail(llvm::Error error) const;
  /// For a key of this object: gives its line, and the nearest of `choices`.
  void failUnknown(llvm::StringRef what, llvm::StringRef key,
                   llvm::ArrayRef<llvm::StringRef> choices) const;
  /// Takes over the error and the origins of a document that this one refers to.
  void adopt(const Json &other) const;
  llvm::Error takeError() const;

  /// "file: key.path", for messages.
  std::string place() const;
  llvm::StringRef origin() const;
  /// Its own, and those adopted.
  std::vector<std::string> origins() const;

private:
  friend struct JsonTrees;
  struct Document;
  Json(std::shared_ptr<Document> document, const void *value, std::string path)
      : document(std::move(document)), value(value), path(std::move(path)) {}
  bool expect(bool isRightKind, llvm::StringRef kind) const;
  /// Empty if the key came from another document.
  std::string positionOf(llvm::StringRef key) const;

  std::shared_ptr<Document> document;
  /// Untyped, to keep the JSON library's slow header out of other files.
  const void *value;
  std::string path;
};

} // namespace tac
