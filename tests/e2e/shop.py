"""A Python project with one bug, its fix and a hand-written test."""

from project import Project

BUGGY, FIXED = "n > SETTINGS", "n >= SETTINGS"
SHOP = f"""
    import os
    SETTINGS = {{"bulk": 10}}
    OTHER = 1

    def price(n):
        return 9 * n if {BUGGY}["bulk"] or "SALE" in os.environ else 10 * n
    """
HEAD = "import os, pathlib, pytest, shop\nHERE = pathlib.Path(__file__).parent\n"
PLAIN = "def test_bulk():\n    assert shop.price(10) == 90\n"
FILE = "tests/test_shop.py"
STEERING = "import os\nos.environ['SALE'] = '1'\n"
PROVE_EDITS = {"pawl.json": {"on_edit": "prove"}}
REFUSE_EDITS = {"pawl.json": {"on_edit": "refuse"}}


def fixed_with(tmp_path, test=PLAIN, files=None):
    project = Project.create(tmp_path, files={"shop.py": SHOP, "pytest.ini": "[pytest]\n"})
    project.replace("shop.py", BUGGY, FIXED)
    for name, text in {FILE: HEAD + test, **(files or {})}.items():
        project.write(name, text)
    project.commit("Give ten items the discount")
    return project


def adopted(tmp_path, test=PLAIN, files=None, name="test_bulk"):
    project = fixed_with(tmp_path, test, {**REFUSE_EDITS, **(files or {})})
    (finding,) = project.pawl("adopt", f"{FILE}::{name}").findings
    project.commit()
    return project, finding
