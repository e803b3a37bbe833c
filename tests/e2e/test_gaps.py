"""Every change of a range is accounted for, and a fix without a test gets one."""

import json
import signal
import subprocess
import time

from project import PAWL, PYTHON, Project, command_project

SHOP = """
    import random, time

    def price(count):
        return 9 * count if count > 10 else 10 * count

    def share(total, people):
        return total // people

    def parse(text):
        if not text:
            raise ValueError("empty")
        return text

    def stamp(name):
        return f"{name} {time.localtime().tm_year} {random.Random(1).random()}"

    def tags(first):
        return list({first + "a", first + "b", first + "c"})

    class Cart:
        def __init__(self, *items):
            self._items = list(items)

        def add(self, item):
            self._items.append(item)

        def __getitem__(self, index):
            return self._items[max(index, 0)]
    """
TESTS = """
    import shop

    def test_all():
        assert shop.price(1) == 10 and shop.share(6, 2) == 3 and shop.parse("a") and shop.stamp("a") and shop.tags("a")
        cart = shop.Cart("pen")
        cart.add("ink")
        assert cart[1] == "ink"
    """
BULK = ("count > 10", "count >= 10")
NOBODY = ("// people", "// max(people, 1)")
LAST = ("[max(index, 0)]", "[index]")


def shop(tmp_path):
    project = Project.create(tmp_path, files={"shop.py": SHOP, "tests/test_shop.py": TESTS})
    project.git("tag", "start")
    return project


def change(project, edit, subject, file="shop.py"):
    project.replace(file, *edit)
    return project.commit(subject)


def rows(outcome):
    return {row["subject"]: row for row in outcome.json["changes"]}


def states(outcome):
    return {subject: row["state"] for subject, row in rows(outcome).items() if row["is_fix"]}


def test_a_fix_whose_line_was_edited_since_is_not_called_gone(tmp_path):
    project = shop(tmp_path)
    change(project, BULK, "Fix the discount")
    change(project, ("9 * count", "8 * count"), "feat: a larger discount")
    change(project, NOBODY, "Fix a crash")
    change(project, ("max(people, 1)", "max(people, 2)"), "feat: always share")
    outcome = project.pawl("adopt", "--since", "start", "--dry-run")
    assert states(outcome) == {"Fix the discount": "unguarded", "Fix a crash": "inconclusive"}
    assert "+    return 8 * count if count > 10 " in rows(outcome)["Fix the discount"]["undo"]
    assert "edited since" in rows(outcome)["Fix a crash"]["reason"]


