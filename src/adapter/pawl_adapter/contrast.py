"""Searches for a call on which today's code and the same with a fix undone differ."""

from __future__ import annotations

import collections
import functools
import inspect
import itertools
import json
import os
import time
from dataclasses import dataclass
from typing import Any, Callable

from .api import is_excluded, is_private, label_of, members_of, public_symbol, resolve
from .channel import Json, answer_of, to_line
from .differences import expectation
from .fix_site import FixSite
from .harvest import Recorder, record_doctests, record_tests
from .outcomes import Outcome, Side, in_child
from .side_effects import SideEffects
from .values import Names, literal
from .variation import Varier, smaller
from .versions import Undone, cpu_time, load

BATCH = 150
CALL_LIMIT = 0.25
HANG_LIMIT = 2.0


@dataclass
class Difference:
    call: Json
    expect: Json
    kind: tuple[Any, ...]  # Minimizing has to keep it.
    results: str
    doubt: int = 0  # How unlikely it is to be the bug that the fix was for.


def shown(data: Any) -> str:
    text = literal(data, Names())
    return text if len(text) < 90 else text[:87] + "..."


def difference_of(call: Json, today: Outcome | None, undone: Outcome | None) -> Difference | None:
    """Two exceptions of one class are the same, whatever they say."""
    if today is None or undone is None or (undone.raised and not undone.is_own):
        return None
    was = "it hangs" if undone.raised == "hang" else f"it raises {undone.raised.partition(':')[2]}"
    if today.raised:
        if today.raised == undone.raised or today.is_early or not today.is_deliberate or undone.is_early:
            return None
        results = [data for (watched, _), data in undone.views.items() if watched == "result"]
        was = was if undone.raised else f"it gives {shown(results[0])}" if results else "it raises nothing"
        return Difference(call, {"view": today.drain, "raises": today.raised, "was": was},
                          (today.raised, undone.raised),
                          f"today: it raises {today.raised.partition(':')[2]}\nwithout the fix: {was}", 1)
    if undone.raised:
        return Difference(call, {"view": today.drain} if today.drain else {}, ("", undone.raised), "")
    for (watched, view), data in today.views.items():
        is_plain = (watched, "") in today.views and (watched, "") in undone.views
        if (view and is_plain) or undone.views.get((watched, view), data) == data:
            continue
        was = shown(undone.views[watched, view])
        expect = {"of": watched, "view": view, **expectation(data, undone.views[watched, view]), "was": was}
        return Difference(call, expect, (watched, view),
                          f"today: {shown(data)}\nwithout the fix: {was}", int(view in ("repr", "str", "type")))
    return None


