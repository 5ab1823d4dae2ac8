"""What was measured, and comparisons of it."""

import html
import math
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from . import _native
from ._native import Handle, library
from ._spec import new_spec

Folder = str | os.PathLike[str]
Row = dict[str, Any]

_TEXT_COLUMNS = re.compile(r"op|name|note|detail|value|formula|reference|.*(digest|sha256)")
_CASE_KEY = ("op", "dtype", "mode")
_EXAMPLE_COLUMNS = ("worst_x", "worst_y", "worst_z", "worst_further", "got", "want")
_INFINITE_KINDS = ("wrong_nan", "wrong_inf", "overflowed")
_FLOAT_COLUMNS = re.compile(r".*(ulp|abs|rel|seconds)")


def _cell_value(column: str, text: str) -> str | int | float | None:
    if _TEXT_COLUMNS.fullmatch(column):
        return text
    if re.fullmatch(r"-?\d+", text) and not _FLOAT_COLUMNS.fullmatch(column):
        return int(text)
    try:
        return float.fromhex(text) if "0x" in text else float(text)
    except ValueError:
        return text or None


class _Tables:
    """A ulp_result."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    @property
    def passed(self) -> bool:
        """Whether `bench` would exit with 0."""
        return bool(library.ulp_result_passed(self._handle))

    def table(self, name: str) -> list[Row]:
        """The rows of a result file, such as "faults" for faults.csv. An empty cell is None."""
        table = name.encode()
        columns: list[bytes] = []
        while column := library.ulp_result_column(self._handle, table, len(columns)):
            columns.append(column)

        def value(row: int, column: bytes) -> object:
            text = library.ulp_result_text(self._handle, table, row, column)
            return _cell_value(column.decode(), text.decode(errors="replace"))

        rows = range(library.ulp_result_rows(self._handle, table))
        return [{column.decode(): value(row, column) for column in columns} for row in rows]

    def __repr__(self) -> str:
        return str(library.ulp_result_summary(self._handle).decode(errors="replace").strip("\n"))

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


class Result(_Tables):
    """The figures of a measurement. Each column of accuracy.csv is an attribute.

    A result of several cases, such as one for each output, unpacks and indexes like a tuple.
    Printing, saving or comparing one of its parts still takes in the whole.
    """

    def __init__(
        self, handle: Handle, shape: tuple[int, ...] | None = None, rows: list[Row] | None = None
    ) -> None:
        super().__init__(handle)
        self._shape = shape
        self._rows = rows

    @property
    def _cases(self) -> list[Row]:
        if self._rows is None:
            self._rows = self.table("accuracy")
        return self._rows

    def __getitem__(self, index: int) -> "Result":
        return Result(self._handle, self._shape, [self._cases[index]])

    def __len__(self) -> int:
        return len(self._cases)

    def __iter__(self) -> Iterator["Result"]:
        return map(self.__getitem__, range(len(self)))

    def __bool__(self) -> bool:
        raise TypeError("a result is neither true nor false: test its `passed` or its `max_ulp`")

    def __getattr__(self, column: str) -> Any:
        if column.startswith("_") or not self._cases or column not in self._cases[0]:
            raise AttributeError(f"a result has no {column}")
        if len(self._cases) > 1:
            raise AttributeError(f"this result has several cases; choose one, as in [0].{column}")
        if column in _EXAMPLE_COLUMNS and (wrong := self._wrong_example()):
            return wrong.get(column.removeprefix("worst_"))
        return self._cases[0][column]

    def _wrong_example(self) -> Row | None:
        """A wrong NaN or infinity, which is worse than any error."""
        case = [self._cases[0][key] for key in _CASE_KEY]
        for row in self.table("faults"):
            if row["kind"] in _INFINITE_KINDS and [row[key] for key in _CASE_KEY] == case:
                return row
        return None

    @property
    def passed(self) -> bool:
        """Whether each case kept its limits. A part answers for itself alone."""
        if self._rows is None or len(self) == library.ulp_result_rows(self._handle, b"accuracy"):
            return super().passed
        return self.status in ("pass", "unbounded")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(self._cases[0] if len(self._cases) == 1 else ())]

    @property
    def max_ulp(self) -> float:
        """The largest error of any case. It is infinite if a NaN or an infinity is wrong, and NaN
        if there is no case or some inputs could not be checked: `max_ulp <= 2` then fails."""
        if any(row[kind] for row in self._cases for kind in _INFINITE_KINDS):
            return math.inf
        if any(row["status"] == "fail" and row["inputs"] is None for row in self._cases):
            return math.inf  # a kernel that was not safe to run
        if not self._cases or any(row["status"] == "skipped" for row in self._cases):
            return math.nan
        return float(max(row["max_ulp"] or 0 for row in self._cases))

    @property
    def worst_index(self) -> tuple[int, ...] | None:
        """Where the worst result of `check` is in its array: a wrong NaN or infinity if there is
        one, and else the largest error."""
        if not self._cases:
            return None
        wrong = self._wrong_example()
        flat = wrong.get("index") if wrong else self._cases[0].get("worst_index")
        return None if flat is None else self._index(flat)

    def _index(self, flat: int) -> tuple[int, ...]:
        if self._shape is None:
            return (flat,)
        return tuple(map(int, np.unravel_index(flat, self._shape)))

    def __repr__(self) -> str:
        """The library knows only flat arrays, so its indices are put into the array's shape."""
        return re.sub(
            r"\(index (\d+)\)",
            lambda found: f"(index {list(self._index(int(found[1])))})",
            super().__repr__(),
        )

    def renamed(self, name: str) -> "Result":
        """The same under another name in the `op` column."""
        handle = _native.new_result(library.ulp_result_renamed, self._handle, name.encode())
        return Result(handle, self._shape)

    def without(self, name: str) -> "Result":
        """The cases that have another name in the `op` column."""
        return Result(_native.new_result(library.ulp_result_without, self._handle, name.encode()))

    def merged(self, other: "Result") -> "Result":
        """The cases of both results. Where both have a case, `other` wins."""
        return Result(_native.new_result(library.ulp_result_merge, self._handle, other._handle))

    def save(
        self,
        folder: Folder,
        *,
        charts: bool = True,
        add: bool = False,
        replace: bool = False,
        brief: bool = False,
    ) -> None:
        """Writes a result folder. If it holds other cases, `add` keeps and `replace` drops them."""
        flags = charts * _native.CHARTS + add * _native.ADD + replace * _native.REPLACE
        flags += brief * _native.BRIEF
        _native.checked(library.ulp_result_write, self._handle, os.fsencode(folder), flags)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the result folder, so that a pool of processes can return results."""
        with tempfile.TemporaryDirectory() as folder:
            self.save(folder, charts=False)
            files = {path.name: path.read_bytes() for path in Path(folder).glob("*.csv")}
        return _unpickled, (files, self._shape, self._rows)

    def chart(self) -> "Chart":
        """The error against x, which a notebook shows. Drawing needs gnuplot."""
        with tempfile.TemporaryDirectory() as folder:
            self.save(folder)
            pictures = sorted(Path(folder).rglob("error-*.svg"))
            if not pictures:
                raise _native.Error("no chart was drawn; is gnuplot installed?")
            return Chart(pictures[0].read_text(encoding="utf-8"))


class Chart(str):
    """The text of an SVG picture."""

    __slots__ = ()

    def _repr_svg_(self) -> str:
        return str(self)


class Comparison(_Tables):
    """The gate's answer. It is true if nothing got worse."""

    @property
    def verdicts(self) -> list[str]:
        """One for each case, such as "identical" or "worse"."""
        return [row["verdict"] for row in self.table("gate")]

    def __bool__(self) -> bool:
        return self.passed


def load(folder: Folder) -> Result:
    """Reads a result folder."""
    return Result(_native.new_result(library.ulp_result_read, os.fsencode(folder)))


def _unpickled(
    files: dict[str, bytes], shape: tuple[int, ...] | None, rows: list[Row] | None
) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        return Result(load(folder)._handle, shape, rows)


def compare(
    baseline: Result | Folder, current: Result | Folder, *, subset: bool = False, **rules: Any
) -> Comparison:
    """Compares as `bench gate` does, whose flags are the options: allow_ulp=0.1, exact=True.

    With `subset`, the baseline's cases that `current` lacks do not count as missing.
    """
    old, new = (side if isinstance(side, Result) else load(side) for side in (baseline, current))
    handles = old._handle, new._handle, new_spec(rules)
    return Comparison(_native.new_result(library.ulp_compare, *handles, subset * _native.SUBSET))
