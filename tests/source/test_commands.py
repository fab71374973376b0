import pytest

from testguard.model.plan import Suite
from testguard.source.commands import scripts_of, split_commands
from tests.support import MemoryTree


@pytest.mark.parametrize(
    ("line", "commands"),
    [
        ("a&&b 2>&1 || c", ["a", "b 2>&1 || c"]),
        ("""a '&&' "b && c" \\&\\& d&&'e'""", ["""a '&&' "b && c" \\&\\& d""", "'e'"]),
        ("[ $# = 0 ] && a # it's late", ["[ $# = 0 ]", "a"]),
        ("a # && b", ["a # && b"]),
        ("a # one\nb", ["a # one\nb"]),
        ("a && b 'c && d", ["a", "b 'c && d"]),
        ("a '' &&", ["a ''"]),
        ("a \\", ["a \\"]),
    ],
)
def test_only_an_operator_that_the_shell_sees_cuts_a_line(line, commands):
    assert split_commands(line, ["&&"]) == commands


@pytest.mark.parametrize(
    "line",
    [
        "true&&./inner.sh|tee log",
        "[ $# = 0 ] || ./inner.sh",
        "sh -c 'cd . && ./inner.sh'",
        'out="$(cd . && ./inner.sh | tail)"',
        r"echo $'it\'s' && ./inner.sh",
        'the end of a string" && ./inner.sh',
    ],
)
def test_a_script_is_found_however_the_line_is_quoted(line):
    tree = MemoryTree({"test.sh": line, "inner.sh": "", "Makefile": "", "other.sh": ""})
    suite = Suite(runner="junit", command=["./test.sh"], reports=["out.xml"])
    assert scripts_of(suite, tree) == {"test.sh", "inner.sh"}
