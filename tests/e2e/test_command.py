"""Command targets."""

import pytest

from project import CHECKER, PYTHON, Project, command_project


def test_the_script_is_red_then_green_without_pawl(tmp_path):
    awkward = "it's $(touch hacked) `x` \r\n\"é\""
    project = command_project(tmp_path, argv=["sh", "tool.sh", awkward], env={"NOTE": awkward})
    finding = project.save("tool", b"\xff\x00 $(touch hacked)\nbad\n")
    assert project.read(finding["witness"]["file"]) == "bad"
    project.run("sh", finding["test"]["file"], code=1)
    project.write("fixed", "")
    project.run("sh", finding["test"]["file"])
    project.commit()
    assert project.clone("--depth", "1", "-c", "core.autocrlf=input").pawl(
        "verify", "--ci").verdict(finding) == "passed"
    assert not (project.root / "hacked").exists()


def test_echoed_input_is_one_bug_and_fixed_texts_are_two(tmp_path):
    project = command_project(tmp_path, """
        text=$(cat)
        case $text in
          *alpha*) echo "cannot read alpha" >&2; exit 1 ;;
          *beta*) echo "cannot read beta" >&2; exit 1 ;;
          :?*) echo "unknown key ${text#:}" >&2; exit 1 ;;
        esac""")
    findings = project.pawl("save", "tool", project.inputs("an alpha", "a beta", ":red", ":green one")).findings
    assert sorted((one["signature"]["message"], one["inputs"]) for one in findings) == [
        ("cannot read alpha", 1), ("cannot read beta", 1), ("unknown key *", 2)]
    assert "unknown key" in project.pawl("show", findings[2]["id"][:9]).text
    assert set(project.pawl("verify", "--ci", code=1).verdicts.values()) == {"reproduced"}


def test_minimizing_does_not_slip_to_another_bug(tmp_path):
    project = Project.create(tmp_path, files={
        "tool.py": "import sys\ntext = open(sys.argv[1]).read()\nwidth = 1 / text.count('a')\nassert 'b' not in text\n",
        "pawl.json": {"targets": {"tool": {"kind": "command", "argv": [PYTHON, "-S", "tool.py", "{input}"]}}}})
    finding = project.save("tool", "xxaxxbxx")
    assert (project.read(finding["witness"]["file"]), finding["signature"]["line"]) == ("ab", 4)


def test_a_signal_is_the_same_bug_in_the_script(tmp_path):
    project = command_project(tmp_path, "grep -q x && kill -SEGV $$; exit 0")
    finding = project.save("tool", "axb")
    assert finding["signature"]["type"] == "SIGSEGV"
    assert project.pawl("verify", "--ci", code=1).verdict(finding) == "reproduced"


@pytest.mark.parametrize("script, reason", [
    ('[ -e "$SCRATCH/ran" ] && exit 0; touch "$SCRATCH/ran"; exit 1', "flaky"),
    ('[ -e "$SCRATCH/ran" ] && exit 0; touch "$SCRATCH/ran"; sleep 100', "borderline"),
    ("no-such-program", "could not start"),
])
def test_a_doubtful_failure_is_only_a_lead(tmp_path, script, reason):
    project = command_project(tmp_path, script, timeout=1)
    (finding,) = project.pawl("save", "tool", project.inputs("x"), code=1).findings
    assert (finding["status"], finding["regression"]) == ("exploratory", "none") and reason in finding["reason"]
    assert not (project.root / "tests").exists()


def test_a_test_that_does_not_fail_is_not_saved(tmp_path):
    project = command_project(tmp_path, '[ -n "$PAWL_SCRATCH" ]')
    (finding,) = project.pawl("save", "tool", project.inputs("x"), code=1).findings
    assert finding["regression"] == "not_ready" and not (project.root / "tests").exists()


def test_a_build_runs_outside_the_checkout(tmp_path):
    project = command_project(tmp_path, argv=["sh", "built.sh"], build="cp tool.sh built.sh")
    finding = project.save("tool", "bad")
    project.write("tool.sh", "exit 0")
    before = project.state()
    assert project.pawl("verify", "--ci").verdict(finding) == "passed"
    assert project.state() == before and "built.sh" not in before


