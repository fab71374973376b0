import re

import pytest

from testguard.model.regex import Regex


def test_it_is_compiled_only_when_it_is_used():
    broken = Regex("(")

    with pytest.raises(re.error):
        broken.search("")


def test_it_matches_as_the_compiled_pattern_does():
    word = Regex(rb"^a\w*", re.IGNORECASE | re.MULTILINE)

    assert word.findall(b"Ab c\nad") == [b"Ab", b"ad"]
    assert word.sub(b"x", b"Ab c") == b"x c"
    assert word.fullmatch(b"b") is None
