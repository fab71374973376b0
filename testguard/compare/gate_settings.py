"""The settings in a tree's CI files that decide whether and how the gate runs."""

import hashlib
import json
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from testguard.model.regex import Regex
from testguard.model.source import Tree
from testguard.source.config_files import table

_MAX_BYTES = 2**20
_MAX_VALUES = 100_000

# A command, or an installation, which picks the version.
_CALL = Regex(
    r"testguard(@\S+)?[\"']?\s+(\\\s+)?(check|ci|diff|run|judge|sign|verify)\b|\b(install|add|uvx|pipx)\b.*testguard"
)
# A job that takes the gate's secrets, or posts under its name.
_CLAIM = Regex(r"secrets\W+testguard|context\W+testguard|tojson\(\s*secrets", re.IGNORECASE)
# A step can steer the gate by setting variables for it, or by changing the checkout or the program.
_REACHES_LATER_STEPS = Regex(r"GITHUB_(ENV|PATH)|actions/checkout|\bgit\s|\.testguard|bin/testguard")
_HOLDS_SECRET = Regex(r"secrets\W+(?!GITHUB_TOKEN)\w")
_STEERING_VARIABLE = Regex(r"(TESTGUARD|CI|GIT|GITHUB|LD|PIP)_|PYTHON(PATH|HOME)$|PATH$|BASH_ENV$|TRIGGER_PAYLOAD")
_VERSION = Regex(r"@sha256:\w+|(?<![\w.])v?\d+(\.\d+)+\b|(?<=:)\d+\b|(?<=-)latest\b")
_GATE_EVENTS = Regex(r"pull_request|merge_group|push|issue_comment|workflow_")

Document = dict[str, Any]


def gate_settings(tree: Tree, paths: Iterable[str]) -> dict[str, dict[str, str]]:
    """Return, for each file with a part in the gate, its settings by dotted key."""
    documents: dict[str, Document] = {}
    settings: dict[str, dict[str, str]] = {}
    for path in paths:
        content = tree.read(path) or b""
        if (document := _load(content)) is not None:
            documents[path] = document
        elif b"testguard" in content.lower():
            settings[path] = {"unreadable content": hashlib.sha256(content).hexdigest()[:16]}
    parts: dict[str, Document] = {}
    # A file that calls a file with the gate is part of it too, so repeat until no more are found.
    for _ in documents:
        known, parts = parts, _parts(documents, parts)
        if parts.keys() == known.keys():
            break
    for path, part in (_signals(documents, parts) | parts).items():
        # GitHub reads every workflow, but GitLab only the files that are named.
        settings[path] = dict(_flatten(part)) | ({} if path.startswith(".github/workflows/") else {"file": path})
    return settings


def _parts(documents: dict[str, Document], known: dict[str, Document]) -> dict[str, Document]:
    def is_gate(reference: str) -> bool:
        local = posixpath.normpath(reference.removeprefix("$").lstrip("/"))
        return "testguard" in reference.lower() or any(local in (path, posixpath.dirname(path)) for path in known)

    parts = {
        path: (_github_part if path.startswith(".github/") else _gitlab_part)(document, is_gate)
        for path, document in documents.items()
    }
    return {path: part for path, part in parts.items() if part}


def _load(content: bytes) -> Document | None:
    if len(content) > _MAX_BYTES:
        return None
    try:
        # The base loader keeps scalars as text and accepts GitLab's `!reference`.
        merged = {key: value for part in YAML(typ="base").load_all(content) for key, value in table(part).items()}
        for count, _ in enumerate(_flatten(merged)):
            if count > _MAX_VALUES:  # Aliases can multiply a small file.
                return None
        document: Document = json.loads(json.dumps(merged), object_hook=_merge_keys)
    except (YAMLError, RecursionError, TypeError):
        return None
    return document


def _merge_keys(mapping: Document) -> Document:
    inherited = {key: value for part in reversed(_list(mapping.pop("<<", []))) for key, value in table(part).items()}
    return inherited | mapping


def _github_part(document: Document, is_gate: Callable[[str], bool]) -> Document:
    jobs = {name: table(job) for name, job in table(document, "jobs").items()}
    if "runs" in document:
        jobs["runs"] = table(document["runs"])
    gates = {name: _github_job(job, is_gate) for name, job in jobs.items() if _is_github_gate(name, job, is_gate)}
    if not gates:
        return {}
    # A job is skipped, which GitHub counts as a pass, when one that it needs is.
    needed = {name: _only(jobs[name], "if", "needs") for name in _closure(gates, jobs, "needs")}
    shared = _only(document, "permissions", "defaults", "concurrency", "cache-mode", "inputs")
    return shared | {"on": _events(document), "env": _steering(document.get("env")), "jobs": needed | gates}


