// The format is that of numpy.lib.format: a magic string, a Python dict, and then the values.
#include "runtime/cli/Npy.h"

#include "runtime/Tensors.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <rapidjson/stringbuffer.h>
#include <unistd.h>

namespace tac::cli {

using schedule::Error;

namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

constexpr std::array<std::pair<TacType, std::string_view>, 14> kCodes = {{{kTacFloat16, "f2"},
                                                                          {kTacFloat32, "f4"},
                                                                          {kTacFloat64, "f8"},
                                                                          {kTacInt8, "i1"},
                                                                          {kTacInt16, "i2"},
                                                                          {kTacInt32, "i4"},
                                                                          {kTacInt64, "i8"},
                                                                          {kTacUint8, "u1"},
                                                                          {kTacUint16, "u2"},
                                                                          {kTacUint32, "u4"},
                                                                          {kTacUint64, "u8"},
                                                                          {kTacBool, "b1"},
                                                                          {kTacComplex64, "c8"},
                                                                          {kTacComplex128, "c16"}}};

uint32_t wordIn(std::string_view bytes) {
  uint32_t word = 0;
  std::memcpy(&word, bytes.data(), std::min(bytes.size(), sizeof word));
  return word;
}

/// Returns the header's text after a key and its colon.
std::string_view valueOf(std::string_view header, std::string_view key) {
  size_t start = header.find_first_not_of("'\": ", header.find(':', header.find(key)));
  if (start == std::string_view::npos)
    throw Error("its header has no " + std::string(key));
  return header.substr(start);
}

void readShape(std::string_view text, TacTensor &type) {
  text = text.substr(0, text.find(')'));
  for (size_t at = 0; (at = text.find_first_not_of("(, L", at)) != std::string_view::npos;) {
    if (type.rank == kTacMaxRank)
      throw Error("its rank is over " + std::to_string(kTacMaxRank));
    auto [end, error] =
        std::from_chars(&text[at], text.data() + text.size(), type.shape[type.rank]);
    if (error != std::errc() || type.shape[type.rank++] < 0)
      throw Error("its shape is not a list of sizes under 2^31");
    at = end - text.data();
  }
}

std::string toRowMajor(const std::string &bytes, const TacTensor &type, size_t itemBytes) {
  std::string result(bytes.size(), '\0');
  for (size_t item = 0; item * itemBytes < bytes.size(); ++item) {
    size_t target = 0;
    size_t rest = item;
    for (int axis = 0; axis < type.rank; rest /= type.shape[axis++])
      target = (target * type.shape[axis]) + (rest % type.shape[axis]);
    bytes.copy(&result[target * itemBytes], itemBytes, item * itemBytes);
  }
  return result;
}

/// NumPy pads each string with zeros. Its Unicode strings are UTF-32.
std::string unpadStrings(std::string_view bytes, size_t itemBytes, bool isUnicode) {
  constexpr uint32_t kLastCodePoint = 0x10ffff;
  std::vector<std::string> strings;
  for (; !bytes.empty(); bytes.remove_prefix(itemBytes)) {
    std::string &text = strings.emplace_back(bytes.substr(0, itemBytes));
    if (isUnicode) {
      rapidjson::StringBuffer utf8;
      for (size_t at = 0; at < itemBytes; at += 4)
        rapidjson::UTF8<>::Encode(utf8, std::min(wordIn(bytes.substr(at)), kLastCodePoint));
      text.assign(utf8.GetString(), utf8.GetSize());
    }
    text.erase(text.find_last_not_of('\0') + 1);
  }
  return packStrings(strings);
}

/// Returns the values, and sets the code of their type.
std::string padStrings(const TacTensor &tensor, std::string &code) {
  std::string_view bytes(static_cast<const char *>(tensor.data), tensor.bytes);
  auto offsetOf = [&](size_t index) -> size_t { return wordIn(bytes.substr(4 * (index + 1))); };
  size_t count = elementCountOf(tensor);
  size_t width = 1;
  for (size_t index = 0; index < count; ++index)
    width = std::max(width, offsetOf(index + 1) - offsetOf(index));
  std::string padded(count * width, '\0');
  for (size_t index = 0; index < count; ++index)
    bytes.copy(&padded[index * width], offsetOf(index + 1) - offsetOf(index), offsetOf(index));
  code = "|S" + std::to_string(width);
  return padded;
}

} // namespace

TacTensor Array::view() {
  TacTensor tensor = type;
  tensor.data = bytes.data();
  tensor.bytes = bytes.size();
  return tensor;
}

size_t elementCountOf(const TacTensor &tensor) {
  TacTensor ofBytes = tensor;
  ofBytes.type = kTacUint8;
  return runtime::byteSizeOf(ofBytes);
}

