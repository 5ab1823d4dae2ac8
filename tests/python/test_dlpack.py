"""Our capsules, read at the offsets of dlpack.h and by NumPy."""

import ctypes
import gc
import struct
import tracemalloc

import numpy as np
import pytest
from ulpbench._dlpack import BorrowedArray, LentArray, _open_capsule


def unpack(layout, address):
    return struct.unpack(layout, ctypes.string_at(address, struct.calcsize(layout)))


@pytest.mark.parametrize(
    ("version", "name", "offset"),
    [(None, b"dltensor", 0), ((0, 8), b"dltensor", 0), ((1, 3), b"dltensor_versioned", 32)],
)
def test_a_lent_array_has_the_layout_that_was_asked_for(version, name, offset):
    lent = LentArray(4096, 7, 2, 3)
    address = _open_capsule(lent.__dlpack__(max_version=version), name)
    *fields, shape, strides, byte_offset = unpack("PiiiBBHPPQ", address + offset)
    assert fields == [4096, 2, 3, 1, 0, 16, 1]
    assert (unpack("q", shape), unpack("q", strides), byte_offset) == ((7,), (1,), 0)
    if offset:
        assert unpack("II", address) == (1, 0)
    (deleter,) = unpack("P", address + (16 if offset else 56))
    assert deleter == ctypes.cast(ctypes.pythonapi.PyMem_RawFree, ctypes.c_void_p).value


def test_an_array_that_is_refused_keeps_the_error_and_leaks_nothing():
    def lend(times):
        for _ in range(times):
            with pytest.raises((BufferError, RuntimeError), match="device"):
                np.from_dlpack(LentArray(4096, 7, 2, 0))
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    before, after = lend(500), lend(500)
    tracemalloc.stop()
    assert after - before < 500 * 40


def test_arrays_are_borrowed_from_new_frameworks_and_old():
    array = np.arange(9, dtype=np.int32)[2:]

    class Old:
        def __dlpack__(self):
            return array.__dlpack__()

    for source in (array, Old()):
        borrowed = BorrowedArray(source)
        assert (borrowed.address, borrowed.gpu) == (array.ctypes.data, -1)
    assert list(np.from_dlpack(LentArray(array.ctypes.data, 3, 4, -1))) == [2, 3, 4]


def test_an_amd_gpu_is_not_taken_for_cuda():
    class OnRocm(LentArray):
        def __dlpack_device__(self):
            return (10, 0)

    assert BorrowedArray(OnRocm(4096, 7, 2, 0)).gpu is None
    assert BorrowedArray(LentArray(4096, 7, 2, 1)).gpu == 1
