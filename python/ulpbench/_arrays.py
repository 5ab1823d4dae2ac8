"""check and assert_ulp: score arrays that the user has."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._context import idle_context
from ._frameworks import NUMPY, format_of, framework_of
from ._names import respelled, spellings
from ._native import InputError, library
from ._result import Result
from ._spec import new_spec

_LIMITS = ("max_ulp", "atol", "rtol", "bounds", "require", "max_bias")
_OPTIONS = (*_LIMITS, "ftz", "overflow", "name")


def _format(array: NDArray[Any]) -> str:
    return array.dtype.names[0] if array.dtype.names else format_of(array.dtype)


def _on_host(value: object) -> NDArray[Any]:
    array = (framework_of(value) or NUMPY).to_numpy(value)
    if array.dtype.name in ("bool", "uint16"):  # which the library lacks
        return array.astype(np.int32)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def _as_float(name: str, integers: NDArray[Any]) -> NDArray[Any]:
    if np.any((integers > 2**53) | (integers < -(2**53))):
        raise InputError(f"{name} has integers above 2^53; convert it to the type that was used")
    return integers.astype(np.float64)


def _long_double_reference(want: NDArray[Any]) -> tuple[str, dict[str, object]]:
    """The library has no such type, but adds two f64 exactly. The scale keeps the bits of the
    second from underflowing."""
    with np.errstate(all="ignore"):
        high = want.astype(np.float64)
        low = np.where(np.isfinite(high) & (want != 0), (want - high) * 2.0**32, want * 0)
    return "high + low*0x1p-32", {"high": high, "low": np.nan_to_num(low).astype(np.float64)}


def _reference(ref: object, arguments: dict[str, Any]) -> tuple[str | None, dict[str, object]]:
    """The formula, if any, and the arrays besides the results."""
    if callable(ref):
        raise InputError("the reference is a formula such as 'tanh(x)' or an array, not a function")
    spelling = spellings(arguments)
    arrays = {spelling[name]: value for name, value in arguments.items()}
    if isinstance(ref, str):
        return respelled(ref, spelling), arrays
    # Arrays beside this one only describe a failure, so a misspelt limit would go unseen.
    for name, value in arguments.items():
        if np.isscalar(value) and name not in ("x", "y", "z"):
            raise InputError(f"unknown option {name}; the options are {', '.join(_OPTIONS)}")
    if isinstance(ref, np.ndarray | np.generic) and ref.dtype == np.longdouble:
        return _long_double_reference(NUMPY.to_numpy(ref))
    return None, arrays | {"want": ref}


def _gather(got: object, others: dict[str, object]) -> dict[str, NDArray[Any]]:
    """All the arrays on the host, in types that the library has and in the shape of `got`."""
    numbers = {name: v for name, v in others.items() if type(v) in (int, float) and name != "want"}
    arrays = {"got": _on_host(got)}
    arrays |= {name: _on_host(value) for name, value in others.items() if name not in numbers}
    shape, got_type = arrays["got"].shape, arrays["got"].dtype
    in_floats = got_type.kind not in "iu"
    # A Python number has no type of its own. Frameworks compute with it in f32, or in f64.
    wide = any(array.dtype == np.float64 for name, array in arrays.items() if name != "want")
    for name, number in numbers.items():
        if in_floats or isinstance(number, float):
            arrays[name] = np.asarray(number, np.float64 if wide else np.float32)
        else:
            arrays[name] = np.asarray(number, got_type if got_type.itemsize >= 4 else np.int32)
    for name, array in arrays.items():
        if in_floats and array.dtype.kind in "iu":
            array = _as_float(name, array)
        try:
            arrays[name] = np.broadcast_to(array, shape)
        except ValueError:
            raise InputError(
                f"{name} has the shape {array.shape}, which does not broadcast to the results' "
                f"shape {shape}"
            ) from None
    return arrays


def check(got: object, ref: object, /, **arguments: Any) -> Result:
    """Scores results that you have, from any framework and of any shape.

    `ref` is a formula, whose variables are given as keywords and broadcast to the shape of `got`;
    or an array of the right answers in a higher precision. The keywords max_ulp, atol, rtol,
    bounds, require, max_bias, ftz, overflow and name are options, as for `accuracy`.
    """
    options = {key: arguments.pop(key) for key in _OPTIONS if key in arguments}
    name = options.pop("name", None)
    options["ref"], others = _reference(ref, arguments)
    arrays = _gather(got, others)
    flat = {label: array.reshape(-1) for label, array in arrays.items()}
    described = (_native.Array * len(flat))()
    for k, (label, array) in enumerate(flat.items()):
        dtype = _format(array).encode()
        described[k] = _native.Array(label.encode(), dtype, array.ctypes.data, array.strides[0])
    with idle_context() as context:
        handle = context.run(
            library.ulp_check, new_spec(options), described, len(flat), arrays["got"].size
        )
    result = Result(handle, shape=arrays["got"].shape)
    return result.renamed(name) if name else result


def assert_ulp(got: object, ref: object, /, **arguments: Any) -> Result:
    """As `check`, but raises AssertionError if any result breaks the limit, such as max_ulp=2."""
    __tracebackhide__ = True
    if all(arguments.get(limit) is None for limit in _LIMITS):
        raise TypeError("assert_ulp needs a limit, such as max_ulp=2")
    result = check(got, ref, **arguments)
    if result.status == "unbounded":
        raise InputError(f"nothing limits the error of {result.op}; give a limit such as max_ulp=2")
    if not result.passed:
        failures = result.over_limit + result.wrong_nan + result.wrong_inf
        headline = (
            f"{failures} of {result.inputs} results are not within {result.bound}; "
            f"the worst is at index {result.worst_index}\n"
        )
        raise AssertionError(f"{headline if failures else ''}{result}")
    return result
