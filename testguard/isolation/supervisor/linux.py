"""The system calls that Python does not wrap: prctl, capset, mount and Landlock."""
# ruff: noqa: PTH102, PTH103, PTH112

from __future__ import annotations

import ctypes
import os
import resource
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .orders import Confinement

_LIBC = ctypes.CDLL(None, use_errno=True)
_SET_DUMPABLE, _SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS = 4, 36, 38
_CAPABILITY_VERSION_3 = 0x20080522
_NEW_MOUNT_NAMESPACE = 0x20000
_NO_SETUID_OR_DEVICES = 2 | 4
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_FOLDER, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_SCOPE_SOCKETS_AND_SIGNALS = 3
_LAYERS = "/run/testguard/layers"


def _call(function: str, *arguments: int | bytes | None) -> int:
    result: int = getattr(_LIBC, function)(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return result


def become_supervisor() -> None:
    """Inherit every orphan, and keep this process's pipes from tests that share its uid."""
    _call("prctl", _SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    _call("prctl", _SET_DUMPABLE, 0, 0, 0, 0)


def landlock_version() -> int:
    try:
        return _call("syscall", _CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def confine(confinement: Confinement) -> None:
    """Give up, for good, what a test must not have. Called between fork and exec."""
    if not confinement:
        return
    _call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    if "readable" in confinement:
        _restrict_paths(confinement["listable"], confinement["readable"], confinement["writable"])
    if "identity" in confinement:
        uid, gid = confinement["identity"]
        os.setgroups([])
        os.setgid(gid)
        os.setuid(uid)
    if "threads" in confinement:
        _, hard = resource.getrlimit(resource.RLIMIT_NPROC)
        most = confinement["threads"] if hard == resource.RLIM_INFINITY else min(hard, confinement["threads"])
        resource.setrlimit(resource.RLIMIT_NPROC, (most, most))
    if confinement.get("drop_capabilities"):
        _call("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24))


def _restrict_paths(listable: list[str], readable: list[str], writable: list[str]) -> None:
    version = landlock_version()
    # Version 1 forbids every rename across folders, which builds need.
    if version < 2:
        return
    everything = (1 << (14 if version == 2 else 15)) - 1
    attributes = struct.pack("QQQ", everything, 0, _SCOPE_SOCKETS_AND_SIGNALS if version >= 6 else 0)
    ruleset = _call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    reading = _EXECUTE | _READ_FILE | _READ_FOLDER
    for paths, rights in ((listable, _READ_FOLDER), (readable, reading), (writable, everything)):
        for path in filter(os.path.exists, paths):
            allowed = rights if os.path.isdir(path) else rights & (_EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE)
            descriptor = os.open(path, os.O_PATH)
            _call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, descriptor), 0)
            os.close(descriptor)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)


def mount_overlays(confinement: Confinement) -> None:
    """Lay memory over read-only folders, which bubblewrap itself can do only from version 0.11."""
    if not confinement.get("overlays"):
        return
    uid, gid = confinement.get("identity", (os.getuid(), os.getgid()))
    _call("unshare", _NEW_MOUNT_NAMESPACE)
    for number, (folder, caches) in enumerate(confinement["overlays"].items()):
        upper, work = f"{_LAYERS}/{number}/upper", f"{_LAYERS}/{number}/work"
        os.makedirs(upper)
        os.mkdir(work)
        os.chown(upper, uid, gid)
        # Named as ".", a path needs no escaping.
        os.chdir(folder)
        options = f"lowerdir=.,upperdir={upper},workdir={work}" + (",userxattr" if os.getuid() else "")
        _mount("overlay", folder, options)
        for cache in caches:
            _mount("tmpfs", f"{folder}/{cache}", "mode=0777")
    os.chdir("/")


def _mount(kind: str, target: str, options: str) -> None:
    _call("mount", kind.encode(), os.fsencode(target), kind.encode(), _NO_SETUID_OR_DEVICES, options.encode())
