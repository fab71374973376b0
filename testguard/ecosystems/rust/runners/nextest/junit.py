"""Asking nextest for its JUnit report, and finding it."""

import json
from pathlib import Path

from testguard.adapters.runner import Place, RawEvidence, Request
from testguard.ecosystems.rust.manifests import workspace_root
from testguard.ecosystems.rust.nextest_config import config_in, config_path, lineage, profile_names
from testguard.model.paths import join
from testguard.source.config_files import table

_REPORT = "junit.xml"


def report_option(place: Place, request: Request) -> str:
    """A tool's configuration only fills in what the project leaves open, so it changes none of its settings."""
    config = config_in(place.tree, config_path(place.suite, place.tree))
    path = json.dumps(str(request.outbox / _REPORT), ensure_ascii=False)
    file = request.inbox / "nextest.toml"
    # In older versions, a profile does not inherit the path.
    file.write_text("".join(f"[profile.{json.dumps(name)}.junit]\npath = {path}\n" for name in profile_names(config)))
    return f"--tool-config-file=testguard:{file}"


def own_reports(place: Place) -> tuple[str, ...]:
    """Where the report is if the project asks for one itself."""
    config = config_in(place.tree, config_path(place.suite, place.tree))
    workspace = workspace_root(place.tree, place.suite.directory)
    store = join(workspace, str(table(config, "store").get("dir", "target/nextest")))
    return tuple(
        "/" + join(store, name, str(path))
        for name in profile_names(config)
        for profile in lineage(config, name)
        if (path := table(profile, "junit").get("path"))
    )


def reports_in(raw: RawEvidence) -> list[Path]:
    return [raw.outbox[_REPORT]] if _REPORT in raw.outbox else list(raw.reports.values())
