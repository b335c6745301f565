"""Fuzzes one of the parsers of tac-runtime. Only TacError may escape.

    pip install atheris
    PYTHONPATH=python:test/end_to_end PATH=build/bin:$PATH python test/fuzz/fuzz_runtime.py \
        profile|metadata CORPUS -max_total_time=600
"""

import functools
import importlib
import sys
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from unittest import mock

import soundfile

atheris = importlib.import_module("atheris")

with atheris.instrument_imports(include=["tac_opt", "flatbuffers"]):
    from tac_opt import TacError, import_profiles, model_builder
    from tac_opt.profiling import importing
    from tac_opt.runtimes import model
    from tac_opt.samples.media import open_media
    from tac_opt.samples.options import SampleFiles

Reader = Callable[[bytes], None]

_LOG = """Operator-wise Profiling Info for Regular Benchmark Runs:
Subgraph (index: 0, name: main) profile:
===== Run Order =====
{}
NEG,0.012,[t1]:0
ABS,1.5,[t2]:1
Abs,0.5,Delegate/Abs:0

"""
_PROFILES = [
    _LOG.format("node type, avg_ms, name"),
    _LOG.format("[node type],[avg ms],[Name]").replace(",", "\t"),
    'name,us\nt1,12\nt2,"1,500.5"\n',
    "Title\nsubgraph;index;op;Time (ms)\n0;0;tfl.neg;0,012\n0;1;ABS;1.000,5\n",
]


def profile_reader(folder: Path) -> tuple[list[bytes], Reader]:
    """Returns the seeds and the reader for a profile."""
    chain = model_builder.Model()
    chain.main.returns(chain.main.op("abs", chain.main.op("neg", chain.main.input([4]))))
    source, file = chain.save(folder / "m.tflite"), folder / "profile.txt"

    def read(content: bytes) -> None:
        file.write_bytes(content)
        import_profiles([(source, file)], "/dev/null")

    # The models never change, so tac-opt is asked about each only once.
    for module, name in ((model, "compile_model"), (importing, "workloads_of")):
        mock.patch.object(module, name, functools.cache(getattr(module, name))).start()
    return [seed.encode() for seed in _PROFILES], read


def metadata_reader(folder: Path) -> tuple[list[bytes], Reader]:
    """Returns the same for a model's TFLITE_METADATA, which says how it takes photos or sound."""
    media_models = importlib.import_module("media_models")
    seeds = [
        media_models.metadata(mean=[1, 2, 3], std=2, size=(4, 4), labels="names.txt"),
        media_models.metadata(mean=0, std=2, audio=(8000, 1), labels="names.txt"),
    ]
    cases = []
    for kind, shape in (("photos", [1, -1, -1, 3]), ("sound", [1, 16])):
        for name in "ab":
            (folder / kind / name).mkdir(parents=True)
            if kind == "photos":
                media_models.photo(folder / kind / name / "0.png")
            else:
                soundfile.write(folder / kind / name / "0.wav", [0.0] * 16, 8000)
        path = media_models.doubling(folder / kind, shape, described=seeds[0])
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("names.txt", "a\nb\nc")
        cases.append((model.Model(path, trusted=True), SampleFiles(folder / kind)))

    def read(content: bytes) -> None:
        for source, files in cases:
            source.root.buffers[source.root.metadata[0].buffer].data = content
            with suppress(TacError):
                if (media := open_media(source, files, None)) and media.labels:
                    media.labels()

    return seeds, read


def main(folder: Path) -> None:
    target, corpus, flags = sys.argv[1], Path(sys.argv[2]), sys.argv[3:]
    seeds, read = metadata_reader(folder) if target == "metadata" else profile_reader(folder)
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed{number}").write_bytes(seed)

    def attempt(content: bytes) -> None:
        with suppress(TacError):
            read(content)

    atheris.Setup([sys.argv[0], str(corpus), *flags], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
