#!/usr/bin/env bash
# The server of the recipes in docs/databases.md. go.sh fetches the Go driver.
set -euo pipefail
.ci/apt-install postgresql libnss-wrapper
