"""Suites, shards, budgets and selection."""

import json
import random

import pytest

from project import command_project, python_project

NAMES = ("red", "green", "blue")
SUITE = {
    "defaults": {"seeds": [7]},
    "tests": [{"name": "red", "seeds": [1, 2], "tags": ["quick", "warm"]}, {"name": "green", "tags": ["quick"]}],
    "files": ["groups.json"],
}
GROUPS = {"groups": {"quick": {"tests": ["red", "green"]},
                     "nightly": {"include": ["quick", "quick"], "tests": ["green"], "seeds": [3, 4]}}}


@pytest.fixture
def suite(tmp_path):
    project = command_project(tmp_path, names=NAMES, suite=SUITE)
    project.write("groups.json", GROUPS)
    names = {project.save(name, "bad")["id"]: name for name in NAMES}
    project.write("fixed", "")
    project.commit()
    return project, names


def test_plans_follow_the_suite_and_its_filters(suite):
    project, names = suite

    def plan(*flags):
        return " ".join(f"{names[job['id']]}{job['seed']}" for job in project.pawl("plan", *flags).json["jobs"])

    assert plan() == "red1 green7 blue7 red2"
    assert plan("--order", "test-major") == "red1 red2 green7 blue7"
    assert plan("--group", "nightly") == "red1 green3 red2 green4"
    assert plan("--tag", "quick", "--exclude-tag", "warm") == "green7"
    assert plan("--require-tag", "quick", "--require-tag", "warm") == "red1 red2"
    assert "2 tests selected, 6 raw jobs, 2 duplicates dropped: 4 jobs" in project.pawl(
        "plan", "--group", "nightly").text
    assert "did you mean 'quick'" in project.pawl("plan", "--tag", "quik", code=2).text
    assert "--colour" in project.pawl("verify", "--ci", "--colour", "never", code=2).text
    assert "fewer than --min-jobs 5" in project.pawl("plan", "--min-jobs", "5", code=2).text


def test_shards_merge_only_when_all_is_there(suite):
    project, names = suite
    project.append("tool.sh", '[ "$PAWL_SEED" != 2 ]')
    files = [project.scratch / f"{index}.json" for index in (1, 2, 3)]
    for file in files:
        file.write_text(project.pawl("verify", "--ci", "--shard", f"{file.stem}/3", code=None).out)
    merged = project.pawl("report", *files, code=1)
    assert {names[id]: verdict for id, verdict in merged.verdicts.items()} == {
        "red": "failed_differently", "green": "passed", "blue": "passed"}
    assert len(merged.json["jobs"]) == 4
    assert "shard 1/3 is absent" in project.pawl("report", *files[1:], code=2).text
    assert "given twice" in project.pawl("report", *files, files[1], code=2).text
    project.change_json(files[0], lambda report: report["jobs"].pop())
    assert "1 of its 2 jobs" in project.pawl("report", *files, code=2).text


def test_fail_fast_stops_and_a_timeout_is_its_own_verdict(suite):
    project, names = suite
    project.write("tool.sh", '[ "$1" != red ] || sleep 100')
    project.configure("red", timeout=0.3)
    jobs = project.pawl("verify", "--ci", "--fail-fast", "-j", "1", code=1).json["jobs"]
    assert [job["verdict"] for job in jobs] == ["timed_out", "not_run", "not_run", "not_run"]


def test_a_crash_and_a_hang_in_a_batch_are_pinned_on_the_right_tests(tmp_path):
    source = "import os, time\ndef f(n: int):\n" + "".join(f"    if n == {n}: raise KeyError({n})\n" for n in range(5))
    project = python_project(tmp_path, source, timeout=2)
    findings = project.pawl("save", "lib:f", project.inputs(*({"n": n} for n in range(5)))).findings
    project.write("lib.py", "import os, time\ndef f(n: int):\n    n == 1 and os.abort()\n    n == 3 and time.sleep(99)")
    outcome = project.pawl("verify", "--ci", "-j", "1", code=1)
    assert {one["signature"]["message"]: outcome.verdict(one) for one in findings} == {
        "0": "passed", "1": "failed_differently", "2": "passed", "3": "timed_out", "4": "passed"}


class Generated:
    """A module whose entry points call random helpers, some through a cache, a table or a constant."""

    COUNT = 6

    def __init__(self, dice):
        def calls(first):
            return [dice.choice(["h{}()", "TABLE[{}]()"]).format(n) for n in range(first, self.COUNT)
                    if dice.random() < 0.25]

        self.helpers = [(dice.choice(["", "@functools.cache\n"]), calls(n + 1)) for n in range(self.COUNT)]
        self.entries = [calls(0) + dice.choice([[], ["CONSTANT"]]) for _ in range(self.COUNT)]

    def source(self, broken=()):
        def total(name, calls):
            return " + ".join([str(int(name in broken)), *calls])

        text = "import functools\n"
        for n, (decorator, calls) in enumerate(self.helpers):
            text += f"{decorator}def h{n}():\n    return {total(f'h{n}', calls)}\n"
        text += f"def start():\n    return {total('start', [])}\nCONSTANT = {total('constant', ['start()'])}\n"
        text += f"TABLE = [{', '.join(f'h{n}' for n in range(self.COUNT))}]\n"
        text += "def entry(n: int):\n"
        for n, calls in enumerate(self.entries):
            text += f"    if n == {n} and {total('all', calls)}:\n        raise KeyError({n})\n"
        return text


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_selection_never_leaves_out_what_a_change_breaks(tmp_path, seed):
    module = Generated(random.Random(seed))
    project = python_project(tmp_path, module.source(["all"]), {"tests/__init__.py": ""} if seed % 2 else {})
    project.pawl("save", "lib:entry", project.inputs(*({"n": n} for n in range(module.COUNT))))
    project.write("lib.py", module.source())
    base = project.commit()
    project.pawl("verify", "--ci", "--record-coverage")
    left_out = broken = 0
    for number, name in enumerate(["start", "constant", *(f"h{n}" for n in range(module.COUNT))]):
        project.write("lib.py", "# Shifted.\n" * number + module.source([name]))
        if number % 2:
            project.commit()
        red = {id for id, verdict in project.pawl("verify", "--ci", code=None).verdicts.items() if verdict != "passed"}
        selected = {job["id"] for job in project.pawl("plan", "--changed-since", base).json["jobs"]}
        assert red <= selected, name
        left_out, broken = left_out + module.COUNT - len(selected), broken + len(red)
    assert left_out and broken


def test_what_cannot_be_resolved_runs_and_says_why(tmp_path):
    project = python_project(tmp_path, "def f(n: int):\n    return 1 / n\ndef other():\n    return 1\n")
    project.save("lib:f", {"n": 0})
    project.replace("lib.py", "/ n", "/ (n or 1)")
    project.commit()

    def reasons():
        plan = project.pawl("plan", "--changed-since", "HEAD").json
        assert plan["stats"]["fell_back"] == len(plan["jobs"])
        return json.dumps(plan["notes"])

    project.replace("lib.py", "return 1\n", "return 2\n")
    assert "no coverage is recorded" in reasons()
    project.pawl("verify", "--ci", "--record-coverage")
    assert reasons() == "[]"
    project.write("rates.csv", "1")
    assert "rates.csv is a build or data file" in reasons()
