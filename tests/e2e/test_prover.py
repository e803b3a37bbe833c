"""A proof is red without the fix and green with it, in any clone and after any rewrite of the history."""

import pytest

from project import PYTHON, Project, python_project
from shop import BUGGY, FILE, FIXED, HEAD, PLAIN, SHOP, STEERING, adopted, fixed_with


def test_the_undo_is_the_hunk_that_matters_and_proves_in_a_clone_of_depth_one(tmp_path):
    origin, finding = adopted(tmp_path, files={
        "CHANGES": "Ten items get the discount.\n", "shop.py": SHOP.replace(BUGGY, FIXED).replace("= 1\n", "= 2\n")})
    (hunk,) = origin.manifest(finding)["proof"]["undo"]
    assert hunk["file"] == "shop.py" and BUGGY in hunk["buggy"][0]
    origin.write("CHANGES", "Rewritten.\n")
    origin.commit()
    project = origin.clone("--depth", "1")
    before = project.state()
    assert project.pawl("prove", "--revert").verdict(finding) == "proven"
    assert project.state() == before


def test_a_renamed_and_moved_api_is_rebound_with_proof(tmp_path):
    project, finding = adopted(tmp_path)
    project.git("mv", "shop.py", "store.py")
    project.replace("store.py", "def price(", "def cost(")
    project.write(FILE, project.read(FILE).replace("shop.price", "store.cost").replace("shop", "store"))
    assert project.pawl("rebind", finding["id"]).verdict(finding) == "proven"
    assert project.manifest(finding)["proof"]["undo"][0]["file"] == "store.py"


def test_both_the_undo_and_the_commits_prove_what_was_rewritten_since(tmp_path):
    project, finding = adopted(tmp_path)
    project.write("shop.py", "def price(count):\n    rate = {True: 9, False: 10}[count > 9]\n    return rate * count\n")
    project.commit()
    assert project.pawl("prove", "--revert").verdict(finding) == "proven"
    assert "rewritten" in project.clone("--depth", "1").pawl("prove", "--revert", code=2).row(finding)["reason"]
    assert project.pawl("prove").verdict(finding) == "proven"


def test_a_commit_on_which_the_test_still_fails_is_never_the_fix(tmp_path):
    project = Project.create(tmp_path, files={"shop.py": SHOP})
    project.write(FILE, HEAD + PLAIN)
    project.replace("shop.py", "OTHER = 1", "OTHER = 2")
    early = project.commit()
    project.replace("shop.py", BUGGY, FIXED)
    fix = project.commit()
    assert "fails with the fix" in project.pawl("adopt", FILE, "--fix", early, code=1).findings[0]["reason"]
    (finding,) = project.pawl("adopt", FILE).findings
    assert project.manifest(finding)["proof"]["fix"] == fix


def test_a_fix_for_a_hang_is_adopted_and_an_edit_gets_the_whole_limit(tmp_path):
    project = Project.create(tmp_path, files={"shop.py": "def wait(n):\n    while n != 0:\n        n -= 2\n",
                                              "pawl.json": {"on_edit": "prove"}})
    project.replace("shop.py", "!=", ">")
    project.write(FILE, "import shop\ndef test_odd(): shop.wait(3)\n")
    project.commit()
    (finding,) = project.pawl("adopt", FILE).findings
    assert finding["signature"]["kind"] == "timeout" and project.manifest(finding)["time_limit"] < 20
    project.commit()
    assert project.pawl("verify", "--ci").row(finding)["proof"] == "undo"
    project.write(FILE, """
        import threading
        import shop
        def test_odd():
            waiting = threading.Thread(target=shop.wait, args=[3], daemon=True)
            waiting.start()
            waiting.join(0.8)""")
    for _ in range(2):
        project.commit()
        assert project.pawl("verify", "--ci", code=2).row(finding)["cause"] == "passes_without_fix"


def test_a_golden_file_that_was_regenerated_with_the_bug_back_is_not_proved(tmp_path):
    test = "def test_bulk():\n    assert f'{shop.price(10)} {shop.OTHER}' == (HERE / 'bulk.txt').read_text()\n"
    project, finding = adopted(tmp_path, test, {"tests/bulk.txt": "90 1"})
    project.write("shop.py", SHOP.replace("OTHER = 1", "OTHER = 2"))
    project.write("tests/bulk.txt", "100 2")
    assert project.pawl("rebind", finding["id"], code=None).verdict(finding) in ("not_proven", "inconclusive")


