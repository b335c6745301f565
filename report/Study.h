// A finished study as tables. docs/reference/studies.md describes each.
#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/JSON.h"

namespace tac::report {

struct Column {
  enum Unit : uint8_t { Text, Number, Microseconds, Fraction, Ratio };
  llvm::StringRef key, label;
  Unit unit = Text;
};

struct Table {
  llvm::StringRef key, title;
  std::vector<Column> columns;
  /// A column that a row lacks is null.
  std::vector<llvm::json::Object> rows;
};

struct Study {
  llvm::StringRef kind;
  std::string title;
  /// The study's findings and caveats.
  std::vector<std::string> notes;
  /// CSV output contains only the first table.
  std::vector<Table> tables;
};

using StudyWriter = void (*)(const Study &, llvm::raw_ostream &);
/// Selects a writer by the path's extension.
llvm::Expected<StudyWriter> studyWriterFor(llvm::StringRef path);

/// Writes the study for a terminal, with at most `mostRows` rows per table.
void writeText(const Study &study, size_t mostRows, llvm::raw_ostream &out);

} // namespace tac::report
