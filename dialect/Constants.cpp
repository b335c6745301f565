#include "dialect/Constants.h"

#include "dialect/ElementTypes.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Sources.h"

#include "mlir/IR/BuiltinDialect.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/Endian.h"

using namespace mlir;

namespace tac::tfl {

bool isSource(Operation *op) {
  // Counting operands is much quicker than searching traits.
  return op->getNumOperands() == 0 &&
         (op->hasTrait<trait::Source>() || op->hasTrait<OpTrait::ConstantLike>());
}

static bool mayExpand(Operation *op) {
  return op->getNumOperands() == 1 && op->hasTrait<trait::ExpandsConstant>();
}

Operation *constantSource(Value constant) {
  // Bound the search: a file could chain any number of expansions, but real ones chain at most two.
  constexpr int kLongestChain = 8;
  Operation *op = constant.getDefiningOp();
  for (int i = 0; i < kLongestChain && op && mayExpand(op); ++i)
    op = op->getOperand(0).getDefiningOp();
  return op;
}

bool isConstant(Value tensor) {
  Operation *source = constantSource(tensor);
  return source && isSource(source) && !isa<VariableOp>(source);
}

bool expandsConstant(Operation *op) { return mayExpand(op) && isConstant(op->getResult(0)); }

void eraseUnreadConstants(ArrayRef<Value> suspects) {
  llvm::SetVector<Operation *> pending;
  for (Value tensor : suspects)
    if (isConstant(tensor))
      pending.insert(tensor.getDefiningOp());
  while (!pending.empty())
    if (Operation *op = pending.pop_back_val(); op->use_empty()) {
      for (Value operand : op->getOperands())
        pending.insert(operand.getDefiningOp());
      op->erase();
    }
}

std::optional<StringRef> getBytes(Attribute attribute) {
  if (auto text = dyn_cast<StringAttr>(attribute))
    return text.getValue();
  if (auto bytes = dyn_cast<ConstBytesAttr>(attribute))
    return bytes.getValue();
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(attribute))
    if (const AsmResourceBlob *blob = resource.getRawHandle().getBlob())
      return StringRef(blob->getData().data(), blob->getData().size());
  return std::nullopt;
}

/// Encodes a string tensor: the count, each string's offset, the end offset, and then the strings.
static std::string stringTable(DenseStringElementsAttr strings) {
  auto count = static_cast<size_t>(strings.getNumElements());
  std::string table((count + 2) * sizeof(uint32_t), '\0');
  size_t slot = 0;
  auto append = [&](size_t value) {
    llvm::support::endian::write32le(&table[slot++ * sizeof(uint32_t)], value);
  };
  append(count);
  for (StringRef text : strings.getValues<StringRef>()) {
    append(table.size());
    table += text;
  }
  append(table.size());
  return table;
}

/// Packs elements narrower than a byte, lowest bits first. A bool takes a whole byte.
static std::string packed(DenseElementsAttr elements, unsigned bits) {
  std::string bytes(llvm::divideCeil(elements.getNumElements() * bits, 8), '\0');
  size_t position = 0;
  for (const APInt &value : elements.getValues<APInt>()) {
    char &byte = bytes[position / 8];
    byte = static_cast<char>(static_cast<uint8_t>(byte) | (value.getZExtValue() << position % 8));
    position += bits;
  }
  return bytes;
}

std::optional<StringRef> fileBytes(ElementsAttr elements, llvm::StringSaver &scratch) {
  if (isa<DenseResourceElementsAttr>(elements))
    return getBytes(elements);
  // Limit the expansion, or a short splat could demand any amount of memory.
  constexpr int64_t kMaxExpanded = int64_t{1} << 30;
  auto dense = dyn_cast<DenseElementsAttr>(elements);
  std::optional<Element> element = elementOf(elements.getType());
  if (!dense || !element || (dense.isSplat() && dense.getNumElements() > kMaxExpanded))
    return std::nullopt;
  if (auto strings = dyn_cast<DenseStringElementsAttr>(dense)) {
    if (*element != Element::String)
      return std::nullopt;
    return scratch.save(stringTable(strings));
  }
  if (auto integer = dyn_cast<IntegerType>(dense.getElementType());
      integer && integer.getWidth() < 8)
    return scratch.save(packed(dense, bitWidth(*element)));

  ArrayRef<char> raw = dense.getRawData();
  if (!dense.isSplat() || dense.getNumElements() == 1)
    return StringRef(raw.data(), raw.size());
  size_t size = raw.size() * dense.getNumElements();
  char *repeated = scratch.getAllocator().Allocate<char>(size);
  for (size_t at = 0; at < size; at += raw.size())
    llvm::copy(raw, repeated + at);
  return StringRef(repeated, size);
}

