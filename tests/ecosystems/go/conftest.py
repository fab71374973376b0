import pytest

from tests.ecosystems.driving import fixture_files
from tests.support import require


@pytest.fixture
def module(project):
    """The Go fixture on `main`, with no plan."""
    require("go")
    project.commit(fixture_files("go"))
    return project
