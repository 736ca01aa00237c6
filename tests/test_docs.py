"""The docs' `sh` and `python` blocks run as written, their links lead somewhere, and they name every setting."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from rankdex.config import Config, Options
from rankdex.settings import flatten, parse_yaml, validate
from tests.pipeline.harness import ROOT, rankdex

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, language)], ids=lambda page: page.name)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data/example", tmp_path / "data/example")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pages_with("python")
def test_examples_run_and_print_what_their_comments_say(page, checkout, capsys):
    code = "\n".join(blocks(page, "python"))
    exec(compile(code, page.name, "exec"), {})
    printed = capsys.readouterr().out
    for promised in re.findall(r"^print\(.*\)  # ([\[(\d][^:\n]*)", code, re.MULTILINE):
        assert promised in printed


@pages_with("sh")
def test_commands_run(page, checkout):
    commands = [shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines()]
    printed = [rankdex(checkout, *words[1:]).stdout for words in commands if words[:1] == ["rankdex"]]
    for report in re.findall(r"^Report: (.*)", "".join(printed), re.MULTILINE):
        assert Path(report).exists()
    if page.name == "tutorial.md":
        assert ["almost perfectly" in output for output in printed[:2]] == [True, False]


@pages_with("yaml")
def test_configs_are_valid(page):
    for block in blocks(page, "yaml"):
        assert validate(Config, parse_yaml(block, page.name)) != Config()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_setting_is_documented():
    text = "".join((ROOT / f"docs/{name}.md").read_text() for name in ("config", "tables", "columns"))
    assert [key for key in flatten(Options(response="y").resolved()) if f"`{key}" not in text] == []
