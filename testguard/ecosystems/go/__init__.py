"""Go, tested with `go test`."""

from testguard.adapters.ecosystem import CoverageFormat, Ecosystem, Part, ReportFormat, RunnerEntry

ECOSYSTEM = Ecosystem(
    sources=frozenset({".go"}),
    toolchain=Part(f"{__name__}.toolchain:TOOLCHAIN"),
    runners=(
        RunnerEntry(
            name="go",
            title="Go",
            runner=Part(f"{__name__}.runners.gotest:RUNNER"),
            harness=Part(f"{__name__}.harness:HARNESS"),
            markers=("_test.go",),
            recipe=Part(f"{__name__}.first_plan:go_recipe"),
            report=ReportFormat(
                "test2json",
                Part(f"{__name__}.reports.events:read_events"),
                start=r'\{("(Time|ImportPath)": ?"[^"]*", ?)?"Action": ?"',
            ),
        ),
    ),
    coverage=CoverageFormat(
        "coverprofile",
        start=r"mode: (set|count|atomic)\b",
        read=Part(f"{__name__}.reports.profile:read_profile"),
        locate=Part(f"{__name__}.reports.profile:locate_profile"),
    ),
)
