"""A pytest plugin that lets `pawl audit --import` use a pytest-cov run, with or without xdist.

    pytest -p pawl_evidence --cov --cov-branch --cov-context=test --pawl-evidence=evidence.json

It binds each test's outcomes to the hash of the coverage data, the list of tests, and the hashes of the sources.
"""

from __future__ import annotations

import hashlib
import json
import os
import time
from pathlib import Path
from typing import Any

import pytest


def pytest_addoption(parser: Any) -> None:
    parser.addoption("--pawl-evidence", metavar="FILE", help="write evidence for `pawl audit --import`")


def pytest_configure(config: Any) -> None:
    if config.getoption("pawl_evidence") and not hasattr(config, "workerinput"):
        config.pluginmanager.register(Evidence(Path(config.getoption("pawl_evidence")).absolute()))


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


class Evidence:
    def __init__(self, file: Path) -> None:
        self.file, self.began = file, time.time()
        self.inventory: list[str] = []
        self.reports: list[dict[str, Any]] = []
        file.unlink(missing_ok=True)

    def pytest_collection_finish(self, session: Any) -> None:
        self.inventory = [item.nodeid for item in session.items]

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self.inventory = list(ids)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if hasattr(report, "context") and report.passed:  # A subtest, which is part of its test's call.
            return
        outcome = "skipped" if hasattr(report, "wasxfail") else report.outcome
        self.reports.append({"test": report.nodeid, "phase": report.when, "outcome": outcome,
                             "seconds": report.duration})

    def pytest_unconfigure(self, config: Any) -> None:
        controller = getattr(config.pluginmanager.getplugin("_cov"), "cov_controller", None)
        if controller is None:
            raise pytest.UsageError("--pawl-evidence needs --cov")
        data, root = controller.cov.get_data(), config.rootpath
        data_file = Path(data.data_filename())
        files = {root / name for name in [*data.measured_files(), *(test.split("::")[0] for test in self.inventory)]}
        # A file that changed during the run gets no hash, so that it is refused as stale.
        sources = [{"file": str(path.relative_to(root)),
                    "sha256": sha256(path) if path.stat().st_mtime <= self.began else ""}
                   for path in sorted(files) if path.is_relative_to(root) and path.is_file()]
        self.file.write_text(json.dumps({
            "schema": "pawl.evidence/v1", "root": str(root),
            "data_file": os.path.relpath(data_file, self.file.parent), "data_sha256": sha256(data_file),
            "sources": sources, "inventory": self.inventory, "reports": self.reports}, indent=1), encoding="utf-8")
