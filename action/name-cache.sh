#!/usr/bin/env bash
# Gives the `key` to save the results under, and the `prefix` that finds earlier ones. With no cache, it gives neither.
set -euo pipefail
# shellcheck source=action/common.sh
source "$(dirname "$0")/common.sh"

if ! is_true cache "$INPUT_CACHE" || [ -n "$INPUT_JOIN" ]; then
    exit 0
fi

# The version counts because vaudit refuses the store of a newer release.
digest=$(printf '%s\0' "$(vaudit --version)" "$INPUT_TASKS" "$INPUT_SHARD" | sha256)
prefix=vaudit-$RUNNER_OS-$RUNNER_ARCH-${digest:0:16}-
set_output prefix "$prefix"
# GitHub never replaces a cache, so each attempt needs a key of its own.
set_output key "$prefix$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT-$GITHUB_JOB"
