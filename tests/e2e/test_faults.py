"""A kill, a full disk or a power cut at each write, and many writers at once."""

import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from project import HERE, PAWL, command_project, validate

TIMES = re.compile(r'\d{4}-\d\d-\d\d[T\d:.Z]*|"seconds": [^,\n]+')


@pytest.fixture(scope="session")
def injector(tmp_path_factory):
    library = tmp_path_factory.mktemp("injector") / "inject_fault.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, HERE / "inject_fault.c"], check=True)
    return library


def stored(project):
    """The files that count, without clock readings or the scratch folders of a write."""
    passing = re.compile(r"\.git/|\.pawl/(draft/|journal/|\.gitignore)")
    files = {str(path.relative_to(project.root)): path for path in project.root.rglob("*") if path.is_file()}
    return {name: TIMES.sub("", path.read_text()) for name, path in files.items() if not passing.match(name)}


def committed(files):
    return {name: text for name, text in files.items() if not name.startswith(".pawl/")}


def prepare(project, command):
    """Brings the project to where the command has work to do, and returns its arguments."""
    if command == "save":
        return "save", "tool", project.inputs("bad")
    finding = project.save("tool", "bad")
    project.write("fixed", "")
    project.commit()
    if command == "rebind":
        project.configure("tool", env={"MODE": "new"})
    flags = {"rebind": [], "retire": ["--reason", "gone"], "verify": ["--allow-unsafe-artifacts"]}
    return command, finding["id"], *flags[command]


@pytest.mark.parametrize("fault", ["kill", "full disk", "power cut"])
@pytest.mark.parametrize("command", ["save", "rebind", "retire", "verify"])
def test_a_fault_at_each_write_loses_nothing(tmp_path, injector, command, fault, record_property):
    project = command_project(tmp_path)
    arguments = prepare(project, command)
    start, counter = tmp_path / "start", tmp_path / "counter"
    shutil.copytree(project.root, start)

    def observe():
        return stored(project), project.pawl("check", code=None).verdicts

    def run_with_fault_at(point):
        shutil.rmtree(project.root)
        shutil.copytree(start, project.root)
        counter.write_bytes(bytes(4))
        # The output is read to its end, so this also waits for a helper that outlives pawl.
        return project.run(PAWL, *arguments, code=None, env={
            "LD_PRELOAD": str(injector), "FAULT": fault, "FAULT_AT": str(point),
            "FAULT_ROOT": str(project.root), "FAULT_COUNT": str(counter)})

    old = observe()
    assert run_with_fault_at(10**6).code == 0
    new, points = observe(), int.from_bytes(counter.read_bytes(), "little")
    assert old != new and points > 10
    record_property("fault points", points)
    for point in range(1, points + 1):
        outcome = run_with_fault_at(point)
        if fault == "full disk":
            assert observe() == (new if outcome.code == 0 else old), point
            assert outcome.code == 0 or "free some space" in outcome.text
        else:
            assert outcome.code == -9
            assert fault == "power cut" or observe() in (old, new), point
        project.pawl(*arguments)
        files, verdicts = observe()
        assert (committed(files), verdicts) == (committed(new[0]), new[1]) and files.keys() == new[0].keys(), point


def test_sixteen_writers_lose_nothing(tmp_path):
    names = [f"tool{number}" for number in range(8)]
    project = command_project(tmp_path, names=names)
    work = [(name, project.inputs(f"bad {number}")) for number, name in enumerate(names * 2)]
    with ThreadPoolExecutor(16) as pool:
        findings = [one.findings[0] for one in pool.map(lambda job: project.pawl("save", *job), work)]
    assert sorted(finding["regression"] for finding in findings) == ["known"] * 8 + ["saved"] * 8
    assert list(project.pawl("check").verdicts.values()) == ["intact"] * 8
    assert len(list(project.root.glob(".pawl/findings/*/originals/*"))) == 16
    assert len([validate(json.loads(line)) for line in project.read(".pawl/index.jsonl").splitlines()]) == 16
    for card in project.root.glob(".pawl/findings/*/card.json"):
        assert validate(json.loads(card.read_text()))["inputs"] == 2
