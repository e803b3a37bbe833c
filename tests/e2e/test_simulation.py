"""A few of the random histories of tests/simulator."""

import os
import subprocess

import pytest

from project import PAWL, PYTHON, SOURCE


@pytest.mark.parametrize("seed", range(4))
def test_each_push_gets_the_verdict_that_plain_runs_call_for(seed):
    done = subprocess.run([PYTHON, "-B", SOURCE / "tests/simulator/simulate.py", str(seed), "1", "8"],
                          env={**os.environ, "PAWL": PAWL}, capture_output=True, text=True)
    assert done.returncode == 0 and "pushes: 8" in done.stdout, done.stdout + done.stderr
