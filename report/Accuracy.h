// What quantization is expected to cost in accuracy, and what the floor has changed.
#pragma once

#include "support/Json.h"

#include "llvm/Support/raw_ostream.h"

#include <optional>

namespace tac::report {

struct WidenedOp {
  std::string op, name, scheme, reason;
  /// The SNR if this op alone had the narrower format.
  double narrowSnrDb = 0;
};

struct Accuracy {
  /// Infinite if every op was widened to float.
  double snrDb = 0;
  /// Unset if no floor has changed the plan.
  std::optional<double> floorDb;
  /// Whether calibration has measured the noise. Otherwise it is estimated.
  bool isMeasured = false;
  /// The noisiest comes first.
  std::vector<WidenedOp> widened;
};

/// Writes the expected SNR and the size on one line, and then the widened ops by kind.
void writeAccuracy(const Accuracy &accuracy, std::optional<uint64_t> fileBytes,
                   llvm::raw_ostream &out);

/// The plans that `tac-runtime tune` has measured.
struct Frontier {
  struct Point {
    double timeUs = 0;
    /// Whether the time is measured. Otherwise it is predicted.
    bool isTimed = false;
    int64_t bytes = 0;
    /// Unset if the results are exact.
    std::optional<double> snrDb;
    bool isChosen = false;
  };

  static llvm::Expected<Frontier> read(llvm::StringRef path);

  std::optional<double> floorDb;
  std::vector<Point> points;
};

} // namespace tac::report
