"""The cost of guarding Python regressions."""

from __future__ import annotations

import json
from typing import Iterator

from scratch import Repository, compare, medians


def add_regressions(repository: Repository, modules: range, each: int,
                    fixed: str = "def pick(n: int):\n    return n\n") -> None:
    """Saves `each` bugs in each module, and fixes them."""
    for module in modules:
        repository.write(f"part{module}.py", "def pick(n: int):\n" + "".join(
            f"    if n == {n}:\n        raise KeyError('case {n}')\n" for n in range(each)))
    repository.commit()
    inputs = repository.inputs(json.dumps({"n": n}) for n in range(each))
    for module in modules:
        repository.pawl("save", f"part{module}:pick", inputs, "--minimize-time", 0)
    for module in modules:
        repository.write(f"part{module}.py", fixed)
    repository.commit()
    repository.commit()


def verify(repository: Repository) -> str:
    guarded, plain = medians(lambda: repository.pawl("verify", "--ci"), repository.pytest)
    return compare("verify --ci", guarded, "pytest", plain)


def hand_written_200(repository: Repository) -> Iterator[str]:
    """Each test has a file of its own, and a change to conftest.py makes the base's tests run too."""
    for result in ("n", "abs(n)"):
        for n in range(200):
            repository.write(f"part{n}.py", f"def cost(n):\n    return {result}\n")
        repository.commit()
    for n in range(200):
        repository.write(f"tests/test_{n}.py", f"import part{n}\ndef test_cost():\n    assert part{n}.cost(-1) == 1\n")
    repository.pawl("adopt", "tests", "--fix", "HEAD")
    repository.commit()
    repository.write("tests/conftest.py", "import os\nos.environ['TZ'] = 'UTC'\n")
    repository.commit()
    yield verify(repository)


def verify_50(repository: Repository) -> Iterator[str]:
    add_regressions(repository, range(1), 50)
    yield verify(repository)
    repository.write("part0.py", "import os\n\ndef pick(n: int):\n    return os.sep\n")
    repository.commit()
    yield "with a fork for each test: " + verify(repository)


def verify_and_check_1000(repository: Repository) -> Iterator[str]:
    add_regressions(repository, range(10), 100)
    yield verify(repository)
    checked, hashed = medians(lambda: repository.run("pawl", "check"),
                              lambda: repository.run("sh", "-c", "git ls-files -z | xargs -0 sha256sum"), runs=15)
    yield compare("check", checked, "sha256sum", hashed)


def selection(repository: Repository) -> Iterator[str]:
    add_regressions(repository, range(20), 2, "import time\n\ndef pick(n: int):\n    time.sleep(0.5)\n")
    repository.pawl("verify", "--ci", "--record-coverage")
    repository.write("part0.py", "import time\n\ndef pick(n: int):\n    return time.sleep(0.5)\n")
    selective = ("verify", "--ci", "--changed-since", "HEAD")
    full, selected = medians(lambda: repository.pawl("verify", "--ci"), lambda: repository.pawl(*selective), runs=3)
    yield compare("all 40 tests", full, f"--changed-since, {len(repository.pawl(*selective)['jobs'])} tests", selected)


def growth(repository: Repository) -> Iterator[str]:
    for modules in (range(10), range(10, 100)):
        add_regressions(repository, modules, 100)
        for command in ("check", "plan"):
            (taken,) = medians(lambda: repository.pawl(command))
            peak = repository.scratch / "peak"
            repository.run("time", "-f", "%M", "-o", peak, "pawl", command, "--json", "-")
            yield f"{command}, {100 * modules.stop} regressions: {taken:.3f} s, {int(peak.read_text()) // 1024} MiB"


def large_tree(repository: Repository) -> Iterator[str]:
    repository.write("pawl.json", '{"on_edit": "prove"}')
    for files in (5000, 50_000):
        for n in range(files):
            repository.write(f"docs/{n // 100}/{n}.txt", f"page {n}\n")
        repository.write(f"cost{files}.py", "def cost(n):\n    return n\n")
        repository.commit()
        repository.write(f"cost{files}.py", "def cost(n):\n    return abs(n)\n")
        repository.write(f"tests/test_{files}.py",
                         f"import cost{files} as m\ndef test():\n    assert m.cost(-1) == 1\n")
        repository.commit()
        gate = ("adopt", "--since", "HEAD^", "--min-proven", 1)
        (adopted,) = medians(lambda: repository.pawl(*gate, "--dry-run"))
        repository.pawl(*gate)
        repository.commit()
        (verified,) = medians(lambda: repository.pawl("verify", "--ci"))
        yield f"{files} files: adopt --since --dry-run of one fix {adopted:.2f} s, verify --ci {verified:.2f} s"
