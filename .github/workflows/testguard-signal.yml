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
