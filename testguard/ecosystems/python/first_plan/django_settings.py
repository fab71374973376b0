"""What a Django project's settings want of the machine: variables, static files and a database server."""

import re
from collections.abc import Iterator, Mapping

from testguard.adapters.first_plan import Folder
from testguard.ecosystems.python.runners.detection.own_calls import own_calls, portable
from testguard.source.commands import words

_SETTINGS_FILE = re.compile(r"settings.*\.py$")
_COMMENT = re.compile(r"(?m)^\s*#.*")
_POSTGRESQL = re.compile(r"backends\.postg|postgres(ql)?://|postgis://")
_NAME = r"""\s*["']([A-Z][A-Z0-9_]*)["']\s*"""
# What is read at a module's top level or in its tables, with no default.
_DEMANDED = (
    rf"environ\[{_NAME}\](?!\s*=[^=])",
    rf"\b(?:env(?:\.\w+)?|config)\({_NAME}(?:,\s*cast=[\w.]+(?:\(\))?\s*)?\)",  # django-environ and python-decouple.
    rf"(?:getenv|environ\.get)\({_NAME}\)\.",
    rf"^SECRET_KEY\s*=\s*[\w.]*(?:getenv|environ\.get)\({_NAME}\)",
)
_CONDITIONAL = re.compile(r"(?ms)^(?:if|elif|else|try|except|def)\b.*?(?=^[^\s)\]]|\Z)")
_EXAMPLES = (".env.test", ".env.example", ".env.sample", ".env.template", ".env.dist", "env.example", "example.env")
_MOST_NAMED = 8


class Settings:
    def __init__(self, folder: Folder, given: Mapping[str, str]) -> None:
        names = [name for name in folder.names() if _SETTINGS_FILE.search(name) and "prod" not in name]
        self._text = _COMMENT.sub("", "\n".join(map(folder.text, sorted(names))))
        self._folder, self._always = folder, _CONDITIONAL.sub("", self._text)
        demanded = {name for pattern in _DEMANDED for name in re.findall(pattern, self._always, re.MULTILINE)}
        self._lacking = demanded - {*given, *(name for call in own_calls(folder) for name in call.env)}
        examples = portable(_examples(folder))
        self.variables = {name: examples[name] for name in sorted(self._lacking) if name in examples}
        # Any key will do for tests, and one from an example may be in use somewhere.
        self.variables |= {name: "only-for-tests" for name in sorted(self._lacking) if name.endswith("SECRET_KEY")}

    def steps(self) -> list[list[str]]:
        """With a manifest of static files, no page that names one renders until they are collected."""
        storages = set(re.findall(r"\w*StaticFilesStorage", self._always))
        targets = re.findall(r"""(?m)^STATIC_ROOT\b.*["']/?([\w./-]+?)/?["']""", self._always)
        is_committed = any(name.startswith(f"{target}/") for target in targets for name in self._folder.names())
        if not (targets and storages and all("Manifest" in each for each in storages)) or is_committed:
            return []
        chosen = [word for word in self._folder.command if word.startswith("--settings=")]
        return [["python", "manage.py", "collectstatic", "--noinput", *chosen]] * self._folder.has("manage.py")

    def notes(self) -> Iterator[str]:
        if _POSTGRESQL.search(self._text):
            start = "If the tests use it, start" if "sqlite" in self._text else "Start"
            yield f"The settings name PostgreSQL. {start} it as a service: see docs/databases.md in TestGuard."
        if unknown := sorted(self._lacking - self.variables.keys()):
            listed = ", ".join(unknown[:_MOST_NAMED]) + ", ..." * (len(unknown) > _MOST_NAMED)
            yield f"The settings read {listed} without a default. Set in `env` those that the tests need."


def _examples(folder: Folder) -> dict[str, str]:
    """Read the file that a developer would copy to `.env`."""
    home = folder.nearest(*_EXAMPLES) or folder
    text = next(filter(None, map(home.text, _EXAMPLES)), "")
    lines = re.findall(r"(?m)^(?:export )?(\w+)[ \t]*=(.*)", text)
    return {name: " ".join(words(value)) for name, value in lines}
