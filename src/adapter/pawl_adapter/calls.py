"""Witnesses that spell out a call as a test would make it, and the lines of that test.

{"$call": "module:name", "args": [...], "kwargs": {...}} is a call. "then" lists what is done with its result, each as
{"name": ..., "args": [...], "kwargs": {...}}, or without "args" to read an attribute. A call can be an argument of
another, and so can {"$symbol": "module:name"}. "$expect" says what the last step gives.
"""

from __future__ import annotations

import builtins
import keyword
import traceback
from typing import Any, Collection

from .channel import Json, Refusal
from .places import Places, describe
from .probing import execute
from .rendering import with_alarm
from .values import Names, keyword_arguments, literal

# All that a witness may name outside the project.
HARMLESS = {*(f"builtins:{name}" for name in """abs bool bytes dict float frozenset int iter len list max min range repr
              set slice sorted str sum tuple""".split()),
            *(f"builtins:{name}" for name in vars(builtins) if name.endswith(("Error", "Exception"))),
            "collections:Counter", "collections:OrderedDict", "collections:deque", "io:BytesIO", "io:StringIO",
            "re:compile"}
OPERATORS = {
    **{f"__{name}__": f"{{0}} {sign} {{1}}" for name, sign in zip(
        "eq ne lt le gt ge add sub mul truediv floordiv mod and or xor lshift rshift".split(),
        "== != < <= > >= + - * / // % & | ^ << >>".split())},
    **{f"__{name}__": f"{name}({{0}})" for name in "len iter next repr str bool int float abs reversed".split()},
    "__getitem__": "{0}[{1}]", "__contains__": "{1} in {0}", "__neg__": "-{0}", "__invert__": "~{0}",
    "__copy__": "copy.copy({0})", "__deepcopy__": "copy.deepcopy({0})", "__reduce__": "pickle.loads(pickle.dumps({0}))",
}
STATEMENTS = {"__setitem__": "{0}[{1}] = {2}", "__delitem__": "del {0}[{1}]"}
VIEWS = {"": "{0}", "list": "list({0})", "first": "list(itertools.islice({0}, 20))", "items": "list({0}.items())",
         "repr": "repr({0})", "str": "str({0})", "type": "type({0}).__name__"}


