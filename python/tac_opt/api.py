"""The public names, which `tac_opt` exports."""

from tac_opt.calibration.calibrate import calibrate
from tac_opt.compiler.plans import Cause, Fallback, PlacedOp, Plan, WidenedOp, compile
from tac_opt.compiler.studies import Study, study
from tac_opt.compiler.tac import run_tac
from tac_opt.probing.probe import Probe, probe
from tac_opt.profiling.importing import import_profiles
from tac_opt.profiling.profile import profile
from tac_opt.profiling.running import Execution, PartitionTime, Timing, run
from tac_opt.runtimes.backend import Backend
from tac_opt.samples.options import SampleFiles
from tac_opt.stacks.stack import RefusalError, Stack
from tac_opt.support.errors import TacError
from tac_opt.tuning.results import Point, Tuning
from tac_opt.tuning.tune import tune
from tac_opt.verification.layers import Layer
from tac_opt.verification.on_stack import RefusedOp, StackRefusalError
from tac_opt.verification.verify import Output, Verification, verify

__all__ = [
    "Backend",
    "Cause",
    "Execution",
    "Fallback",
    "Layer",
    "Output",
    "PartitionTime",
    "PlacedOp",
    "Plan",
    "Point",
    "Probe",
    "RefusalError",
    "RefusedOp",
    "SampleFiles",
    "Stack",
    "StackRefusalError",
    "Study",
    "TacError",
    "Timing",
    "Tuning",
    "Verification",
    "WidenedOp",
    "calibrate",
    "compile",
    "import_profiles",
    "probe",
    "profile",
    "run",
    "run_tac",
    "study",
    "tune",
    "verify",
]
