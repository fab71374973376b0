import json

import pytest

import testguard

PLAN = {
    "version": 1,
    "suites": {
        "unit": {"runner": "pytest", "when-changed": ["src/"], "environments": {"a": {}, "b": {}}},
    },
    "requirements": {
        "ALWAYS": {"tests": ["*"]},
        "PAY": {"tests": ["*"], "when-changed": ["specs/pay.md"]},
    },
}


@pytest.mark.parametrize(
    ("files", "selected"),
    [
        ({"README.md": "Hello"}, []),
        ({"src/other.py": ""}, ["unit", "ALWAYS"]),
        ({"src/kept.py": None, "moved.py": "KEPT = 'a long enough line'\n"}, ["unit", "ALWAYS"]),
        ({"tests/test_new.py": ""}, ["unit", "ALWAYS"]),
        ({"pytest.ini": "[pytest]\n"}, ["unit", "ALWAYS"]),
        ({"specs/pay.md": "Pay"}, ["unit", "ALWAYS", "PAY"]),
        ({".testguard.yml": json.dumps(PLAN, indent=2)}, ["unit", "ALWAYS", "PAY"]),
    ],
)
def test_what_a_change_selects(shop, files, selected):
    shop.commit({".testguard.yml": json.dumps(PLAN), "src/kept.py": "KEPT = 'a long enough line'\n"})
    shop.change(files)
    frozen = testguard.freeze(shop.path, "main")
    assert [item.name for item in frozen.obligations if item.selected] == selected
    assert [str(job) for job in frozen.jobs()] == (["unit (a)", "unit (b)"] if selected else [])


def test_a_stored_plan_keeps_what_an_environment_inherits(shop):
    shop.commit({".testguard.yml": json.dumps(PLAN)})
    frozen = testguard.freeze(shop.path, "main")
    stored = testguard.FrozenPlan.model_validate_json(frozen.as_json())
    assert stored.plan.suites["unit"].in_environment("a").when_changed == ("src/",)
    assert stored.binding == frozen.binding
