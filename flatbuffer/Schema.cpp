#include "flatbuffer/Schema.h"

#include "dialect/ElementTypes.h"
#include "flatbuffer/model_bfbs_generated.h"

#include "llvm/ADT/StringMap.h"

namespace tac::flatbuffer {

static_assert(FLATBUFFERS_LITTLEENDIAN, "weights and vectors are used as the file stores them");
static_assert(static_cast<size_t>(wire::TensorType::MAX) + 1 == tfl::kElementCount);

static constexpr llvm::StringLiteral kNewerBuiltinPrefix = "builtin_";

const reflection::Schema &schema() {
  // The embedded array is not aligned for the schema's 8-byte fields.
  static const std::vector<uint8_t> bytes(wire::ModelBinarySchema().begin(),
                                          wire::ModelBinarySchema().end());
  return *reflection::GetSchema(bytes.data());
}

static const reflection::Enum &optionsUnion(bool second) {
  return *schema().enums()->LookupByKey(second ? "tac.wire.BuiltinOptions2"
                                               : "tac.wire.BuiltinOptions");
}

llvm::StringRef OptionsTable::name() const { return withoutNamespace(object->name()); }

std::optional<OptionsTable> optionsTableTagged(bool inSecondUnion, uint8_t tag) {
  const auto &members = *optionsUnion(inSecondUnion).values();
  if (tag == 0 || tag >= members.size())
    return std::nullopt;
  return OptionsTable{schema().objects()->Get(members[tag]->union_type()->index()), inSecondUnion,
                      tag};
}

std::optional<OptionsTable> optionsTableNamed(llvm::StringRef name) {
  static const auto tables = [] {
    llvm::StringMap<std::optional<OptionsTable>> byName;
    for (bool second : {false, true})
      for (uint8_t tag = 1; auto table = optionsTableTagged(second, tag); ++tag)
        byName[table->name()] = table;
    return byName;
  }();
  return tables.lookup(name);
}

std::string builtinName(int32_t code) {
  llvm::StringRef name = wire::EnumNameBuiltinOperator(static_cast<wire::BuiltinOperator>(code));
  if (name.empty() ||
      code == static_cast<int32_t>(wire::BuiltinOperator::PLACEHOLDER_FOR_GREATER_OP_CODES))
    return kNewerBuiltinPrefix.str() + std::to_string(code);
  return name.lower();
}

std::optional<int32_t> builtinCode(llvm::StringRef name) {
  if (int32_t code = 0; name.consume_front(kNewerBuiltinPrefix))
    return name.getAsInteger(10, code) || code < 0 ? std::nullopt : std::optional(code);
  for (wire::BuiltinOperator code : wire::EnumValuesBuiltinOperator())
    if (name.equals_insensitive(wire::EnumNameBuiltinOperator(code)))
      return static_cast<int32_t>(code);
  return std::nullopt;
}

} // namespace tac::flatbuffer
