"""The pytest plug-in: `ulp_gate` fails a test whose function got less accurate than its baseline.

It stands outside the package so that a test run which never uses it loads neither NumPy nor LLVM.
"""

from __future__ import annotations

import contextlib
import fcntl
import functools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from ulpbench import Result


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ulpbench")
    group.addoption("--ulp-baseline", metavar="DIR", help="the result folder for ulp_gate")
    group.addoption("--ulp-update", action="store_true", help="write ulp_gate's results there")
    parser.addini("ulp_baseline", "the default of --ulp-baseline, relative to the rootdir")


def _baseline_folder(config: pytest.Config) -> Path | None:
    if given := config.getoption("--ulp-baseline"):
        return config.invocation_params.dir / str(given)
    return config.rootpath / str(kept) if (kept := config.getini("ulp_baseline")) else None


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("--ulp-update") and not _baseline_folder(config):
        raise pytest.UsageError("--ulp-update needs --ulp-baseline DIR")


class Gate:
    """Each call is a case of the baseline, named after the test."""

    def __init__(self, request: pytest.FixtureRequest) -> None:
        # The test's file and name do not depend on where pytest was started, as its id may.
        inner = request.node.nodeid.partition("::")[2].removesuffix(_xdist_group(request.node))
        self._test = f"{request.module.__name__}::{inner}"
        self._folder = _baseline_folder(request.config)
        self._update = request.config.getoption("--ulp-update")
        self._results: list[Result] = []

    def __call__(self, result: Result, **rules: Any) -> None:
        """The options are the flags of `bench gate`, such as allow_ulp=0.1."""
        __tracebackhide__ = True
        from ulpbench import InputError, compare, load

        call = len(self._results) + 1
        current = result.renamed(self._test + (f"#{call}" if call > 1 else ""))
        self._results.append(current)
        if not self._folder:
            pytest.fail("ulp_gate needs --ulp-baseline DIR, or ulp_baseline in the configuration")
        if self._update:
            _rewrite(self._folder, [current])
            return
        missing = f"{self._folder} has no baseline for this test; write one with --ulp-update"
        if not (self._folder / "run.csv").exists():
            pytest.fail(missing)
        baseline = load(self._folder)
        if not _cases(current) <= _cases(baseline):
            pytest.fail(missing)
        try:
            comparison = compare(baseline, current, subset=True, **rules)
        except InputError as error:
            raise pytest.fail.Exception(str(error)) from None
        if not comparison.passed:
            pytest.fail(repr(comparison))

    def finish(self) -> None:
        """Deals with the cases that the baseline has for this test and the test no longer gates."""
        __tracebackhide__ = True
        from ulpbench import load

        if not self._folder or not (self._folder / "run.csv").exists():
            return
        with _turn(self._folder) if self._update else contextlib.nullcontext():
            cases = _cases(load(self._folder))
        own = {case for case in cases if self._owns(case[0])}
        missing = sorted(own.difference(*map(_cases, self._results)))
        if missing and self._update:
            _rewrite(self._folder, self._results, drop={name for name, _, _ in missing})
        elif missing:
            pytest.fail(
                f"this test no longer gates {', '.join(map(' '.join, missing))}; "
                "if that is meant, run it with --ulp-update"
            )

    def _owns(self, name: str) -> bool:
        return name == self._test or name.startswith((f"{self._test}#", f"{self._test}."))


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """Runs after a test's body, unless that failed or was skipped."""
    __tracebackhide__ = True
    gate = getattr(item, "funcargs", {}).get("ulp_gate")
    if isinstance(gate, Gate):
        gate.finish()


def _cases(result: Result) -> set[tuple[str, str, str]]:
    return {(case.op, case.dtype, case.mode) for case in result}


def _xdist_group(node: pytest.Item) -> str:
    """What --dist loadgroup appends to a test's id."""
    mark = node.get_closest_marker("xdist_group")
    return f"@{mark.args[0] if mark.args else mark.kwargs.get('name', 'default')}" if mark else ""


@contextlib.contextmanager
def _turn(folder: Path) -> Iterator[None]:
    """Under xdist several processes rewrite the folder, so they take turns."""
    lock = os.open(folder.parent, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
    finally:
        os.close(lock)


def _rewrite(folder: Path, results: list[Result], drop: Iterable[str] = ()) -> None:
    from ulpbench import Result, load

    folder.mkdir(parents=True, exist_ok=True)
    with _turn(folder):
        if (folder / "run.csv").exists():
            results = [functools.reduce(Result.without, drop, load(folder)), *results]
        # Unlike add=True, this lets a test that now has other inputs replace its own case.
        functools.reduce(Result.merged, results).save(folder, charts=False, replace=True)


@pytest.fixture
def ulp_gate(request: pytest.FixtureRequest) -> Gate:
    """Compares a result of ulpbench with the baseline of --ulp-baseline, as `bench gate` does."""
    return Gate(request)
