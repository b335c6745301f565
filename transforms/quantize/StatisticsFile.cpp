#include "transforms/quantize/StatisticsFile.h"

#include "support/Error.h"
#include "support/MappedFile.h"
#include "support/Text.h"

#include "mlir/IR/AsmState.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace tac::quantize {

llvm::Expected<StatisticsFile> StatisticsFile::open(const Json &calibration, MLIRContext &context) {
  StatisticsFile result;
  Json entry = calibration["statistics"];
  if (!entry)
    return result;
  entry.expectKeys({"xxh3"});
  uint64_t hash = 0;
  if (StringRef(entry["xxh3"].string()).getAsInteger(16, hash)) {
    entry["xxh3"].fail("must be a 64-bit number in hexadecimal digits");
    return result;
  }
  std::string path = (calibration.origin() + kStatisticsSuffix).str();
  if (!llvm::sys::fs::exists(path)) {
    emitWarning(UnknownLoc::get(&context))
        << printable(path) << " is missing, so weights are rounded without the statistics that it "
        << "holds; keep it beside the calibration file, or calibrate again";
    return result;
  }
  TAC_ASSIGN(result.file, mapFile(path));
  if (llvm::xxh3_64bits(result.file->getBuffer()) != hash)
    return makeError("{0}: it is damaged, or belongs to another calibration file; calibrate again, "
                     "or delete it to do without",
                     printable(path));
  return result;
}

void StatisticsFile::attach(const Json &place, LayerRecord &record, MLIRContext *context) const {
  constexpr int64_t kMostChannels = 1 << 24;
  constexpr int64_t kMostSampleRows = 1 << 12;
  place.expectKeys({"offset", "channels", "rows", "sample_rows", "has_correlations"});
  std::array<int64_t, 3> sizes = {place["channels"].integer(1, kMostChannels),
                                  place["sample_rows"].integer(1, kMostSampleRows),
                                  place["rows"].integer(1)};
  size_t size = quantization::ChannelStatistics::bytesFor(sizes[0], sizes[1],
                                                          place["has_correlations"].boolean());
  auto offset = static_cast<size_t>(place["offset"].integer(0));
  if (!file)
    return;
  StringRef bytes = file->getBuffer().substr(offset, size);
  if (bytes.size() != size)
    return place.fail("lies beyond the end of the statistics file; calibrate again");
  auto type = RankedTensorType::get({static_cast<int64_t>(size)}, IntegerType::get(context, 8));
  record.data = DenseResourceElementsAttr::get(
      type, "statistics" + std::to_string(offset),
      UnmanagedAsmResourceBlob::allocateWithAlign(ArrayRef(bytes.begin(), size), 1,
                                                  [owner = file](void *, size_t, size_t) {}));
  record.sizes = DenseI64ArrayAttr::get(context, sizes);
}

} // namespace tac::quantize
