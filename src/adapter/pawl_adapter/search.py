"""Calls one function with generated witnesses. Hypothesis only generates; pawl replays and minimizes."""

from __future__ import annotations

import json
import os
import signal
import sys
import tempfile
import time
from typing import Any

from .channel import Json, Refusal, to_line
from .places import Places
from .probing import probe
from .strategies import witnesses
from .target import Target

WRITING_EVENTS = {"os.remove", "os.rename", "os.rmdir", "os.mkdir", "os.chmod", "os.chown", "os.truncate", "os.link",
                  "os.symlink", "os.utime", "shutil.rmtree", "sqlite3.connect"}
OUTSIDE_EVENTS = {"os.system", "os.exec", "os.posix_spawn", "subprocess.Popen", "socket.connect", "socket.sendto",
                  "socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr", "socket.bind",
                  "webbrowser.open"}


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


def search(target: Target, places: Places, request: Json) -> Json:
    """Appends failing witnesses to the `found` file. The `current` file names the one that is running."""
    from hypothesis import HealthCheck, Phase, Verbosity, errors, given, seed, settings

    name, deadline = request["callable"], time.monotonic() + request["time"]
    strategy = witnesses(target, target.function(name), request["siblings"], request["tame"])
    smallest: dict[str, int] = {}
    effects = SideEffects(places)
    current = os.open(request["current"], os.O_WRONLY | os.O_CREAT)

    def attempt(witness: Json, check: str) -> bool:
        signal.setitimer(signal.ITIMER_REAL, request["limit"])
        effects.watching = True
        result = probe(target, places, name, witness, [check], logged=False)
        effects.watching = False
        signal.setitimer(signal.ITIMER_REAL, 0)
        if effects.seen:
            raise Stop
        if "unborn" in result:  # The constructor is scanned by itself.
            return False
        line = to_line({"witness": witness, "property": check})
        cause = result.get("cause", result)
        key = result.get("refusal") or json.dumps(
            [cause.get("type"), cause.get("frames", [])[:2], check, "expected" in result])
        if result and len(line) < smallest.get(key, sys.maxsize):
            smallest[key] = len(line)
            with open(request["found"], "ab") as found:
                found.write(line)
        return not result

    @seed(request["seed"])
    @settings(max_examples=request["examples"], database=None, deadline=None, phases=[Phase.generate],
              suppress_health_check=list(HealthCheck), verbosity=Verbosity.quiet, derandomize=False)
    @given(strategy)
    def explore(witness: Json) -> None:
        if time.monotonic() > deadline:
            raise Stop
        line = to_line(witness)
        os.pwrite(current, line, 0)
        os.ftruncate(current, len(line))
        if attempt(witness, ""):
            for check in request["properties"]:
                attempt(witness, check)

    try:
        explore()
    except Stop:
        pass
    except (errors.HypothesisException, ValueError) as error:
        raise Refusal(f"Hypothesis cannot make its arguments: {error}", "simplify its type hints") from error
    if effects.seen:
        raise Refusal(f"it has side effects ({effects.seen})", "exclude it, or scan a function without them")
    return {}
