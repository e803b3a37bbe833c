"""Finds the wrong value that a failed assertion saw. pytest's own account of it differs from version to version."""

from __future__ import annotations

import ast
import contextlib
import functools
import re
import traceback
import types
from typing import Any

from .channel import Json
from .going_on import go_on_after_failures

# No program can spell these names.
WRONG, OTHER, FORM = "@wrong", "@other", "@form"
SIGNS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Is: "is",
         ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in"}


def suspicion(node: ast.expr) -> int:
    """How likely the value comes from the product, and not from the test."""
    parts = list(ast.walk(node))
    names = [part.id for part in parts if isinstance(part, ast.Name)]
    if not names:
        return 0
    if re.search("expect|want|correct|golden", names[0], re.IGNORECASE):
        return 1
    return 2


def suspects_second(first: ast.expr, second: ast.expr, is_membership: bool) -> bool:
    return suspicion(second) + is_membership > suspicion(first)


def keep_operands(test: ast.expr, message: ast.expr | None) -> list[ast.stmt]:
    """Statements that assert the same, and leave the operands among the locals if that fails."""
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        return [statement for value in test.values for statement in keep_operands(value, message)]
    negation = test if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not) else None
    core = negation.operand if negation else test
    kept: dict[str, ast.expr] = {WRONG: core}
    form = "{0}"
    checked: ast.expr = ast.Name(WRONG, ast.Load())
    if isinstance(core, ast.Compare) and len(core.ops) == 1:
        sign = SIGNS[type(core.ops[0])]
        is_second = suspects_second(core.left, core.comparators[0], sign.endswith("in"))
        left, right = (OTHER, WRONG) if is_second else (WRONG, OTHER)
        kept, form = {left: core.left, right: core.comparators[0]}, f"{{{is_second:d}}} {sign} {{{not is_second:d}}}"
        checked = ast.Compare(ast.Name(left, ast.Load()), core.ops, [ast.Name(right, ast.Load())])
    kept[FORM] = ast.Constant("not " * bool(negation) + form)
    return [*(ast.Assign([ast.Name(name, ast.Store())], value) for name, value in kept.items()),
            ast.Assert(ast.UnaryOp(ast.Not(), checked) if negation else checked, message),
            ast.Delete([ast.Name(name, ast.Del()) for name in kept])]


def rewrite(node: ast.AST) -> None:
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        block = getattr(node, field, None)
        if not isinstance(block, list):
            continue
        rewritten: list[ast.AST] = []
        for inner in block:
            if isinstance(inner, ast.Assert):
                rewritten += (ast.fix_missing_locations(ast.copy_location(statement, inner))
                              for statement in keep_operands(inner.test, inner.msg))
            else:
                rewrite(inner)
                rewritten.append(inner)
        block[:] = rewritten


def compile_test(source: bytes, path: str) -> types.CodeType:
    tree = ast.parse(source, path)
    go_on_after_failures(tree)
    rewrite(tree)
    code: types.CodeType = compile(tree, path, "exec", dont_inherit=True)
    return code


def shown(value: Any) -> str:
    with contextlib.suppress(Exception):
        return repr(value)[:20_000]
    return f"<{type(value).__name__}>"


@functools.lru_cache(maxsize=None)
def calls_in(path: str) -> list[ast.Call]:
    with contextlib.suppress(OSError, SyntaxError, ValueError), open(path, "rb") as file:
        return [node for node in ast.walk(ast.parse(file.read())) if isinstance(node, ast.Call) and len(node.args) > 1]
    return []


def seen_by_unittest(caller: types.FrameType, line: int, method: types.FrameType) -> Json:
    names = [name for name in method.f_code.co_varnames[1:method.f_code.co_argcount][:2] if name != "msg"]
    if not names or not re.match("assert(?!Raises|Warns|Logs|_)", method.f_code.co_name):
        return {}
    is_membership = names[0] == "member"
    call = next((call for call in calls_in(caller.f_code.co_filename) if call.lineno == line
                 and getattr(call.func, "attr", "").startswith("assert")), None)
    is_second = suspects_second(call.args[0], call.args[1], is_membership) if call else is_membership
    return {"saw": shown(method.f_locals.get(names[-1] if is_second else names[0]))}


def seen_by(error: BaseException) -> Json:
    """What the assertion `saw`, and a `message` for one that has none."""
    frames = list(traceback.walk_tb(error.__traceback__))
    if not isinstance(error, AssertionError) or not frames:
        return {}
    kept = frames[-1][0].f_locals
    if FORM in kept:
        wrong = shown(kept[WRONG])
        return {"saw": wrong, "message": str(error) or kept[FORM].format(wrong[:200], shown(kept.get(OTHER))[:200])}
    method = None
    while frames and "__unittest" in frames[-1][0].f_globals:
        method = frames.pop()[0]
    return seen_by_unittest(*frames[-1], method) if method and frames else {}
