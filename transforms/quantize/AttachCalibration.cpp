#include "transforms/quantize/Passes.h"

#include "support/Error.h"
#include "transforms/quantize/Calibration.h"

#include <future>

using namespace mlir;

namespace tac::quantize {

#define GEN_PASS_DEF_ATTACHCALIBRATION
#include "transforms/quantize/Passes.h.inc"

namespace {

using PendingFile = std::future<llvm::Expected<Json>>;

class AttachCalibration : public impl::AttachCalibrationBase<AttachCalibration> {
public:
  explicit AttachCalibration(StringRef path) {
    file = path.str();
    // Read the file on another thread, since that takes about as long as reading the model.
    if (!path.empty())
      pending = std::make_shared<PendingFile>(
          std::async(std::launch::async, readCalibration, path.str()));
  }

private:
  void runOnOperation() override {
    llvm::Error error = attach();
    if (!error)
      return;
    emitError(FileLineColLoc::get(&getContext(), file, 0, 0), llvm::toString(std::move(error)));
    signalPassFailure();
  }

  llvm::Error attach() {
    TAC_ASSIGN(ranges, pending && pending->valid() ? pending->get() : readCalibration(file));
    return attachCalibration(getOperation(), *ranges);
  }

  std::shared_ptr<PendingFile> pending;
  /// Kept until the pass is destroyed, so that a process about to exit can skip freeing it.
  std::optional<Json> ranges;
};

} // namespace

std::unique_ptr<Pass> createAttachCalibration(StringRef path) {
  return std::make_unique<AttachCalibration>(path);
}

} // namespace tac::quantize
