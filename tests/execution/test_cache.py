import os
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from testguard.evidence.bundle import folder_digests
from testguard.execution.cache import BaselineCache
from tests.rules.world import World


@pytest.fixture
def stored(tmp_path):
    source = tmp_path / "attempt"
    source.mkdir()
    (source / "output.log").write_bytes(b"x" * 10_000)
    attempt = World().listed().readings[0].attempt
    return attempt.model_copy(update={"started": datetime.now(UTC), "files": folder_digests(source)}), source


def test_the_least_recently_used_entries_go_first(tmp_path, stored):
    cache = BaselineCache(tmp_path / "cache", max_bytes=35_000)
    for age, key in enumerate("ab"):
        cache.store(f"sha256:{key}", *stored)
        os.utime(tmp_path / f"cache/sha256-{key}", (age, age))
    assert cache.fetch("sha256:a", lambda: tmp_path / "out")
    cache.store("sha256:c", *stored)
    assert [bool(cache.fetch(f"sha256:{key}", lambda: tmp_path / "out")) for key in "abc"] == [True, False, True]


def test_an_old_entry_is_a_miss(tmp_path, stored):
    cache = BaselineCache(tmp_path / "cache")
    cache.store("sha256:a", stored[0].model_copy(update={"started": datetime.now(UTC) - timedelta(days=2)}), stored[1])
    assert cache.fetch("sha256:a", lambda: tmp_path / "out") is None


def test_concurrent_runs_only_ever_see_whole_entries(tmp_path, stored):
    def use(number):
        cache = BaselineCache(tmp_path / "cache")
        cache.store("sha256:a", *stored)
        return cache.fetch("sha256:a", lambda: tmp_path / str(number)).files == folder_digests(tmp_path / str(number))

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(use, range(24)))
