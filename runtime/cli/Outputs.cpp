#include "runtime/cli/Outputs.h"

#include "schedule/Error.h"

#include <algorithm>
#include <fstream>
#include <set>
#include <unistd.h>

namespace tac::cli {

namespace fs = std::filesystem;
using schedule::Error;

static Error unwritable(const fs::path &path, const std::string &reason) {
  return Error(schedule::printable(path.string()) + ": cannot write it: " + reason +
               "; name another place");
}

static void writeFile(const fs::path &path, const std::string &content, const fs::path &shown) {
  std::ofstream file(path, std::ios::binary);
  file << content;
  file.close();
  if (!file)
    throw unwritable(shown, std::generic_category().message(errno));
}

Outputs::~Outputs() {
  std::error_code ignored;
  for (const Staged &own : staged)
    fs::remove(own.temporary, ignored);
  for (const fs::path &folder : newFolders)
    fs::remove(folder, ignored);
}

void Outputs::addFolder(const fs::path &folder) {
  std::error_code error;
  for (fs::path part = folder;
       part.has_relative_path() && !fs::exists(fs::symlink_status(part, error));
       part = part.parent_path())
    newFolders.push_back(part);
  fs::create_directories(folder, error);
  if (error)
    throw unwritable(folder, error.message());
}

void Outputs::add(const fs::path &path, const std::string &content) {
  std::error_code error;
  if (fs::is_directory(path, error))
    throw unwritable(path, "it is a folder");
  if (fs::is_other(path, error)) {
    staged.push_back({path, {}, content});
    return;
  }
  for (const std::string &input : inputs)
    if (fs::equivalent(path, input, error))
      throw unwritable(path, "it is an input of this run");
  fs::path destination = fs::weakly_canonical(fs::absolute(path), error);
  if (error)
    throw unwritable(path, error.message());
  if (std::ranges::find(staged, destination, &Staged::destination) != staged.end())
    throw unwritable(path, "it is another output of this run");
  std::string name = ".tac-run-" + std::to_string(getpid()) + "-" + std::to_string(staged.size());
  staged.push_back({destination, destination.parent_path() / name, ""});
  writeFile(staged.back().temporary, content, path);
}

void Outputs::commit() {
  for (const Staged &own : staged)
    if (own.temporary.empty())
      writeFile(own.destination, own.content, own.destination);
  for (const Staged &own : staged) {
    std::error_code error;
    if (!own.temporary.empty())
      fs::rename(own.temporary, own.destination, error);
    if (error)
      throw unwritable(own.destination, error.message());
  }
  staged.clear();
  newFolders.clear();
}

std::vector<std::string> fileNamesFor(const std::vector<const char *> &names) {
  constexpr size_t kLongestStem = 200;
  // Some file systems ignore case.
  auto lowered = [](std::string text) {
    std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
    return text;
  };
  auto isUnsafe = [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; };
  std::set<std::string> taken;
  std::vector<std::string> files(names.size());
  // A name that is safe as it stands has the first claim on its file.
  for (bool takesChanged : {false, true})
    for (size_t index = 0; index < names.size(); ++index) {
      std::string base = std::string(names[index]).substr(0, kLongestStem);
      std::ranges::replace_if(base, isUnsafe, '_');
      if (base.empty() || base.front() == '.')
        base.insert(0, "_");
      if ((base != names[index]) != takesChanged)
        continue;
      std::string stem = base;
      for (int copy = 2; !taken.insert(lowered(stem)).second; ++copy)
        stem = base + "_" + std::to_string(copy);
      files[index] = stem + ".npy";
    }
  return files;
}

} // namespace tac::cli
