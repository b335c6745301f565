#pragma once

#include <string>

namespace tac {

/// A partition compiled by a vendor's compiler. It becomes one custom op, with the partition's
/// arguments as its operands and `bytes` as its options.
struct Program {
  std::string customCode, bytes;
};

} // namespace tac
