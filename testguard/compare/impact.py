"""Which tests a change to test code can affect. It goes by words, so it errs only towards looking into more."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from testguard.adapters.conventions import in_data_folder
from testguard.adapters.ecosystem import Language
from testguard.adapters.reader import Reader
from testguard.adapters.registry import language_of
from testguard.compare.renames import words
from testguard.model.paths import name_of
from testguard.model.source import Diff, FileChange, Role, RoleOf, source_of, source_text, text_of
from testguard.source import shape

_LOOSE = ""
"""Stands for the statements of a module that bind no name. If they change, anything may have."""


@dataclass
class _Dirt:
    """The names that mean something else than before, within one file."""

    names: set[str] = field(default_factory=set)
    libraries: set[str] = field(default_factory=set)
    """Of those, the ones that merely start or stop being imported from outside the repository."""


class Impact:
    def __init__(self, diff: Diff, role_of: RoleOf, language: Language, base: Reader, head: Reader) -> None:
        self.diff, self.role_of, self.language, self.base, self.head = diff, role_of, language, base, head
        self._words = cache(words)
        self._dirt: dict[str, _Dirt] = defaultdict(_Dirt)
        self.files: dict[str, FileChange] = {}
        """The files whose tests are to be compared, changed or not, by their last path."""
        for change in diff.changes:
            old, new = (path if path and self._is_code(path) else None for path in (change.old, change.new))
            if (path := new or old) and self._holds_changed_tests(old, new):
                self.files[path] = FileChange(old, new)
        self.changed = list(self.files.values())

    def _is_code(self, path: str) -> bool:
        return language_of(path) is self.language and self.role_of(path) in (Role.TEST, Role.PRODUCT)

    def _holds_changed_tests(self, old: str | None, new: str | None) -> bool:
        if any(path and self.role_of(path) is Role.TEST for path in (old, new)):
            return True
        before, after = (
            list(reader.inline_tests(path, source_of(reader.tree, path))) if path else []
            for reader, path in ((self.base, old), (self.head, new))
        )
        return before != after or (bool(before) and old != new)

    def spread(self, data: Collection[str]) -> None:
        """Follow changed definitions, and changed data files, to the files that use them."""
        pending = [path for path, change in self.files.items() if self._seed(path, change)]
        for path in data:
            self._dirt[path].names.add(_key_word(name_of(path).partition(".")[0]))
        pending += data
        while pending:
            source = pending.pop()
            dirt, is_data = self._dirt[source], source in data
            for path, is_ambient in self.users(source):
                own = self._dirt[path].names
                size, is_new = len(own), path not in self.files
                own |= dirt.names - dirt.libraries if is_ambient else dirt.names
                # An importer that uses none of the changed names is not affected.
                needs_a_use = is_new and not is_ambient and not is_data and _LOOSE not in own
                if needs_a_use and own.isdisjoint(self._text(path)):
                    continue
                self._close(path, self.files.setdefault(path, FileChange(path, path)))
                if is_new or len(own) > size:
                    pending.append(path)

    def _seed(self, path: str, change: FileChange) -> bool:
        """Note what changed in a file, and say whether another file could care."""
        if all(self.role_of(each) is not Role.TEST for each in change.paths):
            return False
        old, new = (_definitions(module.body if module else ()) for module in self.modules(change))
        dirt = self._dirt[path]
        dirt.names |= {name for name in old.keys() | new.keys() if _texts(old[name]) != _texts(new[name])}
        if change.old != change.new:
            dirt.names |= {name for name in old.keys() | new.keys() if old[name] or new[name]}
        if change.old != change.new or "default" in dirt.names:
            dirt.names |= {_key_word(self.head.handle(each)) for each in change.paths}
        dirt.libraries = {
            name for name in dirt.names if not (old[name] and new[name]) and _is_library(old[name] + new[name])
        }
        self._close(path, change)
        for other in change.paths:
            self._dirt[other] = dirt
        # Nothing imports a test function.
        tests = (test for module in filter(None, self.modules(change)) for test in module.tests())
        return not dirt.names <= {test.names[0] for test in tests if len(test.names) == 1}

    def modules(self, change: FileChange) -> tuple[shape.Module | None, shape.Module | None]:
        return (
            self.base.module(change.old) if change.old else None,
            self.head.module(change.new) if change.new else None,
        )

    def _close(self, path: str, change: FileChange) -> None:
        """A definition that mentions a changed one has changed too."""
        dirty = self._dirt[path].names
        ambient = [self.head.module(other) for other in self.head.ambient(path) if language_of(other)]
        users = defaultdict(set)
        for module in filter(None, (*self.modules(change), *ambient)):
            for name, statements in _definitions(module.body).items():
                for statement in statements:
                    for word in self._words(statement.at.text):
                        users[word].add(name)
        pending = list(dirty)
        while pending:
            reached = users[pending.pop()] - dirty
            dirty |= reached
            pending += reached

    def is_affected(self, path: str, old: shape.Test, new: shape.Test) -> bool:
        dirty = self._dirt[path].names
        if _LOOSE in dirty or old.at.text != new.at.text or old.context != new.context:
            return True
        return bool(dirty) and any(not dirty.isdisjoint(self._words(text)) for text in (old.at.text, *old.context))

    def has_loose_changes(self, path: str) -> bool:
        return _LOOSE in self._dirt[path].names

    def has_lasting_changes(self, path: str) -> bool:
        """Say whether a changed definition is one that runs on behalf of other tests too."""
        definitions, pattern = _definitions(self.head.module(path).body), re.compile(self.head.dialect.lasting)
        return any(pattern.search(text) for name in self._dirt[path].names for text in _texts(definitions[name]))

    def users(self, path: str) -> Iterator[tuple[str, bool]]:
        """Yield the test code that may load a file, and whether it does so without naming it."""
        mentions, ambient = self._index
        known = self.files.get(path, FileChange(path, path)).paths
        implicit = {user for each in known for user in ambient.get(each, ())}
        explicit = {user for each in known for user in mentions.get(_key_word(self.head.handle(each)), ())}
        explicit = {user for user in explicit if any(self.head.may_import(user, each) for each in known)}
        yield from ((user, False) for user in sorted(explicit.difference(known)))
        yield from ((user, True) for user in sorted(implicit.difference(known)))

    def code_read_as_text(self) -> Iterator[str]:
        """Yield the changed source files that may be the input or the expected output of a test."""
        for path in (change.old for change in self.changed if change.old and self.role_of(change.old) is Role.TEST):
            quoted = re.compile(rf"""^(?!.*\b(import|require|from)\b).*{re.escape(name_of(path))}["'`]""", re.MULTILINE)
            texts = (text_of(self.diff.head, user) or "" for user, _ in self.users(path))
            if in_data_folder(path) or any(map(quoted.search, texts)):
                yield path

    def readers(self, path: str) -> set[str] | None:
        """Return the test code that may read a data file, or None if nothing tells which does."""
        folder = _key_word(name_of(posixpath.dirname(path)))
        users, by_folder = dict(self.users(path)), self._index[0].get(folder, [])
        # One word of a file's name may stand in any test by chance, while the one that reads it lists a folder.
        name = name_of(path)
        is_named = any(
            is_ambient or name in (text_of(self.diff.head, user) or "") for user, is_ambient in users.items()
        )
        pending = [*users, *by_folder] if is_named or by_folder else []
        found = set(pending)
        while pending:
            further = {user for user, _ in self.users(pending.pop())} - found
            found |= further
            pending += further
        return found or None

    @cached_property
    def _index(self) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        """Return the test files that mention each key word, and those that depend on each file without naming it."""
        code = [path for path in filter(self._is_code, self.diff.head.paths) if self.role_of(path) is Role.TEST]
        names = {_key_word(self.head.handle(path)) for path in (*code, *self.diff.paths)}
        names |= {_key_word(name_of(posixpath.dirname(path))) for path in self.diff.paths}
        mentions, ambient = defaultdict(list), defaultdict(list)
        for path in code:
            for word in self._text(path) & names:
                mentions[word].append(path)
            for other in self.head.ambient(path):
                ambient[other].append(path)
        return mentions, ambient

    def _text(self, path: str) -> frozenset[str]:
        return words(source_text(self.diff.head, path))


def _key_word(name: str) -> str:
    """A name such as `price-list` is not one word, so its longest word stands for it."""
    return max(sorted(words(name)), key=len, default=name or "?")


def _definitions(body: shape.Body) -> dict[str, list[shape.Statement]]:
    found: dict[str, list[shape.Statement]] = defaultdict(list)
    for statement in body:
        if isinstance(statement, shape.Define):
            found[statement.name].append(statement)
        elif isinstance(statement, shape.Assign) and isinstance(statement.target, shape.Name):
            found[statement.target.name].append(statement)
        else:
            found[_LOOSE].append(statement)
    return found


def _texts(statements: Iterable[shape.Statement]) -> list[str]:
    return [statement.at.text for statement in statements]


def _is_library(statements: Sequence[shape.Statement]) -> bool:
    values = [getattr(statement, "value", None) for statement in statements]
    return all(isinstance(value.of if isinstance(value, shape.Attr) else value, shape.External) for value in values)
