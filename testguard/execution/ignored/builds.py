"""Which ignored files are build output, and which tracked files each was made from."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from testguard.adapters.registry import source_extensions
from testguard.compare.roles import Roles
from testguard.ecosystems.javascript import ECOSYSTEM
from testguard.execution.ignored.survey import Entry
from testguard.model.finding import GateError
from testguard.model.paths import ancestors, extension, folder_of, is_within, join, name_of
from testguard.model.source import MAX_SOURCE_BYTES, Role, Tree, text_of
from testguard.source.config_files import read_json

_EXTENSION_MODULES = (".so", ".pyd", ".dylib", ".node", ".wasm")
_NOT_IMPORTED = re.compile(r"^_?build[^/]*/|(^|/)lib[^/]*$")
_NATIVE = {".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".pyx", ".pxd", ".pxi", ".rs", ".f", ".f90", ".cu", ".zig"}
# What a file with one of the first extensions is made from, if there is such a file of its name.
_MADE_FROM = {
    (".js", ".mjs", ".cjs"): (".ts", ".tsx", ".mts", ".cts", ".coffee", ".proto", ".pegjs", ".peggy", ".jison"),
    (".py", ".pyi", ".ts", ".rs", ".java"): (".proto", ".ui", ".qrc", ".thrift", ".g4", ".graphql", ".lalrpop"),
    (".mo",): (".po",),
}
_OUTPUT_FOLDERS = ("dist", "build", "lib", "out", "es", "esm", "cjs")
_FRAMEWORK_FOLDERS = (".next", ".nuxt", ".output", ".svelte-kit", ".astro", ".react-router")
_GENERATED_NAME = re.compile(r"(?i)generated|(^|[/._])gen[/._]|_pb2|(^|/)_+version_*\.\w+$|(^|/)\.pnp\.|\.d\.ts$")
_GENERATED_HEADER = re.compile(
    r"(?im)@generated|auto\w*[- ]?generated|(^\W*|(file|code|is|was) )generated (by|from|with|file|code|auto)"
    r"|(do not|don't|should not be) (edit|modif|change)"
)
_VERSION_FILE = re.compile(r"(?i)(^|/)(version|build)[-_]?(info)?\.\w+$")
_HEADER_BYTES = 600
_BUILD_SCRIPT = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|package\.json|(GNU)?[Mm]akefile|[Jj]ustfile|Taskfile\.ya?ml|noxfile\.py"
    r"|tox\.ini|[^/]*(build|gen)[^/]*\.(py|[cm]?[jt]s|rs)|[^/]+\.sh)$|^(scripts?|tools?)/"
)
_BUILDS_A_PACKAGE = re.compile(r"build|compile|bundle|prepare|prepack|prepublish")


@dataclass(frozen=True)
class Build:
    path: str
    """An ignored file or folder."""
    sources: Collection[str]
    built_at: int
    names: tuple[str, ...] = ()
    """What else it is imported as."""
    is_extension: bool = False
    """Tests often fall back on other code without it, so its absence need not show."""


class Builds:
    """Only the base's files can vouch that something is generated. Else a change could call any file so."""

    def __init__(self, checkout: Path, base: Tree, paths: Collection[str], roles: Roles) -> None:
        self._checkout, self._base, self._paths, self._roles = checkout, base, paths, roles

    def of_folder(self, entry: Entry) -> Build | None:
        """Recognise the output folder of a JavaScript package."""
        name = name_of(entry.path)
        if entry.is_folder and name in _FRAMEWORK_FOLDERS:
            return Build(entry.path, (), 0)
        home, built_at = folder_of(entry.path), max((each.st_mtime_ns for each in entry.files.values()), default=0)
        if f"{entry.path}/package.json" in entry.files and any(map(is_extension_module, entry.files)):
            return Build(entry.path, self._product(home, _NATIVE), built_at)
        manifest = {}
        with suppress(GateError):
            manifest = read_json(self._base, join(home, "package.json"))
        is_built = _BUILDS_A_PACKAGE.search(str(manifest.get("scripts"))) or join(home, "tsconfig.json") in self._paths
        if not (entry.is_folder and entry.files and name in _OUTPUT_FOLDERS and manifest and is_built):
            return None
        # An incremental build that finds nothing to do touches only its record.
        built_at = max(
            [built_at, *(record.lstat().st_mtime_ns for record in (self._checkout / home).glob("*.tsbuildinfo"))]
        )
        sources = self._product(join(home, "src"), ECOSYSTEM.sources) or self._product(home, ECOSYSTEM.sources)
        return Build(entry.path, sources, built_at, (str(manifest.get("name", "")),))

    def of_file(self, path: str, built_at: int) -> Build | None:
        suffix = extension(path)
        kinds = next((kinds for made, kinds in _MADE_FROM.items() if suffix in made), ())
        if not kinds and suffix not in source_extensions():
            return None
        stem = re.sub(r"_pb2.*|_pb$|_rc$|^ui_", "", name_of(path).partition(".")[0])
        if namesakes := [source for source in self._by_stem.get(stem, ()) if extension(source) in kinds]:
            beside = [source for source in namesakes if folder_of(source) == folder_of(path)]
            if beside or extension(namesakes[0]) not in ECOSYSTEM.sources:
                return Build(path, beside or namesakes, built_at)
        if suffix not in source_extensions():
            return None
        header = self._header(path)
        makers = [script for script, text in self._scripts.items() if _names_file(text, path)]
        says_so = _GENERATED_NAME.search(path) or _GENERATED_HEADER.search(header) or not header.strip()
        if not (makers or says_so or (_VERSION_FILE.search(path) and self._roles.on_base.imports(Role.PRODUCT, path))):
            return None
        named = (word for word in re.findall(r"[\w./-]+\.\w+", header) if name_of(word) != name_of(path))
        inputs = [source for word in named for source in self._by_name.get(name_of(word), ())]
        generators = [script for script in makers if "gen" in name_of(script)]
        # A manifest changes for many reasons that leave the output as it is.
        return Build(
            path, [source for source in (*inputs, *generators) if self._roles(source) is not Role.HARNESS], built_at
        )

    def of_program(self, path: str, built_at: int) -> Build | None:
        """Recognise a compiled program of this project. One that was downloaded has no source here."""
        sources = self._product(".", {*_NATIVE, ".go"}) if self._header(path).startswith("\x7fELF") else []
        stem = name_of(path).partition(".")[0]
        is_own = any(stem in re.split(r"[/.]", source) for source in sources)
        is_own = is_own or bool(sources and any(_names_file(text, path) for text in self._scripts.values()))
        return Build(path, sources, built_at) if is_own else None

    def of_extensions(self, built: dict[str, int]) -> Iterator[Build]:
        """A build links only the modules whose sources changed, so shared sources are held against the newest."""
        newest = max(built.values(), default=0)
        for path, built_at in built.items():
            homes = (folder for folder in ancestors(folder_of(path)) if self._is_project(folder))
            sources = self._product(next(homes, "."), _NATIVE)
            stem = name_of(path).partition(".")[0].strip("_")
            own = [source for source in sources if name_of(source).partition(".")[0].strip("_") == stem]
            is_imported = not _NOT_IMPORTED.search(path)
            yield Build(path, own, built_at, is_extension=is_imported)
            yield Build(path, sources, newest, is_extension=is_imported)

    def _is_project(self, folder: str) -> bool:
        return any(join(folder, name) in self._paths for name in ("setup.py", "pyproject.toml", "package.json"))

    def _product(self, folder: str, extensions: Collection[str]) -> list[str]:
        paths = (path for path in self._paths if extension(path) in extensions and is_within(path, folder))
        return [path for path in paths if self._roles(path) not in (Role.TEST, Role.HARNESS) and not _is_aside(path)]

    def _header(self, path: str) -> str:
        with suppress(OSError), (self._checkout / path).open("rb") as file:
            return file.read(_HEADER_BYTES).decode(errors="replace")
        return "?"

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        stems = defaultdict(list)
        for path in self._paths:
            stems[name_of(path).partition(".")[0]].append(path)
        return stems

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for path in self._paths:
            names[name_of(path)].append(path)
        return names

    @cached_property
    def _scripts(self) -> dict[str, str]:
        paths = (path for path in self._base.paths if _BUILD_SCRIPT.search(path))
        return {path: text_of(self._base, path) or "" for path in paths if self._base.size(path) <= MAX_SOURCE_BYTES}


def is_in_generated_folder(path: str) -> bool:
    return bool(_GENERATED_NAME.search(f"{folder_of(path)}/"))


def is_extension_module(path: str) -> bool:
    return path.endswith(_EXTENSION_MODULES)


def _names_file(script: str, path: str) -> bool:
    parts: Sequence[str] = path.split("/")
    is_common = parts[-1].partition(".")[0] in ("__init__", "index", "main", "mod", "lib")
    name = "/".join(parts[-2:]) if is_common else parts[-1]
    return name in script and bool(re.search(rf"(?<![\w-]){re.escape(name)}\b", script))


def _is_aside(path: str) -> bool:
    return bool(re.search(r"(^|/)(docs?|examples?|bench\w*|scripts|tests?)/|\.config\.\w+$", path))
