"""Reads a coverage.py data file through its documented tables: its API needs a query per context and file."""

from __future__ import annotations

import contextlib
import pathlib
import sqlite3

from .channel import Json, Refusal


def read(path: str) -> Json:
    """{"branch": bool, "contexts": [[context, {file: [from, to, from, to, ...]}], ...]}"""
    contexts: dict[str, dict[str, list[int]]] = {}
    try:
        with contextlib.closing(sqlite3.connect(pathlib.Path(path).as_uri() + "?immutable=1", uri=True)) as database:
            branch = database.execute("select value from meta where key = 'has_arcs'").fetchone()
            rows = database.execute("select context.context, file.path, arc.fromno, arc.tono from arc "
                                    "join file on file.id = arc.file_id join context on context.id = arc.context_id")
            for context, file, start, end in rows:
                contexts.setdefault(context, {}).setdefault(file, []).extend((start, end))
    except sqlite3.Error as error:
        raise Refusal(f"{path} is not a coverage.py data file: {error}", "name the .coverage file") from error
    return {"branch": bool(branch and int(branch[0])), "contexts": [[name, files] for name, files in contexts.items()]}
