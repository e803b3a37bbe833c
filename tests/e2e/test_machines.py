"""The cache, and machines and repositories that are out of the ordinary."""

import os
import resource

import pytest
from project import PAWL, command_project

BULKY = "head -c 3000000 /dev/zero > bulk"


def built_project(scratch):
    scratch.mkdir()
    project = command_project(scratch, build=BULKY)
    project.save("tool", "bad", "--minimize-time", 0)
    return project


def test_the_cache_drops_what_was_unused_longest(tmp_path):
    projects = [built_project(tmp_path / name) for name in "abc"]
    cache = tmp_path / "cache"
    foreign = cache / "0123456789abcdef/data"
    foreign.mkdir(parents=True)
    os.utime(foreign, (0, 0))
    copies = []
    for project in [*projects[:2], projects[0], projects[2]]:
        project.pawl("verify", "--ci", code=1, env={"PAWL_CACHE_DIR": str(cache), "PAWL_CACHE_LIMIT_MB": "7"})
        copies.append(set(cache.glob("*/*/tree/bulk")))
    assert [len(found) for found in copies] == [1, 2, 2, 2]
    assert copies[0] < copies[3] and not copies[1] <= copies[3] and foreign.exists()
    assert "no number" in projects[0].pawl("check", code=2, env={"PAWL_CACHE_LIMIT_MB": "5G"}).text


def test_a_cache_in_the_checkout_ignores_itself(tmp_path):
    project = built_project(tmp_path / "a")
    project.commit()
    project.pawl("verify", "--ci", code=1, env={"PAWL_CACHE_DIR": str(project.root / ".pawl-cache")})
    assert list(project.root.glob(".pawl-cache/*/*/tree/bulk")) and project.git("status", "--short") == ""


def test_running_out_of_memory_is_a_message(tmp_path):
    project = command_project(tmp_path)
    project.write("pawl.json", '{"suite": {"tests": [' + "{}," * 5_000_000 + "{}]}}")
    limit = (400 << 20,) * 2
    outcome = project.run(PAWL, "check", code=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit))
    assert "out of memory" in outcome.text


@pytest.mark.parametrize("extension, value, code, said", [
    ("relativeWorktrees", "true", 0, "passed"), ("refStorage", "reftable", 2, "git refs migrate")])
def test_extensions_of_current_git(guarded_command, extension, value, code, said):
    project = guarded_command[0]
    project.git("config", "core.repositoryFormatVersion", "1")
    project.git("config", f"extensions.{extension}", value)
    assert said in project.pawl("verify", "--ci", code=code).text


def test_an_index_without_its_hash(guarded_command):
    project, finding, _ = guarded_command
    index = project.root / ".git/index"
    index.write_bytes(index.read_bytes()[:-20] + bytes(20))
    assert project.pawl("verify", "--ci", "--changed-since", "HEAD^").verdict(finding) == "passed"


def test_a_proof_in_a_repository_too_large_to_copy(tmp_path):
    project = command_project(tmp_path)
    for number in range(3200):
        project.write(f"shop/part{number % 4}/m{number}.py", "def cost(n):\n    return n\n")
    start = project.commit()
    project.replace("shop/part1/m1.py", "return n", "return abs(n)")
    project.write("tests/test_cost.py", "from shop.part1.m1 import cost\ndef test_cost():\n    assert cost(-1) == 1\n")
    project.commit()
    (finding,) = project.pawl("adopt", "--since", start).findings
    assert project.pawl("prove", "--revert").verdict(finding) == "proven"
    assert project.git("status", "--short", "shop") == ""
