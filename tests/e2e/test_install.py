"""pawl as other people get it: from the .deb and from a git URL, run outside the checkout by an ordinary user."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from project import PYTHON, SOURCE, Project

BUILD = os.environ.get("PAWL_BUILD", SOURCE / "build")
AS_USER = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}
MAIN_JOB = """
    cp -r "$1/share/doc/pawl/docs/examples/python" work && cd work && git init -q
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


def run_main_job(machine, prefix):
    env = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "HOME": str(machine.root), "PAWL_CACHE_DIR": ""}
    assert "1 test: 1 passed" in machine.run("sh", "-ec", MAIN_JOB, "sh", prefix, env=env, **AS_USER).out


def test_the_package(machine):
    machine.run("cpack", "--config", f"{BUILD}/CPackConfig.cmake", "-B", machine.root)
    (package,) = machine.root.glob("pawl_*.deb")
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


def test_a_build_from_a_git_url_works_with_its_sources_deleted(machine):
    machine.run("git", "-c", "safe.directory=*", "clone", "-q", "--depth", "1", SOURCE.as_uri(), "source")
    # Unoptimized, which builds four times as fast.
    machine.run("cmake", "-S", "source", "-B", "source/build", "-DBUILD_TESTING=OFF", "-DCMAKE_BUILD_TYPE=None")
    machine.run("cmake", "--build", "source/build", "-j2")
    machine.run("cmake", "--install", "source/build", "--prefix", machine.root / "prefix")
    shutil.rmtree(machine.root / "source")
    run_main_job(machine, machine.root / "prefix")


def test_the_layer_check_refuses_an_upward_include(machine):
    shutil.copytree(SOURCE / "src", machine.root / "src")
    machine.run(PYTHON, SOURCE / "ci/check-layers", "src")
    machine.append("src/store/config.hpp", '#include "guard/verify.hpp"')
    assert "store/ may not include guard/" in machine.run(PYTHON, SOURCE / "ci/check-layers", "src", code=1).out
    machine.append("src/guard/verify.cpp", 'bool is_setup(std::string file) { return file.ends_with("conftest.py"); }')
    assert "only targets/ may know of conftest" in machine.run(PYTHON, SOURCE / "ci/check-layers", "src", code=1).out
