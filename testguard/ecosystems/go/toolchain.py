"""What the `go` command keeps outside a commit."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from testguard.adapters.kept import KeptCache, downloads, matching
from testguard.adapters.toolchain import ALL_LEVELS, ANY_VALUE, Installation, PackageCache, SettingsFile, Toolchain
from testguard.model.paths import extension, name_of
from testguard.model.regex import Regex
from testguard.model.source import Tree

# Not GOFLAGS: it can select tests, so only the plan may set it.
_SOURCES_OF_MODULES = "GO(PROXY|SUMDB|PRIVATE|NOPROXY|NOSUMDB|INSECURE|TOOLCHAIN)"
_MAY_INCLUDE = frozenset({".go", ".s", ".S", ".sx", ".c", ".cc", ".cpp", ".cxx", ".m", ".h", ".hh", ".hpp", ".hxx"})
_MAY_BE_INCLUDED = _MAY_INCLUDE - {".go"} | {".inc", ".inl", ".def", ".in", ".pc", ".a", ".o"}
_OTHER_FOLDER = re.compile(rb'#\s*include\s*"[^"\n]*/|#cgo .*(SRCDIR|-[IL] ?[^/\s]|\.[ao]\b)')
_LAST_LINE_OF_A_PASS = re.compile(rb"ok  \t[^\n]*\n\Z")
_ACTION = Regex(r"\w\w/\w{64}-a")
_NAMES_AN_OUTPUT = Regex(r"v1 [0-9a-f]{64} ([0-9a-f]{64}) ")
_HEADER = re.compile(rb'#\s*include\s*[<"]([^>"\n]+)')


def _has_only_known_inputs(project: Path) -> bool:
    """Go keys a build by the files of the package, and misses a change to a header or library in another folder."""
    walked = [(Path(folder), folders, names) for folder, folders, names in os.walk(project)]
    all_names = {name for _, _, names in walked for name in names}
    for package, folders, names in walked:
        if not any(name.endswith(".go") for name in names):
            continue
        for file in (package / name for name in names if extension(name) in _MAY_INCLUDE):
            # This reads with the caller's rights, and a commit's link can lead anywhere.
            if file.is_symlink() and not Path(os.path.realpath(file)).is_relative_to(project.resolve()):
                return False
            if file.is_file() and _reads_other_folders(file.read_bytes(), folders, names, all_names):
                return False
    return True


def _reads_other_folders(source: bytes, folders: list[str], own_names: list[str], all_names: set[str]) -> bool:
    for header in map(os.fsdecode, _HEADER.findall(source)):
        # The compiler looks for `<a/b.h>` in the package's folder first, and `CGO_CFLAGS` can lead it to any other.
        is_in_subfolder = header.partition("/")[0] in (".", "..", *folders)
        if is_in_subfolder or (header not in own_names and name_of(header) in all_names):
            return True
    return bool(_OTHER_FOLDER.search(source))


def _is_no_record_of_a_test(path: str) -> bool:
    """The cache also keeps what the tests of any project printed, and which files and variables they read."""
    if path.endswith("-a"):  # Only digests.
        return True
    with open(path, "rb") as file:  # noqa: PTH123 - thousands of them
        if file.readline(20) == b"# test log\n":
            return False
        file.seek(max(0, file.seek(0, os.SEEK_END) - 4096))
        return not _LAST_LINE_OF_A_PASS.search(file.read())


def _used_builds(cache: Path, written: list[str]) -> Iterator[str]:
    """Go touches the entry of each action that it looks up, and the entry names the output."""
    own = set(written)
    for path in filter(_ACTION.fullmatch, written):
        with (cache / path).open("rb") as file:
            found = _NAMES_AN_OUTPUT.match(file.read(200).decode(errors="replace"))
        output = found and f"{found[1][:2]}/{found[1]}-d"
        if output and (output not in own or _is_no_record_of_a_test(f"{cache}/{output}")):
            yield from (path, output)


def _has_the_same_native_code(base: Tree, tree: Tree, differing: Collection[str]) -> bool:
    """A module from elsewhere may be pointed at the project's headers too, and `setup` may make one from a template."""
    return _MAY_BE_INCLUDED.isdisjoint(map(extension, differing))


def _build_cache(folder: str) -> KeptCache:
    return KeptCache(
        folder,
        _used_builds,
        _has_the_same_native_code,
        markers=("go.mod",),
        is_sound_for=_has_only_known_inputs,
        unchanging="-d$",
        replaces="GOCACHE",
    )


TOOLCHAIN = Toolchain(
    installations=(Installation("GOROOT"),),
    caches=(
        PackageCache(
            "GOMODCACHE",
            ("go/pkg/mod", "$GOPATH/pkg/mod"),
            {".": ALL_LEVELS},
            ("go.mod",),
            keeps_its_path=True,  # Go rebuilds every dependency whose source has moved.
        ),
        PackageCache(
            "GOCACHE",
            (".cache/go-build", "Library/Caches/go-build"),
            {".": 2},
            ("go.mod",),
            is_sound_for=_has_only_known_inputs,
            may_show=_is_no_record_of_a_test,
        ),
    ),
    kept=(
        # Go unpacks the archives again.
        downloads("go/pkg/mod/cache/download", matching(r"/@v/[^/]+\.(zip|ziphash|mod|info)$"), r"\.zip$"),
        _build_cache(".cache/go-build"),
        _build_cache("Library/Caches/go-build"),
    ),
    rewritten=(r"^\w\w/\w{64}-a$", r"^(trim|testexpire)\.txt$", "^cache/lock$", "/@v/list$", "/FETCH_HEAD$"),
    sealed=(r"[^/]@v\d+\.\d+\.\d[^/]*$",),  # `//go:embed` refuses a file that is a link.
    settings=(SettingsFile(".config/go/env"), SettingsFile("Library/Application Support/go/env")),
    safe_lines=(f"{_SOURCES_OF_MODULES}{ANY_VALUE}",),
    passed_variables=(_SOURCES_OF_MODULES,),
    personal_variables=("GOENV",),
    install_folders=("go/bin",),
    version_commands=("go version",),
    offline=(("GOTOOLCHAIN", "local"),),
    program_sources=(".go",),
    not_found=(r"pattern (\S+): no matching files found",),
    unknown_name=(r"undefined: \S+", r"has no field or method \w+"),
)
