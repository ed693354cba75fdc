#!/usr/bin/env bash
# Puts vaudit on the PATH of the job's later steps, from the given file or else from the action's own release.
set -euo pipefail
# shellcheck source=action/common.sh
source "$(dirname "$0")/common.sh"

scratch=$(mktemp -d "$RUNNER_TEMP/vaudit.XXXXXX")

# Sets `file` to the release's archive for this runner.
download_release() {
    local target version release archive name expected
    case $RUNNER_OS-$RUNNER_ARCH in
    Linux-X64) target=x86_64-unknown-linux-gnu ;;
    Linux-ARM64) target=aarch64-unknown-linux-gnu ;;
    macOS-X64) target=x86_64-apple-darwin ;;
    macOS-ARM64) target=aarch64-apple-darwin ;;
    *) fail "vaudit has no release for $RUNNER_OS on $RUNNER_ARCH." ;;
    esac
    [ -n "$ACTION_REPOSITORY" ] || fail "An action that is used by its path has no release. Set the input binary."

    # A release's tag is its version, so this also finds the release of an action that is pinned to a commit.
    version=$("$(dirname "$0")/version.sh")
    release=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$version
    archive=vaudit-$version-$target.tar.gz
    for name in "$archive" SHA256SUMS; do
        curl --silent --show-error --fail --location --retry 3 --output "$scratch/$name" "$release/$name" ||
            fail "Cannot download $release/$name. If that release is private or does not exist, set the input binary."
    done
    file=$scratch/$archive
    expected=$(awk -v name="$archive" '$2 == name { print $1 }' "$scratch/SHA256SUMS")
    [ "$(sha256 <"$file")" = "$expected" ] || fail "$archive does not match the release's SHA256SUMS."
}

file=$INPUT_BINARY
[ -n "$file" ] || download_release
[ -f "$file" ] || fail "The input binary names $file, which is not a file."

mkdir "$scratch/bin"
case $file in
*.whl) python3 -I -m zipfile --extract "$file" "$scratch/wheel" && cp "$scratch"/wheel/*.data/scripts/vaudit "$scratch/bin" ;;
*.tar.gz) tar -xzf "$file" -C "$scratch/bin" vaudit ;;
*) cp "$file" "$scratch/bin/vaudit" ;;
esac || fail "$file holds no vaudit binary."
chmod +x "$scratch/bin/vaudit"
"$scratch/bin/vaudit" --version || fail "The binary from $file does not run on this machine."
echo "$scratch/bin" >>"$GITHUB_PATH"
