"""Python targets: scans, properties, objects and witnesses."""

import json

import pytest

from project import PYTHON, SOURCE, Project, python_project


def summary(findings):
    return sorted((one["signature"]["function"], one["signature"]["type"], one["status"]) for one in findings)


def test_a_scan_needs_no_config_repeats_itself_and_says_what_it_skipped(tmp_path):
    project = Project.create(tmp_path, files={"src/pkg/__init__.py": "", "src/pkg/parts.py": '''
        import dataclasses, enum

        class Unit(enum.Enum):
            GRAM = 1
            NONE = 0

        @dataclasses.dataclass
        class Amount:
            size: int
            unit: Unit

        async def scale(amount: "Amount | None") -> int:
            return amount.size // amount.unit.value if amount else 0

        def field(line: str) -> int:
            name, value = line.split("=", 1)
            return int(value)

        def google(n: int) -> None:
            """Raises:
                KeyError: always.
            """
            raise KeyError

        def numpy(n: int) -> None:
            """Fails.

            Raises
            ------
            LookupError
                Always.
            """
            raise IndexError

        def sphinx(n: int) -> None:
            """:raises OSError: always."""
            raise OSError

        def untyped(x):
            raise OSError

        def forbidden(n: int) -> None:
            raise OSError

        def writes(n: int) -> None:
            open("litter", "w")
        '''})
    before = project.state()
    scan = ("scan", "pkg", "--time", "6", "--seed", "3", "--exclude", "forbidden", "--verbose")
    first = project.pawl(*scan, code=1)
    assert summary(first.findings) == [
        ("field", "ValueError", "supported"), ("field", "ValueError", "supported"), ("google", "KeyError", "expected"),
        ("numpy", "IndexError", "expected"), ("scale", "ZeroDivisionError", "supported"),
        ("sphinx", "OSError", "expected")]
    assert "untyped: not scanned: 'x' has no type hint" in first.text and "side effects" in first.text
    assert project.state() == before
    again = project.pawl(*scan, "--save-artifacts", code=1)
    assert [one["id"] for one in again.findings] == [one["id"] for one in first.findings]
    assert "3 failed" in project.pytest("tests", code=1).out
    assert set(project.pawl("verify", "--ci", code=1).verdicts.values()) == {"reproduced"}


def test_a_pin_takes_a_deliberate_refusal_but_no_slip_in_the_fix(tmp_path):
    project = python_project(tmp_path, "def half(n: int):\n    return 10 // n\n")
    finding = project.save("lib:half", {"n": 0})
    project.commit()
    assert project.pawl("rebind", "lib").verdict(finding) == "intact"
    project.replace("lib.py", "10 // n", "10 // m")
    before = project.state()
    assert "looks like a new bug" in project.pawl("rebind", finding["id"], "--pin", code=2).text
    assert project.state() == before
    project.replace("lib.py", "return 10 // m", "raise ValueError(\n        'zero')")
    assert "--pin" in project.pawl("verify", "--ci", code=1).text
    assert "+ with pytest.raises(ValueError):" in project.pawl("rebind", finding["id"], "--pin").text
    assert project.pawl("verify", "--ci").verdict(finding) == "passed"


def test_a_submodule_belongs_to_the_target_of_its_package(tmp_path):
    broken = "def half(n: int):\n    return 1 // n\ndef forbidden(n: int):\n    raise OSError\n"
    project = Project.create(tmp_path, files={
        "pkg/__init__.py": "", "pkg/money.py": broken, "pkg/other.py": broken,
        "pawl.json": {"targets": {"mine": {"kind": "python", "module": "pkg", "exclude": ["forbidden"]}}}})
    assert "money.NAME" in project.pawl("save", "mine:half", project.inputs({"n": 0}), code=2).text
    saved = project.save("pkg.money:half", {"n": 0})
    assert saved["target"] == "mine"
    assert [one["id"] for one in project.pawl("scan", "pkg.money", "--time", "1", code=1).findings] == [saved["id"]]
    assert "did you mean" in project.pawl("scan", "pkg.money.hal", code=2).text


def test_a_hang_an_exit_and_a_crash_are_findings(tmp_path):
    project = python_project(tmp_path, """
        import ctypes, os

        def hang(on: bool) -> None:
            while on:
                pass

        def leave(on: bool) -> None:
            if on:
                os._exit(0)

        def crash(on: bool) -> None:
            if on:
                ctypes.string_at(0)
        """, timeout=0.5)
    findings = project.pawl("scan", "--time", "8", "--minimize-time", "0", "--save-artifacts", code=1).findings
    assert summary(findings) == [
        ("crash", "SIGSEGV", "supported"), ("hang", "timeout", "supported"), ("leave", "exit 0", "supported")]
    assert set(project.pawl("verify", "--ci", "-j", "1", code=1).verdicts.values()) == {"reproduced"}
    project.pytest("tests", "-k", "leave", code=1)
    project.replace("lib.py", "if on:\n        os", "if False:\n        os")
    assert sorted(project.pawl("verify", "--ci", "-j", "1", code=1).verdicts.values()) == [
        "passed", "reproduced", "reproduced"]


