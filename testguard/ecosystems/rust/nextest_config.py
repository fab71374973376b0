"""Where a suite's nextest configuration is, and which of its profiles apply."""

from testguard.ecosystems.rust.manifests import workspace_root
from testguard.ecosystems.rust.nextest_command import NextestCommand
from testguard.model.paths import join
from testguard.model.plan import Suite
from testguard.model.source import Tree
from testguard.source.config_files import Table, UnreadableFileError, read_toml, table

CONFIG = ".config/nextest.toml"


def config_path(suite: Suite, tree: Tree) -> str:
    command = NextestCommand.of(suite.command or ())
    named = command.options.values("--config-file") if command else []
    return join(suite.directory, named[-1]) if named else join(workspace_root(tree, suite.directory), CONFIG)


def config_in(tree: Tree, path: str) -> Table:
    """One that cannot be read is empty: nextest says what is wrong with it, and so does the check of the harness."""
    try:
        return read_toml(tree, path)
    except UnreadableFileError:
        return {}


def profile_names(config: Table) -> list[str]:
    return list(dict.fromkeys(["default", *table(config, "profile")]))


def chosen_profile(suite: Suite) -> str | None:
    """None if the plan does not show it."""
    command = NextestCommand.of(suite.command or ("cargo", "nextest", "run"))
    if command is None or "miri" in command.launcher:
        return None
    if named := command.options.values("-P", "--profile"):
        return named[-1]
    return None if "NEXTEST_PROFILE" in suite.pass_env else suite.env.get("NEXTEST_PROFILE", "default")


def lineage(config: Table, name: str) -> list[Table]:
    """List a profile and those that it inherits from, the nearest first."""
    names = [name]
    while (parent := str(table(config, "profile", names[-1]).get("inherits", "default"))) not in names:
        names.append(parent)
    return [table(config, "profile", each) for each in names]
