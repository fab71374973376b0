"""How shells, Make and applications of any language say that a program or a variable is missing."""

from testguard.adapters.provisions import Provisions

_VARIABLE = r"""['"`]?\b([A-Z][A-Z0-9_]{2,})\b['"`]?"""

PROVISIONS = Provisions(
    missing_program=(
        r"([\w.+-]+): (?:command )?not found",
        r"\b(?:make(?:\[\d+\])?|env): ['‘]?([\w.+-]+)['’]?: No such file",  # noqa: RUF001 (the quotes are env's)
    ),
    missing_variable=(
        rf"{_VARIABLE}: (?:unbound variable|parameter (?:null or )?not set)",
        rf"{_VARIABLE} (?:(?:env(?:ironment)? )?var(?:iable)? )?(?:is )?(?:not set|unset|must be set|is required)",
        rf"(?i:(?:missing|required) env(?:ironment)?(?: var(?:iable)?)?):? {_VARIABLE}",
        rf"[Ss]et the {_VARIABLE} env",
    ),
)
