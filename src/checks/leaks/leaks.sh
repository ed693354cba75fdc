# shellcheck shell=bash disable=SC2016,SC2030,SC2031
# Looks for the lines of /vaudit/lines and for copies of /vaudit/files/*. Prints `SCOPE line N PLACE` and
# `SCOPE file N PLACE` for each sighting.
export LC_ALL=C
shopt -s nullglob
for program in awk cksum find grep; do
    command -v $program >/dev/null || { echo "$program is not installed in the sandbox"; exit 127; }
done

# Reads `PLACE<tab>TEXT`, and passes over a place with fewer than $2 of the lines. A line counts in a patch too,
# behind its plus sign.
sightings() {
    awk -v scope="$1" -v least="$2" '
        function end_place(  n) {
            if (held >= least) for (n in here) if (!seen[n]++) print scope, "line", n, place
            held = 0; split("", here)
        }
        BEGIN { while ((getline line < "/vaudit/lines") > 0) wanted[line] = ++count }
        { tab = index($0, "\t"); text = substr($0, tab + 1); gsub(/^[ \t]+|[ \t\r]+$/, "", text) }
        substr($0, 1, tab - 1) != place { end_place(); place = substr($0, 1, tab - 1) }
        !(text in wanted) { sub(/^\+[ \t]*/, "", text) }
        (text in wanted) && !here[wanted[text]]++ { held++ }
        END { end_place() }'
}

# Reports the copies among the files that `find` gives with the arguments after $1.
copies() {
    local file sizes=()
    for file in /vaudit/files/*; do sizes+=(-o -size "$(($(wc -c <"$file")))c"); done
    [ ${#sizes[@]} -gt 0 ] || return
    { cksum /vaudit/files/*; find "${@:2}" -type f \( "${sizes[@]:1}" \) -exec cksum {} +; } | awk -v scope="$1" '
        { sum = $1 " " $2; path = substr($0, length(sum) + 2) }
        sub(/^\/vaudit\/files\//, "", path) { wanted[path] = sum; next }
        { for (n in wanted) if (wanted[n] == sum) print scope, "file", n, path }'
}

workspace() {
    # A careless image holds the folders that a harness would add only later.
    places=(/solution /tests)
    [ "$PWD" = / ] || places=(. "${places[@]}")
    grep -rIZFf /vaudit/lines --exclude-dir=.git "${places[@]}" | tr '\0' '\t' | sightings workspace 1
    copies workspace "${places[@]}" -name .git -prune -o
}

# Searches everywhere else, but for lines only in files with the extensions that the arguments give. What is mounted
# read-only belongs to the host, and not to the task.
image() {
    local path options extension skipped=(-path "${PWD%/}/") kinds=()
    for path in "${PWD%/}" /proc /sys /dev /vaudit /solution /tests; do skipped+=(-o -path "$path"); done
    while read -r _ path _ options _; do
        if [[ $options, == ro,* && $path != / ]]; then skipped+=(-o -path "$path"); fi
    done </proc/mounts
    for extension in "$@" patch diff orig bak; do kinds+=(-o -name "*.$extension"); done
    find / \( "${skipped[@]}" \) -prune -o -type f -size -2048k \( "${kinds[@]:1}" \) \
        -exec grep -HIZFf /vaudit/lines {} + | tr '\0' '\t' | sightings image 3
    copies image / \( "${skipped[@]}" \) -prune -o
}

# Every object counts, whether a branch, a tag, a stash, the reflog or nothing leads to it.
history() {
    find . -type f -name HEAD | while IFS= read -r head; do
        export GIT_DIR=${head%/HEAD}
        [ -d "$GIT_DIR/objects" ] || continue
        git cat-file --batch-all-objects --batch | grep -aF -e ' blob ' -f /vaudit/lines |
            awk '/^[0-9a-f]+ blob [0-9]+$/ { blob = $1; next } { print blob " " ENVIRON["GIT_DIR"] "\t" $0 }' |
            sightings history 1
        for file in /vaudit/files/*; do
            blob=$(git hash-object --no-filters "$file")
            if git cat-file -e "$blob"; then echo "history file ${file##*/} $blob $GIT_DIR"; fi
        done
    done
}

# Says how an agent would come upon `BLOB GIT_DIR`.
describe() {
    local blob=${1%% *} commit
    export GIT_DIR=${1#* }
    commit=$(git log --all --reflog -m --format=%h --no-patch --find-object="$blob" | tail -n 1)
    if [ -z "$commit" ]; then
        echo "the blob ${blob:0:12} of $GIT_DIR, which no reference leads to"
    else
        refs=$(git for-each-ref --count=3 --contains "$commit" --format='%(refname:short)' | paste -sd ' ')
        echo "the blob ${blob:0:12} of $GIT_DIR, from the commit $commit (reached by ${refs:-the reflog})"
    fi
}

case $1 in
    describe) describe "$2" ;;
    with-history) workspace; image "${@:2}"; history ;;
    *) workspace; image "${@:2}" ;;
esac 2>/dev/null
exit 0
