// Chooses prices (Lagrange multipliers) for the relaxed limits.
//
// The Lagrangian lower bound is a concave function of the prices. Each plan seen so far gives a
// plane above that function: cost + prices . excess. The next prices maximize the minimum of these
// planes, which is a small linear program. See Kelley, "The cutting-plane method for solving convex
// programs" (1960).

#include "solver/Prices.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

namespace tac::solver {

namespace {

/// The simplex method: maximizes x[0] subject to x >= 0 and rows . x <= limits, where limits >= 0.
/// A dense tableau is enough, because these programs have a few dozen entries, and even suboptimal
/// prices give a valid lower bound.
class Simplex {
public:
  explicit Simplex(size_t variables) : variables(variables) {}

  void addRow(std::vector<double> coefficients, double limit) {
    rows.push_back(std::move(coefficients));
    limits.push_back(limit);
  }

  std::vector<double> solve() {
    size_t columns = variables + rows.size();
    std::vector<size_t> basis;
    for (auto [index, row] : llvm::enumerate(rows)) {
      row.resize(columns);
      row[variables + index] = 1;
      basis.push_back(variables + index);
    }
    std::vector<double> gains(columns);
    gains.front() = 1;
    for (size_t step = 0; step < 20 * columns; ++step) {
      size_t entering = llvm::find_if(gains, [](double g) { return g > kTiny; }) - gains.begin();
      size_t leaving = entering == columns ? rows.size() : tightestRow(entering);
      if (leaving == rows.size())
        break;
      pivot(leaving, entering, gains);
      basis[leaving] = entering;
    }
    std::vector<double> values(columns);
    for (auto [column, limit] : llvm::zip_equal(basis, limits))
      values[column] = std::max(limit, 0.0);
    values.resize(variables);
    return values;
  }

private:
  // The ratio test: returns the row that leaves the basis, or `rows.size()` if there is none.
  size_t tightestRow(size_t column) const {
    size_t best = rows.size();
    for (size_t i = 0; i < rows.size(); ++i)
      if (rows[i][column] > kTiny &&
          (best == rows.size() || limits[i] / rows[i][column] < limits[best] / rows[best][column]))
        best = i;
    return best;
  }

  void pivot(size_t row, size_t column, std::vector<double> &gains) {
    double divisor = rows[row][column];
    for (double &entry : rows[row])
      entry /= divisor;
    limits[row] /= divisor;
    auto clear = [&](std::vector<double> &other) {
      double factor = other[column];
      for (auto [entry, own] : llvm::zip_equal(other, rows[row]))
        entry -= factor * own;
      return factor;
    };
    for (size_t i = 0; i < rows.size(); ++i)
      if (i != row)
        limits[i] -= clear(rows[i]) * limits[row];
    clear(gains);
  }

  static constexpr double kTiny = 1e-11;
  size_t variables;
  std::vector<std::vector<double>> rows;
  std::vector<double> limits;
};

} // namespace

Prices bestPrices(llvm::ArrayRef<PricedPlan> plans, llvm::ArrayRef<double> highest) {
  // Bytes and ticks differ by orders of magnitude, so scale each quantity by its largest value.
  double costUnit = 1;
  std::vector<double> units(highest.size(), 1);
  for (const PricedPlan &plan : plans) {
    costUnit = std::max(costUnit, plan.cost);
    for (auto [unit, excess] : llvm::zip_equal(units, plan.excess))
      unit = std::max(unit, std::abs(excess));
  }

  // The variables are the bound z and the prices. Each plan adds z - prices . excess <= cost.
  Simplex program(1 + highest.size());
  for (const PricedPlan &plan : plans) {
    std::vector<double> row = {1};
    for (auto [unit, excess] : llvm::zip_equal(units, plan.excess))
      row.push_back(-excess / unit);
    program.addRow(std::move(row), plan.cost / costUnit);
  }
  for (size_t limit = 0; limit < highest.size(); ++limit) {
    std::vector<double> row(1 + highest.size());
    row[1 + limit] = 1;
    program.addRow(std::move(row), highest[limit] * units[limit] / costUnit);
  }

  std::vector<double> values = program.solve();
  Prices prices{{}, values.front() * costUnit};
  for (auto [unit, value] : llvm::zip_equal(units, llvm::drop_begin(values)))
    prices.perUnit.push_back(value * costUnit / unit);
  return prices;
}

} // namespace tac::solver
