#pragma once

#include "mlir/IR/Value.h"

#include <memory>
#include <variant>

namespace tac::tfl {

/// What an expression yields: null, a truth value, a number, a text, a list, a tensor or an op.
class Datum {
public:
  using List = std::vector<Datum>;

  Datum() = default;
  Datum(bool truth) : value(truth) {}
  Datum(double number) : value(number) {}
  Datum(int64_t number) : value(static_cast<double>(number)) {}
  /// The text must outlive the datum.
  Datum(llvm::StringRef text) : value(text) {}
  Datum(List list) : value(std::make_shared<const List>(std::move(list))) {}
  /// An absent operand is null.
  Datum(mlir::Value tensor);
  Datum(mlir::Operation *op);
  /// Converts the attribute that holds an op's option.
  static Datum ofOption(mlir::Attribute option);

  template <typename Range>
  static Datum listOf(const Range &range) {
    return List(range.begin(), range.end());
  }

  bool isNull() const { return std::holds_alternative<std::monostate>(value); }
  bool isTruthValue() const { return std::holds_alternative<bool>(value); }
  /// Null, false, 0, and empty strings and lists are false.
  bool isTrue() const;
  /// A truth value counts as 0 or 1.
  std::optional<double> number() const;
  /// Each of these returns null if the datum is of another kind.
  const List *list() const;
  mlir::Value tensor() const;
  mlir::Operation *op() const;

  bool operator==(const Datum &other) const;
  /// Formats the datum for a message. Long lists are truncated.
  std::string text() const;

private:
  std::variant<std::monostate, bool, double, llvm::StringRef, std::shared_ptr<const List>,
               mlir::Value, mlir::Operation *>
      value;
};

} // namespace tac::tfl
