"""Finds the callables, hooks and expected exceptions of one target."""

from __future__ import annotations

import builtins
import enum
import functools
import importlib
import inspect
import os
import pkgutil
import runpy
import sys
from dataclasses import dataclass
from typing import Any

from .channel import Json, Refusal
from .hints import documented_exceptions, hints_of, signature_of
from .values import Names, find_symbol, quote

NO_HOOKS = {"factory": "", "setup": "", "scenarios": [], "state_builder": "", "teardown": ""}


@dataclass
class Function:
    """Something that a test can call."""

    name: str
    module: str
    qualname: str
    function: Any
    owner: str = ""  # The class, if the function needs an instance of it.

    @functools.cached_property
    def parameters(self) -> list[inspect.Parameter]:
        return list(signature_of(self.function).parameters.values())[bool(self.owner):]

    @functools.cached_property
    def hints(self) -> dict[str, Any]:
        return hints_of(self.function)

    def can_be_constructed(self) -> bool:
        """Whether this is a class whose annotations say how to make one."""
        kind = self.function
        if (not inspect.isclass(kind) or inspect.isabstract(kind) or getattr(kind, "_is_protocol", False)
                or issubclass(kind, (BaseException, enum.Enum))):
            return False
        return all(parameter.name in self.hints or parameter.default is not parameter.empty
                   for parameter in self.parameters)

    def source(self, names: Names) -> str:
        if self.owner:
            return "owner." + self.qualname.rpartition(".")[2]
        if not self.module.endswith(".py"):
            return names.symbol(self.module, self.qualname)
        return f"{names.module('runpy')}.run_path(project_file({quote(self.module)}))[{quote(self.qualname)}]"


def import_module(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except BaseException as error:
        absent = isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}.")
        raise Refusal(f"cannot import {name} with {sys.executable}: {type(error).__name__}: {error}",
                      'check the name (a callable follows a colon) and the target\'s "path" in pawl.json' if absent
                      else "mend the module, or install what it needs for this interpreter", absent) from error


class Target:
    def __init__(self, settings: Json) -> None:
        self.module: str = settings["module"]
        self.objects: dict[str, Json] = settings["objects"]
        self._expected: list[str] = settings["expected"]
        self._functions: dict[str, Function] = {}

    def function(self, name: str) -> Function:
        """`name` is relative to the target's module: "f", "Class.method" or "submodule.f"."""
        if name not in self._functions:
            self._functions[name] = self._find(name)
        return self._functions[name]

    def _find(self, name: str) -> Function:
        module, parts = import_module(self.module), name.split(".")
        while len(parts) > 1 and hasattr(module, "__path__") and not inspect.isclass(getattr(module, parts[0], None)):
            module = import_module(f"{module.__name__}.{parts.pop(0)}")
        try:
            found = find_symbol(module.__name__, ".".join(parts))
            signature_of(found)
        except (AttributeError, TypeError, ValueError) as error:
            public = [key for key, value in vars(module).items() if callable(value) and key[0] != "_"]
            public += [f"{child.name}.NAME" for child in pkgutil.iter_modules(getattr(module, "__path__", []))]
            raise Refusal(f"{self.module} has no callable '{name}' with a known signature",
                          f"it has: {', '.join(public) or 'none'}") from error
        holder = find_symbol(module.__name__, ".".join(parts[:-1])) if len(parts) > 1 else None
        is_method = inspect.isclass(holder) and not isinstance(
            inspect.getattr_static(holder, parts[-1]), (staticmethod, classmethod, type))
        return Function(name, module.__name__, ".".join(parts), found, name.rpartition(".")[0] if is_method else "")

    def hooks(self, owner: str) -> Json:
        hooks = self.objects.get(owner, NO_HOOKS)
        if not hooks["factory"] and not self.function(owner).can_be_constructed():
            raise Refusal(f'{owner} has neither a constructor with type hints nor a factory under "objects"',
                          f'add "objects": {{"{owner}": {{"factory": "module:function"}}}} to the target')
        return hooks

    def hook(self, symbol: str, takes_owner: bool = False) -> Function:
        key = f"{symbol} {takes_owner}"
        if key not in self._functions:
            self._functions[key] = find_hook(symbol if ":" in symbol else f"{self.module}:{symbol}")
            self._functions[key].parameters = self._functions[key].parameters[takes_owner:]
        return self._functions[key]

    def expected(self, function: Function) -> list[tuple[type, str]]:
        """The exception classes that are no defect of `function`, each with the reason."""
        scope = {**vars(builtins), **vars(sys.modules[function.module]),
                 **getattr(inspect.unwrap(function.function), "__globals__", {})}
        listed = [(name, 'it is listed under "expected"') for name in self._expected]
        documented = [(name, f"the docstring of {function.name} names it")
                      for name in documented_exceptions(function.function)]
        classes = [(find_exception(name, scope), reason) for name, reason in listed + documented]
        return [(kind, reason) for kind, reason in classes if kind]


def find_exception(name: str, scope: dict[str, Any]) -> type | None:
    found = scope.get(name)
    if isinstance(found, type) and issubclass(found, BaseException):
        return found
    # A docstring may name a class that its module never imports. Any loaded class of that name will do.
    pending: list[type] = [BaseException]
    for kind in pending:
        if kind.__name__ == name.rpartition(".")[2] and "<" not in kind.__qualname__:
            return kind
        pending += type.__subclasses__(kind)
    return None


def find_hook(symbol: str) -> Function:
    module, _, qualname = symbol.partition(":")
    hint = "define it with `def` at the top level of a module or file, and name it as module:function"
    if "<lambda>" in qualname or "<locals>" in qualname or module.startswith("lambda"):
        what = "a nested local" if "<locals>" in qualname else "a lambda"
        raise Refusal(f"the hook {symbol} is {what}, which a test cannot import", hint)
    try:
        if module.endswith(".py"):
            if os.path.isabs(module) or ".." in module.split("/"):
                raise Refusal(f"the hook {symbol} leaves the repository", "give a path from the project root")
            found = runpy.run_path(module)[qualname]
        else:
            found = find_symbol(import_module(module).__name__, qualname)
        signature_of(found)
    except Refusal:
        raise
    except Exception as error:
        raise Refusal(f"the hook {symbol} is missing: {type(error).__name__}: {error}", hint) from error
    own_name = getattr(found, "__qualname__", "")
    if "<" in own_name:
        raise Refusal(f"the hook {symbol} is {'a lambda' if 'lambda' in own_name else 'a nested local'}", hint)
    return Function(symbol, module, qualname, found)
