#include "targets/ConfigLayers.h"

#include "dialect/Interfaces.h"
#include "support/JsonTree.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

namespace tac {

namespace {

using Reader = llvm::function_ref<void(const Json &)>;

constexpr std::array<std::pair<const char *, ConfigKind>, 2> kDeviceParts = {
    {{"target", ConfigKind::Target}, {"cost_model", ConfigKind::CostModel}}};

/// Merges like a JSON merge patch, except that a null is kept instead of deleting its key.
void accumulate(JsonTree &into, const JsonTree &more) {
  if (!into.is_object() || !more.is_object()) {
    into = more;
    return;
  }
  for (const auto &member : more.items())
    accumulate(into[member.key()], member.value());
}

/// Splits entries that list several ops, and canonicalizes the spelling of each op's name.
JsonTree withOneOpPerEntry(JsonTree config) {
  if (auto arena = config.find("arena"); arena != config.end())
    *arena = withOneOpPerEntry(std::move(*arena));
  for (const char *key : {"ops", "measurements", "fits"}) {
    auto ops = config.find(key);
    if (ops == config.end() || !ops->is_object())
      continue;
    JsonTree single = JsonTree::object();
    for (const auto &entry : ops->items())
      for (llvm::StringRef op : llvm::split(entry.key(), ','))
        accumulate(single[tfl::builtinSpelling(op)], entry.value());
    *ops = std::move(single);
  }
  return config;
}

JsonTree memberOf(const JsonTree &object, const char *key) {
  return object.contains(key) ? object[key] : JsonTree();
}

using NameTest = bool (*)(const JsonTree &, const JsonTree &);

bool isEqual(const JsonTree &a, const JsonTree &b) { return a == b; }

bool isEqualInAnyCase(const JsonTree &a, const JsonTree &b) {
  return a.is_string() && b.is_string() &&
         llvm::StringRef(a.get<std::string>()).equals_insensitive(b.get<std::string>());
}

bool isSameDevice(const JsonTree &a, const JsonTree &b, NameTest isSameName) {
  return isSameName(memberOf(a, "name"), memberOf(b, "name"));
}

bool isSameLink(const JsonTree &a, const JsonTree &b, NameTest isSameName) {
  JsonTree first = memberOf(a, "between");
  JsonTree second = memberOf(b, "between");
  return first.is_array() && second.is_array() &&
         std::ranges::is_permutation(first, second, isSameName);
}

void patchEntry(JsonTree &entry, const Json &written) {
  JsonTree patch = JsonTrees::of(written);
  // A device keeps its name as the base config spells it.
  if (entry.contains("name"))
    patch.erase("name");
  for (auto [key, kind] : kDeviceParts) {
    if (!patch.contains(key))
      continue;
    if (patch[key].contains("extends")) {
      entry[key] = patch[key];
      patch.erase(key);
    } else {
      patch[key] = withOneOpPerEntry(patch[key]);
    }
  }
  JsonTrees::noteRemovals(written, patch);
  entry.merge_patch(patch);
}

struct MergedList {
  const char *key;
  /// For each entry as written, its index in the merged list.
  std::vector<size_t> positions;
};

/// Moves the entries of one of a system's lists from `own`, the tree of `config`, into `base`.
MergedList mergeList(JsonTree &base, JsonTree &own, const Json &config, const char *key,
                     bool (*isSame)(const JsonTree &, const JsonTree &, NameTest)) {
  MergedList merged{key};
  if (!config[key].isArray() || !memberOf(base, key).is_array())
    return merged;
  JsonTree &list = base[key];
  auto inherited = static_cast<ptrdiff_t>(list.size());
  for (const Json &written : config[key].elements()) {
    const JsonTree &entry = JsonTrees::of(written);
    auto find = [&](NameTest isSameName) {
      return std::find_if(list.begin(), list.begin() + inherited,
                          [&](const JsonTree &other) { return isSame(entry, other, isSameName); });
    };
    auto old = find(isEqual);
    if (old == list.begin() + inherited)
      old = find(isEqualInAnyCase);
    bool isNew = old == list.begin() + inherited;
    merged.positions.push_back(isNew ? list.size() : old - list.begin());
    if (isNew)
      list.push_back(entry);
    else
      patchEntry(*old, written);
  }
  own.erase(key);
  return merged;
}

/// Inlines the parts that a config refers to, and makes its paths absolute. Relative paths would
/// resolve differently in a config that extends it.
JsonTree withPartsInPlace(ConfigKind kind, const Json &config) {
  JsonTree tree = JsonTrees::of(config);
  for (const char *key : {"decompositions", "plugins"})
    for (auto [index, file] : llvm::enumerate(readFiles(config[key]))) {
      llvm::SmallString<128> path(file.path);
      if (!llvm::sys::fs::make_absolute(path))
        tree[key][index] = path.str().str();
    }
  if (kind != ConfigKind::System || !config["devices"].isArray())
    return tree;
  for (auto [index, device] : llvm::enumerate(config["devices"].elements()))
    for (auto [key, partKind] : kDeviceParts)
      if (device[key])
        readConfig(partKind, device[key], [&](const Json &part) {
          tree["devices"][index][key] = withPartsInPlace(partKind, part);
        });
  return tree;
}

void readLayers(ConfigKind kind, const Json &config, Reader read, Reader readLast, int depth) {
  constexpr int kMaxDepth = 16;
  JsonTree own = JsonTrees::of(config);
  if (kind != ConfigKind::System)
    own = withOneOpPerEntry(std::move(own));
  Json reference = config["extends"];
  if (!reference)
    return readLast(JsonTrees::inPlaceOf(config, std::move(own)));
  if (depth == kMaxDepth)
    return reference.fail("the configs extend each other in a circle, or more than " +
                          llvm::Twine(kMaxDepth) + " deep");

  JsonTree whole = JsonTree::object();
  followReference(kind, reference, [&](const Json &document) {
    auto keep = [&](const Json &base) {
      read(base);
      whole = withPartsInPlace(kind, base);
    };
    readLayers(kind, document, read, keep, depth + 1);
  });
  own.erase("extends");
  std::vector<MergedList> lists;
  if (kind == ConfigKind::System)
    lists = {mergeList(whole, own, config, "devices", isSameDevice),
             mergeList(whole, own, config, "links", isSameLink)};
  JsonTrees::noteRemovals(config, own);
  whole.merge_patch(own);
  Json merged = JsonTrees::inPlaceOf(config, std::move(whole));
  for (const MergedList &list : lists) {
    std::vector<Json> entries = merged[list.key].elements();
    for (auto [written, position] : llvm::enumerate(list.positions))
      JsonTrees::setWrittenPosition(entries[position], written);
  }
  readLast(merged);
}

} // namespace

void readConfig(ConfigKind kind, const Json &part, Reader read) {
  auto readDocument = [&](const Json &document) { readLayers(kind, document, read, read, 0); };
  if (part.isString() && kind != ConfigKind::System)
    followReference(kind, part, readDocument);
  else
    readDocument(part);
}

std::string expandConfig(ConfigKind kind, const Json &config) {
  JsonTree whole;
  readConfig(kind, config, [&](const Json &layer) { whole = withPartsInPlace(kind, layer); });
  return JsonTrees::format(whole);
}

} // namespace tac
