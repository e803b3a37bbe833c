"""Every run puts each bug back, and counts the checks that see it."""

import json
import os

import pytest

from project import ENVIRONMENT, PYTHON, Project, command_project
from shop import PROVE_EDITS

BUGGY = 'def clean(name):\n    name = name.strip()\n    return name\n'
FIXED = BUGGY.replace("    return", '    name = name.replace("/", "_").replace(":", "_")\n    return')
FILE = "tests/test_names.py"
SLASH, COLON = (f'    assert names.clean("a{sign}b") == "a_b"\n' for sign in "/:")
TESTS = {
    "assertions": "import names\ndef test_clean():\n" + SLASH + COLON,
    "rows": 'import names, pytest\n@pytest.mark.parametrize("raw", [\n    "a/b",\n    "a:b",\n])\n'
            'def test_clean(raw):\n    assert "a_b" == names.clean(raw)\n',
    "booleans": 'import names\ndef test_clean():\n    assert names.clean("a/b").isidentifier()\n'
                '    assert names.clean("a:b").isidentifier()\n',
    "in a with": "import names, warnings\ndef test_clean():\n  with warnings.catch_warnings():\n" + SLASH + COLON,
    "unittest": 'import names, unittest\nclass T(unittest.TestCase):\n    def test_clean(self):\n'
                '        self.assertEqual("a_b", names.clean("a/b"))\n'
                '        self.assertEqual("a_b", names.clean("a:b"))\n',
}


def guarded(tmp_path, test=TESTS["assertions"], buggy=BUGGY, fixed=FIXED):
    project = Project.create(tmp_path, files={"names.py": buggy, **PROVE_EDITS})
    project.write("names.py", fixed)
    project.write(FILE, test)
    project.commit("Clean the names")
    (finding,) = project.pawl("adopt", FILE).findings
    project.commit()
    return project, finding


def drop_lines(project, word):
    project.write(FILE, "".join(line for line in project.read(FILE).splitlines(True) if word not in line))


def stop(project, finding, *flags):
    row = project.pawl("verify", "--ci", *flags, code=2).row(finding)
    assert row["verdict"] == "weakened" and "--unproven" not in row["reason"]
    return row["cause"]


@pytest.mark.parametrize("form", TESTS)
def test_a_dropped_check_stops_until_it_is_accepted_by_name(tmp_path, form):
    project, finding = guarded(tmp_path, TESTS[form])
    assert project.manifest(finding)["proof"]["symptoms"][0]["value"] == ("False" if form == "booleans" else "'a/b'")
    drop_lines(project, "a/b")
    for _ in range(2):  # On the push, and on the next one.
        project.commit()
        assert stop(project, finding) == "symptom_lost"
    assert stop(project.clone("--depth", "1"), finding) == "symptom_lost"
    project.pawl("rebind", "--all", code=1)
    assert "no longer guards" in project.pawl("rebind", finding["id"]).json["warnings"][0]
    assert project.pawl("verify", "--ci").row(finding)["proof"] == "undo"


@pytest.mark.parametrize("python", [PYTHON, os.environ.get("PAWL_NEW_PYTHON")], ids=["Debian's", "pytest 9"])
def test_each_check_of_each_subtest_counts(tmp_path, monkeypatch, python):
    monkeypatch.setitem(ENVIRONMENT, "PAWL_PYTHON", python or pytest.skip("PAWL_NEW_PYTHON names no Python"))
    project, finding = guarded(tmp_path, """
        import names, unittest
        class T(unittest.TestCase):
            def test_clean(self):
                for stem in "ax":
                    with self.subTest(stem):
                        self.assertEqual(names.clean(stem + "/b"), stem + "_b")
                        self.assertEqual(names.clean(stem + ":b"), stem + "_b")
        """)
    for kept, lost in (('"ax"', '"a"'), ('self.assertEqual(names.clean(stem + ":b"), stem + "_b")', "pass")):
        project.replace(FILE, kept, lost)
        assert stop(project, finding) == "symptom_lost"
        project.git("checkout", FILE)


