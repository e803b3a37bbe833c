"""pawl as other people get it: from the archive, the wheel and the .deb, run elsewhere by an ordinary user."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
import yaml

from project import PYTHON, SOURCE, Project

pytestmark = pytest.mark.xdist_group("install")
BUILD = os.environ.get("PAWL_BUILD", SOURCE / "build")
AS_USER = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}
MAIN_JOB = """
    cp -r example work && cd work && git init -q
    commit() { git add -A && git commit -q -m "$1"; }
    commit Start
    pawl scan kitchen --time 2 --save-artifacts && exit 9
    sed -i 's|// people|// (people or 1)|' kitchen/__init__.py
    commit Fix
    pawl verify --ci --strict
    """


@pytest.fixture
def machine():
    """pytest's own folders are closed to other users."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "tmp").mkdir()
        for path in (Path(folder), Path(folder) / "tmp"):
            path.chmod(0o777)
        yield Project(Path(folder), Path(folder))


@pytest.fixture(scope="module")
def dist():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        Project(Path(folder), Path(folder)).run(SOURCE / "ci/package", BUILD, folder)
        yield Path(folder)


def run_main_job(machine, prefix):
    shutil.copytree(SOURCE / "docs/examples/python", machine.root / "example")
    env = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "HOME": str(machine.root), "PAWL_CACHE_DIR": ""}
    assert "1 test: 1 passed" in machine.run("sh", "-ec", MAIN_JOB, env=env, **AS_USER).out


