#!/usr/bin/env bash
# TestGuard itself, its development tools and the sandbox.
set -euo pipefail
.ci/apt-install git bubblewrap procps
.ci/venv .ci/requirements-dev.txt
