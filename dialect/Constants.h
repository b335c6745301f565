// Which tensors are constant, and access to their bytes.
#pragma once

#include "dialect/ElementTypes.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Value.h"
#include "llvm/Support/StringSaver.h"

namespace tac::tfl {

/// Whether the op only defines a tensor, such as a constant, and is not an operator in the file.
bool isSource(mlir::Operation *op);

/// Whether the op is a DEQUANTIZE or DENSIFY of a constant, which counts as a constant itself.
bool expandsConstant(mlir::Operation *op);

/// Whether the tensor is the same in every inference. An absent operand counts as constant.
bool isConstant(mlir::Value tensor);

/// Returns the op that holds a constant's bytes, looking through DEQUANTIZE and DENSIFY.
mlir::Operation *constantSource(mlir::Value constant);

/// Erases the unused constants among `suspects`, with the ops that expand them.
void eraseUnreadConstants(llvm::ArrayRef<mlir::Value> suspects);

/// Returns the contents of a string, const_bytes or resource attribute, and otherwise nullopt.
std::optional<llvm::StringRef> getBytes(mlir::Attribute attribute);

/// Returns the elements in the file's byte layout. A resource's bytes are returned in place; others
/// may be built in `scratch`. Returns nullopt for a missing resource or an unsupported attribute.
std::optional<llvm::StringRef> fileBytes(mlir::ElementsAttr elements, llvm::StringSaver &scratch);

/// Returns the stored elements of a dense constant, with no scale applied. Returns nullopt for any
/// other tensor, for non-numeric elements, or if there are more than `most`.
std::optional<std::vector<double>> storedNumbers(mlir::Value tensor, size_t most);
std::optional<std::vector<double>> storedNumbers(mlir::ElementsAttr elements, Element element);

/// The elements of a small integer constant, such as a shape or a list of axes.
std::optional<llvm::SmallVector<int64_t, 6>> constantIntegers(mlir::Value tensor);

/// Constants of up to this many bytes are copied into plain attributes, which print readably.
inline constexpr size_t kLargestCopied = 128;

/// Creates attributes for bytes that outlive the context. Small buffers are copied, so that they
/// print readably. Large ones are referenced without a copy, by one resource per memory range.
class BlobPool {
public:
  explicit BlobPool(mlir::MLIRContext *context) : context(context) {}

  /// `bytes` are laid out as in a file. `type` has a static shape and unquantized elements.
  mlir::ElementsAttr elements(mlir::RankedTensorType type, llvm::StringRef bytes);
  /// Returns an attribute for raw bytes, which `getBytes` reads back.
  mlir::Attribute opaque(llvm::StringRef bytes);

private:
  mlir::ElementsAttr resource(mlir::RankedTensorType type, llvm::StringRef bytes);

  mlir::MLIRContext *context;
  llvm::DenseMap<std::pair<const char *, size_t>, mlir::DenseResourceElementsHandle> handles;
};

} // namespace tac::tfl
