#include "schedule/Error.h"

#include <algorithm>
#include <numeric>
#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

namespace tac::schedule {

constexpr size_t kLongestQuoted = 200;

std::string printable(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string result;
  while (!text.empty()) {
    rapidjson::MemoryStream stream(text.data(), text.size());
    unsigned code = 0;
    bool isShown =
        rapidjson::UTF8<>::Decode(stream, &code) && code >= 0x20 && (code < 0x7f || code >= 0xa0);
    auto byte = static_cast<unsigned char>(text.front());
    if (isShown)
      result += text.substr(0, stream.Tell());
    else
      result += {'\\', 'x', kDigits[byte >> 4], kDigits[byte & 15]};
    text.remove_prefix(isShown ? stream.Tell() : 1);
  }
  return result;
}

std::string quote(std::string_view text) {
  return "'" + printable(text.substr(0, kLongestQuoted)) +
         (text.size() > kLongestQuoted ? "...'" : "'");
}

/// The Levenshtein distance, ignoring case.
static size_t editDistance(std::string_view a, std::string_view b) {
  auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 0; i < b.size(); ++i) {
      size_t replaced = diagonal + (lower(letter) == lower(b[i]) ? 0 : 1);
      diagonal = row[i + 1];
      row[i + 1] = std::min({replaced, row[i] + 1, diagonal + 1});
    }
  }
  return row.back();
}

std::string hint(std::string_view word, const std::vector<std::string_view> &choices) {
  constexpr size_t kMostCompared = 1000;
  constexpr size_t kMostListed = 12;
  word = word.substr(0, kLongestQuoted);
  std::string result;
  size_t least = (word.size() + 4) / 3;
  for (size_t i = 0; i < std::min(choices.size(), kMostCompared); ++i)
    if (size_t distance = editDistance(word, choices[i].substr(0, kLongestQuoted));
        distance < std::min(least, word.size())) {
      least = distance;
      result = " (did you mean " + quote(choices[i]) + "?)";
    }
  if (!result.empty() || choices.empty() || choices.size() > kMostListed)
    return result;
  for (std::string_view choice : choices)
    result += (result.empty() ? " (choose from " : ", ") + quote(choice);
  return result + ")";
}

} // namespace tac::schedule
