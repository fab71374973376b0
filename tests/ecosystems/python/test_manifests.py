import tomllib

from testguard.ecosystems.python.manifests import groups_of

PYPROJECT = """
[dependency-groups]
test = ["pytest", { include-group = "base" }]
base = ["rich"]

[tool.poetry]
dev-dependencies = { mock = "*" }
group.dev.dependencies = { ruff = { version = "0.5" } }
group.empty.dependencies = {}
"""


def test_every_kind_of_group_gives_standard_requirements():
    assert list(groups_of(tomllib.loads(PYPROJECT))) == [
        ("test", ["pytest", "rich"]),
        ("base", ["rich"]),
        ("dev", ["mock"]),
        ("dev", ["ruff==0.5"]),
    ]


def test_a_group_that_includes_itself_comes_to_an_end():
    [(_, entries)] = groups_of({"dependency-groups": {"a": ["rich", {"include-group": "a"}]}})
    assert set(entries) == {"rich"}
