name: TestGuard on the runner
description: Runs a stage outside any container, where the project's toolchains are

inputs:
  stage:
    description: "One of resolve, announce, execute, judge, close and all"
    default: execute
  pin:
    description: "The output of the resolve stage. Without it, the stage resolves the event itself"
  bases:
    description: "The branches to judge changes to, separated by spaces; `*` matches anything. Default: the default branch"
  pull-request:
    description: "Number: the pull request of a manual run"
  rerun:
    description: "Boolean: run the tests even if the stored evidence is current"
    default: "false"
  advisory:
    description: "Boolean: post the verdict as `testguard (advisory)`, and do not fail because of it"
    default: "false"
  shards:
    description: "Number from 1 to 200: how many execute jobs the resolve stage plans"
    default: "1"
  shard:
    description: "I/N: the part of the tests that the execute stage runs"
  suites:
    description: "The suites that the execute stage runs, separated by spaces. Default: all"
  environment:
    description: "The environment of the plan that the execute stage runs. Default: all"
  jobs:
    description: "Number from 1 to 64: how many sandboxes each suite is split over"
    default: "1"
  services:
    description: "YAML: containers to start for the tests, as under a job's `services`. Only the action on the runner can start them"
  docker-socket:
    description: "Boolean: lend the tests the Docker socket, with which they can leave the sandbox"
    default: "false"
  trust-forks:
    description: "Boolean: give a fork's pull request the test secrets and the Docker socket too"
    default: "false"
  full-clone:
    description: "Boolean: give the tests the files of old commits. With false they get only their names, which is quicker"
    default: "true"
  baseline:
    description: "The file that the resolve stage named as `baseline`, for the execute stage"
  evidence:
    description: "A path pattern for the bundles to judge. Default: this run's artifacts named testguard-run*"
  outcomes:
    description: "How the earlier jobs ended, as in `resolve=success execute=cancelled`, so that the judge can name a cause"
  token:
    description: "Reads the repository and, without an App, posts the commit status"
    default: ${{ github.token }}
  submodule-token:
    description: "Reads private submodules, for the execute stage. The tests do not get it"
  test-secrets:
    description: "Lines of NAME=VALUE, for the execute stage. A suite gets those that its `pass-env` names"
  signing-key:
    description: "The private key from `testguard keygen`, for the judge stage"
  app-id:
    description: "The id of the App that posts the check run"
  app-key:
    description: "That App's private key"

outputs:
  decision:
    description: "ALLOW, BLOCK or REQUIRE_APPROVAL; empty when nothing could be decided"
    value: ${{ steps.stage.outputs.decision }}
  counts:
    description: "JSON: required, discovered, executed, passed, failed, skipped, flaky, timed_out and missing"
    value: ${{ steps.stage.outputs.counts }}
  bundle:
    description: "The path of the evidence"
    value: ${{ steps.stage.outputs.bundle }}
  report:
    description: "The path of the HTML report"
    value: ${{ steps.stage.outputs.report }}
  folder:
    description: "The folder to upload, which holds the bundle and the reports"
    value: ${{ steps.stage.outputs.folder }}
  artifact:
    description: "The name to upload that folder under, by which the judge and later runs find it"
    value: ${{ steps.stage.outputs.artifact }}
  pin:
    description: "JSON: the commits that every job of this run works on"
    value: ${{ steps.stage.outputs.pin }}
  execute:
    description: "Boolean: whether tests have to run"
    value: ${{ steps.stage.outputs.execute }}
  judge:
    description: "Boolean: whether there is anything to judge or to report"
    value: ${{ steps.stage.outputs.judge }}
  baseline:
    description: "The path of the base's signed evidence, if the resolve stage found any"
    value: ${{ steps.stage.outputs.baseline }}
  shards:
    description: "JSON: a matrix of index and count for the execute jobs"
    value: ${{ steps.stage.outputs.shards }}
  group:
    description: "What the runs for one pull request have in common, for a concurrency group"
    value: ${{ steps.stage.outputs.group }}
  supersedes:
    description: "Boolean: whether this run is for a new head, and may cancel the tests of its group"
    value: ${{ steps.stage.outputs.supersedes }}
  posted:
    description: "Boolean: whether the judge stage posted its result"
    value: ${{ steps.stage.outputs.posted }}

runs:
  using: composite
  steps:
    - name: Install TestGuard
      shell: bash
      run: |
        scripts="$GITHUB_ACTION_PATH/../../../.ci"
        if [[ $RUNNER_OS == Linux && $STAGE =~ ^(execute|all)$ ]] && ! command -v bwrap >/dev/null; then
          bash "$scripts/apt-install" bubblewrap ||
            echo "::warning::bubblewrap could not be installed, so the tests get weaker isolation" &
        fi
        test -x "$RUNNER_TEMP/testguard/bin/testguard" || bash "$scripts/install-from-checkout" "$RUNNER_TEMP/testguard"
        wait
      env:
        STAGE: ${{ inputs.stage }}
    - name: Run the stage
      id: stage
      shell: bash
      run: exec "$RUNNER_TEMP/testguard/bin/testguard" ci "$STAGE"
      env:
        STAGE: ${{ inputs.stage }}
        TESTGUARD_PIN: ${{ inputs.pin }}
        TESTGUARD_BASES: ${{ inputs.bases }}
        TESTGUARD_PULL_REQUEST: ${{ inputs.pull-request }}
        TESTGUARD_RERUN: ${{ inputs.rerun }}
        TESTGUARD_ADVISORY: ${{ inputs.advisory }}
        TESTGUARD_SHARDS: ${{ inputs.shards }}
        TESTGUARD_SHARD: ${{ inputs.shard }}
        TESTGUARD_SUITES: ${{ inputs.suites }}
        TESTGUARD_ENVIRONMENT: ${{ inputs.environment }}
        TESTGUARD_JOBS: ${{ inputs.jobs }}
        TESTGUARD_SERVICES: ${{ inputs.services }}
        TESTGUARD_DOCKER_SOCKET: ${{ inputs.docker-socket }}
        TESTGUARD_TRUST_FORKS: ${{ inputs.trust-forks }}
        TESTGUARD_FULL_CLONE: ${{ inputs.full-clone }}
        TESTGUARD_BASELINE: ${{ inputs.baseline }}
        TESTGUARD_EVIDENCE: ${{ inputs.evidence }}
        TESTGUARD_OUTCOMES: ${{ inputs.outcomes }}
        TESTGUARD_TOKEN: ${{ inputs.token }}
        TESTGUARD_SUBMODULE_TOKEN: ${{ inputs.submodule-token }}
        TESTGUARD_TEST_SECRETS: ${{ inputs.test-secrets }}
        TESTGUARD_SIGNING_KEY: ${{ inputs.signing-key }}
        TESTGUARD_APP_ID: ${{ inputs.app-id }}
        TESTGUARD_APP_KEY: ${{ inputs.app-key }}
