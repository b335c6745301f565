"""scripts/check_layers.py, which keeps the C++ folders depending one way."""

import shutil
import subprocess
import sys

from conftest import ROOT


def test_include_of_a_later_layer_is_found(tmp_path):
    (tmp_path / "transforms/rewrites").mkdir(parents=True)
    for name in ("CMakeLists.txt", "transforms/CMakeLists.txt"):
        shutil.copy(ROOT / name, tmp_path / name)
    source = tmp_path / "transforms/rewrites/A.cpp"
    source.write_text('#include "transforms/simplify/B.h"\n#include "transforms/quantize/C.h"\n')
    command = [sys.executable, ROOT / "scripts/check_layers.py", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert "quantize/C.h" in result.stderr
    assert "B.h" not in result.stderr
