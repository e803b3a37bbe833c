"""Hand-written tests of the frameworks that another tool runs. The manual's recipes adopt one of each."""

import shutil

import pytest
from project import Project

PROVE = {"on_edit": "prove"}
C_TEST = "int price(int);\nint main(void) {\n  return price(10) != 90;\n}\n"
CTEST = """
    cmake_minimum_required(VERSION 3.21)
    project(price C)
    option(PRICE_BUILD_TESTS "" OFF)
    if(PRICE_BUILD_TESTS)
      enable_testing()
      add_executable(checks price.c tests/checks.c)
      target_link_libraries(checks check_pic subunit m rt pthread)
      add_test(NAME checks COMMAND checks)
    endif()
    """
CHECK_TEST = """
    #include <check.h>
    int price(int);
    START_TEST(ten) { ck_assert_int_eq(price(10), 90); } END_TEST
    int main(void) {
      Suite* suite = suite_create("price");
      TCase* cases = tcase_create("all");
      tcase_add_test(cases, ten);
      suite_add_tcase(suite, cases);
      SRunner* runner = srunner_create(suite);
      srunner_run_all(runner, CK_NORMAL);
      const int failed = srunner_ntests_failed(runner);
      srunner_free(runner);
      return failed;
    }
    """
GO_TEST = """
    package price

    import (
        "strings"
        "testing"
    )

    func want() int { return 90 }

    func TestTen(t *testing.T) {
        t.Run("ten", func(t *testing.T) {
            if Price(10) != want() {
                t.Fatal("no discount")
            }
        })
    }

    func TestName(t *testing.T) { _ = strings.ToUpper(Name) }
    """
RUST_TESTS = "#[cfg(test)]\nmod tests {\n  #[test]\n  fn ten() {\n    assert_eq!(super::price(10), 90);\n  }\n}\n"
NODE_TEST = """
    const { describe, it } = require("node:test");
    const assert = require("node:assert");
    require("./support.js");
    const shop = require("../price.js");
    describe("price", () => {
      it(`ten (items) // or so`, () => { assert.equal(shop.price(10), 90); });
      it("one", () => { assert.match(`${shop.price(1)}`, /^10\\/*$/); });
    });
    """


class Shop:
    """One folder of the manual's example, with the fix and these files in one commit."""

    def __init__(self, scratch, language, product, files, config=None):
        self.project, self.product = Project.create(scratch, f"price/{language}"), product
        self.project.write("pawl.json", {**PROVE, **(config or {})})
        self.start = self.project.commit()
        self.project.replace(product, "> 10", ">= 10")
        for name, text in files.items():
            self.project.append(name, text)
        self.project.commit("Give ten items the discount")

    def adopt_history(self):
        outcome = self.project.pawl("adopt", "--since", self.start)
        (self.finding,) = outcome.findings
        self.base = self.project.commit()
        return outcome

    def verdict_after(self, *edits):
        self.project.reset(self.base)
        for name, old, new in edits:
            self.project.replace(name, old, new) if old else self.project.append(name, new)
        self.project.commit()
        before = self.project.state()
        self.row = self.project.pawl("verify", "--ci", "--base", self.base, code=None).row(self.finding)
        assert self.project.state() == before
        return self.row["verdict"]

    def verdict_with_the_bug(self, *edits):
        return self.verdict_after((self.product, ">= 10", "> 10"), *edits)


def test_go(tmp_path):
    shop = Shop(tmp_path, "go", "price.go", {"price_test.go": GO_TEST, "price.go": 'const Name = "shop"'})
    assert [one["why"] for one in shop.adopt_history().json["passed_over"]] == ["new_api"]
    assert shop.verdict_after() == "passed" and shop.row["evidence"] == "report"
    assert shop.verdict_with_the_bug() == "reproduced"
    assert shop.verdict_after(("price_test.go", "no discount", "too dear")) == "passed" and shop.row["reproved"]
    assert shop.verdict_after(("price_test.go", "return 90", "return Price(10)")) == "weakened"
    assert shop.verdict_after(("price_test.go", "package price", "//go:build never\n\npackage price")) == "not_run"
    idle = 'package price\nimport "testing"\nfunc TestMain(m *testing.M) {}'
    assert shop.verdict_with_the_bug(("main_test.go", "", idle)) == "not_run"


def test_a_go_fix_that_is_older_than_go_mod(tmp_path):
    project = Project.create(tmp_path, "price/go")
    module = project.read("go.mod")
    project.run("git", "rm", "-q", "go.mod")
    start = project.commit()
    project.replace("price.go", "> 10", ">= 10")
    project.write("price_test.go", GO_TEST.replace("ToUpper(Name)", 'ToUpper("")'))
    project.commit("Give ten items the discount")
    project.write("go.mod", module)
    project.append("price.go", 'const Name = "shop"')
    project.write("name_test.go", "package price\nvar shown = Name\n")
    project.commit()
    (finding,) = project.pawl("adopt", "--since", start).findings
    assert finding["test"]["name"] == "TestTen"


def test_rust_inline(tmp_path):
    shop = Shop(tmp_path, "rust", "src/lib.rs", {"src/lib.rs": RUST_TESTS})
    shop.adopt_history()
    (hunk,) = shop.project.manifest(shop.finding)["proof"]["undo"]
    assert len(hunk["fixed"]) == 1 and ">= 10" in hunk["fixed"][0]
    assert shop.verdict_after(("src/lib.rs", "pub fn", "pub fn other() {}\npub fn")) == "passed"
    assert "reproved" not in shop.row
    assert shop.verdict_with_the_bug() == "reproduced"
    assert shop.verdict_after(("src/lib.rs", "price(10), 90", "price(11), 99")) == "weakened"
    assert shop.verdict_after(("src/lib.rs", "#[test]", "#[test]\n#[ignore]")) == "not_run"
    assert shop.project.pawl("prove", code=2).verdict(shop.finding) == "not_run"


