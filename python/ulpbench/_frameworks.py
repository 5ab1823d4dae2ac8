"""What differs between NumPy, PyTorch, JAX and CuPy. A framework is imported only once the caller
has passed something of its own."""

from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._dlpack import LentArray
from ._native import InputError

# Our name for each format, with its bytes and the name that all four frameworks have for it.
FORMATS = {
    "f64": (8, "float64"),
    "f32": (4, "float32"),
    "f16": (2, "float16"),
    "bf16": (2, "bfloat16"),
    "e4m3": (1, "float8_e4m3fn"),
    "e5m2": (1, "float8_e5m2"),
    "e4m3fnuz": (1, "float8_e4m3fnuz"),
    "e5m2fnuz": (1, "float8_e5m2fnuz"),
    "e8m0": (1, "float8_e8m0fnu"),
    "e3m2": (1, "float6_e3m2fn"),
    "e2m3": (1, "float6_e2m3fn"),
    "e2m1": (1, "float4_e2m1fn"),
    "i8": (1, "int8"),
    "u8": (1, "uint8"),
    "i16": (2, "int16"),
    "i32": (4, "int32"),
    "u32": (4, "uint32"),
    "i64": (8, "int64"),
    "u64": (8, "uint64"),
    "tf32": (4, "float32"),
}
_BY_TYPE_NAME = {name: ours for ours, (_, name) in reversed(FORMATS.items())}


def type_name(dtype: Any) -> str:
    """Such as "float32", for any framework's dtype."""
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    return np.dtype(dtype).name


def format_of(dtype: Any) -> str:
    """Our name for any framework's dtype. Our own names stand for themselves."""
    if isinstance(dtype, str):
        return _BY_TYPE_NAME.get(dtype, dtype)
    if (name := type_name(dtype)) not in _BY_TYPE_NAME:
        raise InputError(f"cannot measure {name}; the types are {', '.join(_BY_TYPE_NAME)}")
    return _BY_TYPE_NAME[name]


def _integer_name(array: Any) -> str:
    return f"int{8 * array.dtype.itemsize}"


class NumPy:
    module_name = "numpy"

    @property
    def module(self) -> Any:
        return import_module(self.module_name)

    def default_device(self) -> str | None:
        return None

    def dtype(self, name: str) -> Any:
        return getattr(np if hasattr(np, name) else import_module("ml_dtypes"), name)

    def copy_of(self, lent: LentArray, name: str) -> Any:
        """An array of the framework's own, which the user's function may change or keep."""
        return self.module.from_dlpack(lent).copy().view(self.dtype(name))

    def as_array(self, value: object) -> Any:
        return self.module.asarray(value)

    def dense_bits(self, array: Any) -> Any:
        """The array as DLPack can always pass it."""
        native = array.dtype.newbyteorder("=")
        return np.require(array, native, ("C", "ALIGNED", "WRITEABLE")).view(_integer_name(array))

    def to_numpy(self, value: Any) -> NDArray[Any]:
        if np.ma.is_masked(value):
            raise InputError("a masked array has no value at some places; leave those out")
        return np.asarray(value)


class CuPy(NumPy):
    module_name = "cupy"

    def default_device(self) -> str:
        return f"cuda:{self.module.cuda.Device().id}"

    def dense_bits(self, array: Any) -> Any:
        return self.module.ascontiguousarray(array).view(_integer_name(array))

    def to_numpy(self, value: Any) -> NDArray[Any]:
        return np.asarray(value.get())


class Jax(NumPy):
    module_name = "jax.numpy"

    def default_device(self) -> str | None:
        return "cuda" if import_module("jax").default_backend() == "gpu" else None

    def copy_of(self, lent: LentArray, name: str) -> Any:
        if lent.item_bytes == 8 and not import_module("jax").config.jax_enable_x64:
            raise InputError(f"JAX has no {name} until jax_enable_x64 is set")
        if lent.gpu < 0:
            host = import_module("jax").devices("cpu")[0]
            return self.module.asarray(NUMPY.copy_of(lent, name), device=host)
        # JAX queues work on threads of its own, so no stream could be waited for.
        return super().copy_of(lent, name).block_until_ready()

    def dense_bits(self, array: Any) -> Any:
        if array.device.platform == "cpu":
            return NUMPY.dense_bits(np.asarray(array))
        return array.view(_integer_name(array)).block_until_ready()


class Torch(NumPy):
    module_name = "torch"

    def default_device(self) -> str | None:
        device = self.module.get_default_device()
        return str(device) if device.type == "cuda" else None

    def copy_of(self, lent: LentArray, name: str) -> Any:
        if not hasattr(self.module, name):
            raise InputError(f"PyTorch has no {name}")
        return self.module.from_dlpack(lent).view(getattr(self.module, name)).clone()

    def as_array(self, value: object) -> Any:
        return self.module.as_tensor(value)

    def _bits(self, tensor: Any) -> Any:
        return tensor.detach().resolve_neg().view(getattr(self.module, _integer_name(tensor)))

    def dense_bits(self, array: Any) -> Any:
        return self._bits(array).contiguous()

    def to_numpy(self, value: Any) -> NDArray[Any]:
        name = type_name(value.dtype)
        if hasattr(np, name):
            return np.asarray(value.numpy(force=True))
        # NumPy lacks this type, so the bits go under its name, in a structure of one field.
        bits = self._bits(value).numpy(force=True)
        return np.asarray(bits.view([(format_of(value.dtype), bits.dtype)]))


NUMPY, CUPY = NumPy(), CuPy()
_BY_PACKAGE: dict[str, NumPy] = {
    "numpy": NUMPY,
    "ml_dtypes": NUMPY,
    "cupy": CUPY,
    "cupyx": CUPY,
    "torch": Torch(),
    "jax": Jax(),
    "jaxlib": Jax(),
}


def framework_of(thing: object) -> NumPy | None:
    """The framework that an array, a dtype or a function comes from."""
    for source in (thing, *type(thing).__mro__):
        package = str(getattr(source, "__module__", "")).partition(".")[0]
        if package in _BY_PACKAGE:
            return _BY_PACKAGE[package]
    return None
