#!/usr/bin/env bash
# The crates that the oracle needs in order to run offline.
set -euo pipefail
crate=$(mktemp -d)
trap 'rm -rf "$crate"' EXIT
cp -r fixtures/rust-libraries/. "$crate"
cargo fetch --quiet --manifest-path "$crate/Cargo.toml"
sed -n 's/^checksum = "\(.*\)"$/\1/p' "$crate/Cargo.lock" | diff - "$crate/CHECKSUMS"
