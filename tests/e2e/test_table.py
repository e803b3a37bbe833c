"""The table of `adopt --since` says only what was seen, and takes few runs."""

import pytest
from project import Project

SHOP = """
    def price(n):
        return 9 * n if n > 10 else 10 * n
    """
BULK = ("n > 10", "n >= 10")
TEST = "import shop\n\ndef test_one():\n    assert shop.price(1) == 10\n"
TEN = "def test_ten():\n    assert shop.price(10) == 90"


def start(tmp_path, **files):
    project = Project.create(tmp_path, files={"shop.py": SHOP, "tests/test_shop.py": TEST, **files})
    project.git("tag", "start")
    return project


def table(project, *flags, **options):
    changes = project.pawl("adopt", "--since", "start", *flags, **options).json["changes"]
    return {row["subject"]: row for row in changes if row["is_fix"]}


@pytest.mark.parametrize("subject, is_fix", [("Make ten cheaper", True), ("feat: a discount for ten", False),
                                             ("Add a discount for ten", False), ("Fix a typo", True)])
def test_a_test_makes_a_fix_of_what_calls_itself_nothing_else(tmp_path, subject, is_fix):
    project = start(tmp_path)
    project.replace("shop.py", *BULK)
    project.append("tests/test_shop.py", TEN)
    project.commit(subject)
    assert [row["state"] for row in table(project, "--dry-run").values()] == ["guarded"] * is_fix
    assert table(project, "--grep", ".")[subject]["state"] == "guarded"


def test_a_branch_and_a_changelog_can_say_that_it_is_a_fix(tmp_path):
    project = start(tmp_path, **{"CHANGES.md": "## Added\n\n## Fixed\n"})
    project.git("checkout", "-qb", "fix-259")
    project.replace("shop.py", *BULK)
    project.commit("Ten are many")
    project.git("checkout", "-q", "main")
    project.write("AUTHORS", "All of us")
    project.commit("Say thanks")
    project.git("checkout", "-q", "fix-259")
    project.git("merge", "-q", "--no-ff", "--no-edit", "main")
    project.git("checkout", "-q", "main")
    project.git("merge", "-q", "--no-ff", "--no-edit", "fix-259")
    for subject, heading, name in (("Tax is due", "Fixed", "tax"), ("Tips are fine", "Added", "tip")):
        project.write("shop.py", f"{name} = 1\n" + project.read("shop.py"))
        project.replace("CHANGES.md", heading + "\n", f"{heading}\n\n* {subject}.\n")
        project.commit(subject)
    assert set(table(project, "--dry-run")) == {"Ten are many", "Tax is due"}


def test_versions_comments_and_style_are_no_part_of_a_fix(tmp_path):
    project = start(tmp_path, **{"about.py": '__version__ = "1.0"\n', "query.sql": "select 1;\n"})
    project.replace("shop.py", *BULK)
    project.replace("about.py", "1.0", "1.1")
    project.commit("Fix the discount")
    project.replace("about.py", "1.1", "2.0")
    project.replace("shop.py", "def price(n):", "def price( n ):  # In cents.")
    project.commit("Fix the style")
    project.replace("query.sql", "1", "2")
    project.commit("Fix the query")
    rows = table(project, "--dry-run")
    assert {subject: row["state"] for subject, row in rows.items()} == {
        "Fix the discount": "unguarded", "Fix the query": "unguarded"}
    gap = rows["Fix the discount"]
    assert gap["nearest_tests"] == ["tests/test_shop.py::test_one"] and gap["prove"].endswith(gap["commit"][:10])
    (tmp_path / "undo").write_text(gap["undo"])
    project.git("apply", tmp_path / "undo")
    assert "n > 10" in project.read("shop.py") and "2.0" in project.read("about.py")


@pytest.mark.parametrize("first_line", ["import pytest; pytest.skip('no server')", "assert False"])
def test_a_fix_whose_own_test_does_not_pass_is_inconclusive(tmp_path, first_line):
    project = start(tmp_path)
    project.replace("shop.py", *BULK)
    project.append("tests/test_shop.py", TEN.replace("\n", f"\n    {first_line}\n"))
    project.commit("Fix it")
    row = table(project)["Fix it"]
    assert row["state"] == "inconclusive" and "its own test tests/test_shop.py::test_ten" in row["reason"]


