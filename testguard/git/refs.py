"""Which commit a name means. Git prefers a tag to a branch, and anyone who can push can make a tag."""

import re

from testguard.git.process import Git
from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.model.regex import Regex

_REVISION = Regex(r"(?P<name>.*?)(?P<steps>(?:[~^:]|@\{).*)?", re.DOTALL)
_NO_REF = Regex(r"|HEAD|[0-9a-f]{40}|[0-9a-f]{64}")
_DEFAULT_BASES = ("refs/heads/main", "refs/heads/master", "refs/remotes/origin/main", "refs/remotes/origin/master")


def default_branch(git: Git) -> str | None:
    remote_head = git.attempt("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD").stdout.decode().strip()
    wanted = [*filter(None, [remote_head]), *_DEFAULT_BASES]
    present = _commits_of(git, *wanted)
    return next((ref.split("/", 2)[2] for ref in wanted if ref in present), None)


def is_exact(revision: str) -> bool:
    """No tag or branch can stand in for `HEAD`, or for the whole id of a commit."""
    return bool(revision and _NO_REF.fullmatch(revision))


def commit_named(git: Git, revision: str) -> str | None:
    parts = _REVISION.fullmatch(revision)
    assert parts
    name = parts["name"] if _NO_REF.fullmatch(parts["name"]) else _unshadowed(git, parts["name"])
    exact = f"{name}{parts['steps'] or ''}^{{commit}}"
    found = git.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", exact)
    return found.stdout.decode().strip() if found.returncode == 0 else None


def _unshadowed(git: Git, name: str) -> str:
    tag, local, remote = (f"refs/{kind}/{name}" for kind in ("tags", "heads", "remotes"))
    present = _commits_of(git, tag, local, remote, f"{remote}/HEAD", f"refs/remotes/*/{name}")
    branches = [ref for ref in (local, remote, f"{remote}/HEAD") if ref in present]
    if len({present[ref] for ref in branches}) > 1:
        raise _ambiguous(name, *branches[:2])
    if tag not in present:
        return name
    if branches:
        return branches[0]
    # A CI checkout often has `origin/main` and no `main`.
    tracking = (ref for ref in present if ref.startswith("refs/remotes/") and ref.endswith(f"/{name}"))
    if other := next((ref for ref in tracking if present[ref] != present[tag]), None):
        raise _ambiguous(name, other, tag)
    return name


def _commits_of(git: Git, *patterns: str) -> dict[str, str]:
    lines = git.line("for-each-ref", "--format=%(refname) %(objectname) %(*objectname)", "--", *patterns).split("\n")
    return {words[0]: words[-1] for line in lines if (words := line.strip().split(" "))[0]}


def _ambiguous(name: str, first: str, second: str) -> GateError:
    message = f"{name!r} could mean {first} or {second}, which are different commits"
    return GateError(Code.USAGE_ERROR, message, help=f"give the whole name, such as {first}")
