"""accuracy and search: run a function over inputs that the library chooses."""

import inspect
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
from ._names import respelled, spellings, variables
from ._native import InputError, library
from ._result import Result
from ._spec import new_spec

Function = Callable[..., Any] | str | os.PathLike[str]
Reference = str | Sequence[str] | Mapping[str, str] | None

_FILE_ENDING = re.compile(r"\.(c|cuh?|cl|ptx|ll|bc|so(\.\d+)*)(:.*)?$", re.IGNORECASE)


def _place(gpu: int | None) -> str:
    if gpu is None:
        return "a device that is not NVIDIA's"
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
        results = returned if isinstance(returned, tuple | list) else (returned,)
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
    if not isinstance(references, Mapping):
        formulas: Any = references if isinstance(references, tuple | list) else [references]
        references = {f"out{k}": formula for k, formula in enumerate(formulas)}
    if not all(isinstance(formula, str) for formula in references.values()):
        raise InputError("a reference is a formula, such as 'tanh(x)'")
    return references


def _formulas(ref: Reference) -> list[str]:
    """Each as --ref takes it."""
    outputs = _named(ref)
    return [ref] if isinstance(ref, str) else [f"{name}:={text}" for name, text in outputs.items()]


def _parameters(function: Callable[..., Any], ref: Reference, scalars: Any) -> list[str]:
    """The function's parameters, if the reference is written in them. Else they are x, y and z."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    names = [
        p.name
        for p in parameters
        if p.default is p.empty and p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)
    ]
    used = variables(" ".join(_named(ref).values() or _formulas(ref))) - set(scalars or ())
    return names if used & set("xyz") <= set(names) <= used else []


def _by_name(
    function: Callable[..., Any], names: list[str], options: dict[str, Any]
) -> Callable[..., Any]:
    """Declares the names in the options, and returns the function in the library's order."""
    spelling = spellings(names)
    order = sorted(names, key=lambda name: name if spelling[name] in ("x", "y", "z") else "~")
    dtype, ref = options["dtype"], options["ref"]
    if isinstance(dtype, tuple | list):
        dtype = _paired("dtype", names, dtype)
    if isinstance(dtype, Mapping):
        dtype = dict.fromkeys(names, next(iter(dtype.values()))) | dict(dtype)
        options["out_dtype"] = options["out_dtype"] or dtype[names[0]]
    else:
        dtype = {name: dtype or "f32" for name in names}
    options["dtype"] = {name: dtype[name] for name in order} | dtype
    for key in ("dtype", "range"):
        if isinstance(options.get(key), Mapping):
            options[key] = {spelling.get(name, name): v for name, v in options[key].items()}
    outputs = {name: respelled(text, spelling) for name, text in _named(ref).items()}
    options["ref"] = outputs or respelled(ref, spelling)
    return lambda *arrays: function(*(arrays[order.index(name)] for name in names))


def _paired(option: str, names: Sequence[str], types: Sequence[Any]) -> dict[str, Any]:
    if len(types) > len(names):
        raise InputError(f"{option} has {len(types)} types; give a dict, with a name for each")
    return dict(zip(names, types, strict=False))


def _scalar_types(scalars: Any, dtype: str | None) -> list[str]:
    """As in `check`, a NumPy scalar keeps its type, and a Python number is at least an f32."""
    if not isinstance(scalars, Mapping) or (dtype or "f32")[0] in "iu":
        return []
    plain = "f64" if dtype == "f64" else "f32"
    return [
        f"{name}:{format_of(value.dtype) if isinstance(value, np.floating) else plain}"
        for name, value in scalars.items()
    ]