def test_a_name_that_the_test_needs_is_kept_and_a_part_is_called_a_part(tmp_path):
    project = start(tmp_path, **{"shop.py": SHOP + "\n\n    def boxes(n):\n        return n // 4\n"})
    project.replace("shop.py", "def price(n):", "BULK = 10\n\n\ndef price(n):")
    project.replace("shop.py", "n > 10", "n >= BULK")
    project.replace("shop.py", "n // 4", "(n + 3) // 4")
    project.append("tests/test_shop.py", TEN.replace("(10)", "(shop.BULK)"))
    project.commit("Fix it")
    row = table(project)["Fix it"]
    assert row["state"] == "guarded" and "in part" in row["reason"]
    project.commit()
    assert [one["proof"] for one in project.pawl("verify", "--ci").json["regressions"]] == ["undo"]


def test_a_rewritten_fix_is_guarded_by_its_test_that_needs_newer_code(tmp_path):
    project = start(tmp_path)
    project.replace("shop.py", *BULK)
    project.append("tests/test_shop.py", TEN)
    project.commit("Fix ten")
    project.write("shop.py", "def price(n):\n    return (9 if 10 <= n else 10) * n\n\n\n"
                             "def dozens(n):\n    return 12 * n\n")
    project.replace("tests/test_shop.py", "def test_ten():\n", "def test_ten():\n    assert shop.dozens(1) == 12\n")
    project.commit("Add dozens")
    row = table(project)["Fix ten"]
    assert (row["state"], row["tests"]) == ("guarded", ["tests/test_shop.py::test_ten"])
    project.commit()
    assert [row["proof"] for row in project.pawl("verify", "--ci").json["regressions"]] == ["undo"]


@pytest.mark.parametrize("number, state", [(10, "inconclusive"), (11, "unguarded")])
def test_the_tests_that_a_factory_makes_are_run_too(tmp_path, number, state):
    project = start(tmp_path)
    project.replace("shop.py", *BULK)
    project.commit("Fix ten")
    project.write("tests/test_rows.py", f"""
        import unittest, shop
        class TestRows(unittest.TestCase):
            pass
        for n in ({number}, 20):
            setattr(TestRows, f"test_{{n}}", lambda self, n=n: self.assertEqual(shop.price(n), 9 * n))
        """)
    project.commit("Test more rows")
    row = table(project)["Fix ten"]
    assert row["state"] == state
    assert ("TestRows::test_10 fails" if number == 10 else "3 tests pass") in row["reason"]


def test_a_gap_whose_lines_were_rewritten_says_how_to_prove_a_test(tmp_path):
    project = start(tmp_path)
    project.replace("shop.py", *BULK)
    project.append("tests/test_shop.py", "def test_two():\n    assert shop.price(2) == 20")
    project.commit("Fix ten")
    project.write("shop.py", "def price(count):\n    each = 10 - (9 < count)\n    return each * count\n")
    project.commit("Refactor the price")
    row = table(project)["Fix ten"]
    assert (row["state"], row["undo"]) == ("rewritten", None)
    project.append("tests/test_shop.py", TEN)
    project.pawl(*row["prove"].replace("FILE::TEST", "tests/test_shop.py::test_ten").split()[1:])
    project.pawl("verify", "--ci", "--strict", "--base", "HEAD")
    project.commit("Test ten")
    assert table(project)["Fix ten"]["guard"] == "other_test"


def test_fixes_without_tests_share_their_runs(tmp_path):
    count = "import os\ndef test_count():\n    open(os.environ['SCRATCH'] + '/runs', 'a').write('.')\n"
    project = start(tmp_path, **{f"part_{n}.py": "LIMIT = 1\n" for n in range(8)}, **{"tests/test_count.py": count})
    for n in range(8):
        project.write(f"part_{n}.py", "LIMIT = 2\n")
        project.commit(f"Fix part {n}")
    project.append("tests/test_shop.py", "def test_limit():\n    import part_5\n    assert part_5.LIMIT == 2")
    project.commit("Cover a limit")
    assert [subject for subject, row in table(project).items() if row["state"] != "unguarded"] == ["Fix part 5"]
    assert len((tmp_path / "runs").read_text()) == 2
    assert "the uncommitted work" not in table(project)


