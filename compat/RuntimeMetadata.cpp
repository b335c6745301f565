#include "compat/RuntimeMetadata.h"

#include "compat/runtime_metadata_generated.h"
#include "flatbuffer/DerivedMetadata.h"

#include "dialect/Placement.h"

using namespace mlir;

namespace tac::compat {

std::string writeRuntimeMetadata(ArrayRef<func::FuncOp> functions) {
  namespace rtmeta = wire::rtmeta;
  llvm::SmallSetVector<StringAttr, 4> devices = flatbuffer::devicesIn(functions);
  flatbuffers::FlatBufferBuilder builder;
  std::vector<flatbuffers::Offset<rtmeta::Subgraph>> subgraphs;
  for (func::FuncOp function : functions) {
    std::vector<flatbuffers::Offset<rtmeta::Op>> ops;
    for (auto [position, op] : llvm::enumerate(function.getOps<tfl::Operator>())) {
      if (!tfl::deviceOf(op))
        continue;
      auto known = op->getAttrOfType<DictionaryAttr>(tfl::kPerDeviceCosts);
      std::vector<float> costs;
      for (StringAttr device : devices) {
        FloatAttr cost = known ? known.getAs<FloatAttr>(device) : nullptr;
        costs.push_back(cost ? static_cast<float>(cost.getValueAsDouble()) : -1);
      }
      ops.push_back(rtmeta::CreateOpDirect(builder, static_cast<int32_t>(position),
                                           llvm::find(devices, tfl::deviceOf(op)) - devices.begin(),
                                           known ? &costs : nullptr));
    }
    subgraphs.push_back(rtmeta::CreateSubgraphDirect(builder, &ops));
  }
  std::vector<std::string> names;
  for (StringAttr device : devices)
    names.push_back(device.str());
  auto listed = rtmeta::CreateDevices(builder, builder.CreateVectorOfStrings(names));
  builder.Finish(rtmeta::CreateRootDirect(builder, listed, &subgraphs));
  return {reinterpret_cast<const char *>(builder.GetBufferPointer()), builder.GetSize()};
}

} // namespace tac::compat
