from pathlib import Path

from testguard.isolation.toolchains import furnish
from testguard.model.plan import Isolation
from tests.isolation.world import World, write


def test_only_a_gradle_project_gets_the_cache_and_never_the_properties(tmp_path, monkeypatch):
    write(tmp_path / "real", {"caches/modules-2/a.jar": "jar", "gradle.properties": "token=dummy"})
    monkeypatch.setenv("GRADLE_USER_HOME", str(tmp_path / "real"))
    assert "GRADLE_RO_DEP_CACHE" not in furnish(tmp_path / "other").env
    env = furnish(tmp_path / "home", {"build.gradle"}).env
    assert Path(env["GRADLE_RO_DEP_CACHE"], "modules-2/a.jar").read_text() == "jar"
    assert not Path(env["GRADLE_USER_HOME"], "gradle.properties").exists()


def test_the_plans_options_add_to_those_that_name_the_home():
    with World(Isolation.PROCESS) as world:
        options = world.shell('echo "$JAVA_TOOL_OPTIONS"', env={"JAVA_TOOL_OPTIONS": "-Xmx1g"}).split()
        assert (options[0], options[-1]) == (f'-Duser.home="{world.sandbox.home}"', "-Xmx1g")
