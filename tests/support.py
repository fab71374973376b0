"""Real git repositories and the real command, for every test."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "fixtures"
TESTGUARD = str(Path(sys.executable).with_name("testguard"))
_STARTED = f"{time.time():.0f} +0000"


def require(*programs):
    """A missing toolchain is a visible skip on a laptop and a failure in CI."""
    for program in programs:
        if shutil.which(program) is None:
            unavailable(f"{program} is not installed")


def require_landlock():
    from testguard.isolation.supervisor.linux import landlock_version

    if sys.platform != "linux" or landlock_version() < 2:
        pytest.skip("this kernel has no Landlock")


def unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def codes(result):
    """The codes that matter to the decision."""
    return {str(finding.code) for finding in result.findings if finding.level != "note"}


def plan(suite=None, **top):
    return json.dumps({"version": 1, "suites": {"unit": {"runner": "pytest", **(suite or {})}}, **top}, indent=1)


class Project:
    """A repository with a `main` branch. In `files`, None deletes a file and a `Path` makes a link.

    With `is_repeatable`, the same files make the same commit, so that tests in one folder share the base's cached run.
    """

    def __init__(self, path, *, is_repeatable=False):
        self.path = path
        self._dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), _STARTED) if is_repeatable else {}
        path.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *args):
        identity = ["-c", "user.name=Author", "-c", "user.email=author@example.com", "-c", "commit.gpgsign=false"]
        command, env = ["git", *identity, *args], os.environ | self._dates
        done = subprocess.run(command, cwd=self.path, env=env, check=True, capture_output=True, text=True)
        return done.stdout.strip()

    def write(self, files):
        for name, content in files.items():
            file = self.path / name
            if content is None:
                file.unlink()
                continue
            file.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                file.unlink(missing_ok=True)
                file.symlink_to(content)
            else:
                file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def edited(self, name, old, new):
        """Return `files` in which one piece of a file's text is replaced."""
        text = (self.path / name).read_text()
        assert old in text, f"{name} has no {old!r}"
        return {name: text.replace(old, new)}

    def commit(self, files, author="Author"):
        """Commit on the current branch."""
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Work", f"--author={author} <{author.lower()}@example.com>")
        return self.git("rev-parse", "HEAD")

    def change(self, files, author="Author"):
        """Commit on the branch `change`."""
        self.git("checkout", "-qB", "change")
        return self.commit(files, author)

    def check(self, **options):
        import testguard

        return testguard.check(self.path, base="main", **options)

    def diff(self):
        import testguard

        return testguard.diff(self.path, base="main")

    def cli(self, *args, env=None):
        command = [TESTGUARD, *map(str, args)]
        return subprocess.run(command, cwd=self.path, env=os.environ | (env or {}), capture_output=True, text=True)


class MemoryTree:
    """A `Tree` for tests that need thousands of them."""

    def __init__(self, files):
        self.files = {path: text if isinstance(text, bytes) else text.encode() for path, text in files.items()}
        self.paths = self.files.keys()

    def read(self, path):
        return self.files.get(path)

    def size(self, path):
        return len(self.files[path])


def memory_diff(base, edits, renames=None):
    """The `Diff` that `edits` make to `base`. `renames` maps old paths to new ones, as git would find them."""
    import difflib

    from testguard.model.source import Diff, FileChange

    renames = renames or {}
    old = MemoryTree(base)
    new = MemoryTree({path: text for path, text in (base | edits).items() if text is not None and path not in renames})
    changes = [FileChange(source, target) for source, target in renames.items()] + [
        FileChange(path if path in old.paths else None, path if path in new.paths else None)
        for path in sorted(edits.keys() - renames.keys() - set(renames.values()))
        if old.read(path) != new.read(path)
    ]

    def added_lines(path):
        source = next((change.old for change in changes if change.new == path), path)
        matcher = difflib.SequenceMatcher(None, (old.read(source) or b"").splitlines(), new.read(path).splitlines())
        spans = [range(start + 1, end + 1) for tag, _, _, start, end in matcher.get_opcodes() if tag != "equal"]
        return frozenset(line for span in spans for line in span)

    return Diff(old, new, tuple(changes), added_lines)


def attempts(result, purpose=None):
    from testguard.evidence.bundle import read_manifest

    made = (attempt for run in read_manifest(Path(result.bundle)).runs for attempt in run.attempts)
    return [attempt for attempt in made if purpose in (None, attempt.purpose)]


def stored_text(result):
    """All that a bundle holds."""
    files = (file for file in Path(result.bundle).rglob("*") if file.is_file())
    return "\n".join(file.read_text(errors="replace") for file in files)
