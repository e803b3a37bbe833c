"""What one version of a Python file says, without any other file."""

from __future__ import annotations

import ast
import builtins
import symtable
from typing import Iterator

from . import scopes
from .binding import nameless
from .modules import Module
from .syntax import FUNCTIONS, canonical, first_line, short_hash

_hashes: dict[bytes, tuple[str, set[str]]] = {}


def list_tests(module: Module, source: bytes) -> Iterator[tuple[str, str, str]]:
    """Each test's name, the hash of its code, and the hash of that with the tables and helpers that it names."""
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
        if not function.startswith("test") or any(module.fixture_of(node) for node in nodes):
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


def has_more_rows(old: ast.AST, new: ast.AST) -> bool:
    """Whether two decorators are the same, but for rows that a table among the arguments gained."""
    if isinstance(old, ast.Call) and isinstance(new, ast.Call) and len(old.args) == len(new.args):
        return canonical([old.func, old.keywords]) == canonical([new.func, new.keywords]) and all(
            map(has_more_rows, old.args, new.args))
    if isinstance(old, (ast.List, ast.Tuple)) and isinstance(new, (ast.List, ast.Tuple)):
        rows = map(canonical, new.elts)
        return all(canonical(row) in rows for row in old.elts)
    return canonical(old) == canonical(new)


def only_adds_cases(old: Module, new: Module, name: str) -> bool:
    before, after = ([node for node in module.tests.get(name, []) if isinstance(node, FUNCTIONS)][-1:]
                     for module in (old, new))
    return any(
        canonical([one.args, one.body]) == canonical([other.args, other.body])
        and len(one.decorator_list) == len(other.decorator_list)
        and all(has_more_rows(was, now) if ast.unparse(was).partition("(")[0].endswith("parametrize")
                else canonical(was) == canonical(now) for was, now in zip(one.decorator_list, other.decorator_list))
        for one, other in zip(before, after))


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
