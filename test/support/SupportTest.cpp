#include "support/Json.h"
#include "support/Pattern.h"
#include "support/Text.h"

#include <gtest/gtest.h>

namespace tac {
namespace {

std::string errorOf(llvm::StringRef text, llvm::function_ref<void(const Json &)> read = nullptr) {
  llvm::Expected<Json> json = Json::parse(text, "f.json");
  if (!json)
    return llvm::toString(json.takeError());
  read(*json);
  return llvm::toString(json->takeError());
}

TEST(Json, NamesTheKeyPathAndKeepsTheFirstError) {
  EXPECT_EQ(errorOf(R"({"a": [{"b": "x"}]})",
                    [](const Json &json) {
                      json["a"].elements()[0]["b"].number();
                      json["c"].string();
                    }),
            R"(f.json: a[0].b: must be a number, not "x")");
}

TEST(Json, OffersTheNearestKey) {
  EXPECT_EQ(
      errorOf(R"({"hots": 1})", [](const Json &json) { json.expectKeys({"host", "links"}); }),
      "f.json: unknown key 'hots' at line 1, column 2; did you mean 'host'? Valid: host, links");
}

TEST(Json, RefusesWhatTheLibraryWouldLetPass) {
  EXPECT_EQ(errorOf(R"({"a": 1, "a": 2})"),
            "f.json: the key 'a' appears twice in one object; remove one");
  EXPECT_EQ(errorOf(std::string(100, '[')), "f.json: values are nested more than 64 deep");
  EXPECT_EQ(errorOf("1.5", [](const Json &json) { json.integer(0); }),
            "f.json: must be a whole number of 0 or more, not 1.5");
}

TEST(Json, ReadsByteOrderMarksAndComments) {
  auto isSeven = [](const Json &json) { EXPECT_EQ(json.integer(0), 7); };
  EXPECT_EQ(errorOf("\xEF\xBB\xBF// seven\r\n7", isSeven), "");
  EXPECT_EQ(errorOf({"\xFF\xFE\x37\x00", 4}, isSeven), "");
}

TEST(Pattern, IsUnanchoredAndKnowsShorthands) {
  Pattern pattern = llvm::cantFail(Pattern::parse(R"(conv_\d+[\w.]$)"));
  EXPECT_TRUE(pattern.matches("model/conv_12a"));
  EXPECT_FALSE(pattern.matches("model/conv_dd"));
  EXPECT_TRUE(llvm::errorToBool(Pattern::parse("(").takeError()));
}

TEST(Text, NamesCannotDriveATerminal) {
  EXPECT_EQ(quote("a\x1b[2J\n\xff"), "'a\\x1b[2J\\x0a\xEF\xBF\xBD'");
}

} // namespace
} // namespace tac
