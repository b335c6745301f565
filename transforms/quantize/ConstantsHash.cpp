#include "transforms/quantize/ConstantsHash.h"

#include "dialect/Constants.h"
#include "dialect/Interfaces.h"
#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Opaque.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CRC.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Parallel.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace tac::quantize {

namespace {

template <typename T>
StringRef bytesOf(ArrayRef<T> values) {
  return {reinterpret_cast<const char *>(values.data()), values.size() * sizeof(T)};
}

/// Collects the buffers first, so that the distinct ones can be hashed in parallel.
class Hasher {
public:
  void addOperator(Operation *op) {
    SmallVector<size_t> &own = buffersByOp[op];
    for (Value operand : op->getOperands())
      addTensor(operand, own);
    if (auto custom = dyn_cast<tfl::CustomOp>(op); custom && custom.getCustomOptionAttr())
      addBuffer(tfl::getBytes(custom.getCustomOptionAttr()).value_or(""), own);
  }

  void addResults(func::FuncOp function) {
    SmallVector<size_t> &own = buffersByOp[function];
    for (OpOperand &result : function.front().getTerminator()->getOpOperands())
      if (!function.getResultAttr(result.getOperandNumber(), tfl::kSignatureOnly))
        addTensor(result.get(), own);
  }

  ConstantsHashes finish() const {
    std::vector<llvm::support::ulittle64_t> hashes(buffers.size());
    llvm::parallelFor(0, buffers.size(),
                      [&](size_t index) { hashes[index] = llvm::xxh3_64bits(buffers[index]); });
    ConstantsHashes result;
    for (const auto &[op, indices] : buffersByOp) {
      auto own = llvm::map_to_vector(indices, [&](size_t index) { return hashes[index]; });
      result[op] = llvm::xxh3_64bits(bytesOf(ArrayRef(own)));
    }
    return result;
  }

private:
  void addTensor(Value tensor, SmallVector<size_t> &own) {
    if (!tfl::dataOf(tensor))
      return;
    tfl::TensorFacts facts = tfl::describeTensor(tensor);
    if (!addBuffer(fileBytes(facts.data), own))
      return;
    tfl::Affine affine = tfl::affineOf(tensor.getType());
    addBuffer(save<float>(affine.scales), own);
    addBuffer(save<int64_t>(affine.zeroPoints), own);
    for (DictionaryAttr detached : {facts.blockScales, facts.blockZeroPoints})
      addBuffer(fileBytes(tfl::readRecord<tfl::TensorFacts>(detached).data), own);
    if (facts.sparsity)
      for (tfl::DimensionMetadataAttr dimension : facts.sparsity.getDimMetadata())
        for (Attribute indices : {dimension.getSegments(), dimension.getIndices()})
          addBuffer(sparseIndexBytes(indices), own);
  }

  /// Returns false, and adds nothing, if the buffer is empty.
  bool addBuffer(StringRef bytes, SmallVector<size_t> &own) {
    if (bytes.empty())
      return false;
    auto [entry, isNew] = byAddress.try_emplace({bytes.data(), bytes.size()}, buffers.size());
    if (isNew)
      buffers.push_back(bytes);
    own.push_back(entry->second);
    return true;
  }

  StringRef fileBytes(ElementsAttr data) {
    if (!data)
      return "";
    auto [entry, isNew] = byAttribute.try_emplace(data);
    if (isNew)
      entry->second = tfl::fileBytes(data, scratch).value_or("");
    return entry->second;
  }

  StringRef sparseIndexBytes(Attribute indices) {
    auto list = dyn_cast<ArrayAttr>(indices);
    if (!list)
      return fileBytes(cast<ElementsAttr>(indices));
    return save<int32_t>(llvm::map_range(list.getAsValueRange<IntegerAttr>(),
                                         [](const APInt &index) { return index.getSExtValue(); }));
  }

  template <typename Stored, typename Range>
  StringRef save(const Range &numbers) {
    auto stored =
        llvm::map_to_vector(numbers, [](auto number) { return static_cast<Stored>(number); });
    return scratch.save(bytesOf(ArrayRef(stored)));
  }

  llvm::BumpPtrAllocator storage;
  llvm::StringSaver scratch{storage};
  std::vector<StringRef> buffers;
  llvm::DenseMap<std::pair<const char *, size_t>, size_t> byAddress;
  llvm::DenseMap<Attribute, StringRef> byAttribute;
  llvm::DenseMap<Operation *, SmallVector<size_t>> buffersByOp;
};

} // namespace

ConstantsHashes hashConstants(ArrayRef<func::FuncOp> functions) {
  Hasher hasher;
  for (func::FuncOp function : functions) {
    for (tfl::Operator op : function.getOps<tfl::Operator>())
      hasher.addOperator(op);
    hasher.addResults(function);
  }
  return hasher.finish();
}

uint32_t checksumOfPrefixes(Operation *op) {
  constexpr size_t kBytesRead = 256;
  llvm::BumpPtrAllocator storage;
  llvm::StringSaver scratch(storage);
  uint32_t sum = 0;
  for (Value operand : op->getOperands())
    if (ElementsAttr data = tfl::dataOf(operand))
      if (StringRef bytes = tfl::fileBytes(data, scratch).value_or(""); !bytes.empty())
        sum = llvm::crc32(sum, llvm::arrayRefFromStringRef(bytes.take_front(kBytesRead)));
  return sum;
}

} // namespace tac::quantize
