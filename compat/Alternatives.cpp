// The passes that apply a device's rewrites to whole functions.
#include "compat/Passes.h"

#include "dialect/Constants.h"
#include "transforms/quantize/Conversions.h"

using namespace mlir;

namespace tac::compat {

#define GEN_PASS_DEF_GETALTERNATIVESUBGRAPH
#define GEN_PASS_DEF_DEVICETRANSFORMGPU
#define GEN_PASS_DEF_DEVICETRANSFORMNNAPI
#include "compat/Passes.h.inc"

namespace {

constexpr StringLiteral kFloat = "FLOAT";

/// Returns the operators under `root`, except those that expand constants, which a rewrite may
/// erase along with their user.
SmallVector<tfl::Operator> operatorsIn(Operation *root) {
  SmallVector<tfl::Operator> ops;
  root->walk([&](tfl::Operator op) {
    if (!tfl::expandsConstant(op))
      ops.push_back(op);
  });
  return ops;
}

/// Legalizes every op for the device. Returns true if all of them end up legal.
bool rewriteFor(int device, Operation *root, const PlacementSettings &settings) {
  Legalizer legalizer(settings, nullptr);
  legalizer.keepTypes();
  bool isAccepted = true;
  for (tfl::Operator op : operatorsIn(root))
    isAccepted &= legalizer.legalize(device, op);
  return isAccepted;
}

/// Converts the function's ops to float. Returns false if some op has no float version.
bool convertToFloat(func::FuncOp function, const Rewrite &toFloat) {
  toFloat.applyEverywhere(function);
  quantize::dropRoundTrips(function);
  function.walk([](Operation *op) { op->removeDiscardableAttr(tfl::kConversion); });
  return llvm::all_of(operatorsIn(function), [](tfl::Operator op) {
    return op->hasTrait<tfl::trait::Converts>() || tfl::inferenceTypeOf(op) == kFloat;
  });
}

/// Copies the function's device and inference type to its ops. Ops that already have a device keep
/// it, unless `isOverriding` is set.
void labelOps(func::FuncOp function, bool isOverriding) {
  function.walk([&](Operation *op) {
    if (isPlaceable(op) && (isOverriding || !tfl::deviceOf(op)))
      for (StringRef name : {tfl::kDevice, tfl::kInferenceType})
        op->setDiscardableAttr(name, function->getAttr(name));
  });
}

class GetAlternativeSubgraph : public impl::GetAlternativeSubgraphBase<GetAlternativeSubgraph> {
public:
  using GetAlternativeSubgraphBase::GetAlternativeSubgraphBase;

private:
  LogicalResult run(ModuleOp module) override {
    if (deviceSpecs.empty())
      return emitError(module.getLoc(), "no device is named; add device-specs, such as GPU");
    FailureOr<SmallVector<int>> devices = devicesNamed(*deviceSpecs);
    if (failed(devices))
      return failure();
    SymbolTable symbols(module);
    for (func::FuncOp function : llvm::to_vector(module.getOps<func::FuncOp>()))
      if (tfl::deviceOf(function) && tfl::isPartition(function) &&
          failed(addAlternatives(function, *devices, symbols)))
        return failure();
    return success();
  }

  LogicalResult addAlternatives(func::FuncOp function, ArrayRef<int> devices,
                                SymbolTable &symbols) {
    FailureOr<int> own = deviceNamed(tfl::deviceOf(function), function.getLoc());
    auto type = function->getAttrOfType<StringAttr>(tfl::kInferenceType);
    auto interface = function->getAttrOfType<StringAttr>(tfl::kInterfaceName);
    if (failed(own))
      return failure();
    if (!type || !interface)
      return function.emitError() << "a raised function needs the strings " << tfl::kInferenceType
                                  << " and " << tfl::kInterfaceName;
    for (int device : devices)
      for (StringRef wanted : {type.getValue(), StringRef(kFloat)}) {
        StringRef deviceName = system().devices[device].name;
        std::string name = tfl::implementationName(interface, deviceName, wanted);
        if ((device == *own && wanted == type) || symbols.lookup(name))
          continue;
        OwningOpRef<func::FuncOp> version = function.clone();
        version->setPrivate();
        version->setName(name);
        (*version)->setAttr(tfl::kDevice, StringAttr::get(&getContext(), deviceName));
        (*version)->setAttr(tfl::kInferenceType, StringAttr::get(&getContext(), wanted));
        if (adapt(*version, device, wanted != type))
          symbols.insert(version.release());
      }
    rewriteFor(*own, function, *settings);
    labelOps(function, /*isOverriding=*/false);
    return success();
  }

  bool adapt(func::FuncOp version, int device, bool becomesFloat) const {
    ArrayRef<EnabledRewrite> allowed = settings->rewrites[device];
    const EnabledRewrite *toFloat =
        llvm::find_if(allowed, [](EnabledRewrite choice) { return choice.rewrite->changesTypes; });
    if (becomesFloat && (toFloat == allowed.end() || !convertToFloat(version, *toFloat->rewrite)))
      return false;
    bool isAccepted = rewriteFor(device, version, *settings);
    labelOps(version, /*isOverriding=*/true);
    return isAccepted;
  }
};

/// Takes the device's name from the last word of the pass's name.
template <typename Base>
class DeviceTransform : public Base {
  LogicalResult runUnder(Operation *root) override {
    FailureOr<int> device =
        this->deviceNamed(this->getArgument().rsplit('-').second.upper(), root->getLoc());
    if (succeeded(device))
      rewriteFor(*device, root, *this->settings);
    return device;
  }
};

class DeviceTransformGpu
    : public DeviceTransform<impl::DeviceTransformGpuBase<DeviceTransformGpu>> {};
class DeviceTransformNnapi
    : public DeviceTransform<impl::DeviceTransformNnapiBase<DeviceTransformNnapi>> {};

} // namespace

} // namespace tac::compat
