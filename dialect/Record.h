// Structs of attributes that are stored in the IR as dictionaries.
//
// A record lists its fields once, in `forEachField(visit)`, by calling `visit(key, field)`. Plain
// dictionaries need no parser of their own, and bytecode stores the resources inside them.
#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"

namespace tac::tfl {

/// Fields that are absent, or of the wrong kind, read as null.
template <typename Record>
Record readRecord(mlir::Attribute attribute) {
  Record record;
  auto dictionary = llvm::dyn_cast_or_null<mlir::DictionaryAttr>(attribute);
  // Iterate over the entries, which are usually far fewer than the record's fields.
  for (mlir::NamedAttribute entry :
       dictionary ? dictionary.getValue() : llvm::ArrayRef<mlir::NamedAttribute>())
    record.forEachField(
        [&, name = entry.getName().getValue()]<typename Field>(llvm::StringRef key, Field &field) {
          if (key == name)
            field = llvm::dyn_cast<Field>(entry.getValue());
        });
  return record;
}

template <typename Record>
llvm::SmallVector<Record, 0> readRecords(mlir::Attribute list) {
  llvm::SmallVector<Record, 0> records;
  if (auto array = llvm::dyn_cast_or_null<mlir::ArrayAttr>(list))
    for (mlir::Attribute element : array)
      records.push_back(readRecord<Record>(element));
  return records;
}

template <typename Record>
mlir::DictionaryAttr writeRecord(mlir::MLIRContext *context, Record record) {
  llvm::SmallVector<mlir::NamedAttribute> entries;
  record.forEachField([&](llvm::StringRef key, mlir::Attribute field) {
    if (field)
      entries.emplace_back(key, field);
  });
  return mlir::DictionaryAttr::get(context, entries);
}

template <typename Records>
mlir::ArrayAttr writeRecords(mlir::MLIRContext *context, const Records &records) {
  llvm::SmallVector<mlir::Attribute> elements;
  for (const auto &record : records)
    elements.push_back(writeRecord(context, record));
  return mlir::ArrayAttr::get(context, elements);
}

/// Rejects unknown or mistyped keys, which `readRecord` ignores, and missing `required` keys.
template <typename Record>
mlir::LogicalResult verifyRecord(mlir::Operation *op, mlir::Attribute attribute,
                                 llvm::StringRef what,
                                 llvm::ArrayRef<llvm::StringRef> required = {}) {
  auto dictionary = llvm::dyn_cast<mlir::DictionaryAttr>(attribute);
  if (!dictionary)
    return op->emitError() << what << " must be a dictionary";
  auto record = readRecord<Record>(dictionary);
  for (mlir::NamedAttribute entry : dictionary) {
    bool isRead = false;
    record.forEachField([&](llvm::StringRef key, mlir::Attribute field) {
      isRead |= field && entry.getName() == key;
    });
    if (!isRead)
      return op->emitError() << what << " has an unknown or mistyped key " << entry.getName();
  }
  for (llvm::StringRef key : required)
    if (!dictionary.contains(key))
      return op->emitError() << what << " lacks the key \"" << key << '"';
  return mlir::success();
}

} // namespace tac::tfl
