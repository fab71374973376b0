"""Code that acts on the runner or its assertions, and so on the outcome of tests that are themselves unchanged."""

import re
from collections.abc import Collection, Iterator

from tree_sitter import Node

from testguard.ecosystems.javascript.nodes import FUNCTIONS, Imported, arguments, declarations, key_of, required
from testguard.harness.effects import Effect
from testguard.model.regex import Regex
from testguard.source.nodes import child_of, descendants, enclosing, field, normalised, text

_MATCHER = Regex(
    r"to(Be(CloseTo|Defined|Undefined|Null|NaN|Truthy|Falsy|InstanceOf|TypeOf"
    r"|(Greater|Less)Than(OrEqual)?|Called\w*|Visible)?"
    r"|(Strict)?Equal|Contain(Equal|Text)?|Match(Object|\w*Snapshot)?|Throw(Error\w*)?|Satisfy"
    r"|Have(Length|Property|Been\w*Called\w*|\w*Returned\w*|Resolved\w*|Text|Value|Count|Title|URL|Screenshot))"
)
_CHAI_WORD = Regex(
    r"eq|eql|equals?|ok|true|false|null|undefined|exists?|empty|an?|includes?|contains?|property|length(Of)?|match"
    r"|throws?|above|below|least|most|within|closeTo|instance[oO]f|keys|members|oneOf|satisfy|not|deep|to|be|have"
    r"|(not)?([dD]eep)?([sS]trict)?Equal|rejects"
)
# They add words of their own, and leave Chai's as strict as they were.
_CHAI_PLUGINS = Regex(
    r"sinon-chai|deep-equal-in-any-order|chai-(as-promised|http|subset|string|things|like|spies|dom|fs|arrays"
    r"|datetime|exclude|json-schema(-ajv)?|jest-snapshot)"
)
_API = r"(expect|it|test|describe|assert|specify)"
_LIBRARY = r"(chai|require\('(chai|(node:)?assert(/strict)?)'\))"
# The next three match code as `_code` spells it: without spaces or commas, and in single quotes.
_REPLACED = Regex(
    rf"(globalThis|global|window|self)(as\w+)?(\.|\[')({_API}|Symbol\.for).*|{_API}\.\w+.*|.*Assertion\.prototype.*"
    r"|process\.(exit|reallyExit|exitCode)|Object\.is|.*\btask\.(result|mode|fails|retry).*"
    r"|\w*[iI]nfo\.(status|expectedStatus)"
    rf"|{_LIBRARY}\.(?!config\.)\w+.*|.*\b(Runnable|Runner|Test|Hook|Suite)\.prototype.*"
    r"|(this|.*\.ctx)\.(currentTest|test)\b.*\.(fn|run|state|pending|tests|callback)"
)
_CALLS = {
    r".*\.retryTimes": "runs a failed test again until it passes",
    r"expect\.(addEqualityTesters|addSnapshotSerializer|setState)": "changes what counts as equal",
    r".*\.(overwrite(Method|Property|ChainableMethod))": "replaces one of the built-in checks",
    r".*\.addEventHandler": "can rewrite outcomes",
}
_WITH_ARGUMENTS = {
    r"process\.(exit|reallyExit)\((?![1-9]).*": "ends the run before the remaining tests",
    r"process\.(on|once|prependListener|removeAllListeners)"
    r"\('(exit|unhandledRejection|uncaughtException)'.*": "hides errors or the exit status",
    rf"(Object\.defineProperty|Reflect\.set)\((globalThis|global)'{_API}'.*|vi\.stubGlobal\('{_API}'.*"
    rf"|(Object\.(assign|defineProperty)|[\w.]+\.(spyOn|stub|replace|method))\((expect|assert|it|test|{_LIBRARY}[\w.]*)['{{].*"
    r"|((vi|jest)\.(do)?[mM]ock|[\w.]*mock\.module)\('(vitest|@jest/globals|expect|chai"
    r"|(node:)?assert(/strict)?)'.*": "replaces part of what runs or judges the tests",
    r"(vi\.setConfig|.*describe\.configure)\(.*retr(y|ies):(?!0).*"
    r"|this\.retries\((?!0?\)).*": "runs a failed test again until it passes",
    rf".*\.(add(Method|Property|ChainableMethod)|register)\(([\w.]*prototype)?'({_CHAI_WORD.pattern})'.*": (
        "replaces one of the built-in checks"
    ),
}
MAY_MEDDLE = Regex(
    r"expect\.(extend|add|setState)|retryTimes|retries|overwrite[MPC]|process\.(exit|really|on|prepend"
    r"|removeAll)|setConfig"
    rf"|\b{_API}\b['\"\]]*(\.\w+)?\s*=[^=>]|Assertion\.|task\.|[iI]nfo\.\w*[sS]tatus|addEventHandler"
    r"|Object\.is\s*=|Symbol\.for|\.prototype\b|\.(currentTest|test)\.|add(Method|Property|Chain)|assert\.register"
    r"|\bchai\b|assert(/strict)?['\"]\)\.\w+\s*="
    r"|(ock|mock\.module|stubGlobal)\(\s*['\"](vitest|@jest|expect|chai|node:assert|assert|it|test)"
    rf"|(spyOn|assign|defineProperty|set|stub|replace|method)\(\s*(global|require|{_API})"
)
"""Spares most test files the parser. It must find the source of all that the patterns above do."""
_REGISTERS_OR_CHECKS = Regex(r"(it|test|describe)\.(?!describe\.conf|conf)|expect\(")
_REGISTERS = Regex(r"x?(describe|context|suite|it|test|specify)\b")
_ROOT_HOOK = Regex(r"(before|after)(Each)?\(|(suiteS|s)etup\(|(exports|module\.exports)\.mochaHooks")
_OWNER = Regex(r"require\(.\.|\w+")
_STUBS = Regex(r"\w+\.stub|(sinon|sandbox)\.replace|Object\.(assign|defineProperty)")
_LONGEST_TARGET = 120


