# shellcheck shell=bash
# Applies the patch in file $1 as SWE-bench does, by the first of the commands from $4 on that
# succeeds. Exits with $2 if none does. Prints what was odd, a sentence to a line.
# With $3 true, each try starts from a clean tree, and a patch that is there already counts.
patch=$1 refused=$2 afresh=$3
shift 3
first=$1
for command in "$@"; do
    if [ "$command" != "$first" ] && $afresh; then { git checkout -- .; git clean -fd; } >&2; fi
    $command "$patch" >&2
    case $? in
    0)
        [ "$command" = "$first" ] || echo "\`git apply\` refused the patch, and the harness applied it with \`$command\`."
        exit 0
        ;;
    127) echo "The sandbox has no \`${command%% *}\`, which the harness tries on a patch that git refuses." ;;
    esac
done
$afresh && git apply --check --reverse "$patch" >&2 || exit "$refused"
echo "No command applied the patch, and the harness went on because its changes were there already."
