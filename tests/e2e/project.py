"""Scratch repositories, and pawl as a user runs it."""

import hashlib
import json
import os
import shutil
import subprocess
import textwrap
from pathlib import Path

import jsonschema

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parent.parent
PAWL = os.environ.get("PAWL", str(SOURCE / "build/bin/pawl"))
PYTHON = "/usr/bin/python3"
FROM_OUTSIDE = ("CI", "GIT", "PAWL_", "PYTEST_", "PYTHON", "VIRTUAL_ENV")
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith(FROM_OUTSIDE)},
    "PAWL_PYTHON": PYTHON, "CXX": "clang++", "GIT_CONFIG_GLOBAL": os.devnull,
    **{f"GIT_{role}_{field}": "test@example.invalid"
       for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")},
}


def validate(data):
    """Holds any of pawl's JSON to the schema that it names."""
    name = data["schema"].removeprefix("pawl.").split("/")[0]
    jsonschema.Draft7Validator(json.loads((SOURCE / f"manifests/{name}.schema.json").read_text())).validate(data)
    return data


class Outcome:
    def __init__(self, done):
        self.code, self.out, self.text = done.returncode, done.stdout, done.stdout + done.stderr

    @property
    def json(self):
        return validate(json.loads(self.out))

    @property
    def findings(self):
        return self.json["findings"]

    @property
    def verdicts(self):
        return {row["id"]: row["verdict"] for row in self.json["regressions"]}

    def verdict(self, finding):
        return self.verdicts.get(finding["id"])

    def row(self, finding):
        return next(row for row in self.json["regressions"] if row["id"] == finding["id"])


class Project:
    def __init__(self, root, scratch):
        self.root, self.scratch = root, scratch

    @classmethod
    def create(cls, scratch, template=None, files=None):
        project = cls(scratch / "my pröject", scratch)
        if template:
            shutil.copytree(HERE / "projects" / template, project.root)
        project.root.mkdir(exist_ok=True)
        for name, text in (files or {}).items():
            project.write(name, text)
        project.git("init", "-q", "-b", "main")
        project.commit()
        return project

    def environment(self, extra=None):
        (self.scratch / "tmp").mkdir(exist_ok=True)
        return {**ENVIRONMENT, "PAWL_CACHE_DIR": str(self.scratch / "cache"), "TMPDIR": str(self.scratch / "tmp"),
                "SCRATCH": str(self.scratch),
                **(extra or {})}

    def run(self, *argv, code=0, env=None, **options):
        """`code` is the exit code that it must end with, or None for any."""
        outcome = Outcome(subprocess.run(
            [str(word) for word in argv], cwd=self.root, env=self.environment(env), stdin=subprocess.DEVNULL,
            capture_output=True, text=True, errors="replace", timeout=900, **options))
        assert code in (None, outcome.code), f"{argv} ended with {outcome.code}:\n{outcome.text[-3000:]}"
        assert "internal error" not in outcome.text
        return outcome

    def pawl(self, *arguments, **options):
        return self.run(PAWL, *arguments, "--json", "-", **options)

    def pytest(self, *arguments, **options):
        return self.run(PYTHON, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments, **options)

    def git(self, *arguments):
        return self.run("git", *arguments).out.strip()

    def commit(self, subject="Change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def reset(self, commit):
        self.git("checkout", "-q", "-f", "-B", "main", commit)
        self.git("clean", "-q", "-fdx")

    def clone(self, *options):
        copy = Project(self.scratch / f"clone {len(list(self.scratch.iterdir()))}", self.scratch)
        self.git("clone", "-q", *options, self.root.as_uri(), copy.root)
        return copy

    def read(self, name):
        return (self.root / name).read_text()

    def write(self, name, content):
        if isinstance(content, dict):
            content = json.dumps(content, indent=2)
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())

    def append(self, name, text):
        self.write(name, f"{self.read(name) if (self.root / name).exists() else ''}\n{textwrap.dedent(text)}\n")

    def replace(self, name, old, new):
        assert old in self.read(name), f"{name} lacks {old!r}"
        self.write(name, self.read(name).replace(old, new).encode())

    def change_json(self, name, change):
        data = json.loads(self.read(name))
        change(data)
        self.write(name, data)

    def configure(self, target, **settings):
        self.change_json("pawl.json", lambda config: config["targets"][target].update(settings))

    def inputs(self, *contents):
        folder = self.scratch / f"inputs {len(list(self.scratch.iterdir()))}"
        folder.mkdir()
        for number, content in enumerate(contents):
            text = json.dumps(content) if isinstance(content, (dict, list)) else content
            (folder / f"{number:05}").write_bytes(text if isinstance(text, bytes) else text.encode())
        return folder

    def save(self, target, content, *flags, **options):
        (finding,) = self.pawl("save", target, self.inputs(content), *flags, **options).findings
        assert finding["regression"] == "saved", finding["reason"]
        validate(json.loads(self.read(finding["manifest"])))
        return finding

    def manifest(self, finding):
        return validate(json.loads(self.read(finding["manifest"])))

    def state(self):
        """Every path, .git included, with a hash of each file."""
        return {str(path.relative_to(self.root)): path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest()
                for path in self.root.rglob("*")}


def python_project(scratch, source, files=None, **settings):
    config = {"targets": {"lib": {"kind": "python", "module": "lib", **settings}}}
    return Project.create(scratch, files={"lib.py": source, "pawl.json": config, **(files or {})})


CHECKER = 'if [ ! -e fixed ] && grep -q bad; then echo "$1 is confused" >&2; exit 3; fi; echo fine\n'


def command_project(scratch, script=CHECKER, names=("tool",), suite=None, **settings):
    """By default each target fails on the word 'bad' until a file named 'fixed' exists."""
    targets = {name: {"kind": "command", "argv": ["sh", "tool.sh", name], **settings} for name in names}
    return Project.create(scratch, files={"tool.sh": script, "pawl.json": {"targets": targets, "suite": suite or {}}})
