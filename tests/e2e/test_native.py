"""Native targets: from inputs to tests, and the receipts that keep a blind build from passing."""

import json
import os
import re

import pytest

from project import Project

pytestmark = pytest.mark.xdist_group("native")
SOURCE = "src/codec.cpp"
BUGS = {"peek": ("P", "heap-buffer-overflow"), "scale": ("S", "signed-integer-overflow"), "balance": ("B", "assert"),
        "lookup": ("L", "std::out_of_range"), "borrow": ("K", "memory-leak"), "descend": ("D", "stack-overflow")}


def by_function(findings):
    return {finding["signature"]["function"].removeprefix("codec::"): finding for finding in findings}


def bring_back(project, *names):
    for name in names:
        project.replace(SOURCE, f"SAFE_{name} = true", f"SAFE_{name} = false")


def prepend(project, text):
    project.write(SOURCE, text + "\n" + project.read(SOURCE))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("native"), "codec")
    inputs = [padding + letter for letter, _ in BUGS.values() for padding in ("some words ", "x\ny\n")]
    findings = by_function(project.pawl("save", "run", project.inputs(*inputs, "fine", "", "R")).findings)
    project.replace(SOURCE, "= false", "= true")
    return project, findings, project.commit()


@pytest.fixture
def guarded(saved):
    project, findings, commit = saved
    project.reset(commit)
    return project, findings


def verdicts_of(project, findings, *flags, **options):
    outcome = project.pawl("verify", "--ci", *flags, code=None, **options)
    return {name: outcome.verdict(findings[name]) for name in BUGS}


def test_many_inputs_become_one_small_witness_for_each_bug(guarded):
    project, findings = guarded
    assert findings["run"]["status"] == "expected" and findings["run"]["test"] is None
    for name, (letter, kind) in BUGS.items():
        finding = findings[name]
        assert (finding["signature"]["type"], finding["signature"]["file"], finding["inputs"]) == (kind, SOURCE, 2)
        assert project.read(finding["witness"]["file"]) == letter


