import pytest

from testguard.adapters.toolchain import known_tools, names_in
from testguard.ecosystems.javascript.toolchain import TOOLCHAIN
from testguard.git.repository import open_repository
from testguard.isolation.toolchains import furnish


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({"app/package.json": '{"name": "shop", "scripts": {"build": "tsc"}}'}, "shop"),
        ({"app/package.json": '{"private": true}', "app/tsconfig.json": "{}"}, ""),
        ({"app/package.json": '{"name": "shop", "scripts": {"test": "jest"}}'}, None),
        ({"app/package.json": "{", "app/tsconfig.json": "{}"}, None),
        ({"app/tsconfig.json": "{}"}, None),
    ],
)
def test_only_a_package_with_a_build_step_has_output(project, files, name):
    commit = project.commit(files)
    [output] = TOOLCHAIN.package_outputs
    with open_repository(project.path) as repository:
        assert output.built_package(repository.tree(commit), files, "app") == name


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
