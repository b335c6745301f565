"""Chooses the models of one op to ask about, so that they lie near the edge of what a stack takes.

It tries each type, then changes one choice at a time, then bisects each size that has a limit.
Last come random changes to the ops tried so far, which find conditions on several choices.
"""

import math
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tac_opt.model_builder import Model as ModelBuilder
from tac_opt.probing.builder import TYPES, OpBuilder
from tac_opt.probing.families import add_op
from tac_opt.probing.observing import (
    Facts,
    Judge,
    Observation,
    Question,
    Verdict,
    facts_of_ops,
    set_version,
)
from tac_opt.runtimes.model import Model
from tac_opt.runtimes.submodel import weight_decoders
from tac_opt.support.errors import TacError

Choices = Mapping[str, Any]

# A type that is refused is tried in these forms too, before it is given up.
_SECOND_CHANCES: Sequence[Choices] = [
    {"shape": (1, 6)},
    {"keep_num_dims": True, "keep_dims": True, "constant": True, "axis": 1},
    {"constant_input": True, "constant_index": True, "axis": 0},
]
# Every single change is tried with two types, and this share of them with each further type.
_SHARE_FOR_MORE_TYPES = 0.3
_BATCH_SIZE = 250
_ROUNDS = _ROUGH_STEPS = 3
_LARGEST_RANDOM_SIZE = 32


@dataclass(eq=False)
class Trial:
    builder: OpBuilder
    #: None if the choices do not make a valid op.
    verdict: Verdict | None
    #: Whether it differs from an accepted op in one size. A refusal then counts even if LiteRT's
    #: own kernels cannot run it.
    seeks_limit: bool

    @property
    def changes(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in self.builder.given.items()
            if name in self.builder.choices
        }


