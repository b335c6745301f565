#include "runtime/cli/Inputs.h"

#include "runtime/cli/Npy.h"
#include "schedule/Error.h"

#include <cstring>
#include <random>
#include <set>

namespace tac::cli {

using schedule::Error;
using schedule::printable;

void require(const run::Error &error) {
  if (error)
    throw Error(error.message());
}

/// Floats are in [0, 1), and quantized values cover their range. The rest may be indices, so are 0.
static Array randomLike(const TacTensor &type, std::mt19937 &random) {
  Array array{type, std::string(type.bytes, '\0')};
  if (type.type == kTacNoType)
    array = {{.type = kTacBool}, std::string(1, '\0')};
  if (type.type == kTacString)
    array.bytes = packStrings(std::vector<std::string>(elementCountOf(type), "a"));
  for (size_t at = 0; type.type == kTacFloat32 && at < type.bytes; at += sizeof(float)) {
    float value = static_cast<float>(random() >> 8) * 0x1p-24F;
    std::memcpy(&array.bytes[at], &value, sizeof value);
  }
  if (type.scale != 0 && type.type != kTacFloat32)
    for (char &byte : array.bytes)
      byte = static_cast<char>(random());
  return array;
}

/// Splits `NAME=FILE`. Either may hold an equals sign, so the first split that names an input wins.
static std::pair<std::string, std::string> splitInput(const run::Signature &signature,
                                                      const std::string &text) {
  size_t first = text.find('=');
  if (first == std::string::npos)
    throw Error("--input=" + printable(text) + ": write NAME=FILE.npy");
  TacTensor type;
  for (size_t at = first; at != std::string::npos; at = text.find('=', at + 1))
    if (!signature.describeInput(text.substr(0, at).c_str(), type))
      return {text.substr(0, at), text.substr(at + 1)};
  throw Error(std::string("--input: ") +
              signature.describeInput(text.substr(0, first).c_str(), type).message());
}

Inputs setInputs(run::Signature &signature, const Arguments &arguments) {
  Inputs inputs;
  std::set<std::string> given;
  for (const std::string &text : arguments.inputs) {
    auto [name, path] = splitInput(signature, text);
    if (!given.insert(name).second)
      throw Error("--input: " + schedule::quote(name) + " is given twice; keep one");
    if (run::Error error = signature.setInput(name.c_str(), readNpy(path).view()))
      throw Error(printable(path) + ": " + error.message());
    inputs.files.push_back(path);
  }
  // Once any input is given, one that is missing is a mistake, which running reports.
  if (!given.empty())
    return inputs;
  std::mt19937 random; // NOLINT(bugprone-random-generator-seed): runs must repeat.
  for (const char *name : signature.inputNames()) {
    TacTensor type;
    require(signature.describeInput(name, type));
    require(signature.setInput(name, randomLike(type, random).view()));
    inputs.areRandom = true;
  }
  return inputs;
}

} // namespace tac::cli
