"""The first plan of a suite that unittest or Django runs."""

import re
import sys
from collections.abc import Iterator

from testguard.adapters.first_plan import Folder, Recipe
from testguard.ecosystems.python.first_plan.django_settings import Settings
from testguard.ecosystems.python.first_plan.installing import MANIFESTS, Project
from testguard.ecosystems.python.first_plan.needs import Needs, Source, needs_of_unittest
from testguard.ecosystems.python.manifests import LOCK_FILES, REQUIREMENTS
from testguard.ecosystems.python.runners.detection.own_calls import own_calls
from testguard.ecosystems.python.runners.detection.test_files import candidates, kinds_of
from testguard.model.paths import is_within, join, name_of
from testguard.source.config_files import table

_IMPORT = re.compile(r"(?m)^(?:from|import) (\w+)")
_COMMENT = re.compile(r"(?m)^\s*#.*")
_DJANGO = re.compile(r"""(?im)(^|["'\s\[])(django|wagtail)(?![\w.])(?!\s*::)""")


def unittest_recipe(folder: Folder) -> Recipe:
    project = Project(folder, folder)
    needs = _needs(project, may_need_tools=_tests_import_packages(project))
    return Recipe(project.steps(needs), list(_other_call(folder, is_django=False)), project.tox.env)


def django_recipe(folder: Folder) -> Recipe:
    home = _home_of_manifests(folder)
    project = Project(home, folder, is_application=folder.has("manage.py") and "test" not in name_of(folder.path))
    # Settings for development often name a tool, such as the debug toolbar.
    needs = _needs(project, may_need_tools=True)
    if not needs.has("django") and not _DJANGO.search(_what_is_installed(project)):
        needs.add_package("django")
    settings = Settings(folder, project.tox.env)
    notes = [*_other_call(folder, is_django=True), *settings.notes(), *_tests_for_pytest(folder)]
    return Recipe(project.steps(needs) + settings.steps(), notes, settings.variables | project.tox.env)


def _needs(project: Project, *, may_need_tools: bool) -> Needs:
    needs = needs_of_unittest(project.folder, project.pyproject, project.tox, may_need_tools=may_need_tools)
    is_locked = any(map(project.folder.has, LOCK_FILES))
    if may_need_tools and not is_locked and not project.tox.commands:
        # A package may keep in such a file what its own metadata leaves out.
        needs.sources[:0] = [Source("file", name, []) for name in project.runtime_files]
    return needs


def _home_of_manifests(folder: Folder) -> Folder:
    """manage.py may lie below them. A file that only configures tools is passed over."""
    home = folder.nearest(*MANIFESTS)
    while home is not None:
        if re.search(r"(?i)django|requirements|-r ", "".join(map(home.text, MANIFESTS))):
            return home
        parent = None if home.path == "." else Folder(home.tree, home.path_of(".."))
        home = parent and parent.nearest(*MANIFESTS)
    return folder.nearest(*MANIFESTS) or folder


def _what_is_installed(project: Project) -> str:
    names = [name for name in project.folder.names() if name in MANIFESTS or REQUIREMENTS.fullmatch(name)]
    text = _COMMENT.sub("", "\n".join(map(project.folder.text, names)))
    # These lines speak of Django, and install nothing.
    return re.sub(r"(?im)^\W*(name|description|keywords|url|homepage)\W*=.*", "", text)


def _tests_import_packages(project: Project) -> bool:
    """The tests import something that is neither standard, nor the project's own, nor among what it depends on."""
    folder = project.folder
    modules = [name for name in folder.names() if name.endswith(".py")]
    own = {part.removesuffix(".py") for name in modules for part in name.split("/")}
    imported = {module for name in modules if "test" in name for module in _IMPORT.findall(folder.text(name))}
    declared = str(table(project.pyproject, "project").get("dependencies")).lower().replace("-", "_")
    return any(module.lower() not in declared for module in imported - own - sys.stdlib_module_names)


def _other_call(folder: Folder, *, is_django: bool) -> Iterator[str]:
    calls = [call for call in own_calls(folder) if call.launcher or call.is_django == is_django]
    is_taken = any(set(call.arguments) <= {*folder.command, "discover"} and not call.launcher for call in calls)
    if calls and not is_taken and not any(join(call.launcher or "") in folder.command for call in calls):
        yield f"{calls[0].path} runs `{calls[0]}`. Copy to `command` any argument that selects tests."


def _tests_for_pytest(folder: Folder) -> Iterator[str]:
    tests = [path for path in candidates(folder.tree) if is_within(path, folder.path)]
    if plain := kinds_of(folder.tree, tests).plain:
        yield f"Django does not run plain test functions, such as those of {plain[0]}. They need a pytest suite."
