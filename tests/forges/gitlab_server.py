"""A stand-in for GitLab's API, with the judged project (id 7) and the gate project (id 8)."""

from tests.forges.server import REPOSITORY, USERS, WRITERS, Reply, Server, route

API = "/api/v4"
PROJECT = f"{API}/projects/(?:7|acme%2Fshop)"
REQUEST = f"{PROJECT}/merge_requests/1"


def user(login):
    return {"id": USERS[login], "username": login, "name": login.title(), "bot": login in ("robot", "gate")}


class GitLabServer(Server):
    git_passwords = ("job-token",)

    def __init__(self, folder):
        super().__init__(folder)
        self.project = self.host(REPOSITORY)
        self.request = None
        self.notes, self.statuses, self.jobs = [], [], []

    def add_note(self, login, body, system=False):
        now = self.now()
        note = {"id": next(self.ids), "author": user(login), "body": body.strip(), "system": system}
        self.notes.append(note | {"created_at": now, "updated_at": now})
        return self.notes[-1]

    def objection(self, request):
        if request.token != "bot-token":
            return Reply({"message": "401 Unauthorized"}, 401)
        text = request.body.get("body", "") if request.data else ""
        if len(text) > 1_000_000 or any(line.startswith("/") for line in text.splitlines()):
            return Reply({"message": "the note is too long, or holds a quick action"}, 400)
        return None

    @route("GET", f"{API}/user")
    def _own_user(self, request):
        return user("gate")

    @route("GET", rf"{API}/users/(\d+)")
    def _user(self, request, number):
        return next(user(login) for login in USERS if USERS[login] == int(number))

    @route("GET", PROJECT)
    def _project(self, request):
        return {"id": 7, "path_with_namespace": REPOSITORY, "default_branch": "main"}

    @route("GET", rf"{PROJECT}/members/all/(\d+)")
    def _member(self, request, number):
        return {"access_level": 30, "state": "active"} if self._user(request, number)["username"] in WRITERS else None

    @route("GET", REQUEST)
    def _merge_request(self, request):
        return self.request

    @route("GET", rf"{PROJECT}/repository/commits/(\w+)")
    def _commit(self, request, commit):
        *values, parents = self.project.git("show", "-s", "--format=%an|%ae|%cn|%ce|%P", commit).split("|")
        keys = ("author_name", "author_email", "committer_name", "committer_email")
        return dict(zip(keys, values, strict=True)) | {"parent_ids": parents.split()}

    @route("GET", f"{REQUEST}/notes")
    def _notes(self, request):
        return self.page(request, self.notes if request.query.get("sort") == "asc" else self.notes[::-1])

    @route("POST", f"{REQUEST}/notes")
    def _create_note(self, request):
        return self.add_note("gate", request.body["body"])

    @route("PUT", rf"{REQUEST}/notes/(\d+)")
    def _update_note(self, request, number):
        note = next(note for note in self.notes if note["id"] == int(number))
        if note["author"] != user("gate"):
            return Reply({"message": "403 Forbidden"}, 403)
        note.update(body=request.body["body"].strip(), updated_at=self.now())
        return note

    @route("POST", rf"{PROJECT}/statuses/(\w+)")
    def _create_status(self, request, commit):
        status = request.body | {"sha": commit}
        states = [old["state"] for old in self.statuses if (old["sha"], old["name"]) == (commit, status["name"])]
        too_long = any(len(status.get(key, "")) > 255 for key in ("description", "target_url", "ref"))
        known = status["state"] in ("pending", "running", "success", "failed", "canceled", "skipped")
        if too_long or not known or states[-1:] == [status["state"]] == ["running"]:
            return Reply({"message": "400 Bad request"}, 400)
        self.statuses.append(status)
        return status

    @route("GET", rf"{API}/projects/[78]/pipelines/(\d+)/jobs")
    def _jobs(self, request, pipeline):
        jobs = [job for job in self.jobs[::-1] if job["pipeline"] == pipeline]
        return self.page(request, [job | {"content": None, "artifacts_file": {"size": 1}} for job in jobs])

    @route("GET", rf"{API}/projects/[78]/jobs/(\d+)/artifacts")
    def _artifacts(self, request, number):
        return next((job["content"] for job in self.jobs if job["id"] == int(number)), None)
