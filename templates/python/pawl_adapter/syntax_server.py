"""Answers questions about source text. It imports nothing from the project."""

from __future__ import annotations

import json

from . import binding, coverage_data, syntax
from .channel import Json, Refusal, serve
from .modules import Project


def main(settings_file: str) -> None:
    with open(settings_file, encoding="utf-8") as file:
        settings = json.load(file)
    project = Project(settings["root"], settings["staged"], settings["test_side"])

    def handle(request: Json) -> Json:
        try:
            if request["op"] == "bind":
                return {"tests": [binding.bind(project, test) for test in request["tests"]]}
            if request["op"] == "isolate":
                return {"text": binding.isolate(project, request)}
            if request["op"] == "outline":
                return syntax.outline(syntax.parse(request["text"].encode(), request["file"]))
            if request["op"] == "tokens":
                return {"tokens": syntax.tokens(request["text"])}
            if request["op"] == "arcs":
                return coverage_data.read(request["file"])
            module = project.module(request["file"])
            return {"names": [name for name in module.tests() if name.rpartition("::")[2].startswith("test")]
                    if module else []}
        except (SyntaxError, ValueError) as error:
            raise Refusal(f"{request['file']} is not valid Python: {error}", "mend the file") from error

    serve(dict, handle)
