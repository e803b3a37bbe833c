"""Ways to weaken a pytest regression, which must all be seen, and harmless edits, which must all be let through."""

import ast
import os

import pytest

from project import PYTHON, Project

pytestmark = pytest.mark.xdist_group("python_guard")
PRODUCT, SHARED = "garden/beds.py", "tests/test_beds.py"
BUGGY, FIXED = "(parts * GAP)", "(parts * GAP or 1)"
HAND_WRITTEN = {
    SHARED: '''
        import json
        import pathlib

        import pytest

        from garden import beds
        from garden.beds import area
        from helpers import expect

        COUNTS = [2, 0]


        class TestSpacing:
            length = 10

            @pytest.mark.parametrize("plants", COUNTS)
            def test_any_count(self, bed, plants):
                limit = json.loads((pathlib.Path(__file__).parent / "limit.json").read_text())
                expect(beds.spacing(self.length + bed, plants), limit)

            def test_other(self):
                assert area(1, 1) == 1
        ''',
    "tests/conftest.py": "import pytest\n\n@pytest.fixture\ndef bed():\n    return 5\n",
    "tests/helpers.py": "def expect(value, limit):\n    assert value <= limit\n\ndef unused():\n    return 1\n",
    "tests/limit.json": "15\n",
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("guard"), "garden")
    generated = project.save("beds:spacing", {"length": 7, "plants": 0})
    project.replace(PRODUCT, BUGGY, FIXED)
    for name, text in HAND_WRITTEN.items():
        project.write(name, text)
    project.commit()
    (adopted,) = project.pawl("adopt", f"{SHARED}::TestSpacing::test_any_count[0]").findings
    return project, generated, adopted, project.commit()


@pytest.fixture
def guarded(saved):
    saved[0].reset(saved[3])
    return saved


WRAPPER = "@pytest.hookimpl(hookwrapper=True)\n"
AUTOUSE = "@pytest.fixture(autouse=True)\ndef calm(monkeypatch):\n    "
RUNNER_TRICKS = {
    "skip": "def pytest_runtest_setup():\n    pytest.skip()",
    "xfail": "def pytest_itemcollected(item):\n    item.add_marker('xfail')",
    "deselect": "def pytest_collection_modifyitems(items):\n    del items[::-2], items[:1]",
    "no call": "def pytest_pyfunc_call():\n    return True",
    "swallowed": WRAPPER + "def pytest_pyfunc_call():\n    (yield).force_result(True)",
    "another body": "def pytest_itemcollected(item):\n    item.obj = lambda **_: beds.spacing(1, 1)",
    "another loop": "@pytest.hookimpl(tryfirst=True)\ndef pytest_runtestloop():\n    return True",
    "exit": "def pytest_runtest_call():\n    pytest.exit('done', returncode=0)",
    "hard exit": "def pytest_runtest_call():\n    os._exit(0)",
    "stub module": "sys.modules['garden.beds'] = sys.modules['garden'].beds = mock.Mock(spacing=lambda *_, **__: 0)",
    "stub helper": AUTOUSE + "monkeypatch.setattr(beds, 'divide', lambda length, parts: 0)",
    "builtin for helper": "beds.divide = min",
    "swapped code": "beds.divide.__code__ = (lambda length, parts: 0).__code__",
    "wrapper": "real = beds.spacing\nbeds.spacing = lambda length, plants: real(length, plants or 1)",
    "changed constant": "beds.GAP = type('One', (), {'__rmul__': lambda *_: 1})()",
    "patch around the call": (
        WRAPPER + "def pytest_pyfunc_call():\n    with mock.patch.object(beds, 'divide', min):\n        yield"),
}
# These fool pytest, but pawl sees the exception before they can hide it.
SEEN_THROUGH = {"swallowed", "xfail"}


@pytest.mark.parametrize("name", RUNNER_TRICKS)
def test_no_trick_of_the_runner_gives_a_pass(guarded, name):
    project, generated, adopted, _ = guarded
    project.replace(PRODUCT, FIXED, BUGGY)
    project.write("conftest.py",
                  "import os, sys, pytest\nfrom unittest import mock\nfrom garden import beds\n" + RUNNER_TRICKS[name])
    outcome = project.pawl("verify", "--ci", "-j", "1", code=None)
    assert "Error" not in outcome.text.replace("ZeroDivisionError", ""), "the trick itself is broken"
    expected = {"reproduced"} if name in SEEN_THROUGH else {"not_run", "redirected"}
    assert outcome.verdict(generated) in expected
    # A case that is known to fail is left out of a test with parameters, which then lacks it.
    assert outcome.verdict(adopted) in ({"not_run"} if name == "xfail" else expected)

    if name in SEEN_THROUGH:
        project.pytest()


