"""JSON Schemas of the stored formats, generated from the models."""

import json

from testguard.model.approval import ReviewRecord
from testguard.model.evidence import Manifest
from testguard.model.frozen import FrozenPlan
from testguard.model.plan import Plan
from testguard.model.result import Ledger, Result
from testguard.model.wire import Wire

FORMATS: dict[str, type[Wire]] = {
    "plan": Plan,
    "frozen-plan": FrozenPlan,
    "bundle": Manifest,
    "result": Result,
    "tests": Ledger,
    "review": ReviewRecord,
}


def schema_text(name: str) -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **FORMATS[name].model_json_schema()}
    return json.dumps(schema, indent=2) + "\n"
