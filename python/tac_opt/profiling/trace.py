"""An execution in the Trace Event format, which Perfetto and chrome://tracing open."""

from collections.abc import Iterator
from typing import Any

from tac_opt.profiling.running import Execution, Timing

_MEASURED, _PREDICTED = 1, 2


def trace_of(execution: Execution) -> dict[str, Any]:
    """A process for the measured times and one for the predicted, each with a track per device."""
    tracks = {device: number for number, device in enumerate(execution.backends, 1)}
    moves = len(tracks) + 1
    names = [*(f"{device} ({backend})" for device, backend in execution.backends.items()), "Moves"]
    events: list[dict[str, Any]] = []
    for process, title in {_MEASURED: "Measured", _PREDICTED: "Predicted"}.items():
        events.append({"ph": "M", "name": "process_name", "pid": process, "args": {"name": title}})
        for track, name in enumerate(names, 1):
            place = {"pid": process, "tid": track}
            events.append({"ph": "M", "name": "thread_name", **place, "args": {"name": name}})
    start = 0.0
    for timing in execution.timings:
        for process in (_MEASURED, _PREDICTED):
            now = start
            for name, device, duration in _spans(timing, process):
                place = {"pid": process, "tid": moves if device is None else tracks[device]}
                times = {"ts": round(now, 3), "dur": round(duration, 3)}
                details = {"signature": timing.signature}
                events.append({"ph": "X", "name": name, **place, **times, "args": details})
                now += duration
        start += max(timing.measured_us, timing.predicted_us or 0)
    return {"traceEvents": events}


def _spans(timing: Timing, process: int) -> Iterator[tuple[str, str | None, float]]:
    for partition in timing.partitions:
        if process == _MEASURED:
            yield f"into {partition.name}", None, partition.moves_us
            yield partition.name, partition.device, partition.measured_us
        elif partition.predicted_us is not None:
            yield partition.name, partition.device, partition.predicted_us
    # A schedule gives only the total cost of its transfers.
    if process == _PREDICTED and timing.predicted_moves_us:
        yield "all moves", None, timing.predicted_moves_us
