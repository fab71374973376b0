"""Which ignored files are build output, and which tracked files each was made from."""

import os
import re
import stat
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from testguard.adapters.registry import source_extensions
from testguard.adapters.toolchain import PackageOutput, any_of, known_tools
from testguard.compare.roles import Roles
from testguard.execution.ignored.survey import IgnoredItem
from testguard.model.paths import ancestors, extension, folder_of, is_within, join, name_of
from testguard.model.source import MAX_SOURCE_BYTES, Role, Tree, text_of

# What a build leaves in its own folder, and a library that is only linked.
_NOT_IMPORTED = re.compile(r"^_?build[^/]*/|(^|/)lib[^/]*$")
_NOT_BUILT_FROM = re.compile(r"(^|/)(docs?|examples?|bench\w*|scripts|tests?)/|\.config\.\w+$")
_SCRIPT_FOLDERS = ("script/", "scripts/", "tool/", "tools/")
_GENERATED_HEADER = re.compile(
    r"(?im)@generated|auto\w*[- ]?generated|(^\W*|(file|code|is|was) )generated (by|from|with|file|code|auto)"
    r"|(do not|don't|should not be) (edit|modif|change)"
)
_VERSION_FILE = re.compile(r"(?i)(^|/)(version|build)[-_]?(info)?\.\w+$")
_HEADER_BYTES = 600


@dataclass(frozen=True)
class Build:
    path: str
    """An ignored file or folder."""
    sources: tuple[str, ...]
    built_at: int
    names: tuple[str, ...] = ()
    """What else it is imported as."""
    is_extension: bool = False
    """Tests often fall back on other code without it, so its absence need not show."""


