#!/bin/bash
# Runs the scripts in /tests/witnesses once the other tests have passed. Each checks one behaviour that those miss. If
# one fails, the reward becomes 0.

repository=/app
logs=/logs/verifier

has_passed() {
    grep -qxE '[[:space:]]*1(\.0*)?[[:space:]]*' "$logs/reward.txt" ||
        tr -d '[:space:]' <"$logs/reward.json" | grep -qE '("reward"|^\{"[^"]*"):(1(\.0*)?|true)[,}]'
} 2>/dev/null

has_passed || exit 0
cd "$repository" || exit
guard=()
[ ! -f /tests/run_guarded.sh ] || guard=(bash /tests/run_guarded.sh)

for witness in /tests/witnesses/*.sh; do
    "${guard[@]}" bash "$witness" </dev/null && continue
    echo "FAILED $witness"
    # A submission may have left either file, and the harnesses differ in which one they read.
    rm -rf "$logs"/reward.{txt,json}
    echo 0 >"$logs/reward.txt"
    echo '{"reward": 0}' >"$logs/reward.json"
    exit 0
done
