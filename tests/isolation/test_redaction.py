import json
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from testguard.isolation.redaction import Redactor, secrets_of

SECRETS = ("abababab", "abababab-longer", 'p<a>&"ß\\word')


def redact(chunks, secrets=SECRETS):
    redactor = Redactor(secrets)
    return b"".join(map(redactor.feed, chunks)) + redactor.finish()


@given(st.lists(st.sampled_from([*SECRETS, "ab", "-", "x"])), st.integers(1, 40))
def test_the_result_does_not_depend_on_where_chunks_end(pieces, size):
    data = "".join(pieces).encode()
    result = redact(data[start : start + size] for start in range(0, len(data), size))
    assert result == redact([data])
    assert not any(secret.encode() in result for secret in SECRETS)


def test_escaped_forms_are_masked():
    secret = SECRETS[2]
    for form in (json.dumps(secret)[1:-1], repr(secret)[1:-1], escape(secret), escape(secret, {'"': "&quot;"})):
        assert redact([form.encode()]) == b"[redacted]"


def test_settings_are_no_secrets_but_a_password_in_a_url_is(monkeypatch):
    monkeypatch.setenv("VERBOSE", "true")
    monkeypatch.setenv("DATABASE", "postgres://me:dummy%20word@db/shop")
    secrets = secrets_of(["VERBOSE", "DATABASE", "UNSET"])
    assert redact([b"true: dummy word"], secrets) == b"true: [redacted]"


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("DATABASE", "postgres", False),
        ("STAGE", "production", False),
        ("PGPASSWORD", "postgres", False),
        ("PORT", "27017000", False),
        ("DATA", "/usr/share", False),
        ("DB_PASSWORD", "dummy1", True),
        ("DB_PASSWORD", "dummyword", True),
        ("LICENCE", "dummy-4711", True),
    ],
)
def test_words_that_reports_are_full_of_are_left_alone(monkeypatch, name, value, secret):
    monkeypatch.setenv(name, value)
    assert redact([value.encode()], secrets_of([name])) == (b"[redacted]" if secret else value.encode())
