"""Answers questions about source text. It imports nothing from the project."""

from __future__ import annotations

import gc

from . import binding, coverage_data, listing, syntax
from .channel import Json, Refusal, serve
from .modules import Module, Project


def about_project(request: Json) -> Json:
    project = Project(request["root"], request["staged"], request["test_side"])
    if request["op"] == "bind":
        return {"tests": [binding.bind(project, test) for test in request["tests"]], "seen": project.seen}
    return {"text": binding.isolate(project, request)}


def about_text(request: Json) -> Json:
    operation, file, text = request["op"], request["file"], request["text"]
    if operation == "list":
        return {"tests": list(listing.list_tests(Module(file, text.encode()), text.encode(), request["names"]))}
    if operation == "tokens":
        return {"tokens": syntax.tokens(text)}
    if operation == "undefined":
        return {"names": listing.undefined_names(text.removeprefix("\ufeff"))}
    tree = syntax.parse(text.encode(), file)
    if operation == "outline":
        return syntax.outline(tree)
    return {"hash": syntax.short_hash(syntax.canonical(tree))}


def handle(request: Json) -> Json:
    try:
        if request["op"] == "arcs":
            return coverage_data.read(request["file"])
        if "root" in request:
            return about_project(request)
        return about_text(request)
    except (SyntaxError, ValueError, RecursionError) as error:
        raise Refusal(f"{request['file']} is not valid Python: {error}", "mend the file") from error


def main(_: str) -> None:
    gc.set_threshold(200_000)  # Syntax trees have many objects and no cycles.
    serve(dict, handle)
