#include "transforms/rewrites/decompose/ResizableValues.h"

#include "dialect/Constants.h"

using namespace mlir;

namespace tac::decompose {

Attribute ResizableValues::mark(Attribute value) {
  return decomp::ResizableAttr::get(value.getContext(), stored(value));
}

bool ResizableValues::isIn(Attribute value) {
  auto list = dyn_cast_if_present<ArrayAttr>(value);
  return list ? llvm::any_of(list, isIn) : isa_and_present<decomp::ResizableAttr>(value);
}

Attribute ResizableValues::stored(Attribute value) {
  if (!isIn(value))
    return value;
  if (auto list = dyn_cast<ArrayAttr>(value))
    return ArrayAttr::get(value.getContext(), llvm::map_to_vector(list, stored));
  return cast<decomp::ResizableAttr>(value).getStored();
}

Attribute ResizableValues::markSizes(Value tensor, ArrayAttr sizes) const {
  SmallVector<Attribute> items(sizes.getValue());
  for (auto [item, size] : llvm::zip_equal(items, emitter.out.shapeOf(tensor)))
    if (size.canChange() && !size.isDynamic)
      item = mark(item);
  return ArrayAttr::get(sizes.getContext(), items);
}

void ResizableValues::noteConstant(Value constant, Attribute values) {
  if (constant && isIn(values))
    constants[constant] = values;
}

LogicalResult ResizableValues::refuse(Value tensor) {
  return constants.contains(tensor) ? emitter.decline(kReliesOnSize) : success();
}

LogicalResult ResizableValues::prepare(StringRef builtin, MutableArrayRef<Value> operands,
                                       NamedAttrList &options) {
  if (Attribute shape = options.get(decomp::kResultShape))
    options.set(decomp::kResultShape, stored(shape));
  if (llvm::any_of(options, [](NamedAttribute option) { return isIn(option.getValue()); }))
    return emitter.decline(kReliesOnSize);

  if (tfl::builtinSpelling(builtin) == "reshape" && operands.size() == 2) {
    auto items = dyn_cast_if_present<ArrayAttr>(constants.lookup(operands[1]));
    auto sizes = items ? tfl::constantIntegers(operands[1]) : std::nullopt;
    if (sizes && sizes->size() == items.size()) {
      for (auto [size, item] : llvm::zip_equal(*sizes, items))
        size = isIn(item) ? -1 : size;
      if (llvm::count(*sizes, -1) == 1)
        operands[1] = emitter.out.integers(*sizes);
    }
  }
  return success(llvm::all_of(operands, [&](Value operand) { return succeeded(refuse(operand)); }));
}

} // namespace tac::decompose