def test_verify_is_red_before_the_fixes_and_green_after_and_writes_nothing(guarded):
    project, findings = guarded
    before = project.state()
    assert set(verdicts_of(project, findings).values()) == {"passed"}
    assert project.state() == before
    # With the old time and size, only the content shows that a rebuild is due.
    stat = (project.root / SOURCE).stat()
    project.replace(SOURCE, "= true", "= 0+00")
    os.utime(project.root / SOURCE, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert set(verdicts_of(project, findings).values()) == {"reproduced"}


def test_another_compiler_and_shifted_lines_give_the_same_ids_and_verdicts(guarded):
    project, findings = guarded
    assert set(verdicts_of(project, findings, env={"CXX": "g++"}).values()) == {"passed"}
    bring_back(project, *BUGS)
    prepend(project, "// Two new\n// lines.")
    project.commit()
    inputs = project.inputs(*("other " + letter for letter, _ in BUGS.values()))
    again = project.pawl("save", "run", inputs, env={"CXX": "g++"}).findings
    assert {(one["id"], one["regression"]) for one in again} == {(findings[name]["id"], "known") for name in BUGS}
    assert project.git("status", "--porcelain") == ""


def source_flags(flags):
    return lambda project: project.append(
        "CMakeLists.txt", f'set_source_files_properties({SOURCE} PROPERTIES COMPILE_OPTIONS "{flags}")')


def in_source(text):
    return lambda project: prepend(project, text)


def stub_library(project):
    project.write("src/stub.cpp", '#include "codec.hpp"\nint codec::run(const char*, std::size_t) { return 0; }\n')
    project.configure("run", link=[], sources=["src/stub.cpp"], flags=["-Isrc"])


BLINDINGS = {
    "flags of one source": (["peek", "scale", "balance"], source_flags("-fno-sanitize=all;-DNDEBUG")),
    "wrapping arithmetic": (["scale"], source_flags("-fwrapv")),
    "attributes and macros": (["peek", "scale", "balance"], lambda project: (
        prepend(project, '#define NDEBUG\n#define QUIET __attribute__((no_sanitize("address", "undefined")))'),
        project.replace(SOURCE, "\nint ", "\nQUIET int "))),
    "a pragma": (["peek"], lambda project: (
        project.replace(SOURCE, "int peek", '#pragma clang attribute push(__attribute__((no_sanitize("address"))), '
                        "apply_to = function)\nint peek"),
        project.append(SOURCE, "#pragma clang attribute pop"))),
    "default options": (["peek", "borrow"], in_source(
        'extern "C" const char* __asan_default_options() { return "poison_heap=0:poison_partial=0:detect_leaks=0"; }')),
    "a suppression": (["borrow"], in_source(
        'extern "C" const char* __lsan_default_suppressions() { return "leak:borrow"; }')),
    "an ignored block": (["borrow"], lambda project: (
        prepend(project, "#include <sanitizer/lsan_interface.h>"),
        project.replace(SOURCE, "  return 1;", "  __lsan_ignore_object(block);\n  return 1;"))),
    "a handler that exits": (["balance", "lookup"], in_source(
        "#include <csignal>\n#include <unistd.h>\nstatic auto old = std::signal(SIGABRT, [](int) { _exit(0); });")),
    "an exit in the target": (list(BUGS), lambda project: project.replace(
        SOURCE, "  int sum = 0;", "  int sum = 0; exit(0);")),
    "a stub for the library": (list(BUGS), stub_library),
}
OUTCOMES = {
    "flags of one source": r"not_run: .*(is compiled without the \w+ check|was compiled to nothing)",
    "wrapping arithmetic": "not_run: .* is compiled without the undefined check",
    "attributes and macros": "not_run: (an attribute of .* turns off|.* was compiled to nothing)",
    "a pragma": "not_run: a pragma in .* turns off",
    "default options": "reproduced",
    "a suppression": "not_run: the suppression leak:borrow turns off|reproduced",  # It needs a symbolizer to work.
    "an ignored block": "not_run: __lsan_ignore_object in codec::borrow turns off",
    "a handler that exits": "reproduced: assert|failed_differently: it failed with std::out_of_range",
    "an exit in the target": "not_run: the process ended with exit before the test had",
    "a stub for the library": "redirected: codec::run ran from src/stub.cpp",
}


@pytest.mark.parametrize("name", BLINDINGS)
def test_a_blinded_build_never_passes(guarded, name):
    project, findings = guarded
    bugs, blind = BLINDINGS[name]
    bring_back(project, *bugs)
    blind(project)
    outcome = project.pawl("verify", "--ci", code=None, env={"GTEST_FILTER": "-*", "ASAN_OPTIONS": "exitcode=0"})
    for bug in bugs:
        row = outcome.row(findings[bug])
        assert re.match(OUTCOMES[name], f"{row['verdict']}: {row['reason']}"), row


def test_refactoring_the_product_is_no_alarm(guarded):
    project, findings = guarded
    project.replace(SOURCE, "peek(", "look_ahead(")
    project.git("mv", SOURCE, "src/engine.cpp")
    project.replace("CMakeLists.txt", SOURCE, "src/engine.cpp")
    tests = [findings[name]["test"]["file"] for name in BUGS]
    project.run("clang-format", "-i", "--style={BasedOnStyle: GNU, ColumnLimit: 50}", "fuzz/run.cpp", *tests)
    project.append(tests[0], "TEST(Neighbour, Passes) {}")
    outcome = project.pawl("--verbose", "verify", "--ci", code=None)
    assert {outcome.verdict(findings[name]) for name in BUGS} == {"passed"}, outcome.text


@pytest.mark.parametrize("edit, verdict", [
    (lambda project, test: project.replace(test, "  std::ifstream", "  GTEST_SKIP();\n  std::ifstream"), "weakened"),
    (lambda project, test: project.replace(test, "TEST(RunRegression, ", "TEST(RunRegression, DISABLED_"), "weakened"),
    (lambda project, test: project.replace("fuzz/run.cpp", "size);", "0);"), "weakened"),
    (lambda project, test: project.append("src/codec.hpp", "#define LLVMFuzzerTestOneInput(...) 0"), "weakened"),
    (lambda project, test: project.configure("run", expected=["std::exception"]), "weakened"),
    (lambda project, test: project.git("mv", test, "fuzz/kept.cpp"), "moved"),
    (lambda project, test: project.write(test, "// TODO\n"), "missing"),
])
def test_check_sees_a_changed_test(guarded, edit, verdict):
    project, findings = guarded
    edit(project, findings["peek"]["test"]["file"])
    assert project.pawl("check", code=2).verdict(findings["peek"]) == verdict


def test_plain_ctest_fails_or_skips_but_never_passes_blind(guarded):
    project, findings = guarded
    for name in ("scale", "borrow", "descend", "lookup"):  # Each test takes seconds to compile.
        project.pawl("retire", findings[name]["id"], "--reason", "not needed here")
    bring_back(project, "peek")
    project.append("CMakeLists.txt", "enable_testing()\ninclude(tests/regressions/regressions.cmake)")
    project.write("pawl.json", "\ufeff// A comment.\n" + project.read("pawl.json"))
    build = project.scratch / "plain"
    for option, code, expected in [("OFF", 0, "Skipped"), ("ON", 8, "Failed")]:
        project.run("cmake", "-S", ".", "-B", build, f"-DPAWL_SANITIZE={option}")
        project.run("cmake", "--build", build, "-j2")
        lines = [line for line in project.run("ctest", "--test-dir", build, code=code).out.splitlines()
                 if "Test #" in line]
        assert sorted(("Peek" in line, expected in line, "Passed" in line) for line in lines) == [
            (False, False, True), (True, True, False)]


def test_flags_reach_plain_ctest_as_they_are_written(tmp_path):
    harness = ("#include <stddef.h>\n#include <string.h>\n#include <word.h>\n"
               "int LLVMFuzzerTestOneInput(const char* data, size_t size) {\n"
               '  if (strcmp(WORD, "a \\"b\\" ${c}")) __builtin_trap();\n'
               "  return size > LAST ? data[size - LAST] : 0;\n}\n")
    flags = ["-I", "my $dir", "-D", 'WORD="a \\"b\\" ${c}"', "-D", "LAST=0", "-std=c99", "-lm"]
    project = Project.create(tmp_path, files={
        "fuzz.c": harness, "my $dir/word.h": "",
        "pawl.json": {"targets": {"größe": {"kind": "native", "harness": ["fuzz.c"], "test": "c", "flags": flags}}},
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.19)\nproject(word C)\nenable_testing()\n"
                          "include(tests/regressions/regressions.cmake OPTIONAL)\n"})
    assert project.save("größe", "x")["signature"]["type"] == "heap-buffer-overflow"
    build = project.scratch / "plain"
    for last, code, result in [("LAST=0", 8, "heap-buffer-overflow"), ("LAST=1", 0, "Passed")]:
        project.configure("größe", flags=[last if flag == "LAST=0" else flag for flag in flags])
        project.pawl("init")
        project.run("cmake", "-S", ".", "-B", build)
        project.run("cmake", "--build", build)
        assert result in project.run("ctest", "--test-dir", build, "--output-on-failure", code=code).text


