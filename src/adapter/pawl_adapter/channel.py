"""The line protocol between pawl and a worker: one JSON object in, one out, on descriptor 3."""

from __future__ import annotations

import json
import os
from typing import Any, Callable

Json = dict[str, Any]
CHANNEL = 3


class Refusal(Exception):
    """A problem with the set-up or the input, not with the code under test."""

    def __init__(self, message: str, hint: str, absent: bool = False) -> None:
        super().__init__(message)
        self.hint, self.absent = hint, absent


def answer_of(work: Callable[[], Json]) -> Json:
    try:
        return work()
    except Refusal as refusal:
        return {"error": str(refusal), "hint": refusal.hint, "absent": refusal.absent}


def to_line(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode("utf-8", "replace") + b"\n"


def serve(greet: Callable[[], Json], handle: Callable[[Json], Json]) -> None:
    os.set_inheritable(CHANNEL, False)
    with open(CHANNEL, "rb", closefd=False) as requests, open(CHANNEL, "wb", closefd=False) as answers:
        answers.write(to_line(answer_of(greet)))
        answers.flush()
        for line in requests:
            answers.write(to_line(answer_of(lambda: handle(json.loads(line)))))
            answers.flush()
