#include "runtime/Program.h"

#include "runtime/Sharing.h"

#include <algorithm>
#include <set>
#include <utility>

namespace tac::runtime {

namespace {

constexpr const char *kRemedy = "; write the folder again with tac-opt --emit-devices";

class Linker {
public:
  Linker(Program &program, Devices &devices) : program(program), devices(devices) {}

  void link() {
    const Schedule::Entry &entry = program.entry;
    program.inputs = endpointsOf(entry.signatureInputs, entry.inputs);
    program.inputWireCount = program.wires.size();
    for (const Schedule::Step &step : entry.steps)
      addStep(step);
    program.outputs = endpointsOf(entry.signatureOutputs, entry.outputs);
    for (Endpoint &output : program.outputs) {
      if (output.wire < program.inputWireCount) {
        Wire copy = program.wires[output.wire];
        ++program.wires[output.wire].readers;
        copy.copyOf = std::exchange(output.wire, program.wires.size());
        program.wires.push_back(std::move(copy));
      }
      program.wires[output.wire].isOutput = true;
    }
    shareMemory(program);
  }

private:
  size_t wireNamed(const std::string &name) {
    auto [entry, isNew] = wires.try_emplace(name, program.wires.size());
    if (isNew)
      program.wires.emplace_back();
    return entry->second;
  }

  /// Lists the signature's names, and then the wires that have none.
  std::vector<Endpoint> endpointsOf(const Schedule::Map<std::string> &named,
                                    const std::vector<std::string> &all) {
    std::vector<Endpoint> endpoints;
    std::set<std::string_view> listed;
    for (const auto &[name, wire] : named) {
      endpoints.push_back({name, wireNamed(wire)});
      listed.insert(wire);
    }
    for (const std::string &wire : all)
      if (listed.insert(wire).second)
        endpoints.push_back({wire, wireNamed(wire)});
    return endpoints;
  }

  std::vector<size_t> connect(const Step &step, const std::vector<Port> &ports,
                              const std::vector<std::string> &scheduled) {
    std::multiset<std::string_view> names;
    for (const Port &port : ports)
      names.insert(port.name);
    if (names != std::multiset<std::string_view>(scheduled.begin(), scheduled.end()))
      throw Error(step.label + " has other inputs or outputs than schedule.json lists" + kRemedy);
    std::vector<size_t> connected;
    for (const Port &port : ports) {
      Wire &wire = program.wires[connected.emplace_back(wireNamed(port.name))];
      if (wire.port.type.type == kTacNoType) {
        wire.port = port;
        wire.tensor = port.type;
      }
      if (wire.tensor.type != port.type.type)
        throw Error(step.label + " takes " + quote(port.name) + " as " + describe(port.type) +
                    ", but it is " + describe(wire.tensor) + kRemedy);
    }
    return connected;
  }

  /// An input starts with the shape that its first reader stores. A dynamic wire must turn out to
  /// have the shape that an accelerator which reads it stores.
  void takeStoredShape(const Step &step, size_t position) {
    const DeviceModel &model = *step.model;
    Layout layout;
    check(model.litert.GetCompiledModelInputTensorLayout(model.compiled(), step.signature, position,
                                                         &layout),
          step.label, "give the shape of an input");
    TacTensor &tensor = program.wires[step.inputs[position]].tensor;
    setShape(tensor, layout);
    tensor.bytes = byteSizeOf(tensor);
  }

