// What the generated op classes call.
#pragma once

#include "dialect/Constants.h"
#include "dialect/Dialect.h"
#include "dialect/Interfaces.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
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
template <typename Op>
struct InferredResults : mlir::OpTrait::TraitBase<Op, InferredResults> {};
} // namespace trait

/// A read of each variable tensor among the operands, and a write of each among the results.
void addVariableEffects(mlir::Operation *op,
                        llvm::SmallVectorImpl<mlir::MemoryEffects::EffectInstance> &effects);

/// What InferTypeOpInterface passes in place of an op that may not exist yet.
struct OpParts {
  mlir::MLIRContext *context;
  llvm::StringRef name;
  std::optional<mlir::Location> location;
  mlir::ValueRange operands;
  mlir::DictionaryAttr attributes;
  mlir::OpaqueProperties properties;
};
/// Applies the op's rule in Results.td. A quantized result gets the scale of the operand that the
/// rule names.
mlir::LogicalResult inferResultTypes(const OpParts &op, llvm::SmallVectorImpl<mlir::Type> &types);
/// Reports result types that contradict that rule.
mlir::LogicalResult verifyResultTypes(const OpParts &op, llvm::ArrayRef<mlir::Type> types);

/// Whether a constant's value fills its result.
mlir::LogicalResult verifyValue(mlir::Operation *op, mlir::ElementsAttr value);

/// `%a, %b {attributes} : type` where all types agree, and else `(%a, %b) ... : (types) -> type`.
mlir::ParseResult parseShortForm(mlir::OpAsmParser &parser, mlir::OperationState &state);
void printShortForm(mlir::Operation *op, mlir::OpAsmPrinter &printer);

} // namespace tac::tfl
