#!/usr/bin/env python3
"""Times our best launch shape beside PyTorch, Triton and an nvcc-built kernel.

All four run in this process, on the same arrays, and are timed in turns by one method. Each peer
first gets its best block size. Needs a GPU, PyTorch, Triton and nvcc; prints a Markdown table.
"""

import argparse
import csv
import ctypes
import io
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import torch
import triton_kernel

SIZE = 1 << 28
OPS = ["asin", "exp", "log", "sin", "tanh", "erf"]
TORCH_TYPES = {"f16": torch.float16, "f32": torch.float32, "f64": torch.float64}
CUDA_TYPES = {"f16": "__half", "f32": "float", "f64": "double"}
PEERS = ["PyTorch", "Triton", "nvcc"]
# Of the struct Operands: how many inputs it has room for, and as many outputs; and its whole size.
MAX_ARRAYS, OPERAND_WORDS = 8, 47

Launch = Callable[[], object]
Row = dict[str, str]
Argument = ctypes.c_uint64 | ctypes.c_uint32 | ctypes.Array[ctypes.c_uint64]


def output_of(*command: str) -> bytes:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


class Kernel:
    """A kernel from PTX or a cubin, launched on the default stream, which is PyTorch's too."""

    def __init__(self, image: bytes, name: str) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        module, self.function = ctypes.c_void_p(), ctypes.c_void_p()
        self.call("cuModuleLoadData", ctypes.byref(module), image)
        self.call("cuModuleGetFunction", ctypes.byref(self.function), module, name.encode())

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.driver, name)(*arguments):
            raise RuntimeError(f"{name} gave CUDA error {status}")

    def launch(self, threads: int, block: int, *arguments: Argument) -> None:
        pointers = (ctypes.c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
        grid = -(-threads // block)
        self.call("cuLaunchKernel", self.function, grid, 1, 1, block, 1, 1, 0, None, pointers, None)


def median_times(launches: list[Launch], rounds: int) -> list[float]:
    """Microseconds for each launch, with a cold, clean cache and without the host's time."""
    evictor = torch.ones(3 * torch.cuda.get_device_properties().L2_cache_size // 4, device="cuda")
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    samples: list[list[float]] = [[] for _ in launches]
    for _ in range(rounds + 1):
        for launch, times in zip(launches, samples, strict=True):
            evictor.sum()
            torch.cuda._sleep(500_000)  # cycles, while the host queues the rest
            start.record()
            launch()
            stop.record()
            stop.synchronize()
            times.append(1000 * start.elapsed_time(stop))
    return [statistics.median(times[1:]) for times in samples]


def fastest(launches: Iterable[Launch]) -> Launch:
    candidates = list(launches)
    times = median_times(candidates, 5)
    return candidates[times.index(min(times))]


def best_rows(bench: str, ops: str, dtypes: str, folder: Path) -> list[Row]:
    table = output_of(
        *(bench, "speed", "--device", "cuda", "--op", ops, "--dtype", dtypes, "--csv"),
        *("--sizes", str(SIZE), "--out", str(folder)),
    )
    return [row for row in csv.DictReader(io.StringIO(table.decode())) if row["best"] == "best"]


def build_nvcc(row: Row, folder: Path) -> bytes:
    cubin = folder / f"{row['op']}-{row['dtype']}.cubin"
    major, minor = torch.cuda.get_device_capability()
    output_of(
        *("nvcc", "-cubin", f"-arch=sm_{major}{minor}", "-o", str(cubin)),
        *(f"-DOP={row['op']}", f"-DTYPE={CUDA_TYPES[row['dtype']]}"),
        str(Path(__file__).with_name("kernels.cu")),
    )
    return cubin.read_bytes()


def our_ptx(bench: str, row: Row) -> bytes:
    major, minor = torch.cuda.get_device_capability()
    return output_of(
        *(bench, "ptx", "--op", row["op"], "--dtype", row["dtype"], "--width", row["width"]),
        *("--arch", f"sm_{major}{minor}", "--quiet"),
    )


def launch_ours(ptx: bytes, row: Row, x: torch.Tensor, out: torch.Tensor) -> Launch:
    """Its one parameter is the Operands of kernels/abi/elementwise.h."""
    slots = SIZE // int(row["width"])
    unused = [0] * (MAX_ARRAYS - 1)
    arrays, strides = [x.data_ptr(), *unused, out.data_ptr(), *unused], [1] * 2 * MAX_ARRAYS
    lead = torch.cuda.get_device_properties().L2_cache_size // 30 // x.element_size() // 2048 * 2048
    operands = (ctypes.c_uint64 * OPERAND_WORDS)(*arrays, *strides, SIZE, slots, lead)
    if f"elementwise_param_0[{ctypes.sizeof(operands)}]".encode() not in ptx:
        raise SystemExit("the kernel's Operands are not laid out as this script expects")
    return partial(Kernel(ptx, "elementwise").launch, slots, int(row["block"]), operands)


def launch_peers(cubin: bytes, op: str, x: torch.Tensor, out: torch.Tensor) -> list[Launch]:
    nvcc = Kernel(cubin, "peer")
    threads = SIZE * x.element_size() // 16
    arrays = ctypes.c_uint64(x.data_ptr()), ctypes.c_uint64(out.data_ptr())
    return [
        partial(getattr(torch, op), x, out=out),
        fastest(
            partial(triton_kernel.peer[(SIZE // per_block,)], x, out, SIZE, op, per_block)
            for per_block in (512, 1024, 2048, 4096)
        ),
        fastest(
            partial(nvcc.launch, threads, block, *arrays, ctypes.c_uint32(SIZE))
            for block in (128, 256, 512)
        ),
    ]


def compare(row: Row, ptx: bytes, cubin: bytes) -> str:
    low, high = map(float, row["range"].removeprefix("x=").split(":"))
    x = torch.empty(SIZE, dtype=TORCH_TYPES[row["dtype"]], device="cuda").uniform_(low, high)
    out = torch.empty_like(x)
    launches = [launch_ours(ptx, row, x, out), *launch_peers(cubin, row["op"], x, out)]
    expected = getattr(torch, row["op"])(x)
    for launch in launches:
        out.fill_(torch.nan)
        launch()
        torch.testing.assert_close(out, expected)
    ours, *peers = (2e-3 * x.nbytes / time for time in median_times(launches, 31))
    copy = float(row["copy_gb_per_s"])
    cells = [row["op"], row["dtype"], f"{row['block']}x{row['width']}"]
    cells += [f"{speed:.0f}" for speed in (ours, *peers, copy)]
    cells += [f"{ours / max(peers):.3f}", f"{max(peers) / copy:.3f}"]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", default="build/bench", help="the program to compare")
    parser.add_argument("--op", nargs="+", choices=OPS, default=OPS)
    parser.add_argument("--dtype", nargs="+", choices=list(CUDA_TYPES), default=list(CUDA_TYPES))
    parser.add_argument("--out", type=Path, default=Path("results/latest"), help="for bench speed")
    options = parser.parse_args()
    rows = best_rows(options.bench, ",".join(options.op), ",".join(options.dtype), options.out)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        cubins = list(pool.map(partial(build_nvcc, folder=Path(folder)), rows))
        texts = list(pool.map(partial(our_ptx, options.bench), rows))
    print(f"GB/s at 2^28 elements on {torch.cuda.get_device_name()}\n")
    columns = ["op", "dtype", "shape", "ours", *PEERS, "copy", "ours / best peer", "peer / copy"]
    print(f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for row, ptx, cubin in zip(rows, texts, cubins, strict=True):
        print(compare(row, ptx, cubin), flush=True)


if __name__ == "__main__":
    main()
