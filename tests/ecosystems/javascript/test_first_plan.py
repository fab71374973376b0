import json

import pytest

from testguard.model.finding import GateError
from tests.ecosystems.first_plans import recipe, steps

GLOBAL = "npm install --global"


def package(**fields):
    return {"package.json": json.dumps(fields)}


NODE = {
    "no lock": (package(), ["npm install --no-package-lock"]),
    "npm": (package() | {"package-lock.json": "{}"}, ["npm ci"]),
    "pnpm": (
        package(packageManager="pnpm@9.1.0+sha512.ab") | {"pnpm-lock.yaml": ""},
        [f"{GLOBAL} pnpm@9.1.0", "pnpm install --frozen-lockfile"],
    ),
    "old pnpm": (
        package() | {"pnpm-lock.yaml": "lockfileVersion: '6.0'"},
        [f"{GLOBAL} pnpm@8", "pnpm install --frozen-lockfile"],
    ),
    "yarn 1": (package() | {"yarn.lock": "# yarn lockfile v1"}, [f"{GLOBAL} yarn@1", "yarn install --frozen-lockfile"]),
    "yarn 4": (package() | {"yarn.lock": "__metadata:"}, [f"{GLOBAL} @yarnpkg/cli-dist@4", "yarn install --immutable"]),
    "yarn 4, no lock": (
        package(packageManager="yarn@4.9.1"),
        [f"{GLOBAL} @yarnpkg/cli-dist@4.9.1", "yarn install --no-immutable"],
    ),
    "two locks": (package(packageManager="npm@10") | {"yarn.lock": "", "package-lock.json": ""}, ["npm ci"]),
    "pretest": (package(scripts={"pretest": "npm run build"}) | {"package-lock.json": ""}, ["npm ci", "npm run build"]),
    "build not needed": (package(scripts={"build": "tsc", "test": "jest"}) | {"package-lock.json": ""}, ["npm ci"]),
}


@pytest.mark.parametrize(("files", "expected"), NODE.values(), ids=NODE)
def test_node(files, expected):
    assert steps("vitest", files) == expected


def test_a_package_of_a_workspace_installs_and_builds_from_the_root():
    files = package(workspaces=["apps/*"], scripts={"build": "x"}) | {
        "package-lock.json": "",
        "apps/a/package.json": "{}",
    }
    assert steps("jest", files, "apps/a") == ["npm --prefix ../.. ci", "npm --prefix ../.. run build"]


@pytest.mark.parametrize(
    ("root", "expected"),
    [
        ({"bun.lock": ""}, ["bun install --cwd .. --frozen-lockfile", "bun run --cwd .. build"]),
        ({"yarn.lock": ""}, ["yarn --cwd .. install --frozen-lockfile", "yarn --cwd .. run build"]),
        ({}, ["pnpm --dir .. install", "pnpm --dir .. run build"]),
    ],
)
def test_each_manager_is_sent_to_the_root_in_its_own_way(root, expected):
    files = package(workspaces=["web"], scripts={"build": "x"}, packageManager="pnpm@10") | root
    assert steps("mocha", files | {"web/package.json": "{}"}, "web")[1:] == expected


@pytest.mark.parametrize(
    ("needs", "expected"), [("chai", "npm --prefix .. ci"), ("mocha", "npm install --no-package-lock")]
)
def test_a_package_outside_any_workspace_gets_what_the_root_lacks(needs, expected):
    files = package(devDependencies={"chai": "6"}) | {"package-lock.json": ""}
    assert steps("mocha", files | {"web/package.json": json.dumps({"devDependencies": {needs: "*"}})}, "web") == [
        expected
    ]


@pytest.mark.parametrize(
    ("script", "builds_in_setup"),
    [("(cd ../.. && npm run build) && jest", False), ("npm run build && jest", True), ("jest", True)],
)
def test_setup_leaves_out_a_build_that_the_command_makes(script, builds_in_setup):
    files = package(workspaces=["apps/*"], scripts={"build": "x"}) | {"package-lock.json": ""}
    found = steps("jest", files, "apps/a", ("sh", "-c", script))
    assert ("npm --prefix ../.. run build" in found) == builds_in_setup


def test_a_broken_file_is_named():
    with pytest.raises(GateError, match=r"cannot read package\.json"):
        recipe("jest", {"package.json": "[oops"})
