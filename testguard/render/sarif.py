"""SARIF 2.1.0, for code scanning and editors."""

import json
from urllib.parse import quote

from testguard.model.codes import Code, Level
from testguard.model.result import Result
from testguard.model.version import VERSION
from testguard.render.annotations import Annotation, annotations

_LEVELS = {Level.ERROR: "error", Level.BLOCK: "error", Level.REVIEW: "warning", Level.NOTE: "note"}
# In a message, brackets make links and braces make placeholders (sections 3.11.5 and 3.11.6).
_ESCAPES = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def sarif(result: Result) -> str:
    codes = list(dict.fromkeys(finding.code for finding in result.findings))
    run = {
        "tool": {"driver": {"name": "TestGuard", "semanticVersion": VERSION, "rules": list(map(_rule, codes))}},
        "invocations": [{"executionSuccessful": result.decision is not None, "exitCode": result.exit_code}],
        "results": [_result(item, codes.index(item.finding.code)) for item in annotations(result)],
        "properties": {"decision": result.decision, "digest": result.digest},
    }
    document = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(document, indent=2) + "\n"


def _rule(code: Code) -> dict[str, object]:
    return {
        "id": code,
        "shortDescription": {"text": code.replace("-", " ").capitalize()},
        "help": {"text": code.remedy},
        "defaultConfiguration": {"level": _LEVELS[code.level]},
    }


def _result(item: Annotation, rule_index: int) -> dict[str, object]:
    location = {
        "artifactLocation": {"uri": quote(item.path, errors="replace"), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": item.line},
    }
    return {
        "ruleId": item.finding.code,
        "ruleIndex": rule_index,
        "level": _LEVELS[item.finding.level],
        "message": {"text": item.text.translate(_ESCAPES)},
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"testguard/v1": item.fingerprint},
        "suppressions": [{"kind": "external", "status": "accepted"}] if item.approved else [],
    }
