"""All jobs of the GitHub workflows under act, beside a plain job that checks out, installs and tests.

Usage: python -m tests.benchmarks.workflow --runner RUNNER [--setup COMMAND]... CHECKOUT FILE COMMAND...

A first pull request is judged, merged and pushed, and then a second one. Each adds a line break to FILE, which must be
product code. Every job installs from the machine's registries, and every run starts with an empty home folder.
Unlike on GitHub, no job waits for a machine, and bubblewrap is installed already.
"""

import argparse
import json
import os
import re
import shlex
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from testguard.adapters.toolchain import known_tools
from testguard.isolation.toolchains import locate
from testguard.onboarding.ci_files import ci_files
from tests.benchmarks.measuring import within
from tests.ci.act import Act
from tests.ci.source import SOURCE, copy_source
from tests.ci.worlds import PUBLIC_KEY, GitHubWorld
from tests.support import ROOT, plan

TARGET = 1.25
SIGNAL, GATE, PLAIN = "testguard-signal.yml", "testguard.yml", "plain.yml"
# The end of a step that has a name, or of one of GitHub's actions.
STEP = re.compile(r"Success - Main ([A-Z][\w ]+|actions/[\w-]+)(?:@\w+)? \[")
# The judge's line for a suite, which also says where its baseline came from.
RAN = re.compile(r" ran:\S* (.+)")
CHECK_OUT = """\
git init -q .
git -c "http.extraHeader=Authorization: Basic $(printf x:job-token | base64)" \
  fetch -q --depth 1 "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" refs/heads/change
git checkout -q FETCH_HEAD
"""


def plain_workflow(setup, command):
    scripts = {"Check out": CHECK_OUT, "Install": "\n".join(setup) or "true", "Test": shlex.join(command)}
    steps = [{"name": name, "run": script} for name, script in scripts.items()]
    return json.dumps({"on": "pull_request", "jobs": {"test": {"runs-on": "ubuntu-24.04", "steps": steps}}})


def bare_machine(home):
    """As on a hosted runner, Python is the system's, TestGuard is not installed, and all caches are empty."""
    path = [folder for folder in os.get_exec_path() if not (Path(folder) / "testguard").exists()]
    path.sort(key=lambda folder: folder != "/usr/bin")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "GITHUB_", "TESTGUARD_"))}
    toolchains = {name: str(found) for name, places in known_tools().installations if (found := locate(name, places))}
    # Without these, TestGuard would find the warm caches in the account's home, and the plain job would not.
    caches = {cache.variable: f"{home}/{cache.places[0]}" for cache in known_tools().caches}
    return kept | toolchains | caches | {"PATH": os.pathsep.join(path), "HOME": home}


class Story:
    def __init__(self, folder, world, args):
        self._folder, self._world, self._args = folder, world, args
        project = world.project
        project.git("fetch", "-q", "--tags", Path(args.checkout).absolute(), "HEAD")
        project.git("checkout", "-qB", "main", "FETCH_HEAD")
        suite = {"runner": args.runner, "command": args.command, "setup": [shlex.split(line) for line in args.setup]}
        project.commit({".testguard.yml": plan(suite, keys=[PUBLIC_KEY])})
        project.git("checkout", "-qB", "change")
        files = ci_files("github", "main", SOURCE)
        files[f".github/workflows/{PLAIN}"] = plain_workflow(args.setup, args.command)
        source = copy_source(folder / "source", args.source)
        self._act = Act(folder, files, f"{world.server.url}/acme/shop.git", source)
        world.server.page_size = 100

    def edit(self):
        return {self._args.file: (self._world.project.path / self._args.file).read_bytes() + b"\n"}

    def gate(self, title):
        print(title)
        seconds = self._run(SIGNAL, self._world.event("pull_request")) + self._run(GATE, self._world.signal())
        if not self._world.green:
            sys.exit(f"expected ALLOW, and got:\n{self._world.summary}")
        return seconds

    def merge_and_push(self):
        print("The push of its merge")
        self._run(GATE, self._world.pushed(*self._world.merge()))

    def plain(self):
        print("The plain job")
        return self._run(PLAIN, self._world.event("pull_request"))

    def _run(self, workflow, event):
        """Print each job with its steps, and return their sum. They take turns, as if each had its own machine."""
        secrets = dict(self._world.secrets)
        variables = {"TESTGUARD_APP_ID": secrets.pop("TESTGUARD_APP_ID")}
        options = ("--json", "--concurrent-jobs=1")
        with (
            tempfile.TemporaryDirectory(dir=self._folder) as home,
            self._act.start(workflow, event, secrets, variables, bare_machine(home), *options) as process,
        ):
            log = [(time.perf_counter(), json.loads(line)) for line in process.stdout if line.startswith("{")]
        if self._args.verbose or process.returncode:
            print(*(f"{at - log[0][0]:7.2f} {entry['msg'].rstrip()}" for at, entry in log), sep="\n")
        if process.returncode:
            sys.exit(f"{workflow} failed")
        for _, entry in log:
            if ran := RAN.search(entry["msg"]):
                print(f"  ran {ran[1]}")
        return print_jobs(log)


def print_jobs(log):
    moments, steps, last_steps = defaultdict(list), defaultdict(list), {}
    for at, entry in log:
        if job := entry.get("jobID"):
            moments[job].append(at)
            if step := STEP.search(entry["msg"]):
                steps[job].append((step[1], entry["executionTime"] / 1e9))
                last_steps[job] = at
    started = {entry["jobID"] for _, entry in log if entry["msg"].endswith("Run Set up job")}
    durations = {job: times[-1] - times[0] for job, times in moments.items() if job in started}
    for job, seconds in durations.items():
        print(f"  {job:<60}{seconds:8.1f} s")
        # act copies each action once more and deletes the job's files. That counts, on both sides.
        clean_up = moments[job][-1] - last_steps.get(job, moments[job][-1])
        for name, part in (*steps[job], ("The emulator's clean-up", clean_up)):
            if part >= 0.05:
                print(f"      {name[:50]:<50}{part:8.1f}")
    print(f"  {'all jobs':<60}{sum(durations.values()):8.1f} s", flush=True)
    return sum(durations.values())


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--runner", required=True, help="as the plan names it")
    parser.add_argument("--setup", action="append", default=[], help="a command that installs the dependencies")
    parser.add_argument("--rounds", type=int, default=1, help="how many second pull requests and plain jobs to run")
    parser.add_argument("--source", type=Path, default=ROOT, help="the checkout of TestGuard that the jobs install")
    parser.add_argument("--verbose", action="store_true", help="print the jobs' logs")
    parser.add_argument("checkout")
    parser.add_argument("file")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        world = GitHubWorld(Path(name))
        with closing(world.server):
            story = Story(Path(name), world, args)
            world.push(story.edit())
            story.gate("The first pull request")
            rounds = []
            for number in range(2, args.rounds + 2):
                story.merge_and_push()
                world.open_next(story.edit())
                rounds.append((story.gate(f"Pull request {number}"), story.plain()))
    gate, plain = map(statistics.median, zip(*rounds, strict=True))
    return not within(f"A later pull request: {gate:.1f} s over {plain:.1f} s", gate / plain, TARGET)


if __name__ == "__main__":
    sys.exit(main())
