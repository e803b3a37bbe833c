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
