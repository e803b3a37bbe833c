"""Runs one file with `manage.py test`, and prints each of its tests as a point of TAP."""

import runpy
import sys
import traceback
import unittest
from typing import Any

from tap_points import point


def report(method: str, is_skipped: bool = False) -> None:
    original = getattr(unittest.TestResult, method)

    def reporting(self: Any, test: Any, *details: Any) -> None:
        original(self, test, *details)
        error = details[-1] if details and not is_skipped else None
        if error or method != "addSubTest":
            said = f"{traceback.format_exception_only(*error[:2])[-1]}stack:\n" if error else ""
            point(".".join(getattr(test, "test_case", test).id().split(".")[-2:]),
                  said + "".join(traceback.format_exception(*error)) if error else "", is_skipped)

    setattr(unittest.TestResult, method, reporting)


for name in ("addSuccess", "addFailure", "addError", "addSubTest"):
    report(name)
for name in ("addSkip", "addExpectedFailure"):
    report(name, is_skipped=True)
sys.path[0] = "."
sys.argv = ["manage.py", "test", "--noinput", "--parallel=1", sys.argv[1][:-len(".py")].replace("/", ".")]
runpy.run_path("manage.py", run_name="__main__")
