"""The first plan of a pytest suite."""

from testguard.adapters.first_plan import Folder, Recipe
from testguard.ecosystems.python.first_plan.installing import Project
from testguard.ecosystems.python.first_plan.needs import needs_of_pytest


def pytest_recipe(folder: Folder) -> Recipe:
    project = Project(folder, folder)
    steps = project.steps(needs_of_pytest(folder, project.pyproject, project.tox))
    calls = [line for line in project.tox.commands if "pytest" in line]
    notes = [f"tox runs `{call}`. Copy to `command` any argument that selects tests." for call in calls[:1]]
    return Recipe(steps, notes, project.tox.env)
