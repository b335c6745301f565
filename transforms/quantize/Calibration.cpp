#include "transforms/quantize/Calibration.h"
#include "transforms/quantize/ConstantsHash.h"
#include "transforms/quantize/LstmFormat.h"
#include "transforms/quantize/StatisticsFile.h"

#include "dialect/Bodies.h"
#include "dialect/Interfaces.h"
#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "support/Error.h"
#include "support/Limits.h"
#include "support/MappedFile.h"
#include "support/Text.h"

#include <cfloat>

using namespace mlir;

namespace tac::quantize {

namespace {

void refuse(const Json &place, const Twine &difference) {
  place.fail("it was made for another model (" + difference + "); calibrate this one");
}

/// Checks the module's constants against a calibration file. The hashes are computed lazily, since
/// a file with only CRC-32 checksums does not need them.
class ConstantsCheck {
public:
  explicit ConstantsCheck(ArrayRef<func::FuncOp> functions) : functions(functions) {}

  /// `entry` describes `op`, which is an operator or a function.
  bool matches(Operation *op, const Json &entry) {
    Json recorded = entry["constants_xxh3"];
    if (Json checksum = entry["constants_crc32"]; checksum && !recorded)
      return checksum.integer(0, UINT32_MAX) == checksumOfPrefixes(op);
    uint64_t hash = 0;
    if (StringRef(recorded.string()).getAsInteger(16, hash))
      recorded.fail("must be a 64-bit number in hexadecimal digits");
    if (!hashes)
      hashes = hashConstants(functions);
    return hash == hashes->lookup(op);
  }

private:
  ArrayRef<func::FuncOp> functions;
  std::optional<ConstantsHashes> hashes;
};

float toFloat(double number) {
  return static_cast<float>(std::clamp<double>(number, -FLT_MAX, FLT_MAX));
}

MeasuredRounding roundingOf(const Json &noise, ArrayRef<float> range) {
  noise.expectKeys({"int8", "int16", "mean_square", "clipped"});
  MeasuredRounding own{{range[0], range[1]},
                       noise["int8"].nonNegative(),
                       noise["int16"] ? noise["int16"].nonNegative() : -1,
                       noise["mean_square"].nonNegative()};
  if (Json clipped = noise["clipped"]) {
    clipped.expectKeys({"min", "max", "int8"});
    own.clipped = {clipped["min"].number(), clipped["max"].number()};
    own.clippedInt8 = clipped["int8"].nonNegative();
    if (own.clipped->min >= own.clipped->max)
      clipped["min"].fail("must be below max");
  }
  return own;
}

/// Returns null if the entry has no range.
DenseF32ArrayAttr rangeIn(const Json &entry, MLIRContext *context) {
  Json least = entry["min"];
  Json most = entry["max"];
  if (!least && !most)
    return nullptr;
  auto range = DenseF32ArrayAttr::get(context, {toFloat(least.number()), toFloat(most.number())});
  if (range[0] > range[1])
    least.fail("must not be above max");
  return range;
}

void attachTensors(ValueRange tensors, const Json &list) {
  std::vector<Json> entries = list.elements();
  if (entries.size() != tensors.size())
    return refuse(list, "this one has " + counted(tensors.size(), "tensor") + " there");
  for (auto [tensor, entry] : llvm::zip_equal(tensors, entries)) {
    entry.expectKeys({"name", "min", "max", "fresh_magnitude", "shape", "channel_means", "noise"});
    if (!isa<TensorType>(tensor.getType()))
      continue;
    Builder builder(tensor.getContext());
    tfl::TensorFacts facts = tfl::factsOf(tensor);
    if (DenseF32ArrayAttr range = rangeIn(entry, tensor.getContext()))
      facts.observedRange = range;
    if (Json magnitude = entry["fresh_magnitude"])
      facts.freshMagnitude = builder.getF32FloatAttr(toFloat(magnitude.nonNegative()));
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
    if (Json noise = entry["noise"]; noise && facts.observedRange)
      facts.rounding = roundingOf(noise, facts.observedRange).toAttribute(tensor.getContext());
    tfl::setFacts(tensor, facts);
  }
}

void attachCellState(tfl::Operator op, const Json &entry) {
  entry.expectKeys({"min", "max"});
  if (!isSequenceLstm(op))
    return entry.fail("is only for a unidirectional_sequence_lstm");
  tfl::TensorFacts facts = tfl::factsOf(cellStateOf(op));
  facts.observedRange = rangeIn(entry, op.getContext());
  tfl::setFacts(cellStateOf(op), facts);
}

DictionaryAttr schemeNoiseIn(const Json &entry, Builder builder) {
  entry.expectKeys({"int8", "dynamic", "weight-only", "fp16"});
  NamedAttrList noises;
  for (StringRef scheme : kSchemeNames)
    if (Json noise = entry[scheme])
      noises.append(scheme, builder.getF64FloatAttr(noise.nonNegative()));
  return noises.getDictionary(builder.getContext());
}

void attachLayer(tfl::Operator op, const Json &entry, StatisticsFile &statistics) {
  Builder builder(op);
  LayerRecord record;
  if (Json gain = entry["input_gain"])
    record.inputGain = builder.getF64FloatAttr(gain.nonNegative());
  if (Json gain = entry["weight_gain"])
    record.weightGain = builder.getF64FloatAttr(gain.nonNegative());
  if (Json noise = entry["constant_noise"])
    record.constantNoise = builder.getF64FloatAttr(noise.nonNegative());
  if (Json noises = entry["scheme_noise"])
    record.schemeNoise = schemeNoiseIn(noises, builder);
  if (Json change = entry["change"])
    record.change = builder.getF64FloatAttr(change.nonNegative());
  if (Json place = entry["statistics"])
    statistics.attach(place, record, op.getContext());
  if (record.inputGain || record.weightGain || record.constantNoise || record.schemeNoise ||
      record.change || record.data)
    record.attachTo(op);
}

void attachOp(tfl::Operator op, const Json &entry, ConstantsCheck &constants,
              StatisticsFile &statistics) {
  entry.expectKeys({"op", "constants_xxh3", "constants_crc32", "outputs", "trips", "sensitivity",
                    "keep_float", "input_gain", "weight_gain", "constant_noise", "scheme_noise",
                    "cell_state", "change", "statistics"});
  // Skip the name check for builtins too new to be in the schema, which have no agreed name.
  if (tfl::builtinSpelling(entry["op"].string()) != op.getBuiltinName() &&
      !op.getBuiltinName().starts_with("builtin_"))
    return refuse(entry["op"], "this one has a " + printable(op.getBuiltinName()) + " there");
  if (!constants.matches(op, entry))
    return refuse(entry, "the constants of " + quote(tfl::opName(op)) + " differ");
  attachTensors(op->getResults(), entry["outputs"]);
  attachLayer(op, entry, statistics);
  if (Json cell = entry["cell_state"])
    attachCellState(op, cell);
  if (Json share = entry["sensitivity"])
    op->setDiscardableAttr(tfl::kSensitivity, Builder(op).getF64FloatAttr(share.nonNegative()));
  if (Json keeps = entry["keep_float"]; keeps && keeps.boolean())
    op->setDiscardableAttr(tfl::kKeepFloat, Builder(op).getUnitAttr());
  if (Json trips = entry["trips"])
    op->setDiscardableAttr(tfl::kTrips, Builder(op).getI64IntegerAttr(std::llround(
                                            std::clamp(trips.nonNegative(), 1.0, 1e15))));
}

void attachSubgraph(func::FuncOp function, const Json &entry, ConstantsCheck &constants,
                    StatisticsFile &statistics) {
  entry.expectKeys({"calls", "constants_xxh3", "inputs", "ops"});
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
    attachOp(op, own, constants, statistics);
  if (entry["constants_xxh3"] && !constants.matches(function, entry))
    refuse(entry, "the constants that " + quote(function.getName()) + " returns differ");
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
  json.expectKeys({"version", "model", "method", "samples", "subgraphs", "statistics"});
  FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
  if (failed(subgraphs))
    return makeError("the functions do not form a model");
  std::vector<Json> entries = json["subgraphs"].elements();
  if (size_t count = subgraphs->inFileOrder().size(); count != entries.size())
    refuse(json["subgraphs"], "this one has " + counted(count, "subgraph"));
  TAC_ASSIGN(StatisticsFile statistics, StatisticsFile::open(json, *module.getContext()));
  ConstantsCheck constants(subgraphs->inFileOrder());
  for (auto [function, entry] : llvm::zip(subgraphs->inFileOrder(), entries))
    attachSubgraph(function, entry, constants, statistics);
  return json.takeError();
}

} // namespace tac::quantize
