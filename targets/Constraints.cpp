#include "targets/Constraints.h"

#include "dialect/Placement.h"
#include "dialect/SourceOps.h"
#include "dialect/TensorFacts.h"
#include "support/Error.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tac {

bool Constraint::matchesKind(tfl::Operator candidate) const {
  // Forbidding a kind of op avoids its kernel, which no longer runs once the op has been merged.
  return !op || tfl::isOfKind(candidate, *op) ||
         ((isPin || name) && tfl::anySourceOp(candidate, [&](const tfl::SourceOp &source) {
            return source.isOfKind(*op);
          }));
}

bool Constraint::matchesSourceOf(ModuleOp module) const {
  return (name || op) && tfl::anySourceOp(module, [&](const tfl::SourceOp &source) {
           return (!name || name->matches(source.name)) && (!op || source.isOfKind(*op));
         });
}

bool Constraint::matchesPlace(tfl::Operator candidate, StringRef subgraphName,
                              size_t subgraphIndex) const {
  if (subgraph) {
    size_t index = 0;
    bool isIndex = !subgraph->text().getAsInteger(10, index);
    if (isIndex ? index != subgraphIndex : !subgraph->matches(subgraphName))
      return false;
  }
  // Constraints apply to the model's own ops. An inserted conversion matches only by op kind.
  if (candidate->hasAttr(tfl::kConversion))
    return op.has_value() && !name;
  if (!name)
    return true;
  auto matches = [&](StringRef own) {
    return name->matches(own) || name->matches(tfl::withoutFormSuffix(own));
  };
  // A simplified op may have taken over the name of one that was removed.
  if (candidate->hasAttr(tfl::kSourceOps))
    return tfl::anySourceOp(candidate, [&](const tfl::SourceOp &own) { return matches(own.name); });
  return matches(tfl::opName(candidate));
}

llvm::Expected<Constraint> Constraint::parse(StringRef flag, StringRef value, Selector selector,
                                             bool isPin, ArrayRef<StringRef> deviceNames) {
  Constraint constraint;
  constraint.isPin = isPin;
  constraint.origin = ("--" + flag + "=" + printable(value)).str();
  if (!value.contains('='))
    return makeError("{0}: the device is missing; write --{1}={2}=DEVICE", constraint.origin, flag,
                     selector == ByOp ? "OP" : "REGEX");
  auto [selected, devices] = value.rsplit('=');
  SmallVector<StringRef> names = {devices};
  if (!llvm::is_contained(deviceNames, devices))
    names = llvm::to_vector(llvm::split(devices, ','));
  for (StringRef device : names) {
    std::optional<size_t> found = findName(device, deviceNames);
    if (!found)
      return makeError("{0}: unknown device {1}; {2}", constraint.origin, quote(device),
                       suggest(device, deviceNames));
    constraint.devices.push_back(static_cast<int>(*found));
  }

  if (selector == ByOp) {
    constraint.op = selected.str();
    return constraint;
  }
  llvm::Expected<Pattern> pattern = Pattern::parse(selected);
  if (!pattern)
    return makeError("{0}: {1}", constraint.origin, llvm::toString(pattern.takeError()));
  (selector == ByName ? constraint.name : constraint.subgraph) = std::move(*pattern);
  return constraint;
}

Pattern readPattern(const Json &json) {
  llvm::Expected<Pattern> pattern =
      Pattern::parse(json.isNumber() ? std::to_string(json.integer(0)) : json.string());
  if (pattern)
    return std::move(*pattern);
  json.fail(llvm::toString(pattern.takeError()));
  return {};
}

Constraint Constraint::read(const Json &json, ArrayRef<StringRef> deviceNames) {
  json.expectKeys({"name", "op", "subgraph", "pin", "forbid"});
  Constraint constraint;
  constraint.origin = json.place();
  if (Json name = json["name"])
    constraint.name = readPattern(name);
  if (Json subgraph = json["subgraph"])
    constraint.subgraph = readPattern(subgraph);
  if (Json op = json["op"])
    constraint.op = op.string();
  if (!constraint.name && !constraint.subgraph && !constraint.op)
    json.fail(R"(needs "name", "op" or "subgraph", to say which ops it is for)");

  constraint.isPin = static_cast<bool>(json["pin"]);
  if (constraint.isPin == static_cast<bool>(json["forbid"]))
    json.fail(R"(needs either "pin" or "forbid")");
  Json devices = json[constraint.isPin ? "pin" : "forbid"];
  for (const Json &device : devices.isArray() ? devices.elements() : std::vector{devices})
    constraint.devices.push_back(static_cast<int>(device.oneOf(deviceNames, "device")));
  if (constraint.devices.empty())
    devices.fail("must name a device");
  return constraint;
}

llvm::Expected<IoPlacement> IoPlacement::parse(StringRef flag, StringRef value,
                                               ArrayRef<StringRef> deviceNames) {
  TAC_ASSIGN(Constraint pin, Constraint::parse(flag, value, Constraint::ByName, true, deviceNames));
  if (pin.devices.size() != 1)
    return makeError("{0}: a tensor lives on one device; name one", pin.origin);
  return IoPlacement{pin.name.value_or(Pattern()), pin.devices.front(), pin.origin};
}

IoPlacement IoPlacement::read(const Json &json, ArrayRef<StringRef> deviceNames) {
  json.expectKeys({"name", "device"});
  return {json["name"] ? readPattern(json["name"]) : Pattern(),
          static_cast<int>(json["device"].oneOf(deviceNames, "device")), json.place()};
}

} // namespace tac
