#include "transforms/quantize/Notes.h"

#include "dialect/Constants.h"
#include "dialect/Placement.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tac::quantize {

static void noteFloatOps(const FormatBuilder &builder, InFlightDiagnostic &note) {
  std::map<std::pair<StringRef, StringRef>, size_t> counts;
  size_t total = 0;
  ModuleOp(builder.module).walk([&](tfl::Operator op) {
    auto reason = builder.floatReasons.find(op);
    if (reason == builder.floatReasons.end() || reason->second.empty())
      return;
    op->setDiscardableAttr(tfl::kStaysFloat, StringAttr::get(op.getContext(), reason->second));
    // The summary lists the ops that the floor has widened.
    if (op->hasAttr(tfl::kWidened))
      return;
    ++counts[{tfl::displayKind(op), reason->second}];
    ++total;
  });
  auto entries = llvm::map_to_vector(counts, [](const auto &entry) {
    return llvm::formatv("{0} {1} ({2})", entry.second, entry.first.first, entry.first.second)
        .str();
  });
  if (total != 0)
    note << "; " << total << (total == 1 ? " stays" : " stay")
         << " float: " << llvm::join(entries, ", ");
}

static void noteConstants(const FormatBuilder &builder, const OpFormats &formats,
                          InFlightDiagnostic &note) {
  llvm::DenseSet<quantization::WeightStore::Key> constants;
  std::map<StringRef, size_t> expanded;
  for (const auto &[op, format] : formats) {
    for (auto [operand, own] : llvm::zip_equal(op->getOperands(), format.operands))
      if (own.values && !own.element.isF32())
        constants.insert(quantization::WeightStore::keyOf(operand));
    if (auto limit = builder.weightFormats.expanded.find(op);
        limit != builder.weightFormats.expanded.end())
      ++expanded[limit->second];
  }
  note << "converted " << counted(constants.size(), "constant");
  if (size_t spared = builder.weightFormats.spared.size())
    note << "; those of " << counted(spared, "op")
         << " stay f32, since integer ops would magnify the change";
  for (const auto &[limit, count] : expanded)
    note << "; the weights of " << counted(count, "op") << " are expanded on loading (" << limit
         << ")";
}

void reportFormats(const FormatBuilder &builder, const OpFormats &formats) {
  Location nowhere = UnknownLoc::get(ModuleOp(builder.module).getContext());
  size_t inFloat = llvm::count_if(llvm::make_second_range(formats), [](const OpFormat &format) {
    return format.numberFormat.scheme == Scheme::Float;
  });
  if (inFloat == 0 || formats.size() > inFloat) {
    InFlightDiagnostic note = emitRemark(nowhere);
    if (needsRanges(mainSchemeOf(builder.options)))
      noteFloatOps(builder, note << "quantized " << counted(formats.size() - inFloat, "op"));
    else
      noteConstants(builder, formats, note);
  }
  if (inFloat != 0)
    emitRemark(nowhere) << "changed " << counted(inFloat, "op") << " to float";
}

bool isAtLeastAsWide(NumberFormat wide, NumberFormat narrow) {
  // A range for each row is worth about a bit.
  auto dataBits = [](NumberFormat format) -> unsigned {
    if (needsRanges(format.scheme))
      return storageOf(format.scheme).bits;
    return format.scheme == Scheme::Dynamic ? 9 : 32;
  };
  auto weightBits = [](NumberFormat format) -> unsigned {
    if (format.scheme == Scheme::Float)
      return 32;
    return format.scheme == Scheme::Fp16 ? 16 : format.weightBits;
  };
  return dataBits(wide) >= dataBits(narrow) && weightBits(wide) >= weightBits(narrow);
}

void recordWidening(FormatBuilder &builder, tfl::Operator op, const OpFormat &from,
                    const OpFormat *to) {
  NumberFormat now = to ? to->numberFormat : NumberFormat();
  if (isAtLeastAsWide(from.numberFormat, now))
    return;
  // An op whose noise is under this share of the budget is not what the floor is about.
  constexpr double kSlight = 1e-3;
  bool isSlight = from.noise.sum() < kSlight * builder.floor.budget() || !builder.floor.isOn();
  bool isData = from.noise.data() - (to ? to->noise.data() : 0) >
                from.noise.weights - (to ? to->noise.weights : 0);
  std::string reason =
      isSlight
          ? llvm::formatv("{0} gains nothing beside the ops around it", nameOf(from.numberFormat))
                .str()
          : llvm::formatv("in {0}, rounding its {1} alone leaves {2} dB", nameOf(from.numberFormat),
                          isData ? "data" : "weights",
                          std::lround(decibelsOf(isData ? from.noise.data() : from.noise.weights)))
                .str();
  Builder attributes(op);
  op->setDiscardableAttr(
      tfl::kWidened,
      tfl::writeRecord(op.getContext(),
                       tfl::WidenedOp{attributes.getStringAttr(nameOf(now)),
                                      attributes.getStringAttr(reason),
                                      attributes.getF64FloatAttr(decibelsOf(from.noise.sum()))}));
  if (!to)
    builder.floatReasons[op] = "widened for accuracy";
}

void recordAccuracy(const FormatBuilder &builder, double noise, bool isWidened) {
  ModuleOp module = builder.module;
  if (noise == 0 && !isWidened)
    return;
  Builder attributes(module);
  tfl::ExpectedAccuracy accuracy{attributes.getF64FloatAttr(decibelsOf(noise)),
                                 isWidened ? attributes.getF64FloatAttr(builder.floor.db) : nullptr,
                                 builder.noise.isMeasured() ? attributes.getUnitAttr() : nullptr};
  module->setAttr(tfl::kAccuracy, tfl::writeRecord(module.getContext(), accuracy));
}

} // namespace tac::quantize
