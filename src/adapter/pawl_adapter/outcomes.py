"""Runs calls on one version of the code, and says what a test could see of each."""

from __future__ import annotations

import collections.abc as abc
import contextlib
import functools
import itertools
import os
import pickle
import re
import resource
import signal
import sys
import tempfile
import traceback
import types
import warnings
from dataclasses import dataclass, field
from typing import Any, Callable

from .api import public_symbol
from .calls import CallScript
from .channel import Json
from .fix_site import FixSite
from .places import Places
from .probing import execute
from .refusals import is_raised_by_project
from .side_effects import SideEffects, Stop
from .values import encode

MAX_PINNED = 1500
# What gives another answer on another day or machine.
UNSTEADY = {"time", "time_ns", "monotonic", "perf_counter", "process_time", "now", "utcnow", "today", "localtime",
            "random", "getrandbits", "urandom", "getpid", "getcwd", "gethostname", "getuid", "uname", "cpu_count"}


class Hang(BaseException):
    pass


@dataclass
class Outcome:
    views: dict[tuple[Any, str], Any] = field(default_factory=dict)  # By what is looked at, and how.
    raised: str = ""  # The class of the exception, or "hang".
    drain: str = ""  # The view that ran a lazy result.
    is_early: bool = False  # It was raised before the last step.
    is_own: bool = False  # It came through the project's code.
    is_deliberate: bool = False
    is_steady: bool = True
    lines: set[tuple[str, int, int]] = field(default_factory=set)
    patterns: set[str] = field(default_factory=set)


def in_child(work: Callable[[Callable[[Any], None]], None], limit: float) -> list[Any]:
    """All that `work` emits in a fork, until it ends, dies or has used `limit` seconds of CPU."""
    with tempfile.TemporaryFile(buffering=0) as file:
        child = os.fork()
        if child == 0:
            try:
                signal.setitimer(signal.ITIMER_PROF, limit)
                signal.setitimer(signal.ITIMER_REAL, 4 * limit)
                work(lambda item: pickle.dump(item, file))
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        file.seek(0)
        items = []
        with open(file.fileno(), "rb", closefd=False) as buffered, contextlib.suppress(EOFError, pickle.PickleError):
            while True:
                items.append(pickle.load(buffered))
        return items


def views_of(value: Any) -> dict[str, Any]:
    """The ways in which a test could compare the value, the plainest first."""
    looks: dict[str, Callable[[], Any]] = {"": lambda: value}
    if not isinstance(value, BaseException):  # Its text is a message.
        if isinstance(value, abc.Mapping):
            looks["items"] = lambda: list(itertools.islice(value.items(), 500))
        elif isinstance(value, abc.Collection) and not isinstance(value, (str, bytes, abc.Set)):
            looks["list"] = lambda: list(itertools.islice(value, 500))
        if not callable(value):
            looks.update({f".{name}": functools.partial(getattr, value, name) for name in getattr(value, "__dict__", {})
                          if name.isidentifier() and not name.startswith("_")})
        looks.update(str=lambda: str(value), repr=lambda: repr(value))
    looks["type"] = lambda: type(value).__name__
    views = {}
    for name, look in looks.items():
        with contextlib.suppress(Exception):
            data = encode(look())
            if len(text := repr(data)) <= MAX_PINNED and " at 0x" not in text:
                views[name] = data
        if name == "" and views:
            return {**views, "repr": repr(value)}
    return views


