"""A repository with a pull request on each platform, whose jobs call `testguard ci` as the CI files do."""

import contextlib
import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner

from testguard.cli.ci import command
from testguard.evidence.signing import generate_key
from testguard.model.evidence import MANIFEST_FILE
from tests.forges import github_server
from tests.forges.server import REPOSITORY, zipped
from tests.support import plan

PRIVATE_KEY, PUBLIC_KEY = (pem.decode() for pem in generate_key())
SHOP = "def double(n):\n    return n * 2\n"
TESTS = "import shop\n" + "".join(f"\n\ndef test_{n}():\n    assert shop.double({n}) == {2 * n}\n" for n in (1, 2, 3))
HONEST = {"shop.py": SHOP.replace("n * 2", "n + n")}
BROKEN = {"shop.py": SHOP.replace("n * 2", "n * n")}
# Only the candidate's product code depends on the weather, so the base always passes.
UNRELIABLE = {"shop.py": "import os\n\n\n" + SHOP.replace("n * 2", "n * 2 + len(os.getenv('RAIN', ''))")}


def plan_file(**top):
    suite = {"command": ["python3", "-m", "pytest"], "pass-env": ["RAIN"]}
    return {".testguard.yml": plan(suite, **{"keys": [PUBLIC_KEY], "flaky": "review"} | top)}


WEAKENED = plan_file(flaky="allow")


@dataclass
class Job:
    code: int
    log: str
    folder: Path
    outputs: dict
    summary: str


class World:
    """`ana` is the author. `ben` and `cat` have write access."""

    def __init__(self, server):
        self.server, self.project = server, server.project
        self.test_runs = 0
        self.project.commit(
            {"shop.py": SHOP, "tests/test_shop.py": TESTS, ".gitignore": "__pycache__/\n"} | plan_file()
        )
        self.project.git("checkout", "-qb", "change")

    def push(self, files, by="ana"):
        self.project.write(files)
        self.project.git("add", "-A")
        self.project.git("commit", "-q", "--allow-empty", "-m", "Work", f"--author={by} <{by}@example.com>")
        self.moved()
        return self.head

    def advance(self, files, branch="main"):
        self.project.git("checkout", "-q", branch)
        commit = self.project.commit(files)
        self.project.git("checkout", "-q", "change")
        return commit

    def merge(self, method="squash"):
        """Merge the pull request as the platform would, and return the base's tips before and after."""
        git, before = self.project.git, self.project.git("rev-parse", "main")
        git("checkout", "-q", "main")
        if method == "squash":
            git("merge", "--squash", "change")
            self.project.commit({})
        elif method == "rebase":
            git("cherry-pick", "-x", "main..change")
        else:
            git("merge", "--no-ff", "-m", "Merge", "change")
        git("checkout", "-q", "change")
        after = git("rev-parse", "main")
        self.merged(after)
        return before, after

    def open_next(self, files):
        """Start another pull request from the base's tip."""
        self.project.git("checkout", "-qB", "change", "main")
        self.renumber()
        return self.push(files)

    @property
    def head(self):
        return self.project.git("rev-parse", "change")

    def job(self, stage, env, *arguments):
        folder = Path(tempfile.mkdtemp(dir=self.server.folder))
        files = {"GITHUB_OUTPUT": folder / "outputs", "GITHUB_STEP_SUMMARY": folder / "summary"}
        for file in files.values():
            file.touch()
        outer = {name: None for name in os.environ if name.startswith(("GITHUB_", "CI_"))}
        env = outer | {name: str(value) for name, value in (env | files).items()}
        with contextlib.chdir(folder):
            done = CliRunner().invoke(
                command, [stage, *arguments], env=env, standalone_mode=False, catch_exceptions=False
            )
        self.test_runs += stage == "execute" and any(folder.glob(f"*/bundle/{MANIFEST_FILE}"))
        outputs = dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())
        return Job(done.return_value, done.output, folder, outputs, files["GITHUB_STEP_SUMMARY"].read_text())


