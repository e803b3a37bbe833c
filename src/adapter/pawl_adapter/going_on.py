"""Lets a test go on after a failed check, so that each of its checks counts."""

from __future__ import annotations

import ast
import builtins
from typing import Callable

from .channel import Json

# No program can spell these names.
HANDLER, BLOCK, ERROR, HELD = "@go_on", "@block", "@error", "@held"
Failures = list[tuple[BaseException, Json]]


class Block:
    """The body of a `with`. Its first failure is raised again at its end, since the `with` may be there to catch it."""

    def __init__(self, failures: Failures) -> None:
        self._failures, self._earlier = failures, len(failures)

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        held = self._failures[self._earlier:]
        if held and (error is None or isinstance(error, Exception)):
            del self._failures[self._earlier:]
            first = held[0][0]
            vars(first)[HELD] = held
            raise first


def held_by(error: BaseException) -> Failures:
    """The failures of a block, which count again now that its `with` has let the first one out."""
    held: Failures = vars(error).pop(HELD, [])
    return held


def on_failure(handler: Callable[[BaseException], bool], failures: Failures) -> None:
    """`handler` adds to `failures`, and says whether the test goes on."""
    setattr(builtins, HANDLER, handler)
    setattr(builtins, BLOCK, lambda: Block(failures))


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


def is_check(node: ast.AST) -> bool:
    called = node.func if isinstance(node, ast.Call) else None
    return isinstance(node, ast.Assert) or getattr(called, "attr", getattr(called, "id", "")).startswith("assert")


def guard_with(statement: ast.With) -> None:
    # A body with no check has nothing to count, and is often one that has to end at its exception.
    if any(is_check(node) for inner in statement.body for node in ast.walk(inner)):
        guard_block(statement.body)
        block = ast.With([ast.withitem(ast.Call(ast.Name(BLOCK, ast.Load()), [], []), None)], statement.body)
        statement.body = [ast.fix_missing_locations(ast.copy_location(block, statement))]


def guard_block(block: list[ast.stmt]) -> None:
    for position, statement in enumerate(block):
        if isinstance(statement, (ast.For, ast.If)):
            guard_block(statement.body)
            guard_block(statement.orelse)
        elif isinstance(statement, ast.With):
            guard_with(statement)
            block[position] = guarded(statement)
        elif isinstance(statement, (ast.Assert, ast.Assign)) or (
                isinstance(statement, ast.Expr) and not isinstance(statement.value, ast.Constant)):
            block[position] = guarded(statement)


def go_on_after_failures(module: ast.Module) -> None:
    for node in ast.walk(module):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and node.name.startswith("test"):
            guard_block(node.body)


on_failure(lambda error: False, [])
