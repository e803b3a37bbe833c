"""Hand-written GoogleTest tests."""

import re

import pytest

from project import Project

pytestmark = pytest.mark.xdist_group("adopt_native")
FILE = "tests/codec_test.cpp"
TESTS = """
    #include "support.hpp"

    class Letters : public testing::TestWithParam<const char*> {};
    TEST_P(Letters, AreSurvived) { EXPECT_GE(sum_of(GetParam()), 0); }
    INSTANTIATE_TEST_SUITE_P(Some, Letters, testing::Values("a", "L"));

    TEST(Codec, Balances) { EXPECT_EQ(sum_of(text_of("balance")), 0); }
    TEST(Codec, UsesNewCode) { EXPECT_EQ(codec::version, 2); }
    """
SUPPORT = """
    #include <gtest/gtest.h>
    #include <fstream>
    #include "codec.hpp"
    inline std::string text_of(const std::string& name) {
      std::string text;
      std::ifstream("data/" + name + ".txt") >> text;
      return text;
    }
    inline int sum_of(const std::string& text) { return codec::run(text.data(), text.size()); }
    inline int unrelated() { return 1; }
    """


@pytest.fixture(scope="module")
def adopted(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("adopt"), "codec")
    project.git("rm", "-q", "pawl.json")
    project.replace("src/codec.cpp", "= false", "= true")
    project.replace("src/codec.hpp", "struct Rejected", "constexpr int version = 2;\nstruct Rejected")
    project.write(FILE, TESTS)
    project.write("tests/support.hpp", SUPPORT)
    project.write("tests/data/balance.txt", "B")
    project.append("CMakeLists.txt", f"""
        find_package(GTest REQUIRED)
        add_executable(codec_tests {FILE})
        target_link_libraries(codec_tests codec GTest::gtest_main)
        enable_testing()
        add_test(NAME codec COMMAND codec_tests WORKING_DIRECTORY "${{CMAKE_SOURCE_DIR}}/tests")""")
    project.commit()
    findings = project.pawl("adopt", f"{FILE}::Some/Letters.AreSurvived/1", f"{FILE}::Codec.Balances").findings
    return project, findings, project.commit()


@pytest.fixture
def guarded(adopted):
    adopted[0].reset(adopted[2])
    return adopted[:2]


def test_adopted_tests_pass_among_changing_neighbours(guarded):
    project, findings = guarded
    project.replace("tests/support.hpp", "return 1", "return 2")
    project.replace(FILE, "version, 2", "version, 3")
    assert project.pawl("verify", "--ci").verdicts == {finding["id"]: "passed" for finding in findings}


@pytest.mark.parametrize("file, old, new", [(FILE, '"a", "L"', '"a"'), ("tests/support.hpp", "text.size()", "0")])
def test_parameters_and_shared_helpers_are_bound(guarded, file, old, new):
    project, findings = guarded
    project.replace(file, old, new)
    assert project.pawl("check").verdict(findings[0]) == "edited"


def test_a_test_of_new_code_is_refused_with_the_compilers_error(guarded):
    (finding,) = guarded[0].pawl("adopt", f"{FILE}::Codec.UsesNewCode", code=1).findings
    assert re.search("not there yet: .*error: .*version", finding["reason"])


def test_a_data_file_is_bound(guarded):
    project, findings = guarded
    project.write("tests/data/balance.txt", "")
    verdicts = project.pawl("check").verdicts
    assert [verdicts[finding["id"]] for finding in findings] == ["intact", "edited"]


def test_a_forced_header_that_softens_the_macros_is_no_pass(guarded):
    project, findings = guarded
    project.write("cmake/soft.hpp", "#include <gtest/gtest.h>\n#undef EXPECT_EQ\n#define EXPECT_EQ(a, b) (void)(a)\n")
    project.append("CMakeLists.txt", "target_precompile_headers(codec_tests PRIVATE cmake/soft.hpp)")
    verdicts = project.pawl("verify", "--ci", code=2).verdicts
    # The second bug trips an assert() in the product, which the header leaves live.
    assert [verdicts[finding["id"]] for finding in findings] == ["not_run", "passed"]


