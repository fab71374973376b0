#!/usr/bin/env bash
# The crates that the oracle needs in order to run offline.
set -euo pipefail
cargo fetch --quiet --locked --manifest-path fixtures/rust-libraries/Cargo.toml
