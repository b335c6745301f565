"""Benchmarks, each run from the repository's root as `python -m benchmarks.NAME`."""

import sys
from pathlib import Path

# The drivers of Vela and XNNPACK, `real_tools`, are test helpers that some benchmarks also use.
sys.path.append(str(Path(__file__).resolve().parent.parent / "test" / "end_to_end"))
