#include "transforms/quantize/Eligibility.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "dialect/SourceOps.h"
#include "dialect/TensorFacts.h"
#include "support/Text.h"
#include "transforms/quantize/Conversions.h"
#include "transforms/quantize/LstmFormat.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tac::quantize {

/// Whether these are a hybrid op's weights, and an op on quantized data could take their values.
/// Old files store signed hybrid weights as u8, or without a scale.
static bool canCarryOver(tfl::Operator op, const tfl::OperatorTensor &tensor) {
  std::optional<tfl::Element> element = tfl::elementOf(tensor.value.getType());
  return tensor.role == tfl::Role::Weights &&
         (element == tfl::Element::I8 || element == tfl::Element::I4) &&
         tfl::isConstant(tensor.value) && !tfl::affineOf(tensor.value.getType()).scales.empty() &&
         (op.getQuantizationSpec().rule == tfl::ScaleRule::Product || isSequenceLstm(op)) &&
         tfl::isHybrid(op);
}

SmallVector<tfl::OperatorTensor, 4> floatTensorsOf(tfl::Operator op) {
  SmallVector<tfl::OperatorTensor, 4> tensors;
  tfl::forEachTensor(op, [&](const tfl::OperatorTensor &tensor) {
    if ((tensor.role == tfl::Role::Data || tensor.role == tfl::Role::Weights) &&
        (isFloat32(tensor.value) || canCarryOver(op, tensor)))
      tensors.push_back(tensor);
  });
  return tensors;
}

tfl::ScaleRule ruleOf(tfl::Operator op, const Options &options) {
  bool isDeclared = op.getBuiltinName() == "custom" &&
                    llvm::is_contained(options.customCodes, tfl::displayKind(op));
  return isDeclared ? tfl::ScaleRule::Free : op.getQuantizationSpec().rule;
}

bool standsFor(Operation *holder, const Pattern *name, ArrayRef<std::string> kinds) {
  auto matches = [&](StringRef ownName, auto isOfKind) {
    return (!name || name->matches(ownName)) && (kinds.empty() || llvm::any_of(kinds, isOfKind));
  };
  auto op = dyn_cast<tfl::Operator>(holder);
  return (op &&
          matches(tfl::opName(op), [&](StringRef kind) { return tfl::isOfKind(op, kind); })) ||
         tfl::anySourceOp(holder, [&](const tfl::SourceOp &own) {
           return matches(own.name, [&](StringRef kind) { return own.isOfKind(kind); });
         });
}

bool isKept(tfl::Operator op, const Options &options) {
  return op->hasAttr(tfl::kKeepFloat) ||
         (!options.keptKinds.empty() && standsFor(op, nullptr, options.keptKinds)) ||
         llvm::any_of(options.keptNames, [&](const Pattern &name) { return standsFor(op, &name); });
}

LogicalResult checkLists(ModuleOp module, const Options &options) {
  auto check = [&](StringRef flag, StringRef entry, auto matches, auto hint) -> LogicalResult {
    auto stop = [&](tfl::Operator op) { return WalkResult(failure(matches(op))); };
    if (module.walk(stop).wasInterrupted())
      return success();
    return emitError(UnknownLoc::get(module.getContext()))
           << flag << "=" << printable(entry) << " matches no op; " << hint();
  };
  auto checkKind = [&](StringRef flag, StringRef kind, bool isCustom) {
    auto fits = [&](tfl::Operator op) { return !isCustom || op.getBuiltinName() == "custom"; };
    return check(
        flag, kind, [&](tfl::Operator op) { return fits(op) && tfl::isOfKind(op, kind); },
        [&] {
          llvm::SetVector<StringRef> present;
          module.walk([&](tfl::Operator op) {
            if (fits(op))
              present.insert(tfl::displayKind(op));
          });
          return suggest(kind, present.getArrayRef());
        });
  };
  for (const Pattern &name : options.keptNames)
    if (!standsFor(module, &name) &&
        failed(check(
            "--keep-float", name.text(),
            [&](tfl::Operator op) { return name.matches(tfl::opName(op)); },
            [] { return "an op's name is that of its first output"; })))
      return failure();
  for (const std::string &kind : options.keptKinds)
    if (!standsFor(module, nullptr, kind) && failed(checkKind("--keep-float-op", kind, false)))
      return failure();
  return success(llvm::all_of(options.customCodes, [&](StringRef code) {
    auto isCustom = [&](const tfl::SourceOp &own) {
      return own.builtin == "custom" && own.isOfKind(code);
    };
    return tfl::anySourceOp(module, isCustom) ||
           succeeded(checkKind("--quantize-custom", code, true));
  }));
}

bool computesOnFloats(tfl::Operator op) {
  bool isConversion = op.getBuiltinName() == "quantize" || op.getBuiltinName() == "dequantize";
  return !isConversion && !tfl::expandsConstant(op) && !floatTensorsOf(op).empty();
}

std::string whyNoKernel(tfl::Operator op, const Options &options) {
  if (isKept(op, options))
    return "asked to keep";
  std::string type = precisionOf(options.scheme);
  const tfl::QuantizationSpec &spec = op.getQuantizationSpec();
  if (ruleOf(op, options) == spec.rule && !llvm::is_contained(llvm::split(spec.types, ' '), type))
    return "no " + nameOf(options.scheme).str() + " kernel";
  return "";
}

std::string whyIneligible(tfl::Operator op, const Options &options) {
  std::string reason = whyNoKernel(op, options);
  if (!reason.empty())
    return reason;
  bool isLstm = isSequenceLstm(op);
  tfl::forEachTensor(op, [&](const tfl::OperatorTensor &tensor) {
    if (tfl::isVariable(tensor.value) && !isLstm)
      reason = "it has state";
    else if (tensor.role == tfl::Role::Bias && !tfl::isConstant(tensor.value))
      reason = "its bias is not constant";
    else if (tensor.role == tfl::Role::Weights && !isFloat32(tensor.value) &&
             !canCarryOver(op, tensor))
      reason = "its hybrid weights have no form for quantized data";
  });
  return reason.empty() && isLstm ? whyLstmStaysFloat(op).str() : reason;
}

} // namespace tac::quantize
