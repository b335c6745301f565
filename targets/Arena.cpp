#include "targets/Arena.h"

#include "targets/ConfigFiles.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tac {

/// No sum of sizes this large overflows.
static constexpr int64_t kMostBytes = int64_t{1} << 40;

Arena Arena::read(const Json &json, MLIRContext &context) {
  constexpr int64_t kMostAlignment = 4096, kMostOverhead = 1 << 24;
  json.expectKeys({"alignment", "fixed_bytes", "bytes_per_op", "bytes_per_tensor",
                   "bytes_per_input_or_output", "set_up_bytes", "set_up_bytes_per_tensor",
                   "set_up_bytes_of_op", "ops", "registrations"});
  Arena arena;
  if (Json value = json["alignment"])
    arena.alignment = std::max<int64_t>(value.integer(1, kMostAlignment), 1);
  for (auto [key, field] : {std::pair{"fixed_bytes", &arena.fixedBytes},
                            {"bytes_per_op", &arena.bytesPerOp},
                            {"bytes_per_tensor", &arena.bytesPerTensor},
                            {"bytes_per_input_or_output", &arena.bytesPerInputOrOutput},
                            {"set_up_bytes", &arena.setUpBytes},
                            {"set_up_bytes_per_tensor", &arena.setUpBytesPerTensor}})
    if (Json value = json[key])
      *field = value.integer(0, kMostOverhead);

  if (Json value = json["set_up_bytes_of_op"])
    arena.setUp = OpScope{"", context}.readExpression(value);
  for (const auto &[name, entry] : opEntries(json["ops"], tfl::builtinNames(context))) {
    entry.expectKeys({"in_place", "scratch_bytes", "persistent_bytes", "optimized_scratch_bytes",
                      "optimized_persistent_bytes"});
    Kernel &kernel = arena.kernels[name];
    kernel.runsInPlace = entry["in_place"] && entry["in_place"].boolean();
    OpScope scope{name, context};
    for (auto [key, field] : {std::pair{"scratch_bytes", &kernel.scratch},
                              {"persistent_bytes", &kernel.persistent},
                              {"optimized_scratch_bytes", &kernel.optimizedScratch},
                              {"optimized_persistent_bytes", &kernel.optimizedPersistent}})
      if (Json value = entry[key])
        *field = value.isNumber() ? scope.parseExpression(llvm::itostr(value.integer(0)), value)
                                  : scope.readExpression(value);
  }
  for (const auto &[kind, value] : json["registrations"].members()) {
    // It goes into C++ source as it is.
    const std::string &method = arena.registrations[kind] = value.string();
    if (method.empty() || llvm::isDigit(method.front()) ||
        !llvm::all_of(method, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
      value.fail("must be the name of a C++ method, such as AddConv2D");
  }
  return arena;
}

const Arena::Kernel &Arena::kernelOf(tfl::Operator op) const {
  static const Kernel plain;
  auto found = kernels.find(op.getBuiltinName());
  return found == kernels.end() ? plain : found->second;
}

SmallVector<int64_t, 2> Arena::sizesOf(const std::optional<tfl::Expression> &expression,
                                       tfl::Operator op) const {
  SmallVector<int64_t, 2> sizes;
  if (!expression)
    return sizes;
  tfl::Datum value = expression->evaluate({op});
  for (const tfl::Datum &item : value.list() ? ArrayRef(*value.list()) : ArrayRef(value))
    if (double bytes = item.number().value_or(0); bytes > 0)
      sizes.push_back(aligned(static_cast<int64_t>(std::min<double>(bytes, kMostBytes))));
  return sizes;
}

SmallVector<int64_t, 2> Arena::scratchOf(tfl::Operator op) const {
  return sizesOf(kernelOf(op).scratch, op);
}

int64_t Arena::bookkeepingOf(tfl::Operator op) const {
  return bytesPerOp + (bytesPerTensor * op->getNumResults()) +
         llvm::sum_of(sizesOf(kernelOf(op).persistent, op));
}

std::pair<int64_t, int64_t> Arena::reserveOf(tfl::Operator op) const {
  const Kernel &kernel = kernelOf(op);
  return {llvm::sum_of(sizesOf(kernel.optimizedScratch, op)),
          llvm::sum_of(sizesOf(kernel.optimizedPersistent, op))};
}

int64_t Arena::setUpOf(tfl::Operator op) const { return llvm::sum_of(sizesOf(setUp, op)); }

std::string Arena::registrationOf(tfl::Operator op) const {
  if (auto own = registrations.find(tfl::displayKind(op)); own != registrations.end())
    return own->second;
  if (op.getBuiltinName() == "custom")
    return "";
  return "Add" + llvm::convertToCamelFromSnakeCase(op.getBuiltinName(), /*capitalizeFirst=*/true);
}

} // namespace tac
