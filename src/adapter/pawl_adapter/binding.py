"""Hashes a pytest test and everything on the test side that it reaches. Nothing is imported or run."""

from __future__ import annotations

import ast
import copy
import posixpath
import re
from typing import Iterator

from . import scopes
from .channel import Json
from .modules import Module, Project
from .scopes import Fixture, Statement
from .syntax import blocks_of, canonical, first_line, head_of, short_hash

MODULE_HOOKS = ("pytestmark", "__test__", "setup_module", "teardown_module", "setup_function", "teardown_function",
                "setup", "teardown", "setUpModule", "tearDownModule", "pytest_generate_tests", "*")
# What pytest or unittest itself may call or read.
CLASS_HOOKS = re.compile(r"__\w+__|pytestmark|(async)?(set_?up|tear_?down)\w*|run|assert\w*equal|fail(ureException)?",
                         re.IGNORECASE)


def folders_above(path: str) -> list[str]:
    parts = path.split("/")[:-1]
    return ["/".join(parts[:length]) for length in range(len(parts), -1, -1)]


def nameless(node: ast.stmt) -> str:
    """Without its name, a test is recognized after a rename."""
    unnamed = copy.copy(node)
    setattr(unnamed, "name", "")
    return canonical(unnamed)


def end_of_head(node: ast.stmt) -> int:
    return max(node.lineno, first_line(next(blocks_of(node))[0]) - 1)


