#include "flatbuffer/Importer.h"
#include "flatbuffer/Options.h"

#include "dialect/ElementTypes.h"
#include "dialect/ModelFacts.h"
#include "dialect/ops/ControlFlow.h"
#include "dialect/ops/Opaque.h"
#include "dialect/ops/Sources.h"
#include "support/Error.h"
#include "support/Text.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::flatbuffer {

namespace {

class SubgraphImporter {
public:
  SubgraphImporter(Importer &importer, uint32_t index, ArrayRef<int32_t> arenaOffsets)
      : importer(importer), index(index), subgraph(*importer.file.model().subgraphs()->Get(index)),
        arenaOffsets(arenaOffsets), builder(&importer.context), values(sizeOf(subgraph.tensors())),
        used(values.size()) {}

  llvm::Expected<func::FuncOp> run(const Boundary &boundary, ModuleOp module) {
    builder.setInsertionPointToEnd(module.getBody());
    StringAttr symbol = importer.symbols[index];
    auto function = func::FuncOp::create(builder, NameLoc::get(symbol), symbol,
                                         builder.getFunctionType({}, {}));
    builder.setInsertionPointToEnd(function.addEntryBlock());
    if (symbol != textOf(subgraph.name()))
      function->setAttr(tfl::kSubgraphName, builder.getStringAttr(textOf(subgraph.name())));
    if (subgraph.debug_metadata_index() != -1)
      function->setAttr(tfl::kDebugIndex,
                        builder.getI32IntegerAttr(subgraph.debug_metadata_index()));

    TAC_TRY(addArguments(function, boundary.inputs));
    for (uint32_t i = 0; i < sizeOf(subgraph.operators()); ++i)
      if (llvm::Error error = addOperator(i))
        return makeError("operator {0}: {1}", i, llvm::toString(std::move(error)));
    SmallVector<Value> results;
    for (int32_t output : boundary.outputs) {
      TAC_ASSIGN(results.emplace_back(), read(output));
    }
    TAC_TRY(addUnusedTensors());
    func::ReturnOp::create(builder, function.getLoc(), results);
    function.setType(builder.getFunctionType(function.getArgumentTypes(), TypeRange(results)));

    for (size_t i = sizeOf(subgraph.inputs()); i < boundary.inputs.size(); ++i)
      function.setArgAttr(i, tfl::kSignatureOnly, builder.getUnitAttr());
    for (size_t i = sizeOf(subgraph.outputs()); i < boundary.outputs.size(); ++i)
      function.setResultAttr(i, tfl::kSignatureOnly, builder.getUnitAttr());
    return function;
  }

private:
  llvm::Expected<tfl::TensorFacts> describe(int32_t tensor) {
    TAC_ASSIGN(tfl::TensorFacts facts, importTensor(importer, subgraph, tensor, used));
    if (static_cast<size_t>(tensor) < arenaOffsets.size() && arenaOffsets[tensor] != -1)
      facts.arenaOffset = builder.getI32IntegerAttr(arenaOffsets[tensor]);
    return facts;
  }

  static StringRef nameOf(const tfl::TensorFacts &facts) {
    return facts.name ? facts.name.getValue() : "";
  }

  Location locationOf(const tfl::TensorFacts &facts) {
    return facts.name ? Location(NameLoc::get(facts.name)) : builder.getUnknownLoc();
  }

  /// Drops the facts that the value's type and location already carry, and the empty data that some
  /// writers give every tensor.
  static tfl::TensorFacts attached(tfl::TensorFacts facts, bool isNamedByLocation) {
    facts.type = nullptr;
    if (isNamedByLocation)
      facts.name = nullptr;
    if (facts.data && facts.data.empty())
      facts.data = nullptr;
    return facts;
  }

