"""Writes down the calls that the project's tests and doctests make, as witnesses."""

from __future__ import annotations

import collections
import contextlib
import dis
import doctest
import inspect
import io
import json
import re
import sys
import types
from typing import Any, Callable

from .api import public_symbol
from .calls import HARMLESS
from .channel import Json
from .fix_site import FixSite
from .places import Places
from .values import encode

MAX_STEPS = 8
MAX_TEXT = 6000
CALLS_PER_NAME = 80


class Recorder:
    """A profile function. It sees each call from outside into the product, and each call of a changed function."""

    def __init__(self, places: Places, site: FixSite, emit: Callable[[Json], None]) -> None:
        self._places, self._site, self._emit = places, site, emit
        self._functions: dict[types.CodeType, tuple[Any, str] | None] = {}
        self._read_modules: set[str] = set()
        self._objects: dict[int, tuple[Any, Json]] = {}  # With the object, so that its ID stays its own.
        self._outermost: tuple[types.FrameType, Any, Json] | None = None
        self._resumable: set[types.FrameType] = set()
        self._seen: set[str] = set()
        self._counts: collections.Counter[str] = collections.Counter()

    def _is_product(self, value: Any) -> bool:
        module = sys.modules.get(str(getattr(value, "__module__", "")))
        file = self._places.relative(getattr(module, "__file__", None) or "<")
        return (bool(file) and not self._places.test_side.search(file)
                and value.__module__.partition(".")[0] in self._places.packages)

    def _learn(self, holder: Any) -> None:
        for member in list(vars(holder).values()):
            if inspect.isclass(member) and inspect.ismodule(holder) and member.__module__ == holder.__name__:
                self._learn(member)
            role = ("function" if inspect.ismodule(holder) or isinstance(member, staticmethod)
                    else "classmethod" if isinstance(member, classmethod)
                    else "property" if isinstance(member, property) else "method")
            with contextlib.suppress(Exception):
                function = inspect.unwrap(member.fget if role == "property" else getattr(member, "__func__", member))
                if inspect.isfunction(function) and "<" not in function.__qualname__ and self._is_product(function):
                    self._functions[function.__code__] = function, role

    def _function_of(self, frame: types.FrameType) -> tuple[Any, str] | None:
        if frame.f_code not in self._functions:
            module = sys.modules.get(frame.f_globals.get("__name__", ""))
            is_loaded = module and not getattr(module.__spec__, "_initializing", False)
            if module and module.__name__.partition(".")[0] in self._places.packages:
                if not is_loaded:
                    return None
                if module.__name__ not in self._read_modules:
                    self._read_modules.add(module.__name__)
                    self._learn(module)
        return self._functions.setdefault(frame.f_code, None)

    def store(self, value: Any, depth: int = 0) -> Any:
        """Raises ValueError for what no witness can hold."""
        kind = type(value)
        if id(value) in self._objects:
            return self._objects[id(value)][1]
        if depth > 6:
            raise ValueError("too deep")
        if kind in (list, tuple):
            items = [self.store(item, depth + 1) for item in value[:40]]
            return items if kind is list else {"$tuple": items}
        if kind is dict:
            pairs = [[self.store(key, depth + 1), self.store(value[key], depth + 1)] for key in list(value)[:40]]
            is_plain = all(type(key) is str and key[:1] != "$" for key, _ in pairs)
            return {key: item for key, item in pairs} if is_plain else {"$dict": pairs}
        if kind in (range, slice):
            return self._made(f"builtins:{kind.__name__}", [value.start, value.stop, value.step], depth)
        if kind in (io.StringIO, io.BytesIO):
            return self._made(f"io:{kind.__name__}", [value.getvalue()], depth)
        if kind is re.Pattern:
            return self._made("re:compile", [value.pattern, int(value.flags)], depth)
        if inspect.isclass(value) or inspect.isroutine(value):
            if inspect.ismethod(value) or not (self._is_product(value) or public_symbol(value) in HARMLESS):
                raise ValueError("not the product's")
            return {"$symbol": public_symbol(value)}
        with contextlib.suppress(ValueError):
            if self._is_product(kind) or not self._places.relative(getattr(inspect.getmodule(kind), "__file__", "<")):
                return encode(value)
        base = next((base for base in (dict, list, set, collections.deque, str) if isinstance(value, base)), None)
        if base is None or not (self._is_product(kind) or public_symbol(kind) in HARMLESS):
            raise ValueError("no known way to make it")
        return self._made(public_symbol(kind), [dict(value) if base is dict else str(value) if base is str
                                                else list(value)], depth)

    def _made(self, symbol: str, arguments: list[Any], depth: int) -> Json:
        return {"$call": symbol, "args": [self.store(item, depth + 1) for item in arguments]}

    def _arguments(self, frame: types.FrameType, function: Any, skipped: int) -> Json:
        parameters = list(inspect.signature(function).parameters.values())[skipped:]
        values = frame.f_locals
        has_rest = any(one.kind is one.VAR_POSITIONAL and values[one.name] for one in parameters)
        args, kwargs = [], {}
        for one in parameters:
            value = values[one.name]
            if one.kind is one.VAR_POSITIONAL:
                args += [self.store(item) for item in value]
            elif one.kind is one.VAR_KEYWORD:
                kwargs.update({name: self.store(item) for name, item in value.items()})
            elif one.kind is not one.KEYWORD_ONLY and (one.default is one.empty or has_rest):
                args.append({"$symbol": "builtins:bool"} if isinstance(value, types.LambdaType)
                            and "<" in value.__qualname__ else self.store(value))
            elif value is not one.default:
                with contextlib.suppress(ValueError):
                    kwargs[one.name] = self.store(value)
        return {"args": args, "kwargs": kwargs}

    def _call_of(self, frame: types.FrameType, function: Any, role: str) -> tuple[Any, Json]:
        """The object whose story the call goes on with, if any, and the witness."""
        if role == "function":
            return None, {"$call": public_symbol(function), **self._arguments(frame, function, 0)}
        first, name = frame.f_locals[frame.f_code.co_varnames[0]], function.__name__
        arguments = {} if role == "property" else self._arguments(frame, function, 1)
        if role == "classmethod" or name == "__init__":
            kind = first if role == "classmethod" else type(first)
            if not self._is_product(kind):
                raise ValueError("a class of the tests")
            if name == "__init__":
                return first, {"$call": public_symbol(kind), **arguments}
            return None, {"$call": f"{public_symbol(kind)}.{name}", **arguments}
        story = self.store(first)
        return first, {**story, "$call": story["$call"],
                       "then": [*story.get("then", [])[1 - MAX_STEPS:], {"name": name, **arguments}]}

    def __call__(self, frame: types.FrameType, event: str, result: Any) -> None:
        try:
            if event == "call":
                self._enter(frame)
            elif event == "return" and self._outermost and frame is self._outermost[0]:
                _, owner, call = self._outermost
                self._outermost = None
                if call and dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith(("RETURN", "YIELD")):
                    self._remember(owner, call, result)
        except Exception:
            return  # A call that cannot be written down is left out; the test must not notice.

    def _enter(self, frame: types.FrameType) -> None:
        found = self._function_of(frame)
        if found is None:
            return
        function, role = found
        label = f"{function.__module__}:{function.__qualname__}"
        is_outermost = self._outermost is None
        if is_outermost:
            self._outermost = frame, None, {}
        if frame in self._resumable or not (is_outermost or (label in self._site.callers and role == "function")):
            return
        if inspect.isgeneratorfunction(function):
            self._resumable.add(frame)
        if self._counts[label] > 20 * CALLS_PER_NAME or inspect.iscoroutinefunction(function):
            return
        self._counts[label] += 1
        owner, call = self._call_of(frame, function, role)
        text = json.dumps(call)
        if len(text) > MAX_TEXT:
            return
        if is_outermost:
            self._outermost = frame, owner, call
        if text not in self._seen and self._counts["kept " + label] < CALLS_PER_NAME:
            self._counts["kept " + label] += 1
            self._seen.add(text)
            self._emit(call)

    def _remember(self, owner: Any, call: Json, result: Any) -> None:
        if owner is not None:
            self._objects[id(owner)] = owner, call
        elif self._is_product(type(result)):
            self._objects.setdefault(id(result), (result, call))


