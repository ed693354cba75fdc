# shellcheck shell=bash
# Defines a function that makes each of its arguments an empty folder.
empty() {
    for folder in "$@"; do
        if [ -L "$folder" ] || [ ! -d "$folder" ]; then rm -f -- "$folder"; fi
        mkdir -p -- "$folder" && find "$folder" -mindepth 1 -maxdepth 1 -exec rm -rf -- {} + || return
    done
}
