import hashlib
import subprocess

import pytest

from testguard.git.copies import make_copy
from testguard.git.repository import open_repository
from testguard.git.worktree import ignored_paths
from testguard.model.finding import GateError
from testguard.model.source import FileChange
from tests.support import Project


def copy_of(project, folder):
    with open_repository(project.path) as repository:
        make_copy(repository, repository.working_tree(), folder)
        return subprocess.run(
            ["git", "describe", "--tags", "--always"], cwd=folder, capture_output=True, text=True
        ).stdout


def test_the_working_tree_holds_edits_and_untracked_files_but_not_local_ones(shop):
    shop.write({"shop.py": "edited", "new.py": "", "pytest.ini": None, "coverage.xml": "ignored"})
    shop.write({"env/pyvenv.cfg": "", "env/lib/x.py": "", "node_modules/a/index.js": ""})
    shop.write({"out/bundle.json": '{\n  "schema": "testguard.bundle/v1"}', "out/result.json": "{}"})
    with open_repository(shop.path / "tests") as repository:
        tree = repository.working_tree()
        assert sorted(tree.paths) == [".gitignore", "new.py", "shop.py", "tests/test_shop.py"]
        assert tree.read("shop.py") == b"edited"
        assert ignored_paths(repository.git) == ["coverage.xml", "env/", "node_modules/"]


def test_reading_writes_nothing_into_the_repository_and_runs_no_hook(shop):
    shop.change({"a.txt": "a"})
    shop.git("checkout", "-q", "main")
    shop.commit({"b.txt": "b"})
    shop.git("checkout", "-q", "change")
    shop.write({"c.txt": "c", ".git/hooks/post-index-change": f"#!/bin/sh\ntouch {shop.path}/hooked\n"})
    (shop.path / ".git/hooks/post-index-change").chmod(0o755)

    def contents():
        return {file: file.read_bytes() for file in shop.path.rglob("*") if file.is_file()}

    before = contents()
    with open_repository(shop.path) as repository:
        merged = repository.merged(repository.tree(repository.resolve("main")), repository.working_tree())
        assert {"a.txt", "b.txt", "c.txt"} <= set(merged.paths)
    assert contents() == before


def test_a_conflict_names_its_file(shop):
    shop.change({"shop.py": "ours\n"})
    shop.git("checkout", "-q", "main")
    shop.commit({"shop.py": "theirs\n"})
    with open_repository(shop.path) as repository, pytest.raises(GateError) as caught:
        repository.merged(*(repository.tree(repository.resolve(name)) for name in ("main", "change")))
    assert (caught.value.finding.code, caught.value.finding.path) == ("merge-conflict", "shop.py")


def test_a_shallow_clone_is_told_what_to_fetch(shop, tmp_path):
    shop.change({"a.txt": "a"})
    shop.git("checkout", "-q", "main")
    shop.commit({"b.txt": "b"})
    shop.git(
        "clone", "-q", "--depth=1", "--no-single-branch", "-b", "change", shop.path.as_uri(), str(tmp_path / "clone")
    )
    with open_repository(tmp_path / "clone") as repository, pytest.raises(GateError) as caught:
        repository.merged(repository.tree(repository.resolve("origin/main")), repository.working_tree())
    assert "git fetch --unshallow" in caught.value.finding.help


def test_the_default_base_is_the_remotes_default_branch(shop, tmp_path):
    shop.git("branch", "-m", "trunk")
    shop.git("clone", "-q", ".", str(tmp_path / "clone"))
    with open_repository(tmp_path / "clone") as repository:
        assert repository.default_base() == "origin/trunk"


def test_attributes_cannot_hide_added_lines(shop):
    base = shop.git("rev-parse", "HEAD")
    shop.git("mv", "tests/test_shop.py", "tests/test_é.py")
    head = shop.commit(
        {".gitattributes": "* -diff\n", "shop.py": "import os\ndef double(n):\n    return n * 2\nX = 1\n"}
    )
    with open_repository(shop.path) as repository:
        diff = repository.diff(repository.tree(base), repository.tree(head))
        assert diff.added_lines("shop.py") == {1, 4}
        assert FileChange("tests/test_shop.py", "tests/test_é.py") in diff.changes
        assert diff.added_lines("tests/test_é.py") == set()


def test_a_copy_has_exact_files_and_the_tags(shop, tmp_path):
    shop.commit({".gitattributes": "shop.py export-ignore\n*.txt ident\n", "id.txt": "$Id$"})
    shop.git("tag", "v1.2")
    assert copy_of(shop, tmp_path / "copy") == "v1.2\n"
    assert (tmp_path / "copy/shop.py").is_file()
    assert (tmp_path / "copy/id.txt").read_text() == "$Id$"


def test_a_copy_has_submodule_and_large_file_content(shop, tmp_path):
    library = Project(tmp_path / "library")
    library.commit({"data.txt": "from the submodule"})
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.path), "vendor/library")
    oid = hashlib.sha256(b"large").hexdigest()
    shop.commit({"big.bin": f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize 5\n"})
    shop.write({f".git/lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}": "large"})
    copy_of(shop, tmp_path / "copy")
    assert (tmp_path / "copy/vendor/library/data.txt").read_text() == "from the submodule"
    assert (tmp_path / "copy/big.bin").read_text() == "large"


def test_a_linked_worktree_has_its_own_head_index_and_merge(project, tmp_path_factory):
    first = project.commit({"a.txt": "a"})
    theirs = project.commit({"b.txt": "b"})
    linked = tmp_path_factory.mktemp("linked")
    project.git("worktree", "add", "-q", "-b", "other", str(linked), first)
    project.git("-C", str(linked), "merge", "--no-ff", "--no-commit", theirs)

    with open_repository(linked) as repository:
        assert repository.resolve("HEAD") == first
        assert repository.incoming == [theirs]
        assert repository.snapshot.staged == repository.tree(theirs).oid
    with open_repository(project.path) as repository:
        assert repository.resolve("HEAD") == theirs
        assert repository.incoming == []
