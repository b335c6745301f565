#include "driver/ExternalWeights.h"

#include "dialect/TensorFacts.h"
#include "dialect/ops/Sources.h"
#include "support/Error.h"
#include "support/Text.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;

namespace tac {

namespace fs = llvm::sys::fs;

/// Returns the path's folder and, if the path is a symlink into another folder, that one too.
static SmallVector<std::string, 2> foldersOf(StringRef path) {
  StringRef parent = llvm::sys::path::parent_path(path);
  SmallVector<std::string, 2> folders = {parent.empty() ? "." : parent.str()};
  if (SmallString<256> target; !fs::real_path(path, target) && fs::is_regular_file(target))
    if (StringRef own = llvm::sys::path::parent_path(target); !fs::equivalent(own, folders[0]))
      folders.push_back(own.str());
  return folders;
}

std::vector<std::string> externalFilesOf(ModuleOp module) {
  std::vector<std::string> names;
  AttrTypeWalker walker;
  walker.addWalk([&](tfl::ExternalBufferAttr buffer) {
    if (!llvm::is_contained(names, buffer.getGroupName().getValue()))
      names.push_back(buffer.getGroupName().str());
  });
  // Function arguments and a constant's scales can have external buffers too.
  module.walk([&](Operation *op) {
    if (auto constant = dyn_cast<tfl::ExternalConstOp>(op))
      walker.walk(constant.getExternalBuffer());
    for (StringRef name : {tfl::kResultFacts, tfl::kIntermediates})
      if (Attribute facts = op->getDiscardableAttr(name))
        walker.walk(facts);
    if (isa<func::FuncOp>(op))
      walker.walk(op->getAttrDictionary());
  });
  return names;
}

ExternalWeights::ExternalWeights(ModuleOp module, StringRef sourcePath, bool isTflite,
                                 OutputFiles &outputs, Diagnostics &diagnostics)
    : needsFiles(isTflite || sourcePath == "-"),
      sourceFolders(foldersOf(sourcePath == "-" ? "/dev/stdin" : sourcePath)), outputs(outputs),
      diagnostics(diagnostics) {
  std::vector<std::string> names = externalFilesOf(module);
  hasFiles = !names.empty();
  for (const std::string &name : names)
    outputs.protect(locate(name));
}

std::string ExternalWeights::locate(StringRef name) const {
  for (const std::string &folder : sourceFolders)
    if (std::string file = folder + "/" + name.str(); fs::is_regular_file(file))
      return file;
  return "";
}

llvm::Error ExternalWeights::copyInto(StringRef folder, ModuleOp module) {
  if (!hasFiles)
    return llvm::Error::success();
  for (const std::string &name : externalFilesOf(module)) {
    std::string source = locate(name);
    std::string destination = (folder + "/" + name).str();
    if (!source.empty())
      TAC_TRY(outputs.addCopy(source, destination));
    else if (fs::is_regular_file(destination))
      outputs.protect(destination);
    // Only warn: the application may supply the weights itself, as it must for the source.
    else if (!needsFiles || fs::equivalent(folder, sourceFolders.front()))
      diagnostics.warn("it keeps weights in " + quote(name) +
                       ", which is not beside it; the output needs that file as the source does");
    else
      return diagnostics.inFile(makeError(
          "it keeps weights in {0}, which is not beside it; put that file there, or at {1}",
          quote(name), printable(destination)));
  }
  return llvm::Error::success();
}

llvm::Error ExternalWeights::copyBeside(StringRef modelPath, ModuleOp module) {
  for (const std::string &folder : foldersOf(modelPath))
    // A missing folder is reported when the model itself is written.
    if (fs::is_directory(folder))
      TAC_TRY(copyInto(folder, module));
  return llvm::Error::success();
}

} // namespace tac
