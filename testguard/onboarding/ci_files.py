"""The safest CI set-up for each platform: the files to write, and the settings left to click."""

import json
import re
from string import Template
from typing import Literal

from testguard.model.codes import Code
from testguard.model.finding import GateError

SOURCE_PLACEHOLDER = "YOUR-ORG/testguard@" + "0" * 40

_SOURCE = re.compile(r"(?P<repository>[\w.-]+(/[\w.-]+)+)@(?P<ref>\w[\w./-]*)", re.ASCII)

_GITHUB_SIGNAL = """\
# Starts the gate in testguard.yml. A pull request can edit this file, so it holds nothing and supplies no data.
name: TestGuard signal

on:
  pull_request:
    types: [opened, synchronize, reopened, edited]
  pull_request_review:
    types: [submitted, dismissed]
  merge_group:

permissions: {}

jobs:
  signal:
    runs-on: ubuntu-latest
    steps:
      - run: "true"
"""

_GITHUB_GATE = """\
# GitHub runs this file from the default branch, so a pull request cannot edit the gate that judges it.
name: TestGuard

on: # zizmor: ignore[dangerous-triggers] project code runs only in a sandbox, in a job without secrets
  workflow_run:
    workflows: [TestGuard signal]
    types: [completed]
  issue_comment:
    types: [created, edited, deleted]
  workflow_dispatch:
    inputs:
      pull-request:
        description: The number of the pull request to verify again
        required: true
      rerun:
        description: Run the tests again, even if the stored evidence is current
        type: boolean
        default: false

permissions: {}

jobs:
  gate:
    if: >-
      github.event_name != 'issue_comment' || github.event.issue.pull_request &&
      (contains(github.event.comment.body, 'testguard approve') ||
      contains(github.event.changes.body.from, 'testguard approve'))
    # A review that arrives while the tests run waits for their evidence.
    concurrency: testguard-${{ github.event.workflow_run.head_sha || github.event.issue.number || github.run_id }}
    permissions:
      actions: read # evidence of this and earlier runs
      contents: read
      pull-requests: read # reviews and comments
      statuses: write # the result, until there is an App
    uses: %repository/.github/workflows/gate.yml@%ref
    with:
      bases: %branch
      shards: 1
      environment: testguard
      app-id: ${{ vars.TESTGUARD_APP_ID }}
      pull-request: ${{ inputs.pull-request }}
      rerun: ${{ inputs.rerun || false }}
    # These exist only in the environment, but GitHub hands them over only if they are named here.
    secrets:
      TESTGUARD_SIGNING_KEY: ${{ secrets.TESTGUARD_SIGNING_KEY }}
      TESTGUARD_APP_KEY: ${{ secrets.TESTGUARD_APP_KEY }}
"""

_GITLAB_GATE = """\
# The .gitlab-ci.yml of a separate gate project, in which the authors of merge requests have no role.
spec:
  inputs:
    merge-request:
      description: The number of the merge request to verify again
      default: ""
      regex: ^[0-9]*$
    rerun:
      description: Run the tests again, even if the stored evidence is current
      type: boolean
      default: false
---
include:
  - project: %repository
    ref: "%ref"
    file: /.gitlab-ci-template.yml
    inputs:
      mode: gate
      source: %repository@%ref
      bases: %branch
      shards: 1
      merge-request: "$[[ inputs.merge-request ]]"
      rerun: $[[ inputs.rerun ]]
"""

_KEY = "Run `testguard keygen`, and list the public key under `keys:` in .testguard.yml."

_GITHUB_SETTINGS = [
    _KEY,
    "Create a GitHub App with write access to checks and commit statuses and no webhook, install it on this "
    "repository, and put its id in the Actions variable TESTGUARD_APP_ID.",
    'Create the environment `testguard`, limit it to %branch under "Selected branches and tags", and give it the '
    "secrets TESTGUARD_SIGNING_KEY and TESTGUARD_APP_KEY. Never store them as repository secrets.",
    "Merge these files. Then, in a ruleset for %branch, require the check `testguard` from that App, and either "
    "up-to-date branches or the merge queue.",
    "In the same ruleset, require code-owner review of .github/ and .testguard.yml, and dismiss stale approvals.",
]

_GITLAB_SETTINGS = [
    _KEY,
    "Create a gate project in which authors have no role, and move .gitlab/testguard-gate.yml there as .gitlab-ci.yml.",
    "In the gate project, set the variable TESTGUARD_PROJECT to this project's path, and allow no one to use "
    "pipeline variables.",
    "There, add two protected variables scoped to the environment `testguard`: TESTGUARD_SIGNING_KEY, and "
    "TESTGUARD_TOKEN, the `api` token of a bot that is a Developer here and a Reporter there.",
    "As a second bot, which is only a Reporter here, create a trigger token in the gate project. Add the gate "
    "project to the job token allowlists of this project and of your copy of TestGuard.",
    "Here, add a webhook for merge request and comment events to "
    "https://HOST/api/v4/projects/GATE_ID/ref/main/trigger/pipeline?token=TRIGGER_TOKEN.",
    'Turn on "Pipelines must succeed" and fast-forward or semi-linear merges, and let only Maintainers merge into '
    "%branch: any Developer can overwrite a commit status.",
]


class _Text(Template):
    delimiter = "%"  # Both platforms use the dollar sign.


def ci_files(
    platform: Literal["github", "gitlab"], default_branch: str, source: str = SOURCE_PLACEHOLDER
) -> tuple[dict[str, str], list[str]]:
    """`source` is the user's own copy of TestGuard, as OWNER/REPOSITORY@COMMIT."""
    parts = _SOURCE.fullmatch(source)
    if parts is None:
        raise GateError(
            Code.USAGE_ERROR,
            f"cannot read {source!r} as a copy of TestGuard",
            help="write it as OWNER/REPOSITORY@COMMIT, without the host",
        )
    if platform == "github":
        files = {
            ".github/workflows/testguard-signal.yml": _GITHUB_SIGNAL,
            ".github/workflows/testguard.yml": _GITHUB_GATE,
        }
        settings = _GITHUB_SETTINGS
    else:
        files, settings = {".gitlab/testguard-gate.yml": _GITLAB_GATE}, _GITLAB_SETTINGS
    if source == SOURCE_PLACEHOLDER:
        settings = [
            "Push a copy of TestGuard to your organisation, and replace YOUR-ORG/testguard and the commit of zeros "
            "in these files with its path and commit (`--source` does that).",
            *settings,
        ]
    values = parts.groupdict() | {"branch": json.dumps(default_branch, ensure_ascii=False)}
    return (
        {path: _Text(text).substitute(values) for path, text in files.items()},
        [_Text(setting).substitute(values) for setting in settings],
    )