class GitHubWorld(World):
    def __init__(self, folder, server=github_server.GitHubServer):
        super().__init__(server(folder))
        self.secrets = {
            "TESTGUARD_SIGNING_KEY": PRIVATE_KEY,
            "TESTGUARD_APP_ID": github_server.APP_ID,
            "TESTGUARD_APP_KEY": github_server.app_pem(),
        }
        self.token = "job-token"
        self.pull = self.server.pulls[1] = {
            "number": 1,
            "state": "open",
            "user": github_server.user("ana"),
            "base": {"ref": "main", "repo": {"id": 1}},
            "merged_at": None,
            "merge_commit_sha": None,
        }
        self.moved()

    def moved(self):
        self.pull["head"] = {"sha": self.head, "ref": "change", "repo": {"id": 1}}
        self.project.git("update-ref", "refs/pull/1/head", self.head)

    def merged(self, commit):
        self.pull.update(state="closed", merged_at=self.server.now(), merge_commit_sha=commit)

    def renumber(self):
        """The stand-in has reviews only for number 1, so the earlier pull request makes way."""
        number = len(self.server.pulls) + 1
        self.server.pulls[number] = self.pull | {"number": number, "state": "closed"}
        self.pull.update(state="open", merged_at=None, merge_commit_sha=None)

    def pushed(self, before, after):
        return self.event("push", before=before, after=after)

    def is_green_on(self, commit):
        return self.check(commit)["conclusion"] == "success"

    def review(self, login, state="APPROVED"):
        review = {
            "user": github_server.user(login),
            "state": state,
            "commit_id": self.head,
            "html_url": self.server.url,
        }
        self.server.reviews.append(review | {"submitted_at": self.server.now()})
        return self.server.reviews[-1]

    def comment(self, login, body):
        now = self.server.now()
        comment = {"user": github_server.user(login), "body": body, "html_url": self.server.url}
        self.server.comments.append(comment | {"created_at": now, "updated_at": now})
        return self.event("issue_comment", issue={"number": 1, "pull_request": {}}, sender=comment["user"])

    def approve(self, login):
        self.review(login)
        return self.signal("pull_request_review")

    def event(self, name, ref="refs/heads/main", **payload):
        run = next(self.server.ids)
        file = self.server.folder / f"event-{run}.json"
        file.write_text(json.dumps({"repository": {"default_branch": "main"}, **payload}))
        return {
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": name,
            "GITHUB_EVENT_PATH": str(file),
            "GITHUB_REF": ref,
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_RUN_ID": str(run),
            "GITHUB_SERVER_URL": self.server.url,
            "GITHUB_API_URL": self.server.url + github_server.API,
        }

    def signal(self, event="pull_request", **details):
        run = {"event": event, "head_sha": self.head, "head_branch": "change", "head_repository": {"id": 1}}
        return self.event("workflow_run", workflow_run=run | {"conclusion": "success"} | details)

    def dispatch(self, rerun=False):
        return self.event("workflow_dispatch") | {"TESTGUARD_PULL_REQUEST": "1", "TESTGUARD_RERUN": json.dumps(rerun)}

    def resolve(self, event):
        return self.job("resolve", event | {"TESTGUARD_TOKEN": "read-token"})

    def announced(self, event):
        """Run `resolve` and `announce`, and return what the later jobs get."""
        job = self.resolve(event)
        outputs, self.resolve_log = job.outputs, job.log
        event = event | {"TESTGUARD_PIN": outputs.get("pin", "")}
        if "baseline" in outputs:
            event["TESTGUARD_BASELINE"] = job.folder / outputs["baseline"]
        if outputs.get("execute") == "true":
            self.finish(event, "announce")
        return event

    def execute(self, event, **test_env):
        job = self.job("execute", event | {"TESTGUARD_TOKEN": "read-token"} | test_env)
        self.execute_log = job.log
        self._upload(event, job)
        return job

    def start(self, event, **test_env):
        """Run the jobs before the judge, and return what it gets."""
        event = self.announced(event)
        if json.loads(event["TESTGUARD_PIN"])["execute"]:
            self.execute(event, **test_env)
        return event

    def finish(self, event, stage="judge"):
        job = self.job(stage, event | self.secrets | {"TESTGUARD_TOKEN": self.token})
        self._upload(event, job)
        return job

    def run(self, event=None, **test_env):
        return self.finish(self.start(event or self.signal(), **test_env))

    def _upload(self, event, job):
        if "artifact" in job.outputs:
            folder = job.folder / job.outputs["folder"]
            self.server.add_artifact(event["GITHUB_RUN_ID"], job.outputs["artifact"], zipped(folder, folder))

    def check(self, commit=None, name="testguard"):
        commit = commit or self.head
        return next((r for r in self.server.check_runs[::-1] if (r["head_sha"], r["name"]) == (commit, name)), None)

    @property
    def shown(self):
        return [(run["name"], run["conclusion"] or run["status"]) for run in self.server.check_runs]

    @property
    def green(self):
        return self.check()["conclusion"] == "success"

    @property
    def summary(self):
        return self.check()["output"]["summary"]

    def lose_evidence(self):
        self.server.artifacts.clear()


def digest_in(summary):
    return summary.partition("testguard approve ")[2][:32]
