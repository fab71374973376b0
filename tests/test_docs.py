"""The manual's examples are run, and its lists are held against the code."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import click
import jsonschema
import pytest
from ruamel.yaml import YAML

import testguard
from testguard.cli.group import COMMANDS
from testguard.cli.group import testguard as group
from testguard.model.assumptions import Assumption
from testguard.model.plan import Plan, Requirement, Settings
from testguard.plan.document import read_document
from testguard.plan.schemas import FORMATS, schema_text
from tests.support import ROOT, MemoryTree, Project, plan

PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
BLOCK = re.compile(r'^```(\w+)(?: title="(.+)")?\n((?s:.*?))^```', re.MULTILINE)


def blocks(*languages):
    return [
        pytest.param(body, id=f"{name}-{number}")
        for name, page in PAGES.items()
        for number, (language, _, body) in enumerate(BLOCK.findall(page.read_text()))
        if language in languages
    ]


@pytest.mark.parametrize("text", [block for block in blocks("yaml") if re.search("^suites:", block.values[0], re.M)])
def test_a_plan_loads_and_fits_the_schema_that_editors_use(text):
    whole = text if "version:" in text else f"version: 1\n{text}"
    assert read_document(MemoryTree({"plan": whole}), "plan").validate(Plan).suites
    typed = json.loads(json.dumps(YAML(typ="safe").load(whole), default=str))
    jsonschema.validate(typed, json.loads(schema_text("plan")))


@pytest.mark.parametrize("text", [block for block in blocks("sh", "console") if "testguard " in block.values[0]])
def test_a_command_has_only_flags_that_exist(text):
    for line in re.findall(r"^(?:\$ )?testguard ([^>|#\n]+)", text.replace("\\\n", ""), re.MULTILINE):
        name, *arguments = shlex.split(line)
        command = group.get_command(click.Context(group), name)
        flags = {flag for parameter in command.params for flag in parameter.opts}
        assert {argument for argument in arguments if argument.startswith("--")} <= flags


def follow(name, project):
    """Write a page's files, run its commands, and return the lines that it shows and they did not print."""
    missing = []
    for language, title, body in BLOCK.findall(PAGES[name].read_text()):
        if title:
            project.write({title: body})
        for step in body.split("$ ")[1:] if language == "console" else ():
            command, *shown = step.splitlines()
            done = subprocess.run(command, shell=True, cwd=project.path, capture_output=True, text=True)
            assert done.returncode in (0, 2, 3), done.stdout + done.stderr
            missing += [(line, done.stdout) for line in shown if line.strip() not in done.stdout]
    return missing


def test_getting_started(shop):
    assert follow("getting-started.md", shop) == []


def test_the_worked_example(project):
    project.git("config", "user.name", "Author")
    project.git("config", "user.email", "author@example.com")
    assert follow("obligations.md", project) == []


@pytest.mark.parametrize("name", ["evidence.md", "isolation.md"])
def test_the_python_runs(shop, tmp_path, monkeypatch, name):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".gitconfig").touch()
    [code] = [body for language, _, body in BLOCK.findall(PAGES[name].read_text()) if language == "python"]
    done = subprocess.run([sys.executable, "-c", code], cwd=shop.path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_sample_ecosystem_needs_only_its_folder_and_the_registry(project, tmp_path):
    copy = Project(tmp_path / "copy")
    shutil.copytree(ROOT / "testguard", copy.path / "testguard")
    follow("contributing.md", copy)
    copy.write(copy.edited("testguard/adapters/registry.py", '"generic"', '"generic", "shell"'))
    script = "if [ $(sh two.sh) = 2 ]; then echo ok two; else echo not ok two; exit 1; fi\n"
    project.commit({".testguard.yml": plan({"runner": "script"}), "two.sh": "echo 2\n", "tests/all.sh": script})
    for product, status in (("expr 1 + 1\n", 0), ("echo 3\n", 2)):
        project.change({"two.sh": product})
        done = project.cli("check", "--base", "main", env={"PYTHONPATH": str(copy.path)})
        assert done.returncode == status, done.stdout


def test_the_files_that_the_guide_names_exist():
    prose = BLOCK.sub("", PAGES["contributing.md"].read_text())
    homes = (ROOT, ROOT / "testguard", ROOT / "testguard/adapters", ROOT / "testguard/ecosystems/rust")
    named = re.findall(r"`(\w[\w/]*(?:/|\.py))`", prose)
    assert [name for name in named if not any((home / name).exists() for home in homes)] == []


def test_each_finding_has_its_entry_under_its_level():
    entry = r"^### (\S+)\n\n.+\n\n- Why: .+\n- Example: .+\n- Remedy: .+$"
    sections = re.split(r"^## Level `(\w+)`$", PAGES["findings.md"].read_text(), flags=re.MULTILINE)[1:]
    documented = [
        (code, level)
        for level, text in zip(sections[::2], sections[1::2], strict=True)
        for code in re.findall(entry, text, re.MULTILINE)
    ]
    assert documented == [(code, code.level) for code in testguard.Code]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("plan.md", [field.alias for model in (Plan, Settings) for field in model.model_fields.values()]),
        ("obligations.md", [field.alias for field in Requirement.model_fields.values()]),
        ("getting-started.md", COMMANDS),
        ("stability.md", testguard.__all__),
    ],
)
def test_a_page_names_all_that_it_lists(name, words):
    assert [word for word in words if f"`{word}`" not in PAGES[name].read_text()] == []


@pytest.mark.parametrize("name", FORMATS)
def test_the_published_schema_is_the_models(name):
    assert (ROOT / f"docs/schemas/{name}.json").read_text() == schema_text(name)


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    page = PAGES[name]
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    assert [name for name in PAGES if f"docs/{name}" not in PAGES["README.md"].read_text()] == ["README.md"]


def test_every_assumption_is_listed_with_its_reason():
    rows = re.findall(r"(?m)^\| `([a-z-]+)` \| (.+\.) \| (.+\.) \|$", PAGES["analysis.md"].read_text())
    assert rows == [(each, each.statement, each.reason) for each in Assumption]
