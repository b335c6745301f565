#include "support/OutputFiles.h"

#include "support/Error.h"
#include "support/MappedFile.h"
#include "support/Renames.h"
#include "support/Text.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <fcntl.h>
#include <unistd.h>

using llvm::StringRef;

namespace tac {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

static llvm::Error cannotWrite(StringRef file, StringRef reason) {
  return makeError("{0}: cannot be written: {1}; choose another path", printable(file), reason);
}

static llvm::Error cannotWrite(StringRef file, std::error_code code) {
  return code ? cannotWrite(file, code.message()) : llvm::Error::success();
}

static std::string join(StringRef folder, StringRef name) {
  llvm::SmallString<256> whole(folder);
  path::append(whole, name);
  return whole.str().str();
}

/// Returns the canonical path. Symbolic links are resolved, so that a rename replaces their target.
static std::string resolve(StringRef file) {
  llvm::SmallString<256> resolved;
  if (!fs::real_path(file, resolved))
    return resolved.str().str();
  StringRef parent = path::parent_path(file);
  if (fs::real_path(parent.empty() ? "." : parent, resolved))
    return file.str();
  return join(resolved, path::filename(file));
}

/// Returns the file's unique ID, or nullopt unless it is a regular file. "-" is standard input.
static std::optional<fs::UniqueID> identityOf(StringRef file) {
  fs::file_status status;
  std::error_code code = file == "-" ? fs::status(STDIN_FILENO, status) : fs::status(file, status);
  return !code && fs::is_regular_file(status) ? std::optional(status.getUniqueID()) : std::nullopt;
}

static bool holds(StringRef file, StringRef bytes) {
  uint64_t size = 0;
  if (!fs::is_regular_file(file) || fs::file_size(file, size) || size != bytes.size())
    return false;
  auto mapped = llvm::expectedToOptional(mapFile(file));
  return mapped && (*mapped)->getBuffer() == bytes;
}

namespace {

class FileStream final : public llvm::raw_fd_ostream {
public:
  FileStream(int descriptor, bool replaces)
      : raw_fd_ostream(descriptor, /*shouldClose=*/true), replaces(replaces) {
    SetBufferSize(size_t{1} << 16);
  }

