#include "transforms/simplify/Passes.h"

#include "dialect/ModelFacts.h"
#include "dialect/Resizing.h"
#include "dialect/TensorFacts.h"
#include "support/Error.h"
#include "support/Limits.h"
#include "support/Text.h"
#include "transforms/simplify/ModuleChecks.h"
#include "transforms/simplify/shapes/CustomResults.h"
#include "transforms/simplify/shapes/Propagation.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_SETINPUTSHAPES
#include "transforms/simplify/Passes.h.inc"

namespace {

using shapes::Shape;

struct NamedInput {
  StringRef name;
  BlockArgument argument;
};

/// The inputs of all entry functions, by signature name and by tensor name.
struct InputNames {
  SmallVector<NamedInput> inSignatures, asTensors;

  InputNames(ModuleOp module, const tfl::Subgraphs &subgraphs) {
    for (const tfl::Signature &signature : tfl::signaturesOf(module)) {
      func::FuncOp function = subgraphs.lookup(signature.function.getAttr());
      for (auto [name, position] : llvm::zip_equal(
               signature.inputNames.getAsValueRange<StringAttr>(), signature.inputs.asArrayRef()))
        inSignatures.push_back({name, function.getArgument(position)});
    }
    for (func::FuncOp function : subgraphs.inFileOrder())
      for (BlockArgument argument : function.getArguments())
        if (subgraphs.isEntry(function))
          asTensors.push_back({nameOf(argument), argument});
  }

  /// Returns the input's tensor name, or "inputN" if it has none.
  static StringRef nameOf(BlockArgument input) {
    StringRef own = tfl::tensorName(input);
    return own.empty() ? StringAttr::get(input.getContext(), "input" + Twine(input.getArgNumber()))
                             .getValue()
                       : own;
  }

  /// Returns the inputs with this name. There are several only if no name distinguishes them.
  llvm::Expected<SmallVector<BlockArgument>> find(StringRef name) const {
    for (ArrayRef<NamedInput> inputs : {ArrayRef(inSignatures), ArrayRef(asTensors)}) {
      llvm::SetVector<BlockArgument> found;
      llvm::SetVector<StringRef> tensorNames;
      for (const NamedInput &input : inputs)
        if (input.name == name && found.insert(input.argument))
          tensorNames.insert(nameOf(input.argument));
      if (tensorNames.size() > 1 && !tensorNames.contains(name))
        return makeError("several signatures have an input {0}; name the tensor instead: {1}",
                         quote(name), quoteAll(tensorNames.getArrayRef()));
      if (!found.empty())
        return SmallVector<BlockArgument>(found.getArrayRef());
    }
    llvm::SetVector<StringRef> valid;
    for (const NamedInput &input : llvm::concat<const NamedInput>(inSignatures, asTensors))
      valid.insert(input.name);
    if (valid.empty())
      return makeError("the model has no inputs; leave this flag out");
    return makeError("the model has no input {0}; its inputs are named {1}", quote(name),
                     quoteAll(valid.getArrayRef()));
  }

  static std::string quoteAll(ArrayRef<StringRef> names) {
    return llvm::join(llvm::map_range(names, quote), ", ");
  }
};

/// Parses "1x224x224x3". A scalar has no sizes.
llvm::Expected<Shape> parseShape(StringRef text) {
  Shape shape;
  if (text.empty())
    return shape;
  for (StringRef part : llvm::split(text, 'x')) {
    int32_t size = 0;
    if (part.getAsInteger(10, size) || size < 1)
      return makeError("{0} is not a size from 1 to {1}; write the shape as in 1x224x224x3",
                       quote(part), INT32_MAX);
    shape.push_back(size);
  }
  if (shape.size() > limits::kRank)
    return makeError("a shape has at most {0} dimensions", limits::kRank);
  return shape;
}

llvm::Error addRequest(StringRef request, const InputNames &names,
                       llvm::DenseMap<Value, Shape> &inputs) {
  // Split at the last "=", since a name may contain one and a shape cannot.
  auto [name, sizes] = request.rsplit('=');
  if (!request.contains('=')) {
    auto all = llvm::concat<const NamedInput>(names.inSignatures, names.asTensors);
    return makeError("give an input's name and its shape, as in {0}=1x224x224x3",
                     all.begin() == all.end() ? "NAME" : printable((*all.begin()).name));
  }
  TAC_ASSIGN(SmallVector<BlockArgument> arguments, names.find(name));
  TAC_ASSIGN(Shape shape, parseShape(sizes));
  for (BlockArgument argument : arguments) {
    std::optional<Shape> stated = shapes::TensorInfo::statedFor(argument).shape;
    if (stated && stated->size() != shape.size())
      return makeError("the input is {0}; give {1}", shapes::describe(stated),
                       counted(stated->size(), "size"));
    auto function = cast<func::FuncOp>(argument.getOwner()->getParentOp());
    if (function.getArgAttr(argument.getArgNumber(), tfl::kFixedShape) && stated != shape)
      return makeError("the input is already fixed at {0}, and ops may rely on that; start from "
                       "the source model",
                       shapes::describe(stated));
    if (const Shape &earlier = inputs.try_emplace(argument, shape).first->second; earlier != shape)
      return makeError("this input is also given the shape {0}; give it one",
                       shapes::describe(earlier));
  }
  return llvm::Error::success();
}

/// Adds each input that has no shape yet, at its stored shape.
void addStoredShapes(const InputNames &names, llvm::DenseMap<Value, Shape> &inputs) {
  for (const NamedInput &input : names.asTensors)
    if (isa<TensorType>(input.argument.getType()))
      inputs.try_emplace(input.argument, tfl::storedShape(input.argument));
}

class SetInputShapes : public impl::SetInputShapesBase<SetInputShapes> {
public:
  using SetInputShapesBase::SetInputShapesBase;

  void runOnOperation() override {
    if (failed(setShapes(getOperation())))
      signalPassFailure();
  }

private:
  LogicalResult setShapes(ModuleOp module) {
    Builder builder(module);
    FailureOr<tfl::Subgraphs> subgraphs = normalSubgraphsOf(module, getArgument());
    if (failed(subgraphs))
      return failure();
    InputNames names(module, *subgraphs);
    llvm::DenseMap<Value, Shape> inputs;
    for (const std::string &request : shapes)
      if (llvm::Error error = addRequest(request, names, inputs))
        return emitError(builder.getUnknownLoc()) << "--input-shape=" << printable(request) << ": "
                                                  << llvm::toString(std::move(error));
    if (fixesAll) {
      addStoredShapes(names, inputs);
      shapes::fixCustomResults(module);
    }
    // The user may have given no shape, so say where the shapes come from.
    ScopedDiagnosticHandler explain(module.getContext(), [&](Diagnostic &diagnostic) {
      if (fixesAll && diagnostic.getSeverity() == DiagnosticSeverity::Error)
        diagnostic << ", with --input-shape, since the host otherwise keeps the stored shapes";
      return failure();
    });
    if (failed(shapes::propagateShapes(module, *subgraphs, inputs, fixesAll)))
      return failure();
    for (func::FuncOp function : subgraphs->inFileOrder())
      for (BlockArgument argument : function.getArguments())
        if (inputs.contains(argument))
          function.setArgAttr(argument.getArgNumber(), tfl::kFixedShape, builder.getUnitAttr());
    return checkBounds(module);
  }
};

} // namespace

} // namespace tac
