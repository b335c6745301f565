"""The flag that says how LiteRT runs each device."""

import argparse

from tac_opt.litert import KERNELS
from tac_opt.runtimes.backend import Backend
from tac_opt.support.errors import TacError


def add_device_flags(parser: argparse.ArgumentParser, purpose: str) -> None:
    add = parser.add_argument_group("devices").add_argument
    add(
        "--device",
        action="append",
        default=[],
        metavar="NAME=BACKEND",
        help=f"{purpose}. BACKEND is {', '.join(KERNELS)}, or a delegate: LIBRARY[,KEY=VALUE...]",
    )
    add("--threads", type=int, metavar="N", help="for every device (default 1)")


def devices_of(options: argparse.Namespace) -> dict[str, Backend]:
    devices = {}
    for text in options.device:
        name, _, backend = text.partition("=")
        if not (name and backend and name.isprintable()):
            raise TacError(f"--device={text}: write NAME=BACKEND, such as CPU=xnnpack")
        if name in devices:
            raise TacError(f"--device names {name} twice; give each device a name of its own")
        devices[name] = Backend.parse(backend, 1 if options.threads is None else options.threads)
    return devices
