"""include/ulpbench.h, declared for ctypes."""

import ctypes
import weakref
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any

MAX_ARRAYS = 8
BAD_INPUT = 2
HOST, CUDA = 0, 1
ACCURACY, SEARCH = 1, 4
CHARTS, ADD, REPLACE, BRIEF = 1, 2, 4, 8
SUBSET = 1


class Error(RuntimeError):
    """Nothing could be measured: the machine lacks something, or the device failed."""


class InputError(Error, ValueError):
    """A bad option, formula, array or file."""


class Failure(ctypes.Structure):
    _fields_ = (("status", c_int), ("message", ctypes.c_char * 1020))


class Batch(ctypes.Structure):
    _fields_ = (
        ("count", c_size_t),
        ("input_count", c_int),
        ("output_count", c_int),
        ("inputs", c_void_p * MAX_ARRAYS),
        ("outputs", c_void_p * MAX_ARRAYS),
        ("input_dtypes", c_char_p * MAX_ARRAYS),
        ("output_dtypes", c_char_p * MAX_ARRAYS),
        ("cuda_device", c_int),
    )


class Array(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("dtype", c_char_p),
        ("data", c_void_p),
        ("stride", ctypes.c_ssize_t),
    )


FUNCTION = CFUNCTYPE(c_int, c_void_p, POINTER(Batch))
PROGRESS = CFUNCTYPE(c_int, c_void_p, c_double, c_char_p)
NOTICE = CFUNCTYPE(None, c_void_p, c_char_p)

_HANDLE, _FAILURE = c_void_p, POINTER(Failure)
_SIGNATURES: dict[str, tuple[Any, ...]] = {  # the result, then the parameters
    "version": (c_char_p,),
    "context_new": (_HANDLE,),
    "context_free": (None, _HANDLE),
    "context_observe": (None, _HANDLE, PROGRESS, NOTICE, c_void_p),
    "cancel": (None, _HANDLE),
    "spec_new": (_HANDLE,),
    "spec_free": (None, _HANDLE),
    "spec_set": (c_int, _HANDLE, c_char_p, c_char_p, _FAILURE),
    "spec_add_function": (c_int, _HANDLE, c_char_p, c_int, FUNCTION, c_void_p, _FAILURE),
    "measure": (_HANDLE, _HANDLE, _HANDLE, c_int, _FAILURE),
    "check": (_HANDLE, _HANDLE, _HANDLE, POINTER(Array), c_size_t, c_size_t, _FAILURE),
    "result_free": (None, _HANDLE),
    "result_passed": (c_int, _HANDLE),
    "result_summary": (c_char_p, _HANDLE),
    "result_rows": (c_size_t, _HANDLE, c_char_p),
    "result_column": (c_char_p, _HANDLE, c_char_p, c_size_t),
    "result_text": (c_char_p, _HANDLE, c_char_p, c_size_t, c_char_p),
    "result_renamed": (_HANDLE, _HANDLE, c_char_p, _FAILURE),
    "result_without": (_HANDLE, _HANDLE, c_char_p, _FAILURE),
    "result_merge": (_HANDLE, _HANDLE, _HANDLE, _FAILURE),
    "result_write": (c_int, _HANDLE, c_char_p, c_int, _FAILURE),
    "result_read": (_HANDLE, c_char_p, _FAILURE),
    "compare": (_HANDLE, _HANDLE, _HANDLE, _HANDLE, c_int, _FAILURE),
}

library = ctypes.CDLL(str(Path(__file__).with_name("native") / "libulpbench.so"))
for _name, (_result, *_parameters) in _SIGNATURES.items():
    _function = getattr(library, f"ulp_{_name}")
    _function.restype, _function.argtypes = _result, _parameters


class Handle:
    """Owns one of the library's handles, and stands for it in a call."""

    def __init__(self, address: int, free: Callable[[Any], None]) -> None:
        self._as_parameter_ = c_void_p(address)
        self.finalizer = weakref.finalize(self, free, address)
        # At exit a daemon thread may still be using it.
        self.finalizer.atexit = False  # type: ignore[misc]


def checked(function: Callable[..., Any], *arguments: object) -> Any:
    """Calls a function whose last parameter is a ulp_error, and raises that error."""
    failure = Failure()
    answer = function(*arguments, failure)
    if failure.status:
        kind = InputError if failure.status == BAD_INPUT else Error
        raise kind(failure.message.decode(errors="replace"))
    return answer


def new_result(function: Callable[..., Any], *arguments: object) -> Handle:
    return Handle(checked(function, *arguments), library.ulp_result_free)
