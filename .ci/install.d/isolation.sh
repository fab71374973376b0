#!/usr/bin/env bash
# A real server for the tests of services and scenarios.
set -euo pipefail
.ci/apt-install redis-server redis-tools