def test_scan_and_save_read_fuzzer_folders(tmp_path):
    project = command_project(tmp_path)
    for name in ("crashes/README.txt", "crashes/id:000000,sig:06", "hangs/id:000000", "queue/id:000000",
                 "fuzzer_stats"):
        project.write(f"out/default/{name}", "bad " + name)
    before = project.state()
    assert project.pawl("scan", "--inputs", "out", code=1).findings[0]["inputs"] == 2
    assert project.state() == before
    assert "did not fail" in project.pawl("save", "tool", project.inputs("good"), code=1).text


def test_saving_again_changes_nothing_and_overwrites_no_edit(tmp_path):
    project = command_project(tmp_path, keep_original=False)
    finding = project.save("tool", "secret bad")
    assert "original" not in project.read(finding["manifest"])
    project.append(finding["test"]["file"], "echo edited")
    project.commit()
    assert project.pawl("save", "tool", project.inputs("so bad")).findings[0]["regression"] == "known"
    assert project.git("status", "--porcelain") == ""
    project.git("rm", "-q", finding["manifest"])
    assert project.pawl("save", "tool", project.inputs("bad"), code=1).findings[0]["regression"] == "not_ready"
    assert "edited" in project.read(finding["test"]["file"])


def test_one_finding_runs_only_when_allowed_and_tries_its_originals(guarded_command):
    project, finding, _ = guarded_command
    assert "--allow-unsafe-artifacts" in project.pawl("verify", finding["id"], code=2).text
    project.pawl("verify", finding["id"], "--allow-unsafe-artifacts")
    project.write("tool.sh", 'grep -q "one bad" && { echo "tool is confused" >&2; exit 3; }; exit 0')
    assert project.pawl("verify", finding["id"], "--allow-unsafe-artifacts", code=1).verdict(finding) == "reproduced"
    events = project.pawl("show", finding["id"]).findings[0]["events"]
    assert [event["result"] for event in events] == ["saved", "passed", "reproduced"]


def test_drift_is_named_and_mended_in_any_clone(guarded_command):
    origin, finding, base = guarded_command
    project = origin.clone()
    validation = 'text=$(cat); case $text in *" "*) ;; *) echo "one word is too few" >&2; exit 4 ;; esac'
    project.write("tool.sh", f'{validation}\necho "$text" | {{\n{CHECKER}\n}}')
    assert project.pawl("verify", "--ci", code=1).verdict(finding) == "drifted"
    project.pawl("rebind", finding["id"], "--original")
    project.commit()
    assert project.read(finding["witness"]["file"]) == "one bad line"
    (row,) = project.pawl("verify", "--ci", "--base", base, "--strict").json["regressions"]
    assert (row["verdict"], row["proof"]) == ("passed", "undo")


@pytest.mark.parametrize("config, words", [
    ('{"target": {}}', ["pawl.json", "did you mean 'targets'"]),
    ('{"targets": {"tool": {"kind": "command", "argv": "sh"}}}', ["targets.tool.argv"]),
    ('{"targets": {"../x": {"kind": "command", "argv": ["sh"]}}}', ["cannot name a target"]),
    ('{"tests": "../elsewhere"}', ["leaves the repository"]),
    ('{"targets": {', ["pawl.json", "line 1"]),
    ('{"targets": {"tools": {"kind": "command", "argv": ["sh"]}}}', ["did you mean 'tools'"]),
])
def test_a_wrong_config_is_explained(tmp_path, config, words):
    project = Project.create(tmp_path, files={"pawl.json": config})
    (error,) = project.pawl("save", "tool", project.inputs("x"), code=2).json["errors"]
    assert all(word in error for word in [*words, "next: "]), error


def test_more_memory_does_not_cure_a_bug_that_eats_it(tmp_path):
    project = command_project(tmp_path, "python3 -c 'import time; x = b\"a\" * (200 << 20); time.sleep(1)'\n",
                              memory_mb=64)
    finding = project.save("tool", "", "--minimize-time", "0")
    project.configure("tool", memory_mb=1024)
    assert project.pawl("check", code=2).verdict(finding) == "weakened"
