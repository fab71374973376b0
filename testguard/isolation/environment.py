"""The hermetic environment: one set of rules for sandboxed commands and for `isolated_home`."""

import os
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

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

_REDIRECTS = re.compile(
    r"XDG_\w+|LC_\w+|LANGUAGE|CODEX_HOME|CLAUDE_CONFIG_DIR|GEMINI_CLI_HOME|OPENCODE_CONFIG(_DIR)?|GH_CONFIG_DIR"
    r"|GLAB_CONFIG_DIR|GIT_CONFIG(_\w+)?|GNUPGHOME|DOCKER_CONFIG|KUBECONFIG|AWS_(CONFIG_FILE|PROFILE)|AZURE_CONFIG_DIR"
    r"|CLOUDSDK_CONFIG|TF_CLI_CONFIG_FILE|NETRC|(?i:npm_config_userconfig)|(PIP|UV)_CONFIG_FILE|HF_HOME|IPYTHONDIR"
    r"|JUPYTER_(CONFIG|DATA)_DIR|MPLCONFIGDIR|ZDOTDIR|BASH_ENV|PYTHONSTARTUP|PGPASSFILE|PGSERVICEFILE"
)
# What selects a toolchain, or tells it where packages come from.
_TOOL_SETTINGS = re.compile(
    r"(PYENV|RBENV|NODENV|JENV|ASDF_\w+|MISE_\w+)_VERSION|RUSTUP_(TOOLCHAIN|AUTO_INSTALL|DIST_SERVER)|LD_LIBRARY_PATH"
    r"|SDKROOT|DEVELOPER_DIR|PKG_CONFIG_PATH|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS"
    r"|NIX_SSL_CERT_FILE|GIT_SSL_CAINFO|CARGO_HTTP_CAINFO|CARGO_REGISTRIES_\w+_(INDEX|PROTOCOL)|GO(PROXY|SUMDB)"
    r"|PIP_(CERT|(EXTRA_)?INDEX_URL|NO_INDEX|FIND_LINKS|TRUSTED_HOST|DEFAULT_TIMEOUT|DISABLE_PIP_VERSION_CHECK)"
    r"|UV_((DEFAULT_)?INDEX|(EXTRA_)?INDEX_URL|FIND_LINKS|NATIVE_TLS)|(?i:npm_config_(registry|cafile))"
    r"|YARN_(NPM_REGISTRY_SERVER|REGISTRY)|COREPACK_(NPM_REGISTRY|INTEGRITY_KEYS|ENABLE_\w+)"
    r"|PLAYWRIGHT_DOWNLOAD_HOST"
)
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
    return bool(_REDIRECTS.fullmatch(name) or CREDENTIAL_NAME.search(name))


def tool_settings(*, network: bool) -> dict[str, str]:
    """Return the caller's variables that toolchains need, except any that holds a credential."""
    return {
        name: value
        for name, value in os.environ.items()
        if _TOOL_SETTINGS.fullmatch(name) or (network and _PROXIES.fullmatch(name))
        if not _holds_credential(value)
    }


def withheld_settings() -> list[str]:
    """Name the variables that the tests would get if they held no credential."""
    names = (name for name in os.environ if _TOOL_SETTINGS.fullmatch(name) or _PROXIES.fullmatch(name))
    return sorted(name for name in names if _holds_credential(os.environ[name]))


def _holds_credential(value: str) -> bool:
    # A proxy may be given without a scheme.
    return bool(url_credentials(value) if "://" in value else URL_LOGIN.search(f"://{value}"))


def passed(names: Iterable[str]) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}
