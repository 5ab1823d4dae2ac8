"""accuracy and search: run a function over inputs that the library chooses."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from . import _native
from ._context import idle_context
from ._dlpack import BorrowedArray, LentArray
from ._frameworks import CUPY, FORMATS, NUMPY, NumPy, format_of, framework_of, type_name
from ._native import InputError, library
from ._result import Result
from ._spec import new_spec

Function = Callable[..., Any] | str | os.PathLike[str]
Reference = str | Sequence[str] | Mapping[str, str] | None


def _place(gpu: int) -> str:
    return "the CPU" if gpu < 0 else f"cuda:{gpu}"


class _BatchedFunction:
    """The user's function, as it computes one ulp_batch after another."""

    def __init__(self, function: Callable[..., Any], name: str, framework: NumPy) -> None:
        self._function, self._name, self._framework = function, name, framework
        self._results: list[BorrowedArray] = []  # the library reads them until the next batch

    def compute(self, batch: _native.Batch) -> None:
        self._results = []
        arguments = []
        for k in range(batch.input_count):
            item_bytes, name = FORMATS[batch.input_dtypes[k].decode()]
            lent = LentArray(batch.inputs[k], batch.count, item_bytes, batch.cuda_device)
            arguments.append(self._framework.copy_of(lent, name))
        # The inputs hold NaNs and infinities on purpose.
        with np.errstate(all="ignore"):
            returned = self._function(*arguments)
        results = returned if isinstance(returned, tuple) else (returned,)
        if len(results) != batch.output_count:
            raise InputError(
                f"{self._name} returned {len(results)} results for {batch.output_count} "
                "references; give a tuple with a reference for each result"
            )
        for k, result in enumerate(results):
            self._results.append(self._borrow(result, batch, batch.output_dtypes[k].decode()))
            batch.outputs[k] = self._results[k].address

    def _borrow(self, result: Any, batch: _native.Batch, dtype: str) -> BorrowedArray:
        if not hasattr(result, "shape"):
            raise InputError(f"{self._name} returned {type(result).__name__}, not an array")
        if tuple(result.shape) != (batch.count,):
            raise InputError(
                f"{self._name} returned the shape {tuple(result.shape)} for arguments of the "
                f"shape ({batch.count},); it must give one result for each element"
            )
        framework = framework_of(result) or self._framework
        array = framework.as_array(result)
        if (got := type_name(array.dtype)) != FORMATS[dtype][1]:
            raise InputError(
                f"{self._name} returned {got}, not {FORMATS[dtype][1]}; "
                "convert the result, or give its type as out_dtype"
            )
        borrowed = BorrowedArray(framework.dense_bits(array))
        if borrowed.gpu != batch.cuda_device:
            raise InputError(
                f"{self._name} returned an array on {_place(borrowed.gpu)} "
                f"for arguments on {_place(batch.cuda_device)}"
            )
        return borrowed


def _named(references: Reference) -> Mapping[str, str]:
    """The references of several outputs by name, or nothing for a single one."""
    if references is None or isinstance(references, str):
        return {}
    if isinstance(references, Mapping):
        return references
    return {f"out{k}": formula for k, formula in enumerate(references)}


def _type_options(ref: Reference, dtype: Any, out_dtype: Any) -> dict[str, object]:
    """The keys ref, dtype, out-dtype and arg."""
    outputs = _named(ref)
    own_types: dict[str, Any] = {}
    if isinstance(dtype, tuple | list):
        dtype = dict(zip("xyz"[: len(dtype)], dtype, strict=True))
    if isinstance(dtype, Mapping):
        own_types |= dtype
        dtype = next(iter(dtype.values()))
    if isinstance(out_dtype, tuple | list):
        out_dtype = dict(zip(outputs, out_dtype, strict=True))
    if isinstance(out_dtype, Mapping):
        own_types |= out_dtype
        out_dtype = None
    return {
        "ref": [f"{name}:={formula}" for name, formula in outputs.items()] or ref,
        "dtype": None if dtype is None else format_of(dtype),
        "out_dtype": None if out_dtype is None else format_of(out_dtype),
        "arg": [f"{name}:{format_of(own)}" for name, own in own_types.items()],
    }


