"""The hermetic environment: one set of rules for sandboxed commands and for `isolated_home`."""

import os
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from testguard.adapters.toolchain import any_of, known_tools
from testguard.model.credentials import CREDENTIAL_NAME, URL_LOGIN, url_credentials

HOME_FOLDERS = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_CACHE_HOME": ".cache",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "XDG_RUNTIME_DIR": ".local/run",
    "APPDATA": "AppData/Roaming",
    "LOCALAPPDATA": "AppData/Local",
}
_LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
_FOLDER_OR_LOCALE = re.compile(r"XDG_\w+|LC_\w+|LANGUAGE")
_PROXIES = re.compile(r"(https?|all|no)_proxy", re.IGNORECASE)


def hermetic(
    inherited: Mapping[str, str], home: Path, overrides: Mapping[str, str | None], defaults: Mapping[str, str]
) -> dict[str, str]:
    """Point an environment at `home`. An empty or None override cannot undo that; None removes any other key."""
    locale = overrides.get("LANG") or _LOCALE
    fixed = {"HOME": str(home), "USERPROFILE": str(home), "LANG": locale, "LC_ALL": locale}
    fixed |= {name: str(home / folder) for name, folder in HOME_FOLDERS.items()}
    kept = {name: value for name, value in inherited.items() if not name.startswith(("XDG_", "LC_"))}
    env = {**defaults, **kept, **fixed}
    for name, value in overrides.items():
        if not value and name in fixed:
            continue
        if value is None:
            env.pop(name, None)
        else:
            env[name] = value
    return env


def is_personal(name: str) -> bool:
    """Say whether a variable is a credential, or leads a tool to configuration outside the home."""
    redirects = _FOLDER_OR_LOCALE.fullmatch(name) or any_of(known_tools().personal_variables).fullmatch(name)
    return bool(redirects or CREDENTIAL_NAME.search(name))


def tool_settings(*, network: bool) -> dict[str, str]:
    """Return the caller's variables that toolchains need, except any that holds a credential."""
    return {name: value for name, value in _needed_by_tools(network).items() if not _holds_credential(value)}


def withheld_settings() -> list[str]:
    """Name the variables that the tests would get if they held no credential."""
    return sorted(name for name, value in _needed_by_tools(network=True).items() if _holds_credential(value))


def _needed_by_tools(network: bool) -> dict[str, str]:
    is_setting = any_of(known_tools().passed_variables).fullmatch
    return passed(name for name in os.environ if is_setting(name) or (network and _PROXIES.fullmatch(name)))


def _holds_credential(value: str) -> bool:
    # A proxy may be given without a scheme.
    return bool(url_credentials(value) if "://" in value else URL_LOGIN.search(f"://{value}"))


def passed(names: Iterable[str]) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}
