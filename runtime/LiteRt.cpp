#include "runtime/LiteRt.h"

#include <charconv>
#include <dlfcn.h>
#include <filesystem>
#include <string_view>

namespace tac::runtime {

static_assert(sizeof(Layout) == 68 && sizeof(RankedType) == 72);

static EnvironmentOption textOption(int tag, const char *text) {
  constexpr int kText = 8;
  return {tag, {.type = kText, .text = text}};
}

static EnvironmentOption integerOption(int tag, int64_t integer) {
  constexpr int kInteger = 2;
  return {tag, {.type = kInteger, .integer = integer}};
}

/// Before 1.7 the options for the CPU had other names, and ours would be ignored in silence.
static bool isServed(std::string_view version) {
  constexpr int kLeastMinor = 7;
  int minor = 0;
  if (version.starts_with("1."))
    std::from_chars(version.data() + 2, version.data() + version.size(), minor);
  return minor >= kLeastMinor;
}

LiteRt::LiteRt(const std::string &path, const char *vendorLibraries, int hardware) {
  auto refusal = [&](const std::string &problem) {
    return Error(printable(path) + ": " + problem +
                 "; name the libLiteRt.so of LiteRT 2.4.1 or later");
  };
  // The loader does not look in the current folder for a bare name.
  std::error_code unread;
  std::string file =
      std::filesystem::exists(path, unread) ? std::filesystem::absolute(path).string() : path;
  // It is never closed, since LiteRT leaves threads and exit handlers behind.
  void *library = file.empty() ? nullptr : dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library)
    throw refusal("cannot load it: " + printable(file.empty() ? "the name is empty" : dlerror()));
  auto find = [&]<typename Function>(Function &function, const char *name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    if (!function)
      throw refusal(std::string("it has no function ") + name);
  };

  Status (*getAbiVersion)(const char **) = nullptr;
  find(getAbiVersion, "LiteRtGetRuntimeAbiVersion");
  const char *version = "";
  if (getAbiVersion(&version) != 0 || !version || !isServed(version))
    throw refusal("its ABI has version " + quote(version ? version : "") +
                  ", and 1.7 or a later 1.x is needed");
#define TAC_FIND(result, name, ...) find(name, "LiteRt" #name);
  TAC_LITERT_FUNCTIONS(TAC_FIND)
#undef TAC_FIND

  enum Tag : uint8_t { kCompilerPlugins = 0, kDispatch = 1, kOwnFolder = 22, kAccelerators = 24 };
  Dl_info loaded{};
  dladdr(reinterpret_cast<void *>(getAbiVersion), &loaded);
  std::string folder = std::filesystem::path(loaded.dli_fname).parent_path();
  std::vector options = {textOption(kOwnFolder, folder.c_str()),
                         integerOption(kAccelerators, hardware)};
  if (vendorLibraries)
    for (Tag tag : {kCompilerPlugins, kDispatch})
      options.push_back(textOption(tag, vendorLibraries));
  Handle created = nullptr;
  check(CreateEnvironment(static_cast<int>(options.size()), options.data(), &created),
        printable(path), "create an environment");
  ownEnvironment = Owned(created, DestroyEnvironment);
}

void check(Status status, const std::string &place, const char *action) {
  if (status != 0)
    throw Error(place + ": LiteRT cannot " + action + " (status " + std::to_string(status) + ")");
}

} // namespace tac::runtime
