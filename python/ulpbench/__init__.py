"""How wrong is a math function? Measure any framework's, over every float.

>>> import numpy as np, ulpbench
>>> r = ulpbench.accuracy(np.tanh, "tanh(x)", dtype=np.float16)
>>> r.max_ulp, r.worst_x  # doctest: +SKIP

`accuracy` and `search` run a function; `check` and `assert_ulp` score arrays that you have.
"""

from ._arrays import assert_ulp, check
from ._measure import accuracy, search
from ._native import Error, InputError
from ._native import library as _library
from ._result import Comparison, Result, compare, load

__version__: str = _library.ulp_version().decode()
__all__ = [
    "Comparison",
    "Error",
    "InputError",
    "Result",
    "accuracy",
    "assert_ulp",
    "check",
    "compare",
    "load",
    "search",
]
