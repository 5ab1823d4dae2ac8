"""The pytest plug-in: `ulp_gate` fails a test whose function got less accurate than its baseline.

It stands outside the package so that a test run which never uses it loads neither NumPy nor LLVM.
"""

from __future__ import annotations

import fcntl
import os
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
        self._calls = 0

    def __call__(self, result: Result, **rules: Any) -> None:
        """The options are the flags of `bench gate`, such as allow_ulp=0.1."""
        __tracebackhide__ = True
        from ulpbench import compare, load

        self._calls += 1
        current = result.renamed(self._test + (f"#{self._calls}" if self._calls > 1 else ""))
        if not self._folder:
            pytest.fail("ulp_gate needs --ulp-baseline DIR, or ulp_baseline in the configuration")
        if self._update:
            _add(current, self._folder)
            return
        missing = f"{self._folder} has no baseline for this test; write one with --ulp-update"
        if not (self._folder / "run.csv").exists():
            pytest.fail(missing)
        baseline = load(self._folder)
        if not _cases(current) <= _cases(baseline):
            pytest.fail(missing)
        comparison = compare(baseline, current, subset=True, **rules)
        if not comparison.passed:
            pytest.fail(repr(comparison))


def _cases(result: Result) -> set[tuple[str, str, str]]:
    return {(case.op, case.dtype, case.mode) for case in result}


def _xdist_group(node: pytest.Item) -> str:
    """What --dist loadgroup appends to a test's id."""
    mark = node.get_closest_marker("xdist_group")
    return f"@{mark.args[0] if mark.args else mark.kwargs.get('name', 'default')}" if mark else ""


def _add(result: Result, folder: Path) -> None:
    """Under xdist several processes add to the folder, so they take turns."""
    from ulpbench import load

    folder.mkdir(parents=True, exist_ok=True)
    lock = os.open(folder.parent, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # Unlike add=True, this lets a test that now has other inputs replace its own case.
        whole = load(folder).merged(result) if (folder / "run.csv").exists() else result
        whole.save(folder, charts=False, replace=True)
    finally:
        os.close(lock)


@pytest.fixture
def ulp_gate(request: pytest.FixtureRequest) -> Gate:
    """Compares a result of ulpbench with the baseline of --ulp-baseline, as `bench gate` does."""
    return Gate(request)
