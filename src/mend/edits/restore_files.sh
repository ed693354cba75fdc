#!/bin/bash
# Undoes what a submission did to the files of some kinds, such as tests. The file $1 lists, one on each line:
#   repository PATH   where the repository lies
#   base COMMIT       the commit from which changed files are restored, if it is known
#   match PATTERN     a kind of file, as `find -path` takes it
#   known PATH        a file that the repository had, which is restored
#   keep PATH         a file of the hidden tests or the reference, which is left as it is
# Any other file of those kinds is deleted. With a second argument, such files are only listed.

declare -A listed
patterns=()
base=""
while read -r key value; do
    case $key in
        repository) cd "$value" || exit ;;
        base) base=$value ;;
        match) patterns+=(-o -path "$value") ;;
        known | keep) listed[$value]=$key ;;
    esac
done <"$1"

find . \( -name .git -o -name node_modules -o -name site-packages \) -prune -o \( -false "${patterns[@]}" \) ! -type d -print0 |
    while IFS= read -r -d '' path; do
        [ -z "${listed[${path#./}]}" ] || continue
        if [ $# -gt 1 ]; then echo "${path#./}"; else rm -f "$path"; fi
    done

[ -n "$base" ] || exit 0
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory GIT_CONFIG_VALUE_0='*'
git diff --name-only --no-renames -z "$base" | while IFS= read -r -d '' path; do
    [ "${listed[$path]}" != known ] || git --literal-pathspecs checkout --quiet "$base" -- "$path"
done
exit 0
