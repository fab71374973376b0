import subprocess
from contextlib import closing

import pytest

import testguard
from testguard.forges.clone import Clone, History
from testguard.forges.host import Host
from testguard.git.merges import automatic_merge
from testguard.git.process import Git
from testguard.model.finding import GateError
from tests.forges.server import REPOSITORY, Reply, Server
from tests.support import plan


@pytest.fixture
def server(tmp_path):
    with closing(Server(tmp_path)) as server:
        server.git_passwords = ("secret",)
        server.project = server.host(REPOSITORY)
        server.base = server.project.commit({"a": "1\n", "b c\n": "1\n"})
        yield server


def clone_of(server, workspace=None, token="secret", history=History.PATHS):
    clone = Clone(workspace or server.folder, server.folder, server=server.url, name=REPOSITORY, user="x", token=token)
    clone.history = history
    return clone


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


@pytest.mark.parametrize(
    ("address", "path"),
    [
        ("git@example.com:acme/lib.git", "acme/lib.git"),
        ("org-7@EXAMPLE.com:/acme/lib", "acme/lib"),
        ("example.com:acme/group/lib.git", "acme/group/lib.git"),
        ("ssh://git@example.com:2222/acme/lib.git", "acme/lib.git"),
        ("ssh://git@ssh.example.com:443/acme/lib.git", "acme/lib.git"),
        ("git+ssh://shell.test/acme/lib.git", "acme/lib.git"),
        ("git://example.com/acme/lib.git", "acme/lib.git"),
        ("git@example.com.test:acme/lib.git", None),
        ("ssh://example.com@other.test/acme/lib.git", None),
        ("git@other.test:example.com:acme/lib.git", None),
        ("https://other.test/git@example.com:lib.git", None),
    ],
)
def test_only_an_address_on_the_platforms_host_is_rewritten(address, path):
    host = Host("https://example.com/git", "shell.test")
    assert host.over_http(address) == (f"{host.url}/{path}" if path else address)


def add_submodule(parent, path, address, commit):
    parent.git("config", "--file", ".gitmodules", f"submodule.the {path}.v1.path", path)
    parent.git("config", "--file", ".gitmodules", f"submodule.the {path}.v1.url", address)
    return point(parent, path, commit)


def point(parent, path, commit):
    (parent.path / path).mkdir(exist_ok=True)
    parent.git("update-index", "--add", "--cacheinfo", "160000", commit, path)
    return parent.commit({})


def prepared(server, base, candidate, token=""):
    clone = clone_of(server)
    clone.fetch(base, candidate)
    clone.prepare_to_run(base, candidate, token)
    return clone.path


def test_ssh_submodules_and_theirs_come_over_http_from_the_addresses_that_the_base_names(server):
    inner, library = server.host("acme/inner"), server.host("acme/library")
    commit = inner.commit({"code": "1\n"})
    add_submodule(library, "near", "../inner.git", commit)
    old = add_submodule(library, "far", "ssh://git@127.0.0.1:2222/acme/inner.git", commit)
    base = add_submodule(server.project, "my lib", "git@127.0.0.1:acme/library.git", old)
    library.git("checkout", "-q", "--detach")
    library.git("update-ref", "refs/pull/1/head", new := library.commit({"code": "2\n"}))
    library.git("checkout", "-q", "main")
    folder = prepared(server, base, add_submodule(server.project, "my lib", "../elsewhere.git", new)) / "my lib"
    assert [(folder / name / "code").read_text() for name in ("near", "far")] == ["1\n", "1\n"]
    assert subprocess.check_output(["git", "show", f"{new}:code"], cwd=folder) == b"2\n"


@pytest.mark.parametrize("token", ["", "wider"])
def test_a_private_submodule_needs_a_token_of_its_own_which_is_not_stored(server, token):
    commit = server.host("acme/private").commit({"code": "1\n"})
    base = add_submodule(server.project, "private", "git@127.0.0.1:acme/private.git", commit)
    server.before.append(
        lambda request: setattr(server, "git_passwords", ("wider" if "private" in request.path else "secret",))
    )
    if token:
        folder = prepared(server, base, base, token)
        assert (folder / "private/code").exists()
        assert not any("Basic" in file.read_text() for file in folder.rglob("config"))
    else:
        with pytest.raises(GateError, match=f"submodule private from {server.url}/acme/private.git") as caught:
            prepared(server, base, base)
        assert "TESTGUARD_SUBMODULE_TOKEN" in caught.value.finding.help