def _type_options(ref: Reference, dtype: Any, out_dtype: Any) -> dict[str, Any]:
    """The keys ref, dtype, out-dtype and arg."""
    outputs = _named(ref)
    own_types: dict[str, Any] = {}
    if isinstance(dtype, tuple | list):
        dtype = _paired("dtype", "xyz", dtype)
    if isinstance(dtype, Mapping):
        own_types |= dtype
        dtype = next(iter(dtype.values()))
    if isinstance(out_dtype, tuple | list):
        out_dtype = _paired("out_dtype", list(outputs), out_dtype)
    if isinstance(out_dtype, Mapping):
        own_types |= out_dtype
        out_dtype = None
    return {
        "ref": _formulas(ref),
        "dtype": None if dtype is None else format_of(dtype),
        "out_dtype": None if out_dtype is None else format_of(out_dtype),
        "arg": [f"{name}:{format_of(own)}" for name, own in own_types.items()],
    }


def _text_option(function: str | os.PathLike[str]) -> dict[str, object]:
    """What the command line would call it: --impl, --op or --expr."""
    if not isinstance(function, str) or _FILE_ENDING.search(function):
        return {"impl": function}
    return {"op" if re.fullmatch(r"[a-z]\w+(,\w+)*", function) else "expr": function}


def _choose_framework(function: object, dtype: Any, device: str | None) -> NumPy:
    if isinstance(dtype, Mapping | tuple | list):
        dtype = next(iter(dtype.values() if isinstance(dtype, Mapping) else dtype))
    framework = framework_of(dtype) or framework_of(function) or NUMPY
    # CuPy's dtypes are NumPy's.
    on_gpu = (device or "").startswith("cuda") or framework_of(function) is CUPY
    return CUPY if framework is NUMPY and on_gpu else framework


def _device_name(device: object) -> str | None:
    """JAX and PyTorch number their CPUs too."""
    return None if device is None else re.sub(r"^cpu:\d+$", "cpu", str(device))


def _spec_options(options: dict[str, Any]) -> dict[str, Any]:
    typed = _type_options(options["ref"], options["dtype"], options["out_dtype"])
    given = options.get("arg") or []
    arguments = [given] if isinstance(given, str) else list(given)
    return options | typed | {"arg": arguments + typed["arg"]}


def _measure_callable(
    task: int, function: Callable[..., Any], name: str | None, options: dict[str, Any]
) -> Result:
    if not _formulas(options["ref"]):
        raise InputError("say what the function should compute, such as 'tanh(x)'")
    framework = _choose_framework(function, options["dtype"], options["device"])
    device = options["device"] or framework.default_device()
    name = name or getattr(function, "__name__", type(function).__name__).strip("<>")
    names = _parameters(function, options["ref"], options.get("scalars"))
    if names != list("xyz"[: len(names)]):
        function = _by_name(function, names, options)
    options = _spec_options(options)
    typed = {item.partition(":")[0] for item in options["arg"]}
    scalars = _scalar_types(options.get("scalars"), options["dtype"])
    options["arg"] += [item for item in scalars if item.partition(":")[0] not in typed]
    spec = new_spec(options | {"device": device})
    batched = _BatchedFunction(function, name, framework)
    with idle_context() as context:
        callback = _native.FUNCTION(
            lambda _, batch: not context.ask_caller(partial(batched.compute, batch.contents))
        )
        memory = _native.CUDA if (device or "").startswith("cuda") else _native.HOST
        _native.checked(library.ulp_spec_add_function, spec, name.encode(), memory, callback, None)
        return Result(context.run(library.ulp_measure, spec, task))


def _measure(task: int, function: Function, ref: Reference, options: dict[str, Any]) -> Result:
    name = options.pop("name", None)
    options |= {"ref": ref, "device": _device_name(options["device"])}
    if callable(function):
        return _measure_callable(task, function, name, options)
    spec = new_spec(_spec_options(options) | _text_option(function))
    with idle_context() as context:
        result = Result(context.run(library.ulp_measure, spec, task))
    return result.renamed(name) if name else result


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
    `ref` is what it should compute, as a formula over its parameters or else over x, y and z; for
    a tuple of results, a tuple or dict of formulas.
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
