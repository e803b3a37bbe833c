"""Imports pytest once, and runs each session that pawl asks for in a fork."""

from __future__ import annotations

import contextlib
import gc
import importlib.metadata
import importlib.util
import json
import os
import select
import sys
import time

from . import checkout, pytest_runner
from .channel import CHANNEL, Json, Refusal, serve, to_line


def preload() -> None:
    """Importing is most of what starting pytest costs. An import that fails here fails again where it is reported."""
    gc.disable()  # Imports leave next to no garbage.
    with contextlib.suppress(Exception):
        import _pytest.config
        for name in _pytest.config.default_plugins:
            importlib.import_module(f"_pytest.{name}")
        for name in ("pdb", "faulthandler", ".sessions"):  # pytest imports the first two as it starts.
            importlib.import_module(name, __package__)
        plugins = [one for one in importlib.metadata.distributions()
                   if any(point.group == "pytest11" for point in one.entry_points)]
        for point in (point for one in plugins for point in one.entry_points if point.group == "pytest11"):
            importlib.import_module(point.module)
    gc.freeze()
    gc.enable()


def run_session(settings: Json) -> None:
    checkout.enter(settings)
    if checkout.shadows_loaded_module(settings):
        # The project is pytest, a plugin or something that they import, so its own version has to load.
        with open(settings["results"] + ".json", "w", encoding="utf-8") as file:
            json.dump(settings, file)
        os.set_inheritable(settings["watchdog"], True)
        os.execv(sys.executable, [sys.executable, "-B", sys.argv[0], "session", file.name])
    pytest_runner.run(settings)


def keep_time(deadlines: int, limit: float, child: int) -> int | None:
    """The session's wait status, or None once it outlasts the last limit that it sent."""
    ends = time.monotonic() + limit
    while time.monotonic() < ends:
        # A process that a test left behind may hold the pipe open, so its end is not waited for.
        if select.select([deadlines], [], [], min(0.05, max(0, ends - time.monotonic())))[0]:
            limits = os.read(deadlines, 1 << 16).split()
            if limits:
                ends = time.monotonic() + float(limits[-1])
            else:
                time.sleep(0.0005)
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            return status
    return None


def handle(settings: Json) -> Json:
    if importlib.util.find_spec("pytest") is None:
        raise Refusal(f"{sys.executable} has no pytest",
                      "install it (pip install pytest), or set PAWL_PYTHON to another interpreter")
    deadlines, settings["watchdog"] = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os.close(CHANNEL)
            os.close(deadlines)
            run_session(settings)
        except BaseException:
            sys.excepthook(*sys.exc_info())
        os._exit(1)
    os.close(settings["watchdog"])
    status = keep_time(deadlines, settings["start_limit"], child)
    os.close(deadlines)
    if status is None:
        with open(settings["results"], "ab") as out:
            out.write(b"\n" + to_line({"timed_out": True}))
        os._exit(1)  # pawl then ends the whole process group.
    return {"status": status}


def main(_: str) -> None:
    preload()
    serve(dict, handle)
