import subprocess
from contextlib import closing

import pytest

from testguard.forges.clone import Clone
from testguard.model.finding import GateError
from tests.forges.server import REPOSITORY, Server


@pytest.fixture
def server(tmp_path):
    with closing(Server(tmp_path)) as server:
        server.git_passwords = ("secret",)
        server.project = server.host(REPOSITORY)
        server.base = server.project.commit({"a": "1\n", "b c\n": "1\n"})
        yield server


def clone_of(server, workspace=None, token="secret"):
    return Clone(workspace or server.folder, server.folder, server=server.url, name=REPOSITORY, user="x", token=token)


def test_a_branch_named_like_the_base_is_not_the_base(server):
    server.project.git("checkout", "-qb", "a/refs/heads/main")
    server.project.commit({"a": "2\n"})
    assert clone_of(server).tip("refs/heads/main") == server.base


def test_a_refused_token_is_reported_and_not_shown(server):
    with pytest.raises(GateError, match="git ls-remote") as caught:
        clone_of(server, token="wrong").tip("refs/heads/main")
    assert "wrong" not in str(caught.value)


def test_an_own_clone_has_tags_and_submodules_and_stores_no_token(server):
    library = server.host("acme/library")
    commit = library.commit({"code": "1\n"})
    server.project.git("clone", "-q", str(library.path), "library")
    base = server.project.commit({".gitmodules": '[submodule "library"]\npath = library\nurl = ../library.git\n'})
    server.project.git("tag", "v1")
    clone = clone_of(server)
    clone.fetch(base)
    clone.prepare_to_run(base, base)
    assert (clone.path / ".git/refs/tags/v1").exists()
    assert (clone.path / ".git/modules/library/HEAD").read_text().strip() == commit
    assert not any("Basic" in file.read_text() for file in clone.path.rglob("config"))


def test_a_shallow_checkout_with_a_stored_token_gains_history_and_no_ref(server):
    head = server.project.change({"a": "2\n"})
    workspace = server.folder / "workspace"
    subprocess.run(["git", "clone", "-q", "--depth=1", f"file://{server.project.path}", workspace], check=True)
    subprocess.run(["git", "config", f"http.{server.url}/.extraheader", "Authorization: Basic eDp5"], cwd=workspace)
    refs = subprocess.check_output(["git", "for-each-ref"], cwd=workspace)
    clone = clone_of(server, workspace)
    clone.fetch(server.base, head)
    assert clone.path == workspace
    assert clone.contains(head, server.base)
    assert subprocess.check_output(["git", "for-each-ref"], cwd=workspace) == refs


def test_a_merge_counts_as_an_edit_only_if_it_is_not_clean(server):
    project = server.project
    edit = project.change({"b c\n": "2\n"})
    project.git("checkout", "-q", "main")
    project.commit({"a": "2\n"})
    project.git("checkout", "-q", "change")
    project.git("merge", "-q", "main")
    project.git("checkout", "-q", "main")
    base = project.commit({"a": "3\n"})
    project.git("checkout", "-q", "change")
    project.git("merge", "-q", "--no-commit", "main")
    evil = project.commit({"a": "4\n"})
    clone = clone_of(server)
    assert clone.commits_touching(base, evil, {"a"}) == [evil]
    assert clone.commits_touching(base, evil, {"b c\n"}) == [edit]
    assert clone.commits_touching(base, evil, {None}) == [evil, edit]
    assert clone.commits_touching(base, evil, {"other"}) == []