  llvm::Error addArguments(func::FuncOp function, ArrayRef<int32_t> inputs) {
    SmallVector<DictionaryAttr> attributes;
    Block &block = function.front();
    for (int32_t input : inputs) {
      TAC_ASSIGN(tfl::TensorFacts facts, describe(input));
      values[input] = block.addArgument(facts.type.getValue(), locationOf(facts));
      NamedAttrList list;
      if (auto record = tfl::writeRecord(&importer.context, attached(facts, true)); !record.empty())
        list.append(tfl::kArgumentFacts, record);
      attributes.push_back(list.getDictionary(&importer.context));
    }
    function.setType(builder.getFunctionType(block.getArgumentTypes(), {}));
    function.setAllArgAttrs(attributes);
    return llvm::Error::success();
  }

  Value createSource(tfl::TensorFacts &facts) {
    Type type = facts.type.getValue();
    Location location = locationOf(facts);
    ElementsAttr data = std::exchange(facts.data, nullptr);
    bool isQuantized = data && data.getElementType() != getElementTypeOrSelf(type) &&
                       tfl::hasFixedWidth(tfl::elementOf(type).value_or(tfl::Element::String));
    if (tfl::SparsityAttr sparsity = std::exchange(facts.sparsity, nullptr)) {
      if (isQuantized)
        return tfl::SparseQConstOp::create(builder, location, type, facts.type, nullptr, sparsity,
                                           data);
      return tfl::SparseConstOp::create(builder, location, type, nullptr, sparsity, data);
    }
    if (isQuantized)
      return tfl::QConstOp::create(builder, location, type, facts.type, data);
    if (data)
      return tfl::ConstOp::create(builder, location, type, data);
    if (tfl::ExternalBufferAttr buffer = std::exchange(facts.externalBuffer, nullptr))
      return tfl::ExternalConstOp::create(builder, location, type, buffer);
    if (std::exchange(facts.isVariable, nullptr))
      return tfl::VariableOp::create(builder, location, type);
    return tfl::EmptyOp::create(builder, location, type);
  }

  /// Returns the tensor's value. If no op has written it, creates a source op before this first
  /// use.
  llvm::Expected<Value> read(int32_t tensor) {
    if (static_cast<size_t>(tensor) < values.size() && values[tensor])
      return values[tensor];
    TAC_ASSIGN(tfl::TensorFacts facts, describe(tensor));
    values[tensor] = createSource(facts);
    tfl::setFacts(values[tensor], attached(facts, true));
    return values[tensor];
  }

  Value absentOperand() {
    if (!none)
      none = tfl::NoValueOp::create(builder, builder.getUnknownLoc(), builder.getNoneType(), true);
    return none;
  }

  llvm::Error addUnusedTensors() {
    // Tensors with blockwise scales go first, so that the scales do not count as unused.
    for (bool hasDetails : {true, false})
      for (uint32_t i = 0; i < values.size(); ++i) {
        const wire::QuantizationParameters *parameters = subgraph.tensors()->Get(i)->quantization();
        if (!used[i] && hasDetails == (parameters && parameters->details()))
          TAC_TRY(read(static_cast<int32_t>(i)).takeError());
      }
    return llvm::Error::success();
  }

  RegisteredOperationName opFor(const wire::Operator &op, StringRef builtin) {
    const wire::LSTMOptions *lstm = op.builtin_options_as_LSTMOptions();
    if (builtin == "lstm" && lstm && lstm->kernel_type() == wire::LSTMKernelType::BASIC)
      return *RegisteredOperationName::lookup("tfl.basic_lstm", &importer.context);
    auto found = importer.opsByBuiltin.find(builtin);
    if (found != importer.opsByBuiltin.end())
      return found->second;
    return *RegisteredOperationName::lookup(TypeID::get<tfl::GenericOp>(), &importer.context);
  }

