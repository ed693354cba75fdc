# shellcheck shell=bash
# Applies the patch in file $1. Exits with $2 if it does not apply.
apply() { git apply --whitespace=nowarn "$1"; }
apply "$1" && exit

# A patch may be against the base commit, in an image whose build changed the same files.
if git rev-parse --quiet --verify HEAD >/dev/null 2>&1; then
    git apply --numstat -z "$1" 2>/dev/null | while IFS=$'\t' read -r -d '' _ _ path; do
        git --literal-pathspecs checkout --quiet HEAD -- "$path" 2>/dev/null || git --literal-pathspecs clean -qfx -- "$path"
    done
fi
# Or it may have lost its last newline on the way through JSON or an editor.
apply "$1" 2>/dev/null || apply - 2>/dev/null < <(cat "$1"; echo) || exit "$2"
