// The objects behind the C interface's handles.
#pragma once

#include "runtime/Runner.h"

#include <functional>

struct TacSignature : tac::runtime::Runner {
  TacSignature(TacPlan &plan, const tac::Schedule::Entry &entry, int framesInFlight);

  TacPlan &plan;
  /// Empty for an entry that has no signature.
  std::string name;
};

struct TacPlan {
  /// Returns the bytes of a file, or none if it is to be read from `folder`.
  using Files = std::function<std::span<const char>(const std::string &name)>;

  TacPlan(tac::Schedule read, const std::string &folder, const Files &files,
          const TacOptions &options);

  TacSignature &findSignature(const char *name);
  /// Throws unless every frame, but those of `except`, has been received.
  void requireIdle(const TacSignature *except = nullptr) const;
  void resetState();

  const tac::Schedule schedule;
  const tac::runtime::LiteRt litert;
  tac::runtime::Devices devices;
  /// By device: a name for its back end.
  std::map<std::string, std::string> backendNames;
  std::deque<TacSignature> signatures;
};
