#!/usr/bin/env bash
# The browser in which the HTML report, and one real page under Playwright, are tested.
set -euo pipefail
command -v chromium >/dev/null || .ci/apt-install chromium fonts-dejavu-core
