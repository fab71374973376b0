"""An administrator with a clone of the project, a token and a browser."""

import contextlib
import copy
import html
import json
import re
import threading
from urllib.parse import urljoin

import click
import requests
from click.testing import CliRunner

from testguard.cli.group import testguard
from testguard.model.finding import GateError
from tests.ci.worlds import SHOP, TESTS
from tests.protection.github.server import SOURCE, TOKEN, AdminServer
from tests.support import Project

GATE = ".github/workflows/testguard.yml"
SIGNAL = ".github/workflows/testguard-signal.yml"
PLAN = ".testguard.yml"
OWNERS = ".github/CODEOWNERS"


def press_buttons(address, until=None):
    """Submit each page's form, as a person who agrees to everything."""
    page = requests.get(address)
    while (form := re.search(r'action="(.*?)".* value=(.)(.*)\2><button>(.*?)<', page.text)) and form[4] != until:
        page = requests.post(urljoin(page.url, html.unescape(form[1])), {"manifest": html.unescape(form[3])})
    return page


def credentials(server):
    absent = dict.fromkeys(("GH_TOKEN", "GITHUB_TOKEN", "TESTGUARD_APP_ID", "TESTGUARD_APP_KEY", "BROWSER"), "")
    host = server.url.removeprefix("http://")
    return absent | {"GH_HOST": host, "GH_ENTERPRISE_TOKEN": TOKEN, "no_proxy": "127.0.0.1"}


def clone_of(server, folder):
    clone = Project(folder)
    clone.git("pull", "-q", str(server.project.path), "main")
    clone.git("remote", "add", "origin", f"{server.url}/acme/shop.git")
    return clone


class Admin:
    def __init__(self, folder):
        self.server = AdminServer(folder)
        self.server.project.commit({"shop.py": SHOP, "tests/test_shop.py": TESTS})
        self.clone = clone_of(self.server, folder / "clone")
        self.stops_at = None
        self.browsing = threading.Lock()

    @property
    def state(self):
        return self.server.state

    def snapshot(self):
        return copy.deepcopy(self.state), self.server.tip()

    def restore(self, snapshot):
        self.server.state = copy.deepcopy(snapshot[0])
        for name in self.server.branch_names():
            (self.server.project.path / ".git/refs/heads" / name).unlink()
        self.server.move("main", snapshot[1])
        for log in (self.server.pulls, self.server.requests, self.server.before, self.server.misfits):
            log.clear()
        self.stops_at = None

    def browse(self, address):
        with self.browsing, contextlib.suppress(requests.ConnectionError):
            press_buttons(address, self.stops_at)

    def run(self, *arguments, env=None, answer=None):
        """Return the exit code and all that was printed, in which there is never a secret."""
        env = credentials(self.server) | {"DISPLAY": ":0", "SSH_CONNECTION": None} | (env or {})
        with contextlib.chdir(self.clone.path):
            done = CliRunner().invoke(testguard, arguments, env=env, input=answer, standalone_mode=False)
        code, output = done.return_value, done.output
        if isinstance(done.exception, GateError):
            code, output = 4, f"{output}{done.exception}: {done.exception.finding.help}"
        elif isinstance(done.exception, click.ClickException):
            code, output = 4, f"{output}{done.exception}"
        elif done.exception:
            raise done.exception
        with self.browsing:
            assert self.server.misfits == []
        keys = [line for pem in self.server.values("secrets", "environment").values() for line in pem.split("\n")[1:-2]]
        assert not [secret for secret in (TOKEN, "code-of-app", "client-secret", *keys) if secret in output]
        return code, output

    def set_up(self, *options, source=SOURCE, **more):
        return self.run("setup", "github", "--yes", *(("--source", source) if source else ()), *options, **more)

    def problems(self):
        """What `doctor` objects to, by name."""
        writes = self.server.writes
        code, output = self.run("doctor", "--github", "--format", "json")
        checks = json.loads(output)["checks"]
        found = {each["name"]: f"{each['detail']}: {each['help']}" for each in checks if each["status"] != "ok"}
        assert (code, self.server.writes) == (4 if found else 0, writes)
        return found

    def edit(self, path, old, new):
        text = self.server.text(path)
        assert old in text
        self.server.push({path: text.replace(old, new)})

    def merge(self):
        """Merge the pull request that `setup` opened."""
        [pull] = (pull for pull in self.server.pulls.values() if pull["state"] == "open")
        pull["state"] = "closed"
        self.server.move("main", self.server.tip(pull["head"]["ref"]))

    def ruleset(self, name="TestGuard"):
        return next((each for each in self.state.rulesets.values() if each["name"] == name), None)

    def rule(self, kind):
        return next(rule.get("parameters") for rule in self.ruleset()["rules"] if rule["type"] == kind)
