"""Hypothesis strategies for witnesses, from type hints. They make only values that a witness can hold."""

from __future__ import annotations

import collections.abc as abc
import dataclasses
import datetime
import decimal
import enum
import fractions
import inspect
import pathlib
import sys
import types
import typing
import uuid
from typing import Any, Callable

from .channel import Json, Refusal
from .hints import UNIONS, hints_of, signature_of, unaliased
from .target import Function, Target
from .values import encode, symbol_of

try:
    from hypothesis import strategies as st
except ImportError as error:
    raise Refusal(f"a scan needs Hypothesis, which {sys.executable} lacks",
                  "install it (pip install hypothesis), or set PAWL_PYTHON to another interpreter") from error

PLAIN_TYPES = (bool, complex, bytearray, datetime.date, datetime.time, datetime.datetime, datetime.timedelta,
               decimal.Decimal, fractions.Fraction, uuid.UUID)


def constants_near(function: Any) -> list[Any]:
    """The numbers and strings in a function and the helpers that it names: what its branches look for."""
    inner = inspect.unwrap(function)
    codes = [inner.__code__] if hasattr(inner, "__code__") else []
    found: list[Any] = []
    for code in codes:
        named = [getattr(inner, "__globals__", {}).get(name) for name in code.co_names]
        for value in [*code.co_consts, *named]:
            nested = value if isinstance(value, types.CodeType) else getattr(value, "__code__", None)
            if isinstance(nested, types.CodeType) and nested not in codes and len(codes) < 20:
                codes.append(nested)
            found += sorted(value, key=repr) if isinstance(value, (tuple, frozenset)) else [value]
    return [value for value in found
            if type(value) in (int, float) or (type(value) in (str, bytes) and len(value) <= 40)]


class Resolver:
    def __init__(self, constants: list[Any], tame: bool) -> None:
        """`tame` keeps integers small, since a huge one mostly shows that memory and time are finite."""
        numbers = [value + step for value in constants if type(value) is int for step in (0, 1, -1)]
        words = [value for value in constants if type(value) is str] + list("0123456789ab -_.,:/\n")
        chunks = [value for value in constants if type(value) is bytes]
        chunks += [word.encode("utf-8", "replace") for word in words]
        self.leaves: dict[Any, Any] = {
            int: st.one_of(st.integers(-10, 110), st.sampled_from([0, *numbers]),
                           st.integers(-2**16, 2**16) if tame else st.integers()),
            float: st.floats() | st.sampled_from([0.0, *(value for value in constants if type(value) is float)]),
            str: st.text() | st.lists(st.sampled_from(words), max_size=8).map("".join),
            bytes: st.binary() | st.lists(st.sampled_from(chunks), max_size=8).map(b"".join),
            type(None): st.none(),
            pathlib.Path: st.text("ab./", max_size=8).map(pathlib.Path),
        }
        scalars = st.one_of(st.none(), st.booleans(), self.leaves[int], self.leaves[str])
        self.leaves[Any] = self.leaves[object] = st.recursive(
            scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(self.leaves[str], inner, max_size=3),
            max_leaves=8)
        self._building: list[Any] = []

    def resolve(self, hint: Any) -> Any:
        """Raises ValueError for a type that has no witness."""
        if (plain := unaliased(hint)) is not hint:
            return self._nested(hint, lambda: self.resolve(plain))
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        if origin in UNIONS:
            options = [strategy for strategy in map(self.try_resolve, arguments) if strategy is not None]
            if options:
                return st.one_of(options)
        elif origin is typing.Literal:
            return st.sampled_from(arguments)
        elif hasattr(hint, "__supertype__"):
            return self.resolve(hint.__supertype__)
        elif isinstance(hint, typing.TypeVar):
            return self.resolve(hint.__bound__ or (hint.__constraints__ or [int])[0])
        elif origin is None and isinstance(hint, abc.Hashable) and hint in self.leaves:
            return self.leaves[hint]
        elif hint in PLAIN_TYPES or (isinstance(hint, enum.EnumMeta) and len(hint)):
            return st.from_type(hint)
        elif isinstance(origin or hint, type):
            return self._container(origin or hint, arguments)
        raise ValueError(f"no witness can hold the type {hint}")

    def try_resolve(self, hint: Any) -> Any:
        try:
            return self.resolve(hint)
        except ValueError:
            return None

    def _container(self, kind: type, arguments: tuple[Any, ...]) -> Any:
        if kind is tuple and arguments and Ellipsis not in arguments:
            return st.tuples(*(self.resolve(part) for part in arguments if part != ()))
        if kind in (dict, abc.Mapping, abc.MutableMapping):
            key, value = arguments or (str, Any)
            return st.dictionaries(self._hashable(key), self.resolve(value), max_size=6)
        if kind in (set, frozenset, abc.Set, abc.MutableSet):
            items = self._hashable(arguments[0] if arguments else int)
            return st.frozensets(items, max_size=6) if kind is frozenset else st.sets(items, max_size=6)
        if kind in (list, tuple, abc.Sequence, abc.MutableSequence, abc.Iterable, abc.Collection):
            return st.lists(self.resolve(arguments[0] if arguments else Any)).map(tuple if kind is tuple else list)
        is_record = dataclasses.is_dataclass(kind) or hasattr(kind, "_fields") or hasattr(kind, "__total__")
        if not is_record:
            raise ValueError(f"no witness can hold the type {kind.__qualname__}")
        return self._nested(kind, lambda: self._record(kind))

    def _nested(self, kind: Any, build: Callable[[], Any]) -> Any:
        if self._building.count(kind) > 1:
            raise ValueError(f"the type {kind} holds itself")
        self._building.append(kind)
        try:
            return build()
        finally:
            self._building.pop()

    def _hashable(self, hint: Any) -> Any:
        return self.resolve(str if hint in (Any, object) else hint).filter(is_hashable)

    def _record(self, kind: type) -> Any:
        hints = hints_of(kind)
        if hasattr(kind, "__total__"):
            return st.fixed_dictionaries({name: self.resolve(hint) for name, hint in hints.items()})
        symbol_of(kind)

        def build(fields: Json) -> Any:
            try:
                return kind(**fields)
            except Exception:  # The class rejects these fields, so they are no input.
                return None

        fields = self.arguments(list(signature_of(kind).parameters.values()), hints)
        return fields.map(build).filter(lambda value: value is not None)

    def arguments(self, parameters: list[inspect.Parameter], hints: dict[str, Any]) -> Any:
        required, optional = {}, {}
        for parameter in parameters:
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                continue
            if parameter.default is parameter.empty:
                if parameter.name not in hints:
                    raise ValueError(f"'{parameter.name}' has no type hint that can be resolved")
                required[parameter.name] = self.resolve(hints[parameter.name])
            elif parameter.name in hints and parameter.kind is not parameter.POSITIONAL_ONLY:
                if (strategy := self.try_resolve(hints[parameter.name])) is not None:
                    optional[parameter.name] = strategy
        return st.fixed_dictionaries(required, optional=optional)


