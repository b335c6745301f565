// The binary file beside a calibration file, which holds the statistics of the layers' inputs.
#pragma once

#include "support/Json.h"
#include "transforms/quantize/Measurements.h"

#include "llvm/Support/MemoryBuffer.h"

namespace tac::quantize {

/// What `tac-runtime calibrate` appends to the calibration file's name.
inline constexpr llvm::StringLiteral kStatisticsSuffix = ".stats";

class StatisticsFile {
public:
  /// Maps the file beside the calibration. If there is none, the result is empty.
  static llvm::Expected<StatisticsFile> open(const Json &calibration, mlir::MLIRContext &context);

  /// Gives the record the part of the file that `place` describes. Errors are recorded in `place`.
  void attach(const Json &place, LayerRecord &record, mlir::MLIRContext *context);

private:
  /// Each attribute that refers to the bytes keeps them mapped.
  std::shared_ptr<const llvm::MemoryBuffer> file;
  /// The parts that are attached so far, by their offsets and sizes. Layers may share one.
  llvm::DenseMap<std::pair<size_t, size_t>, mlir::ElementsAttr> parts;
  /// Their bytes, counted once for each layer, since each layer unpacks its own.
  size_t attachedBytes = 0;
};

} // namespace tac::quantize
