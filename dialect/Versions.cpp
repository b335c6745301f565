#include "dialect/Versions.h"

#include "dialect/Constants.h"
#include "dialect/Dialect.h"
#include "dialect/ModelFacts.h"
#include "dialect/expression/Expression.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/VersionTuple.h"

using namespace mlir;

namespace tac::tfl {

int neededVersion(Operator op) {
  for (const VersionRule &rule : op.getFacts().versionRules)
    if (Expression::ofOds(rule.condition).evaluate({op}).isTrue())
      return rule.version;
  return op.getFacts().firstVersion;
}

int versionOf(Operator op) {
  auto version = dyn_cast_or_null<IntegerAttr>(op->getDiscardableAttr(kVersion));
  return version ? static_cast<int>(version.getInt()) : neededVersion(op);
}

void updateVersion(Operator op, ModuleOp module) {
  op->setDiscardableAttr(kVersion, Builder(op).getI32IntegerAttr(neededVersion(op)));
  if (module)
    requireRuntimeFor(op, module);
}

void requireRuntimeFor(Operator op, ModuleOp module) {
  constexpr size_t kEntryBytes = 16;
  auto entries = metadataOf(module);
  if (entries.empty())
    return;
  SmallVector<StringRef, 16> releases;
  op.getFacts().releases.split(releases, ' ');
  llvm::VersionTuple needed;
  // A version newer than the table needs at least the last release listed.
  if (needed.tryParse(releases[std::clamp<int64_t>(versionOf(op), 1, std::ssize(releases)) - 1]))
    return;
  for (MetadataEntry &entry : entries) {
    if (entry.name != "min_runtime_version" || !entry.data)
      continue;
    llvm::VersionTuple stated;
    if (stated.tryParse(getBytes(entry.data).value_or("").split('\0').first) || stated >= needed)
      continue;
    std::string text = needed.getAsString() + (needed.getSubminor() ? "" : ".0");
    text.resize(kEntryBytes, '\0');
    entry.data = ConstBytesAttr::get(module.getContext(), text);
    module->setAttr(kMetadata, writeRecords(module.getContext(), entries));
  }
}

} // namespace tac::tfl
