#include "report/Formats.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/SHA256.h"

using llvm::StringRef;

namespace tac::report {

static StringRef pageFile(StringRef name) {
  static constexpr std::pair<llvm::StringLiteral, llvm::StringLiteral> kFiles[] = {
#include "report/PageFiles.inc"
  };
  return llvm::find_if(kFiles, [&](const auto &file) { return file.first == name; })->second;
}

void writePage(StringRef view, StringRef json, llvm::raw_ostream &out) {
  std::string script = pageFile("common.js").str();
  if (view == "plan")
    script += (pageFile("accuracy.js") + pageFile("memory.js")).str();
  script += pageFile((view + ".js").str());
  // Placeholders in the template are written as @name@.
  bool isName = true;
  for (StringRef part : llvm::split(pageFile("page.html"), '@')) {
    isName = !isName;
    if (!isName)
      out << part;
    else if (part == "style")
      out << pageFile("page.css");
    else if (part == "script")
      out << script;
    else if (part == "hash")
      out << llvm::encodeBase64(llvm::SHA256::hash(llvm::arrayRefFromStringRef(script)));
    else
      // Escape "<", which could end the HTML element. In JSON it occurs only inside strings.
      llvm::interleave(llvm::split(json, '<'), out, "\\u003c");
  }
}

void writeHtml(const Plan &plan, llvm::raw_ostream &out) {
  std::string json;
  llvm::raw_string_ostream buffer(json);
  writeJson(plan, buffer);
  writePage("plan", json, out);
}

} // namespace tac::report
