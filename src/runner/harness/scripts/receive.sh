# shellcheck shell=bash
# Keeps standard input in the file $1 until the script ends. What follows needs git.
trap 'rm -f "$1"' EXIT
cat >"$1" || exit
command -v git >/dev/null || { echo "git is not installed in the sandbox" >&2; exit 127; }
