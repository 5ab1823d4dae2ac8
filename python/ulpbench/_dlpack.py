"""Passes dense arrays to and from frameworks by DLPack, as signed integers of the same width.

Every framework takes those, whereas each takes other narrow floats. Streams need no events here:
the library's arrays are complete when we get them, and it waits for every stream before it reads.
"""

import ctypes
import weakref
from ctypes import c_char_p, c_int32, c_int64, c_uint8, c_void_p, py_object
from typing import Any

_CPU, _CUDA, _PINNED_CPU, _CUDA_MANAGED = 1, 2, 3, 13
_VERSION = (1, 0)
_NAME, _LEGACY_NAME, _USED_NAME = b"dltensor_versioned", b"dltensor", b"used_dltensor"


class _Tensor(ctypes.Structure):
    """DLTensor."""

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
    )


class _Managed(ctypes.Structure):
    """DLManagedTensorVersioned."""

    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("manager_ctx", c_void_p),
        ("deleter", c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _Tensor),
    )


class _LegacyManaged(ctypes.Structure):
    """DLManagedTensor, for frameworks from before DLPack 1.0."""

    _fields_ = (("tensor", _Tensor), ("manager_ctx", c_void_p), ("deleter", c_void_p))


def _python_function(name: str, *signature: Any) -> Any:
    return ctypes.PYFUNCTYPE(*signature)((name, ctypes.pythonapi))


_new_capsule = _python_function("PyCapsule_New", py_object, c_void_p, c_char_p, c_void_p)
_open_capsule = _python_function("PyCapsule_GetPointer", c_void_p, py_object, c_char_p)
_is_capsule_of = _python_function("PyCapsule_IsValid", ctypes.c_int, py_object, c_char_p)
_rename_capsule = _python_function("PyCapsule_SetName", ctypes.c_int, py_object, c_char_p)
_allocate = _python_function("PyMem_RawCalloc", c_void_p, ctypes.c_size_t, ctypes.c_size_t)
# The consumer may call the deleter at any time and from any thread, which this function allows.
_free = _python_function("PyMem_RawFree", None, c_void_p)


def _reclaim(capsule: object, name: bytes) -> None:
    """Frees a capsule's tensor unless a consumer has taken it, and so has renamed the capsule.

    This cannot be the capsule's own destructor: a consumer that refuses an array drops the capsule
    while it raises, and a ctypes callback would lose that exception.
    """
    if _is_capsule_of(capsule, name):
        _free(_open_capsule(capsule, name))
        _rename_capsule(capsule, _USED_NAME)


class LentArray:
    """The library's memory, for a framework's from_dlpack. A GPU of -1 is the host.

    A capsule that nobody has taken is freed with this object.
    """

    def __init__(self, address: int, count: int, item_bytes: int, gpu: int) -> None:
        self.address, self.count, self.item_bytes, self.gpu = address, count, item_bytes, gpu

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_CPU, 0) if self.gpu < 0 else (_CUDA, self.gpu)

    def __dlpack__(self, *, max_version: tuple[int, int] | None = None, **_: object) -> Any:
        is_versioned = max_version is not None and max_version >= _VERSION
        kind = _Managed if is_versioned else _LegacyManaged
        # The length and the stride follow in the same block.
        block = _allocate(1, ctypes.sizeof(kind) + 2 * ctypes.sizeof(c_int64))
        managed = kind.from_address(block)
        managed.deleter = ctypes.cast(_free, c_void_p)
        if is_versioned:
            managed.version = _VERSION
        tensor = managed.tensor
        tensor.data = self.address
        tensor.device_type, tensor.device_id = self.__dlpack_device__()
        tensor.ndim, tensor.bits, tensor.lanes = 1, 8 * self.item_bytes, 1
        tensor.shape = block + ctypes.sizeof(kind)
        tensor.strides = tensor.shape + ctypes.sizeof(c_int64)
        (c_int64 * 2).from_address(tensor.shape)[:] = [self.count, 1]
        name = _NAME if is_versioned else _LEGACY_NAME
        capsule = _new_capsule(block, name, None)
        weakref.finalize(self, _reclaim, capsule, name)
        return capsule


def _open(capsule: object) -> Any:
    if not _is_capsule_of(capsule, _NAME):
        return _LegacyManaged.from_address(_open_capsule(capsule, _LEGACY_NAME)).tensor
    managed = _Managed.from_address(_open_capsule(capsule, _NAME))
    if managed.version[0] != _VERSION[0]:
        raise BufferError(f"cannot read an array in DLPack {managed.version[0]}")
    return managed.tensor


class BorrowedArray:
    """The address of a framework's dense array, valid while this object lives. The capsule keeps
    its name, so it still calls the framework's deleter when it goes.

    `gpu` is -1 for the host, and None for a device that is not NVIDIA's.
    """

    def __init__(self, array: Any) -> None:
        try:
            self._capsule = array.__dlpack__(max_version=_VERSION)
        except TypeError:  # a framework from before DLPack 1.0
            self._capsule = array.__dlpack__()
        tensor = _open(self._capsule)
        self.address: int = tensor.data + tensor.byte_offset
        gpus = {_CPU: -1, _PINNED_CPU: -1, _CUDA: tensor.device_id, _CUDA_MANAGED: tensor.device_id}
        self.gpu: int | None = gpus.get(tensor.device_type)
