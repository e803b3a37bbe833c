"""Python source without its formatting, in a form that is the same on every supported version."""

from __future__ import annotations

import ast
import hashlib
import io
import itertools
import tokenize
import warnings
from typing import Iterator

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
IGNORED_FIELDS = {"ctx", "kind", "type_comment", "returns", "simple"}


def parse(source: str | bytes, name: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(source, name)


def is_inert(node: object) -> bool:
    """Docstrings, other bare strings and `pass`."""
    bare = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return bare or isinstance(node, ast.Pass)


def canonical(node: object, annotations: bool = False) -> str:
    """Empty fields are left out, so the fields that new versions add make no difference."""
    if isinstance(node, list):
        return "[" + ",".join(canonical(item, annotations) for item in node if not is_inert(item)) + "]"
    if not isinstance(node, ast.AST):
        return hex(node) if type(node) is int else ascii(node)
    if isinstance(node, ast.JoinedStr):
        # Versions split the literal text of an f-string differently.
        pieces = (part.value.encode("utf-8", "surrogatepass").hex() if isinstance(part, ast.Constant)
                  else canonical(part, annotations) for part in node.values)
        return "f(" + "".join(pieces) + ")"
    fields = []
    for name in sorted(node._fields):
        is_annotation = name == "returns" or (name == "annotation" and isinstance(node, ast.arg))
        if (not annotations if is_annotation else name in IGNORED_FIELDS):
            continue
        text = canonical(getattr(node, name, None), annotations)
        if text not in ("None", "[]"):
            fields.append(f"{name}={text}")
    return f"{type(node).__name__}({','.join(fields)})"


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def first_line(node: ast.stmt) -> int:
    decorators: list[ast.expr] = getattr(node, "decorator_list", [])
    return min([node.lineno, *(decorator.lineno for decorator in decorators)])


def blocks_of(node: ast.AST) -> Iterator[list[ast.stmt]]:
    for _, value in ast.iter_fields(node):
        if isinstance(value, list) and value and isinstance(value[0], ast.stmt):
            yield value
    for arm in [*getattr(node, "handlers", []), *getattr(node, "cases", [])]:
        yield arm.body


def head_of(node: ast.stmt) -> str:
    """The statement without the blocks below it."""
    fields = [value for name, value in sorted(ast.iter_fields(node), key=lambda field: field[0])
              if name not in {"body", "orelse", "finalbody", "handlers", "cases", *IGNORED_FIELDS} and value]
    return type(node).__name__ + canonical(fields)


def tokens(text: str) -> list[tuple[str, str, int, int]]:
    """Each token's type, text, line and byte offset."""
    lines = io.StringIO(text, newline="\n").readlines()
    starts = [0, *itertools.accumulate(len(line.encode()) for line in lines)]
    return [(tokenize.tok_name[kind], string, line, starts[line - 1] + len(lines[line - 1][:column].encode()))
            for kind, string, (line, column), _, _ in tokenize.generate_tokens(iter([*lines, ""]).__next__)
            if kind in (tokenize.OP, tokenize.NUMBER, tokenize.NAME, tokenize.STRING)]


def outline(tree: ast.Module) -> dict[str, object]:
    """The bodies of functions and methods, and a hash of everything that runs on import."""
    compile(tree, "<outline>", "exec", dont_inherit=True)  # Some syntax errors show only here.
    functions = []

    def hollow(block: list[ast.stmt], scope: str) -> None:
        for position, node in enumerate(block):
            if not isinstance(node, FUNCTIONS):
                for number, child in enumerate(blocks_of(node)):
                    hollow(child, f"{scope}{position}.{number}.")
                continue
            functions.append({"name": f"{scope}{position}", "first_line": first_line(node.body[0]),
                              "last_line": node.end_lineno, "hash": short_hash(canonical(node, True))})
            # A call to a generator function, or to one that is only a docstring, executes none of its lines.
            yields = any(isinstance(inner, (ast.Yield, ast.YieldFrom)) for inner in ast.walk(node))
            node.body = [ast.Return(ast.Constant(f"{yields} {all(map(is_inert, node.body))}"))]

    hollow(tree.body, "")
    return {"functions": functions, "rest": short_hash(canonical(tree, True))}
