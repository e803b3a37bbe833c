"""Hashes a pytest test and everything on the test side that it reaches. Nothing is imported or run."""

from __future__ import annotations

import ast
import copy
import hashlib
import os
import posixpath
import re
from typing import Iterator

from . import scopes
from .channel import Json
from .scopes import Fixture, Statement
from .syntax import FUNCTIONS, canonical, head_of, parse, short_hash

MODULE_HOOKS = ("pytestmark", "__test__", "setup_module", "teardown_module", "setup_function", "teardown_function",
                "setup", "teardown", "setUpModule", "tearDownModule", "pytest_generate_tests", "*")
CLASS_HOOKS = re.compile(r"__\w+__|pytestmark|(async)?(set_?up|tear_?down)\w*|run|assert\w+|fail\w*", re.IGNORECASE)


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

    def classes(self, name: str) -> Iterator[ast.ClassDef]:
        """The class, then those of its bases that this module defines."""
        names = [name]
        for current in names:
            for statement in self.by_name.get(current, []):
                if isinstance(statement.node, ast.ClassDef):
                    yield statement.node
                    names += [base for base in map(scopes.root_name, statement.node.bases) if base not in names]

    def tests(self) -> dict[str, list[ast.stmt]]:
        """Every function and method, by the name that pytest would give it."""
        found: dict[str, list[ast.stmt]] = {}
        for statement in self.statements:
            node = statement.node
            if isinstance(node, FUNCTIONS):
                found.setdefault(node.name, []).append(node)
            for owner in self.classes(node.name) if isinstance(node, ast.ClassDef) else []:
                for member in owner.body:
                    if isinstance(member, FUNCTIONS):
                        found.setdefault(f"{getattr(node, 'name')}::{member.name}", []).append(member)
        return found


class Project:
    def __init__(self, root: str, staged: dict[str, str], test_side: str) -> None:
        self.root, self.staged, self.test_side = root, staged, re.compile(test_side)
        self._modules: dict[str, Module | None] = {}

    def exists(self, path: str) -> bool:
        return path in self.staged or os.path.isfile(os.path.join(self.root, path))

    def module(self, path: str) -> Module | None:
        if path not in self._modules:
            if path in self.staged:
                self._modules[path] = Module(path, self.staged[path].encode())
            elif self.exists(path):
                with open(os.path.join(self.root, path), "rb") as file:
                    self._modules[path] = Module(path, file.read())
        return self._modules.get(path)


def folders_above(path: str) -> list[str]:
    parts = path.split("/")[:-1]
    return ["/".join(parts[:length]) for length in range(len(parts), -1, -1)]


def nameless(node: ast.stmt) -> str:
    """Without its name, a test is recognized after a rename."""
    unnamed = copy.copy(node)
    setattr(unnamed, "name", "")
    return canonical(unnamed)


