"""Lets a test go on after a failed check, so that each of its checks counts."""

from __future__ import annotations

import ast
import builtins
import re
from typing import Callable

# No program can spell these names.
HANDLER, ERROR = "@go_on", "@error"
# Any other block may be there to catch the failure.
LETS_FAILURES_THROUGH = re.compile(r"subTest|subtests|patch|open\(|Temporary|isolated_filesystem")


def on_failure(handler: Callable[[BaseException], bool]) -> None:
    """`handler` says whether the test goes on."""
    setattr(builtins, HANDLER, handler)


def attempt(body: list[ast.stmt], name: str, handling: list[ast.stmt]) -> ast.stmt:
    return ast.Try(body, [ast.ExceptHandler(ast.Name("BaseException", ast.Load()), name or None, handling)], [], [])


def guarded(statement: ast.stmt) -> ast.stmt:
    goes_on = ast.Call(ast.Name(HANDLER, ast.Load()), [ast.Name(ERROR, ast.Load())], [])
    handling: list[ast.stmt] = [ast.If(ast.UnaryOp(ast.Not(), goes_on), [ast.Raise()], [])]
    # Or the next check would see what an earlier statement left in the variable.
    for target in statement.targets if isinstance(statement, ast.Assign) else []:
        handling += [attempt([ast.Delete([ast.Name(name.id, ast.Del())])], "", [ast.Pass()])
                     for name in ast.walk(target) if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store)]
    return ast.fix_missing_locations(ast.copy_location(attempt([statement], ERROR, handling), statement))


def guard_block(block: list[ast.stmt]) -> None:
    for position, statement in enumerate(block):
        if isinstance(statement, (ast.For, ast.If)):
            guard_block(statement.body)
            guard_block(statement.orelse)
        elif isinstance(statement, ast.With) and all(
                LETS_FAILURES_THROUGH.search(ast.unparse(item)) for item in statement.items):
            guard_block(statement.body)
        elif isinstance(statement, (ast.Assert, ast.Assign, ast.With)) or (
                isinstance(statement, ast.Expr) and not isinstance(statement.value, ast.Constant)):
            block[position] = guarded(statement)


def go_on_after_failures(module: ast.Module) -> None:
    for node in ast.walk(module):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and node.name.startswith("test"):
            guard_block(node.body)


on_failure(lambda error: False)
