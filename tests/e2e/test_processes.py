"""However a run ends, no child and no temporary file is left."""

import json
import signal
import subprocess
import time
from pathlib import Path

import pytest

from project import PAWL, PYTHON, command_project, python_project, validate
from shop import FILE, fixed_with


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def assert_nothing_is_left(project):
    pids = (project.scratch / "pids").read_text().split()
    wait_until(lambda: not any(map(is_running, pids)))
    assert pids and list((project.scratch / "tmp").iterdir()) == []


@pytest.mark.parametrize("behaviour, ending", [
    ("wait", "timeout"), ("yes flood", "timeout"), ("exit 3", "exit 3"),
    (f"{PYTHON} -c 'import time; hoard = b\"x\" * 300_000_000; time.sleep(100)'", "out-of-memory"),
], ids=["hang", "flood", "stray child", "memory"])
def test_a_wild_target_is_ended_with_its_children(tmp_path, behaviour, ending):
    project = command_project(tmp_path, f'sleep 100 & echo $$ $! >> "$SCRATCH/pids"; {behaviour}',
                              timeout=30 if "memory" in ending else 0.3, memory_mb=100)
    (finding,) = project.pawl("scan", "--inputs", project.inputs("x"), "--minimize-time", "0", code=1).findings
    assert finding["signature"]["type"] == ending
    assert_nothing_is_left(project)


def interrupt(project, number, *arguments):
    pawl = subprocess.Popen([PAWL, *arguments, "--json", "-"], cwd=project.root, env=project.environment(),
                            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    pids = project.scratch / "pids"
    wait_until(lambda: pids.exists() and pids.read_text())
    pawl.send_signal(number)
    report = validate(json.loads(pawl.communicate(timeout=60)[0]))
    assert pawl.returncode == 2
    assert_nothing_is_left(project)
    return report


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_still_gives_each_job_one_result(tmp_path, number):
    project = command_project(tmp_path, names=("one", "two"), suite={"defaults": {"seeds": [1, 2, 3]}})
    for name in ("one", "two"):
        project.save(name, "bad")
    project.write("tool.sh", '[ "$PAWL_SEED" = 1 ] || { sleep 100 & echo $$ $! >> "$SCRATCH/pids"; wait; }')
    report = interrupt(project, number, "verify", "--ci")
    assert [job["verdict"] for job in report["jobs"]] == ["passed"] * 2 + ["not_run"] * 4
    assert [row["verdict"] for row in report["regressions"]] == ["not_run"] * 2


def test_an_interrupted_save_writes_nothing(tmp_path):
    project = python_project(tmp_path, f"""
        import os, subprocess

        def f(n: int):
            child = subprocess.Popen(["sleep", "100"])
            with open({str(tmp_path / "pids")!r}, "a") as pids:
                print(os.getpid(), child.pid, file=pids)
            child.wait()
        """, timeout=100)
    before = project.state()
    assert interrupt(project, signal.SIGINT, "save", "lib:f", project.inputs({"n": 1}))["findings"] == []
    assert project.state() == before


def test_children_and_daemons_end_when_pawl_is_killed(tmp_path):
    project = command_project(tmp_path, 'setsid env -i sleep 100 & echo $$ $! >> "$SCRATCH/pids"; sleep 100',
                              timeout=100)
    pawl = subprocess.Popen([PAWL, "save", "tool", project.inputs("x")], cwd=project.root, env=project.environment())
    wait_until(lambda: (tmp_path / "pids").exists() and (tmp_path / "pids").read_text())
    pawl.kill()
    pawl.wait()
    wait_until(lambda: not list((tmp_path / "tmp").iterdir()))
    assert_nothing_is_left(project)


def test_a_server_that_a_failing_test_leaves_is_gone_before_the_next_run(tmp_path):
    project = fixed_with(tmp_path, """
import fcntl, subprocess
def test_bulk():
    with open(os.environ["SCRATCH"] + "/pids", "a") as pids:
        fcntl.flock(pids, fcntl.LOCK_EX | fcntl.LOCK_NB)
        server = subprocess.Popen(["/bin/sleep", "100"], env={}, start_new_session=True, pass_fds=[pids.fileno()])
        print(server.pid, file=pids)
    assert shop.price(10) == 90
    server.kill()
    server.wait()
""")
    assert project.pawl("adopt", FILE).findings[0]["regression"] == "saved"
    assert_nothing_is_left(project)
