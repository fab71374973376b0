# TestGuard's three jobs. Only `execute` runs project code, and only `judge` signs. See docs/gitlab.md.
spec:
  inputs:
    mode:
      description: "`gate` in a separate gate project; `merge-request` in the merge request's own, editable pipeline"
      options: [gate, merge-request]
      default: merge-request
    source:
      description: Your copy of TestGuard on this GitLab, as PROJECT@COMMIT. Empty if both images have it installed
      regex: ^([\w./-]+@\w[\w./-]*)?$
    image:
      description: The image for the tests, with their toolchains and git 2.38 or newer. apt adds Python if it is missing
      default: python:3.13-bookworm
    rust-version:
      description: The Rust toolchain that rustup sets up for the tests
      default: ""
      regex: ^[\w.-]*$
    rust-components:
      description: More parts of that toolchain, such as llvm-tools, separated by spaces
      default: ""
      regex: ^[\w -]*$
    full-clone:
      description: Give the tests the files of old commits. With false they get only their names, which is quicker
      type: boolean
      default: true
    judge-image:
      description: The image for the jobs that run no project code
      default: python:3.13-bookworm
    stage:
      default: test
    bases:
      description: "The branches to judge changes to, separated by spaces. Default: the default branch"
      default: ""
    shards:
      description: How many jobs share the tests. GitLab takes 200 in `gate` mode, and 49 in `merge-request` mode
      type: number
      default: 1
    advisory:
      description: Post the result as `testguard (advisory)`, which fails nothing and blocks no merge
      type: boolean
      default: false
    merge-request:
      description: The merge request of a manual run in the gate project
      default: ""
      regex: ^[0-9]*$
    rerun:
      description: Run the tests even if the stored evidence is current
      type: boolean
      default: false
---
.testguard:
  stage: $[[ inputs.stage ]]
  image:
    name: $[[ inputs.judge-image ]]
    entrypoint: [""]
  inherit:
    default: [tags]
  # TestGuard itself then never fails a job, but installing it can.
  allow_failure: $[[ inputs.advisory ]]
  variables:
    # The jobs fetch what they need, and start from a folder that no earlier job has written to.
    GIT_STRATEGY: empty
    TESTGUARD_ADVISORY: "$[[ inputs.advisory ]]"
    TESTGUARD_BASES: "$[[ inputs.bases ]]"
    TESTGUARD_FULL_CLONE: "$[[ inputs.full-clone ]]"
    TESTGUARD_PULL_REQUEST: "$[[ inputs.merge-request ]]"
    TESTGUARD_RERUN: "$[[ inputs.rerun ]]"
  before_script:
    # GitLab cannot leave out a job for what an earlier one found, so the job ends before it installs anything.
    - |
      if grep -qsx "$TESTGUARD_STAGE" testguard-pin/idle; then
        echo "This event leaves nothing to $TESTGUARD_STAGE."
        exit 0
      fi
    - |
      source='$[[ inputs.source ]]' testguard=testguard
      if [ -n "$source" ]; then
        home="$(mktemp -d)"
        testguard="$home/venv/bin/testguard"
        git init --quiet "$home/source"
        git -C "$home/source" -c credential.helper= \
          -c 'credential.helper=!f() { echo username=gitlab-ci-token; echo "password=$CI_JOB_TOKEN"; }; f' \
          fetch --quiet --depth 1 "$CI_SERVER_URL/${source%@*}.git" "${source#*@}"
        git -C "$home/source" checkout --quiet FETCH_HEAD
        bash "$home/source/.ci/install-from-checkout" "$home/venv"
      fi

.testguard-merge-request:
  extends: .testguard
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"

.testguard-merge-request-resolve:
  extends: .testguard-merge-request

.testguard-merge-request-judge:
  extends: .testguard-merge-request
  needs: [testguard-resolve, testguard-execute]
  variables:
    TESTGUARD_EVIDENCE: testguard-run-*/bundle

.testguard-gate:
  extends: .testguard
  rules:
    - if: $CI_PIPELINE_SOURCE == "trigger" || $CI_PIPELINE_SOURCE == "web" || $CI_PIPELINE_SOURCE == "api"

# The key and the bot's token are scoped to this environment, which `execute` does not name.
.testguard-gate-resolve:
  extends: .testguard-gate
  environment:
    name: testguard
    action: verify

.testguard-gate-judge:
  extends: .testguard-gate-resolve
  # `needs` takes 50 jobs and counts each shard, so the judge waits in a later stage instead.
  stage: .post
  # The artifacts of `execute` could set this job's variables, so they are downloaded as data.
  dependencies: [testguard-resolve]

testguard-resolve:
  extends: .testguard-$[[ inputs.mode ]]-resolve
  needs: []
  variables:
    TESTGUARD_STAGE: resolve
  script:
    - '"$testguard" ci resolve --out testguard-pin'
  artifacts:
    # The pin also carries a failure of this job, for the judge to post.
    when: always
    paths: [testguard-pin/]

testguard-execute:
  extends: .testguard-$[[ inputs.mode ]]
  image:
    name: $[[ inputs.image ]]
  needs: [testguard-resolve]
  parallel: $[[ inputs.shards ]]
  variables:
    TESTGUARD_STAGE: execute
    TESTGUARD_BASELINE: testguard-pin/baseline.zip
  script:
    - |
      rust='$[[ inputs.rust-version ]]' components='$[[ inputs.rust-components ]]'
      if [ -n "$rust" ]; then
        rustup toolchain install --profile minimal --no-self-update -- "$rust"
        # This outranks a rust-toolchain.toml, whose toolchain rustup could not install from inside the sandbox.
        export RUSTUP_TOOLCHAIN="$rust"
        for component in $components; do rustup component add -- "$component"; done
      fi
    - '"$testguard" ci execute --pin "$(cat testguard-pin/pin.json)" --out "testguard-run-${CI_NODE_INDEX:-1}"'
  artifacts:
    when: always
    paths: [testguard-run-*/]
    expire_in: 7 days

testguard-judge:
  extends: .testguard-$[[ inputs.mode ]]-judge
  when: always
  # Judges take turns, because each rewrites the one note.
  resource_group: testguard-judge
  variables:
    TESTGUARD_STAGE: judge
  script:
    - '"$testguard" ci judge --pin "$(cat testguard-pin/pin.json 2>/dev/null)" --out testguard-result'
  artifacts:
    when: always
    paths: [testguard-result/]
    expire_in: 90 days
    reports:
      codequality: testguard-result/codequality.json
      junit: testguard-result/junit.xml