def meddling(root: Node) -> Iterator[Effect]:
    for node in descendants(root, "call_expression", "assignment_expression"):
        first = node.named_children[0]
        if len(text(first)) > _LONGEST_TARGET:  # Spelling every link of a long chain would take quadratic time.
            continue
        target = _code(first)
        if node.type == "assignment_expression":
            # A file may have a variable of its own that is called `test`.
            is_global = re.fullmatch(_API, target) and not re.search(rf"\b(let|var) {target}\b", text(root))
            if is_global or _REPLACED.fullmatch(target):
                yield Effect(f"the assignment to `{target}`", "replaces part of what runs or judges the tests", node)
        elif target.endswith("expect.extend"):
            yield from _overridden_matchers(root, node)
        elif target in ("use", "chai.use", "require('chai').use"):
            yield from _unknown_plugins(root, node)
        elif does := _what_it_does(target, node):
            yield Effect(f"a call of `{target}`", does, node)


def lasting_patches(root: Node, own_names: Collection[str]) -> Iterator[Effect]:
    """Mocha runs all files in one process. What one does outside its groups is done to the tests of the others."""
    for statement in root.named_children:
        if statement.type != "expression_statement" or _REGISTERS.match(text(statement)):
            continue
        is_hook = _ROOT_HOOK.match(text(statement))
        for node in descendants(statement, "call_expression", "assignment_expression"):
            owner = _patched_owner(node)
            is_own = owner and (owner in own_names or owner.startswith("require("))
            if is_own and (is_hook or not enclosing(node, *FUNCTIONS)):
                yield Effect("a patch outside any `describe`", "changes the code that every test sees", node)


def _patched_owner(node: Node) -> str | None:
    """Name the module or the variable of which this replaces a member."""
    first = node.named_children[0]
    if node.type == "assignment_expression":
        patched = field(first, "object")
    else:
        patched = next(iter(arguments(node)), None) if _STUBS.fullmatch(text(first)) else None
    owner = _OWNER.match(text(patched)) if patched else None
    return owner[0] if owner else None


def _what_it_does(callee: str, call: Node) -> str | None:
    reasons = [does for pattern, does in _CALLS.items() if re.fullmatch(pattern, callee)]
    if "." in callee and not _REGISTERS_OR_CHECKS.match(callee):
        code = _code(call)
        reasons += [does for pattern, does in _WITH_ARGUMENTS.items() if re.fullmatch(pattern, code, re.DOTALL)]
    return reasons[0] if reasons else None


def _overridden_matchers(root: Node, call: Node) -> Iterator[Effect]:
    """A new matcher is harmless; one that takes a built-in name changes every old check. A computed name could."""
    given = call.named_children[-1]
    # Matchers that are not written out in the call may be any object of the file.
    scope = given if child_of(given, "object") and "..." not in text(given) else root
    for member in descendants(scope, "pair", "method_definition", "shorthand_property_identifier"):
        name = key_of(member)
        is_computed = child_of(member, "computed_property_name") and member.parent in given.named_children
        if is_computed or _MATCHER.fullmatch(name):
            yield Effect(f"the matcher `{name}`", "replaces one of the built-in checks", member)


def _unknown_plugins(root: Node, call: Node) -> Iterator[Effect]:
    """A plugin that the tests define themselves is judged by its code."""
    for plugin in arguments(call)[:1] if b"chai" in (root.text or b"") else ():
        name = text(plugin).partition(".")[0]
        origin = declarations(root).get(name)
        specifier = origin.specifier if isinstance(origin, Imported) else required(field(plugin, "object") or plugin)
        if specifier and not specifier.startswith(".") and not _CHAI_PLUGINS.fullmatch(specifier):
            yield Effect(f"the plugin `{specifier}`", "can replace any of Chai's checks", call, identity=specifier)


def _code(node: Node) -> str:
    return normalised(node).replace(" ", "")
