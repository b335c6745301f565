#include "driver/Settings.h"
#include "study/Workers.h"
#include "support/Error.h"
#include "support/OutputFiles.h"
#include "support/Text.h"
#include "targets/ConfigEdit.h"
#include "targets/ConfigFiles.h"
#include "tools/Choice.h"
#include "tools/Command.h"
#include "tools/ProgressBar.h"

#include <cmath>

namespace cl = llvm::cl;
namespace study = tac::study;
using tac::makeError;
using tac::Switch;
using tac::solver::Strategy;

namespace {

constexpr llvm::StringLiteral kTool = "tac-study";
constexpr const char *kOverview =
    R"(Plans many models at once, to compare systems and show what to change.

  tac-study compare models/ --config=galaxy-s25,pixel4 -o study.html
  tac-study sweep model.tflite --config=galaxy-s25 --vary=links.CPU-NPU.latency_us --values=10,1000
  tac-study what-if models/ --config=pixel4 --device=DSP
  tac-study robustness model.tflite --config=galaxy-s25 --percent=30
  tac-study diff before.json after.json

A folder stands for its .tflite files. A model that fails is a row with an error; the rest go on.
)";

/// The texts of the flags are also the reference: docs/reference/commands.md is made from --help.
struct Flags {
  cl::SubCommand compare{"compare", "Plan every model on every system, under every strategy"};
  cl::SubCommand sweep{"sweep", "Vary one value of a config over a range"};
  cl::SubCommand whatIf{"what-if", "Rank a device's rules by what lifting them would gain"};
  cl::SubCommand robustness{"robustness", "Show how plans fare when the costs are wrong"};
  cl::SubCommand diff{"diff", "Show what differs between two plans"};
  cl::SubCommandGroup planning{&compare, &sweep, &whatIf, &robustness};
  cl::SubCommandGroup all{&compare, &sweep, &whatIf, &robustness, &diff};

  cl::OptionCategory question{"1. Ask the question"};
  cl::OptionCategory plans{"2. Plan the models"};
  cl::OptionCategory results{"3. Write the results"};

  cl::list<std::string> inputs{cl::Positional, cl::sub(all), cl::desc("<files or folders>")};
  cl::list<std::string> outputs{
      "o", cl::sub(all), cl::cat(results), cl::value_desc("FILE"),
      cl::desc("Write the study as .json or .html, or its first table as .csv; repeatable")};
  cl::opt<unsigned> mostRows{
      "rows",       cl::sub(all),        cl::cat(results),
      cl::init(40), cl::value_desc("N"), cl::desc("Print N rows of each table (default 40)")};
  cl::list<std::string> configs{
      "config",
      cl::sub(planning),
      cl::cat(plans),
      cl::CommaSeparated,
      cl::value_desc("NAME|FILE"),
      cl::desc("The system; compare takes several, by default all built-ins but tac-legacy")};
  cl::opt<unsigned> jobs{"jobs", cl::sub(planning), cl::cat(plans), cl::value_desc("N"),
                         cl::desc("Use N threads (default: one for each core)")};
  cl::list<std::string> inputShapes{
      "input-shape", cl::sub(planning), cl::cat(plans), cl::value_desc("NAME=1x224x224x3"),
      cl::desc("As for tac-opt, in every model; one without that input fails")};
  tac::Choice<Switch> rewrites{
      "rewrites",
      cl::sub(planning),
      cl::cat(plans),
      cl::init(Switch::On),
      cl::desc("As for tac-opt"),
      cl::values(clEnumValN(Switch::On, "on", "(default)"), clEnumValN(Switch::Off, "off", ""))};
  tac::Choice<Switch> simplify{
      "simplify", cl::sub(planning), cl::cat(plans), cl::desc("As for tac-opt"),
      cl::values(clEnumValN(Switch::On, "on", "(default, unless --rewrites=off)"),
                 clEnumValN(Switch::Off, "off", ""))};

  cl::list<std::string> strategies{"strategy",
                                   cl::sub(compare),
                                   cl::cat(question),
                                   cl::CommaSeparated,
                                   cl::value_desc("NAMES"),
                                   cl::desc("Any of optimal (default), host, greedy and delegate")};