def is_hashable(value: Any) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True


def arguments_of(function: Function, tame: bool) -> Any:
    if inspect.isasyncgenfunction(function.function):
        raise Refusal("it is an async generator", "scan a function that reads it")
    try:
        strategy = Resolver(constants_near(function.function), tame).arguments(function.parameters, function.hints)
    except ValueError as error:
        raise Refusal(str(error), "annotate it with types that a witness can hold") from error
    return strategy.map(lambda given: {name: encode(given[name]) for name in sorted(given)})


def witnesses(target: Target, function: Function, siblings: list[str], tame: bool) -> Any:
    """Tagged keyword arguments; for a method, with a scenario, a state and calls of `siblings` before it."""
    if not function.owner:
        return arguments_of(function, tame)
    hooks = target.hooks(function.owner)
    arguments = arguments_of(function, tame)
    for name in ("factory", "setup", "teardown"):
        if hooks[name]:
            target.hook(hooks[name])
    steps = []
    for name in siblings:
        try:
            step = arguments_of(target.function(f"{function.owner}.{name}"), tame=True)
        except Refusal:
            continue
        steps.append(st.fixed_dictionaries({name: step}))
    extras = {"$before": st.lists(st.one_of(steps), min_size=1, max_size=6)} if steps else {}
    if hooks["scenarios"]:
        extras["$scenario"] = st.sampled_from(hooks["scenarios"])
    if hooks["state_builder"]:
        extras["$state"] = arguments_of(target.hook(hooks["state_builder"], takes_owner=True), tame=True)
    birth = {} if hooks["factory"] else {"$init": arguments_of(target.function(function.owner), tame=True)}
    return st.tuples(st.fixed_dictionaries(birth, optional=extras), arguments).map(lambda pair: {**pair[0], **pair[1]})