def test_each_change_is_accounted_for(tmp_path):
    project = shop(tmp_path)
    project.git("checkout", "-qb", "topic")
    change(project, BULK, "Try this")
    project.git("checkout", "-q", "main")
    project.git("merge", "-q", "--no-ff", "topic", "-m", "Merge pull request #7 from a/topic\n\nFix the | discount")
    change(project, NOBODY, "Stop a crash")
    change(project, ("return text", "return text or None"), "Fix the result")
    change(project, ("return text or None", "return str(text[:])"), "feat: fix up any text")
    change(project, ("def price", "# In cents.\ndef price"), "Fix a comment")
    project.append("tests/test_shop.py", "def test_ten():\n    assert shop.price(10) == 90")
    project.commit("Cover the prices")

    before, summary, page = project.state(), tmp_path / "summary.md", tmp_path / "page.html"
    looked = project.pawl("adopt", "--since", "start", "--dry-run", "--html", page,
                          env={"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary)})
    assert states(looked) == {"Fix the | discount (#7)": "guarded", "Stop a crash": "unguarded",
                              "Fix the result": "rewritten"}
    assert project.state() == before and "1 of 3 fixes would be guarded (33%)" in page.read_text()
    assert r"Fix the \| discount" in looked.text and "pawl scan --since start --save-artifacts" in looked.text
    assert summary.read_text().index("unguarded") < summary.read_text().index("Fails without the change")

    (finding,) = project.pawl("adopt", "--since", "start").findings
    project.commit()
    again = project.pawl("adopt", "--since", "start", "--grep", "discount")
    assert [(row["guard"], row["regressions"]) for row in again.json["changes"] if row["is_fix"]] == [
        ("other_test", [finding["id"]])]
    project.replace("shop.py", *reversed(BULK))
    assert project.pawl("verify", "--ci", code=1).verdict(finding) == "reproduced"


def test_a_helper_that_later_code_uses_is_not_undone(tmp_path):
    project = shop(tmp_path)
    project.replace("shop.py", "def price", "def at_least(n):\n    return max(n, 1)\n\ndef price")
    change(project, ("// people", "// at_least(people)"), "Fix the division")
    change(project, ("    if not text:", "    at_least(0)\n    if not text:"), "Use the helper")
    assert states(project.pawl("adopt", "--since", "start", "--dry-run")) == {"Fix the division": "unguarded"}


def test_python_fixes_get_tests_that_fail_without_them(tmp_path):
    project = shop(tmp_path)
    fixes = {change(project, edit, f"Fix {edit[1]}"): edit for edit in (BULK, NOBODY, LAST)}
    found = project.pawl("scan", "--since", "start", "--save-artifacts")
    by_fix = {project.manifest(finding)["proof"]["fix"]: finding for finding in found.findings}
    assert set(by_fix) == set(fixes) and "today: 90" in found.text and "without the fix: 100" in found.text
    assert "assert price(10) == 90" in "".join(project.read(one["test"]["file"]) for one in found.findings)
    guarded = project.commit()
    project.pawl("verify", "--ci")
    again = project.pawl("scan", "--since", "start", "--save-artifacts")
    assert again.findings == [] and {row["guard"] for row in again.json["changes"]} == {"generated_test", None}
    for commit, edit in fixes.items():
        project.reset(guarded)
        project.replace("shop.py", *reversed(edit))
        project.pytest(by_fix[commit]["test"]["file"], code=1)


def test_each_part_of_a_fix_gets_its_own_test(tmp_path):
    project = Project.create(tmp_path, files={
        "shop.py": "def price(n: int) -> int:\n    return 10 * n\n\n\n\n\n"
                   "def boxes(n: int) -> int:\n    return n // 4\n"})
    project.replace("shop.py", "10 * n", "10 * abs(n)")
    project.replace("shop.py", "n // 4", "(n + 3) // 4")
    project.commit("Fix the sums")
    (row,) = project.pawl("scan", "--since", "HEAD^", "--save-artifacts", "--time", "5").json["changes"]
    assert (row["state"], len(row["tests"]), row["reason"]) == ("guarded", 2, None)


def test_wording_time_and_order_are_never_saved(tmp_path):
    project = shop(tmp_path)
    change(project, ('"empty"', '"there is no text"'), "Fix the message")
    change(project, ("{name} {time", "{name}: {time"), "Fix the stamp")
    change(project, ('first + "c"}', 'first + "c", first + "d"}'), "Fix the tags")
    found = project.pawl("scan", "--since", "start", "--save-artifacts", "--time", "1")
    assert found.findings == [] and set(states(found).values()) == {"unguarded"}
    row = rows(found)["Fix the message"]
    assert "some ran its lines" in row["reason"] and f"pawl adopt FILE::TEST --fix {row['commit'][:10]}" in found.text
    (tmp_path / "undo").write_text(row["undo"])
    project.git("apply", tmp_path / "undo")
    assert '"empty"' in project.read("shop.py")


def test_the_gate_names_the_search_and_counts_its_test(tmp_path):
    project = shop(tmp_path)
    project.git("checkout", "-qb", "change")
    change(project, BULK, "Ten are many")
    gate = ("adopt", "--since", "main", "--dry-run", "--min-proven", "1")
    assert "pawl scan --since main --save-artifacts" in project.pawl(*gate, code=1).text
    project.pawl("scan", "--since", "main", "--save-artifacts")
    project.commit()
    project.pawl(*gate)


def test_the_output_of_a_command_is_pinned_unless_it_varies(tmp_path):
    script = 'read -r _ n\ncase $n in "" | *[!0-9]*) exit 0 ;; esac\n[ "$n" -gt 10 ] && echo many || echo few\n'
    project = command_project(tmp_path, script, corpus=["inputs"])
    project.write("inputs/one", "count 3\n")
    start = project.commit()
    change(project, ("-gt 10", "-ge 10"), "Fix the limit", "tool.sh")
    (finding,) = project.pawl("scan", "--since", start, "--save-artifacts").findings
    assert finding["regression"] == "saved" and '"many"' in finding["reason"] and '"few"' in finding["reason"]
    assert finding["test"]["name"].startswith("fix_the_limit_")
    project.commit()
    project.pawl("verify", "--ci")
    project.replace("tool.sh", "-ge 10", "-gt 10")
    assert project.pawl("verify", "--ci", code=1).verdict(finding) == "reproduced"

    project.reset(start)
    change(project, ("echo few", "date +%F"), "Fix the date", "tool.sh")
    assert project.pawl("scan", "--since", start, "--time", "1").findings == []


LIBRARY = """
    #include <stdlib.h>
    int scan(const unsigned char *text, size_t size) {
      void *volatile arena = malloc(8);
      arena = 0;
      int sum = 0;
      for (size_t i = 0; i < size; i++)
        if (text[i] == '!') sum += text[i + 1];
      return sum;
    }
    """
HARNESS = """
    #include <stddef.h>
    int scan(const unsigned char *, size_t);
    int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) { scan(data, size); return 0; }
    """


def test_a_native_fix_gets_a_bare_input_though_the_library_keeps_memory(tmp_path):
    target = {"kind": "native", "harness": ["fuzz/scan.c"], "sources": ["lib.c"], "replayed": "fuzz/old"}
    project = Project.create(tmp_path, files={
        "lib.c": LIBRARY, "other.c": "int unused(void) { return 1; }\n", "fuzz/scan.c": HARNESS,
        "fuzz/scan.options": "[libfuzzer]\r\ndetect_leaks = 0\r\n", "pawl.json": {"targets": {"scan": target}}})
    start, edit = project.commit(), ("== '!')", "== '!' && i + 1 < size)")
    change(project, edit, "Fix an overflow", "lib.c")
    change(project, ("1", "2"), "Fix what nothing calls", "other.c")
    found = project.pawl("scan", "--since", start, "--save-artifacts")
    (finding,) = found.findings
    assert "no target runs its files" in rows(found)["Fix what nothing calls"]["reason"]
    written = project.git("ls-files", "--others", "--exclude-standard").splitlines()
    assert [file for file in written if not file.startswith(".pawl/")] == [finding["test"]["file"], finding["manifest"]]
    assert finding["test"]["file"].startswith("fuzz/old/") and project.read(finding["test"]["file"]) == "!"
    assert "#0" in project.run(PAWL, "show", finding["id"]).out
    guarded = project.commit()
    project.pawl("verify", "--ci")
    project.replace("lib.c", *reversed(edit))
    assert project.pawl("verify", "--ci", code=1).verdict(finding) == "reproduced"
    project.reset(guarded)
    project.write(finding["test"]["file"], "a")
    assert project.pawl("verify", "--ci", code=2).verdict(finding) == "weakened"
    project.reset(guarded)
    project.pawl("retire", finding["id"], "--reason", "gone")
    assert not (project.root / finding["test"]["file"]).exists()


def test_a_corpus_that_outlasts_a_round_leaves_time_to_search(tmp_path):
    slow = HARNESS.replace("{ scan(", "{ usleep(5000); if (size > 4) scan(").replace("<stddef.h>", "<unistd.h>")
    target = {"kind": "native", "harness": ["fuzz/scan.c"], "sources": ["lib.c"], "corpus": ["fuzz/seeds"],
              "sanitizers": ["address"], "timeout": 1}
    project = Project.create(tmp_path, files={
        "lib.c": LIBRARY.replace("== '!'", "> 127"), "fuzz/scan.c": slow, "pawl.json": {"targets": {"scan": target}},
        **{f"fuzz/seeds/{number}": str(number) for number in range(3000)}})
    start = project.commit()
    change(project, ("> 127)", "> 127 && i + 1 < size)"), "Fix an overflow", "lib.c")
    (finding,) = project.pawl("scan", "--since", start, "--time", "40").findings
    assert "heap-buffer-overflow" in json.dumps(finding)


def test_a_branch_goes_by_the_commit_that_calls_itself_a_fix(tmp_path):
    project = shop(tmp_path)
    project.git("checkout", "-qb", "topic")
    change(project, BULK, "Fix the discount")
    change(project, ("def price", "# In cents.\ndef price"), "Explain the unit")
    assert list(states(project.pawl("adopt", "--since", "main", "--dry-run"))) == ["Fix the discount"]


def test_bad_ranges_say_what_to_do(tmp_path):
    project = shop(tmp_path)
    change(project, BULK, "Ten are many")
    assert "--grep REGEX" in project.pawl("scan", "--since", "start").text
    assert "no revision 'nowhere'" in project.pawl("scan", "--since", "nowhere", code=2).text
    assert "no regular expression" in project.pawl("adopt", "--since", "start", "--grep", "(", code=2).text
    assert "has no target 'shoe'" in project.pawl("scan", "shoe", "--since", "start", code=2).text
    assert "--unshallow" in project.clone("--depth", "1").pawl("scan", "--since", "HEAD^", code=2).text
    project.git("branch", "release/1", "start")
    assert "origin/release/1" in project.clone().pawl("scan", "--since", "release/1", code=2).text
    assert "--since start" in project.pawl("adopt", "start", code=2).text


def test_an_interpreter_without_pytest_makes_no_fix_unguarded(tmp_path):
    project = shop(tmp_path)
    change(project, NOBODY, "Stop a crash")
    project.write("tests/test_bulk.py", "import shop\ndef test_ten():\n    assert shop.price(10) < 100\n")
    change(project, BULK, "Fix the discount")
    project.run(PYTHON, "-m", "venv", "--without-pip", tmp_path / "bare")
    outcome = project.pawl("adopt", "--since", "start", code=2, env={"PAWL_PYTHON": str(tmp_path / "bare/bin/python")})
    assert set(states(outcome).values()) == {"inconclusive"}
    assert "has no pytest" in outcome.json["errors"][0] and "older revision" not in outcome.text


def test_an_interrupt_keeps_what_was_saved(tmp_path):
    project = shop(tmp_path)
    change(project, ('"empty"', '"nothing"'), "Fix the message")
    change(project, NOBODY, "Fix the division")
    with subprocess.Popen([PAWL, "scan", "--since", "start", "--save-artifacts", "--time", "600", "--json", "-"],
                          cwd=project.root, env=project.environment(), stdout=subprocess.PIPE) as scan:
        while scan.poll() is None and not any(project.root.glob("tests/regressions/manifests/*.json")):
            time.sleep(0.1)
        scan.send_signal(signal.SIGINT)
        result = json.loads(scan.communicate()[0])
    assert scan.returncode == 2 and "interrupted" in result["errors"][0]
    project.commit()
    assert list(project.pawl("verify", "--ci").verdicts.values()) == ["passed"]


def test_save_finds_a_bug_that_came_and_went(tmp_path):
    project = command_project(tmp_path, "echo fine\n")
    start = project.commit()
    for script, length in [("echo fine\n", 2), ("grep -q bad && exit 3; echo fine\n", 3), ("echo fine\n", 9)]:
        project.write("tool.sh", script)
        fix = project.commit()
        for _ in range(length - 1):
            project.commit()
    assert project.manifest(project.save("tool", "bad", "--since", start))["proof"]["fix"] == fix


def test_a_test_that_hangs_without_a_fix_gets_a_short_limit(tmp_path):
    project = Project.create(tmp_path, files={
        "shop.py": "def rounds(left):\n    while left != 0:\n        left -= 2\n    return left\n",
        "pawl.json": {"replays": 1}})
    project.git("tag", "start")
    project.replace("shop.py", "!= 0", "> 0")
    project.commit("Fix an endless loop")
    project.write("tests/test_shop.py", "import shop\ndef test_odd():\n    assert shop.rounds(3) == -1\n")
    project.commit("Cover more")
    (finding,) = project.pawl("adopt", "--since", "start").findings
    assert finding["signature"]["kind"] == "timeout" and project.manifest(finding)["time_limit"] < 30


def test_a_table_that_grew_guards_a_fix_by_the_row_that_it_turns_green(tmp_path):
    project = shop(tmp_path)
    table = ("import pytest, shop\n@pytest.mark.parametrize('count, cents', [{}])\n"
             "def test_prices(count, cents):\n    assert shop.price(count) == cents\n")
    project.write("tests/test_prices.py", "import retired_plugin\n" + table.format("(10, 90)"))
    change(project, BULK, "Fix the discount")
    project.write("tests/test_prices.py", table.format("(-1, 0), (10, 90)"))
    change(project, ("return 9 * count if count >= 10 else 10 * count", "return max(0, (10 - (count > 9)) * count)"),
           "feat: no refunds")
    (finding,) = project.pawl("adopt", "--since", "start").findings
    assert "test_prices[10-90]" in [one["case"] for one in project.manifest(finding)["proof"]["symptoms"]]
