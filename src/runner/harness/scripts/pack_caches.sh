# shellcheck shell=bash
# Prints an archive of what compilers and bundlers have added to their caches since the time $1, and of nothing else.
export LC_ALL=C
skipped=(-name .git -o -path /proc -o -path /sys -o -path /dev -o -path /logs)
while read -r _ path _ options _; do
    if [[ $options, == ro,* && $path != / ]]; then skipped+=(-o -path "$path"); fi
done </proc/mounts
since=@$1

# A hard link keeps a file's time of modification, so the time of the last change decides.
new_files() { find "$@" -type f -newerct "$since" -print0; }

list() {
    find / \( "${skipped[@]}" \) -prune -o \( -name trim.txt -o -type d \( -name .fingerprint -o -name __pycache__ \
        -o -path '*/tmp/jest*/jest-transform-cache-*' -o -path '*/node_modules/.vite/deps' \
        -o -path '*/node_modules/.cache/babel-loader' \) \) -prune -print0 |
        while IFS= read -r -d '' path; do
            case $path in
            */trim.txt)
                grep -q 'Go build system' "${path%/*}/README" || continue
                # Go keeps the results of tests there too. This file ends their life, as `go clean -testcache` does.
                date +%s%N >"${path%/*}/testexpire.txt" && new_files "${path%/*}"/{??,testexpire.txt}
                ;;
            # The rest of cargo's folder may hold test reports.
            */.fingerprint) new_files "${path%/*}"/{.fingerprint,build,deps,incremental} ;;
            */__pycache__) new_files "$path" -name '*.pyc' ;;
            *) new_files "$path" ;;
            esac
        done
}

list 2>/dev/null | tar -cf - --null -T - 2>/dev/null