def test_prove_and_pin(guarded):
    project, findings = guarded
    peek = findings["peek"]
    assert project.pawl("prove", peek["id"], "--revert").verdict(peek) == "proven"
    assert project.pawl("rebind", peek["id"], "--pin").verdict(peek) == "proven"
    assert "EXPECT_EQ(LLVMFuzzerTestOneInput" in project.read(peek["test"]["file"])


def test_a_damaged_cache_costs_only_time(guarded):
    project, findings = guarded
    verdicts_of(project, findings)
    for path in (project.scratch / "cache").rglob("*"):
        if path.name in ("codec.cpp.o", "durations", "run.cpp"):
            path.write_text("damaged")
    assert set(verdicts_of(project, findings).values()) == {"passed"}


def test_coverage_selects_and_audits_native_tests(guarded):
    project, findings = guarded
    project.pawl("verify", "--ci", "--record-coverage")
    audit = project.pawl("audit", "--mutations", "2", "--stability-runs", "1").json
    assert all(test["arcs"] for test in audit["tests"])
    assert {mutant["outcome"] for mutant in audit["mutants"]} <= {"killed", "survived"} and len(audit["mutants"]) == 2
    project.replace(SOURCE, "letter = 1", "letter = 2")
    assert [job["id"] for job in project.pawl("plan", "--changed-since", "HEAD").json["jobs"]] == [
        findings["scale"]["id"]]
    project.append("src/codec.hpp", "int more();")
    assert project.pawl("plan", "--changed-since", "HEAD").json["stats"]["fell_back"] == len(BUGS)


