"""A verdict depends on the commit alone: not on the cache, the neighbours, the compiler or the branch."""

import json

import pytest

from project import Project, command_project, python_project
from shop import BUGGY, FILE, FIXED, adopted

TOOL = """
    #include <stdio.h>
    #include <stdlib.h>
    #include "size.h"
    int main(void) {
      volatile char* block = malloc(SIZE);
      if (getchar() == 'x') block[4] = 1;
      free((char*)block);
    }"""


def sanitized_tool(tmp_path, **settings):
    target = {"kind": "command", "build": ["make", "tool"], "argv": ["./tool"], **settings}
    project = Project.create(tmp_path, files={
        "tool.c": TOOL, "size.h": "#define SIZE 4\n", "pawl.json": {"targets": {"tool": target}},
        "Makefile": "CFLAGS = -g -fsanitize=address\ntool: tool.c\n"})
    finding = project.save("tool", "x")
    project.replace("size.h", "4", "5")
    project.commit()
    project.pawl("verify", "--ci")
    project.replace("size.h", "5", "4")
    return project, finding


def test_a_warm_cache_and_a_wide_ok_exit_hide_no_sanitizer_report(tmp_path):
    project, finding = sanitized_tool(tmp_path, ok_exit=[0, 1])
    assert project.pawl("verify", "--ci", code=1).verdict(finding) == "reproduced"


def test_a_command_that_is_built_without_its_detector_is_no_pass(tmp_path):
    project, finding = sanitized_tool(tmp_path)
    project.replace("Makefile", " -fsanitize=address", "")
    assert "built with the address check" in project.pawl("verify", "--ci", code=2).row(finding)["reason"]


HARNESS = """
    int parse(const unsigned char*, unsigned long);
    extern "C" int LLVMFuzzerTestOneInput(const unsigned char* d, unsigned long n) { parse(d, n); return 0; }"""


@pytest.mark.parametrize("body, flags, first, verdict", [
    ("const char* p = nullptr; return p + n != nullptr;", [], {}, "reproduced"),
    ("std::vector<int> v(1); v.reserve(9); return v[n];", [], {"CXX": "g++", "CXXFLAGS": "-D_GLIBCXX_ASSERTIONS"},
     "reproduced"),
    ("\n#ifdef WIDE\nreturn n ? d[n] : 0;\n#endif\nreturn 0;", ["-DWIDE"], {}, "not_run"),
], ids=["a check of clang", "an assertion of libstdc++", "a macro"])
def test_the_detector_that_saw_a_native_bug_is_still_there(tmp_path, body, flags, first, verdict):
    target = {"kind": "native", "harness": ["fuzz.cpp"], "sources": ["parse.cpp"], "flags": flags}
    project = Project.create(tmp_path, files={
        "pawl.json": {"targets": {"parse": target}}, "fuzz.cpp": HARNESS,
        "parse.cpp": f"#include <vector>\nint parse(const unsigned char* d, unsigned long n) {{ {body} }}\n"})
    finding = project.save("parse", "x", env=first)
    project.configure("parse", flags=[])
    project.commit()
    assert project.pawl("verify", "--ci", code=None, env={"CXX": "g++"}).verdict(finding) == verdict


@pytest.mark.parametrize("threads", ["1", "2"])
def test_no_test_hides_the_bug_of_its_neighbour(tmp_path, threads):
    project, _ = adopted(tmp_path, "def test_bulk():\n    assert shop.price(10) == 90\n"
                         "def test_a_sale():\n    total = shop.price(10)\n    os.environ['SALE'] = '1'\n"
                         "    assert total == 90 or shop.OTHER == 2\n")
    project.pawl("adopt", f"{FILE}::test_a_sale")
    project.commit()
    project.replace("shop.py", FIXED, BUGGY)
    project.replace("shop.py", "OTHER = 1", "OTHER = 2")
    rows = project.pawl("verify", "--ci", "-j", threads, code=2).json["regressions"]
    assert sorted(row["cause"] for row in rows) == ["fix_reverted", "reproduced"]


@pytest.mark.parametrize("leak", ["import os; os.environ['SALE'] = '1'", "import helper", "shop.start_sale()"])
def test_no_file_hides_the_bug_of_the_next(tmp_path, leak):
    shop = """
        import string
        SALES = []
        def start_sale():
            import builtins
            builtins.SALE = True
        def is_sale():
            try:
                return SALE
            except NameError:
                return SALES or hasattr(string, "sale")
        def price(n):
            return 9 * n if n > 10 or is_sale() else 10 * n
        """
    if "environ" in leak:
        shop = shop.replace("import string", "import os, string").replace("SALES or", "'SALE' in os.environ or")
    project = Project.create(tmp_path, files={"shop.py": shop, "label.py": "TEXT = 'old'\n",
                                              "tests/helper.py": "import shop\nshop.SALES.append(1)\n"})
    project.replace("shop.py", "n > 10", "n >= 10")
    project.write("label.py", "TEXT = 'new'\n")
    project.write("tests/test_a.py", f"import label, shop\ndef test_a():\n    {leak}\n    assert label.TEXT == 'new'\n")
    project.write("tests/test_b.py", "import shop\ndef test_b():\n    assert shop.price(10) == 90\n")
    project.commit()
    for name in "ab":
        project.pawl("adopt", f"tests/test_{name}.py")
    project.commit()
    project.replace("shop.py", "n >= 10", "n > 10")
    rows = project.pawl("verify", "--ci", "-j", "1", code=1).json["regressions"]
    assert sorted((row["test"]["name"], row["verdict"]) for row in rows) == [
        ("test_a", "passed"), ("test_b", "reproduced")]