class Recording:
    """A pytest plugin that records while the chosen tests run."""

    def __init__(self, recorder: Recorder, tests: list[str]) -> None:
        self._recorder, self._order = recorder, {test: position for position, test in enumerate(tests)}

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        def position(item: Any) -> int:
            return self._order.get(item.nodeid.partition("[")[0], -1)

        items[:] = sorted((item for item in items if position(item) >= 0), key=position)

    def pytest_runtest_logstart(self) -> None:
        sys.setprofile(self._recorder)

    def pytest_runtest_logfinish(self) -> None:
        sys.setprofile(None)


def record_tests(recorder: Recorder, tests: list[str], scratch: str) -> None:
    import pytest

    from .options import Options

    files = list(dict.fromkeys(test.partition("::")[0] for test in tests))
    pytest.main(["-q", "--assert=plain", "--tb=no", "--rootdir=.", "--continue-on-collection-errors",
                 f"--basetemp={scratch}.tmp", *files],
                plugins=[Options({"results": scratch, "selects_tests": False}, files), Recording(recorder, tests)])


def record_doctests(recorder: Recorder, site: FixSite) -> None:
    """Those of the changed functions, of their callers and of their classes."""
    wanted = {symbol.replace(":", ".") for symbol in site.callers}
    wanted |= {name.rpartition(".")[0] for name in wanted}
    for module in site.modules:
        for test in doctest.DocTestFinder().find(sys.modules[module]):
            is_wanted = test.name in wanted or test.name.rpartition(".")[0] in wanted - {module}
            for example in test.examples if is_wanted else []:
                sys.setprofile(recorder)
                with contextlib.suppress(Exception):
                    exec(example.source, test.globs)
                sys.setprofile(None)
