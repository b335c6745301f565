#include "targets/ConfigFiles.h"

#include "support/Error.h"
#include "support/JsonTree.h"
#include "support/MappedFile.h"
#include "support/Text.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace tac {

namespace {

struct BuiltIn {
  llvm::StringLiteral folder, name, text;
};

constexpr BuiltIn kBuiltIns[] = {
#include "targets/BuiltIns.inc"
};

struct KindNames {
  llvm::StringLiteral folder, noun;
};

KindNames namesOf(ConfigKind kind) {
  static constexpr std::array<KindNames, 3> kNames = {
      {{"systems", "config"}, {"targets", "target"}, {"cost_models", "cost model"}}};
  return kNames[static_cast<size_t>(kind)];
}

} // namespace

std::vector<llvm::StringRef> builtInNames(ConfigKind kind) {
  std::vector<llvm::StringRef> names;
  for (const BuiltIn &builtIn : kBuiltIns)
    if (builtIn.folder == namesOf(kind).folder)
      names.push_back(builtIn.name);
  return names;
}

llvm::StringRef nounOf(ConfigKind kind) { return namesOf(kind).noun; }

std::vector<std::pair<std::string, llvm::StringRef>> builtInDecompositions() {
  std::vector<std::pair<std::string, llvm::StringRef>> files;
  for (const BuiltIn &builtIn : kBuiltIns)
    if (builtIn.folder == "decompositions")
      files.emplace_back((builtIn.name + ".mlir").str(), builtIn.text);
  return files;
}

static const BuiltIn *findBuiltIn(ConfigKind kind, llvm::StringRef name) {
  const BuiltIn *found = llvm::find_if(kBuiltIns, [&](const BuiltIn &builtIn) {
    return builtIn.folder == namesOf(kind).folder && builtIn.name.equals_insensitive(name);
  });
  return found == std::end(kBuiltIns) ? nullptr : found;
}

static std::string pathOf(llvm::StringRef name, llvm::StringRef folder) {
  llvm::SmallString<128> path(llvm::sys::path::is_absolute(name) ? "" : folder);
  llvm::sys::path::append(path, name);
  return path.str().str();
}

std::vector<FileReference> readFiles(const Json &list) {
  std::vector<FileReference> files;
  for (const Json &entry : list.elements()) {
    if (entry.string().empty())
      entry.fail("must name a file");
    files.push_back(
        {pathOf(entry.string(), llvm::sys::path::parent_path(list.origin())), entry.place()});
  }
  return files;
}

static bool exists(ConfigKind kind, llvm::StringRef name, llvm::StringRef folder) {
  return findBuiltIn(kind, name) || (!name.empty() && llvm::sys::fs::exists(pathOf(name, folder)));
}

static std::string notFound(ConfigKind kind, llvm::StringRef name) {
  return llvm::formatv("{0} is neither a file nor a built-in {1}; {2}", quote(name),
                       namesOf(kind).noun, suggest(name, builtInNames(kind)));
}

llvm::Expected<Json> openConfig(ConfigKind kind, llvm::StringRef nameOrPath,
                                llvm::StringRef folder) {
  const BuiltIn *builtIn = findBuiltIn(kind, nameOrPath);
  // A file takes precedence over a built-in that matches only when case is ignored.
  if (builtIn &&
      (builtIn->name == nameOrPath || !llvm::sys::fs::exists(pathOf(nameOrPath, folder))))
    return Json::parse(builtIn->text, builtIn->name);
  if (!exists(kind, nameOrPath, folder))
    return llvm::createStringError(notFound(kind, nameOrPath));
  std::string path = pathOf(nameOrPath, folder);
  TAC_ASSIGN(std::unique_ptr<llvm::MemoryBuffer> file, mapFile(path));
  return Json::parse(file->getBuffer(), path);
}

void followReference(ConfigKind kind, const Json &reference,
                     llvm::function_ref<void(const Json &)> use) {
  llvm::StringRef folder = llvm::sys::path::parent_path(reference.origin());
  if (!exists(kind, reference.string(), folder))
    return reference.fail(notFound(kind, reference.string()));
  llvm::Expected<Json> document = openConfig(kind, reference.string(), folder);
  if (!document)
    return reference.fail(document.takeError());
  use(*document);
  reference.adopt(*document);
}

void expectConfigKeys(const Json &config, llvm::ArrayRef<llvm::StringRef> ownKeys) {
  // Check the version first: it explains a newer config better than an unknown key would.
  if (Json version = config["version"]; version && version.integer(1) != 1)
    version.fail("this tac-opt reads version 1; upgrade it");
  llvm::SmallVector<llvm::StringRef, 16> keys(ownKeys);
  keys.append({"extends", "version", "description", "source", "unverified", "$schema"});
  config.expectKeys(keys);
  for (const char *key : {"description", "source", "$schema"})
    if (Json text = config[key])
      text.string();
  for (const Json &doubt : config["unverified"].elements())
    doubt.string();
}

std::vector<std::pair<std::string, Json>> opEntries(const Json &ops,
                                                    llvm::ArrayRef<llvm::StringRef> builtins) {
  auto entries = ops.members();
  auto check = [&](llvm::StringRef name) {
    if (!llvm::binary_search(builtins, name))
      ops.failUnknown("op", name, builtins);
  };
  llvm::for_each(llvm::make_first_range(entries), check);
  llvm::for_each(JsonTrees::removedKeys(ops), check);
  return entries;
}

} // namespace tac
