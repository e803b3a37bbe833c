"""The part of pawl that has to run in the user's interpreter. It reports facts; pawl decides what they mean."""

import sys

if sys.version_info < (3, 9):
    sys.exit("pawl needs Python 3.9 or newer")

if sys.argv[1] == "syntax":
    from pawl_adapter.syntax_server import main
elif sys.argv[1] == "subject":
    from pawl_adapter.subject_server import main
else:
    from pawl_adapter.pytest_runner import main

main(sys.argv[2])
