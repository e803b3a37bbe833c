"""A whole history in one command, the gate for a pull request, late inputs, and bisect."""

import html
import json
import signal
import subprocess
import time

import pytest

from project import PAWL, Project, command_project


def fix(project, name, test="assert {0}.cost(-1) == 1"):
    project.write(f"shop/{name}.py", "def cost(n):\n    return abs(n)\n")
    project.write(f"tests/test_{name}.py", f"from shop import {name}\ndef test_cost():\n    {test.format(name)}\n")
    return project.commit(f"Fix {name}")


@pytest.fixture
def history(tmp_path):
    project = Project.create(tmp_path, files={
        "shop/__init__.py": "", "pytest.ini": "[pytest]\naddopts = -m 'not slow'\nmarkers = slow\n",
        **{f"shop/{name}.py": "def cost(n):\n    return n\n" for name in "abcdef"}})
    project.git("tag", "start")
    return project


def names(findings):
    return sorted(finding["test"]["file"] for finding in findings)


def test_every_fix_is_guarded_and_the_rest_is_counted(history):
    fix(history, "a")
    idle = fix(history, "b", "assert {0}.cost(1) == 1")
    history.write("tests/test_broken.py", "def (")
    history.commit()
    fix(history, "c", "assert False")
    history.write("shop/new.py", "RATE = 1\n")
    history.write("tests/test_new.py", "from shop import new\ndef test_rate(): assert new.RATE\n")
    history.commit()
    fix(history, "d")
    history.replace("tests/test_d.py", "def test", "import pytest\n@pytest.mark.slow\ndef test")
    history.git("mv", "tests/test_a.py", "tests/test_moved.py")
    history.commit()
    outcome = history.pawl("adopt", "--since", "start", "--ref", "CVE-0000-0001")
    assert names(outcome.findings) == ["tests/test_moved.py"] and "Traceback" not in outcome.text
    assert {(one["test"]["file"], one["why"]) for one in outcome.json["passed_over"]} >= {
        ("tests/test_b.py", "passes_without_fix"), ("tests/test_c.py", "fails_today"), ("tests/test_new.py", "new_api")}
    assert f"{idle[:10]}" in outcome.text and "deselect" in outcome.text
    assert '"on_edit": "prove"' in history.read("pawl.json")
    row = history.pawl("verify", "--ci").row(outcome.findings[0])
    assert (row["subject"], row["refs"]) == ("Fix a", ["CVE-0000-0001"])
    assert "Fix a" in history.pawl("list").text
    assert [one["regression"] for one in history.pawl("adopt", "--since", "start").findings] == ["known"]


def test_one_test_guards_two_fixes(history):
    fix(history, "a")
    history.write("shop/b.py", "def cost(n):\n    return abs(n)\n")
    history.write("tests/test_a.py", "from shop import a, b\ndef test_cost():\n    assert a.cost(-1) == 1\n"
                  "    assert b.cost(-1) == 1\n")
    history.commit()
    findings = history.pawl("adopt", "--since", "start").findings
    assert sorted(history.manifest(one)["proof"]["undo"][0]["file"] for one in findings) == ["shop/a.py", "shop/b.py"]


