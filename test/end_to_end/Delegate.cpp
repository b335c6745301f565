// An external LiteRT delegate for tests. It takes NEG and ADD ops, and computes nothing. The
// structs restate the parts of the runtime's C interface that it touches.
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

namespace {

struct Context;
struct Delegate;

/// Of the inputs: a count, and then that many tensors.
struct Node {
  const int *inputs;
};

struct Registration {
  void *init, *free;
  int (*prepare)(Context *, Node *);
  int (*invoke)(Context *, Node *);
  void *profilingString;
  int32_t builtinCode;
  const char *customName;
  int version;
  void *external, *asyncKernel;
  uint64_t inPlace;
};

struct Context {
  size_t tensorCount;
  int (*getExecutionPlan)(Context *, int **);
  void *tensors, *implementation, *resizeTensor, *reportError, *addTensors;
  int (*getNodeAndRegistration)(Context *, int, Node **, Registration **);
  int (*replaceNodes)(Context *, Registration, const int *, Delegate *);
};

struct Delegate {
  void *data;
  int (*prepare)(Context *, Delegate *);
  void *copyFrom, *copyTo, *freeBuffer;
  int64_t flags;
  void *opaqueBuilder;
};

/// Where to note that a partition ran, if the option "mark" is given.
std::string markPath;

int invokePartition(Context *, Node *) {
  if (std::FILE *mark = markPath.empty() ? nullptr : std::fopen(markPath.c_str(), "w"))
    std::fclose(mark);
  return 0;
}

int takeNodes(Context *context, Delegate *delegate) {
  constexpr int32_t kAdd = 0;
  constexpr int32_t kNeg = 59;
  int *plan = nullptr;
  context->getExecutionPlan(context, &plan);
  std::vector<int> taken = {0};
  for (int position = 1; position <= plan[0]; ++position) {
    Node *node = nullptr;
    Registration *registration = nullptr;
    context->getNodeAndRegistration(context, plan[position], &node, &registration);
    if (registration->builtinCode == kAdd || registration->builtinCode == kNeg)
      taken.push_back(plan[position]);
  }
  taken[0] = static_cast<int>(taken.size()) - 1;
  return context->replaceNodes(context, {.invoke = invokePartition, .customName = "Test"},
                               taken.data(), delegate);
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): the runtime looks these up by name.
extern "C" void *tflite_plugin_create_delegate(char **keys, char **values, size_t count,
                                               void (*reportError)(const char *)) {
  for (size_t option = 0; option < count; ++option) {
    if (std::string(keys[option]) != "mark") {
      reportError("the only option is mark");
      return nullptr;
    }
    markPath = values[option];
  }
  return new Delegate{.prepare = takeNodes};
}

extern "C" void tflite_plugin_destroy_delegate(void *delegate) {
  delete static_cast<Delegate *>(delegate);
}
// NOLINTEND(readability-identifier-naming)
