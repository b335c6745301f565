#include "support/MappedFile.h"

#include "support/Error.h"
#include "support/Text.h"

namespace tac {

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> mapFile(llvm::StringRef path) {
  auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(
      path, /*IsText=*/false, /*RequiresNullTerminator=*/false, llvm::Align(16));
  if (!buffer)
    return makeError("{0}: cannot be read: {1}; check the path", printable(path),
                     buffer.getError().message());
  return std::move(*buffer);
}

} // namespace tac
