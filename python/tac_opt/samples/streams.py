"""How samples are fed to a model that keeps state from one call to the next.

A file does not say how its state is used. A speech model runs on over a stream, while an LSTM that
classifies sequences starts afresh for each. So by default the samples are fed in both ways.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tac_opt.runtimes.model import Entry, Model
from tac_opt.samples.loading import Sample
from tac_opt.support.errors import TacError

#: Whether to reset the model's state first, and the calls to make, which may be none.
Frame = tuple[bool, Sample]

STREAM, FRESH = "stream", "fresh"


@dataclass(frozen=True)
class FeedMode:
    """Says when a model's state is reset during one pass through the samples."""

    #: STREAM or FRESH if the model is fed in both ways, and otherwise None.
    name: str | None
    #: With 0, the state is never reset.
    reset_every: int

    def frames(self, samples: Iterable[Sample]) -> Iterator[Frame]:
        """Yields one frame for each sample."""
        first: Sample = {}
        for index, sample in enumerate(samples):
            first = first or sample
            is_fresh = (index % self.reset_every if self.reset_every else index) == 0
            calls = sample
            if self.name == STREAM and index:
                calls = {entry: inputs for entry, inputs in sample.items() if not _resets(entry)}
            elif self.name == FRESH and not first.keys() <= sample.keys():
                # Skip the sample, since a signature that it lacks may set up the state that it
                # reads.
                calls = {}
            yield is_fresh, calls


def feed_modes_for(model: Model, reset_every: int | None) -> list[FeedMode]:
    if reset_every is not None:
        if reset_every < 0:
            raise TacError(f"--reset-every is {reset_every}; give 0 or more")
        return [FeedMode(None, reset_every)]
    return [FeedMode(STREAM, 0), FeedMode(FRESH, 1)] if model.has_variables else [FeedMode(None, 0)]


def _resets(entry: Entry) -> bool:
    """Whether it overwrites variables without an input or a read.

    Every sample calls a signature that has no inputs, so such a one would keep ending the stream.
    """
    kinds = {op.kind for op in entry.graph.ops}
    return not entry.graph.inputs and "assign_variable" in kinds and "read_variable" not in kinds
