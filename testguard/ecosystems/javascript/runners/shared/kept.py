"""The caches of Jest's transforms and of the type checker, and the changes that their keys would miss."""

from collections.abc import Collection
from pathlib import Path

from testguard.adapters.kept import WORK_FOLDER, KeptCache, matching
from testguard.ecosystems.javascript import ECOSYSTEM
from testguard.model.paths import extension, name_of
from testguard.model.regex import Regex
from testguard.model.source import Tree, text_of

_NEVER_COMPILED = (".md", ".snap")
_MAY_STEER_A_TOOL = Regex(r"(^|/)(node_modules/|\.)|config[^/]*$|\.d\.[cm]?ts$")
_BABEL_CONFIG = Regex(r"\.babelrc.*|babel\.config\..*")
_STRING = Regex(r"""(["'`])(.*?)\1""")
_PLAIN_SETTING = Regex(
    r"@babel/[\w-]+|presets|plugins|targets|node|current|runtime|automatic"
    r"|modules|commonjs|auto|env|test|use strict|[\d.]+"
)
_COMPUTED = Regex(r"\b(require|import|function|process)\b|[(`]")
_CHANGES_OTHER_FILES = Regex(r"\bdeclare\s+(global|module)\b")


def _only_code_differs(base: Tree, tree: Tree, differing: Collection[str]) -> bool:
    """The keys have a file's text and the tool's options, but not all the versions and settings behind them."""
    is_code = (extension(path) in (*ECOSYSTEM.sources, *_NEVER_COMPILED) for path in differing)
    return all(is_code) and not any(map(_MAY_STEER_A_TOOL.search, differing))


def _serves_jest(base: Tree, tree: Tree, differing: Collection[str]) -> bool:
    return _only_code_differs(base, tree, differing) and all(_is_plain_babel(tree, path) for path in tree.paths)


def _is_plain_babel(tree: Tree, path: str) -> bool:
    """Babel's own plugins read no other file. A macro, or a plugin of the project's, may."""
    if name_of(path) == "package.json":
        return b'"babel"' not in (tree.read(path) or b"")
    if not _BABEL_CONFIG.fullmatch(name_of(path)):
        return True
    text = text_of(tree, path) or ""
    return not _COMPUTED.search(text) and all(_PLAIN_SETTING.fullmatch(each[2]) for each in _STRING.finditer(text))


def _transformed_files(folder: Path, written: list[str]) -> list[str]:
    """The reporter vouches for the transformers. Jest's map of files goes by their times, and is left out."""
    is_vouched_for = "file-by-file" in written and "reads-other-files" not in written
    return [path for path in written if is_vouched_for and path.startswith("jest-transform-cache-")]


def _serves_type_checker(base: Tree, tree: Tree, differing: Collection[str]) -> bool:
    """It follows imports, but has missed declarations that reach into other modules, and can be told to cut corners."""
    texts = (text_of(side, path) or "" for side in (base, tree) for path in differing)
    settings = (text_of(tree, path) or "" for path in tree.paths if "tsconfig" in path)
    cuts_corners = any("assumeChangesOnlyAffectDirectDependencies" in text for text in settings)
    return _only_code_differs(base, tree, differing) and not (
        cuts_corners or any(map(_CHANGES_OTHER_FILES.search, texts))
    )


TRANSFORMS = KeptCache(f"{WORK_FOLDER}/jest", _transformed_files, _serves_jest, goes_by_paths=True)
TYPES = KeptCache(f"{WORK_FOLDER}/types", matching(r"\.tsbuildinfo$"), _serves_type_checker)
