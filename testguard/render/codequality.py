"""GitLab's Code Quality report."""

import json

from testguard.model.codes import Level
from testguard.model.result import Result
from testguard.render.annotations import annotations

_SEVERITIES = {Level.ERROR: "blocker", Level.BLOCK: "critical", Level.REVIEW: "major", Level.NOTE: "info"}


def codequality(result: Result) -> str:
    entries = [
        {
            "description": item.text,
            "check_name": item.finding.code,
            "fingerprint": item.fingerprint,
            "severity": "info" if item.approved else _SEVERITIES[item.finding.level],
            "location": {"path": item.path, "lines": {"begin": item.line}},
        }
        for item in annotations(result)
    ]
    # A path must stay exact, yet must not be a workflow command when the report is printed in a job.
    return json.dumps(entries, indent=2).replace("##[", "##\\u005b") + "\n"
