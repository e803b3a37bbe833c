"""Makes up text that a regular expression would match, or nearly."""

from __future__ import annotations

import functools
import importlib
import random
import re
import sys
import warnings
from typing import Any

PARSER: Any = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
CATEGORIES = {"DIGIT": "0123456789", "SPACE": "    \t\n", "WORD": "abeXZ019_",
              "NOT_DIGIT": "a -", "NOT_SPACE": "a1-", "NOT_WORD": " -.'"}


@functools.lru_cache(maxsize=None)
def parsed(text: str) -> Any:
    """None unless the text looks like a pattern."""
    if not re.search(r"\\[dswbDSW.]|\(\?|\[.+\]|[.)\]][*+?{]|\w\|\w|^\^|.\$$", text):
        return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return PARSER.parse(text, re.VERBOSE if re.search(r"\n +\S", text) else 0)
    except (re.error, RecursionError, OverflowError):
        return None


class Sampler:
    def __init__(self, chance: random.Random, alphabet: str) -> None:
        """`alphabet` stands in where a pattern takes nearly anything."""
        self._chance, self._alphabet = chance, alphabet
        self._groups: dict[int, str] = {}

    def sample(self, pattern: str) -> str:
        self._groups = {}
        return self._sequence(parsed(pattern))[:300]

    def _sequence(self, items: Any) -> str:
        return "".join(self._item(str(operation), argument) for operation, argument in items)

    def _item(self, operation: str, argument: Any) -> str:
        chance = self._chance
        if operation == "LITERAL":
            return chr(argument)
        if operation == "RANGE":
            return chr(chance.choice([*argument, chance.randint(*argument)]))
        if operation == "CATEGORY":
            return chance.choice(CATEGORIES.get(str(argument).removeprefix("CATEGORY_"), " "))
        if operation in ("ANY", "NOT_LITERAL") or (operation == "IN" and str(argument[0][0]) == "NEGATE"):
            return chance.choice(self._alphabet if chance.random() < 0.3 else "abx1")
        if operation == "IN":
            return self._sequence([chance.choice(argument)])
        if operation == "BRANCH":
            return self._sequence(chance.choice(argument[1]))
        if operation == "SUBPATTERN":
            self._groups[argument[0]] = self._sequence(argument[3])
            return self._groups[argument[0]]
        if operation.endswith("_REPEAT"):
            count = min(argument[1], min(argument[0], 100) + chance.choice([0, 0, 1, 1, 1, 2, 3]))
            return "".join(self._sequence(argument[2]) for _ in range(count))
        if operation == "GROUPREF":
            return self._groups.get(argument, "")
        if operation == "ATOMIC_GROUP":
            return self._sequence(argument)
        # What a pattern looks out for is where it tells texts apart.
        return self._sequence(argument[1]) if operation.startswith("ASSERT") and chance.random() < 0.3 else ""
