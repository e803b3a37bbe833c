"""`init` on projects as they are, and the targets that it writes. The manual's recipes cover each build system."""

import json
import re

from project import SOURCE, Project

EXAMPLE = SOURCE / "docs/examples/c"
HARNESS = (EXAMPLE / "fuzz/escape_fuzzer.c").read_text()


def targets_of(project):
    return json.loads(re.sub(r"(?m)^\s*// Mine.*", "", project.read("pawl.json").lstrip("\ufeff")))["targets"]


def test_a_cmake_project_in_a_subfolder(tmp_path):
    project = Project.create(tmp_path, files={
        **{f"lib/src/{name}": (EXAMPLE / name).read_text() for name in ("escape.c", "escape.h")},
        "lib/fuzz/escape.c": "#if LEVEL != 2\n#error no level\n#endif\n" + HARNESS,
        "lib/fuzz/broken.c": "#include <absent.h>\n" + HARNESS,
        "lib/fuzz/corpus/seed": "a", "lib/fuzz/words.dict": '"%"\n', "lib/other.c": "int other;",
        "release.py": "open('VERSION', 'w').write('2')\n",
        "lib/CMakeLists.txt": """
            cmake_minimum_required(VERSION 3.21)
            project(escape C)
            add_library(other other.c)
            add_library(escape src/escape.c)
            option(ESCAPE_FUZZERS "" OFF)
            if(ESCAPE_FUZZERS)
              add_executable(fuzzer fuzz/escape.c)
              target_compile_definitions(fuzzer PRIVATE LEVEL=2)
              target_link_libraries(fuzzer escape)
              message(FATAL_ERROR "there is no fuzzing engine")
            endif()
            """})
    outcome = project.pawl("init")
    assert targets_of(project) == {"escape": {
        "kind": "native", "harness": ["lib/fuzz/escape.c"], "project": "lib", "link": ["escape"],
        "flags": ["-DLEVEL=2", "-Ilib/src"], "corpus": ["lib/fuzz/corpus"], "dictionary": "lib/fuzz/words.dict",
        "test": "c", "expected": []}}
    assert re.search(r"(?s)broken.c was left out.*absent.h", outcome.text)
    assert project.git("status", "--short") == "?? pawl.json"


def test_init_again_keeps_what_is_there_and_the_target_goes_from_red_to_green(tmp_path):
    makefile = "tool: escape.o\n\ttouch tool\nescape.o: CFLAGS = -O2 -I.\n"
    project = Project.create(tmp_path, EXAMPLE, {"Makefile": makefile})
    own = '\ufeff{\r\n  // Mine, with "targets": {}.\r\n  "replays": 2\r\n}\r\n'
    project.write("pawl.json", own.encode())
    assert project.pawl("init").json["targets"] == ["escape_fuzzer"]
    text = (project.root / "pawl.json").read_bytes().decode()
    assert text.startswith(own[:2]) and text.endswith(own[2:]) and "\n" not in text.replace("\r\n", "")
    assert targets_of(project)["escape_fuzzer"]["sources"] == ["escape.c"]
    assert project.pawl("init").json["written"] == []

    (finding,) = project.pawl("scan", "--time", 1, "--save-artifacts", code=1).findings
    project.commit()
    project.replace("escape.c", "== '%')", "== '%' && i + 1 < size)")
    project.commit()
    assert project.pawl("verify", "--ci").verdict(finding) == "passed"
    assert project.pawl("prove", "--revert").verdict(finding) == "proven"
    project.replace(finding["test"]["file"], "  LLVMFuzzerTestOneInput(data, size);", "")
    assert project.pawl("rebind", finding["id"], code=None).verdict(finding) != "proven"


def test_thread_and_memory_are_detectors(tmp_path):
    targets = {name: {"kind": "native", "harness": "fuzz.c", "sources": "bugs.c", "sanitizers": [name], "test": "c"}
               for name in ("thread", "memory")}
    project = Project.create(tmp_path, files={"pawl.json": {"targets": targets}, "bugs.c": """
        #include <pthread.h>
        #include <stdlib.h>
        #include <unistd.h>
        int hits;
        void* count(void* p) { usleep(p ? 20000 : 0); ++hits; return p; }
        void race(void) { pthread_t t; pthread_create(&t, 0, count, 0); count(&t); pthread_join(t, 0); }
        void unset(void) { char* p = malloc(1); if (*p) ++hits; free(p); }
        """, "fuzz.c": """
        void race(void), unset(void);
        int LLVMFuzzerTestOneInput(const char* data, long size) { if (size) *data == 'r' ? race() : unset(); return 0; }
        """})
    findings = [project.save("thread", "r"), project.save("memory", "u")]
    assert [project.manifest(one)["receipt"]["detector"] for one in findings] == ["thread", "memory"]
    project.replace("bugs.c", "int hits", "_Atomic int hits")
    project.replace("bugs.c", "malloc(1)", "calloc(1, 1)")
    assert set(project.pawl("verify", "--ci").verdicts.values()) == {"passed"}
    project.configure("thread", sanitizers=["undefined"])
    assert project.pawl("verify", "--ci", code=2).verdict(findings[0]) == "not_run"
