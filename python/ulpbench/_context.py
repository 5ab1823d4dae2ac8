"""Runs the library's long calls.

A call runs on a thread of its own, while the caller's thread waits for requests from it: to compute
a batch, or to show progress. So the user's function runs with the caller's thread-local settings,
such as PyTorch's stream and gradient mode, and its exceptions and Ctrl-C never cross a C frame.
"""

import logging
import os
import queue
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from . import _native
from ._native import Handle, library

_QUIET_SECONDS = 1.0  # shorter work shows no progress


class _ProgressLine:
    """One line on standard error, in a terminal or a notebook."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._width = 0

    def show(self, fraction: float, activity: str) -> None:
        elapsed = time.monotonic() - self._start
        watched = "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
        if watched and elapsed > _QUIET_SECONDS:
            left = f", {elapsed * (1 - fraction) / fraction:.0f} s left" if fraction > 0.01 else ""
            self._write(f"{fraction:4.0%} {activity}{left}"[:79])

    def clear(self) -> None:
        if self._width:
            self._write("")

    def _write(self, line: str) -> None:
        print(f"\r{line:{self._width}}\r", end="", file=sys.stderr, flush=True)
        self._width = len(line)


class Context:
    """A ulp_context with its thread. Get one from `idle_context`."""

    def __init__(self) -> None:
        self.handle = Handle(library.ulp_context_new(), library.ulp_context_free)
        self._thread = ThreadPoolExecutor(1, "ulpbench")
        self._requests: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._line = _ProgressLine()
        self._stopping = False
        self._observers = _native.PROGRESS(self._on_progress), _native.NOTICE(_on_notice)
        library.ulp_context_observe(self.handle, *self._observers, None)

    def _on_progress(self, _user: int, fraction: float, activity: bytes) -> int:
        self._requests.put(partial(self._line.show, fraction, activity.decode(errors="replace")))
        return self._stopping

    def ask_caller(self, work: Callable[[], None]) -> bool:
        """From the library's thread: has the caller's do the work, and says whether it did."""
        answers = self._answers

        def serve() -> None:
            work()
            answers.put(True)

        self._requests.put(serve)
        return not self._stopping and answers.get()

    def run(self, function: Callable[..., int], *arguments: object) -> Handle:
        """Calls ulp_measure or ulp_check."""
        return _native.new_result(self._serve_while, function, self.handle, *arguments)

    def _serve_while(self, function: Callable[..., int], *arguments: object) -> int:
        requests = self._requests = queue.SimpleQueue()
        self._answers, self._line, self._stopping = queue.SimpleQueue(), _ProgressLine(), False
        call = self._thread.submit(function, *arguments)
        try:
            call.add_done_callback(lambda _: requests.put(None))
            while request := requests.get():
                request()
        except BaseException:
            self._stopping = True
            self._answers.put(False)
            library.ulp_cancel(self.handle)
            library.ulp_result_free(call.result())
            raise
        finally:
            self._line.clear()
        return call.result()


def _on_notice(_user: int, line: bytes) -> None:
    logging.getLogger("ulpbench").info("%s", line.decode(errors="replace"))


_idle: list[Context] = []


@contextmanager
def idle_context() -> Iterator[Context]:
    """A context that no other call is using. A used one has its device and compiler started."""
    try:
        context = _idle.pop()
    except IndexError:
        context = Context()
    try:
        yield context
    finally:
        _idle.append(context)


def _forget_contexts() -> None:
    """A forked child has none of their threads, so it may neither use nor free them."""
    while _idle:
        _idle.pop().handle.finalizer.detach()


os.register_at_fork(after_in_child=_forget_contexts)
