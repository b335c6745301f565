#include "dialect/ops/ControlFlow.h"

#include "support/Text.h"

using namespace mlir;

namespace tac::tfl {

static LogicalResult verifyYieldCount(Region &region, StringRef name, size_t expected) {
  auto yield = region.front().empty() ? nullptr : dyn_cast<YieldOp>(region.front().back());
  if (yield && yield.getNumOperands() == expected)
    return success();
  return region.getParentOp()->emitOpError()
         << name << " must end by yielding " << counted(expected, "value");
}

LogicalResult WhileOp::verifyRegions() {
  size_t count = getNumOperands();
  if (getNumResults() != count)
    return emitOpError() << "has " << counted(count, "operand") << " but "
                         << counted(getNumResults(), "result");
  for (Region *region : {&getCond(), &getBody()})
    if (region->getNumArguments() != count)
      return emitOpError() << "each region must take " << counted(count, "argument");
  if (failed(verifyYieldCount(getCond(), "the condition", 1)))
    return failure();
  return verifyYieldCount(getBody(), "the body", count);
}

LogicalResult RegionIfOp::verifyRegions() {
  if (failed(verifyYieldCount(getThenRegion(), "each branch", getNumResults())))
    return failure();
  return verifyYieldCount(getElseRegion(), "each branch", getNumResults());
}

LogicalResult ControlNodeOp::verifyRegions() {
  Block &block = getBody().front();
  if (block.getOperations().size() == 2 && isa<YieldOp>(block.back()) &&
      block.getNumArguments() == 0 &&
      llvm::equal(block.back().getOperands(), block.front().getResults()) &&
      llvm::equal(block.front().getResultTypes(), getOutputs().getTypes()))
    return success();
  return emitOpError("must hold one op and yield its results");
}

ParseResult ControlNodeOp::parse(OpAsmParser &parser, OperationState &state) {
  Type token = ControlType::get(parser.getContext());
  SmallVector<OpAsmParser::UnresolvedOperand> after;
  if (parser.parseOperandList(after, AsmParser::Delimiter::OptionalParen) ||
      parser.resolveOperands(after, token, state.operands) || parser.parseKeyword("controls"))
    return failure();
  Block &block = state.addRegion()->emplaceBlock();
  Operation *wrapped = parser.parseGenericOperation(&block, block.begin());
  if (!wrapped)
    return failure();
  OpBuilder builder(parser.getContext());
  builder.setInsertionPointToEnd(&block);
  YieldOp::create(builder, state.location, wrapped->getResults());
  state.addTypes(wrapped->getResultTypes());
  state.addTypes(token);
  return success();
}

void ControlNodeOp::print(OpAsmPrinter &printer) {
  if (!getAfter().empty())
    printer << '(' << getAfter() << ')';
  printer << " controls ";
  printer.printGenericOp(&getBody().front().front());
}

} // namespace tac::tfl
