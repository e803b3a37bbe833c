"""Says in what two results differ, so that a test need not pin the rest."""

from __future__ import annotations

from typing import Any

from .channel import Json

SHORT = 60


def is_mapping(data: Any) -> bool:
    return isinstance(data, dict) and not any(key.startswith("$") for key in data)


def members_in(data: Any) -> list[Any] | None:
    """What `in` would find in an encoded value."""
    if isinstance(data, str):
        return [line.strip() for line in data.splitlines() if line.strip()] if "\n" in data.strip() else data.split()
    if isinstance(data, list) or is_mapping(data):
        return list(data)
    tags = [tag for tag in ("$tuple", "$set", "$frozenset") if isinstance(data, dict) and tag in data]
    return list(data[tags[0]]) if tags else None


def expectation(today: Any, undone: Any, path: tuple[Any, ...] = ()) -> Json:
    """What to assert of `today`, or of its item at `path`, that does not hold for `undone`."""
    place = {"at": list(path)} if path else {}
    own, other = members_in(today), members_in(undone)
    if len(repr(today)) <= SHORT or own is None or other is None or type(today) is not type(undone):
        return {**place, "equals": today}
    if is_mapping(today) and is_mapping(undone) and set(own) == set(other):
        key = next(key for key in own if today[key] != undone[key])
        return expectation(today[key], undone[key], (*path, key))
    is_sequence = isinstance(today, list) or (isinstance(today, dict) and "$tuple" in today and "$tuple" in undone)
    changed = [at for at, pair in enumerate(zip(own, other)) if pair[0] != pair[1]]
    if is_sequence and len(own) == len(other) and len(changed) == 1:
        return expectation(own[changed[0]], other[changed[0]], (*path, changed[0]))
    for word, items, rest in (("has", own, undone), ("lacks", other, today)):
        whole = rest if isinstance(rest, str) else members_in(rest) or []
        if only := [item for item in items if item not in whole]:
            return {**place, word: min(only, key=lambda item: len(repr(item)))}
    return {**place, "equals": today}
