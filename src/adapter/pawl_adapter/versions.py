"""Loads two versions of the project side by side, each in a process of its own."""

from __future__ import annotations

import contextlib
import gc
import os
from multiprocessing.connection import Pipe

from . import checkout
from .channel import Json, Refusal
from .fix_site import FixSite
from .outcomes import Outcome, Side
from .places import Places
from .target import import_module


def cpu_time() -> float:
    return sum(os.times()[:4])


def load(settings: Json, site: FixSite) -> Places:
    checkout.enter(settings)
    places = Places(settings)
    places.import_from_source()
    for module in site.modules:
        import_module(module)
    gc.freeze()  # A collection in a fork would copy every page.
    return places


class Undone:
    """The code without the fix. It has to be started before this process imports any of the project."""

    def __init__(self, settings: Json, site: FixSite) -> None:
        self.cpu_time = 0.0
        self._pipe, theirs = Pipe()
        if os.fork() == 0:
            with contextlib.suppress(BaseException):
                self._pipe.close()
                try:
                    side = Side(load(settings, site), None)
                    theirs.send(("", cpu_time()))
                except Refusal as refusal:
                    theirs.send((str(refusal), 0))
                while True:
                    theirs.send((side.run(*theirs.recv()), cpu_time()))
            os._exit(0)
        theirs.close()

    def wait(self) -> None:
        problem, self.cpu_time = self._pipe.recv()
        if problem:
            raise Refusal(problem, "later code depends on the fix; write the test by hand")

    def run(self, calls: list[Json], limit: float) -> list[Outcome | None]:
        self._pipe.send((calls, limit))
        outcomes, self.cpu_time = self._pipe.recv()
        return list(outcomes)
