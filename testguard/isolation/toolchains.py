"""Toolchains and package caches under the real home: usable from a throwaway one, unchanged, without their logins."""

import os
import re
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from testguard.isolation.mirror import mirror
from testguard.model.credentials import URL, URL_LOGIN, url_credentials

# Only read. Each is found by its variable, else in a usual place, and the variable then names it.
_INSTALLATIONS = {
    "PYENV_ROOT": (".pyenv",),
    "RUSTUP_HOME": (".rustup",),
    "NVM_DIR": (".nvm", ".config/nvm"),
    "FNM_DIR": (".local/share/fnm", ".fnm"),
    "VOLTA_HOME": (".volta",),
    "NODENV_ROOT": (".nodenv",),
    "RBENV_ROOT": (".rbenv",),
    "JENV_ROOT": (".jenv",),
    "SDKMAN_DIR": (".sdkman",),
    "ASDF_DIR": (),
    "ASDF_DATA_DIR": (".asdf",),
    "MISE_DATA_DIR": (".local/share/mise",),
    "CONDA_PREFIX": (),
    "JAVA_HOME": (),
    "MAVEN_HOME": (),
    "GOROOT": (),
    "ANDROID_HOME": (),
    "DOTNET_ROOT": (),
    "CHROME_BIN": (),
}
_ALL = 64
_MAVEN = ("pom.xml",)
_GRADLE = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
# Files that a tool writes to in place, so that a link to them will not do.
_REWRITTEN = re.compile(
    r"(\.(repositories|lastUpdated|lck|lock)|resolver-status\.properties|maven-metadata[^/]*|lastKnownGood\.json"
    r"|(DEPENDENCIES_VALIDATED|CACHEDIR\.TAG|\.gitignore))$|-SNAPSHOT/"
)


@dataclass(frozen=True)
class Cache:
    """A folder to which a tool adds. Its parts are mirrored, so whatever else it holds stays unseen."""

    variable: str
    places: tuple[str, ...]
    parts: dict[str, int]
    """How many levels of each part can take new entries."""
    markers: tuple[str, ...] = ()
    """If given, it is worth mirroring only for a project with a file of one of these names."""


_CACHES = (
    Cache("CARGO_HOME", (".cargo",), {"bin": 1, "registry/index": 2, "registry/cache": 2, "registry/src": 2}),
    Cache("CARGO_HOME", (".cargo",), {"git/db": _ALL, "git/checkouts": 2}, ("Cargo.toml",)),
    Cache("MAVEN_USER_HOME", (".m2",), {"repository": _ALL, "wrapper": 4}, _MAVEN),
    Cache("GRADLE_USER_HOME", (".gradle",), {"wrapper/dists": 3, "jdks": 1}, _GRADLE),
    Cache("COREPACK_HOME", (".cache/node/corepack",), {".": 3}),
    Cache("PLAYWRIGHT_BROWSERS_PATH", (".cache/ms-playwright", "Library/Caches/ms-playwright"), {".": 1}),
    Cache("PUPPETEER_CACHE_DIR", (".cache/puppeteer",), {".": 2}),
    Cache("UV_PYTHON_INSTALL_DIR", (".local/share/uv/python",), {".": 1}),
    Cache("PYTHONUSERBASE", (".local",), {"lib": 4}),
    Cache("GOMODCACHE", ("go/pkg/mod",), {".": 5}, ("go.mod",)),
)
# Where packages come from. Offline, Cargo and Maven also find cached packages by it.
_SETTINGS = (
    *(".npmrc", ".tool-versions", ".config/pip/pip.conf", ".pip/pip.conf", ".config/uv/uv.toml"),
    *(".cargo/config.toml", ".m2/settings.xml", ".m2/toolchains.xml"),
)
_SAFE_SETTING = re.compile(
    r"\s*(\[[^\]=]*\]+\s*$|(\w[\w-]* [\w. -]+$)|(@[\w.-]+:)?(registry|cafile|strict-ssl|(extra-)?index(-url)?|url|name"
    r"|default|trusted-host|cert|find-links|timeout|native-tls|replace-with|protocol|cainfo|(https-)?proxy"
    r"|git-fetch-with-cli|omit-lockfile-registry-resolved)\s*=\s*[^\s\[{].*$)"
)
# The address stays one that fails. With none, the tool would turn to the public registry for private packages.
_WITHHELD = "https://withheld.invalid/"
_MAVEN_SECRETS = re.compile(
    r"<!--.*?-->|<(servers|properties|username|password)\b[^>]*(?<!/)>.*?</\1\s*>", flags=re.DOTALL
)


@dataclass
class Toolchains:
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
    named = os.environ.get(variable)
    candidates = [Path(named)] if named else [home / place for home in real_homes() for place in places]
    return next((path for path in candidates if path.is_absolute() and os.access(path, os.R_OK)), None)


def furnish(home: Path, project_files: Collection[str] = (), seen_as: Callable[[Path], Path] = Path) -> Toolchains:
    """Fill a new home with the caller's toolchains. `seen_as` says where the tests will find a real folder."""
    tools = Toolchains()
    for variable, places in _INSTALLATIONS.items():
        if found := locate(variable, places):
            tools.env[variable] = str(found)
            tools.installations.append(found)
            tools.homes[variable] = [found]
    for cache in _CACHES:
        found = locate(cache.variable, cache.places)
        if found is None or (cache.markers and not any(name in project_files for name in cache.markers)):
            continue
        tools.env[cache.variable] = str(home / cache.places[0])
        for part, depth in cache.parts.items():
            if os.access(found / part, os.R_OK):
                mirror(found / part, home / cache.places[0] / part, seen_as(found / part), depth, _REWRITTEN.search)
                tools.mirrored.append(found / part)
                if any((found / part).iterdir()):
                    tools.homes.setdefault(cache.variable, []).append(found / part)
    gradle = locate("GRADLE_USER_HOME", (".gradle",))
    if gradle and "GRADLE_USER_HOME" in tools.env and (modules := gradle / "caches/modules-2").is_dir():
        # Gradle has its own way to build on a cache that it cannot lock.
        mirror(modules, home / ".gradle/shared/modules-2", seen_as(modules), 0, _REWRITTEN.search)
        tools.env["GRADLE_RO_DEP_CACHE"] = str(home / ".gradle/shared")
        tools.mirrored.append(modules)
        tools.homes.setdefault("GRADLE_USER_HOME", []).append(modules)
    if os.environ.get("PLAYWRIGHT_BROWSERS_PATH") == "0":
        tools.env["PLAYWRIGHT_BROWSERS_PATH"] = "0"
    _copy_settings(home)
    return tools


def _copy_settings(home: Path) -> None:
    for name in _SETTINGS:
        folder = locate("CARGO_HOME", (".cargo",)) if name.startswith(".cargo/") else None
        source = folder / Path(name).name if folder else locate("", (name,))
        if source is not None and source.is_file():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            text = source.read_text(encoding="utf-8-sig", errors="replace")
            (home / name).write_text(without_logins(name, text), encoding="utf-8")


def without_logins(name: str, text: str) -> str:
    """Keep of a settings file only what is known to be no secret."""
    # Without its login an address may still work. Without a token in its path or query it cannot.
    text = URL.sub(lambda url: _WITHHELD if url_credentials(url[0]) else url[0], URL_LOGIN.sub("", text))
    if name.endswith(".xml"):
        return _MAVEN_SECRETS.sub("", text)
    return "".join(f"{line}\n" for line in text.splitlines() if _SAFE_SETTING.match(line))