  llvm::Error addOptions(const wire::Operator &op, const tfl::OperatorFacts &facts,
                         OperationState &state) {
    OptionsReader reader{builder, importer.blobs, importer.symbols};
    std::optional<OptionsTable> own = optionsTableNamed(facts.optionsTable);
    const flatbuffers::Table *ownTable = nullptr;
    for (bool second : {false, true}) {
      auto kind =
          optionsTableTagged(second, second ? static_cast<uint8_t>(op.builtin_options_2_type())
                                            : static_cast<uint8_t>(op.builtin_options_type()));
      const auto *table = static_cast<const flatbuffers::Table *>(second ? op.builtin_options_2()
                                                                         : op.builtin_options());
      if (!kind || !table || kind->object->fields()->size() == 0)
        continue;
      if (ownTable || state.attributes.get(tfl::kOptions))
        return makeError("it has two tables of options");
      if (own && own->object == kind->object) {
        ownTable = table;
        continue;
      }
      NamedAttrList fields;
      TAC_TRY(reader.read(*kind, table, fields));
      state.addAttribute(tfl::kOptionsTable, builder.getStringAttr(kind->name()));
      state.addAttribute(tfl::kOptions, fields.getDictionary(&importer.context));
    }
    if (own)
      TAC_TRY(reader.read(*own, ownTable, state.attributes));
    if (!facts.impliedOption.empty() && !state.types.empty() &&
        state.attributes.get(facts.impliedOption) ==
            TypeAttr::get(getElementTypeOrSelf(state.types.back())))
      state.attributes.erase(facts.impliedOption);
    return llvm::Error::success();
  }

  llvm::Error addOperatorFacts(const wire::Operator &op, const wire::OperatorCode &code,
                               OperationState &state) {
    bool isCustom = state.name.getTypeID() == TypeID::get<tfl::CustomOp>();
    state.addAttribute(tfl::kVersion, builder.getI32IntegerAttr(code.version()));
    if (isCustom || sizeOf(code.custom_code()) != 0)
      state.addAttribute("custom_code", builder.getStringAttr(textOf(code.custom_code())));
    if (std::optional<StringRef> bytes = importer.file.customOptions(op)) {
      state.addAttribute(isCustom ? StringRef("custom_option") : StringRef(tfl::kCustomOptions),
                         importer.blobs.opaque(*bytes));
      if (!op.custom_options())
        state.addAttribute(tfl::kLargeCustomOptions, builder.getUnitAttr());
    }
    if (auto format = static_cast<uint8_t>(op.custom_options_format()))
      state.addAttribute(tfl::kCustomOptionsFormat, builder.getI32IntegerAttr(format));
    if (sizeOf(op.mutating_variable_inputs()) != 0) {
      const auto &flags = *op.mutating_variable_inputs();
      state.addAttribute(tfl::kMutatingInputs, builder.getDenseBoolArrayAttr(
                                                   SmallVector<bool>(flags.begin(), flags.end())));
    }
    if (op.debug_metadata_index() != -1)
      state.addAttribute(tfl::kDebugIndex, builder.getI32IntegerAttr(op.debug_metadata_index()));
    SmallVector<tfl::TensorFacts, 0> intermediates;
    for (int32_t tensor : valuesOf(op.intermediates())) {
      TAC_ASSIGN(intermediates.emplace_back(), describe(tensor));
    }
    if (!intermediates.empty())
      state.addAttribute(tfl::kIntermediates, tfl::writeRecords(&importer.context, intermediates));
    return llvm::Error::success();
  }

  /// Adjusts the few ops whose form in TensorFlow's dialect does not mirror their options table.
  void respell(OperationState &state, StringRef builtin) {
    TypeID kind = state.name.getTypeID();
    if (kind == TypeID::get<tfl::GenericOp>()) {
      state.addAttribute("kind", builder.getStringAttr(builtin));
    } else if (kind == TypeID::get<tfl::CallOnceOp>()) {
      StringRef name = "session_init_function";
      state.attributes.set(name, cast<FlatSymbolRefAttr>(state.attributes.get(name)).getAttr());
    } else if (kind == TypeID::get<tfl::WhileOp>()) {
      for (StringRef name : {"cond", "body"}) {
        // The call gets its types once the function that it names exists.
        OpBuilder inner(&importer.context);
        inner.createBlock(state.addRegion());
        func::CallOp::create(inner, builder.getUnknownLoc(),
                             cast<FlatSymbolRefAttr>(state.attributes.erase(name)), TypeRange());
      }
    } else if (state.name.hasTrait<OpTrait::OneRegion>()) {
      state.addRegion();
    } else if (builtin == "quantize" && !state.types.empty()) {
      state.addAttribute("qtype", TypeAttr::get(state.types.front()));
    }
  }

