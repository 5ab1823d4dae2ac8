"""Passes dense arrays to and from frameworks by DLPack, as signed integers of the same width.

Every framework takes those, whereas each takes other narrow floats. Streams need no events here:
the library's arrays are complete when we get them, and it waits for every stream before it reads.
"""

import ctypes
from ctypes import c_char_p, c_int32, c_int64, c_uint8, c_void_p, py_object
from typing import Any

_CPU, _CUDA, _PINNED_CPU = 1, 2, 3
_NAME = b"dltensor"


class _ManagedTensor(ctypes.Structure):
    """A DLManagedTensor of one dimension, followed by the length that its shape points to."""

    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("type_code", c_uint8),
        ("bits", c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", c_void_p),
        ("strides", c_void_p),
        ("byte_offset", ctypes.c_uint64),
        ("manager_ctx", c_void_p),
        ("deleter", c_void_p),
        ("length", c_int64),
    )


def _python_function(name: str, *signature: Any) -> Any:
    return ctypes.PYFUNCTYPE(*signature)((name, ctypes.pythonapi))


_new_capsule = _python_function("PyCapsule_New", py_object, c_void_p, c_char_p, c_void_p)
_open_capsule = _python_function("PyCapsule_GetPointer", c_void_p, py_object, c_char_p)
_allocate = _python_function("PyMem_RawCalloc", c_void_p, ctypes.c_size_t, ctypes.c_size_t)
# The consumer may call the deleter at any time and from any thread, which this function allows.
_free = ctypes.cast(ctypes.pythonapi.PyMem_RawFree, c_void_p)


class LentArray:
    """The library's memory, for a framework's from_dlpack. A GPU of -1 is the host."""

    def __init__(self, address: int, count: int, item_bytes: int, gpu: int) -> None:
        self.address, self.count, self.item_bytes, self.gpu = address, count, item_bytes, gpu

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_CPU, 0) if self.gpu < 0 else (_CUDA, self.gpu)

    def __dlpack__(self, **_: object) -> Any:
        block = _allocate(1, ctypes.sizeof(_ManagedTensor))
        tensor = _ManagedTensor.from_address(block)
        tensor.data, tensor.length = self.address, self.count
        tensor.device_type, tensor.device_id = self.__dlpack_device__()
        tensor.ndim, tensor.bits, tensor.lanes = 1, 8 * self.item_bytes, 1
        tensor.shape, tensor.deleter = block + _ManagedTensor.length.offset, _free
        return _new_capsule(block, _NAME, None)


class BorrowedArray:
    """The address of a framework's dense array, valid while this object lives."""

    def __init__(self, array: Any) -> None:
        self._capsule = array.__dlpack__()
        tensor = _ManagedTensor.from_address(_open_capsule(self._capsule, _NAME))
        self.address: int = tensor.data + tensor.byte_offset
        self.gpu: int = -1 if tensor.device_type in (_CPU, _PINNED_CPU) else tensor.device_id
