"""Seeded random arithmetic, written as CUDA and as Triton source.

A kernel takes (x, y, z, out, a, n) and runs in blocks of 128 threads. Its name gives its type and
the elements of one thread, as in f32_4_17, so that it can be run from its PTX alone.
"""

import random
from dataclasses import dataclass

BLOCK = 128

CONSTANTS = [1.0, 2.0, 0.5, 3.0, 4.0, 0.25, 255.0, 0.1, 6.0, -1.0, 1e-5, 0.044715, 0.0, 127.0]


@dataclass(frozen=True)
class Operation:
    """How likely it is, and its text in each language: {f} is the suffix that names the type."""

    weight: float
    cuda: str
    triton: str
    half: str = ""  # on __half or __nv_bfloat16, where CUDA has it
    library: bool = False  # whether it brings in code from libdevice


OPERATIONS = [
    Operation(20, "{0} + {1}", "{0} + {1}", "{0} + {1}"),
    Operation(16, "{0} - {1}", "{0} - {1}", "{0} - {1}"),
    Operation(30, "{0} * {1}", "{0} * {1}", "{0} * {1}"),
    Operation(13, "{0} / {1}", "{0} / {1}"),
    Operation(2, "{0} * {0}", "{0} * {0}", "{0} * {0}"),
    Operation(2, "1 / {0}", "1.0 / {0}"),
    Operation(4, "-{0}", "-{0}", "-{0}"),
    Operation(3, "fabs{f}({0})", "tl.abs({0})", "__habs{f}({0})"),
    Operation(2, "fma{f}({0}, {1}, {2})", "tl.fma({0}, {1}, {2})", "__hfma{f}({0}, {1}, {2})"),
    Operation(2, "fmin{f}({0}, {1})", "tl.minimum({0}, {1})", "__hmin{f}({0}, {1})"),
    Operation(2, "fmax{f}({0}, {1})", "tl.maximum({0}, {1})", "__hmax{f}({0}, {1})"),
    Operation(3, "{0} < {1} ? {2} : {3}", "tl.where({0} < {1}, {2}, {3})"),
    Operation(1.5, "{0} > 0 ? {0} : 0", "tl.where({0} > 0, {0}, 0.0)"),
    Operation(1, "fmax{f}(fmin{f}({0}, 1.0{f}), 0.0{f})", "tl.clamp({0}, 0.0, 1.0)"),
    Operation(1, "float(__half({0}))", "{0}.to(tl.float16).to(x.dtype)"),
    Operation(1, "float(__nv_bfloat16({0}))", "{0}.to(tl.bfloat16).to(x.dtype)"),
    Operation(3, "sqrt{f}({0})", "tl.sqrt({0})"),
    Operation(1, "copysign{f}({0}, {1})", "libdevice.copysign({0}, {1})"),
    Operation(1, "floor{f}({0})", "tl.floor({0})"),
    Operation(1, "__fdividef({0}, {1})", "tl.sigmoid({0})", library=True),
    Operation(1.5, "rsqrt{f}({0})", "tl.rsqrt({0})", library=True),
    Operation(2, "exp{f}({0})", "tl.exp({0})", library=True),
    Operation(1, "__expf({0})", "libdevice.exp({0})", library=True),
    Operation(1, "log{f}({0})", "tl.log({0})", library=True),
    Operation(1, "exp2{f}({0})", "tl.exp2({0})", library=True),
    Operation(1, "__log2f({0})", "tl.log2({0})", library=True),
    Operation(0.5, "__cosf({0})", "libdevice.log1p({0})", library=True),
    Operation(1, "tanh{f}({0})", "libdevice.tanh({0})", library=True),
    Operation(0.5, "erf{f}({0})", "tl.erf({0})", library=True),
    Operation(0.5, "sin{f}({0})", "tl.sin({0})", library=True),
    Operation(0.3, "pow{f}({0}, {1})", "libdevice.pow({0}, {1})", library=True),
]


@dataclass(frozen=True)
class Step:
    """Defines the next value. An operand is the name of an earlier value, or a constant."""

    operation: Operation
    operands: list[str | float]


def random_steps(rng: random.Random, operations: list[Operation]) -> list[Step]:
    """Mostly a tree, as people write, with some values used twice."""
    values = ["x", "y", "z", "x", "a"]
    unused: list[str] = []
    steps: list[Step] = []

    def value() -> str:
        if unused and rng.random() < 0.6:
            return unused.pop(rng.randrange(len(unused)))
        return rng.choice(values)

    def constant() -> float:
        return rng.choice(CONSTANTS) if rng.random() < 0.6 else round(rng.uniform(-9, 9), 3)

    def append(operation: Operation, operands: list[str | float]) -> None:
        values.append(f"t{len(steps)}")
        unused.append(values[-1])
        steps.append(Step(operation, operands))

    for _ in range(rng.randint(2, 12)):
        (operation,) = rng.choices(operations, [each.weight for each in operations])
        arity = sum(f"{{{index}}}" in operation.cuda for index in range(4))
        operands: list[str | float] = [value() for _ in range(arity)]
        if rng.random() < (0.35 if len(operands) > 1 else 0.04):
            operands[rng.randrange(len(operands))] = constant()
        append(operation, operands)
    while len(unused) > 1:
        append(rng.choice(OPERATIONS[:3]), [unused.pop(), unused.pop(0)])
    return steps