def test_the_gate_takes_a_branch_as_one_change_and_writes_nothing(history):
    history.git("checkout", "-q", "-b", "topic")
    fix(history, "a", "assert {0}.cost(1) == 1")
    gate = ("adopt", "--since", "main", "--dry-run", "--min-proven", "1")
    history.pawl(*gate, code=1)
    history.replace("tests/test_a.py", "cost(1)", "cost(-1)")
    history.commit()
    before, summary = history.state(), history.scratch / "summary"
    (finding,) = history.pawl(*gate, env={"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary)}).findings
    assert finding["regression"] == "none" and "test_cost | **yes**" in html.unescape(summary.read_text())
    assert history.state() == before


def test_a_time_limit_and_an_interrupt_keep_what_was_adopted(history):
    mark = history.scratch / "reached"
    fix(history, "a", f"import os, time; os.environ.get('STALL') and (open({str(mark)!r}, 'w'), time.sleep(60));"
        " assert {0}.cost(-1) == 1")
    fix(history, "b")
    fix(history, "c")
    walk = ("-j", "1", "adopt", "--since", "start", "--time")
    assert "the time is up, with 3 changes left" in history.pawl(*walk, "0.001").text
    child = subprocess.Popen([PAWL, *walk, "600", "--json", "-"], cwd=history.root, stdout=subprocess.PIPE,
                             env=history.environment({"STALL": "1"}))
    while not mark.exists() and child.poll() is None:
        time.sleep(0.02)
    child.send_signal(signal.SIGINT)
    assert "run the same command again" in json.loads(child.communicate()[0])["errors"][0]
    assert len(history.pawl("check").verdicts) == 1
    saved = [one for one in history.pawl(*walk, "600").findings if one["regression"] == "saved"]
    assert names(saved) == ["tests/test_a.py", "tests/test_b.py"]


def test_bad_ranges_name_the_next_step(history):
    assert "no revision 'v9'" in history.pawl("adopt", "--since", "v9", code=2).text
    history.commit()
    assert "name an older revision" in history.pawl("adopt", "--since", "start").text
    assert "--unshallow" in history.clone("--depth", "1").pawl("adopt", "--since", "start", code=2).text


def test_a_long_green_run_is_a_summary(history):
    fix(history, "a")
    history.write("tests/test_a.py", "from shop import a\n" + "".join(
        f"def test_{n}(): assert a.cost(-{n}) == {n}\n" for n in range(1, 41)))
    history.git("commit", "-qa", "--amend", "--no-edit")
    history.pawl("adopt", "tests")
    history.commit()
    assert history.run(PAWL, "verify", "--ci").out.splitlines() == ["40 tests: 40 passed"]
    assert history.run(PAWL, "verify", "--ci", "--verbose").out.count("fnd_") == 40


@pytest.fixture
def released(tmp_path):
    """A bug that two tags have, with its commits, and a log of the builds."""
    log = tmp_path / "builds"
    project = command_project(tmp_path, "exit 0\n", build=f"echo >> '{log}'; [ ! -e broken ]")
    project.git("tag", "v1")
    project.write("tool.sh", "if grep -q bad; then exit 3; fi\n")
    introduced = project.commit()
    for tag in ("v2", "v3"):
        project.write("notes", tag)
        project.git("tag", tag, project.commit())
    project.write("tool.sh", "if grep -q bad; then exit 0; fi\n")
    fixed = project.commit("Accept bad lines")
    project.write("notes", "v4")
    project.git("tag", "v4", project.commit())
    return project, introduced, fixed, log


def test_old_inputs_share_their_builds_and_bisect_names_the_releases(released):
    project, introduced, fixed, log = released
    inputs = project.inputs(*(f"a bad line {n}" for n in range(60)), "fine")
    assert "--since" in project.pawl("save", "tool", inputs, code=1).text
    (finding,) = project.pawl("save", "tool", inputs, "--since", "v1").findings
    assert project.manifest(finding)["proof"]["fix"] == fixed and project.read(finding["witness"]["file"]) == "bad"
    assert len(log.read_text()) < 20
    project.commit()
    before = project.state()
    found = project.pawl("bisect", finding["id"]).json
    assert (found["introduced"], found["fixed"], found["affected_tags"]) == (introduced, fixed, ["v2", "v3"])
    assert project.state() == before


def test_a_named_fix_has_to_cure_the_input(released):
    project, _, fixed, _ = released
    assert "is not the fix" in project.pawl("save", "tool", project.inputs("bad"), "--fix", "v3", code=1).text
    assert project.manifest(project.save("tool", "bad", "--fix", fixed))["subject"] == "Accept bad lines"


def test_bisect_finds_the_branches_that_got_the_bug_by_a_backport_or_a_revert(tmp_path):
    sound, buggy = (f"def mean(xs):\n    return sum(xs) / {size}\n" for size in ("max(len(xs), 1)", "len(xs)"))
    project = Project.create(tmp_path, files={"stats.py": sound})
    project.git("branch", "stable")
    project.write("stats.py", buggy)
    introduced = project.commit("Speed up")
    project.write("stats.py", buggy.replace("    return", "    if not xs:\n        return 0\n    return"))
    project.write("tests/test_stats.py", "import stats\ndef test_mean():\n    assert stats.mean([]) == 0\n")
    project.git("branch", "reverted", project.commit("Fix the mean"))
    (finding,) = project.pawl("adopt", "tests/test_stats.py").findings
    project.commit()
    for branch in ("stable", "reverted"):
        project.git("checkout", "-q", branch)
        project.write("stats.py", buggy)
        project.commit()
    project.git("checkout", "-q", "main")
    found = project.pawl("bisect", finding["id"]).json
    assert (found["introduced"], found["affected_branches"]) == (introduced, ["reverted", "stable"])


def test_bisect_does_not_take_another_failure_for_the_absence_of_the_bug(tmp_path):
    project = Project.create(tmp_path, files={"stats.py": "def average(xs):\n    return sum(xs) / len(xs)\n"})
    project.replace("stats.py", "average", "mean")
    project.commit("Rename")
    project.replace("stats.py", "len(xs)", "max(len(xs), 1)")
    project.write("tests/test_stats.py", "import stats\ndef test_mean():\n    assert stats.mean([]) == 0\n")
    project.commit("Fix the mean")
    (finding,) = project.pawl("adopt", "tests/test_stats.py").findings
    assert "the bug may have come in the commit" in project.pawl("bisect", finding["id"]).json["warnings"][0]
