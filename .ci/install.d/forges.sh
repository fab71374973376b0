#!/usr/bin/env bash
# The real tools that the CI files are tested with: act, gitlab-ci-local, actionlint, cosign, podman,
# and GitHub's published API description.
set -euo pipefail
home="$PWD/.tools/forges"
mkdir -p .tools/bin

.ci/apt-install podman runc mmdebstrap rsync iproute2

if [[ ! -x "$home/bin/act" ]]; then
  micromamba create -y -q -p "$home" -c conda-forge --override-channels \
    act=0.2.87 actionlint=1.7.12 cosign=3.0.4 nodejs=26.10.0 shellcheck=0.11.0
fi
for program in act actionlint cosign shellcheck; do
  ln -sf "../forges/bin/$program" .tools/bin/
done

if [[ ! -x .tools/bin/gitlab-ci-local ]]; then
  npm install --silent --ignore-scripts --no-audit --no-fund --prefix "$home/npm" gitlab-ci-local@4.75.1
  # It needs a newer Node.js than the one that the other tests use.
  cat >.tools/bin/gitlab-ci-local <<'SCRIPT'
#!/bin/sh
home="$(dirname "$(readlink -f "$0")")/../forges"
exec "$home/bin/node" "$home/npm/node_modules/.bin/gitlab-ci-local" "$@"
SCRIPT
  chmod +x .tools/bin/gitlab-ci-local
fi

if [[ ! -s "$home/api.github.com.json" ]]; then
  # The package unpacks to 400 MB, of which one file is needed.
  archive="$home/$(npm pack --silent --pack-destination "$home" @octokit/openapi@24.0.0)"
  tar -xzOf "$archive" package/generated/api.github.com.json >"$home/api.partial"
  mv "$home/api.partial" "$home/api.github.com.json"
  rm "$archive"
fi

# The public base image cannot be assumed to be in reach, so the image is built on one made here.
if [[ ! -s "$home/base.tar" ]]; then
  mmdebstrap --quiet --variant=apt --format=tar \
    --include=python3,python3-venv,python3-pytest,git,ca-certificates bookworm "$home/base.partial"
  mv "$home/base.partial" "$home/base.tar"
fi

# The tests install TestGuard without a network: on this machine's Python, and on the base image's.
.ci/venv .ci/requirements-dev.txt
locks=(requirements.txt .ci/requirements-uv.txt)
if ! cat "${locks[@]}" | cmp -s - "$home/wheels/locks.txt"; then
  for version in $(printf '%s\n' 3.11 "$(.venv/bin/python -c 'import sys; print("%d.%d" % sys.version_info[:2])')" | uniq); do
    .venv/bin/python -m pip download --quiet --no-deps --only-binary :all: --python-version "$version" \
      --dest "$home/wheels" "${locks[@]/#/--requirement=}"
  done
  cat "${locks[@]}" >"$home/wheels/locks.txt"
fi
