#include "transforms/simplify/shapes/CustomResults.h"

#include "dialect/Constants.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Opaque.h"
#include "transforms/simplify/shapes/Retyping.h"

#include <flatbuffers/flexbuffers.h>

using namespace mlir;

namespace tac::shapes {

/// Returns the shapes of the boxes, classes, scores and count of a detection op, or an empty list.
/// Converters store none, and TFLite Micro would then write each result past its one element.
static SmallVector<Shape> detectionShapes(tfl::CustomOp op) {
  constexpr size_t kResults = 4;
  if (op.getCustomCode() != "TFLite_Detection_PostProcess" || op->getNumResults() != kResults ||
      !op.getCustomOptionAttr())
    return {};
  // Copy the bytes: the verifier checks alignment, and they may be unaligned in the file.
  StringRef stored = tfl::getBytes(op.getCustomOptionAttr()).value_or("");
  std::vector<uint8_t> bytes(stored.bytes_begin(), stored.bytes_end());
  if (bytes.size() < 3 || !flexbuffers::VerifyBuffer(bytes.data(), bytes.size()))
    return {};
  flexbuffers::Map options = flexbuffers::GetRoot(bytes).AsMap();
  int64_t boxes =
      int64_t{options["max_detections"].AsInt32()} * options["max_classes_per_detection"].AsInt32();
  if (boxes < 1 || boxes > INT32_MAX)
    return {};
  return {{1, boxes, 4}, {1, boxes}, {1, boxes}, {1}};
}

void fixCustomResults(ModuleOp module) {
  module.walk([](tfl::CustomOp op) {
    SmallVector<Shape> stated = detectionShapes(op);
    for (OpResult result : op->getResults())
      if (!stated.empty())
        setShape(result, stated[result.getResultNumber()]);
      else if (auto type = dyn_cast<RankedTensorType>(result.getType());
               type && !type.hasStaticShape())
        setShape(result, Shape(tfl::storedShape(result)));
  });
}

} // namespace tac::shapes
