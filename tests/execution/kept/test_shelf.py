"""The store of kept caches, and the way of files into and out of a sandbox's folders."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from testguard.execution.kept.files import lay_out, next_moment, written_since
from testguard.execution.kept.shelf import Key, Shelf
from tests.isolation.world import write

KEY = Key("slot", "one")


@pytest.fixture
def sources(tmp_path):
    write(tmp_path / "made", {"a/first": "x" * 100, "b/second": "y" * 100})
    return {path: tmp_path / "made" / path for path in ("a/first", "b/second")}


def contents(shelf, key):
    with shelf.opened(key) as entry:
        return entry and {file.path: Path(stored).read_text() for file, stored in entry.located()}


@pytest.mark.parametrize(("name", "text"), [("0", "z" * 100), ("1", None), ("index.json", '[["a"]]')])
def test_a_damaged_entry_is_a_miss_and_can_be_stored_again(tmp_path, sources, name, text):
    shelf = Shelf(tmp_path / "shelf")
    shelf.store(KEY, sources)
    [file] = tmp_path.glob(f"shelf/slot-one/{name}")
    file.unlink() if text is None else file.write_text(text)
    assert contents(shelf, KEY) is None
    shelf.store(KEY, sources)
    assert contents(shelf, KEY) == {"a/first": "x" * 100, "b/second": "y" * 100}


def test_it_is_bounded_in_size_age_and_versions_and_sweeps_up_after_a_kill(tmp_path, sources):
    folder = tmp_path / "shelf"
    shelf = Shelf(folder, max_bytes=700)
    write(folder, {".new-killed/entry/0": "half"})
    os.utime(folder / ".new-killed", (1, 1))
    shelf.store(Key("unused", "1"), sources)
    os.utime(folder / "unused-1", (1, 1))
    for key in (Key("a", "1"), Key("a", "2"), Key("a", "3")):
        next_moment(tmp_path)
        shelf.store(key, sources)
    assert sorted(each.name for each in folder.iterdir()) == [".lock", "a-2", "a-3"]
    for key in (Key("b", "1"), Key("c", "1")):
        next_moment(tmp_path)
        shelf.store(key, sources)
    Shelf(folder, max_bytes=100).store(Key("large", "1"), sources)
    assert sorted(each.name for each in folder.iterdir()) == [".lock", "a-3", "b-1", "c-1"]


def test_concurrent_checks_see_a_whole_entry_or_none(tmp_path, sources):
    def use(number):
        shelf, key = Shelf(tmp_path / "shelf"), Key("slot", str(number % 4))
        shelf.store(key, sources)
        return len(contents(shelf, key) or ())

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(use, range(32))) - {0} == {2}


def test_nothing_is_read_through_a_link(tmp_path):
    write(tmp_path, {"home/cache/old": "", "private/key": "secret"})
    moment = next_moment(tmp_path)
    write(tmp_path, {"home/cache/new": "", "private/new": "secret"})
    os.mkfifo(tmp_path / "home/cache/pipe")
    for link, target in {"cache/file": "private/key", "cache/folder": "private", "linked": "private"}.items():
        (tmp_path / "home" / link).symlink_to(tmp_path / target)
    assert [written_since(tmp_path / "home", folder, moment) for folder in ("cache", "linked")] == [["new"], []]
    shelf = Shelf(tmp_path / "shelf")
    shelf.store(KEY, {"file": tmp_path / "home/cache/file"})
    assert not shelf.has(KEY)


def test_nothing_is_written_through_a_link_or_dated_later_than_the_sources(tmp_path, sources):
    shelf, home = Shelf(tmp_path / "shelf"), tmp_path / "home"
    shelf.store(KEY, sources | dict.fromkeys(("linked", "../outside"), sources["a/first"]))
    write(tmp_path, {"home/cache/b/second": "older", "mine/file": "mine"})
    (home / "cache/a").symlink_to(tmp_path / "mine")
    (home / "cache/linked").symlink_to(tmp_path / "mine/file")
    with shelf.opened(KEY) as entry:
        lay_out(entry, home, "cache", unchanging=".", latest=10**9)
    assert [file.read_text() for file in (tmp_path / "mine").iterdir()] == ["mine"]
    assert [each.name for each in home.iterdir()] == ["cache"]
    second = home / "cache/b/second"
    assert (second.read_text(), second.stat().st_mtime, second.stat().st_nlink) == ("y" * 100, 1, 1)
