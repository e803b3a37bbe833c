"""The base, proofs, and honest changes, in repositories as people have them."""

import json
import os

import pytest

from project import Project, command_project


def delete(project, finding):
    project.git("rm", "-q", finding["manifest"], finding["test"]["file"], finding["witness"]["file"])


def gut(project, finding):
    project.replace(finding["test"]["file"], "status=$?", "status=0")


def test_a_deletion_is_missing_against_head_a_branch_point_and_a_parent(guarded_command):
    origin, finding, _ = guarded_command
    project = origin.clone()
    delete(project, finding)
    assert project.pawl("check", code=2).verdict(finding) == "missing"
    project.commit()
    project.commit()
    assert project.pawl("check", code=2).verdict(finding) == "missing"
    delete(origin, finding)
    origin.commit()
    assert origin.clone().pawl("check", code=2).verdict(finding) == "missing"


@pytest.mark.parametrize("system", ["github push", "github pull request", "gitlab push", "gitlab merge request"])
def test_ci_names_the_base(guarded_command, system):
    origin, finding, base = guarded_command
    delete(origin, finding)
    origin.commit()
    origin.commit()
    project, event = origin.clone(), origin.scratch / "event.json"
    project.git("checkout", "-q", "--detach")
    assert project.pawl("check", code=2).json["base"] != base
    event.write_text(json.dumps({"before": base} if "push" in system else {"pull_request": {"base": {"sha": base}}}))
    variable = "CI_COMMIT_BEFORE_SHA" if "push" in system else "CI_MERGE_REQUEST_DIFF_BASE_SHA"
    env = {"GITHUB_EVENT_PATH": str(event)} if "github" in system else {variable: base}
    outcome = project.pawl("check", code=2, env=env)
    assert (outcome.json["base"], outcome.verdict(finding)) == (base, "missing")


def test_a_loss_stays_red_until_it_is_retired(guarded_command):
    project, finding, _ = guarded_command
    delete(project, finding)
    for _ in range(3):
        project.commit()
    assert project.clone().pawl("check", "--base", "origin/main", code=2).verdict(finding) == "missing"
    project.pawl("retire", finding["id"], "--reason", "reverted on purpose")
    assert project.pawl("check").verdict(finding) == "retired"


def test_a_branch_has_a_base_whatever_the_default_branch_is_called(guarded_command):
    project, _, base = guarded_command
    project.git("branch", "-m", "line-7")
    project.git("checkout", "-q", "-b", "topic")
    project.commit()
    project.commit()
    assert project.pawl("check").json["base"] == base


def test_what_the_other_branch_gained_is_not_missing(guarded_command):
    project, _, _ = guarded_command
    project.git("checkout", "-q", "-b", "topic", "HEAD^")
    project.commit()
    assert project.pawl("check", "--base", "main").verdicts == {}


def test_a_changed_setting_hides_nothing(guarded_command):
    project, finding, _ = guarded_command
    project.change_json("pawl.json", lambda config: config.update(manifests="records"))
    assert project.pawl("check", code=2).verdict(finding) == "missing"
    project.git("mv", "tests/regressions/manifests", "records")
    assert project.pawl("check").verdict(finding) == "intact"
    project.configure("tool", ok_exit=[0, 3])
    assert "setting ok_exit changed" in project.pawl("check", code=2).text
    assert project.pawl("rebind", finding["id"], code=1).verdict(finding) == "not_proven"


def test_recomputed_hashes_gain_nothing(guarded_command):
    project, finding, base = guarded_command
    honest = json.loads(project.read(finding["manifest"]))
    gut(project, finding)
    project.pawl("rebind", finding["id"], code=1)
    project.pawl("rebind", finding["id"], "--unproven", code=2)
    project.pawl("rebind", finding["id"], "--unproven", "--reason", "trust me")
    project.commit()
    assert "trust me" in project.pawl("verify", "--ci", "--base", base).json["warnings"][0]
    project.pawl("verify", "--ci", "--base", base, "--strict", code=2)
    project.change_json(finding["manifest"], lambda manifest: manifest.update(controls=honest["controls"]))
    assert project.pawl("verify", "--ci", "--base", base, code=2).verdict(finding) == "weakened"


def test_rebind_records_a_control_that_names_the_one_before(guarded_command):
    project, finding, base = guarded_command
    project.configure("tool", env={"MODE": "new"})
    project.pawl("rebind", finding["id"])
    first, second = json.loads(project.read(finding["manifest"]))["controls"]
    assert second["replaces"] == first["id"] and "MODE=new" in project.read(finding["test"]["file"])
    project.commit()
    project.pawl("verify", "--ci", "--base", base, "--strict")


