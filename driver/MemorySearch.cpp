#include "driver/MemorySearch.h"

#include "dialect/ModelFacts.h"
#include "dialect/SourceOps.h"
#include "dialect/Work.h"
#include "dialect/ops/Opaque.h"
#include "dialect/ops/Sources.h"
#include "flatbuffer/DerivedMetadata.h"
#include "transforms/memory/OrderForMemory.h"
#include "transforms/memory/Tilings.h"

using namespace mlir;

namespace tac {

using memory::Tiling;

namespace {

/// How much `--objective=memory` may add to the time, and to the multiply-accumulates.
constexpr double kMostExtraWork = 1.0 / 3;
/// A tiling's figures are estimates, so a few are built and measured.
constexpr size_t kMostTilingsBuilt = 6;

double multiplyAccumulatesOf(ModuleOp module) {
  double sum = 0;
  module.walk([&](tfl::Operator op) { sum += tfl::workloadOf(op).multiplyAccumulates; });
  return sum;
}

class MemorySearch {
public:
  MemorySearch(Session &session, Attempt first, const PlanningOptions &options)
      : session(session), options(options.memory), rules(options.settings->system),
        mayReorder(options.settings->solver.reorder), graph(first.planned.unplaced->clone()),
        noisePrice(first.noisePrice), diagnostics(std::move(first.diagnostics)),
        best(std::move(first)) {
    auto fixed = std::make_shared<PlacementSettings>(*options.settings);
    fixed->formats.reset();
    fixed->solver.reorder = false;
    variants.push_back(fixed);
    // A rewrite that saves time may take memory.
    if ((this->options.seeksLeast || !fits()) && hasRewrites(best.planned.plan)) {
      auto plain = std::make_shared<PlacementSettings>(*fixed);
      llvm::for_each(plain->rewrites, [](auto &own) { own.clear(); });
      variants.push_back(plain);
    }
  }

  Attempt run() {
    for (const SharedSettings &settings : variants)
      if (best.planned.plan.isReordered || settings != variants.front())
        tryListedOrder(settings);
    if (mayReorder)
      tryLeastOrder();
    if (options.mayTile && (options.seeksLeast || !fits()))
      tryTilings();
    best.diagnostics = std::move(diagnostics);
    return std::move(best);
  }

private:
  static bool hasRewrites(const report::Plan &plan) {
    return llvm::any_of(plan.subgraphs, [](const report::Subgraph &subgraph) {
      return llvm::any_of(subgraph.ops, [](const report::Op &op) { return !op.rewrite.empty(); });
    });
  }

  bool fits() const { return best.footprint.peakBytes <= options.limit.value_or(INT64_MAX); }

  Attempt place(OwningOpRef<ModuleOp> module, const SharedSettings &settings) {
    Attempt own =
        attemptPlan(session, std::move(module), {.settings = settings, .keepsUnplaced = true});
    if (own.cost)
      own.cost = solver::add(*own.cost, noisePrice);
    own.planned.plan.isReordered = isReordered;

    return own;
  }

  void consider(Attempt own) {
    if (own.cost && isBetter(own, best, options))
      best = std::move(own);
  }

  void tryListedOrder(const SharedSettings &settings) {
    Attempt own = place(graph->clone(), settings);
    // With no limit to say that there is room, an order for speed must not raise the peak.
    if (own.cost && !options.limit && !options.seeksLeast)
      options.limit = own.footprint.peakBytes;
    consider(std::move(own));
  }

  void tryLeastOrder() {
    if (!options.limit && !options.seeksLeast)
      options.limit = best.footprint.peakBytes;
    memory::OrderResult order = orderForMemory(subgraphsOf(*graph), rules);
    isReordered = order.hasMovedOps;
    int64_t least = best.footprint.peakBytes;
    for (const SharedSettings &settings : ArrayRef(variants).take_front(isReordered ? 2 : 0)) {
      Attempt own = place(graph->clone(), settings);
      least = own.cost ? std::min(least, own.footprint.peakBytes) : least;
      consider(std::move(own));
    }
    best.planned.plan.memory.orderGapBytes = order.gapBytes + best.footprint.peakBytes - least;
  }

  void tryTilings() {
    std::vector<Tiling> tilings =
        memory::findTilings(subgraphsOf(*graph), variants.front()->system);
    if (tilings.empty())
      return;
    untiledUs = best.planned.plan.totalUs;
    untiledBookkeeping = best.footprint.bookkeepingBytes;
    untiledWork = multiplyAccumulatesOf(*graph);
    if (options.seeksLeast)
      tryLeastWithinBudget(tilings);
    int64_t target = options.limit.value_or(0);
    size_t built = 0;
    for (const Tiling &tiling : tilings) {
      if (fits())
        return;
      if ((tiling.peakBytes > target || ++built > kMostTilingsBuilt) && &tiling != &tilings.back())
        continue;
      Attempt own = placeTiled(tiling);
      // Gaps between tensors may add to the estimate. Aim lower by half of the excess.
      target = tiling.peakBytes - ((own.footprint.peakBytes - options.limit.value_or(0)) / 2);
      consider(std::move(own));
    }
  }

