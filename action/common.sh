# shellcheck shell=bash
# The action's scripts share these functions. They keep to bash 3.2, which is what macOS has.

# A line break in the message could otherwise start a workflow command.
fail() {
    echo "::error::${1//[$'\r\n']/ }"
    exit "${2:-2}"
}

set_output() { echo "$1=$2" >>"$GITHUB_OUTPUT"; }

# Takes an input's name and value. A misspelt `public` must not be taken for false.
is_true() {
    case $2 in
    true) return 0 ;;
    false) return 1 ;;
    *) fail "The input $1 must be true or false, and not '$2'." ;;
    esac
}

# Prints the digest of standard input. macOS may have only shasum.
sha256() {
    if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}
