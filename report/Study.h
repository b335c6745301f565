// A finished study as tables. docs/studies.md describes each.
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
  /// What it found, and how far that can be trusted.
  std::vector<std::string> notes;
  /// CSV has only the first.
  std::vector<Table> tables;
};

using StudyWriter = void (*)(const Study &, llvm::raw_ostream &);
/// By the path's extension.
llvm::Expected<StudyWriter> studyWriterFor(llvm::StringRef path);

/// For a terminal. Tables are cut to `mostRows`.
void writeText(const Study &study, size_t mostRows, llvm::raw_ostream &out);

} // namespace tac::report
