# shellcheck shell=bash
# Prints an archive of the named files, and a list of the repository's files on standard error.
{ git -c core.quotePath=false ls-files 2>/dev/null || find . -type f | sort; } >&2
files=()
for file in "$@"; do
    if [ -f "./$file" ] && [ "$(wc -c <"./$file")" -lt 2000000 ]; then files+=("./$file"); fi
done
[ ${#files[@]} -eq 0 ] || tar -cf - "${files[@]}" 2>/dev/null
