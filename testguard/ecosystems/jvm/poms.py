"""Reading `pom.xml`.

Maven accepts more than an XML parser does. So whatever must work for every POM searches its text, and only the
comparison of settings, which can report a POM as unreadable, parses it.
"""

import re
from contextlib import suppress
from xml.etree import ElementTree

from testguard.model.finding import GateError
from testguard.model.paths import folder_of, join, name_of
from testguard.model.regex import Regex
from testguard.model.source import Tree, text_of
from testguard.source.config_files import Table, UnreadableFileError, merged, read_text, table

_MODULE = Regex(r"<(module|subproject)>\s*([^<]*?)\s*</\1>")
_PROFILE = Regex(r"<profile>.*?(?:</profile>|\Z)", re.DOTALL)
_ACTIVE = Regex(r"<activeByDefault>\s*true")
_TEST_DIRECTORY = Regex(r"<testSourceDirectory>\s*(?:\$\{[\w.]*basedir\}/)?([^<\s]+)")
# Keyed by what names each entry, so that their order makes no difference.
_KEYED = {
    **dict.fromkeys(("plugins", "dependencies", "extensions"), "artifactId"),
    **dict.fromkeys(("executions", "profiles"), "id"),
}
# Lists even when they have one entry.
_LISTS = Regex(r"modules|(in|ex)cludes|test(In|Ex)cludes|goals|suiteXmlFiles|rules|limits")


def reactor(tree: Tree, directory: str) -> dict[str, str]:
    """Return the POM's text by the folder of each module that the build can include, in any profile."""
    root = join(directory, "pom.xml")
    # Without a POM in the directory, the command names one.
    queue = [root] if root in tree.paths else [path for path in tree.paths if path.endswith("/pom.xml")]
    poms: dict[str, str] = {}
    for path in queue:
        folder = folder_of(path)
        if folder not in poms and path in tree.paths:
            poms[folder] = re.sub(r"<!--.*?(?:-->|\Z)", "", text_of(tree, path) or "", flags=re.DOTALL)
            names = [name for _, name in _MODULE.findall(poms[folder])]
            queue += [join(folder, name if name.endswith(".xml") else f"{name}/pom.xml") for name in names]
    return poms


def without_idle_profiles(pom: str) -> str:
    return _PROFILE.sub(lambda profile: profile[0] if _ACTIVE.search(profile[0]) else "", pom)


def runs_failsafe(pom: str) -> bool:
    """Whether a plain `mvn verify` would."""
    active = without_idle_profiles(pom)
    build = re.sub(r"<(pluginManagement|reporting)>.*?(?:</\1>|\Z)", "", active, flags=re.DOTALL)
    return "maven-failsafe-plugin" in build


def replaces_default_excludes(pom: str) -> bool:
    return any(
        re.search(r"maven-(?:surefire|failsafe)-plugin", plugin) and "<excludes" in plugin
        for plugin in (part.partition("</plugin>")[0] for part in pom.split("<plugin>")[1:])
    )


def moved_test_folders(tree: Tree) -> list[str]:
    """List the folders that POMs name for their tests, but for those that would take in the product too."""
    folders = []
    for path in (path for path in tree.paths if name_of(path) == "pom.xml"):
        with suppress(GateError):  # The comparison reports a file that cannot be read.
            names = _TEST_DIRECTORY.findall(read_text(tree, path))
            folders += [join(folder_of(path), name) for name in names if join(name) not in (".", "src")]
    return folders


def read_settings(tree: Tree, path: str, command: str) -> Table:
    """Read a POM with its own properties filled in, less the profiles that nothing turns on."""
    source = read_text(tree, path)
    if "<!ENTITY" in source:
        raise UnreadableFileError(path, "it defines XML entities")
    try:
        root = ElementTree.fromstring(source.lstrip())
        pom = table(_value(root, table(_value(root, {}), "properties")))
    except (ElementTree.ParseError, RecursionError) as error:
        raise UnreadableFileError(path, error) from error
    profiles = table(pom, "profiles")
    # A plugin's settings mean the same under `pluginManagement`, so moving them there is no change.
    for build in (table(owner, "build") for owner in (pom, *profiles.values())):
        build["plugins"] = merged(table(build.pop("pluginManagement", None), "plugins"), table(build, "plugins"))
    named = re.findall(r"[\w.-]+", command.replace("-P", " "))
    active = {name: each for name, each in profiles.items() if name in named or _may_activate(each)}
    return pom | {"profiles": active}


def _may_activate(profile: object) -> bool:
    """A profile that waits for a property of its own, as one for releases does, stays off."""
    activation, trigger = table(profile, "activation"), table(profile, "activation", "property")
    is_own_property = not str(trigger.get("name", "!")).startswith(("!", "env.", "java.", "os.", "user."))
    waits = is_own_property and not str(trigger.get("value")).startswith("!")
    return activation.get("activeByDefault") == "true" or (not waits and bool(activation.keys() - {"activeByDefault"}))


def _value(element: ElementTree.Element, properties: Table) -> object:
    if len(element) == 0:
        content = " ".join((element.text or "").split())
        return re.sub(r"\$\{([\w.-]+)\}", lambda found: str(properties.get(found[1], found[0]) or ""), content) or None
    tag, names = _tag(element), [_tag(child) for child in element]
    values = [_value(child, properties) for child in element]
    if tag in _KEYED:  # A dot would split the key.
        return {str(table(value).get(_KEYED[tag], "default")).replace(".", "-"): value for value in values}
    repeats_one_name = len(names) > 1 and len(set(names)) == 1 and tag != "properties"
    return values if _LISTS.fullmatch(tag) or repeats_one_name else dict(zip(names, values, strict=True))


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]
