"""The cost of the audit's analysis, of collecting coverage, and of mutants."""

from __future__ import annotations

import json
import random
import sys
from typing import Iterator

from scratch import Repository, compare, medians

# Prints the arcs of each test, measured by a collector of its own.
FRESH_COLLECTORS = """
import coverage, json, library, runpy, sys
arcs = {}
for name, test in runpy.run_path("tests/test_0.py").items():
    if name.startswith("test_"):
        collector = coverage.Coverage(branch=True, data_file=None, include=["library.py"])
        collector.start()
        test()
        collector.stop()
        arcs[name] = collector.get_data().arcs(library.__file__)
json.dump(arcs, sys.stdout)
"""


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


def overlaps(repository: Repository) -> Iterator[str]:
    create(repository, 10_000, 5000, 8)
    audit = repository.pawl("audit", "--also", "tests")
    collected, analysed = audit["stats"]["collect_seconds"], audit["stats"]["analysis_seconds"]
    yield compare("collecting 10,000 tests", collected, "the whole analysis", analysed)
    oracle = json.loads(repository.run("overlap_benchmark", feed=json.dumps(audit)))
    assert oracle["same"] and oracle["relations"] == len(audit["overlaps"])
    yield compare("all pairs", oracle["all_pairs"], f"the index, for the same {oracle['relations']} overlaps",
                  oracle["index"])


def collector(repository: Repository) -> Iterator[str]:
    create(repository, 1000, 500, 8)
    audited, plain = medians(lambda: repository.pawl("audit", "--also", "tests", "-j", 1), repository.pytest, runs=3)
    yield compare("audit -j 1 of 1,000 tests", audited, "pytest", plain)
    audit = repository.pawl("audit", "--also", "tests", "-j", 1)
    together = {test["test"]: {(audit["arcs"][arc]["from"], audit["arcs"][arc]["to"]) for arc in test["arcs"]}
                for test in audit["tests"]}
    alone = json.loads(repository.run(sys.executable, "-c", FRESH_COLLECTORS))
    same = sum(together[name] == set(map(tuple, arcs)) for name, arcs in alone.items())
    yield f"{same} of {len(alone)} tests have the same arcs in one process as with a fresh collector each"


def mutants(repository: Repository) -> Iterator[str]:
    create(repository, 40, 40, 2, pause=0.02)
    outcomes = set()
    for flags in ("--all-tests", "", "--caught-only --batch-size 1", "--caught-only"):
        audit = repository.pawl("audit", "--also", "tests", "--mutations", 24, *flags.split())
        outcomes.add(tuple(mutant["outcome"] for mutant in audit["mutants"]))
        yield (f"24 mutants, 40 tests, {flags or 'no flags'}: {audit['stats']['mutation_seconds']:.1f} s, "
               f"{audit['stats']['mutant_test_runs']:.0f} test runs")
    assert len(outcomes) == 1
