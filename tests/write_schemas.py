"""Write the published JSON Schemas: `python -m tests.write_schemas`."""

from testguard.plan.schemas import FORMATS, schema_text
from tests.support import ROOT

if __name__ == "__main__":
    for name in FORMATS:
        (ROOT / f"docs/schemas/{name}.json").write_text(schema_text(name))
