import pytest

from testguard.adapters.toolchain import known_tools, names_in
from testguard.isolation.toolchains import without_logins


def test_a_list_of_versions_is_kept():
    assert without_logins(".tool-versions", "ruby 3.3.0 system\n# token: dummy\n") == "ruby 3.3.0 system\n"


@pytest.mark.parametrize(
    ("message", "name"),
    [
        ("sh: 1: ./tool: not found", "./tool"),
        ("libshop.so: cannot open shared object file", "libshop.so"),
    ],
)
def test_an_error_names_what_is_missing(message, name):
    assert [found for found, _ in names_in(message, known_tools().not_found)] == [name]
