"""Any language: a command that writes JUnit XML, and scenarios that are played against a live server."""

from testguard.adapters.ecosystem import Ecosystem, Part, RunnerEntry

ECOSYSTEM = Ecosystem(
    # Languages that have no ecosystem of their own.
    sources=frozenset({".rb", ".php", ".cs", ".swift"}),
    measured_together=frozenset({".c", ".cc", ".cpp"}),
    toolchain=Part(f"{__name__}.toolchain:TOOLCHAIN"),
    provisions=Part(f"{__name__}.provisions:PROVISIONS"),
    runners=(
        RunnerEntry(
            name="junit",
            title="JUnit XML",
            runner=Part(f"{__name__}.runners.junit:RUNNER"),
            harness=Part(f"{__name__}.harness:HARNESS"),
            needed_keys=("command", "reports"),
        ),
        RunnerEntry(
            name="scenario",
            title="scenarios",
            runner=Part(f"{__name__}.runners.scenario:RUNNER"),
            harness=Part(f"{__name__}.harness:HARNESS"),
            comparison=Part(f"{__name__}.runners.scenario.comparison:compare_scenarios"),
            needed_keys=("scenarios", "console"),
            judges_services=True,
            own_keys=("scenarios", "client", "clock"),
        ),
    ),
)
