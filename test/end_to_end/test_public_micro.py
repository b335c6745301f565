"""The public models that `cortex-m` takes are those that TFLite Micro runs."""

import numpy as np
import pytest
from conftest import ROOT

from tac_opt.runtimes.model import Model
from tac_opt.stacks.process import StackProcess
from tac_opt.stacks.stack import RefusalError

pytest.importorskip("tflite_micro")

MODELS = sorted((ROOT.parent / "shared").glob("models/*.tflite"))
#: The runtime loads these as they are, and computes wrong results.
WRONG = {"dtln_1_while_f32", "mnist_conv_weight_only"}
#: Its custom op is built only into firmware.
FOR_THE_NPU = "person_detect_ethos_u"


@pytest.fixture(scope="module")
def micro():
    with StackProcess("micro", timeout=120) as stack:
        yield stack


def runs(micro, path):
    graph = Model(path, trusted=True).graphs[0]
    try:
        micro.compile(path)
        inputs = [graph.tensors[index] for index in graph.inputs]
        # Integer inputs may be indices. A float of 0 would keep one model's loop from ending.
        micro.run(path, 0, [np.full(t.shape, 0.5).astype(t.type) for t in inputs])
    except RefusalError:
        return False
    finally:
        micro.release(path)
    return True


@pytest.mark.parametrize("model", MODELS, ids=lambda path: path.stem)
def test_a_model_is_taken_if_it_runs_and_runs_if_it_is_taken(tac_opt, micro, model):
    as_it_is = tac_opt.attempt(model, "--config=cortex-m", "--rewrites=off")
    assert (as_it_is.returncode == 0) == (
        model.stem == FOR_THE_NPU or (model.stem not in WRONG and runs(micro, model))
    ), as_it_is.stderr
    compiled = tac_opt.attempt(model, "--config=cortex-m", "-o", "out.tflite")
    if compiled.returncode != 0:
        assert as_it_is.returncode != 0
        assert "no device can run this" in compiled.stderr
    elif model.stem != FOR_THE_NPU:
        assert runs(micro, tac_opt.folder / "out.tflite")
