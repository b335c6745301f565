// The other forms of a plan, and what they share with those of a study.
#pragma once

#include "report/Plan.h"

#include "llvm/Support/Error.h"

namespace tac::report {

void writeCsv(const Plan &plan, llvm::raw_ostream &out);
void writeDot(const Plan &plan, llvm::raw_ostream &out);
void writeHtml(const Plan &plan, llvm::raw_ostream &out);
/// Node data for Google's Model Explorer.
void writeOverlay(const Plan &plan, llvm::raw_ostream &out);

using PlanWriter = void (*)(const Plan &, llvm::raw_ostream &);
/// By the path's extension.
llvm::Expected<PlanWriter> writerFor(llvm::StringRef path);

/// Quoted as needed, and never a formula to a spreadsheet.
std::string csvText(llvm::StringRef text);

/// A page that needs no other file. `view` names its script in report/page, which gets `json`.
void writePage(llvm::StringRef view, llvm::StringRef json, llvm::raw_ostream &out);

} // namespace tac::report
