"""Sees what one test really executes, whatever pytest's reports say."""

from __future__ import annotations

import dis
import inspect
import sys
import threading
import types
from typing import Any

from .channel import Json
from .places import Places
from .snapshots import Snapshots
from .source_index import index_of

RETURNS = {dis.opmap[name] for name in ("RETURN_VALUE", "RETURN_CONST") if name in dis.opmap}
RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
OTHER, PRODUCT, TEST_SIDE, MOCK = range(4)
ENOUGH_CALLS = 10_000


def has_returned(frame: types.FrameType) -> bool:
    """A return event also fires when an exception leaves the frame."""
    return frame.f_code.co_code[frame.f_lasti] in RETURNS


def is_inner(code: types.CodeType) -> bool:
    return bool(code.co_flags & inspect.CO_NESTED) or code.co_name.startswith("<")


def trace_with(function: Any) -> None:
    threading.settrace(function)
    sys.settrace(function)


class BodyWatch:
    """Sees only whether a body that is called once runs to its end, and so does not slow it down."""

    def __init__(self, body: types.CodeType) -> None:
        self._body = body
        self._frame: types.FrameType | None = None
        self._facts: Json = {}

    def __enter__(self) -> None:
        trace_with(self._event)

    def __exit__(self, *_: object) -> None:
        trace_with(None)
        self._facts = {"started": bool(self._frame), "returned": bool(self._frame and has_returned(self._frame))}
        self._frame = None

    def _event(self, frame: types.FrameType, *_: Any) -> None:
        if frame.f_code is self._body:
            self._frame = frame
            trace_with(None)

    def facts(self) -> Json:
        return self._facts


