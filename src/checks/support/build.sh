# shellcheck shell=bash
# Builds code without any test. The arguments are pairs of a language and a file in it.
# Fails if the code does not build, or if that cannot be told.
set -e

# The folder of $2, or the closest above it, that has the file $1.
nearest() {
    local folder=./$2
    while folder=${folder%/*}; do
        if [ -f "$folder/$1" ]; then echo "$folder"; return; fi
        [ "$folder" != . ] || return 1
    done
}

build_python() {
    python3 -B - "$1" <<'PYTHON'
import importlib, os, sys
path = os.path.abspath(sys.argv[1])
compile(open(path, "rb").read(), path, "exec")
folder, name = os.path.split(path[:-3])
while os.path.exists(os.path.join(folder, "__init__.py")):
    folder, package = os.path.split(folder)
    name = package + "." + name
sys.path.insert(0, folder)
importlib.import_module(name)
PYTHON
}

# A file behind a build tag would otherwise be passed over, and so always build.
build_go() {
    local tags
    tags=$(sed -n 's|^//go:build ||p' "./$1" | sed 's/![a-zA-Z0-9_.]*//g' | tr -cs 'a-zA-Z0-9_.' ,)
    (cd "./$(dirname -- "$1")" && go build -tags "$tags" -o /dev/null .)
}

build_typescript() {
    local project
    PATH=$PWD/node_modules/.bin:$PATH
    if project=$(nearest tsconfig.json "$1"); then
        PATH=$PWD/$project/node_modules/.bin:$PATH tsc --noEmit --project "$project"
    else
        tsc --noEmit --target es2020 --moduleResolution node "./$1"
    fi
}

build_rust() {
    local crate
    if crate=$(nearest Cargo.toml "$1"); then
        cargo check --offline --quiet --manifest-path "$crate/Cargo.toml"
    else
        rustc --edition 2021 --crate-type lib --emit metadata --out-dir /tmp "./$1"
    fi
}

build_javascript() { node --check "./$1"; }

while [ $# -gt 0 ]; do
    # A file may exist in only one of the solutions that are compared.
    [ ! -e "./$2" ] || "build_$1" "$2"
    shift 2
done
