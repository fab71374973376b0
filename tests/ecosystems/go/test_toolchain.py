"""What the sandbox gets of the caller's Go: programs, settings, modules and compiled packages."""

import os
import subprocess

import pytest

from testguard.adapters.toolchain import known_tools
from testguard.isolation.mirror import sift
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
    sift(tmp_path / "cache", tmp_path / "own", depth=2, may_show=bool, most=2)
    assert [file.name for file in tmp_path.glob("own/*/*")] == ["new", "new"]


def test_the_build_cache_is_read_and_never_changed(world, monkeypatch):
    cache = world.path / "cache"
    write(cache, {f"{ENTRY}-a": "index", f"{ENTRY}-d": "output"})
    monkeypatch.setenv("GOCACHE", str(cache))
    assert world.shell(f"cd $GOCACHE; echo other >{ENTRY}-a; touch ab/new; cat {ENTRY}-d; rm {ENTRY}-d") == "output"
    assert sorted(file.read_text() for file in (cache / "ab").iterdir()) == ["index", "output"]


def test_beside_a_kept_cache_all_that_the_last_build_can_have_used_is_gathered(tmp_path):
    last_hour = {f"ab/{number}-d": "" for number in range(700)}
    write(tmp_path / "cache", {**last_hour, "ab/old-d": "", "ab/kept-d": ""})
    os.utime(tmp_path / "cache/ab/old-d", (0, 0))
    sift(tmp_path / "cache", tmp_path / "own", depth=2, may_show=bool, kept={"ab/kept-d"})
    assert {f"ab/{file.name}" for file in (tmp_path / "own/ab").iterdir()} == last_hour.keys()


def test_a_build_cache_in_a_private_home_can_be_read(world, monkeypatch):
    write(world.path / "private/cache", {f"{ENTRY}-d": "output"})
    (world.path / "private").chmod(0o700)
    monkeypatch.setenv("GOCACHE", str(world.path / "private/cache"))
    assert world.shell(f"cat $GOCACHE/{ENTRY}-d") == "output"


@pytest.mark.parametrize(
    ("files", "is_used"),
    [
        ({"a/a.go": '// #include "../rate.h"\nimport "C"\n'}, False),
        ({"a/a.go": '// #cgo CFLAGS: -I${SRCDIR}/../include\nimport "C"\n'}, False),
        ({"a/a.go": "", "a/a.c": "#include <lib/rate.h>\n", "a/lib/rate.h": ""}, False),
        ({"a/a.go": "", "a/a.s": '#include "../rate.h"\n'}, False),
        ({"a/a.go": '// #include <rate.tab>\nimport "C"\n', "include/rate.tab": ""}, False),
        ({"a/a.go": '// #include <sys/types.h>\n// #include "own.h"\nimport "C"\n', "a/own.h": ""}, True),
    ],
    ids=["header", "search-path", "subfolder", "assembly", "found-by-a-flag", "own-and-system-headers"],
)
def test_the_build_cache_is_left_out_where_go_would_miss_a_changed_header(files, is_used, monkeypatch):
    with World(Isolation.PROCESS) as world:
        write(world.copy, {"go.mod": "module m\n", **files})
        write(world.path / "cache", {f"{ENTRY}-d": "output"})
        monkeypatch.setenv("GOCACHE", str(world.path / "cache"))
        assert bool(world.shell("echo $GOCACHE")) == is_used


def test_no_link_out_of_the_project_is_read_to_judge_the_build_cache(tmp_path):
    is_sound_for = next(cache.is_sound_for for cache in known_tools().caches if cache.variable == "GOCACHE")
    write(tmp_path, {"copy/a.go": "", "outside.go": ""})
    (tmp_path / "copy/b.go").symlink_to("a.go")
    assert is_sound_for(tmp_path / "copy")
    (tmp_path / "copy/c.go").symlink_to("../outside.go")
    assert not is_sound_for(tmp_path / "copy")


@pytest.mark.slow
def test_a_tool_from_go_install_is_on_path():
    require("go")
    with World(Isolation.NAMESPACE) as world:
        write(world.copy, {"go.mod": "module hello\n", "main.go": 'package main\nfunc main() { println("here") }\n'})
        assert world.shell("go install .; hello") == "here"


@pytest.mark.slow
def test_what_the_tests_of_another_project_printed_stays_unseen(tmp_path):
    require("go")
    secret = f"dummy-{os.urandom(8).hex()}"
    test = 'package p\nimport ("os"; "testing")\nfunc TestA(t *testing.T) { t.Log(os.Getenv("WORD")) }\n'
    write(tmp_path, {"go.mod": "module other\n", "a_test.go": test})
    for _ in range(2):
        done = subprocess.run(
            ["go", "test", "-v", "."], cwd=tmp_path, env=os.environ | {"WORD": secret}, capture_output=True
        )
    assert b"(cached)" in done.stdout
    with World(Isolation.NAMESPACE) as world:
        write(world.copy, {"go.mod": "module m\n"})
        search = f"find $GOCACHE/ /run/testguard/originals -name '*-d' -size -4 | xargs grep -l {secret}"
        assert world.shell(f"test -d $GOCACHE && echo mirrored; {search} || true") == "mirrored"