@pytest.mark.parametrize("body", ["names.clean(None)", "assert names.clean(None)\n        assert False"])
def test_an_exception_that_a_with_catches_is_no_failed_check(tmp_path, body):
    project, finding = guarded(tmp_path)
    project.write(FILE, "import names, pytest\ndef test_clean():\n"
                        f'    with pytest.raises(AttributeError, match="strip|dispatch"):\n        {body}\n'
                        f'    with pytest.raises(AttributeError, match="strip|dispatch"):\n        {body}\n')
    assert stop(project, finding) == "passes_without_fix"


def test_a_strict_run_refuses_a_rebind_that_gives_up_a_symptom(tmp_path):
    project, finding = guarded(tmp_path)
    drop_lines(project, "a/b")
    project.pawl("rebind", finding["id"])
    project.commit()
    assert "no longer guards" in project.pawl("verify", "--ci").json["warnings"][0]
    assert stop(project, finding, "--strict") == "symptom_lost"


@pytest.mark.parametrize("is_old_manifest", [False, True])
def test_the_base_shows_a_bug_that_came_back_with_the_loss_of_its_check(tmp_path, is_old_manifest):
    project, finding = guarded(tmp_path)
    if is_old_manifest:
        project.change_json(finding["manifest"], lambda manifest: manifest["proof"].pop("symptoms"))
        project.commit()
    project.replace("names.py", '.replace("/", "_")', "")
    drop_lines(project, "a/b")
    project.commit()
    assert stop(project, finding) == "bug_is_back"


def test_rebind_all_completes_an_old_manifest_and_then_leaves_it_alone(tmp_path):
    project, finding = guarded(tmp_path)
    whole = project.manifest(finding)["proof"]
    project.change_json(finding["manifest"], lambda old: [old["proof"].pop(key) for key in ("symptoms", "undo")])
    project.commit()
    project.commit()
    outcome = project.pawl("verify", "--ci")
    assert outcome.row(finding)["proof"] == "undo" and "rebind --all" in outcome.json["notes"][0]
    project.pawl("rebind", "--all")
    assert project.manifest(finding)["proof"] == whole
    project.commit()
    project.pawl("rebind", "--all")
    assert project.git("status", "--short") == ""


def test_each_part_of_a_fix_is_guarded(tmp_path):
    buggy = "def low(n):\n    return n - 1\n\n\ndef keep():\n    pass\n\n\ndef high(n):\n    return n + 1\n"
    test = "import names\ndef test_ends():\n    assert names.low(50) == 50\n    assert names.high(70) == 70\n"
    project, finding = guarded(tmp_path, test, buggy, buggy.replace(" - 1", "").replace(" + 1", ""))
    assert sorted(one["value"] for one in project.manifest(finding)["proof"]["symptoms"]) == ["49", "71"]
    drop_lines(project, "high")
    assert stop(project, finding) == "passes_without_fix"
    assert "no longer guards" in project.pawl("rebind", finding["id"]).json["warnings"][0]
    project.commit()
    assert "no longer guards" in project.pawl("verify", "--ci").json["warnings"][0]


HONEST = {
    "a check in front": lambda project: project.replace(FILE, SLASH, SLASH.replace("a/b", "a:b") + SLASH),
    "behaviour that moved on": lambda project: (
        project.replace("names.py", "strip()", "strip().upper()"), project.replace(FILE, "a_b", "A_B")),
    "new names": lambda project: (
        project.write("names.py", FIXED.replace("clean", "tidy").replace("name", "text")),
        project.replace(FILE, "names.clean", "names.tidy")),
    "a new module": lambda project: (
        project.write("text.py", FIXED.replace("name", "raw")), project.write("names.py", "from text import clean\n")),
    "a rewrite": lambda project: project.write(
        "names.py", 'import re\ndef clean(raw):\n    return re.sub("[/:]", "_", raw.strip())\n'),
    "other examples in another order": lambda project: project.replace(
        FILE, SLASH + COLON, (COLON + SLASH).replace("a_b", "x_b").replace('("a', '("x')),
}


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_change_keeps_the_proof(tmp_path, name):
    project, finding = guarded(tmp_path)
    HONEST[name](project)
    project.commit()
    assert project.pawl("verify", "--ci").row(finding)["proof"] == "undo"
    project.pawl("rebind", "--all")
    project.commit()
    assert project.clone("--depth", "1").pawl("verify", "--ci").row(finding)["proof"] == "undo"


