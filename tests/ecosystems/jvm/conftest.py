import shutil

import pytest

from tests.support import Project


@pytest.fixture
def project_in_one_place(tmp_path_factory):
    """An empty repository, always in the same folder, so that tests with the same base share its cached run."""
    folder = tmp_path_factory.getbasetemp() / "jvm"
    shutil.rmtree(folder, ignore_errors=True)
    return Project(folder, is_repeatable=True)