  void tryLeastWithinBudget(std::vector<Tiling> tilings) {
    llvm::erase_if(tilings, [&](const Tiling &own) {
      return own.extraUs > kMostExtraWork * untiledUs ||
             own.extraMultiplyAccumulates > kMostExtraWork * untiledWork;
    });
    auto totalOf = [&](const Tiling &own) {
      return own.peakBytes + untiledBookkeeping + own.extraBookkeepingBytes;
    };
    std::ranges::sort(tilings, {},
                      [&](const Tiling &own) { return std::pair(totalOf(own), own.peakBytes); });
    for (const Tiling &tiling : ArrayRef(tilings).take_front(kMostTilingsBuilt)) {
      if (totalOf(tiling) >= best.footprint.total())
        return;
      if (Attempt own = placeTiled(tiling);
          own.planned.plan.totalUs <= (1 + kMostExtraWork) * untiledUs)
        consider(std::move(own));
    }
  }

  Attempt placeTiled(const Tiling &tiling) {
    OwningOpRef<ModuleOp> module = graph->clone();
    // Tiles have names of their own, so constraints must find them by their sources'.
    if (!variants.front()->system.constraints.empty())
      tfl::recordSourceOps(*module);
    std::vector<memory::StageNames> names = applyTiling(subgraphsOf(*module), tiling);
    if (mayReorder)
      orderForMemory(subgraphsOf(*module), rules);
    double work = multiplyAccumulatesOf(*module);
    Attempt own = place(std::move(module), variants.back());
    report::Memory &report = own.planned.plan.memory;

    for (auto [stage, name] : llvm::zip_equal(tiling.stages, names))
      report.tiledStages.push_back(
          {name.first, name.last, stage.last - stage.first + 1, stage.grid[0], stage.grid[1]});
    report.tilingUs = own.planned.plan.totalUs - untiledUs;
    report.tilingWorkShare = untiledWork == 0 ? 0 : (work / untiledWork) - 1;
    report.tilingBookkeepingBytes = own.footprint.bookkeepingBytes - untiledBookkeeping;
    return own;
  }

  Session &session;
  MemoryOptions options;
  memory::Rules rules;
  bool mayReorder;
  /// The graph with its number formats, in the order that is being tried.
  OwningOpRef<ModuleOp> graph;
  bool isReordered = false;

  solver::Cost noisePrice;
  std::vector<Diagnostic> diagnostics;
  Attempt best;
  /// Settings that keep the formats and the order: with rewrites, and perhaps without.
  SmallVector<SharedSettings, 2> variants;
  double untiledUs = 0, untiledWork = 0;
  int64_t untiledBookkeeping = 0;
};

} // namespace

bool mustPlanMemoryAgain(ModuleOp module, const System &system, const MemoryOptions &options) {
  if (!tfl::hasMetadata(module, tfl::kArenaPlanEntry))
    return false;
  // A custom op may rely on its tensors' offsets. One with scratch tensors, as Vela writes, does.
  bool hasCustomOps = false, hasScratch = false;
  module.walk([&](tfl::CustomOp op) {
    hasCustomOps = true;
    hasScratch |= llvm::any_of(op->getOperands(),
                               [](Value own) { return own.getDefiningOp<tfl::EmptyOp>(); });
  });
  if (system.hostTarget().arena && tfl::hasMetadata(module, flatbuffer::kPlacementEntry))
    return !hasScratch;
  return !hasCustomOps && (options.limit || options.seeksLeast);
}

bool plansMemory(const PlanningOptions &options) {
  return options.memory.limit || options.memory.seeksLeast ||
         memory::Rules(options.settings->system).arena;
}

Attempt fitMemory(Session &session, Attempt first, const PlanningOptions &options) {
  if (!first.cost || !plansMemory(options) ||
      tfl::hasMetadata(*first.planned.unplaced, tfl::kArenaPlanEntry))
    return first;
  return MemorySearch(session, std::move(first), options).run();
}

bool isBetter(const Attempt &a, const Attempt &b, const MemoryOptions &options) {
  auto rankOf = [&](const Attempt &own) -> std::array<int64_t, 3> {
    solver::Cost cost = own.cost.value_or(solver::kMaxCost);
    int64_t peak = own.footprint.peakBytes;
    if (peak > options.limit.value_or(INT64_MAX))
      return {1, peak, cost};
    if (options.seeksLeast)
      return {0, own.footprint.total(), cost};
    // Memory breaks a tie in time only where it is scarce.
    return {0, cost, options.limit || own.footprint.arenaBytes != 0 ? peak : 0};
  };
  return std::pair(a.outgrowsHost, rankOf(a)) < std::pair(b.outgrowsHost, rankOf(b));
}

} // namespace tac
