# The reusable workflow. Only `execute` runs project code, and it holds no key. See docs/github.md.
name: TestGuard gate

on:
  workflow_call:
    inputs:
      bases:
        description: "The branches to judge changes to, separated by spaces. Default: the default branch"
        type: string
        default: ""
      advisory:
        description: Post the verdict as `testguard (advisory)`, and fail no job because of it
        type: boolean
        default: false
      shards:
        description: How many jobs share the tests
        type: number
        default: 1
      environment:
        description: The deployment environment that holds the secrets
        type: string
        default: ""
      app-id:
        description: The id of the App that posts the check run. Without one, a commit status is posted
        type: string
        default: ""
      pull-request:
        description: The pull request of a manual run
        type: string
        default: ""
      head:
        description: The head commit, where the event does not name it. It only decides which runs wait for each other
        type: string
        default: ""
      rerun:
        description: Run the tests even if the stored evidence is current
        type: boolean
        default: false
      runs-on:
        description: The runner for the tests. It must be thrown away after each job
        type: string
        default: ubuntu-24.04
      python-version:
        description: The Python to set up for the tests
        type: string
        default: ""
      node-version:
        description: The Node.js to set up for the tests
        type: string
        default: ""
      java-version:
        description: The Temurin JDK to set up for the tests
        type: string
        default: ""
      go-version:
        description: The Go to set up for the tests
        type: string
        default: ""
      rust-version:
        description: The Rust toolchain that rustup sets up for the tests
        type: string
        default: ""
      rust-components:
        description: More parts of that toolchain, such as llvm-tools, separated by spaces
        type: string
        default: ""
      packages:
        description: The system packages that apt installs for the tests, separated by spaces or lines
        type: string
        default: ""
      services:
        description: Containers to start for the tests, as YAML text with the keys of a job's `services`
        type: string
        default: ""
      docker-socket:
        description: Lend the tests the Docker socket, for Testcontainers. With it they can leave the sandbox
        type: boolean
        default: false
      trust-forks:
        description: Give a fork's pull request the test secrets and the Docker socket too
        type: boolean
        default: false
      full-clone:
        description: Give the tests the files of old commits. With false they get only their names, which is quicker
        type: boolean
        default: true
    secrets:
      TESTGUARD_SIGNING_KEY:
        description: The private key from `testguard keygen`
        required: false
      TESTGUARD_APP_KEY:
        description: The App's private key
        required: false
      TESTGUARD_SUBMODULE_TOKEN:
        description: A read-only token for private submodules
        required: false
      TESTGUARD_TEST_SECRETS:
        description: Lines of NAME=VALUE. A suite and its `setup` get those that its `pass-env` names
        required: false
    outputs:
      decision:
        description: ALLOW, BLOCK or REQUIRE_APPROVAL; empty when nothing could be decided
        value: ${{ jobs.judge.outputs.decision }}
      counts:
        description: The test counts, as JSON
        value: ${{ jobs.judge.outputs.counts }}

permissions: {}
cache-mode: none

# Runs for one commit take turns, so a review that arrives while the tests run finds their evidence.
concurrency:
  group: >-
    testguard-head-${{ github.workflow }}-${{
    inputs.head || github.event.workflow_run.head_sha || github.event.pull_request.head.sha || github.run_id }}
  queue: max # Otherwise a third run would cancel the one that waits.

