// What the generated op classes call.
#pragma once

#include "dialect/Constants.h"
#include "dialect/Dialect.h"
#include "dialect/Interfaces.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace tac::tfl {

/// The runtime works out the shape of a computed tensor again, so files store stale ones.
inline bool mayHaveRank(mlir::Value tensor, int64_t rank) {
  auto ranked = llvm::dyn_cast<mlir::RankedTensorType>(tensor.getType());
  return !ranked || ranked.getRank() == rank ||
         (tensor.getDefiningOp() && !isSource(tensor.getDefiningOp()));
}

inline bool attributeEquals(mlir::Operation *op, llvm::StringRef name, unsigned count) {
  auto attribute = op->getAttrOfType<mlir::IntegerAttr>(name);
  return attribute && attribute.getInt() == count;
}

namespace trait {
template <typename Op>
struct VariableEffects : mlir::OpTrait::TraitBase<Op, VariableEffects> {};
} // namespace trait

/// A read of each variable tensor among the operands, and a write of each among the results.
void addVariableEffects(mlir::Operation *op,
                        llvm::SmallVectorImpl<mlir::MemoryEffects::EffectInstance> &effects);

/// Whether a constant's value fills its result.
mlir::LogicalResult verifyValue(mlir::Operation *op, mlir::ElementsAttr value);

/// `%a, %b {attributes} : type` where all types agree, and else `(%a, %b) ... : (types) -> type`.
mlir::ParseResult parseShortForm(mlir::OpAsmParser &parser, mlir::OperationState &state);
void printShortForm(mlir::Operation *op, mlir::OpAsmPrinter &printer);

} // namespace tac::tfl