class Reach:
    """Follows names, attributes, fixtures and imports from one test until nothing new turns up."""

    def __init__(self, project: Project, own: Module, request: Json) -> None:
        self.project, self.own, self.request = project, own, request
        self.parts: dict[str, list[str]] = {}
        self.files = {own.path: own.hash}
        self.literals: list[str] = []
        self.reached: set[Statement] = set()
        self.unused_members: set[ast.stmt] = set()
        self._names: set[tuple[str, str]] = set()
        self._fixtures: set[str] = set()
        self._known_fixtures: dict[Module, list[Fixture]] = {}
        self._attributes: set[str] = set()
        self._opened: list[Module] = []
        self._label = ""

    def from_test(self, name: str, definitions: list[ast.stmt]) -> None:
        owner, _, function = name.rpartition("::")
        self.parts["test"] = [nameless(node) for node in definitions]
        for node in definitions:
            self._scan(self.own, node, is_test=True)
        classes = list(self.own.classes(owner)) if owner else []
        # The test and its classes are bound piecewise; whatever else binds their names is bound whole.
        for outer in {node.name for node in classes} or {function}:
            self._names.add((self.own.path, outer))
            for statement in self.own.by_name[outer]:
                self.reached.add(statement)
                if statement.node not in classes and statement.node not in definitions:
                    self._add(self.own, f"a later use of {outer}", statement)
                elif statement.conditions:
                    self.parts["test"].append(statement.condition_text)
                    self._scan_conditions(self.own, statement)
        for node in classes:
            self.parts.setdefault(f"class {node.name}", []).append(head_of(node))
            self._scan(self.own, ast.Expr(ast.Tuple([*node.bases, *node.decorator_list], ast.Load())))
        for hook in MODULE_HOOKS:
            self._follow(self.own, hook)
        self._follow_autouse(self.own)
        self._settle(classes, definitions, function)
        if self.request["adopted"]:
            for conftest in self._conftests():
                self._label = "autouse "
                self._follow_autouse(conftest)
            self._settle(classes, definitions, function)

    def _settle(self, classes: list[ast.ClassDef], definitions: list[ast.stmt], function: str) -> None:
        members = [(node.name, member) for node in classes for member in scopes.statements_of(node.body)
                   if member.node not in definitions]
        before = None
        while before != (len(self._attributes), len(self._names), len(members)):
            before = (len(self._attributes), len(self._names), len(members))
            for module in list(self._opened):
                for name in sorted(self._attributes & module.by_name.keys()):
                    self._follow(module, name)
            for owner, member in list(members):
                names = scopes.bound_names(member.node)
                fixture = self.own.fixture_of(member.node)
                wanted = {function} | self._attributes | self._fixtures | {name for _, name in self._names}
                is_used = fixture is not None and (fixture.autouse or fixture.name in self._fixtures)
                if not names or names & wanted or any(map(CLASS_HOOKS.fullmatch, names)) or is_used:
                    members.remove((owner, member))
                    part = f"helper {owner}.{','.join(sorted(names))}"
                    if member.text not in self.parts.get(part, []):
                        self.parts.setdefault(part, []).append(member.text)
                        self._scan(self.own, member.node)
        self.unused_members = {member.node for _, member in members}

    def _conftests(self) -> Iterator[Module]:
        for folder in folders_above(self.own.path):
            path = posixpath.join(folder, "conftest.py")
            conftest = self.project.module(path)
            self.files[path] = conftest.hash if conftest else ""
            if conftest:
                yield conftest

    def _add(self, module: Module, part: str, statement: Statement) -> None:
        self.reached.add(statement)
        self.files[module.path] = module.hash
        name = part if module is self.own else f"{module.path}: {self._label}{part}"
        self.parts.setdefault(name, []).append(statement.text)
        self._scan(module, statement.node)
        self._scan_conditions(module, statement)

    def _scan_conditions(self, module: Module, statement: Statement) -> None:
        for condition in statement.conditions:
            if isinstance(condition, ast.If):
                self._scan(module, ast.Expr(condition.test))

    def _follow(self, module: Module, name: str) -> None:
        if (module.path, name) in self._names:
            return
        self._names.add((module.path, name))
        for statement in module.by_name.get(name, []):
            imports = isinstance(statement.node, (ast.Import, ast.ImportFrom))
            kind = "import" if imports else "fixture" if module.fixture_of(statement.node) else "helper"
            self._add(module, "module-level code" if name == "*" else f"{kind} {name}", statement)
        for statement in module.by_name.get("*", []) if name != "*" else []:
            if isinstance(statement.node, ast.ImportFrom):
                for source in self._imported(module, statement.node.module or "", statement.node.level):
                    self._follow(source, name)

    def _follow_fixture(self, name: str) -> None:
        if name in self._fixtures or name in ("self", "cls"):
            return
        self._fixtures.add(name)
        for module in [self.own, *self._conftests()]:
            # An import from outside the test side cannot be read, so its name has to do.
            if any(isinstance(statement.node, ast.ImportFrom) for statement in module.by_name.get(name, [])):
                self._follow(module, name)
            generators = module.by_name.get("pytest_generate_tests", [])
            if any(name in re.split(r"[,\s]+", text) for one in generators for text in scopes.strings_in(one.node)):
                self._follow(module, "pytest_generate_tests")
            for source, fixture in self._offered_fixtures(module):
                if fixture.name == name:
                    self._follow(source, fixture.function)

    def _follow_autouse(self, module: Module) -> None:
        for source, fixture in self._offered_fixtures(module):
            if fixture.autouse:
                self._follow(source, fixture.function)

    def _offered_fixtures(self, module: Module) -> Iterator[tuple[Module, Fixture]]:
        """The fixtures that pytest finds in a module and in the plugins that it names."""
        plugins = [source for statement in module.by_name.get("pytest_plugins", [])
                   for plugin in scopes.strings_in(statement.node) for source in self._imported(module, plugin, 0)]
        for source in [module, *plugins]:
            yield from ((source, fixture) for fixture in self._fixtures_in(source))

    def _fixtures_in(self, module: Module) -> list[Fixture]:
        """Those that it defines and those that it imports, under the names that they have there."""
        if module in self._known_fixtures:
            return self._known_fixtures[module]
        found = self._known_fixtures[module] = list(module.fixtures)
        for node in (statement.node for statement in module.statements):
            if isinstance(node, ast.ImportFrom):
                for source in self._imported(module, node.module or "", node.level):
                    found += scopes.imported_fixtures(node.names[0], self._fixtures_in(source))
        return found

    def _scan(self, module: Module, node: ast.stmt, is_test: bool = False) -> None:
        self.literals += scopes.strings_in(node)
        for name in sorted(scopes.used_names(node)):
            self._follow(module, name)
        for name in sorted(scopes.requested_fixtures(node, is_test or module.fixture_of(node) is not None)):
            self._follow_fixture(name)
        for inner in ast.walk(node):
            if isinstance(inner, ast.Attribute):
                self._attributes.add(inner.attr)
            elif isinstance(inner, ast.Import):
                for alias in inner.names:
                    self._open(self._imported(module, alias.name, 0))
            elif isinstance(inner, ast.ImportFrom):
                for alias in inner.names:
                    self._open(self._imported(module, f"{inner.module or ''}.{alias.name}".lstrip("."), inner.level))
                    for source in self._imported(module, inner.module or "", inner.level):
                        self._follow(source, "*")
                        self._follow(source, alias.name)
            elif isinstance(inner, ast.Constant) and inner.value in self.request["support"]:
                # A hook in a file is loaded by its path, and picked from it by name.
                self._attributes.update(scopes.strings_in(node))
                self._open([source for source in [self.project.module(inner.value)] if source])

    def _open(self, modules: list[Module]) -> None:
        for module in modules:
            if module not in self._opened:
                self._opened.append(module)
                self._follow(module, "*")

    def _imported(self, importer: Module, name: str, level: int) -> list[Module]:
        """The module that an import names, if it is on the test side."""
        above = folders_above(importer.path)
        for folder in above[level - 1:level] if level else [*above, *self.request["paths"], "tests"]:
            stem = posixpath.normpath(posixpath.join(folder, name.replace(".", "/")))
            for path in (f"{stem}.py", f"{stem}/__init__.py"):
                if self.project.exists(path):
                    is_support = self.project.test_side.search(path) or name in self.request["support"]
                    module = self.project.module(path) if is_support else None
                    if module:
                        self.files[path] = module.hash
                    return [module] if module else []
        return []