class Builds:
    """Only the base's files can vouch that something is generated. Else a change could call any file so."""

    def __init__(self, checkout: Path, base: Tree, paths: Collection[str], roles: Roles) -> None:
        self._checkout, self._base, self._paths, self._roles = checkout, base, paths, roles

    def of_folder(self, item: IgnoredItem) -> Build | None:
        """Recognise a folder that is build output as a whole."""
        tools, name, home = known_tools(), name_of(item.path), folder_of(item.path)
        if item.is_folder and name in tools.output_folders:
            return Build(item.path, (), 0)
        built_at = max((status.st_mtime_ns for status in item.files.values()), default=0)
        for output in tools.package_outputs:
            # A compiler wrote a whole package: an extension module, the code that loads it, and a manifest.
            if f"{item.path}/{output.manifest}" in item.files and any(map(is_extension_module, item.files)):
                return Build(item.path, self._product(home, tools.native_sources), built_at)
            may_be_output = item.is_folder and item.files and name in output.folders
            if may_be_output and (build := self._of_package(item.path, built_at, output)):
                return build
        return None

    def _of_package(self, path: str, built_at: int, output: PackageOutput) -> Build | None:
        home = folder_of(path)
        if (package := output.built_package(self._base, self._paths, home)) is None:
            return None
        recorded_at = (record.lstat().st_mtime_ns for record in (self._checkout / home).glob(output.record))
        sources = self._product(join(home, "src"), output.sources) or self._product(home, output.sources)
        return Build(path, sources, max([built_at, *recorded_at]), (package,))

    def of_file(self, path: str, built_at: int) -> Build | None:
        """Recognise a generated file by its source's name or, if it is code, by what it and the build scripts say."""
        if namesakes := self._namesakes(path):
            return Build(path, tuple(namesakes), built_at)
        if extension(path) not in source_extensions():
            return None
        header = self._header(path)
        makers = self._scripts_naming(path)
        says_so = is_generated_path(path) or _GENERATED_HEADER.search(header) or not header.strip()
        if not (makers or says_so or (_VERSION_FILE.search(path) and self._roles.on_base.imports(Role.PRODUCT, path))):
            return None
        # A generator often names its input in the header.
        named = {name_of(word) for word in re.findall(r"[\w./-]+\.\w+", header)} - {name_of(path)}
        inputs = [source for name in named for source in self._by_stem.get(_stem(name), ()) if name_of(source) == name]
        generators = [script for script in makers if "gen" in name_of(script)]
        # A manifest changes for many reasons that leave the output as it is.
        sources = [source for source in (*inputs, *generators) if self._roles(source) is not Role.HARNESS]
        return Build(path, tuple(sources), built_at)

    def _namesakes(self, path: str) -> list[str]:
        tools, suffix = known_tools(), extension(path)
        kinds = {kind for outputs, sources in tools.made_from if suffix in outputs for kind in sources}
        if not kinds:
            return []
        stem = any_of(tools.generated_affixes).sub("", _stem(path))
        namesakes = [source for source in self._by_stem.get(stem, ()) if extension(source) in kinds]
        beside = [source for source in namesakes if folder_of(source) == folder_of(path)]
        # A schema may lie anywhere. Code of the same name in another folder is mere chance.
        is_schema = namesakes and extension(namesakes[0]) not in source_extensions()
        return beside or (namesakes if is_schema else [])

    def of_program(self, path: str, status: os.stat_result) -> Build | None:
        """Recognise a compiled program of this project. One that was downloaded has no source here."""
        if not (status.st_mode & stat.S_IXUSR and self._header(path).startswith("\x7fELF")):
            return None
        sources = self._product(".", (*known_tools().native_sources, *known_tools().program_sources))
        is_named_after_a_source = any(_stem(path) in re.split(r"[/.]", source) for source in sources)
        is_own = is_named_after_a_source or (sources and self._scripts_naming(path))
        return Build(path, sources, status.st_mtime_ns) if is_own else None

    def of_extensions(self, built: dict[str, int]) -> Iterator[Build]:
        """A build links only the modules whose sources changed, so shared sources are held against the newest."""
        newest = max(built.values(), default=0)
        for path, built_at in built.items():
            homes = (folder for folder in ancestors(folder_of(path)) if self._is_project(folder))
            sources = self._product(next(homes, "."), known_tools().native_sources)
            own = tuple(source for source in sources if _stem(source).strip("_") == _stem(path).strip("_"))
            is_imported = not _NOT_IMPORTED.search(path)
            yield Build(path, own, built_at, is_extension=is_imported)
            yield Build(path, sources, newest, is_extension=is_imported)

    def _is_project(self, folder: str) -> bool:
        return any(join(folder, name) in self._paths for name in known_tools().project_files)

    def _product(self, folder: str, extensions: Collection[str]) -> tuple[str, ...]:
        paths = (path for path in self._paths if extension(path) in extensions and is_within(path, folder))
        product = (path for path in paths if self._roles(path) not in (Role.TEST, Role.HARNESS))
        return tuple(path for path in product if not _NOT_BUILT_FROM.search(path))

    def _scripts_naming(self, path: str) -> list[str]:
        is_common = _stem(path) in known_tools().common_stems
        name = "/".join(path.split("/")[-2:]) if is_common else name_of(path)
        mention = rf"(?<![\w-]){re.escape(name)}\b"
        # The plain search comes first because it is far quicker.
        return [script for script, text in self._scripts.items() if name in text and re.search(mention, text)]

    def _header(self, path: str) -> str:
        with suppress(OSError), (self._checkout / path).open("rb") as file:
            return file.read(_HEADER_BYTES).decode(errors="replace")
        return "?"  # Not empty, which would pass for generated.

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        stems = defaultdict(list)
        for path in self._paths:
            stems[_stem(path)].append(path)
        return stems

    @cached_property
    def _scripts(self) -> dict[str, str]:
        is_script = any_of(known_tools().build_scripts).fullmatch
        paths = (path for path in self._base.paths if path.startswith(_SCRIPT_FOLDERS) or is_script(name_of(path)))
        return {path: text_of(self._base, path) or "" for path in paths if self._base.size(path) <= MAX_SOURCE_BYTES}


def is_generated_path(path: str) -> bool:
    return bool(any_of(known_tools().generated_paths, re.IGNORECASE).search(path))


def is_extension_module(path: str) -> bool:
    return path.endswith(known_tools().extension_modules)


def _stem(path: str) -> str:
    return name_of(path).partition(".")[0]
