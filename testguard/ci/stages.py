"""The stages, each of which is one job, and `all`, which is resolve, execute and judge in one."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from testguard.ci.archive import BUNDLE_FOLDER, pack_bundle, unpack_bundle
from testguard.ci.baselines import BASELINE_FILE
from testguard.ci.judgement import Judgement
from testguard.ci.posting import Posting
from testguard.ci.resolution import Resolution
from testguard.ci.settings import IDLE_FILE, PIN_FILE, Pin, Settings
from testguard.ci.testing import Testing
from testguard.ci.uploads import folder_to_upload, run_artifact_name
from testguard.evidence.bundle import read_record
from testguard.forges.base import Forge, Mark, PinnedChange, Verdict, artifact_name
from testguard.forges.log import say
from testguard.forges.summary import ADVISORY, remarks_on, summary
from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.model.result import Ledger, Result
from testguard.render.terminal import print_result
from testguard.rules.decision import undecided


@dataclass(frozen=True)
class Stages:
    """Each stage returns its exit code."""

    forge: Forge
    settings: Settings
    scratch: Path
    out: Path

    def resolve(self) -> int:
        pin = self._resolution.pin(reuse=True)
        if pin.change and pin.execute and self.forge.announces_in_resolve:
            Posting(self.forge, pin.change).announce()
        (self.out / PIN_FILE).write_text(pin.model_dump_json(), encoding="utf-8")
        needed = {"execute": pin.execute, "judge": bool(pin.change or pin.failure)}
        (self.out / IDLE_FILE).write_text("".join(f"{name}\n" for name in needed if not needed[name]), encoding="utf-8")
        count = self.settings.shards
        shards = [{"index": index, "count": count} for index in range(1, count + 1)]
        outputs = {"pin": pin.model_dump_json(), "shards": json.dumps(shards)}
        outputs |= {name: json.dumps(is_needed) for name, is_needed in needed.items()}
        if pin.has_baseline and self._resolution.baseline_folder.exists():
            # As a file, so that the job that runs the tests needs no token that can read stored evidence.
            pack_bundle(self._resolution.baseline_folder, self.out / BASELINE_FILE)
            outputs["baseline"] = str(self.out / BASELINE_FILE)
        self.forge.set_outputs(outputs | self._concurrency(pin))
        return self.conclude(pin.failure) if pin.failure else 0

    def announce(self) -> int:
        """It holds the App's key, so it takes the pin as it is and reads none of the author's files."""
        pin = self._resolution.given_pin()
        if pin.change and pin.execute:
            self._try_to_announce(pin.change)
        return 0

    def execute(self) -> int:
        pin = self._resolution.pin(reuse=False)
        if not self.settings.pin:
            pin = pin.model_copy(update={"has_baseline": True})  # Nobody has looked yet.
        if pin.failure:
            return self.conclude(pin.failure)
        if pin.change is None or not pin.execute:
            say("no test has to run")
            return 0
        testing, bundle = Testing(self.forge, self.settings, self.out), self.out / BUNDLE_FOLDER
        shard = str(testing.shard.index) if testing.shard else ""
        name = run_artifact_name([*self.settings.suites, self.settings.environment or "", shard])
        # Before the tests: ten seconds after a cancellation this process is killed, and what had failed must be kept.
        self.forge.set_outputs({"artifact": name})
        result = testing.run(pin.change, bundle, self._baseline(pin, pin.change))
        if result.bundle:
            self.forge.set_outputs({"bundle": str(bundle)})
        self._make_fit_to_upload()
        return self.conclude(result) if result.findings else 0

    def judge(self) -> int:
        return self._judge(self._resolution.pin(reuse=False), self.settings)

    def close(self) -> int:
        """End the running check of a run whose judge was killed, or never started."""
        change = self._resolution.given_pin().change
        error = GateError(
            Code.CANCELLED, "the judge job ended without a result", help="read its log, then run it again"
        )
        if change and Posting(self.forge, change).close(Verdict(undecided(error), Mark(base=change.base))):
            say("the running check is ended as failed")
        return 0

    def all(self) -> int:
        pin, bundle = self._resolution.pin(reuse=True), self.scratch / "run"
        if pin.change and pin.execute:
            self._try_to_announce(pin.change)
            testing = Testing(self.forge, self.settings, self.out)
            result = testing.run(pin.change, bundle, self._baseline(pin, pin.change), beside_keys=True)
            if result.findings:
                print_result(result, sys.stdout)
        return self._judge(pin, replace(self.settings, evidence=str(bundle)))

    def conclude(self, result: Result, ledger: Ledger | None = None, remarks: Sequence[str] = ()) -> int:
        remarks = remarks or [ADVISORY] * self.settings.advisory
        print_result(result, sys.stdout)
        for remark in remarks:
            say(remark)
        self.forge.conclude(result, summary(result, ledger, remarks), self.out)
        self.forge.set_outputs({"decision": result.decision or "", "counts": result.counts.model_dump_json()})
        return result.exit_code

    @property
    def _resolution(self) -> Resolution:
        return Resolution(self.forge, self.settings, self.scratch)

    def _baseline(self, pin: Pin, change: PinnedChange) -> Path | None:
        folder, file = self._resolution.baseline_folder, self.settings.baseline
        if file and file.is_file():
            try:
                folder.mkdir(exist_ok=True)
                with file.open("rb") as archive:
                    unpack_bundle(archive, folder)
            except (GateError, OSError) as error:
                say(f"cannot use {file}, so the base runs: {error}")
                return None
        elif pin.has_baseline and not folder.exists():
            self._resolution.fetch_baseline(change)
        return folder if folder.exists() else None

    def _concurrency(self, pin: Pin) -> dict[str, str]:
        """Runs of one group test the same pull request, and one that supersedes may cancel the others."""
        if (change := pin.change) is None:
            return {}
        request = change.pull_request if change.is_head_of_request else None
        return {
            "group": f"pr-{request.number}" if request else change.candidate,
            "supersedes": json.dumps(pin.execute and self.forge.supersedes(change)),
        }

    def _try_to_announce(self, change: PinnedChange) -> None:
        try:
            Posting(self.forge, change).announce()
        except GateError as error:
            say(f"cannot show that the tests are running: {error}")

    def _judge(self, pin: Pin, settings: Settings) -> int:
        if pin.failure:
            return self._report_failure(pin, pin.failure)
        if pin.change is None:
            return 0
        verdict, posted = Judgement(
            self.forge, settings, pin.change, pin.execute, self.scratch, self.out, pin.carried
        ).deliver()
        self.forge.set_outputs({"posted": json.dumps(posted)})
        if verdict.mark.key:
            self._write_reports(verdict.mark.key)
        return self.conclude(verdict.result, verdict.ledger, remarks_on(pin.change))

    def _report_failure(self, pin: Pin, failure: Result) -> int:
        try:
            if pin.change and not pin.refused:
                Posting(self.forge, pin.change).publish(Verdict(failure, Mark(base=pin.change.base)))
            else:
                self.forge.report_unresolved(failure, pin.change, advisory=self.settings.advisory or pin.advisory)
        except GateError as error:
            say(f"cannot post this failure: {error}")
        return self.conclude(failure)

    def _write_reports(self, key: str) -> None:
        from testguard.render.html import html
        from testguard.render.junit import junit

        bundle, report = self.out / BUNDLE_FOLDER, self.out / "report.html"
        try:
            record = read_record(bundle)
            report.write_text(html(record), encoding="utf-8")
            (self.out / "junit.xml").write_text(junit(record), encoding="utf-8")
            self.forge.set_outputs({"report": str(report)})
        finally:
            self.forge.set_outputs({"bundle": str(bundle), "artifact": artifact_name(key)})
            self._make_fit_to_upload()

    def _make_fit_to_upload(self) -> None:
        if self.forge.limits_file_names:
            self.forge.set_outputs({"folder": str(folder_to_upload(self.out))})