  void addStep(const Schedule::Step &scheduled) {
    size_t index = program.steps.size();
    DeviceModel &model = devices.find(scheduled.device)->second;
    Step step{&scheduled, &model, model.findSignature(scheduled.signature),
              model.label + ": signature " + quote(scheduled.signature)};
    step.inputs = connect(step, model.inputsOf(step.signature), scheduled.inputs);
    step.outputs = connect(step, model.outputsOf(step.signature), scheduled.outputs);
    producers.resize(program.wires.size(), index);

    std::set<size_t> predecessors(scheduled.after.begin(), scheduled.after.end());
    for (size_t position = 0; position < step.inputs.size(); ++position) {
      size_t wire = step.inputs[position];
      bool isFirstReader = program.wires[wire].readers++ == 0;
      if (wire >= program.inputWireCount)
        predecessors.insert(producers[wire]);
      if (wire < program.inputWireCount ? isFirstReader
                                        : program.wires[wire].isDynamic && !model.backend.isOnCpu())
        takeStoredShape(step, position);
    }
    if (index > 0 && !program.entry.isConcurrent)
      predecessors.insert(index - 1);

    bool isOnCpu = model.backend.isOnCpu();
    auto isString = [&](size_t wire) { return program.wires[wire].tensor.type == kTacString; };
    step.isDynamic =
        isOnCpu && (!scheduled.hasFixedSizes || std::ranges::any_of(step.outputs, isString) ||
                    std::ranges::any_of(
                        step.inputs, [&](size_t wire) { return program.wires[wire].isDynamic; }));
    for (size_t wire : step.outputs)
      program.wires[wire].isDynamic = step.isDynamic;

    auto [lane, isNew] = lanes.try_emplace(
        {isOnCpu, isOnCpu ? scheduled.device : model.backend.accelerator}, program.lanes.size());
    if (isNew)
      program.lanes.emplace_back();
    else
      predecessors.insert(program.lanes[lane->second].back());
    program.lanes[lane->second].push_back(index);
    step.predecessors.assign(predecessors.begin(), predecessors.end());
    program.steps.push_back(std::move(step));
  }

  Program &program;
  Devices &devices;
  std::map<std::string, size_t> wires;
  /// By wire: the step that writes it, unless it is an input.
  std::vector<size_t> producers;
  std::map<std::pair<bool, std::string>, size_t> lanes;
};

} // namespace

Program::Program(const Schedule::Entry &entry, Devices &devices) : entry(entry) {
  Linker(*this, devices).link();
}

void Step::resizeInput(size_t position, const TacTensor &tensor) const {
  const LiteRt &litert = model->litert;
  Layout present;
  check(litert.GetCompiledModelInputTensorLayout(model->compiled(), signature, position, &present),
        label, "give the shape of an input");
  if (!hasShape(tensor, present))
    check(litert.CompiledModelResizeInputTensorNonStrict(model->compiled(), signature, position,
                                                         tensor.shape, tensor.rank),
          label, ("resize an input to " + describe(tensor)).c_str());
}

void Step::getOutputShapes(std::span<Layout> layouts) const {
  if (outputs.empty())
    return;
  check(model->litert.GetCompiledModelOutputTensorLayouts(model->compiled(), signature,
                                                          outputs.size(), layouts.data(), false),
        label, "prepare its ops for these inputs");
}

void Program::propagateShapes() {
  for (Wire &wire : wires)
    if (wire.copyOf)
      wire.tensor = wires[*wire.copyOf].tensor;
  for (const Step &step : steps) {
    // A dynamic step is prepared as it runs, since only then are its inputs' shapes known.
    if (step.isDynamic)
      continue;
    for (size_t position = 0; position < step.inputs.size(); ++position)
      step.resizeInput(position, wires[step.inputs[position]].tensor);
    std::vector<Layout> layouts(step.outputs.size());
    step.getOutputShapes(layouts);
    for (size_t position = 0; position < step.outputs.size(); ++position) {
      TacTensor &tensor = wires[step.outputs[position]].tensor;
      setShape(tensor, layouts[position]);
      tensor.bytes = byteSizeOf(tensor);
    }
  }
}

bool Program::overlaps() const {
  for (size_t index = 1; index < steps.size(); ++index)
    if (steps[index].predecessors.empty() || steps[index].predecessors.back() != index - 1)
      return true;
  return false;
}

size_t Program::find(const std::vector<Endpoint> &endpoints, std::string_view name,
                     const char *what) const {
  if (auto found = std::ranges::find(endpoints, name, &Endpoint::name); found != endpoints.end())
    return found->wire;
  auto hasTensorName = [&](const Endpoint &own) { return wires[own.wire].port.tensorName == name; };
  auto found = std::ranges::find_if(endpoints, hasTensorName);
  if (found != endpoints.end() && std::ranges::all_of(endpoints, [&](const Endpoint &other) {
        return other.wire == found->wire || !hasTensorName(other);
      }))
    return found->wire;
  std::vector<std::string_view> names;
  names.reserve(endpoints.size());
  for (const Endpoint &endpoint : endpoints)
    names.emplace_back(endpoint.name);
  throw Error(std::string("there is no ") + what + " " + quote(name) + schedule::hint(name, names));
}

} // namespace tac::runtime
