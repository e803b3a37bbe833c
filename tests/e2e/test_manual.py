"""The manual's examples run as printed, its links lead somewhere, and its reference is complete."""

import json
import os
import re
from pathlib import Path

import pytest

from project import PAWL, SOURCE, Project

PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]
EXAMPLE = re.compile(r"<!-- runs in examples/([\w/]+) -->")
BLOCK = re.compile(r"(?ms)^(?:(Add to )?`([^`\n]+)`:\n\n)?```(\w+)\n(.*?)^```")
ON_PATH = {"PATH": f"{Path(PAWL).parent}:{os.environ['PATH']}"}


def examples_of(page):
    """Each comment that names an example starts a new repository, which the text after it works in."""
    parts = EXAMPLE.split(page.read_text())
    return [pytest.param(folder, text, id=f"{page.stem}-{number}")
            for number, (folder, text) in enumerate(zip(parts[1::2], parts[2::2]))]


def pattern_of(output):
    """Three dots stand for any text. Commits, controls and dates differ from run to run."""
    varying = r"(?<=on )[0-9a-f]{7,12}\b|(?<=commit )[0-9a-f]{7,12}\b|\bctl_\w+|\d{4}-\d\d-\d\d\S*"
    return ".*".join(r"\S+".join(map(re.escape, re.split(varying, part))) for part in re.split(r" *\.\.\.\n?", output))


@pytest.mark.parametrize("folder, text", [example for page in PAGES for example in examples_of(page)])
def test_examples_print_what_the_page_shows(tmp_path, folder, text):
    project = Project.create(tmp_path, SOURCE / "docs/examples" / folder)
    assert "```console" in text
    for adds, file, language, body in BLOCK.findall(text):
        if file:
            project.write(file, ((project.read(file) + "\n" if adds else "") + body).encode())
        for command, output in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", body if language == "console" else ""):
            stated = re.search(r"# exits with (\d)$", command)
            printed = project.run("sh", "-c", f"exec 2>&1; {command}", code=int(stated[1]) if stated else 0,
                                  env=ON_PATH).out
            assert re.fullmatch(pattern_of(output), printed, re.DOTALL), f"$ {command}\n{printed}"


def test_the_tour(tmp_path):
    assert "1 test: 1 passed" in Project.create(tmp_path).run(SOURCE / "docs/examples/tour", env=ON_PATH).out


def test_links_lead_to_files_and_headings():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (file or page.name)
            assert target.exists(), (page.name, file)
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower()) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings], (page.name, anchor)


def test_the_reference_has_every_flag_and_setting(tmp_path):
    flags = set(re.findall(r"--[a-z-]+", Project.create(tmp_path).run(PAWL, "--describe", "zsh").out))
    assert len(flags) > 40
    assert flags - set(re.findall(r"--[a-z-]+", (SOURCE / "docs/commands.md").read_text())) == set()
    settings = set()
    json.loads((SOURCE / "manifests/config.schema.json").read_text(),
               object_hook=lambda node: settings.update(node.get("properties") or []) or node)
    settings -= {"type", "additionalProperties"}  # From the schema of the setting that is itself named "properties".
    reference = (SOURCE / "docs/config.md").read_text()
    assert len(settings) > 30
    assert [name for name in settings if not re.search(rf"{re.escape(name)}[`\"]", reference)] == []
