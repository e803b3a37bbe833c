"""The body of a regression test for one witness. Probing runs this same text, so the two cannot disagree."""

from __future__ import annotations

import copy
import inspect
from typing import Any

from .channel import Json, Refusal
from .hints import conformance
from .target import Function, Target
from .typed_values import tagged_for
from .values import Names, keyword_arguments, literal, quote, reference

RESERVED = ("$before", "$init", "$scenario", "$state")
BROKEN = "property broken: "


class Script:
    """`arrange` and `teardown` are the harness; only `act` can show a defect."""

    def __init__(self, target: Target, name: str, witness: Json, as_typed: bool = False) -> None:
        """With `as_typed`, the witness gains the tags that its annotations imply."""
        self.target, self.function, self.names = target, target.function(name), Names()
        self._witness, self._as_typed = witness, as_typed
        self.has_factory, self.reads_witness = True, False
        self.arrange: list[str] = []
        self.teardown: list[str] = []
        self.steps: list[str] = []
        self.called = [self.function]
        self.inputs: list[tuple[str, str, Any]] = []  # Each argument's name, source and annotation.
        self.arguments = self._arguments(self.function, witness)
        if self.function.owner:
            self._prepare_owner(witness)
        elif any(key in witness for key in RESERVED):
            raise Refusal(f"{name} is no method, so it takes none of {', '.join(RESERVED)}", "remove that key")

    def read_witness(self) -> Json:
        return copy.deepcopy(self._witness)

    def _source(self, function: Function, holder: Json, key: str) -> str:
        if self._as_typed:
            holder[key] = tagged_for(holder[key], function.hints.get(key))
        large = reference(holder[key], f"witness()[{quote(key)}]") if holder is self._witness else None
        self.reads_witness |= bool(large)
        return large or literal(holder[key], self.names)

    def _arguments(self, function: Function, holder: Json) -> dict[str, str]:
        given = dict.fromkeys(key for key in holder if holder is not self._witness or key not in RESERVED)
        named = {parameter.name: parameter for parameter in function.parameters
                 if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)}
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in function.parameters)
        problems = [f"has no parameter '{key}'" for key in given if key not in named and not takes_any]
        problems += [f"needs the argument '{key}'" for key, parameter in named.items()
                     if key not in given and parameter.default is parameter.empty]
        if problems:
            raise Refusal(f"{function.name}({', '.join(named)}) {' and '.join(problems)}",
                          "a witness is a JSON object of keyword arguments")
        try:
            sources = {key: self._source(function, holder, key) for key in dict.fromkeys([*named, *given])
                       if key in given}
        except Exception as error:
            raise Refusal(f"a tagged value is malformed: {type(error).__name__}: {error}",
                          "see the manual's table of witness tags") from error
        self.inputs += [(key, source, function.hints.get(key, Any)) for key, source in sources.items()
                        if key not in named or named[key].default is not None or source != "None"]
        return sources

    def _prepare_owner(self, witness: Json) -> None:
        hooks = self.target.hooks(self.function.owner)
        self.has_factory = bool(hooks["factory"])
        maker = self.target.hook(hooks["factory"]) if self.has_factory else self.target.function(self.function.owner)
        if not isinstance(given := witness.get("$init", {}), dict):
            raise Refusal("$init is malformed", "write the constructor's arguments as {\"name\": value}")
        if not given and any(parameter.default is parameter.empty and parameter.name in maker.hints
                             for parameter in maker.parameters) and not self.has_factory:
            raise Refusal(f"{maker.name} takes arguments", 'give them in the witness as "$init": {"name": value}')
        self.arrange.append("owner = " + self._call(maker, self._arguments(maker, given)))
        if hooks["setup"]:
            self.arrange.append(self._call_hook(hooks["setup"], {}))
        if "$scenario" in witness:
            if witness["$scenario"] not in hooks["scenarios"]:
                raise Refusal(f"{witness['$scenario']} is no scenario of {self.function.owner}",
                              f"use one of: {', '.join(hooks['scenarios'])}")
            self.arrange.append(self._call_hook(witness["$scenario"], {}))
        if hooks["state_builder"]:
            needs_nothing = all(parameter.default is not parameter.empty
                                for parameter in self.target.hook(hooks["state_builder"], True).parameters)
            if "$state" in witness or needs_nothing:
                self.arrange.append(self._call_hook(hooks["state_builder"], witness.get("$state", {})))
        for step in witness.get("$before", []):
            if not isinstance(step, dict) or len(step) != 1 or not isinstance(next(iter(step.values())), dict):
                raise Refusal("a step of $before is malformed", 'write each as {"method": {"argument": value}}')
            for name, given in step.items():
                self.called.append(self.target.function(f"{self.function.owner}.{name}"))
                self.steps.append(self._call(self.called[-1], self._arguments(self.called[-1], given)))
        if hooks["teardown"]:
            self.teardown.append(self._call_hook(hooks["teardown"], {}))

    def _call_hook(self, symbol: str, given: Json) -> str:
        hook = self.target.hook(symbol, takes_owner=True)
        return self._call(hook, self._arguments(hook, given), "owner")

    def _call(self, function: Function, arguments: dict[str, str], *leading: str) -> str:
        rest = dict(arguments)
        positional = [rest.pop(parameter.name) for parameter in function.parameters
                      if parameter.kind is parameter.POSITIONAL_ONLY and parameter.name in rest]
        call = f"{function.source(self.names)}({', '.join([*leading, *positional, *keyword_arguments(rest)])})"
        inner = inspect.unwrap(function.function)
        if inspect.iscoroutinefunction(inner):
            return f"{self.names.module('asyncio')}.run({call})"
        if inspect.isgeneratorfunction(function.function):  # Its body runs only when it is read, maybe forever.
            return f"list({self.names.module('itertools')}.islice({call}, 1000))"
        return call

    def call(self, **changed: str) -> str:
        return self._call(self.function, {**self.arguments, **changed})

    def act(self, check: str) -> list[str]:
        """The steps and the call; with `check`, also the assertion of that property."""
        if not check:
            return [*self.steps, self.call()]
        name, _, argument = check.partition("=")
        lines, condition = self._property(name, argument)
        return [*self.steps, *lines, f"assert {condition}, {quote(BROKEN + check)}"]

    def _property(self, name: str, argument: str) -> tuple[list[str], str]:
        keys, values = list(self.arguments), list(self.arguments.values())
        needed = {"idempotent": 1, "round_trip": 1, "commutative": 2}.get(name, 0)
        if len(keys) < needed or (name == "return_type" and "return" not in self.function.hints):
            raise Refusal(f"the property {name} does not apply to {self.function.name}",
                          f"it needs {needed} or more arguments" if needed else "annotate the return type")
        if name == "return_type":
            hint = self.function.hints["return"] if not inspect.isgeneratorfunction(self.function.function) else Any
            return [f"result = {self.call()}"], conformance(hint, "result", self.names)
        if name == "predicate":
            predicate = self.target.hook(argument, takes_owner=True)
            wanted = {parameter.name for parameter in predicate.parameters}
            shared = {key: value for key, value in self.arguments.items() if key in wanted}
            return [f"result = {self.call()}"], self._call(predicate, shared, "result")
        if name == "no_mutation":
            passed = self.call(**{key: f"actual[{quote(key)}]" for key in keys})
            pairs = ", ".join(f"{quote(key)}: {value}" for key, value in self.arguments.items())
            lines = [f"actual = {{{pairs}}}", f"expected = {self.names.module('copy')}.deepcopy(actual)", passed]
        elif name == "round_trip":
            inverse = self.target.hook(argument) if ":" in argument else self.target.function(self._sibling(argument))
            lines = [f"result = {self.call()}", f"expected = {values[0]}",
                     f"actual = {self._call(inverse, {}, 'result')}"]
        else:
            changed = {}
            if name == "idempotent":
                changed = {keys[0]: f"{self.names.module('copy')}.deepcopy(expected)"}
            elif name == "commutative":
                changed = {keys[0]: values[1], keys[1]: values[0]}
            lines = [f"expected = {self.call()}", f"actual = {self.call(**changed)}"]
        return lines, "actual == expected"

    def _sibling(self, name: str) -> str:
        prefix = self.function.name.rpartition(".")[0]
        return f"{prefix}.{name}" if prefix and "." not in name else name

    def tolerate(self, lines: list[str], kinds: list[type]) -> list[str]:
        if not kinds:
            return lines
        classes = ", ".join(dict.fromkeys(self.names.symbol(kind.__module__, kind.__qualname__) for kind in kinds))
        return [f"with {self.names.module('contextlib')}.suppress({classes}):  # Rejecting the input so is expected.",
                *indent(lines)]

    def body(self, act: list[str]) -> list[str]:
        if not self.teardown:
            return [*self.arrange, *act]
        return [*self.arrange, "try:", *indent(act), "finally:", *indent(self.teardown)]


def indent(lines: list[str]) -> list[str]:
    return ["    " + line for line in lines]