def test_a_slow_fix_does_not_take_all_the_time(tmp_path):
    project = start(tmp_path, **{"slow.py": "A = 1\n"})
    project.replace("shop.py", *BULK)
    project.append("tests/test_shop.py", TEN)
    project.commit("Fix the discount")
    project.write("slow.py", "A = 2\n")
    project.write("tests/test_slow.py", "import time\ndef test_slow():\n    time.sleep(50)\n")
    project.commit("Fix something slow")
    project.write("README.md", "Prices")
    project.commit("Fix the spelling")
    outcome = project.pawl("adopt", "--since", "start", "--time", "14")
    assert {row["subject"]: row["state"] for row in outcome.json["changes"] if row["is_fix"]} == {
        "Fix the discount": "guarded", "Fix something slow": "inconclusive"}
    assert "the time is up" in outcome.text


def test_cases_whose_names_vary_still_count_as_run(tmp_path):
    project = Project.create(tmp_path, files={
        "lib/Shop.pm": "package Shop;\nsub price { my $n = shift; $n > 10 ? 9 * $n : 10 * $n }\n1;\n",
        "Makefile.PL": "use ExtUtils::MakeMaker;\n",
        "t/shop.t": 'use Test::More;\nuse Shop;\nuse Time::HiRes "time";\n'
                    'is(Shop::price(1), 10, "at " . time);\ndone_testing;\n'})
    project.git("tag", "start")
    project.replace("lib/Shop.pm", *BULK)
    project.commit("Fix ten")
    assert table(project)["Fix ten"]["state"] == "unguarded"


def test_a_fix_that_leaves_nothing_to_run_is_no_error(tmp_path):
    project = start(tmp_path)
    project.replace("shop.py", *BULK)
    project.commit("Fix ten")
    project.write("shop.py", "def price(count):\n    each = 10 - (9 < count)\n    return each * count\n")
    project.commit("Refactor the price")
    assert table(project)["Fix ten"]["state"] == "rewritten"


def test_a_language_with_no_known_tool_is_an_error(tmp_path):
    project = Project.create(tmp_path, files={"Shop.hs": "price = 10\n"})
    project.write("Shop.hs", "price = 9\n")
    project.commit("Fix the price")
    outcome = project.pawl("adopt", "--since", "HEAD^", code=2)
    assert "tests/*.hs" in outcome.json["errors"][0] and outcome.json["changes"][0]["state"] == "inconclusive"


def test_regressions_go_beside_the_tests_inside_a_package(tmp_path):
    project = Project.create(tmp_path, files={"shop/__init__.py": SHOP, "shop/tests/test_shop.py": TEST})
    project.replace("shop/__init__.py", *BULK)
    project.append("shop/tests/test_shop.py", TEN)
    (finding,) = project.pawl("adopt", "--since", "HEAD").findings
    assert finding["manifest"].startswith("shop/tests/regressions/") and not (project.root / "tests").exists()


REWORDED = ("if n > 10 else", "if n >= 10 or n < 0 else"), ("n >= 10 or n < 0", "n >= 10 or n < -1 or n == 5")


@pytest.mark.parametrize("check, state", [("price(10) == 90", "guarded"), ("price(11) == 99", "inconclusive"),
                                          ("price(5) == 45", "inconclusive")])
def test_a_fix_that_is_mixed_with_a_later_edit_is_undone_by_a_merge(tmp_path, check, state):
    project = start(tmp_path)
    for edit, subject in zip(REWORDED, ("Fix ten", "Add a discount for five")):
        project.replace("shop.py", *edit)
        project.commit(subject)
    project.append("tests/test_shop.py", f"def test_more():\n    assert shop.{check}")
    project.commit("Cover more")
    row = table(project)["Fix ten"]
    assert row["state"] == state
    if state == "guarded":
        project.commit()
        assert [one["proof"] for one in project.pawl("verify", "--ci", "--strict").json["regressions"]] == ["undo"]


