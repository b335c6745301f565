#include "driver/Firmware.h"

#include "dialect/TensorFacts.h"
#include "driver/Attempt.h"
#include "support/Error.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace mlir;

namespace tac {

/// Returns the runs of ASCII letters and digits in the text.
static SmallVector<StringRef> wordsOf(StringRef text) {
  SmallVector<StringRef> words;
  while (!(text = text.drop_until(llvm::isAlnum)).empty()) {
    words.push_back(text.take_while(llvm::isAlnum));
    text = text.drop_front(words.back().size());
  }
  return words;
}

/// The word "model" keeps the name apart from C++'s keywords and the runtime's namespaces.
static std::string namespaceFor(StringRef stem) {
  SmallVector<StringRef> words = wordsOf(stem);
  if (words.empty() || llvm::isDigit(words.front().front()))
    words.insert(words.begin(), "model");
  if (!llvm::is_contained(words, "model"))
    words.push_back("model");
  // Firmware usually has a variable of that name.
  if (words.size() == 1)
    words.push_back("data");
  return llvm::join(words, "_");
}

/// Returns a distinct identifier for each tensor, such as `kInputImage`.
static std::vector<std::string> identifiersFor(StringRef prefix, ArrayRef<StringRef> names) {
  constexpr size_t kLongest = 60;
  std::vector<std::string> identifiers;
  llvm::StringSet<> taken;
  for (auto [index, name] : llvm::enumerate(names)) {
    std::string own = prefix.str();
    for (StringRef word : wordsOf(name.take_back(kLongest)))
      own += word.take_front().upper() + word.drop_front().str();
    // Only these endings have an underscore, so they collide with nothing.
    identifiers.push_back(taken.insert(own).second ? own : own + "_" + std::to_string(index));
  }
  return identifiers;
}

/// Returns the names of the main subgraph's inputs and outputs: its signature's, if it has one.
static std::array<SmallVector<StringRef>, 2> interfaceOf(ModuleOp module, func::FuncOp main) {
  std::array<SmallVector<StringRef>, 2> names{
      llvm::map_to_vector(main.getArguments(), tfl::tensorName),
      llvm::map_to_vector(main.front().getTerminator()->getOperands(), tfl::tensorName)};
  for (const tfl::Signature &signature : llvm::reverse(tfl::signaturesOf(module))) {
    auto adopt = [](SmallVector<StringRef> &into, ArrayAttr given, ArrayRef<int32_t> positions) {
      for (auto [name, position] : llvm::zip(given.getAsValueRange<StringAttr>(), positions))
        into[position] = name;
    };
    if (signature.function.getValue() == main.getSymName()) {
      adopt(names[0], signature.inputNames, signature.inputs);
      adopt(names[1], signature.outputNames, signature.outputs);
    }
  }
  // The runtime's indices leave out what only a signature names.
  for (unsigned position : llvm::reverse(llvm::seq(main.getNumArguments())))
    if (main.getArgAttr(position, tfl::kSignatureOnly))
      names[0].erase(names[0].begin() + position);
  for (unsigned position : llvm::reverse(llvm::seq(main.getNumResults())))
    if (main.getResultAttr(position, tfl::kSignatureOnly))
      names[1].erase(names[1].begin() + position);
  return names;
}

llvm::Expected<Firmware> Firmware::of(ModuleOp module, StringRef path, const Arena &arena,
                                      int64_t arenaBytes) {
  Firmware firmware;
  SmallString<128> header(path);
  llvm::sys::path::replace_extension(header, "h");
  firmware.headerPath = header.str();
  if (StringRef name = llvm::sys::path::filename(header);
      printable(name) != name || name.find_first_of("\"\\") != StringRef::npos)
    return makeError("{0}: an #include cannot hold this name; leave out quotes, backslashes and "
                     "control characters",
                     printable(path));
  firmware.space = namespaceFor(llvm::sys::path::stem(path));
  firmware.arenaBytes = arenaBytes;
  firmware.alignment = arena.alignment;

  std::set<std::string> methods, variables;
  tfl::Operator unknown;
  module.walk([&](tfl::Operator op) {
    if (methods.insert(arena.registrationOf(op)).first->empty())
      unknown = op;
    if (auto handle = dyn_cast<tfl::HandleOp>(*op))
      variables.insert(handle.getResourceKey());
  });
  if (unknown)
    return makeError("{0}: the runtime has no method that registers the custom op {1}; name one "
                     "under \"registrations\" in the target's \"arena\", or write a .tflite file",
                     printable(path), quote(tfl::displayKind(unknown)));
  firmware.registrations.assign(methods.begin(), methods.end());
  firmware.resourceVariables = variables.size();
  auto [inputs, outputs] = interfaceOf(module, subgraphsOf(module).inFileOrder().front());
  firmware.inputs = identifiersFor("kInput", inputs);
  firmware.outputs = identifiersFor("kOutput", outputs);
  return firmware;
}

void Firmware::writeHeader(raw_ostream &out, uint64_t modelBytes) const {
  out << llvm::formatv(R"(// A model for TFLite Micro, written by tac-opt.
#pragma once

#include <stddef.h>

#include "tensorflow/lite/micro/micro_mutable_op_resolver.h"

namespace {0} {{

// Pass it to tflite::GetModel.
constexpr size_t kModelBytes = {1};
extern const unsigned char kModel[kModelBytes];

// Declare the arena as: alignas(kArenaAlignment) static uint8_t arena[kArenaBytes];
constexpr size_t kArenaBytes = {2};
constexpr size_t kArenaAlignment = {3};

// If this is not 0, give the interpreter a tflite::MicroResourceVariables for as many.
constexpr int kResourceVariables = {4};

// Indices for the interpreter's input() and output().
)",
                       space, modelBytes, arenaBytes, alignment, resourceVariables);
  for (const std::vector<std::string> *side : {&inputs, &outputs})
    for (auto [index, identifier] : llvm::enumerate(*side))
      out << llvm::formatv("constexpr size_t {0} = {1};\n", identifier, index);
  out << llvm::formatv(R"(
using OpResolver = tflite::MicroMutableOpResolver<{0}>;
// Registers exactly the ops that the model has.
TfLiteStatus RegisterOps(OpResolver &resolver);

} // namespace {1}
)",
                       std::max<size_t>(registrations.size(), 1), space);
}

void Firmware::writeSource(raw_ostream &out, const flatbuffer::FileImage &model) const {
  constexpr size_t kBytesPerLine = 16;
  out << "// A model for TFLite Micro, written by tac-opt.\n#include \""
      << llvm::sys::path::filename(headerPath) << "\"\n\nnamespace " << space << " {\n\n"
      << "TfLiteStatus RegisterOps(OpResolver &" << (registrations.empty() ? "" : "resolver")
      << ") {\n";
  for (const std::string &method : registrations)
    out << "  TF_LITE_ENSURE_STATUS(resolver." << method << "());\n";
  out << "  return kTfLiteOk;\n}\n\nalignas(16) const unsigned char kModel[kModelBytes] = {";
  std::string bytes;
  llvm::raw_string_ostream buffer(bytes);
  model.writeTo(buffer);
  for (auto [index, byte] : llvm::enumerate(llvm::arrayRefFromStringRef(bytes)))
    out << (index % kBytesPerLine == 0 ? "\n    0x" : " 0x") << llvm::hexdigit(byte / 16, true)
        << llvm::hexdigit(byte % 16, true) << ',';
  out << "\n};\n\n} // namespace " << space << '\n';
}

} // namespace tac