def test_a_second_defence_stops_once(tmp_path):
    project, finding = guarded(tmp_path)
    project.replace("names.py", "strip()", "strip().translate({47: 95, 58: 95})")
    project.commit()
    assert stop(project, finding) == "passes_without_fix"
    project.pawl("rebind", "--all", code=1)
    project.pawl("rebind", finding["id"])
    project.commit()
    assert project.clone("--depth", "1").pawl("verify", "--ci").row(finding)["proof"] == "undo"


def test_a_stop_shows_the_check_that_went(tmp_path):
    project, finding = guarded(tmp_path)
    drop_lines(project, "a:b")
    assert f"gone: {FILE}:4: `{COLON.strip()}`" in project.pawl("verify", "--ci", code=2).row(finding)["reason"]


def test_the_environment_is_named_where_nothing_else_changed(tmp_path):
    head = "import os\n"
    shortcut = '    if "SAFE" in os.environ:\n        return "a_b"\n    name = name.strip()'
    project, finding = guarded(tmp_path, **{name: head + text.replace("    name = name.strip()", shortcut)
                                            for name, text in (("buggy", BUGGY), ("fixed", FIXED))})
    assert "environment is the cause" in project.pawl("verify", "--ci", env={"SAFE": "1"}, code=2).text


def test_a_deleted_manifest_is_restored_and_not_adopted_anew(tmp_path):
    project, finding = guarded(tmp_path)
    accepted = project.git("rev-parse", "HEAD")
    project.git("rm", finding["manifest"])
    drop_lines(project, "a:b")
    project.commit()
    assert "git checkout" in project.pawl("adopt", FILE, code=1).findings[0]["reason"]
    project.git("checkout", accepted, "--", finding["manifest"])
    project.commit()
    assert stop(project, finding) == "symptom_lost"


def test_a_fix_that_was_rewritten_before_it_is_adopted_gets_an_undo(tmp_path):
    project = Project.create(tmp_path, files={"names.py": BUGGY})
    project.write("names.py", FIXED)
    project.write(FILE, TESTS["assertions"])
    fix = project.commit("Clean the names")
    project.write("names.py", 'import re\nBAD = re.compile("[/:]")\ndef clean(raw):\n    return BAD.sub("_", raw)\n')
    project.commit()
    (finding,) = project.pawl("adopt", FILE, "--fix", fix).findings
    project.commit()
    assert project.clone("--depth", "1").pawl("verify", "--ci").row(finding)["proof"] == "undo"


@pytest.mark.parametrize("is_whole", [False, True])
def test_migrations_may_be_squashed_if_they_keep_the_fix(tmp_path, is_whole):
    table, row = "CREATE TABLE signs (sign TEXT);\n", "INSERT INTO signs VALUES ('/');\n"
    project = Project.create(tmp_path, files={"sql/1.sql": table, "names.py": """
        import pathlib, sqlite3
        def signs():
            db = sqlite3.connect(":memory:")
            for path in sorted(pathlib.Path("sql").iterdir()):
                db.executescript(path.read_text())
            return db.execute("SELECT * FROM signs").fetchall()
        """})
    project.write("sql/2.sql", row)
    project.write(FILE, "import names\ndef test_signs():\n    assert names.signs() == [('/',)]\n")
    project.commit("Fix the signs")
    (finding,) = project.pawl("adopt", FILE).findings
    project.commit()
    project.git("rm", "-r", "sql")
    project.write("sql/3.sql", table + row * is_whole)
    project.commit()
    shown = project.pawl("verify", "--ci", code=0 if is_whole else 1).row(finding)
    assert shown.get("proof") == ("undo" if is_whole else None)


