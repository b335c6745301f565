#include "driver/Bytecode.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Bytecode/Encoding.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CRC.h"

using namespace mlir;

namespace tac {

namespace {

constexpr StringRef kProducer = "tac-opt crc32=";
/// The producer string follows the magic number and the version.
constexpr size_t kProducerOffset = 5;
/// The checksum is computed with this placeholder in place of its own digits.
constexpr StringRef kBlank = "00000000";

class Checksum final : public llvm::raw_ostream {
public:
  Checksum() : raw_ostream(/*unbuffered=*/true) {}

  std::string digits() const { return llvm::utohexstr(crc, /*LowerCase=*/true, kBlank.size()); }

private:
  void write_impl(const char *bytes, size_t size) override {
    crc = llvm::crc32(crc, llvm::arrayRefFromStringRef(StringRef(bytes, size)));
    position += size;
  }
  uint64_t current_pos() const override { return position; }

  uint32_t crc = 0;
  uint64_t position = 0;
};

LogicalResult writeWith(StringRef digits, ModuleOp module, raw_ostream &out) {
  std::string producer = (kProducer + digits).str();
  BytecodeWriterConfig config(producer);
  // Later versions store an op's attributes by position, so adding one would break existing files.
  config.setDesiredBytecodeVersion(bytecode::kNativePropertiesEncoding - 1);
  return writeBytecodeToFile(module, out, config);
}

} // namespace

LogicalResult writeBytecode(ModuleOp module, raw_ostream &out) {
  Checksum checksum;
  return success(succeeded(writeWith(kBlank, module, checksum)) &&
                 succeeded(writeWith(checksum.digits(), module, out)));
}

bool isDamagedBytecode(StringRef bytes) {
  StringRef rest = bytes.substr(kProducerOffset);
  if (!rest.consume_front(kProducer))
    return false;
  Checksum checksum;
  checksum << bytes.drop_back(rest.size()) << kBlank << rest.substr(kBlank.size());
  return !rest.starts_with(checksum.digits());
}

} // namespace tac