def cuda_constant(scalar: str, value: float) -> str:
    text = repr(value) if scalar == "double" else f"{value!r}f"
    return f"{scalar}({text}, {text})" if scalar in CUDA_PAIRS.values() else f"{scalar}({text})"


def cuda_body(rng: random.Random, steps: list[Step], scalar: str, is_half: bool) -> str:
    """The statements of a function. A few stand under a condition or in a loop."""
    suffix = "2" if scalar in CUDA_PAIRS.values() else "f" if scalar == "float" else ""
    lines = []
    for index, step in enumerate(steps):
        operands = [o if isinstance(o, str) else cuda_constant(scalar, o) for o in step.operands]
        text = (step.operation.half if is_half else step.operation.cuda).format(*operands, f=suffix)
        name, chance = f"t{index}", rng.random()
        lines.append(f"{scalar} {name} = {text};")
        if chance < 0.03:
            lines.append(f"if (y > z) {name} = {name} * x - {operands[0]};")
        elif chance < 0.04:
            lines.append(f"if (x > z) return {name} - y;")
        elif chance < 0.05:
            lines.append(f"for (int k = 0; k < rounds; k++) {name} = {operands[0]} - {name} * y;")
    return " ".join([*lines, f"return t{len(steps) - 1};"])


CUDA_TYPES = {"f32": "float", "f64": "double", "f16": "__half", "bf16": "__nv_bfloat16"}
CUDA_PAIRS = {"f16": "__half2", "bf16": "__nv_bfloat162"}
CUDA_HEADER = "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n"


def choose_dtype(rng: random.Random) -> str:
    return rng.choices(["f32", "f64", "f16", "bf16"], [70, 10, 12, 8])[0]


def cuda_kernel(rng: random.Random, number: int, operations: list[Operation]) -> str:
    dtype, width = choose_dtype(rng), rng.choice([1, 1, 1, 2, 4])
    is_half = dtype in CUDA_PAIRS and rng.random() < 0.6
    is_pair = is_half and width > 1
    stored = (CUDA_PAIRS if is_pair else CUDA_TYPES)[dtype]
    turns = width // 2 if is_pair else width
    scalar = stored if is_half or dtype == "f64" else "float"
    steps = random_steps(rng, [each for each in operations if each.half or not is_half])
    start = f"int i = blockIdx.x * {BLOCK * turns} + threadIdx.x"
    loop = rng.choice(
        [
            f"{start}; if (i >= n) return; for (int k = 0; k < {turns}; k++, i += {BLOCK})",
            f"{start}; for (int k = 0; k < {turns}; k++, i += {BLOCK}) if (i < n)",
            f"for (int i = blockIdx.x * {BLOCK} + threadIdx.x; i < n; i += gridDim.x * {BLOCK})",
        ]
    )
    return f"""
static __device__ {scalar} f{number}({scalar} x, {scalar} y, {scalar} z, {scalar} a, int rounds) {{
    {cuda_body(rng, steps, scalar, is_half)}
}}
extern "C" __global__ void {dtype}_{width}_{number}(const {stored} *x, const {stored} *y,
        const {stored} *z, {stored} *out, float a, int n) {{
    {"n /= 2;" if is_pair else ""}
    {loop}
        out[i] = f{number}(x[i], y[i], z[i], {"{a, a}" if is_pair else "a"}, 3 + n % 2);
}}
"""


TRITON_HEADER = """import triton
import triton.language as tl
from triton.language.extra import libdevice
"""
TRITON_HALF = [each for each in OPERATIONS if each.half]


def triton_kernel(rng: random.Random, number: int, operations: list[Operation]) -> str:
    dtype, width = choose_dtype(rng), rng.choice([1, 2, 4, 8])
    is_half = dtype in ("f16", "bf16") and rng.random() < 0.5
    scalar = "x.dtype" if is_half or dtype == "f64" else "tl.float32"
    steps = random_steps(rng, TRITON_HALF if is_half else operations)
    lines = [f"i = tl.program_id(0) * {BLOCK * width} + tl.arange(0, {BLOCK * width})"]
    lines += [f"{name} = tl.load(p{name} + i, i < n)" for name in "xyz"]
    lines += [f"{name} = {name}.to({scalar})" for name in "xyza"]
    for index, step in enumerate(steps):
        operands = [
            o if isinstance(o, str) else f"tl.full([], {o!r}, x.dtype)" for o in step.operands
        ]
        lines.append(f"t{index} = {step.operation.triton.format(*operands)}")
    lines.append(f"tl.store(out + i, t{len(steps) - 1}, i < n)")
    head = f"\n@triton.jit\ndef {dtype}_{width}_{number}(px, py, pz, out, a, n):"
    return "\n    ".join([head, *lines]) + "\n"
