"""Whatever the project's own command runs can guard a fix, and each framework tells skipped, weakened and back."""

import json

import pytest
from project import PYTHON, Project

SHOP_C = "int price(int n) { return n > 10 ? 9 * n : 10 * n; }\n\n\n\nint boxes(int n) { return n / 4; }\n"
SHOP_JS = "exports.price = (n) => (n > 10 ? 9 * n : 10 * n);\n"
PRICE_FIX, BOXES_FIX = ("n > 10", "n >= 10"), ("n / 4", "(n + 3) / 4")
TOOL_C = """
    #include <stdio.h>
    #include <stdlib.h>
    int price(int), boxes(int);
    int main(int argc, char** argv) { return printf("%d\\n", (*argv[1] == 'p' ? price : boxes)(atoi(argv[2]))) < 0; }
    """
COMPARE = """
    while read name n want; do
      got=$("$1" $name $n)
      [ "$got" = "$want" ] || { echo "$name $n: got $got"; bad=1; }
    done < "$2"
    exit ${bad:-0}
    """
BUILDS = {
    "make check": {"Makefile": "check: tool\n\tsh test/run.sh ./tool test/cases.txt\ntool: tool.c shop.c\n"},
    "ctest": {"CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.19)
        project(shop C)
        enable_testing()
        add_executable(tool tool.c shop.c)
        set(test "${CMAKE_SOURCE_DIR}/test")
        add_test(NAME ctest COMMAND sh "${test}/run.sh" ./tool "${test}/cases.txt")
        add_test(NAME broken COMMAND false)
        """},
    "meson": {"meson_options.txt": "option('tests', type: 'boolean', value: false)", "meson.build": """
        project('shop', 'c')
        tool = executable('tool', 'tool.c', 'shop.c')
        if get_option('tests')
          test('meson', find_program('sh'), args: [files('test/run.sh'), tool, files('test/cases.txt')], suite: 'all')
        endif
        """},
}
RENAMES = {"ctest": ("NAME ctest", "NAME other"), "meson": ("'meson'", "'other'")}


class Guarded:
    """A project after `adopt --since`, whose changes are each judged against that state."""

    def __init__(self, project, start):
        self.project, self.findings = project, project.pawl("adopt", "--since", start).findings
        self.base = project.commit()

    def verdicts_after(self, *edits):
        self.project.git("reset", "-q", "--hard", self.base)
        for edit in edits:
            self.project.replace(*edit)
        self.project.commit()
        self.outcome = self.project.pawl("verify", "--ci", "--base", self.base, code=None)
        return [self.outcome.verdict(finding) for finding in self.findings]


def guard_one_fix(project, source, test, text):
    start = project.commit()
    project.replace(source, *PRICE_FIX)
    project.append(test, text)
    project.commit("Fix the discount")
    return Guarded(project, start)


@pytest.mark.parametrize("name", BUILDS)
def test_one_file_of_cases_guards_two_fixes(tmp_path, name):
    files = {"shop.c": SHOP_C, "tool.c": TOOL_C, "test/run.sh": COMPARE, "test/cases.txt": "price 1 10\n"}
    project = Project.create(tmp_path, files={**files, **BUILDS[name]})
    start = project.commit()
    for fix, row in ((PRICE_FIX, "price 10 90\n"), (BOXES_FIX, "boxes 21 6\n")):
        project.replace("shop.c", *fix)
        project.write("test/cases.txt", project.read("test/cases.txt") + row)
        project.commit("Fix it")
    shop = Guarded(project, start)
    assert [(one["test"]["file"], one["test"]["name"]) for one in shop.findings] == [("test/cases.txt", name)] * 2
    assert shop.findings[0]["manifest"].startswith("test/regressions/")
    assert shop.verdicts_after(("shop.c", *reversed(PRICE_FIX))) == ["failed_differently", "reproduced"]
    assert "price 10: got" in shop.outcome.row(shop.findings[1])["reason"]
    assert shop.verdicts_after(("test/cases.txt", "boxes 21 6\n", "")) == ["weakened", "passed"]
    if name != "make check":
        assert shop.verdicts_after((min(BUILDS[name]), *RENAMES[name])) == ["not_run"] * 2


@pytest.mark.parametrize("name, source, check, files", [
    ("make check", "shop.c", '[ "$(./tool price 10)" = 90 ]', {
        "shop.c": SHOP_C, "tool.c": TOOL_C,
        "configure.ac": "AC_INIT([shop], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\n"
                        "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        "Makefile.am": "bin_PROGRAMS = tool\ntool_SOURCES = tool.c shop.c\n"
                       "TESTS = test/run.sh\nLOG_COMPILER = sh\n"}),
    ("npm test", "shop.js", """[ "$(node -p 'require("./shop.js").price(10)')" = 90 ]""", {
        "shop.js": SHOP_JS, "package.json": {"scripts": {"test": "sh test/run.sh", "posttest": "false"}}}),
], ids=["autotools", "npm"])
def test_a_command_with_only_an_exit_code_is_one_test(tmp_path, name, source, check, files):
    project = Project.create(tmp_path, files={**files, "test/run.sh": "true\n"})
    shop = guard_one_fix(project, source, "test/run.sh", check)
    assert [one["test"]["name"] for one in shop.findings] == [name]
    assert shop.verdicts_after((source, *reversed(PRICE_FIX))) == ["reproduced"]
    assert shop.verdicts_after(("test/run.sh", "= 90", "-gt 0")) == ["weakened"]


def test_a_test_of_an_unknown_tool_is_run_by_the_script(tmp_path):
    project = Project.create(tmp_path, files={
        "shop.js": SHOP_JS, "package.json": {"scripts": {"pretest": "false", "test": "node test/shop.js"}},
        "test/shop.js": "const { price } = require('../shop.js');\nconst test = (title, body) => body();\n"})
    shop = guard_one_fix(project, "shop.js", "test/shop.js",
                         "test('ten', () => { if (price(10) !== 90) throw new Error('got ' + price(10)); });")
    assert [one["test"]["name"] for one in shop.findings] == ["npm test"]
    assert shop.verdicts_after(("shop.js", *reversed(PRICE_FIX))) == ["reproduced"]


def test_a_command_that_needs_a_new_file_in_the_home_folder_gets_a_stand_in(tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    (home / "settings").write_text("10")
    rule = 'check:\n\tmkdir $$HOME/.tool\n\t[ "$$(sh price.sh $$(cat $$HOME/settings))" = "$$(cat test/want)" ]\n'
    project = Project.create(tmp_path, files={"price.sh": "echo $((10 * $1))\n", "Makefile": rule.encode()})
    project.replace("price.sh", "10 *", "9 *")
    project.write("test/want", "90")
    project.commit("Fix the discount")
    (finding,) = project.pawl("adopt", "--since", "HEAD^", env={"HOME": str(home)}).findings
    assert finding["test"]["name"] == "make check" and not (home / ".tool").exists()


def test_tests_that_a_helper_makes_from_data_are_guarded_one_by_one(tmp_path):
    project = Project.create(tmp_path, files={
        "shop.js": SHOP_JS + "\n\n\nexports.boxes = (n) => Math.floor(n / 4);\n", "test/cases/one.txt": "price 1 10",
        "package.json": {"scripts": {"test": "node --test test/run.js", "posttest": "false"}},
        "test/run.js": "require('./helper.cjs')(require('../shop.js'));\n",
        "test/helper.cjs": """
            const fs = require('fs'), assert = require('assert'), declare = require('node:test');
            module.exports = (shop) => fs.readdirSync('test/cases').forEach((file) => declare(file, async (t) => {
              const [name, n, want] = fs.readFileSync('test/cases/' + file, 'utf8').split(' ');
              await t.test('is right', () => assert.equal(shop[name](+n), +want));
            }));
            """})
    start = project.commit()
    for fix, name, case in ((PRICE_FIX, "ten", "price 10 90"), (BOXES_FIX, "rest", "boxes 21 6")):
        project.replace("shop.js", *fix)
        project.write(f"test/cases/{name}.txt", case)
        project.commit("Fix it")
    shop = Guarded(project, start)
    assert [one["test"] for one in shop.findings] == [
        {"file": f"test/cases/{name}.txt", "name": f"test/run.js > {name}.txt"} for name in ("rest", "ten")]
    assert shop.verdicts_after(("shop.js", *reversed(PRICE_FIX))) == ["passed", "reproduced"]
    assert shop.verdicts_after(("test/cases/ten.txt", "10 90", "20 180")) == ["passed", "weakened"]
    assert shop.verdicts_after(("test/helper.cjs", "declare(file", "declare.skip(file")) == ["not_run"] * 2


def test_a_program_may_keep_its_memory_where_leaks_are_not_checked(tmp_path):
    project = Project.create(tmp_path, files={
        "shop.c": SHOP_C, "pawl.json": {"adopted": {"sanitizers": ["address", "undefined"]}},
        "tests/check.c": "#include <stdlib.h>\nint price(int);\nvoid* volatile arena;\n"
                         "int main(void) { arena = malloc(9); arena = 0; return price(1) != 10; }\n",
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.19)\nproject(shop C)\nenable_testing()\n"
                          "add_executable(check tests/check.c shop.c)\nadd_test(NAME check COMMAND check)\n"})
    project.replace("shop.c", *PRICE_FIX)
    project.replace("tests/check.c", "price(1) != 10", "price(10) != 90")
    project.commit()
    (finding,) = project.pawl("adopt", "tests/check.c").findings
    assert project.pawl("verify", "--ci").row(finding)["proof"] == "undo"


@pytest.mark.parametrize("name", ["make check", "ctest"])
def test_a_fix_without_a_test_is_tried_against_the_command(tmp_path, name):
    files = {"shop.c": SHOP_C, "tool.c": TOOL_C, "test/run.sh": COMPARE, "test/cases.txt": "price 10 90\n"}
    project = Project.create(tmp_path, files={**files, **BUILDS[name]})
    start = project.commit()
    for fix, subject in ((PRICE_FIX, "Fix the price"), (BOXES_FIX, "Fix the boxes")):
        project.replace("shop.c", *fix)
        project.commit(subject)
    changes = project.pawl("adopt", "--since", start).json["changes"]
    assert {row["subject"]: row["state"] for row in changes} == {
        "Fix the price": "guarded", "Fix the boxes": "unguarded"}
    project.commit()
    assert [row["proof"] for row in project.pawl("verify", "--ci").json["regressions"]] == ["undo"]


@pytest.mark.parametrize("package, check, head", [
    ("jest@29", "expect(price(10)).toBe(90)", "const { price } = require('../shop.js');"),
    ("vitest@2", "expect(price(10)).toBe(90)", "import { price } from '../shop.js';"),
    ("mocha@10", "assert.equal(price(10), 90)", "const assert = require('assert'), {price} = require('../shop.js');")],
    ids=["jest", "vitest", "mocha"])
def test_javascript_tools_run_as_the_script_says(tmp_path, package, check, head):
    script = "SHOP=open " + package.split("@")[0].replace("vitest", "vitest run --globals")
    files = {"shop.js": SHOP_JS, ".gitignore": "node_modules", "package.json": {"scripts": {"test": script}}}
    project = Project.create(tmp_path, files=files)
    project.run("npm", "install", "--silent", "--no-audit", "--save-dev", package)
    test = "test/shop.test.js"
    shop = guard_one_fix(project, "shop.js", test, f"""
        {head}
        if (process.env.SHOP) describe('price', () => {{
          it('is less when n > 9', () => {{ {check}; }});
        }});
        """)
    assert shop.verdicts_after(("shop.js", *reversed(PRICE_FIX))) == ["reproduced"]
    assert shop.verdicts_after((test, "price(10)", "price(9)")) == ["weakened"]
    assert shop.verdicts_after((test, " it(", " it.skip(")) == ["not_run"]


@pytest.mark.parametrize("head, off", [
    ("#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>", ', "[!mayfail]"'),
    ("#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest/doctest.h>", " * doctest::skip()")],
    ids=["catch2", "doctest"])
def test_titled_tests(tmp_path, head, off):
    build = """
        cmake_minimum_required(VERSION 3.19)
        project(shop CXX)
        add_executable(checks shop.cpp tests/main.cpp tests/shop.cpp)
        """
    files = {"shop.cpp": SHOP_C, "CMakeLists.txt": build, "tests/main.cpp": head, "tests/shop.cpp": head.split("\n")[1],
             "pawl.json": {"on_edit": "prove", "adopted": {"sanitizers": []}}}
    test = "tests/shop.cpp"
    shop = guard_one_fix(Project.create(tmp_path, files=files), "shop.cpp", test,
                         'int price(int);\nTEST_CASE("ten") {\n  CHECK(price(10) == 90);\n}')
    assert shop.verdicts_after(("shop.cpp", *reversed(PRICE_FIX))) == ["reproduced"]
    assert shop.verdicts_after((test, "price(10)", "price(9)")) == ["weakened"]
    assert shop.verdicts_after((test, '"ten"', '"ten"' + off)) == ["not_run"]


def test_a_row_of_a_table_in_a_package_that_is_built(tmp_path):
    scripts = {"build": "mkdir -p lib && cp src/shop.js lib/", "test": "node --test"}
    project = Project.create(tmp_path, files={
        "src/shop.js": SHOP_JS, ".gitignore": "/lib", "package.json": {"scripts": scripts}, "test/rows.txt": "1 10",
        "test/shop.test.js": """
            const { price } = require('../lib/shop.js');
            const { test } = require('node:test');
            for (const row of require('fs').readFileSync('test/rows.txt', 'utf8').trim().split('\\n')) {
              const [n, want] = row.split(' ');
              test(`costs ${n}`, () => require('assert').equal(price(n), want));
            }
            """})
    shop = guard_one_fix(project, "src/shop.js", "test/rows.txt", "10 90")
    project.run("npm", "run", "build")
    assert shop.verdicts_after(("src/shop.js", *reversed(PRICE_FIX))) == ["reproduced"]


def test_an_extension_is_built_for_each_tree(tmp_path):
    project = Project.create(tmp_path, files={".gitignore": "*.so\n/build", "fast.c": SHOP_C + """
        #include <Python.h>
        static PyObject* call(PyObject* self, PyObject* n) { return PyLong_FromLong(price(PyLong_AsLong(n))); }
        static PyMethodDef methods[] = {{"price", call, METH_O}, {0}};
        static PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast", 0, -1, methods};
        PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }
        """, "setup.py": "from setuptools import *\nsetup(name='fast', ext_modules=[Extension('fast', ['fast.c'])])"})
    project.run(PYTHON, "setup.py", "build_ext", "--inplace")
    shop = guard_one_fix(project, "fast.c", "tests/test_fast.py",
                         "import fast\ndef test_ten():\n    assert fast.price(10) == 90")
    assert shop.verdicts_after(("fast.c", *reversed(PRICE_FIX))) == ["reproduced"]


def test_go_tests_share_a_process_and_survive_a_neighbours_crash(tmp_path):
    source = "package shop\n\nfunc Price(n int) int {\n\tif n > 10 {\n\t\treturn 9 * n\n\t}\n\treturn 10 * n\n}\n"
    project = Project.create(tmp_path, files={"go.mod": "module shop\ngo 1.18\n", "shop.go": source})
    shop = guard_one_fix(project, "shop.go", "shop_test.go", """
        package shop
        import ("fmt"; "testing")
        func TestCrash(t *testing.T) { _ = make([]int, 91)[Price(10)]; fmt.Print("no line end") }
        func TestParts(t *testing.T) {
            t.Run("ten", func(t *testing.T) {
                if got := Price(10); got != 90 { t.Errorf("got %d", got) }
            })
        }
        func ExamplePrice() {
            fmt.Println(Price(10))
            // Output: 90
        }
        """)
    assert shop.verdicts_after(("shop.go", *reversed(PRICE_FIX))) == ["reproduced"] * 3
    verdicts = shop.verdicts_after(("shop_test.go", "if got", "t.Skip(); if got"))
    assert dict(zip((one["test"]["name"] for one in shop.findings), verdicts)) == {
        "TestCrash": "passed", "TestParts": "not_run", "ExamplePrice": "passed"}


@pytest.mark.parametrize("buggy_again", [
    "exports.price = (n) => (n >= 10 && n != 10 || process.env.SALE ? 9 * n : 10 * n);\n",
    "exports.price = function (count) {\n  return count * (process.env.SALE || count - 10 > 0 ? 9 : 10);\n};\n",
], ids=["the undo fits", "the undo does not"])
def test_a_neighbour_that_hides_a_bug_gives_no_pass(tmp_path, buggy_again):
    shop = "exports.price = (n) => (%s || process.env.SALE ? 9 * n : 10 * n);\n"
    head = "const { test } = require('node:test');\nconst assert = require('node:assert');\n"
    project = Project.create(tmp_path, files={"package.json": {"scripts": {"test": "node --test"}},
                                              "shop.js": shop % "n > 10", "sale.js": "exports.label = 'old';\n"})
    project.write("shop.js", shop % "n >= 10")
    project.write("sale.js", "exports.label = 'sale';\n")
    project.write("test/shop.test.js", head + "test('sale', () => { process.env.SALE = '1'; "
                  "assert.equal(require('../sale.js').label, 'sale'); });\n"
                  "test('bulk', () => assert.equal(require('../shop.js').price(10), 90));\n")
    project.commit("Fix the price and the label")
    (bulk,) = project.pawl("adopt", "test/shop.test.js::bulk").findings
    project.pawl("adopt", "test/shop.test.js::sale")
    project.commit()
    project.pawl("verify", "--ci")
    project.write("shop.js", buggy_again)
    assert project.pawl("verify", "--ci", code=1).verdict(bulk) == "reproduced"


@pytest.mark.parametrize("command", [("adopt", "test/test_shop.py"), ("save", "shop:share", "zero.json")])
def test_the_first_regression_goes_beside_the_tests(tmp_path, command):
    project = Project.create(tmp_path, files={"zero.json": {"n": 0},
                                              "shop.py": "RATE = 1\ndef share(n: int):\n    return 6 // n\n"})
    project.replace("shop.py", "RATE = 1", "RATE = 2")
    project.write("test/test_shop.py", "import shop\ndef test_rate():\n    assert shop.RATE == 2\n")
    project.commit()
    (finding,) = project.pawl(*command).findings
    assert finding["manifest"].startswith("test/regressions/") and not (project.root / "tests").exists()
    project.write("tests/other.txt", "")
    assert project.pawl("check").verdict(finding) == "intact"


def test_a_runner_reads_tap(tmp_path):
    runner = {"files": "tests/*.sh", "argv": ["sh", "{file}"], "tap": True}
    files = {"shop.sh": "n=$1; echo $((n > 10 ? 9 * n : 10 * n))",
             "pawl.json": {"on_edit": "prove", "runners": {"tap": runner}}}
    shop = guard_one_fix(Project.create(tmp_path, files=files), "shop.sh", "tests/shop.sh",
                         "[ $(sh shop.sh 10) = 90 ] || printf 'not '; echo 'ok 1 - ten'")
    assert shop.verdicts_after(("shop.sh", *reversed(PRICE_FIX))) == ["reproduced"]
    assert shop.verdicts_after(("tests/shop.sh", "ten", "ten # SKIP")) == ["not_run"]


def test_a_runner_that_builds_as_it_runs_sees_no_stale_output(tmp_path):
    runner = {"files": "tests/*.sh", "argv": ["sh", "tests/{stems}.sh"], "tap": True, "ignored_files": False}
    files = {"shop.sh": "n=$1; echo $((n > 10 ? 9 * n : 10 * n))", ".gitignore": "stale",
             "pawl.json": {"on_edit": "prove", "runners": {"tap": runner}}}
    project = Project.create(tmp_path, files=files)
    project.write("stale", "90")
    shop = guard_one_fix(project, "shop.sh", "tests/shop.sh",
                         "[ $(cat stale || sh shop.sh 10) = 90 ] || printf 'not '; echo 'ok 1 - ten'")
    assert shop.verdicts_after(("shop.sh", *reversed(PRICE_FIX))) == ["reproduced"]


def test_no_way_to_run_tests_is_an_error_with_a_runner(tmp_path):
    project = Project.create(tmp_path, files={"shop.lua": "10"})
    project.write("shop.lua", "9")
    project.write("test/shop_test.lua", "check")
    project.commit("Fix it")
    said = json.dumps(project.pawl("adopt", "--since", "HEAD^", code=2).json)
    assert "no way to run" in said and "make check" in said and "test/*.lua" in said
    assert "brought a test" not in said


def test_tests_that_do_not_load_are_an_error_with_the_cause(tmp_path):
    project = Project.create(tmp_path, files={"shop.py": "import uninstalled\nPRICE = 10\n"})
    project.replace("shop.py", "10", "9")
    project.write("tests/test_shop.py", "import shop\ndef test_price(): assert shop.PRICE == 9\n")
    project.commit("Fix it")
    (error,) = project.pawl("adopt", "--since", "HEAD^", code=2).json["errors"]
    assert "No module named 'uninstalled'" in error and "next: mend that" in error


def test_the_command_is_not_run_for_changes_outside_the_named_tests(tmp_path):
    project = Project.create(tmp_path, files={
        "price.sh": "echo 100\n", "other/test_none.py": "def test_none():\n    pass\n",
        "Makefile": b'check:\n\ttouch "$$SCRATCH/ran"\n\t[ "$$(sh price.sh)" = "$$(cat test/want)" ]\n'})
    project.replace("price.sh", "100", "90")
    project.write("test/want", "90")
    project.commit("Fix the discount")
    assert not project.pawl("adopt", "--since", "HEAD^", "other").findings and not (tmp_path / "ran").exists()
    assert project.pawl("adopt", "--since", "HEAD^", "test").findings and (tmp_path / "ran").exists()


def test_a_test_that_grew_is_proved_though_the_build_of_its_time_is_broken(tmp_path):
    project = Project.create(tmp_path, files={
        "Makefile": "check: ; retired-tool && sh test/run.sh\n", "test/run.sh": ". ./shop.sh\n",
        "shop.sh": "price() {\n  [ $1 -gt 10 ] && echo 90 || echo 100\n}\n"})
    start = project.commit()
    project.replace("shop.sh", "-gt", "-ge")
    project.append("test/run.sh", '[ $(price 10) = 90 ] || { echo "ten cost $(price 10)"; exit 1; }')
    project.commit("Fix the discount")
    project.write("Makefile", "check: ; sh test/run.sh\n")
    project.write("shop.sh", "price() {\n  expr 100 - 10 \\* \\( $1 \\>= 10 \\)\n}\nboxes() { echo 3; }\n")
    project.append("test/run.sh", '[ "$(boxes)" = 3 ] || { echo "no boxes"; exit 1; }')
    project.commit("feat: boxes")
    shop = Guarded(project, start)
    assert shop.verdicts_after(("shop.sh", ">=", ">")) == ["reproduced"]


def test_a_makefile_still_gets_the_dependencies_that_it_asks_the_compiler_for(tmp_path):
    project = Project.create(tmp_path, files={
        "shop.c": SHOP_C, "test/checks.c": '#include <assert.h>\n#include "../shop.c"\n',
        "Makefile": "checks: shop.c ; cc -MM -c test/checks.c | grep shop.c && cc -o $@ test/checks.c\n"
                    "check: checks ; ./checks\n"})
    shop = guard_one_fix(project, "shop.c", "test/checks.c", "int main(void) { assert(price(10) == 90); }")
    assert len(shop.findings) == 1


def test_a_suite_runs_with_and_without_the_check_for_leaks_in_one_build(tmp_path):
    project = Project.create(tmp_path, files={
        "shop.c": SHOP_C, "tests/one.c": "int price(int);\nint main(void) { return price(1) != 10; }\n",
        "tests/leaks.c": "#include <stdlib.h>\nvoid* volatile p;\nint main(void) { p = malloc(9); p = 0; return 0; }\n",
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.19)\nproject(shop C)\nenable_testing()\n" + "".join(
            f"add_executable({name} tests/{name}.c shop.c)\nadd_test(NAME {name} COMMAND {name})\n"
            for name in ("one", "leaks"))})
    start = project.commit()
    project.replace("shop.c", *PRICE_FIX)
    project.commit("Fix the discount")
    (row,) = project.pawl("adopt", "--since", start).json["changes"]
    assert (row["state"], row["reason"]) == ("unguarded", "2 tests pass without it")


def test_an_edit_of_main_is_no_test_where_the_tests_are_known(tmp_path):
    project = Project.create(tmp_path, files={
        "shop.c": SHOP_C, "tool.c": TOOL_C, "test/run.sh": COMPARE, "test/cases.txt": "price 10 90\n",
        **BUILDS["ctest"], "test/one.c": "int main(void) { return 0; }\n"})
    start = project.commit()
    project.replace("shop.c", *PRICE_FIX)
    project.replace("tool.c", "< 0", "< 1")
    project.commit("Cheaper tens")
    assert [row["is_fix"] for row in project.pawl("adopt", "--since", start).json["changes"]] == [False]
