#include "driver/ScheduledFiles.h"

#include "support/Json.h"
#include "support/MappedFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using llvm::StringRef;

namespace tac {

static constexpr llvm::StringLiteral kModelExtension = ".tflite";

static bool isSafeInFileName(char c) { return llvm::isAlnum(c) || c == '_' || c == '-'; }

void addFile(Schedule &schedule, StringRef device) {
  constexpr size_t kLongestStem = 100;
  std::string stem = device.take_front(kLongestStem).str();
  std::ranges::replace_if(stem, std::not_fn(isSafeInFileName), '_');
  // Some file systems ignore case.
  while (llvm::any_of(llvm::make_second_range(schedule.files), [&](StringRef taken) {
    return taken.equals_insensitive(stem + kModelExtension.str());
  }))
    stem += '_';
  schedule.files.emplace_back(device, stem + kModelExtension.str());
}

std::vector<std::string> scheduledFiles(StringRef folder) {
  std::string path = (folder + "/" + StringRef(kScheduleFile)).str();
  auto file =
      llvm::sys::fs::is_regular_file(path) ? llvm::expectedToOptional(mapFile(path)) : std::nullopt;
  auto schedule =
      file ? llvm::expectedToOptional(Json::parse((*file)->getBuffer(), path)) : std::nullopt;
  std::vector<std::string> names;
  if (!schedule || !(*schedule)["entries"].isArray())
    return names;
  for (const auto &[device, entry] : (*schedule)["files"].members()) {
    std::string name = entry.string();
    uint64_t size = 0;
    // Accept only names that `addFile` could have generated.
    if (StringRef stem = name; stem.consume_back(kModelExtension) &&
                               llvm::all_of(stem, isSafeInFileName) &&
                               !llvm::sys::fs::file_size(folder + "/" + name, size) &&
                               std::cmp_equal(size, (*schedule)["file_bytes"][name].integer(0)) &&
                               !llvm::is_contained(names, name))
      names.push_back(name);
  }
  names.emplace_back(kScheduleFile);
  return names;
}

} // namespace tac
