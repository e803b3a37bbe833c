"""Keeps compiled modules in pawl's cache, by their content. Python's own .pyc files go by a time and a size."""
from __future__ import annotations

import _imp
import contextlib
import hashlib
import importlib.machinery
import importlib.util
import marshal
import os
import warnings
from typing import Any, Callable

CHECKSUM_SIZE = 32
FOLDER = os.environ.get("PAWL_BYTECODE", "")
# Git-ignored files and folders, which may be secret.
private: list[str] = []


def load(file: str) -> Any:
    with contextlib.suppress(OSError), open(file, "rb") as stored:
        checksum, body = stored.read(CHECKSUM_SIZE), stored.read()
        if hashlib.sha256(body).digest() == checksum:
            os.utime(file)
            return marshal.loads(body)
    return None


def store(file: str, code: Any) -> None:
    body = marshal.dumps(code)
    with contextlib.suppress(OSError):
        os.makedirs(os.path.dirname(file), exist_ok=True)
        with open(file, "wb") as stored:
            stored.write(hashlib.sha256(body).digest() + body)


def compile_once(data: bytes, path: str, way: bytes, compile_source: Callable[[], Any]) -> Any:
    if os.path.abspath(path).startswith(tuple(private)):
        return compile_source()
    file = os.path.join(FOLDER, hashlib.sha256(importlib.util.MAGIC_NUMBER + way + data).hexdigest())
    if code := load(file):
        getattr(_imp, "_fix_co_filename")(code, path)
        return code
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        code = compile_source()
    if raised:  # The project may turn these into errors, so they have to come on every run.
        return compile_source()
    store(file, code)
    return code


def install() -> None:
    loader: Any = importlib.machinery.SourceFileLoader
    compile_source = loader.source_to_code

    def source_to_code(self: Any, data: Any, path: str, *more: Any, **options: Any) -> Any:
        if options or not isinstance(data, bytes):
            return compile_source(self, data, path, *more, **options)
        return compile_once(data, path, b"", lambda: compile_source(self, data, path, *more))

    loader.source_to_code = source_to_code
