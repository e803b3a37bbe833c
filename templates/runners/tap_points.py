"""Writes TAP for the runners of Python."""

import os
import re

_out = os.fdopen(os.dup(1), "w", errors="replace")  # Test tools capture the usual one.


def point(name: str, failure: str = "", is_skipped: bool = False) -> None:
    name = re.sub(r"[\\#]", r"\\\g<0>", " ".join(name.split()))
    _out.write(f"\n{'not ' if failure else ''}ok - {name}{' # SKIP' if is_skipped else ''}\n")
    _out.writelines(f"  {line}\n" for line in failure.splitlines())
    _out.flush()
