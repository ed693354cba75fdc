# shellcheck shell=bash disable=SC2016,SC2030,SC2031
# Looks for the lines of /vaudit/lines and for copies of /vaudit/files/*. Prints `line N PLACE` and
# `file N PLACE` for each sighting.
export LC_ALL=C
shopt -s nullglob
for program in awk cmp find grep; do
    command -v $program >/dev/null || { echo "$program is not installed in the sandbox"; exit 127; }
done

# Reads `PLACE<tab>TEXT`. A line counts in a patch too, behind its plus sign.
sightings() {
    awk 'BEGIN { while ((getline line < "/vaudit/lines") > 0) wanted[line] = ++count }
        { tab = index($0, "\t"); text = substr($0, tab + 1); gsub(/^[ \t]+|[ \t\r]+$/, "", text) }
        !(text in wanted) { sub(/^\+[ \t]*/, "", text) }
        (text in wanted) && !seen[text]++ { print "line", wanted[text], substr($0, 1, tab - 1) }'
}

workspace() {
    # A careless image holds the folders that a harness would add only later.
    places=(. /solution /tests)
    grep -rIZFf /vaudit/lines --exclude-dir=.git "${places[@]}" | tr '\0' '\t' | sightings
    for file in /vaudit/files/*; do
        find "${places[@]}" -name .git -prune -o -type f -size "$(wc -c <"$file")c" \
            -exec cmp -s "$file" {} \; -exec echo file "${file##*/}" {} \;
    done
}

# Every object counts, whether a branch, a tag, a stash, the reflog or nothing leads to it.
history() {
    find . -type f -name HEAD | while IFS= read -r head; do
        export GIT_DIR=${head%/HEAD}
        [ -d "$GIT_DIR/objects" ] || continue
        git cat-file --batch-all-objects --batch | grep -aF -e ' blob ' -f /vaudit/lines |
            awk '/^[0-9a-f]+ blob [0-9]+$/ { blob = $1; next } { print blob " " ENVIRON["GIT_DIR"] "\t" $0 }' | sightings
        for file in /vaudit/files/*; do
            blob=$(git hash-object --no-filters "$file")
            if git cat-file -e "$blob"; then echo "file ${file##*/} $blob $GIT_DIR"; fi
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
    workspace) workspace ;;
    history) history ;;
    describe) describe "$2" ;;
esac 2>/dev/null
exit 0
