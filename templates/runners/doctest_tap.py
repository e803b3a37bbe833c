"""Runs the doctests of one file under pytest's settings, and prints a point of TAP for each example that fails."""

import os
import sys
from typing import Any, Generator

import pytest
from tap_points import point


class Report:
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Generator[None, Any, None]:
        vars(config.option).update(numprocesses=0, dist="no", maxfail=0, cov_source=[])
        yield

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if hasattr(item, "dtest")]

    def pytest_runtest_makereport(self, item: Any, call: Any) -> None:
        error = call.excinfo.value if call.excinfo else None
        if isinstance(error, pytest.skip.Exception) or (error is None and call.when == "call"):
            point(item.name, is_skipped=error is not None)
        elif error is not None:
            for failure in getattr(error, "failures", [error]):
                seen = getattr(failure, "got", None) or repr(getattr(failure, "exc_info", [None, failure])[1])
                source = failure.example.source if hasattr(failure, "example") else ""
                point(item.name, f"{source.strip()} gives {seen.strip()}")


sys.path[:1] = [os.getcwd(), os.path.abspath("src")]
sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", "--doctest-continue-on-failure", *sys.argv[1:]], [Report()]))
