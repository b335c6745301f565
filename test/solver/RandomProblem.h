// Seeded problems that are small enough to solve by trying every assignment.
#pragma once

#include "solver/Checker.h"

#include <random>

namespace tac::solver {

/// The engine's own output, since distributions differ between standard libraries.
class Dice {
public:
  explicit Dice(unsigned seed) : engine(seed) {}
  /// From 0 to `sides` - 1.
  int roll(int sides) { return static_cast<int>(engine() % sides); }

private:
  std::mt19937 engine;
};

struct Shape {
  const char *name = "";
  int ops = 8;
  int devices = 3;
  int forms = 1;
  bool pins = false, caps = false, minimums = false, budgets = false, ties = false, body = false,
       blocks = false, rewrites = false, conditions = false;
};

/// The host runs every op.
Problem randomProblem(const Shape &shape, unsigned seed);

/// The least cost within the constraints, or none if nothing meets them.
std::optional<Cost> bruteForce(const Problem &problem, const Order &order);

} // namespace tac::solver
