#!/usr/bin/env python3
"""Writes tests/data/recipe-values.csv: mpmath's values of the functions that we build on MPFR.

usage: scripts/recipe_values.py >tests/data/recipe-values.csv
"""

from collections.abc import Callable
from typing import Any

from mpmath import mp

Real = Any
DIGITS = 70


def erfcinv(target: Real) -> Real:
    """By a root of the logarithm, since 1 - target would lose a tiny target."""
    if target > 0.25:
        return mp.erfinv(1 - target)
    return mp.findroot(lambda x: mp.log(mp.erfc(x) / target), mp.sqrt(-mp.log(target)))


def both_signs(values: list[float]) -> list[float]:
    return values + [-value for value in values]


SMALL = [1e-300, 1e-20, 1e-3, 0.3]
MIDDLE = [1.0, 2.5, 6.0, 9.5, 13.5, 26.0]
BESSEL = [*SMALL, *MIDDLE, 31.9, 32.0, 70.0, 115.0, 713.0, 1e5, -3.0]
TAILS = [5e-324, 1e-100, 1e-17, 0.01, 0.2499, 0.25, 0.4999, 0.75, 1 - 2**-53]

FUNCTIONS: dict[str, tuple[Callable[[Real], Real], list[float]]] = {
    "cyl_bessel_i0": (lambda x: mp.besseli(0, x), BESSEL),
    "cyl_bessel_i1": (lambda x: mp.besseli(1, x), BESSEL),
    "i0e": (lambda x: mp.besseli(0, x) * mp.exp(-abs(x)), [*BESSEL[1:], 1e30]),
    "i1e": (lambda x: mp.besseli(1, x) * mp.exp(-abs(x)), [*BESSEL[1:], 1e30]),
    "erfcx": (lambda x: mp.exp(x * x) * mp.erfc(x), [*both_signs(SMALL + MIDDLE), 1e3, 1e30]),
    "normcdf": (mp.ncdf, [*both_signs(SMALL + MIDDLE), -38.5, -1e4]),
    "erfinv": (mp.erfinv, [*SMALL, 0.5, 0.5001, -0.9, 1 - 2**-24, 1 - 2**-53]),
    "erfcinv": (erfcinv, [*TAILS, 0.5, 1 + 2**-52, 1.5, 1.6, 2 - 2**-52]),
    "normcdfinv": (lambda x: -mp.sqrt(2) * erfcinv(2 * x), [*TAILS, 0.5 + 2**-53]),
    "rcbrt": (lambda x: mp.sign(x) / mp.cbrt(abs(x)), [5e-324, 0.3, -2.5, 1e308]),
    "lgamma": (lambda x: mp.log(abs(mp.gamma(x))), [1e-300, 0.3, -2.457, 1e30]),
    "rhypot": (lambda x: 1 / mp.hypot(x, 4), [1e-20, 3.0, -0.3, 1e300]),  # y is 4
}


def log_ndtr(x: Real) -> Real:
    return mp.log1p(-mp.ncdf(-x)) if x > 0 else mp.log(mp.ncdf(x))


SELU_ALPHA = "1.6732632423543772848170429916717"
SELU_SCALE = "1.0507009873554804934193349852946"
WIDE = both_signs([1e-20, 0.3, 2.5, 13.5, 95.25, 1e4 + 0.5])

# The true functions of named formulas, by their definitions. A second argument is 4.
NAMED: dict[str, tuple[Callable[[Real], Real], list[float]]] = {
    "digamma": (mp.digamma, [*WIDE, 1.4616321449683622, -0.5040830082644554, 1e300]),
    "log_ndtr": (log_ndtr, [*WIDE, -1e30]),
    "logit": (lambda x: mp.log(x / (1 - x)), [*TAILS, 0.5 + 2**-53]),
    "sinc": (mp.sincpi, [*WIDE, 1 + 2**-52]),
    "mish": (lambda x: x * mp.tanh(mp.log1p(mp.exp(x))), WIDE),
    "elu": (lambda x: x if x > 0 else mp.expm1(x), WIDE),
    "selu": (
        lambda x: mp.mpf(SELU_SCALE) * (x if x > 0 else mp.mpf(SELU_ALPHA) * mp.expm1(x)),
        WIDE,
    ),
    "hardswish": (lambda x: x * min(max(x + 3, 0), 6) / 6, WIDE),
    "quick_gelu": (lambda x: x / (1 + mp.exp(-mp.mpf("1.702") * x)), WIDE),
    "logaddexp": (lambda x: mp.log(mp.exp(x) + mp.exp(4)), [*WIDE, 4.0]),
    "xlogy": (lambda x: x * mp.log(4), WIDE),
}


def main() -> None:
    mp.dps = 3 * DIGITS
    print("op,x,value")
    for name, (function, arguments) in (FUNCTIONS | NAMED).items():
        for x in arguments:
            print(f"{name},{x!r},{mp.nstr(function(mp.mpf(x)), DIGITS)}")


if __name__ == "__main__":
    main()
