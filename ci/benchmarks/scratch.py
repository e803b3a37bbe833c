"""A scratch repository, and timing side by side."""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Callable, Iterable

PYTHON = os.environ.get("PAWL_PYTHON", sys.executable)


class Repository:
    def __init__(self, scratch: Path, existing: Path | None = None) -> None:
        self.scratch, self.root = scratch, existing or scratch / "project"
        self.env = {**os.environ, "PAWL_CACHE_DIR": str(scratch / "cache"), "PAWL_PYTHON": PYTHON}
        if not existing:
            self.root.mkdir()
            self.write(".gitignore", "__pycache__/\n.pytest_cache/\n")
            self.run("git", "init", "-q")

    def run(self, *argv: object, check: bool = True, feed: str = "") -> str:
        done = subprocess.run(list(map(str, argv)), cwd=self.root, env=self.env, input=feed, capture_output=True,
                              text=True, errors="replace")
        if check and done.returncode != 0:
            raise SystemExit(f"{argv} failed:\n{(done.stdout + done.stderr)[-2000:]}")
        return done.stdout

    def pawl(self, *arguments: object) -> Any:
        return json.loads(self.run("pawl", *arguments, "--json", "-"))

    def pytest(self, *tests: str) -> None:
        self.run("env", "PYTHONPATH=src", PYTHON, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider",
                 *(tests or ["tests"]))

    def write(self, name: str, text: str) -> None:
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def commit(self) -> None:
        self.run("git", "add", "-A")
        self.run("git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid", "-c", "gc.auto=0",
                 "commit", "-q", "--allow-empty", "-m", "Change")

    def inputs(self, texts: Iterable[str]) -> Path:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        for number, text in enumerate(texts):
            (folder / f"{number:05}").write_text(text)
        return folder


def medians(*actions: Callable[[], object], runs: int = 5) -> list[float]:
    """The median seconds of each action. They take turns, after one round that warms the caches."""
    rounds = [[seconds(action) for action in actions] for _ in range(runs + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:])]


def seconds(action: Callable[[], object]) -> float:
    began = time.monotonic()
    action()
    return time.monotonic() - began


def compare(what: str, first: float, other: str, second: float) -> str:
    return f"{what} {first:.3f} s / {other} {second:.3f} s = {first / second:.2f}"
