"""What CI systems read, and the jobs and the hook that run pawl."""

import html
import json
import os
import re
import shlex
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
import yaml

from project import PAWL, SOURCE, Project, command_project

MESSAGE = "100% <b>&|{0} [a](b)\n::error::forged \x1b[2J"
PRODUCT = "my app/a,b.py"
ON_PATH = {"PATH": f"{Path(PAWL).parent}:{os.environ['PATH']}"}


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    """A project below the top, with one regression red at line 3 of PRODUCT and one weakened."""
    top = Project.create(tmp_path_factory.mktemp("ci"), files={
        "my app/pawl.json": {},
        "my app/lib.py": "import importlib\nf = importlib.import_module('a,b').f\ndef g(n: int): return f(n + 1)\n",
        PRODUCT: f"def f(n):\n    if n == 1:\n        raise ValueError({MESSAGE!r})\n    return 1 / (n - 2)\n"})
    project = Project(top.root / "my app", top.scratch)
    project.save("lib:g", {"n": 0})
    weakened = project.save("lib:g", {"n": 1})
    project.commit()
    test = weakened["test"]["file"]
    project.replace(test, "g(n=1)", "g(n=5)")
    line = 1 + [text.startswith("def test") for text in project.read(test).splitlines()].index(True)
    outcome = project.run(PAWL, "verify", "--ci", "--junit", "junit.xml", "--sarif", "out.sarif", code=2, env={
        "GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(project.root / "summary.md")})
    return project, outcome, {("reproduced", PRODUCT, 3), ("weakened", f"my app/{test}", line)}


def test_junit(reported):
    project, _, places = reported
    (suite,) = ElementTree.parse(project.root / "junit.xml").getroot()
    assert [suite.get(count) for count in ("tests", "failures", "errors", "skipped")] == ["2", "1", "1", "0"]
    assert {(case[0].get("type"), case.get("file"), int(case.get("line"))) for case in suite} == places
    assert "100% <b>&|{0}" in suite.find("testcase/failure").text


def test_sarif(reported):
    project, _, places = reported
    log = json.loads(project.read("out.sarif"))
    (run,) = log["runs"]
    assert log["version"] == "2.1.0" and run["tool"]["driver"]["name"] == "pawl"
    found = set()
    for result in run["results"]:
        place = result["locations"][0]["physicalLocation"]
        assert re.fullmatch(r"[\w./%-]+", place["artifactLocation"]["uri"]) and result["level"] == "error"
        found.add((result["ruleId"], unquote(place["artifactLocation"]["uri"]), place["region"]["startLine"]))
    assert found == places
    assert {rule["id"] for rule in run["tool"]["driver"]["rules"]} == {place[0] for place in places}
    assert any(r"{{0}} \[a\](b)" in result["message"]["text"] for result in run["results"])


def test_github_annotations_and_summary(reported):
    project, outcome, places = reported
    obeyed = re.sub(r"(?s)::stop-commands::(\S+)\n.*?\n::\1::\n", "", outcome.out).splitlines()
    commands = [re.fullmatch(r"::error file=([^,]+),line=(\d+),title=pawl (\w+)::(.*)", line) for line in obeyed]
    assert {(command[3], unquote(command[1]), int(command[2])) for command in commands} == places
    assert any("100%25 <b>" in command[4] for command in commands) and "\x1b" not in outcome.text
    rows = [line for line in project.read("summary.md").splitlines() if line.startswith("| `")]
    assert [row.count("|") for row in rows] == [5, 5] and "<b>" not in "".join(rows)
    assert "100% <b>&|{0} [a](b)" in html.unescape("".join(rows))


def pawl_commands(node):
    """The scripts of a CI file that call pawl."""
    if isinstance(node, str):
        return [node] if re.search(r"(?m)^pawl (verify|report) ", node) else []
    children = node.values() if isinstance(node, dict) else node if isinstance(node, list) else []
    return [script for child in children for script in pawl_commands(child)]


@pytest.mark.parametrize("system, file, history", [
    ("github", ".github/workflows/pawl.yml", "fetch-depth: 0"), ("gitlab", ".gitlab-ci.yml", 'GIT_DEPTH: "0"')])
def test_the_generated_job_verifies_in_shards(guarded_command, system, file, history):
    project, _, _ = guarded_command
    assert project.pawl("init", "--ci", system, "--shards", "2").json["written"][0] == file
    assert history in project.read(file) and "container:" not in project.read(file)
    verify, report = pawl_commands(yaml.safe_load(project.read(file)))
    for shard in "12":
        project.run("sh", "-ec", report, env=ON_PATH, code=2)
        project.run("sh", "-ec", verify, env={
            **ON_PATH, "SHARD": shard, "RUNNER_TEMP": ".", "CI_NODE_INDEX": shard, "CI_PROJECT_DIR": "."})
    assert "1 passed" in project.run("sh", "-ec", report, env=ON_PATH).out
    assert "will not overwrite" in project.pawl("init", "--ci", system, code=2).text


@pytest.mark.parametrize("rules, joins", [
    ("", False), ('  rules:\n    - if: $CI_PIPELINE_SOURCE == "merge_request_event"\n', True),
    ('  rules:\n    - if: $CI_PIPELINE_SOURCE == "merge_request_event"\n      when: never\n    - when: always\n',
     False)])
def test_the_gitlab_job_fits_the_projects_pipelines(tmp_path, rules, joins):
    project = command_project(tmp_path)
    project.write(".gitlab-ci.yml", f"stages: [check]\nown:\n  stage: check\n  script: make\n{rules}".encode())
    project.write(".gitmodules", "")
    project.write("data/.gitattributes", "*.bin filter=lfs\n")
    project.pawl("init", "--ci", "gitlab")
    text = project.read(".gitlab/pawl.yml")
    shared = yaml.safe_load(text)[".pawl"]
    assert ("merge_request_event" in text) == joins and shared["stage"] == "check" and "image" not in shared
    assert "cache" not in yaml.safe_load(text)["pawl"]
    assert shared["variables"]["GIT_SUBMODULE_STRATEGY"] == "recursive" and "git lfs pull" in text


@pytest.mark.skipif("PAWL_ACTIONLINT" not in os.environ, reason="set PAWL_ACTIONLINT to the path of actionlint")
@pytest.mark.parametrize("shards", ["1", "3"])
def test_actionlint_accepts_the_github_job(tmp_path, shards):
    project = command_project(tmp_path)
    project.pawl("init", "--ci", "github", "--shards", shards)
    assert project.run(os.environ["PAWL_ACTIONLINT"], ".github/workflows/pawl.yml").text == ""


def test_check_as_a_pre_commit_hook(guarded_command):
    project, finding, _ = guarded_command
    (hook,) = yaml.safe_load((SOURCE / ".pre-commit-hooks.yaml").read_text())
    project.write(".git/hooks/pre-commit", f"#!/bin/sh\nexec {shlex.join(hook['entry'].split())}\n")
    (project.root / ".git/hooks/pre-commit").chmod(0o755)
    project.write("fixed", "still")
    project.run("git", "commit", "-qam", "Harmless", env=ON_PATH)
    project.git("rm", "-q", finding["manifest"], finding["test"]["file"])
    assert "missing" in project.run("git", "commit", "-qam", "Harmful", env=ON_PATH, code=1).text


def test_doctor_names_what_it_found_and_how_to_get_the_rest(guarded_command):
    project = guarded_command[0].clone("--depth", "1")
    absent = [check for check in project.pawl("doctor").json["tools"] if not check["found"]]
    assert len(absent) == 1 and "git fetch --unshallow" in json.dumps(absent)
