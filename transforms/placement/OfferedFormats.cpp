// Decides which number formats the solver is offered, for each op and device.
#include "transforms/placement/FormatAlternatives.h"

#include "dialect/ops/Layers.h"
#include "transforms/quantize/Notes.h"

using namespace mlir;

namespace tac {

using quantize::NumberFormat;
using quantize::Scheme;

/// Whether each lookup into the layer's weights can read them in this format. Otherwise the file
/// would hold them twice.
static bool tiedLookupsCanRead(quantize::FormatBuilder &builder, tfl::Operator op,
                               NumberFormat format) {
  std::optional<quantize::Layer> layer = quantize::Layer::of(op);
  return !layer || llvm::all_of(builder.rounder.readers.of(layer->weights->get()), [&](auto *use) {
    if (quantize::tableOf(use->getOwner()) != use)
      return true;
    auto own = builder.draft(cast<tfl::Operator>(use->getOwner()), format);
    return own && own->numberFormat.weightBits == format.weightBits;
  });
}

/// Whether the device could run any op with 16-bit data, as it is or after a rewrite.
static bool mayRun16Bits(const PlacementSettings &settings, int device) {
  return settings.system.devices[device].target.mayAcceptData(tfl::Element::I16) ||
         llvm::any_of(settings.rewrites[device], [](EnabledRewrite own) {
           return own.rewrite->changesTypes && own.rewrite->changesResults;
         });
}

/// The solver breaks ties towards the earlier format.
void FormatAlternatives::listFormats(const PlacementSettings &settings) {
  const System &system = settings.system;
  for (int device = 0; device < system.deviceCount(); ++device)
    takes16Bits.push_back(mayRun16Bits(settings, device));
  formats = {NumberFormat()};
  auto add = [&](NumberFormat format) {
    if (!llvm::is_contained(llvm::drop_begin(formats), format))
      formats.push_back(format);
  };
  bool seeksSize = options.objective == quantize::Objective::Size;
  Scheme main = quantize::mainSchemeOf(options);
  NumberFormat first =
      NumberFormat::of(main == Scheme::Float && seeksSize ? Scheme::Int8 : main, options.isPerAxis);
  if (first.scheme != Scheme::Float)
    add(first);
  for (const quantize::SchemeRule &rule : options.rules)
    if (rule.format.scheme != Scheme::Float)
      add(rule.format);
  bool quantizesData = quantize::needsRanges(first.scheme);
  if (NumberFormat single{first.scheme, /*isPerAxis=*/false};
      quantizesData && first.scheme != Scheme::Uint8 && !llvm::is_contained(formats, single)) {
    perTensor = static_cast<Format>(formats.size());
    add(single);
  }
  if (!widensOnly)
    add({Scheme::Float});
  add({Scheme::Dynamic, options.isPerAxis});
  if (quantizesData)
    add({Scheme::Int16x8, options.isPerAxis});
  // Without a floor that holds, nothing would stop 4 bits from ruining the model. Blocks are used
  // only on request, since LiteRT's reference kernels lack them.
  if ((builder->floor.isStrict() || seeksSize) && options.isPerAxis)
    add({Scheme::Dynamic, /*isPerAxis=*/true, /*weightBits=*/4});
  // Weights that are expanded on loading save bytes, but no time.
  if (widensOnly || seeksSize || llvm::any_of(system.devices, [](const Device &own) {
        return own.maxWeightBytes.has_value();
      }))
    for (Scheme scheme : {Scheme::WeightOnly, Scheme::Fp16})
      add(NumberFormat::of(scheme, options.isPerAxis));
}

bool FormatAlternatives::suitsDevice(const solver::Node &node, Format format, int device,
                                     const System &system) const {
  auto runsIn = [&](auto isSelected) {
    return llvm::any_of(node.choices, [&](const solver::Choice &choice) {
      return choice.device == device && isSelected(choice.format);
    });
  };
  // A device gets one scale for all weights only if it refuses one for each channel.
  if (format == perTensor)
    return !runsIn([&](Format own) { return formats[own].scheme == formats[format].scheme; });
  if (formats[format].scheme != Scheme::Int16x8)
    return true;
  if (!takes16Bits[device])
    return false;
  // A CPU's kernels for 16-bit data are far slower than their bytes suggest.
  return device != system.host || !runsIn([](Format own) { return own == kAsWritten; }) ||
         system.devices[device].costs.hasCostsFor("i16");
}

bool FormatAlternatives::isOffered(tfl::Operator op, const solver::Node &node, Format format,
                                   const System &system) {
  NumberFormat offered = formats[format];
  auto [wanted, isBinding] = builder->requested(op);
  if (offered == wanted || offered.scheme == Scheme::Float)
    return offered.scheme != Scheme::Float || !isBinding || wanted.scheme == Scheme::Float;
  if (isBinding || llvm::none_of(llvm::seq(system.deviceCount()), [&](int device) {
        return suitsDevice(node, format, device, system);
      }))
    return false;
  if (format == perTensor)
    return op.getQuantizationSpec().weightAxis >= 0 && llvm::any_of(all(), [&](Format own) {
             return formats[own].scheme == offered.scheme && find(op, own);
           });
  if (offered.weightBits == 4 && !tiedLookupsCanRead(*builder, op, offered))
    return false;
  // With no scheme named, or with the default one of `--precision=auto`, every format is offered.
  if (wanted.scheme == Scheme::Float)
    return options.objective == quantize::Objective::Size;
  if (offered.weightBits == 4)
    return !widensOnly && wanted.scheme == Scheme::Int8 &&
           (isa<tfl::FullyConnectedOp>(*op) || options.objective == quantize::Objective::Size ||
            builder->rounder.readers.layerTiedTo(op));
  bool isOtherInteger =
      quantize::needsRanges(offered.scheme) &&
      (!quantize::needsRanges(wanted.scheme) || offered.scheme != Scheme::Int16x8);
  return !isOtherInteger && quantize::isAtLeastAsWide(offered, wanted);
}

} // namespace tac
