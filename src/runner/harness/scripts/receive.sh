# shellcheck shell=bash
# Keeps standard input in the file $1 until the script ends.
trap 'rm -f "$1"' EXIT
cat >"$1" || exit
