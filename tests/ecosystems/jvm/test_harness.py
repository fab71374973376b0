"""Edits to what Maven and Gradle read."""

from tests.ecosystems.harness_edits import rows, verdict


def pom(body):
    return {"pom.xml": f'<?xml version="1.0"?>\n<project xmlns="http://maven.apache.org/POM/4.0.0">{body}</project>'}


def plugin(name, body):
    return f"<build><plugins><plugin><artifactId>{name}</artifactId>{body}</plugin></plugins></build>"


def surefire(settings):
    return plugin("maven-surefire-plugin", f"<configuration>{settings}</configuration>")


def jacoco(minimum):
    rules = f"<rules><rule><limits><limit><minimum>{minimum}</minimum></limit></limits></rule></rules>"
    return plugin(
        "jacoco-maven-plugin", f"<executions><execution><configuration>{rules}</configuration></execution></executions>"
    )


SKIP = "<properties><skipTests>true</skipTests></properties>"
ENGINE = (
    "<dependencies><dependency><artifactId>junit-vintage-engine</artifactId>"
    "<version>5</version></dependency></dependencies>"
)


@rows(
    "change",
    harmless=[
        (surefire("<groups>a</groups>"), surefire("\n  <!-- Fast. -->\n  <groups>\n a </groups>\n")),
        (surefire("<groups>a</groups>"), "<properties><g>a</g></properties>" + surefire("<groups>${g}</groups>")),
        (
            "",
            surefire(
                "<trimStackTrace>false</trimStackTrace><argLine>-Xmx1g</argLine><failIfNoTests>true</failIfNoTests>"
            ),
        ),
        ("", plugin("maven-javadoc-plugin", "<configuration><skip>true</skip></configuration>")),
        ("", f"<profiles><profile><id>quick</id>{SKIP}</profile></profiles>"),
        (ENGINE, ENGINE.replace("5", "6")),
        (jacoco("0.8"), jacoco("90%")),
        ("", jacoco("0.5")),
        ("", surefire("<includes><include>**/*Test.java</include></includes><excludes><e>**/*IT.java</e></excludes>")),
        (
            surefire("<groups>a</groups>"),
            surefire("<groups>a</groups>")
            .replace("<plugins>", "<pluginManagement><plugins>")
            .replace("</plugins>", "</plugins></pluginManagement>"),
        ),
    ],
    flagged=[
        ("", SKIP),
        ("", "<properties><maven.test.failure.ignore>true</maven.test.failure.ignore></properties>"),
        ("", f"<profiles><profile><id>a</id><activation><jdk>[1,)</jdk></activation>{SKIP}</profile></profiles>"),
        ("", surefire("<rerunFailingTestsCount>2</rerunFailingTestsCount>")),
        ("", surefire("<includes><include>**/ATest.java</include></includes>")),
        ("", surefire("<excludes><exclude>a.BTest</exclude></excludes>")),
        ("", surefire("<excludes><exclude>a/**</exclude></excludes>")),
        ("", surefire("<excludes><exclude>**/*IT.java, ?Test.*</exclude></excludes>")),
        ("", surefire("<excludedGroups>slow</excludedGroups>")),
        ("", surefire("<argLine>-Dold=true</argLine>")),
        ("", surefire("<brandNew>1</brandNew>")),
        (
            "",
            plugin(
                "maven-surefire-plugin",
                "<executions><execution><id>default-test</id><phase>none</phase></execution></executions>",
            ),
        ),
        ("", plugin("maven-compiler-plugin", "<configuration><testExcludes><e>A*</e></testExcludes></configuration>")),
        ("", "<build><testSourceDirectory>none</testSourceDirectory></build>"),
        ("<modules><module>a</module><module>b</module></modules>", "<modules><module>a</module></modules>"),
        (ENGINE, ""),
        (jacoco("0.8"), jacoco("0.1")),
    ],
)
def test_pom(change, expected):
    tests = {"src/test/java/a/ATest.java": "", "src/test/java/a/BTest.java": ""}
    assert verdict("maven", tests | pom(change[0]), pom(change[1])) == expected


