# shellcheck shell=bash
# Prints the working directory, and then the last change, size, type and path of each file that an agent could write.
pwd
export LC_ALL=C
skipped=(-name .git -o -name __pycache__)
for path in /proc /sys /dev /solution /logs/agent /logs/verifier '/tmp/vaudit-*'; do skipped+=(-o -path "$path"); done
while read -r _ path _ options _; do
    if [[ $options, == ro,* && $path != / ]]; then skipped+=(-o -path "$path"); fi
done </proc/mounts
find / \( "${skipped[@]}" \) -prune -o \( -type f -o -type l \) -exec stat -c '%z %s %F|%n' {} + 2>/dev/null
exit 0
