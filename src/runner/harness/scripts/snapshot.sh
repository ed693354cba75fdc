# shellcheck shell=bash
# Prints the id of the working tree as it is now or, given an earlier id, the patch since then.
# It prints nothing if git cannot tell.
set -e
command -v git >/dev/null || exit 0
if ! git rev-parse --git-dir >/dev/null 2>&1; then
    # A whole file system is no repository, and has no patch.
    [ "$PWD" != / ] || exit 0
    export GIT_DIR=/tmp/vaudit-git GIT_WORK_TREE=$PWD
    git init --quiet 2>/dev/null
fi
# Starting from the real index keeps files that are tracked though ignored.
[ $# -gt 0 ] || cp -p "$(git rev-parse --git-path index)" /tmp/vaudit-index 2>/dev/null || true
export GIT_INDEX_FILE=/tmp/vaudit-index
# What git cannot add, such as a repository without a commit, is no part of a patch.
git add --all --ignore-errors || [ $? -eq 1 ]
[ $# -gt 0 ] || exec git write-tree
git diff --cached --binary --no-renames --no-color --no-ext-diff --no-textconv --src-prefix=a/ --dst-prefix=b/ "$1"
