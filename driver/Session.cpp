#include "driver/Session.h"

#include "support/Error.h"

#include "mlir/IR/Verifier.h"
#include "llvm/Support/BuryPointer.h"

using namespace mlir;

namespace tac {

Session::Session(llvm::MemoryBufferRef input, raw_ostream &log)
    : input(input), context(makeContext()),
      diagnostics(*context, input.getBufferIdentifier(), log) {
  applyDefaultTimingManagerCLOptions(timingManager);
  timing = timingManager.getRootScope();
}

bool Session::isTflite() const {
  return llvm::expectedToOptional(formatOfInput(input)) == ModelFormat::Tflite;
}

llvm::Error Session::read(bool dropUnknownFields) {
  TimingScope own = timing.nest("Import");
  TAC_ASSIGN(module, readModule(input, *context, dropUnknownFields, diagnostics));
  return llvm::Error::success();
}

PassManager &Session::newPipeline(bool verifiesEachPass) {
  auto &passes = pipelines.emplace_back(std::make_unique<PassManager>(
      context.get(), ModuleOp::getOperationName(), PassManager::Nesting::Implicit));
  passes->enableVerifier(verifiesEachPass);
  // This fails only if the tool has not registered the flags.
  std::ignore = applyPassManagerCLOptions(*passes);
  passes->enableTiming(timing);
  return *passes;
}

llvm::Error Session::run(PassManager &passes) {
  if (passes.empty())
    return llvm::Error::success();
  TAC_TRY(diagnostics.check(passes.run(*module)));
  return verify();
}

llvm::Error Session::verify() {
  TimingScope own = timing.nest("Verify");
  return diagnostics.check(mlir::verify(*module));
}

llvm::Error Session::run(function_ref<void(OpPassManager &)> add) {
  PassManager &passes = newPipeline();
  add(passes);
  return run(passes);
}

void Session::leak() {
  for (std::unique_ptr<PassManager> &passes : pipelines)
    llvm::BuryPointer(std::move(passes));
  llvm::BuryPointer(module.release().getOperation());
  llvm::BuryPointer(std::move(context));
}

} // namespace tac
