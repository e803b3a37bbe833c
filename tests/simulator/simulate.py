"""Holds `pawl verify --ci` to the truth on random histories: simulate.py FIRST_SEED COUNT [PUSHES].

CI has to stop if a function has its bug, or if the plain test tool passes with that bug written in. It may stop if
fewer checks see a bug than before. It has to pass otherwise. Odd seeds are JavaScript, and even ones Python.
"""

import copy
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from random_edits import edit
from shop_model import BUGS, Fix, Function, JavaScript, Python, files_of, functions_of

PAWL = os.environ.get("PAWL", str(Path(__file__).resolve().parents[2] / "build/bin/pawl"))
PYTHON = "/usr/bin/python3"


class WrongVerdict(Exception):
    """Its arguments are the kind of mistake, and what pawl printed."""


class History:
    def __init__(self, seed, folder):
        self.root, self.folder, self.told, self.tally = folder / "project", folder, [], Counter()
        self.language = JavaScript if seed % 2 else Python
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "PAWL_PYTHON": PYTHON,
                    "PAWL_CACHE_DIR": str(folder / "cache"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
                    **{f"GIT_{role}_{part}": "a@example.invalid" for role in ("AUTHOR", "COMMITTER")
                       for part in ("NAME", "EMAIL")}}
        dice = random.Random(seed)
        one, two, three = (Function(bug, bug.name, module, [bug.ordinary[0], *bug.triggers[:2]], dice.randrange(2),
                                    is_buggy=True)
                           for bug, module in zip(dice.sample(BUGS, 3), ("till", "till", "desk")))
        three.calls = one
        self.fixes = [Fix([one, two], "both", "till", has_test=False), Fix([three], "single", "desk", has_test=False)]
        self.root.mkdir()
        self.run("git", "init", "-qb", "main")
        self.commit(self.fixes, "Start")
        for fix in self.fixes:
            fix.has_test = True
            for function in fix.functions:
                function.is_buggy = False
            self.commit(self.fixes, "Fix it")
        self.run(PAWL, "adopt", "--since", "HEAD~2", "--min-proven", "2")
        self.commit(self.fixes, "Guard the fixes")

    def run(self, *argv, check=True, cwd=None, **env):
        done = subprocess.run(argv, cwd=cwd or self.root, env={**self.env, **env}, capture_output=True, text=True)
        assert not (check and done.returncode), f"{argv}: {done.stdout}{done.stderr}"
        return done

    def write(self, root, files):
        for old in [*root.glob("*" + self.language.suffix), *root.glob("test*/*" + self.language.suffix)]:
            old.unlink()
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)

    def commit(self, fixes, subject, note=None):
        self.write(self.root, {**files_of(self.language, fixes), **({f"{note}.md": subject} if note else {})})
        self.run("git", "add", "-A")
        self.run("git", "commit", "-q", "--allow-empty", "-m", subject)

    def has_to_stop(self, fixes):
        tool = [PYTHON, "-B", "-m", "pytest", "-pno:cacheprovider"] if self.language is Python else ["node", "--test"]

        def is_caught(function):
            self.write(self.folder / "plain", files_of(self.language, fixes, function))
            return self.run(*tool, cwd=self.folder / "plain", check=False).returncode == 1
        return any(one.is_buggy for one in functions_of(fixes)) or not all(map(is_caught, functions_of(fixes)))

    def verify(self, *flags, **env):
        done = self.run(PAWL, "verify", "--ci", "--json", "-", *flags, check=False, **env)
        return {row["id"]: row["verdict"] for row in json.loads(done.stdout)["regressions"]}, done

    def expect(self, stop, kind):
        _, done = self.verify()
        if bool(done.returncode) != stop:
            raise WrongVerdict(kind, done.stderr)

    def compare_other_ways(self, verdicts):
        ways = [self.verify("-j1", PAWL_CACHE_DIR=tempfile.mkdtemp(dir=self.folder)),
                *(self.verify("--shard", shard) for shard in ("1/2", "2/2"))]
        for number, (others, done) in enumerate(ways):
            if any(verdict != verdicts[key] and not (number and verdict in ("intact", "edited"))
                   for key, verdict in others.items()):
                raise WrongVerdict("two verdicts for one commit", done.stderr)

    def push(self, seed):
        dice, fixes = random.Random(seed), copy.deepcopy(self.fixes)
        has_branch = dice.random() < 0.3
        if has_branch:
            self.run("git", "checkout", "-qB", "topic")
        for _ in range(dice.choice([1, 1, 2]) if has_branch else 1):
            self.told.append(edit(fixes, dice) + " (on a branch)" * has_branch)
            self.commit(fixes, self.told[-1])
        if has_branch:
            self.run("git", "checkout", "-q", "main")
            self.commit(self.fixes, "Meanwhile", note=f"main{seed}")
            self.run("git", "merge", "-q", "--no-ff", "--no-edit", "topic")
        is_due = self.has_to_stop(fixes)
        verdicts, done = self.verify()
        self.tally.update(pushes=1, due=is_due)
        may_stop = any(len(set(new.cases) & set(new.bug.triggers) - set(new.looked_up)) <
                       len(set(old.cases) & set(old.bug.triggers))
                       for old, new in zip(functions_of(self.fixes), functions_of(fixes)))
        if is_due != bool(done.returncode) and (is_due or not may_stop):
            raise WrongVerdict("false pass" if is_due else "needless stop", done.stderr)
        if dice.random() < 0.25:
            self.compare_other_ways(verdicts)
        if done.returncode:
            self.get_back_to_green(fixes, is_due, done.stderr, seed)
        else:
            self.fixes = fixes
        if dice.random() < 0.15:
            self.told.append("pawl rebind --all")
            self.run(PAWL, "rebind", "--all", check=False)
            self.commit(self.fixes, "Rebind")
            self.expect(False, "needless stop after rebind --all")

    def get_back_to_green(self, fixes, is_due, shown, seed):
        """The red push stays on main, and another lands on top of it."""
        self.commit(fixes, "Unrelated", note=f"note{seed}")
        if is_due:
            self.expect(True, "false pass on the next push")
        advised = [] if is_due else re.findall(r"next:.*`pawl (rebind fnd_\w+)`", shown)
        for command in advised:
            self.run(PAWL, *command.split(), check=False)
        self.told.append(", ".join(advised) or "revert that")
        self.fixes = fixes if advised else self.fixes
        self.commit(self.fixes, self.told[-1])
        self.expect(False, "red after its next step" if advised else "needless stop after a revert")


