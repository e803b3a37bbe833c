"""Witness values: from Python objects to tagged JSON, and from tagged JSON to Python source."""

from __future__ import annotations

import dataclasses
import datetime
import decimal
import enum
import fractions
import importlib
import json
import keyword
import math
import pathlib
import re
import sys
import uuid
from typing import Any

from .channel import Json

LOCAL_NAMES = {"actual", "expected", "result", "owner", "Path", "sys", "os", "pytest", "monkeypatch", "give_up", "copy",
               "asyncio", "contextlib", "datetime", "decimal", "fractions", "itertools", "pathlib", "runpy", "signal",
               "uuid", "zoneinfo", "list", "set", "float", "isinstance", "all", "len", "json", "witness"}
MAX_SPELLED = 16 * 1024
TEXT_TYPES: dict[str, type] = {"$decimal": decimal.Decimal, "$fraction": fractions.Fraction, "$uuid": uuid.UUID}


class Names:
    """The imports that a piece of generated code needs."""

    def __init__(self) -> None:
        self.standard: set[str] = set()
        self.project: dict[str, tuple[str, str]] = {}

    def module(self, name: str) -> str:
        self.standard.add(f"import {name}")
        return name

    def symbol(self, module: str, qualname: str) -> str:
        if not all(part.isidentifier() for part in f"{module}.{qualname}".split(".")):
            raise ValueError(f"{module}:{qualname} cannot be imported by name")
        if module == "builtins":
            return qualname
        top, dot, rest = qualname.partition(".")
        # pytest would collect an imported name that looks like a test.
        alias = f"the_{top}" if top.lower().startswith(("test", "setup", "teardown")) or top in LOCAL_NAMES else top
        while self.project.setdefault(alias, (module, top)) != (module, top):
            alias += "_"
        return alias + dot + rest

    def project_imports(self) -> list[str]:
        by_module: dict[str, list[str]] = {}
        for alias, (module, name) in sorted(self.project.items()):
            by_module.setdefault(module, []).append(name if alias == name else f"{name} as {alias}")
        return [f"from {module} import {', '.join(names)}" for module, names in sorted(by_module.items())]

    def namespace(self) -> dict[str, Any]:
        namespace: dict[str, Any] = {"__file__": "<regression>"}
        exec("\n".join([*self.standard, *self.project_imports()]), namespace)
        return namespace


def symbol_of(kind: type) -> str:
    if "<locals>" in kind.__qualname__:
        raise ValueError(f"{kind.__qualname__} is a nested local, which a test cannot import")
    return f"{kind.__module__}:{kind.__qualname__}"


def encode(value: Any) -> Any:
    """Raises ValueError for a value that has no exact form."""
    kind = type(value)
    if value is None or kind is bool:
        return value
    if kind is int:
        return value if -2**63 <= value < 2**63 else {"$int": str(value) if value.bit_length() < 4096 else hex(value)}
    if kind is float:
        return value if math.isfinite(value) else {"$float": repr(value)}
    if kind is str:
        has_surrogates = any("\ud800" <= letter <= "\udfff" for letter in value)
        return {"$codepoints": [ord(letter) for letter in value]} if has_surrogates else value
    if kind is list:
        return [encode(item) for item in value]
    if kind is dict:
        if all(type(key) is str and encode(key) is key and not key.startswith("$") for key in value):
            return {key: encode(item) for key, item in value.items()}
        return {"$dict": [[encode(key), encode(item)] for key, item in value.items()]}
    if kind in (bytes, bytearray):
        return {f"${kind.__name__}": value.decode("latin-1")}
    if kind in (tuple, set, frozenset):
        items = [encode(item) for item in value]
        return {f"${kind.__name__}": items if kind is tuple else sorted(items, key=json.dumps)}
    return encode_object(value)


def encode_object(value: Any) -> Json:
    kind = type(value)
    for tag, text_type in TEXT_TYPES.items():
        if kind is text_type:
            return {tag: str(value)}
    if kind is complex:
        return {"$complex": [encode(value.real), encode(value.imag)]}
    if kind is datetime.timedelta:
        return {"$timedelta": [value.days, value.seconds, value.microseconds]}
    if kind in (datetime.date, datetime.time, datetime.datetime):
        zone = getattr(getattr(value, "tzinfo", None), "key", None)
        extras = {"fold": getattr(value, "fold", 0), "zone": zone}
        text = (value.replace(tzinfo=None) if zone else value).isoformat()
        return {f"${kind.__name__}": text, **{name: extra for name, extra in extras.items() if extra}}
    if isinstance(value, pathlib.PurePath):
        return {"$path": str(value)}
    if isinstance(value, enum.Enum):
        named = value.name in kind.__members__
        return {"$enum": symbol_of(kind), **({"name": value.name} if named else {"value": encode(value.value)})}
    if dataclasses.is_dataclass(value):
        fields = [field.name for field in dataclasses.fields(value) if field.init]
    elif isinstance(value, tuple) and hasattr(value, "_fields"):
        fields = list(getattr(value, "_fields"))
    else:
        raise ValueError(f"a {kind.__qualname__} cannot be stored as a witness")
    return {"$dataclass": symbol_of(kind), "fields": {name: encode(getattr(value, name)) for name in fields}}


