"""Makes new calls from known ones, with the literals and patterns of a fix; and smaller ones."""

from __future__ import annotations

import collections
import datetime
import inspect
import random
import re
from typing import Any, Iterator

from .api import members_of, parameters_of
from .channel import Json
from .fix_site import FixSite
from .patterns import Sampler, parsed
from .values import encode

TEXTS = ["", " ", "a", "ab", "A", "a b", "0", "1", "-1", "1.5", "\n", "\r\n", "\t", "\u00e9", "a,b", "a.b", "/", "'",
         '"', "\\", "%", "_", "-", ":"]
NUMBERS = [0, 1, -1, 2, 3, 5, 10, 12, 100, 255, 256, 1000, 1024]
SAMPLES: dict[str, list[Any]] = {
    "none": [None], "bool": [True, False], "int": NUMBERS, "float": [0.0, 1.0, 0.5, -1.5], "str": TEXTS,
    "bytes": [{"$bytes": ""}, {"$bytes": "ab"}], "list": [[], [1], [1, 2, 3], ["a", "b"], [["a", 1], ["b", 2]]],
    "tuple": [{"$tuple": []}, {"$tuple": [1, 2]}], "set": [{"$set": []}, {"$set": [1, 2]}],
    "dict": [{}, {"a": 1}, {"a": 1, "b": 2}], "path": [{"$path": "a/b"}],
    "iterator": [{"$call": "builtins:iter", "args": [items]} for items in ([], [1, 2, 3])],
}
SEQUENCES = ("$tuple", "$set", "$frozenset")


def type_of(data: Any) -> str:
    if isinstance(data, dict):
        tag = next((key for key in data if key.startswith("$")), "$dict")
        return str(data["$call"]) if tag == "$call" else tag[1:]
    return "none" if data is None else type(data).__name__


def parts_of(data: Any) -> Iterator[Any]:
    """The value and all values in it."""
    yield data
    if type_of(data) in ("list", "dict") and not (isinstance(data, dict) and "$dict" in data):
        for item in data.values() if isinstance(data, dict) else data:
            yield from parts_of(item)
    elif type_of(data) == "tuple":
        yield from list(parts_of(data["$tuple"]))[1:]


def replaced(items: list[Any], position: int, *new: Any) -> list[Any]:
    return [*items[:position], *new, *items[position + 1:]]