def play(seed, pushes):
    """The history after those pushes, and its first wrong verdict or None."""
    folder = Path(tempfile.mkdtemp())
    history = History(seed, folder)
    try:
        for push in pushes:
            history.push(push)
    except WrongVerdict as wrong:
        return history, wrong
    finally:
        shutil.rmtree(folder)
    return history, None


def shrink(seed, pushes, history, wrong):
    """Leaves out each push without which the same kind of mistake is still made."""
    pushes = pushes[:history.tally["pushes"]]
    for push in reversed(pushes[:-1]):
        fewer = [one for one in pushes if one != push]
        shorter, again = play(seed, fewer)
        if again and again.args[0] == wrong.args[0]:
            pushes, history, wrong = fewer, shorter, again
    return "\n".join([f"seed {seed}: {wrong.args[0]}", *(f"  - {step}" for step in history.told), wrong.args[1]])


def simulate(seed, length):
    """What was counted, and the shortest history with a wrong verdict or None."""
    pushes = [1000 * seed + number for number in range(length)]
    history, wrong = play(seed, pushes)
    return history.tally + Counter(wrong.args[:1] if wrong else ()), wrong and shrink(seed, pushes, history, wrong)


def main(first, count, length=10):
    total = Counter()
    for seed in range(first, first + count):
        tally, story = simulate(seed, length)
        total += tally
        if story:
            print(story, flush=True)
    print(", ".join(f"{name}: {number}" for name, number in total.items()))
    return int(bool(total.keys() - {"pushes", "due"}))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])) if len(sys.argv) in (3, 4) else __doc__)
