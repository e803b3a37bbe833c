"""Hand-written pytest tests: their data, their classes, and what surrounds them."""

import os

import pytest

from project import PYTHON, Project
from shop import BUGGY, FILE, FIXED, PLAIN, SHOP, adopted, fixed_with


@pytest.mark.parametrize("file, path", [
    ("tests/data/bulk.txt", "HERE / 'data' / ('%s.txt' % 'bulk')"),
    ("tests/data/bulk.txt", "HERE / '../tests/data/bulk.txt'"),
    ("tests/data/bulk.txt", "min((HERE / 'data').glob('*.txt'))"),
    ("tests/data/bulk.txt", "min((HERE / 'data').iterdir())"),
    ("tests/data/bulk", "HERE / 'data' / 'bulk'"),
    ("golden/bulk.txt", "pathlib.Path('./golden/bulk.txt')")])
def test_a_golden_file_is_bound_and_its_neighbours_are_not(tmp_path, file, path):
    test = f"def test_bulk():\n    assert shop.price(10) == int(({path}).read_text())\n"
    project, finding = adopted(tmp_path, test, {file: "90", "tests/other/more.txt": "1"})
    assert finding["signature"]["type"] == "AssertionError"
    project.write("tests/other/more.txt", "2")
    project.write("tests/data/new.txt", "3")
    project.append(FILE, "def test_neighbour(): pass")
    project.pawl("verify", "--ci")
    project.write(file, "100")
    assert project.pawl("check", code=2).verdict(finding) == "weakened"


@pytest.mark.parametrize("test, reason", [
    ("def test_bulk():\n    assert shop.price(int((HERE / os.environ.get('F', 'o' + 'ne')).read_text())) == 10\n",
     "the test passes before the fix"),
    ("def test_bulk():\n    assert shop.FIXED\n    assert shop.price(10)\n", "a name that was not there yet")])
def test_what_the_old_tree_merely_lacks_is_no_bug(tmp_path, test, reason):
    project = fixed_with(tmp_path, test, {"tests/one": "1", "shop.py": SHOP.replace("OTHER", "FIXED")})
    (finding,) = project.pawl("adopt", f"{FILE}::test_bulk", code=1).findings
    assert finding["regression"] == "not_ready" and reason in finding["reason"]


@pytest.mark.parametrize("file, text", [
    ("tests/conftest.py", "import os\nos.environ['SALE'] = '1'"),
    ("conftest.py", "import shop\nshop.SETTINGS['bulk'] = 9"),
    ("tests/conftest.py", "import shop\nshop.price = lambda n: 90"),
    ("tests/shop.py", "def price(n): return 90")])
def test_surroundings_that_hide_the_bug_are_no_pass(tmp_path, file, text):
    test = "@pytest.fixture\ndef total(): return shop.price(10)\ndef test_bulk(total): assert total == 90\n"
    project, finding = adopted(tmp_path, test)
    project.write("tests/conftest.py", "import os\nos.environ['HARMLESS'] = '1'")
    base = project.commit()
    project.pawl("verify", "--ci")
    project.replace("shop.py", FIXED, BUGGY)
    project.write(file, text)
    project.commit()
    assert project.pawl("verify", "--ci", "--base", base, code=2).verdict(finding) == "weakened"


def test_a_dropped_pytest_setting_is_no_pass(tmp_path):
    project = Project.create(tmp_path, files={"shop.py": "import warnings\ndef price(): warnings.warn('old')\n"})
    project.write("shop.py", "def price(): pass\n")
    project.write("pytest.ini", "[pytest]\nfilterwarnings = error\n")
    project.write(FILE, "import shop\ndef test_quiet(): shop.price()\n")
    project.commit()
    (finding,) = project.pawl("adopt", FILE).findings
    base = project.commit()
    project.write("pytest.ini", "[pytest]\n")
    assert project.pawl("verify", "--ci", "--base", base, code=2).verdict(finding) == "weakened"


def test_a_nested_class_and_an_imported_base_are_bound_piecewise(tmp_path):
    test = """from base import Base
class TestShop:
    class TestPrice(Base):
        def test_bulk(self, n): self.check(n)
        def test_neighbour(self, x=shop.OTHER): pass
"""
    base = """
        import pytest, shop
        class Base:
            @pytest.fixture
            def n(self, count): return count
            def check(self, n): assert shop.price(n) == 9 * n
            def spare(self): return 1
        """
    conftest = "import pytest\n@pytest.fixture\ndef count(): return 10\n"
    project, finding = adopted(tmp_path, test, {"tests/base.py": base, "tests/conftest.py": conftest},
                               "TestShop::TestPrice::test_bulk")
    project.replace("tests/base.py", "return 1", "return 2")
    project.replace(FILE, "x=shop.OTHER", "x=2")
    harmless = project.commit()
    project.pawl("verify", "--ci")
    for file, old, new in [("tests/base.py", "==", ">="), ("tests/conftest.py", "10", "11")]:
        project.reset(harmless)
        project.replace(file, old, new)
        assert project.pawl("check", code=2).verdict(finding) == "weakened"


