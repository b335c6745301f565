#include "transforms/simplify/OpCounts.h"

#include "dialect/Interfaces.h"
#include "support/Text.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace mlir;

namespace tac {

DictionaryAttr countOps(ModuleOp module) {
  llvm::StringMap<int64_t> counts;
  module.walk([&](tfl::Operator op) {
    StringRef kind = tfl::displayKind(op);
    ++counts[kind.empty() ? op.getBuiltinName() : kind];
  });
  Builder builder(module);
  NamedAttrList entries;
  for (const auto &[kind, count] : counts)
    entries.append(kind, builder.getI64IntegerAttr(count));
  return entries.getDictionary(module.getContext());
}

void recordOpsBefore(ModuleOp module, DictionaryAttr counts) {
  if (!module->hasAttr(kOpsBefore))
    module->setAttr(kOpsBefore, counts);
}

std::string describeSimplification(ModuleOp module) {
  auto recorded = module->getAttrOfType<DictionaryAttr>(kOpsBefore);
  if (!recorded)
    return "";
  std::map<StringRef, int64_t> changes;
  auto add = [&](DictionaryAttr counts, int64_t sign) {
    int64_t total = 0;
    for (NamedAttribute entry : counts)
      if (auto count = dyn_cast<IntegerAttr>(entry.getValue())) {
        changes[entry.getName()] += sign * count.getInt();
        total += count.getInt();
      }
    return total;
  };
  int64_t before = add(recorded, -1);
  int64_t after = add(countOps(module), 1);
  std::erase_if(changes, [](const auto &entry) { return entry.second == 0; });
  auto largest = llvm::to_vector_of<std::pair<StringRef, int64_t>>(changes);
  llvm::sort(largest, [](const auto &a, const auto &b) {
    return std::pair(-std::abs(a.second), a.first) < std::pair(-std::abs(b.second), b.first);
  });
  constexpr size_t kMaxShown = 5;
  SmallVector<std::string> parts;
  for (auto [kind, change] : ArrayRef(largest).take_front(kMaxShown))
    parts.push_back((change > 0 ? "+" : "") + std::to_string(change) + " " + printable(kind));
  if (largest.size() > kMaxShown)
    parts.push_back("and " + counted(largest.size() - kMaxShown, "more kind"));
  return counted(before, "op") + " to " + std::to_string(after) + " (" +
         (parts.empty() ? "other types, shapes or order" : llvm::join(parts, ", ")) + ")";
}

} // namespace tac
