"""Writes the t_*.ptx files here, with Triton and no GPU. None of them calls libdevice."""

import re
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def add(x, y, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


@triton.jit
def static(x, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + i, i < 98432).to(tl.float32)
    tl.store(out + i, value * value, i < 98432)


@triton.jit
def nomask(x, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i) * 3)


@triton.jit
def bias_inplace(x, y, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + i, tl.load(x + i, i < n) + tl.load(y + i % 768, i < n), i < n)


@triton.jit
def bcast(x, y, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, i < n) + tl.load(y + i % 768, i < n), i < n)


@triton.jit
def adam(p, g, m, v, new_p, new_m, lr, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mean = 0.9 * tl.load(m + i, i < n) + 0.1 * tl.load(g + i, i < n)
    step = lr * mean / (tl.sqrt(tl.load(v + i, i < n)) + 1e-8)
    tl.store(new_p + i, tl.load(p + i, i < n) - step, i < n)
    tl.store(new_m + i, mean, i < n)


@triton.jit
def mixed(x, y, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, i < n).to(tl.float32) * tl.load(y + i, i < n), i < n)


@triton.jit
def bf16_to_f32(x, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, i < n).to(tl.float32) * 3, i < n)


@triton.jit
def swiglu(x, y, out, stride, BLOCK: tl.constexpr):
    i = tl.program_id(0).to(tl.int64) * stride + tl.arange(0, BLOCK)
    gate = tl.load(x + i).to(tl.float32)
    tl.store(out + i, gate * tl.sigmoid(gate) * tl.load(y + i))


@triton.jit
def by_255(x, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, i < n) / 255.0, i < n)


@triton.jit
def quotient(x, y, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, i < n) / tl.load(y + i, i < n) - 1.0, i < n)


@triton.jit
def quant(x, out, scale, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.clamp(tl.load(x + i, i < n) * scale, -448.0, 448.0)
    tl.store(out + i, value.to(tl.float8e4nv).to(tl.float32), i < n)


def write(kernel, types, count_is_aligned=False):
    """Compiles as Triton's JIT does for aligned tensors, and for a count that 16 divides or not."""
    signature = dict(zip(kernel.arg_names, [*types.split(), "constexpr"], strict=True))
    hints = {
        (index,): [["tt.divisibility", 16]]
        for index, kind in enumerate(signature.values())
        if kind[0] == "*" or (kind == "i32" and count_is_aligned)
    }
    source = ASTSource(kernel, signature, {"BLOCK": 1024}, hints)
    ptx = triton.compile(source, target=GPUTarget("cuda", 90, 32)).asm["ptx"]
    ptx = re.sub(r"\s*//.*|\n\s*\.loc\s.*|\n\$L__(tmp|func_)\w+:", "", ptx.split("\t.file")[0])
    Path(__file__).with_name(f"t_{kernel.__name__}.ptx").write_text(ptx.strip() + "\n")


write(add, "*fp32 *fp32 *fp32 i32", count_is_aligned=True)
write(static, "*bf16 *bf16 i32", count_is_aligned=True)
write(nomask, "*fp32 *fp32 i32", count_is_aligned=True)
write(swiglu, "*bf16 *bf16 *bf16 i32", count_is_aligned=True)
write(bias_inplace, "*fp32 *fp32 i32")
write(bcast, "*fp32 *fp32 *fp32 i32")
write(adam, "*fp32 *fp32 *fp32 *fp32 *fp32 *fp32 fp32 i32")
write(mixed, "*bf16 *fp32 *fp32 i32")
write(bf16_to_f32, "*bf16 *fp32 i32")
write(by_255, "*fp32 *fp32 i32")
write(quotient, "*fp32 *fp32 *fp32 i32")
write(quant, "*fp32 *fp32 fp32 i32")
