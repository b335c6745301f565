#include "dialect/ModelFacts.h"

#include "dialect/Constants.h"

using namespace mlir;

namespace tac::tfl {

SmallVector<Signature, 0> signaturesOf(ModuleOp module) {
  return readRecords<Signature>(module->getDiscardableAttr(kSignatures));
}

SmallVector<MetadataEntry, 0> metadataOf(ModuleOp module) {
  Attribute metadata = module->getDiscardableAttr(kMetadata);
  // TensorFlow stores metadata as a dictionary, which cannot hold duplicate names.
  if (auto byName = dyn_cast_or_null<DictionaryAttr>(metadata))
    return llvm::map_to_vector<0>(byName, [](NamedAttribute entry) {
      return MetadataEntry{entry.getName(), entry.getValue()};
    });
  return readRecords<MetadataEntry>(metadata);
}

bool hasMetadata(ModuleOp module, StringRef name) {
  return llvm::any_of(metadataOf(module),
                      [&](const MetadataEntry &entry) { return entry.name == name; });
}

StringRef subgraphName(func::FuncOp function) {
  auto name = function->getAttrOfType<StringAttr>(kSubgraphName);
  return name ? name.getValue() : function.getSymName();
}

ArrayRef<int32_t> controlPredecessors(Operation *op) {
  auto ids = dyn_cast_or_null<DenseI32ArrayAttr>(op->getDiscardableAttr(kControlAfter));
  return ids ? ids.asArrayRef() : ArrayRef<int32_t>();
}

std::optional<int32_t> controlId(Operation *op) {
  if (auto id = dyn_cast_or_null<IntegerAttr>(op->getDiscardableAttr(kControlId)))
    return static_cast<int32_t>(id.getInt());
  return std::nullopt;
}

static bool isBytes(Attribute attribute) { return getBytes(attribute).has_value(); }

static bool isI32(Attribute attribute) {
  auto integer = dyn_cast<IntegerAttr>(attribute);
  return integer && integer.getType().isSignlessInteger(32);
}

static bool namesPositions(ArrayAttr names, DenseI32ArrayAttr positions, unsigned count) {
  return names.size() == static_cast<size_t>(positions.size()) &&
         llvm::all_of(names, llvm::IsaPred<StringAttr>) &&
         llvm::all_of(positions.asArrayRef(),
                      [&](int32_t position) { return static_cast<unsigned>(position) < count; });
}

static LogicalResult verifySignatures(Operation *module, ArrayAttr list) {
  llvm::StringMap<func::FuncOp> functions;
  for (Region &region : module->getRegions())
    for (auto function : region.getOps<func::FuncOp>())
      functions[function.getSymName()] = function;
  for (Attribute attribute : list) {
    if (failed(verifyRecord<Signature>(
            module, attribute, "a signature",
            {"key", "function", "input_names", "output_names", "inputs", "outputs"})))
      return failure();
    auto signature = readRecord<Signature>(attribute);
    func::FuncOp function = functions.lookup(signature.function.getValue());
    if (!function ||
        !namesPositions(signature.inputNames, signature.inputs, function.getNumArguments()) ||
        !namesPositions(signature.outputNames, signature.outputs, function.getNumResults()))
      return module->emitError() << "signature " << signature.key
                                 << " must name arguments and results of a function";
  }
  return success();
}

template <typename Record>
static LogicalResult verifyHoldsBytes(Operation *op, Attribute attribute, StringRef what,
                                      StringRef required) {
  if (failed(verifyRecord<Record>(op, attribute, what, {required})))
    return failure();
  Attribute data = readRecord<Record>(attribute).data;
  return !data || isBytes(data) ? success() : op->emitError() << what << " must hold bytes";
}

LogicalResult verifyModelFact(Operation *op, NamedAttribute attribute) {
  StringRef name = attribute.getName();
  Attribute value = attribute.getValue();
  auto require = [&](bool isValid, StringRef kind) -> LogicalResult {
    return isValid ? success() : op->emitError() << attribute.getName() << " must be " << kind;
  };
  auto list = dyn_cast<ArrayAttr>(value);
  auto verifyEach = [&](function_ref<LogicalResult(Attribute)> verify) {
    if (!list)
      return require(false, "a list");
    return success(llvm::all_of(list, [&](Attribute entry) { return succeeded(verify(entry)); }));
  };

  if (name == kVersion || name == kControlId || name == kDebugIndex || name == kCustomOptionsFormat)
    return require(isI32(value), "an i32");
  if (name == kOptionsTable || name == kSubgraphName || name == kDescription)
    return require(isa<StringAttr>(value), "a string");
  if (name == kOptions)
    return require(isa<DictionaryAttr>(value), "a dictionary");
  if (name == kCustomOptions)
    return require(isBytes(value), "bytes");
  if (name == kMutatingInputs)
    return require(isa<DenseBoolArrayAttr>(value), "an array of i1");
  if (name == kControlAfter)
    return require(isa<DenseI32ArrayAttr>(value), "an array of i32");
  if (name == kMetadataBuffers)
    return require(list && llvm::all_of(list, isBytes), "a list of bytes");
  if (name == kSignatures)
    return list ? verifySignatures(op, list) : require(false, "a list");
  if (name == kAttachedFiles)
    return verifyHoldsBytes<Trailer>(op, value, "the attached archive", "data");
  if (name == kTrailers)
    return verifyEach(
        [&](Attribute entry) { return verifyHoldsBytes<Trailer>(op, entry, "a trailer", "data"); });
  if (name != kMetadata)
    return success();
  if (auto byName = dyn_cast<DictionaryAttr>(value))
    return require(llvm::all_of(byName, [](NamedAttribute e) { return isBytes(e.getValue()); }),
                   "a dictionary of strings");
  return verifyEach([&](Attribute entry) {
    return verifyHoldsBytes<MetadataEntry>(op, entry, "a metadata entry", "name");
  });
}

} // namespace tac::tfl
