import json
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from testguard.isolation.redaction import Redactor, Secret, secrets_of

TOKEN = "dummy_A1b2C3d4E5f6G7h8I9j0K1l2M3n4"
ODD = 'p<a>&"ß\\word'


def redact(text, *secrets, **known):
    return Redactor([Secret(secret, is_credential=True) for secret in secrets], **known).text(text)


@given(
    st.text('abnXYZ019_-\\"\n', min_size=12, max_size=60),
    st.lists(st.tuples(st.integers(0, 60), st.integers(0, 60), st.sampled_from(["...", "\n", " ", "\\", "é"]))),
)
def test_no_long_piece_survives_and_json_stays_json(secret, cuts):
    line = json.dumps("".join(secret[start:end] + gap for start, end, gap in cuts))
    left = json.loads(redact(line, secret))
    assert [secret[at : at + 12] for at in range(len(secret) - 11) if secret[at : at + 12] in left] == []


@pytest.mark.parametrize(
    ("shown", "stored"),
    [
        (f"assert '{TOKEN[:12]}...{TOKEN[-13:]}' == 1", "assert '[redacted]...[redacted]' == 1"),
        (f"{TOKEN[:5]}...{TOKEN[-4:]}", "[redacted]"),
        (f"- {TOKEN[:20]}\n+ {TOKEN[20:]}", "- [redacted]\n+ [redacted]"),
        ("a dummy value", "a dummy value"),
    ],
)
def test_a_shortened_or_split_secret_is_masked(shown, stored):
    assert redact(shown, TOKEN) == stored


def test_escaped_forms_are_masked():
    for form in (json.dumps(ODD)[1:-1], repr(ODD)[1:-1], escape(ODD), escape(ODD, {'"': "&quot;"})):
        assert redact(form, ODD) == "[redacted]"


def test_a_file_larger_than_one_chunk_is_masked_at_the_seam(tmp_path):
    (tmp_path / "raw").write_text("x" * (2**20 - 5) + TOKEN[3:15] + "y")
    with (tmp_path / "raw").open("rb") as source, (tmp_path / "kept").open("wb") as target:
        Redactor([Secret(TOKEN, is_credential=True)]).copy(source, target)
    assert (tmp_path / "kept").read_text().lstrip("x") == "[redacted]y"


def test_a_setting_in_an_id_stays_and_credentials_in_ids_stay_apart():
    ids = f"test_a[shop_db_2] test_b[{TOKEN}] test_b[{TOKEN[::-1]}]"
    secrets = [Secret("shop_db_2", False), Secret(TOKEN, True), Secret(TOKEN[::-1], True)]
    assert Redactor(secrets, ids).text(ids) == "test_a[shop_db_2] test_b[[redacted-2]] test_b[[redacted-3]]"


def test_what_a_credential_shares_with_a_path_stays():
    path = "tests/test_payments.py"
    assert redact(path, "test_payments_Zq81xK47", committed=path) == path


@pytest.mark.parametrize(
    ("name", "value", "shown", "is_masked"),
    [
        ("DATABASE", "postgres", "postgres", False),
        ("STAGE", "production", "production", False),
        ("PGPASSWORD", "postgres", "postgres", False),
        ("PORT", "27017000", "27017000", False),
        ("DATA", "/usr/share", "/usr/share", False),
        ("DB_PASSWORD", "dummy1", "dummy1", True),
        ("DB_PASSWORD", "dummyword", "dummyword", True),
        ("LICENCE", "dummy-4711", "dummy-4711", True),
        ("DATABASE", "postgres://me:dummy%20word@localhost/shop", "dummy word", True),
        ("DATABASE", "postgres://me:dummy%20word@localhost/shop", "postgres://localhost/shop", False),
        ("INDEX", "https://index.invalid/Zq81xK47dummy/simple", "Zq81xK47dummy", True),
        ("INDEX", "https://index.invalid/simple?key=dummy-value", "dummy-value", True),
    ],
)
def test_words_that_reports_are_full_of_are_left_alone(monkeypatch, name, value, shown, is_masked):
    monkeypatch.setenv(name, value)
    assert Redactor(secrets_of([name, "UNSET"])).text(shown) == ("[redacted]" if is_masked else shown)
