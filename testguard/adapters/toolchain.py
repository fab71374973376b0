"""What the tools of an ecosystem keep outside a commit: in the home, the environment and ignored files.

A suite may start any tool, whatever its runner. So the core applies all declarations at once: see `known_tools`.
They are loaded inside users' own test processes, and must import nothing heavy.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from testguard.adapters.kept import KeptCache
from testguard.adapters.registry import ecosystems
from testguard.model.source import Tree

Patterns = tuple[str, ...]
"""Regular expressions, of which one has to match."""
ALL_LEVELS = 64
NAME = r"""['"`]?([^\s'"`]+)"""
"""For the name in an error message."""
ANY_VALUE = r"\s*=\s*[^\s\[{].*"
"""For what follows a key in a settings file. A list or a table is left out: it could hold anything."""


class Installation(NamedTuple):
    """A folder that is only read. The tests get a variable that names it."""

    variable: str
    places: tuple[str, ...] = ()
    """Where in the home it is if the caller has not set the variable. A place may start with another `$VARIABLE`."""


class PackageCache(NamedTuple):
    """A folder to which a tool adds. Only its parts are mirrored, so whatever else it holds stays unseen."""

    variable: str
    places: tuple[str, ...]
    """As for an installation. The mirror is at the first."""
    parts: Mapping[str, int]
    """How many levels of each part can take new entries."""
    markers: tuple[str, ...] = ()
    """If given, it is worth mirroring only for a project with a file of one of these names."""
    logins: tuple[str, ...] = ()
    """Files in it that stay hidden even if the tests can read the folder around them."""
    shared: tuple[str, str] | None = None
    """A part that the tool can build on without writing to it, and the variable for the folder that holds that."""
    keywords: tuple[str, ...] = ()
    """Values of the variable that name no folder, and are passed on as they are."""
    keeps_its_path: bool = False
    """The tests should find the mirror at the original's path, where the isolation level can do that."""
    is_sound_for: Callable[[Path], bool] | None = None
    """For a cache of build results: says whether its tool notices every change to the project in this folder."""
    may_show: Callable[[str], bool] | None = None
    """For such a cache that also holds what the tests must not see: picks the files that they get."""


class SettingsFile(NamedTuple):
    path: str
    """In the home."""
    variable: str = ""
    """Names its folder, if that was moved."""


class MadeFrom(NamedTuple):
    """A file with one of the first extensions is build output if a namesake with one of the second is tracked."""

    outputs: tuple[str, ...]
    sources: tuple[str, ...]


class PackageOutput(NamedTuple):
    """How a package is built into a folder beside its manifest."""

    manifest: str
    folders: tuple[str, ...]
    sources: Collection[str]
    """Their extensions."""
    record: str
    """A glob for the files that an incremental build touches even when it finds nothing to do."""
    built_package: Callable[[Tree, Collection[str], str], str | None]
    """Given the base, all tracked paths and a folder: the name of the package there, if it has a build step."""


class Toolchain(NamedTuple):
    """An ecosystem fills only the fields that concern it."""

    # The home.
    installations: tuple[Installation, ...] = ()
    caches: tuple[PackageCache, ...] = ()
    kept: tuple[KeptCache, ...] = ()
    """What the base's run adds to the home, and later copies start with."""
    rewritten: Patterns = ()
    """Paths in a cache that a tool writes to in place, so that a link to them will not do."""
    sealed: Patterns = ()
    """Folders in a cache that never change. Each gets one link, however few levels lie above it."""
    settings: tuple[SettingsFile, ...] = ()
    """Files that say where packages come from. The tests get them without their logins."""
    safe_lines: Patterns = ()
    """The lines of a settings file that are known to hold no secret. All others are dropped."""
    secret_elements: Patterns = ()
    """What is cut from a settings file in XML."""

    # The environment.
    passed_variables: Patterns = ()
    """They select a toolchain or say where packages come from. A sandbox passes them unless they hold a login."""
    personal_variables: Patterns = ()
    """They lead a tool to the user's configuration, whatever HOME says. `isolated_home` clears them."""
    without_network: tuple[tuple[str, str], ...] = ()
    """Variables and values that make a tool use its cache where the sandbox has no network."""
    folder_options: tuple[tuple[str, str], ...] = ()
    """For a tool that ignores HOME and TMPDIR: a variable, and the options that name `{home}` and `{temporary}`."""

    # Programs.
    install_folders: tuple[str, ...] = ()
    """Folders of the throwaway home into which `setup` can install programs. They go on PATH."""
    version_commands: tuple[str, ...] = ()
    """Their programs are those that `doctor` lists."""
    offline: tuple[tuple[str, str], ...] = ()
    """Variables and values that keep those commands from downloading anything."""
    program_folders: tuple[str, ...] = ()
    """Other names for the `bin` of an installation."""
    environment_markers: tuple[str, ...] = ()
    """Files that show a folder to be an installation, with programs in its `bin`."""
    needed_by: tuple[Callable[[Path], Iterable[Path]], ...] = ()
    """Given an installation, name what it needs outside itself. The tests can then read that too."""

    # Ignored packages and caches.
    package_folders: tuple[str, ...] = ()
    package_markers: Patterns = ()
    """Names that show the folder around them to hold installed packages."""
    cache_markers: tuple[str, ...] = ()
    """Names that show the folder around them to be a cache whose tool knows what in it is out of date."""
    module_folders: tuple[str, ...] = ()
    """Those package folders that a run writes caches to, and in which a package may be a link into the checkout."""
    module_caches: tuple[str, ...] = ()
    """What a run writes there. Each starts without them, because a stale one holds other code."""
    module_groups: tuple[str, ...] = ()
    """Globs for the folders there that are no package, but hold several, or their programs."""
    never_read: Patterns = ()
    """Paths inside build output that a run in a copy has no use for."""
    replaced_whole: Patterns = ()
    """Large files there that a tool never writes to in place, so that a link to them will do."""
    left_behind: tuple[str, ...] = ()
    """Path patterns of what never comes along into a copy."""
    bytecode: tuple[str, ...] = ()
    """Extensions of files that run in place of their source. No ignored one comes along."""
    bytecode_folders: tuple[str, ...] = ()
    """Any run writes them, anywhere, so they show no change to an ignored folder."""
    run_litter: Patterns = ()
    """Paths that any run leaves in its copy. They are not worth recording."""
    resolved: Patterns = ()
    """Paths that projects often leave out of git, and that their tools need. They come along."""
    never_committed: tuple[str, ...] = ()
    """Names of folders that nobody means to commit, even where `.gitignore` forgets them."""

    # Build output.
    extension_modules: tuple[str, ...] = ()
    """Extensions of compiled code that is imported."""
    native_sources: tuple[str, ...] = ()
    """Extensions of what such a module, or a program, is compiled from."""
    program_sources: tuple[str, ...] = ()
    """Extensions of what only a program is compiled from."""
    project_files: tuple[str, ...] = ()
    """The nearest folder with one of these holds the sources of an extension module."""
    package_outputs: tuple[PackageOutput, ...] = ()
    output_folders: tuple[str, ...] = ()
    """Names of folders that are build output wherever they are, and never count as out of date."""
    made_from: tuple[MadeFrom, ...] = ()
    generated_affixes: Patterns = ()
    """What a generator adds to the name of its input."""
    generated_paths: Patterns = ()
    build_scripts: Patterns = ()
    """Names of files that vouch for an ignored file by mentioning it."""
    common_stems: tuple[str, ...] = ()
    """So many files are called this that a mention counts only together with the folder."""

    # Error messages. The groups of a pattern are the parts of the name, the last part first.
    not_found: Patterns = ()
    """A module or a file is missing."""
    not_allowed: Patterns = ()
    """A program may not be started."""
    implied_parts: tuple[str, ...] = ()
    """The parts of a module's path that an import need not spell."""
    not_set_up: Patterns = ()
    """Installing a package or setting a variable mends this failure, so that a later pass is no luck."""
    unknown_name: Patterns = ()
    """The product lacks a name. The match includes the name."""
    failed_check: Patterns = ()
    """The start of the message of an assertion that failed."""

    # Coverage.
    exclusions: Patterns = ()
    """A line of source that takes code out of the figures."""


@cache
def known_tools() -> Toolchain:
    """Join what all ecosystems declare, field by field, in the order of the registry."""
    declared = (ecosystem.toolchain.load() for ecosystem in ecosystems())
    return Toolchain._make(sum(values, ()) for values in zip(*declared, strict=True))


@cache
def any_of(patterns: Patterns, flags: int = 0) -> re.Pattern[str]:
    """Without patterns, nothing matches."""
    return re.compile(f"(?:{'|'.join(patterns) or '(?!)'})", flags)


def names_in(message: str, wordings: Patterns) -> Iterable[tuple[str, str]]:
    """Yield each name that an error message is about, with the words that say so."""
    for found in any_of(wordings).finditer(message):
        yield ".".join(filter(None, reversed(found.groups()))), found[0]
