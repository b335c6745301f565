#include "transforms/quantize/Calibration.h"

#include "dialect/Bodies.h"
#include "dialect/Constants.h"
#include "dialect/Interfaces.h"
#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "support/Error.h"
#include "support/Limits.h"
#include "support/MappedFile.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CRC.h"

#include <cfloat>

using namespace mlir;

namespace tac::quantize {

namespace {

void refuse(const Json &place, const Twine &difference) {
  place.fail("it was made for another model (" + difference + "); calibrate this one");
}

/// The starts of its constants tell a retrained model apart, and are quick to read.
uint32_t checksumOf(tfl::Operator op) {
  constexpr size_t kBytesRead = 256;
  llvm::BumpPtrAllocator storage;
  llvm::StringSaver scratch(storage);
  uint32_t sum = 0;
  for (Value operand : op->getOperands())
    if (ElementsAttr data = tfl::dataOf(operand))
      if (StringRef bytes = tfl::fileBytes(data, scratch).value_or(""); !bytes.empty())
        sum = llvm::crc32(sum, llvm::arrayRefFromStringRef(bytes.take_front(kBytesRead)));
  return sum;
}

float toFloat(double number) {
  return static_cast<float>(std::clamp<double>(number, -FLT_MAX, FLT_MAX));
}

void attachTensors(ValueRange tensors, const Json &list) {
  std::vector<Json> entries = list.elements();
  if (entries.size() != tensors.size())
    return refuse(list, "this one has " + counted(tensors.size(), "tensor") + " there");
  for (auto [tensor, entry] : llvm::zip_equal(tensors, entries)) {
    entry.expectKeys({"name", "min", "max", "shape", "channel_means"});
    if (!isa<TensorType>(tensor.getType()))
      continue;
    Builder builder(tensor.getContext());
    tfl::TensorFacts facts = tfl::factsOf(tensor);
    if (Json least = entry["min"], most = entry["max"]; least || most) {
      facts.observedRange =
          builder.getDenseF32ArrayAttr({toFloat(least.number()), toFloat(most.number())});
      if (facts.observedRange[0] > facts.observedRange[1])
        least.fail("must not be above max");
    }
    if (entry["shape"].elements().size() > limits::kRank)
      entry["shape"].fail("has more than " + Twine(limits::kRank) + " axes");
    else if (Json shape = entry["shape"])
      facts.observedShape =
          builder.getDenseI32ArrayAttr(llvm::map_to_vector(shape.elements(), [](const Json &size) {
            return static_cast<int32_t>(size.integer(0, INT32_MAX));
          }));
    if (Json means = entry["channel_means"])
      facts.channelMeans =
          builder.getDenseF32ArrayAttr(llvm::map_to_vector(means.numbers(), toFloat));
    tfl::setFacts(tensor, facts);
  }
}

void attachOp(tfl::Operator op, const Json &entry) {
  entry.expectKeys({"op", "constants_crc32", "outputs", "trips", "sensitivity", "keep_float"});
  // Builtins that are newer than either schema have no common name.
  if (tfl::builtinSpelling(entry["op"].string()) != op.getBuiltinName() &&
      !op.getBuiltinName().starts_with("builtin_"))
    return refuse(entry["op"], "this one has a " + printable(op.getBuiltinName()) + " there");
  if (entry["constants_crc32"].integer(0, UINT32_MAX) != checksumOf(op))
    return refuse(entry, "the constants of " + quote(tfl::opName(op)) + " differ");
  attachTensors(op->getResults(), entry["outputs"]);
  if (Json share = entry["sensitivity"])
    op->setDiscardableAttr(tfl::kSensitivity, Builder(op).getF64FloatAttr(share.nonNegative()));
  if (Json keeps = entry["keep_float"]; keeps && keeps.boolean())
    op->setDiscardableAttr(tfl::kKeepFloat, Builder(op).getUnitAttr());
  if (Json trips = entry["trips"])
    op->setDiscardableAttr(tfl::kTrips, Builder(op).getI64IntegerAttr(std::llround(
                                            std::clamp(trips.nonNegative(), 1.0, 1e15))));
}

void attachSubgraph(func::FuncOp function, const Json &entry) {
  entry.expectKeys({"calls", "inputs", "ops"});
  entry["calls"].integer(0);
  auto inputs = llvm::filter_to_vector(function.getArguments(), [&](BlockArgument argument) {
    return !function.getArgAttr(argument.getArgNumber(), tfl::kSignatureOnly);
  });
  attachTensors(ArrayRef<BlockArgument>(inputs), entry["inputs"]);
  auto ops = llvm::to_vector(function.getOps<tfl::Operator>());
  std::vector<Json> entries = entry["ops"].elements();
  if (entries.size() != ops.size())
    return refuse(entry["ops"], "this one has " + counted(ops.size(), "op") + " there");
  for (auto [op, own] : llvm::zip_equal(ops, entries))
    attachOp(op, own);
}

} // namespace

llvm::Expected<Json> readCalibration(StringRef path) {
  TAC_ASSIGN(std::unique_ptr<llvm::MemoryBuffer> file, mapFile(path));
  if (file->getBuffer().starts_with("PK") || file->getBuffer().starts_with("\x93NUMPY"))
    return makeError("{0}: these are samples, not ranges; run tac-runtime calibrate MODEL {0} -o "
                     "FILE, and pass that file",
                     printable(path));
  return Json::parse(file->getBuffer(), path);
}

llvm::Error attachCalibration(ModuleOp module, const Json &json) {
  if (json["version"].integer(1) != 1)
    json["version"].fail("this tac-opt reads version 1; upgrade it");
  json.expectKeys({"version", "model", "method", "samples", "subgraphs"});
  FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
  if (failed(subgraphs))
    return makeError("the functions do not form a model");
  std::vector<Json> entries = json["subgraphs"].elements();
  if (size_t count = subgraphs->inFileOrder().size(); count != entries.size())
    refuse(json["subgraphs"], "this one has " + counted(count, "subgraph"));
  for (auto [function, entry] : llvm::zip(subgraphs->inFileOrder(), entries))
    attachSubgraph(function, entry);
  return json.takeError();
}

} // namespace tac::quantize
