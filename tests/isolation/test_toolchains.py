import pytest

from testguard.isolation.toolchains import without_logins
from tests.isolation.world import write
from tests.support import require

SETTINGS = """<settings><!-- dummy-secret -->
<servers><server><id>a</id><password>dummy-secret</password></server></servers>
<mirrors><mirror><id>a</id><url>https://me:dummy-secret@mirror.example/m2</url></mirror></mirrors>
<profiles><profile><properties/><id>p</id><properties><key>dummy-secret</key></properties></profile></profiles>
</settings>"""


@pytest.fixture
def real(world, monkeypatch):
    home = world.path / "home"
    write(home, {".m2/repository/org/a/1/a.jar": "jar", ".m2/repository/org/a/1/_remote.repositories": "old"})
    write(home, {".cargo/bin/tool": "#!/bin/sh\necho tool\n", ".cargo/registry/cache/index/a.crate": "crate"})
    write(
        home, {".m2/settings.xml": SETTINGS, ".cargo/credentials.toml": "dummy-secret", ".npmrc": "_auth=dummy-secret"}
    )
    write(world.copy, {"app/pom.xml": ""})
    monkeypatch.setenv("HOME", str(home))
    for name in ("CARGO_HOME", "MAVEN_USER_HOME"):
        monkeypatch.delenv(name, raising=False)
    return home


def test_caches_can_be_read_and_added_to_but_do_not_change(world, real):
    write(world.copy, {"Cargo.toml": ""})
    before = {path: path.is_file() and path.read_text() for path in real.rglob("*")}
    world.shell("cd ~/.m2/repository/org/a; mkdir 2; echo new > 2/a.jar; echo new > 1/_remote.repositories")
    world.shell("echo new > $CARGO_HOME/registry/cache/index/b.crate")
    script = "tool; cat ~/.m2/repository/org/a/*/a.jar $CARGO_HOME/registry/cache/index/*"
    assert world.shell(script, path=(real / ".cargo/bin",)) == "tool\njarnew\ncratenew"
    assert {path: path.is_file() and path.read_text() for path in real.rglob("*")} == before


def test_logins_stay_behind_unless_the_plan_passes_them(world, real):
    world.open(home_files=(".npmrc",))
    printed = world.shell("cat ~/.m2/settings.xml $CARGO_HOME/credentials.toml || true")
    assert "https://mirror.example/m2" in printed
    assert "dummy-secret" not in printed
    assert world.shell("cat ~/.npmrc") == "_auth=dummy-secret"


@pytest.mark.parametrize(
    ("name", "text", "kept"),
    [
        (".npmrc", "@a:registry=https://r.example\r\n//r.example/:_authToken=x\r\n", "@a:registry=https://r.example\n"),
        ("pip.conf", "[global]\nindex-url = https://me:x@r.example\n", "[global]\nindex-url = https://r.example\n"),
        (
            "config.toml",
            '[registries.a]\ntoken = "x"\nindex = "r"\n[env]\nKEY = "x"',
            '[registries.a]\nindex = "r"\n[env]\n',
        ),
    ],
)
def test_only_known_settings_are_kept(name, text, kept):
    assert without_logins(name, text) == kept


@pytest.mark.slow
def test_cargo_builds_and_java_finds_the_throwaway_home(namespace):
    require("cargo", "java")
    manifest = '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n'
    write(namespace.copy, {"Cargo.toml": manifest, "src/main.rs": 'fn main() { println!("built") }'})
    assert namespace.shell("cargo run -q --offline") == "built"
    assert f"user.home = {namespace.sandbox.home}\n" in namespace.shell("java -XshowSettings:properties -version")
