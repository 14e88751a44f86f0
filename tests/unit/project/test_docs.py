"""The manual is current, and leads where it says."""

import re

import pytest
import typer
import yaml
from scripts import write_references
from tests.support.lab import REPOSITORY
from tests.support.markdown import MARKDOWN, anchors

from messina.cli.app import app

PAGES = [
    REPOSITORY / "README.md",
    REPOSITORY / "CHANGELOG.md",
    REPOSITORY / "CONTRIBUTING.md",
    REPOSITORY / "roles/monitoring/files/alerts.md",
    *sorted(REPOSITORY.glob("docs/**/*.md")),
]


def links(page):
    for block in MARKDOWN.parse(page.read_text(encoding="utf-8")):
        for token in block.children or ():
            target = token.attrs.get("href") or token.attrs.get("src")
            if target and "://" not in target:
                path, _, anchor = target.partition("#")
                yield (page.parent / path).resolve() if path else page, anchor


def test_the_references_are_current():
    stored = {page: page.read_text("utf-8") for page in REPOSITORY.glob("docs/reference/*")}
    assert stored == write_references.pages(), "Run `make docs`."


def test_each_link_resolves():
    targets = {(page, *link) for page in PAGES for link in links(page)}
    known = {page: anchors(page) for page in PAGES}
    assert {
        f"{page.name}: {path.name}#{anchor}"
        for page, path, anchor in targets
        if not path.exists() or (anchor and anchor not in known.get(path, ()))
    } == set()


def test_the_readme_lists_each_page():
    readme, *others = PAGES
    assert set(others) - {path for path, _ in links(readme)} == set()


def test_each_alert_has_an_entry_that_stands_alone():
    monitoring = REPOSITORY / "roles/monitoring"
    alerts = re.findall(r"- alert: (\w+)", (monitoring / "templates/rules.yml.j2").read_text())
    _, *entries = (monitoring / "files/alerts.md").read_text().split("\n## ")
    parts = {entry.split()[0]: re.findall(r"^\*\*(.+?):\*\* ", entry, re.M) for entry in entries}
    assert parts == {alert: ["Meaning", "Impact", "How to look", "What to do"] for alert in alerts}


def commands(command):
    children = getattr(command, "commands", {}).values()
    return [leaf for child in children for leaf in commands(child)] or [command]


def test_each_command_has_the_shared_options_and_describes_its_own():
    for command in commands(typer.main.get_command(app)):
        helps = {p.opts[0]: p.help for p in command.params if p.param_type_name == "option"}
        assert {"--config", "--json"} <= set(helps), command.name
        assert all(helps.values()), (command.name, helps)


@pytest.mark.parametrize(
    "role", sorted(path.parent.name for path in REPOSITORY.glob("roles/*/defaults"))
)
def test_a_documented_default_is_the_one_that_applies(role):
    """Ansible takes a default from defaults/main.yml, and the reference from the argument spec."""
    directory = REPOSITORY / "roles" / role
    applied = yaml.safe_load((directory / "defaults/main.yml").read_bytes())
    specs = yaml.safe_load((directory / "meta/argument_specs.yml").read_bytes())
    options = specs["argument_specs"]["main"]["options"]
    documented = {name: spec["default"] for name, spec in options.items() if "default" in spec}
    assert documented == {name: applied.get(name) for name in documented}
    assert set(applied) <= set(options)
