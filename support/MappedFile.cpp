#include "support/MappedFile.h"

#include "support/Error.h"
#include "support/Limits.h"
#include "support/Text.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

namespace tac {

namespace fs = llvm::sys::fs;

using Buffer = std::unique_ptr<llvm::MemoryBuffer>;

/// Reads a whole stream. Unlike LLVM's reader, it has a size limit, so an endless stream fails.
static llvm::Expected<Buffer> readStream(fs::file_t stream, llvm::StringRef name) {
  std::string bytes;
  std::vector<char> chunk(size_t{1} << 16);
  while (true) {
    TAC_ASSIGN(size_t count, fs::readNativeFile(stream, chunk));
    if (count == 0)
      return llvm::MemoryBuffer::getMemBufferCopy(bytes, name);
    if (bytes.size() + count > limits::kStreamBytes)
      return makeError("a pipe may carry {0} GB at most", limits::kStreamBytes >> 30);
    bytes.append(chunk.data(), count);
  }
}

static llvm::Expected<Buffer> read(fs::file_t file, llvm::StringRef name, bool isStandardInput) {
  fs::file_status status;
  TAC_TRY(llvm::errorCodeToError(fs::status(file, status)));
  if (isStandardInput || status.type() == fs::file_type::fifo_file)
    return readStream(file, name);
  if (!fs::is_regular_file(status))
    return makeError("it is a {0}, not a file", fs::is_directory(status) ? "folder" : "device");
  return llvm::errorOrToExpected(llvm::MemoryBuffer::getOpenFile(
      file, name, status.getSize(), /*RequiresNullTerminator=*/false, false, llvm::Align(16)));
}

static llvm::Expected<Buffer> open(llvm::StringRef path) {
  if (path == "-")
    return read(fs::getStdinHandle(), "<stdin>", /*isStandardInput=*/true);
  TAC_ASSIGN(fs::file_t file, fs::openNativeFileForRead(path));
  llvm::scope_exit close([&] { std::ignore = fs::closeFile(file); });
  return read(file, path, /*isStandardInput=*/false);
}

llvm::Expected<Buffer> mapFile(llvm::StringRef path) {
  llvm::Expected<Buffer> buffer = open(path);
  if (!buffer)
    return makeError("{0}: cannot be read: {1}; check the path", printable(path),
                     llvm::toString(buffer.takeError()));
  return buffer;
}

} // namespace tac
