"""Spares pytest the work whose result nobody reads. Where a version lacks a private name, it is only slower."""

from __future__ import annotations

import contextlib
import fnmatch
import functools
import os
from pathlib import Path
from typing import Any

import pytest

REPORTERS = ("terminalreporter", "lfplugin", "nfplugin")
REPORTS = ("pytest_runtest_logstart", "pytest_runtest_logreport", "pytest_runtest_logfinish")
PHASES = ("pytest_runtest_setup", "pytest_runtest_call", "pytest_runtest_teardown")


class OnlyNamedFiles:
    """For each file that it is given, pytest 8 and later collects all that stand beside it, and throws them away."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """pytest does not ask about a file that is named, or about the folders above it."""
        return collection_path.name != "__init__.py" or None

    def pytest_collectstart(self, collector: Any) -> None:
        if isinstance(collector, getattr(pytest, "Directory", ())) and "collect" not in vars(collector):
            collect = collector.collect
            collector.collect = functools.lru_cache(maxsize=None)(lambda: list(collect()))


def unhook(config: Any, name: str, hooks: tuple[str, ...]) -> None:
    """The plugin stays registered, because others look it up by its name."""
    plugin = config.pluginmanager.get_plugin(name)
    for hook in (getattr(config.hook, hook) for hook in hooks):
        if hasattr(hook, "_remove_plugin") and any(one.plugin is plugin for one in hook.get_hookimpls()):
            hook._remove_plugin(plugin)


def skip_reports(config: Any) -> None:
    for name in REPORTERS:
        unhook(config, name, REPORTS)


def compile_patterns(config: Any) -> None:
    """Or each fork would do so for itself."""
    for pattern in (*config.getini("python_files"), "__init__.py"):
        fnmatch.fnmatch("", pattern)


def find_packages_once(config: Any, files: list[str]) -> None:
    """pytest 7 looks for packages above each file that it is given. One file of each folder finds them all."""
    manager = config.pluginmanager
    if is_inside := getattr(manager, "_is_in_confcutdir", None):
        later = {file for before, file in zip(files, files[1:]) if os.path.dirname(before) == os.path.dirname(file)}
        manager._is_in_confcutdir = lambda path: str(path) not in later and is_inside(path)


def import_packages(item: Any) -> None:
    """pytest 8 and later leave that to a test's set-up, where it would cost each test a fork. That reports errors."""
    for node in item.listchain():
        if isinstance(node, pytest.Package) and node.path.is_dir():
            with contextlib.suppress(Exception, pytest.skip.Exception):
                pytest.Module.from_parent(node, path=node.path / "__init__.py").obj


def prepare_plain_tests(session: Any) -> None:
    """For tests without fixtures: only a fixture can read what one test printed, or where it stands."""
    if manager := session.config.pluginmanager.get_plugin("capturemanager"):
        unhook(session.config, "capturemanager", PHASES)
        manager.resume_global_capture()
    session.gethookproxy = functools.lru_cache(maxsize=None)(session.gethookproxy)
    import_packages(session.items[0])
    for item in session.items:
        vars(item)["location"] = item.nodeid.partition("::")[0], 0, item.name