class Watch:
    def __init__(self, places: Places, snapshots: Snapshots, test: Json, as_profile: bool) -> None:
        """A trace function is cheaper, but coverage.py needs that slot."""
        self._places, self._snapshots, self._test, self._as_profile = places, snapshots, test, as_profile
        self._name = test["name"].rpartition("::")[2]
        self._sides: dict[str, int] = {}
        self._executed: set[types.CodeType] = set()
        self._entries: dict[types.CodeType, None] = {}
        self._known_calls: dict[tuple[int, int], object] = {}
        self._followed: set[types.FrameType] = set()
        self._foreign: set[str] = set()
        self._started = self._returned = self._raised = self._lost = False
        self._body: types.FrameType | None = None
        self._calls = 0

    def __enter__(self) -> None:
        self._install(self._event)

    def __exit__(self, *_: object) -> None:
        self._lost = (sys.getprofile() if self._as_profile else sys.gettrace()) != self._event
        self._install(None)
        if self._lost and self._body:
            self._raised = not has_returned(self._body)
        self._body = None

    def _has_seen_enough(self) -> bool:
        """Watching makes each call many times slower, which a test of speed cannot afford."""
        if not self._test["adopted"] or self._as_profile or not self._body:
            return False
        product = [code for code in self._executed if self._side(code) == PRODUCT]
        return all(self._state_of(file, function, product) != "bypassed" for file, function in self._test["entries"])

    def _install(self, function: Any) -> None:
        (threading.setprofile if self._as_profile else threading.settrace)(function)
        (sys.setprofile if self._as_profile else sys.settrace)(function)

    def _side(self, code: types.CodeType) -> int:
        side = self._sides.get(code.co_filename)
        if side is None:
            path = self._places.relative(code.co_filename)
            if not path:
                side = MOCK if code.co_filename.endswith("/mock.py") else OTHER
            else:
                side = TEST_SIDE if path in self._test["files"] or self._places.test_side.search(path) else PRODUCT
            self._sides[code.co_filename] = side
        return side

    def is_body(self, code: types.CodeType) -> bool:
        file: str = self._test["file"]
        return code.co_name == self._name and self._places.relative(code.co_filename) == file

    def _is_bound(self, code: types.CodeType) -> bool:
        path = self._places.relative(code.co_filename)
        return path in self._test["files"] and not path.endswith("conftest.py")

    def _counts_as_caller(self, code: types.CodeType) -> bool:
        """Libraries and the wrappers of decorators do not."""
        side = self._side(code)
        return side == TEST_SIDE or (side == PRODUCT and not code.co_flags & inspect.CO_NESTED)

    def _caller(self, frame: types.FrameType) -> types.FrameType | None:
        caller = frame.f_back
        while caller and not self._counts_as_caller(caller.f_code):
            caller = caller.f_back
        return caller

    def _event(self, frame: types.FrameType, event: str, _: Any) -> Any:
        if event == "call":
            self._calls += 1
            if self._calls % ENOUGH_CALLS == 0 and self._has_seen_enough():
                self._install(None)
                return None
            # A test may make millions of calls, and each use of f_code runs the audit hooks.
            if not frame.f_trace_lines and not frame.f_trace:
                return None
            code = frame.f_code
            if self._sides.get(code.co_filename) == OTHER or not self._note_new_call(frame, code):
                # Each step of a generator is a call. This marks one whose later steps can tell nothing new.
                if code.co_flags & RESUMABLE and self._is_settled(code):
                    frame.f_trace_lines = self._as_profile
                return None
            self._followed.add(frame)
            frame.f_trace_lines = self._as_profile
        elif event == "return" and frame in self._followed:
            self._followed.discard(frame)
            self._note_return(frame)
        return self._event

    def _is_settled(self, code: types.CodeType) -> bool:
        side = self._side(code)
        if side == PRODUCT:
            return is_inner(code) or code in self._entries
        return side == OTHER or (side == TEST_SIDE and self._is_bound(code))

    def _note_new_call(self, frame: types.FrameType, code: types.CodeType) -> bool:
        """A call that is like an earlier one can tell nothing new. Code objects are slow to hash, so ids stand in."""
        direct = frame.f_back and frame.f_back.f_code
        if (key := (id(code), id(direct))) in self._known_calls:
            return False
        if not (matters := self._note_call(frame, code)) and direct and self._counts_as_caller(direct):
            self._known_calls[key] = code, direct
        return matters

    def _note_call(self, frame: types.FrameType, code: types.CodeType) -> bool:
        """Returns whether the end of this call matters."""
        side = self._side(code)
        if side == OTHER:
            return False
        if side != MOCK:
            self._executed.add(code)
        if side != PRODUCT:
            called_by = self._side(frame.f_back.f_code) if frame.f_back else OTHER
            if called_by == PRODUCT and side == MOCK:
                self._foreign.add("a mock")
            elif called_by == PRODUCT and not self._is_bound(code):
                self._foreign.add(f"{code.co_name} from {self._places.relative(code.co_filename)}")
            self._started |= self.is_body(code)
            self._body = frame if self.is_body(code) else self._body
            return self.is_body(code)
        if is_inner(code):
            return False
        caller = self._caller(frame)
        if caller and self._side(caller.f_code) == PRODUCT:
            return False
        self._entries[code] = None
        return caller is not None and not self._is_bound(caller.f_code)

    def _note_return(self, frame: types.FrameType) -> None:
        returned = has_returned(frame)
        if self.is_body(frame.f_code):
            self._body = None
            self._returned |= returned
            self._raised |= not returned
            self._foreign |= self._snapshots.replaced(self._executed)
        elif not returned and not frame.f_code.co_flags & RESUMABLE and (caller := self._caller(frame)):
            self._foreign.add(f"{caller.f_code.co_name} from {self._places.relative(caller.f_code.co_filename)}")

    def _site(self, code: types.CodeType) -> tuple[str, str]:
        return self._places.relative(code.co_filename), index_of(code.co_filename).function_at(code.co_firstlineno)

    def _state_of(self, file: str, function: str, product: list[types.CodeType]) -> str:
        short = function.rpartition(".")[2]
        namesakes = [code for code in product if code.co_name == short]
        # With its module loaded, another function of that name is an override in a subclass.
        if namesakes and (self._snapshots.has_loaded(file) or (file, function) in map(self._site, namesakes)):
            return "entered"
        return "bypassed" if function in index_of(self._places.absolute(file)).functions else "gone"

    def facts(self) -> Json:
        product = [code for code in self._executed if self._side(code) == PRODUCT]
        if self._lost:  # A RecursionError in the trace function removes it.
            self._foreign |= self._snapshots.replaced(self._executed)
        named = [code for code in self._entries if not code.co_name.startswith("__") or code.co_name == "__init__"]
        return {"started": self._started, "returned": self._returned or (self._lost and not self._raised),
                "entries": [self._site(code) for code in named[:8]] if self._test["observe"] else [],
                "entry_states": [self._state_of(file, function, product) for file, function in self._test["entries"]],
                "product_files": sorted({self._places.relative(code.co_filename) for code in product}),
                "foreign": sorted(self._foreign)}
