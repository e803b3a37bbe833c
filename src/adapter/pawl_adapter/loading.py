"""Which of the project's files a session used, and which file asked for each."""

from __future__ import annotations

import os
import sys
import types
from typing import Any

from .places import Places


class Loading:
    def __init__(self, places: Places, note_reads: bool, generated: set[str]) -> None:
        """The `generated` test files share a process, but are nothing to each other."""
        self._places, self._generated = places, generated
        self._loaders: dict[str, str] = {}
        if note_reads:
            sys.addaudithook(self._audit)

    def _audit(self, event: str, arguments: Any) -> None:
        if event == "open" and isinstance(arguments[0], (str, os.PathLike)):
            path = os.path.abspath(arguments[0])
            if isinstance(path, str) and not path.endswith((".py", ".pyc")) and os.path.isfile(path):
                self._note(path)

    def _note(self, path: str) -> None:
        file = self._places.in_repository(path)
        if not file or file in self._loaders or file in self._generated:
            return
        frame: types.FrameType | None = sys._getframe()
        while frame and not self._places.in_repository(frame.f_code.co_filename):
            frame = frame.f_back
        self._loaders[file] = self._places.in_repository(frame.f_code.co_filename) if frame else ""

    def note_import(self, path: str) -> None:
        self._note(path)

    def note_plugins(self, config: Any) -> None:
        """A plugin belongs to the runner, whoever imported it first."""
        paths = [getattr(plugin, "__file__", None) for plugin in config.pluginmanager.get_plugins()
                 if isinstance(plugin, types.ModuleType)]
        for path in [*paths, config.inipath]:
            if path and (file := self._places.in_repository(str(path))):
                self._loaders[file] = file

    def used_by(self, test_file: str) -> dict[str, str]:
        return {**self._loaders, test_file: ""}
