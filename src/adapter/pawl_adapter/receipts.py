"""The pytest plugin that runs one case of a test and writes down what it did."""

from __future__ import annotations

import contextlib
import os
import resource
import sys
import time
import unittest
from typing import Any, Generator

import pytest

from .assertions import seen_by
from .channel import Json
from .events import Events
from .going_on import Failures, held_by, on_failure
from .places import Places
from .recorder import Recorder
from .snapshots import Snapshots
from .watch import BodyWatch, Watch

Wrapper = Generator[None, Any, None]
SKIPS = (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest)
SPAWNS = {"os.fork", "os.exec", "os.posix_spawn", "os.system", "subprocess.Popen", "ctypes.dlopen"}
MAX_OUTPUT = 1 << 20
MAX_FAILURES = 40
MADE_AT_RUN_TIME = "*"  # As a test's name: all that pytest collects in the file, and that it does not define.


def drop_long_output() -> None:
    """pytest is about to read all that it captured into memory, for a report that nobody reads."""
    for stream in (1, 2):
        with contextlib.suppress(OSError):
            if os.fstat(stream).st_size > MAX_OUTPUT:
                os.ftruncate(stream, 0)


class Receipts:
    def __init__(self, settings: Json, events: Events, places: Places, snapshots: Snapshots) -> None:
        self._settings, self._events, self._places, self._snapshots = settings, events, places, snapshots
        self._tests: list[Json] = settings["tests"]
        self._case: Json = {}
        self._number = 0
        self._item: Any = None
        self._is_in_body = False
        self.forget_children()
        self._failures: Failures = []
        on_failure(self._goes_on, self._failures)
        self._recorder = Recorder(places) if settings["coverage"] else None
        if self._recorder:
            sys.addaudithook(lambda event, _: self._case.update(opaque=True) if event in SPAWNS else None)

    def finish_recording(self) -> None:
        for context in self._recorder.finish() if self._recorder else []:
            self._events.emit(**context)
        self._recorder = None

    def run(self, number: int, item: Any, following: Any) -> bool:
        """Returns whether the case did not fail."""
        self._events.deadline(self._tests[number]["limit"])
        name = item.nodeid.partition("::")[2] if self._tests[number]["name"] == MADE_AT_RUN_TIME else item.name
        self._number, self._case, began = number, {"case": number, "name": name}, time.monotonic()
        self._item = item
        # Nobody reads pytest's account of a failure, which takes longer to write than most tests take to run.
        item.repr_failure = item._repr_failure_py = lambda error, style=None: error.typename
        try:
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        except pytest.exit.Exception:
            os._exit(0)  # The test was not torn down, so those after it need a new process.
        if self._recorder and self._has_own_extension():
            self._case["opaque"] = True
        if self._failures:
            first, *later = (description for _, description in self._failures)
            self._case.update(failure=first, later_failures=later)
            self._failures.clear()
        self._events.emit(**self._case, seconds=time.monotonic() - began)
        return "failure" not in self._case

    def has_spawned(self) -> bool:
        """Whether a child of this process may have run code that this one did not import."""
        return resource.getrusage(resource.RUSAGE_CHILDREN) != self._children

    def forget_children(self) -> None:
        self._children = resource.getrusage(resource.RUSAGE_CHILDREN)

    def _has_own_extension(self) -> bool:
        files = (vars(module).get("__file__") for module in list(sys.modules.values()) if type(module) is type(sys))
        return any(str(file).endswith(".so") and self._places.relative(str(file)) for file in files)

    def _describe(self, error: BaseException, phase: str) -> Json:
        failure, test = self._places.failure_of(error), self._tests[self._number]
        frames = failure["frames"]
        is_outside = not frames
        # A generated test's own frame is no part of the bug: the probe that found it had none.
        while not test["adopted"] and frames and self._places.relative(frames[-1][0]) == test["file"]:
            frames.pop()
        return {**self._places.located(failure), **seen_by(error), "phase": phase, "outside_project": is_outside}

    def _count(self, error: BaseException, phase: str) -> None:
        self._failures += held_by(error) or [(error, self._describe(error, phase))]

    def _note(self, error: BaseException | None, phase: str) -> None:
        if isinstance(error, (*SKIPS, pytest.exit.Exception)):
            self._case.setdefault("skipped", f"{type(error).__name__}: {error}")
        elif error is not None and not self._failures:
            self._count(error, phase)

    def _goes_on(self, error: BaseException) -> bool:
        """Only in a body that pytest calls itself: a decorator, such as Hypothesis's, has to see the failure."""
        body = getattr(self._item, "obj", None)
        while body is not None and hasattr(body, "patchings") and hasattr(body, "__wrapped__"):
            body = body.__wrapped__
        is_own_body = error.__traceback__ and error.__traceback__.tb_frame.f_code is getattr(body, "__code__", None)
        if (not self._settings["goes_on_after_failure"] or not is_own_body or not self._tests[self._number]["adopted"]
                or not isinstance(error, (Exception, pytest.fail.Exception))
                or isinstance(error, (*SKIPS, pytest.exit.Exception, MemoryError))
                or getattr(body, "__unittest_expecting_failure__", False)):
            return False
        if not (self._failures and isinstance(error, NameError)):  # That is only what an earlier failure left unset.
            self._count(error, "call")
        return len(self._failures) < MAX_FAILURES

    def _phase(self, name: str) -> Wrapper:
        if self._recorder:
            self._recorder.switch(f"{self._number}|{name}")
        outcome = yield
        drop_long_output()
        self._note(outcome.excinfo and outcome.excinfo[1], name)

    def _new_watch(self) -> Watch | BodyWatch:
        test, has_coverage = self._tests[self._number], self._settings["coverage"]
        watch = Watch(self._places, self._snapshots, test, as_profile=has_coverage)
        called = getattr(getattr(self._item, "obj", None), "__code__", None)  # A decorator may call the body often.
        if called and test["name"] == MADE_AT_RUN_TIME:
            return BodyWatch(called)
        if test["needs_receipt"] or has_coverage or not (called and watch.is_body(called)):
            return watch
        return BodyWatch(called)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_setup(self) -> Wrapper:
        yield from self._phase("setup")

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Wrapper:
        self._is_in_body = True
        with (watch := self._new_watch()):
            yield from self._phase("call")
        self._is_in_body = False
        self._case.update(watch.facts())

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_teardown(self) -> Wrapper:
        yield from self._phase("teardown")

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_pyfunc_call(self) -> Wrapper:
        outcome = yield
        self._note(outcome.excinfo and outcome.excinfo[1], "call")

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_makereport(self, call: Any) -> Wrapper:
        yield  # Only now has pytest moved a unittest failure to where it can be seen.
        error = call.excinfo and call.excinfo.value
        # pytest 9 reports each subtest in this way, while the test goes on. One that skips is no skip of the test.
        if not self._is_in_body:
            self._note(error, call.when)
        elif error is not None and not isinstance(error, SKIPS) and len(self._failures) < MAX_FAILURES:
            self._count(error, call.when)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if hasattr(report, "wasxfail") and hasattr(self._item, "callspec"):
            self._failures.clear()  # One case that is known to fail says nothing of the others.
        if hasattr(report, "wasxfail") or (report.failed and not self._failures):
            self._case.setdefault("skipped", "it is marked xfail, or a plugin reported it as failed")
