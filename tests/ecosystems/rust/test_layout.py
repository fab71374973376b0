"""What Cargo's runner works out from the tree alone."""

import pytest

from testguard.adapters.registry import runner_for
from testguard.ecosystems.rust.crates import Crates
from testguard.ecosystems.rust.runners.cargo.modules import Modules
from testguard.ecosystems.rust.runners.cargo.selection import target_options
from tests.support import MemoryTree

PACKAGE = '[package]\nname = "a"\n'
TEST = "#[test]\nfn a() {}\n"


def crate(folder, source=TEST, manifest=PACKAGE):
    return {f"{folder}/Cargo.toml": manifest, f"{folder}/src/lib.rs": source}


def test_a_workspace_is_one_suite():
    files = {"Cargo.toml": '\ufeff[workspace]\r\nmembers = ["crates/*"]\r\nexclude = ["apart"]\r\n'}
    files |= crate("crates/a") | crate("crates/b") | crate("apart", "/// ```\n/// ```\npub fn f() {}")
    files |= crate("fuzz", "", PACKAGE + "[workspace]") | crate("examples/x", TEST, PACKAGE + "[workspace]")
    assert [(suite.directory, suite.command) for suite in runner_for("cargo").detect(MemoryTree(files))] == [
        (".", ("cargo", "test", "--workspace")),
        ("apart", ("cargo", "test")),
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tests::same", ("src/lib.rs", ("tests", "same"), 5)),
        ("other::same", ("src/lib.rs", ("other", "same"), 7)),
        ("tests::rows::case_1", ("src/lib.rs", ("tests", "rows"), 4)),
        ("tests::from_a_macro", ("src/lib.rs", ("tests", "from_a_macro"), None)),
        ("r#type::inner::a", ("src/type/inner.rs", ("a",), 2)),
    ],
)
def test_a_module_path_leads_to_its_declaration(name, expected):
    source = """mod r#type; // mod tests;
mod tests {
    const BRACES: (&str, char, &str) = ("}", '}', r#"" }"#);
    #[rstest] fn rows<'a>(x: &'a str) {}
    #[test] fn same() {}
}
mod other { #[test] fn same() {} }
"""
    files = {"src/lib.rs": source, "src/tests.rs": "", "src/type.rs": "mod inner;", "src/type/inner.rs": TEST}
    assert Modules(MemoryTree(files)).locate("src/lib.rs", name) == expected


@pytest.mark.parametrize(
    ("files", "manifest", "expected"),
    [
        (["tests/a.rs", "tests/b/main.rs"], "", ["--test=a", "--test=b"]),
        (["tests/a.rs"], '[[test]]\nname = "a"\nrequired-features = ["x"]', ["--tests"]),
        (["tests/a.rs"], "autotests = false", ["--tests"]),
        (["tests/a.rs"], "# autotests", ["--test=a"]),
        (["tests/a.rs"], "not TOML", ["--tests"]),
        (["tests/a.rs", "src/plain.rs"], "", ["--tests"]),
        (["tests/a.rs", "src/lib.rs"], "", []),
        (["README.md"], "", []),
    ],
)
def test_files_select_targets_only_where_that_is_certain(files, manifest, expected):
    sources = dict.fromkeys(["tests/a.rs", "tests/b/main.rs", "src/plain.rs", "README.md"], "")
    tree = MemoryTree({"Cargo.toml": PACKAGE + manifest, "src/lib.rs": "/// ```\n/// ```", **sources})
    assert target_options(tree, files) == expected


@pytest.mark.parametrize(
    ("source", "names", "named", "file"),
    [
        ("mod b;", ["b"], None, "src/a/b/mod.rs"),
        ('#[path = "x.rs"] mod b;', ["b"], "x.rs", "src/x.rs"),
        ('mod inline { #[path = "x.rs"] mod b; }', ["inline", "b"], "x.rs", "src/a/inline/x.rs"),
    ],
)
def test_the_runner_and_the_reader_find_the_same_file_for_a_module(source, names, named, file):
    tree = MemoryTree({"src/lib.rs": "mod a;", "src/a.rs": source, file: TEST})
    assert Crates(tree).child("src/a.rs", names, named) == file
    assert Modules(tree).locate("src/lib.rs", "::".join(["a", *names, "a"])) == (file, ("a",), 2)


@pytest.mark.parametrize("manifest", ["[package", "lib = 1\npackage = 2", "n = " + "1" * 5000], ids=len)
def test_a_manifest_that_makes_no_sense_names_no_crate(manifest):
    tree = MemoryTree(crate("a", manifest=manifest) | crate("b", manifest='[package]\nname = "b-c"'))
    assert Crates(tree).library("b/tests/t.rs", "a") is None
    assert Crates(tree).library("b/tests/t.rs", "b_c").path == "b/src/lib.rs"
