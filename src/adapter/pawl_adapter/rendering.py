"""The pieces of a generated test file."""

from __future__ import annotations

from .channel import Json
from .probing import pinned_act
from .script import Script, indent
from .target import Target
from .values import Names, quote


def with_alarm(act: list[str], seconds: int, names: Names) -> list[str]:
    signal = names.module("signal")
    return [f'{signal}.signal(signal.SIGALRM, lambda *_: {names.module("pytest")}.fail("the hang is back"))',
            f"signal.alarm({seconds})", "try:", *indent(act), "finally:", "    signal.alarm(0)"]


def render(target: Target, request: Json) -> Json:
    script = Script(target, request["callable"], request["witness"])
    names = script.names
    act = script.act(request["property"])
    if request["pin"]:
        act = [*act, *pinned_act(script)[len(script.steps):]] if request["property"] else pinned_act(script)
    else:
        act = script.tolerate(act, [kind for kind, _ in target.expected(script.function)])
    fixtures = ""
    if request["alarm"]:
        act = with_alarm(act, request["alarm"], names)
    if request["guard_exit"]:
        # Left alone, os._exit(0) would end pytest with success.
        fixtures = "monkeypatch"
        act.insert(0, f'monkeypatch.setattr({names.module("os")}, "_exit", '
                      f'lambda code: {names.module("pytest")}.fail(f"the process would exit with {{code}}"))')
    body = script.body(act)
    if script.reads_witness:
        names.standard.add("from pathlib import Path")
        path = f"Path(__file__).resolve().parents[{request['depth']}] / {quote(request['witness_file'])}"
        body = ["def witness():", f"    return {names.module('json')}.loads(({path}).read_bytes())", *body]
    if "import runpy" in names.standard:
        names.standard.add("from pathlib import Path")
        body = ["def project_file(name):",
                f"    return str(Path(__file__).resolve().parents[{request['depth']}] / name)", *body]
    return {"imports": sorted(names.standard), "project_imports": names.project_imports(), "fixtures": fixtures,
            "body": body}
