#include "transforms/rewrites/decompose/Library.h"

#include "dialect/TensorFacts.h"
#include "support/Error.h"
#include "support/MlirText.h"
#include "support/Text.h"
#include "targets/OpScope.h"
#include "transforms/rewrites/Checks.h"
#include "transforms/rewrites/decompose/Expander.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace tac::decompose {

namespace {

constexpr StringLiteral kWordsAboutSizes[] = {"shape", "signature", "elements", "bytes", "macs"};

std::string at(Location location, const Twine &message) {
  auto line = location->findInstanceOf<FileLineColLoc>();
  return printable(line ? llvm::formatv("{0}:{1}:{2}: {3}", line.getFilename().getValue(),
                                        line.getLine(), line.getColumn(), message.str())
                              .str()
                        : message.str());
}

/// Detects recursive calls, including those that no expansion would reach.
class CallChecker {
public:
  explicit CallChecker(ModuleOp module) : symbols(module) {}

  llvm::Error check(decomp::FuncOp function) {
    constexpr size_t kMaxDepth = 64;
    if (!active.insert(function).second || active.size() > kMaxDepth)
      return llvm::Error::success();
    SmallVector<decomp::CallOp> calls;
    function.walk([&](decomp::CallOp call) { calls.push_back(call); });
    size_t height = 1;
    for (decomp::CallOp call : calls) {
      auto callee = symbols.lookup<decomp::FuncOp>(call.getCallee());
      if (active.contains(callee))
        return llvm::createStringError(
            at(call.getLoc(), "this call of @" + call.getCallee() + " recurses; use scf.for"));
      if (!heights.contains(callee) && active.size() < kMaxDepth)
        TAC_TRY(check(callee));
      height = std::max(height, heights.lookup_or(callee, kMaxDepth) + 1);
      if (height > kMaxDepth)
        return llvm::createStringError(at(call.getLoc(), "calls nest over 64 deep; use scf.for"));
    }
    active.erase(function);
    heights[function] = height;
    return llvm::Error::success();
  }

private:
  SymbolTable symbols;
  llvm::DenseSet<Operation *> active;
  llvm::DenseMap<Operation *, size_t> heights;
};

StringRef builtinOf(decomp::FuncOp function) {
  return function.getBuiltin().value_or(function.getCustom() ? "custom" : "stablehlo_composite");
}

/// Whether the op has the function's custom code or composite name. Its builtin must already match.
bool isNamedBy(decomp::FuncOp function, tfl::Operator op) {
  if (function.getCustom())
    return tfl::displayKind(op) == *function.getCustom();
  return !function.getComposite() || op->getAttr("name") == function.getCompositeAttr();
}

llvm::Expected<Rewrite> rewriteOf(decomp::FuncOp function, std::shared_ptr<void> owner,
                                  bool isTolerant) {
  std::optional<tfl::Expression> condition;
  if (function.getWhen()) {
    condition = llvm::cantFail(tfl::Expression::parse(*function.getWhen()));
    for (StringRef name : condition->operandAndOptionNames())
      if (std::string fault = OpScope{builtinOf(function), *function.getContext()}.faultOf(name);
          !fault.empty())
        return llvm::createStringError(at(function.getLoc(), "in 'when': " + fault));
  }
  bool readsSizes = llvm::any_of(kWordsAboutSizes, [&](StringRef word) {
    return function.getWhen().value_or("").contains(word);
  });
  Rewrite rewrite{function.getSymName().str(), {builtinOf(function)}};
  rewrite.changesResults = function.getChangesResults();
  rewrite.changesKinds = true;
  rewrite.sizeTracking = SizeTracking::Inferred;
  rewrite.isFor = [function](tfl::Operator op) { return isNamedBy(function, op); };
  rewrite.build = [=, owner = std::move(owner)](tfl::Operator op, Restatement &out) {
    decomp::FuncOp own = function;
    if (condition && !condition->evaluate({op}).isTrue())
      return out.decline(at(own.getLoc(), "its 'when' is false: " + condition->explain({op})));
    if (readsSizes && !holdsAtOtherSizes(op, out.context().resizing,
                                         [&] { return condition->evaluate({op}).isTrue(); }))
      return out.decline(at(own.getLoc(), "in 'when': " + kReliesOnSize));
    Emitter emitter(op, out);
    if (succeeded(expand(own, emitter)))
      return success();
    const ExpansionFailure &failureReason = *emitter.failureReason;
    if (failureReason.isError && !isTolerant)
      emitError(failureReason.place)
          << failureReason.message << " (in @" << own.getSymName() << ", for the "
          << tfl::displayKind(op) << " " << quote(tfl::opName(op)) << ")";
    return out.decline(at(failureReason.place, failureReason.message));
  };
  return rewrite;
}

} // namespace

llvm::Expected<std::vector<Rewrite>> readLibrary(StringRef text, StringRef file,
                                                 MLIRContext &context, bool isTolerant) {
  context.loadDialect<decomp::DecompDialect>();
  std::string firstError;
  ScopedDiagnosticHandler keep(&context, [&](Diagnostic &diagnostic) {
    if (firstError.empty() && diagnostic.getSeverity() == DiagnosticSeverity::Error)
      firstError = at(diagnostic.getLocation(), diagnostic.str());
  });
  llvm::SourceMgr sources;
  TAC_ASSIGN(std::unique_ptr<llvm::MemoryBuffer> buffer, prepareMlirText(text, file));
  sources.AddNewSourceBuffer(std::move(buffer), SMLoc());
  auto module =
      std::make_shared<OwningOpRef<ModuleOp>>(parseSourceFile<ModuleOp>(sources, &context));
  if (!*module)
    return llvm::createStringError(firstError);

  CallChecker calls(**module);
  std::vector<Rewrite> rewrites;
  for (Operation &op : (*module)->getOps()) {
    auto function = dyn_cast<decomp::FuncOp>(op);
    if (!function)
      return llvm::createStringError(
          at(op.getLoc(), "a file of decompositions holds only decomp.func"));
    TAC_TRY(calls.check(function));
    if (function.standsForOp()) {
      TAC_ASSIGN(rewrites.emplace_back(), rewriteOf(function, module, isTolerant));
    }
  }
  if (rewrites.empty())
    return makeError("{0}: no function stands for an op; give one the attribute builtin, custom or "
                     "composite",
                     printable(file));
  return rewrites;
}

} // namespace tac::decompose
