#!/usr/bin/env python3
"""Writes tests/data/conversion-digests.csv: how other software converts f32 to the narrow formats.

Each row is the digest of one conversion at every tie, every value of the format, and both
neighbours of each. It needs ml_dtypes, gfloat, g++ and CUDA's headers.

usage: scripts/conversion_digests.py /usr/local/cuda/include >tests/data/conversion-digests.csv
"""

import ctypes
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import gfloat
import ml_dtypes
import numpy as np
from gfloat import formats

Array = Any

ML_DTYPES = {
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "e3m2": ml_dtypes.float6_e3m2fn,
    "e2m3": ml_dtypes.float6_e2m3fn,
    "e2m1": ml_dtypes.float4_e2m1fn,
    "e8m0": ml_dtypes.float8_e8m0fnu,
}
NANS = {"e4m3": 0x7F, "e5m2": 0x7F, "e4m3fnuz": 0x80, "e5m2fnuz": 0x80, "e8m0": 0xFF}
NANS |= {"bf16": 0x7FFF, "tf32": 0x7FFFFFFF}


def described(name: str, width: int, precision: int, bias: int, ieee: bool) -> Any:
    return gfloat.FormatInfo(
        name,
        width,
        precision,
        bias=bias,
        is_signed=True,
        domain=gfloat.Domain.Extended if ieee else gfloat.Domain.Finite,
        has_nz=ieee,
        num_high_nans=2 ** (precision - 1) - 1 if ieee else 0,
        has_subnormals=True,
        is_twos_complement=False,
    )


GFLOAT = {
    "e4m3": formats.format_info_ocp_e4m3,
    "e5m2": formats.format_info_ocp_e5m2,
    "e4m3fnuz": described("e4m3fnuz", 8, 4, 8, ieee=False),
    "e5m2fnuz": described("e5m2fnuz", 8, 3, 16, ieee=False),
    "e2m1": formats.format_info_ocp_e2m1,
    "bf16": formats.format_info_bfloat16,
    "tf32": described("tf32", 19, 11, 127, ieee=True),
}
ROUNDINGS = {
    "rn": gfloat.RoundMode.TiesToEven,
    "rz": gfloat.RoundMode.TowardZero,
    "ru": gfloat.RoundMode.TowardPositive,
    "rd": gfloat.RoundMode.TowardNegative,
    "rna": gfloat.RoundMode.TiesToAway,
}
CUDA = {
    ("e4m3", "rn", "saturate"): "__nv_cvt_float_to_fp8(x, __NV_SATFINITE, __NV_E4M3)",
    ("e4m3", "rn", "ieee"): "__nv_cvt_float_to_fp8(x, __NV_NOSAT, __NV_E4M3)",
    ("e5m2", "rn", "saturate"): "__nv_cvt_float_to_fp8(x, __NV_SATFINITE, __NV_E5M2)",
    ("e3m2", "rn", "saturate"): "__nv_cvt_float_to_fp6(x, __NV_E3M2, cudaRoundNearest)",
    ("e2m3", "rn", "saturate"): "__nv_cvt_float_to_fp6(x, __NV_E2M3, cudaRoundNearest)",
    ("e2m1", "rn", "saturate"): "__nv_cvt_float_to_fp4(x, __NV_E2M1, cudaRoundNearest)",
    ("e8m0", "ru", "saturate"): "__nv_cvt_float_to_e8m0(x, __NV_SATFINITE, cudaRoundPosInf)",
    ("e8m0", "rz", "saturate"): "__nv_cvt_float_to_e8m0(x, __NV_SATFINITE, cudaRoundZero)",
}


def inputs(name: str, with_nans: bool) -> Array:
    """Every f32 whose last bits are all 0, and its neighbours. A tie of tf32 ends in 12 zeros."""
    round_ones = np.arange(0, 2**32, 2**12 if name == "tf32" else 2**15)
    x = (round_ones[:, None] + [-1, 0, 1]).ravel().astype(np.uint32).view(np.float32)
    return x if with_nans else x[~np.isnan(x)]


def mix(h: Array) -> Array:
    h = (h ^ h >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    h = (h ^ h >> 27) * np.uint64(0x94D049BB133111EB)
    return h ^ h >> 31


def report(case: tuple[str, str, str], source: str, x: Array, bits: Array, nan: Array) -> None:
    results = np.where(nan, NANS.get(case[0], 0), bits).astype(np.uint64)
    digest = mix(mix(x.view(np.uint32).astype(np.uint64)) ^ results).sum()
    print(*case, source, "yes" if np.isnan(x).any() else "no", f"{digest:016x}", sep=",")


def from_ml_dtypes() -> None:
    for name, dtype in ML_DTYPES.items():
        x = inputs(name, with_nans=name in NANS)
        y = x.astype(dtype)
        report((name, "rn", "ieee"), "ml_dtypes", x, y.view(np.uint8), np.isnan(y))


def from_gfloat() -> None:
    for name, info in GFLOAT.items():
        x = inputs(name, with_nans=name in NANS)
        cases = [(rounding, "saturate" if info.k <= 8 else "ieee") for rounding in ROUNDINGS]
        if info.k > 8:
            cases.append(("rn", "saturate"))
        for rounding, overflow in cases:
            y = gfloat.round_ndarray(
                info, x.astype(np.float64), ROUNDINGS[rounding], sat=overflow == "saturate"
            )
            bits = gfloat.encode_ndarray(info, y) << (13 if name == "tf32" else 0)
            report((name, rounding, overflow), "gfloat", x, bits, np.isnan(y))


def from_cuda_headers(include: str) -> None:
    source = "".join(f"#include <cuda_{name}.h>\n" for name in ("fp8", "fp6", "fp4"))
    for i, call in enumerate(CUDA.values()):
        source += f'extern "C" int convert{i}(float x) {{ return {call}; }}\n'
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "convert.so"
        command = ["g++", "-xc++", "-", "-shared", "-fPIC", "-I", include, "-o", str(path)]
        subprocess.run(command, input=source, text=True, check=True)
        library = ctypes.CDLL(str(path))
    for i, case in enumerate(CUDA):
        x = inputs(case[0], with_nans=True)
        convert = library[f"convert{i}"]
        bits = np.array([convert(ctypes.c_float(each)) for each in x], np.uint8)
        report(case, "CUDA headers", x, bits, np.isnan(bits.view(ML_DTYPES[case[0]])))


def main() -> None:
    np.seterr(all="ignore")
    print("dtype,rounding,overflow,source,with_nans,digest")
    from_ml_dtypes()
    from_gfloat()
    from_cuda_headers(sys.argv[1])


if __name__ == "__main__":
    main()
