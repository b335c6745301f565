"""Learns a target from a stack's verdicts on generated ops, and on those of the user's models."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from tac_opt.probing.exploring import Explorer
from tac_opt.probing.families import BUILDERS
from tac_opt.probing.learning import Rule, learn_rule
from tac_opt.probing.observing import Judge, Observation, Question, Verdict, facts_of_ops
from tac_opt.probing.target import target_of, to_text
from tac_opt.runtimes.model import Model, op_kind
from tac_opt.runtimes.resources import RESOURCE_OPS
from tac_opt.runtimes.tracing import CONTROL_OPS
from tac_opt.stacks.process import DEFAULT_TIMEOUT, StackProcess
from tac_opt.stacks.registry import is_file_name
from tac_opt.support.errors import TacError, hint
from tac_opt.support.outputs import PathLike, atomic_output

DEFAULT_TRIALS = 150
#: A model of one such op would lack its bodies, its state or its kernel.
NOT_ALONE = CONTROL_OPS | RESOURCE_OPS | {"custom"}


@dataclass(frozen=True)
class Probe:
    #: The content of the target's file.
    target: dict[str, Any]
    #: How many ops got each verdict, by its name.
    verdicts: dict[str, int]
    #: The kinds of op that the target has a rule for.
    ops: list[str]


def probe(
    stack: str,
    models: Sequence[PathLike] = (),
    output: PathLike | None = None,
    *,
    options: Mapping[str, str] | None = None,
    ops: Collection[str] | None = None,
    trials: int = DEFAULT_TRIALS,
    timeout: float = DEFAULT_TIMEOUT,
    seed: int = 0,
    progress: bool = False,
) -> Probe:
    """Learns a target, and writes it to `output` if that is given.

    `ops` names the kinds to generate, and None stands for all.
    """
    kinds = list(BUILDERS if ops is None else dict.fromkeys(map(op_kind, ops)))
    if unknown := [kind for kind in kinds if kind not in BUILDERS]:
        raise TacError(
            f"no models are generated for '{unknown[0]}'{hint(unknown[0], BUILDERS)}; choose from "
            f"{', '.join(sorted(BUILDERS))}"
        )
    if not kinds and not models:
        raise TacError("there is nothing to ask about; give a model, or some ops to generate")
    if trials < 0 or not timeout > 0:
        raise TacError("--trials must be 0 or more, and --timeout over 0; correct them")
    sources = [Model(model) for model in models]
    inputs = [*models, *(file for source in sources for file in source.external_files)]
    inputs += [*[stack] * is_file_name(stack), *(options or {}).values()]
    with (
        atomic_output(output, *inputs) as write,
        tempfile.TemporaryDirectory() as scratch,
        StackProcess(stack, options, timeout) as process,
    ):
        judge, observations = Judge(process, Path(scratch)), []
        for kind in (bar := _bar(kinds, "kind", progress)):
            bar.set_postfix_str(kind)
            explorer = Explorer(kind, judge, Path(scratch), seed)
            explorer.explore(trials)
            observations += explorer.observations
        for source in sources:
            observations += observe_model(source, judge, progress)
        result = _result(process, observations)
        if write:
            write(to_text(result.target) + "\n")
    return result


def _bar(items: Iterable[Any], unit: str, progress: bool) -> Any:
    return tqdm(items, unit=unit, leave=False, disable=None if progress else True)


def observe_model(model: Model, judge: Judge, progress: bool = False) -> Iterator[Observation]:
    """Yields an observation for each op that can stand alone. Equal ops are asked about once."""
    facts = facts_of_ops(model.path)
    own = {op: facts[g.index, at] for g in model.graphs for at, op in enumerate(g.ops)}
    questions = [q for graph in model.graphs for q in Question.of_each_op(model, graph)]
    answers: dict[str, tuple[Verdict, str] | None] = {}
    for question in _bar(questions, "op", progress):
        [op] = question.ops
        if op.kind in NOT_ALONE:
            continue
        key = repr([op.kind, own[op].key, *own[op].values.values()])
        if answer := answers.get(key) or answers.setdefault(
            key, judge.ask(question, is_valid=True)
        ):
            judged = [op, *question.expansions] if answer[0] is Verdict.ACCEPTED else [op]
            yield from (Observation(own[each], *answer) for each in judged)


def _result(process: StackProcess, observations: Sequence[Observation]) -> Probe:
    by_kind = defaultdict(list)
    for observation in observations:
        if observation.verdict is not Verdict.UNCHECKED:
            by_kind[observation.facts.kind].append(observation)
    rules: dict[str, Rule] = {}
    for kind, own in by_kind.items():
        accepted = [o.facts for o in own if o.verdict is Verdict.ACCEPTED]
        if rule := learn_rule(
            accepted, [o.facts for o in own if o.verdict is not Verdict.ACCEPTED]
        ):
            rules[kind] = rule
    if not rules:
        reasons = Counter(o.reason for o in observations if o.reason).most_common(1)
        reason = f" ({reasons[0][0]})" if reasons else ""
        raise TacError(
            f"{process.name}: it took none of the ops{reason}; check its options, or try others"
        )
    target = {
        "version": 1,
        "description": f"The rules of {process.version}.",
        "source": f"Learned by tac-runtime probe from {len(observations)} verdicts of "
        f"{process.version}.",
        "unverified": list(_doubts(observations, rules)),
        **process.stack.target_keys,
        **target_of(rules),
    }
    counts = Counter(observation.verdict for observation in observations)
    return Probe(target, {own.value: counts[own] for own in Verdict if counts[own]}, sorted(rules))


def _doubts(observations: Sequence[Observation], rules: Mapping[str, Rule]) -> Iterator[str]:
    yield (
        "The conditions are inferred from examples, each of one op. Another form may be judged "
        "wrongly, and a type or a kind of op that was not seen to work is refused."
    )
    texts = {
        Verdict.WRONG: "Forms of these ops are refused because the stack computes them wrongly",
        Verdict.CRASHED: "Forms of these ops are refused because they crash or hang the stack",
        Verdict.UNCHECKED: "The stack takes some forms of these ops that could not be run here",
    }
    for verdict, text in texts.items():
        if kinds := sorted({own.facts.kind for own in observations if own.verdict is verdict}):
            yield f"{text}: {', '.join(kinds)}."
    if kinds := sorted(kind for kind, rule in rules.items() if rule.sacrificed):
        yield f"Good forms of these ops could not be told from bad ones: {', '.join(kinds)}."
