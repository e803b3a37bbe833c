"""Lets pytest read the project's settings itself, and takes back those that write, distribute, select or stop."""

from __future__ import annotations

import os
from typing import Any, Generator

import pytest

from .channel import Json

# By the names under which pytest and its common plugins keep their options.
NEUTRAL: Json = {
    "numprocesses": 0, "dist": "no", "distload": False, "tx": [], "looponfail": False, "forked": False,
    "cov_source": [], "no_cov": False, "xmlpath": None, "htmlpath": None, "json_report": False, "report_log": None,
    "allure_report_dir": None, "pastebin": None, "debug": None, "log_file": os.devnull,
    "collectonly": False, "setuponly": False, "setupplan": False, "usepdb": False, "trace": False, "pyargs": False,
    "lf": False, "failedfirst": False, "newfirst": False, "stepwise": False, "testmon": False, "reruns": 0,
    "maxfail": 0, "doctestmodules": False, "update_snapshots": False, "snapshot_update": False,
    "reuse_db": False,
}
SELECTING: Json = {"markexpr": "", "keyword": "", "deselect": None, "ignore": None, "ignore_glob": None}


class Options:
    def __init__(self, settings: Json, files: list[str]) -> None:
        self._files, self._cache = files, settings["results"] + ".cache"
        self._neutral = {**NEUTRAL, **({} if settings["selects_tests"] else SELECTING), "file_or_dir": files}

    def _take_back(self, options: Any) -> None:
        vars(options).update({name: value for name, value in self._neutral.items() if hasattr(options, name)})

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any, parser: Any,
                                      args: list[str]) -> Generator[None, Any, None]:
        self._take_back(early_config.known_args_namespace)
        early_config._inicache["cache_dir"] = self._cache
        yield
        # The options of a plugin that this interpreter lacks, such as --cov, are no reason to stop.
        if early_config.getini("addopts"):
            unknown = set(parser.parse_known_and_unknown_args(args)[1])
            args[:] = [word for word in args if word not in unknown or word in self._files]

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Generator[None, Any, None]:
        self._take_back(config.option)
        config.args = list(self._files)
        if hasattr(config.option, "reuse_db"):  # pytest-django then gives this session a database of its own.
            os.environ["TOX_PARALLEL_ENV"] = f"pawl{os.getpid()}"
        yield
