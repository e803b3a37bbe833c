"""Branch coverage by context, through coverage.py."""

from __future__ import annotations

import os
import sys
import tempfile
import warnings

from . import coverage_data
from .channel import Json, Refusal
from .places import Places


class Recorder:
    def __init__(self, places: Places) -> None:
        try:
            import coverage
        except ImportError as error:
            raise Refusal(f"recording coverage needs coverage.py, which {sys.executable} lacks",
                          "install it: pip install coverage") from error
        self._places = places
        self._file = os.path.join(tempfile.mkdtemp(dir=os.path.dirname(__file__)), "data")
        self._coverage = coverage.Coverage(data_file=self._file, branch=True, config_file=False)
        self._coverage.set_option("run:include", [f"{places.root}/*"])
        self._coverage.start()

    def switch(self, context: str) -> None:
        self._coverage.switch_context(context)

    def finish(self) -> list[Json]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self._coverage.stop()
            self._coverage.save()
        relative = self._places.relative
        contexts = coverage_data.read(self._file)["contexts"] if os.path.exists(self._file) else []
        return [{"context": context, "arcs": [[relative(file), arcs] for file, arcs in files.items() if relative(file)]}
                for context, files in contexts]
