#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tac::cli {

/// Writes the files of one run. None takes its place until all are complete, and without `commit`
/// nothing is left behind. Errors are thrown as `schedule::Error`.
class Outputs {
public:
  /// No output may replace one of `inputs`.
  explicit Outputs(std::vector<std::string> inputs) : inputs(std::move(inputs)) {}
  Outputs(const Outputs &) = delete;
  Outputs &operator=(const Outputs &) = delete;
  ~Outputs();

  void addFolder(const std::filesystem::path &folder);
  void add(const std::filesystem::path &path, const std::string &content);
  void commit();

private:
  struct Staged {
    std::filesystem::path destination, temporary;
    /// For a pipe or a device, which is written in place.
    std::string content;
  };

  std::vector<std::string> inputs;
  std::vector<Staged> staged;
  std::vector<std::filesystem::path> newFolders;
};

/// Returns a different file name for each of `names`, made of safe characters and ending in .npy.
std::vector<std::string> fileNamesFor(const std::vector<const char *> &names);

} // namespace tac::cli