def _is_github_gate(name: str, job: Document, is_gate: Callable[[str], bool]) -> bool:
    environment = job.get("environment", "")
    labels = (job.get("name", name), table(environment).get("name", environment))
    return (
        any(str(label).lower().split("/")[0].strip() == "testguard" for label in labels)
        or bool(_CLAIM.search(_text(job)))
        or any(_calls_gate(table(step), is_gate) for step in (job, *_list(job.get("steps"))))
    )


def _calls_gate(step: Document, is_gate: Callable[[str], bool]) -> bool:
    return is_gate(str(step.get("uses", ""))) or bool(_CALL.search(str(step.get("run", ""))))


def _github_job(job: Document, is_gate: Callable[[str], bool]) -> Document:
    steps = [table(step) for step in _list(job.get("steps"))]
    # Any step of a job can read that job's secrets.
    every_step = "environment" in job or _HOLDS_SECRET.search(_text(job))
    kept = [
        _without(step, "name") if _calls_gate(step, is_gate) else _other_step(step)
        for step in steps
        if every_step or _calls_gate(step, is_gate) or _REACHES_LATER_STEPS.search(_text(step))
    ]
    machine = _unversioned(_only(job, "runs-on", "container", "strategy"))
    return _without(job, "timeout-minutes", "services") | machine | {"steps": kept}


def _other_step(step: Document) -> Document:
    inputs = {key: value for key, value in table(step, "with").items() if not key.endswith("version")}
    return _unversioned(_without(step, "name") | {"uses": str(step.get("uses", "")).split("@")[0], "with": inputs})


def _events(document: Document) -> Document:
    events = table(document, "on") or dict.fromkeys(map(str, _list(document.get("on"))))
    return {
        event: {key: sorted(map(str, value)) if key == "types" else value for key, value in table(rules).items()}
        or "on"
        for event, rules in events.items()
        if _GATE_EVENTS.match(event)
    }


def _signals(documents: dict[str, Document], parts: dict[str, Document]) -> dict[str, Document]:
    """The workflows whose runs start a gate, which follows them by name."""
    followed = [
        name for part in parts.values() for name in _list(table(table(part, "on").get("workflow_run")).get("workflows"))
    ]
    return {
        path: {"name": document["name"], "on": _events(document)}
        for path, document in documents.items()
        if document.get("name") in followed
    }


def _gitlab_part(document: Document, is_gate: Callable[[str], bool]) -> Document:
    includes = [item for item in _list(document.get("include")) if any(is_gate(value) for _, value in _flatten(item))]
    jobs = {name: job for name, job in document.items() if isinstance(job, dict) and name not in ("include", "spec")}
    gates = [name for name, job in jobs.items() if "testguard" in name.lower() or _CALL.search(_text(job))]
    if not includes and not gates:
        return {}
    heirs = [name for name in jobs if not set(gates).isdisjoint(_closure([name], jobs, "extends"))]
    inherited = _only(document, "before_script") | _only(table(document, "default"), "before_script", "hooks")
    return {
        "include": includes,
        "workflow": table(document, "workflow").get("rules", []),
        "variables": _steering(document.get("variables")),
        "default": _unversioned(inherited),
    } | {name: _gitlab_job(jobs[name], is_gate) for name in _closure(heirs, jobs, "extends")}


def _gitlab_job(job: Document, is_gate: Callable[[str], bool]) -> Document:
    image = _only(job, "image")
    return _without(job, "timeout", "services") | (image if is_gate(_text(image)) else _unversioned(image))


def _steering(variables: object) -> Document:
    return {name: value for name, value in table(variables).items() if _STEERING_VARIABLE.match(name)}


def _closure(names: Iterable[str], jobs: dict[str, Document], link: str) -> list[str]:
    found = list(names)
    for name in found:
        found += [other for other in map(str, _list(jobs[name].get(link))) if other in jobs and other not in found]
    return found


def _unversioned(part: Document) -> Document:
    """A mere version bump of anything but TestGuard needs no review."""
    return {key: _VERSION.sub("VERSION", value) for key, value in _flatten(part)}


def _flatten(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _flatten(item, f"{key}.{name}" if key else str(name))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _flatten(item, key if len(value) == 1 else f"{key}[{index}]")
    else:
        yield key, str(value).strip()
    if value in ({}, []):
        yield key, "(empty)"


def _text(value: object) -> str:
    return "\n".join(text for _, text in _flatten(value))


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _only(mapping: Document, *keys: str) -> Document:
    return {key: mapping[key] for key in keys if key in mapping}


def _without(mapping: Document, *keys: str) -> Document:
    return {key: value for key, value in mapping.items() if key not in keys}
