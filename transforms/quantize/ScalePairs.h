// tac-quantize keeps scales in a table. The passes that run its steps one at a time write that
// table into the module, as a pair of a `quantize` and a `dequantize` after each tensor.
#pragma once

#include "transforms/quantize/Conversions.h"
#include "transforms/quantize/QuantizeModel.h"

namespace tac::quantize {

/// Adds a pair after each float tensor for which `typeOf` gives a type.
void addPairs(mlir::ModuleOp module, llvm::function_ref<mlir::Type(mlir::Value)> typeOf);
/// Erases the pairs that `addPairs` made, and returns their types.
llvm::DenseMap<mlir::Value, mlir::Type> takePairs(mlir::ModuleOp module);

/// Parses a scheme name. With `needsRanges`, only schemes that quantize activations are valid.
mlir::FailureOr<Scheme> schemeNamed(llvm::StringRef name, bool needsRanges,
                                    mlir::MLIRContext &context);

/// A pass with the option `scheme`.
template <typename Base>
class SchemePass : public Base {
public:
  using Base::Base;

private:
  virtual mlir::LogicalResult run(mlir::ModuleOp module, const Options &options,
                                  quantization::WeightStore &store) = 0;

  void runOnOperation() final {
    mlir::FailureOr<Scheme> named =
        schemeNamed(this->scheme, /*needsRanges=*/true, this->getContext());
    quantization::WeightStore store(&this->getContext());
    if (failed(named) || failed(run(this->getOperation(), {*named}, store)))
      this->signalPassFailure();
  }
};

} // namespace tac::quantize