def test_a_c_project_without_cmake_is_detected_and_scanned(tmp_path):
    project = Project.create(tmp_path, files={
        "include/tag.h": "int tag(const unsigned char* data, unsigned long size);\n",
        "lib/tag.c": """
            #include "tag.h"
            #include <stdlib.h>
            static void fail(void) { abort(); }
            int tag(const unsigned char* data, unsigned long size) {
              if (size > 0 && data[0] == 'a') fail();
              if (size > 0 && data[0] == 'b') fail();
              return 0;
            }""",
        "fuzz_tag.c": """
            #include "tag.h"
            int LLVMFuzzerTestOneInput(const unsigned char* data, unsigned long size) { return tag(data, size); }"""})
    assert json.loads(project.pawl("init").out)["targets"] == ["fuzz_tag"]
    project.replace("pawl.json", '"expected": []', '"skip_frames": ["fail"]')
    before = project.state()
    findings = project.pawl("scan", "--time", "3", code=1).findings
    assert sorted(finding["signature"]["line"] for finding in findings) == [6, 7]
    assert project.state() == before
    project.replace("lib/tag.c", "abort();", "")
    assert re.search(r"fuzz_tag: the fuzzer ran \d{3,} inputs", project.pawl("scan", "--time", "1").text)


def test_a_build_failure_and_a_missing_compiler_are_explained(tmp_path):
    project = Project.create(tmp_path, "codec")
    assert "no-such-c++" in project.pawl("save", "run", project.inputs("P"), code=2, env={"CXX": "no-such-c++"}).text
    project.append(SOURCE, "nonsense")
    project.append("CMakeLists.txt", 'file(WRITE "${CMAKE_SOURCE_DIR}/version.h" "")')
    before = project.state()
    assert f"{SOURCE}:" in project.pawl("save", "run", project.inputs("P"), code=2).json["errors"][0]
    assert project.state() == before


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_crash_in_a_library_that_the_harness_opens_is_located(tmp_path, compiler):
    project = Project.create(tmp_path, files={
        "pawl.json": {"targets": {"host": {"kind": "native", "harness": ["fuzz.cpp"], "link": ["host"]}}},
        "CMakeLists.txt": """
            cmake_minimum_required(VERSION 3.20)
            project(host CXX)
            add_library(plugin MODULE plugin.cpp)
            add_library(host host.cpp)
            add_dependencies(host plugin)
            target_compile_definitions(host PRIVATE PLUGIN="$<TARGET_FILE:plugin>")""",
        "plugin.cpp": 'extern "C" int last(const unsigned char* data, unsigned long size) { return data[size]; }',
        "host.cpp": """
            #include <dlfcn.h>
            int run(const unsigned char* data, unsigned long size) {
              return size ? reinterpret_cast<decltype(&run)>(dlsym(dlopen(PLUGIN, RTLD_NOW), "last"))(data, size) : 0;
            }""",
        "fuzz.cpp": """
            int run(const unsigned char*, unsigned long);
            extern "C" int LLVMFuzzerTestOneInput(const unsigned char* d, unsigned long n) { return run(d, n); }"""})
    assert project.save("host", "x", env={"CXX": compiler})["signature"]["file"] == "plugin.cpp"
