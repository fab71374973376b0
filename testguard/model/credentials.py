"""Telling credentials from ordinary files, variables and addresses."""

import fnmatch
import itertools
import re
from urllib.parse import unquote

from testguard.model.regex import Regex

CREDENTIAL_NAME = Regex(
    r"(^|_)((AUTH)?TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|(API|ACCESS|PRIVATE|SIGNING)_?KEY)(_|$)"
    r"|_(PASS|PWD|PASSPHRASE)$|^(SSH_AUTH_SOCK|PGPASSWORD)$",
    re.IGNORECASE,
)
URL = Regex(r"\b[a-z][\w+.-]{0,30}://[^\s\"'<>]+", re.IGNORECASE)
URL_LOGIN = Regex(r"(?<=://)[^/\s\"'<>]+@")
KEY_FILE_BYTES = 2**14
"""A file that is only a key is no larger."""

# The large patterns are compiled on first use, since most commands meet no such file.
_FILES = (
    *(".env", ".env.*", ".env[-_]*", "*.env", ".envrc", ".dev.vars"),
    *("*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk"),
    *("*.jks", "*.keystore", "*.kdbx", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", ".netrc", "_netrc", ".npmrc"),
    *(".pypirc", "pip.conf", ".pgpass", ".my.cnf", ".htpasswd", ".git-credentials", ".dockercfg", ".vault-token"),
    *("token", "token.txt", "*[-_]token", "*[-_]token.txt", "*api[-_]key*", "apikey*", "password*", "auth.json"),
    *(".vault_pass*", "kubeconfig", "*.kubeconfig", "*.tfstate", "*.tfstate.*", "*.tfvars", "*.secret", "*.token"),
    *("credentials", "credentials.*", "*[-_.]credentials.*", "secrets", ".secrets", "secrets.*", "client_secret*.json"),
    *("service[-_]account*.json", "gha-creds-*.json", "token.json", ".ssh", ".aws", ".azure", ".gnupg", ".kube"),
)
_FILE_OR_FOLDER = "|".join(map(fnmatch.translate, _FILES))
_CODE = Regex(r"\.(py[ix]?|[cm]?[jt]sx?|rs|java|kt|go|rb|c|h|html)$")
TEMPLATE_SUFFIXES = (".example", ".sample", ".template", ".dist")
_TEMPLATE = Regex(f"({'|'.join(map(re.escape, TEMPLATE_SUFFIXES))})$")
# Code and prose about credentials, and templates for them, are no credentials by their name.
_HARMLESS = Regex(rf"{_CODE.pattern}|\.(md|rst)$|{_TEMPLATE.pattern}")
_PRIVATE_KEY = rb"-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----"
_ISSUED_TOKEN = (
    rb"\b(gh[pousr]_\w{30}|github_pat_\w{20}|glpat-[\w-]{20}|A[KS]IA[0-9A-Z]{16}|xox[abprs]-[\w-]{10}|pypi-AgE[\w-]{20}"
    rb"|npm_\w{36}|sk[-_](live|ant|proj)[-_][\w-]{16}|AIza[\w-]{35})"
)
_SECRET_NAME = rb"(?i:token|secret(_key)?\w*|passw(or)?d|[-_](pass|pwd)|(api|access|private)[-_]?key)|[A-Z]_KEY"
_SECRET_SETTING = rb"(%s)(>|[\"']?[ \t]*[:=][ \t]*[\"']?)[^\s\"'<]{8}" % _SECRET_NAME
# In code, a secret is a literal that a constant is set to.
_SECRET_CONSTANT = rb"(?m)^(export )?(const )?\w*(%s)[ \t]*=[ \t]*[\"'][^\s\"']{8}" % _SECRET_NAME
_SENT_LOGIN = rb"://[^\s/:@\"']*:[^\s/@\"']{4,}@|\b(Bearer|Basic) [\w.+/=-]{16}"
_WORD = Regex(r"[A-Za-z0-9]{8,}")
_LONGEST_PLAIN_WORD, _LONGEST_WITH_NUMBER = 23, 13
_ANNOUNCES_TOKEN = Regex(r"(?i)t|tokens?|key|auth|secret")


def is_credential_file(path: str, content: bytes = b"") -> bool:
    """Go by its name or a folder's, or by the content of a file that is small enough to be a key."""
    if _HARMLESS.search(path):
        return False
    is_named = any(map(re.compile(_FILE_OR_FOLDER).match, path.split("/"))) or path.endswith(".docker/config.json")
    return is_named or bool(re.search(_PRIVATE_KEY, content))


def holds_credential(path: str, content: bytes) -> bool:
    """Say whether any file, of whatever purpose, seems to have one somewhere in it."""
    if re.search(_PRIVATE_KEY, content) or re.search(_ISSUED_TOKEN, content):
        return True
    if _TEMPLATE.search(path):
        return False  # Its passwords are placeholders.
    setting = _SECRET_CONSTANT if _HARMLESS.search(path) else _SECRET_SETTING
    return bool(re.search(setting, content) or re.search(_SENT_LOGIN, content))


def looks_random(text: str) -> bool:
    """People put a number at the end of a word and a capital at its start. A generator puts them anywhere."""
    return any(
        len(word) > (_LONGEST_PLAIN_WORD if word.isalpha() or word.isdigit() else _LONGEST_WITH_NUMBER)
        or len(re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])", word)) >= 2
        or len(re.findall(r"[a-z][A-Z](?![a-z]{2})", word)) >= 2
        for word in _WORD.findall(text)
    )


def _is_token(step: str, before: str) -> bool:
    is_announced = _ANNOUNCES_TOKEN.fullmatch(before) or re.search(r"(?i)(^|[-_])(token|secret)([-_]\w)", step)
    return looks_random(step) or bool(is_announced)


def url_credentials(text: str) -> list[str]:
    """Return what may be a credential in each address: a password, a query's values, a random part of a path."""
    found = []
    for url in (url for url in URL.findall(text) if not url.startswith("file:")):
        found += [login[:-1].rpartition(":")[2] for login in URL_LOGIN.findall(url)]
        address, *parameters = re.split(r"[?&#]", URL_LOGIN.sub("", url))
        steps = itertools.pairwise(["", *filter(None, address.split("/")[3:])])
        found += [part for before, part in steps if _is_token(part, before)]
        found += [parameter.rpartition("=")[2] or parameter for parameter in parameters if parameter]
    return list(dict.fromkeys(form for part in found for form in (part, unquote(part))))


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))
