# shellcheck shell=bash
# Prints the words of /vaudit/words that are in the repository's files or in their names.
export LC_ALL=C
{
    find . -name .git -prune -o -print
    git grep -hI -e '' 2>/dev/null || grep -rhI --exclude-dir=.git -e '' .
} | tr -cs 'A-Za-z0-9_\200-\377' '\n' | grep -axFf /vaudit/words | sort -u
