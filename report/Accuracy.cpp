#include "report/Accuracy.h"

#include "support/Error.h"
#include "support/MappedFile.h"
#include "support/Text.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace tac::report {

using llvm::formatv;

static std::string sizeOf(uint64_t bytes) {
  auto size = static_cast<double>(bytes);
  if (size >= 1e6)
    return formatv("{0:f1} MB", size / 1e6);
  return size >= 1e3 ? formatv("{0:f1} kB", size / 1e3).str() : counted(bytes, "byte");
}

static void writeWidened(const Accuracy &accuracy, llvm::raw_ostream &out) {
  constexpr size_t kMaxShown = 6;
  constexpr size_t kLongestName = 48;
  llvm::MapVector<std::pair<llvm::StringRef, llvm::StringRef>, std::pair<const WidenedOp *, size_t>>
      groups;
  for (const WidenedOp &own : accuracy.widened)
    ++groups.insert({{own.op, own.scheme}, {&own, 0}}).first->second.second;
  out << "Widened " << counted(accuracy.widened.size(), "op");
  if (accuracy.floorDb)
    out << " for the floor of " << llvm::format("%g", *accuracy.floorDb) << " dB (see --min-snr)";
  out << ":\n";
  size_t others = 0;
  for (auto [rank, group] : llvm::enumerate(llvm::make_second_range(groups))) {
    auto [worst, count] = group;
    llvm::StringRef name = worst->name;
    if (rank < kMaxShown)
      out << formatv("  {0,4} {1} to {2} - {3}{4}: {5}\n", count, printable(worst->op),
                     printable(worst->scheme), name.size() > kLongestName ? "..." : "",
                     quote(name.take_back(kLongestName)), printable(worst->reason));
    else
      others += count;
  }
  if (others != 0)
    out << formatv("  {0,4} more, each with less noise\n", others);
}

void writeAccuracy(const Accuracy &accuracy, std::optional<uint64_t> fileBytes,
                   llvm::raw_ostream &out) {
  if (std::isinf(accuracy.snrDb))
    out << "No loss of accuracy is expected.";
  else
    out << formatv("Expected SNR: {0:f1} dB, {1}.", accuracy.snrDb,
                   accuracy.isMeasured ? "from the noise that calibration measured"
                                       : "estimated from ranges and weights alone");
  if (fileBytes)
    out << " File size: " << sizeOf(*fileBytes) << '.';
  out << '\n';
  if (!accuracy.widened.empty())
    writeWidened(accuracy, out);
}

llvm::Expected<Frontier> Frontier::read(llvm::StringRef path) {
  TAC_ASSIGN(std::unique_ptr<llvm::MemoryBuffer> file, mapFile(path));
  TAC_ASSIGN(Json json, Json::parse(file->getBuffer(), path));
  auto optionalNumber = [](const Json &value) {
    return value ? std::optional(value.number()) : std::nullopt;
  };
  json.expectKeys({"floor_db", "points"});
  Frontier frontier{optionalNumber(json["floor_db"])};
  for (const Json &point : json["points"].elements()) {
    point.expectKeys({"time_us", "is_timed", "bytes", "snr_db", "is_chosen"});
    frontier.points.push_back({point["time_us"].nonNegative(), point["is_timed"].boolean(),
                               point["bytes"].integer(0), optionalNumber(point["snr_db"]),
                               point["is_chosen"].boolean()});
  }
  TAC_TRY(json.takeError());
  return frontier;
}

} // namespace tac::report
