"""What a callable's annotations and docstring promise."""

from __future__ import annotations

import collections.abc
import inspect
import re
import sys
import types
import typing
from typing import Any

from .values import Names, encode, literal

NONE_TYPE = type(None)
UNIONS = (typing.Union, getattr(types, "UnionType", typing.Union))
MAX_DEPTH = 4  # An alias may name itself.

# Since Python 3.14 an annotation is evaluated when it is read, and may name what only a type checker imports.
UNEVALUATED: dict[str, Any] = {}
if sys.version_info >= (3, 14):
    import annotationlib
    UNEVALUATED["annotation_format"] = annotationlib.Format.FORWARDREF


def annotations_of(owner: Any) -> dict[str, Any]:
    if sys.version_info >= (3, 14) and callable(owner):
        return annotationlib.get_annotations(owner, format=annotationlib.Format.FORWARDREF)
    return dict(getattr(owner, "__annotations__", {}))


def signature_of(function: Any) -> inspect.Signature:
    return inspect.signature(function, **UNEVALUATED)


def unaliased(hint: Any) -> Any:
    """What a `type` statement stands for."""
    alias = typing.get_origin(hint) or hint
    if type(alias).__name__ != "TypeAliasType":
        return hint
    try:
        return alias.__value__[typing.get_args(hint)] if alias is not hint else alias.__value__
    except Exception:  # It names something that is absent at run time.
        return Any


def hints_of(function: Any) -> dict[str, Any]:
    """The annotations that can be resolved; one that names something absent at run time is left out."""
    inner = inspect.unwrap(function)
    scope = getattr(inner, "__globals__", None) or vars(sys.modules.get(getattr(inner, "__module__", ""), typing))
    annotations: dict[str, Any] = {}
    for owner in reversed(inner.__mro__) if isinstance(inner, type) else [inner]:
        annotations.update(annotations_of(owner))
    hints = {}
    for name, annotation in annotations.items():
        holder: Any = types.SimpleNamespace(__annotations__={name: annotation})
        try:
            hints.update(typing.get_type_hints(holder, scope))
        except Exception:
            continue
    if isinstance(inner, type) and inspect.isfunction(constructor := getattr(inner, "__init__")):
        hints = {**{name: hint for name, hint in hints_of(constructor).items() if name != "return"}, **hints}
    return hints


def conformance(hint: Any, value: str, names: Names, depth: int = 0) -> str:
    """An expression that is true if `value` fits `hint`. What cannot be checked counts as fitting."""
    if (plain := unaliased(hint)) is not hint:
        return conformance(plain, value, names, depth + 1) if depth < MAX_DEPTH else "True"
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint is None or hint is NONE_TYPE:
        return f"{value} is None"
    if hasattr(hint, "__supertype__"):
        return conformance(hint.__supertype__, value, names, depth)
    if origin in UNIONS:
        return "(" + " or ".join(conformance(option, value, names, depth) for option in arguments) + ")"
    if origin is typing.Literal:
        return f"{value} in {literal(encode(list(arguments)), names)}"
    kind = origin or hint
    if not isinstance(kind, type) or hint is Any or getattr(kind, "_is_protocol", False) or kind.__module__ == "typing":
        return "True"
    if hasattr(kind, "__total__"):
        kind = dict
    if "<" in kind.__qualname__ or not hasattr(sys.modules.get(kind.__module__), kind.__qualname__.split(".")[0]):
        return "True"
    # As for type checkers, an int will do for a float.
    accepted = {float: "(int, float)", complex: "(int, float, complex)", bytes: "(bytes, bytearray)"}
    checks = [f"isinstance({value}, {accepted.get(kind) or names.symbol(kind.__module__, kind.__qualname__)})"]
    item = "item" + "_" * depth
    if kind is tuple and arguments and Ellipsis not in arguments and arguments != ((),):
        checks.append(f"len({value}) == {len(arguments)}")
        checks += [conformance(part, f"{value}[{index}]", names, depth) for index, part in enumerate(arguments)]
    elif arguments and issubclass(kind, collections.abc.Collection):
        parts = zip(arguments, [value, f"{value}.values()"] if issubclass(kind, collections.abc.Mapping) else [value])
        inner = [(conformance(part, item, names, depth + 1), source) for part, source in parts]
        checks += [f"all({check} for {item} in {source})" for check, source in inner if check != "True"]
    return " and ".join(check for check in checks if check != "True")


def documented_exceptions(function: Any) -> list[str]:
    """The exceptions that the docstring names, in Google, NumPy or Sphinx style."""
    text = inspect.getdoc(function) or ""
    entries = re.findall(r"^\s*[:@](?:raises?|except(?:ion)?) +([^:\n]+):", text, re.MULTILINE)
    entries += re.findall(r"^\s*:raises?: +((?::\w+:)?[`~\w.]+)", text, re.MULTILINE)
    lines = text.splitlines()
    for index, line in enumerate(lines):
        heading = re.fullmatch(r"(\s*)(?:Raises?|Throws)(:?)\s*(.*)", line)
        if not heading:
            continue
        rest = lines[index + 1:]
        underlined = bool(rest) and set(rest[0].strip()) == {"-"}
        if heading[3] or not (heading[2] or underlined):
            entries.append(heading[3].split(":")[0] if heading[2] else heading[3])
            continue
        entries += section_entries(rest[1:] if underlined else rest, len(heading[1]), underlined)
    return list(dict.fromkeys(name for entry in entries for name in re.findall(r"[A-Za-z_][\w.]*\w", entry)))


def section_entries(lines: list[str], heading_indent: int, underlined: bool) -> list[str]:
    entries, entry_indent = [], None
    for line, following in zip(lines, [*lines[1:], ""]):
        indent = len(line) - len(line.lstrip())
        if not line.strip():
            continue
        if underlined and set(following.strip()) == {"-"}:
            break
        if entry_indent is None:
            entry_indent = indent
        if indent < entry_indent or (not underlined and indent <= heading_indent and line.rstrip().endswith(":")):
            break
        if indent == entry_indent:
            entries.append(re.sub(r":\w+:`", "", line).split(":")[0])
    return entries
