"""The Python adapter's reading of test files."""

import textwrap

import pytest

from pawl_adapter.binding import Project, bind, isolate

SHARED = """
from shop import NEWER_CASES

class TestPrices:
    price = 3

    def test_wanted(self):
        return self.price

    def test_neighbour(self, cases=NEWER_CASES):
        pass
"""


def is_bound(root, name, files):
    """Whether the test's binding changes when BEFORE does, in whichever of the files it stands."""
    request = {"file": "tests/test_a.py", "name": name, "adopted": True, "paths": [], "support": [], "recorded": ""}
    versions = [{f"tests/{path}": textwrap.dedent(text).replace("BEFORE", value) for path, text in files.items()}
                for value in ("1", "2")]
    first, second = (bind(Project(str(root), staged, "^tests/"), request)["parts"] for staged in versions)
    return first != second


def test_an_isolated_method_loads_without_what_its_neighbours_need(tmp_path):
    request = {"file": "test_a.py", "names": ["TestPrices::test_wanted"], "adopted": True, "paths": [], "support": []}
    namespace = {}
    exec(isolate(Project(str(tmp_path), {"test_a.py": SHARED}, "^test_"), request), namespace)
    assert namespace["TestPrices"]().test_wanted() == 3


def test_a_fixture_of_a_class_is_bound_under_the_name_that_it_gives_itself(tmp_path):
    files = {"test_a.py": """
        import pytest

        class TestCart:
            @pytest.fixture(name="size")
            def make_size(self):
                return BEFORE

            def test_uses(self, size): ...
            def test_ignores(self): ...
        """}
    assert is_bound(tmp_path, "TestCart::test_uses", files)
    assert not is_bound(tmp_path, "TestCart::test_ignores", files)


@pytest.mark.parametrize("conftest, decorator", [
    ("from .fixtures import *", "fixture(name='size')"),
    ("from .fixtures import prepare", "fixture(name='size')"),
    ("from .fixtures import prepare as size", "fixture"),
    ("from .fixtures import prepare", "fixture(autouse=True)"),
    ("pytest_plugins = ['fixtures']", "fixture(autouse=True)")])
def test_a_fixture_that_a_conftest_imports_is_bound(tmp_path, conftest, decorator):
    files = {"test_a.py": "def test_uses(size): ...", "conftest.py": conftest}
    fixtures = "import pytest\n@pytest.{}\ndef prepare(): return {}\n@pytest.fixture\ndef unrelated(): return {}\n"
    assert is_bound(tmp_path, "test_uses", {**files, "fixtures.py": fixtures.format(decorator, "BEFORE", 0)})
    assert not is_bound(tmp_path, "test_uses", {**files, "fixtures.py": fixtures.format(decorator, 0, "BEFORE")})


@pytest.mark.parametrize("alias", [
    "from pytest import fixture as shared", "import pytest\nshared = pytest.fixture(scope='session')"])
def test_a_fixture_is_bound_whatever_its_decorator_is_called(tmp_path, alias):
    fixtures = "\n@shared\ndef base(): return BEFORE\n@shared\ndef size(base): return base\n"
    files = {"test_a.py": "def test_uses(size): ...\ndef test_ignores(): ...", "conftest.py": alias + fixtures}
    assert is_bound(tmp_path, "test_uses", files)
    assert not is_bound(tmp_path, "test_ignores", files)


def test_the_parameters_that_a_conftest_generates_are_bound(tmp_path):
    files = {"test_a.py": "def test_uses(size): ...\ndef test_ignores(tmp_path): ...", "conftest.py": """
        SIZES = [BEFORE]

        def pytest_generate_tests(metafunc):
            if "size" in metafunc.fixturenames:
                metafunc.parametrize("size", SIZES)
        """}
    assert is_bound(tmp_path, "test_uses", files)
    assert not is_bound(tmp_path, "test_ignores", files)
