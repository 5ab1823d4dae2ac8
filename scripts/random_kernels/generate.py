#!/usr/bin/env python3
"""Compiles seeded random kernels to PTX: a third each by nvcc, nvcc --use_fast_math and Triton.

Needs nvcc and Triton, and no GPU. compare.py runs what it writes.
"""

import argparse
import os
import random
import re
import runpy
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import programs

KERNELS_PER_FILE = 20
COMPILERS = ["nvcc", "fast", "triton"]


def compile_cuda(source: Path, fast_math: bool) -> str:
    flags = ["--use_fast_math"] if fast_math else []
    ptx = source.with_suffix(".ptx")
    subprocess.run(["nvcc", "-ptx", "-arch=sm_90", "-w", *flags, source, "-o", ptx], check=True)
    return ptx.read_text()


def compile_triton(source: Path, rng: random.Random) -> str:
    """One module. Half of the kernels are promised aligned arrays, as Triton's JIT would see."""
    os.environ.update(TRITON_DISABLE_LINE_INFO="1", TRITON_CACHE_DIR=str(source.parent / "cache"))
    import triton
    from triton.backends.compiler import GPUTarget

    header, items = "", []
    for name, kernel in runpy.run_path(str(source)).items():
        if not isinstance(kernel, triton.JITFunction):
            continue
        pointer = "*" + re.sub("^f", "fp", name.split("_")[0])
        signature = dict(zip(kernel.arg_names, [pointer] * 4 + ["fp32", "i32"], strict=True))
        aligned = rng.choice([[], [0, 1, 2, 3, 5]])
        promises = {(index,): [["tt.divisibility", 16]] for index in aligned}
        tree = triton.compiler.ASTSource(kernel, signature, {}, promises)
        ptx = triton.compile(tree, target=GPUTarget("cuda", 90, 32)).asm["ptx"]
        header, item = ptx.split(".address_size 64")
        # Each kernel brings its own copy of the tables and functions that it uses.
        items.append(
            re.sub(r"\b(__cudart_\w+|__internal_\w+|global_smem|_\$_str\w*)", rf"\1_{name}", item)
        )
    return header + ".address_size 64" + "".join(items)


def write_file(arguments: argparse.Namespace, first: int, count: int, compiler: str) -> None:
    rng = random.Random(f"{arguments.seed} {first}")
    operations = [each for each in programs.OPERATIONS if arguments.library or not each.library]
    numbers = range(first, first + count)
    with tempfile.TemporaryDirectory() as folder:
        if compiler == "triton":
            source = Path(folder, "kernels.py")
            kernels = [programs.triton_kernel(rng, number, operations) for number in numbers]
            source.write_text(programs.TRITON_HEADER + "".join(kernels))
            ptx = compile_triton(source, rng)
        else:
            source = Path(folder, "kernels.cu")
            kernels = [programs.cuda_kernel(rng, number, operations) for number in numbers]
            source.write_text(programs.CUDA_HEADER + "".join(kernels))
            ptx = compile_cuda(source, compiler == "fast")
    lines = [" ".join(line.split("//")[0].split()) for line in ptx.splitlines()]
    Path(arguments.folder, f"{compiler}-{first}.ptx").write_text(
        "".join(f"{line}\n" for line in lines if line)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument(
        "--no-library",
        dest="library",
        action="store_false",
        help="call no function of libdevice, so that the PTX may be published",
    )
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor() as pool:
        jobs = [
            pool.submit(
                write_file,
                arguments,
                first,
                min(KERNELS_PER_FILE, arguments.count - first),
                COMPILERS[index % 3],
            )
            for index, first in enumerate(range(0, arguments.count, KERNELS_PER_FILE))
        ]
        for job in jobs:
            job.result()


if __name__ == "__main__":
    main()
