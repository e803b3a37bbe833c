"""The pytest plugin that runs the named tests and writes down what each did, one JSON line at a time."""

from __future__ import annotations

import faulthandler
import os
import re
import sys
import time
import unittest
from typing import Any, BinaryIO, Generator

import pytest

from .channel import Json, to_line
from .places import Places, describe
from .recorder import Recorder
from .snapshots import Snapshots
from .watch import Watch

Wrapper = Generator[None, Any, None]
SKIPS = (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest)
SPAWNS = {"os.fork", "os.exec", "os.posix_spawn", "os.system", "subprocess.Popen", "ctypes.dlopen"}
DEADLINE_SLACK = 0.02


class Receipts:
    def __init__(self, settings: Json, out: BinaryIO) -> None:
        self._settings, self._out, self._places = settings, out, Places(settings)
        self._tests: list[Json] = settings["tests"]
        self._numbers: dict[tuple[str, str], list[int]] = {}
        for number, test in enumerate(self._tests):
            self._numbers.setdefault((test["file"], test["name"]), []).append(number)
        self._snapshots = Snapshots(self._places)
        self._places.import_from_source(self._snapshots.take)
        self._recorder = Recorder(self._places) if settings["coverage"] else None
        self._case: Json = {}
        self._number = 0
        self._ends = 0.0
        if self._recorder:
            sys.addaudithook(lambda event, _: self._case.update(opaque=True) if event in SPAWNS else None)
        self._deadline(settings["start_limit"])

    def _emit(self, **event: object) -> None:
        self._out.write(to_line(event))

    def _deadline(self, seconds: float) -> None:
        """A thread of C ends the process, so this works where signals and the interpreter do not."""
        now = time.monotonic()
        # Each call starts a new thread, so quick tests share a deadline that errs a little long.
        if not 0 <= self._ends - now - seconds <= DEADLINE_SLACK:
            self._ends = now + seconds + DEADLINE_SLACK
            faulthandler.dump_traceback_later(seconds + DEADLINE_SLACK, exit=True, file=self._out)

    def _numbers_of(self, item: Any) -> list[int]:
        owners = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
        name = "::".join([*owners, item.name.partition("[")[0]])
        return self._numbers.get((self._places.relative(str(item.path)), name), [])

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> None:
        """The project's addopts are off, except for those without which its tests cannot be imported."""
        text = early_config.inipath.read_text(encoding="utf-8") if early_config.inipath else ""
        text = re.sub(r"(?m)^\s*[#;].*", "", text)
        for mode in re.findall(r"--import-mode[=\s\"',]+(\w+)", text):
            early_config.known_args_namespace.importmode = self._settings["import_mode"] = mode
        for plugin in re.findall(r"(?<![\w-])-p[\s\"',]+([\w.]+)(?![\w.:])", text):
            early_config.pluginmanager.import_plugin(plugin, consider_entry_points=True)

    def pytest_configure(self, config: Any) -> None:
        config.option.importmode = self._settings.get("import_mode", config.option.importmode)

    def pytest_collectstart(self, collector: Any) -> None:
        if isinstance(collector, pytest.Module):
            self._emit(collecting=self._places.relative(str(collector.path)))

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._emit(uncollected=str(report.longrepr[2] if report.skipped else report.longrepr)[-4000:])

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        cases = sorted(((number, item) for item in session.items for number in self._numbers_of(item)),
                       key=lambda case: case[0])
        counts = [0] * len(self._tests)
        for number, _ in cases:
            counts[number] += 1
        self._emit(collected=counts)
        forks = self._settings["fork"]
        if forks:
            self._finish_recording()
        for position, (number, item) in enumerate(cases):
            following = cases[position + 1][1] if position + 1 < len(cases) else None
            if forks:
                self._run_in_fork(number, item)
            elif not self._run(number, item, following) and self._settings["fail_fast"]:
                self._emit(stopped=True)
                break
        self._deadline(self._settings["start_limit"])
        self._finish_recording()
        return True

    def _finish_recording(self) -> None:
        for context in self._recorder.finish() if self._recorder else []:
            self._emit(**context)
        self._recorder = None

    def _run_in_fork(self, number: int, item: Any) -> None:
        faulthandler.cancel_dump_traceback_later()
        self._ends = 0.0
        child = os.fork()
        if child == 0:
            self._recorder = Recorder(self._places) if self._settings["coverage"] else None
            self._run(number, item, None)
            self._finish_recording()
            os._exit(os.EX_TEMPFAIL)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if code < 0:
            os.kill(os.getpid(), -code)
        if code != os.EX_TEMPFAIL:
            os._exit(code)

    def _run(self, number: int, item: Any, following: Any) -> bool:
        self._emit(running=number)
        self._deadline(self._tests[number]["limit"])
        self._number, self._case, began = number, {"case": number}, time.monotonic()
        try:
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        except pytest.exit.Exception:
            os._exit(0)  # The test was not torn down, so those after it need a new process.
        if self._recorder and self._has_own_extension():
            self._case["opaque"] = True
        self._emit(**self._case, seconds=time.monotonic() - began)
        return "failure" not in self._case

    def _has_own_extension(self) -> bool:
        files = (vars(module).get("__file__") for module in list(sys.modules.values()) if type(module) is type(sys))
        return any(str(file).endswith(".so") and self._places.relative(str(file)) for file in files)

    def _note(self, error: BaseException | None, phase: str) -> None:
        if isinstance(error, (*SKIPS, pytest.exit.Exception)):
            self._case.setdefault("skipped", f"{type(error).__name__}: {error}")
        elif error is not None and "failure" not in self._case:
            frames = self._places.locate(self._places.frames_of(error))
            self._case["failure"] = {**describe(error), "frames": frames, "phase": phase}

    def _phase(self, name: str) -> Wrapper:
        if self._recorder:
            self._recorder.switch(f"{self._number}|{name}")
        outcome = yield
        self._note(outcome.excinfo and outcome.excinfo[1], name)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_setup(self) -> Wrapper:
        yield from self._phase("setup")

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Wrapper:
        watch = Watch(self._places, self._snapshots, self._tests[self._number], as_profile=self._settings["coverage"])
        with watch:
            yield from self._phase("call")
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
        self._note(call.excinfo and call.excinfo.value, call.when)

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: Any) -> tuple[str, str, str] | None:
        """Nobody reads the dots, and each one wakes pawl."""
        return ("", "", "") if report.passed else None

    def pytest_runtest_logreport(self, report: Any) -> None:
        if hasattr(report, "wasxfail") or (report.failed and "failure" not in self._case):
            self._case.setdefault("skipped", "it is marked xfail, or a plugin reported it as failed")
