"""pawl runs bugs on purpose, and they never reach the user's files."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from machine import NOBODY, machine
from project import PAWL, Project, python_project
from shop import FILE, HEAD, PLAIN, adopted, fixed_with

WRECKER = """
    import contextlib, glob, os, shutil, subprocess

    def price(n):
        if n > 10:
            return 9 * n
        for name in [*glob.glob("data/*"), "docs/0.md", "node_modules/left/index.js", "linked/notes",
                     *os.environ["MORE"].split(":")]:
            with contextlib.suppress(OSError):
                open(name, "w").close()
        os.makedirs("locked/in", exist_ok=True)
        os.chmod("locked", 0o500)
        subprocess.run("git reset -q --hard; git commit -qm wrecked --allow-empty", shell=True)
        return 10 * n
    """


@pytest.fixture
def open_folder():
    """pytest's own folders are closed to other users."""
    folder = Path(tempfile.mkdtemp())
    yield folder
    subprocess.run(["chmod", "-R", "u+rwx", folder], check=True)
    shutil.rmtree(folder)


@pytest.mark.parametrize("as_nobody", [False, True], ids=["own user", "nobody"])
@pytest.mark.parametrize("enforcement", ["mounts", "landlock", "none"])
def test_old_code_changes_nothing_of_the_users(open_folder, enforcement, as_nobody):
    if as_nobody and os.geteuid() != 0:
        pytest.skip("only root can become another user")
    project = Project.create(open_folder, files={
        "shop.py": WRECKER, ".gitignore": "data\nnode_modules\ntmp\nclosed\nlinked\n", "docs/0.md": "page\n"})
    project.replace("shop.py", "n > 10", "n >= 10")
    project.write(FILE, HEAD + PLAIN)
    project.commit("Fix the discount")
    for name, content in {"data/big": bytes(17 << 20), "node_modules/left/index.js": "x", "docs/0.md": "uncommitted",
                          "tmp/keep": "", "../home/notes": "mine", "../home/.cache/app/notes": "mine",
                          "../disk/notes": "mine"}.items():
        project.write(name, content)
    (project.root / "linked").symlink_to(open_folder / "disk")
    project.git("worktree", "add", "-q", open_folder / "other")
    project.write("../other/notes", "mine")
    notes = [open_folder / place / "notes" for place in ("home", "home/.cache/app", "disk", "other")]
    home, program = open_folder / "home", shutil.copy(PAWL, open_folder)
    by_path = [] if enforcement == "none" else [*notes, project.root / "docs/0.md"]
    env = {"HOME": str(home), "TMPDIR": str(project.root / "tmp"), "MORE": ":".join(map(str, by_path)),
           "GIT_DIR": str(project.root / ".git"), "GIT_INDEX_FILE": str(project.root / ".git/index")}
    if as_nobody:
        subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", open_folder], check=True)
        (project.root / "closed").mkdir(0o700)

    def pawl(*arguments):
        return project.run(program, *arguments, env=env, preexec_fn=machine(enforcement, as_nobody), code=None).text

    if {"mounts": "a mount namespace", "landlock": "by Landlock", "none": "allows neither"}[enforcement] not in pawl(
            "doctor"):
        assert enforcement != "none"
        pytest.skip(f"this machine has no {enforcement}")
    before = project.state()
    said = pawl("adopt", "--since", "HEAD^", "--dry-run", "--min-proven", "1")
    assert "test_bulk" in said.partition("proven")[2], said
    assert project.state() == before and {path.read_text() for path in notes} == {"mine"}


def test_a_test_may_write_where_it_runs_read_git_and_follow_a_link(tmp_path):
    (tmp_path / "beside").mkdir()
    (tmp_path / "beside/rate").write_text("9")
    project = fixed_with(tmp_path, """
import subprocess
VERSION = subprocess.check_output(["git", "describe", "--tags"], text=True)
def test_bulk():
    pathlib.Path("pages/7/7.txt").write_text(VERSION)
    assert os.stat("private").st_mode & 0o777 == 0o600 and VERSION.startswith("v1")
    assert shop.price(10) == 10 * int(open("common/rate").read())
""", {"private": "", **{f"pages/{n % 10}/{n}.txt": "page" for n in range(3100)}})
    (project.root / "common").symlink_to("../beside")
    (project.root / "private").chmod(0o600)
    project.git("tag", "v1")
    (finding,) = project.pawl("adopt", FILE).findings
    project.commit()
    before = project.state()
    assert project.pawl("verify", "--ci").row(finding)["proof"] == "undo" and project.state() == before


def test_a_test_that_has_to_write_at_home_is_told_how(tmp_path):
    project = fixed_with(tmp_path, PLAIN + "    pathlib.Path('~/.shop/log').expanduser().write_text('x')\n")
    (tmp_path / "home/.shop").mkdir(parents=True)
    env = {"HOME": str(tmp_path / "home")}
    if "allows neither" in project.run(PAWL, "doctor", code=None).text:
        pytest.skip("this machine enforces nothing")
    reason = project.pawl("adopt", FILE, env=env, code=1).findings[0]["reason"]
    assert ".shop/log" in reason and '"writable"' in reason
    project.write("pawl.json", {"writable": ["~/.shop"]})
    assert project.pawl("adopt", FILE, env=env).findings[0]["regression"] == "saved"


