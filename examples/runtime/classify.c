/* classify DIR LIBLITERT: runs ten frames through a plan, and prints each one's best class.
 * The model has one input and one output, both float. */
#include <stdio.h>
#include <stdlib.h>
#include <tac_runtime.h>

static void require(TacError *error) {
  if (!error)
    return;
  fprintf(stderr, "error: %s\n", tacErrorMessage(error));
  tacFreeError(error);
  exit(1);
}

static void submitFrame(TacSignature *model, int frame) {
  TacTensor input;
  require(tacMapInput(model, tacInputName(model, 0), &input));
  float *pixels = input.data;
  for (size_t i = 0; i < input.bytes / sizeof(float); ++i)
    pixels[i] = (float)frame / 10; /* An application would read its camera here. */
  require(tacSubmit(model));
}

static void receiveFrame(TacSignature *model, int frame) {
  TacTensor output;
  require(tacReceive(model));
  require(tacGetOutput(model, tacOutputName(model, 0), &output));
  const float *scores = output.data;
  size_t best = 0;
  for (size_t i = 1; i < output.bytes / sizeof(float); ++i)
    best = scores[i] > scores[best] ? i : best;
  printf("frame %d: class %zu\n", frame, best);
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fputs("usage: classify DIR LIBLITERT\n", stderr);
    return 1;
  }
  TacOptions options = {.litert = argv[2]};
  TacPlan *plan;
  TacSignature *model;
  TacStatus status;
  require(tacOpenFolder(argv[1], &options, &plan));
  require(tacFindSignature(plan, NULL, &model));
  require(tacGetStatus(model, &status));

  /* A throughput plan works on several frames at once. Any other plan takes one at a time. */
  for (int submitted = 0, received = 0; received < 10; ++received) {
    while (submitted < 10 && submitted - received < status.maxFramesInFlight)
      submitFrame(model, submitted++);
    receiveFrame(model, received);
  }
  tacClose(plan);
  return 0;
}