class Varier:
    def __init__(self, site: FixSite, seed: int) -> None:
        self._site, self.chance = site, random.Random(seed)
        self.is_odd = False  # Set when a value gets a type that nothing suggests for it.
        self._by_name: dict[str, list[Any]] = collections.defaultdict(list)
        self._by_type: dict[str, list[Any]] = collections.defaultdict(list)
        self._steps: dict[str, list[Json]] = collections.defaultdict(list)
        self._texts: list[list[str]] = [[], [], TEXTS]  # The fix's, its functions', and any.
        self._patterns: list[list[str]] = [[], []]
        self._numbers: list[list[Any]] = [[], [], NUMBERS]
        for rank, literals in enumerate((site.hot, site.near)):
            for value in dict.fromkeys(literals):
                self.add_literal(value.decode("latin-1") if isinstance(value, bytes) else value, rank)
        self._signs = "".join(dict.fromkeys(re.findall(r"[^\w\s]", "".join(
            self._texts[0] + self._patterns[0])))) + " \n.-e0"
        self._sampler = Sampler(self.chance, self._signs)

    def add_literal(self, value: Any, rank: int) -> None:
        if not isinstance(value, str):
            self._numbers[rank] += [value] if abs(value) < 1e18 else []
        elif parsed(value):
            self._patterns[rank] += [value] if value not in self._patterns[rank][:50] else []
        elif re.search("%[YmdHM]", value):
            self._texts[rank].append(re.sub(r"%[a-zA-Z]", lambda code: datetime.datetime(
                2001, 2, 3, 16, 5, 6).strftime(code[0]), value))
        elif len(value) < 200:
            self._texts[rank].append(value)

    def learn(self, call: Json) -> None:
        """Takes note of the values in a call that the project makes."""
        for step in [call, *call.get("then", [])[-1:]]:
            names = [one.name for one in parameters_of(call["$call"], step.get("name", ""))]
            for name, value in [*zip(names, step.get("args", [])), *step.get("kwargs", {}).items()]:
                self._by_name[name].append(value)
                for part in parts_of(value):
                    self._by_type[type_of(part)].append(part)
        self._steps[call["$call"]] += call.get("then", [])[-1:]
        self._by_type[call["$call"]].append(call)

    def _ranked(self, pools: list[list[Any]]) -> Any:
        return self.chance.choice(self.chance.choice([pool for pool in [pools[0], *pools] if pool]))

    def _word(self) -> str:
        if any(self._patterns) and self.chance.random() < 0.45:
            return self._sampler.sample(self._ranked(self._patterns))
        return str(self.chance.choice(self._signs) if self.chance.random() < 0.25 else self._ranked(self._texts))

    def text(self, old: str) -> str:
        chance = self.chance
        tokens = re.findall(r"\d+|[^\W\d]+|.", old, re.DOTALL) if chance.random() < 0.7 else list(old)
        at = chance.choice([0, len(tokens), *[chance.randint(0, len(tokens))] * 6])
        digits = [position for position, token in enumerate(tokens) if token.isdigit()]
        move = chance.randrange(12)
        if move == 0 or not old:
            return self._word()
        if move == 1 and digits:
            at = chance.choice(digits)
            tokens[at] = chance.choice([str(self.number(1)), "0" + tokens[at], tokens[at] * 4, "0", "99999999"])
        elif move == 2:
            del tokens[at:at + chance.choice([1, 1, 2, 4, len(tokens)])]
        elif move == 3:
            tokens[at:at] = tokens[max(0, at - chance.randint(1, 4)):at]
        elif move == 4:
            other = chance.choice(self._by_type["str"] or TEXTS)
            tokens[at:] = [other[chance.randint(0, len(other)):]]
        elif move == 5:
            tokens[at:at + 1] = [token.swapcase() for token in tokens[at:at + 1]]
        elif move == 6:
            del tokens[:at]
        else:
            tokens[at:at + chance.choice([0, 0, 1, 1, 2])] = [self._word()]
        return "".join(tokens)[:2000]

    def number(self, old: Any) -> Any:
        chance, known = self.chance, self._ranked(self._numbers)
        new = chance.choice([known, known, known + 1, known - 1, -known, old + 1, old - 1, -old, old * 2, old / 2,
                             chance.randint(-12, 12)])
        return type(old)(new) if abs(new) < 1e18 else old

    def _other_type(self, old: Any) -> Any:
        suggested = sorted(self._site.types - {type_of(old)})
        kind = self.chance.choice(suggested if suggested and self.chance.random() < 0.8 else list(SAMPLES))
        self.is_odd |= kind not in suggested and kind != type_of(old)
        if isinstance(old, str) and kind in ("bytes", "path"):
            return encode(old.encode("utf-8", "replace")) if kind == "bytes" else {"$path": old}
        if isinstance(old, list) and kind in ("tuple", "iterator"):
            return {"$tuple": old} if kind == "tuple" else {"$call": "builtins:iter", "args": [old]}
        return self.chance.choice(SAMPLES[kind])

    def _items(self, items: list[Any]) -> list[Any]:
        chance = self.chance
        if not items:
            return [chance.choice([1, "a", self._word()])]
        at = chance.randrange(len(items))
        if chance.random() < 0.45:
            return chance.choice([replaced(items, at), items[:at], [*items, items[at]], items[::-1]])[:60]
        new = self.value(items[at])
        return [*items, new] if chance.random() < 0.2 else replaced(items, at, new)

    def _mapping(self, old: Json) -> Json:
        key, move = self.chance.choice([*old] or [""]), self.chance.randrange(6)
        if move == 0 or not old:
            name = self._word()
            return old if name.startswith("$") else {**old, name: self.value(old.get(key, "a"))}
        if move == 1:
            return {name: item for name, item in old.items() if name != key}
        return {**old, key: self.value(old[key])}

    def value(self, old: Any) -> Any:
        chance, kind = self.chance, type_of(old)
        if kind == "none" or chance.random() < (0.15 if self._site.types else 0.04):
            return self._other_type(old)
        if self._by_type[kind] and chance.random() < 0.1:
            return chance.choice(self._by_type[kind])
        if kind == "bool":
            return not old
        if isinstance(old, (int, float, str)):
            return encode(self.text(old) if isinstance(old, str) else self.number(old))
        if isinstance(old, list):
            return self._items(old)
        if "$call" in old:
            return self.call(old)
        tag = "$" + kind
        if tag in SEQUENCES or "$dict" in old:
            return {tag: self._items(old[tag])}
        if kind in ("bytes", "bytearray", "path"):
            return {tag: self.text(old[tag]).encode("latin-1", "replace").decode("latin-1")}
        if kind in ("date", "datetime"):
            days = datetime.timedelta(days=chance.choice([1, -1, 30, -30, 365, chance.randint(-400, 400)]))
            moved = getattr(datetime, kind).fromisoformat(old[tag])
            return {**old, tag: (moved + days).isoformat()} if 2 < moved.year < 9997 else old
        if kind == "timedelta":
            return {tag: [self.number(old[tag][0]) % 1000, self.number(old[tag][1]) % 86400, 0]}
        if kind == "dataclass" and old["fields"]:
            name = chance.choice(list(old["fields"]))
            return {**old, "fields": {**old["fields"], name: self.value(old["fields"][name])}}
        return self._mapping(old) if kind == "dict" else old

    def guess(self, parameter: inspect.Parameter) -> Any:
        """A value for a parameter, by its default, its annotation, or what goes by its name elsewhere."""
        chance = self.chance
        if type(parameter.default) in (bool, int, float, str) and chance.random() < 0.8:
            return self.value(encode(parameter.default))
        hinted = [word for word in re.findall(r"\w+", str(parameter.annotation).lower()) if word in SAMPLES]
        if self._by_name[parameter.name] and not hinted and chance.random() < 0.8:
            return chance.choice(self._by_name[parameter.name])
        self.is_odd |= not hinted
        kind = chance.choice(hinted or ["str", "str", "str", "int", "int", "int", "list", "list", *SAMPLES])
        return encode(self._word()) if kind == "str" else self.number(1) if kind == "int" else chance.choice(
            self._by_type[kind][:50] + SAMPLES[kind])

    def fresh(self, symbol: str, method: str = "") -> Json:
        """Arguments for a callable that nothing is known to call."""
        needed = [one for one in parameters_of(symbol, method) if one.default is one.empty]
        own_kind = self._by_type[symbol] if method else []
        return {"args": [self.chance.choice(own_kind) if one.name == "other" and own_kind and self.chance.random() < 0.5
                         else self.guess(one) for one in needed if one.kind <= one.POSITIONAL_OR_KEYWORD
                         or (one.kind is one.VAR_POSITIONAL and self.chance.random() < 0.7)],
                "kwargs": {one.name: self.guess(one) for one in needed if one.kind is one.KEYWORD_ONLY}}

    def step(self, symbol: str, name: str) -> Json:
        known = [step for step in self._steps[symbol] if step["name"] == name]
        if known and self.chance.random() < 0.8:
            return self.chance.choice(known)
        return {"name": name, **(self.fresh(symbol, name) if members_of(symbol).get(name, True) else {})}

    def _arguments(self, symbol: str, step: Json) -> Json:
        args, kwargs = step.get("args", []), step.get("kwargs", {})
        optional = [one for one in parameters_of(symbol, step.get("name", ""))[len(args):]
                    if one.default is not one.empty and one.name not in kwargs and not one.name.startswith("_")]
        if optional and self.chance.random() < (0.25 if args or kwargs else 1):
            chosen = self.chance.choice(optional)
            return {**step, "kwargs": {**kwargs, chosen.name: self.guess(chosen)}}
        if not args and not kwargs:
            return {**step, **self.fresh(symbol, step.get("name", ""))} if "args" in step else step
        at = self.chance.randrange(len(args) + len(kwargs))
        # Edge cases lie where two arguments meet.
        old = [*args, *kwargs.values()][at]
        others = [item for item in [*args, *kwargs.values()] if type_of(item) == type_of(old)]
        new = self.chance.choice(others) if len(others) > 1 and self.chance.random() < 0.1 else self.value(old)
        if at < len(args):
            return {**step, "args": replaced(args, at, new)}
        return {**step, "kwargs": {**kwargs, list(kwargs)[at - len(args)]: new}}

    def call(self, old: Json) -> Json:
        chance, symbol, steps = self.chance, old["$call"], old.get("then", [])
        move, members = chance.randrange(10), list(members_of(symbol))
        if members and len(steps) < 10 and move < 2:
            at = chance.randint(0, len(steps))
            return {**old, "then": [*steps[:at], self.step(symbol, chance.choice(members)), *steps[at:]]}
        if not steps or move < 4:
            return self._arguments(symbol, old)
        at = chance.randrange(len(steps)) if move < 7 else len(steps) - 1
        return {**old, "then": replaced(steps, at, *([] if move == 4 else [self._arguments(symbol, steps[at])]))}