  /// Preallocates space, which doubles the write speed. This is skipped when replacing a file: ext4
  /// would not flush the new file before the rename, so a power cut could lose both.
  void reserveExtraSpace(uint64_t size) override {
    if (!replaces)
      fallocate(get_fd(), FALLOC_FL_KEEP_SIZE, static_cast<off_t>(tell()),
                static_cast<off_t>(size));
  }

private:
  bool replaces;
};

} // namespace

OutputFiles::~OutputFiles() {
  for (const Staged &output : staged) {
    std::ignore = fs::remove(output.temporary);
    llvm::sys::DontRemoveFileOnSignal(output.temporary);
  }
  for (const std::string &folder : llvm::reverse(newFolders))
    std::ignore = fs::remove(folder);
}

llvm::Error OutputFiles::addFolder(StringRef folder) {
  if (folder.empty() || fs::is_directory(folder))
    return llvm::Error::success();
  if (fs::exists(folder))
    return cannotWrite(folder, "it is a file, not a folder");
  TAC_TRY(addFolder(path::parent_path(folder)));
  if (fs::is_directory(folder))
    return llvm::Error::success();
  TAC_TRY(cannotWrite(folder, fs::create_directory(folder, /*IgnoreExisting=*/true, fs::all_all)));
  newFolders.push_back(folder.str());
  return llvm::Error::success();
}

bool OutputFiles::isStaged(StringRef destination) const {
  return llvm::any_of(staged, [&](const Staged &s) { return s.destination == destination; });
}

void OutputFiles::protect(StringRef input) {
  if (std::optional<fs::UniqueID> identity = identityOf(input))
    inputs.push_back(*identity);
}

void OutputFiles::protectSource(StringRef file, StringRef bytes) {
  source = identityOf(file);
  if (!source)
    pipedSource = bytes;
}

bool OutputFiles::isSource(StringRef file) const {
  return pipedSource ? holds(resolve(file), *pipedSource)
                     : source && identityOf(resolve(file)) == source;
}

bool OutputFiles::isInput(StringRef file) const {
  return llvm::is_contained(inputs, identityOf(resolve(file))) || isSource(file);
}

llvm::Error OutputFiles::add(StringRef file, Writer write) {
  return stage(file, resolve(file), write);
}

llvm::Error OutputFiles::addOverSource(StringRef file, Writer write) {
  return stage(file, resolve(file), write, /*replacesSource=*/true);
}

llvm::Error OutputFiles::addCopy(StringRef original, StringRef file) {
  if (fs::equivalent(original, file))
    return llvm::Error::success();
  TAC_ASSIGN(std::unique_ptr<llvm::MemoryBuffer> bytes, mapFile(original));
  if (holds(file, bytes->getBuffer())) {
    protect(file);
    return llvm::Error::success();
  }
  if (fs::exists(file))
    return makeError("{0}: the output needs a copy of {1} there, but another file is in the way; "
                     "move it, or choose another folder",
                     printable(file), printable(original));
  TAC_TRY(addFolder(path::parent_path(file)));
  if (llvm::is_contained(copies, resolve(file)))
    return llvm::Error::success();
  copies.push_back(resolve(file));
  return add(file, [&](llvm::raw_ostream &out) { out << bytes->getBuffer(); });
}

llvm::Error OutputFiles::stage(StringRef file, std::string destination, Writer write,
                               bool replacesSource) {
  if (replacesSource ? llvm::is_contained(inputs, identityOf(destination)) : isInput(file))
    return makeError("{0}: this is also an input; choose another file", printable(file));
  if (isStaged(destination))
    return cannotWrite(file, "two outputs have this path");
  fs::file_status existing;
  bool replaces = !fs::status(destination, existing);
  if (replaces && !fs::is_regular_file(existing))
    return cannotWrite(file, "it is not a regular file");
  if (replaces && !fs::can_write(destination))
    return cannotWrite(file, "it is read-only");
  if (!fs::is_directory(path::parent_path(destination)))
    return cannotWrite(file, "its folder does not exist");

  std::string temporary = spareNameBeside(destination);
  int descriptor = -1;
  TAC_TRY(cannotWrite(file, fs::openFileForWrite(temporary, descriptor, fs::CD_CreateNew)));
  llvm::sys::RemoveFileOnSignal(temporary);
  staged.push_back({std::move(destination), temporary});
  if (replaces)
    std::ignore = fs::setPermissions(descriptor, existing.permissions());

  FileStream stream(descriptor, replaces);
  write(stream);
  stream.flush();
  std::error_code code;
  if (replacesSource && fsync(descriptor) != 0)
    code = llvm::errnoAsErrorCode();
  stream.close();
  code = stream.has_error() ? stream.error() : code;
  stream.clear_error();
  return cannotWrite(file, code);
}

llvm::Error OutputFiles::startSet(StringRef folder, llvm::ArrayRef<std::string> earlier) {
  TAC_TRY(addFolder(folder));
  setFolder = folder.str();
  for (StringRef name : earlier)
    if (std::string file = join(resolve(folder), name); fs::is_regular_file(file) && !isInput(file))
      earlierSet.push_back(file);
  return llvm::Error::success();
}

llvm::Error OutputFiles::addToSet(StringRef name, Writer write) {
  std::string file = join(setFolder, name);
  std::string destination = join(resolve(setFolder), name);
  if (fs::is_regular_file(file) && !isInput(file) && !llvm::is_contained(earlierSet, destination))
    return makeError("{0}: this is in the way, and is not as an earlier run left it; move it, or "
                     "choose another folder",
                     printable(file));
  TAC_TRY(stage(file, destination, write));
  staged.back().isInSet = true;
  return llvm::Error::success();
}

bool OutputFiles::folderHoldsOnlySets() const {
  std::error_code code;
  for (fs::directory_iterator entry(resolve(setFolder), code), end; !code && entry != end;
       entry.increment(code))
    if (!llvm::is_contained(earlierSet, entry->path()) &&
        llvm::none_of(staged, [&](auto &s) { return s.isInSet && s.temporary == entry->path(); }))
      return false;
  return !code;
}

std::string OutputFiles::exchangeFolder(Renames &renames) const {
  std::string folder = resolve(setFolder);
  std::string twin = spareNameBeside(folder);
  fs::file_status own;
  fs::file_status other;
  // Never exchange the working directory: the caller's shell would be left in a deleted folder.
  if (earlierSet.empty() || fs::equivalent(folder, ".") || !folderHoldsOnlySets() ||
      fs::status(folder, own) || fs::create_directory(twin, /*IgnoreExisting=*/false))
    return "";
  bool isReady = !fs::setPermissions(twin, own.permissions()) && !fs::status(twin, other) &&
                 own.getUser() == other.getUser() && own.getGroup() == other.getGroup() &&
                 llvm::all_of(staged, [&](const Staged &output) {
                   return !output.isInSet ||
                          !fs::create_hard_link(output.temporary,
                                                join(twin, path::filename(output.destination)));
                 });
  if (isReady && !renames.exchange(folder, twin))
    return twin;
  std::ignore = fs::remove_directories(twin);
  return "";
}

llvm::Error OutputFiles::commit() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  llvm::scope_exit allowSignals([&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); });

  Renames renames;
  llvm::erase_if(earlierSet, [&](StringRef file) {
    return llvm::any_of(staged, [&](auto &s) { return !s.isInSet && s.destination == file; });
  });
  auto moveAll = [&](bool isInSet) -> llvm::Error {
    for (const Staged &output : staged)
      if (output.isInSet == isInSet)
        TAC_TRY(
            cannotWrite(output.destination, renames.move(output.temporary, output.destination)));
    return llvm::Error::success();
  };
  TAC_TRY(moveAll(/*isInSet=*/false));
  std::string earlierFolder = exchangeFolder(renames);
  if (earlierFolder.empty()) {
    for (const std::string &file : llvm::reverse(earlierSet))
      TAC_TRY(cannotWrite(file, renames.remove(file)));
    TAC_TRY(moveAll(/*isInSet=*/true));
  } else {
    // Remove only the known files, so that any file created in the meantime survives.
    for (const Staged &output : staged)
      earlierSet.push_back(output.temporary);
    for (StringRef file : earlierSet)
      std::ignore = fs::remove(join(earlierFolder, path::filename(file)));
    std::ignore = fs::remove(earlierFolder);
  }
  renames.keep();
  newFolders.clear();
  return llvm::Error::success();
}

} // namespace tac
