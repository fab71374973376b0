"""The set-up that `testguard init` proposes for some files."""

from testguard.model.plan import Suite
from testguard.onboarding.plan_text import recipe_for
from tests.support import MemoryTree


def recipe(runner, files, directory=".", command=None):
    return recipe_for(Suite(runner=runner, directory=directory, command=command), MemoryTree(files))


def steps(*arguments):
    return [" ".join(step).removeprefix("python -m ") for step in recipe(*arguments).steps]
