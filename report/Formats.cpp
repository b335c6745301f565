#include "report/Formats.h"

#include "support/Error.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

#include <set>

using llvm::formatv;
using llvm::StringRef;

namespace tac::report {

/// Returns the device's colour from the Okabe-Ito palette, lightened for black text. The host is
/// grey.
static StringRef colourOf(const Plan &plan, int device) {
  static constexpr std::array<StringRef, 6> kColours = {"#8ecbf0", "#f2c066", "#66c5ab",
                                                        "#e0afca", "#f6ef8e", "#e69e66"};
  if (device == plan.host)
    return "#d0d0d0";
  return kColours[(device - (device > plan.host ? 1 : 0)) % kColours.size()];
}

llvm::Expected<PlanWriter> writerFor(StringRef path) {
  if (auto writer = llvm::StringSwitch<PlanWriter>(llvm::sys::path::extension(path).lower())
                        .Case(".json", writeJson)
                        .Case(".html", writeHtml)
                        .Case(".csv", writeCsv)
                        .Case(".dot", writeDot)
                        .Default(nullptr))
    return writer;
  return makeError("{0}: the extension picks the report's format; end the name in .json, .html, "
                   ".csv or .dot",
                   printable(path));
}

std::string csvText(StringRef text) {
  std::string cell = printable(text);
  if (StringRef start = StringRef(cell).ltrim();
      !start.empty() && StringRef("=+-@").contains(start[0]))
    cell.insert(0, "'");
  // A spreadsheet may also split at semicolons.
  if (cell.find_first_of(",;\"") == std::string::npos)
    return cell;
  std::string quoted = "\"";
  for (char c : cell)
    quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

void writeCsv(const Plan &plan, llvm::raw_ostream &out) {
  out << "subgraph,op,name,device,precision,partition,cost_us,cost_source,rewrite,unsupported\n";
  for (auto [index, subgraph] : llvm::enumerate(plan.subgraphs))
    for (const Op &op : subgraph.ops) {
      auto reasons = llvm::map_range(op.unsupported, [&](const auto &entry) {
        return plan.devices[entry.first].name + ": " + entry.second;
      });
      out << formatv("{0},{1},{2},{3},{4},{5},{6:f4},{7},{8},{9}\n", index, csvText(op.op),
                     csvText(op.name), csvText(plan.devices[op.device].name), op.precision,
                     op.partition, op.costUs, op.costSource, csvText(op.rewrite),
                     csvText(llvm::join(reasons, "; ")));
    }
}

/// Graphviz reads backslash escapes and HTML entities even inside quotes.
static std::string dotText(StringRef text) {
  constexpr size_t kLongest = 48;
  std::string escaped = text.size() > kLongest ? "..." : "";
  for (char c : printable(text.take_back(kLongest)))
    escaped += c == '&' ? "&amp;" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return escaped;
}

void writeDot(const Plan &plan, llvm::raw_ostream &out) {
  out << "digraph plan {\n  node [shape=box, style=filled, fillcolor=white, fontname=\"sans\"];\n";
  for (auto [number, subgraph] : llvm::enumerate(plan.subgraphs)) {
    std::vector<std::string> members(subgraph.partitions.size());
    std::string edges;
    for (auto [index, op] : llvm::enumerate(subgraph.ops)) {
      if (op.isConstant)
        continue;
      members[op.partition] += formatv("    n{0}_{1} [label=\"{2}\\n{3}\\n{4}\"];\n", number, index,
                                       dotText(op.customCode.empty() ? op.op : op.customCode),
                                       dotText(op.name), duration(op.costUs));
      for (int producer : op.producers)
        edges += formatv("  n{0}_{1} -> n{0}_{2}{3};\n", number, producer, index,
                         subgraph.ops[producer].device == op.device ? "" : " [style=bold]");
    }
    for (auto [index, partition] : llvm::enumerate(subgraph.partitions))
      out << formatv("  subgraph cluster_{0}_{1} {{\n    label=\"{2}, partition {1} of {3}\";\n"
                     "    style=filled;\n    fillcolor=\"{4}\";\n{5}  }\n",
                     number, index, dotText(plan.devices[partition.device].name),
                     dotText(subgraph.name), colourOf(plan, partition.device), members[index]);
    out << edges;
  }
  out << "}\n";
}

void writeOverlay(const Plan &plan, llvm::raw_ostream &out) {
  llvm::json::OStream json(out, 1);
  std::set<std::string> names = {""};
  json.object([&] {
    json.attributeObject("results", [&] {
      for (const Subgraph &subgraph : plan.subgraphs)
        for (const Op &op : subgraph.ops)
          if (std::string name = validUtf8(op.name); names.insert(name).second)
            json.attributeObject(name, [&] {
              json.attribute("value", plan.devices[op.device].name);
              json.attribute("bgColor", colourOf(plan, op.device));
            });
    });
  });
  out << '\n';
}

} // namespace tac::report