class Search:
    def __init__(self, job: Json, site: FixSite, today: Side, undone: Undone) -> None:
        self._job, self._site, self._today, self._undone = job, site, today, undone
        self._varier = Varier(site, job["seed"])
        # The calls to vary, each with its oddness: those that miss the fix's functions, enter them, and run its lines.
        self._queues: list[list[tuple[Json, int]]] = [[], [], []]
        self._features: set[Any] = set()
        self._seen: set[str] = set()
        self._patterns: set[str] = set()
        self._failures: collections.Counter[Any] = collections.Counter()
        self._objects: dict[str, list[Json]] = collections.defaultdict(list)
        self.found: dict[Any, Difference] = {}
        self.tried, self.reached = 0, False

    def _clock(self) -> float:
        """Seconds of CPU, so that a busy machine finds as much as a quiet one. Calls that only wait count too."""
        return cpu_time() + self._undone.cpu_time + time.monotonic() / 10

    def _invent(self, symbol: str) -> Json | None:
        """A call of a function or method, on an object that a test has built if there is one."""
        owner, _, name = symbol.rpartition(".") if "." in symbol.partition(":")[2] else ("", "", "")
        is_method = bool(owner) and not isinstance(inspect.getattr_static(resolve(owner), name, None),
                                                   (staticmethod, classmethod))
        try:
            public = public_symbol(resolve(owner if is_method else symbol))
        except ValueError:
            return None
        varier = self._varier
        if not is_method or name == "__init__":
            return {"$call": public, **varier.fresh(public)}
        if name not in members_of(public):
            if not members_of(public):
                return None
            name = varier.chance.choice(list(members_of(public)))
        made = varier.chance.choice(self._objects[public] or [{"$call": public, **varier.fresh(public)}])
        return {**made, "then": [*made.get("then", []), varier.step(public, name)]}

    def _next(self) -> tuple[Json | None, int]:
        chance, self._varier.is_odd = self._varier.chance, False
        weights = [weight * bool(queue) for weight, queue in zip((1, 4, 8), self._queues)]
        is_known = any(odd == 0 for queue in self._queues[1:] for _, odd in queue[:20])
        if not any(weights) or chance.random() < (0.05 if is_known else 0.5):
            symbols = sorted(self._site.changed if chance.random() < 0.5 else self._site.callers)
            return self._invent(chance.choice(symbols)) if symbols else None, int(self._varier.is_odd)
        queue = chance.choices(self._queues, weights)[0]
        call, odd = min(chance.choice(queue), chance.choice(queue), key=lambda entry: entry[1])
        for _ in range(chance.choice([1, 1, 1, 2, 2, 3])):
            call = self._varier.call(call)
        return call, odd + self._varier.is_odd

    def _new_calls(self) -> list[tuple[Json, int]]:
        entries = []
        for call, odd in (self._next() for _ in range(BATCH)):
            text = json.dumps(call)
            is_new = text not in self._seen and len(text) < 8000
            if call and odd < 3 and is_new and not is_excluded(call, self._job["exclude"]):
                self._seen.add(text)
                entries.append((call, odd))
        return entries

    def _closeness(self, outcome: Outcome) -> int:
        return 2 if any(line in self._site.lines[file] for file, _, line in outcome.lines) else int(bool(outcome.lines))

    def _try(self, entries: list[tuple[Json, int]], are_seeds: bool) -> None:
        outcomes = self._today.run([call for call, _ in entries], CALL_LIMIT)
        self.tried += sum(outcome is not None for outcome in outcomes)
        close = [(call, odd, outcome) for (call, odd), outcome in zip(entries, outcomes)
                 if outcome and outcome.raised != "hang" and (outcome.lines or are_seeds)]
        for (call, odd, today), undone in zip(close, self._undone.run([call for call, _, _ in close], CALL_LIMIT)):
            closeness, label = self._closeness(today), label_of(call)
            self.reached |= closeness == 2
            if not today.raised and undone and not undone.raised:
                odd = min(odd, 1)  # Both versions take it, so it is at least no nonsense.
            result = today.views.get(("result", ""))
            features = {(label, odd > 0, item) for item in [*today.lines, (today.raised, type(result), bool(result))]}
            is_of_use = closeness or call["$call"] in self._objects or is_of_site(call["$call"], self._site)
            # Lines say little about a pattern or a formula, so some calls are kept for no reason.
            drifts = closeness == 2 and not odd and not today.raised and self._varier.chance.random() < 0.01
            if is_of_use and (are_seeds or drifts or features - self._features):
                self._queues[closeness].append((call, odd))
                self._features |= features
            for pattern in today.patterns - self._patterns if len(self._patterns) < 12 else ():
                self._patterns.add(pattern)
                self._varier.add_literal(pattern, 0)
            if found := difference_of(call, today, undone):
                found.doubt += 2 * odd + 2 * is_private(label)
                key = label, found.kind
                if found.doubt < 5 and self._failures[key] < 3 and (
                        key not in self.found or rank(found) < rank(self.found[key])):
                    self.found[key] = found

    def _differences(self, calls: list[Json], limit: float) -> list[Difference | None]:
        return list(map(difference_of, calls, self._today.run(calls, limit), self._undone.run(calls, limit)))

    def _holds(self, found: Difference) -> bool:
        """In processes of its own, every time, and without a look at the clock."""
        today = self._today.run([found.call], HANG_LIMIT, True)[0]
        places = [*(self._job[side]["root"] for side in ("today", "undone")), os.environ["TMPDIR"],
                  os.path.expanduser("~")]
        text = json.dumps([found.call, found.expect])
        if not today or ("was" in found.expect and not today.is_steady) or '"$float": "nan"' in json.dumps(
                found.expect) or any(len(place) > 1 and place in text for place in places):
            return False
        again = (self._differences([found.call], HANG_LIMIT)[0] for _ in range(1 if "hang" in found.kind else 3))
        return all(one and (one.kind, one.expect) == (found.kind, found.expect) for one in again)

    def _minimize(self, found: Difference) -> Difference:
        deadline = self._clock() + max(3, self._job["time"] / 2)
        candidates = smaller(found.call)
        while (calls := list(itertools.islice(candidates, 60))) and self._clock() < deadline:
            same = [one for one in self._differences(calls, CALL_LIMIT) if one and one.kind == found.kind
                    and label_of(one.call) == label_of(found.call)]
            if same:
                same[0].doubt, found = found.doubt, same[0]
                candidates = smaller(found.call)
        return found

    def _settle(self) -> list[Difference]:
        settled = []
        for key, found in sorted(self.found.items(), key=lambda entry: rank(entry[1]))[:6]:
            del self.found[key]
            if not self._holds(found):
                self._failures[key] += 1
                continue
            small = self._minimize(found)
            settled += [small, found] if small is not found and self._holds(small) else [found]
            if len(settled) > 2:
                break
        return settled

    def run(self, seeds: list[Json]) -> list[Difference]:
        seeds = [call for call in seeds if not is_excluded(call, self._job["exclude"])]
        for call in seeds:
            self._varier.learn(call)
            if is_of_site(call["$call"], self._site) and members_of(call["$call"]):
                self._objects[call["$call"]].append(call)
        seeds.sort(key=lambda call: not is_of_site(call["$call"], self._site))
        start, total = self._clock(), self._job["time"]
        for first in range(0, len(seeds), BATCH):
            if self._clock() - start < total / 3:
                self._try([(call, 0) for call in seeds[first:first + BATCH]], True)
        while (spent := self._clock() - start) < total:
            # A doubtful difference waits for a better one.
            if self.found and spent >= total * min(found.doubt for found in self.found.values()) / 4:
                if settled := self._settle():
                    return settled
            if not (entries := self._new_calls()):
                break
            self._try(entries, False)
        return self._settle()


