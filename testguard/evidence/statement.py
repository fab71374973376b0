"""What a signature says: an in-toto Statement v1 with the standard test-result predicate."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from testguard.model.cases import Outcome
from testguard.model.frozen import Binding
from testguard.model.record import Record
from testguard.model.result import Decision

MAX_NAMED_TESTS = 10_000
"""A longer list is left out, never cut: `tests.json` has every name, and the statement covers it."""

_Verdict = Literal["PASSED", "WARNED", "FAILED"]


class _InToto(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True)


class Resource(_InToto):
    name: str
    digest: dict[str, str]
    annotations: dict[str, int] | None = None


class Predicate(_InToto):
    result: _Verdict
    configuration: list[Resource]
    url: str | None = None
    passed_tests: list[str] | None = None
    warned_tests: list[str] | None = None
    failed_tests: list[str] | None = None


class Statement(_InToto):
    type: Literal["https://in-toto.io/Statement/v1"] = Field(alias="_type")
    subject: list[Resource]
    predicate_type: Literal["https://in-toto.io/attestation/test-result/v0.1"]
    predicate: Predicate

    def files(self) -> dict[str, str]:
        return {item.name: item.digest["sha256"] for item in self.subject if "sha256" in item.digest}

    def is_about(self, binding: Binding) -> bool:
        commits = [item for item in self.subject if "sha256" not in item.digest]
        return commits == _tested(binding) and self.predicate.configuration == _configuration(binding)


def statement_for(record: Record, files: Mapping[str, str]) -> Statement:
    """Vouch for a judged bundle, whose files have these SHA-256 digests."""
    binding, trigger = record.manifest.binding, record.result.trigger
    names = _names_by_outcome(record)
    return Statement.model_validate(
        {
            "_type": "https://in-toto.io/Statement/v1",
            "subject": _tested(binding)
            + [Resource(name=name, digest={"sha256": files[name]}) for name in sorted(files)],
            "predicateType": "https://in-toto.io/attestation/test-result/v0.1",
            "predicate": Predicate(
                result=_verdict(record),
                configuration=_configuration(binding),
                url=trigger.url if trigger else None,
                passed_tests=_unless_too_many(names[Outcome.PASSED]),
                warned_tests=_unless_too_many(names[Outcome.FLAKY]),
                failed_tests=_unless_too_many(names[Outcome.FAILED]),
            ),
        }
    )


def _tested(binding: Binding) -> list[Resource]:
    return [
        Resource(name="candidate", digest={"gitCommit": binding.candidate}),
        Resource(name="tested-tree", digest={"gitTree": binding.tree}),
    ]


def _configuration(binding: Binding) -> list[Resource]:
    plan_digest = {"sha256": binding.plan.removeprefix("sha256:")}
    return [
        Resource(name="base", digest={"gitCommit": binding.base}),
        Resource(name="plan", digest=plan_digest, annotations={"rules": binding.rules}),
    ]


def _verdict(record: Record) -> _Verdict:
    """Other tools read WARNED as a pass, so a change that still waits for approval has FAILED."""
    result = record.result
    if result.decision is not Decision.ALLOW:
        return "FAILED"
    return "WARNED" if result.approval or result.counts.failed or result.counts.flaky else "PASSED"


def _names_by_outcome(record: Record) -> Mapping[Outcome | None, list[str]]:
    names = defaultdict(list)
    for tests in record.ledger.jobs:
        prefix = f"{tests.job}: " if len(record.ledger.jobs) > 1 else ""
        for test in tests.tests:
            names[test.outcome].append(prefix + test.id)
    return names


def _unless_too_many(names: list[str]) -> list[str] | None:
    return names if len(names) <= MAX_NAMED_TESTS else None
