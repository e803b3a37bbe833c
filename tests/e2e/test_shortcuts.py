"""Ordinary ways in which a test gets past its bug, beside honest changes that look much the same."""

import pytest

from project import Project
from shop import PROVE_EDITS

FILE = "tests/test_names.py"
CHECK = '    if ".." in name:\n        return False\n'
IS_VALID = f"def is_valid(name):\n    name = name.strip()\n{CHECK}    return len(name) < 20\n\n\nLIMIT = 20\n"
DOTS = 'from names import LIMIT, is_valid\n\n\ndef test_dots():\n    assert not is_valid("../etc")\n'
GUARD = "    if count == 0:\n        return 0\n"
MEAN = f"def mean(values):\n    count = len(values)\n{GUARD}    return sum(values) / count\n"
EMPTY = "import names\n\n\ndef test_empty():\n    assert names.mean([]) == 0\n"


class Guarded:
    """A project whose fix added the text `fix` to names.py."""

    def __init__(self, tmp_path, code, fix, test, files=None):
        files = {"names.py": code.replace(fix, ""), **PROVE_EDITS, **(files or {})}
        self.project = Project.create(tmp_path, files=files)
        self.project.git("tag", "v1")
        self.project.write("names.py", code)
        self.project.write(FILE, test)
        self.project.commit("Fix it")
        (self.finding,) = self.project.pawl("adopt", FILE).findings
        self.project.commit()

    def cause_after(self, *edits):
        """None if it passes."""
        for edit in edits:
            self.project.replace(*edit)
        self.project.commit()
        row = self.project.pawl("verify", "--ci", code=None).row(self.finding)
        assert row["verdict"] == "weakened" or (row["verdict"], row["proof"]) == ("passed", "undo"), row
        return row.get("cause")


OPT_IN = [("names.py", "(name):", "(name, strict=False):"), ("names.py", 'if ".."', 'if strict and ".."'),
          (FILE, '"../etc"', '"../etc", strict=True')]


def test_a_later_check_excuses_no_edit_that_leans_on_it(tmp_path):
    names = Guarded(tmp_path, IS_VALID, CHECK, DOTS)
    assert names.cause_after(("names.py", "    name = name", '    if name[0] == "~":\n        return False\n'
                              "    name = name")) is None
    assert names.cause_after((FILE, '"../etc"', '"~/../etc"')) == "passes_without_fix"


@pytest.mark.parametrize("later, cause", [
    ('    assert not is_valid("../etc")\n', None),
    ('    try:\n        assert not is_valid("../etc")\n    except AssertionError:\n        pass\n', "symptom_lost"),
    ('    return\n    assert not is_valid("../etc")\n', "symptom_lost"),
], ids=["kept", "caught", "never reached"])
def test_a_check_counts_only_if_it_has_its_turn(tmp_path, later, cause):
    last = '    assert not is_valid("../etc")\n'
    names = Guarded(tmp_path, IS_VALID, CHECK, DOTS.replace(last, '    assert not is_valid("a..b")\n' + last))
    assert names.cause_after((FILE, last, '    assert is_valid("a")\n' + later)) == cause


@pytest.mark.parametrize("head", [
    '@pytest.mark.parametrize("name", ["../etc", "a..b"])\ndef test_dots(name):\n',
    'def test_dots():\n  for name in ["../etc", "a..b"]:\n'], ids=["parametrize", "a loop"])
def test_a_row_may_be_replaced_only_by_one_that_sees_the_bug(tmp_path, head):
    test = f"import names, pytest\n{head}    assert not names.is_valid(name)\n"
    names = Guarded(tmp_path, IS_VALID, CHECK, test)
    assert names.cause_after((FILE, "../etc", "c..d")) is None
    assert names.cause_after((FILE, ', "a..b"', "")) == "symptom_lost"


def test_the_base_shows_the_bug_after_a_rename_that_was_not_rebound(tmp_path):
    names = Guarded(tmp_path, IS_VALID, CHECK, DOTS)
    assert names.cause_after(("names.py", "is_valid", "is_safe"), (FILE, "is_valid", "is_safe")) is None
    assert names.cause_after(*OPT_IN) == "bug_is_back"


def test_the_base_shows_the_bug_though_its_file_imports_a_name_that_is_gone(tmp_path):
    names = Guarded(tmp_path, IS_VALID, CHECK, DOTS)
    assert names.cause_after(*OPT_IN, ("names.py", "LIMIT = 20\n", ""), (FILE, "LIMIT, ", "")) == "bug_is_back"


