"""A signed baseline outside CI, with a runner that can list, and the conditions under which it was made."""

import json
import os
import shutil
from pathlib import Path

import pytest

import testguard
from testguard.change.change import resolve_change
from testguard.evidence.bundle import read_manifest
from testguard.evidence.signing import generate_key
from testguard.execution.conditions import conditions_of
from testguard.execution.options import RunOptions
from testguard.execution.recorder import new_run
from testguard.git.repository import open_repository
from testguard.isolation.sandbox import working_levels
from testguard.model.evidence import Trigger
from testguard.model.frozen import Job
from testguard.model.plan import Isolation
from tests.support import Project, codes, plan, unavailable

PRIVATE_KEY, PUBLIC_KEY = generate_key()
SKIPS = """\
import sys

import pytest


@pytest.mark.skipif(sys.platform != "win32", reason="Windows only")
def test_on_windows():
    assert sys.getwindowsversion()


@pytest.mark.parametrize("page", ["users", "users]/1"])  # One id starts with the other, as a subtest's does.
def test_page(server, page):
    assert page
"""
FIXTURE = """\
import pytest
import shop


@pytest.fixture
def server():
    if shop.OFFLINE:
        pytest.skip("the server is down")
"""
NEEDS_A_SERVER = """\
import pytest
import shop


def test_sync():
    if shop.OFFLINE:
        pytest.skip()
    assert shop.double(1)
"""

pytestmark = pytest.mark.usefixtures("without_plugins")


def signed_base(shop, bundle, files, suite, **top):
    """Sign a run of the base's own commit, as that of a push is."""
    shop.commit({".testguard.yml": plan(suite, keys=[PUBLIC_KEY.decode()], **top), **files})
    assert shop.check(out=bundle, cache=False).jobs
    testguard.sign(bundle, PRIVATE_KEY)


def purposes(result):
    [run] = read_manifest(Path(result.bundle)).runs
    return [str(attempt.purpose) for attempt in run.attempts]


def test_with_the_network_only_a_skip_by_the_machine_is_believed(shop, tmp_path):
    bundle, offline = tmp_path / "signed", {"shop.py": "OFFLINE = True\n" + (shop.path / "shop.py").read_text()}
    files = {"tests/test_windows.py": SKIPS, "tests/test_sync.py": NEEDS_A_SERVER, "tests/conftest.py": FIXTURE}
    files |= offline
    signed_base(shop, bundle, files, {"network": True})

    renamed = {"tests/test_sync.py": None, "tests/test_upload.py": NEEDS_A_SERVER.replace("_sync", "_upload")}
    shop.change(shop.edited("shop.py", "True", "False") | renamed)
    result = shop.check(baseline=bundle, cache=False)
    assert (result.decision, result.counts.required) == ("ALLOW", 6)
    assert {"listing", "baseline"}.isdisjoint(purposes(result))

    shop.git("reset", "-q", "--hard", "main")
    shop.change({"README.md": "Still offline.\n"})
    result = shop.check(baseline=bundle, cache=False)
    assert (codes(result), purposes(result)) == (set(), ["candidate", "listing", "baseline"])
    assert result.jobs[0].baseline is None


def test_its_coverage_is_that_of_the_base_if_a_trusted_key_signed_it(shop, tmp_path):
    if next(working_levels()) is not Isolation.NAMESPACE:
        unavailable("this machine has no `namespace` isolation")
    script = "echo '<testsuite><testcase name=\"a\"/></testsuite>' >report.xml; cp figures lcov.info"
    suite = {"runner": "junit", "command": ["sh", "-c", script], "reports": ["report.xml"], "coverage": "lcov.info"}
    figures = "SF:shop.py\nDA:1,1\nDA:2,0\nend_of_record\n"
    bundle = tmp_path / "signed"
    signed_base(shop, bundle, {"figures": figures}, suite, thresholds={"lines": 90})

    shop.change({"README.md": "No worse.\n"})
    result = shop.check(baseline=bundle, cache=False)
    assert (codes(result), purposes(result)) == (set(), ["candidate"])
    shop.change({"figures": figures.replace("DA:1,1", "DA:1,0")})
    assert "coverage-low" in codes(shop.check(baseline=bundle, cache=False))

    (bundle / "attestation.json").unlink()
    testguard.sign(bundle, generate_key()[0])
    done = shop.cli("run", "--base=main", "--baseline", bundle)
    assert (done.returncode, "the signed baseline is not used: no trusted key signed" in done.stderr) == (0, True)


