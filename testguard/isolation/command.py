"""What a sandbox is made from, and what it is asked to run."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from testguard.model.plan import Limits, Service

PLACEHOLDER = re.compile(r"\{(port|dir):([\w.+-]+)\}")
SERVICES_ON_REQUEST = "TESTGUARD_SERVICES_ON_REQUEST"
"""With this in `Command.env`, the command's stdin is a socket on which `+` starts the services and `-` stops them.
The answer to each is a line that names those that did not stop cleanly."""


@dataclass(frozen=True)
class Layout:
    checkout: Path
    """The user's own folder. It is never written to."""
    copy: Path
    """Holds the tracked files to run. The tests may write to it."""
    scratch: Path
    """An empty folder for the sandbox's own use. The caller deletes it and `copy` after closing the sandbox."""
    private: tuple[str, ...] = ()
    """Ignored paths of the checkout that appear in the copy and can be written there."""
    borrowed: tuple[str, ...] = ()
    """Large ignored folders of the checkout, such as those of packages, in which a run writes only caches."""
    withheld: frozenset[str] = frozenset()
    """Paths inside the private and borrowed ones that the tests do not get."""
    objects: tuple[Path, ...] = ()
    """Git object folders. The sandbox names them in the copy's `.git/objects/info/alternates`."""
    hidden: tuple[Path, ...] = ()
    """What the tests must not read: the bundle, the cache, a key."""
    home_files: tuple[str, ...] = ()
    """Files of the real home to copy into the throwaway one."""
    has_caches: bool = True
    """The tests can use the caller's package caches."""
    replaced_caches: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """By the variable of one of those, the files that a kept cache will bring."""

    @property
    def withheld_from_borrowed(self) -> list[Path]:
        """These are not copied anyway, so they must be kept out of sight."""
        folders = tuple(f"{folder}/" for folder in self.borrowed)
        return [self.checkout / path for path in sorted(self.withheld) if path.startswith(folders)]


@dataclass(frozen=True)
class Command:
    argv: tuple[str, ...]
    log: Path
    """Gets standard output and error. The logs of services go beside it, as `service-NAME.log`."""
    directory: str = "."
    env: Mapping[str, str] = field(default_factory=dict)
    pass_env: tuple[str, ...] = ()
    path: tuple[Path, ...] = ()
    """Goes before the caller's PATH."""
    network: bool = False
    timeout: float = 3600
    limits: Limits = field(default_factory=Limits)
    services: Mapping[str, Service] = field(default_factory=dict)
    console: tuple[str, ...] | None = None
