"""What a scan can call in a target, and which properties each callable's name and types suggest."""

from __future__ import annotations

import inspect
import pkgutil
import re
from typing import Any, Iterator

from .channel import Json, Refusal
from .hints import NONE_TYPE
from .strategies import witnesses
from .target import Function, Target, import_module

IDEMPOTENT = re.compile(
    r"(^|_)(normali[sz]e|canonical\w*|saniti[sz]e|clean|trim|strip|dedup\w*|sort|slugify|clamp)(_|$)")
COMMUTATIVE = re.compile(r"(^|_)(add|union|intersect\w*|gcd|lcm|distance|overlaps?|equals?|multiply)(_|$)")
INVERSES = [("encode", "decode"), ("serialize", "deserialize"), ("dumps", "loads"), ("pack", "unpack"),
            ("compress", "decompress"), ("escape", "unescape"), ("quote", "unquote"), ("to_", "from_")]


def modules_of(name: str, problems: list[Json]) -> Iterator[Any]:
    module = import_module(name)
    yield module
    for child in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if re.match(r"__main__$|setup$|conftest$|tests?(_|$)|testing$|_?vendor|_", child.name):
            continue
        try:
            yield from modules_of(f"{name}.{child.name}", problems)
        except Refusal as refusal:
            problems.append({"name": child.name, "skipped": str(refusal)})


def public_callables(target: Target, problems: list[Json]) -> Iterator[str]:
    seen = set()
    for module in modules_of(target.module, problems):
        prefix = f"{module.__name__}."[len(target.module) + 1:]
        for name, value in list(vars(module).items()):
            home = str(getattr(value, "__module__", ""))
            exported = name in getattr(module, "__all__", [name]) and not name.startswith("_")
            # What a package re-exports from a private module is found nowhere else.
            own = home == module.__name__ or (home.startswith(f"{module.__name__}.") and "._" in home)
            if not (exported and own and callable(value)) or id(value) in seen:
                continue
            seen.add(id(value))
            if inspect.isclass(value):
                if inspect.isfunction(vars(value).get("__init__")) and needs_no_factory(target, prefix + name):
                    yield prefix + name
                yield from (f"{prefix}{name}.{method}" for method in methods_of(value))
            elif inspect.isroutine(inspect.unwrap(value)):
                yield prefix + name


def needs_no_factory(target: Target, name: str) -> bool:
    try:
        return name not in target.objects and target.function(name).can_be_constructed()
    except Refusal:
        return False


def methods_of(kind: type) -> list[str]:
    package = kind.__module__.partition(".")[0]
    members = {name: member for base in reversed(kind.__mro__) if base.__module__.partition(".")[0] == package
               for name, member in vars(base).items()}
    return [name for name, member in members.items() if not name.startswith("_")
            and (inspect.isfunction(member) or isinstance(member, (staticmethod, classmethod)))]


def inferred_properties(target: Target, function: Function) -> list[str]:
    if inspect.isclass(function.function):
        return []
    if function.owner:  # Methods change their object, so only their results' types can be expected to hold.
        return ["return_type"] if "return" in function.hints else []
    prefix, _, name = function.name.rpartition(".")
    required = [function.hints.get(parameter.name) for parameter in function.parameters
                if parameter.default is parameter.empty]
    returns = function.hints.get("return", Any)
    found = ["return_type"] if "return" in function.hints else []
    if returns is not NONE_TYPE and required:
        found += ["deterministic", "no_mutation"]
    if required[:1] == [returns] and IDEMPOTENT.search(name):
        found.append("idempotent")
    if len(required) == 2 and required[0] == required[1] and COMMUTATIVE.search(name):
        found.append("commutative")
    for forward, backward in INVERSES:
        inverse = backward + name[len(forward):]
        if len(required) == 1 and name.startswith(forward):
            try:
                if target.function(f"{prefix}.{inverse}".lstrip(".")).hints.get("return") == required[0]:
                    found.append(f"round_trip={inverse}")
            except Refusal:
                continue
    return found


def discover(target: Target, only: str) -> Json:
    callables: list[Json] = []
    for name in [only] if only else public_callables(target, callables):
        try:
            function = target.function(name)
            siblings = methods_of(target.function(function.owner).function) if function.owner in target.objects else []
            witnesses(target, function, siblings, tame=True).validate()
            callables.append({"name": name, "inferred": inferred_properties(target, function), "siblings": siblings})
        except Refusal as refusal:
            callables.append({"name": name, "skipped": str(refusal)})
    return {"callables": callables}
