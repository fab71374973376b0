"""Making a key pair, out of the reach of git and of the tests."""

import os
import textwrap
from dataclasses import dataclass
from pathlib import Path

from testguard.evidence.signing import generate_key
from testguard.git.process import Git
from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.model.keys import key_id, public_key

KEY_FILE = "testguard-key.pem"


@dataclass(frozen=True)
class KeyFiles:
    private: Path
    public: Path
    public_pem: bytes

    @property
    def key_id(self) -> str:
        return key_id(public_key(self.public_pem))

    @property
    def plan_lines(self) -> str:
        return "keys:\n  - |\n" + textwrap.indent(self.public_pem.decode(), " " * 4)


def write_key_pair(out: Path | None) -> KeyFiles:
    """By default the pair goes into the repository's git folder, which is neither committed nor copied."""
    private = _default_path() if out is None else (out / KEY_FILE if out.is_dir() else out).absolute()
    public = private.with_name(private.name.removesuffix(".pem") + ".pub")
    for path in (private, public):
        if os.path.lexists(path):
            raise GateError(
                Code.USAGE_ERROR, f"{path} exists", help="no key is overwritten; name a new file with --out"
            )
    if _in_work_tree(private):
        raise GateError(
            Code.USAGE_ERROR,
            f"{private} is inside a checkout, where git could commit it and the tests could read it",
            help="name a file outside the checkout, or leave --out out to use the git folder",
        )
    private_pem, public_pem = generate_key()
    try:
        private.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _create(private, private_pem, 0o600)
        _create(public, public_pem, 0o644)
    except OSError as error:
        raise GateError(Code.USAGE_ERROR, f"cannot write {error.filename}: {error.strerror}") from error
    return KeyFiles(private, public, public_pem)


def _default_path() -> Path:
    found = Git(Path.cwd()).attempt("rev-parse", "--path-format=absolute", "--git-common-dir")
    return (Path.cwd() if found.returncode else Path(os.fsdecode(found.stdout).removesuffix("\n"))) / KEY_FILE


def _in_work_tree(path: Path) -> bool:
    """Look at the folders themselves: git denies a checkout that another user owns."""
    folders = path.resolve().parents
    return any((folder / ".git").exists() and folder / ".git" not in folders for folder in folders)


def _create(path: Path, content: bytes, mode: int) -> None:
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
        file.write(content)
