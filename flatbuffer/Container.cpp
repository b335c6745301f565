#include "flatbuffer/Container.h"

#include "support/Error.h"
#include "support/Limits.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

#include <set>

namespace tac::flatbuffer {

using flatbuffers::Table;
using flatbuffers::voffset_t;

namespace {

/// Visits every table of a verified flatbuffer, to find where it ends and which of its fields the
/// schema does not know. The FlatBuffers verifier reports neither.
class TableScanner {
public:
  const uint8_t *end = nullptr;
  std::set<std::string> unknown;
  /// A budget charged on every visit, so that a small file cannot expand into a huge model by
  /// sharing tables.
  int64_t bytesLeft = 0;

  void visit(const reflection::Object &object, const Table &table) {
    if (bytesLeft < 0)
      return;
    const uint8_t *vtable = table.GetVTable();
    auto vtableSize = flatbuffers::ReadScalar<voffset_t>(vtable);
    cover(vtable, vtableSize);
    bytesLeft -= vtableSize;
    cover(&table, sizeof(flatbuffers::soffset_t));
    for (size_t slot = object.fields()->size(); 4 + (2 * slot) < vtableSize; ++slot)
      if (table.CheckField(4 + (2 * slot)))
        unknown.insert(llvm::formatv("field {0} of {1}", slot, withoutNamespace(object.name())));
    for (const reflection::Field *field : *object.fields())
      if (const uint8_t *address = table.GetAddressOf(field->offset()))
        visitField(object, table, *field, address);
  }

private:
  void cover(const void *start, size_t size) {
    end = std::max(end, static_cast<const uint8_t *>(start) + size);
  }

  static const reflection::Object &objectOf(const reflection::Type &type) {
    return *schema().objects()->Get(type.index());
  }

