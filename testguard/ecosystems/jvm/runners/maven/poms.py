"""What the runner needs from POMs. They are searched as text, because Maven accepts more than XML parsers do."""

import posixpath
import re

from testguard.ecosystems.jvm.runners.builds import inside
from testguard.model.source import Tree, text_of

_MODULE = re.compile(r"<(module|subproject)>\s*([^<]*?)\s*</\1>")
_PROFILE = re.compile(r"<profile>.*?(?:</profile>|\Z)", re.DOTALL)
_ACTIVE = re.compile(r"<activeByDefault>\s*true")


def reactor(tree: Tree, directory: str) -> dict[str, str]:
    """Return the POM's text by the folder of each module that the build can include, in any profile."""
    root = inside(directory, "pom.xml")
    # Without a POM in the directory, the command names one.
    queue = [root] if root in tree.paths else [path for path in tree.paths if path.endswith("/pom.xml")]
    poms: dict[str, str] = {}
    for path in queue:
        folder = posixpath.dirname(path) or "."
        if folder not in poms and path in tree.paths:
            poms[folder] = re.sub(r"<!--.*?(?:-->|\Z)", "", text_of(tree, path) or "", flags=re.DOTALL)
            names = [name for _, name in _MODULE.findall(poms[folder])]
            queue += [inside(folder, name if name.endswith(".xml") else f"{name}/pom.xml") for name in names]
    return poms


def runs_failsafe(pom: str) -> bool:
    """Whether a plain `mvn verify` would."""
    active = _PROFILE.sub(lambda profile: profile[0] if _ACTIVE.search(profile[0]) else "", pom)
    build = re.sub(r"<(pluginManagement|reporting)>.*?(?:</\1>|\Z)", "", active, flags=re.DOTALL)
    return "maven-failsafe-plugin" in build


def replaces_default_excludes(pom: str) -> bool:
    return any(
        re.search(r"maven-(?:surefire|failsafe)-plugin", plugin) and "<excludes" in plugin
        for plugin in (part.partition("</plugin>")[0] for part in pom.split("<plugin>")[1:])
    )
