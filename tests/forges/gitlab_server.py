"""A stand-in for what the gate's jobs ask of GitLab, with the judged project (id 7) and the gate project (id 8).

It rejects what GitLab's own description of its API rejects. Its rules for statuses and notes follow GitLab's source.
"""

import re

from tests.forges.gitlab_description import API, misfit_of_reply, operations, violation
from tests.forges.server import REPOSITORY, USERS, WRITERS, Reply, Server, route

PROJECT = f"{API}/projects/(?:7|acme%2Fshop)"
REQUEST = f"{PROJECT}/merge_requests/1"
GRAPHQL = "/api/graphql"
FORBIDDEN = Reply({"message": "403 Forbidden"}, 403)

_HELD_UP_BY = ("running", "failed", "canceled", "scheduled")


def user(login):
    return {"id": USERS[login], "username": login, "name": login.title()}


class GitLabServer(Server):
    git_passwords = ("job-token",)

    def __init__(self, folder):
        operations()
        super().__init__(folder)
        self.project = self.host(REPOSITORY)
        self.settings = {"only_allow_merge_if_pipeline_succeeds": True}
        self.request, self.other_requests = None, []
        self.notes, self.statuses, self.jobs = [], [], []
        self.other_notes, self.commit_notes = {}, {}
        self.editors = {}
        self.pipelines = {}
        """The judged project's, each with the state of its latest job of each name."""
        self.cancelled = []
        self.bot_may_use_source = True

    def add_note(self, author, body, system=False):
        now, author = self.now(), user(author) if isinstance(author, str) else author
        note = {"id": next(self.ids), "author": author, "body": body.strip(), "system": system}
        self.notes.append(note | {"created_at": now, "updated_at": now})
        return self.notes[-1]

    def react_to(self, note):
        note["updated_at"] = self.now()

    def edit(self, note, login):
        note["updated_at"], self.editors[note["id"]] = self.now(), user(login)

    def add_pipeline(self, commit, jobs, ref="change"):
        """Make the merge request's latest pipeline."""
        pipeline = {"id": next(self.ids), "project_id": 7, "sha": commit, "ref": ref}
        self.pipelines[pipeline["id"]] = pipeline | {"jobs": dict(jobs), "job_ids": {n: next(self.ids) for n in jobs}}
        self.request["head_pipeline"] = pipeline
        return pipeline

    def state_of(self, pipeline):
        states = set(self.pipelines[pipeline["id"]]["jobs"].values())
        without_jobs = "failed" if pipeline.get("yaml_errors") else "skipped"
        return next((state for state in (*_HELD_UP_BY, "success") if state in states), without_jobs)

    @property
    def mergeable(self):
        pipeline = self.request["head_pipeline"]
        if not self.settings["only_allow_merge_if_pipeline_succeeds"]:
            return True
        passing = ("success", "skipped") if self.settings.get("allow_merge_on_skipped_pipeline") else ("success",)
        return bool(pipeline) and pipeline["sha"] == self.request["sha"] and self.state_of(pipeline) in passing

    def caller(self, request):
        return user("gate") if request.token == "bot-token" else None

    def may_post(self, request):
        return self.bot_may_use_source

    def objection(self, request):
        if self.caller(request) is None:
            return Reply({"message": "401 Unauthorized"}, 401)
        if request.path != GRAPHQL and (problem := violation(request)):
            return Reply({"message": problem}, 422)
        text = request.body.get("body") or request.body.get("note", "") if request.data else ""
        if len(text) > 1_000_000 or any(line.startswith("/") for line in text.splitlines()):
            return Reply({"message": "the note is too long, or holds a quick action"}, 400)
        return None

    def _answer(self, request):
        reply = super()._answer(request)
        is_described = request.path.startswith(API) and reply.status < 300 and not isinstance(reply.content, bytes)
        problem = misfit_of_reply(request, reply.content) if is_described else None
        return Reply({"message": f"the stand-in's reply is wrong: {problem}"}, 418) if problem else reply

    @route("GET", f"{API}/user")
    def _own_user(self, request):
        return self.caller(request)

    @route("GET", rf"{API}/users/(\d+)")
    def _user(self, request, number):
        login = next(login for login in USERS if USERS[login] == int(number))
        return user(login) | {"bot": login in ("robot", "gate")}

    @route("GET", PROJECT)
    def _project(self, request):
        return {"id": 7, "path_with_namespace": REPOSITORY, "default_branch": "main", **self.settings}

    @route("GET", rf"{PROJECT}/members/all/(\d+)")
    def _member(self, request, number):
        return {"access_level": 30, "state": "active"} if self._user(request, number)["username"] in WRITERS else None

    @route("GET", f"{PROJECT}/merge_requests")
    def _merge_requests(self, request):
        wanted = {key: request.query[key] for key in ("state", "source_branch")}
        return self.page(request, [each for each in self.other_requests if wanted.items() <= each.items()])

    @route("GET", REQUEST)
    def _merge_request(self, request):
        pipeline = self.request["head_pipeline"]
        return self.request | {"head_pipeline": pipeline and pipeline | {"status": self.state_of(pipeline)}}

    @route("GET", f"{REQUEST}/pipelines")
    def _pipelines(self, request):
        return self.page(request, [{"id": n, "sha": each["sha"]} for n, each in reversed(self.pipelines.items())])

    @route("GET", rf"{PROJECT}/repository/commits/(\w+)")
    def _commit(self, request, commit):
        *values, parents = self.project.git("show", "-s", "--format=%an|%ae|%cn|%ce|%P", commit).split("|")
        keys = ("author_name", "author_email", "committer_name", "committer_email")
        return dict(zip(keys, values, strict=True)) | {"parent_ids": parents.split()}

    @route("GET", rf"{PROJECT}/repository/commits/(\w+)/merge_requests")
    def _requests_of_commit(self, request, commit):
        keys = ("sha", "merge_commit_sha", "squash_commit_sha")
        found = (each for each in (self.request, *self.other_requests) if commit in map(each.get, keys))
        return [{key: value for key, value in each.items() if key != "head_pipeline"} for each in found]

    @route("GET", rf"{PROJECT}/repository/commits/(\w+)/refs")
    def _branches_with(self, request, commit):
        names = self.project.git("branch", "--format=%(refname:short)", "--contains", commit).split()
        return self.page(request, [{"type": "branch", "name": name} for name in names])

    @route("GET", rf"{PROJECT}/merge_requests/([2-9])/notes")
    def _other_notes(self, request, number):
        return self.page(request, self.other_notes[int(number)])

    @route("GET", rf"{PROJECT}/repository/commits/(\w+)/comments")
    def _commit_notes(self, request, commit):
        return self.page(request, self.commit_notes.get(commit, []))

    @route("POST", rf"{PROJECT}/repository/commits/(\w+)/comments")
    def _create_commit_note(self, request, commit):
        note = {"note": request.body["note"].strip(), "author": self.caller(request)}
        self.commit_notes.setdefault(commit, []).append(note)
        return note

    @route("GET", f"{REQUEST}/notes")
    def _notes(self, request):
        return self.page(request, self.notes if request.query.get("sort") == "asc" else self.notes[::-1])

    @route("POST", GRAPHQL)
    def _graphql(self, request):
        if job := re.search(r'jobUnschedule\(input: {id: "gid://gitlab/Ci::Build/(\d+)"}\)', request.body["query"]):
            return self._unschedule(request, int(job[1]))
        variables = request.body["variables"]
        if (variables["project"], variables["number"]) != (REPOSITORY, "1"):
            return {"data": {"project": None}}
        start = int(variables["after"] or 0)
        end = start + self.page_size
        ids = [note["id"] for note in self.notes[start:end]]
        nodes = [{"id": f"gid://gitlab/Note/{number}", "lastEditedBy": self.editors.get(number)} for number in ids]
        notes = {"nodes": nodes, "pageInfo": {"hasNextPage": bool(self.notes[end:]), "endCursor": str(end)}}
        return {"data": {"project": {"mergeRequest": {"notes": notes}}}}

    def _unschedule(self, request, number):
        """The job becomes manual. The hold job may fail, so its pipeline then no longer waits for it."""
        if not self.may_post(request):
            return {"data": {"jobUnschedule": None}, "errors": [{"message": "you don't have permission"}]}
        for pipeline in self.pipelines.values():
            for name, each in pipeline["job_ids"].items():
                if each == number and pipeline["jobs"][name] == "scheduled":
                    pipeline["jobs"][name] = "manual"
        return {"data": {"jobUnschedule": {"errors": []}}}

    @route("POST", f"{REQUEST}/notes")
    def _create_note(self, request):
        return self.add_note(self.caller(request), request.body["body"])

    @route("PUT", rf"{REQUEST}/notes/(\d+)")
    def _update_note(self, request, number):
        note = next(note for note in self.notes if note["id"] == int(number))
        if note["author"] != self.caller(request):
            return FORBIDDEN
        note.update(body=request.body["body"].strip(), updated_at=self.now())
        return note

    @route("POST", rf"{PROJECT}/statuses/(\w+)")
    def _create_status(self, request, commit):
        status = request.body | {"sha": commit, "author": self.caller(request)}
        if not self.may_post(request):
            return FORBIDDEN
        if "pipeline_id" in status:
            pipeline = self.pipelines.get(status["pipeline_id"])
        else:
            matching = [p for p in self.pipelines.values() if (p["sha"], p["ref"]) == (commit, status["ref"])]
            pipeline = self.pipelines[(matching or [self.add_pipeline(commit, {}, status["ref"])])[-1]["id"]]
        if pipeline is None or pipeline["sha"] != commit:
            return None
        if status["name"] in pipeline["job_ids"]:
            return Reply({"message": {"name": ["has already been taken"]}}, 400)
        too_long = any(len(status.get(key, "")) > 255 for key in ("description", "target_url", "ref"))
        if too_long or pipeline["jobs"].get(status["name"]) == status["state"] == "running":
            return Reply({"message": "400 Bad request"}, 400)
        pipeline["jobs"][status["name"]] = status["state"]
        self.statuses.append(status | {"in": pipeline["id"]})
        return {"name": status["name"], "status": status["state"]}

    @route("GET", rf"{PROJECT}/repository/commits/(\w+)/statuses")
    def _statuses(self, request, commit):
        latest = {(each["in"], each["name"]): each for each in self.statuses if each["sha"] == commit}
        shown = [
            {key: each.get(key) for key in ("name", "author", "description", "target_url")}
            | {"status": each["state"], "pipeline_id": each["in"]}
            for each in latest.values()
        ]
        return self.page(request, shown)

    @route("POST", rf"{API}/projects/8/pipelines/(\d+)/cancel")
    def _cancel(self, request, number):
        self.cancelled.append(number)
        return {"id": int(number)}

    @route("GET", rf"{API}/projects/(?:7|8|acme%2Fshop)/pipelines/(\d+)/jobs")
    def _jobs(self, request, number):
        ran = [job for job in self.jobs[::-1] if job["pipeline"] == number]
        jobs = [
            {"id": job["id"], "name": job["name"], "status": "success", "artifacts_file": {"size": 1}} for job in ran
        ]
        if own := self.pipelines.get(int(number)):
            jobs += [{"id": each, "name": name, "status": own["jobs"][name]} for name, each in own["job_ids"].items()]
        return self.page(request, jobs)

    @route("GET", rf"{API}/projects/[78]/jobs/(\d+)/artifacts")
    def _artifacts(self, request, number):
        return next((job["content"] for job in self.jobs if job["id"] == int(number)), None)
