"""The suites of a repository with no plan, and how their projects test them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from testguard.ecosystems.go.modules import MANIFEST, TEST_SUFFIX, is_passed_over, members, module_of, workspace_of
from testguard.ecosystems.go.runners.gotest.command import GoCommand, parse
from testguard.ecosystems.go.runners.gotest.sources import SourceFile, tags_in
from testguard.model.paths import folder_of, is_within, join, relative
from testguard.model.source import Tree, source_text
from testguard.source.commands import MAKEFILES, make_lines, make_rules, split_commands, words
from testguard.source.projects import project_folders

_GO = re.compile(r"\$[({]GO(CMD|_?BIN)?[)}]")
_GO_TEST = re.compile(r"\$[({]GO_?TEST[)}]")
_TAGS = re.compile(r"[\w.]+([, ][\w.]+)*")
_NEEDS_MORE = re.compile(r"integ|e2e|accept|functional|smoke|live|online|network|docker|slow|manual", re.IGNORECASE)
_WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml|\.gitlab-ci\.yml")


def tested_folders(tree: Tree) -> list[str]:
    """A workspace is one suite, and so is each module outside one."""
    test_files = defaultdict(list)
    for path in (path for path in tree.paths if path.endswith(TEST_SUFFIX)):
        if (module := module_of(tree, folder_of(path))) and not is_passed_over(relative(path, module)):
            test_files[module].append(SourceFile(tree, path))
    homes = {module: _home(tree, module) for module in project_folders(tree, MANIFEST)}
    return sorted({home for module, home in homes.items() if _runs_a_test(test_files[module], _own_flags(tree, home))})


def _runs_a_test(files: list[SourceFile], flags: Iterable[str]) -> bool:
    """A module may have only benchmarks, or only tests behind a build tag."""
    tags = tags_in(flags)
    built = (file for file in files if not file.misfits(tags))
    return any(each.is_test or each.name.startswith("Example") for file in built for each in file.functions)


def _home(tree: Tree, module: str) -> str:
    workspace = workspace_of(tree, module)
    return workspace if workspace is not None and module in members(tree, workspace) else module


def is_outside_its_workspace(tree: Tree, folder: str) -> bool:
    """Go refuses to work in a module that the workspace around it does not use."""
    workspace = workspace_of(tree, folder)
    return workspace not in (None, folder) and module_of(tree, folder) not in members(tree, workspace or ".")


def usual_command(tree: Tree, folder: str, *, with_own_flags: bool = True) -> tuple[str, ...]:
    """`./...` stops at the border of a module, so each member of a workspace is named."""
    used = (member for member in members(tree, folder) if join(member, MANIFEST) in tree.paths)
    inside = [relative(member, folder) for member in used if is_within(member, folder)]
    patterns = [f"./{join(member, '...')}" for member in inside or ["."]]
    return ("go", "test", *(_own_flags(tree, folder) if with_own_flags else ()), *patterns)


def _own_flags(tree: Tree, folder: str) -> Iterator[str]:
    """Take only what all the project's own test commands agree on, and what needs nothing more of the machine."""
    commands = _commands(_of_make(tree, folder)) or _commands(_of_workflows(tree) if folder == "." else [])
    tags = {command.value("tags") for command in commands}
    if len(tags) == 1 and (given := tags.pop()) and _TAGS.fullmatch(given) and not _NEEDS_MORE.search(given):
        yield f"-tags={given.replace(' ', ',')}"
    if {command.value("short") for command in commands} == {""}:
        yield "-short"
    # Packages that share a database or a port must take turns.
    if {command.value("p") for command in commands} == {"1"}:
        yield "-p=1"


def _of_make(tree: Tree, folder: str) -> list[str]:
    sources = (source_text(tree, join(folder, name)) for name in MAKEFILES)
    return next((make_lines(source, ["test"]) for source in sources if "test" in make_rules(source)[0]), [])


def _of_workflows(tree: Tree) -> list[str]:
    texts = (source_text(tree, path) for path in sorted(tree.paths) if _WORKFLOW.fullmatch(path))
    return [line for text in texts for line in text.replace("\\\n", " ").splitlines()]


def _commands(lines: list[str]) -> list[GoCommand]:
    spelled = (_GO_TEST.sub("go test", _GO.sub("go", line)) for line in lines if "test" in line.lower())
    # A variable's definition and a step's name run nothing.
    runs = (line for line in spelled if not re.match(r"\s*(- )?name:|[\w.-]+ ?[:?+]?= |\w+[:?]?=go ", line))
    pieces = (piece for line in runs for piece in split_commands(line, ("&&", "||", "|", ";")))
    return list(filter(None, (parse(words(piece)) for piece in pieces)))