class Reach:
    """Follows names, attributes, fixtures and imports from one test until nothing new turns up."""

    def __init__(self, project: Project, own: Module, request: Json) -> None:
        self.project, self.own, self.request = project, own, request
        self.parts: dict[str, list[str]] = {}
        self.spans: list[tuple[str, int, int]] = []  # The lines of each part.
        self.files = {own.path: own.hash}
        self.literals: list[str] = []
        self.reached: set[Statement] = set()
        self.unused_members: set[ast.stmt] = set()
        self._names: set[tuple[str, str]] = set()
        self._fixtures: set[str] = set()
        self._known_fixtures: dict[Module, list[Fixture]] = {}
        self._attributes: set[str] = set()
        self._opened: list[Module] = []
        self._piecewise: list[ast.stmt] = []
        self._bases: set[str] = set()
        self._members: list[tuple[Module, str, Statement]] = []  # Of the test's classes, and not reached so far.
        self._label = ""

    def from_test(self, name: str, definitions: list[ast.stmt]) -> None:
        owner, _, function = name.rpartition("::")
        path = owner.split("::") if owner else []
        classes = [node for depth in range(len(path)) for node in self.own.classes("::".join(path[:depth + 1]))]
        self._piecewise = [*classes, *definitions]
        self._bases = {name for node in classes for name in scopes.base_names(node)}
        for node in definitions:
            self._record("test", nameless(node), node)
        for node in definitions:
            self._scan(self.own, node, is_test=True)
        # The test and its classes are bound piecewise; whatever else binds their names is bound whole.
        for outer in {node.name for node in classes} & self.own.by_name.keys() or {function}:
            self._names.add((self.own.path, outer))
            for statement in self.own.by_name[outer]:
                self.reached.add(statement)
                if statement.node not in classes and statement.node not in definitions:
                    self._add(self.own, f"a later use of {outer}", statement)
                elif statement.conditions:
                    self._record("test", statement.condition_text, *statement.conditions, heads=True)
                    self._scan_conditions(self.own, statement)
        for node in classes:
            self._add_class(self.own, node)
        for hook in MODULE_HOOKS:
            self._follow(self.own, hook)
        self._follow_autouse(self.own)
        self._settle(function)
        if self.request["adopted"]:
            for conftest in self._conftests():
                self._label = "autouse "
                self._follow_autouse(conftest)
            self._settle(function)

    def _record(self, part: str, text: str, *nodes: ast.stmt, heads: bool = False) -> None:
        self.parts.setdefault(part, []).append(text)
        self.spans += [(part, first_line(node), end_of_head(node) if heads else node.end_lineno or 0) for node in nodes]

    def _add_class(self, module: Module, node: ast.ClassDef) -> None:
        """Binds the head of one of the test's classes. Its members serve other tests too, so they wait to be named."""
        prefix = "" if module is self.own else f"{module.path}: "
        self._record(f"{prefix}class {node.name}", head_of(node), node, heads=True)
        self._bases.update(scopes.base_names(node))
        self._members += [(module, f"{prefix}helper {node.name}", member)
                          for member in scopes.statements_of(node.body) if member.node not in self._piecewise]
        self._scan(module, ast.Expr(ast.Tuple([*node.bases, *node.decorator_list], ast.Load())))

    def _settle(self, function: str) -> None:
        before = None
        while before != (now := (len(self._attributes), len(self._names), len(self._fixtures), len(self._members))):
            before = now
            for module in list(self._opened):
                for name in sorted(self._attributes & module.by_name.keys()):
                    self._follow(module, name)
            for module, owner, member in list(self._members):
                names = scopes.bound_names(member.node)
                fixture = module.fixture_of(member.node)
                wanted = {function} | self._attributes | self._fixtures | {name for _, name in self._names}
                is_used = fixture is not None and (fixture.autouse or fixture.name in self._fixtures)
                if not names or names & wanted or any(map(CLASS_HOOKS.fullmatch, names)) or is_used:
                    self._members.remove((module, owner, member))
                    part = f"{owner}.{','.join(sorted(names))}"
                    if member.text not in self.parts.get(part, []):
                        self._record(part, member.text, member.node)
                        self._scan(module, member.node)
        self.unused_members = {member.node for _, _, member in self._members}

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
        if module is not self.own and isinstance(statement.node, ast.ClassDef) and statement.node.name in self._bases:
            self._add_class(module, statement.node)
        else:
            self._record(name, statement.text, statement.node)
            self.spans += [(name, one.lineno, end_of_head(one)) for one in statement.conditions]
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
            constants = [statement for one in generators for used in scopes.used_names(one.node)
                         for statement in module.by_name.get(used, [])]
            texts = (text for one in generators + constants for text in scopes.strings_in(one.node))
            if any(name in re.split(r"[,\s]+", text) for text in texts):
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
        for one in [node, *(node.body if isinstance(node, ast.ClassDef) else [])]:
            for name in sorted(scopes.requested_fixtures(one, is_test or module.fixture_of(one) is not None)):
                self._follow_fixture(name)
        if any(scopes.calls_named(node, "getattr")):
            self._attributes.update(scopes.strings_in(node))
        if any(scopes.calls_named(node, "iterdir", "listdir", "scandir", "walk")):
            self.literals.append("*")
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
        tests = module.tests if module else {}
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
    return {"parts": parts, "files": reach.files, "literals": sorted(set(reach.literals)), "spans": reach.spans}


def with_members(node: ast.ClassDef, members: set[ast.AST]) -> ast.ClassDef:
    kept = copy.copy(node)
    kept.body = [with_members(member, members) if isinstance(member, ast.ClassDef) else member
                 for member in node.body if member in members] or [ast.Pass()]
    return kept


def isolate(project: Project, request: Json) -> str:
    """The file with only what the named tests reach, so that it imports in a tree that lacks newer code."""
    module = project.module(request["file"])
    if module is None:
        return ""
    tests, needed, members = module.tests, set(), set()
    for name in request["names"]:
        reach = Reach(project, module, request)
        reach.from_test(name, tests[name])
        needed |= reach.reached
        members |= {member for statement in reach.reached if isinstance(statement.node, ast.ClassDef)
                    for member in ast.walk(statement.node)} - reach.unused_members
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
            body.append(with_members(node, members))
        elif node in nodes or isinstance(node, (ast.If, ast.Try)):
            body.append(node)
    # Each statement keeps its first line where it can, so that failures point near the right place.
    text = ""
    for node in body:
        text += "\n" * (node.lineno - 1 - text.count("\n")) + ast.unparse(node) + "\n"
    return text