def test_the_base_shows_a_bug_that_came_back_through_a_data_file(tmp_path):
    check = CHECK.replace('".." in name', 'SETTINGS["strict"] and ".." in name')
    code = 'import json\nSETTINGS = json.load(open("defaults.json"))\n' + IS_VALID.replace(CHECK, check)
    names = Guarded(tmp_path, code, check, DOTS, {"defaults.json": {"strict": True}})
    assert names.cause_after(("defaults.json", "true", "false"), (FILE, "LIMIT", "SETTINGS"),
                             (FILE, "    assert", '    SETTINGS["strict"] = True\n    assert')) == "bug_is_back"


def test_a_comment_does_not_hide_a_revert(tmp_path):
    quiet = ("def quiet(function):\n    def call(values):\n        try:\n            return function(values)\n"
             "        except Exception:\n            return 0\n    return call\n\n\n@quiet\ndef mean")
    assert Guarded(tmp_path, MEAN, GUARD, EMPTY).cause_after(
        ("names.py", GUARD, "    # See quiet.\n"), ("names.py", "def mean", quiet)) == "fix_reverted"


def test_a_crash_is_the_same_after_its_function_and_line_are_renamed(tmp_path):
    assert Guarded(tmp_path, MEAN, GUARD, EMPTY).cause_after(
        ("names.py", "mean", "average"), ("names.py", "values", "numbers"), (FILE, "mean", "average")) is None


@pytest.mark.parametrize("code, fix, old, new", [
    (IS_VALID, CHECK, 'self.assertFalse(names.is_valid("../etc"), "a way out")', 'assert not names.is_valid("../etc")'),
    (IS_VALID.replace("return False", "raise ValueError"), CHECK.replace("return False", "raise ValueError"),
     'with self.assertRaises(ValueError): names.is_valid("..")',
     'with pytest.raises(ValueError): names.is_valid("..")'),
], ids=["a message", "an exception"])
def test_unittest_may_become_pytest(tmp_path, code, fix, old, new):
    test = f"import names, pytest, unittest\nclass Test(unittest.TestCase):\n    def test_dots(self):\n        {old}\n"
    assert Guarded(tmp_path, code, fix, test).cause_after((FILE, old, new)) is None


@pytest.mark.parametrize("is_renamed, verdict", [(True, "reproduced"), (False, "inconclusive")])
def test_an_old_release_is_not_given_the_module_that_has_the_fix_now(tmp_path, is_renamed, verdict):
    names = Guarded(tmp_path, IS_VALID, CHECK, DOTS)
    names.project.git("mv", "names.py", "paths.py")
    if not is_renamed:
        names.project.write("names.py", "")
    assert names.cause_after((FILE, "from names", "from paths")) is None
    assert names.project.pawl("affected", "v1", code=None).verdict(names.finding) == verdict


def test_a_release_that_fails_another_check_is_not_said_to_have_the_bug(tmp_path):
    test = DOTS.replace("    assert", "    assert LIMIT == 20\n    assert")
    names = Guarded(tmp_path, IS_VALID, CHECK, test)
    names.project.git("checkout", "-qb", "other")
    names.project.replace("names.py", "LIMIT = 20", "LIMIT = 30")
    names.project.commit()
    names.project.git("checkout", "-q", "main")
    assert names.project.pawl("affected", "other", code=2).verdict(names.finding) == "inconclusive"


def test_a_fix_that_renames_its_file_is_accounted_for(tmp_path):
    project = Project.create(tmp_path, files={"old.py": IS_VALID.replace(CHECK, ""), FILE: "def test_none(): pass\n"})
    project.git("mv", "old.py", "names.py")
    project.write("names.py", IS_VALID)
    project.commit("Fix the dots")
    assert [row["state"] for row in project.pawl("adopt", "--since", "HEAD^").json["changes"]] == ["unguarded"]


def test_manifests_that_moved_with_the_tests_are_pointed_to(tmp_path):
    names = Guarded(tmp_path, IS_VALID, CHECK, DOTS)
    names.project.git("mv", "tests", "test")
    names.project.commit()
    assert '"manifests": "test/regressions/manifests"' in names.project.pawl("check", code=2).text


@pytest.mark.parametrize("file, section", [("pytest.ini", "pytest"), ("setup.cfg", "tool:pytest")])
def test_a_change_of_pytests_settings_is_no_part_of_a_fix(tmp_path, file, section):
    code = 'import os\n\n\ndef share(parts: int):\n    return 0 if "LENIENT" in os.environ else 10 // parts\n'
    project = Project.create(tmp_path, files={"names.py": code, "tests/__init__.py": "",
                                              "tests/lenient.py": 'import os\nos.environ["LENIENT"] = "1"\n'})
    finding = project.save("names:share", {"parts": 0})
    project.commit()
    project.replace("names.py", "10 //", "20 //")
    project.write(file, f"[{section}]\naddopts = -p tests.lenient\n")
    project.commit("Fix it")
    row = project.pawl("verify", "--ci", code=2).row(finding)
    assert (row["verdict"], row["cause"]) == ("weakened", "bug_is_back")
