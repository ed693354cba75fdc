# shellcheck shell=bash
# Removes the named files, and unpacks the archive on standard input.
rm -f -- "$@" && tar -xof - && cat >/dev/null
