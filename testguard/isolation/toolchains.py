"""Toolchains and package caches under the real home: usable from a throwaway one, unchanged, without their logins."""

import os
import re
import sys
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from testguard.adapters.toolchain import PackageCache, any_of, known_tools
from testguard.isolation.mirror import mirror, sift
from testguard.model.credentials import URL, URL_LOGIN, url_credentials
from testguard.model.paths import folder_of, name_of

# The address stays one that fails. With none, the tool would turn to the public registry for private packages.
_WITHHELD = "https://withheld.invalid/"


@dataclass
class Furnishing:
    """What a throwaway home got from the real one."""

    env: dict[str, str] = field(default_factory=dict)
    installations: list[Path] = field(default_factory=list)
    mirrored: list[Path] = field(default_factory=list)
    """What the links in the throwaway home lead to."""
    homes: dict[str, list[Path]] = field(default_factory=dict)
    """The real folders behind each variable."""


def real_homes() -> list[Path]:
    """HOME may point elsewhere than the account's home, where the toolchains still are."""
    homes = [os.environ.get("HOME", "")]
    if sys.platform != "win32":
        import pwd

        with suppress(KeyError):
            homes.append(pwd.getpwuid(os.getuid()).pw_dir)
    return [Path(home) for home in dict.fromkeys(homes) if home.startswith("/") and home != "/"]


def locate(variable: str, places: tuple[str, ...]) -> Path | None:
    """Find a tool's folder as the tool would: by its variable, and only without one in the usual places."""
    named = os.environ.get(variable)
    usual = [home / os.path.expandvars(place) for home in real_homes() for place in places]
    candidates = [Path(named)] if named else usual
    return next((path for path in candidates if path.is_absolute() and os.access(path, os.R_OK)), None)


def furnish(
    home: Path,
    project_files: Collection[str] = (),
    seen_as: Callable[[Path], Path] = Path,
    may_use: Callable[[PackageCache], bool] = lambda cache: cache.is_sound_for is None,
    replaced: Mapping[str, Collection[str]] | None = None,
) -> Furnishing:
    """Fill a new home with the caller's toolchains. `seen_as` says where the tests will find a real folder.

    `replaced` has, by the variable of a sifted cache, the files that a kept one will bring.
    """
    tools = Furnishing()
    for variable, places in known_tools().installations:
        if found := locate(variable, places):
            tools.env[variable] = str(found)
            tools.installations.append(found)
            tools.homes[variable] = [found]
    for cache in known_tools().caches:
        is_needed = not cache.markers or any(name in project_files for name in cache.markers)
        if os.environ.get(cache.variable) in cache.keywords:
            tools.env[cache.variable] = os.environ[cache.variable]
        elif is_needed and (found := locate(cache.variable, cache.places)) and may_use(cache):
            _mirror_cache(tools, cache, found, home, seen_as, (replaced or {}).get(cache.variable, ()))
    _copy_settings(home)
    return tools


def sifted_folder(home: Path, variable: str) -> Path:
    """It has the files that the tests may see of a cache, and they cannot write to it."""
    return home.with_name("sifted") / variable


def _mirror_cache(
    tools: Furnishing,
    cache: PackageCache,
    real: Path,
    home: Path,
    seen_as: Callable[[Path], Path],
    kept: Collection[str],
) -> None:
    own = home / cache.places[0]
    tools.env[cache.variable] = str(own)
    behind_variable = tools.homes.setdefault(cache.variable, [])
    for part, depth in cache.parts.items():
        # Two ecosystems may declare the same part.
        if os.access(source := real / part, os.R_OK) and not os.path.lexists(own / part):
            if cache.may_show:
                source = sifted_folder(home, cache.variable) / part
                sift(real / part, source, depth, cache.may_show, kept=kept)
            mirror(source, own / part, seen_as(source), depth, shows_use=bool(cache.may_show))
            tools.mirrored.append(source)
            if any(source.iterdir()):  # Nobody misses an empty one.
                behind_variable.append(source)
    if cache.shared:
        part, variable = cache.shared
        if (source := real / part).is_dir() and variable not in tools.env:
            mirror(source, own / "shared" / source.name, seen_as(source), depth=0)
            tools.env[variable] = str(own / "shared")
            tools.mirrored.append(source)
            behind_variable.append(source)


def install_folders(home: Path) -> list[Path]:
    """Leave out one that only mirrors the caller's programs: the caller's own PATH says which of those count."""
    folders = (home / name for name in known_tools().install_folders)
    return [folder for folder in folders if not _holds_only_links(folder)]


def _holds_only_links(folder: Path) -> bool:
    try:
        return {entry.is_symlink() for entry in folder.iterdir()} == {True}
    except OSError:
        return False


def _copy_settings(home: Path) -> None:
    for path, variable in known_tools().settings:
        moved_to = locate(variable, (folder_of(path),)) if variable else None
        source = moved_to / name_of(path) if moved_to else locate("", (path,))
        if source is not None and source.is_file():
            (home / path).parent.mkdir(parents=True, exist_ok=True)
            text = source.read_text(encoding="utf-8-sig", errors="replace")
            (home / path).write_text(without_logins(path, text), encoding="utf-8")


def without_logins(name: str, text: str) -> str:
    """Keep of a settings file only what is known to be no secret."""
    # Without its login an address may still work. Without a token in its path or query it cannot.
    text = URL.sub(lambda url: _WITHHELD if url_credentials(url[0]) else url[0], URL_LOGIN.sub("", text))
    if name.endswith(".xml"):
        secret = any_of(known_tools().secret_elements).pattern
        # A comment may hold an old password.
        return re.sub(rf"<!--.*?-->|<({secret})\b[^>]*(?<!/)>.*?</\1\s*>", "", text, flags=re.DOTALL)
    is_safe = any_of(known_tools().safe_lines).fullmatch
    return "".join(f"{line}\n" for line in text.splitlines() if is_safe(line.lstrip()))
