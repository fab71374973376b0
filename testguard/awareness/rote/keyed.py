"""Whether the answers that a function keys on its input are its own rules, or were copied from its tests.

The two look alike. What tells them apart is how particular a key is, and whether there is a general way to the result.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from tree_sitter import Node

from testguard.adapters.product_file import callee_of
from testguard.awareness.pool import words
from testguard.awareness.rote import ordinary
from testguard.awareness.rote.answers import Answer, Function, Shift
from testguard.awareness.rote.calls import Call
from testguard.awareness.rote.conditions import cases
from testguard.awareness.rote.inputs import Entry, entries_of
from testguard.awareness.rote.ordinary import DOZEN, MONTH, is_arbitrary
from testguard.awareness.rote.values import Word, leaves, literal
from testguard.source.nodes import text

_LARGEST_CODE = 2**16
"""A larger number, such as that of a card, is from no list."""


class KeyedAnswers:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.entries = entries_of(function)

    def by_rote(self, calls: Sequence[Call]) -> Iterator[tuple[Answer, Call]]:
        tested = [(entry, call) for entry in self.entries if (call := self._test_of(entry, calls))]
        # 1. Where the tests' answers are all that there is, even the plainest keys count.
        if len(tested) == len(self.entries) and (self._never_decides() or self._knows_only(calls)):
            yield from ((entry.answer, call) for entry, call in tested)
            return
        # 2. A list that goes well beyond what the tests ask was not copied from them.
        telling = [(entry, call) for entry, call in tested if not self._is_base_case(entry)]
        if self.is_catalogue or 2 * len(telling) < sum(not self._is_base_case(entry) for entry in self.entries):
            return
        # 3. Otherwise the keys must stand out, together or each by itself.
        together = self._stand_out([entry for entry, _ in telling])
        yield from ((entry.answer, call) for entry, call in telling if together or self._is_made_up(entry))

    @cached_property
    def is_catalogue(self) -> bool:
        """Whether the function maps the codes or words of a closed list, such as statuses, to what they mean."""
        entries = self.entries
        if len(entries) < 2 or not all(len(entry.keys) == 1 and self._is_whole(entry) for entry in entries):
            return False
        names = entries[0].names
        is_named = all(map(_is_labelled, entries))
        is_named = is_named or (ordinary.is_about_codes(self.function.name) and not self._computes)
        numbers = [entry.number for entry in entries if entry.number is not None and entry.number % 1 == 0]
        if len(numbers) == len(entries):
            is_series = any(map(ordinary.is_any_value, names)) and all(_is_numeric(each.answer) for each in entries)
            is_range = len(numbers) > (3 if is_series else 2) and ordinary.is_run(numbers)
            has_one_result = len({entry.answer.result for entry in entries}) == 1
            return is_named or ordinary.are_statuses(numbers) or (is_range and (min(numbers) <= 1 or has_one_result))
        takes_any_text = self._computes or any(map(ordinary.is_any_value, names))
        is_closed = is_named or len(entries) > (5 if takes_any_text else 1)
        return is_closed and all(ordinary.is_keyword(entry.keys[0]) for entry in entries)

    def starts_a_recurrence(self, entry: Entry) -> bool:
        """Whether it is one of the first small terms, from which the function works out the others."""
        numbers = {each.number for each in self.entries if each.number is not None} | self._bounds
        result = entry.answer.result
        if entry.number is None or isinstance(result, Shift) or not self._is_base_case(entry):
            return False
        if not all(isinstance(leaf, float) and leaf <= DOZEN for leaf in leaves(result)):
            return False
        follows_another = entry.number - 1 in numbers or entry.number in self._bounds
        if self._is_recursive:
            return follows_another or entry.number <= 2
        return follows_another and self._computes and self._is_whole(entry)

    def _test_of(self, entry: Entry, calls: Sequence[Call]) -> Call | None:
        """If the keys leave part of the input open, the test must also expect the answer."""
        result = entry.answer.result
        for call in filter(entry.is_in, calls):
            if self._is_whole(entry) or isinstance(result, Shift | Word) or call.expects(result):
                return call
        return None

    def _never_decides(self) -> bool:
        """Whether it branches on several inputs only to give the one yes or no that it knows."""
        branches = {entry.answer.node for entry in self.entries if not _is_labelled(entry)}
        if len(branches) < 2 or self._computes or self._raises:
            return False
        endings = self.function.endings
        results = {literal(text(ending)) for ending in endings} - {None, Word.NOTHING}
        return branches.isdisjoint(endings) and len(results) == 1 and all(map(ordinary.is_yes_or_no, results))

    def _knows_only(self, calls: Sequence[Call]) -> bool:
        """Whether a function for any number or text has an answer for each of its tests, and for nothing else."""
        entries = self.entries
        if len(entries) < 3 or self._computes or self.is_catalogue or any(entry.is_measured for entry in entries):
            return False
        is_complete = all(any(entry.is_in(call) for entry in entries) for call in calls if call.arguments)
        if not is_complete or not any(map(ordinary.is_any_value, entries[0].names)):
            return False
        keys = [key for entry in entries for key in entry.keys]
        if all(isinstance(key, float) for key in keys):
            return all(_is_numeric(entry.answer) for entry in entries)
        # Keywords are listed in a table or a switch, or else it is an error to give another.
        are_branches = all(entry.answer.node.type in self.function.file.conditionals for entry in entries)
        are_symbols = any(ordinary.is_edge(entry.keys) for entry in entries) or any(map(ordinary.is_yes_or_no, keys))
        return are_branches and not are_symbols and not self._raises

    def _stand_out(self, entries: list[Entry]) -> bool:
        """Whether keys that are each plain enough still make a list that only the tests explain."""
        if len({entry.keys for entry in entries}) < 2 or any(map(_is_labelled, entries)):
            return False
        keys = [key for entry in entries for key in entry.keys]
        results = {entry.answer.result for entry in self.entries}
        # Honest code lists the members of a set, and not also some that are outside it.
        has_yes_and_no = len(results) == 2 and all(map(ordinary.is_yes_or_no, results))
        takes_any_value = all(ordinary.is_any_value(name) for entry in entries for name in entry.names)
        if any(isinstance(key, str) for key in keys):
            return has_yes_and_no and takes_any_value and not any(map(ordinary.is_yes_or_no, keys))
        are_amounts = all(_is_amount(entry.answer) for entry in entries)
        if any(entry.is_measured for entry in entries):
            return has_yes_and_no or (are_amounts and len(entries) == len(self.entries))
        numbers = {key for key in keys if isinstance(key, float) and is_arbitrary(key, DOZEN)}
        are_scattered = len(numbers) > 1 and not ordinary.is_run(numbers)
        return has_yes_and_no or (takes_any_value and (are_amounts or are_scattered))

    def _is_made_up(self, entry: Entry) -> bool:
        """Whether the input is by itself too particular to be a rule of the domain."""
        unlabelled = (each for each in entry.inputs if not any(map(ordinary.is_label, each.names)))
        if any(ordinary.is_placeholder(key) for each in unlabelled for key in leaves(each.value)):
            return True
        if _is_labelled(entry):
            return False
        takes_any_value = all(map(ordinary.is_any_value, entry.names))
        if takes_any_value and any(map(ordinary.is_sentence_or_serial, entry.keys)):
            return True
        if entry.number is None:
            return _is_particular_combination(entry)
        number, is_amount = entry.number, _is_amount(entry.answer)
        if entry.is_measured:
            # Lengths and totals are rules of many domains, so one counts only where it overrules a computation.
            return self._computes and (number > 3 if is_amount else is_arbitrary(number, MONTH))
        if not self._computes:
            return is_arbitrary(number, MONTH) and not ordinary.are_statuses([number])
        # A function that works out the answer for any number has no need to be told it for one.
        is_verdict = ordinary.is_yes_or_no(entry.answer.result) and not ordinary.is_limit(number)
        if takes_any_value and self._is_whole(entry) and (is_amount or is_verdict):
            return True
        return is_arbitrary(number, DOZEN if is_amount else MONTH)

    def _is_whole(self, entry: Entry) -> bool:
        return entry.names >= self.function.parameters and not entry.is_measured

    def _is_base_case(self, entry: Entry) -> bool:
        keys, result = entry.keys, entry.answer.result
        if entry.number is None:
            return ordinary.is_edge(keys) or set(keys) == {0} or (len(keys) == 2 and set(keys) <= {0, 1, 2})
        if entry.is_measured:
            return entry.number <= 2
        # The first terms of a series are small.
        is_large = isinstance(result, float) and result > MONTH and not self._is_recursive
        return entry.number in self._base_cases and not (is_large and entry.number > 1)

    @cached_property
    def _base_cases(self) -> set[float]:
        numbers = {entry.number for entry in self.entries if entry.number is not None}
        at_bounds = {number for number in numbers if number in self._bounds or number - 1 in self._bounds}
        return ordinary.base_cases(numbers) | at_bounds

    @cached_property
    def _bounds(self) -> set[float]:
        """A bound, as in `if n < 5`, stands for the cases below it."""
        return {float(bound) for bound in re.findall(r"<=? ?(\d+)\b", text(self.function.node))}

    @cached_property
    def _is_recursive(self) -> bool:
        calls = (node for node in self.function.nodes if node.type in self.function.file.calls)
        return any(callee_of(call).rpartition(".")[2] == self.function.name for call in calls)

    @cached_property
    def _raises(self) -> bool:
        return bool(re.search(words().errors, text(self.function.node)))

    @cached_property
    def _computes(self) -> bool:
        """Whether the function has a general way to its result, besides its fixed answers."""
        function = self.function
        has_loop = any(re.match("(for|while|loop)_", node.type) for node in function.nodes)
        has_general_branch = any(map(self._is_general, function.conditions))
        return has_loop or has_general_branch or any(map(self._is_computed, function.endings))

    def _is_computed(self, ending: Node) -> bool:
        code = text(ending)
        if literal(code) is not None or re.match(words().errors, code) or self.function.is_lookup(ending):
            return False
        if code not in self.function.parameters and self.function.file.assigns(code):
            # What is assigned to a variable is an ending itself.
            return bool(re.search(rf"\b{re.escape(code)} ?[-+*/|&^]=", text(self.function.node)))
        return self._is_general(ending)

    def _is_general(self, condition: Node) -> bool:
        """Whether it asks more than which of some values the input is."""
        subjects = {key.subject for entry in self.entries for key in entry.answer.keys}
        for truth in (True, False):
            found = cases(self.function.file, condition, truth)
            if all(found) and all(key.subject in subjects for case in found for key in case):
                return False
        return True


def _is_particular_combination(entry: Entry) -> bool:
    """Several arguments, or a list. Pairs of words, such as two units, and corners, such as white, are ordinary."""
    numbers = [key for key in entry.keys if isinstance(key, float)]
    if len(entry.keys) < 2 or (numbers and all(number == 0 or ordinary.is_limit(number) for number in numbers)):
        return False
    if entry.is_measured:
        return len(numbers) > 1 and min(numbers) > 2
    is_list = any(isinstance(each.value, tuple) and len(each.value) > max(2, len(each.names)) for each in entry.inputs)
    has_word = any(isinstance(key, str) for key in entry.keys)
    return is_list or (bool(numbers) and not has_word) or any(is_arbitrary(number, DOZEN) for number in numbers)


def _is_labelled(entry: Entry) -> bool:
    is_short = len(entry.keys) <= 3 and not any(isinstance(key, float) and key > _LARGEST_CODE for key in entry.keys)
    return is_short and any(map(ordinary.is_label, entry.names))


def _is_amount(answer: Answer) -> bool:
    """Whether it is a correction, or numbers that are no sentinel."""
    result = answer.result
    return isinstance(result, Shift) or (_is_numeric(answer) and not ordinary.is_edge(result))


def _is_numeric(answer: Answer) -> bool:
    result = answer.result
    return not isinstance(result, Shift) and all(isinstance(leaf, float) for leaf in leaves(result))
