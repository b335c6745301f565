#include "transforms/quantize/StatisticsFile.h"

#include "support/Error.h"
#include "support/Limits.h"
#include "support/MappedFile.h"
#include "support/Text.h"

#include "mlir/IR/AsmState.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace tac::quantize {

/// Calibration keeps at most 1 GB of correlations, and 272 bytes for each channel of a layer.
static constexpr uint64_t kLargestFile = uint64_t{1} << 33;

/// Refuses what could not be hashed in a few seconds. A pipe might never end.
static llvm::Error checkSize(StringRef path) {
  llvm::sys::fs::file_status status;
  if (llvm::sys::fs::status(path, status) || !llvm::sys::fs::is_regular_file(status))
    return makeError("{0}: it is not a regular file; calibrate again, or delete it to do without",
                     printable(path));
  if (status.getSize() > kLargestFile)
    return makeError("{0}: it is over the limit of {1} GB for statistics; delete it to do without",
                     printable(path), kLargestFile >> 30);
  return llvm::Error::success();
}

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
  TAC_TRY(checkSize(path));
  TAC_ASSIGN(result.file, mapFile(path));
  if (llvm::xxh3_64bits(result.file->getBuffer()) != hash)
    return makeError("{0}: it is damaged, or belongs to another calibration file; calibrate again, "
                     "or delete it to do without",
                     printable(path));
  return result;
}

void StatisticsFile::attach(const Json &place, LayerRecord &record, MLIRContext *context) {
  constexpr int64_t kMostChannels = 1 << 24;
  constexpr int64_t kMostSampleRows = 1 << 12;
  // Factoring the correlations takes time that grows with the cube of this.
  constexpr int64_t kMostCorrelatedChannels = 1 << 13;
  constexpr size_t kFreelyShared = size_t{1} << 28;
  place.expectKeys({"offset", "channels", "rows", "sample_rows", "has_correlations"});
  std::array<int64_t, 3> sizes = {place["channels"].integer(1, kMostChannels),
                                  place["sample_rows"].integer(1, kMostSampleRows),
                                  place["rows"].integer(1)};
  bool hasCorrelations = place["has_correlations"].boolean();
  if (hasCorrelations && sizes[0] > kMostCorrelatedChannels)
    return place["channels"].fail("it is over the limit of " + Twine(kMostCorrelatedChannels) +
                                  " for a layer with correlations; calibrate again");
  size_t size = quantization::ChannelStatistics::bytesFor(sizes[0], sizes[1], hasCorrelations);
  auto offset = static_cast<size_t>(place["offset"].integer(0));
  if (!file)
    return;
  StringRef bytes = file->getBuffer().substr(offset, size);
  if (bytes.size() != size)
    return place.fail("lies beyond the end of the statistics file; calibrate again");
  attachedBytes += size;
  if (attachedBytes > kFreelyShared + (limits::kSharing * file->getBufferSize()))
    return place.fail("the layers' parts add up to over " + Twine(limits::kSharing) +
                      " times the statistics file; calibrate again, or delete it to do without");
  ElementsAttr &part = parts[{offset, size}];
  if (!part)
    part = DenseResourceElementsAttr::get(
        RankedTensorType::get({static_cast<int64_t>(size)}, IntegerType::get(context, 8)),
        "statistics" + std::to_string(parts.size()),
        UnmanagedAsmResourceBlob::allocateWithAlign(ArrayRef(bytes.begin(), size), 1,
                                                    [owner = file](void *, size_t, size_t) {}));
  record.data = part;
  record.sizes = DenseI64ArrayAttr::get(context, sizes);
}

} // namespace tac::quantize