  void visitField(const reflection::Object &object, const Table &table,
                  const reflection::Field &field, const uint8_t *address) {
    const reflection::Type &type = *field.type();
    cover(address, flatbuffers::GetTypeSize(type.base_type()));
    switch (type.base_type()) {
    case reflection::String: {
      const auto *text = flatbuffers::GetFieldS(table, field);
      bytesLeft -= text->size();
      return cover(text->data(), text->size() + 1);
    }
    case reflection::Obj:
      return visit(objectOf(type), *flatbuffers::GetFieldT(table, field));
    case reflection::Vector: {
      const auto *vector = flatbuffers::GetFieldAnyV(table, field);
      size_t size = vector->size() * flatbuffers::GetTypeSize(type.element());
      cover(vector->Data(), size);
      // Raw bytes are never copied.
      bytesLeft -= type.element() == reflection::UByte ? 0 : static_cast<int64_t>(size);
      for (size_t i = 0; type.element() == reflection::Obj && i < vector->size(); ++i)
        visit(objectOf(type), *flatbuffers::GetAnyVectorElemPointer<const Table>(vector, i));
      return;
    }
    case reflection::Union: {
      auto tag = table.GetField<uint8_t>(field.offset() - sizeof(voffset_t), 0);
      const auto &members = *schema().enums()->Get(type.index())->values();
      if (tag >= members.size())
        unknown.insert(llvm::formatv("kind {0} of {1}.{2}", static_cast<int>(tag),
                                     withoutNamespace(object.name()), textOf(field.name())));
      else if (tag != 0)
        visit(objectOf(*members[tag]->union_type()), *flatbuffers::GetFieldT(table, field));
      return;
    }
    default:
      return;
    }
  }
};

/// An offset of 1 is the placeholder of a writer that had nothing to store.
bool isOutside(uint64_t offset) { return offset > 1; }

llvm::Error checkCounts(const wire::Model &model) {
  size_t ops = 0;
  size_t tensors = 0;
  for (uint32_t i = 0; i < sizeOf(model.subgraphs()); ++i) {
    ops += sizeOf(model.subgraphs()->Get(i)->operators());
    tensors += sizeOf(model.subgraphs()->Get(i)->tensors());
  }
  for (auto [count, limit, what] : {std::tuple<size_t, size_t, const char *>{
                                        sizeOf(model.subgraphs()), limits::kSubgraphs, "subgraphs"},
                                    {ops, limits::kOps, "ops"},
                                    {tensors, limits::kTensors, "tensors"}})
    if (count > limit)
      return makeError("it has {0} {1}, which is over the limit of {2}; split the model", count,
                       what, limit);
  return llvm::Error::success();
}

} // namespace

bool isTflite(llvm::StringRef bytes) { return bytes.substr(4, 4) == wire::ModelIdentifier(); }

llvm::Expected<Container> Container::open(llvm::StringRef file, const ImportOptions &options) {
  const auto *start = reinterpret_cast<const uint8_t *>(file.data());
  flatbuffers::Verifier::Options bounds;
  bounds.max_tables = 1 << 24;
  flatbuffers::Verifier verifier(
      start, std::min<size_t>(file.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1), bounds);
  if (!isTflite(file) || !wire::VerifyModelBuffer(verifier))
    return makeError("the model is cut short or damaged: its tables do not fit its {0} bytes; "
                     "copy or download it again",
                     file.size());

  TAC_TRY(checkCounts(*wire::GetModel(start)));
  TableScanner survey{.bytesLeft = static_cast<int64_t>(limits::kSharing * file.size())};
  survey.visit(*schema().root_table(), *flatbuffers::GetAnyRoot(start));
  if (survey.bytesLeft < 0)
    return makeError("its tables repeat each other's parts to over {0} times its size, which no "
                     "converter does; convert the model again",
                     limits::kSharing);
  if (!survey.unknown.empty()) {
    std::string found = "the model uses a newer schema than this tac-opt knows (" +
                        llvm::join(survey.unknown, ", ") + ")";
    if (!options.dropUnknownFields)
      return makeError("{0}; upgrade tac-opt, or pass --drop-unknown-fields to lose them", found);
    options.warn(found + "; they are dropped");
  }

  Container container;
  container.file = file;
  TAC_TRY(container.findOuterRanges(survey.end - start));
  return container;
}

llvm::Error Container::findOuterRanges(size_t flatbufferEnd) {
  std::vector<std::pair<uint64_t, uint64_t>> claimed;
  auto claim = [&](uint64_t offset, uint64_t size, llvm::StringRef what) -> llvm::Error {
    if (offset > file.size() || size > file.size() - offset)
      return makeError("the model is cut short: {0} of {1} bytes at offset {2} lies past its {3} "
                       "bytes; copy or download it again",
                       what, size, offset, file.size());
    claimed.emplace_back(offset, offset + size);
    return llvm::Error::success();
  };
  for (uint32_t i = 0; i < sizeOf(model().buffers()); ++i)
    if (const wire::Buffer &entry = *model().buffers()->Get(i); isOutside(entry.offset()))
      TAC_TRY(claim(entry.offset(), entry.size(), "a buffer"));
  for (uint32_t i = 0; i < sizeOf(model().subgraphs()); ++i) {
    const auto *operators = model().subgraphs()->Get(i)->operators();
    for (uint32_t k = 0; k < sizeOf(operators); ++k)
      if (const wire::Operator &op = *operators->Get(k);
          isOutside(op.large_custom_options_offset()))
        TAC_TRY(claim(op.large_custom_options_offset(), op.large_custom_options_size(),
                      "an op's custom data"));
  }
  for (uint32_t i = 0; i < sizeOf(model().metadata()); ++i) {
    const wire::Metadata &entry = *model().metadata()->Get(i);
    if (textOf(entry.name()) != kFixedRangesEntry)
      continue;
    TAC_ASSIGN(std::optional<llvm::StringRef> data, buffer(entry.buffer()));
    for (llvm::StringRef rest = data.value_or(""); rest.size() >= 16; rest = rest.drop_front(16)) {
      uint64_t offset = llvm::support::endian::read64le(rest.data());
      uint64_t size = llvm::support::endian::read64le(rest.data() + 8);
      TAC_TRY(claim(offset, size, "a fixed range"));
      unclaimedRanges.push_back(file.substr(offset, size));
    }
  }

  llvm::sort(claimed);
  auto keep = [&](llvm::StringRef gap) {
    bool isPadding = gap.find_first_not_of({"\0 ", 2}) == llvm::StringRef::npos;
    if (!isPadding)
      unclaimedRanges.push_back(gap);
  };
  uint64_t cursor = flatbufferEnd;
  for (auto [begin, end] : claimed) {
    keep(file.slice(cursor, begin));
    cursor = std::max(cursor, end);
  }
  llvm::StringRef tail = file.substr(cursor);
  if (isArchiveCutShort(tail))
    return makeError("the model is cut short: the archive of labels or vocabularies that follows "
                     "it has no end; copy or download it again");
  zip = findArchive(tail);
  keep(tail.drop_back(zip ? zip->bytes.size() : 0));
  return llvm::Error::success();
}

llvm::Expected<std::optional<llvm::StringRef>> Container::buffer(uint32_t index) const {
  if (index == 0)
    return std::nullopt;
  if (index >= sizeOf(model().buffers()))
    return makeError("buffer {0} does not exist", index);
  const wire::Buffer &entry = *model().buffers()->Get(index);
  if (sizeOf(entry.data()) == 0 && isOutside(entry.offset()))
    return file.substr(entry.offset(), entry.size());
  return entry.data() ? std::optional(bytesOf(entry.data())) : std::nullopt;
}

std::optional<llvm::StringRef> Container::customOptions(const wire::Operator &op) const {
  if (op.custom_options())
    return bytesOf(op.custom_options());
  if (isOutside(op.large_custom_options_offset()))
    return file.substr(op.large_custom_options_offset(), op.large_custom_options_size());
  return std::nullopt;
}

} // namespace tac::flatbuffer
