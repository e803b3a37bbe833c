"""The pytest plugin that decides which tests share a process.

A session forks for each unit: one hand-written file, or all the files that pawl wrote. A unit collects its files and
forks for each test. So no test sees what another file or test left behind, and pytest starts only once. A fork goes on
with the next unit or test only if it is sure that nothing was left.

Events: unit (the tests about to be collected), collecting, uncollected, running, case, finished, exited (a fork ended
well), died (it did not), context (coverage) and stopped.
"""

from __future__ import annotations

import atexit
import fnmatch
import gc
import os
import re
import signal
import threading
import warnings
from pathlib import Path
from typing import Any, Callable, TypeVar

import pytest

from . import shortcuts
from .channel import Json
from .events import Events, leave
from .places import Places
from .receipts import Receipts
from .residue import FileResidue, TestResidue
from .snapshots import Snapshots
from .source_index import index_of

# How a fork says that it ended well, in codes that no test is likely to exit with.
FINISHED, STOPPED = 75, 76
Part = TypeVar("Part")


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


def is_only_thread() -> bool:
    """`threading` does not know of a native library's threads. A trial fork lets those end that can."""
    if threading.active_count() == 1 and len(os.listdir("/proc/self/task")) > 1:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            os.waitpid(os.fork() or os._exit(0), 0)
    return threading.active_count() == len(os.listdir("/proc/self/task")) == 1


