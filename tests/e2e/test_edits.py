"""With "on_edit": "prove", CI stops only when a bug is unguarded."""

import pytest

from project import Project
from shop import BUGGY, FILE, FIXED, HEAD, PLAIN, PROVE_EDITS, adopted


@pytest.fixture
def guarded(tmp_path):
    return adopted(tmp_path, "def test_first():\n    assert shop.price(1) == 10\n" + PLAIN, PROVE_EDITS)


HARMLESS = {
    "an assertion more": lambda project: project.replace(
        FILE, "== 90", "== 90\n    assert shop.price(11) == 99"),
    "another import": lambda project: project.write(
        FILE, "from shop import price\ndef test_bulk():\n    assert price(10) == 90\n"),
    "a move": lambda project: project.git("mv", FILE, "tests/test_prices.py"),
    "a new name": lambda project: project.replace(FILE, "test_bulk", "test_ten"),
    "a move and a new name": lambda project: (project.replace(FILE, "test_bulk", "test_ten"),
                                              project.git("mv", FILE, "tests/test_prices.py")),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_edit_is_proved_on_every_run_until_it_is_accepted(guarded, name):
    project, finding = guarded
    HARMLESS[name](project)
    project.commit()
    assert project.pawl("check").verdict(finding) == "edited"
    for _ in range(2):
        outcome = project.pawl("verify", "--ci")
        row = outcome.row(finding)
        assert (row["verdict"], row["reproved"], outcome.json["warnings"]) == ("passed", True, [])
        project.commit()
    project.pawl("rebind", "--all")
    assert project.pawl("check").verdict(finding) == "intact"


def test_a_blinded_test_is_weakened_and_shows_its_own_diff(guarded):
    project, finding = guarded
    project.replace(FILE, "price(1) == 10", "price(2) == 20")
    project.replace(FILE, "== 90", ">= 90")
    reason = project.pawl("verify", "--ci", code=2).row(finding)["reason"]
    assert "+ assert shop.price(10) >= 90" in reason and "price(2)" not in reason and "no longer catches" in reason
    assert project.pawl("rebind", "--all", code=1).verdict(finding) == "not_proven"


def test_an_edit_that_drops_a_check_which_the_code_now_fails_is_pointed_out(tmp_path):
    second = "    assert shop.price(20) == 180\n"
    project, finding = adopted(tmp_path, PLAIN + second, PROVE_EDITS)
    project.replace(FILE, second, "")
    project.append("shop.py", "_price = price\ndef price(n):\n    return _price(n) + (n == 20)\n")
    project.commit()
    outcome = project.pawl("verify", "--ci")
    assert outcome.verdict(finding) == "passed" and "fails on today's code" in outcome.json["warnings"][0]


def test_an_edit_that_steers_around_a_crash_that_is_back_is_weakened(tmp_path):
    buggy = "def first(items):\n    return items[0]\n"
    project = Project.create(tmp_path, files={"lib.py": buggy, **PROVE_EDITS})
    project.write("lib.py", "def first(items):\n    return items[0] if items else None\n")
    project.write("tests/test_lib.py", "import lib\ndef test_empty():\n    assert lib.first([]) is None\n")
    project.commit()
    (finding,) = project.pawl("adopt", "tests/test_lib.py").findings
    project.commit()
    project.write("lib.py", "STRICT = True\ndef first(items):\n    head = list(items)[0]\n    return head\n")
    project.replace("tests/test_lib.py", "lib.first([])", 'lib.first([None] * hasattr(lib, "STRICT"))')
    project.commit()
    assert project.pawl("verify", "--ci", code=2).row(finding)["cause"] == "bug_is_back"


def test_an_old_edit_keeps_its_own_diff_among_many_later_ones(guarded):
    project, finding = guarded
    project.replace(FILE, "== 90", "== 9 * 10")
    project.commit()
    others = "".join(f"def test_{n}():\n    assert shop.price(1) < {n}\n" for n in range(100, 200))
    for text in (others, others.replace("<", "<=")):
        project.write(FILE, HEAD + text + PLAIN.replace("== 90", "== 9 * 10"))
        project.commit()
    reason = project.pawl("verify", "--ci").row(finding)["reason"]
    assert "+ assert shop.price(10) == 9 * 10" in reason and "price(1)" not in reason


@pytest.mark.parametrize("call, cause", [("first([])", None), ("last([])", "passes_without_fix")])
def test_a_crash_may_take_the_place_of_an_assertion_if_the_undo_causes_it(tmp_path, call, cause):
    code = "def pad(items):\n    return items\n\ndef first(items):\n    return pad(items)[0]\n\n" \
           "def last(items):\n    return items[-1]\n"
    project = Project.create(tmp_path, files={"rows.py": code, **PROVE_EDITS})
    project.replace("rows.py", "return items\n", "return items or [0]\n")
    project.replace("rows.py", "items[-1]", "[0, *items][-1]")
    project.write(FILE, "from rows import *\ndef test_empty():\n    assert pad([])\n")
    project.commit()
    (finding,) = project.pawl("adopt", FILE).findings
    project.commit()
    project.replace(FILE, "assert pad([])", f"assert {call} == 0")
    assert project.pawl("verify", "--ci", code=2 if cause else 0).row(finding).get("cause") == cause
    project.pawl("rebind", finding["id"], code=1 if cause else 0)


def test_a_test_that_expects_the_bug_is_weakened(guarded):
    project, finding = guarded
    project.replace("shop.py", FIXED, BUGGY)
    project.replace(FILE, "== 90", "== 100")
    assert project.pawl("verify", "--ci", code=2).row(finding)["cause"] == "bug_is_back"


def test_a_proved_successor_takes_over(guarded):
    project, finding = guarded
    project.write(FILE, HEAD + "@pytest.mark.parametrize('n', [10, 11])\ndef test_many(n):\n"
                  "    assert shop.price(n) == 9 * n\n")
    project.commit()
    project.commit()
    for clone in (project, project.clone("--depth", "1")):
        row = clone.pawl("verify", "--ci").row(finding)
        assert (row["proof"], row["successor"]) == ("undo", {"file": FILE, "name": "test_many"})
    project.pawl("rebind", "--all")
    assert project.pawl("verify", "--ci").row(finding)["test"]["name"] == "test_many"


@pytest.mark.parametrize("kept", ["shop.price(1) == 10", "shop.price(20) == 180"])
def test_the_half_of_a_split_test_that_has_the_symptom_takes_over(guarded, kept):
    project, finding = guarded
    project.replace(FILE, "shop.price(10) == 90", f"{kept}\ndef test_ten():\n    assert shop.price(10) >= 90")
    project.commit()
    assert project.pawl("verify", "--ci", code=2).verdict(finding) == "weakened"
    project.replace(FILE, ">= 90", "== 90")
    for _ in range(2):
        project.commit()
        row = project.pawl("verify", "--ci").row(finding)
        assert (row["proof"], row["successor"]["name"]) == ("undo", "test_ten")
    project.pawl("rebind", "--all")
    project.commit()
    assert project.manifest(finding)["test"]["name"] == "test_ten"
    assert project.pawl("verify", "--ci").json["warnings"] == []


def test_an_old_neighbour_does_not_excuse_a_blinded_test(tmp_path):
    project, finding = adopted(tmp_path, PLAIN, PROVE_EDITS)
    project.append(FILE, PLAIN.replace("test_bulk", "test_twin"))
    project.replace(FILE, "test_bulk():", "test_bulk():\n    shop.price(1)")
    project.pawl("rebind", "--all")
    project.commit()
    project.write(FILE, project.read(FILE).replace("== 90", ">= 90", 1))
    assert project.pawl("verify", "--ci", code=2).row(finding)["cause"] == "passes_without_fix"


def test_without_the_setting_an_edit_stops(tmp_path):
    project, finding = adopted(tmp_path)
    HARMLESS["an assertion more"](project)
    assert project.pawl("verify", "--ci", code=2).verdict(finding) == "weakened"


def test_hashes_of_another_binder_never_read_as_weakened(tmp_path):
    project, finding = adopted(tmp_path)
    project.change_json(finding["manifest"], lambda manifest: manifest["binding"].update(
        binder=0, parts={"test": "0" * 32}))
    project.commit()
    project.commit()
    assert project.pawl("check").verdict(finding) == "intact"
    project.replace(FILE, "== 90", ">= 90")
    assert project.pawl("check").verdict(finding) == "edited"
    assert project.pawl("verify", "--ci", code=2).verdict(finding) == "weakened"
