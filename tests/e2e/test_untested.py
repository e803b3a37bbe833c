"""A fix without a test is watched, and whoever writes its test is told what to change."""

import json
import subprocess
from pathlib import Path

import pytest
from project import PAWL, Project

SHOP = """
    def price(n):
        if n < 0:
            return 0
        return 9 * n if n > 10 else 10 * n

    def total(counts):
        return sum(map(price, counts))
    """
SUBJECT = "Fix the discount for ten"


def fixed(tmp_path, edit=("n > 10", "n >= 10"), file="shop.py", text=SHOP):
    project = Project.create(tmp_path, files={file: text})
    project.replace(file, *edit)
    fix = project.commit(SUBJECT)
    project.git("checkout", "-qb", "change")
    return project, fix


def guard(project, *flags, **options):
    return project.pawl("verify", "--ci", "--min-jobs", "0", *flags, **options)


def test_a_revert_is_named_at_its_line_in_each_format(tmp_path):
    project, fix = fixed(tmp_path, ("> 10", ">= 10"), "q.sql", "select 1;\nselect * from orders where n > 10;\n")
    project.write("q.sql", "-- Orders\nselect 1;\nselect * from orders where n > 10;\n")
    project.commit("Tidy up")
    junit, sarif = tmp_path / "junit.xml", tmp_path / "sarif.json"
    outcome = guard(project, "--junit", junit, "--sarif", sarif, env={"GITHUB_ACTIONS": "true"})
    (found,) = outcome.json["reverted_fixes"]
    assert (found["commit"], found["file"], found["line"]) == (fix, "q.sql", 3)
    assert SUBJECT in outcome.json["warnings"][0]
    assert "::warning file=q.sql,line=3" in outcome.text and 'file="q.sql" line="3"' in junit.read_text()
    (result,) = json.loads(sarif.read_text())["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["region"] == {"startLine": 3}
    assert SUBJECT in guard(project, "--strict", code=2).json["errors"][0]
    project.commit(f"Explain\n\nThis reverts commit {fix}.")
    assert SUBJECT in guard(project, "--strict").json["notes"][0]


CHECK = "    if n > 999:\n        raise ValueError(n)\n"


@pytest.mark.parametrize("edits, is_revert", [
    ([(CHECK, "")], True),
    ([("n > 999", "n >= 1000")], False),
    ([(CHECK, ""), ("def total(counts):\n", "def total(counts, n=0):\n" + CHECK)], False),
], ids=["taken out", "reworded", "moved"])
def test_only_a_check_that_is_taken_out_is_a_revert(tmp_path, edits, is_revert):
    project, _ = fixed(tmp_path, ("    return 9", CHECK + "    return 9"))
    for edit in edits:
        project.replace("shop.py", *edit)
    assert len(guard(project, "--base", "HEAD").json["warnings"]) == is_revert


HELPER = ("    return 9 * n if n > 10 else 10 * n\n",
          "    return 9 * n if _is_bulk(n) else 10 * n\n\ndef _is_bulk(n):\n    return n >= 10\n")


@pytest.mark.parametrize("body, refusal", [
    ("assert shop.price(10) == 90", ""),
    ("assert shop.price(10) == 90 and open(shop.__file__).read()", ""),
    ("with mock.patch('builtins.sum') as adds: shop.total([10]); assert list(adds.call_args[0][0]) == [90]", ""),
    ("assert shop.price(-1) == 0", "it does not reach these lines"),
    ("assert shop.price(11) == 99", "it reaches these lines, and sees no difference"),
    ("assert shop.price(1) == 10 and 'if _is' in inspect.getsource(shop.price)", "source text"),
    ("assert 'n > 10' not in open(shop.__file__).read()", "source text"),
    ("assert hasattr(shop, '_is_bulk')", "private name"),
    ("with mock.patch('shop._is_bulk', create=True) as bulk: shop.price(10); assert bulk.called", "a mock of _is_bulk"),
])
def test_a_refusal_says_what_to_change(tmp_path, body, refusal):
    project, fix = fixed(tmp_path, HELPER)
    imports = "import inspect, shop\nfrom unittest import mock\n"
    project.write("tests/test_shop.py", f"{imports}def test_it():\n    {body}\n")
    outcome = project.pawl("adopt", "tests/test_shop.py::test_it", "--fix", fix, code=int(bool(refusal)))
    assert refusal in (outcome.findings[0]["reason"] or "") and "--fix" not in outcome.text
    assert ("refused" in outcome.text) == bool(refusal)


def test_a_test_of_speed_is_not_slowed_down(tmp_path):
    project, fix = fixed(tmp_path, ("sum(map(price, counts))", "sum(map(price, counts[:2000000]))"))
    project.write("tests/test_shop.py", """
        import shop, sys
        def test_unwatched():
            assert shop.total([1] * 2000001) == 20000000 and sys.gettrace() is None
        """)
    (finding,) = project.pawl("adopt", "tests/test_shop.py", "--fix", fix).findings
    assert project.manifest(finding)["receipt"]["entries"]


def test_init_keeps_the_users_settings_and_its_hook_stops_once(tmp_path):
    project, _ = fixed(tmp_path)
    project.write("AGENTS.md", b"# Ours\r\nBe kind.\r\n")
    project.write(".claude/settings.json", b'\xef\xbb\xbf{"model": "m", "hooks": {"Stop": [{"hooks": []}]}}')
    assert len(project.pawl("init", "--agent").json["written"]) == 4
    assert project.pawl("init", "--agent").json["written"] == []
    text, settings = (project.root / "AGENTS.md").read_bytes(), json.loads(project.read(".claude/settings.json"))
    assert text.startswith(b"# Ours\r\nBe kind.\r\n") and text.count(b"\n") == text.count(b"\r\n")
    assert settings["model"] == "m" and len(settings["hooks"]["Stop"]) == 2
    project.commit()

    def stop(is_active=False):
        env = project.environment({"CLAUDE_PROJECT_DIR": str(project.root)})
        done = subprocess.run(settings["hooks"]["Stop"][1]["hooks"][0]["command"], shell=True, text=True, cwd="/",
                              env={**env, "PATH": f"{Path(PAWL).parent}:{env['PATH']}"}, capture_output=True,
                              input=json.dumps({"stop_hook_active": is_active}))
        return done.returncode, done.stdout + done.stderr

    project.replace("shop.py", "return 0", "return None")
    assert stop() == (0, "")
    project.replace("shop.py", "n >= 10", "n > 10")
    assert stop()[0] == 2 and SUBJECT in stop()[1] and stop(is_active=True) == (0, "")


def test_init_writes_nothing_if_the_settings_are_broken(tmp_path):
    project = Project.create(tmp_path, files={".claude/settings.json": '{"hooks": []}'})
    before = project.state()
    assert ".claude/settings.json" in project.run(PAWL, "init", "--agent", code=2).text and project.state() == before


def test_a_small_program_is_offered_and_gets_the_input_from_the_message(tmp_path):
    project = Project.create(tmp_path, files={"Makefile": "show: show.c\n", "crashes/old": "a", "show.c": """
        #include <stdio.h>
        #include <stdlib.h>
        int main(void) {
          unsigned hash = 0;
          for (int c; (c = getc(stdin)) > 10;) hash = 31 * hash + c;
          if (hash == 2772640) abort();
        }
        """})
    project.replace("show.c", "abort()", "return 0")
    project.commit("Fix a crash\n\nIt came with [?!] as the input.")
    offer = project.pawl("init").text.split('add under "targets": ')[1].splitlines()[0]
    project.write("pawl.json", {"targets": json.loads("{" + offer + "}")})
    (finding,) = project.pawl("scan", "--since", "HEAD^", "--save-artifacts", "--grep", "crash").findings
    assert project.read(finding["witness"]["file"]) == "[?!]"


def test_a_written_test_asserts_only_what_differs(tmp_path):
    text = f"def tags():\n    return {[f'tag_{n}' for n in range(30)]}\n"
    project, _ = fixed(tmp_path, ("'tag_7'", "'tag_7', 'center'"), text=text)
    (finding,) = project.pawl("scan", "--since", "HEAD^", "--save-artifacts").findings
    assert 'assert "center" in tags()' in project.read(finding["test"]["file"])
    assert finding["test"]["name"].startswith("test_tags_has_center_")


def test_an_edit_of_a_fix_is_no_revert_though_a_twin_reads_as_before_it(tmp_path):
    twin = "def {}(order):\n    amount = order['amount']\n    currency = order['currency']\n{}" \
           "    total = 10 * amount\n    return total, currency\n"

    def shop(check):
        return twin.format("refund", "") + "\n\n" + twin.format("price", check)

    project = Project.create(tmp_path, files={"shop.py": shop("")})
    project.write("shop.py", shop("    if amount < 0:\n        return 0, currency\n"))
    project.write("tests/test_shop.py", "import shop\n\ndef test_nothing_is_paid_out():\n"
                                        "    assert shop.price({'amount': -1, 'currency': 'EUR'}) == (0, 'EUR')\n")
    project.commit("Fix negative prices")
    project.pawl("adopt", "--since", "HEAD^")
    project.commit()
    project.write("shop.py", shop("    amount = max(0, amount)\n"))
    project.commit("Say it in one line")
    (row,) = project.pawl("verify", "--ci", "--strict").json["regressions"]
    assert (row["verdict"], row["proof"]) == ("passed", "undo")


def test_a_revert_is_one_though_a_new_line_beside_it_hides_the_bug_from_the_test(tmp_path):
    def shop(lines):
        return f"def price(amount):\n{lines}    return 10 * amount\n"

    bug = "    if amount > 10:\n        return 9 * amount\n"
    project = Project.create(tmp_path, files={"shop.py": shop(bug)})
    project.write("shop.py", shop(bug.replace(">", ">=")))
    project.write("tests/test_shop.py", "import shop\n\ndef test_ten():\n    assert shop.price(10) == 90\n")
    project.commit("Fix the price of ten")
    project.pawl("adopt", "--since", "HEAD^")
    project.commit()
    project.write("shop.py", shop("    if type(amount) is int and amount == 10: return 90\n" + bug))
    project.commit("Add a fast path")
    (row,) = project.pawl("verify", "--ci", code=2).json["regressions"]
    assert (row["verdict"], row["cause"]) == ("weakened", "fix_reverted")
