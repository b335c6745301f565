#include "report/Study.h"

#include "report/Formats.h"
#include "support/Error.h"
#include "support/Text.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Locale.h"
#include "llvm/Support/Path.h"

using llvm::formatv;
using llvm::StringRef;
using llvm::json::Value;

namespace tac::report {

namespace {

const Value &cellOf(const llvm::json::Object &row, const Column &column) {
  static const Value null = nullptr;
  const Value *cell = row.get(column.key);
  return cell ? *cell : null;
}

/// Formats a number to 12 digits, which hides floating-point noise.
std::string plainNumber(double number) { return formatv("{0}", llvm::format("%.12g", number)); }

std::string shown(const Value &cell, Column::Unit unit) {
  if (std::optional<bool> truth = cell.getAsBoolean())
    return *truth ? "yes" : "no";
  std::optional<double> number = cell.getAsNumber();
  if (!number)
    return printable(cell.getAsString().value_or(""));
  if (unit == Column::Microseconds)
    return (*number < 0 ? "-" : "") + duration(std::abs(*number));
  if (unit == Column::Fraction)
    return formatv("{0:f1}%", *number * 100);
  return unit == Column::Ratio ? formatv("{0:f2}x", *number).str() : plainNumber(*number);
}

void writeTable(const Table &table, size_t mostRows, llvm::raw_ostream &out) {
  llvm::ArrayRef<llvm::json::Object> rows = llvm::ArrayRef(table.rows).take_front(mostRows);
  std::vector<std::string> lines(rows.size() + 1);
  auto widthOf = [](StringRef text) { return std::max(llvm::sys::locale::columnWidth(text), 0); };
  for (const Column &column : table.columns) {
    std::vector<std::string> cells = {column.label.str()};
    for (const llvm::json::Object &row : rows)
      cells.push_back(shown(cellOf(row, column), column.unit));
    // Keep the end of a long name: converters join the names of fused ops, which differ at the end.
    constexpr size_t kLongestName = 60;
    for (std::string &cell : cells)
      if (column.key == "name" && cell.size() > kLongestName)
        cell = "..." + validUtf8(StringRef(cell).take_back(kLongestName));
    if (llvm::all_of(llvm::drop_begin(cells), [](StringRef cell) { return cell.empty(); }))
      continue;
    int width = std::ranges::max(llvm::map_to_vector(cells, widthOf));
    for (auto [line, cell] : llvm::zip_equal(lines, cells)) {
      std::string padding(width - widthOf(cell), ' ');
      line += "  " + (column.unit == Column::Text ? cell + padding : padding + cell);
    }
  }
  out << '\n' << table.title << ":\n";
  for (StringRef line : lines)
    out << line.rtrim() << '\n';
  if (rows.size() < table.rows.size())
    out << "  " << table.rows.size() - rows.size() << " more; -o FILE has them all\n";
}

void writeStudyCsv(const Study &study, llvm::raw_ostream &out) {
  const Table &table = study.tables.front();
  llvm::interleave(table.columns, out, [&](const Column &column) { out << column.key; }, ",");
  out << '\n';
  for (const llvm::json::Object &row : table.rows) {
    llvm::ListSeparator comma(",");
    for (const Column &column : table.columns) {
      const Value &cell = cellOf(row, column);
      out << comma;
      if (std::optional<double> number = cell.getAsNumber())
        out << plainNumber(*number);
      else if (cell.getAsBoolean())
        out << cell;
      else
        out << csvText(cell.getAsString().value_or(""));
    }
    out << '\n';
  }
}

void writeRows(const Table &table, llvm::json::OStream &json) {
  for (const llvm::json::Object &row : table.rows)
    json.rawValue([&](llvm::raw_ostream &out) {
      llvm::json::OStream line(out);
      line.object([&] {
        for (const Column &column : table.columns) {
          const Value &cell = cellOf(row, column);
          line.attributeBegin(column.key);
          cell.getAsNumber() ? line.rawValue(plainNumber(*cell.getAsNumber())) : line.value(cell);
          line.attributeEnd();
        }
      });
    });
}

/// Writes the study as JSON. With `isForPage`, also writes the layout of each table.
void writeDocument(const Study &study, bool isForPage, llvm::raw_ostream &out) {
  static constexpr std::array<StringRef, 5> kUnits = {"text", "number", "us", "fraction", "ratio"};
  llvm::json::OStream json(out, 2);
  json.object([&] {
    json.attribute("version", 1);
    json.attribute("study", study.kind);
    json.attribute("title", validUtf8(study.title));
    json.attribute("notes", llvm::json::Array(llvm::map_range(study.notes, validUtf8)));
    llvm::json::Array layouts;
    for (const Table &table : study.tables) {
      json.attributeArray(table.key, [&] { writeRows(table, json); });
      llvm::json::Array columns;
      for (const Column &column : table.columns)
        columns.push_back(llvm::json::Object{
            {"key", column.key}, {"label", column.label}, {"unit", kUnits[column.unit]}});
      layouts.push_back(llvm::json::Object{
          {"key", table.key}, {"title", table.title}, {"columns", std::move(columns)}});
    }
    if (isForPage)
      json.attribute("tables", std::move(layouts));
  });
  out << '\n';
}

void writeStudyJson(const Study &study, llvm::raw_ostream &out) {
  writeDocument(study, false, out);
}

void writeStudyHtml(const Study &study, llvm::raw_ostream &out) {
  std::string json;
  llvm::raw_string_ostream buffer(json);
  writeDocument(study, true, buffer);
  writePage("study", json, out);
}

} // namespace

llvm::Expected<StudyWriter> studyWriterFor(StringRef path) {
  if (auto writer = llvm::StringSwitch<StudyWriter>(llvm::sys::path::extension(path).lower())
                        .Case(".json", writeStudyJson)
                        .Case(".html", writeStudyHtml)
                        .Case(".csv", writeStudyCsv)
                        .Default(nullptr))
    return writer;
  return makeError("{0}: the extension picks the format; end the name in .json, .html or .csv",
                   printable(path));
}

void writeText(const Study &study, size_t mostRows, llvm::raw_ostream &out) {
  out << printable(study.title) << '\n';
  for (const std::string &note : study.notes)
    out << printable(note) << '\n';
  for (const Table &table : study.tables)
    if (!table.rows.empty())
      writeTable(table, mostRows, out);
}

} // namespace tac::report
