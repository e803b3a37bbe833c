"""The parsed test-side files of a project, indexed by the names that they bind."""

from __future__ import annotations

import ast
import functools
import hashlib
import os
import re
from typing import Iterator

from . import scopes
from .scopes import Fixture, Statement
from .syntax import FUNCTIONS, parse

MAX_NESTING = 4  # A nested class may inherit from the one around it, which has no end.


class Module:
    def __init__(self, path: str, source: bytes) -> None:
        self.path = path
        self.hash = hashlib.sha256(source).hexdigest()
        self.tree = parse(source, path)
        self.statements = list(scopes.statements_of(self.tree.body))
        self.by_name: dict[str, list[Statement]] = {}
        bound = [(statement, scopes.bound_names(statement.node)) for statement in self.statements]
        variables = {name for statement, names in bound for name in names
                     if not isinstance(statement.node, (ast.Import, ast.ImportFrom, *FUNCTIONS))}
        for statement, names in bound:
            # A change to something imported, or a call of a function, may affect any test.
            changed = {name if name in variables else "*" for name in scopes.changed_names(statement.node)}
            for name in names | changed:
                self.by_name.setdefault(name, []).append(statement)
        self._fixture_aliases = scopes.fixture_aliases(self.statements)
        self.fixtures = [fixture for statement in self.statements if (fixture := self.fixture_of(statement.node))]

    def fixture_of(self, node: ast.stmt) -> Fixture | None:
        return scopes.fixture_of(node, self._fixture_aliases)

    def classes(self, path: str) -> Iterator[ast.ClassDef]:
        """The class that "Outer::Inner" names, then those of its bases that this module defines."""
        outer, _, name = path.rpartition("::")
        scope = ([member for owner in self.classes(outer) for member in owner.body] if outer
                 else [statement.node for statement in self.by_name.get(name, [])])
        found = [node for node in scope if isinstance(node, ast.ClassDef) and node.name == name]
        for node in found:
            yield node
            bases = (statement.node for base in node.bases
                     for statement in self.by_name.get(scopes.root_name(base), []))
            found += [base for base in bases if isinstance(base, ast.ClassDef) and base not in found]

    @functools.cached_property
    def tests(self) -> dict[str, list[ast.stmt]]:
        """Every function and method, by the name that pytest would give it."""
        found: dict[str, list[ast.stmt]] = {}

        def collect(block: list[ast.stmt], prefix: str) -> None:
            for node in block:
                if isinstance(node, FUNCTIONS):
                    found.setdefault(prefix + node.name, []).append(node)
                elif isinstance(node, ast.ClassDef) and prefix.count("::") < MAX_NESTING:
                    for owner in self.classes(prefix + node.name):
                        collect(owner.body, f"{prefix}{node.name}::")

        collect([statement.node for statement in self.statements], "")
        return found


@functools.lru_cache(maxsize=64)
def module_of(path: str, source: bytes) -> Module:
    return Module(path, source)


class Project:
    def __init__(self, root: str, staged: dict[str, str | None], test_side: str) -> None:
        """A staged None is a file that is not there."""
        self.root, self.staged, self.test_side = root, staged, re.compile(test_side)
        self._modules: dict[str, Module | None] = {}
        # All that an answer took from the disk: whether a file is there, and the hash of one that was read.
        self.seen: dict[str, bool | str] = {}

    def exists(self, path: str) -> bool:
        if path in self.staged:
            return self.staged[path] is not None
        if path not in self.seen:
            self.seen[path] = os.path.isfile(os.path.join(self.root, path))
        return bool(self.seen[path])

    def module(self, path: str) -> Module | None:
        if path not in self._modules and self.exists(path):
            if (text := self.staged.get(path)) is not None:
                self._modules[path] = module_of(path, text.encode())
            else:
                with open(os.path.join(self.root, path), "rb") as file:
                    self._modules[path] = module = module_of(path, file.read())
                self.seen[path] = module.hash
        return self._modules.get(path)
