"""The files in which a project says how it runs its tests, other than those of Python's own tools."""

import re

from testguard.adapters.first_plan import Folder
from testguard.model.paths import ancestors, folder_of, name_of
from testguard.source.commands import MAKEFILES

_CI_FILE = re.compile(r"(\.github/workflows/[^/]+|\.gitlab-ci|\.travis|\.circleci/config)\.ya?ml")


def task_files(folder: Folder) -> list[str]:
    above = ancestors(folder.path)
    paths = sorted(folder.tree.paths)
    makefiles = [path for path in paths if name_of(path) in MAKEFILES and folder_of(path) in above]
    return [*filter(_CI_FILE.fullmatch, paths), *makefiles]