PROPERTIES = {
    "idempotent": ("def f(text: str) -> str: return text[1:]", {"text": "abc"}, "idempotent"),
    "deterministic": ("calls = []\ndef f(n: int) -> int: calls.append(n); return len(calls)",
                      {"n": 1}, "deterministic"),
    "commutative": ("def f(a: int, b: int) -> int: return a - b", {"a": 1, "b": 2}, "commutative"),
    "no_mutation": ("def f(items: list[int]) -> None: items.sort()", {"items": [3, 2, 1]}, "no_mutation"),
    "return_type": ("def f(n: int) -> list[int]: return [n / 2]", {"n": 4}, "return_type"),
    "round_trip": ("def f(text: str) -> str: return text.lower()\ndef g(text): return text",
                   {"text": "aB"}, {"round_trip": "g"}),
    "predicate": ("def f(n: int) -> int: return n - 1", {"n": 4}, {"predicate": "checks.py:grows"}),
}


@pytest.mark.parametrize("name", PROPERTIES)
def test_a_declared_property_becomes_an_assertion(tmp_path, name):
    source, witness, declaration = PROPERTIES[name]
    project = python_project(tmp_path, source, {"checks.py": "def grows(result, n): return result >= n"},
                             properties={"f": [declaration]})
    finding = project.save("lib:f", witness)
    assert (finding["signature"]["kind"], finding["signature"]["type"]) == ("property", name)
    assert "property broken" in project.pytest("tests", code=1).out
    project.configure("lib", properties={})
    assert project.pawl("check", code=2).verdict(finding) == "weakened"


def test_an_inferred_property_is_a_lead_until_it_is_suppressed(tmp_path):
    project = python_project(tmp_path, "def trim(text: str) -> str: return text[1:]")
    assert summary(project.pawl("scan", "--time", "3").findings) == [("trim", "idempotent", "exploratory")]
    project.configure("lib", suppress=["trim:idempotent"])
    assert project.pawl("scan", "--time", "1").findings == []


ACCOUNT = """
    class Account:
        def __init__(self):
            self.balance, self.frozen = 1, False

        def deposit(self, amount: int) -> None:
            self.balance += abs(amount)

        def empty(self) -> None:
            self.balance = 0

        def share(self, amount: int) -> float:
            return amount / self.balance if self.frozen else 0.0
    """
HOOKS = """
    from lib import Account

    anonymous = lambda: Account()

    def make(): return Account()
    def prepare(account): account.deposit(1)
    def freeze(account): account.frozen = True
    def fund(account, amount: int = 0): account.deposit(amount)
    def close(account): account.empty()
    def broken(): raise OSError("no database")
    """
OWNER = {"factory": "hooks:make", "setup": "hooks:prepare", "scenarios": ["hooks:freeze"],
         "state_builder": "hooks.py:fund", "teardown": "hooks:close"}


def test_a_sequence_of_calls_shrinks_to_the_steps_that_matter(tmp_path):
    project = python_project(tmp_path, ACCOUNT, {"hooks.py": HOOKS}, objects={"Account": OWNER})
    (finding,) = project.pawl("scan", "lib:Account.share", "--save-artifacts", code=1).findings
    assert json.loads(project.read(finding["witness"]["file"])) == {
        "$before": [{"empty": {}}], "$scenario": "hooks:freeze", "amount": 0}
    assert "ZeroDivisionError" in project.pytest("tests", code=1).out
    project.replace("hooks.py", "no database", "offline")
    project.pawl("check")
    project.replace("hooks.py", "frozen = True", "frozen = False")
    assert project.pawl("check", code=2).verdict(finding) == "weakened"


@pytest.mark.parametrize("objects, word", [
    ({"Account": {"factory": "hooks:anonymous"}}, "lambda"),
    ({"Account": {"factory": "hooks:f.<locals>.g"}}, "nested local"),
    ({"Account": {**OWNER, "setup": "hooks:absent"}}, "missing")])
def test_an_unusable_hook_is_not_ready(tmp_path, objects, word):
    project = python_project(tmp_path, ACCOUNT, {"hooks.py": HOOKS}, objects=objects)
    (finding,) = project.pawl("save", "lib:Account.share", project.inputs({"amount": 1}), code=1).findings
    assert finding["regression"] == "not_ready" and word in finding["reason"] and not (project.root / "tests").exists()


