# shellcheck shell=sh
# Prints an archive of the path $1 if it exists. Further arguments are options of tar.
case $1 in /*) path=$1 ;; *) path=$PWD/$1 ;; esac
shift
[ -e "$path" ] || exit 0
tar -cf - -C / "$@" ".$path" || [ $? -eq 1 ]
