"""Tests may share a port or a lock, as they do when their own tool runs one after another."""

from project import Project

TEST = """
    import fcntl, os, time
    import m{0}

    def is_free():
        with open(os.environ["SCRATCH"] + "/lock", "w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError:
                return False
            time.sleep(float(os.environ["HOLD"]))
            return True

    def test_{0}():
        assert is_free() and m{0}.is_bulk(10)
    """


def sharing_a_lock(tmp_path):
    project = Project.create(tmp_path, files={f"m{n}.py": "def is_bulk(n):\n    return n > 10\n" for n in (1, 2)})
    for n in 1, 2:
        project.replace(f"m{n}.py", ">", ">=")
        project.write(f"tests/m{n}_tests/test_{n}.py", TEST.format(n))
    project.commit("Fix the limits")
    # The lock fails the very check that the bug fails.
    assert len(project.pawl("-j2", "adopt", "--since", "HEAD^", env={"HOLD": "0.3"}).findings) == 2
    project.commit()
    return project


def test_a_failure_beside_other_jobs_is_no_verdict(tmp_path):
    project = sharing_a_lock(tmp_path)
    assert set(project.pawl("-j2", "verify", "--ci", env={"HOLD": "0.5"}).verdicts.values()) == {"passed"}


def test_a_failure_beside_other_jobs_is_no_proof(tmp_path):
    project = sharing_a_lock(tmp_path)
    for n in 1, 2:
        project.replace(f"tests/m{n}_tests/test_{n}.py", "(10)", "(11)")
    verdicts = project.pawl("-j2", "verify", "--ci", env={"HOLD": "0.3"}, code=2).verdicts
    assert set(verdicts.values()) == {"weakened"}


def four_fixes_in_c(tmp_path, shared, tested, first_goal, check):
    project = Project.create(tmp_path, files={
        "pawl.json": {"writable": [str(shared)], "replays": 2}, "test/cases.h": "",
        "shop.c": "".join(f"int over{n}(int count) {{ return count > {n}; }}\n" for n in range(4)),
        "test/checks.c": '#include <assert.h>\n#include "../shop.c"\nint main(void) {\n#include "cases.h"\n}\n',
        "Makefile": f"all: {first_goal}\ncheck: checks ; {check}\n"
                    "checks: shop.c test/cases.h ; cc -c test/checks.c && cc -o $@ checks.o\n"})
    project.git("tag", "start")
    for n in range(4):
        project.replace("shop.c", f"> {n}", f">= {n}")
        project.append("test/cases.h", f"assert(over{n}({n}));" if n < tested else f"assert(over{n}(9));")
        project.commit(f"Fix limit {n}")
    return project


def test_the_fixes_of_a_small_c_project_are_built_side_by_side_and_tested_in_turn(tmp_path):
    shared = tmp_path / "shared"
    shared.mkdir()
    check = f"mkdir '{shared}/lock' || touch '{shared}/clash'; sleep 0.05; rmdir '{shared}/lock'; ./checks"
    project = four_fixes_in_c(tmp_path, shared, tested=3, first_goal="checks", check=check)
    rows = project.pawl("-j2", "adopt", "--since", "start", "--time", "600").json["changes"]
    assert [row["state"] for row in sorted(rows, key=lambda row: row["subject"])] == ["guarded"] * 3 + ["unguarded"]
    assert list(tmp_path.glob("cache/*/*-work1")) and not (shared / "clash").exists()


def test_a_failure_beside_a_build_that_runs_the_tests_is_no_red(tmp_path):
    shared = tmp_path / "shared"
    shared.mkdir()
    project = four_fixes_in_c(tmp_path, shared, tested=0, first_goal="check",
                              check=f"flock --nonblock '{shared}/lock' sleep 0.2 && ./checks")
    rows = project.pawl("-j2", "adopt", "--since", "start").json["changes"]
    assert [row["state"] for row in rows] == ["unguarded"] * 4


def test_a_failure_of_pytest_beside_a_build_that_runs_the_tests_is_no_red(tmp_path):
    shared = tmp_path / "shared"
    shared.mkdir()
    check = f"flock --nonblock '{shared}/lock' sleep 0.2 && ./tool"
    project = Project.create(tmp_path, files={
        "pawl.json": {"writable": [str(shared)], "replays": 1}, ".gitignore": "tool\n",
        "tests/test_tool.py": "import subprocess\n",
        "tool.c": "".join(f"int limit{n} = 1;\n" for n in range(6)) + "int main(void) {}\n",
        "Makefile": f"all: tool ; -{check}\ntool: tool.c\n"})
    project.git("tag", "start")
    for n in range(6):
        project.replace("tool.c", f"limit{n} = 1", f"limit{n} = 2")
        project.append("tests/test_tool.py", f"def test_{n}():\n    assert subprocess.call({check!r}, shell=True) == 0")
        project.commit(f"Fix limit {n}")
    project.run("make")
    rows = project.pawl("-j2", "adopt", "--since", "start").json["changes"]
    assert [row["state"] for row in rows] == ["unguarded"] * 6
