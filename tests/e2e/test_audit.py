"""Overlaps, stability, sampled faults, baselines, reviews and imported coverage."""

import json
import re

import pytest

from project import Project

LIBRARY = """
    seen = []

    def sign(n):
        if n < 0:
            return "minus"
        return "plus"

    def double(n):
        return n * 2

    def first_time():
        if seen:
            return False
        seen.append(None)
        return True

    def count_down(n):
        while n != 0:
            n -= 1
        return n
    """
TESTS = """
    import pytest
    from lib import *

    @pytest.fixture
    def four():
        return double(2)

    def test_minus(): assert sign(-5) == "minus"
    def test_plus(four): assert sign(four) == "plus"
    def test_both(): assert sign(-5) != sign(5)
    def test_double_checked(): assert double(3) == 6
    def test_double_unchecked(): double(3)
    def test_count_down(): assert count_down(2) == 0

    @pytest.mark.skip
    def test_skipped(): sign(1)
    """
ALSO = ("audit", "--also", "tests")


@pytest.fixture
def project(tmp_path):
    return Project.create(tmp_path, files={"lib.py": LIBRARY, "tests/test_lib.py": TESTS})


def short(name):
    return name.rpartition("::test_")[2]


def overlaps(audit, field="assessment"):
    return {" ".join([one["code"], *map(short, one["regressions"])]): one[field] for one in audit["overlaps"]}


RELATIONS = {"W001 double_checked double_unchecked", "W002 both minus plus", "W003 minus both", "W003 plus both"}


def test_the_three_relations_with_their_arcs_and_phases(project):
    before = project.state()
    audit = project.pawl(*ALSO).json
    assert overlaps(audit) == dict.fromkeys(RELATIONS, "unchecked") and project.state() == before
    unique = overlaps(audit, "members")["W003 minus both"][1]["unique_arcs"]
    assert [(audit["arcs"][arc]["from"], audit["arcs"][arc]["to"]) for arc in unique] == [(5, 7), (7, -4)]
    assert [short(test["name"]) for test in audit["tests"] if test["left_out"]] == ["skipped"]
    assert "W003 double_checked double_unchecked plus" in overlaps(project.pawl(*ALSO, "--coverage-phase", "all").json)
    assert project.pawl(*ALSO, "--omit", "lib.py").json["overlaps"] == []


def test_a_failing_first_run_and_a_broken_collection_set_the_exit_code(project):
    project.replace("lib.py", "n * 2", "n * 3")
    project.pawl(*ALSO, code=1)
    project.append("tests/test_lib.py", "import no_such_module")
    project.pawl(*ALSO, code=2)


def test_stability_sees_a_dependence_on_order_and_vouches_only_for_whole_groups(project):
    project.append("tests/test_lib.py", "def test_one(): first_time(); first_time()\ndef test_two(): first_time()")
    checked = overlaps(project.pawl(*ALSO, "--stability-runs", "1", "-j", "1").json)
    assert checked == {**dict.fromkeys(RELATIONS, "stable_coverage_only"), "W003 two one": "unstable"}
    outcome = project.pawl(*ALSO, "--stability-runs", "1", "--max-candidates", "1")
    assert set(overlaps(outcome.json).values()) <= {"incomplete", "unchecked", "unstable"}
    assert "left unchecked" in outcome.text


def test_batching_and_selection_change_no_outcome(project):
    before = project.state()
    audits = [project.pawl(*ALSO, "--mutations", "20", *flags).json
              for flags in (["--all-tests"], [], ["--caught-only", "--batch-size", "4"])]
    outcomes = [{f"{one['line']} {one['before']}": one["outcome"] for one in audit["mutants"]} for audit in audits]
    assert outcomes == [{"5 <": "survived", "5 0": "survived", "10 *": "killed", "10 2": "killed", "19 !=": "killed",
                         "19 0": "killed", "20 -=": "timeout", "20 1": "survived"}] * 3
    assert audits[0]["stats"]["mutant_test_runs"] > audits[1]["stats"]["mutant_test_runs"]
    assert overlaps(audits[1])["W001 double_checked double_unchecked"] == "different_fault_detection"
    assert project.state() == before
    assert "--max-copy-mb" in project.pawl(*ALSO, "--mutations", "1", "--max-copy-mb", "0", code=2).text


