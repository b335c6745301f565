#include "driver/DeviceModels.h"

#include "dialect/Bodies.h"
#include "dialect/DynamicSizes.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "driver/LateResults.h"
#include "driver/ScheduledFiles.h"
#include "flatbuffer/Export.h"
#include "support/Error.h"
#include "support/Text.h"
#include "transforms/simplify/Calls.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"

#include <numeric>

using namespace mlir;

namespace tac {

namespace {

/// Adds a host step that returns the constant outputs, since every output must come from a step.
void addConstantStep(func::FuncOp entry, StringRef host, SymbolTable &symbols) {
  Operation *terminator = entry.front().getTerminator();
  llvm::SetVector<Value> constants;
  for (Value output : terminator->getOperands())
    if (output.getDefiningOp() && !output.getDefiningOp<func::CallOp>())
      constants.insert(output);
  if (constants.empty())
    return;

  OpBuilder builder(terminator);
  auto step = func::FuncOp::create(entry.getLoc(), "constants",
                                   builder.getFunctionType({}, TypeRange(constants.getArrayRef())));
  step->setAttr(tfl::kDevice, builder.getStringAttr(host));
  step->setAttr(tfl::kInterfaceName, step.getSymNameAttr());
  symbols.insert(step);
  OpBuilder inner = OpBuilder::atBlockEnd(step.addEntryBlock());
  Copier copier(cast<ModuleOp>(symbols.getOp()));
  func::ReturnOp::create(inner, entry.getLoc(), llvm::map_to_vector(constants, [&](Value constant) {
                           return copier.copyConstant(inner, constant);
                         }));
  auto call = func::CallOp::create(builder, entry.getLoc(), step);
  for (auto [constant, result] : llvm::zip_equal(constants, call.getResults()))
    terminator->replaceUsesOfWith(constant, result);
}

/// Adds what the plan knows of a step. Steps have the numbers of their partitions, and the one
/// that returns constants has none.
void describeStep(func::FuncOp function, const report::Subgraph &planned, Schedule::Step &step) {
  int32_t index = tfl::partitionNumberOf(function);
  // Nothing is known of a custom op's kernel, or of the shape that a variable holds.
  step.hasFixedSizes = llvm::none_of(function.getOps(), [](Operation &op) {
    return tfl::allocatesResultsLate(&op) || (isa<tfl::Operator>(op) && !isMemoryEffectFree(&op));
  });
  step.predictedUs = 0;
  step.isStateful = false;
  if (index == tfl::kNoPartition)
    return;
  const report::Partition &partition = planned.partitions[index];
  step.predictedUs = partition.launchUs + partition.computeUs + partition.bodiesUs;
  step.startUs = partition.startUs;
  step.isStateful = partition.hasState;
  if (planned.overlaps)
    step.after.assign(partition.after.begin(), partition.after.end());
}

/// Names the wires of one entry function. A wire is a tensor that passes between steps.
class Wires {
public:
  /// Returns the tensor's name. The first request decides it, with a suffix if it is not unique.
  std::string name(Value tensor, StringRef wanted) {
    auto [entry, isNew] = names.try_emplace(tensor);
    if (isNew) {
      std::string base =
          wanted.empty() ? "t" + std::to_string(names.size() - 1) : printable(wanted);
      entry->second = base;
      while (!taken.insert(entry->second).second)
        entry->second = base + "_" + std::to_string(++repeats);
    }
    return entry->second;
  }

private:
  llvm::DenseMap<Value, std::string> names;
  /// "self" is reserved, because Python passes wires as keyword arguments of a method.
  llvm::StringSet<> taken = {"self"};
  size_t repeats = 0;
};

class Scheduler {
public:
  Scheduler(ModuleOp module, const System &system)
      : symbols(module), builder(module.getContext()), system(system),
        sourceSignatures(tfl::signaturesOf(module)) {}

  llvm::Error addEntry(func::FuncOp function, size_t subgraph, const report::Subgraph &planned) {
    addConstantStep(function, system.devices[system.host].name, symbols);
    ValueRange arguments = function.getArguments();
    ValueRange results = function.front().getTerminator()->getOperands();
    auto own = llvm::filter_to_vector<0>(sourceSignatures, [&](const tfl::Signature &signature) {
      return signature.function.getAttr() == function.getSymNameAttr();
    });
    Wires wires;
    SmallVector<Schedule::Entry, 1> entries(std::max<size_t>(own.size(), 1));
    for (auto [signature, entry] : llvm::zip(own, entries)) {
      entry.signature = validUtf8(signature.key);
      entry.signatureInputs = nameAfter(signature.inputNames, signature.inputs, arguments, wires);
      entry.signatureOutputs = nameAfter(signature.outputNames, signature.outputs, results, wires);
    }

    std::vector<std::string> inputs;
    for (BlockArgument argument : function.getArguments())
      if (!function.getArgAttr(argument.getArgNumber(), tfl::kSignatureOnly))
        inputs.push_back(wires.name(argument, tfl::tensorName(argument)));
    std::vector<Schedule::Step> steps;
    for (auto call : function.getOps<func::CallOp>()) {
      TAC_ASSIGN(steps.emplace_back(), addStep(call, wires, planned));
    }
    std::vector<std::string> outputs;
    for (auto [position, result] : llvm::enumerate(results))
      if (!function.getResultAttr(position, tfl::kSignatureOnly))
        outputs.push_back(wires.name(result, ""));

    for (Schedule::Entry &entry : entries) {
      std::tie(entry.subgraph, entry.inputs, entry.outputs, entry.steps) =
          std::tie(subgraph, inputs, outputs, steps);
      entry.predictedUs = planned.totalUs;
      entry.periodUs = planned.periodUs;
      entry.isConcurrent = planned.overlaps;
      schedule.entries.push_back(std::move(entry));
    }
    return llvm::Error::success();
  }