  cl::opt<std::string> path{
      "vary", cl::sub(sweep), cl::cat(question), cl::value_desc("PATH"),
      cl::desc("Any number of the config, such as devices.DSP.cost_model.launch_us.\n"
               "In a list, a step is a device's name, a link as CPU-GPU, or a position")};
  cl::list<double> values{"values", cl::sub(sweep), cl::cat(question), cl::CommaSeparated,
                          cl::desc("The values to try, with commas")};
  cl::opt<double> from{"from", cl::sub(sweep), cl::cat(question),
                       cl::desc("In place of --values: the first value")};
  cl::opt<double> to{"to", cl::sub(sweep), cl::cat(question),
                     cl::desc("In place of --values: the last value")};
  cl::opt<unsigned> steps{"steps", cl::sub(sweep), cl::cat(question), cl::init(21),
                          cl::desc("How many values to try between those (default 21)")};
  cl::opt<bool> isGeometric{"log", cl::sub(sweep), cl::cat(question),
                            cl::desc("Space the values by equal factors")};

  cl::opt<std::string> device{
      "device", cl::sub(whatIf), cl::cat(question), cl::value_desc("NAME"),
      cl::desc("Lift only this device's rules (default: all but the host's)")};
  cl::opt<unsigned> picks{
      "picks",     cl::sub(whatIf),     cl::cat(question),
      cl::init(3), cl::value_desc("N"), cl::desc("Also lift the best N rules in turn (default 3)")};

  cl::opt<double> percent{"percent", cl::sub(robustness), cl::cat(question), cl::init(20),
                          cl::desc("The most that a cost is off by (default 20)")};
  cl::opt<unsigned> trials{"trials", cl::sub(robustness), cl::cat(question), cl::init(100),
                           cl::desc("How many sets of costs to draw (default 100)")};
  cl::opt<uint64_t> seed{"seed", cl::sub(robustness), cl::cat(question),
                         cl::desc("The seed of those draws (default 0)")};
};

llvm::Expected<std::vector<double>> sweptValues(const Flags &flags) {
  constexpr unsigned kMaxSteps = 10'000;
  int ends = flags.from.getNumOccurrences() + flags.to.getNumOccurrences();
  if (flags.path.empty() || ends != (flags.values.empty() ? 2 : 0))
    return makeError("a sweep needs --vary=PATH, and either --values or --from and --to");
  if (!flags.values.empty())
    return std::vector<double>(flags.values.begin(), flags.values.end());
  if (flags.steps < 2 || flags.steps > kMaxSteps)
    return makeError("--steps must be from 2 to {0}", kMaxSteps);
  if (flags.isGeometric && (flags.from <= 0 || flags.to <= 0))
    return makeError("--log needs --from and --to above 0");
  std::vector<double> values;
  for (unsigned step = 0; step < flags.steps; ++step) {
    double share = static_cast<double>(step) / (flags.steps - 1);
    double value = flags.isGeometric ? flags.from * std::pow(flags.to / flags.from, share)
                                     : flags.from + ((flags.to - flags.from) * share);
    if (flags.isGeometric) {
      constexpr int kDigits = 4;
      double unit = std::pow(10, std::floor(std::log10(value)) + 1 - kDigits);
      value = std::round(value / unit) * unit;
    }
    values.push_back(tac::isWholeNumberKey(flags.path) ? std::round(value) : value);
  }
  values.erase(llvm::unique(values), values.end());
  return values;
}

llvm::Expected<std::vector<Strategy>> strategiesOf(const Flags &flags) {
  std::vector<Strategy> strategies;
  const auto &names = tac::solver::kStrategyNames;
  for (const std::string &name : flags.strategies) {
    if (!llvm::is_contained(names, name))
      return makeError("unknown strategy {0}; {1}", tac::quote(name), tac::suggest(name, names));
    strategies.push_back(static_cast<Strategy>(llvm::find(names, name) - names.begin()));
  }
  return strategies.empty() ? std::vector{Strategy::Optimal} : strategies;
}

