#include "driver/HostForms.h"

#include "dialect/Bodies.h"
#include "dialect/ModelFacts.h"
#include "driver/ExternalWeights.h"
#include "flatbuffer/Export.h"
#include "support/Error.h"
#include "support/Text.h"

using namespace mlir;

namespace tac {

static void warnOfUnreachableSignatures(const std::string &runtime, Session &session) {
  StringRef first = (*session.module->getOps<func::FuncOp>().begin()).getSymName();
  for (const tfl::Signature &signature : tfl::signaturesOf(*session.module))
    if (signature.function.getValue() != first)
      return session.diagnostics.warn(
          runtime + " calls only the first subgraph, so it cannot run " + "the signature " +
          quote(signature.key.getValue()) + "; export each signature as a model of its own");
}

llvm::Error chooseFormForHost(const System &system, const CompileOptions &options,
                              Session &session) {
  if (!system.hostTarget().arena &&
      llvm::expectedToOptional(formatOfOutput(options.output)) == ModelFormat::Firmware)
    return makeError("{0}: this form is for TFLite Micro, which the host of {1} does not run; "
                     "choose a system such as cortex-m",
                     printable(options.output), printable(system.name));
  if (!system.hostTarget().isFlatOnly)
    return llvm::Error::success();
  std::string runtime = "the runtime on " + system.devices[system.host].name;
  if (options.composites)
    return makeError("--composites: {0} loads only flat models; leave this flag out", runtime);
  if (std::vector<std::string> files = externalFilesOf(*session.module); !files.empty())
    return session.diagnostics.inFile(
        makeError("it keeps weights in {0}, and {1} reads only those inside the model; export it "
                  "without external weights",
                  quote(files.front()), runtime));
  flatbuffer::storeBuffersInside(*session.module);
  if (!options.deviceFolder.empty())
    session.diagnostics.warn(runtime + " cannot follow the schedule of --emit-devices; use that "
                                       "folder for studies and vendors' tools, and deploy the "
                                       "flat model that -o writes");
  if (!session.module->getOps<func::FuncOp>().empty())
    warnOfUnreachableSignatures(runtime, session);
  return llvm::Error::success();
}

void warnOfIdleAccelerators(const report::Plan &plan, Session &session) {
  for (const report::Subgraph &subgraph : plan.subgraphs)
    for (const report::Partition &partition : subgraph.partitions)
      if (partition.device != plan.host)
        return session.diagnostics.warn(
            "this source runs every op on " + plan.devices[plan.host].name + "; to use " +
            plan.devices[partition.device].name +
            ", write a .tflite file, compile it with that device's compiler, such as Vela, and "
            "convert the result");
}

} // namespace tac
