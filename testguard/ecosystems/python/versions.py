"""Which Python a project needs."""

import re
from collections.abc import Iterator, Sequence

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from testguard.adapters.first_plan import Folder
from testguard.adapters.versions import Image, Limit, Sign, Use, Versions, lines_of, nearest_tag, numbers, text_in
from testguard.ecosystems.python.manifests import PROJECT_FILES, as_specifier
from testguard.model.regex import Regex
from testguard.source.config_files import read_toml, table

_FIRST_TAGS = ("3.8.17", "3.9.17", "3.10.12", "3.11.4")
_REQUIRES = Regex(r"""(?m)^[^#\n]*?\bpython_requires\s*=\s*["']?([<>=~!][^"'#\n]*)""")
_CLASSIFIER = Regex(r"Programming Language :: Python :: (3\.[0-9]+)")
_CLAUSE = Regex(r"([<>=!~^]*)\s*([0-9][\w.*]*)")


class PythonVersions(Versions):
    title = "Python"
    input = "python-version"
    default = "3.13"
    releases = ("3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.14")
    oldest = "3.8"
    tools = ("python",)
    files = (".python-version",)
    manifests = (*PROJECT_FILES, "requirements.txt", "Pipfile")
    programs = ("python", "python3", "pip", "pip3", "uv", "uvx", "poetry", "pipenv", "tox", "nox", "pytest")
    images = r"python:([0-9.]+)|uv:.*python([0-9.]+)"
    floating = r"latest|3(\.x)?"
    of_systems = {"bookworm": "3.11", "noble": "3.12"}  # noqa: RUF012 - never changed

    def read(self, text: str) -> str | None:
        """pyenv names a virtual environment by a path below its version."""
        version = super().read(re.sub(r"^c?python[-@]?|/envs/.*", "", text))
        # GitHub has no builds of the early patches either.
        return nearest_tag(version, _FIRST_TAGS) if version and numbers(version) >= numbers(self.oldest) else version

    def pins(self, folder: Folder) -> Iterator[Sign]:
        yield from (Sign(line, folder.path_of("runtime.txt")) for line in lines_of(folder, "runtime.txt"))
        requires = table(folder.settings("Pipfile", read_toml), "requires")
        for key in ("python_full_version", "python_version"):
            if key in requires:
                yield Sign(str(requires[key]), folder.path_of("Pipfile"))

    def limits(self, use: Use) -> Iterator[Limit]:
        for folder in use.folder.upwards():
            if limits := [*self._declared(folder), *self._classified(folder)]:
                yield from limits
                return

    def image(self, version: str, uses: Sequence[Use]) -> Image:
        return Image(f"python:{version}-bookworm", version)

    def _declared(self, folder: Folder) -> Iterator[Limit]:
        pyproject = folder.settings("pyproject.toml", read_toml)
        standard = table(pyproject, "project").get("requires-python")
        poetry = table(pyproject, "tool", "poetry", "dependencies").get("python")
        ranges = [("pyproject.toml", text) for text in (standard, poetry) if isinstance(text, str)]
        ranges += [(name, text) for name in PROJECT_FILES[1:] for text in _REQUIRES.findall(text_in(folder, name))]
        for name, text in ranges:
            yield from _limit(text.strip(), folder.path_of(name))

    def _classified(self, folder: Folder) -> Iterator[Limit]:
        """Classifiers forbid nothing, but a project was not tried with a release that they leave out."""
        for name in PROJECT_FILES:
            listed = _CLASSIFIER.findall(text_in(folder, name))
            known = [release for release in self.releases if release in listed]
            if known and self.default not in known:
                yield Limit("", f"the classifiers in {folder.path_of(name)}", lambda _: True, known[-1])


def _limit(text: str, origin: str) -> Iterator[Limit]:
    """Poetry adds carets, tildes, `||`, and clauses without a comma between them."""
    try:
        options = [SpecifierSet(",".join(map(_specifier, _CLAUSE.findall(part)))) for part in re.split(r"\|+", text)]
    except InvalidSpecifier:
        return
    if all(options):
        yield Limit(text, origin, lambda version: any(".".join(map(str, version)) in option for option in options))


def _specifier(clause: tuple[str, str]) -> str:
    operator, version = clause
    if operator in ("", "=", "=="):
        # Nobody who writes `==3.11` means 3.11.0.
        return f"=={version}.*" if re.fullmatch(r"\d+(\.\d+)?", version) else f"=={version}"
    # Old files have `>=3.6.*`, which the standard does not allow.
    return as_specifier(operator + (version if operator == "!=" else version.removesuffix(".*")))


VERSIONS = PythonVersions()
