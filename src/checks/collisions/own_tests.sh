# shellcheck shell=bash
# Runs the tests that vaudit added, and no others. The arguments are pairs of a language and a test file in it.
set -e

test_python() {
    if python3 -c 'import pytest' 2>/dev/null; then
        python3 -B -m pytest -q -o addopts= -k test_added "./$1"
    else
        PYTHONPATH=.:$(dirname -- "$1") python3 -B -m unittest -k test_added "$1"
    fi
}

test_go() { (cd "./$(dirname -- "$1")" && go test -count=1 -run '^TestAdded' .); }

test_rust() { (cd "./$(dirname -- "$1")" && cargo test --offline --test "$(basename -- "$1" .rs)" test_added); }

test_javascript() {
    local folder=./$1
    if grep -q node:test "./$1"; then node --test "./$1"; return; fi
    # In a repository of several packages, the runner must start in the test's own.
    while folder=${folder%/*} && [ "$folder" != . ] && [ ! -f "$folder/package.json" ]; do :; done
    (
        file=$PWD/$1 PATH=$PWD/$folder/node_modules/.bin:$PWD/node_modules/.bin:$PATH
        cd "$folder"
        vitest run -t 'added test' "$file" || jest -t 'added test' "$file" || mocha -f 'added test' "$file"
    )
}

test_typescript() { test_javascript "$1"; }

while [ $# -gt 0 ]; do
    "test_$1" "$2"
    shift 2
done
