"""What a pytest session tells pawl, and the worker that keeps its time."""

from __future__ import annotations

import atexit
import contextlib
import os
import sys
import time
from typing import NoReturn

from .channel import Json, to_line

DEADLINE_SLACK = 0.02


class Events:
    def __init__(self, settings: Json) -> None:
        self._out = open(settings["results"], "ab", buffering=0)
        self._watchdog: int = settings["watchdog"]
        self._ends = 0.0
        os.set_inheritable(self._watchdog, False)

    def emit(self, **event: object) -> None:
        self._out.write(to_line(event))

    def deadline(self, seconds: float, force: bool = False) -> None:
        """Another process keeps it, so this works where signals and the interpreter do not."""
        now = time.monotonic()
        # Each message wakes that process, so quick tests share a deadline that errs a little long.
        if force or not 0 <= self._ends - now - seconds <= DEADLINE_SLACK:
            self._ends = now + seconds + DEADLINE_SLACK
            os.write(self._watchdog, b"%f\n" % (seconds + DEADLINE_SLACK))


def leave(code: int) -> NoReturn:
    """Ends a forked process as the interpreter would, but without taking its objects apart."""
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    os._exit(code)
