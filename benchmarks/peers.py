"""Other quantizers: peers.py tensorflow|ai-edge-quantizer STEP ARGUMENTS...

    calibrate MODEL SAMPLES.npz RANGES               for int8
    quantize MODEL RANGES OUTPUT                     to int8
    apply MODEL SAMPLES.npz OUTPUT RECIPE[+ALGORITHM] OPS
                                                     both at once, for ai-edge-quantizer only

Each runs in an environment of its own, because they pin other runtimes.
"""

import pickle
import sys
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np


def samples_of(path: Path) -> list[dict[str, Any]]:
    arrays = dict(np.load(path))
    return [dict(zip(arrays, row, strict=True)) for row in zip(*arrays.values(), strict=True)]


class TensorFlow:
    """TensorFlow's quantizer, which stores its ranges in a copy of the model."""

    def calibrate(self, model: Path, samples: Path, ranges: Path) -> None:
        from tensorflow.lite.python.optimize import calibrator

        peer = calibrator.Calibrator(model.read_bytes())
        ranges.write_bytes(peer.calibrate(lambda: samples_of(samples)))

    def quantize(self, model: Path, ranges: Path, output: Path) -> None:
        from tensorflow.lite.python import convert

        output.write_bytes(convert.mlir_quantize(ranges.read_bytes()))


class AiEdgeQuantizer:
    def open(self, model: Path) -> Any:
        from ai_edge_quantizer import quantizer, recipe

        return quantizer.Quantizer(self.with_signature(model), recipe.static_wi8_ai8())

    def with_signature(self, path: Path) -> str | bytearray:
        """The peer calibrates only through a signature, which older models lack."""
        from ai_edge_litert import schema_py_generated as schema

        if schema.Model.GetRootAs(np.memmap(path, mode="r")).SignatureDefsLength():
            return str(path)
        model = schema.ModelT.InitFromPackedBuf(path.read_bytes())
        graph, signature = model.subgraphs[0], schema.SignatureDefT()
        given, taken = schema.TensorMapT(), schema.TensorMapT()
        given.name, given.tensorIndex = "x", graph.inputs[0]
        taken.name, taken.tensorIndex = "y", graph.outputs[0]
        signature.signatureKey, signature.inputs, signature.outputs = "main", [given], [taken]
        model.signatureDefs = [signature]
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytearray(builder.Output())

    def rows_for(self, model: Path, samples: Path) -> list[dict[str, Any]]:
        from ai_edge_litert.interpreter import Interpreter

        rows = samples_of(samples)
        for signature in Interpreter(str(model)).get_signature_list().values():
            # A model's only input takes the only array, whatever its name.
            if len(signature["inputs"]) == 1:
                rows = [dict(zip(signature["inputs"], row.values(), strict=True)) for row in rows]
        return rows

    def calibrate(self, model: Path, samples: Path, ranges: Path) -> None:
        rows = self.rows_for(model, samples)
        ranges.write_bytes(pickle.dumps(self.open(model).calibrate({None: rows})))

    def quantize(self, model: Path, ranges: Path, output: Path) -> None:
        self.open(model).quantize(pickle.loads(ranges.read_bytes())).export_model(str(output))

    def apply(self, model: Path, samples: Path, output: Path, choice: str, ops: str) -> None:
        """Applies a stock recipe, and another algorithm to the ops that match the pattern `ops`."""
        from ai_edge_quantizer import calibrator, quantizer, recipe, recipe_manager

        name, _, algorithm = choice.partition("+")
        rules = getattr(recipe, name)()
        if algorithm:
            # Under another pattern, a rule adds to the stock one instead of replacing it.
            better = getattr(recipe, name)(algorithm_key=recipe.AlgorithmName[algorithm])
            rules += [rule | {"regex": f"(?:{ops})"} for rule in better]
        content = self.with_signature(model)
        peer, statistics = quantizer.Quantizer(content, rules), None
        # OSCAR uses statistics if it gets them, but `Quantizer.calibrate` does not gather them.
        if peer.need_calibration or algorithm == "OSCAR":
            manager = recipe_manager.RecipeManager()
            manager.load_quantization_recipe(rules)
            recorder = calibrator.Calibrator(content, num_threads=1)
            rows = self.rows_for(model, samples)
            # The samples of a signature must have its batch axis.
            batched = [{key: value[None] for key, value in row.items()} for row in rows]
            recorder.calibrate({None: batched}, manager)
            statistics = recorder.get_model_qsvs()
        peer.quantize(statistics).export_model(str(output))


def main() -> None:
    name, step, *arguments = sys.argv[1:]
    peer = {"tensorflow": TensorFlow, "ai-edge-quantizer": AiEdgeQuantizer}[name]()
    getattr(peer, step)(*map(Path, arguments[:3]), *arguments[3:])


if __name__ == "__main__":
    main()
