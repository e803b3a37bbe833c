"""Keeps generated calls from changing anything outside their process."""

from __future__ import annotations

import os
import sys
import tempfile
from typing import Any

from .places import Places

WRITING_EVENTS = {"os.remove", "os.rename", "os.rmdir", "os.mkdir", "os.chmod", "os.chown", "os.truncate", "os.link",
                  "os.symlink", "os.utime", "shutil.rmtree", "sqlite3.connect"}
OUTSIDE_EVENTS = {"os.system", "os.exec", "os.posix_spawn", "subprocess.Popen", "socket.connect", "socket.sendto",
                  "socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr", "socket.bind",
                  "webbrowser.open", "os.kill", "os.killpg"}


class Stop(BaseException):
    """Ends the search; Hypothesis lets it through."""


class SideEffects:
    """Stops a call before it writes outside the temporary folder, starts a program or uses the network.

    This is a net for accidents. It sees only what Python's audit events show.
    """

    def __init__(self, places: Places) -> None:
        self.watching, self.seen = False, ""
        self._root, self._scratch = places.root, os.path.realpath(tempfile.gettempdir())
        self._bytecode = os.environ["PAWL_BYTECODE"]
        sys.addaudithook(self._audit)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self.watching:
            return
        writes = event in WRITING_EVENTS or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
        paths = arguments[:2] if event in ("os.rename", "os.link", "os.symlink") else arguments[:1]
        if event in OUTSIDE_EVENTS or (writes and not all(map(self._is_scratch, paths))):
            self.seen = event
            raise Stop

    def _is_scratch(self, path: Any) -> bool:
        if isinstance(path, int) or path in (os.devnull, ":memory:"):
            return True
        real = os.path.realpath(os.fsdecode(path)) + "/"
        if real.startswith(self._bytecode + "/"):
            return True  # A call that imports a module has pawl's cache write it.
        return real.startswith(self._scratch + "/") and not real.startswith(self._root + "/")
