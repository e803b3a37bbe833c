"""Runs one witness in this process and says what happened."""

from __future__ import annotations

import inspect
import os
import re
import traceback
from typing import Any

from .channel import Json, Refusal
from .hints import conformance
from .places import Places, describe
from .refusals import refusal_note
from .script import BROKEN, Script
from .source_index import index_of
from .target import Target
from .values import encode, literal, quote


def execute(lines: list[str], namespace: dict[str, Any]) -> BaseException | None:
    try:
        exec(compile("\n".join(lines), "<regression>", "exec"), namespace)
    except BaseException as error:
        return error
    return None


def namespace_of(script: Script) -> dict[str, Any]:
    return {**script.names.namespace(), "project_file": os.path.abspath, "witness": script.read_witness}


def harness_failure(error: BaseException, where: str) -> Json:
    return {**describe(error), "frames": [], "harness": f"{where} failed, not the code under test"}


def misfit(script: Script) -> Json | None:
    """Why the arguments are no fair input: one cannot be made, or is not of its annotated type."""
    checks = [conformance(hint, "actual", script.names) for _, _, hint in script.inputs]
    namespace = namespace_of(script)
    for (name, source, hint), check in zip(script.inputs, checks):
        if error := execute([f"actual = {source}"], namespace):
            return harness_failure(error, f"making the argument '{name}'")
        if execute([f"assert {check}"], namespace):
            return {"misfit": f"the argument '{name}' is not of its annotated type, {getattr(hint, '__name__', hint)}"}
    return None


def looks_equal(namespace: dict[str, Any]) -> bool:
    """NaN and objects without __eq__ differ from themselves, which breaks no property."""
    shown = [re.sub(r"0x[0-9a-f]+", "", repr(namespace.get(name, name))) for name in ("actual", "expected")]
    return shown[0] == shown[1]


def is_misspelled_call(error: BaseException, script: Script) -> bool:
    """Python turned the arguments down before any code ran, as a subclass of str does with a keyword."""
    is_python = inspect.isfunction(script.function.function) or inspect.isclass(script.function.function)
    frame, _ = list(traceback.walk_tb(error.__traceback__))[-1]
    return isinstance(error, TypeError) and is_python and frame.f_code.co_filename == "<regression>"


def run_script(script: Script, check: str, places: Places, logged: bool) -> Json:
    act = script.act(check)
    namespace = namespace_of(script)
    if error := execute(script.arrange, namespace):
        return harness_failure(error, "a hook") if script.has_factory else {
            **harness_failure(error, "the constructor"), "unborn": True}
    error = execute(act, namespace)
    if problem := execute(script.teardown, namespace):
        if error is None:
            return harness_failure(problem, "the teardown hook")
    is_broken_property = isinstance(error, AssertionError) and str(error).startswith(BROKEN)
    if error is None or (is_broken_property and looks_equal(namespace)):
        return {}
    if not check and is_misspelled_call(error, script):
        return harness_failure(error, "pawl's call")
    result: Json = {**places.failure_of(error), "property": check}
    if logged:
        result["log"] = "".join(traceback.format_exception(type(error), error, error.__traceback__.tb_next
                                                           if error.__traceback__ else None))
    line = next(line for frame, line in traceback.walk_tb(error.__traceback__)
                if frame.f_code.co_filename == "<regression>")
    raiser = script.called[line] if line <= len(script.steps) else script.function
    for kind, reason in script.target.expected(raiser):
        if isinstance(error, kind) and not result["message"].startswith(BROKEN):
            return {**result, "expected": reason}
    refused = refusal_note(error, places, script.read_witness())
    return {**result, "refusal": refused} if refused else result


def probe(target: Target, places: Places, name: str, witness: Json, checks: list[str], logged: bool = True) -> Json:
    """Makes the plain call, then checks each property, and returns the first failure; {} if there is none."""
    script = Script(target, name, witness)
    unfair = misfit(script) or {}
    if "harness" in unfair:
        return unfair
    for check in checks:
        if result := run_script(script, check, places, logged):
            return {**result, "harness": unfair["misfit"]} if unfair else result
    return {}


def is_deliberate(error: BaseException, script: Script) -> bool:
    """Whether the exception is expected, or comes from a `raise`. Any other may be a slip in the fix."""
    frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
    expected = tuple(kind for kind, _ in script.target.expected(script.function))
    return isinstance(error, expected) or index_of(frame.f_code.co_filename).raises_at(line)


def pinned_act(script: Script) -> list[str]:
    """The call, with an assertion on what it does today."""
    namespace = namespace_of(script)
    error = execute([*script.arrange, *script.steps], namespace)
    if error is None:
        call = script.call()
        namespace = {**namespace_of(script), **namespace}
        error = execute([f"result = {call}"], namespace)
    execute(script.teardown, namespace)
    if error is not None:
        if not is_deliberate(error, script):
            raise Refusal(f"the call now fails with {type(error).__name__}: {error}, which looks like a new bug",
                          'mend it; or, if it is meant, name it in the docstring or under "expected"')
        kind = script.names.symbol(type(error).__module__, type(error).__qualname__)
        return [*script.steps, f"with {script.names.module('pytest')}.raises({kind}):", "    " + script.call()]
    result = namespace["result"]
    try:
        source = literal(encode(result), script.names)
        comparable = eval(source, namespace_of(script)) == result
    except ValueError:
        comparable = False
    if comparable:
        relation = "is" if result is None or isinstance(result, bool) else "=="
        return [*script.steps, f"assert {script.call()} {relation} {source}"]
    if " at 0x" in repr(result):
        raise Refusal(f"the result, a {type(result).__qualname__}, has no stable form to pin",
                      "add an assertion to the test, and run `pawl rebind`")
    return [*script.steps, f"assert repr({script.call()}) == {quote(repr(result))}"]