std::optional<std::vector<double>> storedNumbers(Value tensor, size_t most) {
  std::optional<Element> element = elementOf(tensor.getType());
  TensorFacts facts = describeTensor(tensor);
  if (!element || !facts.data || facts.sparsity || std::cmp_greater(facts.data.size(), most))
    return std::nullopt;
  return storedNumbers(facts.data, *element);
}

std::optional<std::vector<double>> storedNumbers(ElementsAttr elements, Element element) {
  Type type = typeOf(element, elements.getContext());
  auto count = static_cast<size_t>(elements.getNumElements());
  unsigned bits = bitWidth(element);
  if (!type.isIntOrFloat())
    return std::nullopt;
  llvm::BumpPtrAllocator storage;
  llvm::StringSaver scratch(storage);
  std::optional<StringRef> bytes = fileBytes(elements, scratch);
  if (!bytes || bytes->size() < llvm::divideCeil(count * bits, 8))
    return std::nullopt;

  std::vector<double> numbers(count);
  auto real = dyn_cast<FloatType>(type);
  bool isSigned = !type.isUnsignedInteger();
  for (auto [index, number] : llvm::enumerate(numbers)) {
    uint64_t word = 0;
    std::memcpy(&word, bytes->data() + (index * bits / 8), llvm::divideCeil(bits, 8));
    if (element == Element::F16) {
      number = std::bit_cast<_Float16>(static_cast<uint16_t>(word));
      continue;
    }
    if (element == Element::F32) {
      number = std::bit_cast<float>(static_cast<uint32_t>(word));
      continue;
    }
    word = (word >> (index * bits % 8)) & llvm::maskTrailingOnes<uint64_t>(bits);
    if (real)
      number = APFloat(real.getFloatSemantics(), APInt(bits, word)).convertToDouble();
    else if (isSigned)
      number = static_cast<double>(llvm::SignExtend64(word, bits));
    else
      number = static_cast<double>(word);
  }
  return numbers;
}

std::optional<SmallVector<int64_t, 6>> constantIntegers(Value tensor) {
  constexpr size_t kMaxIntegers = 1 << 16;
  // Clamp larger values. Such a value is usually a slice end that means "to the end".
  constexpr double kLargest = 1e15;
  std::optional<Element> element = elementOf(tensor.getType());
  if ((element != Element::I32 && element != Element::I64) || isQuantized(tensor))
    return std::nullopt;
  std::optional<std::vector<double>> numbers = storedNumbers(tensor, kMaxIntegers);
  if (!numbers)
    return std::nullopt;
  return llvm::map_to_vector<6>(*numbers, [&](double number) {
    return static_cast<int64_t>(std::clamp(number, -kLargest, kLargest));
  });
}

ElementsAttr BlobPool::resource(RankedTensorType type, StringRef bytes) {
  auto found = handles.find({bytes.data(), bytes.size()});
  if (found == handles.end()) {
    // Real files do not always align their buffers, so promise no alignment.
    AsmResourceBlob blob = UnmanagedAsmResourceBlob::allocateWithAlign(
        ArrayRef(bytes.data(), bytes.size()), /*align=*/1);
    auto &manager = DenseResourceElementsHandle::getManagerInterface(context);
    auto handle = manager.insert("buffer" + std::to_string(handles.size()), std::move(blob));
    found = handles.try_emplace({bytes.data(), bytes.size()}, handle).first;
  }
  return DenseResourceElementsAttr::get(type, found->second);
}

ElementsAttr BlobPool::elements(RankedTensorType type, StringRef bytes) {
  Type element = type.getElementType();
  if (bytes.size() > kLargestCopied || !element.isIntOrFloat())
    return resource(type, bytes);
  unsigned bits = element.getIntOrFloatBitWidth();
  size_t count = 1;
  for (int64_t size : type.getShape())
    count = llvm::SaturatingMultiply(count, static_cast<size_t>(size));
  if (bits == 1 && count == bytes.size() && bytes.find_first_not_of({"\0\1", 2}) == StringRef::npos)
    return DenseElementsAttr::get(type, SmallVector<bool>(bytes.begin(), bytes.end()));
  if (bits >= 8 && llvm::SaturatingMultiply<size_t>(count, bits / 8) == bytes.size())
    return DenseElementsAttr::getFromRawBuffer(type, ArrayRef(bytes.data(), bytes.size()));
  return resource(type, bytes);
}

Attribute BlobPool::opaque(StringRef bytes) {
  constexpr size_t kLargestInline = 1024;
  if (bytes.size() <= kLargestInline)
    return ConstBytesAttr::get(context, bytes);
  auto size = static_cast<int64_t>(bytes.size());
  return resource(RankedTensorType::get({size}, typeOf(Element::U8, context)), bytes);
}

} // namespace tac::tfl
