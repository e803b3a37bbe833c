"""What the source around a fix says: which functions it changed, who calls them, and which literals matter."""

from __future__ import annotations

import ast
import re
from typing import Any, Iterator

from .channel import Json, Refusal

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
TYPE_WORDS = {"None": "none", "bool": "bool", "bytes": "bytes", "decode": "bytes", "int": "int", "float": "float",
              "str": "str", "tuple": "tuple", "list": "list", "set": "set", "dict": "dict", "iter": "iterator",
              "PathLike": "path", "fspath": "path", "Path": "path"}


def span(node: Any) -> range:
    first = min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", []))])
    return range(first, node.end_lineno + 1)


def own_lines(statement: Any) -> range:
    """Of a compound statement, the head."""
    body = getattr(statement, "body", None)
    return range(span(statement).start, max(body[0].lineno, statement.lineno + 1)) if body else span(statement)


def functions_in(node: ast.AST, scope: str = "") -> Iterator[tuple[str, Any]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, FUNCTIONS):
            yield scope + child.name, child
        elif isinstance(child, (ast.stmt, ast.ExceptHandler)):
            yield from functions_in(child, f"{scope}{child.name}." if isinstance(child, ast.ClassDef) else scope)


def name_of(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def names_in(node: ast.AST) -> set[str]:
    return set(map(name_of, ast.walk(node)))


def constants_in(node: ast.AST) -> Iterator[Any]:
    prose = {id(inner.value) for inner in ast.walk(node) if isinstance(inner, ast.Expr)}
    prose |= {id(part) for inner in ast.walk(node) if isinstance(inner, ast.Raise) for part in ast.walk(inner)}
    return (inner for inner in ast.walk(node) if isinstance(inner, ast.Constant) and id(inner) not in prose
            and type(inner.value) in (str, bytes, int, float))


class FixSite:
    def __init__(self, job: Json) -> None:
        self.modules: list[str] = [file["module"] for file in job["files"]]
        self.lines: dict[str, set[int]] = {}  # By today's path, as are the bodies.
        self.bodies: dict[str, set[int]] = {}
        self.changed: set[str] = set()  # As "module:qualname", as are the callers.
        self.callers: set[str] = set()
        self.hot: list[Any] = []  # The literals of the changed lines.
        self.near: list[Any] = []  # Those of their functions, and of the constants that these use.
        self.types: set[str] = set()  # That the changed lines speak of.
        for file in job["files"]:
            self._read(f"{job['undone']['root']}/{file['file']}", set(file["undone_lines"]), "")
            self._read(f"{job['today']['root']}/{file['file']}", set(file["lines"]), file["module"])
        self._read_message(job["message"])

    def _read_message(self, message: str) -> None:
        self.hot += [text for groups in re.findall(r'"([^"\n]+)"|\B\'([^\'\n]+)\'|`([^`\n]+)`', message)
                     for text in groups if text]
        self.hot += [float(number) if "." in number else int(number)
                     for number in re.findall(r"(?<![#\w./-])-?\d{1,6}(?:\.\d+)?\b", message)]
        self.types |= {TYPE_WORDS[word] for word in re.findall(r"\w+", message) if word in TYPE_WORDS}

    def _read(self, path: str, changed: set[int], module: str) -> None:
        """`module` is "" for the undone side, of which only the literals count."""
        with open(path, "rb") as file:
            source = file.read()
        try:
            tree = ast.parse(source)
        except SyntaxError as error:
            raise Refusal(f"{path.rpartition('/')[2]} is not valid Python: {error.msg}",
                          "no input can show that; any test that imports the file notices it") from error
        text = source.decode("utf-8", "replace").split("\n")
        words = re.findall(r"\w+", " ".join(text[line - 1].partition("#")[0] for line in changed if line <= len(text)))
        self.types |= {TYPE_WORDS[word] for word in words if word in TYPE_WORDS}
        if "isinstance" in words:
            self.types |= {"int", "none", "str"}

        statements = [node for node in ast.walk(tree) if isinstance(node, ast.stmt) and changed & set(own_lines(node))]
        lines = changed.union(*map(own_lines, statements))
        functions = dict(functions_in(tree))
        inside = {line for node in functions.values() for line in span(node)}
        # A changed constant acts where it is used.
        assigned = {name_of(node) for statement in statements if statement.lineno not in inside
                    and isinstance(statement, (ast.Assign, ast.AnnAssign, ast.AugAssign))
                    for node in ast.walk(statement) if isinstance(getattr(node, "ctx", None), ast.Store)} - {""}
        lines |= {getattr(node, "lineno") for node in ast.walk(tree) if name_of(node) in assigned}
        touched = {name: node for name, node in functions.items() if lines & set(span(node))}
        for node in touched.values():
            if node.lineno in lines:  # Its signature changed, which no line event shows.
                lines |= set(span(node))
        self.hot += [node.value for node in constants_in(tree) if lines & set(span(node))]
        used = set().union(*map(names_in, touched.values()))
        tables = [node for node in tree.body if isinstance(node, ast.Assign) and used & names_in(node.targets[0])]
        self.near += [node.value for holder in [*touched.values(), *tables] for node in constants_in(holder)]
        if not module:
            return
        self.lines[path] = lines
        self.bodies[path] = {line for node in touched.values() for line in span(node)}
        self.changed |= {f"{module}:{name}" for name in touched}
        mentions = {name: names_in(node) for name, node in functions.items()}
        found = set(touched)
        for _ in range(3):
            wanted = {name.removesuffix(".__init__").rpartition(".")[2] for name in found}
            found |= {name for name in functions if wanted & mentions[name]}
        self.callers |= {f"{module}:{name}" for name in found}