class Explorer:
    def __init__(self, kind: str, judge: Judge, folder: Path, seed: int) -> None:
        self._kind, self._judge, self._path = kind, judge, folder / "ops.tflite"
        self._random = random.Random(f"{seed} {kind}")
        self._trials: dict[str, Trial] = {}
        self.observations: list[Observation] = []

    def explore(self, random_trials: int) -> None:
        self._try({"dtype": dtype} for dtype in TYPES)
        taken = {trial.builder.dtype for trial in self._accepted()}
        self._try({"dtype": t, **more} for t in TYPES if t not in taken for more in _SECOND_CHANCES)
        by_type = {trial.builder.dtype: trial for trial in reversed(self._accepted())}
        bases = [by_type[dtype] for dtype in TYPES if dtype in by_type]
        self._try(
            base.changes | {name: value}
            for base in bases
            for name, values in base.builder.alternatives.items()
            for value in values
            if name != "dtype"
            and (base in bases[:2] or self._random.random() < _SHARE_FOR_MORE_TYPES)
        )
        self._find_limits(bases[:3])
        for _ in range(_ROUNDS if bases else 0):
            accepted = [trial for trial in self._accepted() if _is_small(trial)]
            count = random_trials * len(bases[0].builder.choices) // (10 * _ROUNDS)
            refused = [
                t
                for t in self._trials.values()
                if t.verdict and _is_small(t) and t.verdict is not Verdict.ACCEPTED
            ]
            # A refused op's neighbours show which of its features are not to blame.
            starts = self._random.choices(accepted, k=count - count // 3)
            starts += self._random.choices(refused or accepted, k=count // 3)
            self._try(map(self._mutated, starts))

    def _accepted(self) -> list[Trial]:
        return [trial for trial in self._trials.values() if trial.verdict is Verdict.ACCEPTED]

    def _mutated(self, trial: Trial) -> Choices:
        options = {name: own for name, own in trial.builder.alternatives.items() if own[1:]}
        # A choice with more values is changed more often.
        weights = [len(values) ** 0.5 for values in options.values()]
        names = self._random.choices(list(options), weights, k=self._random.choice([1, 2, 2, 3]))
        return trial.changes | {name: self._random.choice(options[name]) for name in names}

    def _find_limits(self, bases: Sequence[Trial]) -> None:
        """Bisects each size whose ceiling is refused. All searches advance in one batch."""
        sizes = [(base, *own) for base in bases for own in base.builder.ceilings.items()]
        ends = self._try((base.changes | {name: most} for base, name, most in sizes), True)
        searches, hung = [], set()
        for (base, name, most), end in zip(sizes, ends, strict=True):
            if end and end.verdict is Verdict.CRASHED:
                # Each step may take the whole timeout, so a rough limit for one type will do.
                if name not in hung:
                    self._bisect_roughly(base, name, most)
                hung.add(name)
            elif end and end.verdict in (Verdict.REFUSED, Verdict.WRONG):
                searches.append((base.changes, name, base.builder.choices[name], most))
        while searches := [search for search in searches if search[3] - search[2] > 1]:
            middles = [_between(good, bad) for _, _, good, bad in searches]
            steps = list(zip(searches, middles, strict=True))
            trials = self._try((own[0] | {own[1]: middle} for own, middle in steps), True)
            searches = [
                (changes, name, middle, bad)
                if trial and trial.verdict is Verdict.ACCEPTED
                else (changes, name, good, middle)
                for ((changes, name, good, bad), middle), trial in zip(steps, trials, strict=True)
            ]

    def _bisect_roughly(self, base: Trial, name: str, bad: int) -> None:
        good = base.builder.choices[name]
        for _ in range(_ROUGH_STEPS):
            [trial] = self._try([base.changes | {name: (middle := _between(good, bad))}], True)
            is_taken = trial and trial.verdict is Verdict.ACCEPTED
            good, bad = (middle, bad) if is_taken else (good, middle)

    def _try(self, wanted: Iterable[Choices], seeks_limit: bool = False) -> list[Trial | None]:
        """Returns the trial of each set of choices, or None if no op can be built from it."""
        results: list[Trial | None] = []
        model, fresh = ModelBuilder(), []
        for choices in wanted:
            graph = model.subgraph("op")
            try:
                builder = add_op(graph, self._kind, **choices)
            except (IndexError, ValueError, ZeroDivisionError):
                model.root.subgraphs.pop()
                results.append(None)
                continue
            key = repr(sorted(builder.choices.items()))
            if key in self._trials:
                model.root.subgraphs.pop()
            else:
                self._trials[key] = Trial(builder, None, seeks_limit)
                fresh.append(self._trials[key])
            results.append(self._trials[key])
            if len(fresh) == _BATCH_SIZE:
                self._judge_all(model, fresh)
                model, fresh = ModelBuilder(), []
        self._judge_all(model, fresh)
        return results

    def _judge_all(self, builder: ModelBuilder, trials: Sequence[Trial]) -> None:
        """Each trial is a subgraph of `builder`."""
        if not trials:
            return
        builder.root.subgraphs = [trial.builder.graph.root for trial in trials]
        self._path.unlink(missing_ok=True)
        try:
            facts = facts_of_ops(builder.save(self._path))
        except TacError:
            # tac-opt refuses the whole file if any op is malformed.
            half = len(trials) // 2
            for part in (trials[:half], trials[half:]) if half else ():
                self._judge_all(builder, part)
            return
        model = Model(self._path, trusted=True)
        for graph, trial in zip(model.graphs, trials, strict=True):
            decoders = weight_decoders(graph)
            own: dict[Any, Facts] = {op: facts[graph.index, at] for at, op in enumerate(graph.ops)}
            ops = [op for op in graph.ops if op not in decoders.values()]
            for op in graph.ops:
                extra = trial.builder.extra_versions if op in ops else 0
                set_version(model, op, own[op], own[op].needed_version + extra)
            question = Question(model, graph, ops, decoders, trial.builder.values)
            if answer := self._judge.ask(question, is_valid=trial.seeks_limit):
                trial.verdict = answer[0]
                # A refusal says nothing about an op that expands a constant, or has no data.
                judged = (
                    graph.ops
                    if trial.verdict is Verdict.ACCEPTED
                    else [op for op in ops if own[op].types]
                )
                self.observations += [Observation(own[op], *answer) for op in judged]


def _between(low: int, high: int) -> int:
    return round(math.sqrt(low * high)) if high > 4 * low > 0 else (low + high) // 2


def _is_small(trial: Trial) -> bool:
    builder = trial.builder
    return all(
        builder.choices[name] <= _LARGEST_RANDOM_SIZE
        for name in builder.ceilings
        if name in builder.given
    )
