"""Starts the wheel's commands. It stands outside the package so as not to wait for NumPy."""

import os
import signal
import sys
from pathlib import Path


def _start(name: str) -> None:
    # Python ignores these, and a program that it starts would go on ignoring them.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(__file__).with_name("ulpbench") / "native" / name, [name, *sys.argv[1:]])


def bench() -> None:
    _start("bench")


def libdevice() -> None:
    _start("ulpbench-libdevice")
