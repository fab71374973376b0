"""What the supervisor is told. It imports this file only for type checking."""

from typing import TypedDict


class ServiceOrders(TypedDict):
    name: str
    argv: list[str]
    ready: str
    ready_timeout: float
    stop: str | None
    stopped: str | None


class Confinement(TypedDict, total=False):
    identity: tuple[int, int]
    """The uid and gid to change to."""
    threads: int
    readable: list[str]
    """With `writable` and `listable`, all that Landlock lets the tests open."""
    listable: list[str]
    writable: list[str]
    overlays: dict[str, list[str]]
    """Read-only folders to make writable for one run, each with the subfolders that start empty."""
    drop_capabilities: bool


class Orders(TypedDict):
    argv: list[str]
    directory: str
    env: dict[str, str]
    services: list[ServiceOrders]
    services_on_request: bool
    console: list[str]
    confinement: Confinement