def bind(project: Project, request: Json) -> Json:
    try:
        module = project.module(request["file"])
        tests = module.tests() if module else {}
        if module is None or request["name"] not in tests:
            renamed = [name for name, nodes in tests.items()
                       if short_hash("\n".join(map(nameless, nodes))) == request["recorded"]]
            return {"renamed_to": renamed[0] if renamed else ""}
        reach = Reach(project, module, request)
        reach.from_test(request["name"], tests[request["name"]])
    except (SyntaxError, ValueError, RecursionError) as error:
        return {"problem": f"{getattr(error, 'filename', None) or request['file']} is not valid Python: {error}"}
    # Imports may be sorted; for other statements the order decides which one wins.
    parts = {name: short_hash("\n".join(sorted(texts) if all(text.startswith("Import(") for text in texts) else texts))
             for name, texts in reach.parts.items()}
    return {"parts": parts, "files": reach.files, "literals": sorted(set(reach.literals))}


def isolate(project: Project, request: Json) -> str:
    """The file with only what the named tests reach, so that it imports in a tree that lacks newer code."""
    module = project.module(request["file"])
    if module is None:
        return ""
    tests, needed, members = module.tests(), set(), set()
    for name in request["names"]:
        reach = Reach(project, module, request)
        reach.from_test(name, tests[name])
        needed |= reach.reached
        members |= {member for statement in reach.reached if isinstance(statement.node, ast.ClassDef)
                    for member in statement.node.body} - reach.unused_members
    aliases = {id(getattr(statement.node, "names", [None])[0]) for statement in needed}
    nodes = {statement.node for statement in needed}
    body: list[ast.stmt] = []
    for node in module.tree.body:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            node = copy.copy(node)
            node.names = [alias for alias in node.names
                          if id(alias) in aliases or getattr(node, "module", "") == "__future__"]
            body += [node] if node.names else []
        elif node in nodes and isinstance(node, ast.ClassDef):
            node = copy.copy(node)
            node.body = [member for member in node.body if member in members] or [ast.Pass()]
            body.append(node)
        elif node in nodes or isinstance(node, (ast.If, ast.Try)):
            body.append(node)
    # Each statement keeps its first line where it can, so that failures point near the right place.
    text = ""
    for node in body:
        text += "\n" * (node.lineno - 1 - text.count("\n")) + ast.unparse(node) + "\n"
    return text
