"""One pytest session, on the files of some regressions, with pawl's plugins."""

from __future__ import annotations

import json
import os

from . import checkout
from .channel import Json, answer_of
from .events import Events, leave


def run(settings: Json) -> None:
    """Never returns."""
    events = Events(settings)

    def session() -> Json:
        import pytest

        from .options import Options
        from .sessions import Sessions
        # One file of each folder is enough for pytest to find its settings.
        files = list({os.path.dirname(test["file"]): os.path.abspath(test["file"])
                      for test in settings["tests"]}.values())
        sessions = Sessions(settings, events)
        # Plain asserts, because pytest trusts its cache of rewritten ones by a file's time and size.
        pytest.main(["-q", "--assert=plain", "--tb=short", "--no-header", "--continue-on-collection-errors",
                     f"--basetemp={settings['results']}.tmp", *files],
                    plugins=[Options(settings, files), sessions, sessions.receipts])
        return {"done": True}

    events.emit(**answer_of(session))
    leave(0)


def main(settings_file: str) -> None:
    with open(settings_file, encoding="utf-8") as file:
        settings = json.load(file)
    checkout.enter(settings)
    run(settings)
