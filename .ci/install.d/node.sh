#!/usr/bin/env bash
# The runners, assertion libraries and package managers for the JavaScript tests.
set -euo pipefail
home=.tools/node
lock=fixtures/node-tools/package-lock.json

if ! cmp -s "$lock" "$home/installed.json"; then
  mkdir -p "$home"
  cp fixtures/node-tools/package.json "$lock" "$home/"
  (cd "$home" && npm ci --loglevel=error --ignore-scripts --no-audit --no-fund)
  cp "$lock" "$home/installed.json"
fi