std::string packStrings(const std::vector<std::string> &strings) {
  std::string bytes;
  auto addWord = [&](size_t value) {
    if (value > INT32_MAX)
      throw Error("its strings take over 2 GiB");
    auto word = static_cast<uint32_t>(value);
    bytes.append(reinterpret_cast<const char *>(&word), sizeof word);
  };
  size_t offset = 4 * (strings.size() + 2);
  addWord(strings.size());
  addWord(offset);
  for (const std::string &text : strings)
    addWord(offset += text.size());
  for (const std::string &text : strings)
    bytes += text;
  return bytes;
}

Array parseNpy(std::string content) {
  constexpr size_t kVersionEnd = 8;
  constexpr size_t kShortest = 12;
  if (!content.starts_with(kMagic) || content.size() < kShortest)
    throw Error(content.starts_with("PK") ? "it is a .npz archive, and not one array"
                                          : "it is not a NumPy file");
  size_t lengthBytes = content[kMagic.size()] == 1 ? 2 : 4;
  size_t length = wordIn(std::string_view(content).substr(kVersionEnd, lengthBytes));
  std::string header = content.substr(kVersionEnd + lengthBytes, length);
  Array array{{}, std::move(content.erase(0, kVersionEnd + lengthBytes + length))};

  std::string_view code = valueOf(header, "descr");
  code = code.substr(0, code.find_first_of("'\""));
  bool isBigEndian = code.starts_with('>');
  code.remove_prefix(code.find_first_of("<>|=") == 0 ? 1 : 0);
  const auto *known = std::ranges::find(kCodes, code, &decltype(kCodes)::value_type::second);
  bool isUnicode = code.starts_with('U');
  uint32_t width = 0;
  if (!code.empty())
    std::from_chars(code.data() + 1, code.data() + code.size(), width);
  if (width == 0 || (known == kCodes.end() && !isUnicode && !code.starts_with('S')))
    throw Error("its type " + schedule::quote(code) + " is not one of numbers or strings");
  array.type.type = known == kCodes.end() ? kTacString : known->first;
  readShape(valueOf(header, "shape"), array.type);

  size_t itemBytes = size_t{width} * (isUnicode ? 4 : 1);
  if (array.bytes.size() % itemBytes != 0 ||
      array.bytes.size() / itemBytes != elementCountOf(array.type))
    throw Error("its " + std::to_string(array.bytes.size()) + " bytes of values do not fit " +
                runtime::describe(array.type));
  size_t wordBytes = isUnicode ? 4 : code.starts_with('c') ? itemBytes / 2 : itemBytes;
  for (size_t at = 0; isBigEndian && !code.starts_with('S') && at < array.bytes.size();
       at += wordBytes)
    std::reverse(&array.bytes[at], &array.bytes[at] + wordBytes);
  if (valueOf(header, "fortran_order").starts_with("True"))
    array.bytes = toRowMajor(array.bytes, array.type, itemBytes);
  if (array.type.type == kTacString)
    array.bytes = unpadStrings(array.bytes, itemBytes, isUnicode);
  return array;
}

Array readNpy(const std::string &path) {
  auto memory = static_cast<uintmax_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  try {
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error))
      throw Error("cannot read it: " + (error ? error.message() : "it is not a regular file"));
    uintmax_t size = std::filesystem::file_size(path);
    if (size > memory / 4)
      throw Error("it is over the limit of a quarter of this machine's memory");
    std::string content(size, '\0');
    if (!std::ifstream(path, std::ios::binary).read(content.data(), std::ssize(content)))
      throw Error("cannot read it: " + std::generic_category().message(errno));
    return parseNpy(std::move(content));
  } catch (const Error &error) {
    throw Error(schedule::printable(path) + ": " + error.what() +
                "; save the input with numpy.save");
  }
}

std::string toNpy(const TacTensor &tensor) {
  constexpr size_t kAlignment = 64;
  constexpr size_t kPrefixBytes = 10;
  const auto *known = std::ranges::find(kCodes, tensor.type, &decltype(kCodes)::value_type::first);
  if (known == kCodes.end() && tensor.type != kTacString)
    throw Error("NumPy has no type for " + runtime::describe(tensor));
  std::string code = known == kCodes.end() ? "" : "<" + std::string(known->second);
  std::string values = tensor.type == kTacString
                           ? padStrings(tensor, code)
                           : std::string(static_cast<const char *>(tensor.data), tensor.bytes);
  std::string header = "{'descr': '" + code + "', 'fortran_order': False, 'shape': (";
  for (int axis = 0; axis < tensor.rank; ++axis)
    header += std::to_string(tensor.shape[axis]) + ", ";
  header += "), }";
  header.append(kAlignment - 1 - ((kPrefixBytes + header.size()) % kAlignment), ' ') += '\n';
  std::string prefix = std::string(kMagic) + '\1' + '\0' + static_cast<char>(header.size()) +
                       static_cast<char>(header.size() >> 8);
  return prefix + header + values;
}

} // namespace tac::cli
