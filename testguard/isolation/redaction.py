"""Keeping the values of `pass-env` out of stored logs and reports."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote, unquote

MASK = b"[redacted]"
URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s\"'<>]+@")
CREDENTIAL_NAME = re.compile(
    r"(^|_)((AUTH)?TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|(API|ACCESS|PRIVATE|SIGNING)_?KEY)(_|$)"
    r"|^(SSH_AUTH_SOCK|PGPASSWORD)$",
    re.IGNORECASE,
)

_SHORTEST_SECRET = 6
# Masking these would shred the ids, paths and numbers in reports.
_ORDINARY = re.compile(r".{0,5}|[\d.]{0,11}|[a-z]{0,7}|postgres|password")
_SETTING = re.compile(r".{0,7}|[a-z]{0,15}")


def secrets_of(pass_env: Iterable[str]) -> tuple[str, ...]:
    """Return the values of these variables, each of their lines, and any password in a URL, unless too plain."""
    found = []
    for name in pass_env:
        value = os.environ.get(name, "")
        for text in (value, *map(str.strip, value.splitlines())):
            is_setting = _SETTING.fullmatch(text) or (text.startswith("/") and os.path.lexists(text))
            if CREDENTIAL_NAME.search(name) or not is_setting:
                found.append(text)
        for login in URL_CREDENTIALS.findall(value):
            password = login[:-1].rpartition(":")[2]
            found += [password, unquote(password)]
    return tuple(dict.fromkeys(secret for secret in found if not _ORDINARY.fullmatch(secret)))


def _spellings(secret: str) -> Iterator[str]:
    markup = secret.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    quoted = markup.replace('"', "&quot;")
    for text in (secret, repr(secret)[1:-1]):
        yield from (text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1])
    yield from (markup, quoted, quoted.replace("'", "&apos;"), quoted.replace("'", "&#39;"))
    yield quote(secret, safe="", errors="surrogateescape")


class Redactor:
    """Masks secrets in a stream, wherever its chunks happen to end."""

    def __init__(self, secrets: Sequence[str]) -> None:
        forms = {os.fsencode(form) for text in secrets if len(text) >= _SHORTEST_SECRET for form in _spellings(text)}
        self._forms = sorted(forms, key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(re.escape, self._forms)))
        self._held = b""

    def feed(self, data: bytes) -> bytes:
        if not self._forms:
            return data
        data = self._held + data
        # Only what starts before this point is sure to be whole.
        cut = max(0, len(data) - len(self._forms[0]) + 1)
        for match in self._pattern.finditer(data):
            if match.start() < cut < match.end():
                cut = match.end()
                break
        self._held = data[cut:]
        return self._pattern.sub(MASK, data[:cut])

    def finish(self) -> bytes:
        held, self._held = self._held, b""
        return self._pattern.sub(MASK, held) if held else b""
