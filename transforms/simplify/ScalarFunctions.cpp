#include "transforms/simplify/ScalarFunctions.h"

#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Opaque.h"

#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

using namespace mlir;

namespace tac {

static constexpr std::array<std::pair<StringRef, Bounds>, 4> kActivations = {
    {{"NONE", {}}, {"RELU", {.least = 0}}, {"RELU6", {0, 6}}, {"RELU_N1_TO_1", {-1, 1}}}};

std::optional<Bounds> fusedBoundsOf(Operation *op) {
  auto fused = op->getAttrOfType<StringAttr>("fused_activation_function");
  for (auto [name, bounds] : kActivations)
    if (!fused || fused == name)
      return bounds;
  return std::nullopt;
}

StringRef activationWith(Bounds bounds) {
  for (auto [name, own] : kActivations)
    if (own == bounds)
      return name;
  return "";
}

double exactGelu(double x) { return x / 2 * (1 + std::erf(x / std::numbers::sqrt2)); }

double approximateGelu(double x) {
  constexpr double kCubic = 0.044715;
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + (kCubic * x * x * x))));
}

double hardSwish(double x) { return x * std::clamp(x + 3, 0.0, 6.0) / 6; }

// The arguments are `a`, `b` and `option`.
#define TAC_FUNCTION(expression)                                                                   \
  [](double a, double b, double option) -> double { return expression; }

static ScalarFunction withoutActivation(Operation *op) {
  using enum ScalarFunction::Kind;
  using Function = double (*)(double, double, double);
  auto is = [](Function function, ScalarFunction::Kind kind = Other, int kinks = 0) {
    return [=](Operation *) { return ScalarFunction{function, kind, kinks}; };
  };
  auto clamps = [](Bounds bounds) {
    return [=](Operation *) { return ScalarFunction{TAC_FUNCTION(a), Polynomial, 0, 0, bounds}; };
  };
  return TypeSwitch<Operation *, ScalarFunction>(op)
      .Case<tfl::AddOp>(is(TAC_FUNCTION(a + b), Polynomial))
      .Case<tfl::SubOp>(is(TAC_FUNCTION(a - b), Polynomial))
      .Case<tfl::MulOp>(is(TAC_FUNCTION(a * b), Polynomial))
      .Case<tfl::NegOp>(is(TAC_FUNCTION(-a), Polynomial))
      .Case<tfl::SquareOp>(is(TAC_FUNCTION(a * a), Polynomial))
      .Case<tfl::SquaredDifferenceOp>(is(TAC_FUNCTION((a - b) * (a - b)), Polynomial))
      .Case<tfl::DivOp>(is(TAC_FUNCTION(a / b), PolynomialInFirst))
      .Case<tfl::PowOp>(is(TAC_FUNCTION(std::pow(a, b)), PolynomialInFirst))
      .Case<tfl::AbsOp>(is(TAC_FUNCTION(std::abs(a)), Polynomial, 1))
      .Case<tfl::MaximumOp>(is(TAC_FUNCTION(std::max(a, b)), Polynomial, 1))
      .Case<tfl::MinimumOp>(is(TAC_FUNCTION(std::min(a, b)), Polynomial, 1))
      .Case<tfl::PReluOp>(is(TAC_FUNCTION(a >= 0 ? a : a * b), Polynomial, 1))
      .Case([](tfl::LeakyReluOp leaky) {
        return ScalarFunction{TAC_FUNCTION(a >= 0 ? a : a * option), Polynomial, 1,
                              leaky.getAlphaAttr().getValueAsDouble()};
      })
      .Case<tfl::ReluOp>(clamps({.least = 0}))
      .Case<tfl::Relu6Op>(clamps({0, 6}))
      .Case<tfl::Relu0To1Op>(clamps({0, 1}))
      .Case<tfl::ReluN1To1Op>(clamps({-1, 1}))
      .Case<tfl::TanhOp>(is(TAC_FUNCTION(std::tanh(a)), Sigmoid))
      .Case<tfl::LogisticOp>(is(TAC_FUNCTION(1 / (1 + std::exp(-a))), Sigmoid))
      .Case([](tfl::CustomOp custom) {
        bool isErf = custom.getCustomCode() == "FlexErf";
        return isErf ? ScalarFunction{TAC_FUNCTION(std::erf(a)), Sigmoid} : ScalarFunction{};
      })
      .Case([&](tfl::GeluOp gelu) {
        return gelu.getApproximate().value_or(false)
                   ? ScalarFunction{TAC_FUNCTION(approximateGelu(a))}
                   : ScalarFunction{TAC_FUNCTION(exactGelu(a))};
      })
      .Case<tfl::HardSwishOp>(is(TAC_FUNCTION(hardSwish(a))))
      .Case<tfl::CastOp>(is(TAC_FUNCTION(a)))
      .Case<tfl::ZerosLikeOp>(is(TAC_FUNCTION(0)))
      .Case<tfl::CeilOp>(is(TAC_FUNCTION(std::ceil(a))))
      .Case<tfl::FloorOp>(is(TAC_FUNCTION(std::floor(a))))
      .Case<tfl::RoundOp>(is(TAC_FUNCTION(std::nearbyint(a))))
      .Case<tfl::FloorDivOp>(is(TAC_FUNCTION(std::floor(a / b))))
      .Case<tfl::FloorModOp>(is(TAC_FUNCTION(std::fmod(a, b) + (std::fmod(a, b) * b < 0 ? b : 0))))
      .Case<tfl::ExpOp>(is(TAC_FUNCTION(std::exp(a))))
      .Case<tfl::LogOp>(is(TAC_FUNCTION(std::log(a))))
      .Case<tfl::SqrtOp>(is(TAC_FUNCTION(std::sqrt(a))))
      .Case<tfl::RsqrtOp>(is(TAC_FUNCTION(1 / std::sqrt(a))))
      .Case<tfl::SinOp>(is(TAC_FUNCTION(std::sin(a))))
      .Case<tfl::CosOp>(is(TAC_FUNCTION(std::cos(a))))
      .Case<tfl::LogicalNotOp>(is(TAC_FUNCTION(a == 0)))
      .Case<tfl::LogicalAndOp>(is(TAC_FUNCTION(a != 0 && b != 0)))
      .Case<tfl::LogicalOrOp>(is(TAC_FUNCTION(a != 0 || b != 0)))
      .Case<tfl::EqualOp>(is(TAC_FUNCTION(a == b)))
      .Case<tfl::NotEqualOp>(is(TAC_FUNCTION(a != b)))
      .Case<tfl::LessOp>(is(TAC_FUNCTION(a < b)))
      .Case<tfl::LessEqualOp>(is(TAC_FUNCTION(a <= b)))
      .Case<tfl::GreaterOp>(is(TAC_FUNCTION(a > b)))
      .Case<tfl::GreaterEqualOp>(is(TAC_FUNCTION(a >= b)))
      .Default(ScalarFunction{});
}

#undef TAC_FUNCTION

std::optional<ScalarFunction> scalarFunctionOf(Operation *op) {
  ScalarFunction scalar = withoutActivation(op);
  std::optional<Bounds> fused = scalar.function ? fusedBoundsOf(op) : std::nullopt;
  if (!fused || op->getNumResults() != 1 || op->getNumOperands() == 0 || op->getNumOperands() > 2)
    return std::nullopt;
  if (*fused != Bounds())
    scalar.bounds = *fused;
  for (double bound : {scalar.bounds.least, scalar.bounds.most})
    scalar.kinks += std::isfinite(bound) ? 1 : 0;
  return scalar;
}

} // namespace tac
