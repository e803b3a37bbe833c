"""Tells whether a test can have left anything behind for the next, which then needs a fork of its own.

A fork costs several times as much as a small test. The answer is no only where the code can reach nothing but the
project's own data, and that data is as it was, or is thrown away.
"""

from __future__ import annotations

import builtins
import dis
import sys
import types
from typing import Any, Container, Iterator

from .places import Places

ATOMS = (type(None), bool, int, float, complex, str, bytes, range)
STATELESS = {"__future__", "abc", "bisect", "heapq", "itertools", "math", "operator", "re", "string", "typing"}
OPEN_ENDED = {"exec", "eval", "__import__", "__builtins__", "__subclasses__", "globals", "open", "input", "print"}
STARTING_HOOKS = {"pytest_addoption", "pytest_configure"}
MAX_OBJECTS = 300


class Unknown(Exception):
    """The product can reach state that cannot be compared."""


def imports_of(code: types.CodeType) -> Iterator[str]:
    """The top-level name of each import; "." for a relative one."""
    if dis.opmap["IMPORT_NAME"] in code.co_code[::2]:
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        yield from (step.argval.partition(".")[0] if level.argval == 0 else "."
                    for level, step in zip(steps, steps[2:]) if step.opname == "IMPORT_NAME")


def is_self_contained(code: types.CodeType, importable: Container[str] = ()) -> bool:
    return not OPEN_ENDED & set(code.co_names) and all(name in importable for name in imports_of(code)) and all(
        is_self_contained(inner, importable) for inner in code.co_consts if isinstance(inner, types.CodeType))


class FileResidue:
    """For the hand-written tests of one file, whose modules the next file can import anew."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._known, self._imported = set(sys.modules), set(places.imported)
        self._shared = [(vars(sys.modules[name]), dict(vars(sys.modules[name]))) for name in STATELESS & self._known]
        self._has_hooks = any(name.startswith("pytest_") and name not in STARTING_HOOKS
                              for module in places.code for name in dir(sys.modules.get(module)))

    def clear(self, items: list[Any]) -> bool:
        """Unloads what the file imported, if nothing else can be left of it. Returns whether it did."""
        fresh, code = sys.modules.keys() - self._known, self._places.code
        importable = {".", *STATELESS, *fresh}
        if self._has_hooks or not items or any(item.fixturenames for item in items) or not all(
                name in code and name.partition(".")[0] in fresh and not name.endswith("conftest")
                and is_self_contained(code[name], importable) for name in fresh):
            return False
        if any(now != before for now, before in self._shared):
            return False
        for name in fresh:
            del sys.modules[name]
        self._places.imported = set(self._imported)
        return True


class TestResidue:
    """For generated tests, which share the modules that they test."""

    def __init__(self, places: Places) -> None:
        self._count = len(sys.modules)
        self._checked: set[int] = set()
        own = {name: module for name, module in list(sys.modules.items())
               if places.relative(getattr(module, "__file__", None) or "<")}
        self._product = {name: module for name, module in own.items()
                         if not places.test_side.search(places.relative(module.__file__ or ""))}
        self._has_conftest = any(name.endswith("conftest") for name in own)
        self._before = self._state()

    def is_clean(self, items: list[Any]) -> bool:
        if self._before is None or self._has_conftest or len(sys.modules) != self._count:
            return False
        now = self._state()
        uses_fixtures = any(item.fixturenames for item in items)
        return not uses_fixtures and now is not None and list(map(id, now)) == list(map(id, self._before))

    def _state(self) -> list[Any] | None:
        found, seen = list(self._product.values()), set()
        try:
            for value in found:
                if id(value) not in seen:
                    seen.add(id(value))
                    found += self._parts(value)
                if len(found) > MAX_OBJECTS:
                    raise Unknown
        except Unknown:
            return None
        return found

    def _parts(self, value: Any) -> Iterator[Any]:
        kind = type(value)
        is_module, is_function = (kind is exactly for exactly in (types.ModuleType, types.FunctionType))
        home = value.__name__ if is_module else kind.__module__
        if kind in (type, types.FunctionType, types.BuiltinFunctionType):
            home = value.__module__ or ""
        if kind in (list, tuple, set, frozenset):
            yield from value
        elif kind is dict:
            yield from (part for pair in value.items() for part in pair)
        elif kind in ATOMS or home in STATELESS - {"itertools"} or (is_module and home in STATELESS):
            return
        elif home not in self._product or kind not in (types.ModuleType, type, types.FunctionType):
            if kind is not type or value is not getattr(builtins, value.__name__, None):
                raise Unknown
        elif is_function:
            if id(value.__code__) not in self._checked and not is_self_contained(value.__code__):
                raise Unknown
            self._checked.add(id(value.__code__))
            yield from (value.__defaults__, value.__kwdefaults__, vars(value))
            yield from (cell.cell_contents for cell in value.__closure__ or ())
        else:
            yield from value.__bases__ if kind is type else ()
            yield from (part for name, part in vars(value).items()
                        if not name.startswith("__") or isinstance(part, types.FunctionType))
