# shellcheck shell=bash
# Prints an archive of the path $1 if it exists. Further arguments are patterns to leave out.
case $1 in /*) path=$1 ;; *) path=$PWD/$1 ;; esac
shift
[ -e "$path" ] || exit 0
tar -cf - -C / "${@/#/--exclude=}" ".$path"
