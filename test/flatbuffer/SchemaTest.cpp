// The schema and the dialect are written apart. These tests hold them together.
#include "flatbuffer/Options.h"

#include "dialect/ElementTypes.h"
#include "dialect/Interfaces.h"
#include "driver/ModuleFiles.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <gtest/gtest.h>

namespace tac::flatbuffer {
namespace {

TEST(Schema, EveryBuiltinHasAnOpAndEveryOpABuiltin) {
  std::vector<std::string> inSchema;
  for (wire::BuiltinOperator code : wire::EnumValuesBuiltinOperator())
    if (code != wire::BuiltinOperator::PLACEHOLDER_FOR_GREATER_OP_CODES)
      inSchema.push_back(builtinName(static_cast<int32_t>(code)));
  llvm::sort(inSchema);
  auto context = makeContext();
  std::vector<llvm::StringRef> inDialect = tfl::builtinNames(*context);
  EXPECT_EQ(std::vector<std::string>(inDialect.begin(), inDialect.end()), inSchema);
}

TEST(Schema, EveryOptionIsAnAttributeOfItsOp) {
  auto context = makeContext();
  int fields = 0;
  for (mlir::RegisteredOperationName op : context->getRegisteredOperations()) {
    auto *model = op.getInterface<tfl::Operator>();
    // A loop's subgraphs are its regions.
    if (!model || model->getFacts().optionsTable.empty() || op.hasTrait<tfl::trait::Loops>())
      continue;
    std::optional<OptionsTable> table = optionsTableNamed(model->getFacts().optionsTable);
    if (!table)
      FAIL() << op.getStringRef().str() << " names no table of the schema";
    for (const reflection::Field *field : *table->object->fields()) {
      ++fields;
      EXPECT_TRUE(llvm::is_contained(op.getAttributeNames(), attributeName(*field)))
          << op.getStringRef().str() << " lacks " << attributeName(*field).str();
    }
  }
  EXPECT_GT(fields, 150);
}

TEST(Schema, EveryTableOfTheFirstUnionBelongsToAnOp) {
  auto context = makeContext();
  llvm::StringSet<> used = {"CallOptions"};
  for (const auto &entry : tfl::opsByBuiltin(*context))
    used.insert(entry.second.getInterface<tfl::Operator>()->getFacts().optionsTable);
  for (uint8_t tag = 1; auto table = optionsTableTagged(false, tag); ++tag)
    EXPECT_TRUE(used.contains(table->name())) << table->name().str();
}

TEST(Schema, EveryElementTypeMapsBothWays) {
  auto context = makeContext();
  for (wire::TensorType type : wire::EnumValuesTensorType()) {
    auto element = static_cast<tfl::Element>(type);
    EXPECT_EQ(tfl::elementOf(tfl::typeOf(element, context.get())), element);
    // FLOAT16 is f16, UINT4 is u4, and so on: the digits and the first letter agree.
    auto essence = [](llvm::StringRef name) {
      std::string digits = name.take_front().lower();
      llvm::copy_if(name, std::back_inserter(digits), llvm::isDigit);
      return digits;
    };
    EXPECT_EQ(essence(tfl::nameOf(element)), essence(wire::EnumNameTensorType(type)));
  }
}

} // namespace
} // namespace tac::flatbuffer
