// Writers for a plan's other output formats, and helpers shared with study reports.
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
/// Selects a writer by the path's extension.
llvm::Expected<PlanWriter> writerFor(llvm::StringRef path);

/// Escapes a CSV cell, so that a spreadsheet neither splits it nor evaluates it as a formula.
std::string csvText(llvm::StringRef text);

/// Writes a self-contained HTML page. `view` names the script in report/page that renders `json`.
void writePage(llvm::StringRef view, llvm::StringRef json, llvm::raw_ostream &out);

} // namespace tac::report
