#include "dialect/SourceOps.h"

#include "dialect/Constants.h"
#include "dialect/Record.h"
#include "dialect/TensorFacts.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace tac::tfl {

bool SourceOp::isOfKind(StringRef wanted) const {
  return builtin == builtinSpelling(wanted) || kind == wanted;
}

static ArrayRef<Attribute> recordsOf(Operation *holder) {
  auto list = dyn_cast_or_null<ArrayAttr>(holder->getDiscardableAttr(kSourceOps));
  return list ? list.getValue() : ArrayRef<Attribute>();
}

void recordSourceOps(ModuleOp module) {
  if (module->hasAttr(kSourceOps))
    return;
  Builder builder(module);
  SmallVector<Attribute> all;
  module.walk([&](Operator op) {
    if (expandsConstant(op))
      return;
    SourceOp own{builder.getStringAttr(opName(op)), builder.getStringAttr(op.getBuiltinName()),
                 builder.getStringAttr(displayKind(op))};
    all.push_back(writeRecord(module.getContext(), own));
    op->setDiscardableAttr(kSourceOps, builder.getArrayAttr(all.back()));
  });
  module->setAttr(kSourceOps, builder.getArrayAttr(all));
}

void inheritSourceOps(Operation *into, Operation *from) {
  if (recordsOf(from).empty())
    return;
  llvm::SetVector<Attribute> records(llvm::from_range, recordsOf(into));
  records.insert_range(recordsOf(from));
  into->setDiscardableAttr(kSourceOps, ArrayAttr::get(into->getContext(), records.getArrayRef()));
}

bool anySourceOp(Operation *holder, function_ref<bool(const SourceOp &)> test) {
  return holder && llvm::any_of(recordsOf(holder), [&](Attribute record) {
           auto source = readRecord<SourceOp>(record);
           return source.name && source.builtin && source.kind && test(source);
         });
}

} // namespace tac::tfl