  llvm::Expected<tfl::TensorFacts> describeResult(int32_t tensor) {
    if (tensor == -1)
      return tfl::TensorFacts{.type = TypeAttr::get(builder.getNoneType())};
    TAC_ASSIGN(tfl::TensorFacts facts, describe(tensor));
    if ((facts.data && !facts.data.empty()) || facts.externalBuffer)
      return makeError("it writes tensor {0} {1}, which is constant", tensor, quote(nameOf(facts)));
    if (values[tensor] && facts.isVariable)
      return makeError("it writes the variable tensor {0} {1} after another op has read it, which "
                       "tac-opt cannot represent",
                       tensor, quote(nameOf(facts)));
    if (Operation *earlier = values[tensor] ? values[tensor].getDefiningOp() : nullptr)
      if (tfl::isSource(earlier))
        return makeError("it writes tensor {0} {1}, which has been read before; operators must be "
                         "in the order that they run",
                         tensor, quote(nameOf(facts)));
    return facts;
  }

  llvm::Error addOperator(uint32_t position) {
    const wire::Operator &op = *subgraph.operators()->Get(position);
    const auto *codes = importer.file.model().operator_codes();
    if (op.opcode_index() >= sizeOf(codes))
      return makeError("operator code {0} does not exist", op.opcode_index());
    const wire::OperatorCode &code = *codes->Get(op.opcode_index());
    std::string builtin = builtinName(std::max<int32_t>(code.deprecated_builtin_code(),
                                                        static_cast<int32_t>(code.builtin_code())));
    RegisteredOperationName name = opFor(op, builtin);
    OperationState state(builder.getUnknownLoc(), name);

    for (int32_t tensor : valuesOf(op.inputs())) {
      TAC_ASSIGN(state.operands.emplace_back(), tensor == -1 ? absentOperand() : read(tensor));
    }
    auto outputs = valuesOf(op.outputs());
    SmallVector<Attribute> results;
    for (int32_t tensor : outputs) {
      TAC_ASSIGN(tfl::TensorFacts facts, describeResult(tensor));
      state.addTypes(facts.type.getValue());
      if (results.empty())
        state.location = locationOf(facts);
      results.push_back(tfl::writeRecord(&importer.context, attached(facts, results.empty())));
    }
    if (outputs.empty())
      state.location = NameLoc::get(builder.getStringAttr(builtin + " " + Twine(position)));
    if (llvm::any_of(results, [](Attribute facts) { return !cast<DictionaryAttr>(facts).empty(); }))
      state.addAttribute(tfl::kResultFacts, builder.getArrayAttr(results));

    TAC_TRY(addOptions(op, name.getInterface<tfl::Operator>()->getFacts(), state));
    TAC_TRY(addOperatorFacts(op, code, state));
    respell(state, builtin);
    Operation *created = builder.create(state);
    for (auto [tensor, result] : llvm::zip_equal(outputs, created->getResults()))
      if (tensor != -1)
        values[tensor] = result;
    return llvm::Error::success();
  }

  Importer &importer;
  uint32_t index;
  const wire::SubGraph &subgraph;
  ArrayRef<int32_t> arenaOffsets;
  OpBuilder builder;
  /// By tensor index.
  std::vector<Value> values;
  std::vector<bool> used;
  Value none;
};

} // namespace

llvm::Expected<func::FuncOp> importSubgraph(Importer &importer, uint32_t index,
                                            const Boundary &boundary,
                                            ArrayRef<int32_t> arenaOffsets, ModuleOp module) {
  auto function = SubgraphImporter(importer, index, arenaOffsets).run(boundary, module);
  if (!function)
    return makeError("subgraph {0}: {1}", index, llvm::toString(function.takeError()));
  return function;
}

} // namespace tac::flatbuffer