def rank(found: Difference) -> tuple[int, int]:
    return found.doubt, len(json.dumps([found.call, found.expect]))


@functools.lru_cache(maxsize=None)
def is_of_site(called: str, site: FixSite) -> bool:
    """Whether the function or class leads to the fix."""
    callee = resolve(called)
    return any(symbol == name or symbol.startswith(name + ".") for symbol in site.callers
               for holder in getattr(callee, "__mro__", [callee])
               for name in [f"{getattr(holder, '__module__', '')}:{getattr(holder, '__qualname__', '')}"])


def search(job: Json) -> Json:
    site = FixSite(job)
    undone = Undone(job["undone"], site)
    places = load(job["today"], site)

    def doctests(emit: Callable[[Json], None]) -> None:
        SideEffects(places).watching = True
        record_doctests(Recorder(places, site, emit), site)

    # An example in a docstring may call what the user has excluded.
    seeds = [] if job["exclude"] else in_child(doctests, 3)
    if job["tests"]:
        seeds += in_child(lambda emit: record_tests(Recorder(places, site, emit), job["tests"], job["result"]), 15)
    undone.wait()
    searcher = Search(job, site, Side(places, site), undone)
    found = [{"callable": label_of(one.call).replace(":", ".").removeprefix(job["today"]["module"] + "."),
              "witness": {**one.call, **({"$expect": one.expect} if one.expect else {})}, "results": one.results}
             for one in searcher.run(seeds)]
    return {"found": found, "tried": searcher.tried, "reached": searcher.reached}


def main(settings_file: str) -> None:
    with open(settings_file, encoding="utf-8") as file:
        job = json.load(file)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    answer = to_line(answer_of(lambda: search(job)))
    with open(job["result"], "wb") as result:
        result.write(answer)
    os._exit(0)
