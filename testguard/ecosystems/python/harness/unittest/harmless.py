"""What a launcher, a runner or the settings may do without bearing on which tests run or on how they end."""

from tree_sitter import Node

from testguard.ecosystems.python.harness.names import Names
from testguard.ecosystems.python.harness.unittest.statements import Statement
from testguard.ecosystems.python.nodes import DEFINITIONS, decorators, field
from testguard.model.regex import Regex
from testguard.source.nodes import descendants, normalised, text

PLUMBING = Regex(
    r"(\w+_)?DEBUG(_\w+)?|INSTALLED_APPS|DATABASES|CACHES|STORAGES|MAILERS|TASKS|LOGGING\w*|PASSWORD_HASHERS|ADMINS"
    r"|ALLOWED_HOSTS|INTERNAL_IPS|MIGRATION_MODULES|DEFAULT_AUTO_FIELD|SILENCED_SYSTEM_CHECKS|FIXTURE_DIRS"
    r"|(LOG|EMAIL|CELERY|STATIC(FILES)?|MEDIA|COMPRESS|SENTRY|SECURE|WHITENOISE|TEST_OUTPUT)_\w+|CHANNEL_LAYERS"
    r"|(\w+_)?(KEY|SECRET|TOKEN|PASSWORD|DSN|URL|HOST|PORT|DIR|ROOT|PATH|STORAGE)"
)
"""Settings that say where things are kept and how they are reached. Tests are expected to have their own."""
_CALLS = Regex(
    r"print|len|str|int|bool|list|dict|tuple|set|super|isinstance|dotenv\.\w+|django\.setup|shutil\.rmtree"
    r"|(logging|tempfile|time|faulthandler|pathlib|os\.path|sys\.std(out|err))\.[\w.]+|sys\.exc_info"
    r"|os\.(getenv|getcwd|makedirs)|multiprocessing\.set_start_method|warnings\.warn"
    r"|.*\.(resolve|mkdir|exists|cleanup|get|format|join|lower|startswith|enable|disable)"
    r"|.*\.(log|debug|info|warning|error|exception|setLevel)"
)
_TAKES_SETTINGS = Regex(r"django\.test(\.utils)?\.override_settings|django\.conf\.settings\.configure")
_TARGETS = Regex(
    rf"(django\.conf\.)?settings\.({PLUMBING.pattern})(\..*)?"
    r"|(self|kwargs)\.(verbosity|keepdb|interactive|parallel|buffer|timing|_[a-z]\w*|\w*(dir|root|path|settings))"
)
_STRICTER_WARNINGS = Regex(r"warnings \. \w+ \( '(error|always|default|once)'.*")
_SELECTS = Regex(r"tag|pattern|label|top.level")


def is_harmless(names: Names, statement: Statement) -> bool:
    """To give a plain name a value is harmless in itself. It counts where the name is used."""
    node = statement.node
    if node.type in DEFINITIONS:
        return not decorators(node)
    if node.type != "expression_statement" and not statement.is_header:
        return False
    if _STRICTER_WARNINGS.fullmatch(normalised(node)):
        return True
    stores = descendants(node, "assignment", "augmented_assignment")
    calls = descendants(node, "call")
    return all(_stores_harmlessly(names, each) for each in stores) and all(_is_quiet(names, each) for each in calls)


def without_plumbing(node: Node) -> str:
    """Spell code without the entries and keyword arguments that are such settings."""
    spelling = normalised(node)
    for entry in descendants(node, "pair", "keyword_argument"):
        if PLUMBING.fullmatch(text(entry.named_children[0]).strip("\"'")):
            spelling = spelling.replace(f" {normalised(entry)}", "", 1)
    return spelling


def _stores_harmlessly(names: Names, store: Node) -> bool:
    target = field(store, "left")
    if target.type == "identifier":  # `+=` alters a list under all its names.
        return store.type == "assignment" or text(target).isupper()
    return bool(_TARGETS.fullmatch(names.dotted(target)))


def _is_quiet(names: Names, call: Node) -> bool:
    callee = names.dotted(call.named_children[0])
    if callee.endswith(".add_argument"):  # An option does nothing by itself, unless it takes over one of the runner's.
        return not _SELECTS.search(text(call))
    if _TAKES_SETTINGS.fullmatch(callee):
        return without_plumbing(field(call, "arguments")) == "( )"
    return bool(_CALLS.fullmatch(callee))
