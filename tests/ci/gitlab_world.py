"""A merge request on GitLab, whose jobs call `testguard ci` as the template does."""

import json

from tests.ci.worlds import PRIVATE_KEY, World, digest_in
from tests.forges import gitlab_server
from tests.forges.server import REPOSITORY, USERS, zipped


class GitLabWorld(World):
    def __init__(self, folder, server=gitlab_server.GitLabServer):
        super().__init__(server(folder))
        self.own_jobs = {"build": "success"}
        """The jobs of the project's own pipelines."""
        self.secrets = {"TESTGUARD_SIGNING_KEY": PRIVATE_KEY, "TESTGUARD_TOKEN": "bot-token"}
        self.request = self.server.request = {
            "iid": 1,
            "state": "opened",
            "author": gitlab_server.user("ana"),
            "source_branch": "change",
            "target_branch": "main",
            "source_project_id": 7,
            "target_project_id": 7,
            "web_url": f"{self.server.url}/{REPOSITORY}/-/merge_requests/1",
        }
        self.moved()

    def moved(self):
        self.request["sha"] = self.head
        self.server.add_pipeline(self.head, self.own_jobs)
        self.project.git("update-ref", "refs/merge-requests/1/head", self.head)

    def merged(self, commit):
        self.request.update(state="merged", merge_commit_sha=commit)

    def renumber(self):
        """The stand-in takes changes only for number 1, so the earlier merge request makes way."""
        number = len(self.server.other_requests) + 2
        self.server.other_requests.append(self.request | {"iid": number, "head_pipeline": None})
        self.server.other_notes[number], self.server.notes = self.server.notes, []
        self.request.update(state="opened", merge_commit_sha=None)

    def pushed(self, before, after):
        """The `ref` in the trigger's address replaces that of the push."""
        return self.hook(object_kind="push", ref="gate-branch", before=before, after=after)

    def is_green_on(self, commit):
        return "ALLOW" in self.server.commit_notes[commit][-1]["note"]

    def comment(self, login, body, action="create"):
        self.server.add_note(login, body)
        note = {"author_id": USERS[login], "note": body, "action": action}
        return self.hook(object_kind="note", object_attributes=note, merge_request={"iid": 1})

    def approve(self, login):
        return self.comment(login, f"testguard approve {digest_in(self.summary)}")

    def pipeline(self, source, number=None):
        number = str(number or next(self.server.ids))
        return {
            "CI_API_V4_URL": self.server.url + gitlab_server.API,
            "CI_SERVER_URL": self.server.url,
            "CI_JOB_TOKEN": "job-token",
            "CI_PIPELINE_SOURCE": source,
            "CI_PIPELINE_ID": number,
            "CI_PIPELINE_URL": f"{self.server.url}/pipelines/{number}",
        }

    def gate_pipeline(self, source):
        gate = {"CI_PROJECT_ID": "8", "CI_COMMIT_REF_PROTECTED": "true", "TESTGUARD_PROJECT": REPOSITORY}
        return self.pipeline(source) | gate

    def own_pipeline(self, kind="detached", commit=None):
        number = self.server.add_pipeline(commit or self.head, {}, "refs/merge-requests/1/head")["id"]
        return self.pipeline("merge_request_event", number) | {
            "CI_PROJECT_ID": "7",
            "CI_DEFAULT_BRANCH": "main",
            "CI_COMMIT_SHA": commit or self.head,
            "CI_MERGE_REQUEST_IID": "1",
            "CI_MERGE_REQUEST_EVENT_TYPE": kind,
            "CI_MERGE_REQUEST_PROJECT_PATH": REPOSITORY,
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
            "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": self.head if commit else "",
        }

    def hook(self, **payload):
        file = self.server.folder / f"hook-{next(self.server.ids)}.json"
        file.write_text(json.dumps(payload))
        return self.gate_pipeline("trigger") | {"TRIGGER_PAYLOAD": str(file)}

    def signal(self):
        return self.hook(object_kind="merge_request", object_attributes={"iid": 1, "action": "update", "oldrev": "1"})

    def dispatch(self, rerun=False):
        return self.gate_pipeline("web") | {"TESTGUARD_PULL_REQUEST": "1", "TESTGUARD_RERUN": json.dumps(rerun)}

    def start(self, event, **test_env):
        job = self._job("resolve", event | self.secrets)
        pin, self.resolve_log = job.folder / "out/pin.json", job.log
        handed_over = {"TESTGUARD_BASELINE": pin.with_name("baseline.zip")}
        event = event | handed_over | {"TESTGUARD_PIN": pin.read_text() if pin.exists() else ""}
        self.execute(event, **test_env)
        return event

    def execute(self, event, **test_env):
        if event["TESTGUARD_PIN"]:
            self.execute_log = self._job("execute", event | test_env).log

    def finish(self, event):
        return self._job("judge", event | self.secrets)

    def run(self, event=None, **test_env):
        return self.finish(self.start(event or self.signal(), **test_env))

    def _job(self, stage, env):
        number = next(self.server.ids)
        job = self.job(stage, env | {"CI_JOB_ID": number}, "--out", "out")
        stored = {"id": number, "name": f"testguard-{stage}", "pipeline": env["CI_PIPELINE_ID"]}
        self.server.jobs.append(stored | {"content": zipped(job.folder / "out", job.folder)})
        return job

    @property
    def green(self):
        states = [s["state"] for s in self.server.statuses if s["sha"] == self.head]
        return states[-1] == "success"

    @property
    def summary(self):
        by_bot = [note for note in self.server.notes if note["author"]["username"].startswith(("gate", "testguard"))]
        return max(by_bot, key=lambda note: note["updated_at"])["body"].partition("\n")[2]

    def lose_evidence(self):
        self.server.jobs.clear()