llvm::Expected<tac::report::Study> conduct(const Flags &flags) {
  tac::ProgressBar bar;
  study::Options options{
      {flags.inputs.begin(), flags.inputs.end()},
      {flags.configs.begin(), flags.configs.end()},
      {flags.inputShapes.begin(), flags.inputShapes.end()},
      flags.rewrites == Switch::On,
      (flags.simplify.getNumOccurrences() > 0 ? flags.simplify : flags.rewrites) == Switch::On,
      flags.jobs,
      [&](size_t done, size_t total) { bar.show(done, total); }};
  if (flags.compare) {
    for (llvm::StringRef name : tac::builtInNames(tac::ConfigKind::System))
      // Skip tac-legacy, whose costs are not in microseconds.
      if (flags.configs.empty() && name != "tac-legacy")
        options.configs.push_back(name.str());
    TAC_ASSIGN(std::vector<Strategy> strategies, strategiesOf(flags));
    return study::compare(options, strategies);
  }
  if (flags.sweep) {
    TAC_ASSIGN(std::vector<double> values, sweptValues(flags));
    return study::sweep(options, flags.path, values);
  }
  if (flags.whatIf)
    return study::whatIf(options, flags.device, flags.picks);
  if (flags.robustness)
    return study::robustness(options, flags.percent, flags.trials, flags.seed);
  if (!flags.diff)
    return makeError("name a study: compare, sweep, what-if, robustness or diff; see --help");
  if (flags.inputs.size() != 2)
    return makeError("diff takes two plans, as tac-opt --report=FILE.json writes them");
  return study::diff(flags.inputs[0], flags.inputs[1]);
}

/// Checks the output paths up front, so that a bad one fails before any long work.
llvm::Error checkOutputs(const Flags &flags) {
  if (flags.outputs.empty())
    return llvm::Error::success();
  tac::OutputFiles rehearsal;
  for (const std::string &input : flags.inputs)
    rehearsal.protect(input);
  for (const std::string &config : flags.configs) {
    // Skip built-in configs, which refer to no files, and pipes, which can be read only once.
    if (!llvm::sys::fs::is_regular_file(config))
      continue;
    TAC_ASSIGN(tac::System system, study::loadSystem(config));
    tac::protectFilesOf(system, rehearsal);
  }
  for (const std::string &path : flags.outputs) {
    TAC_TRY(tac::report::studyWriterFor(path).takeError());
    TAC_TRY(rehearsal.add(path, [](llvm::raw_ostream &) {}));
  }
  return llvm::Error::success();
}

/// Fails if no model could be planned, since the study then has no findings.
llvm::Error checkAnyPlanned(const tac::report::Study &result) {
  std::optional<llvm::StringRef> firstError;
  for (const tac::report::Table &table : result.tables)
    for (const llvm::json::Object &row : table.rows) {
      if (row.get("total_us"))
        return llvm::Error::success();
      firstError = firstError ? firstError : row.getString("error");
    }
  return firstError ? makeError("no model could be planned; the first error is: {0}", *firstError)
                    : llvm::Error::success();
}

llvm::Error run(const Flags &flags) {
  TAC_TRY(checkOutputs(flags));
  TAC_ASSIGN(tac::report::Study result, conduct(flags));
  TAC_TRY(checkAnyPlanned(result));
  tac::OutputFiles files;
  for (const std::string &path : flags.outputs)
    TAC_TRY(files.add(path, [&](llvm::raw_ostream &out) {
      llvm::cantFail(tac::report::studyWriterFor(path))(result, out);
    }));
  TAC_TRY(files.commit());
  tac::report::writeText(result, flags.mostRows, llvm::outs());
  return llvm::Error::success();
}

} // namespace

int main(int argc, char **argv) {
  tac::Command command(kTool, argc, argv);
  cl::HideUnrelatedOptions(llvm::ArrayRef<const cl::OptionCategory *>());
  Flags flags;
  if (llvm::Error error = tac::Command::parse(argc, argv, kOverview))
    return command.finish(std::move(error));
  return command.finish(run(flags));
}
