"""Tells an exception that turns an input down from one that shows a slip."""

from __future__ import annotations

import builtins
import traceback
from pathlib import Path
from typing import Any, Iterator

from .channel import Json
from .places import Places
from .source_index import index_of

GROUP: Any = getattr(builtins, "BaseExceptionGroup", ())  # Python 3.11 brought it.


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for part in value.values() if isinstance(value, dict) else value:
            yield from strings_in(part)


def is_raised_by_project(error: BaseException, places: Places) -> bool:
    frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
    file = frame.f_code.co_filename
    return bool(places.relative(file)) and index_of(file).raises_at(line)


def refusing_class(error: BaseException, places: Places) -> str:
    """The class to expect, if the project raised this on purpose; else ""."""
    # A member of a group that was never raised was made for that group.
    members = error.exceptions if isinstance(error, GROUP) else ()
    if any(member.__traceback__ and not refusing_class(member, places) for member in members):
        return ""
    if not isinstance(error, AssertionError) and (family := places.own_family(error)):
        return family
    is_refusing = isinstance(error, (ValueError, TypeError, NotImplementedError, GROUP))
    return type(error).__name__ if is_refusing and is_raised_by_project(error, places) else ""


def is_about_given_path(error: BaseException, witness: Json) -> bool:
    path = error.filename if isinstance(error, OSError) else None
    return isinstance(path, str) and any(Path(path) == Path(text) for text in strings_in(witness))


def refusal_note(error: BaseException, places: Places, witness: Json) -> str:
    """Who turned the input down, and how to silence that; "" for a slip."""
    if kind := refusing_class(error, places):
        cause = f"the project raises {type(error).__name__} to refuse input"
    elif is_about_given_path(error, witness):
        kind, cause = "OSError", "the system refuses the path that the call was given"
    else:
        return ""
    return f'{cause}; "expected": ["{kind}"] on the target silences it'