def test_a_regression_that_notices_no_fault_is_named_until_it_is_pinned(project):
    project.write("lib.py", "def share(n: int):\n    return 12 // n\n")
    project.commit()
    finding = project.save("lib:share", {"n": 0})
    project.write("lib.py", "def share(n: int):\n    return 12 // (n or 1)\n")
    assert project.pawl("audit", "--mutations", "3").json["noticed_no_mutant"] == [finding["id"]]
    project.pawl("rebind", finding["id"], "--pin")
    assert project.pawl("audit", "--mutations", "3").json["noticed_no_mutant"] == []


def test_baselines_and_reviews_follow_the_evidence(project):
    baseline, reviews = project.scratch / "baseline.json", project.scratch / "reviews.json"
    baseline.write_text(project.pawl(*ALSO, "--review-template", reviews).out)
    project.change_json(reviews, lambda data: [one.update(reason="meant") for one in data["reviews"]])
    assert "YYYY-MM-DD" in project.pawl(*ALSO, "--suppressions", reviews, code=2).text
    project.change_json(reviews, lambda data: [one.update(date="2026-01-31") for one in data["reviews"]])
    project.replace("tests/test_lib.py", 'sign(-5) == "minus"', "sign(-6)")
    project.replace("tests/test_lib.py", "unchecked(): double(3)", "unchecked(): count_down(2)")
    audit = project.pawl(*ALSO, "--baseline", baseline, "--suppressions", reviews).json
    assert overlaps(audit, "baseline") == {"W001 count_down double_unchecked": "new", "W003 plus both": "unchanged",
                                           "W002 both minus plus": "changed", "W003 minus both": "changed"}
    states = {name: review and review["state"] for name, review in overlaps(audit, "review").items()}
    assert (states["W003 plus both"], states["W003 minus both"]) == ("reviewed", "needs_revalidation")
    assert [past["baseline"] for past in audit["past_overlaps"]] == ["resolved"]
    narrowed = project.pawl(*ALSO, "--baseline", baseline, "--omit", "lib.py").json
    assert {past["baseline"] for past in narrowed["past_overlaps"]} == {"unobserved"}


def record(project, *flags):
    project.pawl("audit", "--write-plugin", "pawl_evidence.py")
    project.pytest("-p", "pawl_evidence", "--cov=.", "--pawl-evidence=evidence.json", *flags)


@pytest.mark.parametrize("workers", ["0", "2"])
def test_an_imported_run_gives_the_same_overlaps_and_runs_nothing(project, workers):
    wanted = overlaps(project.pawl(*ALSO).json, "id")
    record(project, "--cov-branch", "--cov-context=test", "-n", workers)
    project.write("conftest.py", "raise SystemExit")
    assert overlaps(project.pawl("audit", "--import", "evidence.json").json, "id") == wanted


def test_doubtful_imported_data_is_refused(project):
    def refusal():
        (error,) = project.pawl("audit", "--import", "evidence.json", code=2).json["errors"]
        return re.match(r"evidence.json is ([\w -]+):", error)[1]

    record(project, "--cov-context=test")
    assert refusal() == "line-only"
    record(project, "--cov-branch")
    assert refusal() == "without test contexts"
    record(project, "--cov-branch", "--cov-context=test")
    evidence = json.loads(project.read("evidence.json"))
    project.write("evidence.json", {**evidence, "reports": evidence["reports"] * 2})
    assert refusal() == "retried"
    project.append("lib.py", "# Later.")
    assert refusal() == "stale"
    project.pytest("--cov=.", "-k", "plus")
    assert refusal() == "mismatched"
