#include "transforms/quantize/Variables.h"

#include "dialect/Bodies.h"
#include "dialect/Constants.h"
#include "dialect/ops/State.h"
#include "transforms/quantize/Conversions.h"

#include <map>
#include <set>

using namespace mlir;

namespace tac::quantize {

bool accessesVariable(Operation *op) { return isa<tfl::ReadVariableOp, tfl::AssignVariableOp>(op); }

Value accessedValue(Operation *access) {
  auto write = dyn_cast<tfl::AssignVariableOp>(access);
  return write ? Value(write.getValue()) : access->getResult(0);
}

SmallVector<Operation *> Variable::accesses() const {
  SmallVector<Operation *> all(reads.begin(), reads.end());
  llvm::append_range(all, writes);
  return all;
}

SmallVector<Value> Variable::writtenValues() const {
  return llvm::map_to_vector(writes, accessedValue);
}

/// Returns the keys of the resources that the handle may stand for. An empty key means any.
static std::set<std::string> resourcesOf(Value handle, const Copies &copies) {
  std::set<std::string> keys;
  llvm::SetVector<Value> reached;
  reached.insert(handle);
  // NOLINTNEXTLINE(modernize-loop-convert): the loop adds to the list.
  for (size_t next = 0; next < reached.size(); ++next) {
    Value value = reached[next];
    if (auto origin = value.getDefiningOp<tfl::HandleOp>())
      keys.insert(origin.getResourceKey());
    else if (copies.contains(value))
      reached.insert_range(copies.lookup(value));
    else
      keys.insert("");
  }
  return keys;
}

Variables::Variables(ModuleOp module) {
  if (!module.walk([](Operation *op) { return WalkResult(failure(accessesVariable(op))); })
           .wasInterrupted())
    return;
  copies = copiesIn(module);
  std::map<std::string, size_t> byKey;
  std::set<std::string> withUnknownUsers;
  module.walk([&](tfl::Operator op) {
    if (!accessesVariable(op)) {
      for (Value operand : op->getOperands())
        if (tfl::elementOf(operand.getType()) == tfl::Element::Resource &&
            tfl::bodyNames(op).empty())
          withUnknownUsers.merge(resourcesOf(operand, copies));
      return;
    }
    std::set<std::string> keys = resourcesOf(op->getOperand(0), copies);
    std::string key = keys.size() == 1 ? *keys.begin() : "";
    if (key.empty())
      withUnknownUsers.merge(keys);
    auto [entry, isNew] = byKey.try_emplace(key, variables.size());
    if (isNew)
      variables.emplace_back();
    indices[op] = entry->second;
    Variable &variable = variables[entry->second];
    (isa<tfl::ReadVariableOp>(*op) ? variable.reads : variable.writes).push_back(op);
  });
  for (const auto &[key, index] : byKey)
    variables[index].hasUnknownUsers =
        key.empty() || withUnknownUsers.contains(key) || withUnknownUsers.contains("");
}

const Variable *Variables::of(Operation *op) const {
  auto found = indices.find(op);
  return found == indices.end() ? nullptr : &variables[found->second];
}

SetVector<Value> Variables::loopOf(const Variable &variable,
                                   function_ref<bool(tfl::Operator)> follows) const {
  // Walk back from the writes, and then forward from the reads along the edges that were found.
  SetVector<Value> upstream;
  upstream.insert_range(variable.writtenValues());
  SetVector<Value> loop;
  DenseMap<Value, SmallVector<Value, 2>> successors;
  // NOLINTNEXTLINE(modernize-loop-convert): the loop adds to the list.
  for (size_t next = 0; next < upstream.size(); ++next) {
    Value tensor = upstream[next];
    auto op = tensor.getDefiningOp<tfl::Operator>();
    if (op && of(op) == &variable) {
      loop.insert(tensor);
      continue;
    }
    SmallVector<Value, 2> sources = copies.lookup(tensor);
    if (sources.empty() && op && follows(op))
      llvm::copy_if(op->getOperands(), std::back_inserter(sources), isFloat32);
    for (Value source : sources) {
      successors[source].push_back(tensor);
      upstream.insert(source);
    }
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the loop adds to the list.
  for (size_t next = 0; next < loop.size(); ++next)
    loop.insert_range(successors.lookup(loop[next]));
  loop.remove_if([](Value tensor) { return !isFloat32(tensor); });
  return loop;
}

SetVector<Value> Variables::movedValuesOf(const Variable &variable) const {
  return loopOf(variable, [](tfl::Operator op) {
    return op.getQuantizationSpec().rule == tfl::ScaleRule::Moves;
  });
}

SetVector<Value> Variables::feedbackOf(const Variable &variable) const {
  SetVector<Value> loop = loopOf(variable, [](tfl::Operator) { return true; });
  if (loop.size() == movedValuesOf(variable).size())
    loop.clear();
  return loop;
}

} // namespace tac::quantize
