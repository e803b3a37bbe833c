"""Calls one function with generated witnesses. Hypothesis only generates; pawl replays and minimizes."""

from __future__ import annotations

import json
import os
import signal
import sys
import time

from .channel import Json, Refusal, to_line
from .places import Places
from .probing import probe
from .side_effects import SideEffects, Stop
from .strategies import witnesses
from .target import Target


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
