"""`diff` sits in hooks, and most of its time goes into imports. Its seconds are measured in `tests/benchmarks/`."""

import re

PYTHON = "testguard.ecosystems.python"
FOR_OTHER_COMMANDS = {
    *("cryptography", "jinja2", "psutil", "requests", "rich"),
    *("testguard.execution", "testguard.ci", "testguard.forges", "testguard.render.html"),
}
FOR_OTHER_PROJECTS = {
    *("ruamel", "pyjson5", "argparse", "http", "pkgutil", "tree_sitter_javascript"),
    *(f"{PYTHON}.harness.unittest", f"{PYTHON}.syntax.unittest", "testguard.ecosystems.javascript.runners"),
}


def imported_by(project, *arguments):
    """Those of the command and of its analysis process."""
    done = project.cli(*arguments, env={"PYTHONVERBOSE": "1"})
    assert done.returncode == 0, done.stdout
    return set(re.findall(r"(?m)^import '([\w.]+)' #", done.stderr))


def test_an_edit_to_a_test_and_the_product_imports_only_what_it_needs(shop):
    test = "from shop import double\n\n\ndef test_double():\n    assert double(2) == 4\n"
    product = (shop.path / "shop.py").read_text() + "\n\ndef double(n):\n    return n * 2\n"
    shop.write({"shop.py": product, "tests/test_double.py": test})

    imported = imported_by(shop, "diff")

    assert {"testguard.compare.symbolic.evaluator", "testguard.awareness.review"} <= imported
    assert not imported & {*FOR_OTHER_COMMANDS, *FOR_OTHER_PROJECTS, "testguard.adapters.mutator"}


def test_a_commit_without_code_imports_no_reader_of_code(shop):
    shop.write({"README.md": "Hello\n"})
    shop.git("add", "README.md")

    imported = imported_by(shop, "diff", "--staged", "--base", "HEAD")

    assert "testguard.compare.tests" in imported
    readers = {"tree_sitter_python", "testguard.source.shape", "testguard.awareness.review", f"{PYTHON}.syntax"}
    assert not imported & {*FOR_OTHER_COMMANDS, *FOR_OTHER_PROJECTS, *readers}
