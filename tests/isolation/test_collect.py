import os
from pathlib import Path

import pytest

from testguard.isolation.collect import collect, regular_files, remove
from testguard.model.codes import Code
from testguard.model.finding import GateError
from tests.isolation.world import write


@pytest.fixture
def root(tmp_path):
    write(tmp_path, {"outside/key": "private", "copy/out/a.xml": "a test report", "copy/skip/b": "b"})
    write(tmp_path, {"copy/link.xml": Path("../outside/key"), "copy/folder": Path("../outside")})
    os.mkfifo(tmp_path / "copy/pipe.xml")
    return tmp_path / "copy"


def test_only_regular_files_are_listed(root):
    assert list(regular_files(root, {"skip"})) == ["out/a.xml"]


def test_only_regular_files_inside_are_collected(root, tmp_path):
    paths = ["out/a.xml", "link.xml", "folder/key", "pipe.xml", "../outside/key", f"{tmp_path}/outside/key", "gone"]
    collect(root, paths, tmp_path / "kept", 100)
    assert list(regular_files(tmp_path / "kept")) == ["out/a.xml"]
    assert (tmp_path / "kept/out/a.xml").read_text() == "a test report"


def test_a_file_past_the_limit_is_refused(root, tmp_path):
    with pytest.raises(GateError, match="has 13 bytes") as raised:
        collect(root, ["out/a.xml"], tmp_path / "kept", 12)
    assert raised.value.finding.code is Code.LIMIT_EXCEEDED


def test_removing_follows_no_link(root, tmp_path):
    for path in ("folder/key", "../outside", "link.xml", "folder", "out", "gone", "."):
        remove(root, path)
    assert sorted(path.name for path in root.iterdir()) == ["pipe.xml", "skip"]
    assert (tmp_path / "outside/key").read_text() == "private"
