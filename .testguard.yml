# yaml-language-server: $schema=docs/schemas/plan.json
version: 1
suites:
  fast:
    runner: pytest
    setup: [[.ci/venv, .ci/requirements-dev.txt]]
    # The rest needs root, sandboxes of its own or other toolchains, and runs in the Tests workflow.
    command: [.venv/bin/python, -m, pytest, -m, not slow, --ignore=tests/isolation]
    timeout: 30m
requirements:
  no-false-allow:
    title: No required test, shard or environment can go missing from a pass
    kind: invariant
    origin: docs/security.md
    tests: ["tests/rules/test_sets.py::*", "tests/rules/test_obligations.py::test_taking_one_observation_out*"]
  stored-formats:
    title: Plans and bundles of every release still open
    kind: contract
    origin: docs/stability.md
    tests: ["tests/test_formats.py::*"]
# Knowing about test runners is this product's job.
allow-test-aware: [testguard/ecosystems/, testguard/harness/, testguard/awareness/, testguard/pytest_plugin.py]
