# shellcheck shell=bash
# Runs SWE-Bench Pro's entry script. Its logs may hold $1 bytes each, so that they fill no disk.
while sleep 1; do
    for log in /workspace/std{out,err}.log; do
        if [ -n "$(find "$log" -size +"$1"c)" ]; then : >"$log" 3>/workspace/flooded; fi
    done
done >/dev/null 2>&1 &

# A file, because a server that the tests leave running would hold a pipe open.
bash /workspace/entryscript.sh >/workspace/entry.log 2>&1
kill $! 2>/dev/null
exit 0
