"""pytest behind a program that filters its environment, as tox does."""

from tests.support import plan


def test_a_wrapper_that_drops_the_plugins_path_is_named(shop):
    shop.commit({".testguard.yml": plan({"command": ["env", "PYTHONPATH=.", "python", "-m", "pytest"]})})
    result = shop.check()
    [finding] = [finding for finding in result.findings if finding.level == "error"]
    assert (result.decision, finding.code) == (None, "report-missing")
    assert "drops PYTHONPATH" in finding.message


def test_tox_is_told_to_pass_the_path_in_each_of_its_formats(shop):
    tables = ("testenv", "env_run_base", "tool.tox.env_run_base")
    told = " && ".join(f'echo ";$TOX_OVERRIDE" | grep -qF ";{table}.pass_env+=PYTHONPATH"' for table in tables)
    shop.commit({".testguard.yml": plan({"command": ["sh", "-c", f'{told} && python -m pytest "$@"', "sh"]})})
    assert shop.check().decision == "ALLOW"