def test_strict_makes_warnings_errors_and_refuses_a_new_retirement(guarded_command):
    project, finding, base = guarded_command
    shallow = project.clone("--depth", "1")
    assert "shallow" in shallow.pawl("verify", "--ci").json["warnings"][0]
    shallow.pawl("verify", "--ci", "--strict", code=2)
    assert shallow.pawl("prove", code=2).verdict(finding) == "inconclusive"
    project.pawl("retire", finding["id"], code=2)
    project.pawl("retire", finding["id"], "--reason", "the tool is gone")
    retired = project.commit()
    assert "the tool is gone" in project.pawl("check", "--base", base).text
    project.pawl("check", "--base", base, "--strict", code=2)
    project.pawl("verify", "--ci", code=2)
    project.pawl("verify", "--ci", "--base", retired, "--strict", "--min-jobs", "0")


def test_a_proof_survives_a_squash(tmp_path):
    origin = command_project(tmp_path)
    origin.git("checkout", "-q", "-b", "topic")
    origin.write("notes", "work in progress")
    origin.commit()
    finding = origin.save("tool", "bad")
    origin.write("fixed", "")
    origin.commit()
    origin.git("checkout", "-q", "main")
    origin.git("merge", "-q", "--squash", "topic")
    origin.commit()
    project = origin.clone("--single-branch")
    before = project.state()
    assert project.pawl("prove").verdict(finding) == "proven"
    assert project.pawl("prove", "--revert").verdict(finding) == "proven"
    assert project.state() == before


def test_a_bug_that_was_never_committed_is_inconclusive(tmp_path):
    project = command_project(tmp_path)
    project.write("fixed", "")
    project.commit()
    (project.root / "fixed").unlink()
    finding = project.save("tool", "bad")
    project.write("fixed", "")
    project.commit()
    assert project.pawl("prove", code=2).verdict(finding) == "inconclusive"
    assert "never committed" in project.pawl("verify", "--ci", "--strict").text


def test_revert_exposes_a_test_gone_blind(tmp_path):
    project = command_project(tmp_path, "text=$(cat)\n\n\n\n\ncase $text in *bad*) exit 3 ;; esac\n")
    finding = project.save("tool", "so bad")
    project.commit()
    project.replace("tool.sh", "exit 3", "exit 0")
    project.commit()
    project.replace("tool.sh", "$(cat)\n", "$(cat)\n[ ${#text} -gt 3 ] || exit 0\n")
    project.commit()
    project.pawl("prove")
    assert project.pawl("prove", "--revert", code=1).verdict(finding) == "not_proven"


def test_a_project_below_the_top_with_a_submodule_in_a_worktree_of_another_user(tmp_path):
    (tmp_path / "library").mkdir()
    library = command_project(tmp_path / "library")
    config = {"targets": {"tool": {"kind": "command", "argv": ["sh", "../vendor/tool.sh"]}}}
    top = Project.create(tmp_path, files={"app/pawl.json": config})
    top.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library.root, "vendor")
    top.commit()
    top.git("worktree", "add", "-q", "--detach", tmp_path / "linked")
    project = Project(tmp_path / "linked/app", tmp_path)
    project.git("-c", "protocol.file.allow=always", "submodule", "-q", "update", "--init", "../vendor")
    finding = project.save("tool", "bad")
    project.write("fixed", "")
    project.commit()
    if os.geteuid() == 0:
        top.run("chown", "-R", "nobody", top.root, tmp_path / "linked")
    assert top.pawl("-C", project.root, "verify", "--ci", "--strict").verdict(finding) == "passed"


def test_a_repository_that_libgit2_cannot_open_fails_closed(guarded_command):
    project, finding, _ = guarded_command
    project.run("rm", "-rf", ".git")
    assert "not a git repository" in project.pawl("check").json["warnings"][0]
    project.git("init", "-q", "--object-format=sha256")
    assert "libgit2 cannot open" in project.pawl("verify", "--ci", code=2).json["errors"][0]


@pytest.mark.parametrize("spoil", [
    lambda project, finding: project.write("tests/regressions/manifests/copy.json", project.read(finding["manifest"])),
    lambda project, finding: project.change_json(
        finding["manifest"], lambda data: data["witness"].update(file="/etc/passwd")),
    lambda project, finding: project.run("ln", "-sf", "/etc/passwd", finding["witness"]["file"]),
    lambda project, finding: (project.git("rm", "-q", "--cached", finding["witness"]["file"]),
                              project.write(".gitignore", "*.input"), project.commit()),
])
def test_an_unsound_manifest_is_invalid(guarded_command, spoil):
    project, finding, _ = guarded_command
    spoil(project, finding)
    assert project.pawl("verify", "--ci", code=2).verdict(finding) == "invalid"
