"""Runs the benchmarks that are named, or all of them. pawl must be on the PATH."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import audit_speed
import native_speed
import python_speed
from scratch import Repository, compare, medians

BENCHMARKS = {
    "python-50": python_speed.verify_50,
    "python-1000": python_speed.verify_and_check_1000,
    "hand-written-200": python_speed.hand_written_200,
    "selection": python_speed.selection,
    "growth": python_speed.growth,
    "large-tree": python_speed.large_tree,
    "triage": native_speed.triage,
    "native-200": native_speed.verify_200,
    "collector": audit_speed.collector,
    "mutants": audit_speed.mutants,
}


def time_project(repository: Repository, command: str | None) -> str:
    rows = [row for row in repository.pawl("verify", "--ci")["regressions"] if row["verdict"] == "passed"]
    tests = sorted({f"{row['test']['file']}::{row['test']['name']}" for row in rows})
    guarded, plain = medians(lambda: repository.pawl("verify", "--ci"),
                             lambda: repository.run("sh", "-c", command) if command else repository.pytest(*tests),
                             runs=3)
    return compare(f"verify --ci, {len(rows)} regressions", guarded, command or f"pytest, {len(tests)} tests", plain)


def main() -> None:
    parser = argparse.ArgumentParser(prog="ci/benchmark")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--project", type=Path, metavar="FOLDER", help="time verify --ci in a project of yours")
    parser.add_argument("--against", metavar="COMMAND",
                        help="the shell command that it is compared with; by default pytest on the guarded tests")
    arguments = parser.parse_args()
    names = arguments.names or ([] if arguments.project else list(BENCHMARKS))
    if unknown := set(names) - BENCHMARKS.keys():
        parser.error(f"there is no benchmark {min(unknown)}; choose from {', '.join(BENCHMARKS)}")
    if arguments.project:
        with tempfile.TemporaryDirectory() as folder:
            print(time_project(Repository(Path(folder), arguments.project), arguments.against))
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            for line in BENCHMARKS[name](Repository(Path(folder))):
                print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main()
