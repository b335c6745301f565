#include "transforms/simplify/ModuleChecks.h"

#include "dialect/Bodies.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Sources.h"
#include "support/Limits.h"
#include "support/Text.h"

#include "llvm/Support/Path.h"

using namespace mlir;

namespace tac {

static LogicalResult checkSize(Value tensor) {
  if (size_t rank = tfl::storedShape(tensor).size(); rank > limits::kRank)
    return emitError(tensor.getLoc())
           << "its rank of " << rank << " is over the limit of " << limits::kRank;
  if (tfl::elementCount(tensor) > limits::kTensorElements)
    return emitError(tensor.getLoc(), "its shape overflows: it has more than 2^56 elements");
  return success();
}

/// On any system that the model may be taken to.
static bool leavesFolder(StringRef name) {
  namespace path = llvm::sys::path;
  constexpr path::Style kBothSlashes = path::Style::windows;
  SmallString<128> plain(name);
  path::remove_dots(plain, /*remove_dot_dot=*/true, kBothSlashes);
  return name.contains(':') || name.contains('\0') || path::has_root_path(name, kBothSlashes) ||
         (!plain.empty() && *path::begin(plain, kBothSlashes) == "..");
}

static LogicalResult checkExternalBuffer(Operation *op, tfl::ExternalBufferAttr buffer) {
  if (leavesFolder(buffer.getGroupName()))
    return op->emitError() << "its weights are in " << quote(buffer.getGroupName())
                           << ", which is outside the model's folder";
  if (buffer.getOffset() + buffer.getLength() < buffer.getOffset())
    return op->emitError("the offset and length of its external buffer overflow");
  return success();
}

static LogicalResult checkNesting(ModuleOp module) {
  FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
  if (failed(subgraphs))
    return failure();
  llvm::DenseMap<Operation *, size_t> depths;
  for (func::FuncOp function : subgraphs->callersFirst()) {
    size_t depth = 0;
    for (Operation *caller : subgraphs->callersOf(function))
      depth = std::max(depth, depths.lookup(caller->getParentOp()) + 1);
    if (depth > limits::kBodyDepth)
      return function.emitError() << "bodies are nested more than " << limits::kBodyDepth
                                  << " deep";
    depths[function] = depth;
  }
  return success();
}

LogicalResult checkBounds(ModuleOp module) {
  bool isSound = true;
  auto checkSizes = [&](ValueRange tensors) {
    isSound = isSound && llvm::all_of(tensors, [](Value v) { return succeeded(checkSize(v)); });
  };
  // A buffer may also be that of an argument, or of a constant's scales.
  AttrTypeWalker buffers;
  Operation *current = nullptr;
  buffers.addWalk([&](tfl::ExternalBufferAttr buffer) {
    isSound = isSound && succeeded(checkExternalBuffer(current, buffer));
  });
  size_t functions = 0;
  module.walk([&](Operation *op) {
    current = op;
    checkSizes(op->getResults());
    if (auto constant = dyn_cast<tfl::ExternalConstOp>(op))
      buffers.walk(constant.getExternalBuffer());
    for (StringRef name : {tfl::kResultFacts, tfl::kIntermediates})
      if (Attribute facts = op->getDiscardableAttr(name))
        buffers.walk(facts);
    if (auto function = dyn_cast<func::FuncOp>(op); function && !function.isExternal()) {
      checkSizes(function.getArguments());
      buffers.walk(function->getAttrDictionary());
      ++functions;
    }
  });
  return success(isSound && (functions == 0 || succeeded(checkNesting(module))));
}

/// Whether every body that the op runs is a subgraph.
static bool isNormal(Operation *op) {
  if (auto call = dyn_cast<func::CallOp>(op))
    return tfl::isForwardingCall(call);
  if (auto function = dyn_cast<func::FuncOp>(op))
    return function.getBody().hasOneBlock();
  return isa<ModuleOp>(op) || llvm::all_of(op->getRegions(), [](Region &region) {
           return region.empty() || tfl::forwardingCall(region);
         });
}

FailureOr<tfl::Subgraphs> normalSubgraphsOf(ModuleOp module, StringRef pass) {
  FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
  if (succeeded(subgraphs) &&
      module.walk([](Operation *op) { return WalkResult(success(isNormal(op))); }).wasInterrupted())
    return emitError(UnknownLoc::get(module.getContext()))
           << "run -tac-normalize and -tac-inline-calls before -" << pass;
  return subgraphs;
}

} // namespace tac
