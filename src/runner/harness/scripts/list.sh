# shellcheck shell=bash
# Prints a list of the repository's files on standard error.
{ git -c core.quotePath=false ls-files 2>/dev/null || find . -xdev -type f | sort; } >&2