class Side:
    """One version of the code, imported in this process."""

    def __init__(self, places: Places, site: FixSite | None) -> None:
        """With `site`, the outcomes have the lines that ran in its files."""
        self._places, self._site = places, site
        self._outcome = Outcome()

    def run(self, calls: list[Json], limit: float, checks_steadiness: bool = False) -> list[Outcome | None]:
        """None for a call that cannot be made, that has side effects, or whose turn did not come."""
        def work(emit: Callable[[Any], None]) -> None:
            effects, hangs = self._prepare_process(), 0
            for call in calls:
                effects.watching, effects.seen = True, ""
                outcome = self._guarded(call, limit, checks_steadiness)
                effects.watching = False
                emit(None if effects.seen else outcome)
                hangs += bool(outcome and outcome.raised == "hang")
                if hangs == 2:
                    return

        outcomes: list[Outcome | None] = in_child(work, 2 + 3 * limit)
        return outcomes + [None] * (len(calls) - len(outcomes))

    def _prepare_process(self) -> SideEffects:
        def give_up(*_: Any) -> None:
            raise Hang

        signal.signal(signal.SIGALRM, give_up)
        signal.signal(signal.SIGVTALRM, give_up)
        warnings.simplefilter("ignore")
        with open("/proc/self/statm", encoding="ascii") as sizes, contextlib.suppress(ValueError, OSError):
            most = int(sizes.read().split()[0]) * resource.getpagesize() + 2**29
            resource.setrlimit(resource.RLIMIT_AS, (most, most))
        compile_pattern = getattr(re, "_compile")

        def note_pattern(pattern: Any, flags: Any) -> Any:
            caller = sys._getframe(2)
            if self._site and isinstance(pattern, str) and caller.f_lineno in self._site.bodies.get(
                    caller.f_code.co_filename, ()):
                self._outcome.patterns.add(pattern)
            return compile_pattern(pattern, flags)

        setattr(re, "_compile", note_pattern)
        return SideEffects(self._places)

    def _trace(self, frame: types.FrameType, event: str, _: Any) -> Any:
        file, lines, last = frame.f_code.co_filename, self._outcome.lines, 0
        if not self._site or frame.f_code.co_firstlineno not in self._site.bodies.get(file, ()):
            return None

        def note_line(frame: types.FrameType, event: str, _: Any) -> Any:
            nonlocal last
            lines.add((file, last, frame.f_lineno))
            last = frame.f_lineno
            return note_line

        return note_line

    def _profile(self, frame: Any, event: str, function: Any) -> None:
        reads_environment = event == "call" and frame.f_locals.get("self") is os.environ
        if reads_environment or (event == "c_call" and function.__name__ in UNSTEADY):
            is_importing = any("importlib" in outer.f_code.co_filename for outer, _ in traceback.walk_stack(frame))
            self._outcome.is_steady &= is_importing

    def _guarded(self, call: Json, limit: float, checks_steadiness: bool) -> Outcome | None:
        self._outcome = Outcome()
        try:
            last = (call.get("then") or [call])[-1]
            named = [at for at, item in enumerate(last.get("args", [])) if isinstance(item, (list, dict))]
            script = CallScript(call, self._places.packages, named)
            namespace = script.names.namespace()
            # A busy machine must not make a hang of a call, so only one that sleeps is timed by the clock.
            signal.setitimer(signal.ITIMER_VIRTUAL, limit)
            signal.setitimer(signal.ITIMER_REAL, 5 * limit)
            try:
                sys.settrace(self._trace if self._site else None)
                sys.setprofile(self._profile if checks_steadiness else None)
                self._observe(script, namespace, named)
            finally:
                sys.settrace(None)
                sys.setprofile(None)
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
                signal.setitimer(signal.ITIMER_REAL, 0)
        except Hang:
            self._outcome.raised, self._outcome.is_own = "hang", True
        except (Exception, Stop):
            return None
        return self._outcome

    def _observe(self, script: CallScript, namespace: Json, named: list[int]) -> None:
        outcome = self._outcome
        error = execute(script.arrange, namespace)
        outcome.is_early = error is not None
        error = error or execute([script.act if script.is_statement else f"result = {script.act}"], namespace)
        items: list[Any] = []
        if error is None and isinstance(namespace.get("result"), abc.Iterator):
            outcome.drain = "list"
            error = execute(["items += islice(result, 200)"], {**namespace, "items": items, "islice": itertools.islice})
        if isinstance(error, (Hang, Stop, MemoryError)):
            raise error
        if error is not None:
            outcome.raised = public_symbol(type(error))
            outcome.is_own = bool(self._places.frames_of(error))
            outcome.is_deliberate = is_raised_by_project(error, self._places) and not isinstance(error, AssertionError)
            return
        sys.settrace(None)
        if outcome.drain:
            outcome.drain, items = ("first", items[:20]) if len(items) == 200 else ("list", items)
            outcome.views.update({("result", outcome.drain): data for view, data in views_of(items).items()
                                  if not view})
            return
        for watched, name in [("result", "result"), ("owner", "owner"), *((at, f"argument_{at + 1}") for at in named)]:
            if name in namespace:
                outcome.views.update({(watched, view): data for view, data in views_of(namespace[name]).items()})
