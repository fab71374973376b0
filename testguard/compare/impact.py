"""Which tests an edit can affect. It follows imports between files and words within one, so it errs towards more."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property

from testguard.adapters.conventions import in_data_folder
from testguard.adapters.ecosystem import Language
from testguard.adapters.reader import Reader
from testguard.adapters.registry import language_of
from testguard.compare.renames import words
from testguard.model.paths import folder_of, name_of
from testguard.model.source import Diff, FileChange, Role, RoleOf, source_of, source_text
from testguard.source import shape
from testguard.source.walk import LOOSE, bindings, definitions, imports_library, is_bound_call

_MOST_NAMESAKES = 20


class Impact:
    def __init__(self, diff: Diff, role_of: RoleOf, language: Language, base: Reader, head: Reader) -> None:
        self.diff, self.role_of, self.language, self.base, self.head = diff, role_of, language, base, head
        self._uses, self._within = cache(self._find_uses), cache(self._dirt_within)
        self._ambient, self._source = cache(head.ambient), cache(lambda path: source_text(diff.head, path))
        self._words = cache(lambda path: words(self._source(path)))
        self._users = cache(lambda path: dict(self.users(path)))
        self._dirt: dict[str, set[str]] = defaultdict(set)
        """The names that mean something else than before, within each file."""
        self._libraries: dict[str, set[str]] = defaultdict(set)
        """Of those, the ones that merely start or stop being imported from outside the repository."""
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
        namesakes = Counter(map(name_of, self.diff.base.paths if data else ()))
        for path in (*data, *self.code_read_as_text()):
            stem = name_of(path).partition(".")[0]
            # The analysis reads only files that a test names, and a stem such as `page` is too common a word.
            named = stem if in_data_folder(path) else name_of(path)
            quoted = re.compile(rf"""["'`/\\]{re.escape(named)}["'`.]""")
            # No old test names a new file, and a name that many files have leads nowhere. They are compared as data.
            is_telling = path in self.diff.base.paths and namesakes[name_of(path)] <= _MOST_NAMESAKES
            for user, is_ambient in self._mentioners(path):
                if is_ambient or (is_telling and quoted.search(self._source(user))):
                    self.files.setdefault(user, FileChange(user, user))
                    self._receive(user, {_key_word(stem)})
                    pending.append(user)
        while pending:
            source = pending.pop()
            for user, is_ambient in self.users(source):
                if self._receive(user, self._offered(source) if is_ambient else self._dirt[source]):
                    pending.append(user)

    def _receive(self, path: str, names: set[str]) -> bool:
        """Say whether any name is news. A file that uses none of them is not affected, but may export them again."""
        if names <= self._dirt[path]:
            return False
        self._dirt[path] |= names
        ambient = (other for other in self._ambient(path) if language_of(other))
        if LOOSE in names or path in self.files or any(names & self._words(each) for each in (path, *ambient)):
            self.files.setdefault(path, FileChange(path, path))
            self._dirt[path] |= _closure(names, self._uses(path).__getitem__)
        return True

    def _offered(self, path: str) -> set[str]:
        """Return the changed names that a file such as `conftest.py` gives to tests that do not import it."""
        body = tuple(each for module in self._versions(path) for each in module.body)
        names = self._dirt[path] - self._libraries[path]
        has_wildcard = any(isinstance(each, shape.ImportAll) for each in body)
        return names if has_wildcard else names & {LOOSE, *dict(bindings(body))}

    def _seed(self, path: str, change: FileChange) -> bool:
        """Note what changed in a file, and say whether another file could care."""
        if all(self.role_of(each) is not Role.TEST for each in change.paths):
            return False
        old, new = (definitions(module.body if module else ()) for module in self.modules(change))
        is_moved = change.old != change.new
        names = {name for name in old.keys() | new.keys() if is_moved or _texts(old[name]) != _texts(new[name])}
        one_sided = (name for name in names if not (old[name] and new[name]))
        self._libraries[path] = {name for name in one_sided if all(map(imports_library, old[name] + new[name]))}
        if any(is_bound_call(each, self.head.dialect.effects) for name in names for each in old[name] + new[name]):
            names.add(LOOSE)  # `spy = spyOn(...)` acts on tests that never mention `spy`.
        if is_moved or "default" in names:
            names |= {_key_word(self.head.handle(each)) for each in change.paths}
        return self._receive(path, names)

    def modules(self, change: FileChange) -> tuple[shape.Module | None, shape.Module | None]:
        old, new = change
        return self.base.module(old) if old else None, self.head.module(new) if new else None

    def _versions(self, path: str) -> list[shape.Module]:
        return list(filter(None, self.modules(self.files.get(path, FileChange(path, path)))))

    def _find_uses(self, path: str) -> dict[str, set[str]]:
        """Map each word to the definitions that mention it. An ambient file's may ask for a fixture of this one."""
        uses = defaultdict(set)
        ambient = [self.head.module(other) for other in self._ambient(path) if language_of(other)]
        for modules, is_own in ((self._versions(path), True), (ambient, False)):
            for name, statements in definitions(each for module in modules for each in module.body).items():
                # A wildcard passes on the names of a file, whatever that file is called.
                named = (each for each in statements if not isinstance(getattr(each, "module", None), shape.Source))
                mentioned = frozenset().union(*map(words, _texts(named if is_own or name != LOOSE else ())))
                for word in mentioned if is_own else mentioned - self._libraries[path]:
                    uses[word].add(name)
        return uses

    def _dirt_within(self, path: str, old: Sequence[shape.Helper], new: Sequence[shape.Helper]) -> set[str]:
        """Add the helpers of a test's groups that changed, and whatever uses something that did."""
        uses = defaultdict(set)
        for helper in {*old, *new}:
            for word in words(helper.text):
                uses[word].add(helper.name)
        # Of two namesakes, the later one counts.
        edited = {name for name, _ in (set(old) ^ set(new)) | (dict(old).items() ^ dict(new).items())}
        outer = self._uses(path) if self.role_of(path) is Role.TEST else defaultdict(set)
        return _closure(edited | self._dirt[path], lambda name: uses[name] | outer[name])

    def is_affected(self, path: str, old: shape.Test, new: shape.Test) -> bool:
        if self.has_loose_changes(path) or old.at.text != new.at.text or old.context != new.context:
            return True
        dirty = self._within(path, old.helpers, new.helpers)
        return bool(dirty) and any(not dirty.isdisjoint(words(text)) for text in (old.at.text, *old.context))

    def has_loose_changes(self, path: str) -> bool:
        return LOOSE in self._dirt[path]

    def has_lasting_changes(self, path: str) -> bool:
        """Say whether a changed definition is one that runs on behalf of other tests too."""
        defined, pattern = definitions(self.head.module(path).body), re.compile(self.head.dialect.lasting)
        return any(pattern.search(text) for name in self._dirt[path] for text in _texts(defined[name]))

    def users(self, path: str) -> Iterator[tuple[str, bool]]:
        """Yield the test code that may load a file, and whether it does so without naming it."""
        change = self.files.get(path, FileChange(path, path))
        others = [user for user in self._code if user not in (change.old, change.new)]
        for each in change.paths:
            reader = self.head if each == change.new else self.base  # A file that has gone is found only on the base.
            yield from ((user, False) for user in others if reader.may_import(user, each))
            yield from ((user, True) for user in others if each in self._ambient(user))

    def _mentioners(self, path: str) -> list[tuple[str, bool]]:
        """Like `users`, for a file that is read and not imported."""
        word = _key_word(self.head.handle(path))
        found = [(user, path in self._ambient(user)) for user in self._code if user != path]
        return [(user, is_ambient) for user, is_ambient in found if is_ambient or self._has_word(user, word)]

    def _has_word(self, path: str, word: str) -> bool:
        """Looking for the text first spares most files the splitting."""
        return word in self._source(path) and word in self._words(path)

    def code_read_as_text(self) -> Iterator[str]:
        """Yield the changed source files that may be the input or the expected output of a test."""
        for path in (change.old for change in self.changed if change.old and self.role_of(change.old) is Role.TEST):
            if in_data_folder(path) or self._is_quoted(path):
                yield path

    def _is_quoted(self, path: str) -> bool:
        """Say whether a test has a file's name in a string that is no import. Plain text rules out most."""
        name = name_of(path)
        if not any(name in self._source(user) for user in self._code):
            return False
        quoted = re.compile(rf"""^(?!.*\b(import|require|from)\b).*{re.escape(name)}["'`]""", re.MULTILINE)
        texts = (self._source(user) for user, _ in self._mentioners(path))
        return any(name in text and quoted.search(text) for text in texts)

    def readers(self, path: str) -> set[str] | None:
        """Return the test code that may read a data file, or None if nothing tells which does."""
        name, folder = name_of(path), _key_word(name_of(folder_of(path)))
        users, by_folder = dict(self._mentioners(path)), [user for user in self._code if self._has_word(user, folder)]
        # One word of a file's name may stand in any test by chance, while the one that reads it lists a folder.
        is_named = any(is_ambient or name in self._source(user) for user, is_ambient in users.items())
        return _closure({*users, *by_folder}, self._users) if is_named or by_folder else None

    @cached_property
    def _code(self) -> list[str]:
        return sorted(path for path in self.diff.head.paths if self._is_code(path) and self.role_of(path) is Role.TEST)


def _closure(names: set[str], users: Callable[[str], Iterable[str]]) -> set[str]:
    """Whatever uses something that has changed has changed too."""
    found, pending = set(names), list(names)
    for name in pending:
        reached = set(users(name)) - found
        found |= reached
        pending += reached
    return found


def _key_word(name: str) -> str:
    """A name such as `price-list` is not one word, so its longest word stands for it."""
    return max(sorted(words(name)), key=len, default=name or "?")


def _texts(statements: Iterable[shape.Statement]) -> list[str]:
    return [statement.at.text for statement in statements]