class Source:
    """Code among the values of a witness. No JSON can be one."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text


def identifier(name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise ValueError(f"{name!r} is no name")
    return name


class CallScript:
    """`arrange` leads up to `act`, which is the last step."""

    def __init__(self, witness: Json, packages: list[str], named: Collection[int] = ()) -> None:
        """The last step's arguments at the positions `named` get variables, so that they can be looked at after it."""
        self.names, self._packages, self._objects = Names(), packages, 0
        self.arrange: list[str] = []
        self.is_statement = self.is_operation = False
        steps = witness.get("then", [])
        if steps:
            self._make("owner", {**witness, "then": steps[:-1]})
            self.act = self._step("owner", steps[-1], named)
        else:
            self.act = f"{self._symbol(witness['$call'])}({', '.join(self._arguments(witness, named))})"

    def _symbol(self, symbol: str) -> str:
        module, qualname = symbol.split(":")
        is_own = module.partition(".")[0] in self._packages
        if symbol not in HARMLESS and not is_own:
            raise ValueError(f"{symbol} is not the target's")
        if is_own or module == "builtins":
            return self.names.symbol(module, qualname)
        return f"{self.names.module(module)}.{qualname}"

    def _make(self, variable: str, call: Json) -> None:
        self.arrange.append(f"{variable} = {self._symbol(call['$call'])}({', '.join(self._arguments(call))})")
        for step in call.get("then", []):
            self.arrange.append(self._step(variable, step))

    def _with_sources(self, data: Any) -> Any:
        if isinstance(data, list):
            return [self._with_sources(item) for item in data]
        if not isinstance(data, dict):
            return data
        if "$symbol" in data:
            return Source(self._symbol(data["$symbol"]))
        if "$call" not in data:
            return {key: self._with_sources(item) for key, item in data.items()}
        if not data.get("then"):
            return Source(f"{self._symbol(data['$call'])}({', '.join(self._arguments(data))})")
        self._objects += 1
        variable = f"other_{self._objects}"
        self._make(variable, data)
        return Source(variable)

    def _arguments(self, call: Json, named: Collection[int] = ()) -> list[str]:
        sources = [literal(self._with_sources(item), self.names) for item in call.get("args", [])]
        for position in named:
            self.arrange.append(f"argument_{position + 1} = {sources[position]}")
            sources[position] = f"argument_{position + 1}"
        return sources + keyword_arguments({name: literal(self._with_sources(item), self.names)
                                            for name, item in call.get("kwargs", {}).items()})

    def _fill(self, form: str, *sources: str) -> str:
        for module in ("copy", "pickle", "itertools"):
            if f"{module}." in form:
                self.names.module(module)
        return form.format(*sources)

    def _step(self, variable: str, step: Json, named: Collection[int] = ()) -> str:
        name, arguments = identifier(step["name"]), self._arguments(step, named)
        form = OPERATORS.get(name, STATEMENTS.get(name, ""))
        fits = bool(form) and form.count("{") == len(arguments) + 1 and not step.get("kwargs")
        self.is_statement, self.is_operation = fits and name in STATEMENTS, fits and " " in form
        if fits:
            return self._fill(form, variable, *arguments)
        if "args" not in step:
            return f"{variable}.{name}"
        return f"{variable}{'' if name == '__call__' else '.' + name}({', '.join(arguments)})"

    def test(self, expect: Json) -> list[str]:
        watched, view = expect.get("of", "result"), expect.get("view", "")
        lines, subject = list(self.arrange), f"({self.act})" if self.is_operation else self.act
        if watched != "result":
            lines.append(self.act)
            subject = "owner" if watched == "owner" else f"argument_{watched + 1}"
        if view.startswith("."):
            subject += "." + identifier(view[1:])
        else:
            subject = self._fill(VIEWS[view], subject)
        subject += "".join(f"[{literal(key, self.names)}]" for key in expect.get("at", []))
        for word, relation in (("has", "in"), ("lacks", "not in")):
            if word in expect:
                return [*lines, f"assert {literal(expect[word], self.names)} {relation} {subject}"]
        if "equals" in expect:
            relation = "is" if expect["equals"] is None or isinstance(expect["equals"], bool) else "=="
            return [*lines, f"assert {subject} {relation} {literal(expect['equals'], self.names)}"]
        act = subject if view else self.act
        if "raises" not in expect:
            return [*lines, act]
        kind = self.names.symbol(*expect["raises"].split(":"))
        return [*lines, f"with {self.names.module('pytest')}.raises({kind}):", "    " + act]


def test_of(witness: Json, packages: list[str]) -> tuple[list[str], Names]:
    try:
        expect = witness.get("$expect", {})
        script = CallScript(witness, packages, [expect["of"]] if isinstance(expect.get("of"), int) else [])
        return script.test(expect), script.names
    except (LookupError, ValueError, TypeError, AttributeError) as error:
        raise Refusal(f"the $call is malformed: {type(error).__name__}: {error}",
                      "see the manual's table of witness tags") from error


def probe(places: Places, witness: Json) -> Json:
    lines, names = test_of(witness, places.packages)
    error = execute([*names.standard, *names.project_imports(), *lines], {})
    if error is None:
        return {}
    log = "".join(traceback.format_exception(type(error), error, error.__traceback__ and error.__traceback__.tb_next))
    if isinstance(error, ImportError) and not places.frames_of(error):
        return {**describe(error), "frames": [], "harness": "the call names something that is not there"}
    return {**places.failure_of(error), "log": log}


def answer(places: Places, request: Json) -> Json:
    """What the subject server says about such a witness."""
    witness = request["witness"]
    if request["op"] == "probe":
        return probe(places, witness)
    body, names = test_of(witness, places.packages)
    if request["op"] == "normalize":
        return {"witness": witness}
    if request["pin"] and not {"equals", "has", "lacks", "raises"} & set(witness.get("$expect", {})):
        raise Refusal("pawl cannot pin the result of a $call", "add an assertion to the test, and run `pawl rebind`")
    body = with_alarm(body, request["alarm"], names) if request["alarm"] else body
    was = str(witness.get("$expect", {}).get("was", ""))
    return {"imports": sorted(names.standard), "project_imports": names.project_imports(), "fixtures": "", "body": body,
            **({"about": [f"Without the fix: {was if was.isprintable() else ascii(was)}"]} if was else {})}
