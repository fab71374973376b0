import pytest

from testguard.source.config_files import UnreadableFileError, read_json, read_toml
from tests.support import MemoryTree


def read(text):
    return read_json(MemoryTree({"tsconfig.json": text}), "tsconfig.json")


def test_json_may_have_comments_and_trailing_commas():
    assert read('// first\n{"paths": ["//a/*", "b/*/",], /* last */}') == {"paths": ["//a/*", "b/*/"]}


@pytest.mark.parametrize("text", ["", " \n", "// nothing yet\n"])
def test_json_with_no_value_is_empty(text):
    assert read(text) == {}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"a": 1\n"b": 2}', "comma.* in line 3"),
        ('{"a": 1', "Unclosed"),
        ("{} {}", "Extra"),
        ("[" * 10**5, "nesting"),
    ],
    ids=lambda value: value[:10],
)
def test_broken_json_names_the_file_and_the_cause(text, cause):
    with pytest.raises(UnreadableFileError, match=f"tsconfig.json cannot be read.*{cause}"):
        read(text)


def test_a_change_to_what_was_read_does_not_reach_the_next_reader():
    tree = MemoryTree({"Cargo.toml": '[[test]]\nname = "a"\npath = "tests/a.rs"\n'})

    del read_toml(tree, "Cargo.toml")["test"][0]["path"]

    assert read_toml(tree, "Cargo.toml") == {"test": [{"name": "a", "path": "tests/a.rs"}]}