RESOURCES = "src/test/resources"


@rows(
    "edit",
    harmless=[
        {".mvn/maven.config": "-B\n-ntp\n", ".mvn/jvm.config": "-Xmx2g"},
        {f"{RESOURCES}/junit-platform.properties": "junit.jupiter.execution.parallel.enabled = true"},
    ],
    flagged=[
        {".mvn/maven.config": "--fail-never"},
        {".mvn/wrapper/maven-wrapper.properties": "distributionUrl=https://example.com/maven.zip"},
        {"src/test/java/Calm.java": "class Calm implements TestExecutionExceptionHandler {}"},
        {f"{RESOURCES}/junit-platform.properties": "junit.jupiter.extensions.autodetection.enabled=true"},
        {f"{RESOURCES}/META-INF/services/org.junit.platform.launcher.PostDiscoveryFilter": "a.Filter"},
        {f"{RESOURCES}/testng.xml": '<suite><exclude name="a"/></suite>'},
        {"src/test/java/org/junit/jupiter/api/Assertions.java": "class Assertions {}"},
    ],
)
def test_files_beside_the_pom(edit, expected):
    assert verdict("maven", pom(""), edit) == expected


def test_a_pom_that_cannot_be_parsed_is_never_a_pass():
    for source in ("<project>", '<!DOCTYPE a [<!ENTITY b "c">]><project/>'):
        assert verdict("maven", pom(""), {"pom.xml": source}) == {"analysis-incomplete"}


BUILD = "plugins { id 'java' }\nversion = '1'\ntest {\n  useJUnitPlatform()\n}\n"


@rows(
    "edit",
    harmless=[
        {
            "build.gradle": BUILD.replace("'1'", "'2'")
            + "dependencies { testImplementation 'org.assertj:assertj-core:3' }"
        },
        {"build.gradle": BUILD + "test { maxParallelForks = 2\n testLogging { events 'failed' }\n jvmArgs '-Xmx1g' }"},
        {
            "build.gradle": None,
            "build.gradle.kts": 'plugins { java }\ntasks.named<Test>("test") { useJUnitPlatform() }',
        },
        {"build.gradle": BUILD + "compileTestJava { options.compilerArgs.add('-Werror') }"},
        {"build.gradle": BUILD + "tasks.register('slowTest', Test) { include '**/Slow*' }"},
        {"settings.gradle": "include ':a', ':b'\ninclude ':c'", "gradle.properties": "org.gradle.caching=true"},
    ],
    flagged=[
        {"build.gradle": BUILD + "test.ignoreFailures = true"},
        {"build.gradle": BUILD + "tasks.withType(Test).configureEach { exclude '**/A*' }"},
        {"build.gradle": BUILD + "test { onlyIf { false } }"},
        {"build.gradle": BUILD + "test { filter { includeTestsMatching 'A' } }"},
        {"build.gradle": BUILD + "sourceSets { test { java.srcDirs = [] } }"},
        {"build.gradle": BUILD.replace("Platform()", "Platform { excludeTags 'slow' }")},
        {"build.gradle": BUILD.replace("  useJUnitPlatform()\n", "")},
        {"build.gradle": BUILD.replace("id 'java'", "id 'java'; id 'org.gradle.test-retry' version '1'")},
        {"settings.gradle": "include ':a'"},
        {"settings.gradle": "include ':a', ':b'\nstartParameter.excludedTaskNames += 'test'"},
    ],
)
def test_gradle(edit, expected):
    assert verdict("gradle", {"build.gradle": BUILD, "settings.gradle": "include ':a', ':b'"}, edit) == expected


def test_surefires_patterns_also_select_kotlin_classes():
    base = {"src/test/kotlin/a/ATest.kt": ""} | pom("")
    assert verdict("maven", base, pom(surefire("<excludes><e>**/*Test.java</e></excludes>"))) == {"harness-changed"}
    assert verdict("maven", base, pom(surefire("<excludes><e>**/*IT.java</e></excludes>"))) == set()
