import pytest

from testguard.ecosystems.python.syntax import PythonReader
from tests.support import MemoryTree

USER = "tests/unit/test_a.py"


@pytest.mark.parametrize(
    ("line", "path", "expected"),
    [
        ("from . import check", "tests/unit/__init__.py", True),
        ("from .. import check", "tests/__init__.py", True),
        ("from .. import helpers", "tests/helpers.py", True),
        ("from . import check", "tests/helpers.py", False),
        ("# helpers", "tests/helpers.py", False),
    ],
)
def test_only_a_package_above_a_file_can_be_imported_without_its_name(line, path, expected):
    tree = MemoryTree({USER: line, "tests/__init__.py": "", "tests/unit/__init__.py": "", "tests/helpers.py": ""})
    assert PythonReader(tree).may_import(USER, path) is expected
