"""The examples in the manual: `pycon` blocks as doctests, and `console` blocks as commands."""

import doctest
import inspect
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import harness
import unitsentinel
from docs.tools.transcripts import FLAGS
from harness.cli import app as harness_app
from unitsentinel.cli import changes, checks, models  # noqa: F401
from unitsentinel.cli.options import app as unitsentinel_app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def pages_with(text):
    found = [page for page in PAGES if text in page.read_text(encoding="utf-8")]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.stem)


def blocks(page, language):
    text = page.read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "fixtures", tmp_path / "fixtures")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONIOENCODING", "utf-8")


@pages_with("```pycon")
def test_python_examples(page):
    test = doctest.DocTestParser().get_doctest(
        "\n".join(blocks(page, "pycon")), {}, page.name, "", 0
    )
    assert doctest.DocTestRunner(optionflags=FLAGS).run(test).failed == 0


@pytest.mark.long
def test_transcripts_and_pictures_are_those_of_real_runs():
    command = [sys.executable, "-m", "docs.tools", "--check"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr


@pages_with("](")
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("package", [unitsentinel, harness], ids=lambda it: it.__name__)
def test_the_api_page_has_each_name_and_argument(package):
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    section = next(it for it in text.split("\n## ") if it.startswith(f"`import {package.__name__}"))
    for name in package.__all__:
        if inspect.isfunction(found := getattr(package, name)):
            bare = [
                it.replace(default=it.empty, annotation=it.empty)
                for it in inspect.signature(found).parameters.values()
            ]
            name += str(inspect.Signature(bare))
        assert f"`{name}`" in section


@pytest.mark.parametrize("app", [unitsentinel_app, harness_app], ids=["unitsentinel", "harness"])
def test_each_option_is_in_the_manual(app):
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    root = typer.main.get_command(app)
    options = [it.opts for command in (root, *root.commands.values()) for it in command.params]
    flags = [names for names in options if names[0].startswith("-")]
    assert [names for names in flags if not any(it in text for it in names)] == []