def test_another_host_gets_no_token(server, tmp_path):
    with closing(Server(tmp_path / "other")) as other:
        commit = other.host("acme/library").commit({"code": "1\n"})
        base = add_submodule(server.project, "library", f"{other.url}/acme/library.git", commit)
        with pytest.raises(GateError, match="cannot fetch the submodule library") as caught:
            prepared(server, base, base, "wider")
    assert "no token is sent to another host" in caught.value.finding.help
    assert {request.token for request in other.requests} == {""}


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
    clone = clone_of(server, history=History.COMMITS)
    assert clone.commits_touching(base, evil, {"a"}) == [evil]
    assert clone.commits_touching(base, evil, {"b c\n"}) == [edit]
    assert clone.commits_touching(base, evil, {None}) == [evil, edit]
    assert clone.commits_touching(base, evil, {"other"}) == []


def in_clone(clone, *arguments):
    return subprocess.run(["git", *arguments], cwd=clone.path, capture_output=True, text=True).stdout.strip()


@pytest.mark.parametrize(
    ("history", "seen"),
    [(History.COMMITS, ["", "", ""]), (History.PATHS, ["v1", "Work", ""]), (History.FILES, ["v1", "Work", "1"])],
)
def test_what_a_clone_has_of_old_commits(server, history, seen):
    server.project.git("tag", "v1")
    base = server.project.commit({"a": "2\n", "b c\n": None})
    clone = clone_of(server, history=history)
    clone.fetch(base, head := server.project.change({"a": "3\n"}))
    requests = len(server.requests)
    assert in_clone(clone, "rev-list", "--count", head) == "3"
    assert [in_clone(clone, "show", f"{commit}:a") for commit in (base, head)] == ["2", "3"]
    assert seen == [
        in_clone(clone, "describe", "--tags", "--abbrev=0", head),
        in_clone(clone, "log", "-1", "--format=%s", head, "--", "b c\n"),
        in_clone(clone, "show", f"{server.base}:a"),
    ]
    clone.fetch(base, head)
    assert len(server.requests) == requests


def test_a_change_whose_merges_cross_is_judged_as_in_a_full_clone(server):
    """The two merge bases have a merge base of their own, which is no parent of any commit of the branch."""
    project, path = server.project, "tests/test_it.py"

    def edit(line):
        return project.commit(project.edited(path, f"# {line}\n", f"# {line}, edited\n"))

    project.commit({".testguard.yml": plan(), path: "".join(f"# {n}\n\n\n" for n in range(7)) + "def test_it(): f()\n"})
    project.git("branch", "change")
    edit(0), (theirs := edit(1))
    project.git("checkout", "-q", "change")
    edit(2), (ours := edit(3))
    project.git("merge", "-q", "--no-edit", theirs)
    head = project.commit(project.edited(path, "def test_it(): f()\n", ""))
    project.git("checkout", "-q", "main")
    edit(4)
    project.git("merge", "-q", "--no-edit", ours)
    base = edit(5)
    clone = clone_of(server, history=History.COMMITS)
    clone.fetch(base, head)
    result = testguard.diff(clone.path, base, candidate=head)
    assert [finding.code for finding in result.findings] == ["test-removed"]
    assert result == testguard.diff(project.path, base, candidate=head)
    assert clone.commits_touching(base, head, {path}) == [head]


def test_the_root_below_three_merge_bases_is_fetched(server):
    """It is the merge base of no two of them, but of the merge bases of their pairs."""
    project = server.project

    def commit(name, *parents):
        project.git("checkout", "-q", "--detach", parents[0])
        if parents[1:]:
            project.git("merge", "-q", "--no-edit", "--no-ff", *parents[1:])
        project.git("branch", name, made := project.commit({name: "1\n"}))
        return made

    x, y, z = (commit(name, server.base) for name in "xyz")
    pairs = commit("xy", x, y), commit("yz", y, z), commit("xz", x, z)
    base, head = commit("ours", *pairs), commit("theirs", *reversed(pairs))
    clone = clone_of(server, history=History.COMMITS)
    clone.fetch(base, head)
    assert in_clone(clone, "ls-tree", server.base) == project.git("ls-tree", server.base)


def test_a_merge_base_without_its_tree_is_an_error_and_not_an_empty_tree(server):
    head = server.project.change({"c": "1\n"})
    server.project.git("checkout", "-q", "main")
    base = server.project.commit({"a": None})
    clone = clone_of(server, history=History.COMMITS)
    clone.fetch(base), clone.fetch(head)
    with pytest.raises(GateError):
        automatic_merge(Git(clone.path), base, head)


def test_files_that_cannot_be_fetched_are_an_error(server):
    clone = clone_of(server, history=History.COMMITS)
    clone.fetch_history(server.base)
    server.refuse("POST", "git-upload-pack", Reply(b"", 503))
    with pytest.raises(GateError, match="git fetch"):
        clone.fetch(server.base)
