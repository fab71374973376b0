import pytest

from tests.ecosystems.driving import fixture_files
from tests.support import require


@pytest.fixture
def crate(project):
    """The Cargo fixture on `main`, with no plan."""
    require("cargo")
    project.commit(fixture_files("cargo"))
    return project
