# shellcheck shell=bash
# Prints an archive of the named files.
files=()
for file in "$@"; do
    if [ -f "./$file" ] && [ "$(wc -c <"./$file")" -lt 2000000 ]; then files+=("./$file"); fi
done 2>/dev/null
[ ${#files[@]} -eq 0 ] || tar -cf - "${files[@]}" 2>/dev/null || [ $? -eq 1 ]
