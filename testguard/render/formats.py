"""The formats of `testguard report` that are one document each."""

import io
import json
from collections.abc import Callable, Mapping

from testguard.model.evidence import Purpose
from testguard.model.record import Record
from testguard.render.codequality import codequality
from testguard.render.html import html
from testguard.render.junit import junit
from testguard.render.markdown import markdown
from testguard.render.sarif import sarif
from testguard.render.terminal import print_result


def _text(record: Record) -> str:
    stream = io.StringIO()
    print_result(record.result, stream)
    return stream.getvalue()


def _durations(record: Record) -> str:
    """Give the file that a plan's `durations` names."""
    seconds = {
        test.id: round(seen.seconds, 2)
        for job in record.ledger.jobs
        for test in job.tests
        for seen in test.history
        if seen.purpose is Purpose.CANDIDATE
    }
    return json.dumps(seconds, indent=0, sort_keys=True) + "\n"


FORMATS: Mapping[str, Callable[[Record], str]] = {
    "text": _text,
    "json": lambda record: record.result.model_dump_json(indent=2) + "\n",
    "markdown": lambda record: markdown(record.result, ledger=record.ledger),
    "html": html,
    "sarif": lambda record: sarif(record.result),
    "junit": junit,
    "codequality": lambda record: codequality(record.result),
    "durations": _durations,
}
