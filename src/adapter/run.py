"""The part of pawl that has to run in the user's interpreter. It reports facts; pawl decides what they mean."""

import importlib
import os
import sys
import types

MODES = {"syntax": "syntax_server", "subject": "subject_server", "pytest": "pytest_server", "session": "pytest_runner",
         "contrast": "contrast"}

# multiprocessing imports this file again in each process that it spawns.
if __name__ == "__main__":
    if sys.version_info < (3, 9):
        sys.exit("pawl needs Python 3.9 or newer")
    # The adapter loads under a private name and stays off sys.path, so it never stands in for code under test.
    here = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != here]
    package = sys.modules["_pawl"] = types.ModuleType("_pawl")
    package.__path__ = [os.path.join(here, "pawl_adapter")]
    importlib.import_module("_pawl.bytecode").install()
    importlib.import_module(f"_pawl.{MODES[sys.argv[1]]}").main(sys.argv[2])
