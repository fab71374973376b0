#!/usr/bin/env bash
# cargo-nextest, and the crates that the oracle needs in order to run offline.
set -euo pipefail
crate=$(mktemp -d)
trap 'rm -rf "$crate"' EXIT
cp -r fixtures/rust-libraries/. "$crate"
cargo fetch --quiet --manifest-path "$crate/Cargo.toml"
sed -n 's/^checksum = "\(.*\)"$/\1/p' "$crate/Cargo.lock" | diff - "$crate/CHECKSUMS"

home="$PWD/.tools/rust"
mkdir -p .tools/bin
if [[ ! -x "$home/bin/cargo-nextest" ]]; then
  # Without its dependencies, so that it runs with the machine's own Rust.
  micromamba create -y -q -p "$home" -c conda-forge --override-channels --no-deps cargo-nextest=0.9.132
fi
ln -sf ../rust/bin/cargo-nextest .tools/bin/
