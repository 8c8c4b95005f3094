"""The manual's examples run as printed, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from modes_cli.cli import commands

import modes

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert found
    return found


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", ["README.md", "docs/commands.md"])
def test_transcripts(page):
    for block in blocks(page, "console"):
        command, _, shown = block.partition("\n")
        printed = (
            CliRunner().invoke(commands, shlex.split(command)[2:], env={"COLUMNS": "80"}).stdout
        )
        assert all(part in printed for part in shown.split("...\n"))


def test_the_python_example():
    scope = {}
    exec(blocks("docs/commands.md", "python")[0], scope)
    assert scope["result"].answer.by == "dynamic"


def test_the_case_file_example(tmp_path):
    (path := tmp_path / "crate.toml").write_text(blocks("docs/case-file.md", "toml")[0])
    assert modes.analyze(modes.load(path)).hold == "must_hold"
    assert modes.analyze(modes.load(path, slope="30 deg")).answer.mode == "SrSr"


def test_every_public_name_exists():
    assert all(callable(getattr(modes, name)) for name in modes.__all__)