def _text_option(function: str | os.PathLike[str]) -> dict[str, object]:
    """What the command line would call it: --impl, --op or --expr."""
    if not isinstance(function, str) or re.search(r"\.(c|cuh?|ptx|ll|bc|so)(:.*)?$", function):
        return {"impl": function}
    return {"op" if re.fullmatch(r"[a-z]\w+(,\w+)*", function) else "expr": function}


def _choose_framework(function: object, dtype: Any, device: str | None) -> NumPy:
    if isinstance(dtype, Mapping | tuple | list):
        dtype = next(iter(dtype.values() if isinstance(dtype, Mapping) else dtype))
    framework = framework_of(dtype) or framework_of(function) or NUMPY
    # CuPy's dtypes are NumPy's.
    on_gpu = (device or "").startswith("cuda") or framework_of(function) is CUPY
    return CUPY if framework is NUMPY and on_gpu else framework


def _measure(task: int, function: Function, ref: Reference, options: dict[str, Any]) -> Result:
    dtype, name = options.pop("dtype"), options.pop("name", None)
    options |= _type_options(ref, dtype, options.pop("out_dtype"))
    device = None if options["device"] is None else str(options["device"])
    with idle_context() as context:
        if not callable(function):
            spec = new_spec(options | _text_option(function))
            result = Result(context.run(library.ulp_measure, spec, task))
            return result.renamed(name) if name else result
        if ref is None:
            raise InputError("say what the function should compute, such as 'tanh(x)'")
        framework = _choose_framework(function, dtype, device)
        device = device or framework.default_device()
        name = name or getattr(function, "__name__", type(function).__name__).strip("<>")
        batched = _BatchedFunction(function, name, framework)
        callback = _native.FUNCTION(
            lambda _, batch: not context.ask_caller(partial(batched.compute, batch.contents))
        )
        spec = new_spec(options | {"device": device})
        memory = _native.CUDA if (device or "").startswith("cuda") else _native.HOST
        _native.checked(library.ulp_spec_add_function, spec, name.encode(), memory, callback, None)
        return Result(context.run(library.ulp_measure, spec, task))


def accuracy(
    function: Function,
    ref: Reference = None,
    *,
    dtype: Any = None,
    out_dtype: Any = None,
    device: object = None,
    **options: Any,
) -> Result:
    """Measures a function's error: over every input if it has one argument of up to 32 bits.

    `function` takes a flat array for each argument and returns one, or a tuple. It may also be
    text, as for `bench`: an op's name, a formula or a source file.
    `ref` is what it should compute, as a formula over x, y and z; for a tuple of results, a tuple
    or dict of formulas.
    `dtype` is the arguments' type, and its framework decides what kind of arrays they are. A tuple
    or dict gives each its own. `out_dtype` does the same for the results.
    `device` is "cpu", "cuda" or "cuda:N".

    Other options are the flags of `bench accuracy`: range=(0.5, 2) or {"y": (0, 1)},
    samples=10**6, scalars={"a": 2.5}, max_ulp=2, atol=, rtol=, ftz=True; and name=.
    """
    options |= {"dtype": dtype, "out_dtype": out_dtype, "device": device}
    return _measure(_native.ACCURACY, function, ref, options)


def search(
    function: Function,
    ref: Reference = None,
    *,
    dtype: Any = None,
    out_dtype: Any = None,
    device: object = None,
    **options: Any,
) -> Result:
    """Hunts a function's worst input where there are too many to try, as in float64.

    It takes what `accuracy` takes, and runs for seconds=10, or for samples=N evaluations.
    """
    options |= {"dtype": dtype, "out_dtype": out_dtype, "device": device}
    return _measure(_native.SEARCH, function, ref, options)
