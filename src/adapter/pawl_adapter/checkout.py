"""Makes a process import the project from the tree under test, wherever the environment would find it."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import re
import sys
from importlib.machinery import PathFinder
from typing import Any

from . import bytecode
from .channel import Json
from .places import real_path


def in_tree(path: str, settings: Json) -> str:
    """The place in the tree under test that stands for a path in the user's checkout; any other path as it is."""
    real, checkout = real_path(os.path.abspath(path)), settings["checkout"]
    is_installed = re.search(r"/(site|dist)-packages(/|$)", real) or real.startswith(sys.base_prefix + "/lib")
    if not (real + "/").startswith(checkout + "/") or (real + "/").startswith(settings["top"] + "/") or is_installed:
        return path
    return str(settings["top"] + real[len(checkout):])


class Redirect:
    """An editable install has a finder of its own, which knows only the checkout."""

    def __init__(self, settings: Json) -> None:
        self._settings = settings

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        finders = sys.meta_path[sys.meta_path.index(self) + 1:]
        if path is not None:  # The package was redirected already, but some finders map its modules by name.
            finders = finders[:finders.index(PathFinder)] if PathFinder in finders else finders
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders
                                  if hasattr(finder, "find_spec"))), None)
        moved = in_tree(spec.origin, self._settings) if spec and spec.origin and spec.has_location else None
        if spec is None or moved in (None, spec.origin):
            return spec
        if not os.path.exists(str(moved)):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return importlib.util.spec_from_file_location(name, moved)


def enter(settings: Json) -> None:
    bytecode.private += [f"{settings[top]}/{path}" for top in ("top", "checkout") for path in settings["ignored"]]
    moved = [in_tree(entry, settings) for entry in sys.path]
    own = [*settings["paths"], *(new for new, old in zip(moved, sys.path) if new != old)]
    sys.path[:] = [*settings["paths"], *(entry for entry in moved if entry not in settings["paths"])]
    sys.meta_path.insert(0, Redirect(settings))
    # A child interpreter that a test starts should find the same code.
    inherited = [in_tree(entry, settings) for entry in os.environ.get("PYTHONPATH", "").split(":") if entry]
    os.environ.update(PYTHONPATH=":".join(dict.fromkeys([*own, *inherited])), PWD=settings["root"])
    os.chdir(settings["root"])
    importlib.invalidate_caches()


def shadows_loaded_module(settings: Json) -> bool:
    names = {name.removesuffix(".py") for folder in settings["paths"] if os.path.isdir(folder)
             for name in os.listdir(folder) if name.endswith(".py") or os.path.exists(f"{folder}/{name}/__init__.py")}
    files = (getattr(module, "__file__", None) or "" for name, module in list(sys.modules.items()) if "." not in name)
    return bool(names & sys.modules.keys() - {"__main__"}) or any(
        file.startswith(settings["checkout"] + "/") and not re.search(r"/(site|dist)-packages/", file)
        and not file.startswith((sys.base_prefix, os.path.dirname(os.path.dirname(__file__)))) for file in files)
