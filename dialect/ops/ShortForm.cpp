#include "dialect/ops/OpSupport.h"

using namespace mlir;

namespace tac::tfl {

ParseResult parseShortForm(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand, 2> operands;
  bool isLong = succeeded(parser.parseOptionalLParen());
  if (parser.parseOperandList(operands, 2) || (isLong && parser.parseRParen()))
    return failure();
  if (isLong && succeeded(parser.parseOptionalLess()))
    if (parser.parseOptionalAttrDict(state.attributes) || parser.parseGreater())
      return failure();

  Type type;
  SMLoc start = parser.getCurrentLocation();
  if (parser.parseOptionalAttrDict(state.attributes) || parser.parseColonType(type) ||
      failed(state.name.verifyInherentAttrs(state.attributes,
                                            [&] { return parser.emitError(start); })))
    return failure();
  if (auto signature = dyn_cast<FunctionType>(type)) {
    state.addTypes(signature.getResults());
    return parser.resolveOperands(operands, signature.getInputs(), start, state.operands);
  }
  state.addTypes(type);
  return parser.resolveOperands(operands, type, state.operands);
}

void printShortForm(Operation *op, OpAsmPrinter &printer) {
  Type result = op->getResult(0).getType();
  if (!llvm::all_of(op->getOperandTypes(), [&](Type type) { return type == result; }))
    return printer.printGenericOp(op, /*printOpName=*/false);
  printer << ' ' << op->getOperands();
  printer.printOptionalAttrDict(op->getAttrDictionary().getValue());
  printer << " : " << result;
}

} // namespace tac::tfl