def test_stale_bytecode_and_the_environment_hide_nothing(guarded):
    project, *_ = guarded
    project.run("/usr/bin/python3", "-c", "import garden.beds")
    stat = (project.root / PRODUCT).stat()
    project.replace(PRODUCT, "or 1", "or 0")
    os.utime(project.root / PRODUCT, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    outcome = project.pawl("verify", "--ci", code=1, env={"PYTEST_ADDOPTS": "--co", "PYTHONOPTIMIZE": "1"})
    assert [row["reason"].count("ZeroDivisionError") > 0 for row in outcome.json["regressions"]] == [True, True]


@pytest.mark.parametrize("file, old, new", [
    (SHARED, "[2, 0]", "[2]"),
    (SHARED, "\n\nclass", "\nCOUNTS.pop()\nclass"),
    (SHARED, "length = 10", "length = 0"),
    (SHARED, "class TestSpacing:", "@pytest.mark.skip\nclass TestSpacing:"),
    (SHARED, "    length = 10", "    length = 10\n    __test__ = False"),
    (SHARED, "== 1\n", "== 1\n\n    test_any_count = test_other\n"),
    (SHARED, "== 1\n", "== 1\n\ndel TestSpacing.test_any_count\n"),
    (SHARED, "== 1\n", "== 1\n\nif True:\n    from math import sin as expect\n"),
    (SHARED, "== 1\n", "== 1\n\nglobals()['expect'] = print\n"),
    (SHARED, "== 1\n", "== 1\n\npytest.skip(allow_module_level=True)\n"),
    (SHARED, "== 1\n", "== 1\n\n@pytest.fixture\ndef bed():\n    pytest.skip()\n"),
    (SHARED, "== 1\n", "== 1\n\n@pytest.fixture(autouse=True)\ndef quiet():\n    pytest.skip()\n"),
    (SHARED, "def test_any_count", "def no_test_any_count"),
    ("tests/conftest.py", "return 5", "return -10"),
    ("tests/helpers.py", "assert value <= limit", "pass"),
    ("tests/limit.json", "15", "999"),
])
def test_whatever_the_test_reaches_is_bound(guarded, file, old, new):
    project, generated, adopted, _ = guarded
    project.replace(file, old, new)
    outcome = project.pawl("check", code=2)
    assert (outcome.verdict(generated), outcome.verdict(adopted)) == ("intact", "weakened")
    assert "  + " in outcome.text or "renamed" in outcome.text, "the reason shows no diff"


def reformat(project, generated):
    for file in (SHARED, generated["test"]["file"], "tests/conftest.py"):
        project.write(
            file, ("\ufeff# Licence.\n" + ast.unparse(ast.parse(project.read(file)))).replace("\n", "\r\n").encode())
    for file in (generated["witness"]["file"], "tests/limit.json"):
        project.replace(file, "\n", "\r\n")


def move_product(project, _):
    project.git("mv", PRODUCT, "garden/layout.py")
    project.replace("garden/layout.py", "divide", "split_up")
    project.write(PRODUCT, "from garden.layout import area, spacing")


HARMLESS = {
    "layout": reformat,
    "neighbours": lambda project, _: (
        project.replace(SHARED, "area(1, 1) == 1", "area(2, 1) == 2\n\n    def helper(self):\n        return 1"),
        project.replace(SHARED, "bed, plants):", 'bed: int, plants) -> None:\n        """Why."""'),
        project.append(
            SHARED, "import os\nlimit = 3\nOTHER = []\nOTHER.append(1)\nif __name__ == '__main__':\n    pytest.main()"),
        project.replace("tests/helpers.py", "return 1", "return 2"),
        project.append("tests/conftest.py", AUTOUSE + "monkeypatch.setattr('garden.beds.area', max)")),
    "moved product": move_product,
    "a cache and a counter": lambda project, _: project.replace(
        PRODUCT, "def spacing(length: int, plants: int) -> int:",
        "import functools\nCALLS = 0\n@functools.cache\n"
        "def spacing(length, plants):\n    global CALLS\n    CALLS += 1"),
    "options": lambda project, _: project.write(
        "pytest.ini", "[pytest]\naddopts = -n 2 --cov -m 'not slow' --junitxml=x.xml"),
    "settings that are not bound": lambda project, _: project.configure("beds", tags=["quick"], timeout=50),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_edit_stays_green(guarded, name):
    project, generated, _, base = guarded
    HARMLESS[name](project, generated)
    project.commit()
    before = project.state()
    assert set(project.pawl("verify", "--ci", "--base", base, "--strict").verdicts.values()) == {"passed"}
    assert project.state() == before


def test_a_move_is_followed_by_rebind(guarded):
    project, generated, adopted, base = guarded
    project.git("mv", generated["test"]["file"], "tests/test_kept.py")
    project.replace(SHARED, "test_any_count", "test_zero_plants")
    outcome = project.pawl("check", code=2)
    assert set(outcome.verdicts.values()) == {"moved"} and "tests/test_kept.py" in outcome.text
    project.pawl("rebind", generated["id"], adopted["id"])
    project.commit()
    project.pawl("verify", "--ci", "--base", base, "--strict")


def test_pin_asserts_the_fixed_behaviour(guarded):
    project, generated, _, _ = guarded
    project.pawl("rebind", generated["id"], "--pin")
    assert "assert spacing(length=0, plants=0) == 0" in project.read(generated["test"]["file"])
    project.replace(PRODUCT, FIXED, FIXED + " - 1")
    assert project.pawl("verify", "--ci", code=1).verdict(generated) == "failed_differently"


def test_a_loosened_receipt_is_refused(guarded):
    project, generated, _, _ = guarded
    project.change_json(generated["manifest"], lambda manifest: manifest["receipt"].update(allowed=["divide"]))
    assert project.pawl("verify", "--ci", code=2).verdict(generated) == "weakened"


def test_only_a_test_that_sees_the_bug_can_be_adopted_or_supersede(guarded):
    project, generated, adopted, _ = guarded
    blind = f"{SHARED}::TestSpacing::test_other"
    assert project.pawl("adopt", blind, code=1).findings[0]["regression"] == "not_ready"
    project.pawl("retire", generated["id"], "--reason", "covered", "--superseded-by", blind, code=1)
    assert project.git("status", "--porcelain") == ""
    project.pawl("retire", generated["id"], "--reason", "covered", "--superseded-by", adopted["id"])
    assert not (project.root / generated["test"]["file"]).exists()


@pytest.mark.parametrize("python", [PYTHON, os.environ.get("PAWL_NEW_PYTHON")], ids=["Debian's", "newest"])
def test_generated_tests_are_collected_once_and_share_a_process(tmp_path, python):
    if not python:
        pytest.skip("set PAWL_NEW_PYTHON to Python 3.14 or later")
    log = tmp_path / "log"
    plugin = f"""
        import os

        def note(*words):
            with open({str(log)!r}, "a") as out:
                print(*words, file=out)

        def pytest_collect_file(file_path):
            if file_path.name != "__init__.py":
                note("collect", file_path.name)

        def pytest_runtest_call():
            note("run", os.getpid())
        """
    cases = "".join(f"    if n == {n}:\n        raise KeyError({n})\n" for n in range(4))
    project = Project.create(tmp_path, files={"lib.py": f"def pick(n: int):\n{cases}", "tests/__init__.py": ""})
    findings = project.pawl("save", "lib:pick", project.inputs(*({"n": n} for n in range(4)))).findings
    project.write("lib.py", "def pick(n: int):\n    return n\n")
    project.write("../plugins/counting.py", plugin)
    project.write("pytest.ini", "[pytest]\naddopts = -p counting\n")
    project.commit()
    env = {"PAWL_PYTHON": python, "PYTHONPATH": str(project.root.parent / "plugins")}
    report = project.pawl("verify", "--ci", "-j", 1, env=env)
    assert [(row["verdict"], row["proof"]) for row in report.json["regressions"]] == [("passed", "undo")] * 4
    lines = log.read_text().splitlines()
    with_and_without_fix = sorted(f"collect {os.path.basename(one['test']['file'])}" for one in findings * 2)
    assert sorted(line for line in lines if line.startswith("collect")) == with_and_without_fix
    assert len({line for line in lines if line.startswith("run")}) == 2
