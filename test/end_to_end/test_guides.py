"""Follows the README and each guide, as a user who has the commands and no checkout.

Each page runs in a folder of its own, which starts with the files that `inputs` writes. The
language of a fenced block says what happens to it:

- `sh` and `python` blocks are run in order, and must succeed.
- A `text` block must be part of what the block before it printed. `...` stands for any text, and
  numbers and spacing may differ, since they follow the model and the costs.
- Others are only shown: `shell` for commands that need a network, a checkout or hardware, and
  `console` for output on another model.
"""

import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import EXAMPLE, ROOT
from hard_models import token_samples, transformer

from examples.make_demo import write_demo

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/guides/*.md"))]
INTERPRETERS = {
    "sh": ["bash", "-e", "-o", "pipefail", "-c"],
    "python": [sys.executable, "-P", "-c"],
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """The files that the guides take a user to have."""
    folder = tmp_path_factory.mktemp("inputs")
    write_demo(folder, side=96, photos=16)  # model.tflite and photos/
    shutil.copy(EXAMPLE, folder / "model_int8.tflite")
    transformer(blocks=1).save(folder / "transformer.tflite")
    np.savez(folder / "tokens.npz", ids=token_samples(0, 16))
    (folder / "models").mkdir()
    for name in ("model.tflite", "model_int8.tflite"):
        shutil.copy(folder / name, folder / "models")
    return folder


def without_figures(text):
    return " ".join(re.sub(r"(?<![\w.])\d[\d,]*(\.\d+)?( (us|ms|kB|MB)\b)?", "0", text).split())


def shows(output, expected):
    parts = [re.escape(without_figures(part)) for part in expected.split("...")]
    return re.search(".*".join(parts), without_figures(output)) is not None


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_page(page, inputs, tmp_path):
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)
    blocks = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.S | re.M)
    assert any(language == "sh" for language, _ in blocks), "a guide starts from a command"
    output = ""
    for language, content in blocks:
        if language in INTERPRETERS:
            result = subprocess.run(
                [*INTERPRETERS[language], content],
                cwd=tmp_path,
                env=os.environ | {"PYTHONPATH": str(ROOT / "python")},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=300,
                check=False,
            )
            output = result.stdout
            assert result.returncode == 0, f"{content}\n{output}"
        elif language == "text":
            assert shows(output, content), (
                f"The page shows:\n{content}\nThe command printed:\n{output}"
            )


def test_shown_output_may_differ_only_in_figures():
    output = "conv_2d: 6 of 7\n   2.97 ms  NPU refuses it\nDone."
    assert shows(output, "conv_2d: 1 of 2\n...\n310.5 us NPU refuses")
    assert not shows(output, "conv_3d: 6 of 7")
    assert not shows(output, "Done.\n...\nconv_2d")
