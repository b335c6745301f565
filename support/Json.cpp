#include "support/JsonDocument.h"

#include "support/Error.h"
#include "support/Limits.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"

namespace tac {

using Tree = JsonTree;

static const Tree &treeOf(const void *value) {
  static const Tree absent;
  return value ? *static_cast<const Tree *>(value) : absent;
}

const Tree &JsonTrees::of(const Json &json) { return treeOf(json.value); }

Json JsonTrees::inPlaceOf(const Json &place, Tree tree) {
  if (!place)
    return place;
  return {place.document, &place.document->standIns.emplace_back(std::move(tree)), place.path};
}

void JsonTrees::setWrittenPosition(const Json &element, size_t position) {
  element.document->writtenPositions[&of(element)] = position;
}

void JsonTrees::noteRemovals(const Json &place, const Tree &patch) {
  if (!patch.is_object())
    return;
  for (const auto &[key, member] : patch.get_ref<const Tree::object_t &>())
    if (member.is_null())
      place.document->removedKeys[place.path].push_back(key);
    else
      noteRemovals(place[key], member);
}

llvm::ArrayRef<std::string> JsonTrees::removedKeys(const Json &object) {
  auto found = object.document->removedKeys.find(object.path);
  if (found == object.document->removedKeys.end())
    return {};
  return found->second;
}

bool Json::isString() const { return treeOf(value).is_string(); }
bool Json::isNumber() const { return treeOf(value).is_number(); }
bool Json::isBool() const { return treeOf(value).is_boolean(); }
bool Json::isArray() const { return treeOf(value).is_array(); }

bool Json::expect(bool isRightKind, llvm::StringRef kind) const {
  if (isRightKind)
    return true;
  if (!value) {
    fail("is missing; it must be " + kind);
    return false;
  }
  const Tree &tree = treeOf(value);
  std::string found = tree.is_object()  ? "an object"
                      : tree.is_array() ? "a list"
                                        : tree.dump(-1, ' ', false, Tree::error_handler_t::replace);
  fail("must be " + kind + ", not " + printable(found.substr(0, 80)));
  return false;
}

void Json::expectKeys(llvm::ArrayRef<llvm::StringRef> keys) const {
  if (!expect(treeOf(value).is_object(), "an object"))
    return;
  for (const auto &[key, member] : treeOf(value).get_ref<const Tree::object_t &>())
    if (!llvm::is_contained(keys, key))
      return failUnknown("key", key, keys);
  for (const std::string &key : JsonTrees::removedKeys(*this))
    if (!llvm::is_contained(keys, key))
      return failUnknown("key", key, keys);
}

void Json::failUnknown(llvm::StringRef what, llvm::StringRef key,
                       llvm::ArrayRef<llvm::StringRef> choices) const {
  if (!document->firstError.empty())
    return;
  std::string position = positionOf(key);
  fail("unknown " + what + " " + quote(key) + (position.empty() ? "" : " at " + position) + "; " +
       suggest(key, choices));
}

Json Json::operator[](llvm::StringRef key) const {
  const Tree &tree = treeOf(value);
  auto found = tree.find(std::string_view(key));
  return {document, found == tree.end() ? nullptr : &*found,
          path.empty() ? key.str() : llvm::join_items('.', path, key)};
}

std::vector<std::pair<std::string, Json>> Json::members() const {
  std::vector<std::pair<std::string, Json>> result;
  if (value && expect(treeOf(value).is_object(), "an object"))
    for (const auto &[key, member] : treeOf(value).get_ref<const Tree::object_t &>())
      result.emplace_back(key, Json(document, &member, path.empty() ? key : path + "." + key));
  return result;
}

std::vector<Json> Json::elements() const {
  std::vector<Json> result;
  if (!value || !expect(isArray(), "a list"))
    return result;
  // No list has more entries than a model may have ops, and each entry here carries its own path.
  if (treeOf(value).size() > limits::kOps) {
    fail(llvm::formatv("it is over the limit of {0} entries for a list; shorten it", limits::kOps));
    return result;
  }
  result.reserve(treeOf(value).size());
  for (const Tree &element : treeOf(value)) {
    auto written = document->writtenPositions.find(&element);
    size_t position = written == document->writtenPositions.end() ? result.size() : written->second;
    result.push_back(
        {document, &element, llvm::join_items("", path, "[", std::to_string(position), "]")});
  }
  return result;
}

std::vector<double> Json::numbers() const {
  std::vector<double> result;
  if (!value || !expect(isArray(), "a list"))
    return result;
  result.reserve(treeOf(value).size());
  for (const Tree &element : treeOf(value)) {
    if (!element.is_number())
      return {Json(document, &element, llvm::formatv("{0}[{1}]", path, result.size())).number()};
    result.push_back(element.get<double>());
  }
  return result;
}

std::string Json::string() const {
  return expect(isString(), "a string") ? treeOf(value).get<std::string>() : "";
}

bool Json::boolean() const {
  return expect(isBool(), "true or false") && treeOf(value).get<bool>();
}

double Json::number() const {
  return expect(isNumber(), "a number") ? treeOf(value).get<double>() : 0;
}

double Json::nonNegative() const {
  return expect(isNumber() && number() >= 0, "a number of 0 or more") ? number() : 0;
}

double Json::positive() const {
  return expect(isNumber() && number() > 0, "a number above 0") ? number() : 1;
}

int64_t Json::integer(int64_t least, int64_t most) const {
  constexpr double kLargestExact = 9e15;
  double real = isNumber() ? number() : 0.5;
  if (real == std::floor(real) && std::abs(real) < kLargestExact)
    if (auto whole = static_cast<int64_t>(real); whole >= least && whole <= most)
      return whole;
  expect(false, most == INT64_MAX
                    ? llvm::formatv("a whole number of {0} or more", least).str()
                    : llvm::formatv("a whole number from {0} to {1}", least, most).str());
  return least;
}

size_t Json::oneOf(llvm::ArrayRef<llvm::StringRef> choices, llvm::StringRef what) const {
  std::string word = string();
  if (std::optional<size_t> found = findName(word, choices))
    return *found;
  fail("unknown " + what + " " + quote(word) + "; " + suggest(word, choices));
  return 0;
}

std::string Json::place() const {
  return printable(path.empty() ? document->origin : document->origin + ": " + path);
}

llvm::StringRef Json::origin() const { return document->origin; }

void Json::fail(const llvm::Twine &message) const {
  if (document->firstError.empty())
    document->firstError = place() + ": " + message.str();
}

void Json::fail(llvm::Error error) const {
  std::string message = llvm::toString(std::move(error));
  if (document->firstError.empty())
    document->firstError = std::move(message);
}

void Json::adopt(const Json &other) const {
  llvm::append_range(document->adoptedOrigins, other.origins());
  if (llvm::Error error = other.takeError())
    fail(std::move(error));
}

std::vector<std::string> Json::origins() const {
  std::vector<std::string> all = document->adoptedOrigins;
  all.push_back(document->origin);
  return all;
}

llvm::Error Json::takeError() const {
  if (document->firstError.empty())
    return llvm::Error::success();
  return llvm::createStringError(std::exchange(document->firstError, ""));
}

} // namespace tac