def tag_plain(data: Any) -> Any:
    """Tags what Python's JSON reader accepts and other readers do not: NaN, big integers, lone surrogates."""
    if isinstance(data, list):
        return [tag_plain(item) for item in data]
    if isinstance(data, dict):
        return {key: tag_plain(item) for key, item in data.items()}
    return encode(data)


def quote(text: str | bytes) -> str:
    literal = ascii(text)
    body = literal[literal.index(literal[-1]) + 1:-1]
    return literal if '"' in body else f'{"b" if isinstance(text, bytes) else ""}"{body}"'


def keyword_arguments(pairs: dict[str, str]) -> list[str]:
    plain = [name for name in pairs if name.isascii() and name.isidentifier() and not keyword.iskeyword(name)]
    others = ", ".join(f"{quote(name)}: {text}" for name, text in pairs.items() if name not in plain)
    return [f"{name}={pairs[name]}" for name in plain] + ([f"**{{{others}}}"] if others else [])


def find_symbol(module: str, qualname: str) -> Any:
    found = sys.modules.get(module) or importlib.import_module(module)
    for part in qualname.split("."):
        found = getattr(found, part)
    return found


def reference(data: Any, path: str) -> str | None:
    """Source that takes a large value from the witness file, where `path` finds it. None if it has to be spelled."""
    if len(text := json.dumps(data)) <= MAX_SPELLED:
        return None
    if isinstance(data, dict) and list(data) == ["$bytes"]:
        return f'{path}["$bytes"].encode("latin-1")'
    return None if re.search(r'[{ ]"\$\w+": ', text) else path


def literal(data: Any, names: Names) -> str:
    """Source for a tagged value. Raises if the tags are malformed; no text in `data` can become code."""
    if isinstance(data, str):
        return quote(data)
    if isinstance(data, list):
        return "[" + ", ".join(literal(item, names) for item in data) + "]"
    if not isinstance(data, dict):
        return repr(data)
    tag = next((key for key in data if key.startswith("$")), "")
    source = tagged_literal(tag, data, names) if tag else None
    return source or "{" + ", ".join(f"{quote(key)}: {literal(item, names)}" for key, item in data.items()) + "}"


def tagged_literal(tag: str, data: Json, names: Names) -> str | None:
    """None for an unknown tag, such as "$ref", which is then an ordinary key."""
    content = data[tag]
    if tag == "$int":
        return hex(int(content, 0)) if "x" in content else str(int(content))
    if tag == "$float":
        return f"float({quote(repr(float(content)))})"
    if tag == "$codepoints":
        return quote("".join(map(chr, content)))
    if tag in ("$bytes", "$bytearray"):
        text = quote(content.encode("latin-1"))
        return text if tag == "$bytes" else f"bytearray({text})"
    if tag == "$dict":
        return "{" + ", ".join(f"{literal(key, names)}: {literal(item, names)}" for key, item in content) + "}"
    if tag in ("$tuple", "$set", "$frozenset", "$complex", "$timedelta"):
        items = ", ".join(literal(item, names) for item in content + [])
        if tag == "$timedelta":
            return f"{names.module('datetime')}.timedelta({items})"
        return {"$tuple": f"({items}{',' * (len(content) == 1)})", "$set": f"{{{items}}}" if items else "set()",
                "$frozenset": f"frozenset([{items}])", "$complex": f"complex({items})"}[tag]
    if tag in TEXT_TYPES:
        TEXT_TYPES[tag](content)
        return f"{names.module(TEXT_TYPES[tag].__module__)}.{TEXT_TYPES[tag].__name__}({quote(content + '')})"
    if tag == "$path":
        return f"{names.module('pathlib')}.Path({quote(content + '')})"
    if tag in ("$date", "$time", "$datetime"):
        getattr(datetime, tag[1:]).fromisoformat(content)
        changes = ["fold=1"] if data.get("fold") else []
        if "zone" in data:
            changes.append(f"tzinfo={names.module('zoneinfo')}.ZoneInfo({quote(data['zone'] + '')})")
        source = f"{names.module('datetime')}.{tag[1:]}.fromisoformat({quote(content + '')})"
        return f"{source}.replace({', '.join(changes)})" if changes else source
    return class_literal(tag, data, names) if tag in ("$enum", "$dataclass") else None


def class_literal(tag: str, data: Json, names: Names) -> str:
    module, qualname = data[tag].split(":")
    source, kind = names.symbol(module, qualname), find_symbol(module, qualname)
    if tag == "$enum" and issubclass(kind, enum.Enum):
        if "name" not in data:
            return f"{source}({literal(data['value'], names)})"
        name = kind[data["name"]].name
        return f"{source}.{name}" if name.isidentifier() and not keyword.iskeyword(name) else f"{source}[{quote(name)}]"
    if tag == "$dataclass" and (dataclasses.is_dataclass(kind) or issubclass(kind, tuple)):
        fields = {name: literal(item, names) for name, item in data["fields"].items()}
        return f"{source}({', '.join(keyword_arguments(fields))})"
    raise ValueError(f"{data[tag]} is no {tag[1:]}")
