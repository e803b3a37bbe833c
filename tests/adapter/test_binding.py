"""The Python adapter's reading of test files."""

from pawl_adapter.binding import Project, isolate

SHARED = """
from shop import NEWER_CASES

class TestPrices:
    price = 3

    def test_wanted(self):
        return self.price

    def test_neighbour(self, cases=NEWER_CASES):
        pass
"""


def test_an_isolated_method_loads_without_what_its_neighbours_need(tmp_path):
    request = {"file": "test_a.py", "names": ["TestPrices::test_wanted"], "adopted": True, "paths": [], "support": []}
    namespace = {}
    exec(isolate(Project(str(tmp_path), {"test_a.py": SHARED}, "^test_"), request), namespace)
    assert namespace["TestPrices"]().test_wanted() == 3
