"""Turns a value as people type it into the tagged one that its annotation asks for."""
from __future__ import annotations

import collections.abc as abc
import dataclasses
import datetime
import enum
import pathlib
import typing
from typing import Any

from .hints import UNIONS, hints_of, unaliased
from .values import TEXT_TYPES, symbol_of

SEQUENCE_TAGS: dict[Any, str] = {
    tuple: "$tuple", set: "$set", frozenset: "$frozenset", abc.Set: "$set", abc.MutableSet: "$set"}
TEXT_TAGS = {**{kind: tag for tag, kind in TEXT_TYPES.items()}, datetime.date: "$date", datetime.time: "$time",
             datetime.datetime: "$datetime", pathlib.Path: "$path"}


def tagged_for(data: Any, hint: Any) -> Any:
    """Leaves alone what is tagged already, and what fits as it is."""
    hint = unaliased(hint)
    hint = getattr(hint, "__supertype__", hint)
    kind, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if kind in UNIONS:
        plain = [option for option in map(unaliased, arguments)
                 if isinstance(origin := typing.get_origin(option) or option, type) and origin in type(data).__mro__]
        options = (tagged_for(data, option) for option in plain or arguments)
        return next((option for option in options if option != data), data)
    if not isinstance(kind, type) or (isinstance(data, dict) and any(key.startswith("$") for key in data)):
        return data
    if isinstance(data, list):
        return tagged_sequence(data, kind, arguments)
    if isinstance(data, dict) and dataclasses.is_dataclass(kind):
        hints = hints_of(kind)
        return {"$dataclass": symbol_of(kind), "fields": {key: tagged_for(data[key], hints.get(key)) for key in data}}
    if isinstance(data, dict) and len(arguments) == 2:
        return {key: tagged_for(item, arguments[1]) for key, item in data.items()}
    if isinstance(data, str) and issubclass(kind, enum.Enum) and data in kind.__members__:
        return {"$enum": symbol_of(kind), "name": data}
    if isinstance(data, str) and kind in TEXT_TAGS:
        return {TEXT_TAGS[kind]: data[:-1] + "+00:00" if data.endswith("Z") and kind is datetime.datetime else data}
    return data


def tagged_sequence(data: list[Any], kind: type, arguments: tuple[Any, ...]) -> Any:
    if hasattr(kind, "_fields"):
        hints = hints_of(kind)
        fields = {name: tagged_for(item, hints.get(name)) for name, item in zip(kind._fields, data)}
        return {"$dataclass": symbol_of(kind), "fields": fields} if len(fields) == len(data) else data
    is_fixed = kind is tuple and len(arguments) == len(data) and Ellipsis not in arguments
    items = [tagged_for(item, arguments[index if is_fixed else 0]) if arguments else item
             for index, item in enumerate(data)]
    return {SEQUENCE_TAGS[kind]: items} if kind in SEQUENCE_TAGS else items