  Schedule schedule;
  llvm::StringMap<SmallVector<tfl::Signature, 0>> signaturesByDevice;

private:
  static std::vector<std::pair<std::string, std::string>>
  nameAfter(ArrayAttr names, ArrayRef<int32_t> positions, ValueRange tensors, Wires &wires) {
    std::vector<std::pair<std::string, std::string>> map;
    for (auto [name, position] : llvm::zip_equal(names.getAsValueRange<StringAttr>(), positions))
      map.emplace_back(validUtf8(name), wires.name(tensors[position], name));
    return map;
  }

  std::pair<ArrayAttr, DenseI32ArrayAttr> inOrder(const std::vector<std::string> &names) {
    SmallVector<int32_t> positions(names.size());
    std::iota(positions.begin(), positions.end(), 0);
    return {builder.getStrArrayAttr(SmallVector<StringRef>(names.begin(), names.end())),
            builder.getDenseI32ArrayAttr(positions)};
  }

  llvm::Expected<Schedule::Step> addStep(func::CallOp call, Wires &wires,
                                         const report::Subgraph &planned) {
    auto partition = symbols.lookup<func::FuncOp>(call.getCalleeAttr().getAttr());
    Schedule::Step step{tfl::deviceOf(partition).str(), "p" + std::to_string(stepCount++)};
    describeStep(partition, planned, step);
    for (Value operand : call.getOperands()) {
      if (Operation *producer = operand.getDefiningOp(); producer && !isa<func::CallOp>(producer))
        return makeError("tensor {0} holds state that two partitions need; pin its users to one "
                         "device",
                         quote(tfl::tensorName(operand)));
      step.inputs.push_back(wires.name(operand, tfl::tensorName(operand)));
    }
    for (auto [result, returned] :
         llvm::zip_equal(call.getResults(), partition.front().getTerminator()->getOperands()))
      step.outputs.push_back(wires.name(result, tfl::tensorName(returned)));
    for (const Device &device : system.devices)
      if (device.name == step.device)
        copyLateResults(partition, device.target);

    auto &signatures = signaturesByDevice[step.device];
    if (signatures.empty())
      addFile(schedule, step.device);
    tfl::Signature &signature = signatures.emplace_back();
    signature.key = builder.getStringAttr(step.signature);
    signature.function = call.getCalleeAttr();
    std::tie(signature.inputNames, signature.inputs) = inOrder(step.inputs);
    std::tie(signature.outputNames, signature.outputs) = inOrder(step.outputs);
    return step;
  }

  SymbolTable symbols;
  Builder builder;
  const System &system;
  SmallVector<tfl::Signature, 0> sourceSignatures;
  size_t stepCount = 0;
};

} // namespace

llvm::Error emitDeviceModels(ModuleOp module, const System &system, const report::Plan &plan,
                             StringRef folder, OutputFiles &outputs, Diagnostics &diagnostics) {
  FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
  TAC_TRY(diagnostics.check(subgraphs));
  Scheduler scheduler(module, system);
  for (const Device &device : system.devices)
    if (device.runtime)
      scheduler.schedule.runtimes.emplace_back(device.name, *device.runtime);
  for (auto [index, function] : llvm::enumerate(subgraphs->inFileOrder())) {
    bool isBody = !subgraphs->callersOf(function).empty();
    if (isBody && subgraphs->isEntry(function))
      return diagnostics.inFile(
          makeError("subgraph {0} has a signature and is also an op's body, which one model per "
                    "device cannot express; use the flat model",
                    index));
    if (subgraphs->isEntry(function)) {
      if (llvm::Error error = scheduler.addEntry(function, index, plan.subgraphs[index]))
        return diagnostics.inFile(std::move(error));
    } else if (!isBody && !llvm::hasSingleElement(func::FuncOp(function).front())) {
      diagnostics.warn(llvm::formatv("no signature or builtin op runs subgraph {0}, so the models "
                                     "per device leave it out",
                                     index)
                           .str());
    }
  }

  TAC_TRY(outputs.startSet(folder, scheduledFiles(folder)));
  for (const auto &[device, file] : scheduler.schedule.files) {
    auto image = flatbuffer::exportFunctions(module, scheduler.signaturesByDevice[device]);
    if (!image)
      return diagnostics.inFile(image.takeError());
    TAC_TRY(outputs.addToSet(file, [&](raw_ostream &out) {
      image->writeTo(out);
      scheduler.schedule.fileBytes.emplace_back(file, out.tell());
    }));
  }
  return outputs.addToSet(kScheduleFile,
                          [&](raw_ostream &out) { out << toJson(scheduler.schedule); });
}

} // namespace tac
