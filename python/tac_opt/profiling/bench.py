"""Times ops on each back end."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product

from tac_opt.profiling.forms import Form
from tac_opt.profiling.overheads import Overheads, measure_overheads
from tac_opt.profiling.specimens import Specimen, Subject
from tac_opt.profiling.timing import Job, measure, trimmed
from tac_opt.runtimes.backend import Backend, all_in_turn
from tac_opt.support.errors import TacError, one_line

# Taking the launch off a very quick op can leave nothing.
_LEAST_US = 0.02
# Noise averages out over the ops of a model, but its one whole time scales them all.
_WHOLE_MODEL_TURNS = 3
# On a busy machine that time can be off by less than this, and the sum of its ops is the steadier.
_LEAST_REAL_RATIO = 1.25


@dataclass(eq=False)
class Findings:
    backend: Backend
    overheads: Overheads
    #: Of each op on its own.
    times: dict[Form, float] = field(default_factory=dict)
    delegated: set[Form] = field(default_factory=set)
    #: For each model that ran whole, by its position: that time over the sum of its ops'.
    ratios: dict[int, float] = field(default_factory=dict)
    failed_models: set[int] = field(default_factory=set)

    def note_op(self, form: Form, specimen: Specimen, us: float) -> None:
        if form in self.delegated or not self.backend.delegate:
            us -= self.overheads.launch_us
            us -= self.overheads.boundary_us_per_byte * specimen.boundary_bytes
        self.times[form] = max(us, _LEAST_US)

    def note_model(self, position: int, subject: Subject, us: float) -> None:
        # A delegate's own partitions would put their launches and moves into the ratio.
        is_split = self.backend.delegate and not self.delegated.issuperset(subject.specimens)
        if (total := self._sum_of_ops(subject)) and not is_split:
            launches = self.overheads.launch_us * len(subject.sample)
            self.ratios[position] = max(us - launches, _LEAST_US) / total

    def _sum_of_ops(self, subject: Subject) -> float:
        return sum(self.times.get(form, 0) * count for form, count in subject.counts.items())

    def times_in_context(self, subjects: Sequence[Subject]) -> dict[Form, float]:
        """Ops that are far from adding up to their model's time are scaled to it."""
        ratios, weights = defaultdict(list), defaultdict(list)
        for position, ratio in self.ratios.items():
            total = self._sum_of_ops(subjects[position])
            for form, count in subjects[position].counts.items():
                ratios[form].append(ratio if max(ratio, 1 / ratio) > _LEAST_REAL_RATIO else 1)
                # Of models that share a form, the one that it matters most to has most say.
                weights[form].append(count / total)
        return {
            form: time * statistics.fmean(ratios[form], weights[form]) if ratios[form] else time
            for form, time in self.times.items()
        }


def run_bench(
    backends: Sequence[Backend],
    specimens: Mapping[Form, Specimen],
    subjects: Sequence[Subject],
    passes: int,
    most_seconds: float = math.inf,
    progress: bool = False,
) -> tuple[list[Findings], int]:
    """Also returns how many passes there was time for."""
    findings = [Findings(backend, _overheads_of(backend)) for backend in backends]
    jobs: dict[tuple[Findings, Form | int, int], Job] = {}
    for own in findings:
        for form, specimen in specimens.items():
            jobs[own, form, 0] = partial(_load_op, own, form, specimen)
        for (position, subject), turn in product(enumerate(subjects), range(_WHOLE_MODEL_TURNS)):
            jobs[own, position, turn] = partial(_load_model, own, subject)
    times, passes = measure(jobs, passes, most_seconds=most_seconds, progress=progress)

    wholes = defaultdict(list)
    for (own, what, _), time in times.items():
        if isinstance(what, Form):
            own.note_op(what, specimens[what], time)
        else:
            wholes[own, what].append(time)
    for (own, position), turns in wholes.items():
        own.note_model(position, subjects[position], trimmed(turns))
    for own in findings:
        own.failed_models = {at for at in range(len(subjects)) if (own, at) not in wholes}
    return findings, passes


def _overheads_of(backend: Backend) -> Overheads:
    try:
        return measure_overheads(backend)
    except (RuntimeError, ValueError) as error:
        raise TacError(
            f"{backend}: LiteRT cannot run even an addition with it: {one_line(error)}; check the "
            "delegate's options and its device"
        ) from error


def _load_op(own: Findings, form: Form, specimen: Specimen) -> Callable[[], object] | None:
    try:
        call = specimen.load(own.backend)
    except (RuntimeError, ValueError):
        return None
    if specimen.is_delegated(call):
        own.delegated.add(form)
    return call.invoke


def _load_model(own: Findings, subject: Subject) -> Callable[[], object] | None:
    try:
        return all_in_turn(subject.load(own.backend))
    except (RuntimeError, ValueError):
        return None
