#!/usr/bin/env python3
"""Times sweeps beside an earlier release of bench, and beside six lines of PyTorch.

Usage: scripts/peers/sweeps.py EARLIER_BENCH [ROW...] [--ops LIST] [--timeout SECONDS]

With no ROW it runs every one that this machine can. Each figure is a whole run from a cold start,
unless its row says otherwise. ULPBENCH_CPU=x86-64-v3 holds the CPU rows to AVX2.
"""

import argparse
import csv
import ctypes.util
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
OPS = (
    "acos,acosh,asin,asinh,atan,atanh,cbrt,rcbrt,cos,cosh,cospi,cyl_bessel_i0,cyl_bessel_i1,erf,"
    "erfc,erfcinv,erfcx,erfinv,exp,exp10,exp2,expm1,j0,j1,lgamma,log,log10,log1p,log2,normcdf,"
    "normcdfinv,rsqrt,sin,sinh,sinpi,sqrt,tan,tanh,tgamma,y0,y1"
)


@dataclass
class Timing:
    """Of one run. A run that was stopped has no figures."""

    wall: float | None = None
    cpu: float | None = None


Row = tuple[str, Timing, Timing]


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass
class Race:
    """Two programs that take the same commands."""

    earlier: str
    current: str
    ops: str
    timeout: float

    def run(self, bench: str, flags: str, cache: str) -> Timing:
        with tempfile.TemporaryDirectory() as out:
            command = [bench, "accuracy", *flags.split(), "--bounds", "none", "--no-charts"]
            start, cpu = time.perf_counter(), children_cpu()
            try:
                subprocess.run(
                    [*command, "--quiet", "--out", out],
                    env={**os.environ, "ULPBENCH_CACHE": cache},
                    timeout=self.timeout,
                    check=True,
                )
            except subprocess.TimeoutExpired:
                return Timing()
            return Timing(time.perf_counter() - start, children_cpu() - cpu)

    def both(self, name: str, flags: str, again: bool = False) -> Iterator[Row]:
        """The earlier release has no cache, so it runs once."""
        with tempfile.TemporaryDirectory() as cache:
            earlier = self.run(self.earlier, flags, cache)
            yield name, earlier, self.run(self.current, flags, cache)
            if again:
                yield f"{name}, second run", earlier, self.run(self.current, flags, cache)


def catalog(race: Race) -> Iterator[Row]:
    name = f"{len(race.ops.split(','))} f32 ops, GPU"
    return race.both(name, f"--op {race.ops} --device cuda", again=True)


def scaled(race: Race) -> Iterator[Row]:
    return race.both("sin(x/3), GPU", "--expr sin(x/3) --device cuda")


def doubles(race: Race) -> Iterator[Row]:
    return race.both(
        "2^32 f64 samples of exp, GPU", "--op exp --dtype f64 --samples 2^32 --device cuda"
    )


def processor(race: Race) -> Iterator[Row]:
    for op in race.ops.split(","):
        yield from race.both(f"{op} in f32, CPU", f"--op {op} --exhaustive --device cpu")


def processor_doubles(race: Race) -> Iterator[Row]:
    return race.both(
        "2^25 f64 samples of exp, CPU",
        "--op exp --dtype f64 --samples 2^25 --device cpu",
        again=True,
    )


def halves(race: Race) -> Iterator[Row]:
    return race.both("every op in f16, CPU", "--op all --dtype f16 --device cpu", again=True)


def pytorch(race: Race) -> Iterator[Row]:
    """One more function for each, once both are under way. PyTorch is in the first column."""
    import torch

    def largest_error(function: Callable[[torch.Tensor], torch.Tensor]) -> float:
        worst = 0.0
        for first in range(-(2**31), 2**31, 2**28):
            x = torch.arange(first, first + 2**28, device="cuda").int().view(torch.float32)
            got, exact = function(x).double(), function(x.double())
            ulp = torch.exp2(exact.abs().log2().floor().clamp(-126, 127) - 23)
            worst = max(worst, ((got - exact).abs() / ulp).nan_to_num(0, 0, 0).max().item())
        return worst

    names = ["exp", "log", "tanh", "asin"]
    largest_error(torch.sqrt)
    start = time.perf_counter()
    for name in names:
        largest_error(getattr(torch, name))
    theirs = (time.perf_counter() - start) / len(names)
    one = race.run(race.current, "--op sqrt --device cuda", "off")
    more = race.run(race.current, f"--op sqrt,{','.join(names)} --device cuda", "off")
    ours = (more.wall - one.wall) / len(names) if one.wall and more.wall else None
    yield f"PyTorch and ours, for each of {' '.join(names)}", Timing(theirs), Timing(ours)


GPU_ROWS = {"catalog": catalog, "scaled": scaled, "f64": doubles, "pytorch": pytorch}
CPU_ROWS = {"cpu": processor, "cpu-f64": processor_doubles, "f16": halves}


def main() -> None:
    rows = GPU_ROWS | CPU_ROWS
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("earlier", help="the bench to compare with, such as a build of 0.1.0")
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(rows))
    parser.add_argument("--ops", default=OPS, help="those of the rows catalog and cpu")
    parser.add_argument("--timeout", type=float, default=600, help="stop a run after this long")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(rows):
        parser.error(f"there is no row {min(unknown)}")
    current = os.environ.get("BENCH", str(ROOT / "build/bench"))
    race = Race(options.earlier, current, options.ops, options.timeout)
    writer = csv.writer(sys.stdout)
    writer.writerow(["work", "earlier_s", "current_s", "earlier_cpu_s", "current_cpu_s"])
    for row in options.rows or (rows if ctypes.util.find_library("cuda") else CPU_ROWS):
        for name, earlier, now in rows[row](race):
            figures = [earlier.wall, now.wall, earlier.cpu, now.cpu]
            writer.writerow([name, *("" if s is None else f"{s:.3g}" for s in figures)])
            sys.stdout.flush()


if __name__ == "__main__":
    main()