def test_a_rewrite_takes_a_patch_that_brings_back_the_very_bug(tmp_path):
    project, finding = guarded(tmp_path)
    rewritten = 'import re\ndef clean(raw):\n    return re.sub("[/:]", "_", raw)\n'
    project.write("names.py", rewritten)
    project.commit()
    outcome = project.clone("--depth", "1").pawl("verify", "--ci")
    assert outcome.row(finding)["proof"] == "none" and "1 without an undo" in outcome.text
    # The last three are the same patch: with git's prefixes, without, and as plain diff writes it.
    for change, code, flags, start in (("[/:", 1, [], 0), ("[/:a]", 1, [], 0), ("[:/]", 1, [], 0), ("[/:]x", 0, [], 0),
                                       ("[/:]x", 0, ["--no-prefix"], 0), ("[/:]x", 0, [], 2)):
        project.write("names.py", rewritten.replace("[/:]", change))
        (tmp_path / "undo.patch").write_text("\n".join(project.git("diff", *flags, "names.py").split("\n")[start:]))
        project.git("checkout", "names.py")
        project.pawl("rebind", finding["id"], "--undo", tmp_path / "undo.patch", code=code)
    assert project.pawl("verify", "--ci").row(finding)["proof"] == "undo"


def test_a_test_that_fails_by_chance_is_passed_over(tmp_path):
    project = Project.create(tmp_path, files={"names.py": BUGGY})
    project.write("names.py", FIXED)
    project.write(FILE, f"""
        def test_lucky():
            with open({str(tmp_path / "runs")!r}, "a") as runs:
                runs.write("x")
                assert runs.tell() != 2
        """)
    project.commit("Fix the names")
    outcome = project.pawl("adopt", "--since", "HEAD^")
    assert (outcome.findings, [one["why"] for one in outcome.json["passed_over"]]) == ([], ["flaky"])


def test_values_that_differ_from_run_to_run_are_not_recorded(tmp_path):
    test = "import names, os\ndef test_clean():\n    assert '_' in names.clean('/' + os.urandom(8).hex())\n"
    project, finding = guarded(tmp_path, test)
    assert [one["value"] for one in project.manifest(finding)["proof"]["symptoms"]] == [None]
    assert project.pawl("verify", "--ci").row(finding)["proof"] == "undo"


def test_an_undo_keeps_bytes_that_are_not_utf8(tmp_path):
    head = b"# coding: latin-1\n# caf\xe9\n"
    project, finding = guarded(tmp_path, buggy=head + BUGGY.encode(), fixed=head + FIXED.encode())
    assert json.loads(project.read(finding["manifest"]))["proof"]["undo"][0]["encoding"] == "base64"
    assert project.clone("--depth", "1").pawl("verify", "--ci").row(finding)["proof"] == "undo"


def test_a_fix_in_a_script_is_not_taken_for_a_change_that_hides_the_bug(tmp_path):
    project = command_project(tmp_path)
    finding = project.save("tool", "bad")
    project.commit()
    project.write("tool.sh", "echo fine\n")
    project.commit()
    outcome = project.pawl("verify", "--ci")
    assert (outcome.row(finding)["proof"], outcome.json["warnings"]) == ("undo", [])


def test_a_fix_that_was_rewritten_around_its_condition_is_still_proved(tmp_path):
    fixed = BUGGY.replace("    return", '    if "/" in name or ":" in name:\n'
                                        '        name = "_".join(name.replace(":", "/").split("/"))\n    return')
    project, finding = guarded(tmp_path, fixed=fixed)
    project.write("names.py", 'import re\ndef safe(name):\n    if "/" in name or ":" in name:\n'
                              '        return re.sub("[/:]", "_", name)\n    return name\n'
                              'def clean(text):\n    return safe(text.strip())\n')
    project.commit()
    assert project.pawl("verify", "--ci").row(finding)["proof"] == "undo"


def test_the_undo_of_a_large_change_keeps_only_the_file_of_the_fix(tmp_path):
    def helpers(word):
        calls = "".join(f"def use_{n}():\n    return one.{word}_{n}\n\n\n\n" for n in range(20))
        return {"one.py": "".join(f"{word}_{n} = {n}\n\n\n# {n}\n" for n in range(20)),
                "other.py": f"import one\n{calls}ALL = [globals()[f'use_{{n}}']() for n in range(20)]\n"}

    project = Project.create(tmp_path, files={"names.py": "import other\n" + BUGGY, **helpers("old")})
    for name, text in {"names.py": "import other\n" + FIXED, FILE: TESTS["assertions"], **helpers("new")}.items():
        project.write(name, text)
    project.commit()
    (finding,) = project.pawl("adopt", FILE).findings
    assert [hunk["file"] for hunk in project.manifest(finding)["proof"]["undo"]] == ["names.py"]