def test_rust_in_a_module_of_an_integration_test(tmp_path):
    shop = Shop(tmp_path, "rust", "src/lib.rs", {
        "tests/all/main.rs": "mod bulk;",
        "tests/all/bulk.rs": "#[test]\nfn ten() { assert_eq!(price::price(10), 90); }"})
    (finding,) = shop.project.pawl("adopt", "tests/all/bulk.rs::bulk::ten").findings
    assert finding["test"]["name"] == "ten"
    assert shop.project.pawl("prove").verdict(finding) == "proven"


def test_node(tmp_path):
    shop = Shop(tmp_path, "js", "price.js", {"test/price.test.js": NODE_TEST, "test/support.js": "// Nothing yet."})
    assert [one["why"] for one in shop.adopt_history().json["passed_over"]] == ["passes_without_fix"]
    assert shop.finding["test"]["name"] == "price > ten (items) // or so"
    assert shop.verdict_with_the_bug() == "reproduced"
    assert shop.verdict_after(("test/price.test.js", "describe(", "describe.skip(")) == "not_run"
    assert shop.verdict_after(("test/support.js", "", 'require("../price.js").price = () => 90;')) == "weakened"
    assert shop.verdict_after(("test/price.test.js", "ten (items)", "ten")) == "passed"
    assert shop.project.pawl("rebind", "--all").verdict(shop.finding) == "proven"


def test_a_program_that_ctest_runs(tmp_path):
    shop = Shop(tmp_path, "c", "price.c", {"CMakeLists.txt": CTEST, "tests/checks.c": CHECK_TEST})
    shop.adopt_history()
    assert shop.finding["signature"]["function"] == "START_TEST"
    assert shop.verdict_after() == "passed" and shop.row["evidence"] == "proof"
    assert shop.verdict_with_the_bug() == "reproduced"
    assert shop.verdict_after(("tests/checks.c", "tcase_add_test(cases, ten);", "")) == "weakened"
    lenient = "set_tests_properties(checks PROPERTIES PASS_REGULAR_EXPRESSION .)\nendif()"
    assert shop.verdict_after(("CMakeLists.txt", "endif()", lenient)) == "weakened"
    assert shop.verdict_with_the_bug(("CMakeLists.txt", "endif()", lenient)) == "weakened"


def test_a_runner_with_a_report(tmp_path):
    script = """
        result=$(./checks || echo '<failure/>')
        other="<testcase name='x'><failure/></testcase>"
        echo "<testsuite><testcase name='ten'>$result</testcase>$other</testsuite>" > r
        exit 1
        """
    runner = {"files": "tests/*.c", "build": "cc price.c tests/*.c -o checks", "argv": ["sh", "run.sh"], "junit": "r"}
    shop = Shop(tmp_path, "c", "price.c", {"tests/checks.c": C_TEST, "run.sh": script}, {"runners": {"own": runner}})
    (shop.finding,) = shop.project.pawl("adopt", "tests/checks.c::ten", "--fix", "HEAD").findings
    shop.base = shop.project.commit()
    assert shop.verdict_after() == "passed" and shop.row["evidence"] == "report"
    assert shop.verdict_with_the_bug() == "reproduced"
    assert shop.verdict_after(("run.sh", "name='ten'", "name='often'")) == "not_run"
    assert shop.verdict_after(("run.sh", "./checks", "true")) == "weakened"


def test_a_build_that_breaks_is_no_failing_test(tmp_path):
    runner = {"files": "tests/*.c", "argv": ["sh", "-c", "cc -Werror price.c {file} -o checks && ./checks"]}
    files = {"price.c": "int added(void) { return 0; }",
             "tests/checks.c": "int added(void); int main() { return added(); }"}
    shop = Shop(tmp_path, "c", "price.c", files, {"runners": {"own": runner}})
    outcome = shop.project.pawl("adopt", "--since", shop.start)
    assert outcome.findings == [] and [one["why"] for one in outcome.json["passed_over"]] == ["new_api"]


@pytest.mark.parametrize("file, text, cause", [
    ("test/price_spec.rb", "describe 'price'", "no test framework that pawl knows"),
    ("test/price.test.js", "it('ten', () => {});", "uses another framework")])
def test_an_unknown_framework_is_named_with_the_runner_to_write(tmp_path, file, text, cause):
    said = Shop(tmp_path, "js", "price.js", {file: text}).project.pawl("adopt", file, code=None).text
    assert cause in said and "runners" in said


def test_a_missing_toolchain_stops_only_its_own_tests(tmp_path):
    shop = Shop(tmp_path, "rust", "src/lib.rs", {"src/lib.rs": RUST_TESTS})
    shop.adopt_history()
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/sh").symlink_to(shutil.which("sh"))
    bare = {"PATH": str(tmp_path / "bin")}
    assert shop.project.pawl("check", env=bare).verdict(shop.finding) == "intact"
    row = shop.project.pawl("verify", "--ci", env=bare, code=2).row(shop.finding)
    assert row["verdict"] == "not_run" and "cargo" in row["reason"]
