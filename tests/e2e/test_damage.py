"""Damaged files, files as people save them, input past the limits, and paths that lead outside."""

import json
import resource
import shutil

import pytest

from project import HERE, Project, command_project, python_project

DAMAGES = {
    "empty": lambda text: "",
    "cut short": lambda text: text[:len(text) // 2 + 7],
    "merge markers": lambda text: f"<<<<<<< ours\n{text}=======\n{text}>>>>>>> theirs\n",
    "newer schema": lambda text: text.replace("/v1", "/v99"),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_file_is_named_and_never_overwritten(guarded_command, damage):
    project, finding, _ = guarded_command
    (project.root / "fixed").unlink()
    card = f".pawl/findings/{finding['id']}/card.json"
    for file in (finding["manifest"], card, ".pawl/index.jsonl"):
        sound = project.read(file)
        project.write(file, DAMAGES[damage](sound).encode())
        assert file in project.pawl("list", code=None).text
        assert file in project.pawl("save", "tool", project.inputs("bad again"), code=None).text
        if file == finding["manifest"]:
            assert project.pawl("verify", "--ci", code=2).verdict(finding) == "invalid"
            project.pawl("rebind", finding["id"], code=2)
            project.pawl("retire", finding["id"], "--reason", "damaged", code=2)
        assert project.read(file) == DAMAGES[damage](sound)
        project.write(file, sound.encode())


def test_the_index_is_rebuilt_from_the_bundles(guarded_command):
    project, finding, _ = guarded_command
    project.pawl("verify", finding["id"], "--allow-unsafe-artifacts")
    sound = project.read(".pawl/index.jsonl")
    project.write(".pawl/index.jsonl", "damaged")
    project.pawl("reindex")
    assert project.read(".pawl/index.jsonl") == sound
    assert [path.read_text() for path in project.root.glob(".pawl/index.*.old")] == ["damaged"]


def test_a_damaged_or_deleted_cache_changes_no_verdict(tmp_path):
    project = python_project(tmp_path, "def f(n: int):\n    return 1 / n\n")
    finding = project.save("lib:f", {"n": 0})
    project.replace("lib.py", "/ n", "/ (n or 1)")
    project.commit()
    project.pawl("verify", "--ci", "--record-coverage")
    for path in (tmp_path / "cache").rglob("*"):
        if path.is_file():
            path.write_bytes(path.read_bytes()[:20])
    project.replace("lib.py", "(n or 1)", "n")
    assert project.pawl("verify", "--ci", "--changed-since", "HEAD", code=1).verdict(finding) == "reproduced"
    shutil.rmtree(tmp_path / "cache")
    assert project.pawl("verify", "--ci", "--changed-since", "HEAD", code=1).verdict(finding) == "reproduced"


def test_a_checkout_with_converted_line_ends_is_no_change(tmp_path):
    origin = python_project(tmp_path, "def f(text: str):\n    return 1 / ('\\n' not in text)\n", {
        ".gitattributes": "tool.sh -text\n", "tool.sh": "[ -e fixed ] || [ \"$(wc -l)\" = 0 ]\n"})
    origin.change_json("pawl.json", lambda config: config["targets"].update(
        tool={"kind": "command", "argv": ["sh", "tool.sh"]}))
    findings = [origin.save("lib:f", {"text": "a\nb"}), origin.save("tool", "a\nb")]
    origin.write("lib.py", "def f(text: str):\n    return 1\n")
    origin.write("fixed", "")
    origin.commit()
    project = origin.clone("-c", "core.autocrlf=true")
    assert b"\r\n" in (project.root / findings[0]["test"]["file"]).read_bytes()
    assert project.pawl("verify", "--ci", "--strict").verdicts == {one["id"]: "passed" for one in findings}


def cap_resources():
    resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def grow(path, size):
    with open(path, "ab") as file:
        file.truncate(size)


@pytest.mark.parametrize("file, limit", [("input", 64), ("witness", 64), ("manifest", 1), ("config", 16)])
def test_a_file_past_its_limit_is_refused(guarded_command, file, limit):
    project, finding, _ = guarded_command
    path = project.root / {"input": "input", "witness": finding["witness"]["file"], "manifest": finding["manifest"],
                           "config": "pawl.json"}[file]
    grow(path, 8 << 30)
    arguments = ("save", "tool", path) if file == "input" else ("check",)
    text = project.pawl(*arguments, code=2, preexec_fn=cap_resources).text
    assert path.name in text and f"limit of {limit} MiB" in text


@pytest.mark.parametrize("text, word", [
    ("[" * 1_000_000, "256"), (json.dumps({"targets": dict.fromkeys(range(300_000), 0)}), "keys")],
    ids=["deep", "wide"])
def test_json_past_its_limits_is_refused(tmp_path, text, word):
    project = Project.create(tmp_path, files={"pawl.json": text})
    assert word in project.pawl("check", code=2, preexec_fn=cap_resources).json["errors"][0]


@pytest.mark.parametrize("link", [".pawl", ".pawl/findings", "tests", "tests/regressions/manifests"])
def test_no_symlink_leads_a_write_outside(tmp_path, link):
    project, outside = command_project(tmp_path), tmp_path / "outside"
    outside.mkdir()
    (project.root / link).parent.mkdir(parents=True, exist_ok=True)
    (project.root / link).symlink_to(outside)
    assert "leaves the repository" in project.pawl("save", "tool", project.inputs("bad"), code=None).text
    assert list(outside.iterdir()) == []


def test_no_manifest_or_journal_removes_a_file_outside(guarded_command):
    project, finding, _ = guarded_command
    (project.scratch / "precious").touch()
    project.change_json(finding["manifest"], lambda manifest: manifest["test"].update(file="../precious"))
    project.pawl("retire", finding["id"], "--reason", "none", code=2)
    project.write(".pawl/journal/steps.json", {"schema": "pawl.journal/v1", "steps": [{"remove": "../precious"}]})
    project.pawl("reindex", code=2)
    assert (project.scratch / "precious").exists()


@pytest.mark.xdist_group("stored")
@pytest.mark.parametrize("release", sorted(path.name for path in (HERE.parent / "fixtures").glob("release-*")))
def test_what_a_release_stored_opens_whole(tmp_path, release):
    project = Project.create(tmp_path, HERE.parent / "fixtures" / release)
    project.git("mv", "store", ".pawl")
    project.git("rm", "-q", "-r", "--cached", ".pawl")
    project.write(".pawl/.gitignore", "*\n")
    wanted = json.loads(project.read("verdicts.json"))
    assert project.pawl("verify", "--ci").verdicts == wanted
    listed = project.pawl("list").json
    assert listed["warnings"] == [] and {one["id"] for one in listed["findings"]} > wanted.keys()
    for finding in listed["findings"]:
        assert project.pawl("show", finding["id"]).json["warnings"] == []
    index = project.read(".pawl/index.jsonl")
    project.pawl("reindex")
    assert sorted(project.read(".pawl/index.jsonl").splitlines()) == sorted(index.splitlines())
    project.git("apply", "bugs.patch")
    red = project.pawl("verify", "--ci", code=1).verdicts
    assert red == {id: "reproduced" if verdict == "passed" else verdict for id, verdict in wanted.items()}