class Sessions:
    def __init__(self, settings: Json, events: Events) -> None:
        self._settings, self._events, self._places = settings, events, Places(settings)
        self._tests: list[Json] = settings["tests"]
        self._generated = {test["file"] for test in self._tests if test["generated"]}
        self._bound = {file for test in self._tests for file in test["files"]}
        self._snapshots = Snapshots(self._places)
        self._places.import_from_source(self._is_hand_written, self._snapshots.take)
        self.receipts = Receipts(settings, events, self._places, self._snapshots)
        self._unit: list[int] = []
        self._numbers: dict[tuple[str, str], list[int]] = {}
        for number, test in enumerate(self._tests):
            self._numbers.setdefault((test["file"], test["name"]), []).append(number)
        self._names = {part for test in self._tests for part in test["name"].split("::")}
        self._deselected: set[int] = set()
        self._is_fork = False

    def _is_hand_written(self, file: str) -> bool:
        return file not in self._generated and (file in self._bound or bool(self._places.test_side.search(file)))

    def _numbers_of(self, item: Any) -> list[int]:
        owners = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
        name = "::".join([*owners, item.name.partition("[")[0]])
        return self._numbers.get((self._places.relative(str(item.path)), name), [])

    def _may_fork(self, parts: int) -> bool:
        """Threads do not survive a fork. Then only the first part runs, and pawl asks again for the others."""
        return bool(self._settings["fork"]) and parts > 1 and is_only_thread()

    def _fork(self) -> int | None:
        """None in the child; in the parent, the child's exit code once it has ended."""
        child = os.fork()
        status = child and os.waitpid(child, 0)[1]
        self.receipts.forget_children()
        if child == 0:
            atexit._clear()
            self._is_fork = True
            return None
        code = os.waitstatus_to_exitcode(status)
        self._events.emit(**{"exited" if code in (FINISHED, STOPPED) else "died": status})
        self._events.deadline(self._settings["start_limit"], force=True)
        return code

    def _run_apart(self, parts: list[Part], forks: bool, run: Callable[[Part], bool],
                   is_clean: Callable[[Part], bool]) -> bool:
        """Gives each part a process in which no other left anything behind. Returns whether the session goes on."""
        while parts:
            done, tell = os.pipe()
            forks = forks and not (self._is_fork and len(parts) == 1)  # Nothing needs this process after its last.
            code = self._fork() if forks else None
            if code is None:
                for part in parts[:1 << 15]:  # A pipe holds that many bytes.
                    os.write(tell, b".")
                    if not (goes_on := run(part)) or part is parts[-1] or not is_clean(part):
                        break
                if forks:
                    leave(FINISHED if goes_on else STOPPED)
                os.close(done)
                os.close(tell)
                return goes_on
            os.write(tell, b".")
            parts = parts[max(1, len(os.read(done, 1 << 16)) - 1):]
            os.close(done)
            os.close(tell)
            if code == STOPPED:
                return False
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> bool | None:
        """Each unit collects its own files."""
        return None if self._unit else True

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, name: str) -> list[Any] | None:
        """In a large file, collecting the other tests would cost more than running these."""
        return None if name in self._names else []

    def pytest_collectstart(self, collector: Any) -> None:
        if isinstance(collector, pytest.Module) and not isinstance(collector, pytest.Package):
            self._events.emit(collecting=self._places.relative(str(collector.path)))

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
        shortcuts.skip_reports(session.config)
        shortcuts.compile_patterns(session.config)
        units: dict[str, list[int]] = {}
        for number, test in enumerate(self._tests):
            is_apart = self._settings["fork"] and not test["generated"]
            units.setdefault(test["file"] if is_apart else "", []).append(number)
        # coverage.py cannot go on in a fork.
        forks = self._may_fork(len(units)) and not self._settings["coverage"]
        residue = FileResidue(self._places)

        def clear(_: list[int]) -> bool:
            if not forks or not residue.clear(session.items):
                return False
            self._snapshots.forget(lambda file: self._places.in_repository(file) not in self._places.imported)
            return True

        self._run_apart(list(units.values()), forks, lambda unit: self._run_unit(session, unit), clear)
        if forks:
            self._events.emit(unit=[])
        return True

    def _run_unit(self, session: Any, unit: list[int]) -> bool:
        self._unit = unit
        self._events.emit(unit=unit)
        session.config.args = list(dict.fromkeys(os.path.abspath(self._tests[number]["file"]) for number in unit))
        if len(session.config.args) > 1:
            shortcuts.find_packages_once(session.config, session.config.args)
        session.config.hook.pytest_collection(session=session)
        if self._settings["fork"] and self._tests[unit[0]]["generated"] and session.items and not any(
                item.fixturenames for item in session.items):
            shortcuts.prepare_plain_tests(session)
        self._events.emit(collecting="")
        cases: dict[int, list[Any]] = {number: [] for number in unit}
        for item in session.items:
            for number in self._numbers_of(item):
                cases[number].append(item)
        for number, items in cases.items():
            # The cases after those that are asked for cannot change their results.
            wanted = [end for end, item in enumerate(items, 1) if item.name in self._tests[number]["last_cases"]]
            del items[max(wanted, default=len(items)):]
        for number in unit if self._settings["selects_files"] else []:
            if is_left_out(session.config, Path(os.path.abspath(self._tests[number]["file"]))):
                self._deselected.add(number)
                cases[number] = []
        goes_on = self._run_one_by_one(cases) if self._settings["fork"] else self._run_together(cases)
        self._events.deadline(self._settings["start_limit"])
        if not goes_on:
            self._events.emit(stopped=True)
        return goes_on

    def _run_together(self, cases: dict[int, list[Any]]) -> bool:
        items = [item for number in cases for item in cases[number]] + [None]
        position, goes_on = 0, True
        for number in cases:
            position += len(cases[number])
            if not (goes_on := self._run(number, cases[number], items[position])):
                break
        self.receipts.finish_recording()
        self._events.emit(exited=0)
        return goes_on

    def _run_one_by_one(self, cases: dict[int, list[Any]]) -> bool:
        self.receipts.finish_recording()
        first = self._tests[self._unit[0]]
        forks = self._may_fork(len(cases))
        shares = len(cases) > 1 and first["generated"] and not self._settings["coverage"]
        residue = TestResidue(self._places) if shares else None
        if forks and self._settings["expects_failures"] and not shares:
            index_of(os.path.abspath(first["file"]))  # Once, and not in each fork.
        if forks:
            gc.collect(1)  # Or each fork would go through the new objects, and so copy their pages.

        def run(number: int) -> bool:
            self.receipts.start_recording()
            goes_on = self._run(number, cases[number], None)
            self.receipts.finish_recording()
            return goes_on

        return self._run_apart(list(cases), forks, run,
                               lambda number: residue is not None and residue.is_clean(cases[number]))

    def _run(self, number: int, items: list[Any], following: Any) -> bool:
        self._events.emit(running=number)
        signal.setitimer(signal.ITIMER_PROF, self._tests[number]["busy_limit"])  # Its signal ends the process.
        passed = all([self.receipts.run(number, item, after) for item, after in zip(items, [*items[1:], following])])
        signal.setitimer(signal.ITIMER_PROF, 0)
        loaded = sorted(self._places.imported - self._generated - {""})
        self._events.emit(finished=number, loaded=loaded, has_spawned=self.receipts.has_spawned(),
                          deselected=self._settings["selects_tests"] and number in self._deselected and not items)
        return passed or not self._settings["fail_fast"]
