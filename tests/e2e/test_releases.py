"""Which branches and releases have a guarded bug."""

import json

import shop
from project import Project


def test_a_branch_without_the_fix_and_one_with_another_cure(tmp_path):
    project, finding = shop.adopted(tmp_path)
    fix = project.manifest(finding)["proof"]["fix"]
    project.git("tag", "v2.0")
    project.git("tag", "v1.0", f"{fix}^")
    project.git("branch", "old", "v1.0")
    project.git("checkout", "-qb", "cured", "v1.0")
    project.replace("shop.py", shop.BUGGY, "n + 1 > SETTINGS")
    project.commit()
    project.git("checkout", "-qb", "bare")
    project.write("shop.py", "")
    project.commit()
    project.git("checkout", "-q", "main")
    project.git("remote", "add", "origin", "https://me:secret@example.org/shop.git")

    before = project.state()
    old = project.pawl("affected", "old", code=1)
    assert old.verdict(finding) == "reproduced" and f"git cherry-pick -x {fix[:10]}" in old.text
    assert project.pawl("affected", "cured", finding["id"]).verdict(finding) == "passed"
    assert project.pawl("affected", "bare", code=2).verdict(finding) == "inconclusive"
    assert "no revision 'nowhere'" in project.pawl("affected", "nowhere", code=2).text

    answer = project.pawl("bisect", finding["id"], "--osv", tmp_path / "osv.json")
    assert (answer.json["fixed_in"], answer.json["affected_branches"]) == ("v2.0", ["bare", "old"])
    assert [warning.split()[0] for warning in answer.json["warnings"]] == ["bare"]
    assert "has the bug" in answer.text and project.state() == before
    assert json.loads((tmp_path / "osv.json").read_text())["affected"] == [{"versions": ["v1.0"], "ranges": [
        {"type": "GIT", "repo": "https://example.org/shop.git",
         "events": [{"introduced": answer.json["introduced"]}, {"fixed": fix},
                    {"fixed": project.git("rev-parse", "cured")}]}]}]


def test_a_release_with_the_faulty_lines_is_affected_where_the_test_cannot_run(tmp_path):
    mean = "def mean(values):\n    count = len(values)\n    total = sum(values)\n    return total / count\n"
    project = Project.create(tmp_path, files={"stats.py": "VERSION = 1\n"})
    project.git("remote", "add", "origin", "https://example.org/stats.git")
    commits = {}
    other_layout = mean.replace("sum(values)", "sum(\n        values)").replace(" / ", "/")
    for tag, text in [("v1", "import lost\n"), ("v2", "import lost\n\n\n" + other_layout), ("v3", mean)]:
        project.write("stats.py", text)
        commits[tag] = project.commit()
        project.git("tag", tag)
    project.replace("stats.py", "total / count", "total / max(count, 1)")
    project.write("tests/test_stats.py", "import stats\ndef test_empty(): assert stats.mean([]) == 0\n")
    project.commit()
    (finding,) = project.pawl("adopt", "tests/test_stats.py").findings

    found = project.pawl("bisect", finding["id"], "--osv", tmp_path / "osv.json").json
    assert (found["introduced"], found["affected_tags"]) == (commits["v3"], ["v2", "v3"])
    (affected,) = json.loads((tmp_path / "osv.json").read_text())["affected"]
    assert affected["ranges"][0]["events"][0] == {"introduced": commits["v3"]} and affected["versions"] == ["v3"]
