"""Runs a property test over seeds, each in a child process, since a kernel may abort or hang.

TAC_PROPERTY_SEED is the first seed, and TAC_PROPERTY_SECONDS makes a test run on for that long.
"""

import ctypes
import multiprocessing
import os
import signal
import time
import traceback

import numpy as np

SECONDS_UNTIL_HUNG = 60
#: glibc's option to overwrite memory as it is allocated and freed.
M_PERTURB = -6
#: The stage in which a crash is the source's own, and so no fault.
SOURCE = "the source"


def judge_in_child(judge, seed):
    """Returns how many runs were compared, and the fault if there is one."""
    ours, theirs = multiprocessing.Pipe(duplex=False)

    def run():
        signal.alarm(SECONDS_UNTIL_HUNG)
        # Otherwise an output that no kernel writes may hold the right values of an earlier run.
        ctypes.CDLL(None).mallopt(M_PERTURB, 77)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        try:
            with np.errstate(all="ignore"):
                theirs.send(judge(seed, lambda stage: theirs.send([stage])))
        except Exception as error:
            theirs.send("".join(traceback.format_exception(error, limit=-1)))

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    theirs.close()
    stage = SOURCE
    try:
        while isinstance(outcome := ours.recv(), list):
            (stage,) = outcome
    except EOFError:
        outcome = 0 if stage == SOURCE else "the runtime crashed or hung"
    child.join()
    return (outcome, "") if isinstance(outcome, int) else (0, f"seed {seed}, {stage}: {outcome}")


def check_seeds(judge, least_count):
    """`judge(seed, report)` returns how many runs it compared, and reports each stage it enters."""
    first = int(os.environ.get("TAC_PROPERTY_SEED", "0"))
    end = time.monotonic() + float(os.environ.get("TAC_PROPERTY_SECONDS", "0"))
    counts, faults = [], []
    while len(counts) < least_count or time.monotonic() < end:
        compared, fault = judge_in_child(judge, first + len(counts))
        counts.append(compared)
        faults += [fault] * bool(fault)
    judged = np.count_nonzero(counts)
    print(f"{len(counts)} models from seed {first}: {judged} judged in {sum(counts)} runs")
    assert not faults, "\n".join(faults)
    assert judged > 0.7 * len(counts)
