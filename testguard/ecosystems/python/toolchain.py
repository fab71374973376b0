"""What Python, pip, uv, conda and their neighbours keep outside a commit."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from testguard.adapters.kept import downloads, matching
from testguard.adapters.toolchain import ANY_VALUE, NAME, Installation, PackageCache, SettingsFile, Toolchain
from testguard.model.regex import Regex

# A line of a `.pth` file, or a value in the table of the finder that setuptools writes.
_EDITABLE_PATH = re.compile(r"^(/.*?)\s*$|: '(/[^']+)'", re.MULTILINE)

_FETCHED_BY_UV = Regex(r"(simple|archive)-v\d+/|wheels-v\d+/.*\.(http|msgpack)$")


def _interpreter_and_editables(prefix: Path) -> Iterator[Path]:
    """Yield a virtual environment's interpreter, and the folders of packages that are installed as editable."""
    with suppress(OSError):
        for home in re.findall(r"^home = (.+)$", (prefix / "pyvenv.cfg").read_text(errors="replace"), re.MULTILINE):
            yield Path(home).parent
    with suppress(OSError):
        for packages in prefix.glob("lib/python*/site-packages"):
            for file in (*packages.glob("*.pth"), *packages.glob("__editable__*finder.py")):
                for line, mapped in _EDITABLE_PATH.findall(file.read_text(errors="replace")):
                    yield Path(line or mapped)


def _fetched_wheels(cache: Path, written: list[str]) -> list[str]:
    """Leave out what uv built or found on disk, which it knows by file times."""
    statuses = [(cache / path).lstat() for path in written]
    links_inside = Counter(status.st_ino for status in statuses)
    # An installed file that is a hard link into the cache may have been edited since.
    is_linked_to = any(status.st_nlink > links_inside[status.st_ino] for status in statuses)
    return [] if is_linked_to else list(filter(_FETCHED_BY_UV.match, written))


TOOLCHAIN = Toolchain(
    installations=(Installation("PYENV_ROOT", (".pyenv",)), Installation("CONDA_PREFIX")),
    caches=(
        PackageCache("UV_PYTHON_INSTALL_DIR", (".local/share/uv/python",), {".": 1}),
        PackageCache("PYTHONUSERBASE", (".local",), {"lib": 4}),
    ),
    kept=(
        # Not the wheels that pip built: it knows them by the address of their source alone.
        downloads(".cache/pip", matching("^http"), r"\.body$"),
        downloads("Library/Caches/pip", matching("^http"), r"\.body$"),
        downloads(".cache/uv", _fetched_wheels),
    ),
    settings=(SettingsFile(".config/pip/pip.conf"), SettingsFile(".pip/pip.conf"), SettingsFile(".config/uv/uv.toml")),
    safe_lines=(
        rf"((extra-)?index(-url)?|find-links|trusted-host|cert|proxy|timeout){ANY_VALUE}",
        rf"(url|name|default|native-tls){ANY_VALUE}",  # uv's own.
    ),
    passed_variables=(
        "PYENV_VERSION|REQUESTS_CA_BUNDLE",
        "PIP_(CERT|(EXTRA_)?INDEX_URL|NO_INDEX|FIND_LINKS|TRUSTED_HOST|DEFAULT_TIMEOUT|DISABLE_PIP_VERSION_CHECK)",
        "UV_((DEFAULT_)?INDEX|(EXTRA_)?INDEX_URL|FIND_LINKS|NATIVE_TLS)",
    ),
    personal_variables=("(PIP|UV)_CONFIG_FILE|PYTHONSTARTUP|IPYTHONDIR|JUPYTER_(CONFIG|DATA)_DIR|MPLCONFIGDIR",),
    # In a clone of what `setup` made, `uv run` builds the project again, because its files have other change times.
    without_network=(("UV_OFFLINE", "1"),),
    version_commands=("python3 --version",),
    program_folders=("condabin",),
    environment_markers=("pyvenv.cfg",),
    needed_by=(_interpreter_and_editables,),
    package_folders=("site-packages", "__pypackages__", ".eggs"),
    package_markers=(r"pyvenv\.cfg", "conda-meta", r".*\.dist-info"),
    left_behind=("__pycache__/", ".*_cache/", ".hypothesis/", ".tox/", ".nox/"),
    bytecode=(".pyc",),
    bytecode_folders=("__pycache__",),
    run_litter=("__pycache__/", r"\.pytest_cache/"),
    resolved=(r"\.egg-info/",),
    extension_modules=(".pyd",),
    native_sources=(".pyx", ".pxd", ".pxi"),
    project_files=("setup.py", "pyproject.toml"),
    generated_affixes=("_pb2.*", "_rc$", "^ui_"),  # Of protoc, and of Qt's compilers for resources and forms.
    generated_paths=("_pb2", r"(^|/)_+version_*\.\w+$"),
    build_scripts=(r"pyproject\.toml|setup\.(py|cfg)|noxfile\.py|tox\.ini", r".*(build|gen).*\.py"),
    common_stems=("__init__",),
    not_found=(
        r"cannot import name '(\w+)' from (?:partially initialized module )?'([\w.]+)'",
        f"(?:No module named|No such file or directory:|can't open file) {NAME}",
    ),
    not_allowed=("Permission denied: '([^']+)'",),
    implied_parts=("py", "__init__"),
    never_committed=("__pycache__", ".pytest_cache"),
    not_set_up=("No module named", "KeyError: '[A-Z_]+'"),
    unknown_name=(r"(No module named|cannot import name|has no attribute) \S+",),
    failed_check=("assert ", "AssertionError", "Failed: "),
    exclusions=(r"(?i:#\s*pragma[:\s]?\s*no\s*(cover|branch))",),
)