REWRITTEN = 'import re\ndef tidy(text):\n    return re.sub("[/:]", "_", text.strip())\n'


@pytest.mark.parametrize("is_only_renamed", [False, True])
def test_with_no_undo_an_edit_stays_red_unless_it_only_follows_a_rename(tmp_path, is_only_renamed):
    project, finding = guarded(tmp_path)
    project.change_json(finding["manifest"], lambda manifest: manifest["proof"].update(undo=[], on_commit=False))
    project.commit()
    project.commit()
    project.replace("names.py", "clean", "tidy")
    project.replace(FILE, "names.clean(", "names.tidy(" if is_only_renamed else "names.tidy(' ' + ")
    for _ in range(2):  # On the push, and on the next one.
        project.commit()
        if is_only_renamed:
            assert project.pawl("verify", "--ci").row(finding)["verdict"] == "passed"
        else:
            assert stop(project, finding) == "cannot_prove"


def test_with_no_undo_a_successor_is_proved_on_the_commits(tmp_path):
    project, finding = guarded(tmp_path)
    project.change_json(finding["manifest"], lambda manifest: manifest["proof"].update(undo=[]))
    project.commit()
    project.write(FILE, TESTS["rows"].replace("test_clean", "test_rows"))
    project.commit()
    row = project.pawl("verify", "--ci").row(finding)
    assert (row["proof"], row["successor"]["name"]) == ("commits", "test_rows")


TWO_PARTS = {
    "buggy": 'def price(text):\n    return int(text)\n\n\ndef initial(name):\n    return name.strip()[0]\n',
    "fixed": 'def price(text):\n    return int(text.replace(",", ""))\n\n\ndef initial(name):\n'
             '    return name.strip()[:1]\n',
    "test": 'import names\ndef test_clean():\n    assert names.price("1,200") == 1200\n'
            '    assert names.initial(" ") == ""\n'}


def symptom_types(project, finding):
    return [symptom["failure"]["type"] for symptom in project.manifest(finding)["proof"]["symptoms"]]


def test_each_part_of_a_fix_keeps_its_own_exception_even_in_a_given_patch(tmp_path):
    project, finding = guarded(tmp_path, **TWO_PARTS)
    assert symptom_types(project, finding) == ["ValueError", "IndexError"]
    project.write("names.py", TWO_PARTS["buggy"])
    (project.scratch / "undo.patch").write_text(project.git("diff") + "\n")
    project.git("checkout", ".")
    project.pawl("rebind", finding["id"], "--undo", project.scratch / "undo.patch")
    assert symptom_types(project, finding) == ["ValueError", "IndexError"]


@pytest.mark.parametrize("is_rebound", [False, True])
def test_a_part_that_was_rewritten_still_guards_its_check(tmp_path, is_rebound):
    project, finding = guarded(tmp_path, **TWO_PARTS)
    project.replace("names.py", "(name):\n    return name.strip()[:1]",
                    '(words):\n    return next(filter(str.strip, words), "")')
    project.commit()
    if is_rebound:
        project.pawl("rebind", "--all")
    project.append(FILE, "def test_more():\n    assert names.initial('ab') == 'a'")
    project.replace(FILE, "== 1200", "== 1_200 + 0")
    project.commit()
    assert project.pawl("verify", "--ci").row(finding)["proof"] == "undo"
    drop_lines(project, '" "')
    project.commit()
    assert stop(project, finding) == "passes_without_fix"


@pytest.mark.parametrize("test_name", ["test_clean", "test_tidy"])
def test_an_edit_or_a_successor_keeps_its_proof_through_two_rewrites(tmp_path, test_name):
    project, finding = guarded(tmp_path, "import names\ndef test_clean():\n" + SLASH)
    project.replace("names.py", '"_")\n', '"_").lstrip(".")\n')
    project.commit()
    project.replace("names.py", "def clean", "def tidy")
    project.write(FILE, project.read(FILE).replace("names.clean", "names.tidy").replace("test_clean", test_name))
    project.commit()
    assert project.pawl("verify", "--ci").row(finding)["proof"] == "undo"
    project.write("names.py", REWRITTEN)
    project.commit()
    assert project.pawl("verify", "--ci").row(finding)["proof"] == "undo"
