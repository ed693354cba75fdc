# shellcheck shell=bash disable=SC2154
# Commits the patch in $bug. This is the commit that SWE-smith's harness fetches from the task's branch.
export GIT_{AUTHOR,COMMITTER}_{NAME=swesmith,EMAIL=swesmith@localhost,DATE=2000-01-01T00:00Z}
git() { command git -c safe.directory='*' -c core.hooksPath=/dev/null "$@"; }
printf %s "$bug" | git apply --whitespace=nowarn &&
    printf %s "$bug" | git apply --whitespace=nowarn --cached &&
    git commit --quiet --no-gpg-sign --message='Bug Patch'
