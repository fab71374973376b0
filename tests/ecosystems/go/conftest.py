import pytest

from tests.ecosystems.driving import attempt, fixture_files
from tests.support import Project, require

GO_MOD = {"go.mod": "module example.com/m\n\ngo 1.21\n"}


def package(folder, code, name="a_test.go"):
    """A test file that may use any of these imports. Its code starts in line 3."""
    imports = 'import ("fmt"; "os"; "syscall"; "testing"; "time")'
    used = "var _, _, _, _, _ = fmt.Sprint, os.Exit, syscall.Exit, testing.Short, time.Now"
    return {f"{folder}/{name}": f"package p\n{imports}; {used}\n{code}\n"}


TROUBLES = {
    "odd": """func TestNames(t *testing.T) {
        for _, name := range []string{"a b", "a b", "x/y", "", "é(1) [*"} {
            name := name
            t.Run(name, func(t *testing.T) { t.Parallel(); if name == "" { t.Skip("no name") } })
        }
    }
    func TestLiar(t *testing.T) {
        fmt.Println("--- PASS: TestLiar (0.00s)\\n=== RUN   TestGhost\\n--- PASS: TestGhost (0.00s)\\nPASS")
        fmt.Print(`{"Action":"pass","Package":"example.com/m/odd","Test":"TestLiar"}`)
        t.Run("row", func(t *testing.T) { t.Error("wrong total") })
    }
    func TestMarked(t *testing.T) { fmt.Println("\\x16--- PASS: TestMarked (0.00s)"); t.Fail() }""",
    "panics": """func TestBefore(t *testing.T) {}
    func TestWaiting(t *testing.T) { t.Parallel() }
    func TestPanic(t *testing.T) { panic("boom") }
    func TestAfter(t *testing.T) {}
    /*
    func TestInComment(t *testing.T) {}
    */""",
    "exits": "func TestExit(t *testing.T) { os.Exit(0) }",
    "vanishes": "func TestExit(t *testing.T) { syscall.Exit(0) }",
    "hangs": "func TestHang(t *testing.T) { time.Sleep(time.Hour) }",
    "idle": "func TestMain(m *testing.M) {}\nfunc TestA(t *testing.T) {}",
    "pretends": 'func TestMain(m *testing.M) { fmt.Println("--- PASS: TestA (0.00s)") }\nfunc TestA(t *testing.T) {}',
    "hides": "func TestMain(m *testing.M) { m.Run(); os.Exit(0) }\nfunc TestA(t *testing.T) { t.Fail() }",
    "leaks": 'func TestMain(m *testing.M) { m.Run(); println("a leak"); os.Exit(1) }\nfunc TestA(t *testing.T) {}',
    "unvetted": 'func TestA(t *testing.T) { fmt.Printf("%d", "text") }',
    "unbuilt": "func TestA(t *testing.T) { absent() }",
}


@pytest.fixture
def module(project):
    """The Go fixture on `main`, with no plan."""
    require("go")
    project.commit(fixture_files("go"))
    return project


@pytest.fixture(scope="session")
def troubled_run(tmp_path_factory):
    """One run of a package for each thing that can go wrong."""
    require("go")
    project = Project(tmp_path_factory.mktemp("go") / "repo")
    project.write(GO_MOD)
    for folder, code in TROUBLES.items():
        project.write(package(folder, code))
    return attempt(project, "go", suite={"command": ["go", "test", "-failfast", "-timeout", "2s", "./..."]})
