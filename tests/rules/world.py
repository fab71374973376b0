"""Facts built in memory, so that the rules can be tried on thousands of cases."""

from datetime import UTC, date, datetime

from testguard.analysis.facts import known_wordings
from testguard.model.cases import Case, Outcome, Report
from testguard.model.evidence import Attempt, Exit, Manifest
from testguard.model.facts import Analysis, DiffFacts, Facts, JobFacts, Reading
from testguard.model.frozen import Binding, FrozenPlan, Job, Obligation
from testguard.model.measures import Measures
from testguard.model.plan import Plan
from testguard.model.source import Overlay
from testguard.model.succession import Declaration, Edit, Fate, Succession, TestChanges
from testguard.pipeline.stages import judge_facts

TODAY = date(2030, 6, 1)
BINDING = Binding(base="b" * 40, candidate="c" * 40, tree="t" * 40, plan="sha256:0", rules=1)


def case(test, outcome):
    """`test` reads FILE::NAME[ROW]."""
    path, _, name = test.partition("::")
    return Case(test, Outcome(outcome), path, (name.partition("[")[0],), message=f"{test} said so")


def declared(test):
    return Declaration(case(test, "listed").path, case(test, "listed").names, 1, 2)


def succession(old, new, fate="kept", **fields):
    test = declared(old)
    said = {
        "reason": "checks less than before" if fate == "weakened" else f"is {fate}",
        "path": test.path,
        "line": test.line,
    }
    said |= {name: fields.pop(name) for name in Edit._fields if name in fields}
    return Succession(test, tuple(map(declared, new)), () if fate == "kept" else (Edit(Fate(fate), **said),), **fields)


class World:
    def __init__(self, suite=None, **top):
        self.plan = Plan.model_validate(
            {"version": 1, "suites": {"unit": {"runner": "pytest", **(suite or {})}}, **top}
        )
        self.readings = []
        self.successions = []
        self.added = []
        self.harness = ()
        self.replay = Overlay()
        self.facts = {}
        self.job_facts = {}

    def attempt(self, purpose, outcomes, *, environment=None, code=None, stop="exited", problems=(), **fields):
        reading = {key: fields.pop(key) for key in ("earlier", "asked", "coverage", "artifacts") if key in fields}
        ended = {key: fields.pop(key) for key in ("reason", "unclean_services") if key in fields}
        skipped_files = frozenset(fields.pop("skipped_files", ()))
        attempt = Attempt(
            **{"isolation": "namespace", "tree": purpose if purpose in ("listing", "baseline") else "tested"} | fields,
            id=f"a{len(self.readings)}",
            job=Job(suite="unit", environment=environment),
            purpose=purpose,
            command=("pytest",),
            root="/repo",
            started=datetime(2030, 1, 1, tzinfo=UTC),
            exit=Exit(stop=stop, code=int("failed" in outcomes.values()) if code is None else code, **ended),
        )
        report = Report([case(*item) for item in outcomes.items()], tuple(problems), skipped_files)
        self.readings.append(Reading(attempt, report, **reading))
        return self

    def listed(self, *tests, environment=None):
        return self.attempt("listing", dict.fromkeys(tests, "listed"), environment=environment)

    def ran(self, outcomes, **fields):
        return self.attempt("candidate", outcomes, **fields)

    def judge(self, review=None):
        return judge_facts(self._facts(), review)[0]

    def ledger(self):
        return judge_facts(self._facts())[1]

    def _facts(self):
        names = {
            "suite": self.plan.suites,
            "requirement": self.plan.requirements,
            "threshold": self.plan.thresholds.model_dump(exclude_none=True),
            "fault": [fault.patch for fault in self.plan.faults],
        }
        obligations = [
            Obligation(kind=kind, name=name, selected=True, reason="", origin="")
            for kind in names
            for name in names[kind]
        ]
        frozen = FrozenPlan(binding=BINDING, derived=False, plan=self.plan, obligations=obligations)
        analysis = Analysis(TestChanges(tuple(self.successions), tuple(self.added)), self.harness, self.replay)
        due = {("replay", ""): 1} if self.replay.needed else {}
        jobs = [
            JobFacts(
                job,
                frozen.suite(job),
                ("pytest",),
                analysis,
                [r for r in self.readings if r.attempt.job == job],
                due,
                **self.job_facts,
            )
            for job in frozen.jobs()
        ]
        defaults = {
            "proposed": self.plan,
            "diff": DiffFacts(self.harness),
            "measures": Measures(),
            "base_measures": Measures(),
            "changed_paths": frozenset(),
            "changed_code": {},
            "applicable_faults": tuple(names["fault"]),
            "manifest": Manifest(binding=BINDING),
        }
        return Facts(frozen=frozen, jobs=jobs, wordings=known_wordings(), today=TODAY, **defaults | self.facts)


def said(result):
    return sorted({str(finding.code) for finding in result.findings})