def test_the_deb(machine, dist):
    (package,) = dist.glob("pawl_*.deb")
    depends = machine.run("dpkg-deb", "--field", package, "Depends").out
    assert all(library in depends for library in ("libgit2", "libssl", "libre2", "libfmt", "libpugixml", "libdw"))
    machine.run("dpkg-checkbuilddeps", "-d", depends.strip(), os.devnull)
    # Into a root of its own, with a copy of the system's package list for dpkg to check the dependencies against.
    machine.write("root/var/lib/dpkg/status", Path("/var/lib/dpkg/status").read_bytes())
    machine.run("dpkg", "--root=root", "--force-not-root", "--force-bad-path", "--no-triggers", "--log=/dev/null",
                "--path-include=*", "--install", package)
    prefix = machine.root / "root/usr"
    run_main_job(machine, prefix)

    manual = machine.run("man", "--warnings", "-l", *prefix.glob("share/man/man1/pawl.1*"))
    assert manual.text == manual.out and "--allow-unsafe-artifacts" in manual.out
    complete = f". {prefix}/share/bash-completion/completions/pawl; COMP_WORDS=(pawl verify --str); COMP_CWORD=2"
    assert machine.run("bash", "-c", f'{complete}; _pawl; echo "${{COMPREPLY[@]}}"').out == "--strict\n"
    load = f"fpath+={prefix}/share/zsh/vendor-completions; autoload compinit; compinit -uD; autoload +X _pawl"
    assert machine.run("zsh", "-fec", f"{load}; echo $_comps[pawl]").out == "_pawl\n"

    machine.write("user/main.cpp", """
        #include <pawl/verdict.hpp>
        int main() { return pawl::exit_code(*pawl::parse_verdict("weakened")); }""")
    machine.write("user/CMakeLists.txt", """
        cmake_minimum_required(VERSION 3.19)
        project(user CXX)
        find_package(pawl 1 REQUIRED)
        add_executable(user main.cpp)
        target_link_libraries(user pawl::headers)
        add_custom_target(version ALL pawl::pawl --version)""")
    machine.run("cmake", "-S", "user", "-B", "user/build", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert re.search(r"(?m)^pawl \d", machine.run("cmake", "--build", "user/build").out)
    machine.run("user/build/user", code=2)


@pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap and chroot need root")
def test_the_archive_in_a_bare_root(machine, dist, guarded_command):
    machine.run("debootstrap", "--variant=minbase", "bookworm", "root")
    assert not list(machine.root.glob("root/usr/lib/*/libgit2*"))
    machine.run("tar", "-xzf", *dist.glob("*.tar.gz"), "--strip-components=1", "-C", "root/opt")
    machine.run("ln", "-s", "/opt/bin/pawl", "root/usr/local/bin/pawl")
    project, _, _ = guarded_command
    shutil.copytree(project.root, machine.root / "root/work")
    job = """
        cd /work && pawl verify --ci
        rm fixed && echo 'exit 4' > tool.sh && echo new > /tmp/input && pawl save tool /tmp/input
        """
    said = machine.run("chroot", "root", "env", "-i", "PATH=/usr/local/bin:/usr/bin", "sh", "-ec", job).out
    assert "1 test: 1 passed" in said and "1 regression saved" in said


def test_the_archive_takes_none_of_its_own_words_for_a_secret(dist, tmp_path):
    project = Project.create(tmp_path, files={"shop.py": "def price(n):\n    return 9 * n if n > 10 else 10 * n\n"})
    project.replace("shop.py", "n > 10", "n >= 10")
    project.commit("Fix the price of 10")
    project.run("tar", "-xzf", *dist.glob("*.tar.gz"), "--strip-components=1", "-C", project.scratch)
    said = project.run(project.scratch / "bin/pawl", "scan", "--since", "HEAD^", "--save-artifacts",
                       env={"WORDS": "call args kwargs expect"})
    assert "1 regression saved" in said.out


def test_the_wheel_in_a_fresh_virtualenv(machine, dist):
    machine.run(PYTHON, "-m", "venv", "venv")
    machine.write("requirements-dev.txt", f"pawl @ {next(dist.glob('*.whl')).as_uri()}\n")
    machine.run("venv/bin/pip", "install", "--no-index", "-r", "requirements-dev.txt")
    run_main_job(machine, machine.root / "venv")


def test_the_wheel_in_a_target_folder_and_behind_a_link(machine, dist):
    wheel = next(dist.glob("*.whl"))
    machine.run(PYTHON, "-m", "pip", "install", "--no-index", "--target", "folder", wheel)
    machine.run(PYTHON, "-m", "zipfile", "-e", wheel, "unpacked")
    machine.run("sh", "-c", "chmod -R +x unpacked && ln -s unpacked/*.data/scripts/pawl linked")
    for program in ("folder/bin/pawl", "./linked"):
        assert machine.run(program, "--version").out.startswith("pawl ")


def test_the_manuals_pre_commit_hook_installs_pawl_itself(dist, guarded_command):
    project, finding, _ = guarded_command
    (config,) = re.findall(r"(?ms)^repos:.*?(?=^```)", (SOURCE / "docs/ci.md").read_text())
    project.write(".pre-commit-config.yaml", config.replace("ADDRESS OF THE WHEEL", next(dist.glob("*.whl")).as_uri()))
    project.commit()
    env = {"PATH": "/usr/bin:/bin", "PRE_COMMIT_HOME": str(project.scratch / "hooks"), "PIP_NO_INDEX": "1",
           "PIP_NO_BUILD_ISOLATION": "0"}
    project.run("pre-commit", "run", env=env)
    project.git("rm", "-q", finding["test"]["file"])
    assert "missing" in project.run("pre-commit", "run", env=env, code=1).out


def test_the_action_installs_the_archive_and_fetches_the_base(dist, guarded_command):
    origin, finding, _ = guarded_command
    origin.git("rm", "-q", finding["manifest"], finding["test"]["file"], finding["witness"]["file"])
    head, project = origin.commit(), origin.clone("--depth", "1")
    (archive,) = dist.glob("*.tar.gz")
    project.pawl("init", "--ci", "github", "--package", archive.as_uri())
    given = yaml.safe_load(project.read(".github/workflows/pawl.yml"))["env"]
    assert f"{given['PAWL_SHA256']}  {archive.name}" in (dist / "SHA256SUMS").read_text()
    assert project.read(".github/actions/pawl/action.yml") == (SOURCE / "action.yml").read_text()
    install, fetch, _, run = yaml.safe_load((SOURCE / "action.yml").read_text())["runs"]["steps"]
    temp = project.scratch / "runner"
    env = {"RUNNER_TEMP": str(temp), "GITHUB_PATH": f"{temp}/path", "GITHUB_ENV": f"{temp}/env", "GITHUB_SHA": head,
           "PACKAGE": given["PAWL_PACKAGE"], "SHA256": given["PAWL_SHA256"], "RUN": "pawl verify --ci"}
    project.run("bash", "-eo", "pipefail", "-c", install["run"], env={**env, "SHA256": "0" * 64}, code=1)
    assert not (temp / "pawl/bin").exists()
    project.run("bash", "-eo", "pipefail", "-c", install["run"], env=env)
    project.run("bash", "-ec", fetch["run"], env=env)
    env["PATH"] = (temp / "path").read_text().strip() + ":/usr/bin:/bin"
    assert "1 missing" in project.run("bash", "-ec", run["run"], env=env, code=2).out


def test_the_gitlab_job_installs_the_archive(dist, guarded_command):
    project = guarded_command[0].clone()
    project.pawl("init", "--ci", "gitlab", "--package", next(dist.glob("*.tar.gz")).as_uri())
    jobs = yaml.safe_load(project.read(".gitlab-ci.yml"))
    env = {**jobs[".pawl"]["variables"], "PAWL_CACHE_DIR": f"{project.root}/.pawl-cache", "CI_DEFAULT_BRANCH": "main",
           "CI_PROJECT_DIR": str(project.root), "PATH": "/usr/bin:/bin"}
    assert "1 passed" in project.run("sh", "-ec", "\n".join(jobs["pawl"]["script"]), env=env).out


def test_the_layer_check_refuses_an_upward_include(machine):
    shutil.copytree(SOURCE / "src", machine.root / "src")
    machine.run(PYTHON, SOURCE / "ci/check-layers", "src")
    machine.append("src/store/config.hpp", '#include "verify/verify.hpp"')
    assert "store/ may not include verify/" in machine.run(PYTHON, SOURCE / "ci/check-layers", "src", code=1).out
    machine.append("src/verify/verify.cpp", 'bool is_setup(std::string file) { return file.ends_with("conftest.py"); }')
    assert "may know of conftest" in machine.run(PYTHON, SOURCE / "ci/check-layers", "src", code=1).out