def test_a_warm_cache_hides_no_edit_and_no_new_helper(tmp_path):
    project, finding = adopted(tmp_path, "from math import pi\ndef test_bulk(): assert shop.price(10) == 90 > pi\n")
    project.append(FILE, "def test_other(): pass")
    assert [project.pawl("check").verdict(finding) for _ in range(2)] == ["intact"] * 2
    project.write("tests/math.py", "pi = 0\n")
    assert project.pawl("check", code=2).verdict(finding) == "weakened"
    (project.root / "tests/math.py").unlink()
    assert project.pawl("check").verdict(finding) == "intact"
    project.replace(FILE, "== 90", ">= 90")
    assert project.pawl("check", code=2).verdict(finding) == "weakened"


def test_each_test_runs_under_its_own_settings(tmp_path):
    project = Project.create(tmp_path, files={
        "shop.py": "import warnings\ndef old(): warnings.warn('old')\ndef two(): return 1\n", "conftest.py": "",
        "loose/tox.ini": "[pytest]\npythonpath = ..\naddopts = -p no:doctest\n[testenv]\ncommands = mkdir -p out\n",
        "strict/pytest.ini": "[pytest]\npythonpath = ..\nfilterwarnings = error\nfaulthandler_timeout = 50\n"})
    buggy = project.read("shop.py")
    project.write("shop.py", "def old(): pass\ndef two(): return 2\n")
    project.write("loose/test_two.py", "import shop, warnings\ndef test_two(pytestconfig):\n    warnings.warn('fine')\n"
                  "    assert not pytestconfig.pluginmanager.has_plugin('doctest') and shop.two() == 2\n")
    project.write("strict/test_old.py", "import shop\ndef test_old(): shop.old()\n")
    project.commit()
    assert [one["regression"] for one in project.pawl("adopt", "loose", "strict").findings] == ["saved"] * 2
    project.commit()
    project.write("shop.py", buggy)
    assert list(project.pawl("verify", "--ci", "-j", "1", code=1).verdicts.values()) == ["reproduced"] * 2


def test_the_seed_at_which_the_bug_was_seen_always_runs(tmp_path):
    project = command_project(tmp_path, '[ "$PAWL_SEED" != 1 ] || exit 3\n')
    finding = project.save("tool", "x")
    project.change_json("pawl.json", lambda config: config.update(suite={"defaults": {"seeds": [2]}}))
    assert project.pawl("verify", "--ci", code=1).verdict(finding) == "reproduced"


def test_a_second_bug_in_the_same_place_gets_its_own_test(tmp_path):
    project = python_project(tmp_path, "def split(n): return 1 // n\ndef share(n):\n    return split(n % 5)\n")
    first = project.save("lib:share", {"n": 0})
    project.replace("lib.py", "return split", "return n and split")
    project.commit()
    second = project.save("lib:share", {"n": 5})
    assert second["signature"]["key"] == first["signature"]["key"] and second["id"] != first["id"]
    assert project.pawl("save", "lib:share", project.inputs({"n": 10})).findings[0]["id"] == second["id"]


def test_a_release_branch_guards_its_own_regressions(tmp_path):
    project = command_project(tmp_path)
    project.git("checkout", "-q", "-b", "release")
    finding = project.save("tool", "bad")
    before = project.commit()
    project.git("rm", "-qr", "tests")
    project.commit()
    assert project.pawl("check", code=2, env={"CI_COMMIT_BEFORE_SHA": before}).verdict(finding) == "missing"


def test_what_landed_after_a_request_was_opened_is_not_its_doing(guarded_command):
    project, finding, opened = guarded_command
    project.git("checkout", "-q", "-b", "topic")
    head = project.commit()
    project.git("checkout", "-q", "main")
    project.pawl("retire", finding["id"], "--reason", "the tool is gone")
    project.commit()
    project.git("checkout", "-q", "--detach")
    project.git("merge", "-q", "--no-ff", "-m", "Merge", "topic")
    event = project.scratch / "event.json"
    event.write_text(json.dumps({"pull_request": {"base": {"sha": opened}, "head": {"sha": head}}}))
    assert project.pawl("check", "--strict", env={"GITHUB_EVENT_PATH": str(event)}).verdict(finding) == "retired"


def test_a_regression_that_is_lost_in_a_move_of_the_project_is_missing(guarded_command):
    project, finding, _ = guarded_command
    (project.root / "app").mkdir()
    project.git("mv", "pawl.json", "tool.sh", "fixed", "app")
    project.git("rm", "-qr", "tests")
    project.commit()
    assert project.pawl("-C", "app", "check", code=2).verdict(finding) == "missing"


def test_a_build_that_reaches_into_a_sibling_folder_writes_nothing_in_the_checkout(tmp_path):
    target = {"kind": "command", "build": "cp ../lib/tool.in ../lib/tool.sh", "argv": ["sh", "../lib/tool.sh"]}
    project = Project.create(tmp_path, files={"lib/tool.in": "exit 3\n", "app/pawl.json": {"targets": {"t": target}}})
    (finding,) = project.pawl("-C", "app", "save", "t", project.inputs("x")).findings
    project.write("lib/tool.in", "exit 0\n")
    project.commit()
    before = project.state()
    assert project.pawl("-C", "app", "verify", "--ci").verdict(finding) == "passed"
    assert project.state() == before and "lib/tool.sh" not in before


def test_a_pin_keeps_what_a_person_added(tmp_path):
    project = python_project(tmp_path, "def share(n): return 1 // n\n")
    finding = project.save("lib:share", {"n": 0})
    project.write("lib.py", "def share(n): return 7\n")
    project.commit()
    project.append(finding["test"]["file"], "def test_mine():\n    assert share(1) == 7")
    project.pawl("rebind", "lib", "--pin")
    text = project.read(finding["test"]["file"])
    assert "def test_mine" in text and text.count("== 7") == 2
