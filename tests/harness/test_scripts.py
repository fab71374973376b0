import pytest

from testguard.harness.scripts import differences, steps


def differ(old, new):
    return any(differences(steps(old.splitlines()), steps(new.splitlines()), lambda *_: False))


@pytest.mark.parametrize(
    "new",
    [
        "echo go '&&' check",
        "echo go # && check",
        "check $#||true",
        "check --workers=2||true",
        "echo $'it\\'s' && exit 0\ncheck",
        "echo $'\\'' && exit 0 #'\ncheck",
        "echo ${name:- #} && exit 0\ncheck",
        'echo "\ncheck\necho "',
        "#!/bin/true\ncheck",
    ],
)
def test_quotes_and_comments_hide_nothing(new):
    assert differ("echo go && check", new)
    assert differ("check $#", new.replace("\ncheck", "\ncheck $#"))


@pytest.mark.parametrize("new", ["""echo "it's time"&&'check' # don't skip""", "npx check --workers 2 -v"])
def test_other_spellings_are_the_same_steps(new):
    assert not differ("echo go && check", new)
