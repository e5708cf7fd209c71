"""The manual against the product. tests/pipeline/test_examples.py runs its examples."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest
import typer

from tools import settings_page
from trimodal.pipeline import presets
from trimodal.pipeline.cli import COMMANDS, build

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


@dataclass
class Example:
    note: str  # from a comment above it: "slow", or "not run: " and why
    language: str
    code: str


def examples(page):
    pattern = r"(?:<!-- ([^\n]*) -->\n)?```(sh|python)\n(.*?)```"
    return [Example(*found) for found in re.findall(pattern, page.read_text(), re.DOTALL)]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_settings_page_is_current():
    assert settings_page.PAGE.read_text() == settings_page.page()


def test_every_command_and_page_can_be_found():
    manual = "".join(page.read_text() for page in PAGES)
    assert [it for it in COMMANDS if f"trimodal {it}" not in manual] == ["stage"]
    assert not [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), target
        assert not anchor or anchor in anchors(target), f"{target}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_that_cannot_be_run_here_are_at_least_well_formed(page):
    for example in examples(page):
        if not example.note.startswith("not run: "):
            continue
        if example.language == "python":
            compile(example.code, page.name, "exec")
            continue
        for line in re.findall(r"^trimodal (.*)", example.code.replace("\\\n", ""), re.MULTILINE):
            words, command = shlex.split(line, comments=True), typer.main.get_command(build())
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            given = command.make_context("trimodal", words).params
            if "preset" in given:
                presets.load(given["preset"], given["options"] or ())
