"""What the sandbox gets of the caller's Go: programs, settings, modules and compiled packages."""

import os

import pytest

from testguard.isolation.mirror import mirror
from testguard.isolation.toolchains import furnish
from testguard.model.plan import Isolation
from tests.isolation.world import World, write
from tests.support import require

ENTRY = f"ab/{'ab' * 32}"


@pytest.fixture(params=list(Isolation))
def world(request):
    with World(request.param) as opened:
        write(opened.copy, {"go.mod": "module m\n"})
        yield opened


def test_settings_come_without_logins_and_flags(world, monkeypatch):
    settings = "GOPROXY=https://me:dummy-secret@proxy.invalid\nGOFLAGS=-short\nGOAUTH=dummy-secret\n"
    write(world.path / "home", {".config/go/env": settings})
    for name, value in {"HOME": str(world.path / "home"), "GOFLAGS": "-short", "GOPRIVATE": "a.invalid"}.items():
        monkeypatch.setenv(name, value)
    assert world.shell("cat ~/.config/go/env; echo $GOFLAGS$GOPRIVATE") == "GOPROXY=https://proxy.invalid\na.invalid"


def test_a_module_is_one_link_and_further_versions_can_be_added(tmp_path, monkeypatch):
    downloads = "cache/download/a.invalid/b/c/d/v2/@v"
    write(tmp_path / "path/pkg/mod", {"a.invalid/b@v1.2.3/page.html": "", f"{downloads}/list": "v2.0.0\n"})
    monkeypatch.setattr("testguard.isolation.toolchains.real_homes", lambda: [tmp_path / "nobody"])
    monkeypatch.delenv("GOMODCACHE", raising=False)
    monkeypatch.setenv("GOPATH", str(tmp_path / "path"))
    furnish(tmp_path / "home", {"go.mod"})
    own = tmp_path / "home/go/pkg/mod"
    assert (own / "a.invalid/b@v1.2.3").is_symlink()
    assert (own / downloads / "list").resolve(strict=True) == own / downloads / "list"


def test_of_a_large_cache_the_newest_entries_are_mirrored(tmp_path):
    write(tmp_path / "cache", dict.fromkeys(("aa/old", "aa/new", "bb/new"), ""))
    os.utime(tmp_path / "cache/aa/old", (1, 1))
    mirror(tmp_path / "cache", tmp_path / "own", tmp_path / "cache", depth=2, most_entries=2)
    assert [file.name for file in tmp_path.glob("own/*/*")] == ["new", "new"]


def test_the_build_cache_is_read_and_never_changed(world, monkeypatch):
    cache = world.path / "cache"
    write(cache, {f"{ENTRY}-a": "index", f"{ENTRY}-d": "output"})
    monkeypatch.setenv("GOCACHE", str(cache))
    assert world.shell(f"cd $GOCACHE; echo other >{ENTRY}-a; touch ab/new; cat {ENTRY}-d; rm {ENTRY}-d") == "output"
    assert sorted(file.read_text() for file in (cache / "ab").iterdir()) == ["index", "output"]


def test_a_build_cache_that_the_tests_cannot_read_is_left_out(world, monkeypatch):
    write(world.path / "private/cache", {f"{ENTRY}-d": "output"})
    (world.path / "private").chmod(0o700)
    monkeypatch.setenv("GOCACHE", str(world.path / "private/cache"))
    seen = world.shell(f'test -z "$GOCACHE" || cat $GOCACHE/{ENTRY}-d')
    assert seen == ("" if world.level is Isolation.USER else "output")


@pytest.mark.parametrize(
    ("files", "is_used"),
    [
        ({"a/a.go": '// #include "../rate.h"\nimport "C"\n'}, False),
        ({"a/a.go": '// #cgo CFLAGS: -I${SRCDIR}/../include\nimport "C"\n'}, False),
        ({"a/a.go": "", "a/a.c": "#include <lib/rate.h>\n", "a/lib/rate.h": ""}, False),
        ({"a/a.go": "", "a/a.s": '#include "../rate.h"\n'}, False),
        ({"a/a.go": '// #include <sys/types.h>\n// #include "own.h"\nimport "C"\n'}, True),
    ],
    ids=["header", "search-path", "subfolder", "assembly", "own-and-system-headers"],
)
def test_the_build_cache_is_left_out_where_go_would_miss_a_changed_header(files, is_used, monkeypatch):
    with World(Isolation.PROCESS) as world:
        write(world.copy, {"go.mod": "module m\n", **files})
        write(world.path / "cache", {f"{ENTRY}-d": "output"})
        monkeypatch.setenv("GOCACHE", str(world.path / "cache"))
        assert bool(world.shell("echo $GOCACHE")) == is_used


@pytest.mark.slow
def test_a_tool_from_go_install_is_on_path():
    require("go")
    with World(Isolation.NAMESPACE) as world:
        write(world.copy, {"go.mod": "module hello\n", "main.go": 'package main\nfunc main() { println("here") }\n'})
        assert world.shell("go install .; hello") == "here"
