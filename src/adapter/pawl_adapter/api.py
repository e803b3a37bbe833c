"""The project's callables as a search sees them: their public names, parameters and methods."""

from __future__ import annotations

import fnmatch
import functools
import inspect
import sys
from typing import Any

from .calls import OPERATORS, STATEMENTS
from .channel import Json
from .values import find_symbol


def public_symbol(value: Any) -> str:
    """The name under which users import a function or class. Raises ValueError if there is none."""
    module, qualname = str(getattr(value, "__module__", "")), str(getattr(value, "__qualname__", "<"))
    if "<" in qualname or module not in sys.modules:
        raise ValueError(f"{qualname} cannot be imported")
    top, parts = qualname.partition(".")[0], module.split(".")
    own = getattr(sys.modules[module], top, None)
    if own is None:
        raise ValueError(f"{qualname} cannot be imported")
    holders = (".".join(parts[:count]) for count in range(1, len(parts) + 1))
    return next(name for name in holders if vars(sys.modules.get(name, sys)).get(top) is own or name == module
                ) + ":" + qualname


def is_private(name: str) -> bool:
    return any(part.startswith("_") and not part.endswith("__") for part in name.replace(":", ".").split("."))


def label_of(call: Json) -> str:
    """What a witness calls last, as "module:name" or "module:Class.method"."""
    return str(call["$call"] + "".join("." + step["name"] for step in call.get("then", [])[-1:]))


def is_excluded(call: Json, patterns: list[str]) -> bool:
    names = [call["$call"], *(f"{call['$call']}.{step['name']}" for step in call.get("then", []))]
    return any(fnmatch.fnmatchcase("." + name.replace(":", ".") + ".", f"*.{pattern}.*")
               for name in names for pattern in patterns)


@functools.lru_cache(maxsize=None)
def resolve(symbol: str) -> Any:
    try:
        return find_symbol(*symbol.split(":"))
    except Exception:
        return None


@functools.lru_cache(maxsize=None)
def parameters_of(symbol: str, method: str = "") -> list[inspect.Parameter]:
    holder = resolve(symbol)
    if method in ("__copy__", "__deepcopy__", "__reduce__"):
        return []
    try:
        parameters = list(inspect.signature(getattr(holder, method) if method else holder).parameters.values())
    except (AttributeError, TypeError, ValueError):
        return []
    is_bound = isinstance(inspect.getattr_static(holder, method, None), (staticmethod, classmethod))
    return parameters[bool(method) and not is_bound:]


@functools.lru_cache(maxsize=None)
def members_of(symbol: str) -> dict[str, bool]:
    """What a test can do with an object of this class, and whether that is a call."""
    kind = resolve(symbol)
    if not inspect.isclass(kind):
        return {}
    package = kind.__module__.partition(".")[0]
    members = {name: member for base in reversed(kind.__mro__) if base.__module__.partition(".")[0] == package
               for name, member in vars(base).items()}
    found = {name: inspect.isfunction(member) for name, member in members.items()
             if (inspect.isfunction(member) or isinstance(member, (property, functools.cached_property)))
             and (not name.startswith("_") or name in (*OPERATORS, *STATEMENTS, "__call__"))}
    if members.keys() & {"__getstate__", "__setstate__", "__reduce__", "__reduce_ex__", "__getnewargs__"}:
        found.update(__copy__=True, __deepcopy__=True, __reduce__=True)
    return found