def test_a_failure_of_the_harness_is_no_bug(tmp_path):
    project = python_project(tmp_path, ACCOUNT + "\n    def twice(n: int): return n * 2 + 1", {"hooks.py": HOOKS},
                             objects={"Account": {"factory": "hooks:broken"}})
    for target, witness in [("lib:Account.share", {"amount": 1}), ("lib:twice", {"n": "text"})]:
        assert project.pawl("save", target, project.inputs(witness), code=1).findings[0]["status"] == "exploratory"
    assert "needs the argument 'n'" in project.pawl("save", "lib:twice", project.inputs({"m": 1}), code=2).text


def test_witness_values_reach_the_test_exactly(tmp_path):
    project = python_project(tmp_path, r'''
        import dataclasses, datetime, decimal, enum

        class Color(enum.Enum):
            RED = 1

        @dataclasses.dataclass
        class Point:
            x: float

        WANTED = [b"\x00\xff'", (1,), {2}, float("nan"), -0.0, 2**70, {(1, 2): None}, datetime.date(2020, 2, 29),
                  decimal.Decimal("1.50"), Color.RED, Point(1.0), "\"\"\"\\\n{{é}}\ud800", {"b": 1, "a": 2}]

        def test_like(values):
            if repr(values) == repr(WANTED):
                raise KeyError(values[-2])
        ''')
    values = [{"$bytes": "\x00\xff'"}, {"$tuple": [1]}, {"$set": [2]}, float("nan"), -0.0, 2**70,
              {"$dict": [[{"$tuple": [1, 2]}, None]]}, {"$date": "2020-02-29"}, {"$decimal": "1.50"},
              {"$enum": "lib:Color", "name": "RED"}, {"$dataclass": "lib:Point", "fields": {"x": 1.0}},
              '"""\\\n{{é}}\ud800', {"b": 1, "a": 2}]
    project.save("lib:test_like", "\ufeff// From a report.\r\n" + json.dumps({"values": values}),
                 "--minimize-time", "0.2")
    assert "1 failed" in project.pytest("tests", code=1).out


def test_generated_values_round_trip(tmp_path):
    project = Project.create(tmp_path, files={"round_trip.py": """
        import json
        from hypothesis import given, seed, settings, strategies as st
        from pawl_adapter.values import Names, encode, literal

        keys = st.one_of(st.none(), st.integers(), st.text(st.characters(blacklist_categories=())),
                         st.binary(), st.dates(),
                         st.datetimes(), st.times(), st.timedeltas(), st.fractions(), st.uuids(), st.just("$int"))
        values = st.recursive(keys | st.floats() | st.decimals() | st.complex_numbers(), lambda inner: st.one_of(
            st.lists(inner), st.tuples(inner), st.dictionaries(keys, inner), st.sets(keys, max_size=1)), max_leaves=6)

        @seed(1)
        @settings(max_examples=200, database=None, deadline=None)
        @given(values)
        def round_trip(value):
            names = Names()
            source = literal(json.loads(json.dumps(encode(value), allow_nan=False, ensure_ascii=False).encode()), names)
            assert repr(eval(source, names.namespace())) == repr(value)

        round_trip()
        """})
    project.run(PYTHON, "-B", "round_trip.py", env={"PYTHONPATH": str(SOURCE / "src/adapter")})


def test_missing_tools_and_broken_modules_are_explained(tmp_path):
    project = python_project(tmp_path, "def f(n: int): return 1 / n")
    finding = project.save("lib:f", {"n": 0})
    assert "no-such-python" in project.pawl("scan", code=2, env={"PAWL_PYTHON": "no-such-python"}).text
    project.run(PYTHON, "-m", "venv", "--without-pip", ".venv")
    bare = {"PAWL_PYTHON": ""}
    assert "Hypothesis" in project.pawl("scan", code=2, env=bare).text
    outcome = project.pawl("verify", "--ci", code=2, env=bare)
    assert outcome.verdict(finding) == "not_run" and "has no pytest" in outcome.text
    assert "pip install pytest" in project.pawl("doctor", code=2, env=bare).text
    project.write("lib.py", "import no_such_dependency")
    assert "no_such_dependency" in project.pawl("scan", code=2).text


def test_the_adapter_stays_out_of_the_way_of_imports_and_spawned_processes(tmp_path):
    project = Project.create(tmp_path, files={
        "tools/pawl_adapter.py": "def half(n):\n    return n\n",
        "tests/conftest.py": "import os, sys\nsys.path.append(os.path.abspath('tools'))\n"})
    project.replace("tools/pawl_adapter.py", "return n", "return n // 2")
    project.write("tests/test_half.py", """
        import multiprocessing
        from pawl_adapter import half

        def test_half():
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                assert half(4) == pool.apply_async(half, [4]).get(30) == 2
        """)
    project.commit()
    project.pawl("adopt", "tests/test_half.py::test_half")
    project.commit()
    assert list(project.pawl("verify", "--ci").verdicts.values()) == ["passed"]
