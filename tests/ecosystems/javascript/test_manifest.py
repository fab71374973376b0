import pytest

from testguard.ecosystems.javascript.manifest import is_workspace_member
from testguard.ecosystems.javascript.runners.shared.packages import Package
from tests.support import MemoryTree


@pytest.mark.parametrize(
    "root",
    [
        {"package.json": '{"workspaces": ["./test/*", "{e2e,apps}/**", "!**/fixtures"]}'},
        {"package.json": '{"workspaces": {"packages": ["test/*/", "{e2e,apps}/**", "!**/fixtures"]}}'},
        {"pnpm-workspace.yaml": "packages: ['test/*', '{e2e,apps}/**', '!**/fixtures']"},
    ],
)
def test_members_of_a_workspace(root):
    folders = ["test/a", "test/a/b", "e2e/a/b", "e2e/fixtures/a", "other"]
    assert [folder for folder in folders if is_workspace_member(MemoryTree(root), folder)] == ["test/a", "e2e/a/b"]


@pytest.mark.parametrize(
    ("locks", "step"),
    [
        ([], "[npm, install]"),
        (["npm-shrinkwrap.json"], "[npm, ci]"),
        (["package-lock.json", "bun.lockb"], "[bun, install, --frozen-lockfile]"),
    ],
)
def test_the_advice_names_the_manager_of_the_lock_file(locks, step):
    assert Package(MemoryTree(dict.fromkeys(locks, "")), "packages/a").install_step == step
