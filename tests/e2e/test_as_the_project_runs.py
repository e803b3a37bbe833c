"""Tests run with the builds, variables and patterns that the project gives them."""

import os

import pytest
from project import Project
from test_own_command import PRICE_FIX, SHOP_C, SHOP_JS, Guarded, guard_one_fix

CMAKE = "cmake_minimum_required(VERSION 3.22)\nproject(shop C CXX)\nenable_testing()\n"


@pytest.mark.parametrize("call", ["ctypes.CDLL('./libshop.so').price(10)", "subprocess.call(['./tool'])"])
def test_pytest_gets_what_make_builds_from_the_copy(tmp_path, call):
    project = Project.create(tmp_path, files={
        "shop.c": SHOP_C, "tool.c": "int price(int);\nint main(void) { return price(10); }\n",
        ".gitignore": "tool\n*.so",
        "Makefile": "all: tool libshop.so\ntool: tool.c shop.c\nlibshop.so: shop.c ; cc -shared -fPIC -o $@ $<\n"})
    shop = guard_one_fix(project, "shop.c", "tests/test_shop.py",
                         f"import ctypes, subprocess\ndef test_ten():\n    assert {call} == 90")
    project.run("make")
    assert shop.verdicts_after(("shop.c", *reversed(PRICE_FIX))) == ["reproduced"]


def test_a_sanitizer_that_todays_code_fails_is_left_off(tmp_path):
    project = Project.create(tmp_path, files={
        "shop.c": SHOP_C + "int mix(int n) { return 31 * n; }\n", "run-tests.py": "print('unrelated')\n",
        "test.c": "int price(int), mix(int);\nint main(void) { mix(2000000000); return price(10) != 90; }\n",
        "CMakeLists.txt": CMAKE + "add_executable(checks test.c shop.c)\nadd_test(NAME checks COMMAND checks)\n"})
    project.replace("shop.c", *PRICE_FIX)
    project.commit("Fix the discount")
    outcome = project.pawl("adopt", "--since", "HEAD^")
    assert outcome.findings[0]["test"] == {"file": "test.c", "name": "checks"} and "without UBSan" in outcome.text
    project.commit()
    project.pawl("verify", "--ci")


@pytest.mark.parametrize("build", [
    {"CMakeLists.txt": CMAKE + """
find_package(GTest REQUIRED)
add_executable(checks shop.c test.cpp)
target_link_libraries(checks GTest::gtest_main)
add_test(NAME checks COMMAND checks)
set_tests_properties(checks PROPERTIES ENVIRONMENT COUNT=1 ENVIRONMENT_MODIFICATION COUNT=string_append:0)
"""},
    {"meson.build": """
project('shop', 'c', 'cpp')
test('checks', executable('checks', 'shop.c', 'test.cpp', dependencies: dependency('gtest_main')), env: ['COUNT=10'])
"""}], ids=["ctest", "meson"])
def test_googletest_gets_the_variables_of_its_test_tool(tmp_path, build):
    project = Project.create(tmp_path, files={
        **build, "shop.c": SHOP_C, "pawl.json": {"replays": 1, "adopted": {"sanitizers": []}},
        "test.cpp": '#include <gtest/gtest.h>\nextern "C" int price(int);\n'
                    'TEST(Shop, Ten) { EXPECT_EQ(price(atoi(getenv("COUNT"))), 90); }\n'})
    project.replace("shop.c", *PRICE_FIX)
    project.commit("Fix the discount")
    assert [one["test"]["name"] for one in project.pawl("adopt", "--since", "HEAD^").findings] == ["Shop.Ten"]


def test_two_meson_tests_of_one_name(tmp_path):
    project = Project.create(tmp_path, files={"price.sh": "echo 100\n", "test/want": "100", "meson.build": """
        project('shop')
        sh = find_program('sh')
        test('price', sh, args: ['-c', 'false'], suite: 'broken')
        test('price', sh, args: ['-c', '[ $(sh ../price.sh) = $(cat ../test/want) ]'], suite: 'unit')
        """})
    project.replace("price.sh", "100", "90")
    project.write("test/want", "90")
    project.commit("Fix the discount")
    shop = Guarded(project, "HEAD^")
    assert [one["test"]["name"] for one in shop.findings] == ["price (unit)"]
    assert shop.verdicts_after(("price.sh", "90", "100")) == ["reproduced"]


