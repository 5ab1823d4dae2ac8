#!/usr/bin/env python3
"""Runs the kernels that generate.py wrote on a GPU and on the CPU device, and compares digests.

The GPU's digests are kept beside each PTX file and used again, so a folder that has been to a GPU
can be compared anywhere. Exits with 1 if a kernel differs without a note.
"""

import argparse
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path


def digests(program: str, device: str, path: Path) -> str:
    """A line for each kernel: its name, three digests and a note."""
    command = [program, device, str(path)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def compare_file(program: str, path: Path) -> list[tuple[str, bool, str]]:
    """For each kernel its name, whether the devices agree, and the CPU device's note."""
    recorded = path.with_suffix(".csv")
    if not recorded.exists():
        recorded.write_text(digests(program, "cuda", path))
    outcomes = []
    lines = zip(
        recorded.read_text().splitlines(), digests(program, "cpu", path).splitlines(), strict=True
    )
    for on_gpu, on_cpu in lines:
        name, *found, note = on_cpu.split(",", 4)
        if not found[0]:
            raise SystemExit(f"{path}: {name}: {note}")
        outcomes.append((f"{path.name} {name}", on_gpu.split(",")[1:4] == found, note))
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--program", default="build/tests/device/random_kernels")
    arguments = parser.parse_args()
    paths = sorted(arguments.folder.glob("*.ptx"))
    if not paths:
        parser.error(f"{arguments.folder} holds no PTX")
    counts: Counter[tuple[bool, bool]] = Counter()
    with ThreadPoolExecutor(cpu_count()) as pool:
        for outcomes in pool.map(lambda path: compare_file(arguments.program, path), paths):
            for name, agrees, note in outcomes:
                counts[agrees, bool(note)] += 1
                if note or not agrees:
                    print(f"{name}: {'equal' if agrees else 'DIFFERENT'}; {note or 'no note'}")
    for word, agrees in ("equal", True), ("different", False):
        noted = counts[agrees, True]
        print(f"{noted + counts[agrees, False]} {word}, {noted} of them with a note")
    sys.exit(counts[False, False] > 0)


if __name__ == "__main__":
    main()
