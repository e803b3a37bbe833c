"""Nothing that pawl stores or uploads holds a value from the environment or from a git-ignored file."""

import json

from project import Project, python_project
from shop import FILE

SECRET = "plum-4711-secret"
PIECE = "Plum4711"


def assert_holds_no_secret(*places):
    files = [path for place in places for path in (place, *place.rglob("*")) if path.is_file()]
    assert files and [path for path in files if any(one.encode() in path.read_bytes() for one in (SECRET, PIECE))] == []


def test_the_cache_keeps_nothing_that_was_built_from_an_ignored_file(tmp_path):
    project = Project.create(tmp_path, "codec", {".gitignore": "token.h\n.env\n"})
    project.write(".env", f"TOKEN={SECRET}\n")
    project.pawl("save", "run", project.inputs(""), code=1)
    assert_holds_no_secret(tmp_path / "cache")
    assert list(tmp_path.glob("cache/*/*/build-*")), "a build that read no such file is kept"
    project.write("src/token.h", f'const char* token = "{SECRET}";\n')
    project.append("src/codec.cpp", '#include "token.h"')
    project.pawl("save", "run", project.inputs(""), code=1)
    assert_holds_no_secret(tmp_path / "cache")


def test_the_cache_keeps_no_log_of_a_test_or_its_tool(tmp_path):
    project = Project.create(tmp_path, files={
        "meson.build": "project('p', 'c')\ntest('price', executable('t', 'price.c', 'tests/price_test.c'))\n",
        "price.c": "int price(int n) { return n > 10 ? 9 * n : 10 * n; }\n",
        "tests/price_test.c": 'int price(int), system(const char*);\nint main(void) { return system("env > seen"); }'})
    project.replace("price.c", "> 10", ">= 10")
    project.replace("tests/price_test.c", 'seen")', 'seen") || price(10) != 90')
    project.commit("Fix the discount")
    assert project.pawl("adopt", "tests/price_test.c", env={"TOKEN": SECRET}).findings[0]["regression"] == "saved"
    assert_holds_no_secret(tmp_path / "cache")
    assert list(tmp_path.glob("cache/*/*/tree/*/build.ninja")), "the build is kept"


def test_no_secret_reaches_the_cache_a_manifest_or_a_generated_test(tmp_path):
    project = python_project(tmp_path, """
        import os, local

        def port(n: int):
            return {}[os.environ["API_TOKEN"], os.environ["HOME"], local.KEY]
        """, {".gitignore": "local.py\n"})
    project.write("local.py", f"KEY = '{PIECE}'\n")
    finding = project.save("lib:port", {"n": 0}, env={"API_TOKEN": SECRET, "HOME": str(tmp_path / "alice")})
    assert project.manifest(finding)["signature"]["message"] == "('*', '*', '*')"
    assert_holds_no_secret(project.root / "tests", tmp_path / "cache")
    project.replace("lib.py", "{}[", "[")
    project.commit()
    refused = project.pawl("rebind", finding["id"], "--pin", env={"API_TOKEN": SECRET}, code=2)
    assert "git-ignored file" in refused.text
    assert_holds_no_secret(project.root / "tests")


def test_files_of_any_format_are_masked_in_manifests_and_in_every_report(tmp_path):
    secrets = {"a.json": f'{{"key": "{PIECE}a"}}', "b.yml": f"key: {PIECE}b", "deep/.env": f"K={PIECE}c # old"}
    project = Project.create(tmp_path, files={".gitignore": "a.json\nb.yml\ndeep\n", "shop.py": f"""
        def banner():
            return [open(name).read() for name in {list(secrets)}]
        """})
    for name, text in secrets.items():
        project.write(name, text)
    leaking = project.read("shop.py")
    project.write("shop.py", "def banner():\n    return []\n")
    project.write(FILE, "import shop\ndef test_banner():\n    assert shop.banner() == []\n")
    project.commit("Fix the banner")
    (finding,) = project.pawl("adopt", FILE).findings
    project.commit()
    project.write("shop.py", leaking)
    out = tmp_path / "reports"
    out.mkdir()
    flags = [word for kind in ("junit", "sarif") for word in (f"--{kind}", out / kind)]
    shown = project.pawl("verify", "--ci", *flags, code=1,
                         env={"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(out / "summary")})
    assert shown.verdict(finding) == "reproduced" and PIECE in shown.text, "the terminal shows what was seen"
    (out / "json").write_text(json.dumps(shown.json))
    project.pawl("report", out / "json", "--html", out / "page", code=None)
    assert len(list(out.iterdir())) == 5
    assert_holds_no_secret(out, project.root / "tests")


def test_a_test_that_pawl_writes_for_a_leak_does_not_hold_what_leaked(tmp_path):
    project = Project.create(tmp_path, files={
        "shop.py": "import os\n\ndef banner(kind: str) -> str:\n    return 'key ' + os.environ['TOKEN']\n",
        FILE: "import shop\n\ndef test_banner():\n    assert shop.banner('x')\n"})
    project.replace("shop.py", "'key ' + os.environ['TOKEN']", "'key hidden'")
    project.commit("Fix the banner")
    (finding,) = project.pawl("scan", "--since", "HEAD^", "--time", "10", "--save-artifacts",
                              env={"TOKEN": SECRET}).findings
    assert 'Without the fix: "key *"' in project.read(finding["test"]["file"])
    assert_holds_no_secret(project.root / "tests")


def test_masking_changes_no_verdict(tmp_path):
    project = Project.create(tmp_path, files={"shop.py": "def mode(n):\n    return 'stag' + 'ing' * n\n"})
    project.write("shop.py", "def mode(n):\n    return 'live'\n")
    project.write(FILE, "import pytest, shop\n@pytest.mark.parametrize('n', [1, 2])\n"
                        "def test_mode(n):\n    assert shop.mode(n) == 'live'\n")
    project.commit("Fix the mode")
    (finding,) = project.pawl("adopt", "--since", "HEAD^").findings
    project.commit()
    project.replace(FILE, "[1, 2]", "[2]")
    assert project.pawl("verify", "--ci", code=2, env={"BRANCH": "staging"}).row(finding)["cause"] == "symptom_lost"