def test_pytests_own_patterns_name_the_tests(tmp_path):
    project = Project.create(tmp_path, files={
        "shop.py": "def price(n):\n    return 9 * n if n > 10 else 10 * n\n",
        "pytest.ini": "[pytest]\npython_files = check_*.py\npython_functions = it_\n"})
    shop = guard_one_fix(project, "shop.py", "qa/check_shop.py",
                         "import shop\ndef it_costs_less():\n    assert shop.price(10) == 90")
    assert shop.verdicts_after(("qa/check_shop.py", "it_costs_less", "it_is_cheap")) == ["passed"]


@pytest.mark.skipif("PAWL_NEW_PYTHON" not in os.environ, reason="PAWL_NEW_PYTHON names no Python with pytest 9")
def test_a_subtest_that_skips_does_not_skip_its_test(tmp_path):
    project = Project.create(tmp_path, files={"shop.py": "def price(n):\n    return 9 * n if n > 10 else 10 * n\n"})
    project.replace("shop.py", *PRICE_FIX)
    project.write("test_shop.py", """
        import pytest, shop
        def test_prices(subtests):
            with subtests.test("later"):
                pytest.skip("not yet")
            with subtests.test("ten"):
                assert shop.price(10) == 90
        """)
    assert project.pawl("adopt", "test_shop.py", env={"PAWL_PYTHON": os.environ["PAWL_NEW_PYTHON"]}).findings


def test_jest_goes_on_after_a_failure_and_takes_any_title(tmp_path):
    project = Project.create(tmp_path, files={"shop.js": SHOP_JS, ".gitignore": "node_modules",
                                              "package.json": {"scripts": {"test": "jest"}, "jest": {"bail": 1}}})
    project.run("npm", "install", "--silent", "--no-audit", "--save-dev", "jest@29")
    shop = guard_one_fix(project, "shop.js", "shop.test.js", r"""
        const check = () => expect(require('./shop').price(10)).toBe(90);
        test.each([10])('10%% off %i', check);
        test('caf\u00e9 \x41', check);
        test('two\nlines', check);
        """)
    assert shop.verdicts_after(("shop.js", *reversed(PRICE_FIX))) == ["reproduced"] * 3


@pytest.mark.skipif("PAWL_YARN" not in os.environ, reason="PAWL_YARN names no Yarn 4")
@pytest.mark.parametrize("scripts", [{}, {"build": "true"}], ids=["plain", "with_a_build"])
def test_plug_and_play_finds_packages_outside_the_project(tmp_path, scripts):
    env = {"PATH": os.path.dirname(os.environ["PAWL_YARN"]) + ":" + os.environ["PATH"], "YARN_ENABLE_NETWORK": "0",
           "YARN_GLOBAL_FOLDER": str(tmp_path / "yarn"), "YARN_ENABLE_IMMUTABLE_INSTALLS": "0"}
    # A package with a peer gets a path of another form.
    project = Project.create(tmp_path, files={
        "vendor/five/package.json": {"name": "five", "version": "1.0.0"}, "vendor/five/index.js": "exports.n = 5;\n",
        "vendor/ten/package.json": {"name": "ten", "version": "1.0.0", "peerDependencies": {"five": "*"}},
        "vendor/ten/index.js": "exports.n = 2 * require('five').n;\n",
        "shop.js": SHOP_JS, "yarn.lock": "", ".gitignore": ".pnp.*\n.yarn\n",
        "package.json": {"scripts": {"test": "node --test shop.test.js", **scripts},
                         "dependencies": {"five": "file:vendor/five", "ten": "file:vendor/ten"}}})
    project.run("yarn", "install", env=env)
    project.commit()
    project.replace("shop.js", *PRICE_FIX)
    project.write("shop.test.js", """
        const { test } = require('node:test'), assert = require('assert'), { price } = require('./shop.js');
        test('ten', () => assert.equal(price(require('ten').n), 90));
        """)
    project.commit("Fix the discount")
    (finding,) = project.pawl("adopt", "--since", "HEAD^", env=env).findings
    project.commit()
    assert project.pawl("verify", "--ci", env=env).row(finding)["proof"] == "undo"


