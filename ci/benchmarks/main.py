"""Runs the benchmarks that are named, or all of them. pawl must be on the PATH."""

import argparse
import tempfile
from pathlib import Path

import audit_speed
import native_speed
import python_speed
from scratch import Repository

BENCHMARKS = {
    "python-50": python_speed.verify_50,
    "python-1000": python_speed.verify_and_check_1000,
    "selection": python_speed.selection,
    "growth": python_speed.growth,
    "large-tree": python_speed.large_tree,
    "triage": native_speed.triage,
    "native-200": native_speed.verify_200,
    "collector": audit_speed.collector,
    "mutants": audit_speed.mutants,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="ci/benchmark")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--project", type=Path, metavar="FOLDER", help="time the pytest tests that pawl guards there")
    arguments = parser.parse_args()
    names = arguments.names or ([] if arguments.project else list(BENCHMARKS))
    if unknown := set(names) - BENCHMARKS.keys():
        parser.error(f"there is no benchmark {min(unknown)}; choose from {', '.join(BENCHMARKS)}")
    if arguments.project:
        with tempfile.TemporaryDirectory() as folder:
            print(*python_speed.own_project(Repository(Path(folder), arguments.project)))
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            for line in BENCHMARKS[name](Repository(Path(folder))):
                print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main()
