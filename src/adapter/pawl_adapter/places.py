"""Which files are the project's, and where in them an exception came from."""

from __future__ import annotations

import functools
import importlib.machinery
import os
import re
import sys
import traceback
import types
from typing import Any, Callable

from . import assertions, bytecode
from .channel import Json
from .source_index import index_of

INSTALLED = "site-packages/"
ADAPTER = os.path.dirname(__file__)


@functools.lru_cache(maxsize=None)
def real_folder(folder: str) -> str:
    return os.path.realpath(folder)


def real_path(path: str) -> str:
    """Each fork asks about dozens of files, in few folders."""
    folder, name = os.path.split(path)
    return os.path.realpath(path) if os.path.islink(path) else os.path.join(real_folder(folder), name)


class Places:
    def __init__(self, settings: Json) -> None:
        self.root: str = settings["root"]
        self._top: str = settings["top"]
        self.packages: list[str] = settings["packages"]
        self.test_side = re.compile(settings["test_side"])
        self._relative: dict[str, str] = {}
        self._in_repository: dict[str, str] = {}

    def relative(self, filename: str) -> str:
        """The path from the project root; for a target that is installed, from site-packages/; else ""."""
        if filename not in self._relative:
            self._relative[filename] = self._find(filename)
        return self._relative[filename]

    def in_repository(self, filename: str) -> str:
        """The path from the project root, which may start with "../"; "" for a file that is not the repository's."""
        if filename not in self._in_repository:
            inside = self._below(self._top, filename)
            self._in_repository[filename] = inside and os.path.relpath(f"{self._top}/{inside}", self.root)
        return self._in_repository[filename]

    @staticmethod
    def _below(root: str, filename: str) -> str:
        if filename.startswith(("<", ADAPTER)):
            return ""
        for path in (os.path.abspath(filename), real_path(os.path.abspath(filename))):
            inside = path.startswith(root + "/") and not re.search(r"/(site|dist)-packages/", path[len(root):])
            if inside and not (sys.base_prefix.startswith(root + "/") and path.startswith(sys.base_prefix)):
                return path[len(root) + 1:]
        return ""

    def _find(self, filename: str) -> str:
        if (inside := self._below(self.root, filename)) or not self.packages:
            return inside
        for entry in sorted(sys.path, key=len, reverse=True):
            rest = filename[len(entry) + 1:] if filename.startswith(entry + "/") else ""
            if re.split(r"[/.]", rest)[0] in self.packages:
                return INSTALLED + rest
        return ""

    def absolute(self, relative: str) -> str:
        known = (filename for filename, path in self._relative.items() if path == relative)
        return next(known, os.path.join(self.root, relative)) if relative.startswith(INSTALLED) else (
            os.path.join(self.root, relative))

    def frames_of(self, error: BaseException) -> list[tuple[str, int]]:
        """The project's frames, innermost first."""
        frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        return [frame for frame in reversed(frames) if self.relative(frame[0])][:200]

    def failure_of(self, error: BaseException) -> Json:
        """The exception with its frames, and the innermost one that it was raised `from`."""
        chain = [error]
        while (cause := chain[-1].__cause__) and cause not in chain and self.frames_of(cause):
            chain.append(cause)
        failure: Json = {**describe(error), "frames": self.frames_of(error)}
        if len(chain) > 1:
            failure["cause"] = {**describe(chain[-1]), "frames": self.frames_of(chain[-1])}
        return failure

    def located(self, failure: Json) -> Json:
        cause = {"cause": self.located(failure["cause"])} if "cause" in failure else {}
        return {**failure, **cause, "frames": self.locate(failure["frames"])}

    def own_family(self, error: BaseException) -> str:
        """The most general class of `error` that the project defines; "" if it defines none."""
        return next((kind.__name__ for kind in reversed(type(error).__mro__)
                     if self.relative(getattr(sys.modules.get(kind.__module__), "__file__", None) or "<")), "")

    def locate(self, frames: list[tuple[str, int]]) -> list[Json]:
        return [{"file": self.relative(file), "line": line or 0, "function": index_of(file).function_at(line),
                 "statement": index_of(file).statement_at(line)} for file, line in frames]

    def import_from_source(self, is_test_code: Callable[[str], bool] = lambda path: False,
                           imported: Callable[[types.ModuleType], None] = lambda module: None) -> None:
        """Makes the project's modules ignore .pyc files, which an edit within the same second leaves stale."""
        loader: Any = importlib.machinery.SourceFileLoader
        get_code, exec_module = loader.get_code, loader.exec_module

        def compile_source(self_: Any, name: str) -> Any:
            if not self.relative(self_.path) and not self.in_repository(self_.path):
                return get_code(self_, name)
            source, path = self_.get_data(self_.path), self_.path
            if re.search(rb"assert|raises", source) and is_test_code(self.relative(path)):
                return bytecode.compile_once(source, path, b"\0checks", lambda: assertions.compile_test(source, path))
            return self_.source_to_code(source, path)

        def execute(self_: Any, module: types.ModuleType) -> None:
            __tracebackhide__ = True  # noqa: F841 (pytest reads it)
            exec_module(self_, module)
            if self.relative(self_.path):
                imported(module)

        loader.get_code, loader.exec_module = compile_source, execute


def describe(error: BaseException) -> Json:
    kind = type(error)
    try:
        message = str(error)[:2000]
    except Exception:
        message = ""
    return {"type": kind.__qualname__, "message": message, "assertion": isinstance(error, AssertionError)}
