// Builds the tiles of a stage from builtin ops: slices, the stage's own ops, and concatenations.
#include "transforms/memory/Passes.h"

#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "dialect/Versions.h"
#include "dialect/ops/Indexing.h"
#include "dialect/ops/Layout.h"
#include "dialect/ops/Sources.h"
#include "transforms/memory/Dataflow.h"
#include "transforms/memory/Tilings.h"

#include "mlir/IR/IRMapping.h"

#include <map>

using namespace mlir;

namespace tac::memory {

#define GEN_PASS_DEF_TILE
#include "transforms/memory/Passes.h.inc"

namespace {

class StageTiler {
public:
  explicit StageTiler(const Stage &stage)
      : stage(stage), builder(stage.result().getDefiningOp()),
        module(stage.ops.back().op->getParentOfType<ModuleOp>()) {}

  void run(Pair grid) {
    Value result = stage.result();
    SmallVector<Value> rows;
    for (int64_t row = 0; row < grid[0]; ++row) {
      SmallVector<Value> tiles;
      for (int64_t column = 0; column < grid[1]; ++column) {
        suffix = "/tile" + std::to_string((row * grid[1]) + column);
        tiles.push_back(tile(stage.coreOf({row, column}, grid)));
      }
      suffix = "/row" + std::to_string(row);
      rows.push_back(join(tiles, /*axis=*/1));
    }
    Value whole = join(rows, /*axis=*/0);
    whole.setType(result.getType());
    tfl::copyIdentity(result, whole);
    result.replaceAllUsesWith(whole);
    for (const ImageOp &own : llvm::reverse(stage.ops))
      own.op->erase();
  }

private:
  /// The tiles share the stage's constants, so the file stores those once.
  Value tile(const Region &core) {
    IRMapping parts;
    for (const ImageOp &own : stage.ops) {
      for (Value image : own.images)
        if (!parts.contains(image))
          parts.map(image, slice(image, stage.regionOf(image, core), image, suffix + "_input"));
      Operation *copy = builder.clone(*own.op, parts);
      // An operand may be tiled for one op, and read whole by another.
      for (auto [position, operand] : llvm::enumerate(own.op->getOperands()))
        if (!llvm::is_contained(own.images, operand))
          copy->setOperand(position, operand);
      Value whole = own.op->getResult(0);
      describe(copy->getResult(0), whole, stage.regionOf(whole, core).size, suffix);
      // The report lists a widened op once.
      own.op->removeDiscardableAttr(tfl::kWidened);
    }
    Region computed = stage.regionOf(stage.result(), core);
    Value part = parts.lookup(stage.result());
    Pair start{core.start[0] - computed.start[0], core.start[1] - computed.start[1]};
    return computed == core ? part
                            : slice(part, {start, core.size}, stage.result(), suffix + "_core");
  }

  Value slice(Value input, const Region &region, Value whole, const Twine &ending) {
    SmallVector<int64_t, 6> shape = tfl::storedShape(input);
    Value begin = integers({0, region.start[0], region.start[1], 0});
    Value size = integers({shape[0], region.size[0], region.size[1], shape[3]});
    auto op =
        tfl::SliceOp::create(builder, builder.getUnknownLoc(), whole.getType(), input, begin, size);
    return finish(op, whole, region.size, ending);
  }

  Value join(ArrayRef<Value> parts, int axis) {
    if (parts.size() == 1)
      return parts.front();
    Pair size = sizeOf(parts.front());
    for (Value part : parts.drop_front())
      size[axis] += sizeOf(part)[axis];
    auto op = tfl::ConcatenationOp::create(builder, builder.getUnknownLoc(),
                                           stage.result().getType(), parts, "NONE", axis + 1);
    return finish(op, stage.result(), size, suffix);
  }

  Value finish(tfl::Operator op, Value whole, Pair size, const Twine &ending) {
    describe(op->getResult(0), whole, size, ending);
    tfl::updateVersion(op, module);
    return op->getResult(0);
  }

  /// Gives a part of a tensor its type and name, and the range of the whole.
  void describe(Value part, Value whole, Pair size, const Twine &ending) {
    SmallVector<int64_t, 6> shape = tfl::storedShape(whole);
    std::tie(shape[1], shape[2]) = std::pair(size[0], size[1]);
    part.setType(cast<ShapedType>(whole.getType()).clone(shape));
    tfl::setFacts(part, {.observedRange = tfl::factsOf(whole).observedRange});
    tfl::rename(part, builder.getStringAttr(tfl::tensorName(whole) + ending));
  }

  Value integers(const std::array<int64_t, 4> &values) {
    Value &constant = constants[values];
    if (!constant) {
      ElementsAttr data = builder.getI32TensorAttr(SmallVector<int32_t>(ArrayRef(values)));
      StringAttr name = builder.getStringAttr(tfl::tensorName(stage.result()) + "/bounds" +
                                              Twine(constants.size()));
      constant = tfl::ConstOp::create(builder, NameLoc::get(name), data.getType(), data);
    }
    return constant;
  }

  const Stage &stage;
  OpBuilder builder;
  ModuleOp module;
  std::string suffix;
  std::map<std::array<int64_t, 4>, Value> constants;
};

class Tile : public impl::TileBase<Tile> {
public:
  explicit Tile(SharedSettings settings) : settings(std::move(settings)) {}

private:
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!settings) {
      emitError(module.getLoc(), "tac-tile needs a system; pass --config");
      return signalPassFailure();
    }
    FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
    if (failed(subgraphs))
      return signalPassFailure();
    if (tfl::hasMetadata(module, tfl::kArenaPlanEntry))
      return;
    std::vector<Tiling> tilings = findTilings(*subgraphs, settings->system);
    for (const Tiling &tiling : tilings)
      if (tiling.peakBytes <= peak || &tiling == &tilings.back())
        return (void)applyTiling(*subgraphs, tiling);
  }

  SharedSettings settings;
};

} // namespace

std::vector<StageNames> applyTiling(const tfl::Subgraphs &subgraphs, const Tiling &tiling) {
  func::FuncOp main = subgraphs.inFileOrder().front();
  std::vector<tfl::Operator> steps = stepsOf(main);
  std::vector<StageNames> names;
  for (const TiledStage &where : tiling.stages) {
    std::vector<ImageOp> ops;
    for (int index = where.first; index <= where.last; ++index)
      ops.push_back(ImageOp::of(steps[index]).value_or(ImageOp()));
    names.push_back({tfl::opName(ops.front().op).str(), tfl::opName(ops.back().op).str()});
    if (std::optional<Stage> stage = Stage::of(ops))
      StageTiler(*stage).run(where.grid);
  }
  return names;
}

std::unique_ptr<Pass> createTile(SharedSettings settings) {
  return std::make_unique<Tile>(std::move(settings));
}

} // namespace tac::memory
