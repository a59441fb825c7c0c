"""The docs' examples are run, or parsed where they need the reader's own models or runs."""

import csv
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer

from podium.cli import command_names, make_app
from tests.contests.compare.logs import STRONG, WEAK, long_table
from tests.support.in_process import podium_command

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The others are followed whole, in test_walkthroughs.py.
MANUALS = [page for page in PAGES if page.stem not in ("README", "tutorial", "recipes")]
NEEDS_MORE = re.compile(
    r"MODEL|hf/|ollama/|runs/|logs/|--labels| -m [A-Za-z]+( |$)|\b(hle|index|search|tour|view)\b"
)


def blocks(language):
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for block in re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            yield page, block


def commands(page):
    for block in (block for source, block in blocks("sh") if source == page):
        for line in block.replace("\\\n", " ").splitlines():
            if line.startswith("podium "):
                yield shlex.split(line, comments=True)[1:]


@pytest.fixture
def files(folder, sums):
    sums(5).rename("questions.csv")
    shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)
    with (folder / "answers.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [[n % 5, n % 5 if n % 3 else 9, n % 4] for n in range(40)]
        csv.writer(file).writerows([["amy", "bob", "cy"], *rows])
    long_table({"current": STRONG, "small": WEAK})
    saved = {"question": "Capital of Peru?", "answers": ["Lima"], "response": "Lima"}
    (folder / "answers.jsonl").write_text(json.dumps(saved), encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in MANUALS if any(commands(p))], ids=lambda p: p.stem)
def test_commands(page, files):
    known = typer.main.get_command(make_app(command_names())).commands
    for name, *words in commands(page):
        known[name].make_context(name, list(words))
        if not NEEDS_MORE.search(shlex.join([name, *words])):
            is_slow = "--simulate" in words
            podium_command(name, *words, *["--trials", "1"] * is_slow)


@pytest.mark.slow
@pytest.mark.parametrize(
    "code", [pytest.param(code, id=page.stem) for page, code in blocks("python")]
)
def test_python(code, files):
    exec(code, {"__name__": "example"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), link
