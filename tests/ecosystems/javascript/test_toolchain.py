import os

import pytest

from testguard.adapters.registry import runner_for
from testguard.adapters.toolchain import known_tools, names_in
from testguard.execution.ignored.builds import Builds
from testguard.execution.ignored.survey import survey
from testguard.git.repository import open_repository
from testguard.isolation.toolchains import furnish
from testguard.model.source import Role

BUILT = {"app/package.json": '{"name": "shop", "scripts": {"build": "tsc"}}', "app/src/a.ts": "", "app/src/b.rs": ""}


@pytest.fixture
def recognised(project):
    """Return the build that an ignored file or folder is taken for. Its files were made at time 1."""

    def recognise(tracked, path, ignored):
        commit = project.commit(tracked)
        project.write(dict.fromkeys(ignored, "code"))
        for name in ignored:
            os.utime(project.path / name, ns=(1, 1))
        [item] = survey(project.path, [path], runner_for("jest"), ())
        with open_repository(project.path) as repository:
            builds = Builds(project.path, repository.tree(commit), tracked, lambda _: Role.PRODUCT)
            return builds.of_folder(item) or builds.of_file(path, 1)

    return recognise


@pytest.mark.parametrize(
    ("files", "name"),
    [
        (BUILT, "shop"),
        ({"app/package.json": '{"private": true}', "app/tsconfig.json": "{}"}, ""),
        ({"app/package.json": '{"name": "shop", "scripts": {"test": "jest"}}'}, None),
        ({"app/package.json": "{", "app/tsconfig.json": "{}"}, None),
        ({"app/tsconfig.json": "{}"}, None),
    ],
)
def test_only_a_package_with_a_build_step_has_output(recognised, files, name):
    build = recognised(files, "app/dist/", ["app/dist/a.js"])
    assert (build and build.names[0]) == name


@pytest.mark.parametrize(
    ("path", "ignored", "sources"),
    [
        ("app/dist/", ["app/dist/a.js"], ["app/src/a.ts"]),
        ("app/pkg/", ["app/pkg/package.json", "app/pkg/b.wasm"], ["app/src/b.rs"]),
        ("app/.next/", ["app/.next/a.js"], []),
        ("app/src/a.js", ["app/src/a.js"], ["app/src/a.ts"]),
        ("app/a.js", ["app/a.js"], None),
    ],
)
def test_output_is_held_against_its_sources(recognised, path, ignored, sources):
    build = recognised(BUILT, path, ignored)
    assert (build and list(build.sources)) == sources


def test_an_incremental_build_counts_from_its_record(recognised):
    assert recognised(BUILT | {"app/a.tsbuildinfo": ""}, "app/dist/", ["app/dist/a.js"]).built_at > 1


def test_browsers_that_are_kept_with_the_packages_are_still_found(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", "0")
    assert furnish(tmp_path).env["PLAYWRIGHT_BROWSERS_PATH"] == "0"


@pytest.mark.parametrize(
    ("message", "name"),
    [
        ("Error: Cannot find module './dist/index.js'", "./dist/index.js"),
        ("Error: spawnSync ./tool ENOENT", "./tool"),
        ('Failed to resolve entry for package "@shop/core".', "@shop/core"),
    ],
)
def test_an_error_names_what_is_missing(message, name):
    assert [found for found, _ in names_in(message, known_tools().not_found)] == [name]