def test_an_undo_keeps_an_import_that_later_code_needs(tmp_path):
    project = start(tmp_path, **{"names.py": "import re\nLIMIT = 1\n"})
    project.append("shop.py", "# No re.match yet.")
    project.commit("Explain")
    project.write("shop.py", "import re\n\n\ndef price(n):\n    return 9 * n if re.match('..', str(n)) else 10 * n\n")
    project.replace("names.py", "1", "2")
    project.commit("Fix ten")
    project.append("shop.py", "\n\nWORD = re.compile('.')")
    project.commit("Add words")
    row = table(project)["Fix ten"]
    assert row["state"] == "unguarded" and "-import re" not in row["undo"]


def test_an_import_that_was_missing_is_undone(tmp_path):
    project = start(tmp_path, **{"path.py": "def home():\n    return os.sep\n\n\n\n\nLIMIT = 1\n"})
    project.write("path.py", "import os\n\n\ndef home():\n    return os.sep\n\n\n\n\nLIMIT = 2\n")
    project.commit("Fix the home folder")
    assert "-import os" in table(project)["Fix the home folder"]["undo"]


def test_a_change_that_says_nothing_is_judged_by_the_test_as_it_brought_it(tmp_path):
    project = start(tmp_path)
    project.replace("shop.py", *BULK)
    project.append("tests/test_shop.py", "def test_ten():\n    assert shop.price(20) == 180")
    project.commit("Other prices")
    project.write("shop.py", "def price(count):\n    each = 10 - (9 < count)\n    return each * count\n")
    project.replace("tests/test_shop.py", "price(20) == 180", "price(10) == 90")
    project.commit("Refactor the price")
    assert table(project) == {}


def test_a_fix_that_was_wrapped_into_the_next_line_is_still_undone(tmp_path):
    project = start(tmp_path, **{"sizes.py": "SIZES = (\n    's', 'm',\n    'xl', 'xxl')\n"})
    project.replace("sizes.py", "'m',", "'m', 'l',")
    project.commit("Fix the sizes")
    project.replace("sizes.py", " 'l',\n    ", "\n    'l', ")
    project.commit("Wrap a line")
    row = table(project)["Fix the sizes"]
    assert row["state"] == "unguarded" and "+    'xl', 'xxl')" in row["undo"]


def test_a_helper_that_later_code_needs_stays_while_the_line_above_it_is_undone(tmp_path):
    project = start(tmp_path)
    project.replace("shop.py", "9 * n if n > 10 else 10 * n",
                    "each(n) * n\n\n\ndef each(n):\n    return 10 - (n >= 10)")
    project.commit("Fix ten")
    project.write("shop.py", "def label(n):\n    return str(each(n))\n\n\n" + project.read("shop.py"))
    project.append("tests/test_shop.py", TEN + "\ndef test_label():\n    assert shop.label(1) == '10'")
    project.commit("Add labels")
    assert table(project)["Fix ten"]["tests"] == ["tests/test_shop.py::test_ten"]
    project.commit()
    assert [one["proof"] for one in project.pawl("verify", "--ci", "--strict").json["regressions"]] == ["undo"]


def test_a_fix_that_came_back_in_other_words_was_not_reverted(tmp_path):
    project = start(tmp_path)
    project.replace("shop.py", "    return", "    if n < 0:\n        return 0\n    return")
    project.commit("Fix negative counts")
    project.git("revert", "--no-edit", "HEAD")
    assert table(project, "--dry-run")["Fix negative counts"]["reason"] == "it was reverted"
    project.replace("shop.py", "    return", "    if n < 0 or n > 999:\n        return 0\n    return")
    project.commit("Add a range")
    assert table(project)["Fix negative counts"]["state"] == "inconclusive"


@pytest.mark.parametrize("file", ["shop.py", "prices.py"])
def test_a_fix_that_moved_and_was_edited_is_not_gone(tmp_path, file):
    check = "    if count < 0:\n        return -price(-count)\n"
    head, body = "def price(count):\n", "    each = 10\n    tax = 0\n    fee = 0\n    extra = tax + fee\n"
    end = "    return each * count + extra\n"
    project = start(tmp_path, **{"shop.py": head + body + end})
    project.write("shop.py", head + body + check + end)
    project.commit("Fix refunds")
    project.write("shop.py", "from prices import price\n")
    project.write(file, head + check.replace("< 0", "< 0 and count") + body + end)
    project.commit("Refactor the price")
    assert table(project)["Fix refunds"]["state"] == "inconclusive"
