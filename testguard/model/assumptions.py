"""Everything that a proof may take for granted about the product. `docs/analysis.md` lists the same."""

from enum import StrEnum
from typing import Self


class Assumption(StrEnum):
    statement: str
    reason: str
    """The honest edit that would need approval without it."""

    def __new__(cls, name: str, statement: str = "", reason: str = "") -> Self:
        assumption = str.__new__(cls, name)
        assumption._value_, assumption.statement, assumption.reason = name, statement, reason
        return assumption

    EQUAL_VALUES = (
        "equal-values",
        "A result that equals a value behaves as that value does.",
        "Tests get stricter by comparing the whole result where they used to look at a part of it.",
    )
    ORDINARY_CONTAINERS = (
        "ordinary-containers",
        "A result that a test looks into is a container whose length, truth and items agree, as a list's do.",
        "`assert items`, `len(items) > 0` and `x in items` replace each other all the time.",
    )
    ORDERED_NUMBERS = (
        "ordered-numbers",
        "A result that is compared by size is an ordinary number: not NaN, infinite or a negative zero.",
        "Tests get stricter by replacing a tolerance with an equality.",
    )
    SEARCHED_TEXT = (
        "searched-text",
        "A result that a test searches for a phrase, joins or formats is text, and not a list or a path.",
        "Tests get stricter by looking for more of a message.",
    )
    PLAIN_MESSAGE = (
        "plain-message",
        "The message of an error is its only argument, and does not end in a line break.",
        "An anchored `match`, `str(error)` and `error.args` are three ways to check a whole message.",
    )
    WRAPPED_ERRORS = (
        "wrapped-errors",
        "An error that wraps another is as good as that one.",
        "Linters turn `err == ErrGone` into `errors.Is(err, ErrGone)`.",
    )
    TOLERANCE_EDGE = (
        "tolerance-edge",
        "No result lies on the very edge of a tolerance.",
        "Libraries differ in whether the edge is inside, and in how they round there.",
    )
    DEFAULT_TOLERANCE = (
        "default-tolerance",
        "A result is either right but for rounding, or off by more than one part in a million.",
        "`assertAlmostEqual` becomes `approx` when a project changes its runner, and their defaults differ.",
    )
    INDEPENDENT_CALLS = (
        "independent-calls",
        "A call changes only the objects that it is given, and nothing if the test only reads its result.",
        "Tests are split, merged and tabulated, and gain checks between their old ones.",
    )
    SAME_UNDER_NEW_NAME = (
        "same-under-new-name",
        "A declaration that the change renames in the product is still the same thing.",
        "Tests must follow a rename.",
    )
