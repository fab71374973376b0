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
