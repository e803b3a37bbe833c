"""The cost of collecting coverage, and of mutants."""

from __future__ import annotations

import random
from typing import Iterator

from scratch import Repository, compare, medians


def create(repository: Repository, tests: int, functions: int, most_calls: int, pause: float = 0) -> None:
    """Each test calls a shared helper and a few random functions of two branches."""
    dice = random.Random(1)
    repository.write("library.py", "def shared():\n    return None\n" + "".join(
        f"def f{n}(x):\n    if x > 0:\n        return x + {n}\n    return x\n" for n in range(functions)))
    for file in range(0, tests, 100):
        text = "import time\nimport library\n"
        for test in range(file, min(tests, file + 100)):
            calls = [(dice.randrange(functions), dice.randrange(2)) for _ in range(dice.randint(1, most_calls))]
            text += f"def test_{test}():\n    library.shared()\n" + f"    time.sleep({pause})\n" * (pause > 0)
            text += "".join(f"    assert library.f{n}({x}) == {x * (n + 1)}\n" for n, x in calls)
        repository.write(f"tests/test_{file}.py", text)
    repository.commit()


def collector(repository: Repository) -> Iterator[str]:
    create(repository, 1000, 500, 8)
    audited, plain = medians(lambda: repository.pawl("audit", "--also", "tests", "-j", 1), repository.pytest, runs=3)
    yield compare("audit -j 1 of 1,000 tests", audited, "pytest", plain)


def mutants(repository: Repository) -> Iterator[str]:
    create(repository, 40, 40, 2, pause=0.02)
    outcomes = set()
    for flags in ("--all-tests", "", "--caught-only"):
        audit = repository.pawl("audit", "--also", "tests", "--mutations", 24, *flags.split())
        outcomes.add(tuple(mutant["outcome"] for mutant in audit["mutants"]))
        yield (f"24 mutants, 40 tests, {flags or 'no flags'}: {audit['stats']['mutation_seconds']:.1f} s, "
               f"{audit['stats']['mutant_test_runs']:.0f} test runs")
    assert len(outcomes) == 1
