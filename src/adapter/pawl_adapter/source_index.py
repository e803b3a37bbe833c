"""Which function and statement each line of a file belongs to."""

from __future__ import annotations

import ast
import collections
import functools
from typing import Any

from . import bytecode
from .syntax import FUNCTIONS, blocks_of, first_line, head_of, parse, short_hash


def read_index(source: bytes, path: str) -> tuple[set[str], dict[int, tuple[str, str, bool]]]:
    """The functions and classes. And for each line its scope, its statement, and whether that is a `raise`."""
    functions, lines = set(), {}
    repeats: collections.Counter[Any] = collections.Counter()

    def visit(block: list[ast.stmt], scope: str) -> None:
        for node in block:
            inner = scope
            if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
                inner = f"{scope}.{node.name}" if scope else node.name
                functions.add(inner)
            try:
                head = short_hash(head_of(node))
            except RecursionError:  # One huge expression must not cost the file its other lines.
                head = ""
            facts = inner, f"{head}#{repeats[inner, head]}", isinstance(node, ast.Raise)
            repeats[inner, head] += 1
            lines.update(dict.fromkeys(range(first_line(node), (node.end_lineno or node.lineno) + 1), facts))
            for child in blocks_of(node):
                visit(child, inner)

    visit(parse(source, path).body, "")
    return functions, lines


class SourceIndex:
    def __init__(self, source: bytes, path: str) -> None:
        """Parsing a large file takes longer than most tests, and each fork would do it again."""
        self.functions, self._lines = bytecode.derive_once(source, path, b"\0index", lambda: read_index(source, path))

    def function_at(self, line: int) -> str:
        return self._lines[line][0] or "<module>" if line in self._lines else "<module>"

    def statement_at(self, line: int) -> str:
        """The statement, and how often it stood before in its function."""
        return str(self._lines[line][1]) if line in self._lines else ""

    def raises_at(self, line: int) -> bool:
        return line in self._lines and self._lines[line][2]


@functools.lru_cache(maxsize=None)
def index_of(path: str) -> SourceIndex:
    try:
        with open(path, "rb") as file:
            return SourceIndex(file.read(), path)
    except (OSError, SyntaxError, ValueError):
        return SourceIndex(b"", path)
