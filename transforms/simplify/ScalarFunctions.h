// What elementwise ops compute, as functions on real numbers.
#pragma once

#include "mlir/IR/Operation.h"

#include <cmath>

namespace tac {

struct Bounds {
  double least = -HUGE_VAL, most = HUGE_VAL;

  bool operator==(const Bounds &) const = default;
};

/// Returns the bounds of the op's fused activation, which are infinite if it has none. Returns
/// nullopt for an activation that does not clamp.
std::optional<Bounds> fusedBoundsOf(mlir::Operation *op);
/// Returns the name of the fused activation with these bounds, or an empty string.
llvm::StringRef activationWith(Bounds bounds);

struct ScalarFunction {
  enum Kind : uint8_t {
    /// A polynomial, or one in pieces.
    Polynomial,
    /// A polynomial if the second operand is a constant, as `div` is.
    PolynomialInFirst,
    /// Like `tanh`.
    Sigmoid,
    Other,
  };
  /// A unary function ignores `b`.
  double (*function)(double a, double b, double option);
  Kind kind = Other;
  /// The number of points at which its slope jumps, with those of `bounds`.
  int kinks = 0;
  double option = 0;
  Bounds bounds;

  double operator()(double a, double b) const {
    return std::clamp(function(a, b, option), bounds.least, bounds.most);
  }
};

/// Returns nullopt unless the op is elementwise, has one or two operands, and is known here.
std::optional<ScalarFunction> scalarFunctionOf(mlir::Operation *op);

double exactGelu(double x);
double approximateGelu(double x);
double hardSwish(double x);

} // namespace tac
