# shellcheck shell=sh disable=SC2086
# Removes all that has the label $2 from the engine $1, and the folder $3. It waits for a line first.
engine=$1 label=$2 folder=$3
exec >/dev/null 2>&1

labelled() { ids=$("$engine" "$@" --quiet --filter "label=$label") && [ -n "$ids" ]; }
remove() {
    labelled ps --all && { "$engine" kill $ids; "$engine" rm --force --volumes $ids; }
    labelled network ls && "$engine" network rm $ids
    labelled volume ls && "$engine" volume rm $ids
    rm -rf -- "$folder"
}

if read -r _; then
    remove
else
    # vaudit was killed. A command that it had started may go on making containers for a moment.
    for seconds in 0 2 10; do sleep $seconds; remove; done
fi