def without_runs(items: Any) -> Iterator[Any]:
    size = len(items)
    while size > 0:
        yield from (items[:start] + items[start + size:] for start in range(0, len(items), size))
        size //= 2


def smaller(data: Any) -> Iterator[Any]:
    """Simpler values of the same type, the boldest first."""
    if isinstance(data, (str, list)):
        yield from without_runs(data)
    if isinstance(data, list):
        yield from each_smaller(data)
    elif type(data) in (int, float):
        yield from (type(data)(new) for new in (1, 2, data // 10, data // 2, data // 1) if 0 < abs(new) < abs(data))
    elif isinstance(data, dict) and ("$call" in data or {"name"} <= data.keys() <= {"name", "args", "kwargs"}):
        yield from ({**data, "then": steps} for steps in without_runs(data.get("then", [])))
        yield from ({**data, "kwargs": kwargs} for kwargs in smaller(data.get("kwargs", {})))
        for key in ("args", "then"):
            yield from ({**data, key: items} for items in each_smaller(data.get(key, [])))
    elif type_of(data) in ("tuple", "set", "frozenset", "bytes"):
        yield from ({tag: new} for tag in data for new in smaller(data[tag]))
    elif isinstance(data, dict) and "$dict" in data:
        yield from ({"$dict": pairs} for pairs in without_runs(data["$dict"]))
    elif type_of(data) == "dict":
        yield from ({name: item for name, item in data.items() if name != key} for key in data)
        yield from ({**data, key: new} for key in data for new in smaller(data[key]))


def each_smaller(items: list[Any]) -> Iterator[list[Any]]:
    return (replaced(items, at, new) for at, item in enumerate(items) for new in smaller(item))