def test_an_old_tree_holds_lfs_content_and_not_pointers(tmp_path):
    project = Project.create(tmp_path, files={"shop.py": "def table(): return open('table.bin').read()\n"})
    project.git("lfs", "install", "--local")
    project.git("lfs", "track", "*.bin")
    project.write("table.bin", "rates 1")
    project.commit()
    project.write("table.bin", "rates 2")
    project.write(FILE, "import shop\ndef test_table(): assert shop.table().startswith('rates')\n")
    project.commit()
    assert "the test passes before the fix" in project.pawl("adopt", FILE, code=1).findings[0]["reason"]


def test_an_editable_install_does_not_lead_a_proof_back_to_the_checkout(tmp_path):
    project = Project.create(tmp_path, files={"python/shop.py": SHOP})
    project.run(PYTHON, "-m", "venv", "--without-pip", "--system-site-packages", tmp_path / "venv")
    (next((tmp_path / "venv").glob("lib/*/site-packages")) / "shop.pth").write_text(str(project.root / "python"))
    project.replace("python/shop.py", BUGGY, FIXED)
    project.write(FILE, HEAD + PLAIN)
    project.commit()
    (finding,) = project.pawl("adopt", FILE, env={"PAWL_PYTHON": str(tmp_path / "venv/bin/python")}).findings
    assert finding["regression"] == "saved"


STEERS = {
    "a conftest that needs newer code": {"tests/conftest.py": "import newer\n" + STEERING, "newer.py": ""},
    "a plugin with any name": {"pytest.ini": "[pytest]\naddopts = -p glue\npythonpath = .\n", "glue.py": STEERING},
    "a hidden settings file": {"tests/.pytest.ini": "[pytest]\naddopts = -p glue\npythonpath = ..\n",
                               "glue.py": STEERING},
}


@pytest.mark.parametrize("clone", [[], ["--depth", "1"]], ids=["whole", "shallow"])
@pytest.mark.parametrize("name", STEERS)
def test_whatever_steers_a_test_past_its_bug_is_weakened(tmp_path, name, clone):
    origin, finding = adopted(tmp_path)
    origin.replace("shop.py", FIXED, BUGGY)
    for file, text in STEERS[name].items():
        origin.write(file, text)
    origin.commit()
    row = origin.clone(*clone).pawl("verify", "--ci", code=2).row(finding)
    # With the history, the base's tests see the bug first, unless they are steered as well.
    assert row["cause"] in (["fix_reverted"] if clone else ["bug_is_back", "fix_reverted"])
    assert row["verdict"] == "weakened" and "pawl retire" in row["reason"]


def test_a_clone_without_old_blobs_is_not_green_either(tmp_path):
    origin, finding = adopted(tmp_path)
    origin.git("config", "uploadpack.allowFilter", "true")
    origin.replace("shop.py", FIXED, BUGGY)
    origin.write("tests/conftest.py", STEERING)
    origin.commit()
    assert origin.clone("--filter=blob:none").pawl("verify", "--ci", code=2).verdict(finding) == "weakened"


def test_a_change_that_cannot_be_proved_harmless_is_never_silent(tmp_path):
    project = python_project(tmp_path, "def share(n): return 1\n")
    project.write("lib.py", "def share(n): return 1 // n\n")
    finding = project.save("lib:share", {"n": 0})
    project.write("lib.py", "def share(n): return 1\n")
    project.commit()
    project.write("conftest.py", STEERING)
    project.commit()
    (warning,) = project.pawl("verify", "--ci").json["warnings"]
    assert finding["id"] in warning and "conftest.py" in warning
    assert project.pawl("verify", "--ci", "--strict", code=2).verdict(finding) == "inconclusive"


def test_a_backport_is_proved_where_the_function_has_another_name(tmp_path):
    project = fixed_with(tmp_path)
    (finding,) = project.pawl("adopt", FILE).findings
    project.git("add", "-A")
    project.git("checkout", "-q", "--orphan", "release")
    project.git("branch", "-D", "main")
    project.commit()
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "-q", "--prune=now")
    project.write("shop.py", project.read("shop.py").replace("def price", "def old_price") + "price = old_price\n")
    assert project.pawl("prove", "--revert").verdict(finding) == "proven"
