// One entry of a schedule, joined with the models that run its steps.
#pragma once

#include "runtime/DeviceModel.h"
#include "schedule/Schedule.h"

namespace tac::runtime {

using Devices = std::map<std::string, DeviceModel, std::less<>>;

/// A tensor that enters the program, leaves it, or passes between its steps.
struct Wire {
  /// Its present type, shape and size, with no data.
  TacTensor tensor{};
  /// The first port that reads or writes it. Its type is `kTacNoType` if there is none.
  Port port;
  bool isOutput = false;
  /// Whether the step that writes it is `isDynamic`.
  bool isDynamic = false;
  size_t readers = 0;
  /// Whether a kernel may write more than its size. Any copy that tac-opt adds may, even if a
  /// schedule denies it.
  bool mayGrow() const { return isDynamic || port.isComputed(); }
  /// For an output that is an input too: that input. Each has memory of its own, since the caller
  /// may set the one while it still reads the other.
  std::optional<size_t> copyOf;
  /// The wire whose memory it uses: itself, or an earlier one that is no longer needed by then.
  size_t owner = 0;
};

struct Step {
  const Schedule::Step *scheduled;
  DeviceModel *model;
  size_t signature;
  /// Names it in messages.
  std::string label;
  /// Wires, in the order of the signature.
  std::vector<size_t> inputs, outputs;
  /// The steps of the same frame that must finish first.
  std::vector<size_t> predecessors;
  /// Whether it is on the CPU, and its tensors may have other shapes in each frame.
  bool isDynamic = false;

  /// Ports count the inputs, and then the outputs.
  size_t wireAt(size_t port) const {
    return port < inputs.size() ? inputs[port] : outputs[port - inputs.size()];
  }
  /// Gives the model's input the shape of `tensor`.
  void resizeInput(size_t position, const TacTensor &tensor) const;
  /// Fills `layouts` with the shape that the model has for each output now.
  void getOutputShapes(std::span<Layout> layouts) const;
};

/// An input or an output, by its name in the source.
struct Endpoint {
  std::string name;
  size_t wire;
};

struct Program {
  Program(const Schedule::Entry &entry, Devices &devices);

  /// Gives each model its inputs' present shapes, and each wire the shape that follows from them.
  void propagateShapes();
  /// Whether some step may start before the one before it has finished.
  bool overlaps() const;

  /// These take a name in the signature or a tensor's name, and return the wire.
  size_t findInput(std::string_view name) const { return find(inputs, name, "input"); }
  size_t findOutput(std::string_view name) const { return find(outputs, name, "output"); }

  const Schedule::Entry &entry;
  /// The inputs come first.
  std::vector<Wire> wires;
  size_t inputWireCount = 0;
  std::vector<Endpoint> inputs, outputs;
  std::vector<Step> steps;
  /// The steps that each thread runs, in order. A device on the CPU has a lane of its own, and the
  /// devices on one accelerator share one.
  std::vector<std::vector<size_t>> lanes;

private:
  size_t find(const std::vector<Endpoint> &endpoints, std::string_view name,
              const char *what) const;
};

} // namespace tac::runtime
