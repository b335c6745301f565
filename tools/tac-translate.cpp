#include "compat/Translate.h"
#include "tools/Command.h"

#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Process.h"

namespace cl = llvm::cl;

static constexpr const char *kOverview = R"(Places a model's ops as Google's TAC does.

  tac-translate model.tflite --device-specs=GPU,CPU -o placed.tflite
  tac-translate model.tflite --device-specs=GPU --output-mlir
)";

int main(int argc, char **argv) {
  tac::Command command("tac-translate", argc, argv);
  mlir::registerAsmPrinterCLOptions();
  mlir::registerPassManagerCLOptions();
  mlir::registerDefaultTimingManagerCLOptions();

  cl::OptionCategory own("Options");
  cl::opt<std::string> input(cl::Positional, cl::desc("<model>"), cl::cat(own));
  cl::opt<std::string> output("o", cl::init("-"), cl::value_desc("FILE"), cl::cat(own),
                              cl::desc("Write here instead of to standard output"));
  cl::list<std::string> devices("device-specs", cl::CommaSeparated, cl::value_desc("NAMES"),
                                cl::cat(own),
                                cl::desc("Of CPU, GPU and NNAPI, in order of preference"));
  cl::opt<std::string> config("config", cl::value_desc("NAME|FILE"), cl::cat(own),
                              cl::desc("Use this system's devices instead of TAC's"));
  cl::opt<bool> inputsMlir("input-mlir", cl::cat(own),
                           cl::desc("Not needed: the input is recognised by its content"));
  cl::opt<bool> outputsMlir("output-mlir", cl::cat(own), cl::desc("Write MLIR text"));
  cl::opt<bool> inlines("inline-subgraphs", cl::init(true), cl::cat(own),
                        cl::desc("With =false, MLIR output keeps the calls and all versions"));
  cl::opt<bool> exportsMetadata("export-runtime-metadata", cl::cat(own),
                                cl::desc("Also write each op's device and costs, as .rtmeta"));
  cl::HideUnrelatedOptions(own);
  if (llvm::Error error = tac::Command::parse(argc, argv, kOverview))
    return command.finish(std::move(error));
  if (input.empty() && llvm::sys::Process::StandardInIsUserInput())
    return command.fail("no model is given; see tac-translate --help");

  tac::TranslateOptions options{.input = input.empty() ? "-" : input.getValue(),
                                .output = output,
                                .config = config,
                                .devices = devices,
                                .outputsMlir = outputsMlir,
                                .inlinesSubgraphs = inlines,
                                .exportsRuntimeMetadata = exportsMetadata};
  llvm::erase(options.devices, "");
  return command.finish(tac::translate(options, llvm::outs(), llvm::errs()));
}
