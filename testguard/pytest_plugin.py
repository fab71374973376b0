"""Offers the `isolated_home` fixture. pytest loads this in every run, so it imports nothing until it is used."""

from collections.abc import Iterator
from pathlib import Path

import pytest


@pytest.fixture
def isolated_home() -> Iterator[Path]:
    """A throwaway home, with HOME, XDG_* and the locale set and credentials cleared. See `testguard.isolated_home`."""
    from testguard.isolation import home

    with home.isolated_home() as path:
        yield path