def test_a_move_to_modules_keeps_the_guard(tmp_path):
    code = "exports.price = (n) => {\n  return n > 10 ? 9 * n : 10 * n;\n};\n"
    project = Project.create(tmp_path, files={"shop.js": code, "package.json": {"scripts": {"test": "node --test"}}})
    shop = guard_one_fix(project, "shop.js", "shop.test.js", """
        const { test } = require('node:test'), assert = require('assert'), { price } = require('./shop.js');
        test('ten', () => assert.equal(price(10), 90));
        """)
    project.git("rm", "-q", "shop.js", "shop.test.js")
    project.write("shop.mjs", code.replace("exports.", "export const ").replace(*PRICE_FIX))
    project.write("shop.test.mjs", """
        import { test } from 'node:test'; import assert from 'assert'; import { price } from './shop.mjs';
        test('ten', () => assert.equal(price(10), 90));
        """)
    project.commit()
    assert project.pawl("verify", "--ci", "--strict").row(shop.findings[0])["proof"] == "undo"


@pytest.mark.parametrize("makefile", ["", "test: ; go test -race ./...\n"], ids=["only_the_fix", "makefile"])
def test_go_gets_the_race_detector(tmp_path, makefile):
    racy = "func Add() { count++ }"
    fixed = "func Add() { lock.Lock(); count++; lock.Unlock() }"
    project = Project.create(tmp_path, files={
        "go.mod": "module shop\n", "Makefile": makefile,
        "shop.go": f'package shop\nimport "sync"\nvar lock sync.Mutex\nvar count int\n{racy}\n'})
    project.replace("shop.go", racy, fixed)
    project.write("shop_test.go", 'package shop\nimport "testing"\nfunc TestAdd(t *testing.T) {\n'
                  "\tdone := make(chan bool)\n\tgo func() { Add(); done <- true }()\n\tAdd()\n\t<-done\n}\n")
    project.commit("Fix the race")
    assert [one["regression"] for one in project.pawl("adopt", "--since", "HEAD^").json["findings"]] == ["saved"]
    project.commit("Guard it")
    assert list(project.pawl("verify", "--ci").verdicts.values()) == ["passed"]
    project.replace("shop.go", fixed, racy)
    assert list(project.pawl("verify", "--ci", code=1).verdicts.values()) == ["reproduced"]


@pytest.mark.parametrize("folder, check, is_guarded", [
    ("src", "assert.equal(shop.price(10), 90)", True), ("lib", "assert.equal(shop.price(10), 90)", True),
    ("src", "assert.equal(shop.price(10), built.price(10))", False)])
def test_a_red_that_was_seen_with_todays_build_has_to_hold_with_a_new_one(tmp_path, folder, check, is_guarded):
    scripts = {"build": "cp -r src lib", "test": "node --test"}
    project = Project.create(tmp_path, files={
        "src/shop.js": SHOP_JS, ".gitignore": "/lib", "package.json": {"scripts": scripts}})
    project.replace("src/shop.js", *PRICE_FIX)
    project.write("test/shop.test.js", f"""
        const assert = require('assert'), test = require('node:test');
        const built = require('../lib/shop.js'), shop = require('../{folder}/shop.js');
        test('ten', () => {{ {check}; }});
        """)
    project.commit("Fix the discount")
    (row,) = project.pawl("adopt", "--since", "HEAD^").json["changes"]
    assert (row["state"] == "guarded") == is_guarded
