// The dialect, and the verifiers of all its ops but the function.
#include "dialect/decomp/Syntax.h"

#include "dialect/Interfaces.h"
#include "support/Text.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

#include "dialect/decomp/Dialect.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "dialect/decomp/Types.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialect/decomp/Attributes.cpp.inc"
#define GET_OP_CLASSES
#include "dialect/decomp/Ops.cpp.inc"

namespace tac::decomp {

void DecompDialect::initialize() {
  addTypes<AnyTensorType, TensorListType, AnyAttrType>();
  addAttributes<ResizableAttr, TensorRefAttr>();
  addOperations<
#define GET_OP_LIST
#include "dialect/decomp/Ops.cpp.inc"
      >();
}

Operation *DecompDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                              Location location) {
  if (isa<AnyAttrType>(type))
    return ConstantOp::create(builder, location, type, value);
  return arith::ConstantOp::materialize(builder, value, type, location);
}

LogicalResult ReturnOp::verify() {
  if (getValues().getTypes() != getParentOp().getFunctionType().getResults())
    return emitOpError("must give the results that its function declares");
  return success();
}

LogicalResult CallOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto callee = symbols.lookupNearestSymbolFrom<FuncOp>(*this, getCalleeAttr());
  if (!callee)
    return emitOpError() << "calls @" << getCallee() << ", which this file does not define";
  FunctionType type = callee.getFunctionType();
  if (getValues().size() > type.getNumInputs())
    return emitOpError() << "gives @" << getCallee() << " too many arguments";
  for (size_t position = 0; position < type.getNumInputs(); ++position) {
    Parameter parameter = callee.getParameter(position);
    if (position < getValues().size() ? getValues()[position].getType() != parameter.type
                                      : !parameter.fallback)
      return emitOpError() << "must give %" << parameter.name << " a " << parameter.type;
  }
  if (getResultTypes() != type.getResults())
    return emitOpError() << "must state the results that @" << getCallee() << " declares";
  return success();
}

template <typename Op>
static LogicalResult verifyOptions(Op op, ArrayRef<StringRef> known) {
  if (op.getOptionNames().size() != op.getOptionValues().size())
    return op.emitOpError("needs a name for each option");
  SmallVector<StringRef> names(op.getOptionNames().template getAsValueRange<StringAttr>());
  for (NamedAttribute option : op.getOptionLiterals())
    names.push_back(option.getName());
  for (StringRef name : names)
    if (!llvm::is_contained(known, name))
      return op.emitOpError() << "has no option " << quote(name) << "; " << suggest(name, known);
  return success();
}

LogicalResult BuiltinOp::verify() {
  std::optional<RegisteredOperationName> name = tfl::opOfBuiltin(getBuiltin(), *getContext());
  if (!name)
    return emitOpError() << "names the unknown builtin " << quote(getBuiltin()) << "; "
                         << suggest(getBuiltin(), tfl::builtinNames(*getContext()));
  if (!name->hasInterface<ConditionallySpeculatable>())
    return emitOpError() << "cannot add a " << getBuiltin() << ", which has state or a body";
  if (getNumResults() != 1 && llvm::any_of(getResultTypes(), llvm::IsaPred<TensorListType>))
    return emitOpError("gives either tensors, or one list");
  SmallVector<StringRef> known = {kResultType, kResultShape};
  llvm::append_range(known, name->getAttributeNames());
  return verifyOptions(*this, known);
}

LogicalResult TensorOp::verify() { return verifyOptions(*this, {"type", "shape"}); }

static bool holdsTensors(Type type) { return isa<AnyTensorType, TensorListType>(type); }

LogicalResult BuildListOp::verify() {
  if (llvm::any_of(getValues().getTypes(),
                   [&](Type type) { return holdsTensors(type) != holdsTensors(getType()); }))
    return emitOpError("makes a list of tensors, or an attr of attributes");
  return success();
}

LogicalResult GetElementOp::verify() {
  if (holdsTensors(getList().getType()) != holdsTensors(getType()))
    return emitOpError("takes a tensor from a list, or an attribute from an attr");
  return success();
}

} // namespace tac::decomp
