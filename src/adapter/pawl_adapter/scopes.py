"""What the statements of a module or class bind and use."""

from __future__ import annotations

import ast
import symtable
from dataclasses import dataclass
from typing import Iterator, NamedTuple

from .syntax import FUNCTIONS, blocks_of, canonical, head_of, is_inert

MUTATORS = {"append", "extend", "insert", "pop", "popitem", "clear", "update", "remove", "add", "discard",
            "setdefault", "sort", "reverse", "start", "__setitem__"}
REFLECTION = {"globals", "vars", "locals", "exec", "setattr", "delattr"}


@dataclass(eq=False)
class Statement:
    """A statement that runs on import; an import of several names counts as several."""

    node: ast.stmt
    conditions: tuple[ast.stmt, ...]
    condition_text: str

    @property
    def text(self) -> str:
        return self.condition_text + canonical(self.node)


def statements_of(block: list[ast.stmt], conditions: tuple[ast.stmt, ...] = (), text: str = "") -> Iterator[Statement]:
    for node in block:
        if isinstance(node, ast.Import):
            yield from (Statement(ast.copy_location(ast.Import([alias]), node), conditions, text)
                        for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            imports = (ast.ImportFrom(node.module, [alias], node.level) for alias in node.names)
            yield from (Statement(ast.copy_location(one, node), conditions, text) for one in imports)
        elif isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'" and not node.orelse:
            continue
        elif isinstance(node, (ast.If, ast.Try)):
            for number, child in enumerate(blocks_of(node)):
                yield from statements_of(child, (*conditions, node), f"{text}{head_of(node)}{number}:")
        elif not is_inert(node):
            yield Statement(node, conditions, text)


def walk_outside_functions(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.Lambda)):
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.comprehension):
                yield from walk_outside_functions(child)


def root_name(node: ast.AST) -> str:
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Call)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def base_names(node: ast.ClassDef) -> list[str]:
    return [getattr(base, "attr", getattr(base, "id", "")) for base in node.bases]


def bound_names(node: ast.stmt) -> set[str]:
    names = set()
    for inner in walk_outside_functions(node):
        if isinstance(inner, (*FUNCTIONS, ast.ClassDef)):
            names.add(inner.name)
        elif isinstance(inner, ast.alias):
            names.add(inner.asname or inner.name.split(".")[0])
        elif isinstance(inner, ast.Name) and not isinstance(inner.ctx, ast.Load):
            names.add(inner.id)
    return names


def changed_names(node: ast.stmt) -> set[str]:
    """The names whose objects the statement may change; "*" if it can rebind any name."""
    names = {root_name(node.value)} if isinstance(node, ast.Expr) else set()
    if isinstance(node, (ast.Raise, ast.Assert)):
        names.add("*")
    for inner in walk_outside_functions(node):
        if isinstance(inner, (ast.Attribute, ast.Subscript)) and not isinstance(inner.ctx, ast.Load):
            names.add(root_name(inner))
        elif isinstance(inner, ast.Attribute) and inner.attr in MUTATORS:
            names.add(root_name(inner))
        elif isinstance(inner, ast.Name) and inner.id in REFLECTION:
            names.add("*")
    return names


def used_names(node: ast.stmt) -> set[str]:
    """The module-level names that the statement reads. Annotations of functions do not count."""
    def globals_in(table: symtable.SymbolTable) -> Iterator[str]:
        for symbol in table.get_symbols():
            at_top = table.get_name() in ("top", getattr(node, "name", "")) and table.get_type() != "function"
            if symbol.is_referenced() and (at_top or symbol.is_global()):
                yield symbol.get_name()
        for child in table.get_children():
            yield from globals_in(child)

    if isinstance(node, (ast.Import, ast.ImportFrom)):
        return set()
    for inner in ast.walk(node):
        if isinstance(inner, ast.arg):
            inner.annotation = None
        elif isinstance(inner, FUNCTIONS):
            inner.returns = None
    return set(globals_in(symtable.symtable(ast.unparse(node), "<test>", "exec")))


def strings_in(node: ast.AST) -> list[str]:
    bare = {id(inner.value) for inner in ast.walk(node) if isinstance(inner, ast.Expr)}
    return [inner.value for inner in ast.walk(node)
            if isinstance(inner, ast.Constant) and isinstance(inner.value, str) and id(inner) not in bare]


def calls_named(node: ast.AST, *names: str) -> Iterator[ast.Call]:
    for inner in ast.walk(node):
        if isinstance(inner, ast.Call) and getattr(inner.func, "attr", getattr(inner.func, "id", "")) in names:
            yield inner


class Fixture(NamedTuple):
    name: str  # What tests request.
    function: str  # What the module calls it.
    autouse: bool


def fixture_aliases(statements: list[Statement]) -> set[str]:
    """The module's own names for the fixture decorator, as in `shared = pytest.fixture(scope="session")`."""
    return {name for statement in statements if isinstance(statement.node, (ast.ImportFrom, ast.Assign))
            for inner in ast.walk(statement.node)
            if "fixture" in (getattr(inner, field, "") for field in ("name", "attr", "id"))
            for name in bound_names(statement.node)}


def fixture_of(node: ast.stmt, aliases: set[str]) -> Fixture | None:
    for decorator in node.decorator_list if isinstance(node, FUNCTIONS) else []:
        called = ast.unparse(decorator.func if isinstance(decorator, ast.Call) else decorator)
        if not called.endswith("fixture") and called not in aliases:
            continue
        options = {keyword.arg: keyword.value for keyword in getattr(decorator, "keywords", [])}
        autouse = "autouse" in options and bool(getattr(options["autouse"], "value", True))
        function = getattr(node, "name")
        return Fixture(getattr(options.get("name"), "value", function), function, autouse)
    return None


def imported_fixtures(alias: ast.alias, fixtures: list[Fixture]) -> list[Fixture]:
    """What `from module import alias` takes of the module's fixtures."""
    if alias.name == "*":
        return list(fixtures)
    local = alias.asname or alias.name
    return [Fixture(local if fixture.name == fixture.function else fixture.name, local, fixture.autouse)
            for fixture in fixtures if fixture.function == alias.name]


def requested_fixtures(node: ast.stmt, by_parameters: bool) -> set[str]:
    names = {name for call in calls_named(node, "usefixtures", "getfixturevalue") for name in strings_in(call)}
    if not all(map(strings_in, calls_named(node, "getfixturevalue"))):
        names.update(strings_in(node))  # The name is computed, so any string may be it.
    if by_parameters and isinstance(node, FUNCTIONS):
        names |= {parameter.arg for parameter in [*node.args.args, *node.args.kwonlyargs]}
        for call in calls_named(node, "parametrize"):
            if call.args and not any(keyword.arg == "indirect" for keyword in call.keywords):
                names -= {name.strip() for text in strings_in(call.args[0]) for name in text.split(",")}
    return names
