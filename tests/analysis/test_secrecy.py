"""The process that parses the author's files has no key, and the one with the keys parses none."""

import os
import subprocess
import sys

import pytest

from testguard.analysis.analyst import open_analyst
from testguard.analysis.secrecy import Secrets, holding
from testguard.evidence.signing import generate_key
from testguard.model.finding import GateError
from tests.analysis import questions
from tests.support import require_landlock

KEY = generate_key()[0].decode()
BODY = KEY.splitlines()[1]


@pytest.mark.parametrize("caller", [Secrets(), Secrets(may_exist=False)], ids=["library", "command"])
@pytest.mark.parametrize("variable", ["TESTGUARD_SIGNING_KEY", "TESTGUARD_APP_KEY"])
def test_a_key_is_in_neither_its_environment_nor_its_memory(shop, monkeypatch, caller, variable):
    for name, value in {variable: BODY, "ANY_NAME": KEY, "GITHUB_TOKEN": BODY, "HARMLESS": "passed on"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(questions, "IN_MEMORY", [KEY])
    with holding(caller), open_analyst(shop.path, "main", None) as analyst:
        seen = analyst.ask(questions.search_for_keys, [])
    assert ("passed on" in seen, BODY in seen) == (True, False)


def test_it_cannot_read_a_key_from_a_file_or_from_its_parent(shop, tmp_path):
    require_landlock()
    key, link, other = (tmp_path / name for name in ("key.pem", "link", "other"))
    key.write_text(KEY)
    link.symlink_to(tmp_path)
    other.write_text("readable")
    with holding(Secrets(has_keys=True, key_files=(key,))), open_analyst(shop.path, "main", None) as analyst:
        seen = analyst.ask(questions.search_for_keys, [str(key), str(link / "key.pem"), str(other)])
    assert BODY not in seen
    assert {f"{other} holds readable", f"/proc/{os.getpid()}/environ is closed"} <= set(seen.splitlines())


def test_an_answer_cannot_run_code(shop, tmp_path):
    with pytest.raises(GateError, match="not plain data"), open_analyst(shop.path, "main", None) as analyst:
        analyst.ask(questions.answer_with_code, str(tmp_path / "made"))
    assert not (tmp_path / "made").exists()


def test_it_imports_nothing_from_the_authors_checkout(shop, monkeypatch):
    shop.change({"pickle.py": "raise SystemExit", "testguard/__init__.py": "raise SystemExit"})
    monkeypatch.chdir(shop.path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if os.path.isabs(entry)])  # noqa: PTH117
    with holding(Secrets()), open_analyst(".", "main", None) as analyst:
        assert analyst.ask(questions.process_id) != os.getpid()
        assert analyst.change.not_analysed is None


def test_an_attribute_counts_only_as_the_member_of_an_enum(shop):
    with open_analyst(shop.path, "main", None) as analyst:
        assert analyst.ask(questions.answer_with_attribute, "FLAKY") == "flaky"
    with pytest.raises(GateError, match="not plain data"), open_analyst(shop.path, "main", None) as analyst:
        analyst.ask(questions.answer_with_attribute, "__init__")


@pytest.mark.parametrize(("flags", "starts"), [([], 2), (["-I"], 0)])
def test_it_starts_as_its_parent_did_and_what_it_prints_is_no_answer(shop, tmp_path, flags, starts):
    (tmp_path / "sitecustomize.py").write_text("print('started', flush=True)")
    command = [sys.executable, *flags, "-c", "import testguard; print(testguard.diff(base='main').decision)"]
    output = subprocess.check_output(command, cwd=shop.path, env=os.environ | {"PYTHONPATH": str(tmp_path)}, text=True)
    assert output.split() == ["started"] * starts + ["ALLOW"]
