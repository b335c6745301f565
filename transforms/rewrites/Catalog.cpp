#include "transforms/rewrites/Catalog.h"

#include "support/Error.h"
#include "support/MappedFile.h"
#include "support/Text.h"
#include "targets/ConfigFiles.h"
#include "transforms/rewrites/QuantizedActivations.h"
#include "transforms/rewrites/decompose/Library.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;

namespace tac {

/// Registers a built-in file's rewrites by scanning only the function headers. The file is parsed
/// when an op first needs it, since parsing all files would add a quarter to most compile times. A
/// unit test checks that the scan agrees with the parser.
static void skim(const std::string &file, StringRef text, MLIRContext &context,
                 std::deque<Rewrite> &rewrites) {
  auto parsed = std::make_shared<std::vector<Rewrite>>();
  size_t count = 0;
  for (StringRef function : llvm::drop_begin(llvm::split(text, "decomp.func @"))) {
    StringRef header = function.split("{\n").first;
    auto valueOf = [&](StringRef key) {
      return header.split((key + " = \"").str()).second.split('"').first;
    };
    StringRef code = valueOf("custom");
    StringRef builtin = code.empty() ? valueOf("builtin") : "custom";
    if (builtin.empty())
      continue;
    auto build = [=, &context, index = count++](tfl::Operator op, Restatement &out) {
      if (parsed->empty())
        *parsed = llvm::cantFail(decompose::readLibrary(text, file, context, /*isTolerant=*/true));
      return (*parsed)[index].build(op, out);
    };
    rewrites.push_back(
        {.name = header.take_until([](char c) { return c == '<' || c == '('; }).str(),
         .builtins = {builtin},
         .build = build,
         .changesResults = header.contains("changes_results"),
         .isFor = [code](tfl::Operator op) { return code.empty() || tfl::displayKind(op) == code; },
         .changesKinds = true,
         .sizeTracking = SizeTracking::Inferred});
  }
}

RewriteCatalog::RewriteCatalog(MLIRContext &context) : context(context) {
  for (const auto &[file, text] : builtInDecompositions())
    skim(file, text, context, added);
  for (Rewrite &rewrite : added)
    rewrite = rewrites::alsoBeforeQuantization(std::move(rewrite));
  for (const Rewrite &rewrite : llvm::concat<const Rewrite>(builtInRewrites(), added))
    own.push_back(&rewrite);
}

llvm::Expected<const Rewrite *> RewriteCatalog::add(Rewrite rewrite, StringRef origin) {
  if (!llvm::errorToBool(find(rewrite.name).takeError()))
    return makeError("{0}: there is already a rewrite called {1}; rename this one",
                     printable(origin), quote(rewrite.name));
  return &added.emplace_back(std::move(rewrite));
}

llvm::Expected<RewriteCatalog::List> RewriteCatalog::load(StringRef path) {
  TAC_ASSIGN(std::unique_ptr<llvm::MemoryBuffer> file, mapFile(path));
  SmallString<128> identity;
  if (llvm::sys::fs::real_path(path, identity))
    identity = path;
  if (auto known = files.find(identity); known != files.end())
    return known->second;
  TAC_ASSIGN(std::vector<Rewrite> rewrites,
             decompose::readLibrary(file->getBuffer(), path, context, /*isTolerant=*/false));
  List list;
  for (Rewrite &rewrite : rewrites) {
    TAC_ASSIGN(list.emplace_back(),
               add(rewrites::alsoBeforeQuantization(std::move(rewrite)), path));
  }
  return files[identity] = list;
}

llvm::Expected<const Rewrite *> RewriteCatalog::find(StringRef name) const {
  SmallVector<StringRef> names;
  for (const Rewrite &rewrite : llvm::concat<const Rewrite>(builtInRewrites(), added)) {
    if (rewrite.name == name)
      return &rewrite;
    names.push_back(rewrite.name);
  }
  return makeError("unknown rewrite {0}; {1}", quote(name), suggest(name, names));
}

llvm::Expected<RewriteCatalog::List> RewriteCatalog::resolve(StringRef nameOrPath, bool mayBeFile) {
  if (mayBeFile && nameOrPath.ends_with_insensitive(".mlir"))
    return load(nameOrPath);
  TAC_ASSIGN(const Rewrite *rewrite, find(nameOrPath));
  return List{rewrite};
}

} // namespace tac
