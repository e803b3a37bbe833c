"""Notices when something outside a module has replaced one of its names."""

from __future__ import annotations

import builtins
import functools
import re
import types
from typing import Any, Iterator

from .places import Places

ABSENT = object()


def state_of(value: Any, deep: bool) -> Any:
    """What can be changed in a value without replacing it."""
    if issubclass(type(value), types.FunctionType):  # isinstance() would ask a lazy proxy for its __class__.
        return id(value.__code__), id(value.__defaults__), id(value.__kwdefaults__)
    return repr(value) if deep and type(value) in (list, dict, set, bytearray) and len(value) < 1000 else None


@functools.lru_cache(maxsize=None)
def assigns(file: str, name: str) -> bool:
    word = re.escape(name.encode())
    with open(file, "rb") as stream:
        source = stream.read()
    # Each pattern starts with a literal, which makes the search many times faster.
    return any(re.search(pattern, source) for pattern in (rb"global\b(?<!\wglobal).*\b%s\b" % word,
                                                          rb"\.%s(?<!\bself\.%s)\s*[-+|]?=[^=]" % (word, word)))


class Snapshot:
    """A module or class as it was when its import ended."""

    def __init__(self, owner: Any, label: str, deep: bool) -> None:
        self.namespace, self.label, self.deep = vars(owner), label, deep
        self.is_class = isinstance(owner, type)
        self.values = {name: (value, state_of(value, deep)) for name, value in self.namespace.items()
                       if not name.startswith("__") or callable(value)}

    def changed(self, used: set[str]) -> Iterator[str]:
        for name in used & self.namespace.keys():
            now = self.namespace[name]
            before, state = self.values.get(name, (ABSENT, None))
            if before is ABSENT:
                if callable(now) and (self.is_class or hasattr(builtins, name)):
                    yield name
            elif (now is not before or state_of(now, self.deep) != state) and not isinstance(now, types.ModuleType):
                yield name


class Snapshots:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._product: dict[str, list[Snapshot]] = {}
        self._test_side: dict[str, list[Snapshot]] = {}

    def take(self, module: types.ModuleType) -> None:
        file = module.__file__ or ""
        is_test = bool(self._places.test_side.search(self._places.relative(file)))
        classes = [value for value in vars(module).values()
                   if issubclass(type(value), type) and value.__module__ == module.__name__]
        # Without the module's name, a label survives a move of the code.
        snapshots = [Snapshot(module, "", is_test), *(Snapshot(kind, kind.__name__ + ".", is_test) for kind in classes)]
        (self._test_side if is_test else self._product)[file] = snapshots

    def has_loaded(self, relative: str) -> bool:
        return any(self._places.relative(file) == relative for file in self._product)

    def replaced(self, executed: set[types.CodeType]) -> set[str]:
        """Those names in the executed code whose values are no longer their modules' own."""
        used = {name for code in executed for name in code.co_names}
        files = {code.co_filename for code in executed}
        found = {snapshot.label + name for file in files & self._test_side.keys() for snapshot in self._test_side[file]
                 for name in snapshot.changed(used)}
        used |= {"__init__", "__call__", "__eq__", "__getitem__", "__iter__", "__len__"}
        return found | {snapshot.label + name for snapshots in list(self._product.values()) for snapshot in snapshots
                        for name in snapshot.changed(used) if not self._product_assigns(name)}

    def _product_assigns(self, name: str) -> bool:
        """Products rebind their own names too: counters, caches, lazy set-up."""
        return any(assigns(file, name) for file in self._product)
