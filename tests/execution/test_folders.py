import os

import pytest

from testguard.adapters.registry import runner_for
from testguard.execution.ignored.folders import Folders
from testguard.execution.ignored.survey import digests_of, survey


@pytest.fixture
def packages(tmp_path):
    for path in ("left/lib/index.js", "right/index.js", ".cache/old"):
        (tmp_path / "node_modules" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "node_modules" / path).write_text("old")
    return tmp_path / "node_modules"


def look(packages):
    """Return the digests and the credentials."""
    folders = Folders()
    [item] = survey(packages.parent, ["node_modules/"], runner_for("jest"), (), folders)
    return digests_of(packages.parent, [item], folders), item.credentials


def test_each_folder_is_read_once_for_both_the_credentials_and_the_digest(packages, monkeypatch):
    read, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda folder: read.append(folder) or scandir(folder))
    look(packages)
    assert sorted(read) == [f"{packages}{path}" for path in ("", "/.cache", "/left", "/left/lib", "/right")]


@pytest.mark.parametrize(
    "edit",
    [
        lambda lib: (lib / "index.js").write_text("longer"),
        lambda lib: os.utime(lib / "index.js", ns=(1, 1)),
        lambda lib: (lib / "index.js").unlink(),
        lambda lib: (lib / "index.js").rename(lib / "other.js"),
        lambda lib: (lib / os.fsdecode(b"caf\xe9.js")).touch(),
        lambda lib: (lib / "link").symlink_to("nowhere"),
        lambda lib: lib.rename(lib.with_name("src")),
    ],
    ids=["written", "dated", "deleted", "renamed", "added", "linked", "moved"],
)
def test_any_edit_to_a_package_changes_the_digest(packages, edit):
    before = look(packages)
    edit(packages / "left/lib")
    assert look(packages) != before


def test_what_a_run_caches_among_the_packages_does_not(packages):
    before = look(packages)
    (packages / ".cache/new").touch()
    assert look(packages) == before


def test_a_secret_dotfile_is_found_deep_in_a_package_and_a_link_to_a_folder_is_none(packages):
    (packages / "left/lib/.env").write_text("TOKEN=dummy")
    (packages / "left/lib/.aws").symlink_to(packages / "right")
    assert look(packages)[1] == ["node_modules/left/lib/.env"]


def test_what_is_too_large_never_gets_the_same_digest(packages):
    assert Folders().digest(packages, 3) != Folders().digest(packages, 3)
