"""Filling the templates. The page fetches nothing, and only its own script and style sheet can run."""

import base64
import hashlib
import json
import shlex
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from testguard.model.record import Record
from testguard.model.version import VERSION
from testguard.render import bugs, experiments, folding, phrases, words
from testguard.render.html import sections
from testguard.render.html.comparison import bug_diff, side_by_side
from testguard.render.html.table import TestTable
from testguard.render.overview import what_happened


def html(record: Record) -> str:
    assets = files(__package__) / "templates"
    style, script = ((assets / name).read_text(encoding="utf-8") for name in ("page.css", "page.js"))
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; base-uri 'none'; form-action 'none'"
    )
    table = TestTable(record)
    findings, findings_left_out = sections.findings(record.result, table)
    matrix = sections.requirement_matrix(record, table)
    values = {
        "record": record,
        "result": record.result,
        "what_happened": what_happened(record.result),
        "findings": findings,
        "findings_left_out": findings_left_out,
        "jobs": table.tallies(),
        "metrics": sections.metrics(record),
        "matrix": matrix,
        "data": _script_data(table.data()),
        "policy": policy,
        "style": Markup(style),
        "script": Markup(script),
    }
    return _environment().get_template("page.html").render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(words=words, phrases=phrases, bugs=bugs, experiments=experiments, version=VERSION)
    environment.globals.update(side_by_side=side_by_side, bug_diff=bug_diff, sides=folding.sides)
    environment.filters.update(number="{:,}".format, quoted=_quoted, command=shlex.join, moment=_moment)
    return environment


def _shown(value: object) -> object:
    return words.printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _quoted(text: str, ids: Sequence[str] = ()) -> Markup:
    pieces = phrases.pieces(words.printable(text), ids)
    return Markup().join(Markup("<code>%s</code>") % piece if is_code else piece for is_code, piece in pieces)


def _moment(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def _script_data(data: object) -> Markup:
    """Without `<`, no text can end the element that holds it."""
    return Markup(json.dumps(data, separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c"))


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
