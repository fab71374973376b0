"""The `setup` that makes a suite run on a bare machine, worked out from the project's own files."""

from collections.abc import Callable, Mapping

from testguard.model.plan import RunnerName, Suite
from testguard.model.source import Tree
from testguard.onboarding.setup.builds import cargo_recipe, gradle_recipe, maven_recipe
from testguard.onboarding.setup.node import node_recipe, playwright_recipe
from testguard.onboarding.setup.python import python_recipe
from testguard.onboarding.setup.recipe import Folder, Recipe

_RECIPES: Mapping[RunnerName, Callable[[Folder], Recipe]] = {
    "pytest": python_recipe,
    "vitest": node_recipe,
    "jest": node_recipe,
    "playwright": playwright_recipe,
    "cargo": cargo_recipe,
    "maven": maven_recipe,
    "gradle": gradle_recipe,
}


def recipe_for(suite: Suite, tree: Tree) -> Recipe:
    folder = Folder(tree, suite.directory, suite.command or ())
    return _RECIPES[suite.runner](folder) if suite.runner in _RECIPES else Recipe()