jobs:
  resolve:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    # The stages of an advisory run never fail. This is for the steps around them.
    continue-on-error: ${{ inputs.advisory }}
    environment:
      name: ${{ inputs.environment }} # An empty name means none.
      deployment: false
    permissions:
      actions: read # stored evidence
      contents: read
      pull-requests: read # the current head and base
      statuses: write # the running check, if there is no App
    outputs:
      pin: ${{ steps.resolve.outputs.pin }}
      execute: ${{ steps.resolve.outputs.execute }}
      judge: ${{ steps.resolve.outputs.judge }}
      baseline: ${{ steps.baseline.outcome == 'success' }}
      shards: ${{ steps.resolve.outputs.shards }}
      group: ${{ steps.resolve.outputs.group }}
      supersedes: ${{ steps.resolve.outputs.supersedes }}
    steps:
      - id: resolve
        uses: $/.github/actions/on-runner
        with:
          stage: resolve
          advisory: ${{ inputs.advisory }}
          bases: ${{ inputs.bases }}
          shards: ${{ inputs.shards }}
          pull-request: ${{ inputs.pull-request }}
          rerun: ${{ inputs.rerun }}
          trust-forks: ${{ inputs.trust-forks }}
      # A step of its own, so that the one that parses the author's files gets no key. The tests run even if it fails.
      - name: Show the check as running
        if: steps.resolve.outputs.execute == 'true'
        continue-on-error: true
        uses: $/.github/actions/on-runner
        with:
          stage: announce
          advisory: ${{ inputs.advisory }}
          pin: ${{ steps.resolve.outputs.pin }}
          app-id: ${{ inputs.app-id }}
          app-key: ${{ secrets.TESTGUARD_APP_KEY }}
      # Without this file the base runs, so losing it is no error.
      - id: baseline
        if: steps.resolve.outputs.baseline
        continue-on-error: true
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: testguard-baseline
          path: ${{ steps.resolve.outputs.baseline }}
          overwrite: true
          retention-days: 1

  execute:
    needs: resolve
    if: needs.resolve.outputs.execute == 'true'
    runs-on: ${{ inputs.runs-on }}
    continue-on-error: ${{ inputs.advisory }}
    # A new head stops only the tests of the older one, whose judge still records what failed.
    # A job that is run again has an old pin, so it stops nothing.
    concurrency:
      group: testguard-tests-${{ github.workflow }}-${{ needs.resolve.outputs.group }}-${{ matrix.shard.index }}
      cancel-in-progress: ${{ needs.resolve.outputs.supersedes == 'true' && github.run_attempt == 1 }}
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.resolve.outputs.shards) }}
    steps:
      - name: Install the system packages
        if: inputs.packages != ''
        shell: bash
        run: |
          read -ra packages <<<"${PACKAGES//[[:space:],]/ }"
          sudo apt-get update -qq
          sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends -- "${packages[@]}"
        env:
          PACKAGES: ${{ inputs.packages }}
      - if: inputs.python-version != ''
        uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: ${{ inputs.python-version }}
      - if: inputs.node-version != ''
        uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: ${{ inputs.node-version }}
          package-manager-cache: false
      - if: inputs.java-version != ''
        uses: actions/setup-java@b6effb05e454b25005698d916606bdc6ffcbf961 # v5.7.0
        with:
          distribution: temurin
          java-version: ${{ inputs.java-version }}
      - if: inputs.go-version != ''
        uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version: ${{ inputs.go-version }}
          cache: false
      # GitHub has no action for Rust, and one from elsewhere would shut out organisations that allow only GitHub's.
      - name: Set up Rust
        if: inputs.rust-version != ''
        shell: bash
        run: |
          read -ra components <<<"${COMPONENTS//[[:space:],]/ }"
          rustup toolchain install --profile minimal --no-self-update "${components[@]/#/--component=}" -- "$VERSION"
          # This outranks a rust-toolchain.toml, whose toolchain rustup could not install from inside the sandbox.
          echo "RUSTUP_TOOLCHAIN=$VERSION" >>"$GITHUB_ENV"
        env:
          VERSION: ${{ inputs.rust-version }}
          COMPONENTS: ${{ inputs.rust-components }}
      - if: needs.resolve.outputs.baseline == 'true'
        continue-on-error: true
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: testguard-baseline
          path: ${{ runner.temp }}/testguard-baseline
      - id: execute
        uses: $/.github/actions/on-runner
        with:
          stage: execute
          advisory: ${{ inputs.advisory }}
          pin: ${{ needs.resolve.outputs.pin }}
          shard: ${{ matrix.shard.index }}/${{ matrix.shard.count }}
          baseline: ${{ runner.temp }}/testguard-baseline/baseline.zip
          full-clone: ${{ inputs.full-clone }}
          services: ${{ inputs.services }}
          docker-socket: ${{ inputs.docker-socket }}
          trust-forks: ${{ inputs.trust-forks }}
          test-secrets: ${{ secrets.TESTGUARD_TEST_SECRETS }}
          submodule-token: ${{ secrets.TESTGUARD_SUBMODULE_TOKEN }}
      - if: always() && steps.execute.outputs.artifact
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: ${{ steps.execute.outputs.artifact }}
          path: ${{ steps.execute.outputs.folder }}
          include-hidden-files: true
          retention-days: 7

  judge:
    needs: [resolve, execute]
    # GitHub counts a skipped job as a pass, and a cancelled run must still record its failures. So only `resolve` itself
    # can excuse this job, for an event that names no change.
    if: always() && needs.resolve.outputs.judge != 'false'
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    continue-on-error: ${{ inputs.advisory }}
    environment:
      name: ${{ inputs.environment }}
      deployment: false
    permissions:
      actions: read # this run's evidence, and earlier attempts
      contents: read
      pull-requests: read # reviews and comments
      statuses: write # the result, if there is no App
    outputs:
      decision: ${{ steps.judge.outputs.decision }}
      counts: ${{ steps.judge.outputs.counts }}
      posted: ${{ steps.judge.outputs.posted }}
    steps:
      - id: judge
        uses: $/.github/actions/on-runner
        with:
          stage: judge
          advisory: ${{ inputs.advisory }}
          pin: ${{ needs.resolve.outputs.pin }}
          bases: ${{ inputs.bases }}
          pull-request: ${{ inputs.pull-request }}
          outcomes: resolve=${{ needs.resolve.result }} execute=${{ needs.execute.result }}
          signing-key: ${{ secrets.TESTGUARD_SIGNING_KEY }}
          app-id: ${{ inputs.app-id }}
          app-key: ${{ secrets.TESTGUARD_APP_KEY }}
      - if: always() && steps.judge.outputs.artifact
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: ${{ steps.judge.outputs.artifact }}
          path: ${{ steps.judge.outputs.folder }}
          include-hidden-files: true
          # When only this job is run again, its new bundle holds all that the old one did.
          overwrite: true
      - if: always() && steps.judge.outputs.report
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: testguard-report
          path: ${{ steps.judge.outputs.report }}
          overwrite: true

  # Ends the running check if the judge was killed, or could not start.
  close:
    needs: [resolve, judge]
    if: always() && needs.resolve.outputs.execute == 'true' && needs.judge.outputs.posted != 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    continue-on-error: ${{ inputs.advisory }}
    environment:
      name: ${{ inputs.environment }}
      deployment: false
    permissions:
      contents: read
      statuses: write # if there is no App
    steps:
      - uses: $/.github/actions/on-runner
        with:
          stage: close
          advisory: ${{ inputs.advisory }}
          pin: ${{ needs.resolve.outputs.pin }}
          app-id: ${{ inputs.app-id }}
          app-key: ${{ secrets.TESTGUARD_APP_KEY }}