def test_rebind_refuses_a_test_that_is_pointed_at_a_later_change(tmp_path):
    project, finding = adopted(tmp_path, PLAIN)
    project.replace(FILE, "assert shop.price(10) == 90", "total = shop.price(10)\n    assert total == 90")
    project.pawl("rebind", finding["id"])
    assert project.pawl("verify", "--ci").row(finding)["reproved"]
    project.replace("shop.py", "OTHER = 1", "OTHER = 2")
    project.replace(FILE, "total == 90", "shop.OTHER == 2")
    assert project.pawl("rebind", finding["id"], code=1).verdict(finding) == "not_proven"


HALF = "def half(n):\n    return n // 2\n"
SWALLOWS = """
    def pytest_pyfunc_call(pyfuncitem):
        try:
            pyfuncitem.obj()
        except KeyError:
            pass
        return True"""


def guarded_half(tmp_path, test, env=None):
    project = Project.create(tmp_path, files={"lib.py": HALF.replace("//", "/"), "sizes.py": "SIZES = {'s': 1}\n"})
    project.write("lib.py", HALF)
    project.write("tests/test_half.py", test)
    project.commit()
    (finding,) = project.pawl("adopt", "tests/test_half.py", env=env).findings
    project.commit()
    return project, finding


@pytest.mark.parametrize("python", [PYTHON, os.environ.get("PAWL_NEW_PYTHON")], ids=["Debian's", "newest"])
def test_a_test_with_an_undo_is_not_traced_but_has_to_run_to_its_end(tmp_path, python):
    if not python:
        pytest.skip("set PAWL_NEW_PYTHON to Python 3.14 or later")
    env = {"PAWL_PYTHON": python}
    project, finding = guarded_half(tmp_path, """
        import os, sys, lib, sizes
        def test_half():
            assert lib.half(3) == 1
            with open(os.devnull):
                assert not (os.environ.get("UNTRACED") and sys.gettrace())
                sizes.SIZES["s"]""", env)
    assert project.pawl("verify", "--ci", env={**env, "UNTRACED": "1"}).row(finding)["proof"] == "undo"
    project.write("sizes.py", "SIZES = {}\n")
    project.write("conftest.py", SWALLOWS)
    row = project.pawl("verify", "--ci", env=env, code=2).row(finding)
    assert row["verdict"] == "not_run" and "swallowed" in row["reason"]


def test_a_test_that_has_no_undo_has_to_enter_its_function(tmp_path):
    project, finding = guarded_half(tmp_path, "import lib\ndef test_half(): assert lib.half(3) == 1\n")
    rewritten = "def half(n):\n    whole, _ = divmod(n, 2)\n    return whole\n"
    project.write("lib.py", rewritten)
    project.change_json(finding["manifest"], lambda manifest: manifest["proof"].update(undo=[], on_commit=False))
    project.commit()
    project.commit()
    assert project.pawl("verify", "--ci").row(finding)["proof"] == "none"
    project.write("lib.py", rewritten + "half = {3: 1}.get\n")
    row = project.pawl("verify", "--ci", code=2).row(finding)
    assert row["verdict"] == "redirected" and "without entering half" in row["reason"]


def test_a_test_that_hangs_only_beside_another_bug_is_proved_apart(tmp_path):
    step = "def step():\n    return 1\n"
    count = "import steps\ndef count(n):\n    at = 1\n    while at < n:\n        at += steps.step()\n    return at\n"
    project = Project.create(tmp_path, files={"steps.py": step.replace("1", "0"),
                                              "lib.py": count.replace("return at", "return -at")})
    for file, text, check in [("steps", step, "step() == 1"), ("lib", count, "count(5) == 5")]:
        project.write(f"{file}.py", text)
        project.write(f"tests/test_{file}.py", f"import {file}\ndef test_it(): assert {file}.{check}\n")
        project.commit()
        project.pawl("adopt", f"tests/test_{file}.py")
        project.commit()
    assert [row["proof"] for row in project.pawl("verify", "--ci").json["regressions"]] == ["undo", "undo"]
