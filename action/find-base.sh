#!/usr/bin/env bash
# On a pull request, fetches the history back to the merge base, and gives that commit as the output `commit`.
set -euo pipefail
# shellcheck source=action/common.sh
source "$(dirname "$0")/common.sh"

# pull_request_target is left out. Its checkout is the base branch, in which no task would seem to have changed.
if ! is_true changed-only "$INPUT_CHANGED_ONLY" || [ "$GITHUB_EVENT_NAME" != pull_request ] || [ -n "$INPUT_JOIN" ]; then
    exit 0
fi

advice="Check out the repository in the workspace's root with fetch-depth: 0, or set the input changed-only to false."
head=$(git rev-parse --verify HEAD) || fail "The workspace holds no checkout. $advice"
# The event also names a base commit, but that can be older than the one that GitHub merged the pull request into.
base=refs/remotes/origin/$GITHUB_BASE_REF

# GitHub refuses a second Authorization header. In the environment, the token reaches no file and no command line.
if [ -n "$INPUT_TOKEN" ] && ! git config --get-urlmatch http.extraheader "$GITHUB_SERVER_URL/" >/dev/null; then
    credentials=$(printf 'x-access-token:%s' "$INPUT_TOKEN" | base64 | tr -d '\n')
    index=${GIT_CONFIG_COUNT:-0}
    export GIT_CONFIG_COUNT=$((index + 1)) "GIT_CONFIG_KEY_$index=http.$GITHUB_SERVER_URL/.extraheader" \
        "GIT_CONFIG_VALUE_$index=Authorization: Basic $credentials"
fi

fetch() {
    GIT_TERMINAL_PROMPT=0 git fetch --quiet --no-tags --no-recurse-submodules origin "+refs/heads/$GITHUB_BASE_REF:$base" "$@" ||
        fail "Cannot fetch the branch $GITHUB_BASE_REF. $advice"
}

if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
    # Two commits are enough for GitHub's merge commit, unless the base has moved on. The last depth is git's "all".
    for depth in 2 100 2147483647; do
        fetch "$head" --depth=$depth
        ! git merge-base "$base" HEAD >/dev/null || break
    done
else
    git show-ref --quiet --verify "$base" || fetch
fi
commit=$(git merge-base "$base" HEAD) || fail "The checkout shares no history with $GITHUB_BASE_REF. $advice"
set_output commit "$commit"