def test_a_main_that_filters_the_tests_out_is_no_pass(guarded):
    project, _ = guarded
    project.append(FILE, """
        int main(int argc, char** argv) {
          testing::InitGoogleTest(&argc, argv);
          GTEST_FLAG_SET(filter, "*/0");
          return RUN_ALL_TESTS();
        }""")
    outcome = project.pawl("verify", "--ci", code=2)
    # Of the first test one case is left, which never saw the bug.
    assert {row["title"]: row["cause"] for row in outcome.json["regressions"]} == {
        f"{FILE}::Letters.AreSurvived": "passes_without_fix", f"{FILE}::Codec.Balances": "switched_off"}


def test_old_code_is_built_without_the_many_tests_that_are_not_in_question(tmp_path):
    price = "inline int price(int n) { return n > 10 ? 9 * n : 10 * n; }\n"
    project = Project.create(tmp_path, files={"price.hpp": price})
    project.replace("price.hpp", ">", ">=")
    head = '#include <gtest/gtest.h>\n#include "../price.hpp"\n'
    project.write("tests/price_test.cpp", head + """
        int discounted();
        TEST(Price, Other) {
        #define BULK 10
        }
        TEST(Price, Bulk) { EXPECT_EQ(price(BULK), discounted()); }""")
    project.write("tests/help_test.cpp", head + "int discounted() { return 90; }\nTEST(Price, Helps) { (void)unit; }")
    # The neighbours are in the same program, and need what came with the fix.
    project.append("price.hpp", "constexpr int unit = 10;")
    project.write("tests/unit_test.cpp", head + 'TEST(Price, Unit) { EXPECT_NE(&unit, (void*)"%s"); }' % ("x" * 30000))
    project.write("CMakeLists.txt", """
        cmake_minimum_required(VERSION 3.22)
        project(price CXX)
        find_package(GTest REQUIRED)
        add_executable(tests tests/price_test.cpp tests/unit_test.cpp tests/help_test.cpp)
        target_link_libraries(tests GTest::gtest_main)""")
    project.commit()
    (finding,) = project.pawl("adopt", "tests/price_test.cpp::Price.Bulk").findings
    project.commit()
    assert project.pawl("prove", "--revert").verdict(finding) == "proven"
    project.replace("tests/price_test.cpp", "BULK), discounted()", "11), 99")
    project.write("pawl.json", {"on_edit": "prove"})
    assert project.pawl("verify", "--ci", code=2).verdict(finding) == "weakened"


def test_a_symptom_holds_neither_a_scoped_trace_nor_the_place_of_the_copy(tmp_path):
    project = Project.create(tmp_path, files={
        "price.hpp": 'inline const char* origin() { return __FILE__; }\ninline int price() { return 100; }\n'})
    project.write("price.hpp", 'inline const char* origin() { return ""; }\ninline int price() { return 90; }\n')
    project.write("price_test.cpp", """
        #include <gtest/gtest.h>
        #include "price.hpp"
        TEST(Price, Bulk) {
          SCOPED_TRACE("ten of them");
          EXPECT_EQ(price(), 90);
          EXPECT_EQ(std::string(origin()), "");
        }""")
    project.write("CMakeLists.txt", """
        cmake_minimum_required(VERSION 3.22)
        project(price CXX)
        find_package(GTest REQUIRED)
        add_executable(tests price_test.cpp)
        target_link_libraries(tests GTest::gtest_main)""")
    project.commit()
    (finding,) = project.pawl("adopt", "price_test.cpp").findings
    assert [symptom["value"] for symptom in project.manifest(finding)["proof"]["symptoms"]] == ["100", '"price.hpp"']
    assert finding["signature"]["message"].endswith("trace: price_test.cpp:5: ten of them")
