#!/usr/bin/env bash
# Prints the version in Cargo.toml, on a machine that may have no cargo.
set -euo pipefail

awk -F '"' '/^version = / { print $2; exit }' "$(dirname "$0")/../Cargo.toml"
