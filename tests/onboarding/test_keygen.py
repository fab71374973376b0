import pytest

from testguard.model.finding import GateError
from testguard.model.keys import private_key, public_key
from testguard.onboarding.keygen import write_key_pair
from testguard.plan.loading import parse_plan
from tests.support import MemoryTree


def test_by_default_git_sees_nothing_and_stdout_is_the_lines_for_the_plan(shop):
    done = shop.cli("keygen")
    private = shop.path / ".git/testguard-key.pem"
    assert (done.returncode, private.stat().st_mode & 0o777) == (0, 0o600)
    assert shop.git("status", "--porcelain", "--ignored") == ""
    plan = parse_plan(MemoryTree({".testguard.yml": "version: 1\nsuites: {unit: {runner: pytest}}\n" + done.stdout}))
    assert public_key(plan.keys[0].encode()) == private_key(private.read_bytes()).public_key()
    assert private.read_text().splitlines()[1] not in done.stdout + done.stderr


@pytest.mark.parametrize("existing", ["key.pem", "key.pub"])
def test_neither_half_is_overwritten(tmp_path, existing):
    (tmp_path / existing).write_text("mine")
    with pytest.raises(GateError, match="exists"):
        write_key_pair(tmp_path / "key.pem")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {existing: "mine"}


@pytest.mark.parametrize("out", ["repo/key.pem", "repo/__pycache__/key.pem", "repo", "link/key.pem"])
def test_no_key_is_left_in_a_checkout_even_where_git_ignores_it(shop, tmp_path, out):
    (tmp_path / "link").symlink_to(shop.path / "tests")
    with pytest.raises(GateError, match="inside a checkout"):
        write_key_pair(tmp_path / out)
    assert shop.git("status", "--porcelain", "--ignored") == ""


def test_outside_a_repository_the_pair_goes_into_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert write_key_pair(None).public.read_bytes().startswith(b"-----BEGIN PUBLIC KEY")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["testguard-key.pem", "testguard-key.pub"]
