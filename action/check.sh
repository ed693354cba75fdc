#!/usr/bin/env bash
# Checks the tasks or joins the shards, writes the job summary, and exits as vaudit did.
set -euo pipefail
# shellcheck source=action/common.sh
source "$(dirname "$0")/common.sh"

# GitHub drops a summary of more than 1 MiB. This leaves room for a note.
summary_bytes=1048000
scratch=$(mktemp -d "$RUNNER_TEMP/vaudit.XXXXXX")
report=$INPUT_OUT/report.md
sarif=$scratch/vaudit.sarif

# Sets `arguments` to those of vaudit.
choose_arguments() {
    local word IFS=$'\n'
    if [ -n "$INPUT_JOIN" ]; then
        arguments=(join)
    else
        arguments=(check ${BASE_COMMIT:+"--changed-since=$BASE_COMMIT"} ${INPUT_SHARD:+"--shard=$INPUT_SHARD"})
    fi
    arguments+=("--out=$INPUT_OUT" "--sarif=$sarif")
    # xargs reads quotes as a shell does, but expands and runs nothing.
    xargs -r printf '%s\0' <<<"$INPUT_ARGS" >"$scratch/args" || fail "The input args has a quote that is not closed."
    while read -r -d '' word; do arguments+=("$word"); done <"$scratch/args"
    # shellcheck disable=SC2206 # Each line is a path or a pattern.
    arguments+=(-- ${INPUT_JOIN:-$INPUT_TASKS})
}

# vaudit quotes tasks and their output, where a line could pass for a workflow command.
run_with_commands_stopped() {
    local token code=0
    token=$(head -c 32 /dev/urandom | sha256)
    echo "::stop-commands::$token"
    # The runner reads the two streams apart, so only one stream keeps the output between these lines.
    "$@" 2>&1 || code=$?
    printf '\n::%s::\n' "$token"
    return $code
}

# Errors and progress can quote a task too, so both streams go.
run_silently() {
    echo "The output of vaudit is left out, because the input public is true."
    "$@" >/dev/null 2>&1
}

summarize() {
    if [ "$(wc -c <"$1")" -le $summary_bytes ]; then
        cat "$1"
    else
        # The note comes first, because the cut may fall inside a code block.
        printf '> This report is cut short to fit a job summary.\n\n'
        head -c $summary_bytes "$1" | LC_ALL=C sed '$d'
    fi >>"$GITHUB_STEP_SUMMARY"
}

[ -n "$INPUT_OUT" ] || fail "The input out must name a folder."
run=run_with_commands_stopped
! is_true public "$INPUT_PUBLIC" || run=run_silently
choose_arguments

# The cache holds an earlier run's report, which must not pass for this one's.
rm -f -- "$report"
code=0
$run vaudit "${arguments[@]}" || code=$?
set_output exit-code $code
[ ! -f "$sarif" ] || set_output sarif "$sarif"

if [ ! -f "$report" ]; then
    echo "vaudit wrote no report, and exited with $code." >>"$GITHUB_STEP_SUMMARY"
else
    set_output report "$report"
    if ! is_true public "$INPUT_PUBLIC"; then
        summarize "$report"
    elif vaudit report --public -- "$INPUT_OUT" >"$scratch/public.md" 2>/dev/null; then
        summarize "$scratch/public.md"
    else
        echo "vaudit could not write the public report. The check exited with $code." >>"$GITHUB_STEP_SUMMARY"
    fi
fi

case $code in
0) ;;
1) fail "A task fails the gate. See the job summary." $code ;;
2) fail "vaudit was given a wrong option or unusable input." $code ;;
3) fail "The check is unfinished, as when a sandbox or the judge is down." $code ;;
*) fail "vaudit was stopped, with exit code $code." $code ;;
esac
