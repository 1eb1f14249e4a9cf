"""The manual names every command, option and setting, and nothing that does not exist."""

import re
from pathlib import Path

import pytest
import typer.main

from bot.cli import app
from bot.service.fleet.definitions import Passwords
from bot.service.settings import ServiceSettings
from repro_runners.settings import RunnerSettings
from repro_runners.worker.settings import WorkerSettings

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
FIELDS = {
    f"REPROBOT_{name.upper()}": field
    for kind in (RunnerSettings, ServiceSettings, WorkerSettings, Passwords)
    for name, field in kind.model_fields.items()
}


def commands(group, path="reprobot"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", {flag for option in command.params for flag in option.opts if flag[:2] == "--"}


def test_the_table_of_commands_has_each_with_its_options():
    rows = re.findall(r"^\| `(reprobot(?: [a-z][a-z-]*)+)([^`]*)` \|", PAGES[ROOT / "docs/commands.md"], re.M)
    listed = {name: set(re.findall(r"--[a-z-]+", options)) for name, options in rows}
    assert listed == dict(commands(typer.main.get_command(app)))


def test_the_settings_are_listed_once_each_with_their_numeric_defaults():
    rows = re.findall(r"^\| `(REPROBOT_\w+)` \| ([^|]*) \|", PAGES[ROOT / "docs/settings.md"], re.M)
    assert sorted(name for name, _ in rows) == sorted(FIELDS)
    for name, said in rows:
        if type(default := FIELDS[name].default) in (int, float):
            assert float(said) == default, name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_settings_lead_somewhere(page):
    assert set(re.findall(r"REPROBOT_[A-Z_]*[A-Z]\b", PAGES[page])) <= FIELDS.keys()
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / file).resolve() if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[target], re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings], anchor


def test_the_readme_lists_every_page():
    assert set(re.findall(r"\]\(docs/(\S+\.md)\)", PAGES[ROOT / "README.md"])) == {
        p.name for p in ROOT.glob("docs/*.md")
    }
