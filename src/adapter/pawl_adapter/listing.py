"""What one version of a Python file says, without any other file."""

from __future__ import annotations

import ast
import builtins
import fnmatch
import symtable
from typing import Iterator

from . import scopes
from .binding import nameless
from .modules import Module
from .syntax import first_line, short_hash

_hashes: dict[bytes, tuple[str, set[str]]] = {}


def list_tests(module: Module, source: bytes, patterns: list[str]) -> Iterator[tuple[str, str, str]]:
    """Each test's name, the hash of its code, and the hash of that with the tables and helpers that it names.

    `patterns` are pytest's python_functions."""
    lines = source.splitlines()

    def summary(node: ast.stmt) -> tuple[str, set[str]]:
        # A history holds many versions of a file, and nearly all their tests are the same.
        text = b"\n".join(lines[first_line(node) - 1:node.end_lineno])
        if text not in _hashes:
            attributes = {inner.attr for inner in ast.walk(node) if isinstance(inner, ast.Attribute)}
            _hashes[text] = short_hash(nameless(node)), {*scopes.used_names(node), *(f".{one}" for one in attributes)}
        return _hashes[text]

    for name, nodes in module.tests.items():
        owner, _, function = name.rpartition("::")
        is_test = any(fnmatch.fnmatchcase(function, pattern + "*") for pattern in ["test", *patterns])
        if not is_test or any(module.fixture_of(node) for node in nodes):
            continue
        used = sorted({one for node in nodes for one in summary(node)[1]})
        helpers = [statement.node for one in used for statement in module.by_name.get(one, [])
                   if not isinstance(statement.node, (ast.Import, ast.ImportFrom))
                   and getattr(statement.node, "name", "") != name.partition("::")[0]]
        helpers += [member for kind in (module.classes(owner) if owner else []) for member in kind.body
                    if not getattr(member, "name", "").startswith("test")
                    and any(f".{bound}" in used for bound in scopes.bound_names(member))]
        body = "".join(summary(node)[0] for node in nodes)
        yield name, body, short_hash(body + "".join(summary(node)[0] for node in helpers))


def undefined_names(source: str) -> list[str]:
    """The global names that are read and never bound."""
    tables, bound = [symtable.symtable(source, "the source", "exec")], set(dir(builtins))
    read: set[str] = set()
    for table in tables:
        tables += table.get_children()
        for symbol in table.get_symbols():
            if table is tables[0] or symbol.is_global():
                (bound if symbol.is_assigned() or symbol.is_imported() else read).add(symbol.get_name())
    return sorted(read - bound)
