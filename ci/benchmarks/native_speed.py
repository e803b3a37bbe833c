"""Triage and verifying for a native target, beside libFuzzer and ctest."""

from __future__ import annotations

import json
import random
import shutil
from pathlib import Path
from typing import Iterator

from scratch import Repository, compare, medians

HARNESS = """#include <cstdint>
#include <string>
int parse(const std::string& text);
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  parse(std::string(data, data + size));
  return 0;
}
"""


def write_library(repository: Repository, bugs: int, fixed: bool = False) -> None:
    """Each word such as <7> in the input leads to an overflow in a function of its own."""
    functions = "".join(f"static int word{n}(const int* table) {{\n  return table[{3 if fixed else 4}];\n}}\n"
                        for n in range(bugs))
    calls = "".join(f'  if (text.find("<{n}>") != text.npos) sum += word{n}(table);\n' for n in range(bugs))
    repository.write("parse.cpp", f"#include <string>\n{functions}int parse(const std::string& text) {{\n"
                     f"  int sum = 0, *table = new int[4]();\n{calls}  delete[] table;\n  return sum;\n}}\n")


def create(repository: Repository, bugs: int) -> None:
    write_library(repository, bugs)
    repository.write("harness.cpp", HARNESS)
    repository.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.19)\nproject(words CXX)\n"
                     "add_library(words parse.cpp)\nenable_testing()\n"
                     "include(tests/regressions/regressions.cmake OPTIONAL)\n")
    repository.write("pawl.json", json.dumps(
        {"targets": {"parse": {"kind": "native", "harness": ["harness.cpp"], "link": ["words"]}}}))
    repository.commit()


def build_fuzzer(repository: Repository) -> Path:
    fuzzer = repository.scratch / "fuzzer"
    repository.run("clang++", "-g", "-O1", "-fsanitize=fuzzer,address,undefined", "harness.cpp", "parse.cpp",
                   "-o", fuzzer)
    return fuzzer


def noise(dice: random.Random, size: int) -> str:
    return "".join(dice.choices("abcdefgh ,\n", k=size))


def triage(repository: Repository) -> Iterator[str]:
    create(repository, 5)
    dice, fuzzer = random.Random(1), build_fuzzer(repository)
    inputs = repository.inputs(f"{noise(dice, 200)}<{n % 5}>" for n in range(1000))
    sample = sorted(inputs.iterdir())[:50]

    def save() -> None:
        shutil.rmtree(repository.root / ".pawl", ignore_errors=True)
        assert len(repository.pawl("save", "parse", inputs)["findings"]) == 5

    by_hand, saved = medians(lambda: [repository.run(fuzzer, one, check=False) for one in sample], save, runs=3)
    yield compare("libFuzzer per input (50 inputs, times 20)", 20 * by_hand, "save", saved)


def verify_200(repository: Repository) -> Iterator[str]:
    create(repository, 200)
    repository.pawl("save", "parse", repository.inputs(f"<{n}>" for n in range(200)), "--minimize-time", 0)
    write_library(repository, 200, fixed=True)
    repository.commit()
    repository.commit()
    build = repository.scratch / "build"
    repository.run("cmake", "-S", ".", "-B", build, "-DPAWL_SANITIZE=ON")
    repository.run("cmake", "--build", build, "-j2")
    assert repository.run("ctest", "--test-dir", build).count(" Passed ") == 200
    guarded, plain, parallel = medians(lambda: repository.pawl("verify", "--ci"),
                                       lambda: repository.run("ctest", "--test-dir", build),
                                       lambda: repository.run("ctest", "--test-dir", build, "-j2"))
    yield compare("verify --ci", guarded, "ctest", plain)
    yield compare("verify --ci", guarded, "ctest -j2", parallel)
