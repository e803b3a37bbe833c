"""Keeps what is made from modules in pawl's cache, by content. Python's own .pyc files go by a time and a size."""
from __future__ import annotations

import _imp
import contextlib
import hashlib
import importlib.machinery
import importlib.util
import marshal
import os
import signal
import warnings
from typing import Any, Callable, Iterator

CHECKSUM_SIZE = 32
FOLDER = os.environ.get("PAWL_BYTECODE", "")
MAKERS = importlib.util.MAGIC_NUMBER + os.environ.get("PAWL_VERSION", "").encode()
# Git-ignored files and folders, which may be secret.
private: list[str] = []


def load(file: str) -> Any:
    with contextlib.suppress(OSError), open(file, "rb") as stored:
        checksum, body = stored.read(CHECKSUM_SIZE), stored.read()
        if hashlib.sha256(body).digest() == checksum:
            os.utime(file)
            return marshal.loads(body)
    return None


def store(file: str, derived: Any) -> None:
    body = marshal.dumps(derived)
    with contextlib.suppress(OSError):
        os.makedirs(os.path.dirname(file), exist_ok=True)
        with open(file, "wb") as stored:
            stored.write(hashlib.sha256(body).digest() + body)


@contextlib.contextmanager
def off_the_clock() -> Iterator[None]:
    """A cold cache must not use up a test's busy limit, or the test would look as if it hung."""
    left = signal.setitimer(signal.ITIMER_PROF, 0)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, *left)


@off_the_clock()
def derive_once(data: bytes, path: str, way: bytes, derive: Callable[[], Any]) -> Any:
    if not FOLDER or os.path.abspath(path).startswith(tuple(private)):
        return derive()
    file = os.path.join(FOLDER, hashlib.sha256(MAKERS + way + data).hexdigest())
    if derived := load(file):
        return derived
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        derived = derive()
    if raised:  # The project may turn these into errors, so they have to come on every run.
        return derive()
    store(file, derived)
    return derived


def compile_once(data: bytes, path: str, way: bytes, compile_source: Callable[[], Any]) -> Any:
    code = derive_once(data, path, way, compile_source)
    getattr(_imp, "_fix_co_filename")(code, path)
    return code


def install() -> None:
    loader: Any = importlib.machinery.SourceFileLoader
    compile_source = loader.source_to_code

    def source_to_code(self: Any, data: Any, path: str, *more: Any, **options: Any) -> Any:
        if options or not isinstance(data, bytes):
            return compile_source(self, data, path, *more, **options)
        return compile_once(data, path, b"", lambda: compile_source(self, data, path, *more))

    loader.source_to_code = source_to_code
