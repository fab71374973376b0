"""The two workflows of a project on GitHub."""

_SIGNAL = """\
# Starts the gate in testguard.yml. A pull request can edit this file, so it holds nothing and is not trusted.
name: TestGuard signal
# The number only tells apart pull requests that have the same head.
run-name: "TestGuard signal for #${{ github.event.pull_request.number || 'queue' }}"

on:
  pull_request:
    types: [opened, synchronize, reopened, edited]
  pull_request_review:
    types: [submitted, dismissed]
  merge_group:

permissions: {}

jobs:
  signal:
    # A new title or description, or a review that only comments, cannot change the result.
    if: (github.event.action != 'edited' || github.event.changes.base) && github.event.review.state != 'commented'
    runs-on: ubuntu-24.04
    steps:
      - run: "true"
"""

_GATE = """\
# GitHub runs this file from the default branch, so a pull request cannot edit the gate that judges it.
name: TestGuard

on: # zizmor: ignore[dangerous-triggers] project code runs only in a sandbox, in a job without keys
  workflow_run:
    workflows: [TestGuard signal]
    types: [completed]
  # Leaves signed evidence of the branch, so that its pull requests need not run it. A tested tree runs no tests.
  push:
    branches: [%branch]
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
  # A comment or a manual run names no commit, and must wait for the tests that are running on the head.
  head:
    if: >-
      github.event_name == 'workflow_dispatch' || github.event.issue.pull_request &&
      (contains(github.event.comment.body, 'testguard approve') ||
      contains(github.event.changes.body.from, 'testguard approve'))
    runs-on: ubuntu-24.04
    permissions:
      pull-requests: read # its head
    outputs:
      commit: ${{ steps.head.outputs.commit }}
    steps:
      - id: head
        run: |
          pull="$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/pulls/${NUMBER//[^0-9]/}"
          echo "commit=$(curl -fsS --oauth2-bearer "$TOKEN" "$pull" | jq -r .head.sha)" >>"$GITHUB_OUTPUT"
        env:
          NUMBER: ${{ github.event.issue.number || inputs.pull-request }}
          TOKEN: ${{ github.token }}

  gate:
    needs: head
    if: >-
      !cancelled() && github.event.workflow_run.conclusion != 'skipped' &&
      (github.event_name != 'issue_comment' || needs.head.result != 'skipped')
    permissions:
      actions: read # evidence of this and earlier runs
      contents: read
      pull-requests: read # reviews and comments
      statuses: write # the result, until there is an App
    uses: %repository/.github/workflows/gate.yml@%ref
    with:
      bases: %branch
      # With true, the verdict is posted as `testguard (advisory)`, which no required check accepts.
      advisory: false
      shards: 1
%{machine}      environment: testguard
      app-id: ${{ vars.TESTGUARD_APP_ID }}
      pull-request: ${{ inputs.pull-request }}
      head: ${{ needs.head.outputs.commit }}
      rerun: ${{ inputs.rerun || false }}
    # These exist only in the environment, but GitHub hands them over only if they are named here.
    secrets:
      TESTGUARD_SIGNING_KEY: ${{ secrets.TESTGUARD_SIGNING_KEY }}
      TESTGUARD_APP_KEY: ${{ secrets.TESTGUARD_APP_KEY }}
      # For the tests' own secrets, packages and service containers, see docs/github-machine.md in TestGuard.
"""

FILES = {".github/workflows/testguard-signal.yml": _SIGNAL, ".github/workflows/testguard.yml": _GATE}