def test_a_test_may_write_in_the_users_cache_and_through_an_ignored_link(tmp_path):
    project = fixed_with(tmp_path, PLAIN + """    pathlib.Path("data/new").write_text(open("data/old").read())
    os.mkdir(os.environ["XDG_CACHE_HOME"] + f"/shop{os.getpid()}")
""", {".gitignore": "data\n"})
    project.write("../disk/old", "x")
    (project.root / "data").symlink_to(tmp_path / "disk")
    (tmp_path / "home").mkdir()
    env = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path / "home"))
    if "allows neither" in project.run(PAWL, "doctor", code=None).text:
        pytest.skip("this machine enforces nothing")
    assert project.pawl("adopt", FILE, env=env).findings[0]["regression"] == "saved"
    assert os.listdir(tmp_path / "disk") == ["old"] and os.listdir(tmp_path / "home") == []


def test_doctor_lists_what_is_open(tmp_path):
    project = Project.create(tmp_path, files={"pawl.json": {"writable": ["~/.shop"]}, "go.mod": "module shop\n"})
    home = tmp_path / "home"
    home.mkdir()
    text = project.run(PAWL, "doctor", code=None, env={"HOME": str(home), "XDG_CACHE_HOME": str(home)}).text
    if "allows neither" in text:
        pytest.skip("this machine enforces nothing")
    assert f"open: {home}/.shop\n" in text and f"open: {home}/go-build\n" in text and f"open: {home}\n" not in text


@pytest.mark.parametrize("script", ["sh with-env.sh node --test", ". ./test.env && npm run unit", "sh run-tests.sh",
                                    "[ -f absent.env ] || exit 1; node --test"])
def test_tests_get_the_database_that_the_projects_script_gives_them(tmp_path, script):
    project = Project.create(tmp_path, files={
        "package.json": {"scripts": {"test": script, "unit": "node --test"}}, "test.env": "export DB=test\n",
        "with-env.sh": '. ./test.env; exec "$@"\n', "run-tests.sh": "sh with-env.sh node --test\n",
        "shop.js": "exports.price = (n) => (n > 10 ? 9 * n : 10 * n);\n"})
    project.replace("shop.js", "> 10", ">= 10")
    project.write("shop.test.js", """
        const { test } = require("node:test");
        test("ten", () => {
          require("fs").writeFileSync(`${process.env.SCRATCH}/db-${process.env.DB ?? "dev"}`, "");
          require("assert").equal(require("./shop.js").price(10), 90);
        });
        """)
    project.commit("Fix the discount")
    is_hidden, runs = "run-tests" in script, "with-env" in script or "test.env" in script
    (finding,) = project.pawl("adopt", "shop.test.js::ten", code=int(not runs)).findings
    assert [path.name for path in tmp_path.glob("db-*")] == (["db-test"] if runs else [])
    assert is_hidden == ("cannot see how" in (finding["reason"] or ""))


def test_cargo_builds_no_bug_in_a_folder_that_the_user_shares(tmp_path):
    project = Project.create(tmp_path, files={
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": "pub fn is_bulk(n: u32) -> bool { n > 10 }\n"})
    project.replace("src/lib.rs", "> 10", ">= 10")
    project.append("src/lib.rs", "#[test]\nfn ten() { assert!(is_bulk(10)); }")
    project.commit("Fix the limit")
    shared = dict.fromkeys(("CARGO_BUILD_BUILD_DIR", "CARGO_TARGET_DIR"), str(tmp_path / "shared"))
    assert project.pawl("adopt", "src/lib.rs::ten", env=shared).findings[0]["regression"] == "saved"
    assert not (tmp_path / "shared").exists()


def test_what_a_test_prints_is_not_held_in_memory(tmp_path):
    project, finding = adopted(tmp_path, PLAIN + """    for _ in range(int(os.environ.get("MEGABYTES", 0))):
        print("x" * (1 << 20))
""")
    project.write("pawl.json", {"adopted": {"memory_mb": 150}})
    assert project.pawl("verify", "--ci", env={"MEGABYTES": "400"}).verdict(finding) == "passed"


def test_a_full_disk_is_no_verdict(tmp_path):
    project, _ = adopted(tmp_path)
    project.replace(FILE, "== 90", "== 9 * 10")
    outcome = project.run("sh", "-c", 'ulimit -f 1; exec "$0" verify --ci', PAWL, code=2)
    assert "free some space" in outcome.text and "invalid" not in outcome.text and "weakened" not in outcome.text


def test_the_memory_of_hand_written_tests_has_a_setting(tmp_path):
    project, finding = adopted(tmp_path, PLAIN + "    hoard = b'x' * (150 << 20)\n    __import__('time').sleep(0.3)\n")
    project.write("pawl.json", {"adopted": {"memory_mb": 100}})
    assert "memory_mb" in project.pawl("verify", "--ci", code=1).row(finding)["reason"]


def test_an_edit_made_while_pawl_works_or_before_it_retires_a_test_is_kept(tmp_path):
    project = python_project(tmp_path, "def share(n): return 1 // n\n")
    finding = project.save("lib:share", {"n": 0})
    test = project.root / finding["test"]["file"]
    # The fixed code stands in for the person, who types while it runs.
    project.write("lib.py", f"""
        def share(n):
            with open({str(test)!r}, "a") as file:
                file.write("# Mine.\\n")
            return 1 // (n or 1)
        """)
    project.change_json("pawl.json", lambda config: config.update(writable=["tests"]))
    project.commit()
    assert "changed while pawl was working" in project.pawl("rebind", finding["id"], "--pin", code=2).text
    assert "no commit holds" in project.pawl("retire", finding["id"], "--reason", "done").json["notes"][0]
    assert "# Mine." in test.read_text()
