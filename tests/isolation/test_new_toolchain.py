"""A new ecosystem's declaration is all that the sandbox and `doctor` need. A second Go stands in for one."""

import os
from types import SimpleNamespace

import pytest

from testguard.adapters import toolchain
from testguard.adapters.registry import ecosystems
from testguard.adapters.toolchain import ANY_VALUE, PackageCache, SettingsFile, Toolchain, any_of, known_tools
from testguard.isolation.home import isolated_home
from testguard.onboarding.doctor import diagnose
from tests.isolation.world import write

GO = Toolchain(
    # Two ecosystems may declare one cache.
    caches=(PackageCache("GOMODCACHE", ("go/pkg/mod",), {".": 5}, ("go.mod",)),),
    settings=(SettingsFile(".config/go/env"),),
    safe_lines=(f"GOPROXY{ANY_VALUE}",),
    passed_variables=("GOTOOLCHAIN",),
    personal_variables=("GOENV",),
    version_commands=("go version",),
)


@pytest.fixture(autouse=True)
def _with_go(monkeypatch):
    go = SimpleNamespace(toolchain=SimpleNamespace(load=lambda: GO))
    monkeypatch.setattr(toolchain, "ecosystems", lambda: (go, *ecosystems()))
    known_tools.cache_clear()
    yield
    known_tools.cache_clear()


def test_the_tests_get_its_cache_settings_and_variables(world, monkeypatch):
    settings = "GOPROXY=https://me:dummy-secret@proxy.invalid\nGOAUTH=dummy-secret\n"
    write(world.path / "home", {"go/pkg/mod/a/a.go": "package a\n", ".config/go/env": settings})
    write(world.copy, {"go.mod": ""})
    monkeypatch.setenv("HOME", str(world.path / "home"))
    monkeypatch.setenv("GOTOOLCHAIN", "local")
    monkeypatch.delenv("GOMODCACHE", raising=False)
    printed = world.shell("cat $GOMODCACHE/a/a.go ~/.config/go/env; echo $GOTOOLCHAIN")
    assert printed == "package a\nGOPROXY=https://proxy.invalid\nlocal"


def test_an_isolated_home_clears_its_personal_variables(monkeypatch):
    monkeypatch.setenv("GOENV", "mine")
    with isolated_home():
        assert "GOENV" not in os.environ


def test_doctor_lists_its_program(tmp_path, monkeypatch):
    write(tmp_path, {"path/go": '#!/bin/sh\ntest "$1" = version && echo go version go1.22.3 linux/amd64\n'})
    monkeypatch.setenv("PATH", str(tmp_path / "path"))
    monkeypatch.setenv("TESTGUARD_ISOLATION", "process")
    assert {check.name: check.detail for check in diagnose(tmp_path).checks}["go"] == "1.22.3"


def test_what_no_ecosystem_declares_matches_nothing():
    assert any_of(()).search("") is None
