"""A Python scan reports bugs and not refusals, and a witness may be written as people would."""

import os

import pytest
from project import Project, python_project

LIBRARY = """
    import datetime, enum
    open("imported", "w").close()

    class Bad(Exception):
        pass

    def parse(text: str) -> str:
        if not text:
            raise Bad("empty")
        if text.isspace():
            raise Bad("blank")
        if text.isdigit():
            raise ValueError("digits")
        return text[1]

    class Opaque:
        def __init__(self, anything): ...
        def use(self): ...

    def unhinted(x):
        return x

    class Pot:
        def __init__(self, grams: int) -> None:
            if grams < 0:
                raise ValueError("negative")
            self.grams = grams

        def share(self, people: int) -> int:
            return self.grams // people
    """
TYPED = """
    import datetime, enum
    Size = enum.Enum("Size", "small large")

    def order(day: datetime.date, sizes: set[Size], at: list[tuple[int, int]] | None):
        return {}[day.isoweekday(), frozenset(sizes), at[0]]

    def count(text: str, data: bytes):
        return 1 // (len(text) + len(data) - 60000)
    """


def test_a_scan_tells_refusals_from_slips_and_leaves_the_checkout_alone(tmp_path):
    project = python_project(tmp_path, LIBRARY)
    before = project.state()
    outcome = project.pawl("scan", "--time", 4, code=1)
    assert project.state() == before
    seen = [(one["status"], one["signature"]["type"]) for one in outcome.findings]
    assert sorted(seen[:2]) == [("supported", "IndexError"), ("supported", "ZeroDivisionError")]
    assert sorted(seen[2:]) == [("exploratory", "Bad"), ("exploratory", "ValueError")]
    assert any('"expected": ["Bad"]' in (one["reason"] or "") for one in outcome.findings)
    assert "2 callables not scanned" in outcome.text and "unhinted" not in outcome.text
    project.configure("lib", expected=["Bad", "ValueError"])
    _, *refusals = project.pawl("scan", "lib:parse", "--time", 1, code=1).findings
    assert {one["status"] for one in refusals} == {"expected"}


def test_a_group_of_refusals_a_made_up_path_and_a_misspelled_call_are_no_bugs(tmp_path):
    project = python_project(tmp_path, """
        import typing

        def validate(flag: bool) -> None:
            raise ExceptionGroup("invalid", [LookupError("flag")])

        def gather(flag: bool) -> None:
            try:
                [][flag]
            except IndexError as error:
                slip = error
            raise ExceptionGroup("failed", [ValueError("flag"), slip])

        def read(path: typing.Literal["missing.txt"]) -> str:
            return open(path).read()

        def defaults(flag: bool) -> str:
            return open("no/such/defaults.ini").read()

        class Text(str):
            def __init__(self, text: str) -> None: ...
        """)
    findings = project.pawl("scan", "--time", 3, code=1).findings
    bugs = [one["signature"] for one in findings if one["status"] == "supported"]
    assert sorted(one["function"] for one in bugs) == ["defaults", "gather"]
    assert {"ExceptionGroup", "FileNotFoundError"} <= {
        one["signature"]["type"] for one in findings if one["status"] == "exploratory"}


def test_a_reported_refusal_and_a_method_get_tests(tmp_path):
    project = python_project(tmp_path, LIBRARY)
    assert project.save("lib:parse", {"text": ""})["signature"]["type"] == "Bad"
    method = project.save("lib:Pot.share", {"$init": {"grams": 0}, "people": 0})
    assert "owner = Pot(grams=0)" in project.read(method["test"]["file"])
    assert "$init" in project.pawl("save", "lib:Pot.share", project.inputs({"people": 0}), code=2).text
    (opaque,) = project.pawl("save", "lib:Opaque.use", project.inputs({}), code=1).findings
    assert opaque["regression"] == "not_ready" and "factory" in opaque["reason"]


def test_plain_json_stands_for_annotated_types(tmp_path):
    project = python_project(tmp_path, TYPED)
    finding = project.save("lib:order", {"day": "2024-02-29", "sizes": ["large"], "at": [[1, 2]]}, "--minimize-time", 0)
    assert finding["signature"]["type"] == "KeyError"
    assert 'fromisoformat("2024-02-29"), sizes={Size.large}, at=[(1, 2)]' in project.read(finding["test"]["file"])
    project.pawl("save", "lib:order", project.inputs({"day": "29/02/2024", "sizes": [], "at": None}), code=2)


def test_a_large_witness_is_read_from_its_file(tmp_path):
    project = python_project(tmp_path, TYPED)
    finding = project.save("lib:count", {"text": "é" * 30000, "data": {"$bytes": "\xff" * 30000}}, "--minimize-time", 0)
    assert len(project.read(finding["test"]["file"])) < 1000
    assert "ZeroDivisionError" in project.pytest(code=1).out


def test_a_wrapped_exception_is_the_bug_of_its_cause(tmp_path):
    project = python_project(tmp_path, """
        def load(n: int):
            try:
                return [1 // n][n]
            except Exception as error:
                raise RuntimeError("cannot load") from error
        """)
    findings = project.pawl("save", "lib:load", project.inputs({"n": 0}, {"n": 1})).findings
    assert [one["signature"]["type"] for one in findings] == ["ZeroDivisionError", "IndexError"]
    assert set(project.pawl("verify", "--ci", code=1).verdicts.values()) == {"reproduced"}


@pytest.mark.skipif("PAWL_NEW_PYTHON" not in os.environ, reason="set PAWL_NEW_PYTHON to Python 3.14 or later")
def test_deferred_annotations_and_type_aliases(tmp_path):
    project = Project.create(tmp_path, files={"lib.py": """
        type Tree = list[Tree] | int
        type Pair[T] = tuple[T, T]

        def share(pair: Pair[int], tree: Tree, extra: OnlyForCheckers = None) -> OnlyForCheckers:
            return pair[0] // pair[1]
        """})
    env = {"PAWL_PYTHON": os.environ["PAWL_NEW_PYTHON"]}
    (finding,) = project.pawl("scan", "lib", "--time", 3, code=1, env=env).findings
    assert finding["signature"]["type"] == "ZeroDivisionError"
