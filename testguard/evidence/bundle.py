"""The folder that holds a run's evidence. Whatever is read from one is untrusted."""

import hashlib
import os
import shutil
import stat
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from testguard.model.codes import Code
from testguard.model.evidence import MANIFEST_FILE, Attempt, Manifest
from testguard.model.finding import GateError
from testguard.model.frozen import FrozenPlan
from testguard.model.record import Record
from testguard.model.result import Ledger, Result
from testguard.model.wire import Wire

PLAN_FILE = "plan.json"
RESULT_FILE = "result.json"
LEDGER_FILE = "tests.json"
REVIEW_FILE = "review.json"
PATCH_FILE = "uncommitted.patch"
PROCESSES_FILE = "processes.json"
RUNS_FOLDER = ".testguard/runs"

MAX_BUNDLE_BYTES = 8 * 2**30
MAX_BUNDLE_FILES = 200_000
MAX_DOCUMENT_BYTES = 2**30

Document = TypeVar("Document", bound=Wire)


def runs_folder(checkout: Path) -> Path:
    """Make the folder in a checkout that keeps itself out of git."""
    runs = checkout / RUNS_FOLDER
    if runs.resolve() != checkout.resolve() / RUNS_FOLDER:
        raise GateError(Code.USAGE_ERROR, f"{RUNS_FOLDER} is a link", help="name another folder with --out")
    runs.mkdir(parents=True, exist_ok=True)
    write_atomically(runs / ".gitignore", b"*\n")
    return runs


def create_bundle(checkout: Path, out: Path | None) -> Path:
    """Make the folder for new evidence. Existing evidence is never overwritten."""
    if out is None:
        out = runs_folder(checkout) / f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:6]}"
    try:
        out.mkdir(parents=True, exist_ok=True)
        # Whoever makes this folder owns the bundle, also when two runs start at once.
        if any(out.iterdir()):
            raise FileExistsError
        (out / "attempts").mkdir()
    except (FileExistsError, NotADirectoryError) as error:
        advice = "evidence is never overwritten; name a new folder"
        raise GateError(Code.USAGE_ERROR, f"{out} is not an empty folder", help=advice) from error
    return out.absolute()


def write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_document(folder: Path, name: str, document: Wire) -> None:
    if isinstance(document, FrozenPlan):
        content = document.as_json()
    else:
        content = document.model_dump_json(indent=None if isinstance(document, Ledger) else 2)
    write_atomically(folder / name, content.encode() + b"\n")


def read_document(folder: Path, name: str, kind: type[Document]) -> Document:
    file = folder / name
    if file.is_symlink() or not file.is_file():
        raise GateError(Code.EVIDENCE_INVALID, f"{folder} is not a whole bundle: it has no {name}")
    if file.stat().st_size > MAX_DOCUMENT_BYTES:
        raise GateError(Code.EVIDENCE_INVALID, f"{file} is larger than {MAX_DOCUMENT_BYTES // 2**20} MiB")
    try:
        return kind.model_validate_json(file.read_bytes())
    except ValidationError as error:
        problems = error.errors()
        if unknown := next((problem for problem in problems if problem["loc"] == ("schema",)), None):
            message = f"{file} has the unknown format {unknown['input']!r}"
            raise GateError(Code.EVIDENCE_INVALID, message, help="open it with a newer TestGuard") from error
        where = ".".join(map(str, problems[0]["loc"]))
        raise GateError(Code.EVIDENCE_INVALID, f"{file} is damaged: {where}: {problems[0]['msg']}") from error


def read_manifest(folder: Path) -> Manifest:
    return read_document(folder, MANIFEST_FILE, Manifest)


def read_record(folder: Path) -> Record:
    """Return what a bundle says of itself. Nothing is judged again."""
    manifest = read_manifest(folder)
    ledger = read_document(folder, LEDGER_FILE, Ledger) if (folder / LEDGER_FILE).exists() else Ledger()
    plan = read_document(folder, PLAN_FILE, FrozenPlan)
    return Record(read_document(folder, RESULT_FILE, Result), plan, manifest, ledger)


def bundle_files(folder: Path) -> list[str]:
    """List every file, refusing links, special files and excess."""
    if not folder.is_dir():
        raise GateError(Code.EVIDENCE_INVALID, f"there is no bundle at {folder}")
    files: list[str] = []
    size = 0
    for parent, folders, names in os.walk(folder):
        for path in (Path(parent, name) for name in (*folders, *names)):
            status = path.lstat()
            if stat.S_ISDIR(status.st_mode):
                continue
            if not stat.S_ISREG(status.st_mode):
                raise GateError(Code.EVIDENCE_INVALID, f"{path} is a link or a special file")
            files.append(path.relative_to(folder).as_posix())
            size += status.st_size
            if size > MAX_BUNDLE_BYTES or len(files) > MAX_BUNDLE_FILES:
                limits = f"{MAX_BUNDLE_BYTES // 2**30} GiB or {MAX_BUNDLE_FILES:,} files"
                raise GateError(Code.EVIDENCE_INVALID, f"{folder} holds more than {limits}")
    return sorted(files)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def attempt_folder(bundle: Path, attempt_id: str) -> Path:
    return bundle / "attempts" / attempt_id


def baseline_folder(bundle: Path, baseline_id: str) -> Path:
    return bundle / "baselines" / baseline_id


def folder_digests(folder: Path) -> dict[str, str]:
    return {name: file_digest(folder / name) for name in bundle_files(folder)}


def check_attempts(bundle: Path, attempts: Iterable[Attempt]) -> None:
    """Refuse a bundle whose files are not those that its manifest names. This shows consistency, not origin."""
    present = set(bundle_files(bundle))
    for attempt in attempts:
        for name, digest in attempt.files.items():
            path = f"attempts/{attempt.id}/{name}"
            if path not in present or file_digest(bundle / path) != digest:
                raise GateError(Code.EVIDENCE_INVALID, f"{bundle / path} is missing or was changed")


def copy_attempt(attempt: Attempt, source: Path, target: Path) -> None:
    """Copy the files of an attempt that has been checked."""
    for name in attempt.files:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, target / name)
