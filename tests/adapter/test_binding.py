"""The Python adapter's reading of test files."""

import textwrap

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
