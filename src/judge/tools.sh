# shellcheck shell=bash
# Runs the tool $1 on the other arguments, once the places where an answer could lie are gone.
find . -name .git -prune -exec rm -rf {} + 2>/dev/null
rm -rf /tests /solution 2>/dev/null

case $1 in
    list) find "$(realpath -m --relative-base=. -- "$2" | sed 's|^-|./-|')" -name node_modules -prune -o -type f -print | sort ;;
    search) grep -rnIE --exclude-dir=node_modules -e "$2" -- "$3" | cut -c 1-400 ;;
    read) cat -n -- "$2" | tail -n "+$3" | head -n 250 ;;
    run) bash -c "$2" ;;
esac
