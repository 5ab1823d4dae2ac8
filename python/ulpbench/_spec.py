"""Turns keyword options into a ulp_spec. Their names are the flags of `bench`, with _ for -."""

import os
from collections.abc import Iterator, Mapping

import numpy as np

from . import _native
from ._native import Handle, library


def _text(value: object) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    # As a Python float, an np.float32 is written with all of its digits.
    return repr(float(value)) if isinstance(value, float | np.floating) else str(value)


def _range_text(ends: object) -> str:
    if isinstance(ends, str):
        return ends
    if not isinstance(ends, tuple | list | np.ndarray) or np.shape(ends) != (2,):
        raise _native.InputError(f"a range is (low, high), not {ends!r}")
    return ":".join(map(_text, ends))


def _values(key: str, value: object) -> Iterator[str | None]:
    """What to set the key to, once for each time that the command line would give the flag."""
    text = _range_text if key == "range" else _text
    if isinstance(value, bool | np.bool_):
        yield from [None] if value else []
    elif isinstance(value, Mapping):
        yield from (f"{name}={text(item)}" for name, item in value.items())
    elif isinstance(value, list | tuple) and key == "require":
        yield ",".join(value)
    elif isinstance(value, list | tuple) and key != "range":
        yield from map(text, value)
    elif value is not None:
        yield text(value)


def new_spec(options: Mapping[str, object]) -> Handle:
    spec = Handle(library.ulp_spec_new(), library.ulp_spec_free)
    for name, value in options.items():
        key = "scalar" if name == "scalars" else name.replace("_", "-")
        for text in _values(key, value):
            word = None if text is None else os.fsencode(text)
            _native.checked(library.ulp_spec_set, spec, key.encode(), word)
    return spec
