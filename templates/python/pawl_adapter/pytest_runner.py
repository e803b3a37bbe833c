"""Runs pytest on the files of some regressions, with pawl's plugin."""

from __future__ import annotations

import importlib.util
import json
import os
import sys

from .channel import Json, Refusal, answer_of, to_line


def main(settings_file: str) -> None:
    with open(settings_file, encoding="utf-8") as file:
        settings = json.load(file)
    sys.path[:0] = settings["paths"]
    out = open(settings["results"], "ab", buffering=0)

    def run() -> Json:
        if importlib.util.find_spec("pytest") is None:
            raise Refusal(f"{sys.executable} has no pytest",
                          "install it (pip install pytest), or set PAWL_PYTHON to another interpreter")
        import pytest
        from .receipts import Receipts

        files = dict.fromkeys(os.path.abspath(test["file"]) for test in settings["tests"])
        # Plain asserts, because pytest trusts its cache of rewritten ones by a file's time and size.
        options = ["-q", "--assert=plain", "--tb=short", "--no-header", "--continue-on-collection-errors",
                   "-p", "no:faulthandler", "-o", "addopts=", "-o", "log_file=",
                   "-o", f"cache_dir={settings_file}.cache"]
        pytest.main([*options, *files], plugins=[Receipts(settings, out)])
        return {"done": True}

    out.write(to_line(answer_of(run)))
