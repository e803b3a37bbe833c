"""Spares pytest the work whose result nobody reads. For a small test, that is a third of its time."""

from __future__ import annotations

import functools
import os
from typing import Any

REPORTERS = ("terminalreporter", "lfplugin", "nfplugin")
REPORTS = ("pytest_runtest_logstart", "pytest_runtest_logreport", "pytest_runtest_logfinish")
PHASES = ("pytest_runtest_setup", "pytest_runtest_call", "pytest_runtest_teardown")


def unhook(config: Any, name: str, hooks: tuple[str, ...]) -> None:
    """The plugin stays registered, because others look it up by its name."""
    plugin = config.pluginmanager.get_plugin(name)
    for hook in (getattr(config.hook, hook) for hook in hooks):
        if any(implementation.plugin is plugin for implementation in hook.get_hookimpls()):
            hook._remove_plugin(plugin)


def skip_reports(config: Any) -> None:
    for name in REPORTERS:
        unhook(config, name, REPORTS)


def find_packages_once(config: Any, files: list[str]) -> None:
    """pytest 7 looks for packages above each file that it is given. One file of each folder finds them all."""
    manager = config.pluginmanager
    if is_inside := getattr(manager, "_is_in_confcutdir", None):
        later = {file for before, file in zip(files, files[1:]) if os.path.dirname(before) == os.path.dirname(file)}
        manager._is_in_confcutdir = lambda path: str(path) not in later and is_inside(path)


def prepare_plain_tests(session: Any) -> None:
    """For tests without fixtures: only a fixture can read what one test printed, or where it stands."""
    if manager := session.config.pluginmanager.get_plugin("capturemanager"):
        unhook(session.config, "capturemanager", PHASES)
        manager.resume_global_capture()
    session.gethookproxy = functools.lru_cache(maxsize=None)(session.gethookproxy)
    for item in session.items:
        vars(item)["location"] = item.nodeid.partition("::")[0], 0, item.name