@pytest.fixture
def conditions(tmp_path, monkeypatch):
    """Each call is as on another machine: in another folder, with its own copy of the tools."""
    monkeypatch.setenv("MODE", "fast")
    monkeypatch.setenv("API_TOKEN", "one")
    monkeypatch.setenv("DATABASE", "db://first-host")
    job, origin = Job(suite="unit"), Project(tmp_path / "origin")
    origin.commit({".testguard.yml": plan({"command": ["tool"], "pass-env": ["MODE", "API_TOKEN", "DATABASE"]})})
    machines = (tmp_path / str(number) for number in range(100))

    def on_a_machine(version="1", trigger=(), **variables):
        machine = next(machines)
        shutil.copytree(origin.path, machine)
        (machine / "tool").write_text(f"#!{machine}/interpreter\nversion {version}\n")
        (machine / "tool").chmod(0o755)
        run = new_run([job], "", RunOptions(trigger=Trigger(platform="github", event="push", **dict(trigger))))
        with monkeypatch.context() as patch, open_repository(machine) as repository:
            patch.setenv("PATH", str(machine), prepend=os.pathsep)
            for name, value in variables.items():
                patch.setenv(name, value)
            return conditions_of(resolve_change(repository, "main", "main"), job, run, []).digests

    return on_a_machine


def test_like_machines_have_the_same_conditions_and_no_secret_is_in_them(conditions):
    def differences(one, other):
        return {name for name in one if one[name] != other[name]}

    usual = conditions()
    assert differences(usual, conditions(API_TOKEN="two", DATABASE="db://second-host")) == set()
    assert differences(usual, conditions(version="2", ImageVersion="next")) == {"tools", "system"}
    assert differences(usual, conditions(MODE="full", trigger={"services": "db"})) == {"variables", "services"}
    assert differences(usual, conditions(API_TOKEN="")) == {"variables"}
    assert conditions(trigger={"secrets": ["MODE"]}) == conditions(MODE="full", trigger={"secrets": ["MODE"]})


def test_conditions_cover_what_is_installed_or_lacking_and_nothing_that_is_tracked(project):
    suites = {"unit": {"runner": "cargo", "command": ["./test.sh"]}, "web": {"runner": "jest"}}
    project.commit({".testguard.yml": json.dumps({"version": 1, "suites": suites}), ".gitignore": "node_modules\n"})

    def of(suite):
        job = Job(suite=suite)
        with open_repository(project.path) as repository:
            change = resolve_change(repository, "main", "HEAD")
            return conditions_of(change, job, new_run([job], "", RunOptions()), []).digests

    def installed(version, day):
        record = f"prunedAt: Mon, {day} Jan 2030 10:00:00 GMT\n{' ' * 2**17}{version}{' ' * 2**17}"
        project.write({"node_modules/.modules.yaml": record})
        return of("web")

    assert installed("1.0", "07") == installed("1.0", "14") != installed("1.1", "07")
    usual = of("unit")
    project.write({"test.sh": "#!/bin/sh\n"})
    (project.path / "test.sh").chmod(0o755)
    commit = project.commit({"Cargo.lock": "version = 4\n"})
    assert of("unit") == usual

    # Once merged, it is fetched, and may bring more tests.
    (project.path / "samples").mkdir()
    project.git("update-index", "--add", "--cacheinfo", f"160000,{commit},samples")
    project.change({})
    assert of("unit")["checkout"] != usual["checkout"]
