# shellcheck shell=bash
# Prints the id of the working tree as it is now or, given an earlier id, the patch since then.
set -e
export GIT_INDEX_FILE=/tmp/vaudit-index
git add --all
if [ $# -eq 0 ]; then git write-tree; else git diff --cached --binary "$1"; fi
