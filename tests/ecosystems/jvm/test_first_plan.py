from tests.ecosystems.first_plans import recipe, steps


def test_maven_fetches_the_plugins_of_every_phase_that_the_command_reaches():
    [unit], [both] = (recipe("maven", {"pom.xml": ""}, ".", ("mvn", goal)).steps for goal in ("test", "verify"))
    assert ("verify" in unit, "verify" in both) == (False, True)
    assert "-Dit.test=*IT*#noSuchTest" in both


def test_a_wrapper_is_preferred_and_an_old_gradle_gets_the_network():
    assert recipe("maven", {"mvnw": "", "a/pom.xml": ""}, "a").steps[0][0] == "../mvnw"
    properties = "gradle/wrapper/gradle-wrapper.properties"
    dry_run = "--no-daemon test --test-dry-run || true"
    new = steps("gradle", {"gradlew": "", properties: "gradle-8.10-bin.zip"})
    assert new == ["./gradlew --version", f"sh -c ./gradlew {dry_run}"]
    old = recipe("gradle", {"gradlew": "", properties: "gradle-7.6.1-bin.zip"})
    assert (old.steps, old.network) == ([["./gradlew", "--version"]], True)
    assert steps("gradle", {properties: "gradle-7.6.1-bin.zip"}) == [f"sh -c gradle {dry_run}"]
