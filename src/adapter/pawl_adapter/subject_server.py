"""Imports a target once, and runs each request that calls into it in a fork."""

from __future__ import annotations

import json
import os
import re
import sys
import tempfile
from typing import Callable

from . import calls, checkout
from .channel import CHANNEL, Json, Refusal, answer_of, serve, to_line
from .places import Places
from .probing import probe
from .rendering import render
from .script import Script
from .target import Target, import_module
from .values import tag_plain

STRING_OR_COMMENT = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


def in_fork(work: Callable[[], Json]) -> Json:
    """The result of `work`, or {"status": wait status} if the process died first."""
    answer = tempfile.TemporaryFile(buffering=0)
    sys.stdout.flush()
    child = os.fork()
    if child == 0:
        os.close(CHANNEL)
        me = os.getpid()
        try:
            result = answer_of(work)
        except BaseException as error:
            result = {"error": f"pawl's Python adapter failed: {type(error).__name__}: {error}",
                      "hint": "report this as a bug in pawl"}
        if os.getpid() == me:
            answer.write(to_line(result))
        os._exit(0)
    status = os.waitpid(child, 0)[1]
    with answer:
        answer.seek(0)
        line = answer.read()
    return dict(json.loads(line)) if line else {"status": status}


def check_hooks(target: Target, owner: str) -> Json:
    try:
        for symbols in target.hooks(owner).values() if owner else []:
            for symbol in symbols if isinstance(symbols, list) else [symbols]:
                if symbol:
                    target.hook(symbol)
    except Refusal as refusal:
        return {"not_ready": str(refusal), "hint": refusal.hint}
    return {}


def normalize(target: Target, request: Json) -> Json:
    witness = tag_plain(request["witness"])
    Script(target, request["callable"], witness, as_typed=True)
    return {"witness": dict(sorted(witness.items()))}


def read_witness(text: str) -> Json:
    try:
        witness = json.loads(STRING_OR_COMMENT.sub(lambda match: match[1] or " ", text))
    except (ValueError, RecursionError) as error:
        raise Refusal(f"it is not valid JSON: {error}", "a witness is a JSON object of keyword arguments") from error
    if not isinstance(witness, dict):
        raise Refusal("it is not a JSON object", 'write the keyword arguments as {"name": value}')
    return witness


def main(settings_file: str) -> None:
    with open(settings_file, encoding="utf-8") as file:
        settings = json.load(file)
    checkout.enter(settings)
    places, target = Places(settings), Target(settings)
    places.import_from_source()

    def greet() -> Json:
        import_module(target.module)
        return {}

    def handle(request: Json) -> Json:
        if request["op"] in ("discover", "search"):
            from .discovery import discover
            from .search import search
            if request["op"] == "discover":
                return in_fork(lambda: discover(target, request["callable"]))
            return in_fork(lambda: search(target, places, request))
        if '"$call"' in request.get("witness", "") and "$call" in (witness := read_witness(request["witness"])):
            result = in_fork(lambda: calls.answer(places, {**request, "witness": witness}))
            return places.located(result) if "frames" in result else result
        function = target.function(request["callable"])
        if request["op"] == "hooks":
            return check_hooks(target, function.owner)
        request["witness"] = read_witness(request["witness"])
        if request["op"] == "normalize":
            return normalize(target, request)
        if request["op"] == "render":
            return in_fork(lambda: render(target, request))
        result = in_fork(lambda: probe(target, places, function.name, request["witness"], request["checks"]))
        return places.located(result) if "frames" in result else result

    serve(greet, handle)
