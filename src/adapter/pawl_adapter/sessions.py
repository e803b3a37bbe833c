"""The pytest plugin that runs the wanted tests of a session, together and in pytest's order.

Events: unit (the tests about to be collected), collecting, uncollected, running, case, finished, exited, context
(coverage) and stopped.
"""

from __future__ import annotations

import fnmatch
import functools
import os
import re
import signal
import sys
from pathlib import Path
from typing import Any

import pytest

from .channel import Json
from .events import Events
from .places import Places
from .receipts import MADE_AT_RUN_TIME, Receipts
from .snapshots import Snapshots


def is_left_out(config: Any, path: Path) -> bool:
    """Whether a plain run would pass over a file, which it does not do with one that is named."""
    inside = [place for place in (path, *path.parents) if config.rootpath in place.parents]
    roots = [str(config.rootpath / root) for root in config.getini("testpaths")]
    ignored = [str(config.rootpath / name) for name in config.option.ignore or []]
    ignored += [str(config.rootpath / name) for name in config.option.ignore_glob or []]
    names = [str(place) for place in (path, *path.parents)]
    if roots and not any(fnmatch.filter(names, root.rstrip("/.")) for root in roots):
        return True
    skipped_folders = config.getini("norecursedirs")
    return any(fnmatch.filter(names, pattern) for pattern in ignored) or any(
        fnmatch.fnmatch(folder.name, pattern) for folder in inside[1:] for pattern in skipped_folders)


@functools.lru_cache(maxsize=None)
def functions_defined_in(path: Path) -> set[str]:
    return set(re.findall(r"\bdef\s+(\w+)", path.read_text("utf-8", "replace")))


class Sessions:
    def __init__(self, settings: Json, events: Events) -> None:
        self._settings, self._events, self._places = settings, events, Places(settings)
        self._tests: list[Json] = settings["tests"]
        self._generated = {test["file"] for test in self._tests if test["generated"]}
        self._bound = {file for test in self._tests for file in test["files"]}
        self._snapshots = Snapshots(self._places)
        self._places.import_from_source(self._is_hand_written, self._snapshots.take)
        self.receipts = Receipts(settings, events, self._places, self._snapshots)
        self._numbers: dict[tuple[str, str], list[int]] = {}
        for number, test in enumerate(self._tests):
            self._numbers.setdefault((test["file"], test["name"]), []).append(number)
        self._names = {part for test in self._tests for part in test["name"].split("::")}
        self._deselected: set[int] = set()
        self._files = list(dict.fromkeys(os.path.abspath(test["file"]) for test in self._tests))
        self._is_started = False

    def _is_hand_written(self, file: str) -> bool:
        return file not in self._generated and (file in self._bound or bool(self._places.test_side.search(file)))

    def _numbers_of(self, item: Any) -> list[int]:
        owners = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
        file, function = self._places.relative(str(item.path)), item.name.partition("[")[0]
        if (file, MADE_AT_RUN_TIME) in self._numbers and isinstance(item, pytest.Function) and (
                function not in functions_defined_in(item.path)):
            return self._numbers[file, MADE_AT_RUN_TIME]
        return self._numbers.get((file, "::".join([*owners, function])), [])

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> bool | None:
        """Collecting waits for the loop, so that a file that cannot be imported costs the others nothing."""
        return None if self._is_started else True

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """pytest 8 collects all that stands beside a named file. It does not ask about that file or its folders."""
        return collection_path.name != "__init__.py" or None

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, name: str) -> list[Any] | None:
        """In a large file, collecting the other tests would cost more than running these."""
        return None if name in self._names or MADE_AT_RUN_TIME in self._names else []

    def pytest_collectstart(self, collector: Any) -> None:
        if isinstance(collector, pytest.Module) and not isinstance(collector, pytest.Package):
            self._events.emit(collecting=self._places.relative(str(collector.path)))
        elif isinstance(collector, getattr(pytest, "Directory", ())) and "collect" not in vars(collector):
            collect = collector.collect  # Or pytest 8 would list the folder again for each file.
            collector.collect = functools.lru_cache(maxsize=None)(lambda: list(collect()))

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            text = str(report.longrepr[2] if report.skipped else report.longrepr)
            # The frames above the exception are mostly those of the import machinery.
            said = [line[1:].strip() for line in text.splitlines() if line.startswith("E ")]
            errors = [line for line in said if re.match(r"[\w.]+(Error|Exception)\b", line)]
            self._events.emit(uncollected=errors[-1][:4000] if errors else text[-4000:], skipped=report.skipped)

    def pytest_deselected(self, items: list[Any]) -> None:
        self._deselected.update(number for item in items for number in self._numbers_of(item))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        self._is_started = True
        numbers = list(range(len(self._tests)))
        self._events.emit(unit=numbers)
        session.config.args = self._files
        session.config.hook.pytest_collection(session=session)
        self._events.emit(collecting="")
        cases: dict[int, list[Any]] = {number: [] for number in numbers if self._settings["keeps_order"]}
        for item in session.items:
            for number in self._numbers_of(item):
                cases.setdefault(number, []).append(item)
        for number in numbers:
            cases.setdefault(number, [])
            if self._settings["selects_files"] and is_left_out(
                    session.config, Path(os.path.abspath(self._tests[number]["file"]))):
                self._deselected.add(number)
                cases[number] = []
        self._run_all(cases)
        self._events.deadline(self._settings["start_limit"])
        return True

    def _run_all(self, cases: dict[int, list[Any]]) -> None:
        items = [item for number in cases for item in cases[number]] + [None]
        position, goes_on = 0, True
        for number in cases:
            position += len(cases[number])
            if not (goes_on := self._run(number, cases[number], items[position])):
                break
        self.receipts.finish_recording()
        self._events.emit(exited=0)
        if not goes_on:
            self._events.emit(stopped=True)

    def _run(self, number: int, items: list[Any], following: Any) -> bool:
        self._events.emit(running=number)
        self.receipts.forget_children()
        signal.setitimer(signal.ITIMER_PROF, self._tests[number]["busy_limit"])  # Its signal ends the process.
        passed = all([self.receipts.run(number, item, after) for item, after in zip(items, [*items[1:], following])])
        signal.setitimer(signal.ITIMER_PROF, 0)
        self._events.emit(finished=number, has_spawned=self.receipts.has_spawned(),
                          has_bindings="ctypes" in sys.modules or "cffi" in sys.modules,
                          deselected=self._settings["selects_tests"] and number in self._deselected and not items)
        return passed or not self._settings["fail_fast"]
